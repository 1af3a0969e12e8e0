"""Runs educe and the reference evaluator side by side.

EDUCE_LAWS=20 tries twenty times as many theories, and EDUCE_LAWS_SEED=7 tries different ones.
"""

import os
import random
from fractions import Fraction
from itertools import product

import hypothesis
import pytest

import reference
from reference_syntax import Compare, Is, Measure, Ref

TOLERANCE = 1e-7


def examples(strategy, count):
    def decorate(test):
        test = hypothesis.given(strategy)(test)
        if "EDUCE_LAWS_SEED" in os.environ:
            test = hypothesis.seed(os.environ["EDUCE_LAWS_SEED"])(test)
        return hypothesis.settings(
            max_examples=round(count * float(os.environ.get("EDUCE_LAWS", 1))),
            derandomize=True,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )(test)

    return decorate


def close_to(expected):
    return pytest.approx(None if expected is None else float(expected), abs=TOLERANCE)


def apply(consultation, change):
    (args, cfs), *_ = change.rows
    if change.call == "retract":
        consultation.retract(change.name, of=args)
    elif change.call == "tell_rows":
        rows = [args if value is True else (*args, value) for args, cfs in change.rows for value in cfs]
        consultation.tell_rows(change.name, rows)
    elif len(cfs) == 1:
        consultation.tell(change.name, *cfs, of=args, cf=next(iter(cfs.values())))
    else:
        consultation.tell(change.name, cfs, of=args)


def given_after(theory, given, change):
    for args, cfs in change.rows:
        if change.call == "retract":
            given = reference.retract(theory, given, change.name, args)
        else:
            given = reference.tell(theory, given, change.name, args, cfs)
    return given


def replay(case, consultation):
    """Make each change of the case's history, and yield it with the facts that are then given."""
    given = reference.stated(case.theory)
    for change in case.history:
        apply(consultation, change)
        given = given_after(case.theory, given, change)
        yield change, given


def _writable(constant):
    return not isinstance(constant, Fraction) or constant.denominator in (1, 2, 4, 8)


def refs(world, name):
    """The attribute with every tuple of arguments that has evidence, and with a few that may not."""
    sorts = [world.theory.sorts[label] for label in world.attributes[name].labels]
    keys = [*product(*(constants[:2] for constants in sorts)), *(a for n, a in world.stored() if n == name)]
    return [Ref(name, args) for args in dict.fromkeys(keys) if all(map(_writable, args))]


def literals(world, name):
    if name in world.scores:
        return []
    return [
        Is(ref, value)
        for ref in refs(world, name)
        for value in world.beliefs(name, ref.args).values
        if _writable(value)
    ]


def to_explain(case, world, count):
    """A few of the literals that rules have evidence about."""
    names = sorted({name for name, _ in world.evidence})
    concluded = [each for name in names for each in literals(world, name)]
    return random.Random(case.seed).sample(concluded, min(count, len(concluded)))


def rows(world, name):
    found = [
        args if value is True else (*args, value)
        for stored, args in world.stored()
        for value, belief in world.beliefs(stored, args).values.items()
        if stored == name and world.believed(belief.cf)
    ]
    return rounded(found)


def rounded(found):
    return sorted(tuple(x if isinstance(x, str) else round(float(x), 9) for x in row) for row in found)


def assert_agrees(consultation, world, names):
    for name in (each for each in names if each not in world.unspecified):
        attribute = world.attributes[name]
        for literal in literals(world, name):
            belief = world.belief(name, literal.ref.args, literal.value)
            cf = consultation.cf(str(literal))
            assert cf == close_to(belief.cf), f"{literal} has {cf}, not {belief}"
            undecided = consultation.cf(f"undecided({literal})") > 0
            possibly, surely = (
                any(world.believed(world.cf(literal, sure=sure, sign=sign)) for sign in (1, -1))
                for sure in (False, True)
            )
            assert undecided == (possibly and not surely), f"undecided({literal}): {belief}"
        if attribute.kind == "number":
            for ref in refs(world, name):
                assert consultation.value(str(ref)) == close_to(world.value(ref)[0]), str(ref)
        if name in world.scores:
            for band in (Compare(">=", Ref(name), points) for points in range(4)):
                assert consultation.cf(str(band)) == world.cf(band), str(band)
        elif attribute.default is None:
            assert rounded(consultation.rows(name)) == rows(world, name), f"rows of {name}"


def assert_measures_agree(consultation, world):
    for name in sorted(world.attributes.keys() - world.unspecified):
        for literal in literals(world, name)[-3:]:
            if any(each.lo != each.hi for each in world.beliefs(name, literal.ref.args).values.values()):
                continue
            for measure in (Measure("belief", literal), Measure("disbelief", literal)):
                assert consultation.value(str(measure)) == close_to(world.value(measure)[0]), str(measure)
