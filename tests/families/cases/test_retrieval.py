"""Retrieval equals the manual's definition, worked case by case, and scikit-learn's where that applies."""

import csv
import random
from datetime import date, timedelta
from math import prod

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

import educe
from educe.batch import running

DECLARED = """
attribute a: yes/no
attribute b: yes/no
attribute outside: yes/no
attribute colour: one of red, green, blue
attribute size: one of small < medium < large
attribute age: number 0..50
attribute load: number
attribute seen: date
attribute signs: any of x, y, z
attribute word: text
attribute fault: one of p, q, r
cause first prior 0.1 explains a 0.9, middle 0.8, outside 0.3
cause middle explains b 0.5, colour is red 0.4
cause second prior 0.2 explains b 0.7, signs is x 0.6, a is no 0.2
rule reuse: if precedent(past is ?f) then fault is ?f cf 0.9
"""
CHAINS = [
    {("a", True): 0.9, ("b", True): 0.4, ("colour", "red"): 0.32, ("outside", True): 0.3},
    {("b", True): 0.7, ("signs", "x"): 0.6, ("a", False): 0.2},
]
SIZES = ["small", "medium", "large"]
DRAWS = {
    "a": lambda rng: rng.random() < 0.5,
    "b": lambda rng: rng.random() < 0.5,
    "colour": lambda rng: rng.choice(["red", "green", "blue"]),
    "size": lambda rng: rng.choice(SIZES),
    "age": lambda rng: rng.randrange(0, 51, 10),
    "load": lambda rng: rng.randrange(-8, 8) / 4,
    "seen": lambda rng: date(2024, 1, 1) + timedelta(rng.randrange(5)),
    "signs": lambda rng: rng.sample("xyz", rng.randrange(4)),
    "word": lambda rng: rng.choice(["one", "two", "three"]),
}


def drawn(rng, names):
    return {name: DRAWS[name](rng) for name in names if rng.random() < 0.7}


def explained(finding, now):
    present = [(name, each) for name, value in now.items() for each in (value if type(value) is list else [value])]
    return 1 - prod(1 - c.get(finding, 0) * max((c.get(each, 0) for each in present), default=0) for c in CHAINS)


def match(name, now, then, cases):
    if name not in then:
        return 0
    if name not in now:
        found = then[name] if name == "signs" else [then[name]]
        return sum(explained((name, each), now) for each in found) / max(len(found), 1)
    ours, theirs = now[name], then[name]
    if name == "signs":
        return len({*ours} & {*theirs}) / len({*ours, *theirs}) if ours or theirs else 1
    if name in ("size", "age", "load", "seen") and ours != theirs:
        place = {"size": SIZES.index, "seen": date.toordinal}.get(name, float)
        column = [place(case[name]) for case in cases if name in case]
        span = {"size": 2, "age": 50}.get(name, max(column) - min(column))
        return max(0, 1 - abs(place(ours) - place(theirs)) / span) if span else 0
    return ours == theirs


def ranked(now, cases, weights):
    def similarity(then):
        known = [name for name in weights if name in now or name in then]
        return sum(weights[n] * match(n, now, then, cases) for n in known) / (sum(weights[n] for n in known) or 1)

    return sorted(enumerate(map(similarity, cases), 1), key=lambda pair: -round(pair[1], 10))


def cell(value):
    return "" if value is None else "; ".join(value) or "none" if type(value) is list else value


@pytest.mark.filterwarnings("ignore:inputs with no column")
@pytest.mark.parametrize("seed", range(25))
def test_consultations_batches_and_check_follow_the_definition(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    weights = {name: rng.choice([1, 1, 2, 0.5]) for name in rng.sample(list(DRAWS), rng.randint(1, len(DRAWS)))}
    cases = [drawn(rng, weights) | {"fault": rng.choice("pqr")} for _ in range(rng.randint(2, 25))]
    most, names = rng.choice([1, 3, 5, 20]), [*weights, "fault"]
    with open(tmp_path / "past.csv", "w", newline="") as file:
        csv.writer(file).writerows([names, *([cell(case.get(name)) for name in names] for case in cases)])
    given = ", ".join(f"{name} weight {weight}" for name, weight in weights.items())
    kb = educe.loads(f'{DECLARED} cases past from "past.csv" given {given} then fault nearest {most}', folder=tmp_path)
    asked = [drawn(rng, weights) | {"outside": rng.random() < 0.5} for _ in range(12)]
    shown, rows = ["precedent(past is p)", "similarity(past, 2)", "nearest(past)", "fault"], []
    for now in asked:
        order, c = ranked(now, cases, weights), kb.consult(now)
        nearest = order[:most] if now.keys() & weights else []
        rows.append([c.value(each) for each in shown])
        precedent = sum(each for n, each in nearest if cases[n - 1]["fault"] == "p") / most
        assert rows[-1][:2] == pytest.approx([precedent, dict(order)[2]])
        assert rows[-1][2] == [n for n, _ in nearest]
        assert c.how(shown[0]).outline(plain=True) and c.why_not("fault is q").outline(plain=True)

    monkeypatch.delattr(running, "_consult")  # no row may need a consultation of its own
    batch = kb.batch({name: [cell(now.get(name)) for now in asked] for name in [*weights, "outside"]}, show=shown)
    for row, expected in zip(zip(*(batch[each] for each in shown), strict=True), rows, strict=True):
        assert row[:2] == pytest.approx(expected[:2])
        assert list(row[2:]) == expected[2:]

    right = 0
    for number, case in enumerate(cases, 1):
        votes = {}
        for n, each in [pair for pair in ranked(case, cases, weights) if pair[0] != number][:most]:
            votes[cases[n - 1]["fault"]] = round(votes.get(cases[n - 1]["fault"], 0) + each, 10)
        best = max(votes, key=lambda each: round(votes[each], 8))
        right += len(case) > 1 and votes[best] > 0 and best == case["fault"]
    summary = kb._base.attributes[kb._base.rulebase.models["past"]].source.summary()
    assert f" {right} of {len(cases)} cases" in summary


@pytest.mark.parametrize("aside", ["doubt", "likeness"])
def test_a_batch_stays_on_arrays_under_without(aside, tmp_path, monkeypatch):
    rng = random.Random(aside)
    with open(tmp_path / "past.csv", "w", newline="") as file:
        cases = [drawn(rng, DRAWS) for _ in range(30)]
        rows = ([*(cell(case.get(name)) for name in DRAWS), rng.choice("pqr")] for case in cases)
        csv.writer(file).writerows([[*DRAWS, "fault"], *rows])
    text = DECLARED.replace("a: yes/no", "a: yes/no endorsed doubt").replace("0..50", "0..50 endorsed doubt")
    text += f"""
        endorsement doubt against "a doubt" endorsement likeness against "a likeness"
        cases past endorsed likeness from "past.csv" given {", ".join(DRAWS)} then fault
        network lawn endorsed likeness:
          node wet: yes 0.3, no 0.7
          node a noisy-or: wet 0.9, leak 0.1
          node b noisy-or: wet 0.6, leak 0.2
          observe a, b
    """
    kb, asked = educe.loads(text, folder=tmp_path), [drawn(rng, DRAWS) for _ in range(40)]
    conditions = "fault is p", "precedent(past is q)", "evidence(lawn.wet)"
    shown = [f"certainty({each} without {aside})" for each in conditions]
    expected = [[kb.consult(now).value(each) for now in asked] for each in shown]
    monkeypatch.delattr(running, "_consult")
    batch = kb.batch({name: [cell(now.get(name)) for now in asked] for name in DRAWS}, show=shown)
    for each, values in zip(shown, expected, strict=True):
        assert list(batch[each]) == pytest.approx(values)
        assert any(value > 0 for value in values) == (aside == "doubt")


@pytest.mark.parametrize("seed", range(5))
def test_with_no_causes_and_no_gaps_it_is_the_hamming_search(seed, tmp_path):
    rng = np.random.default_rng(seed)
    past, present = rng.integers(0, 3, (400, 12)), rng.integers(0, 3, (30, 12))
    names = [f"f{n}" for n in range(12)]
    lines = [[*names, "fault"], *([*(f"v{n}" for n in row), "p"] for row in past)]
    (tmp_path / "past.csv").write_text("\n".join(map(",".join, lines)))
    text = "".join(f"attribute {name}: one of v0, v1, v2\n" for name in names)
    kb = educe.loads(
        f'{text} cases past from "past.csv" given {", ".join(names)} then fault nearest 5', folder=tmp_path
    )
    peer = NearestNeighbors(n_neighbors=len(past), algorithm="brute", metric="hamming").fit(past)
    for row, distances, cases in zip(present, *peer.kneighbors(present), strict=True):
        c = kb.consult({name: f"v{n}" for name, n in zip(names, row, strict=True)})
        nearest = sorted(zip(distances.round(9), cases + 1, strict=True))[:5]  # it leaves ties in no set order
        assert c.value("nearest(past)") == [case for _, case in nearest]
        assert [1 - c.value(f"similarity(past, {case})") for _, case in nearest] == pytest.approx(distances[:5])
