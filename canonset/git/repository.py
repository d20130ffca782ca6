"""Makes the `.git` folder of a repository whose only commit is a given tree."""

import os
import tempfile
from pathlib import Path

from canonset.errors import InputError, MachineError
from canonset.git import guards, plumbing
from canonset.model.tree import File, Tree

_BRANCH = "refs/heads/main"
_MODES = {"file": b"100644", "executable": b"100755", "link": b"120000"}
_COMMIT = (
    f"commit {_BRANCH}\nmark :1\ncommitter canonset <canonset@localhost> 946684800 +0000\n"
    "data <<END\nStarting code\nEND\n"
)
_CONFIG = """\
[core]
\trepositoryformatversion = 0
\tfilemode = true
\tlogallrefupdates = true
[user]
\tname = sandbox
\temail = sandbox@localhost
"""
# The user's own settings must not decide what is written.
_PLAIN = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_DEFAULT_HASH": "sha1",
    "GIT_INDEX_VERSION": "2",
}
_SETTINGS = ("fastimport.unpackLimit=0", "pack.compression=1", "core.ignoreCase=false")


def of(files: Tree, excluded: str) -> Tree:
    """The repository's files, under `.git/`. `excluded` has the patterns that it ignores."""
    with tempfile.TemporaryDirectory(prefix="canonset-") as scratch:
        folder = Path(scratch, ".git")

        def git(*words: str, given: bytes = b"") -> bytes:
            settings = [word for setting in _SETTINGS for word in ("-c", setting)]
            problem = "git could not commit the starting code"
            return plumbing.run(
                folder.parent, *settings, *words, given=given, problem=problem, variables=_PLAIN
            )

        try:
            git("init", "--quiet", "--template=")
            commit = git("fast-import", "--quiet", given=_stream(files))
            git("-c", "core.protectNTFS=false", "read-tree", _BRANCH)
        except InputError as error:
            raise MachineError(str(error)) from None
        made = [folder / "index", *(folder / "objects/pack").iterdir()]
        contents = {path.relative_to(folder).as_posix(): path.read_bytes() for path in made}
    contents |= {
        "HEAD": f"ref: {_BRANCH}\n".encode(),
        _BRANCH: commit,
        "config": _CONFIG.encode(),
        "info/attributes": f"* {guards.VERBATIM}\n".encode(),
        "info/exclude": excluded.encode(),
    }
    return {f".git/{path}": File(data) for path, data in contents.items()}


def _stream(files: Tree) -> bytes:
    """The input of `git fast-import`, which makes it print the commit's id."""
    parts = [_COMMIT.encode()]
    for path, (data, mode) in files.items():
        name = path.encode().replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
        parts += [b'M %s inline "%s"\ndata %d\n' % (_MODES[mode], name, len(data)), data, b"\n"]
    return b"".join([*parts, b"\nget-mark :1\n"])
