"""What counts as an agent's answer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FIXED, History, task

from canonset import patches
from canonset.model.tree import File
from canonset.operations.episodes.residue import Residue, as_patterns


@pytest.fixture
def opened(graders, runtimes, tmp_path):
    runtimes("auto")
    return lambda *parts, **named: graders("auto").episode(task(tmp_path / "t", *parts, **named))


def changed(box):
    start = box.task.starting_files
    files = patches.apply(box.diff().encode(), start).tree
    return {
        path: files.get(path) for path in {*start, *files} if start.get(path) != files.get(path)
    }


@pytest.mark.parametrize(
    "ruin",
    [
        "rm -rf .git",
        "git commit -qam Mine && git checkout -qb other",
        "echo junk > .git/index; git config core.fsmonitor false; chmod 0 .git",
        "git init -q inner; echo '*' >> .git/info/exclude; chmod 0 calc.py .",
        "cp -r . /tmp/copy; rm -rf /testbed/*; cp /tmp/copy/* .",
    ],
)
def test_the_diff_does_not_rely_on_the_repository(grader, tmp_path, ruin):
    with grader.episode(task(tmp_path / "t", {"start/same.txt": "same\r\n"})) as box:
        box.write("calc.py", FIXED)
        box.exec(ruin)
        assert changed(box) == {"calc.py": File(FIXED.encode())}
        assert box.grade().resolved


def test_every_kind_of_change_is_in_the_diff(opened):
    start = {f"start/{name}": "old" for name in ("gone", "mode", "same size", "dir/a", 'é"\nb')}
    with opened(start) as box:
        assert box.exec("git status --short").stdout == ""
        box.exec("rm -r gone dir; chmod +x mode; printf new > 'same size'; ln -s mode dir")
        box.exec(r"printf '\0\377' > binary; touch empty calc.py; mkfifo pipe; touch $'\377'")
        assert changed(box) == {
            "gone": None,
            "dir/a": None,
            "dir": File(b"mode", "link"),
            "mode": File(b"old", "executable"),
            "same size": File(b"new"),
            "binary": File(b"\0\xff"),
            "empty": File(b""),
        }


def test_caches_and_build_output_are_left_out(opened):
    with opened({"start/.gitignore": "*.log\n"}) as box:
        box.write("test_a.py", "import calc\ndef test(): pass\n")
        box.exec("PYTHONDONTWRITEBYTECODE= pytest > run.log; python -m venv --without-pip mine")
        box.exec("cp /bin/true program; mkdir build; touch build/x.txt; echo '*' >> .gitignore")
        assert changed(box).keys() == {"test_a.py", ".gitignore"}


def test_what_the_tasks_own_build_makes_is_there_and_is_no_change(opened):
    build = "environment.build = ['cp calc.py made.py', 'date +%N > stamp', 'false', 'touch no']"
    with opened({"start/stamp": ""}, build) as box:
        assert box.exec("ls; git status --short").stdout == "calc.py\nmade.py\nstamp\n M stamp\n"
        assert box.diff() == ""
        box.write("calc.py", FIXED)
        box.exec("cp calc.py made.py")
        with box.fork() as copy:
            assert changed(box).keys() == changed(copy).keys() == {"calc.py"}


@pytest.mark.parametrize(
    ("leave", "named"),
    [
        ("truncate -s 9G huge.txt", "huge.txt"),
        ("mkdir a; truncate -s 9G a/.gitignore", "a/.gitignore"),
        ("ln -s /tmp out; ln -s out further", "further, out"),
        ("touch own.secret; mkdir build; touch build/main.py", "build/main.py, own.secret"),
        ("python -m venv --without-pip .; git worktree add -q copy; touch calc.py~", None),
    ],
)
def test_a_leftover_spoils_no_answer_and_is_named_if_the_answer_fails(opened, leave, named):
    with opened({"start/.gitignore": "*.secret\n"}) as box:
        assert box.exec(leave).exit_code == 0
        warnings = [found.message.partition(". A new")[0] for found in box.grade().findings]
        assert warnings == ([f"the diff lacks {named}"] if named else [])
        box.write("calc.py", FIXED)
        assert (changed(box).keys() - {".gitignore"}, box.grade().resolved) == ({"calc.py"}, True)


def test_an_agent_may_lift_a_rule_of_the_gitignore(opened):
    with opened({"start/.gitignore": "*.secret\n*.log\n"}) as box:
        box.exec("sed -i /secret/d .gitignore; touch own.secret own.log")
        assert changed(box).keys() == {".gitignore", "own.secret"}


def test_too_large_a_change_to_the_starting_code_is_a_patch_error(opened):
    with opened() as box:
        box.exec("truncate -s 9G calc.py")
        grade = box.grade()
        assert (grade.outcome, "calc.py" in grade.findings[0].message) == ("patch-error", True)


@pytest.mark.slow
def test_files_that_are_too_large_to_fetch_are_no_fault_of_the_machine(opened):
    with opened({f"start/{name}/.gitignore": "" for name in "abcde"}) as box:
        box.exec("truncate -s 9G */.gitignore")
        assert box.grade().outcome == "patch-error"


def kept(paths, start, reference=()):
    files = {name: File(text.encode()) for name, text in start.items()}
    residue = Residue(files, dict.fromkeys(reference, File(b"")))
    return residue.not_ignored(residue.without_caches(paths, ()), {})


def test_no_rule_drops_a_file_of_the_kind_that_the_task_itself_has():
    start = {".gitignore": "lib/\n*.gen\n", "lib/a.js": "", "build/tool.py": ""}
    new = ["lib/sub/b.js", "lib/b.gen", "x/lib/c.js", "build/more.py", "build/a.pyc", "fix.gen"]
    assert kept(new, start, ["fix.gen"]) == ["build/more.py", "fix.gen", "lib/sub/b.js"]


def test_a_deeper_gitignore_outranks_the_others():
    start = {".gitignore": "\ufeff*.log\r\n\r\n!\r\n", "a/.gitignore": "!keep.log\n!*.so\n/own\n"}
    new = ["keep.log", "a/keep.log", "a/x.so", "x.so", "own", "a/own", "a/b/own"]
    assert kept(new, start) == ["a/b/own", "a/keep.log", "a/x.so", "own"]


@given(st.sets(st.text("ab *?[]!#.", min_size=1, max_size=4), min_size=2, max_size=2))
def test_a_pattern_for_a_path_matches_only_that_path(names):
    one, other = (f"x{name}x" for name in names)
    assert kept([one, other], {".gitignore": as_patterns([one])}) == [other]


def test_a_task_by_reference_has_none_of_its_projects_history(graders, runtimes, tmp_path):
    runtimes("auto")
    history = History(tmp_path / "project")
    history.commit("First", {"calc.py": "# first\n"})
    commit = history.commit("Second", {"calc.py": "# second\n"})
    history.commit("The fix", {"calc.py": FIXED})
    start = f"start = {{ repo = '../project', commit = '{commit}' }}"
    with graders("auto").episode(task(tmp_path / "t", {"start/calc.py": None}, start)) as box:
        objects = box.exec("git cat-file --batch-all-objects --batch-check; cat calc.py").stdout
        assert objects.split("\n")[3:] == ["# second", ""]
