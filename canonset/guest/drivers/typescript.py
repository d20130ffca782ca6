"""Transforms a tree's TypeScript without running any of it, so that later runs need not."""

from __future__ import annotations

import base64
import hashlib
import os
import shutil
import subprocess
import zlib
from pathlib import Path
from typing import Mapping, Sequence

from .. import layout
from ..events import Events
from ..protocol import DriverRequest

_CACHE = f"{layout.SHARED_MEMORY}/.typescript"
_TRANSFORM = f'require("{layout.NODE_SCRIPTS}/typescript.cjs").transformTree(process.argv[1])'


def drive(request: DriverRequest, events: Events) -> int:
    form = request["arguments"]["format"]
    status = subprocess.run(["node", "-e", _TRANSFORM, form]).returncode
    for path in request["arguments"]["paths"]:
        source = Path(layout.TREE, path)
        if source.is_file() and (output := _output_of(source, form)).is_file():
            packed = base64.b64encode(zlib.compress(output.read_bytes(), 1)).decode()
            events.send("transformed", path=path, digest=_digest(source), packed=packed)
    return status


def lay(transformed: Mapping[str, Sequence[str]], form: str) -> None:
    """Put what `drive` sent into this run's own cache, for each file that still has that text."""
    try:
        for path, (digest, packed) in transformed.items():
            source = Path(layout.TREE, path)
            if _digest(source) == digest:
                output = _output_of(source, form)
                os.makedirs(output.parent, exist_ok=True)
                output.write_bytes(zlib.decompress(base64.b64decode(packed)))
    except OSError:
        shutil.rmtree(_CACHE, ignore_errors=True)  # The last file may be cut short.


def _output_of(source: Path, form: str) -> Path:
    """The path at which `cachePath` in typescript.cjs looks."""
    return Path(f"{_CACHE}/files{source}.{source.stat().st_ctime_ns}.{form}")


def _digest(source: Path) -> str:
    return hashlib.sha256(source.read_bytes()).hexdigest()
