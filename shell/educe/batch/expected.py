"""Compares a column of expected answers with what the knowledge base concludes."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from educe.batch.cells import Array, Coded, coded
from educe.batch.frames import Frame
from educe.batch.headings import ColumnRoles
from educe.batch.inputs import Input, find_inputs
from educe.batch.outputs import ResultColumn, Shown, find_outputs, written
from educe.calculus.arithmetic import close, is_number
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.language.ir import rulebase as ir


class Expectation(NamedTuple):
    expected: Input
    output: Shown

    def compare(self, base: Base, errors: dict[int, str]) -> ResultColumn:
        """Whether each row came to its expected answer; unknown where it has none. A bad cell is an error."""
        wanted, concluded = self.expected, self.output.columns[0]
        length = len(coded(concluded.cells).codes)
        found = Input(wanted.attribute, wanted.key, wanted.heading, concluded.cells, None)
        bad = np.zeros(length, bool)
        wanted.read(bad)
        found.read(bad.copy())
        column = ResultColumn(f"{concluded.name} agrees", length, numeric=False)
        column.cells = _agreement(coded(wanted.values), coded(found.values))
        for row in np.flatnonzero(bad).tolist():
            column.cells.codes[row] = 0
            if fault := wanted.give(Case(base), row):
                errors[row] = f"{errors[row]}; {fault}" if row in errors else fault
        return column


def _agreement(wanted: Coded, found: Coded) -> Coded:
    width = len(found.distinct)
    pairs = coded(wanted.codes.astype(np.int64) * width + found.codes)
    verdicts = [_verdict(wanted.distinct[pair // width], found.distinct[pair % width]) for pair in pairs.distinct]
    codes: Array = np.array(verdicts, np.intp).take(pairs.codes)
    return Coded(codes, [None, False, True])


def _verdict(wanted: Any, found: Any) -> int:
    if wanted is None or wanted != wanted:
        return 0
    return 1 + bool(close(wanted, found) if is_number(wanted) and is_number(found) else wanted == found)


def find_expectations(base: Base, frame: Frame, roles: ColumnRoles, per: int = 0) -> list[Expectation]:
    expectations = []
    for (slot, key), expected in find_inputs(base, frame, roles, roles.expected).items():
        attribute = base.attributes[slot]
        name = written(attribute, () if per else ir.unpack(key), {**base.rulebase.spellings, **roles.spellings})
        expectations.append(Expectation(expected, find_outputs(base, [name], frame.length, per)[0]))
    return expectations
