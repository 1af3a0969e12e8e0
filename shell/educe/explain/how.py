"""A proof, and its wording as a tree.

A proof is a graph, and may be thousands of rules deep. The tree shows each belief's grounds where it first comes
up, says "as shown above" after that, and folds what is deep or wide:

    slippery (cf 0.8)
    └ for, by rule r: 1 x 0.8 = 0.8
      └ wet: answered
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from educe.errors import Error
from educe.explain import claims
from educe.explain.data import BASES, Belief, Condition, Explanation, Justification
from educe.explain.outline import Branch, lines, to_html, to_text
from educe.explain.plain.how import PlainProof
from educe.explain.wording import Words, figure
from educe.language.ir import rulebase as ir

DEPTH = 10  # rules below each other before the tree is folded
_IN_A_SENTENCE = 2  # assumptions, before they are listed
WIDTH = 20  # branches side by side

_HEADINGS = {"and": "all of, so the least", "or": "any of, so the greatest", "at least": "at least {} of"}
_UNMET = {"and": "not all of these hold", "or": "none of these holds", "at least": "fewer than {} of these hold"}
_UNKNOWN = 3  # alternatives of which nothing is known, before they are only counted


@dataclass(repr=False)
class Proof(Explanation):
    """`beliefs` is a flat table by statement, so a proof of any depth is no deeper than its rules."""

    EXPORTED = "text cf assuming roots beliefs"

    text: str
    cf: float
    assuming: list[str]
    roots: list[Condition]
    beliefs: dict[str, Belief]
    words: Words = field(compare=False)
    reasons: Sequence[str] = ()  # the endorsements that speak for it, as sentences

    def outline(self, *, labels: bool = False, whole: bool = False, plain: bool = False) -> list[Branch]:
        """With `labels`, show the JTMS's IN and OUT, in-lists and out-lists. With `whole`, fold nothing away."""
        if plain:
            return PlainProof(self, whole).outline() + self._endorsed()
        wording = _ProofWording(self, labels, whole)
        return wording.trees() + wording.deferred_trees() + wording.ending() + self._endorsed()

    def _endorsed(self) -> list[Branch]:
        return list(map(Branch, self.reasons))

    def render(self, *, labels: bool = False, whole: bool = False, plain: bool = False) -> str:
        return to_text(self.outline(labels=labels, whole=whole, plain=plain))

    def foldable(self, unfold: str | None = None, whole: bool = False, plain: bool = False) -> list[Branch]:
        """For a front end that opens a folded branch by passing its `unfold`. With `whole`, no long list is cut."""
        if unfold is not None and unfold not in self.beliefs:
            raise Error(f"this proof has no belief {unfold}")
        if plain:
            return PlainProof(self, whole, foldable=True).outline(unfold) + self._endorsed() * (unfold is None)
        wording = _ProofWording(self, whole=whole, foldable=True)
        if unfold is None:
            return wording.trees() + wording.ending() + self._endorsed()
        return list(wording.belief(self.beliefs[unfold], 0).below)

    def _repr_html_(self) -> str:
        from educe.explain.markup import paragraph

        wording = _ProofWording(self)
        return to_html(wording.trees()) + "".join(
            paragraph(str(line)) for line in lines(wording.ending() + self._endorsed())
        )


class _ProofWording:
    def __init__(self, proof: Proof, labels: bool = False, whole: bool = False, foldable: bool = False) -> None:
        self.proof, self.labels, self.whole, self.foldable = proof, labels, whole, foldable
        self.words, self.threshold = proof.words, proof.words.program.threshold
        self.shown: set[str] = set()
        self.deferred: deque[str] = deque()  # too deep for their tree, so each gets a tree of its own

    def trees(self) -> list[Branch]:
        return self._conditions(self.proof.roots, 0)

    def deferred_trees(self) -> list[Branch]:
        found = []
        while self.deferred:
            if (statement := self.deferred.popleft()) not in self.shown:
                found += [Branch(""), self.belief(self.proof.beliefs[statement], 0)]
        return found

    def ending(self) -> list[Branch]:
        proof = self.proof
        if proof.assuming[_IN_A_SENTENCE:]:
            listed = self._few([partial(Branch, text) for text in proof.assuming])
            return [Branch("This is assuming that:", [each._replace(indent=2, mark="-") for each in listed])]
        if proof.assuming:
            return [Branch(f"This is assuming that {', and that '.join(proof.assuming)}.")]
        if proof.roots:
            return []
        return [Branch(f"Nothing is known about {proof.text}." if proof.text else "Nothing is concluded.")]

    def _few(self, makers: Sequence[Callable[[], Branch]]) -> list[Branch]:
        if self.whole or len(makers) <= WIDTH + 1:
            return [make() for make in makers]
        return [*(make() for make in makers[:WIDTH]), Branch(f"... and {len(makers) - WIDTH} more", cut=True)]

    def _conditions(self, conditions: Sequence[Condition], depth: int) -> list[Branch]:
        return self._few([partial(self._condition, condition, depth) for condition in conditions])

    def _cf(self, cf: float, depth: int) -> str:
        """Below the top, certainty goes without saying."""
        return "" if not cf or (cf == 1 and depth) else f" (cf {figure(cf)})"

    def _said(self, condition: Condition) -> tuple[str, float, bool]:
        """A sentence that is true as it reads, its CF, and whether it is the condition's denial."""
        if (condition.cf > self.threshold and not condition.contested) or not condition.is_test:
            return condition.text, condition.cf, False
        claim = claims.of_condition(condition, self.threshold)
        return claim.text(self.words), claim.cf, claim.denied

    def _condition(self, condition: Condition, depth: int) -> Branch:
        kind, parts = condition.kind, condition.parts if self.whole else condition.relevant
        if condition.belief:
            return self.belief(self.proof.beliefs[condition.belief], depth, condition)
        if kind == "unless" and condition.cf > 0:
            return Branch(f"by default{self._cf(condition.cf, depth)}", self._premise(condition, depth))
        if kind == "consistent":
            if condition.cf > 0:
                return Branch("assuming that " * bool(condition.assuming) + condition.text)
            return Branch(condition.denial, self._conditions(parts, depth))
        if kind == "or" and condition.cf > 0 and not self.whole and len(parts) == 1:
            return self._condition(parts[0], depth)
        if len(parts) == 1 and condition.text == {"comparison": parts[0].text, "degree": parts[0].subject}.get(kind):
            return self._condition(parts[0], depth)  # it says no more than its one part
        if kind == "points":
            item = parts[0].parts if parts[0].kind in ("comparison", "and") else parts[:1]
            return Branch(condition.text, self._conditions([*item, *parts[1:]], depth))
        if call := condition if kind == "call" else condition.tested_call:
            text, cf, _ = self._said(condition)
            return self._call(call, text + self._cf(cf, depth), depth)
        if kind in _HEADINGS:
            return self._junction(condition, parts, depth)
        said, cf, _ = self._said(condition)
        text = said + self._cf(cf, depth) * (kind != "aggregate") + (f": {condition.note}" if condition.note else "")
        if condition.figures.get("value") is not None and parts:  # a model's answer
            if condition.text in self.shown:
                return Branch(f"{condition.text}: as shown above")
            if depth >= DEPTH - 1 and not (self.foldable or self.whole):  # only a belief can be unfolded later
                return Branch(f"{condition.text}: folded; see how {condition.subject}")
            self.shown.add(condition.text)
        below = self._conditions(parts, depth)
        return Branch(text, below[0].below if kind == "known" and [each.text for each in below] == [said] else below)

    def _call(self, call: Condition, line: str, depth: int) -> Branch:
        """A function's working is shown where it is what was asked about, or where the reader can fold it."""
        if depth and not (self.whole or self.foldable):
            assert type(call.node) is ir.Applied
            asked = self.words.formal().expression(call.node, call.bound)
            return Branch(f"{line}: see how {asked}", self._conditions(call.grounds, depth))
        formula = [Branch(f"computed as {call.figures['formula']}")] if call.figures else []
        return Branch(line, formula + self._conditions(call.parts, depth or 1))

    def _junction(self, condition: Condition, parts: Sequence[Condition], depth: int) -> Branch:
        kind, cf = condition.kind, condition.cf
        if cf > self.threshold:
            text = _HEADINGS[kind].format(condition.least) + self._cf(cf, depth)
            return Branch(text, self._conditions(parts, depth))
        text = _UNMET[kind].format(condition.least) + f": together they come to {figure(cf)}" * bool(cf)
        unknown = [part for part in parts if not part.cf]
        if self.whole or kind == "and" or not unknown[_UNKNOWN:]:
            return Branch(text, self._conditions(parts, depth))
        rest = Branch(f"nothing is known for or against {len(unknown)} of them", cut=True)
        return Branch(text, [*self._conditions([part for part in parts if part.cf], depth), rest])

    def _inputs(self, inputs: Sequence[Condition], depth: int) -> list[Branch]:
        """A score's items that add something come first and in full, so that they give the total."""
        shown = [item for item in inputs if self.whole or not (item.kind == "points" and item.note)]
        shown.sort(key=lambda item: item.kind == "points" and item.parts[0].cf <= 0)
        branches = [self._condition(item, depth) for item in shown]
        if idle := len(inputs) - len(shown):
            branches.append(Branch(f"{idle} more {'items add' if idle > 1 else 'item adds'} nothing", cut=True))
        return branches

    def _premise(self, condition: Condition, depth: int) -> list[Branch]:
        """A conjunction's parts stand directly under their rule, and so does a default's exception."""
        if condition.kind == "and":
            return [branch for part in condition.parts for branch in self._premise(part, depth)]
        if condition.kind == "instance" and condition.cf == 1 and not self.labels:
            return []
        if condition.kind != "unless":
            return [self._condition(condition, depth)]
        own, exception = condition.parts
        branches = self._premise(own, depth)
        if condition.note == ir.OTHERWISE:
            return [*branches, Branch("no other row matches")]
        because = f" (by {condition.note})" if condition.note else ""  # the `never` that added the exception
        if condition.assuming and not self.labels:
            return [*branches, *(Branch(f"assuming that {text}{because}") for text in condition.assuming)]
        lead = "no exception holds" if condition.cf else "unless"
        if condition.assuming:
            lead = f"assuming that {', and that '.join(condition.assuming)}"
        idle = condition.cf and not (self.whole or self.labels)  # nothing rests on why it fails, so that is folded
        return [*branches, Branch(lead + because, self._conditions(exception.alternatives, DEPTH if idle else depth))]

    def belief(self, belief: Belief, depth: int, reading: Condition | None = None) -> Branch:
        if reading:
            text, cf, denied = self._said(reading)
            denied ^= reading.is_denial
        else:
            claim = claims.of_belief(belief, self.words)
            text, cf, denied = claim.text(self.words), claim.cf, claim.denied
        if belief.basis == "undecided":
            text, cf = f"it is undecided whether {belief.text}", 0.0
        if belief.basis == "inapplicable":
            text, cf = belief.text, 1.0
        line = text + self._cf(cf, depth) + (f" [{belief.label}]" if self.labels else "")
        notes = ", ".join(filter(None, [None if belief.basis == "undecided" else BASES.get(belief.basis), belief.note]))
        if not belief.justifications and not belief.rivals:
            return Branch(f"{line}: {notes}")
        if belief.statement in self.shown or depth >= DEPTH:
            return Branch(line + self._folded(belief), unfold=belief.statement)
        self.shown.add(belief.statement)
        if denied and cf == -belief.cf and cf:
            opposite = belief.statement if belief.statement == belief.text else "its opposite"
            notes = "; ".join(filter(None, [f"minus the cf of {opposite}", notes]))
        if belief.justifications[:1] and belief.justifications[0].rule.kind == "advice" and not self.labels:
            below = self._reasons(belief, depth)
            return Branch(line, below, unfold="" if below else belief.statement)
        firings = Counter(each.rule.name for each in belief.justifications)
        repeated = [(each, firings[each.rule.name] > 1) for each in belief.justifications]
        below = self._few([partial(self._justification, each, depth + 1, again) for each, again in repeated])
        below += self._few([partial(self.belief, self.proof.beliefs[rival], depth + 1) for rival in belief.rivals])
        return Branch(f"{line}: {notes}" if notes else line, [*below, *map(Branch, belief.arithmetic)])

    def _folded(self, belief: Belief) -> str:
        """What is said in place of a belief's grounds."""
        if belief.statement in self.shown:
            return ": as shown above"
        if belief.basis == "rival" and not (self.whole or belief.justifications):
            return f": instead, {' or '.join(self.proof.beliefs[each].text for each in belief.rivals)}"
        if self.foldable:
            return ""
        if self.whole:
            self.deferred.append(belief.statement)
        return ": as shown below" if self.whole else f": folded; see how {belief.statement}"

    def _reasons(self, advice: Belief, depth: int) -> list[Branch]:
        """An advice has its condition's CF, and its conditions are conclusions that have proofs of their own."""
        below, depth = [], depth + 1 if self.whole else DEPTH - 1
        for found in advice.justifications:
            several = advice.justifications[1:] or not found.sure
            below += [self._justification(found, depth, True)] if several else self._premise(found.premise, depth)
        return [*below, *map(Branch, advice.arithmetic)]

    def _justification(self, found: Justification, depth: int, repeated: bool) -> Branch:
        """The instances that a rule ran for are named only where that tells its firings apart."""
        side = "for" if found.contribution > 0 else "against"
        shown = partial(figure, noise=0.0) if found.term else figure  # in a fuzzy block, the least strength counts
        working = f"{shown(found.strength)} x {shown(found.rule_cf)} = {shown(found.contribution)}"
        if found.term:
            side, working = (found.term, f"strength {shown(found.contribution) if found.rule_cf == 1 else working}")
        named = [f"{name} = {value}" for name, value in found.bindings.items() if repeated or name[0] == "?"]
        rule = f"{found.rule} with {', '.join(named)}" if named else found.rule
        line = f"{'' if found.sure else 'possibly '}{side}, by {rule}"
        below = [Branch(f"computed as {found.formula}")] if found.formula else []
        below += self._premise(found.premise, depth) + self._inputs(found.inputs, depth)
        if self.labels:
            below.append(Branch(f"in-list: {', '.join(found.in_list) or 'empty'}"))
            below.append(Branch(f"out-list: {', '.join(found.out_list) or 'empty'}"))
        return Branch(line if found.contribution == 1 and not found.term else f"{line}: {working}", below)
