"""One function for a whole knowledge base whose rules have no variables and no loops.

A first run of such a base needs no truth maintenance: each attribute is worked out once, in the order of the plan,
with its cell in a local variable. Later changes go through the JTMS as usual.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from educe.calculus.certainty import NEARLY, STEEP, in_doubt
from educe.compiler.clauses import contribution, premise
from educe.compiler.code import Code, Function
from educe.compiler.context import Context
from educe.compiler.joins import Join
from educe.compiler.procedure import Procedure
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts


def fuse(context: Context, procedures: Sequence[Procedure]) -> Function:
    """`run(store, given)` fills a fresh store. It gives up, returning False, at the first conflict.

    Yes/no cells come out as bare CFs, without the MB and MD that no rule reads.
    """
    code = Code("given", inline=True)
    top = Join(context, code)
    for procedure in procedures:
        slot, cell = procedure.slot, code.name()
        with code.block():
            if not (procedure.attribute.source or procedure.attribute.weighting):
                with code.block():
                    code.indent(f"if {procedure.attribute.shares or slot} not in given")
                    (_look_up if procedure.indexed else _sum_up if _is_bare(procedure) else _combine)(
                        top, procedure, cell
                    )
                code.indent("else")
            code.line(f"{cell} = {code.constant(procedure.evaluate)}(store, ((),)).get((), cells[{slot}])")
            code.line(f"if {code.constant(in_doubt)}({cell}): return False")
        code.line(f"cells[{slot}] = {cell}")
        top.fetched[(slot,)] = cell
    code.line("return True")
    return code.function()


def _look_up(top: Join, procedure: Any, cell: str) -> None:
    top.code.line(f"{cell} = {top.code.constant(procedure.cell)}(store)")
    top.code.line(f"if {top.code.constant(in_doubt)}({cell}): return False")


def _is_bare(procedure: Procedure) -> bool:
    constant = all(type(clause.cf) is ir.Constant for clause in procedure.clauses)
    return constant and procedure.yes_no and procedure.combiner.plain and not procedure.attribute.weighed


def _enter(top: Join, procedure: Procedure, position: int) -> tuple[str, str]:
    """Go inside a block that runs if the clause's premise is believed."""
    join, clause = top.fork(), procedure.clauses[position]
    join.site = (procedure.slot, position)
    top.code.loop("while True", "break")
    premise(join, clause, conjuncts(clause.premise))
    return contribution(join, clause)


def _sum_up(top: Join, procedure: Procedure, cell: str) -> None:
    """`certainty.weigh` and `certainty.net`, written out."""
    code = top.code
    cfs = [clause.cf.value for clause in procedure.clauses if type(clause.cf) is ir.Constant]
    sides = {name: [cf for cf in cfs if (cf > 0) == (name == "mb") and cf] for name in ("mb", "md")}
    code.line("mb = md = 0.0")
    for name, side in sides.items():
        if len(side) > 1 and 1 in map(abs, side):
            code.line(f"{name}_certain = False")
    seen = set()
    for position, cf in enumerate(cfs):
        if cf:
            with code.block():
                name, strength = "mb" if cf > 0 else "md", _enter(top, procedure, position)[1]
                strength = strength if cf > 0 else strength.replace(code.constant(cf), code.constant(-cf))
                if abs(cf) == 1 and len(sides[name]) > 1:
                    code.line(f"if {(strength := code.let(strength))} == 1.0: {name}_certain = True")
                code.line(f"{name} += {strength} * (1.0 - {name})" if name in seen else f"{name} = {strength}")
                code.line("break")
                seen.add(name)
    for name, side in sides.items():
        if len(side) > 1:
            capped = f"1.0 if {name}_certain else {NEARLY!r}" if 1 in map(abs, side) else repr(NEARLY)
            code.line(f"if {name} > {NEARLY!r}: {name} = {capped}")
    if sides["mb"] and sides["md"]:
        code.line("least = mb if mb < md else md")
        code.line(f"if least > {STEEP!r}: return False")
        code.line(f"{cell} = (mb - md) / (1.0 - least)")
    else:
        code.line(f"{cell} = {'0.0 - md' if sides['md'] else 'mb'}")


def _combine(top: Join, procedure: Procedure, cell: str) -> None:
    code = top.code
    code.line("found = []")
    for position in range(len(procedure.clauses)):
        with code.block():
            value, strength = _enter(top, procedure, position)
            code.line(f"found.append(({value}, {strength}))" if value else f"found.append({strength})")
            code.line("break")
    combine = procedure.yes_no_cell if procedure.yes_no else procedure.valued_cell
    code.line(f"{cell} = {code.constant(combine)}(found) if found else cells[{procedure.slot}]")
    code.line(f"if {code.constant(in_doubt)}({cell}): return False")
