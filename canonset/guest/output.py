"""Bounds what is kept of a program's output."""


class Output:
    """Keeps the first `head` and the last `tail` bytes of a stream, and drops the middle."""

    def __init__(self, head: int, tail: int) -> None:
        self.size = 0
        self._head, self._tail = head, tail
        self._kept = bytearray()

    @property
    def dropped(self) -> int:
        return self.size - len(self._kept)

    def add(self, data: bytes) -> None:
        self.size += len(data)
        self._kept += data
        del self._kept[self._head : -self._tail]

    def __bytes__(self) -> bytes:
        gap = b"\n[%d bytes left out]\n" % self.dropped if self.dropped else b""
        return bytes(self._kept[: self._head] + gap + self._kept[self._head :])
