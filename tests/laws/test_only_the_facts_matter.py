"""Law 1: beliefs and explanations depend only on the knowledge base and the given facts."""

import random
import re
from dataclasses import replace

import pytest

import educe
import reference
from laws.harness import apply, assert_agrees, assert_measures_agree, close_to, examples, literals, replay, to_explain
from reference_syntax import Compare, Measure, Ref
from theories import Change, cases, random_case

DEFAULTS = ("unless", "consistent-with", "closed", "default", "overrides", "never", "default loops")
MIXES = {
    "any features": {},
    "certainty": {"always": ("cfs", "against", "one of"), "never": DEFAULTS},
    "recursion": {"always": ("recursion", "relations", "cfs"), "never": ("entities", "default loops")},
    "numbers": {"always": ("number", "arithmetic", "aggregates", "value variables", "relations")},
    "only if": {"always": ("only if",)},
    "defaults": {"always": DEFAULTS},
    "choices": {"always": ("number", "choices", "functions", "cfs")},
    "roll-ups": {"always": ("number", "roll-ups", "relations")},
}


def follow(case):
    consultation, slow = educe.loads(str(case.theory)).consult(), reference.Reference(case.theory)
    for change, given in replay(case, consultation):
        if change.reads:
            assert_agrees(consultation, slow.run(given), change.reads)
    world = slow.run(given)
    assert_agrees(consultation, world, world.attributes)
    assert_measures_agree(consultation, world)
    leads = (Measure("lead", Ref(name)) for name, each in world.attributes.items() if each.values and not each.labels)
    for query in [*case.queries, *(Compare(">", lead, 0.437) for lead in leads)]:
        if not world.unspecified and not slow.leaves_open(query, world):
            assert consultation.cf(str(query)) == close_to(world.cf(query)), str(query)


@pytest.mark.parametrize("mix", MIXES)
def test_beliefs_equal_the_references_after_every_change(mix):
    examples(cases(**MIXES[mix]), 15)(follow)()


def test_undecided_values_of_an_any_of_are_listed_in_their_declared_order():
    rules = "rule r: if a unless x is red then x is red rule g: if b unless x is green then x is green"
    kb = educe.loads(f"attribute a: yes/no attribute b: yes/no attribute x: any of red, green {rules}")
    for first, second in "ab", "ba":
        c = kb.consult({first: True})
        c.update()
        c.tell(second, True)
        assert c.undecided() == ["x is red", "x is green"]


def test_under_a_tie_consistent_with_is_neither_believed_nor_disbelieved():
    text = "attribute a: yes/no attribute x: yes/no rule odd: if a unless x then x"
    c = educe.loads(text).consult({"a": True})
    assert c.cf("consistent-with not x") == c.cf("not consistent-with not x") == 0
    follow(random_case(random.Random(253)))


def everything(consultation, world, explained):
    """All that can be read of a consultation, to be compared exactly."""
    found = {}
    for name in world.attributes:
        found |= {str(each): consultation.cf(str(each)) for each in literals(world, name)}
        found[f"rows of {name}"] = consultation.rows(name)
    found["conflicts"] = consultation.value("conflicts()")
    for literal in explained:
        for account in (consultation.how, consultation.why_not):
            told = account(str(literal))
            # A stated fact is cited by its line, which does depend on the order of declarations.
            found[f"{account.__name__} {literal}"] = re.sub(r"<text>:\d+", "", f"{told}\n{told.to_dict()}")
    return found


def settle(case, kb):
    """Run the history with its reads. Returns the consultation, its World and some literals to explain."""
    consultation = kb.consult()
    for change, given in replay(case, consultation):  # noqa: B007
        for name in change.reads:
            consultation.rows(name)
    world = reference.Reference(case.theory).run(given)
    return consultation, world, to_explain(case, world, 4)


def shortest_history(case, given):
    """The changes that lead straight to `given`, in a random order of keys."""
    stated = reference.stated(case.theory)
    keys = [key for key in stated | given if stated.get(key) != given.get(key)]
    random.Random(case.seed).shuffle(keys)
    for name, args in keys:
        cfs = given.get((name, args), {})
        if (name, args) in stated:
            yield Change("retract", name, ((args, {}),))
        if positive := {value: cf for value, cf in reversed(cfs.items()) if cf > 0}:
            yield Change("tell", name, ((args, positive),))
        yield from (Change("tell", name, ((args, {value: cf}),)) for value, cf in cfs.items() if cf < 0)


@examples(cases(never=("facts",)), 30)
def test_another_history_to_the_same_facts_changes_nothing(case):
    kb = educe.loads(str(case.theory))
    first, world, explained = settle(case, kb)
    second = kb.consult()
    for change in shortest_history(case, world.given):
        apply(second, change)
    assert everything(second, world, explained) == everything(first, world, explained)


@examples(cases(), 30)
def test_the_order_of_declarations_changes_nothing(case):
    declarations = random.Random(case.seed).sample(case.theory.declarations, len(case.theory.declarations))
    first, world, explained = settle(case, educe.loads(str(case.theory)))
    second, _, _ = settle(case, educe.loads(str(replace(case.theory, declarations=declarations))))
    assert everything(second, world, explained) == everything(first, world, explained)


@examples(cases(never=("relations", "entities", "recursion", "default loops")), 30)
def test_a_much_used_knowledge_base_answers_as_a_fresh_one_does(case):
    """After a few consultations, rules with no arguments and no loops are run by other code."""
    kb, slow = educe.loads(str(case.theory)), reference.Reference(case.theory)
    first = kb.consult()
    first.update()
    for done, (_, given) in enumerate(replay(case, first), 1):
        world, later = slow.run(given), kb.consult()
        for change in case.history[:done]:
            apply(later, change)
        assert later.conclusions() == first.conclusions()
        assert everything(later, world, []) == everything(first, world, [])
    explained = to_explain(case, world, 4)
    assert everything(later, world, explained) == everything(first, world, explained)
    assert_agrees(later, world, world.attributes)
    assert everything(settle(case, kb)[0], world, explained) == everything(first, world, explained)
