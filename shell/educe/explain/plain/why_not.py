"""Why something was not concluded, in plain words: the nearest ways to it, and what each lacks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from educe.explain.data import Belief, Condition
from educe.explain.outline import Branch
from educe.explain.plain import phrases
from educe.explain.plain.phrases import sentence
from educe.explain.plain.precedents import past_case
from educe.explain.plain.standing import Standing, act_lines
from educe.explain.plain.words import PlainWords, qualified
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import mentioned, negate, reads_in
from educe.translation import _, in_its_language

if TYPE_CHECKING:
    from educe.explain.why_not import Attempt, Failure, Remark, WhyNot

_WAYS = 3  # to one conclusion
_REMARKS = 6


class PlainWhyNot:
    def __init__(self, why_not: WhyNot, whole: bool) -> None:
        self.why_not, self.whole, self.words = why_not, whole, PlainWords(why_not.words)
        self.standing, self.language = Standing(self.words), self.words.language

    @in_its_language
    def outline(self) -> list[Branch]:
        why_not, clause = self.why_not, self.words.condition(self.why_not.node, {})
        if why_not.believed:
            return [Branch(sentence(qualified(phrases.IS_CONCLUDED.format(clause=clause), why_not.cf)), cf=why_not.cf)]
        found = list(map(self._failure, why_not.failures))
        found = found if len(found) == 1 else [Branch(sentence(phrases.NOT_CONCLUDED.format(clause=clause)), found)]
        found += [Branch(_("... and {count} more").format(count=why_not.more))] * bool(why_not.more)
        return found + [Branch(phrases.BETTER_GROUNDS.format(question=each)) for each in why_not.questions]

    def _failure(self, failure: Failure) -> Branch:
        """What stands in its place comes first."""
        kinds = {each.kind for each in failure.remarks}
        remarks = [each for each in failure.remarks if each.kind != "no rule" or not kinds & {"belief", "basis"}]
        attempts = failure.attempts
        if kinds & {"belief", "basis", "parts"}:  # a rule with no description would only say again what these do
            bare = [each for each in attempts if each.reason == "concluded" and not each.clause.rule.description]
            remarks += (remark for each in bare for remark in each.remarks)
            attempts = [each for each in attempts if not any(each is other for other in bare)]
        below = self._remarks(remarks) + self._attempts(attempts)
        if any(each.outcome == "fired" for each in failure.attempts) and failure.cf > 0:
            below.append(Branch(phrases.TOO_WEAK))
        node, bound = failure.node, failure.bound
        if type(node) is ir.Known and type(node.subject) is ir.Read and not node.negated:
            sought = self.words.sought(node.subject.slot, node.subject.arguments, bound)
            text, idle = phrases.NOT_FOUND.format(subject=sought), negate(node)
            return Branch(sentence(text), [b for b in below if b.text != sentence(self.words.condition(idle, bound))])
        clause = self.words.condition(negate(node) if failure.contested and failure.cf < 0 else node, bound)
        form = phrases.STRONGEST if failure.contested and failure.cf < 0 else phrases.NOT_CONCLUDED
        return Branch(sentence(form.format(clause=clause)), below)

    def _attempts(self, attempts: Sequence[Attempt]) -> list[Branch]:
        found = list({repr(branch): branch for branch in map(self._attempt, attempts)}.values())
        if self.whole or len(found) <= _WAYS + 1:
            return found
        return [*found[:_WAYS], Branch(phrases.MORE_WAYS.format(count=len(found) - _WAYS), cut=True)]

    def _attempt(self, attempt: Attempt) -> Branch:
        outcome, node = attempt.outcome, attempt.node
        description = self.words.text(attempt.clause.rule.description).rstrip(".")
        if attempt.reason == "beaten":
            return Branch(phrases.ROW_BEATEN.format(number=attempt.clause.rule.label.removeprefix("row ")))
        if outcome == "set aside":
            reasons = self.words.reasons(attempt.detail.split())
            return Branch(sentence(phrases.WAY_SET_ASIDE.format(reasons=reasons)))
        if node is None or attempt.reason == "another row":
            text = (
                phrases.OTHER_CASE
                if attempt.reason
                else phrases.PRIVATE
                if outcome == "private"
                else phrases.NOT_COMPUTED
            )
            return Branch(sentence(text), self._remarks(attempt.remarks))
        clause = self.words.condition(node, attempt.bound)
        if outcome in ("fired", "against"):
            forms = phrases.SHOWS if abs(attempt.cf) == 1 else phrases.EVIDENCE
        elif type(node) is ir.Unless:
            forms = phrases.EXCEPTED
            clause = phrases.all_of(list(map(self.standing.holding, attempt.exceptions))) or phrases.UNDECIDED[
                0
            ].format(clause=self.words.condition(node.exception, attempt.bound))
        else:
            forms = phrases.WOULD_NEED
        text = forms[bool(description)].format(description=description, clause=clause)
        return Branch(sentence(text), self._remarks(attempt.remarks))

    def _remarks(self, remarks: Sequence[Remark]) -> list[Branch]:
        found = list({branch.text: branch for branch in self._worded(remarks)}.values())
        if self.whole or len(found) <= _REMARKS + 1:
            return found
        return [*found[:_REMARKS], Branch(phrases.MORE.format(count=len(found) - _REMARKS), cut=True)]

    def _unanswered(self, remarks: Sequence[Remark]) -> list[Branch]:
        """All that a score's open items wait for, in one line, since the list of the items themselves may be cut."""
        items = (each.about for each in remarks if each.kind == "item" and isinstance(each.about, Condition))
        tests = (item.parts[0] for item in items if item.parts and not item.figures["verdict"])
        words, subjects = self.words, []
        for test in tests:
            for each in reads_in([test.node] if test.node and test.kind != "private" else []):
                read = ir.Read(words.attributes[each.slot].owner, each.arguments)
                if words.program.rulebase.hides(read.slot) or not mentioned(read) <= test.bound.keys():
                    continue
                if words.program.parts.cf(words.store, ir.Known(read, True), test.bound) > 0:
                    subjects.append(words.sought(read.slot, read.arguments, test.bound))
        text = phrases.SCORE_NEEDS.format(subjects=phrases.all_of(list(dict.fromkeys(subjects))))
        return [Branch(sentence(text))] * bool(subjects)

    def _worded(self, remarks: Sequence[Remark]) -> Iterator[Branch]:
        for remark in remarks:
            match remark.kind, remark.about:
                case "basis", Belief(basis="rival"):
                    pass  # the rivals follow
                case "attempts", _about if not self.whole and (
                    causes := list(self._worded(remark.attempts[0].remarks))
                ):
                    yield from causes  # what stopped the nearest rule, without the steps between
                case "belief" | "basis" | "attempts", Belief() as belief:
                    below = self._attempts(remark.attempts) + self._remarks(remark.parts)
                    yield Branch(sentence(self.standing.belief(belief)), self._unanswered(remark.parts) + below)
                case "since", Condition() as premise:
                    yield Branch(sentence(self.standing.holding(premise)))
                case "item", Condition() as item if text := self.standing.item(item):
                    yield Branch(sentence(text))
                case "value", Condition() as value if "outcome" in value.figures:
                    yield past_case(self.words, value.value)
                case "value", Condition() as value if text := self.standing.condition(value):
                    yield Branch(sentence(text), list(map(Branch, act_lines(self.words, value))))
                case "parts", _about:
                    yield from self._worded(remark.parts)
                case "settled" | "no rule" as kind, _about:
                    yield Branch(phrases.SETTLED if kind == "settled" else phrases.NO_WAY)
