"""A damaged cache is noticed and built again, and never reaches a verdict."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import task, verify_with, write

from canonset.environments import cache, integrity, tripwire
from canonset.runtime import Runtime

MODULE = "lib/package/module.py"


def change_in_disguise(path):
    before = path.stat()
    path.write_text(path.read_text().replace("1", "2"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGE = {
    "a file deleted": lambda folder: (folder / MODULE).unlink(),
    "a file truncated": lambda folder: (folder / MODULE).write_text(""),
    "a file changed, with its size and time kept": lambda f: change_in_disguise(f / MODULE),
    "a file added": lambda folder: (folder / "lib/extra.py").touch(),
    "a mode changed": lambda folder: (folder / MODULE).chmod(0o700),
    "a link deleted": lambda folder: (folder / "python").unlink(),
    "everything deleted": lambda folder: shutil.rmtree(folder.parent),
}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "entry/env"


def ensure(folder, builds):
    def build():
        builds.append(folder)
        shutil.rmtree(folder, ignore_errors=True)
        write(folder, {MODULE: "value = 1"})
        (folder / "python").symlink_to("/nowhere")

    return integrity.ensure(folder, build)


@pytest.mark.parametrize("most_watches", [0, 100])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_noticed_and_repaired(folder, damage, most_watches, monkeypatch):
    monkeypatch.setattr(tripwire, "_MOST_FOLDERS", most_watches)
    builds = []
    first = ensure(folder, builds)
    assert first.holds()
    DAMAGE[damage](folder)
    assert not first.holds()
    assert ensure(folder, builds).holds()
    assert len(builds) == 2
    assert not first.holds()  # Its workers still have the old folder mounted.


def test_a_copy_of_the_cache_is_not_built_again(folder, tmp_path):
    builds = []
    ensure(folder, builds)
    shutil.copytree(folder.parent, tmp_path / "restored", symlinks=True)
    assert ensure(tmp_path / "restored/env", builds).holds()
    assert builds == [folder]


def test_of_many_who_find_the_damage_one_repairs_it(folder):
    builds = []
    ensure(folder, builds)
    (folder / MODULE).unlink()
    with ThreadPoolExecutor(4) as threads:
        snapshots = list(threads.map(lambda _: ensure(folder, builds), range(4)))
    assert len(builds) == 2
    assert all(snapshot.holds() for snapshot in snapshots)


def test_a_snapshot_from_the_middle_of_a_repair_is_not_kept(folder, monkeypatch):
    builds, content = [], integrity._content
    ensure(folder, builds)
    (folder / MODULE).unlink()

    def after_a_repair(path):
        monkeypatch.undo()
        ensure(folder, builds)
        return content(path)

    monkeypatch.setattr(integrity, "_content", after_a_repair)
    assert ensure(folder, builds).holds()
    assert len(builds) == 2


def test_a_stored_file_with_any_byte_changed_or_cut_off_is_not_read(tmp_path):
    path = tmp_path / "program"
    cache.write_checked(path, b"one\ntwo")
    whole = path.read_bytes()
    assert cache.read_checked(path) == b"one\ntwo"
    for place in range(len(whole)):
        for damaged in (whole[:place], whole[:place] + b"?" + whole[place + 1 :]):
            path.write_bytes(damaged)
            assert cache.read_checked(path) is None


@pytest.mark.slow
def test_a_runtime_outlives_damage_to_its_cache(runtimes, tmp_path, monkeypatch):
    runtimes("native")
    store, folder = tmp_path / "cache", task(tmp_path / "t")
    monkeypatch.setenv("CANONSET_CACHE", str(store))
    with Runtime(jobs=2, sandbox="native") as runtime:
        sound = verify_with(runtime, folder)
        assert sound.verdict == "valid"
        for pattern in ("environments/**/_pytest/python.py", "guests/**/pytest_reporter.py"):
            [path] = store.glob(pattern)
            path.write_text("")
            assert verify_with(runtime, folder).tests == sound.tests
            assert path.read_text()
        shutil.rmtree(store)
        assert verify_with(runtime, folder).tests == sound.tests
