"""A real scheduler and workers: on loopback, and with TLS in network namespaces made here."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import (
    BUGGY,
    FIXED,
    NODE,
    ROOT,
    History,
    are_gone,
    bank,
    cli,
    command,
    descendants,
    diff,
    eventually,
    many,
    need,
    need_root,
    proofs,
    proofs_of_many,
    rows,
)

from canonset.errors import InputError

SCHEDULER = "tls://10.9.0.1:8786"
DASK = str(Path(sys.executable).with_name("dask"))


class Cluster:
    def __init__(self, here, stack):
        self._here, self._stack = here, stack
        self._name = f"canonset-{os.getpid()}"
        self._hosts = 1
        key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=x")
        pem = str(here / "cluster.pem")
        subprocess.run(["openssl", "req", "-x509", *key, "-keyout", pem, "-out", pem], check=True)
        roles = ("CA_FILE", "SCHEDULER__CERT", "WORKER__CERT", "CLIENT__CERT")
        self._variables = os.environ | {f"DASK_DISTRIBUTED__COMM__TLS__{r}": pem for r in roles}
        self._variables["DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION"] = "True"
        self._namespace(self._name)
        self._ip(self._name, "link add hub up type bridge", "address add 10.9.0.1/24 dev hub")
        quiet = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        self.scheduler = self.start(self._name, DASK, "scheduler", "--host", SCHEDULER, *quiet)

    def worker(self, **variables):
        self._hosts += 1
        name, address = f"{self._name}-{self._hosts}", f"10.9.0.{self._hosts}"
        self._namespace(name)
        cable = f"link add to{self._hosts} up master hub type veth peer name cable netns {name}"
        self._ip(self._name, cable)
        self._ip(name, f"address add {address}/24 dev cable", "link set cable up")
        # `ip netns exec` gives it mounts of its own, and in them the tasks' folder is empty.
        blind = ("sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', self._here / "work")
        words = (DASK, "worker", SCHEDULER, "--host", address, "--nthreads", "1", "--no-nanny")
        words += ("--no-dashboard", "--local-directory", self._here)
        log = self._here / f"{name}.log"
        with open(log, "wb") as file:
            process = self.start(name, *blind, *words, variables=variables, cwd="/", stderr=file)
        return process, lambda: "Registered to" in log.read_text()

    def start(self, namespace, *words, variables=(), **options):
        words = ["ip", "netns", "exec", namespace, *words]
        process = subprocess.Popen(words, env=self._variables | dict(variables), **options)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def client(self, *words):
        words = command(*words, "--json", "--scheduler", SCHEDULER)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return self.start(self._name, *words, text=True, **pipes)

    def _namespace(self, name):
        subprocess.run(["ip", "netns", "add", name], check=True)
        self._stack.callback(subprocess.run, ["ip", "netns", "delete", name])
        self._ip(name, "link set lo up")

    @staticmethod
    def _ip(namespace, *commands):
        for words in commands:
            subprocess.run(["ip", "-n", namespace, *words.split()], check=True)


@pytest.fixture
def cluster(here, runtimes, monkeypatch):
    need_root()
    need("ip", "openssl", "node")
    runtimes("native")
    (here / "work").mkdir()
    monkeypatch.chdir(here / "work")
    with contextlib.ExitStack() as stack:
        yield Cluster(here, stack)


@pytest.mark.slow
def test_workers_give_the_results_of_a_local_run_though_one_is_lost(here, cluster):
    older = shutil.copytree(ROOT / "canonset", here / "older/canonset")
    (older / "version.py").write_text('__version__ = "0.0.1"\n')
    workers = [cluster.worker(), cluster.worker(), cluster.worker(PYTHONPATH=str(older.parent))]
    many(Path("set"), 24)
    bank(Path("set"), {}, {"solution": "def f(x): return x"})
    answers = [
        {"instance_id": "t00", "model_patch": diff("calc.py", BUGGY, FIXED).decode()},
        {"task_id": "al-000", "completion": "def f(x): return 1"},
    ]
    Path("answers.json").write_text(json.dumps(answers))
    history = History(Path("calc"))
    history.commit("Start", {"calc.mjs": NODE["start/calc.mjs"]})
    fix = {"calc.mjs": NODE["reference/calc.mjs"], "test/a.mjs": NODE["hidden/test/calc.test.mjs"]}
    history.commit("Fix", fix)

    # The local runs also build the environments, for which the workers have no network.
    cli("verify", "set", "--record", "local.jsonl", status=1)
    others = {
        ("grade", "set", "--predictions", "answers.json", "--no-record"): (
            "id",
            "outcome",
            "tests",
        ),
        ("audit", "set/t00", "--repeats", "2"): ("findings", "mutants", "survivors"),
        ("mine", "calc", "-o", "mined"): ("id", "state", "message"),
    }
    local = {words: rows(cli(*words, "--json").stdout) for words in others}
    shutil.rmtree("mined")
    eventually(lambda: all(has_joined() for _, has_joined in workers))

    run = cluster.client("verify", "set")
    printed = [run.stdout.readline() for _ in range(8)]
    (lost, _), (left, _), (refused, _) = workers
    assert descendants(left.pid)
    assert not descendants(refused.pid)
    sandboxes = descendants(lost.pid)
    assert sandboxes
    lost.send_signal(signal.SIGKILL)
    assert len(printed + run.stdout.readlines()) == 26
    assert run.wait() == 1
    assert "it has 0.0.1+" in run.stderr.read()
    assert proofs() == proofs("local.jsonl")

    for words, keys in others.items():
        said, complaints = cluster.client(*words).communicate()
        ours, theirs = (
            [[row[key] for key in keys] for row in r] for r in (local[words], rows(said))
        )
        assert ours == theirs, complaints
    eventually(lambda: are_gone(sandboxes) and not descendants(left.pid))

    run = cluster.client("verify", "set", "--record", "cut.jsonl")
    run.stdout.readline()
    cluster.scheduler.kill()
    assert "the scheduler is gone" in run.communicate()[1]
    assert run.returncode == 3
    assert proofs("cut.jsonl")


def test_a_cluster_on_this_machine_gives_the_results_of_a_local_run(here):
    distributed = pytest.importorskip("distributed")
    many(here / "set", 3)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as local:
        cli("verify", "set", "--scheduler", local.scheduler_address, status=1)
        assert local.scheduler.n_tasks > 0
    assert proofs() == proofs_of_many(3)


def test_an_address_that_cannot_work_is_refused_before_any_connection(here):
    bank(here, {})
    assert "TLS__CA_FILE" in cli("verify", ".", "--scheduler", "tls://127.0.0.1:1", status=2).stderr


def test_a_port_that_would_wrap_around_is_refused():
    from canonset.executors.cluster import _security

    with pytest.raises(InputError, match="must be tcp://HOST:PORT"):
        _security("tcp://127.0.0.1:65536")
