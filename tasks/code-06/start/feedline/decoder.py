"""Turn a stream of bytes into events."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Event:
    data: str
    type: str = "message"
    id: str = ""


class Decoder:
    def __init__(self):
        self._partial = ""
        self._data = []
        self._type = ""
        self._id = ""

    def feed(self, chunk):
        """Take the next bytes of the stream and return the events that they complete."""
        text = chunk.decode("utf-8", errors="replace")
        *lines, self._partial = (self._partial + text).split("\n")
        events = []
        for line in lines:
            if line:
                self._field(line)
            elif self._data:
                events.append(Event("\n".join(self._data), self._type or "message", self._id))
                self._data, self._type = [], ""
        return events

    def _field(self, line):
        name, _, value = line.partition(":")
        value = value.strip()
        if name == "data":
            self._data.append(value)
        elif name == "event":
            self._type = value
        elif name == "id":
            self._id = value
