import gc
import weakref

import pytest

from pocket import LRUCache


class Clock:
    now = 100

    def __call__(self):
        return self.now


class Value:
    """Something that can be weakly referenced."""


@pytest.fixture
def clock():
    return Clock()


def keys(cache):
    return "".join(key for key in "abcd" if key in cache)


def test_writing_is_use_and_looking_is_not():
    cache = LRUCache(2)
    for key in "aba":
        cache.put(key, None)
    assert "b" in cache
    assert len(cache) == 2
    cache.put("c", None)
    assert keys(cache) == "ac"
    assert cache.get("a", "absent") is None


def test_expires_at_the_deadline(clock):
    cache = LRUCache(2, ttl=10, clock=clock)
    cache.put("a", 1)
    clock.now = 109.5
    assert cache.get("a") == 1
    clock.now = 110
    assert cache.get("a", "gone") == "gone"


def test_in_and_len_skip_expired_entries(clock):
    cache = LRUCache(3, clock=clock)
    cache.put("a", 1)
    cache.put("b", 2, ttl=0.5)
    cache.put("c", 3, ttl=2)
    assert len(cache) == 3
    clock.now = 100.5
    assert len(cache) == 2
    clock.now = 102
    assert keys(cache) == "a"


def test_pop_skips_expired_entries(clock):
    cache = LRUCache(2, ttl=5, clock=clock)
    cache.put("a", 1)
    cache.put("b", 2)
    assert cache.pop("a") == 1
    clock.now = 105
    with pytest.raises(KeyError):
        cache.pop("b")


def test_put_overrides_the_default(clock):
    cache = LRUCache(4, ttl=10, clock=clock)
    cache.put("a", 1, ttl=1)
    cache.put("b", 2, ttl=20)
    cache.put("c", 3, ttl=None)
    cache.put("d", 4)
    for now, alive in [(101, "bcd"), (110, "bc"), (120, "c"), (10**12, "c")]:
        clock.now = now
        assert keys(cache) == alive


def test_writing_again_replaces_the_lifetime(clock):
    cache = LRUCache(2, ttl=10, clock=clock)
    cache.put("a", 1, ttl=6)
    cache.put("b", 2, ttl=None)
    clock.now = 105
    cache.put("a", 3)
    cache.put("b", 4)
    clock.now = 114
    assert len(cache) == 2
    assert (cache.get("a"), cache.get("b")) == (3, 4)
    clock.now = 115
    assert keys(cache) == ""


def test_expired_entries_make_room_first(clock):
    cache = LRUCache(3, clock=clock)
    cache.put("a", 1)
    cache.put("b", 2, ttl=5)
    cache.put("c", 3)
    clock.now = 105
    cache.put("d", 4)
    assert keys(cache) == "acd"
    cache.put("b", 5)
    assert keys(cache) == "bcd"


@pytest.mark.parametrize("ttl", [0, -1])
def test_ttl_must_be_positive(clock, ttl):
    with pytest.raises(ValueError):
        LRUCache(2, ttl=ttl)
    cache = LRUCache(2, clock=clock)
    cache.put("a", 1)
    cache.put("b", 2)
    for key in "ca":
        with pytest.raises(ValueError):
            cache.put(key, 9, ttl=ttl)
    assert keys(cache) == "ab"
    cache.put("c", 3)
    assert keys(cache) == "bc"


def test_purge_lets_go_of_expired_values(clock):
    cache = LRUCache(3, clock=clock)
    values = []
    for key, ttl in [("a", 9), ("b", 5), ("c", 1)]:
        cache.put(key, Value(), ttl=ttl)
        values.append(weakref.ref(cache.get(key)))
    clock.now = 105
    assert cache.purge() is None
    gc.collect()
    assert [value() is None for value in values] == [False, True, True]
