"""Python for the browser. It is fetched from npm once, and held against its hash on every use."""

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
_SECONDS_TO_FETCH = 600


def files() -> dict[str, bytes]:
    with tarfile.open(fileobj=io.BytesIO(_archive())) as archive:
        members = {name: archive.extractfile(f"package/{name}") for name in _NEEDED}
        return {name: member.read() for name, member in members.items() if member}


def _archive() -> bytes:
    kept = cache.folder("pyodide", ARCHIVE)
    with cache.building(kept):
        if not (kept.is_file() and _is_intact(data := kept.read_bytes())):
            data = _fetch(kept)
            kept.write_bytes(data)
    return data


def _is_intact(data: bytes) -> bool:
    return f"sha512-{base64.b64encode(hashlib.sha512(data).digest()).decode()}" == INTEGRITY


def _fetch(kept: Path) -> bytes:
    """By npm itself, which knows the user's registry, proxy and certificates."""
    cure = f"run `npm pack {_PACKAGE}` elsewhere, and put the file at {kept}"
    if not (npm := shutil.which("npm")):
        raise MachineError(f"--practice needs npm to fetch Pyodide. Install it, or {cure}")
    with tempfile.TemporaryDirectory() as scratch:
        words = [npm, "pack", _PACKAGE, "--ignore-scripts", "--loglevel=error"]
        try:
            subprocess.run(
                words, cwd=scratch, capture_output=True, check=True, timeout=_SECONDS_TO_FETCH
            )
            data = Path(scratch, ARCHIVE).read_bytes()
        except (OSError, subprocess.SubprocessError) as error:
            said = (getattr(error, "stderr", None) or b"").decode(errors="replace")
            why = "\n".join(said.splitlines()[:3]) or error
            raise MachineError(f"npm cannot fetch {_PACKAGE}: {why}\nFix that, or {cure}") from None
    if not _is_intact(data):
        raise MachineError(
            f"what npm fetched is not {_PACKAGE} as published: its hash differs. "
            f"Check the registry, or {cure}"
        )
    return data
