"""The names in a stdio task's folder."""

from canonset.model.tree import Tree

TOOLS = ("generator", "brute", "checker", "validator")
HEADERS = (".h", ".hpp")
MANIFEST = "cases/generated.json"
NEW_CASE = "hidden/"  # An input that is not yet a case gets the arguments of cases/hidden/.

_PARTS = ("task.toml", "statement.md", "notes.md", "solutions", "cases")


def tool_of(name: str) -> str | None:
    stem, dot, _ = name.lower().partition(".")
    return stem if dot and stem in TOOLS else None


def visible(files: Tree) -> Tree:
    """The files of the cases that an agent may see."""
    return {path: file for path, file in files.items() if path.startswith("cases/visible/")}


def is_part(name: str) -> bool:
    return name in _PARTS or bool(tool_of(name)) or name.endswith(HEADERS)
