"""Running an exported task as another harness would."""

from canonset.model import archive
from canonset.model.tree import File
from support import cli, rows


def in_a_container(engine, image, files, script):
    host = engine.create_host_config(network_mode="none")
    container = engine.create_container(image, ["bash", "-c", script], host_config=host)
    try:
        engine.put_archive(container, "/", archive.pack(files))
        engine.start(container)
        engine.wait(container)
        return engine.logs(container).decode()
    finally:
        engine.remove_container(container, force=True)


def exported_and_graded(here, engine, patch):
    """The tests that pass in the exported image, and the row from `grade`."""
    (row,) = rows((here / "set.jsonl").read_text())
    files = {"p.diff": File(patch), "eval.sh": File(row["eval_script"].encode())}
    log = in_a_container(engine, row["image"], files, "git apply /p.diff && bash /eval.sh")
    assert ">>>>> End Test Output" in log
    assert "ok 1 " in log, log
    (here / "p.diff").write_bytes(patch)
    (graded,) = rows(cli("grade", "t", "--patch", "p.diff", "--json").stdout)
    return {line.split(" ", 2)[2] for line in log.splitlines() if line.startswith("ok ")}, graded
