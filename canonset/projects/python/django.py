"""Finding out how the tests of Django, or of a project that uses it, are run."""

import re
import shlex
from collections.abc import Sequence
from posixpath import basename, dirname

from packaging.requirements import Requirement

from canonset.guest.selection import within
from canonset.model import tree
from canonset.model.tree import Tree
from canonset.projects.changes import SplitChange, is_test
from canonset.projects.detector import text_of
from canonset.projects.python import layout
from canonset.projects.python.layout import PYTEST_SETTINGS
from canonset.projects.python.lines import parsed
from canonset.runners.unittest import ModuleIndex

_OWN_SCRIPT = "tests/runtests.py"
_SCRIPTS = ("runtests.py", "run_tests.py", _OWN_SCRIPT)
_NAMES_SETTINGS = re.compile(r"""(?:--(?:settings|ds)[= ]|DJANGO_SETTINGS_MODULE\W{1,9})([\w.]+)""")
_SETS_ITSELF_UP = re.compile(rb"settings\.configure\(|DJANGO_SETTINGS_MODULE")
_NEEDS_A_SERVICE = re.compile(r"(?i)memcache|pylibmc|redis|selenium|playwright|geoip|watchman")


def is_django(files: Tree) -> bool:
    """Whether the tree is Django itself."""
    return _OWN_SCRIPT in files and "django/__init__.py" in files


def is_used(files: Tree) -> bool:
    """Whether the tests need Django set up. A project that only supports it has no settings."""
    return bool(_script(files) or (settings_module(files) and _are_mostly_djangos(files)))


def _are_mostly_djangos(files: Tree) -> bool:
    sources = [path for path in files if path.endswith(".py") and files[path].data]
    using = [path for path in sources if re.search(rb"(?m)^from django\b", files[path].data)]
    return 5 * len(using) >= len(sources)


def command(files: Tree, tests: Sequence[str]) -> str:
    """The command that runs these tests with Django's runner. It is empty if pytest runs them."""
    if is_django(files):
        # The tests run in one process anyway, so copies of the database would be wasted.
        serial = ["--parallel=1"] if "--parallel" in text_of(files, _OWN_SCRIPT) else []
        return shlex.join(["python", _OWN_SCRIPT, *serial, *_labels(files, tests, "tests")])
    if not is_used(files) or _uses_pytest(files):
        return ""
    script = _script(files)
    if script in _SCRIPTS:  # Its arguments are its own, so `tests` alone chooses what runs.
        return f"python {script}"
    if script:
        folder = dirname(script)
        words = ["python", "manage.py", "test", "--noinput", *_labels(files, tests, folder)]
        return (f"cd {shlex.quote(folder)} && " if folder else "") + shlex.join(words)
    words = ["python", "-m", "django", "test", "--noinput", f"--settings={settings_module(files)}"]
    return shlex.join([*words, *_labels(files, tests, "")])


def _script(files: Tree) -> str:
    """The project's own script for running Django's tests. An example's manage.py is not one."""
    for script in _SCRIPTS:
        if "django" in text_of(files, script):
            return script
    modules = [path for path in files if re.fullmatch(r"test\w*\.py", basename(path))]
    for script in sorted((path for path in files if basename(path) == "manage.py"), key=len):
        inside = [path for path in modules if within(path, dirname(script))]
        if "django" in text_of(files, script) and 2 * len(inside) > len(modules):
            return script
    return ""


def _uses_pytest(files: Tree) -> bool:
    settings = "\n".join(text_of(files, name) for name in (*PYTEST_SETTINGS, *_SCRIPTS))
    is_named = re.search(r"(?m)^\[(?:tool[.:])?pytest|pytest[_-]django|import pytest", settings)
    return bool(is_named) or "pytest" in layout.imports(files, filter(is_test, files))


def settings_module(files: Tree) -> str:
    """The module with Django's settings for the tests, if the project names one or has one."""
    modules = ModuleIndex(files)
    for name in (*PYTEST_SETTINGS, "Makefile", "noxfile.py", _script(files)):
        for module in _NAMES_SETTINGS.findall(text_of(files, name)):
            if modules.find(module)[0] == module:
                return str(module)
    usual = [
        path
        for path in files
        if re.fullmatch(r"(?:\w+/){0,2}(?:tests?_)?settings\.py", path) and is_test(path)
        if b"INSTALLED_APPS" in files[path].data
    ]
    return _dotted(min(usual, key=len)) if usual else ""


def settings_for_pytest(files: Tree) -> str:
    """The module that pytest-django must be told of, since only tox or a script names it."""
    if not is_used(files):
        return ""
    sections = re.compile(r"(?ms)^\[(?:tool[.:])?pytest.*?(?=^\[|\Z)")
    own = (part for name in PYTEST_SETTINGS for part in sections.findall(text_of(files, name)))
    conftests = (file.data for path, file in files.items() if basename(path) == "conftest.py")
    if any(map(_NAMES_SETTINGS.search, own)) or any(map(_SETS_ITSELF_UP.search, conftests)):
        return ""
    return settings_module(files)


def _labels(files: Tree, tests: Sequence[str], folder: str) -> list[str]:
    """The dotted names, from `folder`, of the modules and packages that hold these tests."""
    modules, labels = ModuleIndex(files), set()
    for entry in tests:
        path = entry if tree.holds(files, entry) else modules.find(entry)[1] or entry
        if path in (".", folder):
            return []
        root = folder or ("src" if "src/__init__.py" not in files else "")
        labels.add(_dotted(path.removeprefix(f"{root}/")))
    return sorted(one for one in labels if not any(one.startswith(f"{o}.") for o in labels))


def _dotted(path: str) -> str:
    return re.sub(r"(?:/__init__)?\.py$", "", path).replace("/", ".")


def changed_tests(change: SplitChange) -> list[str]:
    """In Django's own tree: the changed modules, or a whole app if only its other files change."""
    apps: dict[str, list[str]] = {}
    for path, file in change.hidden.items():
        if app := re.match(r"tests/(?!requirements/)\w+(?=/)", path):
            modules = apps.setdefault(app[0], [])
            if re.fullmatch(r"test\w*\.py", basename(path)) and b"def test" in file.data:
                modules.append(path)
    return [entry for app, modules in apps.items() for entry in modules or [app]]


def own_test_requirements(files: Tree) -> list[Requirement]:
    """The optional packages of Django's own tests, without the clients of other programs."""
    text = "\n".join(text_of(files, f"tests/requirements/{name}.txt") for name in ("base", "py3"))
    listed = parsed(line.partition("#")[0] for line in text.splitlines())
    return [one for one in listed if not _NEEDS_A_SERVICE.search(one.name)]
