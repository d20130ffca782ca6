"""The real mini-swe-agent works in an episode."""

import json
import os
import platform
import subprocess
import sys

import pytest
import support
from support import ROOT, mini

import canonset
from canonset.errors import InputError

CODE_03 = ROOT / "tasks/code-03"
CLASS = "canonset.adapters.mini_swe_agent.CanonsetEnvironment"
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
FIX = f"git apply <<'END'\n{(CODE_03 / 'reference.patch').read_text()}END"


@pytest.fixture(scope="module", autouse=True)
def _mini(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mini")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in mini.settings(folder).items():
            patch.setenv(name, value)
        assert pytest.importorskip("minisweagent").global_config_dir == folder
        yield


@pytest.fixture
def episode(sandbox):
    with canonset.Grader(sandbox=sandbox) as grader, grader.episode(CODE_03) as opened:
        yield opened


def environment(*episode, **config):
    from canonset.adapters.mini_swe_agent import CanonsetEnvironment

    return CanonsetEnvironment(*episode, **config)


def outputs(*commands):
    from minisweagent.models.test_models import make_output

    return [make_output("", [{"command": command}], cost=0) for command in commands]


def agent(env, *commands):
    from minisweagent.agents.default import DefaultAgent
    from minisweagent.config import get_config_from_spec
    from minisweagent.models.test_models import DeterministicModel

    model = DeterministicModel(outputs=outputs(*commands))
    return DefaultAgent(model, env, **get_config_from_spec("mini.yaml")["agent"])


@pytest.mark.parametrize(("work", "outcome"), [(FIX, "resolved"), ("true", "unresolved")])
def test_a_script_is_graded_by_what_it_changed(episode, work, outcome):
    ended = agent(environment(episode), work, f"{SUBMIT}; git diff").run(episode.task.statement)
    assert ended["exit_status"] == "Submitted"
    assert ("+        except retry_on:" in ended["submission"]) == (outcome == "resolved")
    assert episode.grade().outcome == outcome


@pytest.mark.parametrize(
    "command",
    [
        "echo one; echo two >&2; echo three; exit 3",
        "# only a comment",
        "",
        f"{SUBMIT}; false",
        f"echo first; {SUBMIT}",
        f"{SUBMIT} now",
        f"echo; {SUBMIT}; echo the; echo answer",
        f"{SUBMIT} >&2",
        "printf 'caf\\351'",
        'echo "$GREETING"',
    ],
)
def test_a_command_gives_what_it_gives_in_minis_own_environment(runtimes, tmp_path, command):
    from minisweagent.environments.local import LocalEnvironment
    from minisweagent.exceptions import Submitted

    def result(env):
        try:
            return env.execute({"command": command})
        except Submitted as submitted:
            return submitted.messages

    runtimes("auto")
    variables = {"GREETING": "hello there"}
    with canonset.Grader() as grader, grader.episode(CODE_03) as episode:
        ours = result(environment(episode, env=variables))
    assert ours == result(LocalEnvironment(cwd=str(tmp_path), env=variables))


def test_a_timeout_is_reported_and_submits_nothing(episode):
    env = environment(episode, timeout=0.5, cwd="net")
    late = env.execute({"command": f"{SUBMIT}; sleep 600"})
    assert (late["returncode"], late["extra"]["exception_type"]) == (-1, "TimeoutExpired")
    assert late["output"].startswith("COMPLETE_TASK")
    assert env.execute({"command": "sleep 0.7; pwd"}, timeout=60)["output"].endswith("/net\n")
    assert env.execute({"command": "pwd"}, "/tmp", timeout=60)["output"] == "/tmp\n"
    assert "syntax error" in env.execute({"command": "if then"}, timeout=60)["output"]


def test_an_episode_that_was_given_stays_open_and_a_closed_one_is_no_output(episode):
    with environment(episode) as env:
        pass
    assert env.execute({"command": "true"})["returncode"] == 0
    episode.close()
    with pytest.raises(InputError, match="closed"):
        env.execute({"command": "true"})


def test_nothing_of_the_host_reaches_a_prompt_or_a_command(here, monkeypatch):
    monkeypatch.setenv("HOST_ONLY", "a value of the host")
    with environment(task=support.task(here / "clamp")) as env:
        variables = env.get_template_vars(more=1)
        seen = json.dumps(variables) + env.execute({"command": "env"})["output"]
    for fact in ("a value of the host", str(here), platform.release(), platform.version()):
        assert fact not in seen
    assert variables["statement"] == "`clamp` ignores its upper bound.\n"
    assert (variables["system"], variables["node"], variables["more"]) == ("Linux", "", 1)
    with pytest.raises(InputError, match="closed"):
        env.episode.exec("true")


def test_minis_config_chooses_a_problem_of_a_bank(here):
    from minisweagent.environments import get_environment

    config = {"environment_class": CLASS, "task": str(support.bank(here, {}, {}))}
    with pytest.raises(InputError, match=r"holds 2 tasks\. Choose one with `id`"):
        get_environment(config)
    with get_environment(config | {"id": "al-001"}) as env:
        worker = agent(env, "sed -i 's/pass/return x + x/' solution.py", SUBMIT)
        worker.run("Go.")
        about = worker.serialize()["info"]["canonset"]
        assert (about["id"], about["grade"]["outcome"]) == ("al-001", "resolved")
        env.execute({"command": "rm solution.py"})  # A user may tell the agent to go on.
        assert "grade" not in worker.serialize()["info"]["canonset"]


@pytest.mark.parametrize("arguments", [(), ("tasks/code-03",)])
def test_it_says_what_it_needs(arguments):
    with pytest.raises(InputError, match="either an episode"):
        environment(*arguments)


@pytest.mark.slow
def test_minis_command_leaves_the_patch_and_the_grade_in_its_trajectory(here):
    config = {
        "environment": {"environment_class": CLASS, "task": str(CODE_03)},
        "model": {"model_class": "deterministic", "outputs": outputs(FIX, SUBMIT)},
    }
    (here / "ours.yaml").write_text(json.dumps(config))
    words = [
        "-c",
        "mini.yaml",
        "-c",
        "ours.yaml",
        "-m",
        "script",
        "-t",
        "Go",
        "-y",
        "--exit-immediately",
        "-o",
        "run.json",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "minisweagent.run.mini", *words],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    about = json.loads((here / "run.json").read_text())["info"]["canonset"]
    assert about["grade"]["outcome"] == "resolved"
    assert "+        except retry_on:" in about["patch"]
