"""`clean`."""

import io

import pytest
from support import cli, rows, task, verify_with


@pytest.mark.slow
def test_clean_frees_what_canonset_stored_and_nothing_else(here, runtimes):
    runtimes("native")
    # Other tests are using the engine's images.
    apart = {"CANONSET_CACHE": str(here / "cache"), "DOCKER_HOST": f"unix://{here}/none"}
    cli("verify", task(here / "t"), "--sandbox", "native", **apart)
    (here / "cache/environments/mine.txt").write_text("")
    shown = rows(cli("clean", "--dry-run", "--json", **apart).stdout)
    freed = rows(cli("clean", "--json", **apart).stdout)
    assert freed == [one | {"state": "freed"} for one in shown]
    assert [one["kind"] for one in freed if one["bytes"]] == ["environments", "guests"]
    assert [path.name for path in (here / "cache").glob("*/*")] == ["mine.txt"]


@pytest.mark.slow
def test_clean_knows_our_images_from_those_built_on_them(tmp_path, runtimes):
    ours = verify_with(runtimes("docker"), task(tmp_path)).environment.image
    engine, theirs = runtimes("docker").docker().engine, "canonset-but-theirs:1"
    list(engine.build(fileobj=io.BytesIO(f"FROM {ours}\nENV A=1".encode()), tag=theirs, rm=True))
    names = [one["name"] for one in rows(cli("clean", "--dry-run", "--json").stdout)]
    engine.remove_image(theirs)
    assert ours in names
    assert theirs not in names
