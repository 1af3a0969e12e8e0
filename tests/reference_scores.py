"""A score's bounds, by trying every value that an unknown could have and every value that is believed."""

from fractions import Fraction
from itertools import product

from reference_syntax import And, AtLeast, BuiltIn, Compare, Fuzzy, In, Is, Not, Op, Or, Ref, Unless, children

NUMBERS = [Fraction(half, 2) for half in range(-1, 10)]  # the theories' constants run from 0 to 4


def formula(item, sign=1):
    """(how many must hold, of which), down to (test, sign)."""
    match item:
        case Not(part):
            return formula(part, -sign)
        case In(ref, values):
            return formula(Or(tuple(Is(ref, value) for value in values)), sign)
        case And(parts) | Or(parts) | AtLeast(_, parts):
            count = item.count if isinstance(item, AtLeast) else len(parts) if isinstance(item, And) else 1
            return count if sign > 0 else len(parts) + 1 - count, [formula(part, sign) for part in parts]
    return item, sign


def tests_of(tree):
    return [test for part in tree[1] for test in tests_of(part)] if isinstance(tree[0], int) else [tree]


def holds(tree, verdicts):
    return sorted(holds(part, verdicts) for part in tree[1])[-tree[0]] if isinstance(tree[0], int) else verdicts[tree]


def values_read(item):
    if isinstance(item, Ref):
        return [item]
    parts = [item.part] if isinstance(item, Unless) else children(item)
    plain = isinstance(item, Is | In | Not | And | Or | AtLeast | Compare | Fuzzy | Op | BuiltIn | Unless)
    return [ref for part in parts for ref in values_read(part)] if plain else []


def subject_of(world, test, sign, comparisons):
    """What it is about, the values that this may have, and whether the test holds for a value."""
    if isinstance(test, Is):
        attribute = world.attributes[test.ref.name]
        if attribute.kind in ("yes/no", "any of"):
            return (test.ref, test.value), (True, False), lambda value: value
        values = (*attribute.values, *["other"] * attribute.closed) if attribute.values else NUMBERS
        return test.ref, values, lambda value: value == test.value
    if isinstance(test, Compare):
        compare, left, right = comparisons[test.symbol], test.left, test.right
        if isinstance(left, int) == isinstance(right, int):
            return (left, right, "compared"), (-1, 0, 1), lambda gap: compare(gap, 0)
        if isinstance(right, int):
            return left, NUMBERS, lambda value: compare(value, right)
        return right, NUMBERS, lambda value: compare(left, value)
    return (test, sign), (True, False), lambda value: value


def agreed(rows):
    return tuple(column[0] if len(set(column)) == 1 else 0 for column in zip(*rows, strict=True))


def bounds(world, items, verdict, comparisons):
    """`verdict(world, test, sign)` is 1, 0 or -1."""
    trees, subjects = [formula(item) for _, item in items], {}
    for test in (test for tree in trees for test in tests_of(tree)):
        subject, values, passes = subject_of(world, *test, comparisons)
        subjects.setdefault(subject, (values, []))[1].append((test, passes))
    choices = []
    for values, members in subjects.values():
        tests = [test for test, _ in members]
        found = {tuple(verdict(each, *test) for test in tests) for each in world.split(values_read(tests[0][0]))}
        outcomes = {tuple(sign if passes(value) else -sign for (_, sign), passes in members) for value in values}
        ways = set() if tests[1:] else {agreed(found)}
        for own in found if tests[1:] else ():
            ways |= {each for each in outcomes if all(a * b >= 0 for a, b in zip(own, each, strict=True))} or {own}
        choices.append([dict(zip(tests, way, strict=True)) for way in ways])
    totals = []
    for choice in product(*choices):
        verdicts = {test: each for part in choice for test, each in part.items()}
        judged = [(points, holds(tree, verdicts)) for (points, _), tree in zip(items, trees, strict=True)]
        totals += [sum(p if v > 0 else 0 if v else end(p, 0) for p, v in judged) for end in (min, max)]
    return min(totals), max(totals)
