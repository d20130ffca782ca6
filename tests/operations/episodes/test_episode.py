"""Commands and files in an episode. tests/sandbox/test_conformance.py has the isolation."""

import asyncio
import errno
import os
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BUGGY, FIXED, PYTHON, diff, eventually, processes_with, task

import canonset
from canonset import CanonsetError

SEARCH = """
import contextlib, os, re, sys
mark = sys.argv[1][::-1].encode()
# The host's toolchain has gigabytes, and the kernel's own tables hold no file.
skipped = re.compile(rf"/usr$|/sys$|/proc/\\D|{sys.base_prefix}$").match
for folder, inner, names in os.walk("/"):
    inner[:] = [name for name in inner if not skipped(os.path.join(folder, name))]
    for path in (os.path.join(folder, name) for name in names):
        with contextlib.suppress(OSError):
            if os.path.isfile(path) and not skipped(path):
                if mark in path.encode() + open(path, "rb").read(1 << 24):
                    print(path)
"""


@pytest.fixture
def box(grader, tmp_path):
    with grader.episode(task(tmp_path / "t")) as opened:
        yield opened


def sleeper(mark):
    return f"python -c 'import time; time.sleep(600)' {mark}"


@pytest.mark.always_on_docker
def test_an_agent_works_on_the_starting_code_and_is_graded(box):
    assert box.exec("ls -A; git log --format=%s; git status --short").stdout.split("\n") == [
        *(".git", "calc.py", "Starting code", "")
    ]
    assert (box.diff(), box.grade().cause) == ("", "empty")
    box.write(
        "tests/test_mine.py", "from calc import clamp\ndef test(): assert clamp(9, 0, 5) == 5"
    )
    assert box.exec("pytest -q").exit_code == 1
    assert box.grade().outcome == "unresolved"
    assert box.exec("git apply --index", input=diff("calc.py", BUGGY, FIXED)).exit_code == 0
    assert box.exec("python -m pytest -q && git commit -qm Fix && git fsck").exit_code == 0
    assert box.read("calc.py") == FIXED.encode()
    assert box.grade().resolved


def test_a_command_takes_a_folder_variables_and_input(box):
    box.exec(["mkdir", "a b"])
    done = box.exec(
        'basename "$PWD"; cat; echo $X >&2; exit 7', cwd="a b", env={"X": "é"}, input="in"
    )
    assert done == canonset.CommandResult(7, "a b\nin", "é\n")
    assert box.exec(["echo", "$HOME; *"]).stdout == "$HOME; *\n"
    assert box.exec("cat; echo $X").stdout == "\n"
    assert box.exec("wc -c", input=bytes(5 << 20)).stdout.strip() == str(5 << 20)
    assert box.exec("true", input=bytes(5 << 20)).exit_code == 0
    assert box.exec(r"printf 'a\377'").stdout == "a\ufffd"
    assert box.exec("yes | head -1").stderr == ""
    assert box.exec(["bash", "-lc", "pytest --version"]).exit_code == 0
    assert box.exec("kill -TERM $$").exit_code == 143
    assert box.exec(f"cat <<END | wc -c\n{'x' * 300_000}\nEND").stdout.strip() == "300001"


def test_a_command_that_cannot_start_fails_as_in_a_shell(box):
    assert box.exec(["nope"]) == canonset.CommandResult(
        127, "", "nope: No such file or directory\n"
    )
    assert box.exec(["./calc.py"]).exit_code == 126
    assert "cannot enter nowhere" in box.exec("true", cwd="nowhere").stderr
    assert "null byte" in box.exec("echo \0").stderr


def test_a_background_process_lasts_and_may_go_on_printing(box):
    box.exec("(while :; do head -c 99999 /dev/zero; echo >> /tmp/beats; sleep 0.01; done) &")
    box.exec("python -m http.server 8123 --bind 127.0.0.1 &")
    fetch = "import urllib.request as r; print(r.urlopen('http://localhost:8123/calc.py').status)"
    eventually(lambda: box.exec(["python", "-c", fetch]).stdout == "200\n")
    eventually(lambda: len(box.read("/tmp/beats")) > 10)


@pytest.mark.always_on_docker
def test_a_timeout_ends_a_command_and_its_children_and_nothing_else(box):
    older, own = uuid.uuid4().hex, uuid.uuid4().hex
    box.exec(f"{sleeper(older)} &")
    done = box.exec(
        f"echo so far; (setsid env -i sh -c 'sleep 600; :' {own} &); sleep 600", timeout=1
    )
    assert (done.timed_out, done.exit_code, done.stdout) == (True, 137, "so far\n")
    assert (len(processes_with(older)), processes_with(own)) == (1, [])
    assert box.exec("echo next").stdout == "next\n"


def test_long_output_keeps_both_ends_and_says_so(box):
    done = box.exec("seq 1000000; echo short >&2", max_output=100)
    assert (done.truncated, done.exit_code, done.stderr) == (True, 0, "short\n")
    assert done.stdout.startswith("1\n2\n")
    assert done.stdout.endswith("\n1000000\n")
    assert "\n[6888796 bytes left out]\n" in done.stdout
    assert not box.exec("seq 10").truncated


def test_the_episode_survives_what_an_agent_breaks(grader, tmp_path):
    limits = "limits = { memory_mb = 150, processes = 30, disk_mb = 8 }"
    with grader.episode(task(tmp_path / "t", toml=limits)) as box:
        box.write("calc.py", FIXED)
        box.exec("sleep 600 &")
        hog = box.exec(["python", "-c", "import time; x = b'x' * (300 << 20); time.sleep(30)"])
        assert (hog.limit, box.exec("pgrep -c sleep").stdout) == ("memory_mb", "1\n")
        box.exec("pkill python; kill -9 -1; kill -9 1 $PPID")
        assert "No space" in box.exec("head -c 20M /dev/zero > /tmp/full").stderr
        with pytest.raises(OSError, match="No space"):
            box.write("/tmp/more", bytes(1 << 20))
        box.exec(["python", "-c", "import os, time\nwhile os.fork(): pass\ntime.sleep(600)"])
        assert box.grade().resolved


def test_a_process_that_kills_all_others_does_not_save_an_agent_from_its_grade(box):
    box.write("calc.py", "wrong")
    box.exec("(for n in $(seq 300000); do kill -9 -1; done) 2> /dev/null &")
    assert box.grade().outcome == "unresolved"


def test_files_are_read_and_written_with_the_agents_rights(box):
    box.write("new/deep/data.bin", bytes(range(256)))
    assert box.read("/testbed/new/deep/data.bin") == bytes(range(256))
    box.exec("chmod +x calc.py; mkfifo pipe; touch secret; chmod 0 secret")
    box.write("calc.py", "a\r\n")
    assert box.exec("test -x calc.py && cat calc.py").stdout == "a\r\n"
    failures = {"missing": errno.ENOENT, "new": errno.EISDIR, "secret": errno.EACCES}
    failures |= dict.fromkeys(("pipe", "/dev/zero", "a\0"), errno.EINVAL)
    for path, number in failures.items():
        with pytest.raises(OSError, match=r"\w") as raised:
            box.read(path)
        assert (raised.value.errno, raised.value.filename) == (number, path)
    for path in ("/etc/passwd", "/usr/new", "pipe", "calc.py/under", "new"):
        with pytest.raises(OSError, match=path):
            box.write(path, "x")


@pytest.mark.always_on_docker
def test_no_path_or_link_leaves_the_sandbox(box, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("of the host")
    box.exec(["ln", "-s", secret, "link"])
    for path in ("link", secret, f"../../../..{secret}", f"/proc/1/root{secret}"):
        with pytest.raises((FileNotFoundError, PermissionError)):
            box.read(path)
    box.write(secret, "inside")
    box.write("link", "still inside")
    assert (secret.read_text(), box.read(secret)) == ("of the host", b"still inside")
    assert "inside" not in box.diff()


@pytest.mark.always_on_docker
def test_the_hidden_tests_and_the_reference_are_nowhere(grader, tmp_path):
    mark = uuid.uuid4().hex
    files = dict.fromkeys(("hidden/tests/notes.txt", f"reference/{mark}.py"), f"# {mark}\n")
    folder = task(tmp_path / "t", {**files, "reference/calc.py": f"{FIXED}# {mark}\n"})
    with grader.episode(folder) as earlier:  # Its worker may serve the next episode.
        earlier.write("/tmp/left", mark)
    with grader.episode(folder) as box:
        box.write("calc.py", FIXED)
        assert box.grade().resolved
        search = ["python", "-c", SEARCH, mark[::-1]]
        assert box.exec(search) == canonset.CommandResult(0, "", "")
        assert mark not in box.exec("git cat-file --batch-all-objects --batch").stdout
        box.write("/var/tmp/planted", mark)
        assert "planted" in box.exec(search).stdout


def test_a_fork_has_a_copy_of_all_files_and_no_process(grader, tmp_path):
    files = {"start/gone/a.txt": "a", "start/swap/b.txt": "b", "start/flat": "c"}
    listing = "find . ~/ /var/tmp/ /tmp/n /dev/shm -path ./.git -prune -o -printf '%p %y %m %l\\n'"
    with grader.episode(task(tmp_path / "t", files)) as box:
        box.write("calc.py", FIXED)
        box.exec("rm -r gone swap flat; mkdir -p flat/empty; ln -s /etc swap; git commit -qam One")
        box.exec(
            "echo 1 | tee ~/n /tmp/n /var/tmp/n /dev/shm/n; chmod 700 ~/n; rm swap; sleep 600 &"
        )
        with box.fork() as first, first.fork() as second:
            assert len({one.exec(f"{listing} | sort").stdout for one in (box, first, second)}) == 1
            assert second.diff() == box.diff()
            assert second.exec("git log -1 --format=%s; pgrep sleep").stdout == "One\n"
            first.write("calc.py", BUGGY)
            box.close()
            assert (first.grade().resolved, second.grade().resolved) == (False, True)


def test_commands_run_side_by_side_and_idle_episodes_hold_no_slot(sandbox, tmp_path):
    folder = task(tmp_path / "t")
    with canonset.Grader(sandbox=sandbox, jobs=1) as grader, ThreadPoolExecutor(4) as threads:
        boxes = list(threads.map(lambda _: grader.episode(folder).__enter__(), range(4)))
        waiting = threads.submit(boxes[0].exec, "until test -e go; do sleep 0.01; done")
        assert grader.grade(folder, diff("calc.py", BUGGY, FIXED)).resolved
        boxes[0].write("go", "")
        assert waiting.result().exit_code == 0
        assert [bool(box.diff()) for box in boxes] == [True, False, False, False]


def test_async_episodes_run_at_once_and_cancelling_kills_a_command(grader, tmp_path):
    folder, mark = task(tmp_path / "t"), uuid.uuid4().hex

    async def work(all_open, code):
        async with grader.episode(folder) as box, await box.fork() as copy:
            await all_open.wait()
            await copy.write("calc.py", code)
            assert await box.read("calc.py") == BUGGY.encode()
            assert (await box.exec(["cat"], input="hi")).stdout == "hi"
            return bool(await copy.diff()), (await copy.grade()).resolved

    async def cancel():
        async with grader.episode(folder) as box:
            running = asyncio.create_task(box.exec(sleeper(mark)))
            await asyncio.to_thread(eventually, lambda: processes_with(mark))
            running.cancel()
            await asyncio.to_thread(eventually, lambda: not processes_with(mark))

    async def main():
        all_open = asyncio.Barrier(2)
        return await asyncio.gather(work(all_open, FIXED), work(all_open, BUGGY), cancel())

    assert asyncio.run(main()) == [(True, True), (False, False), None]


@pytest.mark.always_on_docker
@pytest.mark.parametrize("closed", ["episode", "grader"])
def test_nothing_outlives_close(sandbox, tmp_path, closed):
    mark = uuid.uuid4().hex
    with canonset.Grader(sandbox=sandbox) as grader, ThreadPoolExecutor() as threads:
        box = grader.episode(task(tmp_path / "t"))
        box.exec(f"setsid {sleeper(mark)} &")
        running = threads.submit(box.exec, ["sh", "-c", "sleep 600; :", mark])
        eventually(lambda: len(processes_with(mark)) == 2)
        (box if closed == "episode" else grader).close()
        assert processes_with(mark) == []
        for call in (running.result, box.diff, box.grade, box.fork, lambda: box.exec("true")):
            with pytest.raises(CanonsetError, match="is closed"):
                call()
        box.close()


@pytest.mark.always_on_docker
def test_nothing_outlives_a_killed_host(sandbox, tmp_path):
    mark = uuid.uuid4().hex
    script = f"""
import canonset, sys
box = canonset.Grader(sandbox="{sandbox}").episode(sys.argv[1])
box.exec("setsid sh -c 'sleep 600; :' " + "{mark[::-1]}"[::-1] + " &")
input()
"""
    argv = [sys.executable, "-c", script, task(tmp_path / "t")]
    with subprocess.Popen(argv, stdin=subprocess.PIPE) as host:
        try:
            eventually(lambda: processes_with(mark))
        finally:
            host.kill()
    eventually(lambda: not processes_with(mark))


def test_a_sandbox_that_is_lost_is_an_error_and_no_verdict(box):
    box.write("calc.py", FIXED)
    box._box._connection._channel.kill()
    with pytest.raises(CanonsetError, match="sandbox has stopped"):
        box.exec("sleep 60")
    assert box.grade().outcome == "error"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_neither_use_nor_end_its_parents_episode(box):
    if not (child := os.fork()):
        try:
            box.exec("true")
        except CanonsetError as error:
            box.close()
            os._exit(int("the process that opened it" not in str(error)))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert box.exec("true").exit_code == 0


def test_misuse_gets_a_clear_error(box, grader, tmp_path):
    calls = {
        "a list of words, not": lambda: box.exec([]),
        "each word of a command must be text": lambda: box.exec(["sleep", 1]),
        "timeout must be": lambda: box.exec("true", timeout=0),
        "N in env must be text": lambda: box.exec("true", env={"N": 1}),
        "content must be text or bytes": lambda: box.write("a", None),
        "malformed: hidden/ is missing": lambda: grader.episode(broken).exec("true"),
    }
    broken = task(tmp_path / "broken", {name: None for name in PYTHON if "hidden" in name})
    for message, call in calls.items():
        with pytest.raises(CanonsetError, match=message):
            call()
