"""Random FEEL and random tables against a plain reading of the standard, with null inputs too."""

import operator
import os
import random
from fractions import Fraction

import pytest

from dmn_models import answer, decision, given, imported, item, output, table

ROUNDS = int(os.environ.get("EDUCE_TEST_ROUNDS", "4"))
WORDS = ["a", "A", "b c", "No", "7", "red"]
DOMAINS = {
    "m": [0, 1, 2, 5],
    "n": [-1, 0, 2, 3],
    "p": [True, False],
    "q": [True, False],
    "s": WORDS,
    "e": ["red", "b c"],
}
INPUTS = [
    given(name, kind) for name, kind in zip("mnpqse", ["number"] * 2 + ["boolean"] * 2 + ["string", "E"], strict=True)
]
INPUTS.append(item("E", "string", '"red", "b c"'))
ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": lambda a, b: Fraction(a) / b if b else None}


def strict(compute, *values):
    return None if None in values else compute(*values)


def either(values):
    return True if True in values else None if None in values else False


def negation(value):
    return strict(operator.not_, value)


def both(values):
    return negation(either([*map(negation, values)]))


def constant(value):
    written = "null" if value is None else f'"{value}"' if isinstance(value, str) else str(value).lower()
    return written, lambda case: value


def formula(rng, kind, depth):
    """FEEL, and the function of a case that it stands for."""
    names = {"number": "mn", "boolean": "pq", "string": "se"}[kind]
    if depth <= 0 or rng.random() < 0.15:
        name = rng.choice(names)
        if rng.random() < 0.6:
            return name, lambda case: case[name]
        return constant(rng.choice([*DOMAINS[name] * 3, None]))

    def part(kind):
        written, meaning = formula(rng, kind, depth - 1)
        return f"({written})", meaning

    if rng.random() < 0.3:
        (c, test), (a, then), (b, otherwise) = part("boolean"), part(kind), part(kind)
        return f"if {c} then {a} else {b}", lambda case: then(case) if test(case) is True else otherwise(case)
    form = rng.choice(["and", "or", "not", "=", "!=", "in", *ORDER]) if kind == "boolean" else rng.choice("+-*/")
    inner = {"=": rng.choice(["number", "boolean", "string"]), "!=": "string", "in": "number"}.get(form, kind)
    inner = "number" if form in ORDER else inner
    (a, left), (b, right) = part(inner), part(inner)
    if kind == "string":
        return f'{a} + "." + {b}', lambda case: strict(lambda x, y: f"{x}.{y}", left(case), right(case))
    if form in ("and", "or"):
        return f"{a} {form} {b}", lambda case: (both if form == "and" else either)([left(case), right(case)])
    if form == "not":
        return f"not{a}", lambda case: negation(left(case))
    if form in ("=", "!="):
        return f"{a} {form} {b}", lambda case: (left(case) == right(case)) == (form == "=")
    if form == "in":
        written, passes = a_test(rng, "m")
        return f"{a} in ({written})", lambda case: passes(left(case), case)
    return f"{a} {form} {b}", lambda case: strict((ORDER | ARITHMETIC)[form], left(case), right(case))


def a_test(rng, name):
    def end():
        return ("n", lambda case: case["n"]) if rng.random() < 0.2 else constant(rng.choice(DOMAINS["m"]))

    form = rng.choice(["=", "=", "range", *ORDER]) if name in "mn" else "="
    if form == "=":
        written, value = formula(rng, {"m": "number", "n": "number", "p": "boolean"}.get(name, "string"), 0)
        if rng.random() < 0.7:
            written, value = constant(rng.choice(DOMAINS["s" if name == "e" else name]))
        return written, lambda x, case: x == value(case)
    (a, low), (b, high) = end(), end()
    if form != "range":
        return f"{form} {a}", lambda x, case: strict(ORDER[form], x, low(case))
    opening, closing = rng.choice("[(]"), rng.choice("])[")
    above, below = ORDER[">=" if opening == "[" else ">"], ORDER["<=" if closing == "]" else "<"]
    return f"{opening}{a}..{b}{closing}", lambda x, case: both(
        [strict(above, x, low(case)), strict(below, x, high(case))]
    )


def cell(rng, name):
    if rng.random() < 0.4:
        return "-", lambda case: True
    tests = [a_test(rng, name) for _ in range(rng.choice([1, 1, 2, 3]))]
    written, wanted = ", ".join(each for each, _ in tests), rng.random() < 0.75
    return (
        written if wanted else f"not({written})",
        lambda case: either([f(case[name], case) for _, f in tests]) is wanted,
    )


def cases(rng, count):
    return [{name: rng.choice([*values, None]) for name, values in DOMAINS.items()} for _ in range(count)]


def interviewed(kb, case):
    c = kb.consult()
    while question := c.question():
        c.answer(case[question.attribute])
    return c


def same(found, expected):
    return found == pytest.approx(float(expected)) if isinstance(expected, Fraction) else found == expected


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("kind", ["number", "boolean", "string"])
def test_expressions(kind, seed, tmp_path):
    rng = random.Random(seed)
    formulas = [formula(rng, kind, rng.randint(1, 3)) for _ in range(12)]
    kb = imported(tmp_path, *INPUTS, *(decision(f"d{n}", feel, kind) for n, (feel, _) in enumerate(formulas)))
    for case in cases(rng, 12):
        c = interviewed(kb, case)
        for n, (feel, meaning) in enumerate(formulas):
            assert same(answer(kb, case, f"d{n}"), meaning(case)), (feel, case)
            assert same(c.value(f"d{n}"), meaning(case)), (feel, case)


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize(
    "policy",
    [
        "ANY",
        "FIRST",
        "PRIORITY",
        "RULE ORDER",
        "OUTPUT ORDER",
        "COLLECT",
        *(f"COLLECT:{x}" for x in ("SUM", "MIN", "MAX", "COUNT")),
    ],
)
def test_tables(policy, seed, tmp_path):
    rng = random.Random(f"{policy}{seed}")
    names = rng.sample("mnpse", rng.randint(1, 3))
    domains = (
        [[3, 1, 2]] if ":" in policy else rng.sample([[3, 1, 2], ["hi", "lo"], ["x", "X", "y"]], rng.randint(1, 2))
    )
    rows = [([cell(rng, name) for name in names], [*map(rng.choice, domains)]) for _ in range(rng.randint(1, 6))]
    default = [*map(rng.choice, domains)] if rng.random() < 0.4 else None
    outputs = [
        output(f"o{n}", ", ".join(constant(x)[0] for x in domain), constant(default[n])[0] if default else "")
        for n, domain in enumerate(domains)
    ]
    written = [[*(each for each, _ in cells), *(constant(x)[0] for x in results)] for cells, results in rows]
    kb = imported(tmp_path, *INPUTS, decision("d", table(policy, names, written, outputs)))
    for case in cases(rng, 30):
        hits = [results for cells, results in rows if all(matches(case) for _, matches in cells)]
        if policy in ("PRIORITY", "OUTPUT ORDER"):
            hits.sort(key=lambda results: [domain.index(x) for domain, x in zip(domains, results, strict=True)])
        for n in range(len(domains)):
            column = [results[n] for results in hits or [default] * bool(default)]
            if policy == "COLLECT:COUNT":
                expected = len(hits) if hits or not default else default[n]
            elif ":" in policy:
                expected = {"SUM": sum, "MIN": min, "MAX": max}[policy[8:]](column) if column else None
            elif policy in ("FIRST", "PRIORITY", "ANY"):
                expected = column[0] if column and (policy != "ANY" or len(set(column)) == 1) else None
            else:
                expected = column
            name = f"d-o{n}" if len(domains) > 1 else "d"
            assert answer(kb, case, name) == interviewed(kb, case).value(name) == expected, (written, case)
