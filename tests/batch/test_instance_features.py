"""Each kind of declaration, applied to instances, gives on arrays what it gives row by row."""

import random
from datetime import date, timedelta
from unittest.mock import Mock

import pytest

import educe
from educe.batch import running

DECLARED = """
entity member
attribute urban: yes/no default no
attribute limit: number
attribute since: date
attribute age(member): number term old rising(50, 80)
attribute born(member): date
attribute ill(member): yes/no
attribute called(member): text
attribute grade(member): one of low < mid < high
"""
MARKED = "attribute mark(member): number\n"
FEATURES = {
    "table": MARKED + "table t given age, urban then mark:\n < 18, any -> 1\n >= 18, yes -> 2\n otherwise -> 3",
    "first": MARKED
    + "table t hit first given age, ill then mark:\n < (limit), any -> (age * 2)\n any, yes -> 2\n any, any -> 3",
    "collect": MARKED + "table t hit sum given grade, urban then mark:\n low, any -> 1.1\n any, no -> 2.2",
    "score": MARKED + "score mark:\n 2 if age > 60,\n 1 if age < 5,\n 1 if ill,\n 1 if urban",
    "fuzzy": MARKED + "rule r: if age is old and not urban then mark = 1",
    "mamdani": "attribute mark(member): number 0..10 term few falling(0, 6) term many rising(4, 10)\n"
    "rule r: if age is old then mark is many rule s: if age is not old then mark is few",
    "scale": MARKED + "rule r: if grade >= mid then mark = 1",
    "dates": MARKED + "rule r: if born + 18 years <= since then mark = months(born, since)",
    "latest": MARKED + "define mark = days(born, max(born(?o) where known born(?o)))",
    "texts": MARKED + 'rule r: if starts-with(called, "a") then mark = length(called)',
    "function": MARKED + "define share(?a, ?b) = if ?b > 0 then ?a / ?b else 0 define mark = share(age, limit)",
    "never": MARKED + "rule r: if ill then mark = 1 never ill and age > 85 and urban",
    "names": MARKED + 'rule r: if member != "member-2" then mark = 1',
    "model": MARKED + "cause damp explains urban 0.8 rule r: if ill and abduced(damp) then mark = 1",
}


def tables(chance):
    def column(rows, choices):
        return [None if chance.random() < 0.1 else chance.choice(choices) for _ in rows]

    homes, days = range(40), [date(2000, 1, 31) + timedelta(n * 400) for n in range(30)]
    keys = [home for home in homes for _ in range(chance.randint(0, 3))]
    own = {
        "age": range(90),
        "born": days,
        "ill": [True, False],
        "called": ["Al", "Bo"],
        "grade": ["low", "mid", "high"],
    }
    shared = {"urban": [True, False], "limit": [0, 30, 70], "since": days}
    return (
        {"home": list(homes), **{name: column(homes, choices) for name, choices in shared.items()}},
        {"member": {"home": keys, **{name: column(keys, choices) for name, choices in own.items()}}},
    )


@pytest.mark.filterwarnings("ignore:inputs with no column")
@pytest.mark.parametrize("feature", FEATURES)
def test_it_runs_on_arrays_and_agrees(feature, monkeypatch, consulted):
    kb = educe.loads(f"{DECLARED}{FEATURES[feature]}\ngoal mark, all define all = sum(mark(?m) where mark(?m) > 0)")
    cases, instances = tables(random.Random(1))
    found = [kb.batch(cases, instances=instances, per=per) for per in (None, "member")]
    assert len(consulted) < 25
    assert any(found[0]["all"])
    monkeypatch.setattr(running, "_by_columns", Mock(side_effect=running.RowByRow))
    for out, per in zip(found, (None, "member"), strict=True):
        for name, cells in kb.batch(cases, instances=instances, per=per).items():
            rounded = name.endswith("cf") or (name == "all" or per) and name in ("mark", "all")
            assert out[name] == [pytest.approx(cell) if rounded else cell for cell in cells], name
