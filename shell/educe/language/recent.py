"""What was made of the texts that were loaded last, kept in memory in case they are edited and loaded again."""

from __future__ import annotations

import threading
from collections.abc import Hashable
from typing import Generic, TypeVar

MIN_KEPT = 5_000  # characters of one text; a shorter one loads in a few milliseconds
MAX_KEPT = 8_000_000  # of all texts together

T = TypeVar("T")


def worth_keeping(characters: int) -> bool:
    return MIN_KEPT <= characters <= MAX_KEPT


class Recent(Generic[T]):
    """What is taken belongs to the taker, so threads share nothing."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[T, int]] = {}  # the oldest is first
        self._lock = threading.Lock()

    def take(self, key: Hashable) -> T | None:
        with self._lock:
            return self._kept.pop(key)[0] if key in self._kept else None

    def keep(self, key: Hashable, made: T, characters: int) -> None:
        if worth_keeping(characters):
            with self._lock:
                self._kept[key] = made, characters
                excess = sum(size for _, size in self._kept.values()) - MAX_KEPT
                while excess > 0:
                    excess -= self._kept.pop(next(iter(self._kept)))[1]
