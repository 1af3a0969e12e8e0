"""Checks `endorsement`, `endorsed` and `without`. What `without` becomes is in `ir.copies`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any

from educe.errors import Error
from educe.language.check.planning import plan
from educe.language.check.scoping import close_scope
from educe.language.check.types import RULE, Typed
from educe.language.ir import rulebase as ir
from educe.language.ir.copies import Copier, is_marked, marked
from educe.language.ir.vocabulary import Vocabulary
from educe.language.ir.walking import conjoin, walk
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import did_you_mean, fold

if TYPE_CHECKING:
    from educe.language.check.resolver import Resolver


def declare_endorsements(rulebase: ir.RuleBase, declarations: Iterable[syntax.Declaration]) -> Iterator[Fault]:
    """Modules share them by name, as they do inputs, and the outermost gives the words."""
    written = [node for node in declarations if isinstance(node, syntax.Endorsement)]
    for node in sorted(written, key=lambda node: m.name.count(".") if (m := rulebase.module_at(node.pos)) else -1):
        own = ir.Endorsement(node.name.text, node.side, str(node.text.value).strip(), node.name.pos)
        first = rulebase.endorsements.setdefault(fold(own.name), own)
        if not own.text:
            yield Fault(node.text.pos, f"{own.name} has no words", "Say why it is a reason to trust or to doubt.")
        if first is not own and (
            first.side != own.side or rulebase.module_at(first.pos) is rulebase.module_at(own.pos)
        ):
            hint = f"It is first declared at {rulebase.sources.place(first.pos)}. Keep one, or rename one."
            yield Fault(own.pos, f"the endorsement {own.name} is declared twice", hint)


def named(vocabulary: Vocabulary, words: Iterable[syntax.Word]) -> tuple[str, ...]:
    known, names = vocabulary.rulebase.endorsements, set()
    for word in words:
        if (name := fold(word.text)) not in known:
            declare = f'Declare it: endorsement {word.text} against "why it is to be doubted"'
            hint = did_you_mean(word.text, [each.name for each in known.values()], declare)
            raise Fault(word.pos, f"there is no endorsement {word.text}" * (name not in vocabulary.excused), hint)
        names.add(name)
    return tuple(sorted(names))


def check_without(resolver: Resolver, node: syntax.Without) -> ir.Condition:
    """The stricter half comes first, so that an interview asks for no weak grounds unless good ones are found."""
    condition, names = resolver.condition(node.condition), named(resolver.vocabulary, node.names)
    if report := next((part for part in walk([condition]) if type(part) is ir.Report), None):
        raise Fault(node.pos, f"'without' cannot follow {report.function}()", "Put it on a condition, in the brackets.")
    return conjoin([marked(condition, frozenset(names)), condition])


def check_report(resolver: Resolver, function: str, operands: Sequence[syntax.Node], pos: int) -> Typed:
    """`resolver` is a fresh one: the condition's variables are its own, and mean "for some"."""
    if resolver.context == RULE:
        raise Fault(pos, f"only tests and queries may read {function}()", "A rule may read: CONDITION without NAME")
    if len(operands) != 1:
        raise Fault(pos, f"{function} takes one condition", f"Write {function}(CONDITION).")
    node = operands[0]
    attribute = resolver.vocabulary.find(node.name) if isinstance(node, syntax.Reference) else None
    condition = resolver.condition(
        syntax.Prefix("known", node, pos) if attribute and attribute.kind != ir.YES_NO else node
    )
    if resolver.faults:
        raise resolver.faults[0]
    if inner := next((part for part in walk([condition]) if type(part) is ir.Report), None):
        raise Fault(pos, f"{function}() cannot take {inner.function}()", "Ask for it by itself.")
    report = ir.Report(function, close_scope(resolver, condition)[0])
    return Typed(report, ir.LIST if function == "endorsements" else ir.YES_NO)


def add_copies(rulebase: ir.RuleBase, clauses: list[ir.Clause], *others: list[Any]) -> None:
    """Wherever a condition may stand, put copies in place of its marked reads."""
    copier = Copier(rulebase, clauses)
    untils = [rulebase.until, *(module.until for module in rulebase.modules.values())]
    held: list[list[Any]] = [clauses, rulebase.nevers, rulebase.stops, rulebase.actions, rulebase.tests, *untils]
    for nodes in (*held, *others):
        nodes[:] = map(copier.settled, nodes)
    for advice in map(rulebase.attributes.__getitem__, rulebase.advice):
        advice.template = copier.settled(advice.template)
    clauses += copier.clauses()


def widened(rulebase: ir.RuleBase, node: ir.Node) -> tuple[ir.RuleBase, ir.Node]:
    """For a query: a rule base that has the copies that it needs, and the query on those. Slots keep their numbers."""
    if not (rulebase.endorsements and is_marked(node)):
        return rulebase, node
    wider = copy(rulebase)
    wider.attributes, wider.copies = [], rulebase.copies.copy()
    for attribute in rulebase.attributes:
        vars(wider.add("", "", 0)).update(vars(attribute))
    clauses = [clause for attribute in rulebase.attributes for clause in attribute.clauses]
    copier = Copier(wider, clauses)
    node = copier.settled(node)
    if not copier.waiting:
        return rulebase, node
    wider.groups, wider.spontaneous, wider.circular_gates = [], [], []
    if faults := plan(wider, clauses + copier.clauses()):
        raise Error(f"with that set aside, {faults[0].message}")
    if rulebase.privacy:
        wider.privacy = type(rulebase.privacy)(wider)
    return wider, node
