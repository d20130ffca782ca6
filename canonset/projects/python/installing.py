"""Giving a Python project's tests as much of an installation as they need, and no more.

An install sees the whole tree, so no two commits can share its environment. A version file and the
project's metadata can be written without any file of the tree, so those are preferred.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from posixpath import dirname, join, relpath
from typing import Any, NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from canonset.guest import layout
from canonset.model import tree
from canonset.model.tree import Tree
from canonset.projects.changes import SplitChange, is_test
from canonset.projects.detector import text_of
from canonset.projects.python.declaration import PACKAGING, RUNTIME, Declared
from canonset.projects.python.layout import is_shipped, loaded_by
from canonset.projects.python.lines import parsed

# Code may check that a version is high enough, and hardly ever that it is low enough.
_UNKNOWN_VERSION = "999.0"
_ASKS_GIT = re.compile(r"setuptools[_-]scm|hatch-vcs|use_scm_version")
_VERSION_FILE = re.compile(r"""(?:write_to|version[_-]file)["']?\s*[=:]\s*["']?([\w/.-]+\.py)\b""")
_READS_METADATA = re.compile(rb"importlib[._]metadata|importlib import .*metadata|pkg_resources")
_COMPILED = re.compile(r"\.(?:[ch]|cc|[ch]pp|[ch]xx|pyx|px[di]|rs|f|f90)(?:\.(?:in|tp|src))?$")
_OTHER_BACK_END = re.compile(r"""build-backend\s*=\s*["'](?:maturin|mesonpy|scikit_build_core)""")
_COMPILES = re.compile(
    r"ext[_-]modules|Extension\(|cythonize|cffi_modules|rust_extensions|setuptools[_-]rust"
    r"|numpy\.distutils|skbuild|build_ext"
)
_BUILT = "/tmp/built"
_CARGO_HOME = f"CARGO_HOME={layout.ENV}/cargo"
# Many a setup.py goes on without an extension that does not compile. An answer could then pass by
# breaking the very code that it should fix.
_CHECK_BUILT = (
    "find . -name '*.so' | grep -q . || { echo 'error: no extension was built'; exit 1; }"
)


class Level(Enum):
    """How much of the project is installed."""

    NOTHING = auto()
    METADATA = auto()  # only its name, version and entry points
    INSTALLED = auto()  # once, from the starting code
    REBUILT = auto()  # its metadata once, and its extensions for each candidate


def first_level(change: SplitChange, found: Declared, tests: Sequence[str]) -> Level:
    files = change.solved
    if compiles(files):
        changed = tree.changed(change.start, change.reference)
        return Level.REBUILT if any(map(_is_compiled, changed)) else Level.INSTALLED
    if not is_installable(change.start, found):
        return Level.NOTHING
    # pytest's own tree must replace canonset's copy, which cannot start with the tree's pins.
    if found.name == "pytest" or _runs_a_script(files, found, tests):
        return Level.INSTALLED
    has_plugins = re.search(r"(?m)^\[(?!console_scripts|gui_scripts)", found.entry_points)
    if has_plugins or _reads_its_metadata(files, found.name):
        is_known = found.name and not found.entry_points.startswith("#")
        return Level.METADATA if is_known else Level.INSTALLED
    return Level.NOTHING


def is_installable(files: Tree, found: Declared) -> bool:
    return "setup.py" in files or bool(found.name)


def compiles(files: Tree) -> bool:
    text = _packaging_text(files)
    is_declared = _COMPILES.search(text) or _OTHER_BACK_END.search(text)
    is_cython = "setup.py" in files and any(p.endswith(".pyx") and _is_compiled(p) for p in files)
    return is_cython or (bool(is_declared) and any(map(_is_compiled, files)))


def _is_compiled(path: str) -> bool:
    return bool(_COMPILED.search(path)) and not is_test(path) and is_shipped(path)


def _packaging_text(files: Tree) -> str:
    return "\n".join(text_of(files, name) for name in PACKAGING)


def scripts(found: Declared) -> list[str]:
    """The names of the programs that an install would add."""
    section = re.search(r"(?ms)^\[console_scripts\](.*?)(?=^\[|\Z)", found.entry_points)
    return re.findall(r"(?m)^([\w.-]+)\s*=", section[1]) if section else []


def _runs_a_script(files: Tree, found: Declared, tests: Sequence[str]) -> bool:
    if not (names := "|".join(map(re.escape, scripts(found)))):
        return False
    starts = r"(?:\b(?:run|call|check_call|check_output|Popen|system|which)\(\s*\[?\s*f?)"
    call = re.compile(rf"""{starts}["'](?:{names})["' ]""".encode())
    return any(call.search(files[path].data) for path in loaded_by(files, tests))


def _reads_its_metadata(files: Tree, name: str) -> bool:
    spelled = "[-_.]".join(map(re.escape, canonicalize_name(name).split("-")))
    own = rf"""(?:["']{spelled}["']|__name__|__package__)"""
    asks = re.compile(rf"(?i)(?:version|distribution|metadata|require)\(\s*{own}".encode())
    return any(
        _READS_METADATA.search(file.data) and asks.search(file.data)
        for path, file in files.items()
        if path.endswith(".py") and is_shipped(path)
    )


def version_file(files: Tree, folder: str = "") -> str:
    """The module that a build would generate from git's tags, if the tree lacks it."""
    named = _VERSION_FILE.findall(_packaging_text(files))
    absent = (p for p in named if p not in files and tree.holds(files, dirname(p) or "."))
    return next((join(folder, path) for path in absent), "")


class Installation(NamedTuple):
    """What is done with the starting code before its tests can run."""

    level: Level
    files: Tree
    found: Declared
    version_file: str = ""  # from the root of the tree
    is_isolated: bool = False  # Whether pip fetches the build's packages by itself.
    variables: Mapping[str, str] = {}  # for the tests' environment
    folder: str = ""  # Where the project lies in the tree. `files` are those of this folder.

    @property
    def requirements(self) -> list[Requirement]:
        """The packages that build the project. They share the environment with the tests' own."""
        if self.level not in (Level.INSTALLED, Level.REBUILT) or self.is_isolated:
            return []
        text = _packaging_text(self.files)
        needs = {
            "editables": "hatchling" in text or "pdm" in text,
            "cython": compiles(self.files) and any(".pyx" in path for path in self.files),
            "numpy": compiles(self.files) and "numpy" in text,
            "ninja": "mesonpy" in text or "scikit" in " ".join(self.found.build),
            "cmake": "scikit" in " ".join(self.found.build),
            "setuptools": "setup.py" in self.files,
            "pip": self.level is Level.REBUILT and not self._has_setup_py,
        }
        # A build's pin of a package, such as the oldest numpy, must not bind the tests.
        at_run_time = {canonicalize_name(one.name) for one in parsed(self.found.groups[RUNTIME])}
        unwanted = {"oldest-supported-numpy", *at_run_time}
        declared = [
            o for o in parsed(self.found.build) if canonicalize_name(o.name) not in unwanted
        ]
        return [*declared, *(Requirement(name) for name, is_needed in needs.items() if is_needed)]

    def environment(self, pins: Sequence[str], pythonpath: Sequence[str]) -> dict[str, Any]:
        """The keys `setup`, `setup_files` and `build`."""
        setup = [_setting(name, value) for name, value in self.variables.items()]
        if self.level is Level.INSTALLED:
            written = [self._writing_version()] if self._lacks_a_version_file else []
            # What `setup` leaves in the tree is copied for each run, so object files are removed.
            tidying = [self._in_folder("rm -rf build")] if compiles(self.files) else []
            return {"setup": [*setup, *written, self._in_folder(self._installing(pins)), *tidying]}
        setup += [self._writing_version()] if self.version_file else []
        if self.level is not Level.NOTHING and self.found.name:
            setup += self._writing_metadata()
        keys: dict[str, Any] = {"setup": setup, "setup_files": []} if setup else {}
        if self.level is Level.REBUILT:
            keys["build"] = [*self._building(pythonpath), self._in_folder(_CHECK_BUILT)]
            if manifest := self._cargo_manifest:  # A build has no network.
                fetch = f"{_CARGO_HOME} cargo fetch --manifest-path {shlex.quote(manifest)}"
                return {"setup": [*setup, self._in_folder(fetch)], "build": keys["build"]}
        return keys

    @property
    def _version(self) -> str:
        return self.found.version or _UNKNOWN_VERSION

    @property
    def _lacks_a_version_file(self) -> bool:
        """Whether one is wanted that the project's own build does not write."""
        return self.version_file not in ("", version_file(self.files, self.folder))

    @property
    def _has_setup_py(self) -> bool:
        return "setup.py" in self.files and not _OTHER_BACK_END.search(_packaging_text(self.files))

    @property
    def _cargo_manifest(self) -> str:
        return min((p for p in self.files if p.endswith("Cargo.toml")), key=len, default="")

    @property
    def _variables(self) -> str:
        if not _ASKS_GIT.search(_packaging_text(self.files)):
            return ""
        return f"SETUPTOOLS_SCM_PRETEND_VERSION={shlex.quote(self._version)} "

    def _installing(self, pins: Sequence[str]) -> str:
        versions = {canonicalize_name(p.partition("==")[0]): p.partition("==")[2] for p in pins}
        old = re.match(r"\d+", versions.get(canonicalize_name("setuptools"), ""))
        is_pinned = all(canonicalize_name(one.name) in versions for one in self.requirements)
        is_old = old and int(old[0]) < 64  # It has no editable wheels.
        if is_old and self._has_setup_py and not self.is_isolated:
            return f"{self._variables}python setup.py -q develop --no-deps"
        words = ["pip install -q --no-deps"]
        if is_pinned and not self.is_isolated:
            words.append("--no-build-isolation")
        # An editable install of these back ends compiles on import, or keeps its output elsewhere.
        is_editable = not is_old and not _OTHER_BACK_END.search(_packaging_text(self.files))
        return self._variables + " ".join([*words, "-e ." if is_editable else "."])

    def _building(self, pythonpath: Sequence[str]) -> list[str]:
        variables = self._variables
        if self._cargo_manifest:
            variables += f"{_CARGO_HOME} CARGO_NET_OFFLINE=true "
        if self._has_setup_py:
            return [self._in_folder(f"{variables}python setup.py -q build_ext --inplace")]
        install = f"pip install -q --no-deps --no-index --no-build-isolation --target {_BUILT} ."
        package = self.found.name.lower().replace("-", "_")
        paths = (relpath(join(one, package), self.folder or ".") for one in pythonpath)
        home = next((dirname(path) for path in paths if tree.holds(self.files, path)), "") or "."
        return [
            self._in_folder(f"{variables}python -m {install}"),
            self._in_folder(f"tar -cC {_BUILT} . | tar -x --skip-old-files -C {shlex.quote(home)}"),
        ]

    def _writing_version(self) -> str:
        numbers = tuple(int(part) for part in re.findall(r"\d+", self._version)[:3])
        lines = [
            f'version = __version__ = VERSION = "{self._version}"',
            f"version_tuple = __version_tuple__ = {numbers}",
            "commit_id = __commit_id__ = None",
        ]
        return _writing(self.version_file, lines)

    def _writing_metadata(self) -> list[str]:
        name = self.found.name
        folder = re.sub(r"\W+", "_", name) + ".egg-info"
        facts = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {self._version}"]
        points = [line for line in self.found.entry_points.splitlines() if line.strip()]
        texts = {"PKG-INFO": facts, "entry_points.txt": points}
        return [_writing(f"{folder}/{file}", lines) for file, lines in texts.items() if lines]

    def _in_folder(self, command: str) -> str:
        return f"cd {shlex.quote(self.folder)} && {command}" if self.folder else command


def _setting(name: str, value: str) -> str:
    """A task has no key for variables, but Python runs a .pth file's imports as it starts."""
    line = shlex.quote(f'import os; os.environ.setdefault("{name}", "{value}")')
    return f"cd {layout.ENV}/lib/python3*/site-packages && echo {line} > {name.lower()}.pth"


def _writing(path: str, lines: Sequence[str]) -> str:
    folder = f"mkdir -p {shlex.quote(dirname(path))} && " if dirname(path) else ""
    return f"{folder}printf '%s\\n' {shlex.join(lines)} > {shlex.quote(path)}"
