"""A large task's TypeScript is transformed once, and no run meets output that is not its own."""

import base64
import json
import zlib

import pytest
from support import matrix, write

import canonset
from canonset.environments import cache
from canonset.model.candidate import Candidate, RunOptions
from canonset.model.tree import File

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("with_node")]

FIXED = "export const add = (a: number, b: number) => a + b; // the secret\n"
TASK = {
    "task.toml": "title = 'Add'\nrunner = 'node'\n",
    "statement.md": "`add` subtracts.\n",
    "start/tsconfig.json": '{"extends": "./base"}',
    "start/base": '{"compilerOptions": {"useDefineForClassFields": true}}',
    "start/src/add.ts": "export const add = (a: number, b: number) => a - b;\n",
    "start/src/box.ts": f"export class Box {{ size?: number }}\n// {'padding ' * 20_000}\n",
    "start/src/word.ts": 'export const word: string = "written";\n',
    "reference/src/add.ts": FIXED,
    "hidden/test/add.test.ts": """
        import assert from "node:assert";
        import test from "node:test";
        import { add } from "../src/add";
        import { Box } from "../src/box";
        import { word } from "../src/word";
        test("add", () => assert.equal(add(1, 2), 3));
        test("field", () => assert("size" in new Box()));
        test("word", () => assert.equal(word, "written"));
    """,
}
SOUND = {"add": "fail pass pass", "field": "pass pass pass", "word": "pass pass pass"}


@pytest.fixture
def store(tmp_path, monkeypatch):
    """An empty folder for the outputs. Environments stay in the usual cache."""
    usual, folder = cache.folder, tmp_path / "compiled"
    monkeypatch.setattr(
        cache, "folder", lambda *p: folder.joinpath(*p[1:]) if "compiled" in p[:1] else usual(*p)
    )
    return folder


def entries(store):
    return [path for path in store.glob("*") if not path.suffix]


def unpacked(packed):
    return zlib.decompress(base64.b64decode(packed))


def failures(harness, changes=(), **options):
    files = {**harness.reference.files, **{p: File(t.encode()) for p, t in dict(changes).items()}}
    run = harness.run(Candidate("answer", files), RunOptions(**options))
    assert len(run.tests) == 3
    return {test.partition("::")[2] for test, one in run.tests.items() if one.status != "pass"}


@pytest.mark.parametrize("kind", ["module", "commonjs"])
def test_stored_output_is_used_for_unchanged_files_only(tmp_path, store, runtime, verify, kind):
    folder = write(tmp_path / "t", {**TASK, "start/package.json": json.dumps({"type": kind})})
    assert matrix(verify(folder)) == SOUND
    (entry,) = entries(store)
    outputs = json.loads(cache.read_checked(entry))
    assert b"a - b" in unpacked(outputs["src/add.ts"][1])

    # Altered output shows which runs use the store.
    marked = unpacked(outputs["src/word.ts"][1]).replace(b"written", b"stored")
    outputs["src/word.ts"][1] = base64.b64encode(zlib.compress(marked)).decode()
    cache.write_checked(entry, json.dumps(outputs).encode())
    harness = canonset.load_task(folder).harness(runtime)
    assert failures(harness) == failures(harness, guarded=True) == {"word"}
    assert failures(harness, {"src/word.ts": 'export const word = "written";'}) == set()
    setting = '{"compilerOptions": {"useDefineForClassFields": false}}'
    assert failures(harness, {"base": setting}) == {"field"}
    assert entries(store) == [entry]

    entry.write_bytes(entry.read_bytes()[:-9])
    assert failures(harness) == set()


def test_a_store_that_cannot_be_written_changes_no_result(tmp_path, store, verify):
    store.write_text("")
    assert matrix(verify(write(tmp_path / "t", TASK))) == SOUND


def test_a_file_that_esbuild_refuses_fails_only_its_importers(tmp_path, store, verify):
    assert matrix(verify(write(tmp_path / "t", {**TASK, "start/odd.ts": "let = = ;"}))) == SOUND


def test_nothing_is_stored_for_a_small_tree(tmp_path, store, verify):
    small = {**TASK, "start/src/box.ts": "export class Box { size?: number }"}
    assert matrix(verify(write(tmp_path / "t", small))) == SOUND
    assert not entries(store)
