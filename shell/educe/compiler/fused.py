"""One function for each stretch of the plan whose attributes have no arguments and are in no loop.

A first run of their rules needs no truth maintenance: each attribute is worked out once, in the order of the plan,
with its cell in a local variable. The groups between the stretches, and all later changes, go through the JTMS.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from educe.calculus.certainty import NEARLY, NOTHING, STEEP, in_doubt
from educe.compiler.clauses import contribution, fallible, premise
from educe.compiler.code import Code, Function
from educe.compiler.context import Context
from educe.compiler.joins import Join
from educe.compiler.ordering import SMALL
from educe.compiler.procedure import Procedure
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts, head, walk

if TYPE_CHECKING:
    from educe.compiler.program import Program


class Stretch(NamedTuple):
    run: Function  # `run(store, given)` fills in cells that are blank. It gives up, with False, at the first conflict
    slots: Sequence[int]
    reads: frozenset[int]
    followed: Sequence[int]  # those of its slots that rules outside any stretch read


class Fusion:
    """The stretches, and what is left of the plan around them."""

    def __init__(self, program: Program) -> None:
        attributes, rulebase = program.attributes, program.rulebase
        groups = [group for group in rulebase.groups if attributes[group.slots[0]].role != ir.ABDUCED]
        parts = [
            [program.procedure(group.slots[0]) for group in part]
            for fusible, part in groupby(groups, lambda g: g.kind == ir.ACYCLIC and not attributes[g.slots[0]].labels)
            if fusible
        ]
        self.slots = frozenset(procedure.slot for part in parts for procedure in part)
        self.readers = [[reader for reader in each.readers if reader not in self.slots] for each in attributes]
        # A given fact about one of these concerns only the stretches.
        self.enclosed = self.slots | {a.slot for a in attributes if a.group < 0 and not self.readers[a.slot]}
        self.stretches = {part[0].attribute.group: self._stretch(program, part) for part in parts}  # by first group
        self.starts = [part[0].slot for part in parts] + [s for s in rulebase.spontaneous if s not in self.slots]
        # With evidence both ways, these come out as bare CFs, without the MB and MD that no rule reads.
        self.bare = [each.slot for part in parts for each in part if _is_bare(each) and all(_sides(each).values())]
        whole = len(self.slots) == len(groups) > 0 and not rulebase.circular_gates
        self.whole = self.stretches[parts[0][0].attribute.group].run if whole else None

    def _stretch(self, context: Context, procedures: Sequence[Procedure]) -> Stretch:
        slots = [procedure.slot for procedure in procedures]
        reads = frozenset(slot for procedure in procedures for slot in procedure.reads)
        return Stretch(_fuse(context, procedures), slots, reads, [slot for slot in slots if self.readers[slot]])


def _few(top: Join, procedure: Procedure) -> list[str]:
    """Tests that the tables which its rules join are too small for the order of a join to matter."""
    tables = [each for slot in procedure.attribute.reads if (each := top.attributes[slot]).labels]
    nodes = walk(node for clause in procedure.clauses for node in (clause.premise, *head(clause)))
    if procedure.indexed or not tables or not any(type(node) is ir.Variable for node in nodes):
        return []
    return [f"len({top.table(each.slot)}) < {SMALL if len(each.labels) == 1 else 1}" for each in tables]


def _fuse(context: Context, procedures: Sequence[Procedure]) -> Function:
    code = Code("given", large=True)
    top = Join(context, code)
    for procedure in procedures:
        slot, cell = procedure.slot, f"c{procedure.slot}"
        code.reuse_names()
        attribute, few = procedure.attribute, _few(top, procedure)
        with code.block():
            if not (attribute.source or attribute.weighting or (procedure.indexed and not procedure.ground)):
                with code.block():
                    code.indent(" and ".join([f"if {attribute.shares or slot} not in given", *few]))
                    (_look_up if procedure.indexed else _sum_up if _is_bare(procedure) else _combine)(
                        top, procedure, cell
                    )
                code.indent("else")
            keys = "None" if few else "((),)"
            _put(top, slot, cell, f"{code.constant(procedure.evaluate)}(store, {keys}).get((), cells[{slot}])")
        top.fetched[(slot,)] = cell
    code.line("return True")
    return code.function()


def _put(top: Join, slot: int, cell: str, expression: str) -> None:
    top.code.line(f"cells[{slot}] = {cell} = {expression}")
    top.code.line(f"if {top.code.constant(in_doubt)}({cell}): return False")


def _look_up(top: Join, procedure: Any, cell: str) -> None:
    _put(top, procedure.slot, cell, f"{top.code.constant(procedure.cell)}(store)")


def _is_bare(procedure: Procedure) -> bool:
    constant = all(type(clause.cf) is ir.Constant for clause in procedure.clauses)
    plain = procedure.yes_no and procedure.combiner.plain and not procedure.attribute.weighed
    return constant and plain and procedure.ground


def _cfs(procedure: Procedure) -> list[Any]:
    return [clause.cf.value for clause in procedure.clauses if type(clause.cf) is ir.Constant]


def _sides(procedure: Procedure) -> dict[str, list[float]]:
    cfs = _cfs(procedure)
    return {"mb": [cf for cf in cfs if cf > 0], "md": [cf for cf in cfs if cf < 0]}


def _enter(top: Join, procedure: Procedure, position: int) -> tuple[str, str]:
    """Go inside a block that runs for each binding under which the clause's premise is believed."""
    join, clause = top.fork(), procedure.clauses[position]
    join.site = (procedure.slot, position)
    if clause.variables:
        top.code.loop("for _ in (0,)")
    else:
        top.code.loop("while True", "break")
    if fallible(clause.premise) and (trigger := procedure.trigger(clause)):  # it must not fail, or call the host, idly
        top.code.skip_if(f"cells[{trigger}] is {top.code.once('store.schema.blanks')}[{trigger}]")
    premise(join, clause, conjuncts(clause.premise))
    return contribution(join, clause)


def _sum_up(top: Join, procedure: Procedure, cell: str) -> None:
    """`certainty.weigh` and `certainty.net`, written out."""
    code, cfs = top.code, _cfs(procedure)
    sides = {name: side for name, side in _sides(procedure).items() if side}
    code.line(f"{' = '.join([cell, *sides])} = {code.constant(NOTHING)}")
    for name, side in sides.items():
        if len(side) > 1 and 1 in map(abs, side):
            code.line(f"{name}_certain = False")
    seen = set()
    for position, cf in enumerate(cfs):
        if cf:
            with code.block():
                name, strength = "mb" if cf > 0 else "md", _enter(top, procedure, position)[1]
                strength = strength if cf > 0 else f"-({strength})"
                if abs(cf) == 1 and len(sides[name]) > 1:
                    code.line(f"if {(strength := code.let(strength))} == 1.0: {name}_certain = True")
                code.line(f"{name} += {strength} * (1.0 - {name})" if name in seen else f"{name} = {strength}")
                code.line("break")
                seen.add(name)
    code.indent(f"if {' or '.join(sides) or False}")
    for name, side in sides.items():
        if len(side) > 1:
            capped = f"1.0 if {name}_certain else {NEARLY!r}" if 1 in map(abs, side) else repr(NEARLY)
            code.line(f"if {name} > {NEARLY!r}: {name} = {capped}")
    if len(sides) == 2:
        code.line("least = mb if mb < md else md")
        code.line(f"if least > {STEEP!r}: return False")
    net = "(mb - md) / (1.0 - least)" if len(sides) == 2 else "-md" if "md" in sides else "mb"
    code.line(f"cells[{procedure.slot}] = {cell} = {net}")


def _combine(top: Join, procedure: Procedure, cell: str) -> None:
    code = top.code
    code.line("found = []")
    for position, clause in enumerate(procedure.clauses):
        with code.block():
            value, strength = _enter(top, procedure, position)
            code.line(f"found.append(({value}, {strength}))" if value else f"found.append({strength})")
            if not clause.variables:
                code.line("break")
    combine = procedure.yes_no_cell if procedure.yes_no else procedure.valued_cell
    code.line(f"if not found: {cell} = cells[{procedure.slot}]")
    code.indent("else")
    _put(top, procedure.slot, cell, f"{code.constant(combine)}(found)")
