"""A cache that is bounded by size, for tables that run from kilobytes to gigabytes."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """Keeps the values used last, while their sizes fit `budget`. The newest is always kept."""

    def __init__(self, budget: int, size: Callable[[Value], int] = lambda _value: 1) -> None:
        self._budget, self._size = budget, size
        self._entries: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: Value) -> Value:
        size = self._size(value)
        with self._lock:
            self._entries.pop(key, None)
            self._entries[key] = (value, size)
            used = sum(size for _, size in self._entries.values())
            while used > self._budget and len(self._entries) > 1:
                used -= self._entries.popitem(last=False)[1][1]
        return value

    def fetch(self, key: Hashable, make: Callable[[], Value]) -> Value:
        value = self.get(key)
        return self.put(key, make()) if value is None else value

    def drop(self, key: Hashable) -> None:
        with self._lock:
            self._entries.pop(key, None)
