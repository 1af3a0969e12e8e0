"""A column as an array of numbers, or as codes into its distinct cells, so that each is read only once."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from educe.batch.times import from_stamps
from educe.reading.scalars import exact, plain

Array = NDArray[Any]

_SAMPLE = 256  # rows in which to look for a column's usual texts
_BUCKETS = 4096
_NARROW = 256  # whole numbers that span less than this are their own codes


class Coded(NamedTuple):
    codes: Array
    distinct: list[Any]


Cells = Coded | Array  # the array holds integers, or floats with NaN for none


def cell_at(cells: Cells, row: int) -> Any:
    return cells.distinct[cells.codes[row]] if isinstance(cells, Coded) else cells[row].item()


def taken(cells: Cells, rows: Array) -> Cells:
    return Coded(cells.codes.take(rows), cells.distinct) if isinstance(cells, Coded) else cells.take(rows)


def coded(cells: Cells) -> Coded:
    if isinstance(cells, Coded):
        return cells
    if cells.dtype.kind == "i" and len(cells) and int(cells.max()) - (low := int(cells.min())) < _NARROW:
        return Coded(cells.astype(np.int64) - low, list(range(low, int(cells.max()) + 1)))
    distinct, codes = np.unique(cells, return_inverse=True)
    return Coded(codes, distinct.tolist())


def from_list(items: Sequence[Any]) -> Cells:
    kinds = set(map(type, items))
    if float in kinds and kinds <= {float, type(None)}:
        return np.array(items, np.float64)
    if kinds == {int}:
        with suppress(OverflowError):
            return np.array(items, np.int64)
    keys: Sequence[Any] = items
    if not (kinds <= {str, bool, type(None)} or kinds <= {str, int, float, type(None)}):
        keys = [item if type(item) in (str, int, float) else _key(item) for item in items]
    if kinds >= {int, float}:  # a long whole number is not read as the float that equals it
        keys = [(int, key) if type(key) is int and abs(key) >= 10**15 else key for key in keys]
    distinct = dict(zip(keys, items, strict=True))
    code_of = dict(zip(distinct, range(len(distinct)), strict=True))
    return Coded(np.fromiter(map(code_of.__getitem__, keys), np.intp, len(keys)), list(distinct.values()))


def _key(item: Any) -> tuple[Any, ...]:
    """True equals 1, and a list has no hash. So only lists of texts are known to be alike."""
    return tuple(item) if type(item) is list and set(map(type, item)) <= {str} else (id(item),)


def from_array(array: Array) -> Cells:
    kind = array.dtype.kind
    if isinstance(array, np.ma.MaskedArray) or kind not in "biufUMm" or not len(array):
        return from_list(plain(array))
    if kind == "b":
        return Coded(array.view(np.uint8), [False, True])
    if kind == "U":
        return _texts(np.ascontiguousarray(array))
    if kind == "M" and (cells := from_times(array)):
        return cells
    if kind in "Mm" or (kind == "f" and array.itemsize < 8):
        distinct, codes = np.unique(array, return_inverse=True)
        return exact(distinct).take(codes) if kind == "f" else Coded(codes, plain(distinct))
    return array


def from_times(array: Array, in_utc: bool = False) -> Coded | None:
    moments: Any = from_stamps(array, in_utc)  # which is read as a list is
    return None if moments is None else Coded(np.arange(len(array)), moments)


def _texts(array: Array) -> Coded:
    """Sorting texts is slow. Guess each from a few of its characters, check, and sort only the misses."""
    usual = np.unique(array[:: len(array) // _SAMPLE + 1])
    characters, usual_characters = (a.view(np.uint32).reshape(len(a), -1) for a in (array, usual))
    positions: list[int] = []
    told_apart = 0
    for position in range(characters.shape[1]):
        count = len(np.unique(_hashed(usual_characters, [*positions, position])))
        if count > told_apart:
            positions, told_apart = [*positions, position], count
        if told_apart == len(usual):
            break
    guesses = np.zeros(_BUCKETS, np.intp)
    guesses[_hashed(usual_characters, positions)] = np.arange(len(usual))
    codes = guesses.take(_hashed(characters, positions))
    wrong = usual_characters.take(codes, axis=0) != characters
    if not wrong.any():
        return Coded(codes, usual.tolist())
    missed = wrong.any(axis=1)
    others = coded(array[missed])
    codes[missed] = others.codes + len(usual)
    return Coded(codes, usual.tolist() + others.distinct)


def _hashed(characters: Array, positions: list[int]) -> Array:
    key = characters[:, positions[0]]
    for position in positions[1:]:
        key = key * np.uint32(61) + characters[:, position]
    return key & np.uint32(_BUCKETS - 1)
