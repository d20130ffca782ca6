"""The store of trees, and the addresses of repositories."""

import shutil
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import History, cli, rows

from canonset.git import addresses, clones, store
from canonset.projects.git import Repository

FILES = {"a.py": "a\n", "deep/er/run.sh": "#!/bin/sh\n", "deep/b c.bin": b"\0\r\n", "é": "a\n"}


@pytest.fixture
def history(tmp_path, monkeypatch):
    monkeypatch.setenv("CANONSET_CACHE", str(tmp_path / "cache"))
    return History(tmp_path / "project")


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_threads_get_what_git_lists_and_the_store_then_needs_no_clone(history, algorithm):
    shutil.rmtree(history.folder / ".git")
    history.git("init", "-q", f"--object-format={algorithm}")
    (history.folder / "link").symlink_to("a.py")
    commit = history.commit("Start", FILES)
    listed = Repository(history.folder, "project").snapshot(commit).files
    with ThreadPoolExecutor(4) as threads:
        trees = list(threads.map(store.files_at, [commit] * 4, [[history.folder]] * 4))
    assert [*trees, store.files_at(commit)] == [listed] * 5


def test_an_object_that_is_not_what_its_id_says_is_never_used(tmp_path, history):
    commit = history.commit("Start", FILES)
    right, blob = store.files_at(commit, [history.folder]), history.git("rev-parse", "HEAD:a.py")

    def replace(objects):
        (objects / blob[:2] / blob[2:]).unlink()
        (objects / blob[:2] / blob[2:]).write_bytes(zlib.compress(b"blob 2\0b\n"))

    replace(tmp_path / "cache/trees")
    with pytest.raises(store.AbsentError):
        store.files_at(commit)
    assert store.files_at(commit, [history.folder]) == store.files_at(commit) == right

    replace(tmp_path / "cache/trees")
    replace(history.folder / ".git/objects")
    with pytest.raises(store.AbsentError, match="damaged"):
        store.files_at(commit, [history.folder])


def test_a_partial_clone_is_not_made_to_fetch(tmp_path, history):
    commit = history.commit("Start", FILES)
    history.git("config", "uploadpack.allowFilter", "true")
    history.git("clone", "-qn", "--filter=blob:none", history.folder.as_uri(), "../partial")
    with pytest.raises(store.AbsentError):
        store.files_at(commit, [tmp_path / "partial"])


def test_clean_empties_the_store(tmp_path, history):
    commit = history.commit("Start", FILES)
    store.files_at(commit, [history.folder])
    (freed,) = rows(cli("clean", "--json", DOCKER_HOST=f"unix://{tmp_path}/none").stdout)
    assert (freed["kind"], freed["state"]) == ("trees", "freed")
    with pytest.raises(store.AbsentError):
        store.files_at(commit)


@pytest.mark.parametrize("name", ["acme/calc", "acme__calc", "calc", "calc.git"])
def test_a_clone_is_found_in_a_folder_of_clones(tmp_path, name):
    (tmp_path / name / ".git").mkdir(parents=True)
    assert clones.among([tmp_path], "acme/calc") == [tmp_path / name]
    assert clones.among([tmp_path / name], "other/project") == [tmp_path / name]


@pytest.mark.parametrize(
    ("address", "public", "full_name"),
    [
        ("https://me:p@ss@example.com/a/b.git?token=x", "https://example.com/a/b.git", "a/b"),
        ("git@example.com:a/b.git", "git@example.com:a/b.git", "a/b"),
        ("ssh://git@example.com:22/g/a/b/", "ssh://git@example.com:22/g/a/b/", "a/b"),
        ("../../b", "../../b", "b"),
        ("../../home/me/b/.git", "b", "b"),
        ("file:///home/me/b.git", "b", "b"),
    ],
)
def test_an_address_is_published_without_secrets(address, public, full_name):
    assert addresses.public(address) == public
    assert addresses.full_name_of(public) == full_name


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("https://example.com/a/b.git?token=secret", "b"),
        ("https://me:secret@example.com", "example.com"),
        ("../c#", "c"),
    ],
)
def test_the_name_that_goes_into_ids_and_notes_holds_no_secret(address, name):
    assert addresses.name_of(address) == name


PIECES = ["https://", "ssh://", "ext::", "a", "-", "@", ":", "/", "../", " ", "\n", "?", "%"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_publishing_an_address_twice_changes_nothing_more(address):
    public = addresses.public(address)
    assert addresses.public(public) == public
    assert addresses.is_usable(public) or not addresses.is_usable(address)
    assert not addresses.is_url(address) or not address.startswith(("-", "ext::"))
