"""A cache that forgets expired entries, then its least recently used one."""

import math
import time
from collections import OrderedDict

_DEFAULT = object()


def _lifetime(ttl):
    if ttl is None:
        return math.inf
    if ttl <= 0:
        raise ValueError("ttl must be positive")
    return ttl


class LRUCache:
    def __init__(self, capacity, ttl=None, clock=time.monotonic):
        if capacity < 1:
            raise ValueError("capacity must be at least 1")
        self.capacity = capacity
        self._lifetime = _lifetime(ttl)
        self._clock = clock
        self._entries = OrderedDict()  # key -> (value, deadline)

    def get(self, key, default=None):
        if key not in self:
            return default
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def put(self, key, value, ttl=_DEFAULT):
        lifetime = self._lifetime if ttl is _DEFAULT else _lifetime(ttl)
        self._entries[key] = (value, self._clock() + lifetime)
        self._entries.move_to_end(key)
        if len(self) > self.capacity:
            self._entries.popitem(last=False)

    def pop(self, key):
        """Remove ``key`` and return its value. Raise ``KeyError`` if it is absent."""
        if key not in self:
            raise KeyError(key)
        return self._entries.pop(key)[0]

    def purge(self):
        """Drop every expired entry."""
        now = self._clock()
        for key, (_, deadline) in list(self._entries.items()):
            if deadline <= now:
                del self._entries[key]

    def __contains__(self, key):
        return key in self._entries and self._clock() < self._entries[key][1]

    def __len__(self):
        self.purge()
        return len(self._entries)
