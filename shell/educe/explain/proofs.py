"""Finds the justifications of beliefs.

The store keeps CFs and no proofs. So a belief's rules are run again with the conclusion bound, and each firing's
premise is traced down to the beliefs that it reads, which are proved in their turn only if they are asked for:

    rule r: if wet then slippery cf 0.8
    belief("slippery")  has one justification, by r, whose premise links to "wet"
    belief("wet")       has the basis "given"
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from math import copysign
from typing import Any

from educe.calculus import certainty
from educe.calculus.arithmetic import Interval, equal, sort_key
from educe.calculus.certainty import BEST_CF, NO_EVIDENCE, YES, Cell, Evidence, net, weigh
from educe.compiler.parts import Firing, unify
from educe.compiler.transitivity import Steps, steps_of
from educe.explain.circles import in_words
from educe.explain.conditions import ConditionTracer, ordered, within
from educe.explain.data import Belief, Condition, Justification, Node, RuleNote
from educe.explain.grounding import Fired, Grounding
from educe.explain.lookups import winner, without_guards
from educe.explain.private import concealed_premise, merged
from educe.explain.stand_ins import StandIns
from educe.explain.wording import Words
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import head, lookup_of


class Prover:
    """Builds a table of beliefs, by statement. Each is there once, however often it is used."""

    def __init__(self, words: Words, origin: Callable[[int, ir.Key], str]) -> None:
        self.words, self.formal, self.origin = words, words.formal(), origin
        self.program, self.store, self.attributes = words.program, words.store, words.attributes
        self.privacy = self.program.rulebase.privacy
        self.tracer = ConditionTracer(words, self.link)
        self.grounding = Grounding(self.program, self.store, lambda atom, looping: self.firings(*atom, False, looping))
        self.beliefs: dict[str, Belief] = {}
        self.nodes: dict[str, Node] = {}
        self._fired: dict[tuple[int, ir.Key, bool, bool | None], list[Fired]] = {}
        self._statements: dict[Node, str] = {}
        self._steps: dict[int, Steps | None] = {}

    def link(self, node: Node) -> str:
        if node in self._statements:
            return self._statements[node]
        slot, key, value = node
        statement = self.formal.statement(slot, ir.unpack(key), value)
        if self.nodes.setdefault(statement, node)[0] != slot:  # one rule may apply in several ways
            statement += f" (to {self.formal.condition(self.attributes[slot].clauses[0].premise, {})})"
            self.nodes.setdefault(statement, node)
        self._statements[node] = statement
        return statement

    def belief(self, statement: str) -> Belief:
        if statement not in self.beliefs:
            self.beliefs[statement] = self._belief(statement, *self.nodes[statement])
        return self.beliefs[statement]

    def reach(self, roots: Sequence[Condition], relied_on: bool = False, assumed: bool = False) -> Iterator[Belief]:
        """The beliefs under some conditions, depth first.

        With `relied_on`, only those that the CFs rest on; with `assumed`, only those that may rest on a default.
        """
        stack, seen = _statements(roots, relied_on)[::-1], set()
        while stack:
            statement = stack.pop()
            if statement not in seen and (not assumed or self.attributes[self.nodes[statement][0]].excepted):
                seen.add(statement)
                belief = self.belief(statement)
                yield belief
                stack += [*_statements(_grounds(belief, relied_on), relied_on), *belief.rivals][::-1]

    def assumptions(self, condition: Condition) -> list[str]:
        """What a condition's CF takes for granted: unknown exceptions, and what stood in for missing answers."""
        beliefs = self.reach([condition], relied_on=True, assumed=True)
        conditions = [condition, *(each for belief in beliefs for each in _grounds(belief, True))]
        texts = {text for part in within(conditions) for text in part.assuming}
        tops = [condition] if condition.node is not None else condition.parts
        return sorted(
            texts.union(*(self._stand_ins.under(top.node, top.bound) for top in tops if top.node is not None))
        )

    @cached_property
    def _stand_ins(self) -> StandIns:
        return StandIns(self.words)

    def firings(self, slot: int, key: ir.Key, possible: bool = False, looping: bool | None = None) -> list[Fired]:
        """Strongest first, in an order that neither the file's nor the facts' affects.

        `looping` asks only for those that read their loop, or only for the others.
        """
        if self.store.circles and (slot, key) in self.store.circles:
            return []
        if (place := (slot, key, possible, looping)) not in self._fired:
            procedure, arguments = self.program.procedure(slot), ir.unpack(key)
            if looping and slot not in self._steps:
                self._steps[slot] = steps_of(procedure, self.store)
            if looping and (steps := self._steps[slot]):
                found = [(steps.clause, firing) for firing in steps.firings(self.store, *arguments)]
            else:
                clauses = (
                    clause for clause in procedure.candidates(self.store, key) if looping in (None, clause.recursive)
                )
                found = [
                    (c, f) for c in clauses for f in self.program.parts.firings(self.store, c, arguments, possible)
                ]
            self._fired[place] = sorted(found, key=_by_strength) if found[1:] else found
        return self._fired[place]

    def _belief(self, statement: str, slot: int, key: ir.Key, value: Any) -> Belief:
        attribute, cell, threshold = self.attributes[slot], self.store.get(slot, key), self.program.threshold
        whole = value is None and attribute.kind != ir.YES_NO
        cf = 0.0 if whole else certainty.certainty(cell, YES if value is None else value)
        text = self.words.statement(slot, ir.unpack(key), value)
        belief = Belief((slot, key, value), statement, text, cf, "IN" if abs(cf) > threshold else "OUT", "nothing")
        if circle := self.store.circles.get((slot, key)):
            belief.reason, belief.detail = "circle", in_words(circle, self.words)
            return belief
        answer = self.store.given(slot).get(key)
        if whole:
            belief.rivals = [self.link((slot, key, each)) for each in sorted(certainty.listed(cell), key=sort_key)]
            belief.basis = "tie" if cell[BEST_CF] else "nothing"
        else:
            stated = [answer] if value is None and answer else [c for v, c in answer or () if equal(v, value)]
            if stated:
                belief.basis, belief.reason, belief.detail = "given", "given", self.origin(slot, key)
                own = weigh(stated)
            else:
                own = NO_EVIDENCE if self.program.procedure(slot).settles(answer) else self._derive(belief)
            belief.belief, belief.disbelief = own.belief, own.disbelief
            self._overrule(belief, cell, own)
        if (detail := certainty.detail_of(cell)) and detail.conflict:
            belief.basis = "conflict"
        if belief.basis == "nothing" and attribute.role == ir.APPLIES:
            self._overridden(belief, slot, key)
        elif belief.basis == "nothing" and not belief.rivals:
            if not self.store.applies(slot, key) and (not attribute.clauses or key in self.store.kept(slot)):
                belief.reason, belief.detail = "not applying", only_if(self.words, attribute, key)
            elif answer is None and not attribute.clauses and self.attributes[attribute.origin].concluded:
                belief.reason = "rules set aside"
            elif attribute.origin and not (attribute.shares or attribute.clauses):
                belief.reason = "set aside"
            elif answer is None and attribute.weighting and not belief.cf and (fired := self.firings(slot, key)):
                belief.reason = "no number" if any(firing.value is None for _, firing in fired) else "out of range"
                belief.detail = attribute.weighting.replace("-", " ")
            elif answer is None:
                belief.reason = "no rule" if attribute.clauses else "not given"
            else:
                belief.reason, belief.detail = "others denied" if answer else "given unknown", self.origin(slot, key)
        return belief

    @cached_property
    def _causes_of_doubt(self) -> str:
        doubts, groups = self.store.doubts, self.program.rulebase.groups
        details = (certainty.detail_of(self.store.get(slot, key)) for slot in doubts for key in doubts[slot])
        conflict = any(detail and detail.conflict for detail in details)
        numbers = {self.attributes[slot].group for slot in doubts if doubts[slot]}
        tie = any(number >= 0 and groups[number].kind == ir.DEFAULT_LOOP for number in numbers)
        return " or ".join(["conflict"] * conflict + ["tie"] * tie) or "impossible"

    def _overridden(self, belief: Belief, slot: int, key: ir.Key) -> None:
        """Say why an overriding rule does not apply."""
        clause = self.attributes[slot].clauses[0]
        bound = unify(clause.arguments, ir.unpack(key), {})
        belief.basis, belief.text = "inapplicable", self.words.statement(slot, ir.unpack(key), None, True)
        belief.reason = "unmet"
        if bound is not None and type(clause.premise) is ir.Unless:
            for each in ordered(self.program.parts.bindings(self.store, clause.premise.condition, bound))[:1]:
                exception = self.tracer.whole(clause.premise.exception, each)
                belief.reason = "blocked"
                belief.rivals = _statements([exception], True)

    def _derive(self, belief: Belief) -> Evidence:
        slot, key, value = belief.node
        procedure = self.program.procedure(slot)
        fired = self.firings(slot, key, looping=False)
        block = [(clause, firing) for clause, firing in fired if clause.in_block]
        pairs, weighting = [(f.value, f.contribution) for _, f in block], procedure.attribute.weighting
        centre = procedure.weighted(self.store, pairs) if weighting else procedure.crisp(pairs) if block else []
        fired = [(c, f) for c, f in fired if not c.in_block and (value is None or equal(f.value, value))]
        if procedure.recursive:
            chosen = self.grounding.derivation(slot, key)
            fired = [(c, f) for c, f in fired if not chosen or f.contribution < 0]
            if chosen:
                fired.insert(0, chosen)
                belief.reason = "loop"
        if self.privacy:
            block, fired = merged(self.privacy, block), merged(self.privacy, fired)
        contributions = [firing.contribution for _, firing in fired]
        if centre and equal(centre[0][0], value):
            output = self.attributes[slot].output
            belief.reason = "defuzzified" if output else "weighted"
            belief.detail = output.defuzzifier if output else weighting.replace("-", " ")
            fired, contributions = [*block, *fired], [1.0, *contributions]
        if isinstance(value, Interval):
            belief.reason = "open score"
        belief.justifications = [self._justification(clause, firing, key) for clause, firing in fired]
        belief.contributions = contributions
        belief.basis = "rules" if fired else "nothing"
        if certainty.in_doubt(self.store.get(slot, key)):
            sure = {(id(clause), _bindings_key(firing)) for clause, firing in self.firings(slot, key)}
            for clause, firing in self.firings(slot, key, possible=True):
                if (id(clause), _bindings_key(firing)) not in sure and (value is None or equal(firing.value, value)):
                    belief.justifications.append(self._justification(clause, firing, key, sure=False))
        return weigh(sorted(contributions))

    def _overrule(self, belief: Belief, cell: Cell, own: Evidence) -> None:
        """Say so where the CF is not that of the belief's own evidence."""
        slot, key, value = belief.node
        attribute, threshold = self.attributes[slot], self.program.threshold
        low, high = certainty.bounds(cell, YES if value is None else value)
        if low <= threshold < high or low < -threshold <= high:
            belief.basis, belief.reason = "undecided", self._causes_of_doubt
        elif abs(belief.cf - net(own, own)) > 1e-9:
            if belief.cf == 1.0 or (value is None and attribute.default):
                belief.basis = "default"
            elif attribute.closed:
                belief.basis = "closed"
            else:
                belief.basis = "outranked" if own.belief or own.disbelief else "rival"
                listed = sorted(certainty.listed(cell), key=sort_key)
                rivals = [each for each in listed if abs(certainty.certainty(cell, each) + belief.cf) < 1e-9]
                belief.rivals = [self.link((slot, key, each)) for each in rivals]

    def _justification(self, clause: ir.Clause, firing: Firing, key: ir.Key, sure: bool = True) -> Justification:
        tracer, grounding, bound = self.tracer, self.grounding, firing.bound
        if concealed := self.privacy and self.privacy.conceal(clause):
            clause, bound = concealed.clause, {name: bound[name] for name in concealed.variables & bound.keys()}
        if clause.recursive and sure:
            now = grounding.order.get((clause.slot, key), 0)
            tracer.circular = lambda slot, other: (
                grounding.in_loop(slot, clause.slot) and grounding.order.get((slot, other), now) >= now
            )
        premise = tracer.condition(clause.premise, bound)
        tracer.circular = None
        if clause.rule.kind == "row" and premise.kind == "and":
            premise.parts = without_guards(premise.parts)
        if concealed:
            premise = concealed_premise(tracer, concealed, premise, abs(firing.contribution))
        computed = head(clause)[len(clause.arguments) :]
        rule_cf = float(tracer.value(clause.cf, bound) or 1.0)
        if concealed and not 0 <= firing.contribution / rule_cf <= 1:  # merged firings, or a cf that is concealed
            rule_cf = copysign(1.0, firing.contribution)
        found = Justification(
            clause=clause,
            rule=RuleNote.of((lookup := lookup_of(clause)) and winner(tracer, lookup, bound) or clause.rule),
            bindings={name: self.words.value(bound[name]) for name in sorted(bound) if "'" not in name},
            premise=premise,
            inputs=tracer.values(computed, bound),
            strength=float(f"{firing.contribution / rule_cf:.12g}"),
            rule_cf=rule_cf,
            contribution=firing.contribution,
            sure=sure,
        )
        if clause.weighted and concealed:
            found.term = "a number"
        elif clause.weighted:
            found.term, found.number = self.words.weighted(self.attributes[clause.slot], firing.value), firing.value
        if clause.term:
            found.term = self.words.term(clause.term)
        elif (
            clause.value is not None
            and not lookup
            and not isinstance(
                clause.value, ir.Constant | ir.Variable | ir.Points | ir.Aggregate | ir.Read | ir.Choice | ir.Applied
            )
        ):
            found.formula = self.words.expression(clause.value, bound)
        relied_on = list(within([premise, *found.inputs]))
        found.in_list = list(dict.fromkeys(part.belief for part in relied_on if part.belief and part.cf))
        for part in relied_on:
            if part.kind == "unless":
                found.out_list += _statements(part.parts[1:], False)
            elif part.kind == "consistent":
                literal = part.parts[0]
                found.out_list.append(f"{literal.belief}" if literal.kind == "not" else f"not {literal.belief}")
        return found


def only_if(words: Words, attribute: ir.Attribute, key: ir.Key) -> str:
    """The condition under which it applies."""
    clause = words.attributes[attribute.gate].clauses[0]
    bound = unify(clause.arguments, ir.unpack(words.store.schema.gates[attribute.slot].key(key)), {})
    return words.program.rulebase.unseen(clause.premise) or words.condition(clause.premise, bound or {})


class OnDemand(dict[str, Belief]):
    """The beliefs under some conditions, each proved when it is looked up. The facts must not change meanwhile."""

    def __init__(self, prover: Prover, roots: Sequence[Condition]) -> None:
        self.prover, self.roots = prover, roots

    def __missing__(self, statement: str) -> Belief:
        return self.prover.belief(statement)

    def __contains__(self, wanted: object) -> bool:
        """It looks at the nearest first, since a reader unfolds a proof from the top."""
        level, seen = _statements(self.roots, False), set[str]()
        while level and wanted not in level:
            seen.update(level)
            below = (
                s for b in map(self.__getitem__, level) for s in (*_statements(_grounds(b, False), False), *b.rivals)
            )
            level = [each for each in dict.fromkeys(below) if each not in seen]
        return bool(level)


def _by_strength(fired: Fired) -> tuple[Any, ...]:
    return -float(f"{abs(fired[1].contribution):.11e}"), fired[0].rule.name, _bindings_key(fired[1])


def _bindings_key(firing: Firing) -> tuple[Any, ...]:
    return tuple((name, sort_key(firing.bound[name])) for name in sorted(firing.bound))


def _grounds(belief: Belief, sure_only: bool) -> list[Condition]:
    return [each for j in belief.justifications if j.sure or not sure_only for each in (j.premise, *j.inputs)]


def _statements(conditions: Sequence[Condition], relied_on: bool) -> list[str]:
    return [part.belief for part in within(conditions, relied_on) if part.belief]
