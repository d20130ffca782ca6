"""Keeps what the installed canonset writes and offers, in releases/VERSION. Run it at a release:

    PYTHONPATH=tests python -m compatibility.add_release

It starts from the tasks and answers in that folder, or else from a copy of the last release's.
To cover a new feature, put a task that uses it in releases/VERSION/set and run it again.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

from compatibility import interface
from packaging.version import Version
from support import cli

import canonset

RELEASES = Path(__file__).with_name("releases")
OUTPUTS = ("set/samples.jsonl", "export.jsonl", "grades.jsonl", "audit.jsonl", "interface.json")


@contextlib.contextmanager
def copy_of(release):
    """Work in a scratch copy of a release's folder."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        yield shutil.copytree(release, Path(scratch), symlinks=True, dirs_exist_ok=True)


def write_files():
    cli("verify", "set")
    cli("export", "set", "-o", "export.jsonl")
    cli("grade", "set", "--predictions", "answers.jsonl", "-o", "grades.jsonl")
    audit = cli(*interface.JSON_COMMANDS["audit"].split(), "--json")
    Path("audit.jsonl").write_text(audit.stdout, encoding="utf-8")


def describe(release):
    fields = {}
    for name in interface.JSON_COMMANDS:
        with copy_of(release) as folder:
            fields[name] = interface.json_fields(name, folder)
    return {"flags": interface.flags(), "json": fields, "python": interface.python_names(release)}


def main():
    release = RELEASES / canonset.__version__
    if not release.exists():
        last = max(RELEASES.iterdir(), key=lambda folder: Version(folder.name))
        shutil.copytree(last, release, symlinks=True)
    for name in OUTPUTS:
        (release / name).unlink(missing_ok=True)
    with contextlib.chdir(release):
        write_files()
    (release / "interface.json").write_text(json.dumps(describe(release), indent=1) + "\n")


if __name__ == "__main__":
    main()
