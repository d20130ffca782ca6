"""Each example runs as a user would run it."""

import importlib.util
import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import ROOT, mini, write

pytestmark = pytest.mark.slow
# Importing mini-swe-agent here would make a folder in the real home.
needs_mini = pytest.mark.skipif(
    not importlib.util.find_spec("minisweagent"), reason="mini-swe-agent is not installed"
)

# litellm swallows the error of a failed look-up, so each one is also written down.
ONLY_LOOPBACK = """
    import os, sys

    def refuse(event, arguments):
        if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
            with open(os.path.join(os.path.dirname(__file__), "look-ups"), "a") as log:
                print(arguments[0], file=log)
            raise OSError("this test has no network")

    sys.addaudithook(refuse)
"""


@pytest.fixture
def run(runtimes, tmp_path):
    runtimes("auto")
    write(tmp_path, {"sitecustomize.py": ONLY_LOOPBACK, "look-ups": ""})
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("OPENAI_", "MSWEA_"))}
    own = {"PYTHONPATH": f"{tmp_path}:{ROOT}", "no_proxy": "127.0.0.1"}

    def example(line, status=0, **variables):
        done = subprocess.run(
            [sys.executable, *line.split()],
            cwd=ROOT,
            env=inherited | mini.settings(tmp_path / "mini") | own | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert (tmp_path / "look-ups").read_text() == ""
        return [" ".join(line.split()) for line in done.stdout.splitlines()]

    return example


class Model(BaseHTTPRequestHandler):
    """Answers as OpenAI's interface does, with a call that fixes code-03 and submits."""

    def do_POST(self):
        self.server.asked.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        patch = (ROOT / "tasks/code-03/reference.patch").read_text()
        command = f"git apply <<'END'\n{patch}END\necho COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
        function = {"name": "bash", "arguments": json.dumps({"command": command})}
        calls = [{"id": "1", "type": "function", "function": function}]
        choice = {"index": 0, "message": {"role": "assistant", "tool_calls": calls}}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"model": "toy", "choices": [choice], "usage": usage}).encode())


@needs_mini
def test_a_scripted_agent_works_on_a_set(run):
    *outcomes, total = run("examples/agent_on_a_set.py tasks/code-01 tasks/code-03")
    assert sorted(outcomes) == ["code-01 unresolved empty", "code-03 resolved"]
    assert total == "1 of 2 resolved"


@needs_mini
def test_a_broken_task_does_not_stop_the_other_agents(run, tmp_path):
    write(tmp_path, {"broken/task.toml": "not TOML"})
    lines = sorted(run(f"examples/agent_on_a_set.py {tmp_path}/broken tasks/code-03", status=1))
    assert lines[1].startswith("broken error")
    assert lines[2] == "code-03 resolved"


@needs_mini
def test_a_model_is_reached_by_its_name(run):
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            lines = run(
                "examples/agent_on_a_set.py tasks/code-03 --model openai/toy",
                OPENAI_API_BASE=f"http://127.0.0.1:{server.server_port}",
                OPENAI_API_KEY="none",
                MSWEA_COST_TRACKING="ignore_errors",
                MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT="1",
            )
        finally:
            server.shutdown()
    assert lines[-2:] == ["code-03 resolved", "1 of 1 resolved"]
    assert "Retry only transient errors" in server.asked[0]


def test_the_toy_policy_learns_which_commands_fix_the_task(run):
    printed = "\n".join(run("examples/training_loop.py"))
    rewards = [float(one) for one in re.findall(r"mean reward (\S+)", printed)]
    *helpful, harmful = [int(one) for one in re.findall(r"(\d+)%", printed)]
    assert rewards[0] <= 0.25 < 0.75 <= rewards[-1]
    assert len(helpful) == 3
    assert min(helpful) > 80
    assert harmful < 20
