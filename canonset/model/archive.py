"""A tree as a tar archive, the same bytes for the same tree."""

import io
import os
import tarfile

from canonset.model.tree import Tree

_TIME = 946_684_800  # 2000. A wheel is a zip file, which has no time before 1980.


def pack(files: Tree) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, file in files.items():
            entry = tarfile.TarInfo(path)
            entry.mtime, entry.mode = _TIME, 0o644 if file.mode == "file" else 0o755
            if file.mode == "link":
                entry.type, entry.linkname = tarfile.SYMTYPE, os.fsdecode(file.data)
            else:
                entry.size = len(file.data)
            archive.addfile(entry, io.BytesIO(file.data))
    return buffer.getvalue()
