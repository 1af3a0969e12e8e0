"""Sorts rows into numbered heaps on disk, so that a file in any order is regrouped in little memory."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from contextlib import AbstractContextManager
from tempfile import TemporaryFile

import numpy as np
import polars as pl

from educe.batch.cells import Array
from educe.batch.files.parts import Column, listed


def _taken(column: Column, rows: Array) -> Column:
    return [column[row] for row in rows.tolist()] if isinstance(column, list) else column.gather(rows)


def _joined(pieces: Sequence[Column]) -> Column:
    series = [piece for piece in pieces if isinstance(piece, pl.Series)]
    if len(series) == len(pieces) and len({piece.dtype for piece in series}) == 1:
        return pl.concat(series, rechunk=True)
    return [cell for piece in pieces for cell in listed(piece)]


class Spool(AbstractContextManager["Spool"]):
    """Its file has no name, so no other program can write what is unpickled from it."""

    def __init__(self, width: int) -> None:
        self._width, self._file = width, TemporaryFile()  # noqa: SIM115
        self._offsets: dict[int, list[int]] = {}

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, heaps: Array, numbers: Array, columns: Sequence[Column]) -> None:
        """Each row has its heap, and a number of its own. All rows are added before any is taken."""
        order = np.argsort(heaps, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(heaps.take(order))) + 1) if len(order) else ():
            self._offsets.setdefault(int(heaps[rows[0]]), []).append(self._file.tell())
            pickle.dump((numbers.take(rows), [_taken(column, rows) for column in columns]), self._file)

    def take(self, heap: int) -> tuple[Array, list[Column]]:
        """Its rows, in the order of their numbers."""
        pieces = []
        for offset in self._offsets.get(heap, ()):
            self._file.seek(offset)
            pieces.append(pickle.load(self._file))
        if not pieces:
            return np.zeros(0, np.intp), [pl.Series(dtype=pl.String) for _ in range(self._width)]
        numbers = np.concatenate([numbers for numbers, _ in pieces])
        columns = list(map(_joined, zip(*(columns for _, columns in pieces), strict=True)))
        if (numbers[1:] > numbers[:-1]).all():
            return numbers, columns
        order = np.argsort(numbers)
        return numbers.take(order), [_taken(column, order) for column in columns]
