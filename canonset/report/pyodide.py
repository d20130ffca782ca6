"""Pyodide, the browser's Python. It is fetched once, and its hash is checked on each use."""

import base64
import hashlib
import io
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from canonset.environments import cache
from canonset.errors import MachineError

VERSION = "0.29.5"
INTEGRITY = (
    "sha512-TkYrUv9m8QmfImADKRmpwZulL48E0uUaBSO+dvRQKyAJc0qh9gu7jn8btyHPh3NZ"
    "m1r2IH2YrJhIr7Q2B9urAw=="
)
ARCHIVE = f"pyodide-{VERSION}.tgz"

_PACKAGE = f"pyodide@{VERSION}"
_NEEDED = (
    "package.json",  # It names the licence and the source.
    "pyodide.js",
    "pyodide.asm.js",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)
_TIMEOUT = 600


def files() -> dict[str, bytes]:
    with tarfile.open(fileobj=io.BytesIO(_archive())) as archive:
        members = {name: archive.extractfile(f"package/{name}") for name in _NEEDED}
        return {name: member.read() for name, member in members.items() if member}


def _archive() -> bytes:
    cached = cache.folder("pyodide", ARCHIVE)
    with cache.building(cached):
        if not (cached.is_file() and _is_intact(data := cached.read_bytes())):
            data = _fetch(cached)
            cached.write_bytes(data)
    return data


def _is_intact(data: bytes) -> bool:
    return f"sha512-{base64.b64encode(hashlib.sha512(data).digest()).decode()}" == INTEGRITY


def _fetch(cached: Path) -> bytes:
    """Download with npm, which knows the user's registry, proxy and certificates."""
    cure = f"run `npm pack {_PACKAGE}` elsewhere, and put the file at {cached}"
    if not (npm := shutil.which("npm")):
        raise MachineError(f"--practice needs npm to fetch Pyodide. Install it, or {cure}")
    with tempfile.TemporaryDirectory() as scratch:
        command = [npm, "pack", _PACKAGE, "--ignore-scripts", "--loglevel=error"]
        try:
            subprocess.run(command, cwd=scratch, capture_output=True, check=True, timeout=_TIMEOUT)
            data = Path(scratch, ARCHIVE).read_bytes()
        except (OSError, subprocess.SubprocessError) as error:
            stderr = (getattr(error, "stderr", None) or b"").decode(errors="replace")
            why = "\n".join(stderr.splitlines()[:3]) or error
            raise MachineError(f"npm cannot fetch {_PACKAGE}: {why}\nFix that, or {cure}") from None
    if not _is_intact(data):
        why = f"what npm fetched is not {_PACKAGE} as published: its hash differs"
        raise MachineError(f"{why}. Check the registry, or {cure}")
    return data
