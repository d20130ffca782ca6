"""Fills a Go environment: it downloads modules, and compiles what the tests will import.

It runs as a program, in a folder with imports.txt and with copies of the task's go.mod files.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .. import layout
from .go_hooks import SOURCES, overlay_flag

_MODULES, _CACHE = f"{layout.ENV}/go/modules", f"{layout.ENV}/go/cache"
_COMPILE = ("go", "list", "-export", "-f", "{{/* Print nothing. */}}")


def _build(folder: Path) -> None:
    os.environ.update(GOMODCACHE=_MODULES, GOCACHE=_CACHE, GOTOOLCHAIN="local")
    os.environ["GOFLAGS"] = "-modcacherw"  # Otherwise the environment could not be removed.
    imports = (folder / "imports.txt").read_text().split()
    standard = [name for name in imports if "." not in name.partition("/")[0]]
    modules = [path.parent for path in sorted(folder.rglob("go.mod")) if _is_readable(path)]
    for module in modules:
        subprocess.run(["go", "mod", "download"], env=_variables(module), cwd=module, check=True)

    with tempfile.TemporaryDirectory() as scratch:
        overlay = overlay_flag(scratch)
        subprocess.run([*_COMPILE, overlay, "testing/internal/testdeps"], cwd="/", check=True)
        # A name may belong to another module, or to the task itself, so errors are passed over.
        subprocess.run([*_COMPILE, "-e", overlay, *standard], cwd="/")
        for module in modules:
            offline = {**_variables(module), "GOPROXY": "off"}
            subprocess.run([*_COMPILE, "-e", overlay, *imports], env=offline, cwd=module)
    _install_launcher()


def _is_readable(manifest: Path) -> bool:
    """A broken go.mod may be what the task is about, and must not fail the environment.

    Nor must one that asks for a later Go, since hidden/ may replace it.
    """
    listed = subprocess.run(["go", "list", "-m"], cwd=manifest.parent, capture_output=True)
    if b"requires go >=" in listed.stderr:
        return False
    command = ["go", "mod", "edit", "-json", str(manifest)]
    return not subprocess.run(command, cwd="/", capture_output=True).returncode


def _variables(module: Path) -> dict[str, str]:
    """Turn workspaces off for a module that its go.work, if it has one, does not use."""
    listed = subprocess.run(["go", "list", "-m", "-f", "{{.Dir}}"], cwd=module, capture_output=True)
    is_used = os.fsencode(module) in listed.stdout.splitlines()
    return {**os.environ, "GOWORK": "" if is_used else "off"}


def _install_launcher() -> None:
    text = (SOURCES / "launcher.sh").read_text()
    for name, value in {"GO": shutil.which("go"), "MODULES": _MODULES, "CACHE": _CACHE}.items():
        text = text.replace(f"@{name}@", str(value))
    launcher = Path(layout.ENV, "bin/go")
    launcher.parent.mkdir(exist_ok=True)
    launcher.write_text(text)
    launcher.chmod(0o755)


if __name__ == "__main__":
    try:
        _build(Path(sys.argv[1]).resolve())
    except subprocess.CalledProcessError as error:
        sys.exit(f"`{' '.join(error.cmd[:3])}` exited with status {error.returncode}")
