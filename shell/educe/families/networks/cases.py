"""Reads the file of cases that a network learns from."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING
from unicodedata import normalize

import numpy as np

from educe.calculus.arithmetic import show
from educe.language.check.sheet_rows import ASIDES, Columns
from educe.language.ir import rulebase as ir
from educe.language.ir.values import spell
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.models.expectation import is_known
from educe.models.network import Network, Node, row_error
from educe.names import as_seen, did_you_mean, fold, listed
from educe.reading.values import ANY_VALUE, FILE, TRUTHS, declared, is_unknown

if TYPE_CHECKING:
    from educe.reading.sheets import Cell

MAX_STATES = 1000  # that are taken from a column
_NOTED = 20  # of a column's rare values, that are looked at
_NUMBER = re.compile(r"[-+]?[0-9.,]+")
_NUMERAL = re.compile(r"[-+\u2212]?[0-9.,][0-9., ]*(?:[eE][-+]?[0-9]+)?")
_FEW, _MANY = 5, 12  # different numbers that are always states, and past which they never are
_NARROW = 1e-4  # a row's standard deviation, as a share of its column's
_MEASUREMENT = ir.Attribute(0, "a measurement", ir.NUMBER, 0)


class Cases:
    """A node's states are its attribute's values if that is declared, and else what its column holds."""

    def __init__(self, columns: Columns) -> None:
        self.columns, self.vocabulary = columns, columns.vocabulary
        self.codes: dict[str, list[int] | list[float]] = {}

    def others(self, taken: Iterable[str]) -> list[syntax.Word]:
        """A name for each further column that is not empty, and holds no mere remarks."""
        skipped = {"", *ASIDES, *map(self.columns.named, taken)}
        sheet = self.columns.sheet
        cells = [
            cell
            for position, cell in enumerate(sheet.headings)
            if self.columns.named(cell.text) not in skipped and any(row[position].text for row in sheet.rows)
        ]
        names = ["-".join(as_seen(cell.text).strip("?:*").split()) for cell in cells]
        return [syntax.Word(name, name, self.columns.pos(cell)) for name, cell in zip(names, cells, strict=True)]

    def has(self, name: str) -> bool:
        return self.columns.named(name) in self.columns.by_heading

    @property
    def have_gaps(self) -> bool:
        return any(each == -1 if type(each) is int else math.isnan(each) for c in self.codes.values() for each in c)

    def read(self, node: Node, pos: int, childless: bool, fed_from: str) -> Node:
        """Note a node's column, and return the node with its states. A measurement has none."""
        position = self.columns.need(node.name, pos, "")
        cells = {row[position].text: row[position] for row in reversed(self.columns.sheet.rows)}
        attribute = self.vocabulary.find(node.name)
        attribute = attribute if attribute and attribute.declared else None
        feeding = self.vocabulary.find(fed_from) or attribute
        if node.measured or (childless and not node.states and self._is_measured(feeding, position, cells)):
            numbers = {text: self._number(feeding, cell) for text, cell in reversed(cells.items())}
            self.codes[node.name] = [numbers[row[position].text] for row in self.columns.sheet.rows]
            return node
        states = node.states
        if not states and attribute:
            values = ("yes", "no") if attribute.kind == ir.YES_NO else attribute.values
            states = tuple(spell(value, self.vocabulary.spellings) for value in values)
        if not states:
            names = (self._name(cell) for text, cell in cells.items() if not is_unknown(text, ANY_VALUE, FILE))
            found = {fold(name): name for name in names}
            if not 0 < len(found) <= MAX_STATES:
                message = f"the column {node.name} holds {len(found):,} different values, not 1 to {MAX_STATES:,}"
                raise Fault(pos, message, "Leave it out, or put its values in bands.")
            states = tuple(found[name] for name in sorted(found))
            self._note_strays(node, position)
        named = ir.Attribute(0, node.name, ir.ONE_OF, pos)
        named.values = tuple(map(fold, states))
        codes = {text: self._code(named, cell) for text, cell in reversed(cells.items())}
        self.codes[node.name] = [codes[row[position].text] for row in self.columns.sheet.rows]
        return node._replace(states=states)

    def _is_measured(self, attribute: ir.Attribute | None, position: int, cells: dict[str, Cell]) -> bool:
        """By its attribute's type. With none, by whether the column holds numbers that seldom repeat."""
        if attribute and attribute.kind not in ("", ir.OPEN):
            return attribute.kind == ir.NUMBER
        known = {text: cell for text, cell in cells.items() if not is_unknown(text, ANY_VALUE, FILE)}
        others = sum(not _NUMERAL.fullmatch(text) for text in known)
        if others:  # among many numbers, a stray word is an error in a measurement
            return len(known) - others > _MANY * others
        values = {self.columns.word(None, cell, text, 0).value for text, cell in known.items()}
        numbers = [value for value in values if isinstance(value, int | float)]
        count = sum(row[position].text in known for row in self.columns.sheet.rows)
        if len(numbers) < len(values) or len(numbers) <= max(min(_MANY, count / 2), _FEW):
            return False
        if all(each % 1 == 0 for each in numbers):
            heading = self.columns.sheet.headings[position]
            message = f"the whole numbers of {heading.text} are taken as measurements, not as states"
            hint = "Declare it as a number, or as one of its values."
            self.vocabulary.rulebase.notes.append(self.columns.sheet.diagnostic(heading, message, hint))
        return True

    def _number(self, attribute: ir.Attribute | None, cell: Cell) -> float:
        wanted = attribute if attribute and attribute.kind == ir.NUMBER else _MEASUREMENT
        if is_unknown(cell.text, wanted, FILE):
            return math.nan
        value = self.columns.word(wanted, cell, cell.text, 0).value
        if not isinstance(value, int | float):
            raise Fault(self.columns.pos(cell), f"a measurement is a number, and {cell.text} is not")
        return float(value)

    def note_narrow(self, network: Network, name: str, pos: int) -> None:
        """Warn of a learned row whose cases are all alike, since it then rules out every other number."""
        node, spread = network[name], np.nanstd(self.codes[name])
        for row in np.argwhere(np.asarray(node.gaussian)[..., 1] < _NARROW * spread)[:1]:
            fault = "has next to no spread in its cases, so any other number rules it out"
            message = str(row_error(node, [network[each] for each in node.parents], row, fault))
            rulebase = self.vocabulary.rulebase
            rulebase.notes.append(rulebase.sources.diagnostic(pos, message, "Add cases, or write its Gaussians."))

    def note_unseen(self, network: Network, name: str, pos: int) -> None:
        """Warn of a learned row that no case falls in, since its numbers then rest on nothing."""
        node, known = network[name], is_known(np.asarray(self.codes[name]))
        parents = [network[each] for each in node.parents]
        unseen = np.ones([len(each.states) for each in parents], bool)
        for row in {*zip(*(np.asarray(self.codes[each])[known].tolist() for each in node.parents), strict=True)}:
            unseen[tuple(slice(None) if state < 0 else state for state in row)] = False  # a gap may be any state
        if parents and (count := int(unseen.sum())):
            gets = "the Gaussian of the whole column" if node.measured else "equal chances"
            message = str(row_error(node, parents, np.argwhere(unseen)[0], f"has no cases, so it gets {gets}"))
            hint = f"{count:,} of its {unseen.size:,} rows have none. " * (count > 1) + "Add cases, or write its table."
            self.vocabulary.rulebase.notes.append(self.vocabulary.rulebase.sources.diagnostic(pos, message, hint))

    def _name(self, cell: Cell) -> str:
        """A number is the same state however it is written."""
        value = self.columns.word(None, cell, cell.text, 0).value
        return " ".join(value.split()) if isinstance(value, str) else show(value)

    def _note_strays(self, node: Node, position: int) -> None:
        """Warn of a value that one case has, and that looks like a slip: any value at all would become a state."""
        column = (row[position] for row in self.columns.sheet.rows)
        cells = [cell for cell in column if not is_unknown(cell.text, ANY_VALUE, FILE)]
        counts = Counter(cell.text for cell in cells)
        numeric = 2 * sum(count for text, count in counts.items() if _NUMBER.fullmatch(text)) > len(cells)
        common = [text for text, count in counts.items() if count > 1]
        for cell in [cell for cell in cells if counts[cell.text] == 1 and not _NUMBER.fullmatch(cell.text)][:_NOTED]:
            hint = did_you_mean(normalize("NFKC", cell.text), common)
            if fold(self._name(cell)) in map(fold, common):
                continue
            if hint or numeric or not any(map(str.isalnum, cell.text)):
                message = f"only this case has {cell.text}, which becomes a state of {node.name}"
                self.vocabulary.rulebase.notes.append(self.columns.sheet.diagnostic(cell, message, hint))

    def _code(self, node: ir.Attribute, cell: Cell) -> int:
        """A cell's place among the node's states, or -1 if it is missing."""
        text, name = fold(cell.text), fold(self._name(cell))
        loosely = declared(node, cell.text) if any(map(str.isalpha, text)) else None  # so that -1 is never 1
        for value in (text, name, loosely, TRUTHS.get(name)):
            if value in node.values:
                return node.values.index(value)
        if is_unknown(text, node, FILE):
            return -1
        hint = f"It has {listed(list(map(str, node.values)), 'and')}."
        raise Fault(self.columns.pos(cell), f"{node.name} has no state {cell.text}", hint)
