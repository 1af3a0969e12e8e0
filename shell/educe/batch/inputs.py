"""Reads the cells of the columns that give facts."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from functools import cache
from typing import Any, cast

import numpy as np

from educe.batch import times
from educe.batch.cells import Array, Cells, Coded, cell_at, coded
from educe.batch.frames import Frame
from educe.batch.headings import ColumnRoles, Place
from educe.batch.values import EXACT
from educe.calculus.arithmetic import is_number, show
from educe.consultation import periods
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.consultation.facts import answer_of
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.values import strength
from educe.language.sources import Fault
from educe.names import BLANKS
from educe.reading.conventions import Conventions, Signs, signs
from educe.reading.scalars import plain
from educe.reading.values import FILE, NUMBER, ValueType, has_conventions, is_unknown, items, read_value

_LISTED = (ir.YES_NO, ir.ONE_OF, ir.SCALE, ir.ANY_OF)


class Input:
    """One attribute's column, with that of its CFs.

    `values` holds numbers as they came. Otherwise it has codes for None or for a CF (yes/no), a set of
    values (`any of`) or a value. It means nothing in the rows that `read` marks in `fallback`.
    """

    values: Cells
    cfs: Array | None = None
    todays: tuple[date, date] | None = None  # the earliest and latest in any row, if its range has such an end
    whole_to = np.inf  # as for `Numbers`
    denies = False  # some CF is negative
    conventions = cf_conventions = Conventions(point=True)

    def __init__(self, attribute: ir.Attribute, key: ir.Key, heading: str, cells: Cells, cf: Cells | None) -> None:
        self.attribute, self.key, self.heading = attribute, key, heading
        self.cells, self.cf_cells = cells, cf
        self.spellings: dict[str, str] = {}  # of the heading's arguments
        self._answers: dict[int | None, Any] = {}  # by the code of a cell

    @property
    def is_self_contained(self) -> bool:
        """Only the rules that read it can notice it. Another column may spell a name or a text, or set `today`."""
        return self.key == () and self.attribute.kind in (*_LISTED, ir.NUMBER)

    def give(self, case: Case, row: int, instance: ir.Value | None = None, unknowns: bool = True) -> str:
        """Give one row's fact to a case, or say what is wrong with it.

        Without `unknowns`, an unknown is given only where it replaces one of the knowledge base's facts.
        """
        key = self.key if instance is None else instance
        for folded, written in self.spellings.items():
            case.spellings.setdefault(folded, written)
        try:
            slot, answer = self.attribute.slot, self._answer(case, row)
            if slot in case.base.relative_dates:
                periods.check(case, [ir.Fact(slot, key, answer)])
            if answer or unknowns or (slot, key) in case.base.stated:
                case.give(slot, key, answer)
        except Error as error:
            return f"column {self.heading}: {error}"
        except Fault as fault:
            return f"column {self.heading}: {fault.message}. {fault.suggestion}".rstrip()
        return ""

    def _answer(self, case: Case, row: int) -> Any:
        cells = self.cells
        # A listed value reads alike in every row. Any other name leaves its spelling in the case.
        shared = self.attribute.kind in _LISTED and self.cf_cells is None
        code = cells.codes.item(row) if shared and isinstance(cells, Coded) else None
        if (answer := self._answers.get(code)) is None:
            value = _meaning(self.attribute, cell_at(cells, row), self.conventions)
            cf = 1.0 if self.cf_cells is None else _certainty(cell_at(self.cf_cells, row), self.cf_conventions)
            answer = answer_of(self.attribute, value, cf, case.spellings)
            if code is not None:
                self._answers[code] = answer
        return answer

    def read(self, fallback: Array) -> None:
        """Convert the cells, and mark the rows whose cells are bad or unusual."""
        if self.attribute.kind in ir.DATED:
            self.values = self._dates(fallback)
        elif self.attribute.kind != ir.NUMBER:
            self.values = self._admitted(fallback)
        else:
            self.values = self._numbers(fallback)
        if self.cf_cells is not None:
            self._read_cfs(self.cf_cells, fallback)

    def _numbers(self, fallback: Array) -> Array:
        numbers = _floats(self._admitted(fallback)) if isinstance(self.cells, Coded) else self.cells
        low, high = self.attribute.limits or (-EXACT, EXACT)
        low, high = max(low, 1 - EXACT), min(high, EXACT - 1)
        least, most = (float(end.reduce(numbers)) if len(numbers) else 0.0 for end in (np.fmin, np.fmax))
        if least < low or most > high:
            fallback |= (_floats(numbers) < low) | (_floats(numbers) > high)
        if numbers.dtype.kind != "f":
            self.whole_to = max(-least, most)
        return numbers

    def _dates(self, fallback: Array) -> Coded:
        attribute, (codes, distinct) = self.attribute, coded(self.cells)
        if not isinstance(distinct, times.Moments):
            codes, distinct = self._admitted(fallback)
        if (moments := times.from_labels(distinct)) is None:  # none at all, or some with a zone and some with none
            fallback |= self.todays is not None and any(distinct)
            return Coded(codes, distinct)
        earliest, latest = self.todays or (None, None)
        first, last = attribute.period or (None, None)
        fits = moments.within(first or latest, last or earliest)
        if attribute.kind == ir.DATE:
            fits &= moments.ticks % times.DAY == 0
        fallback |= (~fits & ~np.isnan(moments.ticks)).take(codes)
        family = times.DATE if attribute.kind == ir.DATE else moments.family or times.TIME
        return Coded(codes, cast(Any, times.Moments(moments.ticks, family)))

    def _read_cfs(self, cells: Cells, fallback: Array) -> None:
        if isinstance(cells, Coded):
            cells = Coded(cells.codes, [_strength(cell, self.cf_conventions) for cell in cells.distinct])
        cfs = _floats(cells)
        if not -1.0 <= (lowest := cfs.min(initial=1.0)) <= cfs.max(initial=1.0) <= 1.0:
            fallback |= abs(cfs) > 1.0
            cfs = np.fmax(np.fmin(cfs, 1.0), -1.0)  # NaN becomes 1
            lowest = cfs.min()
        self.cfs, self.denies = cfs, bool(lowest < 0.0)

    def _admitted(self, fallback: Array) -> Coded:
        codes, distinct = coded(self.cells)
        values, unusual = [], np.zeros(len(distinct), bool)
        for code, cell in enumerate(distinct):
            value, unusual[code] = None, True
            if not isinstance(cell, Mapping | tuple):  # these carry CFs of their own
                with suppress(Fault):
                    value, unusual[code] = self._admit(cell), False
            values.append(value)
        if unusual.any():
            fallback |= unusual.take(codes)
        return Coded(codes, values)

    def _admit(self, cell: Any) -> Any:
        answer = answer_of(self.attribute, _meaning(self.attribute, cell, self.conventions), 1.0, {})
        if not answer or self.attribute.kind == ir.YES_NO:
            return answer or None
        return {value for value, cf in answer if cf > 0} if self.attribute.members else answer[0][0]


def _floats(cells: Cells) -> Array:
    if isinstance(cells, Coded):
        return np.array(cells.distinct, np.float64).take(cells.codes)
    return cells.astype(np.float64, copy=False)


def _meaning(wanted: ValueType, cell: Any, conventions: Conventions) -> Any:
    """A cell as `tell` takes it."""
    if isinstance(cell, np.ndarray | np.generic):
        cell = plain(cell)
    if not isinstance(cell, str):
        if isinstance(cell, float | date) and cell != cell:  # NaN, or pandas' NaT
            return None
        is_truth = wanted.kind == ir.YES_NO and is_number(cell) and show(cell) in ("0", "1")
        return read_value(show(cell), wanted, FILE) if is_truth else cell
    if is_unknown(text := cell.strip(BLANKS), wanted, FILE):
        return None
    try:
        values = [read_value(item, wanted, FILE, conventions) for item in items(text, wanted)]
    except Error as error:
        raise Fault(0, str(error).rstrip(".")) from None
    return values if wanted.kind == ir.ANY_OF else values[0]


def _certainty(cell: Any, conventions: Conventions) -> Any:
    cf = _meaning(NUMBER, cell, conventions)
    return 1.0 if cf is None else cf


def _strength(cell: Any, conventions: Conventions) -> float:
    """Infinite if the cell is no CF."""
    try:
        return strength(_certainty(cell, conventions))
    except Fault:
        return np.inf


def note_todays(base: Base, inputs: Mapping[Place, Input], length: int) -> bool:
    """Tell the columns whose ranges end at `today` what that may be. Says whether the base's own facts suit all."""
    days = [periods.today_of(blank := Case(base))]
    if column := inputs.get((base.rulebase.names["today"], ())):
        column.read(np.zeros(length, bool))
        if isinstance(moments := coded(column.values).distinct, times.Moments):
            whole = column.cfs is None and not np.isnan(moments.ticks).any()
            distinct = times.Moments(np.unique(moments.ticks), times.DATE)
            days = [*filter(None, distinct), *([] if whole else days)] or days
    for column in inputs.values():
        if column.attribute.slot in base.relative_dates:
            column.todays = min(days), max(days)
    return not any(any(periods.outside(blank, base.rulebase.facts, day)) for day in (min(days), max(days)))


def find_inputs(base: Base, frame: Frame, roles: ColumnRoles, places: Mapping[Place, int]) -> dict[Place, Input]:
    """The columns at `places`, which are those of the inputs or of the expected answers."""
    types = roles.types(base)
    read = [at for at, wanted in types.items() if has_conventions(wanted)]

    @cache
    def signs_in(position: int, kind: str) -> Signs:
        cells = frame.cells(position)
        texts = cells.distinct if isinstance(cells, Coded) else ()
        return signs((text.strip(BLANKS) for text in texts if isinstance(text, str)), kind)

    inputs = {}
    today = base.rulebase.names.get("today") if base.relative_dates else None
    for place, position in sorted(places.items(), key=lambda item: item[0][0] != today):  # others are held to it
        cf = frame.cells(roles.cfs[place]) if place in roles.cfs else None
        heading, cells = frame.headings[position], frame.cells(position)
        inputs[place] = column = Input(base.attributes[place[0]], place[1], heading, cells, cf)
        column.spellings = {a: roles.spellings[a] for a in ir.unpack(place[1]) if a in roles.spellings}
        column.conventions = Conventions(signs_in, position, read, point=True)
        column.cf_conventions = column.conventions._replace(column=roles.cfs.get(place, position))
    return inputs
