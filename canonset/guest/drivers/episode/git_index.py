"""Completes a git index that was written on the host, where the files' times were not known."""

import hashlib
import struct

from .disk import Written

_HEADER = struct.Struct("!4sII")  # a signature, the version (2), and the number of entries
# An entry begins with these two groups of fields, and has its mode between them.
_TIMES_AND_PLACE, _OWNER_AND_SIZE = struct.Struct("!6I"), struct.Struct("!3I")
_OWNER_OFFSET, _NAME_OFFSET = 28, 62
_CHECKSUM_SIZE = 20


def mark_as_unchanged(root: str, written: Written) -> None:
    """Put each file's status in its entry. Otherwise `git apply --index` refuses every patch."""
    with open(f"{root}/.git/index", "r+b") as file:
        index = bytearray(file.read()[:-_CHECKSUM_SIZE])
        offset = _HEADER.size
        for _ in range(_HEADER.unpack_from(index)[2]):
            end = index.index(0, offset + _NAME_OFFSET)
            one = written[index[offset + _NAME_OFFSET : end].decode()]
            ctime, mtime = divmod(one.st_ctime_ns, 10**9), divmod(one.st_mtime_ns, 10**9)
            _TIMES_AND_PLACE.pack_into(
                index, offset, *ctime, *mtime, one.st_dev, one.st_ino % 2**32
            )
            _OWNER_AND_SIZE.pack_into(
                index, offset + _OWNER_OFFSET, one.st_uid, one.st_gid, one.st_size
            )
            offset += (end - offset + 8) // 8 * 8  # One to eight zeros pad an entry.
        file.seek(0)
        file.write(index + hashlib.sha1(index).digest())
