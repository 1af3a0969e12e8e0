"""One function for each stretch of the plan whose attributes have no arguments and are in no loop.

A first run of their rules needs no truth maintenance: each attribute is worked out once, in the order of the plan,
with its cell in a local variable. The groups between the stretches, and all later changes, go through the JTMS.
Advice has a stretch to itself, which can wait while only conclusions are read.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

from educe.calculus.certainty import DETAIL, NEARLY, NOTHING, SLACK, STEEP, in_doubt
from educe.compiler.clauses import contribution, fallible, premise
from educe.compiler.code import Code, Function
from educe.compiler.context import Context
from educe.compiler.joins import Join
from educe.compiler.ordering import SMALL
from educe.compiler.procedure import Procedure
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import holds_by_default
from educe.language.ir.walking import conjuncts, head, roots, walk

if TYPE_CHECKING:
    from educe.compiler.program import Program
    from educe.compiler.row_index import RowIndex
    from educe.tms.store import Store

_DEEPEST = 8  # tests that are nested. Python refuses to indent 100 times
_WORTH = 128  # fused attributes, which take as long as following one given fact does
_CELLS = 64  # that are kept for one attribute, by the evidence that made them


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
        parts, advice = _parts(program, groups)
        parts += [advice] if advice else []
        self.slots = frozenset(procedure.slot for part in parts for procedure in part)
        self.readers = [[reader for reader in each.readers if reader not in self.slots] for each in attributes]
        # A given fact about one of these concerns only the stretches.
        self.enclosed = self.slots | {a.slot for a in attributes if a.group < 0 and not self.readers[a.slot]}
        self.stretches = {part[0].attribute.group: self._stretch(program, part) for part in parts}  # by first group
        self.starts = [part[0].slot for part in parts] + [s for s in rulebase.spontaneous if s not in self.slots]
        # With evidence both ways, these come out as bare CFs, without the MB and MD that no rule reads.
        self.bare = [
            each.slot for part in parts for each in part if _is_bare(each) and any(cf < 0 for cf in _cfs(each))
        ]
        # With fewer given facts, it is quicker to follow each of them.
        self.fewest_facts = len(self.slots) // _WORTH - len(self.slots.intersection(rulebase.spontaneous))
        runs = [stretch.run for stretch in self.stretches.values()]
        self.advise = runs[-1] if advice else None
        self.conclude = _in_turn(runs[:-1] if advice else runs)
        left = [group for group in groups if group.slots[0] not in self.slots]
        alone = bool(runs) and not (rulebase.circular_gates or rulebase.actions)
        self.whole = _in_turn(runs) if alone and not left else None
        # A consultation then starts with blank cells, and the stretches draw all its beliefs until it has an instance.
        self.suffices = (
            alone
            and not (rulebase.facts or rulebase.functions)
            and all(group.kind == ir.ACYCLIC and _needs_instances(program, group.slots[0]) for group in left)
        )

    def _stretch(self, context: Context, procedures: Sequence[Procedure]) -> Stretch:
        slots = [procedure.slot for procedure in procedures]
        reads = frozenset(slot for procedure in procedures for slot in procedure.reads)
        return Stretch(_fuse(context, procedures), slots, reads, [slot for slot in slots if self.readers[slot]])


def _parts(program: Program, groups: Sequence[ir.Group]) -> tuple[list[list[Procedure]], list[Procedure]]:
    """The attributes of each stretch, and those of the advice's. A stretch runs where its first is planned."""
    attributes, parts, advice = program.attributes, [], list[Procedure]()
    may_wait = not (program.rulebase.functions or program.rulebase.actions)  # which could tell the order
    for fusible, part in groupby(groups, lambda g: g.kind == ir.ACYCLIC and not attributes[g.slots[0]].labels):
        procedures: list[Procedure] = []
        for each in (program.procedure(group.slots[0]) for group in part if fusible):
            waits = may_wait and each.attribute.role == ir.ADVICE and not each.attribute.readers
            (advice if waits else procedures).append(each)
        if procedures:
            parts.append(procedures)
    return parts, advice[::-1]


def _in_turn(runs: Sequence[Function]) -> Function:
    def run_all(store: Store, given: dict[int, Any]) -> bool:
        for run in runs:  # noqa: SIM110, as a generator takes longer
            if not run(store, given):
                return False
        return True

    return runs[0] if len(runs) == 1 else run_all


def _needs_instances(context: Context, slot: int) -> bool:
    """Whether none of its rules can fire or fail while every attribute with arguments is blank."""

    def is_blank(node: ir.Condition) -> bool:
        if type(node) is not ir.Literal or not node.arguments:
            return False
        return not holds_by_default(node, context.attributes[node.slot])

    attribute = context.attributes[slot]
    return not attribute.source and all(
        any(map(is_blank, conjuncts(clause.premise))) and not any(map(fallible, roots(clause)))
        for clause in attribute.clauses
    )


class _Nesting(Code):
    """Outside a loop, what follows a test goes inside it, which saves a jump."""

    def skip_if(self, test: str) -> None:
        if self.skip == "return":
            self.indent(f"if not ({test})")
        else:
            super().skip_if(test)


def _few(top: Join, procedure: Procedure) -> list[str]:
    """Tests that the tables which its rules join are too small for the order of a join to matter."""
    tables = [each for slot in procedure.attribute.reads if (each := top.attributes[slot]).labels]
    nodes = walk(node for clause in procedure.clauses for node in (clause.premise, *head(clause)))
    if procedure.indexed or not tables or not any(type(node) is ir.Variable for node in nodes):
        return []
    return [f"len({top.table(each.slot)}) < {SMALL if len(each.labels) == 1 else 1}" for each in tables]


def _fuse(context: Context, procedures: Sequence[Procedure]) -> Function:
    code = _Nesting("given", large=True)
    top = Join(context, code)
    for procedure in procedures:
        slot, cell = procedure.slot, f"c{procedure.slot}"
        code.reuse_names()
        attribute, few = procedure.attribute, _few(top, procedure)
        with code.block():
            if not (attribute.source or attribute.weighting or (procedure.indexed and not procedure.ground)):
                with code.block():
                    code.indent(" and ".join([f"if {attribute.shares or slot} not in given", *few]))
                    if index := _index_of_constants(procedure):
                        _remember(top, procedure, cell, index)
                    else:
                        _writer(procedure)(top, procedure, cell)
                code.indent("else")
            keys = "None" if few else "((),)"
            _put(top, slot, cell, f"{code.constant(procedure.evaluate)}(store, {keys}).get((), cells[{slot}])")
        top.fetched[(slot,)] = cell
    code.line("return True")
    return code.function()


def _writer(procedure: Procedure) -> Callable[[Join, Any, str], None]:
    if procedure.indexed:
        return _look_up
    if _is_bare(procedure):
        return _sum_up
    alone = len(procedure.clauses) == 1 and procedure.ground and procedure.combiner.plain
    return _take if alone and not (procedure.yes_no or procedure.fuzzy) else _combine


def _index_of_constants(procedure: Any) -> RowIndex | None:
    """Of the one table that concludes it, if nothing but which rows match decides its cell."""
    index: RowIndex | None = procedure.index_of_constants() if procedure.indexed else _index_of_policy(procedure)
    if index is None:
        return None
    from educe.compiler.row_tree import fits_a_tree

    return index if fits_a_tree(index) else None


def _index_of_policy(procedure: Procedure) -> RowIndex | None:
    if len(procedure.clauses) != 1 or procedure.attribute.kind == ir.LIST:
        return None
    clause = procedure.clauses[0]
    if type(clause.value) is not ir.Lookup or clause.value.arguments or clause.premise != ir.ALWAYS:
        return None
    policy = procedure.context.policy(clause.value.table)
    return policy.index if all(policy.constants) and clause.cf == ir.ONE else None


def _remember(top: Join, procedure: Procedure, cell: str, index: RowIndex) -> None:
    """A blank cell is not remembered, since it may stand for a failure, which each run must note."""
    from educe.compiler.row_tree import RowTree

    code, slot = top.code, procedure.slot
    code.line(f"leaf = {code.constant(RowTree(index).leaf)}(cells)")
    code.line(f"if leaf: cells[{slot}] = {cell} = leaf[0]")
    code.indent("else")
    with code.block():
        _writer(procedure)(top, procedure, cell)
    code.line(f"if leaf is not None and {cell} is not {code.constant(procedure.combiner.blank)}: leaf.append({cell})")


def _put(top: Join, slot: int, cell: str, expression: str) -> None:
    top.code.line(f"cells[{slot}] = {cell} = {expression}")
    detailed = f"type({cell}) is not float" if top.attributes[slot].kind == ir.YES_NO else f"{cell}[{DETAIL}]"
    top.code.line(f"if {detailed} and {top.code.constant(in_doubt)}({cell}): return False")


def _look_up(top: Join, procedure: Any, cell: str) -> None:
    _put(top, procedure.slot, cell, f"{top.code.constant(procedure.cell)}(store)")


def _is_bare(procedure: Procedure) -> bool:
    constant = all(type(clause.cf) is ir.Constant for clause in procedure.clauses)
    if procedure.context.rulebase.actions and any(cf < 0 for cf in _cfs(procedure)):
        return False  # the agenda would take the coming of its MB and MD for a change
    plain = procedure.yes_no and procedure.combiner.plain and not procedure.attribute.weighed
    return constant and plain and procedure.ground


def _cfs(procedure: Procedure) -> list[Any]:
    return [clause.cf.value for clause in procedure.clauses if type(clause.cf) is ir.Constant]


def _enter(top: Join, procedure: Procedure, position: int) -> tuple[str, str]:
    """Go inside a block that runs for each binding under which the clause's premise is believed."""
    join, clause = top.fork(), procedure.clauses[position]
    join.site = (procedure.slot, position)
    conditions = conjuncts(clause.premise)
    if clause.variables or len(conditions) > _DEEPEST:
        top.code.loop("for _ in (0,)")
    if fallible(clause.premise) and (trigger := procedure.trigger(clause)):  # it must not fail, or call the host, idly
        top.code.skip_if(f"cells[{trigger}] is {top.code.once('store.schema.blanks')}[{trigger}]")
    premise(join, clause, conditions)
    return contribution(join, clause)


def _sum_up(top: Join, procedure: Procedure, cell: str) -> None:
    """`certainty.weigh` and `certainty.net`, written out. The MB adds up in the cell."""
    code, cfs = top.code, _cfs(procedure)
    _measure(top, procedure, cell, 1)
    if any(cf < 0 for cf in cfs):
        _measure(top, procedure, "md", -1)
        with code.block():
            code.indent("if md")
            code.line(f"least = {cell} if {cell} < md else md")
            code.line(f"if least > {STEEP!r}: return False")
            code.line(f"{cell} = ({cell} - md) / (1.0 - least)")
    code.line(f"cells[{procedure.slot}] = {cell}")


def _measure(top: Join, procedure: Procedure, name: str, sign: int) -> None:
    """Add up the evidence on one side."""
    code, side = top.code, {position: cf * sign for position, cf in enumerate(_cfs(procedure)) if cf * sign > 0}
    capped = len(side) > 1 and prod(1 - cf for cf in side.values()) < SLACK
    may_be_certain = capped and 1 in side.values()
    code.line(f"{name} = {code.constant(NOTHING)}")
    if may_be_certain:
        code.line("certain = False")
    for number, (position, cf) in enumerate(side.items()):
        with code.block():
            strength = _enter(top, procedure, position)[1]
            strength = strength if sign > 0 else f"-({strength})"
            if may_be_certain and cf == 1:
                code.line(f"if {(strength := code.let(strength))} == 1.0: certain = True")
            code.line(f"{name} += {strength} * (1.0 - {name})" if number else f"{name} = {strength}")
    if capped:
        code.line(f"if {name} > {NEARLY!r}: {name} = {'1.0 if certain else ' * may_be_certain}{NEARLY!r}")


def _take(top: Join, procedure: Procedure, cell: str) -> None:
    """The value of its one rule, which has nothing to be combined with."""
    code, slot = top.code, procedure.slot
    code.line(f"{cell} = cells[{slot}]")
    value, strength = _enter(top, procedure, 0)
    code.line(f"cells[{slot}] = {cell} = {code.constant(procedure.combiner.single)}({value}, {strength})")


def _combine(top: Join, procedure: Procedure, cell: str) -> None:
    code = top.code
    code.line("found = []")
    for position in range(len(procedure.clauses)):
        with code.block():
            value, strength = _enter(top, procedure, position)
            code.line(f"found.append(({value}, {strength}))" if value else f"found.append({strength})")
    combine: Function = procedure.yes_no_cell if procedure.yes_no else procedure.valued_cell
    code.line(f"if not found: {cell} = cells[{procedure.slot}]")
    code.indent("else")
    if procedure.attribute.kind in (ir.YES_NO, ir.ONE_OF, ir.SCALE):  # with few values, the same evidence recurs
        _put(top, procedure.slot, cell, f"{code.constant(lru_cache(_CELLS)(combine))}(tuple(found))")
    else:
        _put(top, procedure.slot, cell, f"{code.constant(combine)}(found)")
