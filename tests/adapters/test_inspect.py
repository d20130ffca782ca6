"""The adapter, against the real Inspect and its scripted model."""

import asyncio
import os
import subprocess
import sys
import zipfile

import pytest
from support import FIXED, PYTHON, ROOT, bank, cli, task, write

import canonset

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai.log import read_eval_log  # noqa: E402
from inspect_ai.model import ModelOutput, ModelUsage, get_model  # noqa: E402
from inspect_ai.util._sandbox import self_check  # noqa: E402

from canonset.adapters.inspect import CanonsetSandbox, dataset, resolved, task_set  # noqa: E402

ABOUT_OTHER_USERS = {
    "test_read_file_as_user",
    "test_write_file_as_user",
    "test_exec_as_user",
}
MARKER = "quetzal"
SECRETIVE = {
    "reference/calc.py": f"{FIXED}# {MARKER}\n",
    "hidden/tests/test_calc.py": PYTHON["hidden/tests/test_calc.py"]
    .replace("test_high", f"test_{MARKER}")
    .replace("== 5", f"== 5, '{MARKER}'"),
}
ADDER = {
    "task.toml": 'kind = "stdio"\ntitle = "Add"\nprimary = "main.py"\n',
    "statement.md": "Print the sum of two numbers.\n",
    "solutions/accepted/main.py": "print(sum(map(int, input().split())))\n",
    "cases/visible/a.in": "1 2\n",
    "cases/visible/a.out": "3\n",
    "cases/hidden/b.in": "40 2\n",
    "cases/hidden/b.out": "42\n",
}


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("INSPECT_LOG_DIR", str(tmp_path / "logs"))
    monkeypatch.setenv("INSPECT_DISPLAY", "none")


def bash(command):
    return "bash", {"command": command}


def save(path, text):
    return "python", {"code": f"open({path!r}, 'w').write({text!r})"}


def run(evaluation, script=(), **options):
    """Evaluate a model that makes these calls. `script` may be a function of the sample's input."""

    def reply(messages, *_):
        prompt = next(one.text for one in messages if one.role == "user")
        calls = [*(script(prompt) if callable(script) else script), ("submit", {"answer": "Done"})]
        turn = sum(one.role == "assistant" for one in messages)
        output = ModelOutput.for_tool_call("mockllm", *calls[turn])
        output.usage = ModelUsage()  # Otherwise Inspect downloads a tokenizer to count with.
        return output

    model = get_model("mockllm/model", custom_outputs=reply)
    [log] = inspect_ai.eval(evaluation, model=model, **options)
    return read_eval_log(log.location, resolve_attachments=True)


def values(log):
    assert log.status == "success", log.error.traceback
    return [sample.scores["resolved"].value for sample in log.samples]


def replies(log):
    return [one for one in log.samples[0].messages if one.role == "tool"]


def whole(log):
    with zipfile.ZipFile(log.location) as archive:
        return b"".join(map(archive.read, archive.namelist())).decode()


def keeping(episodes, then=None):
    """A solver that adds its sample's episode to a list, and then awaits `then(episode)`."""

    @inspect_ai.solver.solver
    def keep():
        async def solve(state, generate):
            episodes.append(episode := inspect_ai.util.sandbox().as_type(CanonsetSandbox).episode)
            if then:
                await then(episode)
            return state

        return solve

    return keep()


def test_loading_the_entry_point_loads_nothing_else_of_canonset():
    code = (
        "from inspect_ai.util._sandbox.registry import registry_find_sandboxenv as find\n"
        "import sys\n"
        "find('canonset'); print(*(name for name in sys.modules if name.startswith('canonset.')))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.split(".")[1] for name in loaded} == {"adapters", "version"}


def test_a_sample_says_where_the_answer_belongs(tmp_path):
    bank(tmp_path, {})
    write(tmp_path / "any", ADDER)
    only = ADDER["task.toml"] + 'answer_languages = ["python"]\n'
    write(tmp_path / "only", ADDER | {"task.toml": only})
    inputs = {sample.id: sample.input for sample in dataset(tmp_path)}
    assert inputs["al-000"].startswith("Return twice x.\n\nWrite your answer in solution.py ")
    assert "as main.EXT" in inputs["any"]
    assert inputs["only"].endswith("as main.py.")


def test_a_malformed_task_is_refused_before_any_model_is_asked(tmp_path):
    task(tmp_path / "clamp", toml="runer = 1")
    with pytest.raises(canonset.CanonsetError, match=r"(?s)clamp cannot be a sample.*runer"):
        dataset(tmp_path)


@pytest.mark.slow
def test_the_example_solves_a_sample_task(here):
    words = [sys.executable, ROOT / "examples/inspect_eval.py", ROOT / "tasks/code-03"]
    assert subprocess.check_output(words, text=True).splitlines()[-1] == "code-03 resolved"


@pytest.mark.slow
def test_a_model_that_does_nothing_is_unresolved(sandbox):
    log = run(task_set(ROOT / "tasks/code-03", sandbox=sandbox))
    assert values(log) == ["I"]
    assert log.samples[0].scores["resolved"].explanation == "unresolved: empty"


@pytest.mark.slow
def test_every_kind_is_solved_from_a_data_set(sandbox, here):
    task(here / "set/clamp")
    write(here / "set/add", ADDER)
    bank(here / "set", {})
    cli("verify", "set", "--sandbox", sandbox)
    cli("export", "set", "-o", "data.jsonl")

    def script(prompt):
        if "solution.py" in prompt:
            return [save("solution.py", "def f(x):\n    return x + x\n")]
        if "main.py" in prompt:
            return [save("main.py", ADDER["solutions/accepted/main.py"])]
        return [save("calc.py", FIXED)]

    log = run(task_set("data.jsonl", sandbox=sandbox, record="samples.jsonl"), script)
    assert values(log) == ["C"] * 3


@pytest.mark.slow
def test_inspects_tools_work_in_the_tasks_environment(sandbox, tmp_path):
    tools = [inspect_ai.tool.bash(timeout=5), inspect_ai.tool.python()]
    evaluation = inspect_ai.Task(
        dataset(task(tmp_path / "clamp"), sandbox=sandbox),
        solver=inspect_ai.agent.react(tools=tools),
        scorer=resolved(),
        sandbox="canonset",
    )
    script = [
        bash("pytest --version"),
        ("python", {"code": "import calc, pytest; print(calc.clamp(9, 0, 5))"}),
        bash("echo begun; sleep 600"),
        bash("sed -i 's/max(lo, x)/min(hi, &)/' calc.py"),
    ]
    log = run(evaluation, script)
    assert values(log) == ["C"]
    version, printed, slept = replies(log)[:3]
    assert version.text.startswith("pytest ")
    assert printed.text == "9\n"
    assert (slept.error.type, slept.text) == ("timeout", "begun\n")
    assert log.samples[0].scores["resolved"].answer.count("diff --git") == 1


@pytest.mark.slow
def test_inspects_editor_works(sandbox, tmp_path):
    edit = {"command": "str_replace", "old_str": "max(lo, x)", "new_str": "min(hi, max(lo, x))"}
    log = run(
        task_set(task(tmp_path / "clamp"), sandbox=sandbox),
        [("text_editor", edit | {"path": "/testbed/calc.py"})],
        solver=inspect_ai.agent.react(tools=[inspect_ai.tool.text_editor()]),
    )
    assert values(log) == ["C"], replies(log)


@pytest.mark.slow
def test_the_log_has_nothing_of_the_hidden_tests_or_the_reference(here):
    task(here / "set/good", SECRETIVE)
    task(here / "set/invalid", SECRETIVE | {"reference/calc.py": f"def clamp(*_): '{MARKER}'\n"})
    log = run(task_set("set"), [bash("echo '# wrong' >> calc.py")], fail_on_error=False)
    good, invalid = log.samples
    assert good.scores["resolved"].explanation == "unresolved: tests-failed"
    assert not invalid.scores
    assert "could not be graded: invalid-task" in invalid.error.message
    assert "# wrong" in whole(log)
    assert MARKER not in whole(log)


@pytest.mark.slow
def test_a_fault_of_the_machine_is_an_error_and_no_score(here):
    missing = '[languages.odd]\nextensions = [".odd"]\nrun = ["no-such-program", "{source}"]\n'
    write(here, {"canonset.toml": missing})
    log = run(task_set(write(here / "add", ADDER), sandbox="native"), [save("main.odd", "x")])
    assert not log.samples[0].scores
    assert "could not be graded: machine-fault" in log.samples[0].error.message


@pytest.mark.slow
def test_a_task_that_changed_after_its_sample_was_made_is_an_error(here):
    evaluation = task_set(task(here / "clamp"))
    write(here / "clamp", {"statement.md": "Something else.\n"})
    assert "has changed since its sample was made" in run(evaluation).samples[0].error.message


@pytest.mark.slow
def test_many_samples_are_open_at_once_and_share_no_files(sandbox, tmp_path):
    episodes, all_open = [], asyncio.Barrier(12)

    async def work(episode):
        if episodes.index(episode) % 2:
            await episode.write("calc.py", FIXED)
        await asyncio.wait_for(all_open.wait(), 300)

    evaluation = task_set(task(tmp_path / "clamp"), sandbox=sandbox, jobs=2)
    log = run(evaluation, solver=keeping(episodes, work), epochs=12, max_samples=12)
    assert sorted(values(log)) == ["C"] * 6 + ["I"] * 6


@pytest.mark.slow
def test_an_error_cancels_the_other_samples_and_leaves_no_process(sandbox, tmp_path):
    episodes, all_busy, seconds = [], asyncio.Barrier(3), f"600.{os.getpid()}"

    def sleepers():
        listing = subprocess.check_output(["ps", "-eo", "args"], text=True)
        return listing.splitlines().count(f"sleep {seconds}")

    async def work(episode):
        await episode.exec(f"sleep {seconds} > /dev/null 2>&1 &")
        if await asyncio.wait_for(all_busy.wait(), 300):
            await episode.exec(["sleep", seconds])
        raise RuntimeError("the solver broke")

    evaluation = task_set(task(tmp_path / "clamp"), sandbox=sandbox)
    log = run(evaluation, solver=keeping(episodes, work), epochs=3, max_samples=3)
    assert "the solver broke" in log.error.message
    assert not sleepers()
    assert len(episodes) == 3
    for episode in episodes:
        with pytest.raises(canonset.CanonsetError, match="closed"):
            asyncio.run(episode.exec("true"))


@pytest.mark.slow
def test_inspects_own_sandbox_checks_pass(sandbox, tmp_path):
    [sample] = dataset(task(tmp_path / "clamp"), sandbox=sandbox)
    config, failures = sample.sandbox.config, {}

    async def check(names):
        opened = await CanonsetSandbox.sample_init("checks", config, sample.metadata)
        for name in names:
            try:
                await getattr(self_check, name)(opened["default"])
            except Exception as error:
                failures[name] = error
        await CanonsetSandbox.sample_cleanup("checks", config, opened, False)

    async def check_all():
        await CanonsetSandbox.task_init("checks", config)
        try:  # Some checks wait for seconds, so three episodes share them.
            await asyncio.gather(*(check(self_check.__all__[n::3]) for n in range(3)))
        finally:
            await CanonsetSandbox.task_cleanup("checks", config, True)

    asyncio.run(check_all())
    assert len(self_check.__all__) >= 50
    assert failures.keys() == ABOUT_OTHER_USERS, failures
    for error in failures.values():
        assert isinstance(error, inspect_ai.util.SandboxUserUnsupportedError)
