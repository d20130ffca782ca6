"""Fetches a task's crates and compiles them. An environment's build runs this as a program.

Its arguments are a folder with a numbered outline of each of the task's trees, the reference's
first, and the host's settings for mirrors and for named registries.
"""

from __future__ import annotations

import glob
import json
import os
import shutil
import subprocess
import sys

from .cargo_build import BUILD, HOME, SETTINGS, STORE, TARGET, VARIABLES


def main(folder: str, mirrors: str, registries: str) -> int:
    os.environ.update(VARIABLES, CARGO_NET_OFFLINE="false")
    if "SSL_CERT_FILE" in os.environ:
        os.environ["CARGO_HTTP_CAINFO"] = os.environ["SSL_CERT_FILE"]
    _start_home(mirrors, registries)
    reference, *others = map(_workspace, sorted(glob.glob(f"{folder}/*/")))
    if subprocess.call(["cargo", "fetch"], cwd=reference):
        return 1
    # Any other tree may be meant to fail, so its crates are taken only if they can be had.
    others = [tree for tree in others if not subprocess.call(["cargo", "fetch"], cwd=tree)]
    command = ["cargo", "vendor", "--respect-source-config", "--versioned-dirs"]
    command += [f"--sync={tree}Cargo.toml" for tree in others]
    sources = subprocess.check_output([*command, f"{STORE}/crates"], cwd=reference)

    _start_home(sources.decode(), registries)
    os.environ.update(VARIABLES)
    for tree in (reference, *others):
        _compile_dependencies(tree)
    shutil.move(HOME, f"{STORE}/home")
    return subprocess.call(["chmod", "-R", "a+rX", STORE])


def _workspace(outline: str) -> str:
    """Return the outline's workspace. A file names its folder, unless that is the root."""
    if not os.path.exists(f"{outline}.workspace"):
        return outline
    with open(f"{outline}.workspace", encoding="utf-8") as file:
        return outline + file.read()


def _start_home(*settings: str) -> None:
    shutil.rmtree(HOME, ignore_errors=True)
    os.makedirs(HOME)
    with open(SETTINGS, "w", encoding="utf-8") as file:
        file.write("\n".join(settings))


def _compile_dependencies(tree: str) -> None:
    """Compile an outline, and remove all that came from its own files, which are only stubs."""
    cargo = ["cargo", "--config", SETTINGS]
    subprocess.call([*cargo, *BUILD, "--tests"], cwd=tree)  # A run reports what fails here.
    described = subprocess.check_output([*cargo, "metadata", "--format-version", "1"], cwd=tree)
    own = {one["name"] for one in json.loads(described)["packages"] if not one["source"]}
    clean = [*cargo, "clean", "--profile", "test", *(f"--package={name}" for name in sorted(own))]
    if subprocess.call(clean, cwd=tree):
        shutil.rmtree(TARGET, ignore_errors=True)


if __name__ == "__main__":
    sys.exit(main(os.path.abspath(sys.argv[1]), *sys.argv[2:]))
