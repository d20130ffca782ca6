import os

import pytest

from attachments.errors import UnsafeKeyError
from attachments.store import FileStore


@pytest.fixture
def store(tmp_path):
    root = tmp_path / "files"
    (root / "docs" / "old").mkdir(parents=True)
    (root / "docs" / "a.txt").write_bytes(b"inside")
    (tmp_path / "secret.txt").write_bytes(b"secret")
    (tmp_path / "files-private").mkdir()
    (tmp_path / "files-private" / "b.txt").write_bytes(b"private")
    (root / "latest").symlink_to("docs/a.txt")
    (root / "archive").symlink_to("docs/old")
    (root / "leak").symlink_to("../secret.txt")
    (root / "door").symlink_to("../files-private")
    (root / "dangling").symlink_to("../absent.txt")
    (tmp_path / "files-private" / "back").symlink_to("../files/docs/a.txt")
    return FileStore(root)


def snapshot(top):
    found = {}
    for folder, folders, files in os.walk(top):
        for name in folders + files:
            path = top / folder / name
            if path.is_symlink():
                found[path] = os.readlink(path)
            else:
                found[path] = path.read_bytes() if path.is_file() else None
    return found


def assert_refused(store, key, top):
    before = snapshot(top)
    for call in [
        lambda: store.read(key),
        lambda: store.exists(key),
        lambda: store.write(key, b"changed"),
        lambda: store.delete(key),
        lambda: store.copy("docs/a.txt", key),
        lambda: store.copy(key, "new/copy.txt"),
    ]:
        with pytest.raises(UnsafeKeyError):
            call()
        assert snapshot(top) == before


UNSAFE = {
    "parent": "../secret.txt",
    "parent-after-a-folder": "docs/../../secret.txt",
    "new-folder-outside": "../new/c.txt",
    "sibling-with-the-same-prefix": "../files-private/b.txt",
    "link-to-a-file": "leak",
    "link-to-a-folder": "door/b.txt",
    "new-file-behind-a-link": "door/new/c.txt",
    "parent-of-a-link": "door/../secret.txt",
    "dangling-link": "dangling",
    "out-and-back-in": "../files/docs/a.txt",
    "out-and-back-in-by-links": "door/back",
    "nul": "docs/a.txt\0.png",
    "empty": "",
    "dot": ".",
    "root-by-a-detour": "docs/..",
}


@pytest.mark.parametrize("case", UNSAFE)
def test_refuses(store, tmp_path, case):
    assert_refused(store, UNSAFE[case], tmp_path)


def test_refuses_absolute_paths(store, tmp_path):
    assert_refused(store, str(tmp_path / "secret.txt"), tmp_path)
    assert_refused(store, str(tmp_path / "files" / "docs" / "a.txt"), tmp_path)


@pytest.mark.parametrize("key", ["x/y/z.bin", "..draft", "v1..2/notes...txt", "docs/../top.txt"])
def test_round_trip(store, tmp_path, key):
    assert not store.exists(key)
    store.write(key, b"data")
    assert (tmp_path / "files" / key).read_bytes() == b"data"
    assert store.exists(key)
    store.copy(key, "copies/1/kept")
    store.delete(key)
    assert store.read("copies/1/kept") == b"data"
    with pytest.raises(FileNotFoundError):
        store.read(key)


def test_links_within_the_store_work(store):
    assert store.read("latest") == b"inside"
    assert store.read("archive/../a.txt") == b"inside"
    assert store.read("archive/../../docs/a.txt") == b"inside"


def test_deleting_a_link_keeps_its_target(store, tmp_path):
    store.delete("latest")
    assert not (tmp_path / "files" / "latest").is_symlink()
    assert store.read("docs/a.txt") == b"inside"


def test_root_behind_a_link(store, tmp_path):
    (tmp_path / "mount").symlink_to("files")
    assert FileStore(str(tmp_path / "mount")).read("docs/a.txt") == b"inside"
