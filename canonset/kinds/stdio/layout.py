"""The names in a stdio task's folder."""

TOOLS = ("generator", "brute", "checker", "validator")
HEADERS = (".h", ".hpp")
MANIFEST = "cases/generated.json"

_PARTS = ("task.toml", "statement.md", "notes.md", "solutions", "cases")


def tool_of(name: str) -> str | None:
    stem, dot, _ = name.lower().partition(".")
    return stem if dot and stem in TOOLS else None


def is_part(name: str) -> bool:
    return name in _PARTS or bool(tool_of(name)) or name.endswith(HEADERS)
