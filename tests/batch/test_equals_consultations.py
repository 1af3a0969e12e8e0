"""A batch gives what single consultations give. EDUCE_LAWS=20 tries twenty times as many theories."""

import os
import random
from itertools import product
from unittest.mock import Mock

import pytest

import educe
from educe.batch import running
from theories import random_case

NOT_GROUND = (
    *("relations", "entities", "aggregates", "value variables"),
    *("recursion", "default loops", "consistent-with", "roll-ups"),
)
CFS = [1.0, 1.0, 1.0, None, 0.9, 0.7, 0.5, 0.5, 0.4, 0.2, 0.1, 0.0, -0.6]
ROWS = 25
SCALE = float(os.environ.get("EDUCE_LAWS", 1))


def random_cell(chance, attribute):
    if chance.random() < 0.2:
        return None
    if attribute.type == "any of":
        return [value for value in attribute.values if chance.random() < 0.5]
    if attribute.values:
        return chance.choice(attribute.values)
    low, high = attribute.limits or (-3, 9)
    return chance.choice([chance.randint(int(low), int(high)), round(chance.uniform(low, high), 1)])


def random_columns(chance, kb):
    columns = {}
    for attribute in kb.attributes():
        told = attribute.name not in kb.goals and not attribute.arguments and attribute.type != "entity"
        if told and chance.random() < (0.2 if attribute.concluded else 0.9):
            columns[attribute.name] = [random_cell(chance, attribute) for _ in range(ROWS)]
            if chance.random() < 0.6:
                cfs = CFS if chance.random() < 0.3 else CFS[:-1]
                columns[f"{attribute.name} cf"] = chance.choices(cfs, k=ROWS)
    return columns


def consultation(kb, columns, row):
    c = kb.consult()
    for name in columns:
        if not name.endswith(" cf"):
            cf = columns[f"{name} cf"][row] if f"{name} cf" in columns else None
            c.tell(name, columns[name][row], cf=1.0 if cf is None else cf)
    return c


def expressions(kb, case):
    for attribute in kb.attributes():
        if not attribute.arguments:
            name = attribute.name
            yield from (f"({name})", f"known {name}")
            values = attribute.values or ([] if attribute.terms else [0, 1, 2])
            yield from (f"certainty({name} is {value})" for value in [*values, *attribute.terms])
    yield from (f"certainty({query})" for query in case.queries if "belief(" not in str(query))


def same(found, expected):
    if type(expected) in (int, float):
        return type(found) in (int, float) and found == pytest.approx(expected, rel=1e-9, abs=1e-9)
    return type(found) is type(expected) and found == expected


def compare(seed, never, networks=False, always=()):
    """Returns how many rows were compared."""
    chance = random.Random(seed)
    case = random_case(chance, always, never)
    kb = educe.loads(str(case.theory))
    if not (columns := random_columns(chance, kb)):
        return 0
    added, queries = networked(chance, kb) if networks else ("", [])
    kb = educe.loads(f"{case.theory}{added}") if added else kb
    show = [*expressions(kb, case), *queries]
    out = kb.batch(columns, show=show)
    for row in range(ROWS):
        c = consultation(kb, columns, row)
        context = f"seed {seed}\n{case.theory}{added}\n{ {name: cells[row] for name, cells in columns.items()} }"
        for text in show:
            assert same(out[text][row], c.value(text)), f"{text}: {out[text][row]}, {c.value(text)}\n{context}"
        error = out["error"][row] or "" if "error" in out else ""
        if not any(attribute.arguments for attribute in kb.attributes()):
            assert ("conflict" in error) == bool(c.conflicts()), context
    return ROWS


def test_facts_that_do_not_apply_are_left_out_over_columns(consulted):
    rows = sum(compare(seed, NOT_GROUND, always=["only if"]) for seed in range(round(20 * SCALE)))
    assert len(consulted) < 0.7 * rows  # other features of these theories take some to consultations


def test_ground_theories_agree_and_run_over_columns(consulted, monkeypatch):
    monkeypatch.setattr(running, "_MOST_ROWS", 16)
    rows = sum(compare(seed, NOT_GROUND) for seed in range(round(120 * SCALE)))
    assert rows > 2000
    assert len(consulted) < 0.3 * rows


@pytest.mark.parametrize("seed", range(round(8 * SCALE)))
def test_each_row_assumes_what_its_consultation_does(seed):
    chance = random.Random(seed)
    kb = educe.loads(str(random_case(chance, always=("default", "closed", "unless"), never=NOT_GROUND).theory))
    columns = random_columns(chance, kb)
    out = kb.batch(columns, show=[f"known {name}" for name in kb.goals])
    for row in range(ROWS):
        c = consultation(kb, columns, row)
        wanted = sorted({text for name in kb.goals for text in c.how(f"known {name}").assuming})
        assert out.get("assuming", [None] * ROWS)[row] == ("; ".join(wanted) or None)
        assert bool(out.get("remarks", [None] * ROWS)[row]) == any("too weak" in each for each in c.remarks())


@pytest.mark.parametrize("seed", range(round(20 * SCALE)))
def test_the_columns_find_the_assumptions_of_goals_and_expressions(seed, monkeypatch):
    chance = random.Random(seed)
    case = random_case(chance, always=("default", "closed", "unless"), never=NOT_GROUND)
    kb = educe.loads(str(case.theory))
    columns, shows = random_columns(chance, kb), [None, [chance.choice(list(expressions(kb, case)))]]
    found = [kb.batch(columns, show).get("assuming") for show in shows if columns]
    monkeypatch.setattr(running, "_by_columns", Mock(side_effect=running.RowByRow))
    assert found == [kb.batch(columns, show).get("assuming") for show in shows if columns]


def test_sparse_rows_with_many_defaults_and_exceptions_need_no_consultation(consulted):
    text = "attribute claim: yes/no\ngoal award, risk\n"
    text += "".join(f"attribute extra{n}: number default 0 attribute bar{n}: yes/no\n" for n in range(10))
    text += "".join(f"rule r{n}: if claim unless bar{n} then risk cf 0.3\n" for n in range(10))
    text += f"rule total: if claim then award = {' + '.join(f'extra{n}' for n in range(10))}"
    chance, rows = random.Random(1), range(300)
    columns = {f"extra{n}": [chance.choice([None, 5]) for _ in rows] for n in range(10)}
    columns |= {f"bar{n}": [chance.choice([None, True, False]) for _ in rows] for n in range(10)}
    out = educe.loads(text).batch(columns | {"claim": [True] * 300})
    for row in rows:
        missing = [name for name, cells in columns.items() if cells[row] is None]
        wanted = sorted(f"not {name}" if name.startswith("bar") else f"{name} = 0" for name in missing)
        assert out["assuming"][row] == "; ".join(wanted)
    assert not consulted


def test_that_a_list_is_known_rests_on_no_default_if_one_value_does_not():
    kb = educe.loads(
        "attribute a: yes/no attribute b: yes/no default yes attribute c: any of x, y\n"
        "rule r: if a then c is x rule s: if b then c is y"
    )
    assert kb.batch({"a": [True, False], "b": [None, None]}, ["known c"])["assuming"] == [None, "b"]


def test_a_row_with_a_bad_cell_assumes_nothing():
    kb = educe.loads("attribute a: number attribute b: number default 1 goal c define c = a + b")
    out = kb.batch({"a": [1, 2, 2], "a cf": [1, 1, 0.1], "b": [None, "lots", "lots"]})
    assert out["assuming"] == ["b = 1", None, None]
    assert "remarks" not in out


def test_any_theory_agrees():
    assert sum(compare(seed, ()) for seed in range(round(25 * SCALE))) > 200


NUMBERS = [0, 1, -1, 2, 3, 0.1, 0.2, 0.3, -0.3, 0.1 + 0.2, 2.5, -2.5, 2.675, 600.1, 600.2, 1200.3, None]
NUMBERS += [1 + 3e-12, 3 - 1e-13, 10**13, 10**13 + 1, 2**53 - 1, 10**20, 1e300, 1e-300]


@pytest.mark.parametrize(
    "text",
    [
        *(f"x {operator} y" for operator in ["+", "-", "*", "/", "^", "<", "<=", "=", "!=", ">=", ">"]),
        *(f"{name}(x, y)" for name in ["min", "max", "sum", "mean", "mod", "log", "atan2"]),
        *(f"{name}(x * y)" for name in ["abs", "floor", "ceil", "round", "sqrt", "ln", "exp", "asin"]),
        *("round(x * y, 2)", "x + y <= 1200.30", "x + y - 0.3 = 0", "x is 0.3", "known (x / y)"),
    ],
)
def test_arithmetic_agrees(text, consulted):
    kb = educe.loads("attribute x: number attribute y: number")
    pairs = [(x, y) for x in NUMBERS for y in NUMBERS]
    found = kb.batch({"x": [x for x, _ in pairs], "y": [y for _, y in pairs]}, show=[text])[text]
    for (x, y), cell in zip(pairs, found, strict=True):
        expected = kb.consult({"x": x, "y": y}).value(text)
        assert cell == (expected if expected is None else pytest.approx(expected, rel=1e-12, abs=0)), (x, y)
    assert len(consulted) < 0.7 * len(pairs)


def random_network(chance, name, fed):
    """Its text, and each node's states. A node is observed from each attribute in `fed`."""
    states = {f"h{n}": ["a", "b", "c"][: chance.randint(2, 3)] for n in range(chance.randint(1, 3))}
    lines = []
    for n, attribute in enumerate(fed):
        states[f"o{n}"] = ["yes", "no"] if attribute.type == "yes/no" else list(attribute.values)
        lines.append(f"observe o{n} from {attribute.name}")
    for place, (node, own) in enumerate(states.items()):
        parents = chance.sample(list(states)[:place], min(place, chance.randint(1, 2)))
        lines.append(f"node {node}{' given ' * bool(parents)}{', '.join(parents)}:")
        for row in product(*(states[parent] for parent in parents)):
            weights = [chance.choice([0, *range(1, 9)]) for _ in own]
            weights[chance.randrange(len(own))] += 1
            shares = ", ".join(f"{state} {w / sum(weights):.9f}" for state, w in zip(own, weights, strict=True))
            lines.append(f"  {', '.join(row)}{' -> ' * bool(row)}{shares}")
    return f"network {name}:\n  " + "\n  ".join(lines), states


def networked(chance, kb):
    """Text that adds two networks, with rules between them, and what to show of them."""
    able = [a for a in kb.attributes() if a.type in ("yes/no", "one of", "scale") and not a.arguments]
    first, states = random_network(chance, "first", chance.sample(able, min(len(able), 4)))
    rules = """
        attribute hint: yes/no
        attribute guess: one of a, b, c
        rule hinting: if probability(first.h0 is a) > 0.37 then hint cf evidence(first.h0 is not b)
        rule guessing: if probability(first.h0 is b) < 0.61 then guess = likeliest(first.h0) cf 0.8
    """
    second, later = random_network(chance, "second", educe.loads(rules.split("rule")[0]).attributes())
    show = [
        query
        for name, nodes in (("first", states), ("second", later))
        for node, own in nodes.items()
        for event in [f"{name}.{node} is {chance.choice(['', 'not '])}{chance.choice(own)}"]
        for query in (f"probability({event})", f"evidence({event})")
    ]
    return "\n".join(["", first, rules, second]), [*show, "likeliest(second.h0)"]


def test_theories_with_networks_agree_and_run_over_columns(consulted, monkeypatch):
    monkeypatch.setattr(running, "_MOST_ROWS", 16)
    rows = sum(compare(seed, NOT_GROUND, networks=True) for seed in range(round(30 * SCALE)))
    assert rows > 500
    assert len(consulted) < 0.5 * rows
