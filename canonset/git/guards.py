"""Keeping git from converting or ignoring the files of a task that is committed to it.

Settings at the top of a task's folder overrule the repository's and the user's. But the project's
own .gitattributes and .gitignore lie deeper, and so overrule those in turn. Where that matters,
they end with a guard on disk. Reading a task drops the guard, so it is neither hashed nor run.
"""

import re
from pathlib import Path

from canonset.errors import CanonsetError
from canonset.model.tree import Tree

ATTRIBUTES, IGNORE = ".gitattributes", ".gitignore"

# Tasks on disk hold these very bytes, so they can never change.
VERBATIM = "-text -filter -ident -export-subst -export-ignore !working-tree-encoding"
_HEADING = "\n# canonset reads this file without these last lines, which keep the task whole.\n"
_RESIDUE = "__pycache__\n.pytest_cache\n.mypy_cache\n.ruff_cache\n.DS_Store\nThumbs.db\n"
_GUARDS = {
    ATTRIBUTES: f"{_HEADING}* {VERBATIM}\n".encode(),
    IGNORE: f"{_HEADING}!*\n{_RESIDUE}".encode(),
}

_AT_THE_TOP = {
    ATTRIBUTES: f"# The task's row holds only while git keeps every byte.\n* {VERBATIM}\n",
    IGNORE: "# The task's row holds only while git keeps every file.\n"
    f"!/{ATTRIBUTES}\n!/{IGNORE}\n!/[!.]*\n!/[!.]*/**\n{_RESIDUE}",
}
_CONVERTS = rb"\s(?:text|eol|crlf|ident|filter|export-\w+|working-tree-encoding)\b"


def unguarded(path: str, data: bytes) -> bytes:
    """A file's content as the project has it."""
    return data.removesuffix(_GUARDS.get(path.rpartition("/")[2], b""))


def add(files: Tree, folder: Path) -> None:
    """Guard a task whose files were just written to `folder`."""
    hides_a_file = any(path.endswith(f"/{IGNORE}") for path in files) and _ignores_any(folder)
    for path, file in files.items():
        name = path.rpartition("/")[2]
        if name in _GUARDS and file.mode != "link":
            is_harmful = hides_a_file if name == IGNORE else re.search(_CONVERTS, file.data)
            # A file that ends like a guard already would lose that end when it is read.
            if is_harmful or file.data.endswith(_GUARDS[name]):
                (folder / path).write_bytes(file.data + _GUARDS[name])
    for name, content in _AT_THE_TOP.items():
        (folder / name).write_bytes(content.encode())


def unedited(folder: Path) -> set[str]:
    """The names of the guards at the top of a task's folder that are still as `add` wrote them."""
    found = (name for name in _AT_THE_TOP if (folder / name).is_file())
    return {name for name in found if (folder / name).read_bytes() == _AT_THE_TOP[name].encode()}


def _ignores_any(folder: Path) -> bool:
    """Whether the .gitignore files beneath the folder name any file that is there."""
    import tempfile

    from canonset.git import plumbing

    listing = ("ls-files", "--others", "--ignored", f"--exclude-per-directory={IGNORE}")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            plumbing.run(Path(scratch), "init", "--bare", "--quiet", ".")
            return bool(plumbing.run(folder, f"--git-dir={scratch}", "--work-tree=.", *listing))
    except CanonsetError:
        return True
