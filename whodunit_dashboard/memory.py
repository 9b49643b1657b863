"""A cache that is bounded by size, for tables that run from kilobytes to gigabytes."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from cachetools import LRUCache

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """An `LRUCache` for many threads, which keeps the newest value however large it is."""

    def __init__(self, budget: int, size: Callable[[Value], int] = lambda _value: 1) -> None:
        self._cache: LRUCache[Hashable, Value] = LRUCache(budget, lambda v: min(size(v), budget))
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            return self._cache.get(key)

    def put(self, key: Hashable, value: Value) -> Value:
        with self._lock:
            self._cache[key] = value
        return value

    def fetch(self, key: Hashable, make: Callable[[], Value]) -> Value:
        value = self.get(key)
        return self.put(key, make()) if value is None else value

    def drop(self, key: Hashable) -> None:
        with self._lock:
            self._cache.pop(key, None)
