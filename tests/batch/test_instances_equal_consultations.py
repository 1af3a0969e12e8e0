"""A batch with instances gives what single consultations give. EDUCE_LAWS=20 tries twenty times as many theories."""

import os
import random
from unittest.mock import Mock

import pytest

import educe
from educe.batch import running
from households import Theory, consultation, random_tables

CASES = 14
SCALE = float(os.environ.get("EDUCE_LAWS", 1))


def loaded(chance):
    """Some random rules leave a variable unbound."""
    while True:
        theory = Theory(chance)
        try:
            return theory, educe.loads(theory.text)
        except educe.LoadError:
            continue


def near(cells):
    return [pytest.approx(cell, rel=1e-12) if type(cell) in (int, float) else cell for cell in cells]


def compare(seed, monkeypatch, consulted):
    """Returns how many cases the arrays left to consultations."""
    chance = random.Random(seed)
    (theory, kb), tables = loaded(chance), random_tables(chance, CASES)
    per = chance.choice(["", theory.made[-1][1], theory.made[-1][1]])
    about = [(name, entity) for name, entity, _ in theory.made if entity in ("", per)] or [("rent", "")]
    about = about if chance.random() < 0.5 else about[-1:]
    show = {name: f"{name}({{}})" if entity else name for name, entity in about}
    show |= {text: text for text in [theory.number([], 2), f"urban and {theory.bind([])[1]}"] if chance.random() < 0.3}
    instances, context = {name: table for name, table in tables.items() if name}, f"seed {seed}, {per}{theory.text}"
    consulted.clear()
    out, left = kb.batch(tables[""], list(show), instances=instances, per=per or None), len(consulted)
    results = {text: out.get(f"{text} (educe)", out[text]) for text in show}
    for home in tables[""]["home"]:
        c, names = consultation(kb, tables, home)
        for row, name in names[per].items():
            wanted = [c.value(query.format(f'"{name}"')) for query in show.values()]
            assert [cells[row] for cells in results.values()] == near(wanted), f"row {row} of {list(show)}, {context}"
    with monkeypatch.context() as patch:
        patch.setattr(running, "_by_columns", Mock(side_effect=running.RowByRow))
        singly = kb.batch(tables[""], list(show), instances=instances, per=per or None)
    for column in "assuming", "remarks", "error":
        assert out.get(column) == singly.get(column), f"{column} of {list(show)}, {context}"
    goals = kb.batch(tables[""], instances=instances)
    with monkeypatch.context() as patch:
        patch.setattr(running, "_by_columns", Mock(side_effect=running.RowByRow))
        for name, cells in kb.batch(tables[""], instances=instances).items():
            wanted = [near(each) if type(each) is list else near([each])[0] for each in cells]
            assert goals.get(name) == wanted, f"{name}, {context}"
    return left


def test_random_theories_agree_and_run_over_columns(monkeypatch, consulted):
    monkeypatch.setattr(running, "_MOST_ROWS", 2)
    seeds = range(round(40 * SCALE))
    assert sum(compare(seed, monkeypatch, consulted) for seed in seeds) < 0.35 * CASES * len(seeds)
