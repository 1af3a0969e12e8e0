"""The bundled advisers give on arrays what they give row by row, models and instances included."""

import random
from datetime import date, timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest

import educe
from educe.batch import running

KB, TODAY = Path(__file__).parents[2] / "kb", date(2026, 6, 1)


def random_answer(chance, attribute):
    if attribute.type == "any of":
        return chance.sample(attribute.values, 1) if attribute.name != "danger" else []
    if attribute.type == "series":
        return chance.choice([None, None, [1.5, 1.3, 1.2, 1.0], [1.2, 1.2, 1.2]]) if attribute.limits else None
    if attribute.type == "date":
        return TODAY - timedelta(chance.choice([90, 400, 7000, 7500, 15000, 28000]))
    if attribute.type == "number":
        low, high = attribute.limits or (0, 9)
        return round(chance.uniform(low, min(high, 900)), 2)
    return chance.choice(attribute.values) if attribute.values else None


def interviews(kb, count, seed):
    """The answers of random interviews, as a table of cases and one of instances for each entity."""
    chance, tables = random.Random(seed), {}
    for number in range(count):
        today = {"today": TODAY} if any(each.name == "today" for each in kb.attributes()) else {}
        c, rows = kb.consult(today), {("", ()): {"case-id": number, **today}}
        while question := c.question():
            attribute = kb.attribute(question.attribute)
            if attribute.type == "entity":
                c.answer(chance.random() < 0.6)
                continue
            try:
                c.answer(value := random_answer(chance, attribute))
            except educe.Error:
                c.answer(value := None)
            place = "".join(attribute.arguments), question.of
            rows.setdefault(place, {"case-id": number})[attribute.name] = value
        for (entity, _), row in rows.items():
            tables.setdefault(entity, []).append(row)
    return {
        entity: {name: [row.get(name) for row in rows] for name in dict.fromkeys(name for row in rows for name in row)}
        for entity, rows in tables.items()
    }


@pytest.mark.filterwarnings("ignore:inputs with no column")
@pytest.mark.parametrize("name", ["heating", "eligibility"])
def test_the_answers_of_random_interviews(name, monkeypatch, consulted):
    kb = educe.load(KB / f"{name}.kb")
    instances = interviews(kb, 40, 1)
    cases = instances.pop("")
    out = kb.batch(cases, instances=instances)
    assert len(consulted) < 10
    monkeypatch.setattr(running, "_by_columns", Mock(side_effect=running.RowByRow))
    singly = kb.batch(cases, instances=instances)
    assert list(out) == list(singly)
    for heading in list(out)[len(cases) :]:
        numeric = heading.endswith(" cf")
        assert out[heading] == [pytest.approx(cell) if numeric else cell for cell in singly[heading]], heading
