"""What may read the consequences of an assumption. An ATMS needs that assuming more never concludes less."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import assert_never

from educe.language.ir import rulebase as ir
from educe.language.ir.walking import parts

HINT = "Under assumptions, more can only be concluded, never less. Read it in a plain condition."
_UNDOING = {
    ir.Known: "'unknown'",
    ir.Consistent: "a default",
    ir.Aggregate: "an aggregate",
    ir.Members: "a list",
    ir.Measure: "its certainty",
    ir.Undecided: "'undecided'",
    ir.Points: "a score",
    ir.Choice: "an 'if'",
    ir.Lookup: "a hit policy",
}


def breaches(node: ir.Node, attributes: Sequence[ir.Attribute], through: str = "") -> Iterator[str]:
    """How a node reads an assumable's consequences in a way that a further assumption could undo."""
    match node:
        case ir.Read(slot) | ir.Literal(slot):
            if through and attributes[slot].hypothetical:
                yield f"reads {attributes[slot].name}, which may rest on an assumption, through {through}"
            return
        case ir.Unless(condition, exception):
            yield from breaches(condition, attributes, through)
            yield from breaches(exception, attributes, "a default")
            return
        case ir.All() | ir.AtLeast() | ir.Comparison() | ir.Fuzzy() | ir.Degree() | ir.Stored() | ir.Known(_, False):
            pass
        case ir.Constant() | ir.Variable() | ir.Arithmetic() | ir.Call() | ir.Query() | ir.Report() | ir.Applied():
            pass
        case ir.Choice() | ir.Lookup():
            through = through or _UNDOING[type(node)]
        case ir.Known() | ir.Consistent() | ir.Undecided() | ir.Aggregate() | ir.Members() | ir.Measure() | ir.Points():
            through = through or _UNDOING[type(node)]
        case _:
            assert_never(node)
    for part in parts(node):
        yield from breaches(part, attributes, through)
