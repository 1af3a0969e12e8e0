"""How far a `best-first` interview has come: the candidates in the lead, and roughly how many questions are left."""

from __future__ import annotations

from math import ceil

from educe.calculus.separation import entropy
from educe.consultation.case import Case
from educe.consultation.records import Leader, Progress
from educe.engine.influence import Candidate, Unknown
from educe.engine.inquiries import unwind
from educe.engine.interview import Interview
from educe.explain.plain import phrases
from educe.explain.plain.words import PlainWords
from educe.language.ir import rulebase as ir
from educe.translation import in_its_language

_SHOWN = 3  # leaders
_BITS = 0.7  # that a question is taken to tell
_BEHIND = 0.05  # of the first one's weight, below which a candidate is no longer in the running


def _cf(interview: Interview, candidate: Candidate) -> float:
    """A cause's share is not kept in the store."""
    attribute, run = interview.attributes[candidate.slot], interview.program.parts
    if attribute.role == ir.ABDUCED:
        return float(run.value(interview.store, attribute.clauses[0].cf, {})[0] or 0.0)
    return run.cf(interview.store, candidate.literal, {})


def _abduced(interview: Interview, goal: ir.Goal) -> tuple[list[tuple[Candidate, float]], int]:
    """If the goal is a cause: those of its line with their shares, the largest first, and the open findings."""
    program = interview.program
    line = next((line for line in program.rulebase.best_first if goal in line), [])
    if not line or program.attributes[goal.slot].role != ir.ABDUCED:
        return [], 0
    causes = [Candidate(each.slot, (), None) for each in line if program.attributes[each.slot].role == ir.ABDUCED]
    shares = [_cf(interview, each) for each in causes]
    weights = zip(causes, shares if any(shares) else [1.0] * len(causes), strict=True)
    source = program.attributes[program.rulebase.models["the causes"]].source
    assert source
    chains = (interview.first_question(Unknown(slot)) for slot in source.observed)
    return sorted(weights, key=lambda each: -each[1]), len({unwind(chain)[0] for chain in chains if chain})


def _needed(weights: list[float]) -> int:
    """About how many questions it would take to single out one candidate."""
    weights = weights if weights[1:] else [1.0, 1.0]  # a lone candidate is weighed against its own absence
    total = sum(weights)
    return ceil(entropy([each / total for each in weights]) / _BITS)


@in_its_language
def progress(case: Case, plain: bool) -> Progress | None:
    pending = case.next()
    interview = case.dialogue.interview
    if not (pending and pending.goal and interview):
        return None
    choice = interview.choice
    weights, askable = (choice.leaders, choice.askable) if choice else _abduced(interview, pending.goal)
    if not weights:
        return None
    words, best = case.words(), weights[0][1]
    spoken, formal = PlainWords(words) if plain else words, words.formal()
    running = [each for each, weight in weights if weight >= best * _BEHIND]
    backed = [(each.literal, cf) for each in running if (cf := _cf(interview, each)) > 0]
    subjects = {(case.base.attributes[each.slot].owner, each.arguments) for each, _ in weights}

    def named(literal: ir.Literal) -> str:
        """Values of one attribute need no subject."""
        attribute = case.base.attributes[literal.slot]
        value = literal.value[0] if literal.value else next(iter(attribute.values), None)
        if plain and len(subjects) == 1 and value is not None and not literal.arguments:
            return spoken.amount(case.base.attributes[attribute.owner], value)
        return spoken.condition(literal, {})

    leaders = [Leader(named(each), formal.condition(each, {}), cf) for each, cf in backed[:_SHOWN]]
    ends_early = case.rulebase.until or (case.rulebase.stops and not choice)
    left = max(1, min(askable, _needed([weight for _, weight in weights])) if ends_early else askable)
    notes = [phrases.IN_THE_RUNNING.format(count=len(running))] * bool(running[1:])
    notes.append(phrases.QUESTIONS_LEFT.format(count=left))
    return Progress(leaders, len(running), left, " ".join(notes))
