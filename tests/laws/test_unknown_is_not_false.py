"""Law 4: unknown is not false, and a tie or a conflict is reported, never settled silently."""

import pytest

import educe
import reference
from laws.harness import examples, literals, replay
from theories import cases

# The ways to conclude something from the absence of a fact.
FROM_ABSENCE = ("known", "closed", "default", "consistent-with", "default loops", "aggregates", "tables")


@examples(
    cases(always=("not", "against"), never=(*FROM_ABSENCE, "arithmetic", "choices", "roll-ups", "scores", "facts")), 30
)
def test_with_no_facts_nothing_is_believed_or_disbelieved(case):
    consultation = educe.loads(str(case.theory)).consult()
    world = reference.Reference(case.theory).run({})
    for literal in (each for name in world.attributes for each in literals(world, name)):
        assert consultation.cf(str(literal)) == consultation.cf(f"not {literal}") == 0
        assert consultation.cf(f"unknown {literal.ref}") == 1


@examples(cases(always=("against", "one of", "never"), never=("cfs",)), 30)
def test_conflicts_are_reported_exactly_when_there_are_some(case):
    consultation, slow = educe.loads(str(case.theory)).consult(), reference.Reference(case.theory)
    for change, given in replay(case, consultation):
        if change.reads and not (world := slow.run(given)).unspecified:
            assert bool(consultation.value("conflicts()")) == reference.has_conflict(world)


@pytest.mark.parametrize(
    ("declared", "first", "second", "exception"),
    [
        ("yes/no", "x", "not x", "x"),
        ("yes/no", "x", "not x", "not x"),
        ("yes/no closed", "x", "not x", "x"),
        ("one of red, green", "x is red", "x is green", "x is green"),
        ("any of red, green", "x is red", "not x is red", "x is red"),
        ("number", "x = 1", "x = 5", "x is 5"),
        ("number", "x = 1", "x = 5", "x > 3"),
        ("number", "x = 1", "x = 5", "2 * x > 7"),
        ("number", "x = 1", "x = 5", "known x"),
        ("number", "x = 1", "x = 5", "count(?v where x is ?v) > 0"),
        ("number term big rising(2, 4)", "x = 1", "x = 5", "x is big"),
    ],
)
def test_a_conflict_is_never_taken_as_absence(declared, first, second, exception):
    consultation = educe.loads(f"""
        attribute p: yes/no  attribute q: yes/no  attribute x: {declared}
        attribute follows: yes/no closed
        attribute mood: one of calm, alarmed default calm
        rule one: if p then {first}
        rule two: if q then {second}
        rule three: if {exception} then follows and mood is alarmed
        rule four: if p unless {exception} then usual
    """).consult({"p": True, "q": True})
    assert consultation.value("conflicts()") == [["p", "q"]]
    for condition in ("usual", "follows", "mood is calm"):
        assert consultation.cf(condition) == 0, condition
        assert consultation.cf(f"undecided({condition})") == 1, condition


def test_a_tie_between_values_is_known_but_has_no_value():
    consultation = educe.loads("attribute n: number  define twice = 2 * n").consult()
    consultation.tell("n", {1: 0.6, 2: 0.6})
    assert (consultation.cf("known n"), consultation.value("n"), consultation.value("twice")) == (1, None, None)
    assert consultation.cf("n > 0") == consultation.cf("not n > 0") == 0
