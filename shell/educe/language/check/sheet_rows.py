"""Reads decision tables and facts from CSV files and workbooks."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from educe.errors import Diagnostic, Error, LoadError
from educe.language.check.sheet_cells import ANYTHING, CellReader
from educe.language.check.sheet_times import TimeColumn, find_times
from educe.language.check.statements import FactGroup
from educe.language.ir import rulebase as ir
from educe.language.ir.keys import KeySpellings
from educe.language.ir.values import admit, argument, strength
from educe.language.ir.vocabulary import Vocabulary, signature
from educe.language.sources import MAX_ERRORS, Fault
from educe.language.syntax import tree as syntax
from educe.names import did_you_mean, fold, fold_heading, listed
from educe.reading.headings import nearly_names, with_units
from educe.reading.values import ANY_VALUE, FILE, NUMBER, declared, is_unknown, items, of_kind

if TYPE_CHECKING:
    from educe.reading.sheets import Cell, Sheet

ASIDES = ("note", "notes", "remark", "remarks", "comment", "comments")  # head columns that hold no facts

_CODE = of_kind(ir.CODE)


class Columns:
    """One sheet, with its cells read in the light of their attributes."""

    def __init__(self, vocabulary: Vocabulary, sheet: Sheet, named: Callable[[str], str]) -> None:
        """`named` gives the folded name that a heading stands for."""
        self.vocabulary, self.sheet, self.named = vocabulary, sheet, named
        self.keys = KeySpellings()
        self.times: TimeColumn | None = None
        self._values: dict[object, ir.Value] = {}  # a column has the same text many times
        self.by_heading: dict[str, list[int]] = {}
        for position, cell in enumerate(sheet.headings):
            self.by_heading.setdefault(named(cell.text), []).append(position)

    def pos(self, cell: Cell) -> int:
        return self.vocabulary.rulebase.sources.add_cell(partial(self.sheet.diagnostic, cell))

    def find(self, heading: str) -> int | None:
        found = self.by_heading.get(self.named(heading), [])
        if len(found) > 1 and fold_heading(heading) != fold(heading):  # `from "Rent (EUR)"`, beside a column Rent
            found = [at for at in found if fold(self.sheet.headings[at].text) == fold(heading)] or found
        if len(found) > 1:
            raise Fault(self.pos(self.sheet.headings[found[1]]), f"two columns are headed {heading}", "Rename one.")
        return found[0] if found else None

    def need(self, heading: str, pos: int, mapping: str) -> int:
        if (position := self.find(heading)) is not None:
            return position
        headings = [cell.text for cell in self.sheet.headings if cell.text]
        hint = did_you_mean(heading, headings, f"Its columns are {listed(headings, 'and')}.")
        raise Fault(pos, f"the file has no column {heading}", f"{hint} {mapping}".strip())

    def word(self, attribute: ir.Attribute | None, cell: Cell, text: str, pos: int) -> syntax.Word:
        if (key := (id(attribute), cell.column, cell.value is None, text)) not in self._values:
            wanted = attribute if attribute and attribute.kind else ANY_VALUE
            self._values[key] = self.sheet.value(cell, text.strip(), wanted)
        return syntax.Word(self._values[key], text, pos)

    def cf(self, cell: Cell, text: str = "") -> syntax.Word:
        text = text or cell.text
        return syntax.Word(self.sheet.value(cell, text.strip(), NUMBER), text, self.pos(cell))

    def row(
        self, cells: Sequence[Cell], inputs: Sequence[_Column], outputs: Sequence[_Column], place: int
    ) -> syntax.Row:
        texts = {fold(cells[position].text) for _, position, _ in inputs}
        otherwise = "otherwise" in texts and texts <= {"otherwise", "", *ANYTHING}
        readers = (CellReader(self, attribute, cells[at], place) for attribute, at, _ in inputs)
        tests = None if otherwise else tuple(reader.test(reader.cell.text) for reader in readers)
        results: list[tuple[syntax.Wording | syntax.Bracketed, syntax.Word | None] | None] = []
        for attribute, position, cf_position in outputs:
            wording, cf = CellReader(self, attribute, cells[position], place).result(cells[position].text)
            if cf_position is not None and cells[cf_position].text:
                cf = self.cf(cells[cf_position])
            results.append((wording, cf) if cells[position].text else None)
        if not any(results):
            raise Fault(self.pos(cells[outputs[0][1]]), "this row has no result", "Fill it in, or remove the row.")
        return syntax.Row(tests, tuple(results), self.pos(cells[inputs[0][1]]))

    def say(
        self, group: FactGroup, attribute: ir.Attribute, key: ir.Key, cell: Cell | None, cf: Cell | None, pos: int
    ) -> None:
        """Add one cell's fact. With no cell, the row itself says yes."""
        certainty = strength(self.cf(cf).value, self.pos(cf)) if cf and cf.text else 1.0
        if cell and attribute.item:
            group.extend(
                attribute.slot, key, [self.reading(attribute, cell)], pos, self.times and self.times.of([cell])
            )
            return
        if cell is None:
            group.add(attribute.slot, key, [("yes", certainty)], pos)
            return
        if not is_unknown(cell.text, attribute, FILE):
            pos, texts = self.pos(cell), items(cell.text, attribute)
            words = [self.word(attribute, cell, text, pos) for text in texts]
            values = [admit(attribute, word.value, self.vocabulary.spellings, pos) for word in words]
            group.add(attribute.slot, key, [(value, certainty) for value in values], pos, not texts and certainty > 0)

    def reading(self, series: ir.Attribute, cell: Cell) -> ir.Value | None:
        """One reading of a series, or None for a gap."""
        assert series.item
        if is_unknown(cell.text, series.item, FILE):
            return None
        reading = self.word(series.item, cell, cell.text, 0).value
        try:
            admit(series.item, reading, {})
        except Fault as fault:
            raise Fault(self.pos(cell), fault.message, fault.suggestion) from None
        return reading

    def expect_series(self, series: Sequence[ir.Attribute], used: Collection[int | None]) -> None:
        """Find their times, in a column that is not `used`. With no other column, a gap looks like an empty row."""
        self.times = find_times(self.sheet, used, series, self.pos) if series else None
        for before, after in pairwise(row[0] for row in self.sheet.rows if len(row) <= len(series)):
            if after.line > before.line + 1:
                hint = "Write unknown in it for a gap, or remove it."
                raise Fault(self.pos(after), "the empty row above this one may be a missing reading", hint)

    def argument(self, attribute: ir.Attribute, position: int, cell: Cell) -> ir.Value:
        if not cell.text:
            raise Fault(self.pos(cell), "this cell is empty", "Every argument needs a value.")
        code = position in attribute.codes
        raw = self.sheet.value(cell, cell.text.strip(), _CODE if code else ANY_VALUE)
        return argument(raw, self.vocabulary.spellings, code=code)

    def key(self, attribute: ir.Attribute, cells: Sequence[Cell]) -> ir.Key:
        key = tuple([self.argument(attribute, position, cell) for position, cell in enumerate(cells)])
        if cells:
            names = [cell.text if isinstance(each, str) else each for cell, each in zip(cells, key, strict=True)]
            try:
                self.keys.check(attribute, names, f"row {cells[0].line}")
            except Fault as fault:
                raise Fault(self.pos(cells[0]), fault.message, fault.suggestion) from None
        return ir.pack(key)


_Column = tuple[ir.Attribute | None, int, int | None]  # the attribute, its column, and that of its cf
_Wanted = tuple[ir.Attribute, list[int], int | None, int | None]  # and the columns of its arguments, value and cf


class SheetReader:
    def __init__(
        self, vocabulary: Vocabulary, open_file: Callable[[syntax.Word], tuple[Path, bytes]], faults: list[Fault]
    ) -> None:
        self.vocabulary, self.open_file, self.faults = vocabulary, open_file, faults
        self.diagnostics: list[Diagnostic] = []
        self.loaded: dict[int, set[str]] = {}  # for each attribute, the files that gave it facts

    def attempt(self, pos: int, step: Callable[[], object]) -> bool:
        try:
            step()
        except Fault as fault:
            self.faults.append(fault)
        except LoadError as error:
            self.diagnostics += error.diagnostics
        except Error as error:
            self.faults.append(Fault(pos, str(error)))
        return len(self.faults) + len(self.diagnostics) <= MAX_ERRORS

    def open(self, file: syntax.Word, headings: Collection[str], names: Mapping[str, str] = {}) -> Columns:
        """`names` has the attribute under each heading that is not its name."""
        from educe.reading.sheets import read_sheet

        rulebase = self.vocabulary.rulebase
        plain = with_units(rulebase.attributes[slot] for slot in rulebase.names.values())
        module = rulebase.module_at(file.pos)
        prefixes = [f"{each.name}." for each in module.outwards()] if module else []
        concluded = {f"{each.name}.{name}" for each in module.outwards() for _, name in each.own} if module else set()
        concluded = set(map(fold_heading, concluded))

        def named(heading: str) -> str:
            for prefix in prefixes:  # a module's files head their columns without its name
                folded = fold_heading(prefix + heading)
                if (name := plain.get(folded, folded)).removesuffix("-cf") in concluded:
                    return name
            return plain.get(folded := fold_heading(heading), folded)

        def is_value(heading: str, text: str) -> bool:
            attribute = self.vocabulary.find(wanted.get(named(heading)) or named(heading))
            return bool(attribute and declared(attribute.item or attribute, text))

        wanted = {named(heading): names.get(heading) for heading in headings}
        sheet = read_sheet(*self.open_file(file), lambda text: named(text) in wanted, is_value)
        return Columns(self.vocabulary, sheet, named)

    def table(self, table: syntax.Table) -> syntax.Table:
        """The table with its file's rows, and then its own."""
        rows: list[syntax.Row] = []
        for note in table.notes:
            if note.word == "from":
                before = len(self.faults) + len(self.diagnostics)
                self.attempt(note.pos, partial(self._rows, table, note.values[0], rows))
                if len(self.faults) + len(self.diagnostics) > before:
                    self.vocabulary.excused.update(fold(column.subject.name) for column in table.outputs)
                    return table._replace(rows=(*rows, *table.rows))
        if not rows and not table.rows:
            hint = "Write: CELL, CELL -> VALUE"
            self.faults.append(Fault(table.name.pos, f"table {table.name.text} has no rows", hint))
        return table._replace(rows=(*rows, *table.rows))

    def _rows(self, table: syntax.Table, file: syntax.Word, rows: list[syntax.Row]) -> None:
        both = (*table.inputs, *table.outputs)
        headings = [str(column.heading.value) if column.heading else column.subject.name for column in both]
        columns = self.open(file, headings, {h: each.subject.name for h, each in zip(headings, both, strict=True)})
        found: list[_Column] = []
        for column, heading in zip(both, headings, strict=True):
            name = column.subject.name
            attribute = self.vocabulary.find(name)
            position = columns.need(heading, column.subject.pos, f'To name another, write: {name} from "Heading".')
            cf = columns.find(f"{heading} cf")
            known = attribute if attribute and attribute.declared else None
            found.append((known, position, columns.find("cf") if cf is None else cf))
        inputs, outputs = found[: len(table.inputs)], found[len(table.inputs) :]
        if table.policy and fold(table.policy.text) == "count":  # what is counted need not be a number
            outputs = [(None, at, cf) for _, at, cf in outputs]

        def add(cells: Sequence[Cell]) -> None:
            rows.append(columns.row(cells, inputs, outputs, table.pos))

        all(self.attempt(file.pos, partial(add, cells)) for cells in columns.sheet.rows)

    def facts(self, node: syntax.FactsFrom, group: FactGroup) -> None:
        self.attempt(node.file.pos, partial(self._relation if node.name else self._records, node, group))

    def _relation(self, node: syntax.FactsFrom, group: FactGroup) -> None:
        """One attribute, a row for each fact: its arguments, then its value unless the row means yes."""
        assert node.name
        attribute = self.vocabulary.attribute(node.name.text, node.name.pos)
        labels = attribute.labels
        columns = self.open(node.file, [attribute.name, *labels])
        value = None if attribute.role == ir.ENTITY else columns.find(attribute.name)
        cf = next((at for name in (f"{attribute.name} cf", "cf") if (at := columns.find(name)) is not None), None)
        if attribute.item:
            columns.expect_series([attribute], [value, cf, *map(columns.find, labels)])
        free = [
            at for at in range(len(columns.sheet.headings)) if not columns.times or at not in columns.times.positions
        ]
        distinct = len(set(map(fold_heading, labels))) == len(labels)
        if distinct and all(fold_heading(label) in columns.by_heading for label in labels):
            positions = [columns.need(label, node.file.pos, "") for label in labels]
            rest = [at for at in free if at not in (*positions, value, cf)]
        else:
            rest = [at for at in free if at not in (value, cf)]
            positions, rest = rest[: len(labels)], rest[len(labels) :]
            if len(positions) < len(labels) or (labels and len(rest) > (value is None and attribute.kind != ir.YES_NO)):
                hint = "Head a column with each argument's label, or give just those columns, in order."
                raise Fault(node.file.pos, f"the file's columns do not fit {signature(attribute)}", hint)
        for cell in (columns.sheet.headings[at] for at in rest if value is None and attribute.role != ir.ENTITY):
            if nearly_names(cell.text, attribute.name):  # it may be in another unit, or say no where a row means yes
                hint = f"Head it {attribute.name} or, if it holds something else, give it a name less like that."
                raise Fault(columns.pos(cell), f"the heading {cell.text} nearly names {attribute.name}", hint)
        if value is None and attribute.kind != ir.YES_NO:
            value = rest[0] if len(rest) == 1 else columns.need(attribute.name, node.file.pos, "")
        self._say_all(node.file, columns, [(attribute, positions, value, cf)], group)

    def _records(self, node: syntax.FactsFrom, group: FactGroup) -> None:
        """A column for each attribute, beside columns headed with the labels of their arguments."""
        rulebase = self.vocabulary.rulebase
        named = {fold_heading(name): rulebase.attributes[slot] for name, slot in rulebase.names.items()}
        columns = self.open(node.file, [*named, *(label for a in named.values() for label in a.labels)])
        present = [named[heading] for heading in columns.by_heading if heading in named]
        labels = {fold_heading(label) for a in present if a.role != ir.ENTITY for label in a.labels}
        wanted: list[_Wanted] = []
        for attribute in present:
            if attribute.role != ir.ENTITY and fold_heading(attribute.name) in labels and not attribute.labels:
                continue
            hint = f"{signature(attribute)} needs a column for each argument."
            positions = [columns.need(label, node.file.pos, hint) for label in attribute.labels]
            if len(set(positions)) < len(positions):
                hint = f"Write: fact {attribute.name} from ..."
                raise Fault(node.file.pos, f"{signature(attribute)} has one label twice", hint)
            value = None if attribute.role == ir.ENTITY else columns.find(attribute.name)
            wanted.append((attribute, positions, value, columns.find(f"{attribute.name} cf")))
        used = {at for _, positions, value, cf in wanted for at in (*positions, value, cf)}
        columns.expect_series([attribute for attribute, *_ in wanted if attribute.item], used)
        used.update(columns.times.positions if columns.times else ())
        for position, cell in enumerate(columns.sheet.headings):
            stray = position not in used and fold_heading(cell.text) not in ASIDES
            if stray and any(row[position].text for row in columns.sheet.rows):
                advice = "To read some columns only, write: fact NAME from ..."
                hint = did_you_mean(fold_heading(cell.text), named, advice)
                self.faults.append(Fault(columns.pos(cell), f"no attribute is named {cell.text}", hint))
        self._say_all(node.file, columns, wanted, group)

    def _say_all(self, file: syntax.Word, columns: Columns, wanted: Sequence[_Wanted], group: FactGroup) -> None:
        for attribute, *_ in wanted:
            self.loaded.setdefault(attribute.slot, set()).add(Path(str(file.value)).name)

        def say(cells: Sequence[Cell]) -> None:
            pos = columns.pos(cells[0])
            for attribute, positions, value, cf in wanted:
                cell, cf_cell = (None if at is None else cells[at] for at in (value, cf))
                columns.say(
                    group, attribute, columns.key(attribute, [cells[at] for at in positions]), cell, cf_cell, pos
                )

        all(self.attempt(0, partial(say, cells)) for cells in columns.sheet.rows)
