"""A past case beside the present one, in plain words."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from educe.explain.outline import Branch
from educe.explain.plain import phrases
from educe.explain.plain.models import spaced, spaced_name
from educe.families.protocol import Likeness, Match
from educe.language.ir import rulebase as ir

if TYPE_CHECKING:
    from educe.explain.plain.words import PlainWords


def _clause(words: PlainWords, attribute: ir.Attribute, value: Any) -> str:
    if not attribute.slot:  # an outcome that only the file has
        return phrases.IS[0].format(subject=spaced_name(attribute.name), value=spaced(words.author.value(value)))
    if type(value) is not tuple:
        return words.models.valued(attribute, value)
    if not value:
        return phrases.IS[0].format(subject=words.sought(attribute.slot, (), {}), value=phrases.NO_VALUES)
    return phrases.all_of([words.condition(ir.Literal(attribute.members[each], ()), {}) for each in value])


def _match(words: PlainWords, match: Match) -> Branch:
    then, now = (each is not None and _clause(words, match.attribute, each) for each in (match.theirs, match.ours))
    below = []
    for (unknown, _), (present, _) in match.links:
        cause, seen = map(words.models.named, (unknown[0], present[-1]))
        below.append(Branch(phrases.sentence(phrases.CASE_LINK.format(cause=cause, clause=seen))))
    kind = "only then" if not now else "only now" if not then else "same" if match.degree == 1 else "different"
    form = phrases.CASE_FINDINGS["explained" if match.links else kind]
    return Branch(phrases.sentence(form.format(then=then, now=now)), below)


def past_case(words: PlainWords, case: Likeness) -> Branch:
    outcome = _clause(words, case.attribute, case.outcome)
    text = phrases.PAST_CASE[bool(case.name)].format(name=case.name, outcome=outcome)
    below = [_match(words, each) for each in case.matches]
    if case.similarity is None:
        below += [Branch(phrases.sentence(phrases.CASE_PRIVATE))] * bool(below)
    return Branch(phrases.sentence(text), below, cf=case.similarity)
