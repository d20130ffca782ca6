"""The reward function, called as TRL 1.20 and verl 0.9 call theirs."""

import importlib.util
import json
import multiprocessing
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor

import pytest
import support
from support import BUGGY, FIXED, ROOT
from support.stdio import stdio

from canonset.adapters import reward as module
from canonset.adapters.reward import Reward
from canonset.errors import CanonsetError, InputError

PATCH = support.diff("calc.py", BUGGY, FIXED).decode()
RIGHT, WRONG = "def f(x):\n    return x + x\n", "def f(x):\n    return x\n"


@pytest.fixture
def tasks(tmp_path):
    support.task(tmp_path / "set/clamp")
    support.bank(tmp_path / "set", {}, {"solution": WRONG})  # So al-001 is invalid.
    return tmp_path / "set"


def as_trl(reward, *pairs):
    ids, completions = map(list, zip(*pairs, strict=True))
    return reward(
        prompts=["A prompt."] * len(ids),
        completions=completions,
        completion_ids=[[1]] * len(ids),
        id=ids,
        trainer_state=object(),
        log_extra=print,
        log_metric=print,
    )


def as_verl(name, reply, **reward_kwargs):
    """verl runs the file as a module that it does not put in sys.modules."""
    spec = importlib.util.spec_from_file_location("custom_module", module.__file__)
    loaded = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(loaded)
    try:
        return loaded.compute_score(
            data_source="canonset",
            solution_str=reply,
            ground_truth=name,
            extra_info={"num_turns": None},
            **reward_kwargs,
        )
    finally:
        for reward in loaded._for_verl.values():
            reward.close()


def said(content, role="assistant"):
    return {"role": role, "content": content}


@pytest.mark.slow
def test_a_batch_of_diffs_and_code_is_rewarded_in_order(here, tasks):
    cases = [
        ("clamp", f"Here it is:\n```diff\n{PATCH}```\n", 1.0),
        ("al-000", WRONG, 0.0),
        ("clamp", "I cannot do that.", 0.0),
        ("al-000", [said(f"<think>Hm.</think>\n```python\n{RIGHT}```")], 1.0),
        ("al-000", [said([{"type": "text", "text": RIGHT}])], 1.0),
        ("al-000", [said(RIGHT), said("Sure?", "tool"), said(WRONG)], 0.0),
        ("al-000", [said(None), said(RIGHT, "tool")], 0.0),
        ("clamp", "", 0.0),
        (None, "A row of another data set.", None),
    ]
    with Reward(tasks) as reward:
        assert as_trl(reward, *(case[:2] for case in cases)) == [case[2] for case in cases]
        assert reward.__name__ == "canonset"


@pytest.mark.slow
def test_a_stdio_task_takes_a_program(here):
    support.cli("new", "sum", "--kind", "stdio")
    program = here / "sum/solutions/accepted/main.py"
    with Reward("sum", language="python") as reward:
        assert "one program in python that reads" in reward.rows(chat=False)[0]["prompt"]
        replies = [f"```\n{program.read_text()}```", "print('no')"]
        assert as_trl(reward, *(("sum", reply) for reply in replies)) == [1.0, 0.0]


def test_a_language_that_a_task_does_not_take_is_refused(tmp_path):
    stdio(tmp_path / "any")
    with pytest.raises(InputError, match=r'takes c or cpp or .*, not "pyhton"'):
        Reward(tmp_path, language="pyhton")
    stdio(tmp_path / "only", toml="answer_languages = ['cpp']")
    Reward(tmp_path, language="C++").close()
    with pytest.raises(InputError, match='only takes cpp, not "python"'):
        Reward(tmp_path, language="python")


@pytest.mark.slow
def test_a_reply_that_needs_a_missing_compiler_is_judged_once_the_languages_are_named(here):
    odd = "[languages.odd]\nextensions = ['.odd']\nrun = ['no-such-program', '{source}']\n"
    support.write(here, {"canonset.toml": odd})
    stdio(here / "any")
    stdio(here / "named", toml="answer_languages = ['python']")
    replies = [(name, "```odd\nmain;\n```") for name in ("any", "named")]
    for language, rewards in (("", [None, 0]), ("python", [0, 0])):
        with Reward(here, language=language) as reward:
            assert as_trl(reward, *replies) == rewards


def test_an_invalid_task_is_never_a_silent_zero(here, tasks, caplog):
    with Reward(tasks) as reward:
        assert as_trl(reward, ("al-001", RIGHT), ("al-001", "")) == [None, None]
    assert caplog.text.count("al-001: an answer could not be judged. invalid-task") == 2
    with pytest.raises(CanonsetError, match="al-001: an answer could not be judged"):
        as_verl("al-001", RIGHT, tasks=tasks)
    caplog.clear()
    assert as_verl("al-001", RIGHT, tasks=tasks, on_error=-1.0) == -1.0
    assert "Its reward is -1.0" in caplog.text


def test_a_fault_of_the_machine_is_never_a_silent_zero(tasks, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("CANONSET_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine.sock")
    with Reward(tasks, sandbox="docker") as reward:
        assert as_trl(reward, ("al-000", RIGHT)) == [None]
    assert "machine-fault" in caplog.text
    with pytest.raises(CanonsetError, match="machine-fault"):
        as_verl("al-000", RIGHT, tasks=tasks, sandbox="docker")


def test_verl_gets_a_number_for_one_of_its_rows(here, tasks):
    with Reward(tasks) as reward:
        name = reward.verl_rows()[0]["reward_model"]["ground_truth"]
    assert as_verl(name, RIGHT, tasks=str(tasks), reward_router_address="") == 1.0
    assert as_verl(name, WRONG, tasks=str(tasks)) == 0.0


def test_the_tasks_are_read_once_even_by_copies(here, tasks):
    with Reward(tasks) as reward:
        assert module.compute_score("canonset", RIGHT, "al-000", tasks=tasks) == 1.0
        shutil.rmtree(tasks)
        assert as_trl(pickle.loads(pickle.dumps(reward)), ("al-000", RIGHT)) == [1.0]
        assert module.compute_score("canonset", WRONG, "al-000", tasks=tasks) == 0.0
    module._for_verl.popitem()[1].close()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_reward_in_use_works_in_another_process(here, tasks, method):
    batch = {"completions": [RIGHT, WRONG], "id": ["al-000"] * 2}
    with Reward("set") as reward:
        assert reward(**batch) == [1.0, 0.0]
        with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
            assert pool.submit(reward, **batch).result() == [1.0, 0.0]
        assert reward(**batch) == [1.0, 0.0]


def test_a_partial_reward_is_the_grades_score(here, tasks):
    half = "def f(x):\n    return 2 if x == 1 else None\n"
    for partial, wanted in ((False, [1, 0]), (True, [1, 1 / 3])):
        with Reward(tasks, partial=partial) as reward:
            assert as_trl(reward, ("al-000", RIGHT), ("al-000", half)) == wanted


def test_a_subclass_shapes_the_reward(here, tasks):
    class Partial(Reward):
        def score(self, grade):
            return sum(test.status == "pass" for test in grade.tests) / len(grade.tests)

    with Partial(tasks) as reward:
        assert as_trl(reward, ("al-000", WRONG), ("al-001", WRONG)) == [1 / 3, None]


def test_rows_show_the_starting_code_and_nothing_hidden(tasks, caplog):
    support.write(tasks, {"clamp/start/README.md": "```\nx\n```\n", "clamp/start/a.bin": b"\0"})
    support.write(tasks, {"broken/task.toml": "not TOML"})
    with Reward(tasks) as reward:
        rows, short = reward.rows(), reward.rows(chat=False, shown_bytes=0)
        everything = json.dumps([rows, reward.verl_rows()])
    assert [row["id"] for row in rows] == ["al-000", "al-001", "clamp"]
    assert "broken gets no row" in caplog.text
    assert rows[2] == {
        "id": "clamp",
        "prompt": [
            said(
                "`clamp` ignores its upper bound.\n\n`README.md`:\n````\n```\nx\n```\n````\n\n"
                f"`calc.py`:\n```\n{BUGGY}```\n\nNot shown: 1 file.\n\n"
                "Reply with a unified diff against these files, in a Markdown code block.",
                "user",
            )
        ],
    }
    assert "Not shown: 3 files." in short[2]["prompt"]
    for hidden in ("min(hi", "test_high", "2 * x", "-8"):
        assert hidden not in everything


def test_a_prompt_has_only_the_visible_cases():
    with Reward(ROOT / "tasks/cold-starts") as reward:
        [row] = reward.rows(chat=False)
    assert "cases/visible/example.in" in row["prompt"]
    assert "cases/hidden" not in row["prompt"]


def test_misuse_is_explained(tasks):
    with Reward(tasks) as reward:
        with pytest.raises(InputError, match="needs the column `id`"):
            reward(prompts=["?"], completions=[RIGHT])
        with pytest.raises(InputError, match='no task "clam"; did you mean "clamp"'):
            as_trl(reward, ("clam", PATCH))
        with pytest.raises(InputError, match="text or a list of messages"):
            as_trl(reward, ("clamp", [1, 2]))
    with pytest.raises(InputError, match=r"reward_kwargs\.tasks"):
        as_verl("clamp", PATCH)
    with pytest.raises(InputError, match="no such file"):
        Reward(tasks / "absent")
    support.task(tasks / "more/clamp")
    with pytest.raises(InputError, match='both have the id "clamp"'):
        Reward(tasks)
