"""Checks the declarations of the functions and evidence sources that a host program supplies."""

from __future__ import annotations

from educe.language.check.declarations import Declarer
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import fold


def declare_functions(declarer: Declarer, declarations: list[syntax.Declaration]) -> None:
    for node in declarations:
        if isinstance(node, syntax.Function):
            try:
                _declare(declarer, node)
            except Fault as fault:
                declarer.faults.append(fault)
                declarer.vocabulary.excused.add(fold(node.name.text))


def _declare(declarer: Declarer, node: syntax.Function) -> None:
    rulebase, name = declarer.rulebase, node.name
    if earlier := rulebase.functions.get(fold(name.text)):
        hint = f"It is first declared at {rulebase.sources.place(earlier.pos)}. Keep one, or rename one."
        raise Fault(name.pos, f"{name.text} is declared twice", hint)
    if node.result is None and node.kind == "evidence":
        raise Fault(name.pos, f"{name.text} needs the type of its answer", f"Write evidence {name.text}(...): TYPE.")
    if node.result and (node.result.word == ir.ANY_OF or node.result.word.startswith(ir.SERIES)):
        raise Fault(node.result.pos, f"{name.text} must give one value, and not a list")
    if node.result and node.result.word == ir.SCALE:
        hint = f"Give it 'one of', and define an attribute that has the scale as {name.text}(...)."
        raise Fault(node.result.pos, f"{name.text} cannot give a scale", hint)

    def typed(title: str, kind: syntax.Clause) -> ir.Attribute:
        attribute = ir.Attribute(0, title, kind.word, kind.pos)
        declarer.type(attribute, syntax.Attribute(name, (), kind, (), node.pos))
        return attribute

    parameters = tuple(typed(f"argument {n} of {name.text}", kind) for n, kind in enumerate(node.parameters, 1))
    result = node.result and typed(f"the result of {name.text}", node.result)
    description = str(node.description.value) if node.description else ""
    rulebase.functions[fold(name.text)] = ir.Function(name.text, node.kind, parameters, result, description, name.pos)


def name_clashes(rulebase: ir.RuleBase) -> list[Fault]:
    """A function and an attribute are read in the same way, so they cannot share a name."""
    return [
        Fault(function.pos, f"{function.name} is also an attribute", "Rename one.")
        for name, function in rulebase.functions.items()
        if name in rulebase.names
    ]
