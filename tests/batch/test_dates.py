"""Dates, datetimes and texts on arrays give what single consultations give."""

import random
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import educe
from educe.batch import running

KB = """
attribute a: date
attribute b: date default 2000-02-29
attribute s: datetime
attribute t: datetime
attribute n: number
attribute name: text
attribute key: code
attribute kind: one of Gold, tin
attribute review: date 1990-01-01..2030-01-01
rule review: if n > 0 then review = a + n months cf 0.8
define later = max(a, b) + 2 weeks
define pick = if n > 3 then a else if n > 0 then b - 1 year else 2020-01-01
rule late: if t > s + 36 hours and starts-with(name, "oak") then late
"""
SHOWN = """a + n months; a - n years; a + n; n weeks + a; b - a; days(a, b); months(a, b); years(a, b); day(a); month(a)
year(a); weekday(a); date(year(a) + 1, month(b), day(a)); date(t); a < b; a = b; a is 2000-02-29; b is not 2000-02-29
known later; later; pick; review; certainty(review > a); min(s, t); t + n minutes; t - n months; t + n days; t - s; late
days(s, t); hours(s, t); minutes(s, t); seconds(s, t); months(s, t); years(s, t); hour(t); minute(t); weekday(t); s <= t
join(name, " ", kind, n, a); length(name); substring(name, n, 2); contains(key, "aB"); ends-with(name, "FARM")
name < "oak g"; key >= "ab"; format(n, 2)"""


def day(chance):
    start = date(chance.choice([1960, 1999, 2000, 2023, 2024]), chance.randint(1, 12), 1)
    return start + timedelta(chance.choice([-1, -1, -2, -3, 0, 14]))


def columns(seed, zones, rows=60):
    chance = random.Random(seed)

    def time():
        start = datetime.combine(day(chance), datetime.min.time(), chance.choice(zones))
        return start + timedelta(seconds=chance.choice([0, 0.25, 30600, 86399]))

    makers = {"a": lambda: day(chance), "b": lambda: day(chance), "s": time, "t": time}
    makers["n"] = lambda: chance.choice([-13, -1, 0, 1, 2, 6, 12, 48, 1.5])
    makers["name"] = lambda: chance.choice(["Oak Farm", "oak farm", "Élan", "Pine", "12"])
    makers["key"] = lambda: chance.choice(["aB3", "Ab3", "007"])
    makers["kind"] = lambda: chance.choice(["gold", "tin"])
    return {name: [make() if chance.random() < 0.9 else None for _ in range(rows)] for name, make in makers.items()}


@pytest.fixture
def kb(tmp_path):
    (tmp_path / "dates.kb").write_text(KB, "utf-8")
    return educe.load(tmp_path / "dates.kb")


@pytest.fixture
def consulted(monkeypatch):
    rows, consult = [], running._consult
    monkeypatch.setattr(running, "_consult", lambda batch, row: rows.append(row) or consult(batch, row))
    return rows


@pytest.mark.parametrize("seed, zones", [(1, [None]), (2, [UTC]), (3, [None, UTC])])
def test_a_batch_equals_single_consultations(kb, consulted, seed, zones):
    table = columns(seed, zones)
    singles = [kb.consult(dict(zip(table, row, strict=True))) for row in zip(*table.values(), strict=True)]
    for text in SHOWN.replace("\n", "; ").split("; "):
        consulted.clear()
        found = kb.batch(table if zones[1:] else pl.DataFrame(table, strict=False), [text])[text]
        assert list(found) == [each.value(text) for each in singles], text
        assert zones[1:] or len(consulted) < len(singles) * 0.6, text


def test_a_frame_of_midnights_holds_dates_and_a_time_of_day_is_refused(kb):
    found = kb.batch({"a": np.array(["2024-01-31T00:00", "2024-01-31T09:00", "NaT"], "M8[ns]")}, ["a + 1 month"])
    assert list(found["a + 1 month"]) == [date(2024, 2, 29), None, None]
    assert "datetime" in found["error"][1] and not found["error"][0] and not found["error"][2]


def test_each_row_is_held_to_its_own_today(tmp_path):
    (tmp_path / "born.kb").write_text("attribute born: date 1900-01-01..today", "utf-8")
    born = [date(2083, 1, 1), date(2083, 1, 1), date(2021, 1, 1), date(1899, 12, 31), date(2020, 1, 1)]
    today = [date(2090, 1, 1), None, date(2020, 1, 1), date(2020, 1, 1), date(2020, 1, 1)]
    found = educe.load(tmp_path / "born.kb").batch(pl.DataFrame({"born": born, "today": today}), ["year(born)"])
    assert found["year(born)"].to_list() == [2083, None, None, None, 2020]
    assert found["error"].is_null().to_list() == [True, False, False, False, True]


def test_the_ends_of_the_calendar(kb):
    table = {"a": [date(1000, 1, 31), date(1000, 2, 1), date(9999, 11, 30), date(9999, 12, 31), date(2000, 1, 1)]}
    found = kb.batch(table | {"n": [-1, -1, 1, 1, 1e9]}, ["a + n months", "day(a)"])
    assert list(found["a + n months"]) == [None, date(1000, 1, 1), date(9999, 12, 30), None, None]
    assert list(found["day(a)"]) == [31, 1, 30, 31, 1]
