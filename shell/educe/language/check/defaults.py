"""Turns `never` and `overrides` into exceptions on the rules that they restrain.

    rule birds: if bird then flies
    rule penguins: if penguin then not flies overrides birds

Here `birds` becomes `if bird unless APPLIES then flies`, where APPLIES is a hidden attribute that is concluded from
the premise of `penguins`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.walking import (
    conjoin,
    conjuncts,
    disjuncts,
    either,
    mentioned,
    own_variables,
    reads_in,
    rewrite,
    substitute,
    walk,
)
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import did_you_mean, fold, listed

_OVERRIDABLE = ("rule", "row", "table")


def has_default(condition: ir.Condition) -> bool:
    return any(
        type(node) is ir.Consistent or (type(node) is ir.Unless and node.reason != ir.OTHERWISE)
        for node in walk([condition])
    )


def apply_nevers(clauses: list[ir.Clause], rulebase: ir.RuleBase) -> None:
    """`never a and b` adds `unless b` to each rule with a default that directly concludes `a`."""
    bans: dict[int, list[tuple[ir.Literal, list[ir.Condition], ir.Never]]] = {}
    for never in rulebase.nevers:
        for alternative in disjuncts(never.condition):
            items = conjuncts(alternative)
            # A conclusion cannot be blocked by what it would come to under `without`.
            marked = {read.slot for read in reads_in(items) if type(read.slot) is not int}
            for position, item in enumerate(items):
                if type(item) is ir.Literal and item.slot not in marked:
                    bans.setdefault(item.slot, []).append((item, items[:position] + items[position + 1 :], never))
    for position, clause in enumerate(clauses):
        if (
            clause.slot in bans
            and not (clause.term or rulebase.attributes[clause.slot].weighting)
            and has_default(clause.premise)
        ):
            premise = clause.premise
            for literal, others, never in sorted(bans[clause.slot], key=lambda ban: ban[2].rule.description):
                if (exception := _forbidden(clause, literal, others)) is not None:
                    premise = ir.Unless(premise, exception, never.rule.description)
            clauses[position] = clause._replace(premise=premise)


def _forbidden(clause: ir.Clause, literal: ir.Literal, others: list[ir.Condition]) -> ir.Condition | None:
    """The rest of a `never`, in the clause's own variables, if the clause concludes the literal."""
    if literal.negated != clause.against:
        return None
    pairs = list(zip(literal.arguments, clause.arguments, strict=True))
    if literal.value is not None and clause.value is not None:
        pairs.append((literal.value, clause.value))
    values: dict[str, ir.Expression] = {}
    tests = []
    for banned, concluded in pairs:
        if type(banned) is ir.Variable and banned.name not in values and type(concluded) in (ir.Variable, ir.Constant):
            values[banned.name] = concluded
        elif type(banned) is ir.Constant and type(concluded) is ir.Constant:
            if banned.value != concluded.value:
                return None
        else:
            tests.append((banned, concluded))
    values = {name: values.get(name, ir.Variable(name + "'")) for name in mentioned(literal, *others)}
    equalities = [ir.Comparison("=", substitute(banned, values), concluded) for banned, concluded in tests]
    return conjoin([*equalities, *substitute(tuple(others), values)])


class Overrides:
    """Gives each overriding rule a hidden attribute that holds wherever it applies."""

    def __init__(self, rulebase: ir.RuleBase, clauses: list[ir.Clause], faults: list[Fault]) -> None:
        self.rulebase, self.clauses, self.faults = rulebase, clauses, faults
        self.above: dict[str, list[str]] = {}
        self.written: dict[str, list[ir.Clause]] = {}
        self.hidden: dict[object, int] = {}
        self.waiting: list[tuple[int, ir.Clause, ir.Clause]] = []

    def apply(self, overrides: Sequence[tuple[str, syntax.Word]], rules: Mapping[str, syntax.Word]) -> None:
        for name, word in overrides:
            if fold(word.text) in rules:
                self.above.setdefault(fold(word.text), []).append(name)
            else:
                hint = did_you_mean(word.text, [rule.text for rule in rules.values()])
                self.faults.append(Fault(word.pos, f"there is no rule {word.text}", hint))
        for circle in components(self.above, lambda name: self.above.get(name, ())):
            if len(circle) > 1 or circle[0] in self.above.get(circle[0], ()):
                names = sorted(rules[name].text for name in circle)
                what = f"{listed(names, 'and')} override each other" if circle[1:] else f"{names[0]} overrides itself"
                self.faults.append(Fault(min(rules[name].pos for name in circle), what, "Decide which rule wins."))
                return
        for clause in self.clauses:
            if clause.rule.kind in _OVERRIDABLE:
                self.written.setdefault(_family(clause), []).append(clause)
        self.clauses[:] = [
            self._restrain(clause, clause) if clause.rule.kind in _OVERRIDABLE else clause for clause in self.clauses
        ]
        while self.waiting:
            self._fill(*self.waiting.pop())

    def _fill(self, slot: int, original: ir.Clause, clause: ir.Clause) -> None:
        self.clauses.append(self._restrain(clause._replace(slot=slot), original))

    def _restrain(self, clause: ir.Clause, conclusion: ir.Clause) -> ir.Clause:
        """Switch `clause` off where a rule that overrides it applies to `conclusion`'s arguments."""
        names = sorted(set(self.above.get(_family(clause), ())))
        blockers = [literal for name in names for literal in self._applies(name, conclusion)]
        return clause._replace(premise=ir.Unless(clause.premise, either(blockers))) if blockers else clause

    def _subject(self, slot: int) -> int:
        return self.rulebase.attributes[slot].owner

    def _applies(self, name: str, loser: ir.Clause) -> list[ir.Literal]:
        winners = self.written.get(name, [])
        shared = {self._subject(c.slot) for c in winners} & {
            self._subject(c.slot) for c in self.written[_family(loser)]
        }
        alike = [c for c in winners if self._subject(c.slot) == self._subject(loser.slot)]
        literals = {}
        for winner in alike or [c for c in winners if len(c.arguments) == len(loser.arguments)] or winners:
            theirs, ours = winner.arguments, loser.arguments
            if len(theirs) != len(ours) or self._unlike(winner, loser):
                common = set(winner.variables) & set(loser.variables) & own_variables(*theirs, *ours)
                theirs = ours = tuple(map(ir.Variable, sorted(common)))
            key = (name, id(winner), repr(theirs), frozenset(shared))
            if key not in self.hidden:
                self.hidden[key] = self._hide(winner, theirs, shared)
            literals[key] = ir.Literal(self.hidden[key], ours)
        return list(literals.values())

    def _unlike(self, winner: ir.Clause, loser: ir.Clause) -> bool:
        """Whether the two conclusions are about different entities."""
        theirs, ours = (self.rulebase.attributes[clause.slot].entities for clause in (winner, loser))
        return bool(theirs and ours and theirs != ours)

    def _hide(self, winner: ir.Clause, arguments: tuple[ir.Expression, ...], shared: set[int]) -> int:
        attribute = self.rulebase.add(winner.rule.name, ir.YES_NO, winner.rule.pos)
        attribute.role, attribute.labels = ir.APPLIES, ("argument",) * len(arguments)

        def drop(node: ir.Node) -> ir.Node | None:
            return ir.ALWAYS if type(node) is ir.Consistent and self._subject(node.literal.slot) in shared else None

        premise = rewrite(winner.premise, drop)
        computed = [node for node in (winner.value, winner.cf) if node and own_variables(node) - own_variables(premise)]
        premise = conjoin([premise, *map(ir.Known, computed)])
        applies = ir.Clause(winner.rule, premise, 0, arguments, variables=winner.variables)
        self.waiting.append((attribute.slot, winner, applies))
        return attribute.slot


def _family(clause: ir.Clause) -> str:
    """The name by which `overrides` knows a clause: its rule's, or its table's."""
    return fold(clause.rule.table or clause.rule.name)
