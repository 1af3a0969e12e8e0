"""A model that is asked once for each different evidence gets every answer that bears on it, however indirectly."""

import random

import pytest

import educe
from educe.batch.inputs import Input

RULES = """
endorsement hearsay against "it is second-hand"
attribute today: date
attribute temperature: number 30..45
attribute signs: any of coughing, sniffing
attribute rested: yes/no
attribute sore: yes/no only if rested
attribute spots: yes/no endorsed hearsay
attribute seen: yes/no
attribute visit: date 2000-01-01..today
attribute paid: yes/no
attribute fever: yes/no
attribute cough: yes/no
attribute ache: yes/no
attribute rash: yes/no
fact seen

rule feverish: if temperature >= 38 then fever
rule coughs: if signs is coughing then cough
rule aches: if sore then ache
rule reported: if spots then marked cf 0.5
rule observed: if seen then marked
rule lately: if (marked without hearsay) and visit > date(2090, 1, 1) then rash
rule repaid: if paid and abduced(flu) then refund

cause flu prior 0.05 explains fever 0.9, cough 0.8, ache 0.7
cause cold prior 0.2 explains cough 0.7, ache 0.1
cause allergy prior 0.1 explains rash 0.3
cause measles prior 0.01 explains fever 0.95, cough 0.6, rash 0.9
"""
CHOICES = {
    "today": ["2091-01-01"],
    "temperature": [37, 39, None],
    "signs": [["coughing"], ["sniffing"], None],
    "visit": ["2089-06-01", "2090-06-01"],
    **{name: [True, False, None] for name in ("rested", "sore", "spots", "paid")},
    "seen": [True, False],
}
SHOWN = ["abduced(flu)", "abduced(measles)", "refund"]


def test_each_row_equals_its_consultation(consulted):
    kb, chance = educe.loads(RULES), random.Random(1)
    rows = [{name: chance.choice(values) for name, values in CHOICES.items()} for _ in range(200)]
    out = kb.batch({name: [row[name] for row in rows] for name in CHOICES}, [f"certainty({each})" for each in SHOWN])
    assert consulted == []
    cases = [kb.consult({name: value for name, value in row.items() if value is not None}) for row in rows]
    for each in SHOWN:
        expected = [case.cf(each) for case in cases]
        assert len(set(expected)) > 2
        assert out[f"certainty({each})"] == pytest.approx(expected)


COLDS = """
attribute fever: yes/no
attribute amount: number default 999
cause flu prior 0.1 explains fever
cause cold prior 0.2 explains fever
"""
COLUMNS = {"fever": [True, False] * 10, "amount": [5] * 20}


def test_other_answers_are_left_out(monkeypatch):
    given, give = set(), Input.give
    monkeypatch.setattr(Input, "give", lambda column, *rest: given.add(column.heading) or give(column, *rest))
    educe.loads(COLDS).batch(COLUMNS, ["certainty(abduced(flu))"])
    assert given == {"fever"}


@pytest.mark.parametrize("stated", ["", "fact amount = 7"])
@pytest.mark.parametrize("declared", ["evidence look(number): yes/no", "function look(number): yes/no"])
def test_the_host_is_asked_only_what_a_row_asks(declared, stated):
    asked = set()
    text = f"{COLDS} {declared}\nrule r: if look(amount) then odd\n{stated}"
    kb = educe.loads(text, functions={"look": lambda amount: asked.add(amount) or True})
    kb.batch(COLUMNS, ["certainty(abduced(flu))"])
    assert asked <= {5}
