"""The detector of Go projects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from posixpath import basename, dirname

from canonset.model import lenient, tree
from canonset.model.tree import File, Tree
from canonset.projects.detector import Detector, Failure, Recipe, Repair
from canonset.runners import go_modules
from canonset.runtime import Runtime
from canonset.toolchains.go import imports_of

_CONSTRAINT = re.compile(r"(?m)^//(go:build| ?\+build)[ \t]+(.*)")
_TRUE_HERE = re.compile(r"linux|unix|amd64|arm64|gc|cgo|go1\.\d+")
# No flag can set these rightly: other platforms, other compilers, and files that are never built.
_FALSE_HERE = re.compile(
    r"aix|android|darwin|dragonfly|\w+bsd|hurd|illumos|ios|js|nacl|plan9|solaris|wasip1|windows|zos"
    r"|386|arm|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm|gccgo|tinygo|appengine|race|[am]san"
    r"|goexperiment\..*|ignore|tools"
)
_TOO_NEW = re.compile(r"requires go >= (\S+) \(running go (\d+\.\d+)")
_GO_VERSION = re.compile(rb"(?m)^go[ \t]+1\.(\d+)\S*")
_BEFORE_MODULES = "1.16"  # This is the language version that Go assumes when go.mod gives none.


@dataclass(frozen=True)
class GoDetector(Detector):
    """Chooses the packages to test and their build tags, and makes up for a lacking go.mod."""

    uses_tags: bool = True
    go_version: str = ""  # If set, no go.mod or go.work asks for a later Go than this.

    sources = re.compile(r"\.go$")

    def outline(self) -> Recipe:
        found, notes = {}, []
        if tags := ",".join(self._tags):
            found["build"] = [f"go env -w GOFLAGS=-tags={tags}"]
            notes.append(f"The change's tests need the build tags {tags}.")
        if self._new_manifest:
            notes.append("The project has no go.mod, so hidden/ supplies one.")
        environment = {**found, **self.project.environment}
        hidden = {**self._new_manifest, **self._lowered_manifests}
        return Recipe("go", environment, self.tests, notes=notes, hidden=hidden)

    def changed_tests(self) -> list[str]:
        """Import paths, because a folder would also stand for the packages below it."""
        change = self.project.change
        packages = go_modules.packages({**change.solved, **self._new_manifest})
        by_folder = {package.folder: package.import_path for package in packages}
        owners = (
            next((by_folder[up] for up in (*tree.parents(path), ".") if up in by_folder), "")
            for path in change.hidden
            if basename(path) not in ("go.mod", "go.sum") and "vendor" not in path.split("/")
        )
        return list(dict.fromkeys(filter(None, owners)))

    def repairs(self, failure: Failure, runtime: Runtime) -> Iterator[Repair]:
        if (found := _TOO_NEW.search(failure.text)) and not self.go_version:
            note = f"The project asks for Go {found[1]}, so hidden/ lowers that to {found[2]}."
            yield Repair(replace(self, go_version=found[2]), note)
        elif self._tags and failure.is_fatal:
            note = f"Dropped the build tags {','.join(self._tags)}, under which the tests fail."
            yield Repair(replace(self, uses_tags=False), note)

    @property
    def _tags(self) -> list[str]:
        change = self.project.change
        if not self.uses_tags or self.project.command or "build" in self.project.environment:
            return []
        tests = (change.hidden[path] for path in change.test_modules if path.endswith(".go"))
        return sorted({tag for file in tests for tag in tags_for(lenient.text(file.data))})

    @property
    def _new_manifest(self) -> Tree:
        files = self.project.change.solved
        if any(basename(path) == "go.mod" and go_modules.is_seen(path) for path in files):
            return {}
        return {"go.mod": File(f"module {_module_path(files)}\n\ngo {_BEFORE_MODULES}\n".encode())}

    @property
    def _lowered_manifests(self) -> Tree:
        if not self.go_version:
            return {}
        minor = int(self.go_version.partition(".")[2])

        def lowered(line: re.Match[bytes]) -> bytes:
            return line[0] if int(line[1]) < minor else b"go 1.%d.0" % minor

        return {
            path: file._replace(data=data)
            for path, file in self.project.change.solved.items()
            if basename(path) in ("go.mod", "go.work") and go_modules.is_seen(path)
            if (data := _GO_VERSION.sub(lowered, file.data)) != file.data
        }


def tags_for(source: str) -> set[str]:
    """The fewest build tags under which this file is compiled. It is empty if none would help."""
    lines = _CONSTRAINT.findall(re.split(r"(?m)^package\b", source)[0])
    modern = [text for kind, text in lines if kind == "go:build"]
    # The older form joins alternatives with spaces, and each of its lines must hold.
    clauses = [re.sub(r"!\([^()]*\)", "", text).split("||") for text in modern]
    tags: set[str] = set()
    for alternatives in clauses or [text.split() for _, text in lines]:
        terms = [set(re.findall(r"(?<![!\w.])[\w.]+", one)) for one in alternatives]
        possible = [
            {tag for tag in term if not _TRUE_HERE.fullmatch(tag)}
            for term in terms
            if not any(map(_FALSE_HERE.fullmatch, term))
        ]
        if not possible:
            return set()
        tags |= min(possible, key=len)
    return tags


def _module_path(files: Tree) -> str:
    """Work out the project's import path from the way in which its packages import each other."""
    sources = {p: f.data for p, f in files.items() if p.endswith(".go") and go_modules.is_seen(p)}
    folders = {dirname(path) for path in sources} - {""}
    imports = sorted({name for data in sources.values() for name in imports_of(data)})
    remote = [name for name in imports if "." in name.partition("/")[0]]
    prefixes = [
        name.removesuffix(f"/{folder}")
        for name in remote
        for folder in folders
        if name.endswith(f"/{folder}")
    ]
    # A package's external tests import it by a path that ends with its name.
    at_root = b"\n".join(data for path, data in sources.items() if not dirname(path))
    tested = {name.decode() for name in re.findall(rb"(?m)^package (\w+)_test\b", at_root)}
    prefixes += [
        name for name in remote if not tested.isdisjoint(re.split(r"[-.]", basename(name)))
    ]
    return max(prefixes, key=prefixes.count, default="project")
