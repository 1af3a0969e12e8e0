"""Checks `assumable`, what rules may do with its consequences, and the queries that reason under assumptions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from educe.language.check.scoping import close_scope
from educe.language.check.types import Typed
from educe.language.ir import rulebase as ir
from educe.language.ir.monotony import HINT, breaches
from educe.language.ir.vocabulary import Vocabulary
from educe.language.ir.walking import roots, walk
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import fold

if TYPE_CHECKING:
    from educe.language.check.resolver import Resolver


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
            yes_no = attribute.kind == ir.YES_NO
            hint = "Give it the same arguments everywhere." if yes_no else "An assumable is yes/no."
            yield Fault(subject.pos, f"this does not fit the declaration of {attribute.name}", hint)
        else:
            attribute.assumable = attribute.hypothetical = True


def _reader(attribute: ir.Attribute, rule: ir.Rule) -> str:
    if attribute.source and not attribute.source.family.named:
        return attribute.source.family.noun
    return "this advice" if attribute.role == ir.ADVICE else f"{rule.kind} {rule.name}"


def check_consequences(rulebase: ir.RuleBase) -> Iterator[Fault]:
    attributes = rulebase.attributes
    cone = [attribute for attribute in attributes if attribute.assumable]
    for attribute in cone:
        for reader in (attributes[slot] for slot in attribute.readers):
            if not reader.hypothetical:
                reader.hypothetical = True
                cone.append(reader)
    for attribute in cone:
        if attribute.role == ir.GATE:
            yield Fault(
                attribute.pos, "an 'only if' cannot read what may rest on an assumption", "Put it in the rules."
            )
        elif attribute.group >= 0 and rulebase.groups[attribute.group].kind == ir.COMPUTED:
            message = f"{attribute.name} may rest on an assumption, so it cannot be computed from its other instances"
            yield Fault(attribute.pos, message, HINT)
        elif attribute.closed or attribute.default is not None:
            message = f"{attribute.name} may rest on an assumption, so it cannot have a default or be closed"
            yield Fault(attribute.pos, message, HINT)
        for clause in attribute.clauses:
            through = "a model" if attribute.source else "a fuzzy block" if clause.in_block else ""
            for breach in (each for node in roots(clause) for each in breaches(node, attributes, through)):
                yield Fault(clause.rule.pos, f"{_reader(attribute, clause.rule)} {breach}", HINT)
    for never in rulebase.nevers if cone else ():
        yield from (Fault(never.rule.pos, f"this {breach}", HINT) for breach in breaches(never.condition, attributes))


def hypothetical_query(resolver: Resolver, function: str, operands: tuple[syntax.Node, ...], pos: int) -> Typed:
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
