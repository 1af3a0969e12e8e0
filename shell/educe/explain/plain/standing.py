"""How a belief or a traced condition stands, as one plain clause that is true as it reads."""

from __future__ import annotations

from educe.explain import claims
from educe.explain.circles import in_words
from educe.explain.data import Belief, Condition
from educe.explain.plain import phrases
from educe.explain.plain.models import spaced
from educe.explain.plain.words import PlainWords, qualified
from educe.language.ir import rulebase as ir

ANSWERED = "answered"  # the origin of a fact that the interview was given


class Standing:
    def __init__(self, words: PlainWords) -> None:
        self.words, self.threshold = words, words.threshold

    def description(self, rule: ir.Rule) -> str:
        text, source = self.words.text(rule.description), self.words.text(rule.source)
        return phrases.CITED.format(description=text.rstrip("."), source=source) if text and source else text

    def belief(self, belief: Belief) -> str:
        """With where it comes from, if that is not from rules."""
        words, basis, (slot, key, value) = self.words, belief.basis, belief.node
        claim, attribute = claims.of_belief(belief, words), words.attributes[words.attributes[slot].owner]
        if belief.reason == "given unknown" and belief.detail == ANSWERED and attribute.ask:
            return phrases.YOU_DID_NOT_KNOW.format(question=words.question(attribute, ir.unpack(key)))
        if belief.reason == "not applying" and attribute.ask:
            return phrases.DOES_NOT_APPLY.format(question=words.question(attribute, ir.unpack(key)))
        if belief.reason == "circle":
            return in_words(words.store.circles[slot, key], words, plain=True)
        if basis == "inapplicable":
            return words.statement(slot, ir.unpack(key), None, True)
        if (form := _of_statements(basis)) and (value is not None or words.attributes[slot].kind == ir.YES_NO):
            return form.format(clause=words.statement(slot, ir.unpack(key), value))
        if basis == "default":
            return phrases.BY_DEFAULT.format(clause=words.claim(claim))
        return self._given(belief, claim) if basis == "given" and claim.cf else words.claim(claim)

    def _given(self, belief: Belief, claim: claims.Claim) -> str:
        words = self.words
        clause = words.condition(claim.node, {})
        if belief.detail != ANSWERED:
            return (
                words.claim(claim)
                if claim.stance == "weak"
                else qualified(phrases.GIVEN.format(clause=clause), claim.cf)
            )
        if claim.stance == "weak":
            return phrases.TOO_UNSURE.format(clause=clause)
        text = self.reply(belief) or phrases.YOU_SAID.format(clause=clause)
        return phrases.YOU_WERE.format(text=text, sureness=phrases.sureness(claim.cf)) if claim.cf < 1 else text

    def reply(self, belief: Belief) -> str:
        """An answer with its question, where that reads better than a clause would. Otherwise nothing."""
        words, (slot, key, value) = self.words, belief.node
        claim, attribute = claims.of_belief(belief, words), words.attributes[words.attributes[slot].owner]
        clumsy = not attribute.means or words.condition(claim.node, {}).startswith(phrases.roundabout())
        if not (attribute.ask and clumsy) or attribute.role == ir.ENTITY or attribute.members:
            return ""
        if claim.denied and value is not None:
            return ""
        answer = phrases.YES_NO[claim.denied] if value is None else words.amount(attribute, value)
        return phrases.YOU_ANSWERED.format(question=words.question(attribute, ir.unpack(key)), answer=answer)

    def condition(self, condition: Condition) -> str:
        """Nothing, for a line of a model's own account, which only the author's wording has."""
        words, node = self.words, condition.node
        if condition.kind == "private":
            return phrases.PRIVATE
        if condition.is_test:
            return words.claim(claims.of_condition(condition, self.threshold))
        if node is None or isinstance(node, ir.Condition):
            return ""
        if condition.value is None:
            return words.condition(ir.Known(node, True), condition.bound)
        if is_shift(node) and condition.value:
            return words.condition(ir.Degree(node, condition.value < 0), condition.bound)
        if type(node) is ir.Query and (told := words.models.test(node, condition.bound, condition.value != "yes")):
            return told
        subject, value = words.expression(node, condition.bound), words.measured(node, condition.value)
        text = phrases.IS[0].format(subject=subject, value=value)
        return text if condition.kind == "aggregate" else qualified(text, condition.cf)

    def item(self, item: Condition) -> str:
        """Of a score. Nothing, if it adds nothing."""
        if not item.parts:
            return ""
        verdict, points = item.figures["verdict"], self.words.value(item.value)
        form = phrases.ADDS if verdict > 0 else "" if verdict else phrases.MAY_ADD
        return form.format(points=points, clause=self.holding(item.parts[0]))

    def strength(self, condition: Condition) -> float | None:
        """For a bar, if the clause is one that holds."""
        claim = condition.is_test and claims.of_condition(condition, self.threshold)
        return claim.cf if claim and claim.stance == "holds" else None

    def holding(self, condition: Condition) -> str:
        """A condition's text, without the alternatives that do not hold while others do."""
        if condition.kind in ("and", "or", "at least") and condition.cf > self.threshold and condition.parts:
            parts = (part for part in condition.relevant if part.cf > self.threshold and part.kind != "instance")
            return phrases.all_of(list(dict.fromkeys(map(self.holding, parts))))
        node = condition.node
        return self.words.condition(node, condition.bound) if isinstance(node, ir.Condition) else phrases.PRIVATE


def _of_statements(basis: str) -> str | None:
    return {
        "closed": phrases.STANCES["unmet"],
        "conflict": phrases.CONTRADICTED,
        "undecided": phrases.UNDECIDED[0],
        "outranked": phrases.OUTRANKED,
    }.get(basis)


def is_shift(node: ir.Node) -> bool:
    """Whether it is how far findings have moved a chance, which is a CF and so has no plain figure."""
    return type(node) is ir.Query and node.question.function == "evidence"


def act_lines(words: PlainWords, answer: Condition) -> list[str]:
    """A decision's acts side by side, the best first."""
    acts = sorted(answer.figures.get("acts", {}).items(), key=lambda act: -act[1])
    lines = []
    for act, worth in acts:
        assert type(answer.node) is ir.Query
        gap, shown = (words.models.value(answer.node, float(each)) for each in (acts[0][1] - worth, worth))
        form = phrases.WORSE_ACT if worth < acts[0][1] else phrases.ACT
        lines.append(phrases.sentence(form.format(act=spaced(act), worth=shown, gap=gap, best=spaced(acts[0][0]))))
    return lines
