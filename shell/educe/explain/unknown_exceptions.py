"""Whether a belief may rest on an unknown exception. Most do not, and need no proof to be built to show it.

    rule r: if bird unless penguin then flies      flies may, while r fires and penguin is neither believed nor denied

The search goes down through the rules that fired, and words nothing. It visits at least what a proof would, and says
yes wherever only a proof could tell.
"""

from __future__ import annotations

from collections.abc import Sequence

from educe.explain.conditions import MAX_CASES
from educe.explain.wording import Bound, Words
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import disjuncts, own_variables, parts, roots, walk
from educe.limits import limit_setting


def _excepted_clauses(attribute: ir.Attribute, attributes: Sequence[ir.Attribute]) -> list[ir.Clause]:
    def matters(node: ir.Node) -> bool:
        if isinstance(node, ir.Read | ir.Literal):
            return attributes[node.slot].excepted
        return isinstance(node, ir.Unless | ir.Consistent)

    return [clause for clause in attribute.clauses if any(map(matters, walk(roots(clause))))]


class UnknownExceptions:
    """For one state of the facts."""

    def __init__(self, words: Words) -> None:
        self.words, self.store, self.attributes = words, words.store, words.attributes
        self.parts, self.threshold = words.program.parts, words.program.threshold
        self._clear: set[tuple[int, ir.Key]] = set()  # beliefs that rest on none

    def may_lie_under(self, literal: ir.Literal) -> bool:
        if self.store.doubts or self.words.program.rulebase.privacy:
            return True
        waiting: list[tuple[ir.Node, Bound]] = [(literal, {})]
        seen: set[tuple[int, ir.Key]] = set()
        while waiting:
            node, bound = waiting.pop()
            if type(node) is ir.Literal or type(node) is ir.Read:
                waiting += [(part, bound) for part in parts(node)]
                attribute = self.attributes[node.slot]
                if not attribute.excepted:
                    continue
                arguments = self.parts.arguments(self.store, node.arguments, bound) if node.arguments else ()
                if None in arguments or attribute.role == ir.APPLIES:
                    return True
                if (place := (node.slot, ir.pack(arguments))) not in seen and place not in self._clear:
                    seen.add(place)
                    waiting += self._grounds(attribute, arguments)
            elif (below := self._below(node, bound)) is None:
                return True
            else:
                waiting += below
        self._clear |= seen
        return False

    def _grounds(self, attribute: ir.Attribute, arguments: tuple[ir.Value, ...]) -> list[tuple[ir.Node, Bound]]:
        if attribute.source:
            return [(ir.Read(slot, tuple(map(ir.Constant, arguments))), {}) for slot in attribute.reads]
        if self.store.get(attribute.slot, ir.pack(arguments)) is self.store.schema.blanks[attribute.slot]:
            return []
        return [
            (node, firing.bound)
            for clause in self.parts.kept(_excepted_clauses, attribute, self.attributes)  # type: ignore[arg-type]
            for firing in self.parts.firings(self.store, clause, arguments)
            for node in roots(clause)
        ]

    def _below(self, node: ir.Node, bound: Bound) -> list[tuple[ir.Node, Bound]] | None:
        """The parts that a proof may rely on, or None if it may assume something itself."""
        if type(node) is ir.Unless:
            exceptions = () if node.reason == ir.OTHERWISE else disjuncts(node.exception)
            return None if any(self._is_unknown(each, bound) for each in exceptions) else [(node.condition, bound)]
        if type(node) is ir.Aggregate:
            cases = self.parts.bindings(self.store, node.where, bound)
            few = len(cases) <= limit_setting("EDUCE_MAX_CASES", MAX_CASES)
            return [(part, each) for each in cases for part in parts(node)] if few else None
        if type(node) is ir.AtLeast and (matched := self.words.matched(node, bound)) is not node:
            return [(matched, bound)]
        if type(node) is ir.Consistent or type(node) is ir.Lookup:
            return None
        return [(part, bound) for part in parts(node)]

    def _is_unknown(self, exception: ir.Condition, bound: Bound) -> bool:
        if not self.parts.kept(own_variables, exception) <= bound.keys():
            return True
        return abs(self.parts.cf(self.store, exception, bound)) <= self.threshold
