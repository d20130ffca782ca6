"""Tasks that name their starting code with `[start]`, on repositories made here."""

import gc
import json
import pickle
import shutil
import tomllib
import uuid
import weakref

import pytest
from support import BUGGY, FIXED, HIGH, LOW, PYTHON, History, cli, codes, diff, messages, rows, task
from support.exports import in_a_container

import canonset
from canonset.environments import cache
from canonset.model.tree import File
from canonset.operations.making.references import reference_to
from canonset.operations.verify import rows_of
from canonset.projects.git import Repository

URL = "https://git.invalid/acme/calc.git"


@pytest.fixture
def history(here, monkeypatch):
    """A clone with the bug, whose commit the store has never seen. git reaches no server."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    (here / "private").mkdir()
    made = History(here / "private/calc")
    made.start = made.commit(
        f"Start {uuid.uuid4()}", {"calc.py": BUGGY, "docs/index.md": "Only in the tree.\n"}
    )
    return made


def by_reference(folder, history, repo="../private/calc", more="", files=()):
    toml = f"[start]\nrepo = {json.dumps(repo)}\ncommit = '{history.start}'\n{more}"
    return task(folder, {"start/calc.py": None, **dict(files)}, toml)


def forget(history):
    """Remove the clone, and its commit from the store."""
    shutil.rmtree(history.folder, ignore_errors=True)
    cache.folder("trees", history.start[:2], history.start[2:]).unlink()


def test_new_names_the_origin_and_the_task_outlives_its_clone(here, history):
    history.git("remote", "add", "origin", URL.replace("//", "//me:hunter2@"))
    history.start = history.commit("Add a fixture", {"tests/data/old.txt": "old"})
    tests = {"tests/test_calc.py": PYTHON["hidden/tests/test_calc.py"], "tests/data/old.txt": None}
    history.commit("Clamp above", {"calc.py": FIXED, **tests})
    cli("new", "t", "--repo", history.folder, "--by-reference")
    start = tomllib.loads((here / "t/task.toml").read_text())["start"]
    assert (start["repo"], start["commit"]) == (URL, history.start)
    assert start["without"] == ["tests/data/old.txt"]
    assert not (here / "t/start").exists()

    shutil.rmtree(history.folder)
    (row,) = rows(cli("verify", "t", "--json").stdout)
    assert (row["fail_to_pass"], row["pass_to_pass"]) == ([HIGH], [LOW])
    record = (here / "samples.jsonl").read_text()
    assert not any(word in record for word in ("hunter2", "Only in the tree", "private"))

    forget(history)
    cli("check", "t", "--strict", PATH="")  # It has neither git nor the tree.


def test_a_hand_written_start_runs_and_its_digest_ignores_where_the_clone_lies(
    here, history, verify
):
    near = by_reference(here / "t", history)
    row = verify(near)
    assert (row.verdict, row.fail_to_pass) == ("valid", [HIGH])
    assert "private" not in row.to_json()
    assert canonset.load_task(by_reference(here / "far", history, URL)).digest == row.digest
    history.start = history.commit("Later", {"later.txt": ""})
    assert canonset.load_task(by_reference(here / "later", history)).digest != row.digest


@pytest.mark.slow
def test_a_missing_clone_is_the_machines_fault_and_the_cure_works(here, history):
    by_reference(here / "t", history, URL)
    (row,) = rows(cli("verify", "t", "--json", status=3).stdout)
    assert [found["code"] for found in row["findings"]] == ["machine-fault"]
    assert "CANONSET_CLONES" in row["findings"][0]["message"]
    assert "start-unread" in cli("lint", "t").stdout
    cli("verify", "t", CANONSET_CLONES=f"{here}/nowhere:{here}/private")

    forget(history)
    (here / "fix.patch").write_bytes(diff("calc.py", BUGGY, FIXED))
    for words in (
        ("check", "--rerun"),
        ("grade", "--patch", "fix.patch"),
        ("audit",),
        ("report", "-o", "site"),
        ("export", "--format", "agent", "-o", "agent.jsonl"),
        ("export", "--format", "harbor", "-o", "harbor"),
    ):
        assert "CANONSET_CLONES" in cli(*words, "t", status=3).said, words
    (here / "t/statement.md").unlink()
    assert "statement.md is missing" in cli("lint", "t", status=1).stdout


def test_a_url_is_fetched_once_and_never_by_lint(here, history, monkeypatch):
    monkeypatch.setenv("CANONSET_CACHE", str(here / "cache"))
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{history.folder.as_uri()}.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", URL)
    history.commit("Later", {"later.txt": ""})
    folder = by_reference(here / "t", history, URL)
    assert [found.code for found in canonset.load_task(folder).lint_offline()] == ["start-unread"]
    assert canonset.load_task(folder).lint() == []
    forget(history)  # The cache's own clone remains.
    assert canonset.load_task(folder).starting_files["calc.py"].data == BUGGY.encode()


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"files": {"start/calc.py": BUGGY}}, "both a start/ and a [start]"),
        ({"repo": "ext::true"}, "must be an https"),
        ({"repo": "--upload-pack=true"}, "must be an https"),
        ({"repo": "ssh://-oProxyCommand=true/x"}, "must be an https"),
        ({"repo": "https://me:hunter2@git.invalid/calc"}, "no credentials"),
        ({"more": "without = ['calk.py']"}, 'did you mean "calc.py"'),
        ({"more": "digest = 'sha256:0'"}, "not that of the starting code"),
        ({"files": {"start.patch": diff("none.py", "a\n", "b\n")}}, "start.patch does not apply"),
    ],
)
def test_a_wrong_start_is_malformed(here, history, verify_once, changes, why):
    row = verify_once(by_reference(here / "t", history, **changes))
    assert (row.verdict, codes(row)) == ("invalid", {"malformed"})
    assert why in messages(row)
    assert "hunter2" not in row.to_json()
    assert row.digest != canonset.load_task(by_reference(here / "right", history)).digest


def test_only_the_full_id_of_a_commit_will_do(here, history):
    for name, why in (("HEAD", "full id"), (history.git("rev-parse", "HEAD:"), "not a commit")):
        history.start = name
        assert why in canonset.load_task(by_reference(here / "t", history)).lint()[0].message


def test_starting_code_that_differs_from_its_commit_is_described_exactly(here, history):
    start = {"calc.py": File(b"# A bug was put in.\r\n" + BUGGY.encode()), "new": File(b"\0")}
    spec, patch = reference_to(Repository(history.folder, "calc"), history.start, start, here / "t")
    more = f"without = {spec.without}\ndigest = '{spec.digest}'"
    folder = by_reference(here / "t", history, spec.repo, more, {"start.patch": patch.encode()})
    assert canonset.load_task(folder).starting_files == start


def test_a_pickled_task_takes_its_tree_along(here, history, runtimes):
    folder = by_reference(here / "t", history)
    sent = pickle.dumps(canonset.load_task(folder))
    forget(history)
    assert rows_of([pickle.loads(sent)], runtimes("auto"))[0].verdict == "valid"
    sent = pickle.dumps(canonset.load_task(folder))
    assert rows_of([pickle.loads(sent)], runtimes("auto"))[0].verdict == "error"


@pytest.mark.slow
def test_a_worker_needs_neither_the_clone_nor_the_store(here, history):
    distributed = pytest.importorskip("distributed")
    by_reference(here / "t", history, URL)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as local:
        # Only the command has this cache, so the worker's store lacks the commit too.
        own = {"CANONSET_CLONES": str(history.folder), "CANONSET_CACHE": str(here / "cache")}
        cli("verify", "t", "--scheduler", local.scheduler_address, **own)
    assert not cache.folder("trees", history.start[:2], history.start[2:]).exists()


def test_tasks_that_a_program_keeps_do_not_keep_their_trees(here, history):
    tasks = [canonset.load_task(by_reference(here / f"t{n}", history)) for n in range(20)]
    trees = [weakref.ref(one.parsed) for one in tasks]
    gc.collect()
    assert trees[0]() is None
    assert tasks[0].starting_files["calc.py"].data == BUGGY.encode()


@pytest.mark.slow
def test_every_command_takes_a_mined_task(here, history):
    history.git("remote", "add", "origin", URL)
    tests = {"tests/test_calc.py": PYTHON["hidden/tests/test_calc.py"]}
    name = f"calc-{history.commit('Clamp above', {'calc.py': FIXED, **tests})[:10]}"
    cli("mine", history.folder, "-o", "set", "--by-reference")
    shutil.rmtree(history.folder)
    (here / "fix.patch").write_bytes(diff("calc.py", BUGGY, FIXED))
    assert "unresolved" not in cli("grade", "set", "--patch", "fix.patch").stdout
    assert rows(cli("audit", "set", "--json").stdout)[0]["mutants"]["caught"]
    cli("report", "set", "-o", "site")

    cli("export", "set", "--format", "agent", "-o", "agent.jsonl")
    assert "Only in the tree" in (here / "agent.jsonl").read_text()
    cli("export", "set", "--format", "swebench", "-o", "swe.jsonl")
    cli("export", "set", "--format", "harbor", "-o", "harbor")
    harbor = tomllib.loads((here / "harbor" / name / "task.toml").read_text())["metadata"]
    for fields in (harbor, *rows((here / "swe.jsonl").read_text())):
        assert (fields["repo"], fields["base_commit"]) == ("acme/calc", history.start)
    cli("export", "set", "-o", "set.jsonl")
    assert "Only in the tree" not in (here / "set.jsonl").read_text()
    cli("import", "jsonl", "set.jsonl", "-o", "back")
    cli("check", "back", "--rerun", "--record", "set/samples.jsonl")


@pytest.mark.slow
def test_an_exported_image_knows_the_real_commit_and_comes_back(here, history, runtimes):
    engine = runtimes("docker").docker().engine
    by_reference(here / "t", history)
    cli("verify", "t")
    cli("export", "t", "--format", "swebench", "--build", "-o", "set.jsonl")
    (row,) = rows((here / "set.jsonl").read_text())
    files = {"p.diff": File(row["patch"].encode()), "eval.sh": File(row["eval_script"].encode())}
    script = f"git reset -q --hard {history.start} && git apply /p.diff"
    script += f" && git diff --name-only {history.start} && bash /eval.sh"
    log = in_a_container(engine, row["image"], files, script).splitlines()
    assert {"calc.py", f"ok 1 {HIGH}"} <= set(log)
    cli("import", "swebench", "set.jsonl", "-o", "back")
    assert (here / "back/t/start/calc.py").read_text() == BUGGY
