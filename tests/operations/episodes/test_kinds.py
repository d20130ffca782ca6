"""An agent can run code and earn a grade in an episode of every kind of task, and runner."""

import pytest
from support import ROOT, bank, need, task

import canonset
from canonset import patches
from canonset.errors import MachineError
from canonset.sandbox.native import NativeSandbox, Share

TEMPLATES = ROOT / "canonset/template"
TEST_COMMANDS = {
    "unittest": "python -m unittest",
    "node": "node --test",
    "vitest": "vitest run",
    "jest": "jest",
    "mocha": "mocha",
    "go": "go test ./...",
    "cargo": "cargo test",
}


def test_a_function_problem(grader, tmp_path):
    with grader.episode(bank(tmp_path, {})) as box:
        assert box.exec("ls; cat *").stdout == "solution.py\ndef f(x):\n    pass"
        box.exec("sed -i 's/pass/return x + x/' solution.py")
        assert box.exec("python -c 'import solution; print(solution.f(4))'").stdout == "8\n"
        assert box.grade().resolved


def test_a_stdio_task(grader):
    with grader.episode(TEMPLATES / "stdio") as box:
        assert box.exec("git ls-files").stdout == "cases/visible/1.in\ncases/visible/1.out\n"
        box.write("main.py", (TEMPLATES / "stdio/solutions/accepted/main.py").read_bytes())
        tried = box.exec("python3 main.py < cases/visible/1.in | tee got | cmp cases/visible/1.out")
        assert (tried.exit_code, box.grade().resolved) == (0, True)


@pytest.mark.slow
@pytest.mark.parametrize("runner", TEST_COMMANDS)
def test_the_usual_test_command_works_and_leaves_no_change(grader, sandbox, runner):
    if sandbox == "native":
        need({"unittest": "sh", "go": "go", "cargo": "cargo"}.get(runner, "node"))
    loaded = canonset.load_task(TEMPLATES / runner)
    parsed = loaded.parsed
    with grader.episode(loaded) as box:
        box.exec(
            "git apply",
            input=patches.between(parsed.start.files, parsed.with_tests(parsed.start.files)),
        )
        assert box.exec(TEST_COMMANDS[runner]).exit_code in (1, 2, 101)
        box.exec("git apply", input=patches.between(parsed.start.files, parsed.reference.files))
        done = box.exec(TEST_COMMANDS[runner])
        assert done.exit_code == 0, done
        whole = parsed.with_tests(parsed.reference.files)
        assert box.diff() == patches.between(parsed.start.files, whole)
        assert box.grade().resolved


def test_typescript_loads_as_it_does_for_the_tests(grader, with_node, tmp_path):
    files = {"start/kind.ts": "export enum Kind { One = 1 }"}
    with grader.episode(task(tmp_path / "t", files, runner="node")) as box:
        box.write("show.ts", 'import { Kind } from "./kind";\nconsole.log(Kind.One as number);')
        assert box.exec("node show.ts").stdout == "1\n"


@pytest.mark.slow
def test_an_episode_has_the_tasks_packages_paths_and_products(grader, tmp_path):
    environment = """
        [environment]
        packages = ["six==1.17.0"]
        pythonpath = ["src"]
        setup = ["echo 'N = 3' > src/made.py"]
    """
    with grader.episode(task(tmp_path / "t", {"start/src/own.py": ""}, environment)) as box:
        done = box.exec("cd /tmp; python -c 'import six, own, made; print(made.N)'")
        assert (done.stdout, box.exec("git status --short").stdout, box.diff()) == ("3\n", "", "")


def test_a_task_that_the_native_sandbox_shows_gets_no_episode(runtimes, tmp_path, monkeypatch):
    runtimes("native")
    sandbox = NativeSandbox("", tmp_path, (), (Share(str(tmp_path / "lib"), "/opt/lib"),))
    paths = ["/usr/share/tasks/t", "/usr/src/t", f"{tmp_path}/lib/t", f"{tmp_path}/library/t"]
    assert [*map(sandbox.shows, paths)] == [True, False, True, False]
    monkeypatch.setattr("canonset.guest.layout.SYSTEM", [str(tmp_path)])
    with canonset.Grader(sandbox="native") as grader, pytest.raises(MachineError, match="Move"):
        grader.episode(task(tmp_path / "t")).exec("true")
