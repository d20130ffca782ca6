"""A small in-memory cache."""

from pocket.cache import LRUCache

__all__ = ["LRUCache"]
