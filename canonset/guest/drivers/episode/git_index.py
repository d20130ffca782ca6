"""Completes a git index that was written on the host, where the files' times were not known."""

import hashlib
import os
import struct

_HEADER = struct.Struct("!4sII")  # a signature, the version (2), and the number of entries
_STATUS = struct.Struct("!10I")  # how each entry begins
_MODE_FIELD = 6
_NAME_OFFSET = 62
_CHECKSUM_SIZE = 20


def mark_as_unchanged(root: str) -> None:
    """Put each file's status in its entry. Otherwise `git apply --index` refuses every patch."""
    with open(f"{root}/.git/index", "r+b") as file:
        index = bytearray(file.read()[:-_CHECKSUM_SIZE])
        offset = _HEADER.size
        for _ in range(_HEADER.unpack_from(index)[2]):
            end = index.index(0, offset + _NAME_OFFSET)
            one = os.lstat(os.fsencode(root) + b"/" + index[offset + _NAME_OFFSET : end])
            times = (*divmod(one.st_ctime_ns, 10**9), *divmod(one.st_mtime_ns, 10**9))
            mode = _STATUS.unpack_from(index, offset)[_MODE_FIELD]
            fields = (*times, one.st_dev, one.st_ino, mode, one.st_uid, one.st_gid, one.st_size)
            _STATUS.pack_into(index, offset, *(field & 0xFFFFFFFF for field in fields))
            offset += (end - offset + 8) // 8 * 8  # One to eight zeros pad an entry.
        file.seek(0)
        file.write(index + hashlib.sha1(index).digest())
