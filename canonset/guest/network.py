"""Network interfaces, as seen from inside the sandbox."""

from __future__ import annotations

import fcntl
import socket
import struct

_GET_FLAGS, _SET_FLAGS, _UP = 0x8913, 0x8914, 1
_REQUEST = struct.Struct("16sH22x")


def raise_loopback() -> None:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, _SET_FLAGS, _REQUEST.pack(b"lo", _flags(handle, "lo") | _UP))


def interfaces() -> list[str]:
    """List the interfaces that are up. Some kernels add idle tunnel devices to every namespace."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        return [name for _, name in socket.if_nameindex() if _flags(handle, name) & _UP]


def _flags(handle: socket.socket, name: str) -> int:
    answer = fcntl.ioctl(handle, _GET_FLAGS, _REQUEST.pack(name.encode(), 0))
    return int(_REQUEST.unpack(answer)[1])
