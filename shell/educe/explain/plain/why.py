"""Why a question is asked, in two or three plain sentences: what it could show, and the answers that point there."""

from __future__ import annotations

from collections.abc import Sequence

from educe.explain import claims
from educe.explain.leads import Lead
from educe.explain.plain import phrases
from educe.explain.plain.standing import ANSWERED, Standing
from educe.explain.plain.words import PlainWords
from educe.language.ir import rulebase as ir
from educe.translation import in_its_language

_NAMED = 3  # conclusions, or answers, in one sentence


@in_its_language
def sentences(
    words: PlainWords, leads: Sequence[Lead], goal: int, instance: bool, rivals: Sequence[ir.Literal] = ()
) -> list[str]:
    """`instance` says that the question asks for another instance, and not for a value."""
    if rivals:
        one, other = (words.condition(each, {}) for each in rivals)
        return [phrases.sentence(phrases.TELLS_APART.format(clause=one, other=other))]
    aim = _aim(words, goal)
    if not leads or instance:
        first = phrases.COULD_FIND.format(subject=aim) if aim else phrases.COULD_ADVISE
        return [phrases.sentence(first), phrases.ANOTHER if instance else phrases.IS_A_GOAL]
    best = leads[0]
    if leads[_NAMED:] and not best.affirmed:
        best = best._replace(answers=[])  # a denial points to none of so many
    concluded, description = words.attributes[best.clause.slot], words.text(best.clause.rule.description)
    found = [_could_show(words, [best, *leads[1:]])]
    if best.answers:
        found.append(_because(words, best))
    onward = aim and best.sought and concluded.owner != goal and concluded.role != ir.ABDUCED
    alone = all(lead.clause.rule is best.clause.rule for lead in _pointed_to(leads))
    if description and alone and (best.answers or not onward):
        found.append(phrases.REASON_FOR.format(description=description))
    elif onward:
        found.append(phrases.IN_TURN.format(subject=aim))
    return list(map(phrases.sentence, found if found[1:] else [*found, phrases.NOTHING_POINTS]))


def _pointed_to(leads: Sequence[Lead]) -> Sequence[Lead]:
    """All that the answers point to; or if those are too many to name, the ones that are as near as the best."""
    found, best = [lead for lead in leads if lead.affirmed], leads[0]
    if len({(lead.clause.slot, lead.clause.value) for lead in found}) > _NAMED:
        return [lead for lead in found if (lead.affirmed, lead.waiting) == (best.affirmed, best.waiting)]
    return found or leads


def _aim(words: PlainWords, slot: int) -> str:
    attribute = words.attributes[slot]
    if attribute.role in (ir.ADVICE, ir.ABDUCED):
        return phrases.THE_CAUSE if attribute.role == ir.ABDUCED else ""
    return words.sought(slot, tuple(map(ir.Variable, attribute.labels)), {})


def _could_show(words: PlainWords, leads: Sequence[Lead]) -> str:
    clause, bound = leads[0][:2]
    role = words.attributes[clause.slot].role
    if leads[0].contenders:
        one, other = (phrases.all_of(list(map(words.models.named, causes))) for causes in leads[0].contenders)
        return phrases.COULD_TELL.format(clause=one, other=other)
    if role == ir.ADVICE:
        return phrases.COULD_ADVISE
    if role == ir.ABDUCED:
        return phrases.COULD_FIND.format(subject=phrases.THE_CAUSE)
    clauses = (lead.clause for lead in _pointed_to(leads))
    fixed = (each for each in clauses if not each.in_block and each.arguments == clause.arguments)
    named = [each for each in fixed if each.value is None or type(each.value) is ir.Constant]
    literals = list({(c.slot, c.value): ir.Literal(c.slot, c.arguments, c.value) for c in named}.values())  # type: ignore[arg-type]
    numeric = words.attributes[clause.slot].kind == ir.NUMBER
    if numeric or not literals or (literals[_NAMED:] and not leads[0].answers):
        return phrases.COULD_FIND.format(subject=words.sought(clause.slot, clause.arguments, bound))
    more = len({(lead.clause.slot, lead.clause.value) for lead in leads}) > len(literals[:_NAMED])
    return phrases.COULD_SHOW[more].format(clause=words.condition(ir.AtLeast(1, tuple(literals[:_NAMED])), bound))


def _because(words: PlainWords, lead: Lead) -> str:
    """What was denied is given only where nothing was affirmed."""
    answers = ([each for each in lead.answers if each.cf > 0] or lead.answers)[:_NAMED]
    standing = Standing(words)
    clauses = [words.condition(claims.of_belief(each, words).node, {}) for each in answers]
    if any(each.detail != ANSWERED for each in answers):
        return phrases.BECAUSE.format(clauses=phrases.all_of(clauses))
    replies = list(map(standing.reply, answers))
    stated = [clause for clause, reply in zip(clauses, replies, strict=True) if not reply]
    said = [phrases.YOU_SAID.format(clause=phrases.all_of(stated))] if stated else []
    return phrases.BECAUSE.format(clauses=phrases.all_of([*said, *filter(None, replies)]))
