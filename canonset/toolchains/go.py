"""Go. An environment holds the task's modules, and a build cache of what its code imports."""

import os
import posixpath
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from canonset.environments import cache, recipes
from canonset.environments.base import GO_VARIABLES, SUPERVISOR, NativePlan, Requirements, Toolchain
from canonset.environments.native import bare_sandbox
from canonset.environments.programs import HostProgram, is_older, output_of, own_python
from canonset.errors import MachineError
from canonset.guest import layout
from canonset.model.tree import File, Tree, overlay
from canonset.sandbox.native import Share

_OLDEST = "1.21"
_PREFIX = "/opt/go"
_BUILDER = ("-S", "-m", f"{layout.PACKAGE}.drivers.go_environment")
_BUILDER_FILES = ("drivers/go_environment.py", "drivers/go_hooks.py", "go/")
_MANIFEST = re.compile(r"(?:^|/)go\.(?:mod|sum|work|work\.sum)$")
_REQUIRES = re.compile(rb"^\s*require\b", re.MULTILINE)
_IMPORTS = re.compile(rb"^import\s*(\([^)]*\)|.*)", re.MULTILINE)
_QUOTED_PATH = re.compile(rb'"(\w[\w.~/-]*)"')

# Tasks without dependencies share one of two environments. The cheap one has `testing`, what that
# imports, and these. A run compiles any other small package itself.
_COMMON = ("testing", "encoding/json", "log", "math/big", "math/rand", "container/heap")
# A task that imports one of these gets the whole standard library.
_COSTLY = re.compile(r"(?:net|crypto|go|html|database|debug|expvar|log/slog|text/template)(?:/|$)")


class Go(Toolchain):
    """The toolchain of the runner go."""

    name = describer = "go"
    features = frozenset()
    variables = {"GOPROXY": "off", "GOTOOLCHAIN": "local"}

    def manifests(self, trees: Sequence[Tree]) -> Tree:
        """The go.mod files that need downloads, with their companions, and what to compile."""
        files: dict[str, File] = {}
        seen: list[Tree] = []
        start, hidden, reference, *solutions = trees
        # A go.mod in hidden/ may rely on the tree's vendor/, or on its other modules.
        for tree in (start, overlay(reference, hidden), reference, *solutions):
            if (manifests := _needing_downloads(tree)) and manifests not in seen:
                seen.append(manifests)
                files |= {f"{len(seen)}/{path}": file for path, file in manifests.items()}
        imports = {name for tree in trees for name in _imports(tree)}
        if not files:
            imports = {"std"} if any(map(_COSTLY.match, imports)) else set(_COMMON)
        return {**files, "imports.txt": File("\n".join(sorted(imports)).encode())}

    def native(self, requirements: Requirements) -> NativePlan:
        if requirements.packages:
            raise MachineError("the toolchain go cannot install packages. List them in go.mod")
        go, python = find_go(), own_python()
        # Every sandbox has /usr, where Debian's Go has links that lead out of its folder.
        root = go.prefix if go.prefix.startswith("/usr/") else _PREFIX
        shares = [Share(go.prefix, root)] if root == _PREFIX else []
        sandbox = replace(bare_sandbox(python).sharing(*shares), path=(f"{root}/bin",))
        command = ["env", f"PYTHONPATH={layout.GUEST}", python.executable, *_BUILDER, "manifests"]
        builder = [file for path, file in cache.guest().items() if path.startswith(_BUILDER_FILES)]
        key = go.identity, builder, requirements.manifests.digest
        return NativePlan(sandbox, key, f"Go {go.version}", [command])

    def base_image(self, requirements: Requirements) -> str:
        return os.environ.get("CANONSET_GO_IMAGE") or "golang:1-bookworm"

    def fetch_steps(self, requirements: Requirements) -> list[str]:
        if requirements.has_own_image:
            return []  # It must hold the modules itself.
        folder = f"{layout.ENV}/manifests"
        return [
            *(f"ARG {name}" for name in GO_VARIABLES),
            f"COPY --chown={layout.USER} manifests {folder}",
            *recipes.become_user(layout.ENV),
            f"WORKDIR {layout.GUEST}",
            recipes.run_step(SUPERVISOR, *_BUILDER, folder),
        ]


def find_go() -> HostProgram:
    cure = f"Install Go {_OLDEST} or later, or use --sandbox docker"
    if not (found := shutil.which("go")):
        raise MachineError(f"`go` is not on PATH. {cure}")
    # This sees through a version manager's launcher, and keeps Go from fetching another release.
    answer = output_of("env", "GOTOOLCHAIN=local", found, "env", "GOVERSION", "GOROOT")
    name, _, root = answer.partition("\n")
    version = match[0] if (match := re.search(r"\d+(?:\.\d+)+", name)) else "unknown"
    if is_older(version, _OLDEST):
        raise MachineError(f"`go` on PATH is version {version}. {cure}")
    executable = Path(root, "bin/go")
    if not executable.is_file():
        raise MachineError(f"Go's folder, GOROOT, has no bin/go. {cure}")
    return HostProgram(str(executable), os.path.realpath(root), version)


def _needing_downloads(tree: Tree) -> Tree:
    """Return the tree's module files, unless every module that it requires is vendored."""
    files = {p: file for p, file in tree.items() if _MANIFEST.search(p) and _is_own(p)}
    needs_downloads = any(
        _REQUIRES.search(file.data)
        and tree.keys().isdisjoint(
            posixpath.join(folder, "vendor/modules.txt") for folder in (posixpath.dirname(path), "")
        )
        for path, file in files.items()
    )
    return files if needs_downloads else {}


def _imports(tree: Tree) -> set[str]:
    sources = (file.data for path, file in tree.items() if path.endswith(".go") and _is_own(path))
    return {name for data in sources for name in imports_of(data)}


def imports_of(source: bytes) -> set[str]:
    clauses = _IMPORTS.findall(source)
    return {name.decode() for clause in clauses for name in _QUOTED_PATH.findall(clause)}


def _is_own(path: str) -> bool:
    return not re.search(r"(?:^|/)(?:[._]|testdata/)", path)
