"""Finding the package that provides a missing module, fixture or option of pytest.

A module's name on the index may belong to a stranger. So a package is taken only if the project
itself names it, or if it is the well-known source of what is missing.
"""

import re
import sys

from packaging.utils import canonicalize_name

from canonset.model.tree import Tree
from canonset.projects.detector import text_of
from canonset.projects.python import layout, wanted
from canonset.projects.python.declaration import PACKAGING, Declared
from canonset.projects.python.lines import parsed

_NAMED_ALIKE = """
    aiohttp anyio babel boto3 certifi cffi chardet click cloudpickle colorama coverage cryptography
    cython dill django docutils faker fastapi filelock flaky flask freezegun greenlet html5lib httpx
    hypothesis idna importlib_metadata importlib_resources jinja2 jsonschema lxml markdown
    markupsafe matplotlib mock more_itertools mpmath mypy networkx nose numpy packaging pandas
    parameterized pexpect pip pretend psutil py pyarrow pydantic pyfakefs pygments pyparsing pytest
    pytest_asyncio pytest_benchmark pytest_cov pytest_django pytest_mock pytest_timeout pytz
    requests requests_mock responses respx rich scipy setuptools setuptools_scm simplejson six
    sphinx sqlalchemy sympy testfixtures testtools time_machine toml tomli tomli_w tornado tqdm trio
    trustme twisted typing_extensions tzdata urllib3 werkzeug wheel xarray
"""
_MODULES = {name: name.replace("_", "-") for name in _NAMED_ALIKE.split()} | {
    "attr": "attrs",
    "attrs": "attrs",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
    "distutils": "setuptools",
    "dotenv": "python-dotenv",
    "jwt": "pyjwt",
    "openssl": "pyopenssl",
    "pil": "pillow",
    "pkg_resources": "setuptools<81",
    "rest_framework": "djangorestframework",
    "sklearn": "scikit-learn",
    "xdist": "pytest-xdist",
    "yaml": "pyyaml",
    "zmq": "pyzmq",
}
# Each plugin, with a pattern for its fixtures, options, settings and marks.
_PLUGINS = {
    "anyio": r"anyio(?:_backend)?",
    "pyfakefs": r"fs",
    "pytest-aiohttp": r"aiohttp_\w+",
    "pytest-asyncio": r"asyncio(?:[_-].+)?|event_loop|unused_tcp_port",
    "pytest-benchmark": r"benchmark(?:-.+)?",
    "pytest-cov": r"(?:no-)?cov(?:-.+)?|no_cover",
    "pytest-django": r"(?i:django_\w+)|ds|(?:reuse|create)-db|no-?migrations|db|rf|admin_client",
    "pytest-doctestplus": r"doctest[_-](?:plus|rst).*",
    "pytest-env": r"env",
    "pytest-freezer": r"freezer|freeze_time",
    "pytest-httpserver": r"httpserver",
    "pytest-httpx": r"httpx_mock",
    "pytest-mock": r"(?:\w+_)?mocker|mock_use_standalone_module",
    "pytest-regressions": r"(?:data|file|num)_regression",
    "pytest-rerunfailures": r"reruns(?:-delay)?|flaky",
    "pytest-socket": r"disable-socket|allow-(?:hosts|unix-socket)",
    "pytest-subtests": r"subtests",
    "pytest-timeout": r"timeout(?:[_-]method)?",
    "pytest-xdist": r"n(?:auto|\d+)?|numprocesses|dist|worker_id|rsyncdirs|looponfailroots",
    "requests-mock": r"requests_mock",
    "respx": r"respx_mock",
    "syrupy": r"snapshot(?:-.+)?",
}
_LISTS_PACKAGES = re.compile(r"(?:requirements|environment)[^.]*\.(?:txt|in|ya?ml)$|^Pipfile$")
_RUNS_INSTALLS = re.compile(r"^(?:\.[\w/.-]+\.ya?ml|tox\.ini|noxfile\.py|Makefile)$")
_FROM_ELSEWHERE = re.compile(r"://|\bgit\b|\b(?:path|workspace|index)\s*=| @ |^\s*-e\b|\./")


def of_module(module: str, files: Tree, found: Declared) -> str:
    """A requirement that provides this module, or "" if none can be trusted."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names and top != "distutils":
        return ""
    # A folder of tests or examples may be named after the package that it exercises.
    is_own = any(home in ("", "src", "lib") for home in layout.homes(files, top))
    if is_own or canonicalize_name(top) == canonicalize_name(found.name):
        return ""
    if declared := wanted.package_for(module, found):
        return str(declared)
    if layout.homes(files, top) or canonicalize_name(top) in found.unpublished:
        return ""
    return _MODULES.get(top.lower()) or _mentioned(top, files)


def of_feature(name: str, files: Tree, found: Declared) -> str:
    """The plugin that gives pytest this fixture, option, setting or mark, or ""."""
    declared = [one for group in found.groups.values() for one in parsed(group)]
    known = next((one for one, pattern in _PLUGINS.items() if re.fullmatch(pattern, name)), "")
    feature = f"{canonicalize_name(name)}-"
    for one in declared:
        package = canonicalize_name(one.name)
        is_named = package.startswith("pytest-") and feature.startswith(f"{package[7:]}-")
        if is_named or package == known:
            return str(one)
    return known or _mentioned(f"pytest-{feature.partition('-')[0]}", files)


def _mentioned(name: str, files: Tree) -> str:
    """The name, if a list of packages or an install command takes it from the index."""
    package = canonicalize_name(name)
    word = re.compile(rf"(?i)(?<![\w-]){'[-_]'.join(map(re.escape, package.split('-')))}(?![\w-])")
    is_listed = False
    for path in files:
        is_list = bool(_LISTS_PACKAGES.search(path))
        if is_list or _RUNS_INSTALLS.search(path) or path in PACKAGING:
            for line in filter(
                word.search, re.sub(r"\s#.*|(?m:^#.*)", "", text_of(files, path)).splitlines()
            ):
                if _FROM_ELSEWHERE.search(line):
                    return ""
                is_listed |= is_list or bool(re.search(r"pip3? install|\.install\(", line))
    return package if is_listed else ""
