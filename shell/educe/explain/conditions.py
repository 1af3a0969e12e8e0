"""Traces a condition: a tree of its parts, each with its CF, down to the beliefs and values that it reads.

    wet and (cold or dark)      and 0.6: wet 0.8, or 0.6: (cold 0.6, dark 0)

A part that the CF does not rest on, here `dark`, is marked as not `used`. What a default assumes is gathered only
from the parts that are.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import methodcaller
from typing import Any, assert_never

from educe.calculus.arithmetic import Interval, equal, interval, is_number, sort_key
from educe.calculus.certainty import BEST, OTHERS, YES, certainty, evidence, measures, strongest_rival
from educe.calculus.certainty import listed as listed_values
from educe.calculus.series import Series
from educe.compiler.parts import unify
from educe.compiler.scores import ends
from educe.explain import claims
from educe.explain.data import Condition, Node, Unknown
from educe.explain.lookups import traced_rows
from educe.explain.precedents import compared
from educe.explain.wording import Bound, Words, is_implied, visible
from educe.families.protocol import briefly
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts, disjuncts, negate, own_variables, parts, reads_in, walk
from educe.limits import limit_setting
from educe.names import listed

MAX_CASES = 1000  # of an aggregate, whose own CF does not depend on them


def ordered(bindings: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """In an order that does not depend on when facts were told."""
    return sorted(bindings, key=lambda bound: [(name, sort_key(bound[name])) for name in sorted(bound)])


def within(conditions: Sequence[Condition], used_only: bool = True) -> Iterator[Condition]:
    """The conditions and their parts, depth first: those that the CFs rest on, or all."""
    stack = list(reversed(conditions))
    while stack:
        part = stack.pop()
        yield part
        stack += (inner for inner in reversed(part.parts) if inner.used or not used_only)


class ConditionTracer:
    """`link` names the belief that a leaf reads. `circular` says that a leaf must not be relied on."""

    def __init__(self, words: Words, link: Callable[[Node], str]) -> None:
        self.words, self.store, self.program = words, words.store, words.program
        self.parts, self.threshold, self.attributes = (words.program.parts, words.program.threshold, words.attributes)
        self.link = link
        self.circular: Callable[[int, ir.Key], bool] | None = None
        self._reads: dict[tuple[int, tuple[Any, ...]], Condition] = {}

    def _linked(self, read: ir.Read | ir.Literal, bound: Bound, value: Any) -> str | None:
        arguments = self.parts.arguments(self.store, read.arguments, bound)
        return self.link((read.slot, ir.pack(arguments), value)) if None not in arguments else None

    def value(self, node: ir.Expression | None, bound: Bound) -> Any:
        return None if node is None else self.parts.value(self.store, node, bound)[0]

    def whole(self, node: ir.Condition, bound: Bound) -> Condition:
        """A condition that may have variables of its own, meaning "for some"."""
        if own_variables(node) <= bound.keys():
            return self.condition(node, bound)
        cases = [self.condition(node, each) for each in ordered(self.parts.bindings(self.store, node, bound))]
        cf, note = max((case.cf for case in cases), default=0.0), "" if cases else "for nothing"
        return Condition("some", self.words.condition(node, bound), cf, cases, note=note, node=node, bound=bound)

    def condition(self, node: ir.Condition, bound: Bound) -> Condition:
        node = self.words.matched(node, bound)
        found = self._condition(node, bound)
        found.node, found.bound = node if found.node is None else found.node, bound
        return found

    def _condition(self, node: ir.Condition, bound: Bound) -> Condition:
        if isinstance(node, ir.All):
            found = [self.condition(item, bound) for item in visible(node.items)]
            cf = min((part.cf for part in found), default=1.0)
            return found[0] if len(found) == 1 else Condition("and", self.words.condition(node, bound), cf, found)
        text = self.words.condition(node, bound)
        match node:
            case ir.AtLeast(least, items):
                found = [self.condition(item, bound) for item in items]
                cf = sorted([-1.0, *(part.cf for part in found)])[-least]
                for part in found:
                    part.used = part.used and (part.cf >= cf or cf <= self.threshold) and _sound(part)
                return Condition("or" if least == 1 else "at least", text, cf, found, least=least)
            case ir.Unless():
                return self._unless(node, bound, text)
            case ir.Literal():
                return self._literal(node, bound, text)
        leaf = Condition(type(node).__name__.lower(), text, self.parts.cf(self.store, node, bound))
        if isinstance(node, ir.Consistent):
            leaf.denial = self.words.consistent(node, bound, "something may contradict")
            self._consistent(leaf, node.literal, bound)
        elif isinstance(node, ir.Comparison | ir.Fuzzy | ir.Degree | ir.Known | ir.Undecided | ir.Stored):
            leaf.parts = self.values(parts(node), bound)
            if type(node) is ir.Comparison:
                weaker = [each for side in parts(node) if type(side) is ir.Read for each in self._weaker(side, bound)]
                leaf.parts += weaker
                leaf.contested = bool(weaker)
        else:
            assert_never(node)
        return leaf

    def _weaker(self, read: ir.Read, bound: Bound) -> Iterator[Condition]:
        """The values that are believed beside the strongest, which alone is compared."""
        arguments = self.parts.arguments(self.store, read.arguments, bound)
        cell: Any = None if None in arguments else self.store.get(read.slot, ir.pack(arguments))
        for value in sorted(listed_values(cell), key=sort_key) if type(cell) is tuple and cell[OTHERS] else ():
            if value != cell[BEST] and certainty(cell, value) > self.threshold:
                found = self.condition(ir.Literal(read.slot, read.arguments, ir.Constant(value)), bound)
                found.used = False
                yield found

    def _literal(self, node: ir.Literal, bound: Bound, text: str) -> Condition:
        kind = "instance" if is_implied(node) else "not" if node.negated else "literal"
        leaf = Condition(kind, text, self.parts.cf(self.store, node, bound))
        if node.negated and node.value and (outweighed := self._outweighed(node, bound, leaf)):
            return outweighed
        if self.circular and self.circular(node.slot, ir.pack(self.parts.arguments(self.store, node.arguments, bound))):
            leaf.used, leaf.note = False, "not relied on, since it may rest on this very conclusion"
        else:
            leaf.belief = self._linked(node, bound, self.value(node.value, bound))
        return leaf

    def _outweighed(self, node: ir.Literal, bound: Bound, leaf: Condition) -> Condition | None:
        """`x is not v`, where it is a rival that gives its CF, and not the belief in v."""
        arguments, value = self.parts.arguments(self.store, node.arguments, bound), self.value(node.value, bound)
        cell = self.store.get(node.slot, ir.pack(arguments))
        if leaf.cf == -certainty(cell, value):
            return None
        values = strongest_rival(cell, value)[0], value
        rival, own = (self.condition(ir.Literal(node.slot, node.arguments, ir.Constant(v)), bound) for v in values)
        own.used = False
        note = f"a rival is believed {'more strongly' if leaf.cf else 'as strongly'}"
        return Condition("rival", leaf.text, leaf.cf, [rival, own], note=note)

    def _unless(self, node: ir.Unless, bound: Bound, text: str) -> Condition:
        own, circular, self.circular = self.condition(node.condition, bound), self.circular, None
        items = disjuncts(node.exception)
        cases = [self.whole(item, bound) for item in items]
        self.circular = circular
        cf, worded = max((case.cf for case in cases), default=-1.0), self.words.condition(node.exception, bound)
        either = Condition("or", worded, cf, cases, least=1, node=node.exception, bound=bound)
        exception = cases[0] if len(cases) == 1 else either
        exception.used = False
        found = Condition("unless", text, self.parts.cf(self.store, node, bound), [own, exception], note=node.reason)
        if found.cf and node.reason != ir.OTHERWISE:
            unknown = (methodcaller("assumption", *each) for item in items for each in self._assumed(item, bound))
            found.assuming = list(dict.fromkeys(map(self.words.noted, unknown)))
        return found

    def _assumed(self, exception: ir.Condition, bound: Bound, expand: bool = True) -> list[Unknown]:
        """What is taken to be so, because an exception is neither believed nor disbelieved."""
        store, threshold = self.store, self.threshold
        if not own_variables(exception) <= bound.keys():
            return [([exception], bound)]
        if abs(self.parts.cf(store, exception, bound)) > threshold:
            return []
        if type(exception) is ir.AtLeast and exception.least == 1:
            return [each for item in exception.items for each in self._assumed(item, bound, expand)]
        if type(exception) is ir.Literal and self.attributes[exception.slot].role == ir.APPLIES:
            arguments = self.parts.arguments(store, exception.arguments, bound)
            cases = ((c, unify(c.arguments, arguments, {})) for c in self.attributes[exception.slot].clauses if expand)
            return [each for c, inner in cases if inner is not None for each in self._assumed(c.premise, inner, False)]
        items = visible(conjuncts(exception))
        waiting = [item for item in items if self.parts.cf(store, item, bound) <= threshold]
        if any(isinstance(item, ir.Unless | ir.Consistent) for item in waiting) or not waiting:
            return []
        if len(items) > 1 and len(waiting) == 1:
            return self._assumed(waiting[0], bound, expand)
        return [(waiting, bound)]

    def _consistent(self, leaf: Condition, literal: ir.Literal, bound: Bound) -> None:
        circular, self.circular = self.circular, None
        leaf.parts = [self.condition(literal, bound)]
        leaf.parts[0].used, self.circular = False, circular
        arguments = self.parts.arguments(self.store, literal.arguments, bound)
        cell = self.store.get(literal.slot, ir.pack(arguments))
        own = measures(cell, self.value(literal.value, bound) if literal.value else YES)
        given = self.store.given(literal.slot).get(ir.pack(arguments))
        self_made = literal.slot in self.program.procedure(literal.slot).loop and not given
        if leaf.cf > 0 and (self_made or (own.disbelief if literal.negated else own.belief) <= self.threshold):
            leaf.assuming = [self.words.noted(methodcaller("condition", ir.Consistent(literal), bound), leaf.text)]

    def values(self, nodes: Iterable[ir.Node], bound: Bound) -> list[Condition]:
        """What expressions read, each once."""
        found: dict[str, Condition] = {}
        stack = list(nodes)[::-1]
        while stack:
            node = stack.pop()
            if isinstance(node, ir.Condition):
                part = self.condition(node, bound)
            elif type(node) is ir.Read:
                part = self.read(node, bound)
            elif isinstance(node, ir.Aggregate | ir.Measure | ir.Members):
                part = self._aggregate(node, bound)
            elif type(node) is ir.Choice:
                part = self._choice(node, bound)
            elif type(node) is ir.Applied:
                part = self._applied(node, bound)
            elif type(node) is ir.Query:
                part = self._query(node, bound)
            elif type(node) is ir.Call and node.declared:
                part = self._hosted(node, node.declared, bound)
            elif type(node) is ir.Lookup:
                found.update((row.text, row) for row in traced_rows(self, node, bound))
                continue
            elif type(node) is ir.Points:
                for item in self._items(node, bound):
                    found[str(len(found))] = item
                continue
            else:
                stack += parts(node)[::-1]
                continue
            found.setdefault(part.text, part)
        return list(found.values())

    def read(self, node: ir.Read, bound: Bound) -> Condition:
        """A proof may read one value in many places, which share its record."""
        place = node.slot, self.parts.arguments(self.store, node.arguments, bound)
        if None in place[1]:
            return self._read(node, bound, place[1])
        return self._reads.get(place) or self._reads.setdefault(place, self._read(node, bound, place[1]))

    def _read(self, node: ir.Read, bound: Bound, arguments: tuple[Any, ...]) -> Condition:
        attribute = self.attributes[node.slot]
        value, cf = self.parts.value(self.store, node, bound)
        if value is None:
            text, cf = self.words.condition(ir.Known(node, True), bound), 0.0
        elif attribute.kind == ir.YES_NO:
            text = self.words.statement(node.slot, arguments, None, value != YES)
        else:
            text = self.words.statement(node.slot, arguments, value)
        belief = self._linked(node, bound, None if attribute.kind == ir.YES_NO else value)
        subject = "" if value is None or attribute.means else self.words.subject(node.slot, arguments)
        return Condition("value", text, +cf, belief=belief, node=node, bound=bound, value=value, subject=subject)

    def equation(
        self, kind: str, node: ir.Expression, bound: Bound, value: Any, cf: float, subject: str = "", shown: str = ""
    ) -> Condition:
        """That an expression has a value, or has none. `subject` and `shown` replace the usual words for the two."""
        subject, shown = subject or self.words.expression(node, bound), shown or self.words.value(value)
        if value is None:
            several = type(node) is ir.Members  # which may be worded as a plural
            text = self.words.condition(ir.Known(node, True), bound) if several else f"{subject} is {shown}"
            return Condition(kind, text, 0.0, node=node, bound=bound)
        return Condition(kind, f"{subject} = {shown}", cf, node=node, bound=bound, value=value, subject=subject)

    def _rivals(self, lead: ir.Measure, bound: Bound) -> list[Any]:
        rivals: Any = parts(lead.condition)
        if type(read := rivals[0]) is not ir.Read:
            return list(rivals)
        cell = self.store.get(read.slot, ir.pack(self.parts.arguments(self.store, read.arguments, bound)))
        return [ir.Literal(read.slot, read.arguments, ir.Constant(value)) for value in listed_values(cell)]

    def _aggregate(self, node: ir.Aggregate | ir.Measure | ir.Members, bound: Bound) -> Condition:
        """A value that sums up conditions. Their CFs are not its own."""
        read: Iterable[ir.Node] = parts(node)
        if type(node) is ir.Members:  # a value that is denied reads best as a denial
            read = (negate(v) if self.parts.cf(self.store, v, bound) < -self.threshold else v for v in node.literals)
        elif type(node) is ir.Measure and node.function == ir.LEAD:
            read = sorted(self._rivals(node, bound), key=lambda each: -self.parts.cf(self.store, each, bound))[:2]
        found = self.equation("aggregate", node, bound, *self.parts.value(self.store, node, bound))
        if type(node) is not ir.Aggregate:
            found.parts = self.values(read, bound)
            return found
        bindings, most = self.parts.bindings(self.store, node.where, bound), limit_setting("EDUCE_MAX_CASES", MAX_CASES)
        found.parts = [case for each in ordered(bindings)[:most] for case in self._case(node, each)]
        if len(bindings) > most:
            found.note = f"only {most:,} of its {len(bindings):,} cases are traced; EDUCE_MAX_CASES raises that"
            if any(map(self.may_assume, walk([node]))):
                subject = self.words.expression(node, bound)
                found.assuming = [f"any defaults hold in the cases of {subject} that are not traced"]
        return found

    def _choice(self, node: ir.Choice, bound: Bound) -> Condition:
        """Its parts are the conditions that were tested, of which there are `least`, and what its branch reads."""
        reached = self.parts.reached(self.store, node, bound)
        tests = [self.condition(part, bound) for part in reached if isinstance(part, ir.Condition)]
        branch = None if isinstance(reached[-1], ir.Condition) else reached[-1]
        found = Condition("choice", "", 0.0, tests + self.values(reached[len(tests) :], bound), least=len(tests))
        found.node, found.bound, (found.value, cf) = branch, bound, self.parts.value(self.store, node, bound)
        found.cf = 0.0 if found.value is None else +cf
        reasons = [claims.of_condition(test, self.threshold).text(self.words) for test in tests]
        if branch is None:
            found.text = f"no branch is taken, since {reasons[-1]}"
        elif tests[-1].cf > 0:
            found.text = f"takes {self.words.expression(branch, bound)}, since {reasons[-1]}"
        else:
            found.text = f"takes {self.words.expression(branch, bound)}, since {listed(reasons, 'and')}"
        return found

    def _applied(self, node: ir.Applied, bound: Bound) -> Condition:
        value, cf = self.parts.value(self.store, node, bound)
        found = self.equation("call", node, bound, value, +cf)
        tests = node.body.conditions if type(node.body) is ir.Choice and node.body.values == ir.YES_OR_NO else ()
        found.parts = self.values(tests or [node.body], bound)
        if not isinstance(node.body, ir.Choice | ir.Applied):
            found.figures = {"formula": self.words.expression(node.body, bound)}
        return found

    def may_assume(self, node: ir.Node) -> bool:
        if isinstance(node, ir.Read | ir.Literal):
            return self.attributes[node.slot].excepted
        return isinstance(node, ir.Unless | ir.Consistent)

    def _hosted(self, node: ir.Call, function: ir.Function, bound: Bound) -> Condition:
        """What the host answered, at its own CF, over the values that it was given."""
        operands = [self.value(operand, bound) for operand in node.operands]
        value, cf, _, failure = self.store.host.answer(function, operands)
        call = f"{function.name}({', '.join(map(self.words.formal().value, operands))})"
        source = f"from {function.title}" + (f' "{function.description}"' if function.description else "")
        found = self.equation("host", node, bound, value, cf, call)
        found.parts = self.values(node.operands, bound)
        found.note = failure or ("an argument is unknown" if None in operands else source)
        return found

    def _query(self, node: ir.Query, bound: Bound) -> Condition:
        """A model's answer, with what it would be with no evidence, and without each finding."""
        situation, value = (self.value(each, bound) for each in (node.model, node))
        key = ir.pack(self.parts.arguments(self.store, node.model.arguments, bound))
        operands = [self.value(operand, bound) for operand in node.operands]
        prior, without, notes, acts = situation.account(node.question, *operands)

        def shown(each: Any) -> str:
            if isinstance(each, float) and abs(each) < 1:
                return briefly(each, filter(is_number, (value, *without.values())))
            return f"{each:.6g}" if isinstance(each, float) and abs(each) < 1e5 else self.words.value(each)

        def moved(slot: int) -> float:
            return abs(value - without[slot]) if is_number(value) and is_number(without.get(slot)) else 0.0

        prior_is = "the prior is" if node.question.function == "probability" else "with no evidence it would be"
        findings = []
        for slot in sorted(situation.slots, key=lambda slot: (-round(moved(slot), 12), self.attributes[slot].name)):
            beliefs = self.finding(slot, key)
            if slot not in without:
                findings += beliefs
                continue
            old, lead = without[slot], "the finding that" if self.attributes[slot].means else "the finding"
            effect = "makes no difference" if equal(old, value) else f"moves this from {shown(old)} to {shown(value)}"
            text = f"{lead} {' and '.join(each.text for each in beliefs)}: it {effect}"
            findings.append(Condition("aggregate", text, 1.0, beliefs, figures={"without": _plainly(old)}))
        found = self.equation("aggregate", node, bound, value, 1.0, shown=shown(value))
        note = "no evidence yet" if not findings else "" if prior is None else f"{prior_is} {shown(prior)}"
        found.note = "the evidence is impossible" if situation.clash() else note
        working, cases = situation.comparison(node.question, *operands, guarded=bool(self.program.rulebase.privacy))
        found.note = working or found.note
        found.parts = [*(Condition("aggregate", each, 1.0) for each in notes), *findings]
        found.parts[:0] = (compared(self.words, each) for each in cases)
        found.figures = {"value": _plainly(value), "prior": _plainly(prior)} | ({"acts": acts} if acts else {})
        return found

    def finding(self, slot: int, key: ir.Key) -> list[Condition]:
        """The beliefs about an attribute that a model takes as evidence."""
        cell, arguments = self.store.get(slot, key), tuple(map(ir.Constant, ir.unpack(key)))
        values = sorted(evidence(cell), key=sort_key) if type(cell) is tuple else [None]
        cfs = {value: certainty(cell, value) for value in values}
        literals = (
            ir.Literal(slot, arguments, None if v is None else ir.Constant(v), cf < 0)
            for v, cf in cfs.items()
            if abs(cf) > self.threshold
        )
        return [self.condition(literal, {}) for literal in literals]

    def _case(self, node: ir.Aggregate, bound: Bound) -> Iterator[Condition]:
        where = self.condition(node.where, bound)
        read = {part.belief for part in within([where])}
        yield from where.parts if where.kind == "known" else [where]
        yield from (p for p in self.values([node.expression], bound) if not p.belief or p.belief not in read)

    def _items(self, node: ir.Points, bound: Bound) -> list[Condition]:
        """A score's items, and then what those that are open add together, where they bear on each other."""
        card, points = self.program.scorecard(node), [self.value(each, bound) for each in node.points]
        findings = self.parts.findings(self.store, node, bound)
        items, joint = {}, []
        for group, (low, high, verdicts) in card.by_group(findings, [each or 0 for each in points]):
            split = any(len(findings[subject]) > 1 for subject in group.subjects)
            for n, verdict in zip(group.items, verdicts, strict=True):
                items[n] = self._item(node.points[n], node.items[n], bound, verdict, split)
            if (low, high) != ends(0.0, verdicts, [points[n] or 0 for n in group.items]):
                read = (each for n in group.items for each in reads_in([node.items[n]]))
                names = listed(list(dict.fromkeys(self.words.read(ir.Read(*each[:2]), bound) for each in read)), "and")
                text = f"the items on {names} depend on each other, and together add"
                joint.append(Condition("joint", f"{text} {self.words.value(interval(low, high))}", 1.0))
        return [*(items[n] for n in sorted(items)), *joint]

    def _item(self, points: ir.Expression, item: ir.Condition, bound: Bound, verdict: int, split: bool) -> Condition:
        found, value = self.condition(item, bound), self.value(points, bound)
        worth = self.words.value(value)
        holds, fails = verdict > 0, verdict < 0
        text = f"adds {worth}, since" if holds else f"would add {worth} if" if fails else f"may add {worth}, if"
        below = [found, *self.values([points], bound)]
        text += f" {found.text}" + ", on which the believed values disagree" * (split and not verdict)
        figures = {"verdict": verdict}
        return Condition("points", text, 1.0, below, note="adds nothing" * fails, figures=figures, value=value)


def _plainly(value: Any) -> Any:
    return value.readings() if isinstance(value, Series) else None if isinstance(value, Interval) else value


def _sound(condition: Condition) -> bool:
    """Whether a conjunction has no part that it may not rely on."""
    if condition.kind in ("and", "unless"):
        needed = condition.parts if condition.kind == "and" else condition.parts[:1]
        return all(part.used and _sound(part) for part in needed)
    return sum(part.used for part in condition.parts) >= condition.least
