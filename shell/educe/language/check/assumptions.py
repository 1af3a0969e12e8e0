"""Checks `assumable`, what rules may do with its consequences, and the queries that suppose things."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from educe.language.check.expressions import Typed
from educe.language.check.scoping import close_scope
from educe.language.ir import rulebase as ir
from educe.language.ir.vocabulary import Vocabulary
from educe.language.ir.walking import head, parts, walk
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import fold

if TYPE_CHECKING:
    from educe.language.check.resolver import Resolver

_UNDOING = {
    ir.Consistent: "a default",
    ir.Aggregate: "an aggregate",
    ir.Members: "a list",
    ir.Measure: "its certainty",
    ir.Undecided: "'undecided'",
    ir.Points: "a score",
}
_HINT = "Under assumptions, more can only be concluded, never less. Read it in a plain condition."


def declare_assumables(vocabulary: Vocabulary, declarations: Iterable[syntax.Declaration]) -> Iterator[Fault]:
    rulebase = vocabulary.rulebase
    for subject in (each for node in declarations if isinstance(node, syntax.Assumable) for each in node.subjects):
        labels = [getattr(argument, "name", "") for argument in subject.arguments or ()]
        attribute = vocabulary.find(subject.name)
        if attribute is None:
            attribute = rulebase.add(subject.name, ir.YES_NO, subject.pos)
            attribute.labels = tuple(label.lstrip("?") for label in labels)
            attribute.declared, rulebase.names[fold(subject.name)] = True, attribute.slot
        if not all(label.startswith("?") for label in labels):
            yield Fault(subject.pos, "an assumable's arguments are variables", f"Write {subject.name}(?x).")
        elif attribute.kind != ir.YES_NO or (labels and len(labels) != len(attribute.labels)):
            hint = (
                "Give it the same arguments everywhere." if attribute.kind == ir.YES_NO else "An assumable is yes/no."
            )
            yield Fault(subject.pos, f"this does not fit the declaration of {attribute.name}", hint)
        else:
            attribute.assumable = attribute.supposed = True


def _misreadings(node: ir.Node, attributes: Sequence[ir.Attribute], through: str = "") -> Iterator[str]:
    """How a node reads an assumable's consequences in a way that a further assumption could undo."""
    if isinstance(node, ir.Read | ir.Literal):
        if through and attributes[node.slot].supposed:
            yield f"reads {attributes[node.slot].name}, which may rest on an assumption, through {through}"
    elif type(node) is ir.Unless:
        yield from _misreadings(node.condition, attributes, through)
        yield from _misreadings(node.exception, attributes, "a default")
    else:
        own = "'unknown'" if type(node) is ir.Known and node.negated else _UNDOING.get(type(node), "")
        for part in parts(node):
            yield from _misreadings(part, attributes, through or own)


def _reader(attribute: ir.Attribute, rule: ir.Rule) -> str:
    if attribute.source and not attribute.source.family.named:
        return attribute.source.family.noun
    return "this advice" if attribute.role == ir.ADVICE else f"{rule.kind} {rule.name}"


def check_suppositions(rulebase: ir.RuleBase) -> Iterator[Fault]:
    attributes = rulebase.attributes
    cone = [attribute for attribute in attributes if attribute.assumable]
    for attribute in cone:
        for reader in (attributes[slot] for slot in attribute.readers):
            if not reader.supposed:
                reader.supposed = True
                cone.append(reader)
    for attribute in cone:
        if attribute.closed or attribute.default is not None:
            yield Fault(
                attribute.pos,
                f"{attribute.name} may rest on an assumption, so it cannot have a default or be closed",
                _HINT,
            )
        for clause in attribute.clauses:
            through = "a model" if attribute.source else "a fuzzy block" if clause.term else ""
            for trouble in (
                each for node in (clause.premise, *head(clause)) for each in _misreadings(node, attributes, through)
            ):
                yield Fault(clause.rule.pos, f"{_reader(attribute, clause.rule)} {trouble}", _HINT)
    for never in rulebase.nevers if cone else ():
        yield from (
            Fault(never.rule.pos, f"this {trouble}", _HINT) for trouble in _misreadings(never.condition, attributes)
        )


def check_supposable(condition: ir.Condition, attributes: Sequence[ir.Attribute]) -> None:
    for trouble in _misreadings(condition, attributes):
        raise Fault(0, f"this {trouble}", _HINT)


def supposition(resolver: Resolver, function: str, operands: tuple[syntax.Node, ...], pos: int) -> Typed:
    """`resolver` is a fresh one: the condition's variables are its own, and mean "for some"."""
    minimised = [node for node in operands[1:] if isinstance(node, syntax.Reference) and node.arguments is None]
    if not operands or len(minimised) != len(operands) - 1 or bool(minimised) != (function == "circumscribed"):
        form = "CONDITION, ATTRIBUTE, ..." if function == "circumscribed" else "CONDITION"
        raise Fault(pos, f"{function} cannot take this", f"Write {function}({form}).")
    condition = resolver.condition(operands[0])
    if resolver.faults:
        raise resolver.faults[0]
    slots: list[int] = []
    for node in minimised:
        attribute = resolver.vocabulary.attribute(node.name, node.pos)
        if attribute.kind not in (ir.YES_NO, ir.ANY_OF):
            raise Fault(node.pos, f"only a yes/no or an 'any of' can be minimised, and {attribute.name} is neither")
        slots += attribute.members.values() or [attribute.slot]
    if inner := next((part for part in walk([condition]) if type(part) is ir.Report), None):
        raise Fault(pos, f"{inner.function}() cannot be read under assumptions", "Ask for it by itself.")
    report = ir.Report(function, close_scope(resolver, condition)[0], tuple(slots))
    return Typed(report, ir.YES_NO if slots else ir.LIST)
