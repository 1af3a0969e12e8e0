"""Law 2: an interview ends where a forward run does, and skips no question that mattered."""

from dataclasses import replace

import educe
import reference
from educe.engine.inquiries import unwind
from educe.engine.interview import Interview
from laws.harness import apply, assert_agrees, examples, given_after
from reference_conditions import World
from reference_syntax import Attribute, Goal
from theories import interviews


def resumes_as_afresh(consultation):
    """Whether a walk that remembers nothing finds the same question, by the same rules."""
    case = consultation._case
    if case.engine.store.doubts:
        return True  # a fresh walk is then more cautious about rules that were ruled out before
    fresh = Interview(case.engine, case.base.askability, case.dialogue.instances, case.dialogue.answered)
    want, waiting_rules = unwind(fresh.next()[0])
    pending = case.dialogue.pending
    return want == pending.inquiry and [t.clause for t in waiting_rules] == [t.clause for t in pending.waiting_rules]


def interview(case, text=None):
    """Returns the finished consultation, the facts it was given, and the answers never asked for."""
    attributes = case.theory.attributes()
    consultation, given, ready, asked = educe.loads(text or str(case.theory)).consult(), {}, {}, set()
    for change in case.history:
        if attributes[change.name].ask:
            ready[change.name, change.rows[0][0]] = change.rows[0][1]
        else:
            apply(consultation, change)
            given = given_after(case.theory, given, change)
    while question := consultation.question():
        key = (question.attribute, question.of)
        assert resumes_as_afresh(consultation)
        assert str(consultation.why())
        assert key not in asked, f"{key} is asked twice"
        asked.add(key)
        cfs = ready.pop(key, None)
        if cfs is None:
            consultation.answer(None)
            continue
        given = reference.tell(case.theory, given, *key, cfs)
        if len(cfs) == 1:
            consultation.answer(*cfs, cf=next(iter(cfs.values())))
        else:
            consultation.answer(cfs)
    return consultation, given, ready


def known_by_rules(world, name, args):
    """`closed` and `default` apply after the question, so they do not count."""
    bare = [
        replace(each, closed=False, default=None) if isinstance(each, Attribute) else each
        for each in world.theory.declarations
    ]
    return World(replace(world.theory, declarations=bare), world.given, world.evidence).known(name, args)


def check_interview(case):
    consultation, given, unasked = interview(case)
    slow, goals = reference.Reference(case.theory), case.theory.all(Goal)[0].names
    world = slow.run(given)
    assert_agrees(consultation, world, goals)
    for (name, args), cfs in unasked.items():
        if world.attributes[name].ask == "ask first" or not known_by_rules(world, name, args):
            given = reference.tell(case.theory, given, name, args, cfs)
    assert_agrees(consultation, slow.run(given), goals)


test_an_interview_ends_as_a_forward_run_on_its_answers_or_on_all_answers = examples(interviews(), 80)(check_interview)
test_so_does_one_with_questions_that_may_not_apply = examples(interviews(["only if"]), 40)(check_interview)
test_so_does_one_that_asks_the_best_first = examples(interviews(["only if", "best-first"]), 60)(check_interview)
