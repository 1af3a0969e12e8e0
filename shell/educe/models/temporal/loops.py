"""Runs a recurrence as Python until it has done enough work to pay for numba, and compiled from then on."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Size = tuple[int, ...]

WORTH_COMPILING = 2_000_000  # passes of an inner loop: in Python, about what numba costs to start
_MOST_UNROLLED = 15  # a longer loop is quicker vectorised

_lock = threading.Lock()
_parts: list[tuple[Callable[..., Any], bool]] = []
_spent: dict[Callable[..., Any], int] = {}
_compiled: dict[Callable[..., Any], Callable[..., Any]] = {}


def inlined(function: Function) -> Function:
    """Mark a function that recurrences call at every step. It must be in their file, which keys numba's cache."""
    _parts.append((function, True))
    return function


def called(function: Function) -> Function:
    """The same for one that they seldom call."""
    _parts.append((function, False))
    return function


def size(count: int) -> Size:
    """A small count as a tuple's length, which numba takes as a constant and unrolls by. A large one is empty."""
    return (0,) * count if count <= _MOST_UNROLLED else ()


def run(recurrence: Callable[..., Any], work: int, *arguments: Any) -> Any:
    """Call a recurrence whose inner loop will make about `work` passes."""
    spent = _spent[recurrence] = _spent.get(recurrence, 0) + work
    if spent >= WORTH_COMPILING:
        return (_compiled.get(recurrence) or _compile(recurrence))(*arguments)
    with np.errstate(all="ignore"):
        return recurrence(*arguments)


def _compile(recurrence: Callable[..., Any]) -> Callable[..., Any]:
    import numba
    import numba.extending

    jit: Any = numba.njit
    register: Any = numba.extending.register_jitable
    with _lock:
        while _parts:
            part, inline = _parts.pop()
            register(forceinline=inline, error_model="numpy")(part)
        if recurrence not in _compiled:
            try:
                _compiled[recurrence] = jit(cache=True, nogil=True, error_model="numpy")(recurrence)
            except RuntimeError:  # there is nowhere to write the cache
                _compiled[recurrence] = jit(nogil=True, error_model="numpy")(recurrence)
        return _compiled[recurrence]
