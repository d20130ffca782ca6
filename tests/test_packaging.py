"""canonset works when installed away from its checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, need


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    need("git")
    uv = pytest.importorskip("uv").find_uv_bin()
    scratch = tmp_path_factory.mktemp(request.param)
    source = scratch / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__"))

    def run(*words):
        subprocess.run(words, cwd=source, check=True)

    if request.param == "wheel":
        run(uv, "build", "-q", "--python", sys.executable, "--out-dir", scratch)
        [what] = scratch.glob("*.whl")
    else:
        run("git", "init", "-q")
        run("git", "add", "-A")
        run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "t")
        what = f"git+{source.as_uri()}"
    run(uv, "venv", "-q", "--python", sys.executable, scratch / "venv")
    run(uv, "pip", "install", "-q", "--python", scratch / "venv", what)
    shutil.rmtree(source)
    return scratch / "venv/bin/canonset"


@pytest.mark.slow
def test_it_verifies_a_task(installed, sandbox, tmp_path):
    variables = os.environ | {"CANONSET_CACHE": str(tmp_path / "cache"), "PYTHONPATH": ""}
    subprocess.run([installed, "new", "t"], cwd=tmp_path, env=variables, check=True)
    words = [installed, "verify", "t", "--json", "--sandbox", sandbox]
    row = json.loads(subprocess.check_output(words, cwd=tmp_path, env=variables))
    assert (row["verdict"], row["environment"]["sandbox"]) == ("valid", sandbox)
