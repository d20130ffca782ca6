"""A package's test cases, and the arguments that its validators get for each."""

import posixpath
from collections.abc import Iterator, Mapping

from canonset.errors import MalformedError
from canonset.formats.kattis.keys import EVERY_VALIDATOR, GroupKeys
from canonset.formats.kattis.package import Package, keys_of
from canonset.kinds.stdio.kattis_compare import KattisComparison
from canonset.model import text
from canonset.model.tree import File

_ByTool = dict[str, list[str]]
_FOLDERS = {"data/sample": "visible", "data/secret": "hidden"}
_SHOWN_INSTEAD = {".in": (".in.statement",), ".ans": (".out", ".ans.statement")}
_LENIENT_GRADING = ("always_accept", "accept_if_any_accepted", "ignore_sample")


def take(package: Package, has_checker: bool, validators: Mapping[str, str]) -> dict[str, _ByTool]:
    """Take the cases, and return task.toml's `arguments`.

    `validators` gives the task's name for each input validator, by the package's name for it.
    """
    groups = _Groups(package, has_checker, validators)
    # `fuzz` and `generate` use the arguments of hidden/, even if no case lies directly in it.
    wanted = {"hidden": groups.of_folder("data/secret")}
    for theirs, ours in _FOLDERS.items():
        for stem in _stems(package, theirs):
            is_withheld = ours == "visible" and _show_in_statement(package, stem)
            name = ("hidden/from-sample" if is_withheld else ours) + stem.removeprefix(theirs)
            package.converted[f"cases/{name}.in"] = File(package.take(f"{stem}.in"))
            package.converted[f"cases/{name}.out"] = File(package.take(f"{stem}.ans"))
            wanted[f"{name}.in"] = groups.of_case(stem)
            while stem != theirs:
                name, stem = posixpath.dirname(name), posixpath.dirname(stem)
                wanted[name] = groups.of_folder(stem)
    return _without_inherited(wanted)


def _stems(package: Package, folder: str) -> Iterator[str]:
    for path in package.under(folder):
        if ".files/" in path:
            raise MalformedError(f"{path} is a file for a case, and canonset gives only stdin")
        if path.endswith(".in"):
            stem = path.removesuffix(".in")
            if not package.has(f"{stem}.ans"):
                raise MalformedError(f"{path} has no .ans file beside it. Add one, or remove it")
            yield stem


def _without_inherited(wanted: Mapping[str, _ByTool]) -> dict[str, _ByTool]:
    """Keep only the arguments that differ from those of the folder above."""
    tables = {}
    for place, own in sorted(wanted.items()):
        above = wanted.get(posixpath.dirname(place), {})
        tools = [tool for tool in own | above if own.get(tool, []) != above.get(tool, [])]
        if tools:
            tables[place] = {tool: own.get(tool, []) for tool in tools}
    return tables


def _show_in_statement(package: Package, stem: str) -> bool:
    """If solvers see other files in place of a sample's own, add those to the statement."""
    shown = [
        next((stem + other for other in others if package.has(stem + other)), stem + usual)
        for usual, others in _SHOWN_INSTEAD.items()
    ]
    if shown == [f"{stem}.in", f"{stem}.ans"]:
        return False
    for heading, path in zip((b"Sample input", b"Sample output"), shown, strict=True):
        data = package.peek(path) if path.endswith((".in", ".ans")) else package.take(path)
        lines = [b"    " + line for line in text.to_utf8(data).splitlines()]
        package.add_to_statement(b"\n".join([heading + b":\n", *lines]))
    return True


class _Groups:
    """The validators' arguments. A case or a folder inherits each key that it does not set."""

    def __init__(self, package: Package, has_checker: bool, validators: Mapping[str, str]) -> None:
        self._package, self._has_checker, self._validators = package, has_checker, validators
        self._folders = {"": {"checker": self._checker_arguments([], "problem.yaml")}}

    def of_folder(self, folder: str) -> _ByTool:
        if folder not in self._folders:
            inherited = self.of_folder(posixpath.dirname(folder))
            legacy, current = (self._read(f"{folder}/{n}.yaml") for n in ("testdata", "test_group"))
            self._folders[folder] = inherited | legacy | current
        return self._folders[folder]

    def of_case(self, stem: str) -> _ByTool:
        return self.of_folder(posixpath.dirname(stem)) | self._read(f"{stem}.yaml")

    def _read(self, path: str) -> _ByTool:
        if not self._package.has(path):
            return {}
        keys = keys_of(GroupKeys, self._package.take_yaml(path), path)
        self._refuse_what_cannot_be_judged(keys, path)
        found = {}
        for words in (keys.output_validator_flags, keys.output_validator_args):
            if words is not None:
                found["checker"] = self._checker_arguments(words, path)
        for by_name in (keys.input_validator_flags, keys.input_validator_args):
            if by_name is not None:
                found |= self._validator_arguments(by_name, path)
        return found

    def _refuse_what_cannot_be_judged(self, keys: GroupKeys, path: str) -> None:
        if keys.args:
            raise MalformedError(f'{path} has "args", and canonset gives a solution only stdin')
        if keys.grading == "custom":
            raise MalformedError(f'{path} has "grading: custom", and canonset runs no graders')
        if keys.static_validation_score:
            why = "canonset judges only outputs"
            raise MalformedError(f'{path} has "static_validation_score", and {why}')
        for flag in keys.grader_flags:
            if flag in _LENIENT_GRADING and not self._package.problem.is_scoring:
                why = "canonset requires every case to pass"
                raise MalformedError(f'{path} has "{flag}" in grader_flags, and {why}')

    def _checker_arguments(self, own: list[str], path: str) -> list[str]:
        words = [*self._package.problem.validator_flags, *own]
        if not self._has_checker:
            try:
                KattisComparison.of(words)
            except ValueError as error:
                raise MalformedError(f"{path}: {error}") from None
        return words

    def _validator_arguments(self, by_name: Mapping[str, list[str]], path: str) -> _ByTool:
        found = {tool: by_name.get(EVERY_VALIDATOR, []) for tool in self._validators.values()}
        for name, words in by_name.items():
            if name in self._validators:
                found[self._validators[name]] = words
            elif name != EVERY_VALIDATOR:
                self._package.note(
                    f'{path}: the arguments of "{name}", a validator that is not run'
                )
        return found
