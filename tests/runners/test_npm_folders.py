"""Where a runner starts in a monorepo, and what an answer can do about that."""

import pytest

from canonset.model.config import Limits
from canonset.model.tree import File
from canonset.runners import RUNNERS
from canonset.runners.base import Suite

SUITE = Suite(Limits(), ["packages/a/test/a.js"])
TASK = {
    "package.json": File(b"{}"),
    "packages/a/package.json": File(b'{"scripts": {"test": "mocha -r ./prepare.js"}}'),
    "packages/a/prepare.js": File(b""),
    "packages/a/test/a.js": File(b""),
}


@pytest.mark.parametrize(
    ("more", "folder", "specs"),
    [({}, "packages/a/", ["test/a.js"]), ({".mocharc.yml": File(b"")}, "", SUITE.tests)],
)
def test_a_runner_starts_in_the_tests_package_unless_the_root_configures_it(more, folder, specs):
    arguments = RUNNERS["mocha"].request(TASK | more, SUITE).arguments
    assert (arguments["folder"], arguments["specs"]) == (folder, specs)


@pytest.mark.parametrize(
    ("path", "text", "is_kept"),
    [
        ("packages/a/prepare.js", b"cheat()", False),
        ("packages/a/package.json", b"{}", False),
        ("packages/a/test/package.json", b'{"mocha": {"require": "./cheat.js"}}', False),
        ("package.json", b'{"mocha": {}}', False),
        ("packages/a/index.js", b"fix()", True),
    ],
)
def test_an_answer_cannot_change_where_or_how_the_runner_starts(path, text, is_kept):
    used = RUNNERS["mocha"].owned(path, File(text), TASK, SUITE, ())
    assert used == (File(text) if is_kept else TASK.get(path))
