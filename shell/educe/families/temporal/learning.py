"""Improves an HMM or a chain by Baum-Welch, from a file of sequences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from educe.families.networks.tables import number
from educe.families.temporal.filtering import Sensor, as_array
from educe.language.check.sheet_rows import SheetReader
from educe.language.ir import rulebase as ir
from educe.language.ir.series import make_series
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.models.temporal import ImpossibleReading, baum_welch
from educe.names import fold

MAX_ROUNDS = 10_000
_SEQUENCE = "sequence"


def learned(
    model: Any, observed: Sequence[ir.Attribute], sensors: Sequence[Sensor], clause: syntax.Clause, sheets: SheetReader
) -> Any:
    """The file has a column for each observed series, a row for each step, and may have a column `sequence`."""
    file, *rounds = clause.values
    if not observed or (rounds and not (1 <= number(rounds[0]) <= MAX_ROUNDS and number(rounds[0]) % 1 == 0)):
        raise Fault(clause.pos, f"learning needs an observed series, and 1 to {MAX_ROUNDS:,} rounds")
    columns = sheets.open(file, [_SEQUENCE, *(attribute.name for attribute in observed)])
    columns.check_no_empty_rows(len(observed))
    positions, which = [columns.need(each.name, file.pos, "") for each in observed], columns.find(_SEQUENCE)
    sequences: dict[str, list[Any]] = {}
    for row in columns.sheet.rows:
        if which is not None and not row[which].text:
            raise Fault(columns.pos(row[which]), "this cell is empty", "Every row names its sequence.")
        sequences.setdefault("" if which is None else fold(row[which].text), []).append(row)
    arrays = []
    for rows in sequences.values():
        readings = (
            [columns.reading(each, row[at]) for row in rows] for each, at in zip(observed, positions, strict=True)
        )
        series = [make_series(each, found, {}, file.pos) for each, found in zip(observed, readings, strict=True)]
        try:
            arrays.append(as_array(sensors, series, 0, len(rows)))
            model.log_likelihood(arrays[-1])
        except ImpossibleReading as error:
            hint = "Learning keeps zeros as they are, so start from probabilities that allow it."
            raise Fault(
                columns.pos(rows[error.step - 1][positions[0]]), "the model holds this reading impossible", hint
            ) from None
    return baum_welch(model, arrays, *(int(number(word)) for word in rounds)).model
