"""Building environments and images."""

import functools
import http.server
import io
import os
import subprocess
import sys
import tarfile
import threading
import uuid

import docker as docker_client
import pytest
from support import cli, command, matrix, rows, task, write

from canonset.environments import images
from canonset.errors import EngineAbsentError, MachineError
from canonset.model.tree import File
from canonset.sandbox.docker import connect, engine_errors
from canonset.sandbox.pool import Pool
from canonset.toolchains.python import Python

USUAL = {"test_low": "pass pass pass", "test_high": "fail pass pass"}
MORE = "hidden/tests/test_more.py"


def test_a_missing_python_is_the_machines_fault(here, runtimes):
    runtimes("native")
    task(here / "t", toml="environment.python = '3.99'")
    done = cli("verify", "t", "--json", "--sandbox", "native", status=3)
    assert [(row["verdict"], row["tests"]) for row in rows(done.stdout)] == [("error", [])]
    assert "uv python install 3.99" in done.stderr


@pytest.mark.slow
def test_a_tasks_own_pytest_and_plugins_win_and_change_no_matrix(verify, tmp_path):
    files = {
        "start/pytest.ini": "[pytest]\naddopts = -n 2 --reruns 2\nfilterwarnings = error",
        MORE: "import os\ndef test_second_try(): assert os.path.exists('m') or os.mkdir('m')",
    }
    packages = ["pytest==7.4.4", "pytest-xdist==3.5.0", "pytest-rerunfailures==13.0"]
    row = verify(task(tmp_path / "t", files, f"environment.packages = {packages}"))
    assert matrix(row) == USUAL | {"test_second_try": "fail fail fail"}
    assert set(packages) < set(row.environment.packages)


def test_npm_packages_are_importable(verify, with_node, tmp_path):
    files = {"start/n.test.cjs": "require('node:test')('n', () => require('is-number')(1));"}
    row = verify(task(tmp_path / "t", files, "environment.packages = ['is-number@7.0.0']", "node"))
    assert (row.verdict, matrix(row)["n"]) == ("valid", "pass pass pass")


@pytest.fixture
def index(tmp_path):
    """Serves a folder on loopback."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_build_code_is_sandboxed_and_a_failed_install_is_an_error(here, runtimes, index):
    runtimes("native")
    backend = f"""
        import os
        seen = os.path.exists({str(here)!r}), "ONLY_ON_THE_HOST" in os.environ, os.getuid()
        raise SystemExit(f"saw {{seen}}, can write /usr: {{os.access('/usr', os.W_OK)}}")
    """
    project = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']"
    write(here, {"spy-1/pyproject.toml": project, "spy-1/backend.py": backend})
    with tarfile.open("spy-1.tar.gz", "w:gz") as archive:
        archive.add("spy-1")
    task(here / "t", toml=f"environment.packages = ['spy @ {index}/spy-1.tar.gz']")
    done = cli("verify", "t", "--sandbox", "native", status=3, ONLY_ON_THE_HOST="1")
    assert "saw (False, False, 10001), can write /usr: False" in done.stdout


@pytest.mark.slow
def test_a_new_cache_works_under_a_strict_umask(here, runtimes):
    runtimes("native")
    task(here / "t")
    variables = os.environ | {"CANONSET_CACHE": str(here / "my cache")}
    done = subprocess.run(command("verify", "t", "--sandbox", "native"), env=variables, umask=0o077)
    assert done.returncode == 0


REFUSING = """
import os, sys
from canonset.guest import linux
linux.enter_user_namespace()
with open("/proc/sys/user/max_user_namespaces", "w") as file:
    file.write("0")
os.execv(sys.argv[1], sys.argv[1:])
"""


def test_auto_takes_docker_where_the_kernel_refuses_and_native_does_not_fall_back(here, runtimes):
    runtimes("native")
    runtimes("docker")
    task(here / "t")

    def verify(sandbox):
        words = command("verify", "t", "--json", "--sandbox", sandbox)
        done = subprocess.run([sys.executable, "-c", REFUSING, *words], stdout=subprocess.PIPE)
        return rows(done.stdout)[0]

    assert verify("auto")["environment"]["sandbox"] == "docker"
    assert "needs user namespaces" in verify("native")["findings"][0]["message"]


def test_an_image_is_built_again_only_when_an_input_changes(runtimes):
    said, tag = [], f"canonset-test:{uuid.uuid4().hex}"
    runtimes("docker")
    docker = images.DockerProvider(Pool(1), said.append)
    engine = docker.engine
    base = runtimes("docker").prepare(images.Requirements(Python())).environment.image

    def built(content):
        context = {"Dockerfile": File(b"ARG BASE\nFROM $BASE\nCOPY f /f"), "f": File(content)}
        said.clear()
        return docker.image_of(images.Stage(tag, base, context))["Id"], bool(said)

    first, again, changed = built(b"1"), built(b"1"), built(b"2")
    engine.remove_image(changed[0])
    engine.remove_image(first[0])
    assert (first[1], again, changed[1]) == (True, (first[0], False), True)
    assert changed[0] != first[0]


def test_the_oci_runtime_can_be_chosen(here, runtimes):
    runtimes("docker")
    task(here / "t")
    cli("verify", "t", "--sandbox", "docker", CANONSET_DOCKER_RUNTIME="runc")
    done = cli("verify", "t", "--sandbox", "docker", CANONSET_DOCKER_RUNTIME="absent", status=3)
    assert "absent" in done.stdout


def test_a_port_that_is_no_number_in_docker_host_is_named(monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "tcp://127.0.0.1:abc")
    with pytest.raises(MachineError, match=r"cannot use DOCKER_HOST: .*'abc'"):
        connect()


class HangsUp(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nff\r\n{")


def test_a_build_whose_stream_breaks_off_is_the_engines_absence():
    with http.server.HTTPServer(("127.0.0.1", 0), HangsUp) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        client = docker_client.APIClient(f"tcp://127.0.0.1:{server.server_port}", version="1.41")
        with client, pytest.raises(EngineAbsentError, match="Protocol"), engine_errors("build"):
            list(client.build(fileobj=io.BytesIO(b"x"), custom_context=True, decode=True))


class Undescribed(Python):
    describer = "programs"


@pytest.mark.slow
def test_two_toolchains_with_one_image_each_describe_it(runtimes):
    first, second = (
        runtimes("docker").prepare(images.Requirements(one())).environment
        for one in (Python, Undescribed)
    )
    assert first.image_id == second.image_id
    assert (first.runtime.split()[0], second.runtime) == ("Python", "sh")
