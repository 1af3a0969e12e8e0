"""Lists what tests can exercise, each with clauses that fire exactly when it is exercised.

    rule r: if a and (b or c) then x     has three targets: the rule, `b` and `c`

The probe for `b` is a clause with the premise `a and b`, which holds just where the rule fires by way of `b`.
"""

from __future__ import annotations

import os
from collections import ChainMap
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, assert_never, cast

from educe.consultation.base import Base
from educe.errors import Diagnostic
from educe.explain.wording import Words, is_implied, rule_title, visible
from educe.language.check.conditions import is_condition
from educe.language.check.endorsements import widened
from educe.language.check.resolver import Resolver
from educe.language.ir import rulebase as ir
from educe.language.ir.copies import strictest
from educe.language.ir.folding import Fold
from educe.language.ir.vocabulary import Vocabulary
from educe.language.ir.walking import conjuncts, denial, either, lookup_of, own_variables, substitute, walk
from educe.language.sources import Sources
from educe.language.syntax import tree as syntax
from educe.language.syntax.parser import parse_file
from educe.names import fold
from educe.tms.store import Store

RULE, ROW, CONDITION = "rule", "row", "condition"

_IDLE = {"define": "never gave a value", "score": "never counted an item", "advice": "was never given"}
_FIRED = {"define": "never gave a value by way of", "score": "never counted", "advice": "was never given by way of"}
_BLOCKED = "was never blocked by"
_QUOTED = 40  # characters of an advice that name it
Spot = tuple[str, int, int]  # a file's real path, its text's hash and an offset: alike in all that include it


class Target(NamedTuple):
    """Its place's message is what to say if it is missed, unless something that it lies `within` is missed too."""

    kind: str
    place: Diagnostic
    within: tuple[Hashable, ...] = ()


class Probe(NamedTuple):
    """The clause has no arguments, so that one run finds its firings for all of the conclusion's `arguments`."""

    target: Hashable
    clause: ir.Clause
    arguments: tuple[ir.Expression, ...]


class _Descent(NamedTuple):
    """The way down to a part of a premise. The rule goes through the part where it and the `rest` hold."""

    clause: ir.Clause
    rest: tuple[ir.Condition, ...]
    within: Hashable
    verb: str

    def beside(self, *others: ir.Condition) -> _Descent:
        return self._replace(rest=(*self.rest, *others))


def _title(rule: ir.Rule) -> str:
    if rule.kind != "advice":
        return rule_title(rule)
    text = " ".join(rule.name.split())
    return f'the advice "{text if len(text) <= _QUOTED else text[:_QUOTED].rstrip() + "..."}"'


def _family(rule: ir.Rule) -> str:
    """`overrides` names a whole table, and not its rows."""
    return f"table {rule.table}" if rule.table else rule_title(rule)


class Inventory:
    """Targets have keys that are the same in every knowledge base that includes their file."""

    def __init__(self, base: Base) -> None:
        self.attributes, self.sources, self.places = base.attributes, base.rulebase.sources, Places(base.rulebase)
        self.words = Words(base, Store(base.schema), base.rulebase.spellings, english=False)
        self.targets: dict[Hashable, Target] = {}
        self.probes: list[Probe] = []
        for attribute in base.attributes:
            for clause in attribute.clauses if attribute.role <= ir.ADVICE and not attribute.origin else ():
                self._rows(clause, lookup) if (lookup := lookup_of(clause)) else self._rule(clause)
        for action in base.rulebase.actions:
            self._rule(action.as_clause())

    def key(self, rule: ir.Rule) -> Hashable:
        return self.places.spot(rule.pos), fold(rule.name)

    def _probe(self, key: Hashable, clause: ir.Clause, premise: ir.Condition) -> None:
        self.probes.append(Probe(key, clause._replace(premise=premise, arguments=()), clause.arguments))

    def _rows(self, clause: ir.Clause, lookup: ir.Lookup) -> None:
        """Under a hit policy, a row is exercised where it gives the result, or a part of it."""
        labels, items = lookup._replace(cited=True), conjuncts(clause.premise)
        others = [item for item in items if not any(type(node) is ir.Lookup for node in walk([item]))]
        for row in lookup.table.rows:
            if (key := self.key(row.rule)) not in self.targets or lookup.table.policy not in ("first", "priority"):
                place = self.places.of_rule(row.rule)._replace(message=f"{_title(row.rule)} never gave the result")
                self.targets[key] = Target(ROW, place)
                used = ir.Call("includes", (labels, ir.Constant(row.rule.label)))
                premise = ir.All((*others, ir.Comparison("=", used, ir.Constant("yes"))))
                self._probe(key, clause._replace(value=None, cf=ir.ONE), premise)

    def _rule(self, clause: ir.Clause) -> None:
        rule, key = clause.rule, self.key(clause.rule)
        place = self.places.of_rule(rule)._replace(message=f"{_title(rule)} {_IDLE.get(rule.kind, 'never fired')}")
        self.targets[key] = Target(ROW if rule.kind == "row" else RULE, place)
        path = _Descent(clause, (), key, _FIRED.get(rule.kind, "never fired by way of"))
        if type(clause.value) is ir.Points:
            self._probe(key, clause, ir.All((clause.premise, either(clause.value.items))))
            for item, (_, written) in zip(clause.value.items, self.places.declarations[rule.pos].items, strict=True):
                self._condition(item, list(self.places.leaves(written)), path.beside(clause.premise))
            return
        if rule.kind != "action":  # which may match and yet not fire
            self._probe(key, clause, clause.premise)
        self._branches(clause.value or ir.ONE, path.beside(clause.premise))
        if any(isinstance(node, ir.AtLeast | ir.Unless) for node in walk([clause.premise])):
            self._descend(clause.premise, self.places.of_premise(clause), path)

    def _branches(self, node: ir.Node, path: _Descent) -> None:
        """Those of each `if` in a conclusion's value, but for any inside a function or an aggregate."""
        for operand in node.operands if isinstance(node, ir.Arithmetic | ir.Call) else ():
            self._branches(operand, path)
        if type(node) is not ir.Choice or node.values == ir.YES_OR_NO:
            return
        rule = path.clause.rule
        for condition, value in zip((*node.conditions, ir.ALWAYS), node.values, strict=True):
            lead = "else" if condition is ir.ALWAYS else f"if {self.words.condition(condition, {})} then"
            text, taken = f"{lead} {self.words.expression(value, {})}", path.beside(condition)
            key = path.within, fold(text)
            place = self.places.of_rule(rule)._replace(message=f"{_title(rule)} never took the branch: {text}")
            self.targets[key] = Target(CONDITION, place, (path.within,))
            self._probe(key, path.clause, ir.All(taken.rest))
            self._branches(value, taken._replace(within=key))
            path = path.beside(denial(condition))

    def _condition(self, node: ir.Condition, places: list[int], path: _Descent) -> None:
        if not places:  # a bare yes or no
            return
        text = self.words.condition(node, {})
        key = self.places.spot(places[0]), fold(text)
        message = f"{_title(path.clause.rule)} {path.verb}: {text}"
        self.targets[key] = Target(CONDITION, self.sources.diagnostic(places[0], message), (path.within,))
        self._probe(key, path.clause, ir.All((*path.rest, node)))
        self._descend(node, places, path._replace(within=key))

    def _shared(self, items: Sequence[ir.Condition], places: list[int]) -> Iterator[tuple[ir.Condition, list[int]]]:
        start = 0
        for item in items:
            yield item, places[start : (start := start + self.places.count(item))]

    def _alternatives(self, node: ir.Condition, places: list[int]) -> Iterator[tuple[ir.Condition, list[int]]]:
        if type(node) is ir.AtLeast and node.least == 1 and len(set(places)) > 1:
            for item, own in self._shared(node.items, places):
                yield from self._alternatives(item, own)
        else:
            yield node, places

    def _descend(self, node: ir.Condition, places: list[int], path: _Descent) -> None:
        match node:
            case ir.Unless():
                self._unless(node, places, path)
            case ir.AtLeast() if len(set(places)) < 2:
                pass  # it was written as one condition
            case ir.AtLeast(1):
                for item, own in self._alternatives(node, places):
                    self._condition(item, own, path)
            case ir.All(items) | ir.AtLeast(_, items):
                for n, (item, own) in enumerate(self._shared(items, places)):
                    others = items[:n] + items[n + 1 :]
                    if type(node) is ir.AtLeast:
                        self._condition(item, own, path.beside(ir.AtLeast(node.least - 1, others)))
                    elif item in strictest(items, self.attributes):
                        self._descend(item, own, path.beside(*others))
            case _ if not isinstance(node, ir.Leaf):
                assert_never(node)

    def _unless(self, node: ir.Unless, places: list[int], path: _Descent) -> None:
        guarded = self.places.count(node.condition)
        self._descend(node.condition, places[:guarded], path.beside(node._replace(condition=ir.ALWAYS)))
        blocked = path.beside(node.condition)._replace(verb=_BLOCKED)
        if is_override(node.exception, self.attributes):
            for literal in walk([node.exception]):
                if type(literal) is ir.Literal:
                    self._override(literal, blocked)
        elif not node.reason:
            for item, own in self._alternatives(node.exception, places[guarded:]):
                self._condition(item, own, _binding(item, blocked))

    def _override(self, applies: ir.Literal, path: _Descent) -> None:
        winner, loser = self.attributes[applies.slot].clauses[0].rule, path.clause.rule
        key = self.places.spot(winner.pos), self.places.spot(loser.pos)
        place = self.sources.diagnostic(winner.pos, f"{_family(winner)} never overrode {_family(loser)}")
        self.targets[key] = Target(CONDITION, place, tuple(self.key(r) for r in (winner, loser) if r.kind != "row"))
        self._probe(key, path.clause, ir.All((*path.rest, applies)))


def _binding(exception: ir.Condition, path: _Descent) -> _Descent:
    """Make an exception's own variables the clause's, apart from namesakes in other exceptions and aggregates."""
    clause = path.clause
    own = sorted(own_variables(exception) - set(clause.variables))
    if not own:
        return path
    rest, value, cf = substitute((path.rest, clause.value, clause.cf), {name: ir.Variable(name + "''") for name in own})
    return path._replace(clause=clause._replace(value=value, cf=cf, variables=(*clause.variables, *own)), rest=rest)


# Where conditions are written, which the checked knowledge base does not keep.
#
# Checking pushes `not` inward and flattens brackets, but leaves the simple conditions in their order. So the
# nth leaf of a checked condition has the place of the nth leaf of its syntax.


def is_override(node: ir.Condition, attributes: list[ir.Attribute]) -> bool:
    """Whether it is an exception that `overrides` added."""
    first = node.items[0] if type(node) is ir.AtLeast and node.items else node
    return type(first) is ir.Literal and attributes[first.slot].role == ir.APPLIES


def _written(node: ir.Leaf) -> int:
    return 0 if is_implied(node) else len(visible([node]))


class Places:
    def __init__(self, rulebase: ir.RuleBase) -> None:
        self.rulebase, self.vocabulary = rulebase, Vocabulary(rulebase, ChainMap({}, rulebase.spellings))
        self.declarations: dict[int, Any] = {}
        self._files: list[Spot] = []
        again = Sources()
        for name, text in zip(rulebase.sources.names, rulebase.sources.texts, strict=True):
            base = again.add(name, text)
            self._files.append((os.path.realpath(name), hash(text), base))
            self.declarations.update((node.pos, node) for node in parse_file(text, base).declarations)

    def spot(self, pos: int) -> Spot:
        path, digest, base = self._files[self.rulebase.sources.file(pos)]
        return path, digest, pos - base

    def of_rule(self, rule: ir.Rule) -> Diagnostic:
        return Diagnostic("", *rule.row) if rule.row else self.rulebase.sources.diagnostic(rule.pos)

    def count(self, node: ir.Condition) -> int:
        """How many of a checked condition's leaves were written in it."""
        return Fold[int](_written, sum, lambda _, counts: sum(counts), self._in_exception).of(node)

    def _in_exception(self, node: ir.Unless) -> int:
        return 0 if node.reason or is_override(node.exception, self.rulebase.attributes) else self.count(node.exception)

    def of_premise(self, clause: ir.Clause) -> list[int]:
        """Each leaf's position. A condition that is concluded, as in `x = a or b`, has joined the premise."""
        node = self.declarations[clause.rule.pos]
        if not isinstance(node, syntax.Rule):
            return list(self.leaves(node.condition)) if isinstance(node, syntax.Advice | syntax.Action) else []
        name, written = fold(self.rulebase.attributes[clause.slot].name), [node.premise] if node.premise else []
        for said, _ in node.conclusions:
            if isinstance(said, syntax.Comparison) and fold(getattr(said.left, "name", "")) == name:
                written += [said.right] if is_condition(said.right) else []
        return [pos for each in written for pos in self.leaves(each)]

    def leaves(self, node: syntax.Node, pos: int | None = None) -> Iterator[int]:
        """One that checking spells out, as it does `x is ?v` for an `any of`, gives its position several times."""
        if isinstance(node, syntax.Prefix) and node.word == "not":
            yield from self.leaves(node.operand, node.pos)
        elif isinstance(node, syntax.Junction | syntax.AtLeast):
            listed = len(node.items) > 1 and node.items[0].pos == node.items[-1].pos  # x in (a, b)
            for item in node.items:
                yield from self.leaves(item, item.wording.value.pos if listed and type(item) is syntax.Is else None)
        else:
            _, condition = widened(self.rulebase, Resolver(self.vocabulary).condition(node))
            yield from [pos or node.pos] * self.count(cast("ir.Condition", condition))
