"""Transforming a large task's TypeScript once, for all the runs of the runner "node"."""

import json
import re
from dataclasses import dataclass

from canonset.environments import cache
from canonset.errors import MachineError
from canonset.kinds.repo.parsed import ParsedRepo
from canonset.model import tree
from canonset.model.tree import Tree
from canonset.sandbox.base import Request
from canonset.sandbox.pool import PreparedSandbox

Outputs = dict[str, list[str]]  # by path: the digest of the source, and esbuild's output, packed

_LEAST_BYTES = 128 << 10  # esbuild needs less than a tenth of a second for anything smaller.
_SOURCE = re.compile(r"(?!(?:.*/)?(?:node_modules/|\.)).*(?<!\.d)\.tsx?")
# Any other file may be a setting of esbuild's, since a tsconfig.json can extend any path.
_NO_SETTING = re.compile(r"\.(?:[cm]?[jt]sx?|md)$")
_MAKERS = ("node/typescript.cjs", "drivers/typescript.py")


@dataclass(frozen=True)
class Transformer:
    """Keeps the output for the starting code and the hidden tests, and for nothing else."""

    parsed: ParsedRepo
    sandbox: PreparedSandbox

    def outputs(self, files: Tree, form: str) -> Outputs:
        """The outputs that hold for this candidate's tree, as "esm" or "cjs" modules."""
        own = tree.overlay(self.parsed.start.files, self.parsed.hidden)
        sources = {path: file for path, file in own.items() if _SOURCE.fullmatch(path)}
        # A build command may rewrite any source or setting.
        if self.parsed.suite.build or tree.size(sources) < _LEAST_BYTES:
            return {}
        changed = set(tree.changed(own, files))
        links = (files[path].mode == "link" for path in changed if path in files)
        if not all(map(_NO_SETTING.search, changed)) or any(links):
            return {}
        try:
            stored = self._stored(own, sorted(sources), form)
        except MachineError:  # The run can do without, and reports any fault that it meets itself.
            return {}
        return {path: output for path, output in stored.items() if path not in changed}

    def _stored(self, own: Tree, paths: list[str], form: str) -> Outputs:
        makers = [cache.guest()[name].data for name in _MAKERS]
        environment = self.parsed.requirements.key, self.sandbox.environment.model_dump_json()
        place = cache.folder("compiled", cache.key(tree.digest(own), form, environment, makers))
        data = cache.read_or_make(
            place, lambda: json.dumps(self._transform(own, paths, form)).encode()
        )
        outputs: Outputs = json.loads(data)
        return outputs

    def _transform(self, own: Tree, paths: list[str], form: str) -> Outputs:
        arguments = {"paths": paths, "format": form}
        request = Request("typescript", arguments, self.parsed.suite.limits, own)
        done = self.sandbox.for_one_answer().run(request)  # No candidate has had its container.
        if done.exit_code or done.limit:
            return {}
        made = (event for event in done.events if event["event"] == "transformed")
        return {event["path"]: [event["digest"], event["packed"]] for event in made}
