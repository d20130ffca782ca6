"""An index's password reaches the install, and neither a row nor an image."""

import uuid

import pytest
from support import messages, task

from canonset.environments import images, recipes
from canonset.environments.base import Context, Requirements
from canonset.model.tree import File
from canonset.toolchains.python import Python
from canonset.toolchains.rust import Rust

INDEX = "http://me:hunter2'$x@127.0.0.1/simple"  # Nothing here asks it for a package.


@pytest.mark.slow
def test_a_failed_install_does_not_show_the_password(tmp_path, verify, monkeypatch):
    verify(task(tmp_path / "first", toml="environment.setup = ['true']"))  # This installs pip.
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", INDEX)
    row = verify(
        task(tmp_path / "t", toml="environment.setup = ['echo $PIP_EXTRA_INDEX_URL; exit 1']")
    )
    assert "http://****@127.0.0.1/simple" in messages(row)
    assert "hunter2" not in row.model_dump_json()


@pytest.mark.slow
def test_an_images_steps_get_the_password_and_its_history_does_not(runtimes, monkeypatch):
    docker = runtimes("docker").docker()
    base = runtimes("docker").prepare(Requirements(Python())).environment.image
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", INDEX)
    check = '[ "$PIP_EXTRA_INDEX_URL" = "$(cat /wanted)" ] && [ -z "$FTP_PROXY" ]'
    steps = ["COPY wanted /", *recipes.INDEX_STEPS, f"RUN {check}"]
    steps.append(recipes.run_step("sh", "-c", check))
    context = recipes.context(steps, {"wanted": File(INDEX.encode())})
    image = docker.image_of(images.Stage(f"canonset-test:{uuid.uuid4().hex}", base, context))
    try:
        history = docker.engine.history(image["Id"])
        layers = [docker.engine.inspect_image(one["Id"]) for one in history[: len(steps)]]
    finally:
        docker.engine.remove_image(image["Id"])
    assert "hunter2" not in repr([history, layers])


def test_a_dockerfile_names_a_mirror_of_crates_without_its_password(tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text(f'source.own.registry = "sparse+{INDEX}/"')
    monkeypatch.setenv("CARGO_HOME", str(tmp_path))
    manifests = Context.of({"000/Cargo.toml": File(b"")})
    steps = "\n".join(Rust().fetch_steps(Requirements(Rust(), manifests=manifests)))
    assert "sparse+http://127.0.0.1/simple/" in steps
    assert "hunter2" not in steps
