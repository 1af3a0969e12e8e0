"""Checks on the numbers that a model is made of, and on its readings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from educe.models.network import Array, ModelError, Network, Node

Codes = NDArray[np.int32 | np.int64]

LARGEST = 1e100  # so that squares stay finite


def frozen(values: ArrayLike) -> Array:
    array = np.array(values, dtype=np.float64, order="C")
    array.flags.writeable = False
    return array


def numbers(name: str, values: ArrayLike, *shape: int | None) -> Array:
    """A read-only array of finite numbers. An axis given as None may have any length but 0."""
    try:
        array = frozen(values)
    except (TypeError, ValueError, OverflowError):
        raise ModelError(f"{name} is not an array of numbers with rows of one length", name) from None
    if array.ndim != len(shape) or any(need not in (None, has) for has, need in zip(array.shape, shape, strict=True)):
        raise ModelError(f"{name} is {_shape(array.shape)}, but must be {_shape(shape)}", name)
    if not array.size:
        raise ModelError(f"{name} is empty", name)
    if not (np.abs(array) <= LARGEST).all():
        raise ModelError(f"{name} holds a number that is not finite, or is beyond {LARGEST:g}", name)
    return array


def _shape(shape: Sequence[int | None]) -> str:
    lengths = ["N" if length is None else str(length) for length in shape]
    return " by ".join(lengths) if len(shape) > 1 else f"a list of {lengths[0]}" if shape else "one number"


def names(given: Sequence[str], count: int) -> tuple[str, ...]:
    """The names given, or else the codes."""
    return tuple(given) or tuple(map(str, range(count)))


def distributions(name: str, values: ArrayLike, outcomes: Sequence[str], states: Sequence[str] = ()) -> Array:
    """A distribution over the outcomes, or one for each state, checked as a network's table is."""
    given = [Node("the state", "decision", tuple(states))] if states else []
    node = Node(name, states=tuple(outcomes), parents=tuple(each.name for each in given), table=values)
    return np.asarray(Network([*given, node])[name].table)


def codes(readings: ArrayLike, counts: int | tuple[int, ...], before: int) -> Codes:
    """Readings that are codes below `counts`, or -1. A tuple has a count for each column."""
    series = _series(readings, len(counts) if isinstance(counts, tuple) else None)
    plain = series.dtype.kind != "f" and series.size and series.min() >= -1 and series.max() < np.min(counts)
    if not plain:
        right = (series >= -1) & (series < np.array(counts)) & (series == np.floor(series))
        _refuse(series, ~right, before, "is neither one of the model's codes nor -1, for a gap")
    stored = series.dtype == np.int32  # as a knowledge base holds them; a long series is slow to widen
    return np.require(series, np.int32 if stored else np.int64, ["C", "W"])


def measurements(readings: ArrayLike, columns: int | None, before: int) -> Array:
    """Readings that are numbers, or NaN."""
    series: Array = np.require(_series(readings, columns), np.float64, ["C", "W"])
    _refuse(series, np.abs(series) > LARGEST, before, f"is beyond {LARGEST:g}")
    return series


def _series(readings: ArrayLike, columns: int | None) -> NDArray[Any]:
    if isinstance(readings, np.ma.MaskedArray):
        raise ModelError("the readings are a masked array: fill its gaps with -1 for codes, or NaN for numbers")
    try:
        series = np.asarray(readings)
        if series.dtype.kind not in "iuf":
            series = series.astype(np.float64, casting="unsafe" if series.dtype.kind == "O" else "safe")
    except (TypeError, ValueError, OverflowError):
        raise ModelError("the readings are not an array of numbers with rows of one length") from None
    if columns is not None and series.ndim == 1 and (columns == 1 or not series.size):
        series = series.reshape(len(series), columns)
    elif columns is None and series.shape[1:] == (1,):  # as hmmlearn has them
        series = np.ascontiguousarray(series[:, 0])
    shape = (None,) if columns is None else (None, columns)
    if series.ndim != len(shape) or series.shape[1:] != shape[1:]:
        raise ModelError(f"the readings are {_shape(series.shape)}, but must be {_shape(shape)}")
    return series


def _refuse(series: NDArray[Any], wrong: NDArray[np.bool_], before: int, fault: str) -> None:
    if wrong.any():
        first = tuple(np.argwhere(wrong)[0])
        raise ModelError(f"reading {before + first[0] + 1} holds {series[first]:g}, which {fault}")
