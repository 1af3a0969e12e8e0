"""A proof in plain words: each finding, the reasons for it, and the answers that they rest on.

The road is slippery (very likely).
└ Reason: Water on a road makes it slippery.
  └ You said that the road is wet.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from educe.calculus.arithmetic import equal
from educe.explain import claims
from educe.explain.data import Belief, Condition, Justification
from educe.explain.outline import Branch
from educe.explain.plain import phrases
from educe.explain.plain.phrases import sentence
from educe.explain.plain.precedents import past_case
from educe.explain.plain.rows import row_sentence
from educe.explain.plain.standing import Standing, act_lines, is_shift
from educe.explain.plain.words import PlainWords, qualified
from educe.explain.wording import is_test
from educe.language.ir import rulebase as ir
from educe.translation import in_its_language

if TYPE_CHECKING:
    from educe.explain.how import Proof

_DEPTH = 10  # beliefs below each other before the tree is folded
_WIDTH = 12  # branches side by side
_IN_ALL = 40  # beliefs whose reasons are given, after which no further tree is begun


class PlainProof:
    def __init__(self, proof: Proof, whole: bool = False, foldable: bool = False) -> None:
        self.proof, self.whole, self.foldable = proof, whole, foldable
        self.words, self.language = PlainWords(proof.words), proof.words.program.language
        self.standing, self.threshold = Standing(self.words), self.words.threshold
        self.shown: set[str] = set()
        self.deferred: deque[Belief] = deque()  # too deep for their tree, so each gets a tree of its own

    @in_its_language
    def outline(self, unfold: str | None = None) -> list[Branch]:
        proof = self.proof
        if unfold is not None:
            return [branch for each in self._belief(proof.beliefs[unfold], 0) for branch in each.below]
        found = self._all(proof.roots, 0)
        while self.deferred and (self.whole or len(self.shown) < _IN_ALL):
            if (belief := self.deferred.popleft()).statement not in self.shown:
                found += self._belief(belief, 0)
        if any(belief.statement not in self.shown for belief in self.deferred):
            found.append(Branch(phrases.LEFT_OUT, cut=True))
        if proof.assuming:
            assumed = [Branch(self.words.again(text), indent=2, mark="-") for text in proof.assuming]
            found.append(Branch(phrases.ASSUMING, self._few(assumed)))
        return found or [Branch(phrases.NOTHING_KNOWN if proof.text else phrases.NOTHING_CONCLUDED)]

    def _few(self, branches: Sequence[Branch]) -> list[Branch]:
        if self.whole or len(branches) <= _WIDTH + 1:
            return list(branches)
        return [*branches[:_WIDTH], Branch(phrases.MORE.format(count=len(branches) - _WIDTH), cut=True)]

    def _all(self, conditions: Iterable[Condition], depth: int) -> list[Branch]:
        """What two conditions both read is said once. Past the width, nothing is marked as shown."""
        found: dict[str, Branch] = {}
        for condition in conditions:
            folded = not self.whole and len(found) >= _WIDTH
            for branch in self._condition(condition, _DEPTH if folded else depth):
                found.setdefault(branch.text, branch)
        return self._few(list(found.values()))

    def _condition(self, condition: Condition, depth: int) -> list[Branch]:
        kind, node, holds = condition.kind, condition.node, condition.cf > self.threshold
        if kind == "instance" and holds:
            return []
        if condition.belief:
            return self._belief(self.proof.beliefs[condition.belief], depth)
        if kind == "unless" and condition.cf > 0:
            return self._all([condition.parts[0]], depth) + self._exception(condition, depth)
        if kind == "row":
            return [Branch(row_sentence(self.standing, condition), self._all(condition.parts, depth))]
        if kind == "points":
            return self._item(condition, depth)
        if kind in ("call", "choice") or condition.tested_call:
            return self._worked_out(condition, depth)
        if "prior" in condition.figures:
            return [self._answer(condition, depth)]
        if kind in ("and", "unless") or (kind in ("or", "at least", "some") and condition.cf > 0):
            parts = [part for part in condition.relevant if not self._is_instance(part)] or condition.relevant
            return [branch for part in parts for branch in self._condition(part, depth)]
        if kind == "consistent" and (condition.assuming or not holds):
            return self._assumed(condition) or self._all(condition.parts, depth)
        if kind in ("known", "degree") and condition.cf > 0 and (below := self._all(condition.parts, depth)):
            return below
        if holds and type(node) is ir.Comparison and type(node.left) is ir.Measure and node.operator[0] == ">":
            return self._all([*condition.parts[0].parts, *condition.parts[1:]], depth)  # they give their certainty
        if type(node) is ir.Members and condition.relevant:
            return self._all(condition.relevant, depth)
        if not (text := self.standing.condition(condition)):
            return self._all(condition.parts, depth)
        parts = [part for part in condition.relevant if part.cf or kind not in ("or", "at least")]
        below = self._all(parts, depth)
        if kind == "known" and [each.text for each in below] == [sentence(text)]:
            return below
        if len(below) == 1 and kind == "comparison" and node and node[0] == "=" and holds and not _tests_text(node):
            return below  # it says no more than its one part
        return [Branch(sentence(text), below, cf=self.standing.strength(condition))]

    def _worked_out(self, found: Condition, depth: int) -> list[Branch]:
        node, words = found.node, self.words
        if found.kind == "choice":
            tests = found.parts[: found.least]
            reasons = [self.standing.condition(test) for test in (tests if tests[-1].cf < 0 else tests[-1:])]
            amount = "" if node is None or isinstance(node, ir.Condition) else words.expression(node, found.bound)
            text = (phrases.CHOSEN if amount else phrases.NOT_CHOSEN).format(
                clause=phrases.all_of(reasons), amount=amount
            )
            return [Branch(sentence(text), self._all(found.parts, depth))]
        text, found = self.standing.condition(found), found.tested_call or found
        assert type(node := found.node) is ir.Applied
        unfolded = self.whole or self.foldable or not depth
        below = self._all(found.parts if unfolded else found.grounds, depth)
        if unfolded and found.figures:
            below.insert(
                0, Branch(sentence(phrases.WORKED_OUT.format(formula=words.expression(node.body, found.bound))))
            )
        return [Branch(sentence(text), below)]

    def _assumed(self, condition: Condition) -> list[Branch]:
        return [Branch(sentence(phrases.ASSUMED.format(clause=self.words.again(each)))) for each in condition.assuming]

    def _exception(self, default: Condition, depth: int) -> list[Branch]:
        """What is assumed, and the answers that rule an exception out."""
        if default.note == ir.OTHERWISE:
            return [Branch(phrases.NO_OTHER_CASE)]
        beliefs = (self.proof.beliefs[each.belief] for each in default.parts[1].alternatives if each.belief)
        answers = {
            branch.text: branch
            for each in beliefs
            if each.basis in ("given", "rival", "closed")
            for branch in self._belief(each, depth)
        }
        return [*self._assumed(default), *answers.values()]

    def _item(self, item: Condition, depth: int) -> list[Branch]:
        values = [*_leaves(item.parts[0]), *item.parts[1:]] if item.figures["verdict"] > 0 else []
        return [Branch(sentence(text), self._all(values, depth))] if (text := self.standing.item(item)) else []

    def _answer(self, answer: Condition, depth: int) -> Branch:
        """A model's, with each finding and what the answer would be without it."""
        node, words, text = answer.node, self.words, self.standing.condition(answer)
        assert node is not None
        if text in self.shown:
            return Branch(sentence(phrases.SHOWN_ABOVE.format(text=text)))
        self.shown.add(text)
        below = [Branch(line) for line in act_lines(words, answer)]
        if cases := [past_case(words, part.value) for part in answer.parts if "outcome" in part.figures]:
            concluded = (p for p in answer.parts if p.belief and self.proof.beliefs[p.belief].justifications)
            return Branch(sentence(text), [*self._few(cases), *self._all(concluded, depth + 1)])
        findings = [part for part in answer.parts if part.belief or part.parts]
        if (
            not is_shift(node)
            and (prior := answer.figures["prior"]) is not None
            and findings
            and not equal(prior, answer.value)
        ):
            below.append(Branch(sentence(phrases.WITHOUT_ANSWERS.format(value=words.measured(node, prior)))))
        for finding in sorted(findings, key=lambda part: part.kind == "not"):
            if not self.whole and self._is_unticked(finding):
                continue
            branches = self._all([finding] if finding.belief else finding.parts, depth + 1)
            if (without := finding.figures.get("without")) is not None and branches and not is_shift(node):
                effect = phrases.WITHOUT_THIS.format(value=words.measured(node, without))
                effect = phrases.NO_DIFFERENCE if equal(without, answer.value) else sentence(effect)
                branches[-1] = branches[-1]._replace(text=f"{branches[-1].text} {effect}")
            below += branches
        distinct = list({branch.text: branch for branch in below}.values())
        return Branch(sentence(text), self._few(distinct) if findings else [*below, Branch(phrases.NO_FINDINGS)])

    def _is_instance(self, part: Condition) -> bool:
        """Whether it says only what kind of thing something is."""
        return (
            type(part.node) is ir.Literal and self.words.attributes[part.node.slot].role == ir.ENTITY and part.cf == 1
        )

    def _is_unticked(self, finding: Condition) -> bool:
        """Whether it says only that one of a question's many choices was not chosen."""
        node = finding.node
        return type(node) is ir.Literal and node.negated and self.words.attributes[node.slot].role == ir.MEMBER

    def _belief(self, belief: Belief, depth: int) -> list[Branch]:
        beliefs = self.proof.beliefs
        if belief.basis == "rival" and belief.rivals and not belief.justifications and depth:
            return [branch for each in belief.rivals for branch in self._belief(beliefs[each], depth)]
        text, cf = self.standing.belief(belief), claims.of_belief(belief, self.words).cf
        bar = cf if cf > self.threshold and belief.basis in ("rules", "given") else None
        if not belief.justifications and not belief.rivals:
            return [Branch(sentence(text), cf=bar)]
        if belief.statement in self.shown:
            return [Branch(sentence(phrases.SHOWN_ABOVE.format(text=text)), unfold=belief.statement, cf=bar)]
        if depth >= _DEPTH:
            self.deferred += [] if self.foldable else [belief]
            return [Branch(sentence(text), unfold=belief.statement, cf=bar)]
        self.shown.add(belief.statement)
        reasons = sorted(belief.justifications, key=lambda each: not each.sure or _against(each, belief))
        below = [Branch(phrases.BALANCED)] * (belief.reason in ("defuzzified", "weighted") and len(reasons) > 1)
        for number, each in enumerate(reasons):
            folded = not self.whole and number >= _WIDTH
            below += self._reason(each, belief, _DEPTH if folded else depth + 1)
        below += (branch for each in belief.rivals for branch in self._belief(beliefs[each], depth + 1))
        return [Branch(sentence(text), self._few(below), cf=bar)]

    def _reason(self, found: Justification, belief: Belief, depth: int) -> list[Branch]:
        """With no description, a belief's only reason needs no line of its own."""
        clause, bound, words = found.clause, found.premise.bound, self.words
        inputs = sorted(found.inputs, key=lambda item: item.figures.get("verdict", 1) <= 0)
        below = self._all([found.premise, *inputs], depth)
        if not below and type(clause.value) is ir.Points:  # nothing adds to it, so all its answers are the reason
            below = self._all((leaf for item in inputs for part in item.parts for leaf in _leaves(part)), depth)
        if found.formula and clause.value:
            formula = phrases.WORKED_OUT.format(formula=words.expression(clause.value, bound))
            below.insert(0, Branch(sentence(formula)))
        side = "perhaps" if not found.sure else "against" if _against(found, belief) else "for"
        description, several = self.standing.description(clause.rule), bool(belief.justifications[1:])
        if found.term:
            clause = clause if found.number is None else clause._replace(value=ir.Constant(found.number))
            text = phrases.SUGGESTS.format(clause=words.conclusion(clause, bound))
            return [Branch(sentence(qualified(text, found.contribution, True)), below, cf=abs(found.contribution))]
        if not description and not several and side == "for":
            return below
        return [Branch(sentence(phrases.REASONS[side][bool(description)].format(description=description)), below)]


def _against(found: Justification, belief: Belief) -> bool:
    """Whether it speaks against the sentence above it, which is a denial if the belief is disbelieved."""
    return not found.term and (found.contribution < 0) != (belief.cf < 0)


def _leaves(condition: Condition) -> list[Condition]:
    """The beliefs and the values that a condition rests on."""
    if condition.belief or not condition.is_test:
        return [condition]
    return [leaf for part in condition.relevant for leaf in _leaves(part)]


def _tests_text(node: ir.Node) -> bool:
    return type(node) is ir.Comparison and type(node.left) is ir.Call and is_test(node.left)
