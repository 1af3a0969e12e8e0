"""How far a `best-first` interview has come: the candidates in the lead, and roughly how many questions are left."""

from __future__ import annotations

from educe.consultation.case import Case
from educe.consultation.records import Leader, Progress
from educe.explain.plain import phrases
from educe.explain.plain.words import PlainWords
from educe.language.ir import rulebase as ir
from educe.translation import in_its_language

_SHOWN = 3  # leaders
_BEHIND = 0.05  # of the first one's weight, below which a candidate is no longer in the running


@in_its_language
def progress(case: Case, plain: bool) -> Progress | None:
    pending = case.next()
    interview = case.dialogue.interview
    if not (pending and pending.goal and interview and (choice := interview.choice)):
        return None
    words, store, best = case.words(), case.engine.store, choice.leaders[0][1]
    spoken, formal = PlainWords(words) if plain else words, words.formal()
    running = [each.literal for each, weight in choice.leaders if weight >= best * _BEHIND]
    backed = [(each, cf) for each in running if (cf := case.base.parts.cf(store, each, {})) > 0]
    subjects = {(case.base.attributes[each.slot].owner, each.arguments) for each, _ in choice.leaders}

    def named(literal: ir.Literal) -> str:
        """Values of one attribute need no subject."""
        attribute = case.base.attributes[literal.slot]
        value = literal.value[0] if literal.value else next(iter(attribute.values), None)
        if plain and len(subjects) == 1 and value is not None and not literal.arguments:
            return spoken.amount(case.base.attributes[attribute.owner], value)
        return spoken.condition(literal, {})

    leaders = [Leader(named(each), formal.condition(each, {}), cf) for each, cf in backed[:_SHOWN]]
    left = choice.expected if case.rulebase.until else choice.askable
    notes = [phrases.IN_THE_RUNNING.format(count=len(running))] * bool(running[1:])
    notes.append(phrases.QUESTIONS_LEFT.format(count=left))
    return Progress(leaders, len(running), left, " ".join(notes))
