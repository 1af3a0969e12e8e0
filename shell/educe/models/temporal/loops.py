"""Runs a recurrence as Python until one job has enough work to pay for numba, and compiled from then on."""

from __future__ import annotations

import threading
from collections.abc import Callable
from time import monotonic
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Size = tuple[int, ...]

WORTH_COMPILING = 3_000_000  # passes of an inner loop in one call: in Python, about what numba costs to start
_MANY_CALLS = 4  # times as many, over a job of short calls: about what it costs to compile with no cache
_LIGHT = 0.1  # and for a light recurrence
_PAUSE = 1.0  # seconds without a call that end a job, so that short jobs never add up to a wait
_SHORT = 0.03  # of WORTH_COMPILING. A longer call is a wait in itself, so those add up across jobs
_MOST_UNROLLED = 15  # a longer loop is quicker vectorised

_lock = threading.Lock()
_parts: list[tuple[Callable[..., Any], bool]] = []
_spent: dict[object, int] = {}  # by short calls, in this job
_waited: dict[object, int] = {}  # by longer ones, ever
_ended = 0.0  # when the last call did
_ready: set[object] = set()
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


def run(recurrence: Callable[..., Any], work: int, *arguments: Any, light: bool = False) -> Any:
    """Call a recurrence whose inner loop will make about `work` passes.

    A `light` one follows others over the same series, and compiles in a moment once numba has started.
    """
    global _ended
    # numba compiles again for each size and each type of array.
    form = recurrence, *[_kind(each) for each in arguments if type(each) in (tuple, np.ndarray)]
    if monotonic() - _ended > _PAUSE:
        _spent.clear()
    try:
        if form not in _ready:
            tally = _spent if work < WORTH_COMPILING * _SHORT else _waited
            tally[form] = tally.get(form, 0) + work
            spent = _spent.get(form, 0) + _waited.get(form, 0)
            least = WORTH_COMPILING * (_LIGHT if light and _ready else _MANY_CALLS)
            if work < WORTH_COMPILING and spent < least:
                with np.errstate(all="ignore"):
                    return recurrence(*arguments)
        result = (_compiled.get(recurrence) or _compile(recurrence))(*arguments)
        _ready.add(form)
        return result
    finally:
        _ended = monotonic()


def _kind(argument: Any) -> object:
    return argument if type(argument) is tuple else (argument.dtype, argument.flags.writeable)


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
