"""The real SWE-bench, Harbor and `datasets` on our exports, installed in a venv of their own.

This needs Docker with its compose plugin, and Python 3.12.
"""

import json
import os
import shutil
import subprocess

import pytest
from support import ROOT, cli, rows
from uv import find_uv_bin

from canonset.toolchains.python import find_python

pytestmark = pytest.mark.slow

SAMPLES = ["code-03", "code-12"]  # Python and TypeScript
PEERS = ["swebench==5.0.2", "harbor==0.26.0", "datasets==5.2.0"]
QUIET = {"HARBOR_TELEMETRY": "off", "HF_HUB_OFFLINE": "1", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}


@pytest.fixture(scope="module")
def peer(tmp_path_factory):
    home = tmp_path_factory.mktemp("peers")
    subprocess.run([find_uv_bin(), "venv", "-p", find_python("3.12").executable, home], check=True)
    subprocess.run([find_uv_bin(), "pip", "install", "-qp", home, *PEERS], check=True)
    variables = os.environ | QUIET | {"HF_HOME": str(home / "hub")}

    def run(program, *words):
        command = [home / "bin" / program, *words]
        done = subprocess.run(command, capture_output=True, text=True, env=variables)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(autouse=True)
def _with_the_record(here):
    shutil.copy(ROOT / "samples.jsonl", here)


def export(*words):
    cli("export", *(ROOT / "tasks" / name for name in SAMPLES), *words)


def test_swebench_resolves_the_gold_patches_and_no_others(here, peer):
    export("--format", "swebench", "--build", "-o", "set.jsonl")
    peer("swebench", "eval", "set.jsonl", "--gold", "--run-id", "gold")
    assert json.loads((here / "gold.gold.json").read_text())["resolved_ids"] == SAMPLES

    patch = "--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+x\n"
    answers = [{"instance_id": s, "model_name_or_path": "m", "model_patch": patch} for s in SAMPLES]
    (here / "idle.json").write_text(json.dumps(answers))
    peer("swebench", "eval", "set.jsonl", "-p", "idle.json", "--run-id", "idle")
    assert json.loads((here / "m.idle.json").read_text())["unresolved_ids"] == SAMPLES


@pytest.mark.parametrize("build", [["--build"], []])
def test_harbor_rewards_its_oracle_and_not_its_no_op(here, peer, build):
    export("--format", "harbor", *build, "-o", "set")
    for name in SAMPLES:
        peer("harbor", "lint", f"set/{name}")
    for agent, reward in (("oracle", "1"), ("nop", "0")):
        peer("harbor", "run", "-p", "set", "-a", agent, "-o", agent)
        rewards = [path.read_text().strip() for path in here.glob(f"{agent}/*/*/*/reward.txt")]
        assert rewards == [reward, reward]


def test_datasets_loads_an_export_whose_first_megabytes_have_only_empty_lists(here, peer):
    problem = (ROOT / "tasks/functions.jsonl").read_text().splitlines()[0]
    copies = (json.loads(problem) | {"id": f"al-{n:04}", "title": f"T{n}"} for n in range(5000))
    (here / "bank.jsonl").write_text("".join(json.dumps(copy) + "\n" for copy in copies))
    cli("verify", "bank.jsonl")
    cli("export", "bank.jsonl", ROOT / "tasks", "-o", "set.jsonl")
    assert (here / "set.jsonl").stat().st_size > 11 << 20
    load = "import datasets as d\n"
    load += "print(len(d.load_dataset('json', data_files='set.jsonl')['train']))"
    assert int(peer("python", "-c", load)) == len(rows((here / "set.jsonl").read_text()))
