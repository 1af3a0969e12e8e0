"""A decision table as one rule a row."""

from __future__ import annotations

from collections.abc import Iterator

from educe.language.sources import Fault
from educe.language.syntax import tree as syntax


def row_rules(table: syntax.Table, faults: list[Fault]) -> Iterator[tuple[syntax.Row, syntax.Rule]]:
    """An `otherwise` row's rule asks only that the inputs be known; the checker adds that no row matches."""
    inputs = [column.subject for column in table.inputs]
    had_otherwise = False
    for number, row in enumerate(table.rows, 1):
        if fault := _misfit(table, row, had_otherwise):
            faults.append(fault)
            continue
        tests: list[syntax.Node] = []
        if row.cells is None:
            had_otherwise = True
            tests += (syntax.Prefix("known", subject, subject.pos) for subject in inputs)
        for subject, cell in zip(inputs, row.cells or (), strict=False):
            if isinstance(cell, syntax.Bounds):
                tests += (syntax.Comparison(operator, subject, limit, cell.pos) for operator, limit in cell.tests)
            else:
                tests.append(syntax.Is(subject, cell, cell.value.pos))
        conclusions = tuple(
            syntax.Claim(syntax.Is(column.subject, result[0], result[0].value.pos), result[1])
            for column, result in zip(table.outputs, row.results, strict=True)
            if result
        )
        name = "otherwise" if row.cells is None else f"row {number}"
        premise = syntax.Junction("and", tuple(tests), row.pos)
        yield row, syntax.Rule(syntax.Word(name, name, row.pos), table.notes, premise, conclusions, row.pos)


def _misfit(table: syntax.Table, row: syntax.Row, had_otherwise: bool) -> Fault | None:
    if row.cells is None and had_otherwise:
        return Fault(row.pos, f"table {table.name.text} has 'otherwise' twice", "Keep one.")
    for what, cells, columns in (("cell", row.cells, table.inputs), ("result", row.results, table.outputs)):
        if cells is not None and len(cells) != len(columns):
            names = ", ".join(column.subject.name for column in columns)
            hint = f"Give one for each of: {names}." + (" 'any' matches everything." if what == "cell" else "")
            message = f"this row has {len(cells)} {what}{'' if len(cells) == 1 else 's'}, not {len(columns)}"
            return Fault(row.pos, message, hint)
    for cell in row.cells or ():
        if isinstance(cell, syntax.Bounds) and len(cell.tests) == 2:
            (_, low), (_, high) = cell.tests
            if isinstance(low.value, int | float) and isinstance(high.value, int | float) and low.value > high.value:
                return Fault(cell.pos, "this range is empty", f"Write {high.text}..{low.text}.")
    return None
