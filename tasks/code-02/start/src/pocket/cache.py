"""A cache that forgets its least recently used entry."""

from collections import OrderedDict


class LRUCache:
    def __init__(self, capacity):
        if capacity < 1:
            raise ValueError("capacity must be at least 1")
        self.capacity = capacity
        self._entries = OrderedDict()

    def get(self, key, default=None):
        if key not in self:
            return default
        self._entries.move_to_end(key)
        return self._entries[key]

    def put(self, key, value):
        self._entries[key] = value
        self._entries.move_to_end(key)
        if len(self) > self.capacity:
            self._entries.popitem(last=False)

    def pop(self, key):
        """Remove ``key`` and return its value. Raise ``KeyError`` if it is absent."""
        return self._entries.pop(key)

    def __contains__(self, key):
        return key in self._entries

    def __len__(self):
        return len(self._entries)
