"""Whatever stops a run, another ends with the same record, and nothing is left behind."""

import contextlib
import json
import os
import random
import signal
import subprocess
import tempfile
import time

import docker
import pytest
from support import (
    are_gone,
    bank,
    cli,
    command,
    descendants,
    eventually,
    many,
    need,
    need_root,
    proofs,
    proofs_of_many,
    rows,
    task,
    verify_with,
    write,
)

from canonset.sandbox.docker import LABEL


def start(*words, **variables):
    words = command("verify", "set", "--changed", "--json", *words)
    return subprocess.Popen(
        words,
        stdout=subprocess.PIPE,
        env=os.environ | variables,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.fixture
def in_the_background():
    """A script's `pytest &` ignores SIGINT, and so does every child that does not reset it."""
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    yield
    signal.signal(signal.SIGINT, before)


def containers_of(engine, pids):
    found = engine.containers(all=True, filters={"label": LABEL})
    return [one for one in found if int(one["Labels"][LABEL].rpartition("-")[2]) in pids]


@pytest.mark.slow
def test_a_kill_at_twenty_random_moments(here, runtimes):
    engine, chance = runtimes("docker").docker().engine, random.Random(1)
    runtimes("native")
    many(here / "set", 40)
    pids, done, left = [], set(), []
    for turn in range(20):
        with start("--sandbox", "docker" if turn % 4 == 3 else "native") as run:
            # Half of the moments lie in starting up, and half follow a fresh row.
            printed = set()
            while turn % 2 and printed <= done and (line := run.stdout.readline()):
                printed.add(json.loads(line)["id"])
            time.sleep(chance.uniform(0, 0.1 if turn % 2 else 0.9))
            left += descendants(run.pid)
            run.kill()
        pids.append(run.pid)
        saved = {proof[0] for proof in proofs()} if list(here.glob("*samples*")) else set()
        assert saved >= done | printed
        done = saved
    said = cli("verify", "set", "--changed", "--sandbox", "docker", status=1).said
    assert f"({len(done)} unchanged" in said
    assert proofs() == proofs_of_many(40)
    assert sorted(os.listdir(here)) == ["samples.jsonl", "set"]
    eventually(lambda: are_gone(left) and not containers_of(engine, pids))


@pytest.mark.usefixtures("in_the_background")
def test_a_row_is_in_the_record_while_a_slow_task_before_it_still_runs(here):
    task(here / "set/a", {"hidden/test_slow.py": "import time\ndef test_slow(): time.sleep(99)"})
    task(here / "set/b")
    with start("--jobs", "8") as run:
        eventually((here / "samples.jsonl").exists)
        early = (here / "samples.jsonl").read_text()
        run.send_signal(signal.SIGINT)
    assert [row["id"] for row in rows(early)] == ["b"]
    assert (here / "samples.jsonl").read_text() == early, "Ctrl-C did not stop the slow task"


def test_the_next_run_removes_what_a_killed_one_left(here, runtimes):
    engine = runtimes("docker").docker().engine
    image = verify_with(runtimes("docker"), task(here / "set/t")).environment.image
    leaving = f"""
import pathlib
from canonset import disk
from canonset.sandbox.docker import connect
from canonset.sandbox.docker import labels
disk.draft_of(pathlib.Path("samples.jsonl")).write_text("half")
pathlib.Path(".samples.jsonl.journal").write_text("0badc0de half")
connect().create_container({image!r}, ["true"], labels=labels())
"""
    with subprocess.Popen([command()[0], "-c", leaving]) as killed:
        assert killed.wait() == 0
    cli("verify", "set", "--sandbox", "docker")
    assert sorted(os.listdir(here)) == ["samples.jsonl", "set"]
    assert not containers_of(engine, [killed.pid])


@pytest.fixture
def small_disk(here):
    need_root()
    (here / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48k", "tmpfs", "disk"], check=True)
    yield here / "disk"
    subprocess.run(["umount", "--lazy", "disk"], check=True)


@pytest.mark.slow
def test_a_full_disk(here, small_disk):
    many(here / "set", 18)
    record = small_disk / "samples.jsonl"
    words = ("verify", "set", "--changed", "--record", record)
    assert "No space left on device. Free some space" in cli(*words, status=3).stderr
    saved = proofs(record)
    assert 0 < len(saved) < 18
    subprocess.run(["mount", "-o", "remount,size=9m", small_disk], check=True)
    assert f"({len(saved)} unchanged" in cli(*words, status=1).stdout
    assert proofs(record) == proofs_of_many(18)
    assert os.listdir(small_disk) == ["samples.jsonl"]


@contextlib.contextmanager
def an_engine_of_our_own(folder):
    address = f"unix://{folder}/socket"
    words = [
        "unshare",
        "--mount",
        "dockerd",
        "--host",
        address,
        "--bridge=none",
        "--containerd-namespace=faults",
    ]
    words += [f"--{name}={folder}/{name}" for name in ("pidfile", "data-root", "exec-root")]
    words += [f"--{name}=false" for name in ("iptables", "ip-forward", "ip-masq")]

    def connected():
        with contextlib.suppress(docker.errors.DockerException):
            return docker.APIClient(address, version="auto")

    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as daemon:
        try:
            yield eventually(connected)
        finally:
            daemon.terminate()


@pytest.mark.slow
def test_an_engine_that_restarts(here, runtimes):
    need_root()
    need("dockerd")
    image = verify_with(runtimes("docker"), many(here / "set", 24) / "t00").environment.image
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder, contextlib.ExitStack() as stack:
        with an_engine_of_our_own(folder) as engine:
            list(engine.load_image(runtimes("docker").docker().engine.get_image(image)))
            run = start("--sandbox", "docker", DOCKER_HOST=f"unix://{folder}/socket")
            stack.enter_context(run)
            stack.callback(run.kill)
            run.stdout.readline()
        assert len(proofs()) < 24
        with an_engine_of_our_own(folder) as engine:
            run.stdout.read()
            assert run.wait() == 1
            assert proofs() == proofs_of_many(24)
            eventually(lambda: not engine.containers(all=True))


@pytest.mark.slow
def test_two_writers_that_overlap(here):
    names = sorted(many(here / "set", 18).iterdir())
    parts = (names[:12], names[:5:-1])
    runs = [subprocess.Popen(command("verify", *part), stdout=subprocess.DEVNULL) for part in parts]
    assert [run.wait() for run in runs] == [1, 1]
    assert proofs() == proofs_of_many(18)
    assert sorted(os.listdir(here)) == ["samples.jsonl", "set"]


@pytest.mark.slow
def test_shards_cover_the_set_once_and_merge_over_their_old_rows(here):
    many(here / "set", 6)
    bank(here / "set", *[{}] * 9)
    cli("verify", "set", "--record", "whole.jsonl", status=1)
    stale = (
        (here / "whole.jsonl").read_text().replace('"sha256:', '"old:').replace('at":"2', 'at":"1')
    )
    write(here, dict.fromkeys(("samples.jsonl", "1.jsonl", "2.jsonl"), stale.encode()))
    seen = []
    for n in (1, 2):
        words = command("verify", "set", "--json", "--shard", f"{n}/2", "--record", f"{n}.jsonl")
        seen.append([row["id"] for row in rows(subprocess.run(words, capture_output=True).stdout)])
    assert all(seen)
    assert sorted(seen[0] + seen[1]) == [proof[0] for proof in proofs("whole.jsonl")]
    cli("merge", "1.jsonl", "2.jsonl", "-o", "samples.jsonl")
    assert "(15 unchanged" in cli("verify", "set", "--changed", status=1).stdout
    assert "from 1 to N" in cli("verify", "set", "--shard", "0/2", status=2).stderr
