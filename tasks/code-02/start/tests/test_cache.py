import pytest

from pocket import LRUCache


def test_get_put_and_pop():
    cache = LRUCache(1)
    cache.put("a", 1)
    assert cache.get("a") == 1
    assert cache.pop("a") == 1
    assert cache.get("a", "gone") == "gone"
    with pytest.raises(KeyError):
        cache.pop("a")


def test_evicts_the_least_recently_used():
    cache = LRUCache(2)
    cache.put("a", 1)
    cache.put("b", 2)
    cache.get("a")
    cache.put("c", 3)
    assert [key in cache for key in "abc"] == [True, False, True]


def test_capacity_must_be_positive():
    with pytest.raises(ValueError):
        LRUCache(0)
