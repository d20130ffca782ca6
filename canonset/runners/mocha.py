"""The runner "mocha". mocha finds its own tests, using the tree's configuration."""

from __future__ import annotations

import dataclasses
import json
import posixpath
import re
from collections.abc import Iterator

from canonset.model.tree import File, Tree
from canonset.runners import npm_script
from canonset.runners.base import Suite
from canonset.runners.frameworks import Framework
from canonset.sandbox.base import Request

_IN_THE_TEST_FOLDER = re.compile(r"test/.*\.[cm]?[jt]sx?$")
_CONFIGURATION = re.compile(r"(?:^|/)(?:\.mocharc[^/]*|mocha\.opts)$")
# The value of `require` or `file`, in JSON, JavaScript, YAML or a list of flags.
_PRELOADS = re.compile(
    r"""(?:\b(?:require|file)["']?\s*:|(?:--require|--file|(?<!\S)-r)[=\s])"""
    r"\s*(\[[^\]]*|(?:-\s+\S+\s*)+|[^\s,]+)"
)


class MochaRunner(Framework):
    """Runs mocha."""

    name, package = "mocha", "mocha@11.7.5"

    def is_test_file(self, path: str) -> bool:
        return super().is_test_file(path) or bool(_IN_THE_TEST_FOLDER.match(path))

    def _owned(self, path: str, edited: File | None, task: Tree) -> File | None:
        original = task.get(path)
        if path == npm_script.MANIFEST and _section(edited) != _section(original):
            return original
        spellings = {path, re.sub(r"\.\w+$", "", path), re.sub(r"/index\.\w+$", "", path)}
        is_preloaded = not spellings.isdisjoint(map(posixpath.normpath, _preloaded(task)))
        if is_preloaded or _CONFIGURATION.search(path):
            return original
        return super()._owned(path, edited, task)

    def request(self, files: Tree, suite: Suite) -> Request | None:
        if not (request := super().request(files, suite)):
            return None
        home = request.arguments["folder"]
        script = npm_script.invocation(files.get(home + npm_script.MANIFEST), self.name)
        # A package's own folder stands for the tests that its settings name.
        places = [f"{place}/".removeprefix(home) for place in request.arguments["places"]]
        specs = dict.fromkeys(map(posixpath.normpath, [*script.specs, *filter(None, places)]))
        return dataclasses.replace(request, arguments={**request.arguments, "specs": list(specs)})


def _section(manifest: File | None) -> str:
    """Return mocha's settings in a package.json, as JSON."""
    return json.dumps(npm_script.fields_of(manifest).get("mocha"))


def _preloaded(task: Tree) -> Iterator[str]:
    """Yield what the test script and the settings load ahead of the tests, as they spell it."""
    manifest = task.get(npm_script.MANIFEST)
    script = npm_script.invocation(manifest, "mocha")
    yield from script.loaded
    flags = (flag for flag in script.flags if flag.key in ("config", "opts", "package"))
    named = {posixpath.normpath(name) for flag in flags for name in flag.values}
    paths = (path for path in task if _CONFIGURATION.search(path) or path in named)
    for text in (_section(manifest), *(task[path].data.decode(errors="replace") for path in paths)):
        for value in _PRELOADS.findall(text):
            yield from re.findall(r"[\w@./-]+", value)
