"""Lowers `if C then A else B`. A branch that is not taken is not run, so it can neither fail nor call the host.

A chain stays flat, however long it is:

    if wet then 1 else 2        going = True
                                if going:
                                 going = wet < -threshold
                                 if wet > threshold: value = 1
                                if going: value = 2
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from educe.compiler import runtime
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import denial

if TYPE_CHECKING:
    from educe.compiler.lowering import Lowering


def chosen(lowering: Lowering, node: ir.Choice) -> tuple[str, str]:
    """The value in the sure pass, and its CF."""
    code, threshold = lowering.code, lowering.threshold
    result, strength, going = code.name(), code.name(), code.name()
    code.line(f"{result}, {strength}, {going} = None, 1.0, True")
    for condition, value in zip((*node.conditions, None), node.values, strict=True):
        with code.block():
            inner = lowering.fork().fork(False)
            code.indent(f"if {going}")
            if condition is not None:
                cf = code.let(inner.cf(condition))
                code.line(f"{strength}, {going} = min({strength}, abs({cf})), {cf} < -{threshold}")
                code.indent(f"if {cf} > {threshold}")
            taken = inner.value(value)
            code.line(f"{result}, {strength} = {taken.value}, {inner.least((strength, *taken.cfs))}")
    return result, strength


def possibly_chosen(lowering: Lowering, node: ir.Choice) -> str:
    """The values of every branch that may be taken."""
    code, threshold = lowering.code, lowering.threshold
    result, strength = code.name(), code.name()
    code.line(f"{result}, {strength} = {{}}, 1.0")
    for condition, value in zip((*node.conditions, None), node.values, strict=True):
        with code.block():
            inner, own = lowering.fork().fork(True), strength
            code.indent(f"if {strength} > {threshold}")
            if condition is not None:
                own = inner.least((strength, inner.cf(condition)))
                code.line(f"{strength} = min({strength}, {inner.cf(denial(condition))})")
                code.indent(f"if {own} > {threshold}")
            inner.call(runtime.add_options, result, inner.options(value), own)
    return result
