"""Amounts of time, datetimes and ranges of dates, by each route."""

import json
from datetime import UTC, date, datetime, timedelta, timezone

import pandas as pd
import pytest
from click.testing import CliRunner

import educe
from educe.cli import main

DECLARED = """
attribute d: date ask "When?"
attribute t: datetime ask "At what time?"
attribute n: number
attribute term: number "months"
"""
NINE = datetime(2024, 3, 1, 9)


@pytest.mark.parametrize(
    "expression, advice",
    [
        ("n + 6 months > 0", "can only be added to a date"),
        ("today - d > 18 years", "years(a, b)"),
        ("d + 3 hours > d", "declare the attribute as a datetime"),
        ("t + 3 > t", "needs its unit"),
        ("d + term > d", "Write term months."),
        ("d + term days > d", "Write term months."),
        ("d + months(d, today) > d", "is in months"),
        ("d + 1.5 months > d", "only whole months"),
        ("d + 6 mnths > d", "Did you mean months?"),
        ("d + 6 fortnights > d", "days, weeks, months"),
        ("(if n > 1 then 1 elif n > 0 then 2 else 3) > 0", "two words: else if"),
        ("d + 6months > d", "needs a space: 6 months"),
        ("d + 6 months * 2 > d", "before its unit"),
        ("t > d", "date(t)"),
        ("t - d > 0", "date(t)"),
        ("hours(d, today) > 1", "no time of day"),
        ("t > 2024-03-01 09:00", "2024-03-01T17:30"),
        ("t > 2024-03-01T25:00", "23:59:59"),
        ("d > 0999-12-31", "before the year 1000"),
        ("d is 2024-03-01T09:00", "declare d as a datetime"),
    ],
)
def test_a_mistake_says_what_to_write(expression, advice):
    with pytest.raises(educe.LoadError) as raised:
        educe.loads(f"{DECLARED}\nrule r: if {expression} then x")
    assert advice in str(raised.value) and "Leave a unit out" not in str(raised.value)


def test_a_unit_of_time_is_still_a_name_and_a_cell():
    kb = educe.loads("""attribute period: one of day, week, years
        attribute day: number
        table days given period then length: week -> 7
        day -> 1
        years -> 365
        define due = max(2024-01-01 + day days, date(2024, 1, day(2024-05-02)))""")
    c = kb.consult({"period": "day", "day": 3})
    assert (c.value("length"), c.value("due")) == (1, date(2024, 1, 4))


@pytest.mark.parametrize(
    "given, held",
    [
        ("2024-03-01T09:00", NINE),
        ("2024-03-01 09:00:00", NINE),
        ("1 March 2024 at 9am", NINE),
        ("31/12/2024 12:30 pm", datetime(2024, 12, 31, 12, 30)),
        ("2024-03-01T09:00:00.250Z", NINE.replace(microsecond=250000, tzinfo=UTC)),
        ("2024-03-01T00:00+02:00", datetime(2024, 2, 29, 22, tzinfo=UTC)),
        (pd.Timestamp("2024-03-01T10:00+01:00"), NINE.replace(tzinfo=UTC)),
        (pd.Timestamp("2024-03-01").to_datetime64(), datetime(2024, 3, 1)),
        (date(2024, 3, 1), datetime(2024, 3, 1)),
    ],
)
def test_a_datetime_is_read_and_saved(given, held):
    kb = educe.loads(DECLARED)
    c = kb.consult({"t": given})
    for each in (c, kb.restore(json.loads(json.dumps(c.to_dict())))):
        assert repr(each.value("t")) == repr(held)


@pytest.mark.parametrize("test", ["t > 2024-01-01T00:00", "t = 2024-03-01T09:00", "t is not 2024-03-01T09:00"])
def test_a_zone_against_none_is_failed_arithmetic(test):
    c = educe.loads(f"{DECLARED} rule r: if {test} then x").consult({"t": NINE.replace(tzinfo=timezone(timedelta(0)))})
    assert c.value("x") is None and "has a zone" in str(c.remarks())


def test_a_date_refuses_a_time_of_day_by_every_route(tmp_path):
    kb = educe.loads(DECLARED)
    (tmp_path / "facts.csv").write_text("d\n2024-03-01 09:00\n", "utf-8")
    (tmp_path / "facts.json").write_text('{"d": "2024-03-01T09:00:00Z"}', "utf-8")
    pd.DataFrame({"d": [NINE]}).to_excel(tmp_path / "facts.xlsx", index=False, engine="xlsxwriter")
    routes = [
        lambda c: c.tell("d", NINE),
        lambda c: c.tell("d", "1 March 2024 9:00"),
        lambda c: c.give(f"d = {NINE:%FT%R}"),
    ]
    for route in [*routes, *(lambda c, path=path: c.give_file(path) for path in tmp_path.iterdir())]:
        with pytest.raises(educe.Error, match="as a datetime"):
            route(kb.consult())
    assert kb.consult({"d": "2024-03-01T00:00+02:00"}).value("d") == date(2024, 3, 1)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "jsonl"])
def test_a_batch_reads_back_the_datetimes_that_it_writes(tmp_path, monkeypatch, ending):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.kb").write_text("attribute s: datetime define t = s + 15 hours", "utf-8")
    (tmp_path / "b.kb").write_text("attribute t: datetime define gap = hours(2024-03-01T00:00, t)", "utf-8")
    (tmp_path / "in.csv").write_text("s\n2024-03-01T09:00\n1 March 2024 17:30\n", "utf-8")
    for arguments in (["a.kb", "in.csv", "-o", f"between.{ending}"], ["b.kb", f"between.{ending}", "-o", "out.csv"]):
        assert CliRunner().invoke(main, ["batch", *arguments]).exit_code == 0
    assert list(pd.read_csv("out.csv")["gap"]) == [24, 32.5]


def test_times_in_a_files_arguments_keep_their_midnight(tmp_path):
    (tmp_path / "level.csv").write_text("at,level\n2024-03-01 00:00,1\n2024-03-01 09:00,2\n", "utf-8")
    (tmp_path / "a.kb").write_text('attribute level(at): number fact level from "level.csv"', "utf-8")
    c = educe.load(tmp_path / "a.kb").consult()
    assert c.value("min(?t where known level(?t))") == datetime(2024, 3, 1)


RANGED = """goal age
attribute born: date 1900-01-01..today ask "Born?"
attribute starts: date today..2100-01-01
attribute weaned: date 1900-01-01..today
define age = years(born, today)
define weaned = born + 6 months"""


def test_an_interview_refuses_a_date_out_of_range_and_asks_again():
    c = educe.loads(RANGED).consult({"today": "2025-06-01"})
    assert c.question().limits == (date(1900, 1, 1), date(2025, 6, 1))
    for wrong in ("2083-01-01", "2025-06-02", "1899-12-31"):
        with pytest.raises(educe.Error, match="from 1900-01-01 to today"):
            c.answer(wrong)
    c.answer("2025-06-01")
    assert c.value("age") == 0


def test_a_range_follows_the_given_today_in_any_order_or_else_the_clock():
    kb = educe.loads(RANGED)
    assert kb.consult({"born": "2083-01-01", "today": "2090-01-01"}).value("age") == 7
    for facts in ({"born": date.today() + timedelta(2)}, {"starts": "2020-01-01", "today": "2020-01-02"}):
        with pytest.raises(educe.Error, match="cannot be"):
            kb.consult(facts)
    c = kb.consult({"born": "2020-01-01"})
    with pytest.raises(educe.Error, match="while born = 2020-01-01 is given"):
        c.tell("today", "2019-01-01")
    c.tell("today", "2020-06-30")
    assert c.value("weaned") is None
    c.tell("today", "2020-07-01")
    assert c.value("weaned") == date(2020, 7, 1)


def test_the_bases_own_dates_are_held_to_today():
    kb = educe.loads(f"{RANGED}\nfact born = 2020-01-01")
    with pytest.raises(educe.Error, match="while born = 2020-01-01 is given"):
        kb.consult().supply_today(date(2019, 1, 1))
    out = kb.batch({"today": ["2019-01-01", "2023-01-01"]}, ["age"])
    assert out["age"] == [None, 3] and "while born = 2020-01-01 is given" in out["error"][0]
    assert kb.batch({"today": ["2019-01-01"], "born": ["2010-01-01"]}, ["age"])["age"] == [9]


@pytest.mark.parametrize("value", ["2090-01-01", "today + 1 day"])
def test_an_action_cannot_tell_a_date_out_of_range(value):
    c = educe.loads(f"{RANGED}\nfact go\naction a: when go do tell born = {value}").consult({"today": "2025-06-01"})
    c.run()
    assert c.value("born") is None and "today is 2025-06-01" in " ".join(c.remarks())


def test_a_saved_date_is_held_to_the_saved_today():
    facts = {"born": "2083-01-01", "today": "2090-01-01"}
    loose, kb = educe.loads(RANGED.replace("1900-01-01..today ask", "ask")), educe.loads(RANGED)
    assert kb.restore(loose.consult(facts).to_dict()).value("age") == 7
    c = kb.restore(loose.consult(facts | {"today": "2080-01-01"}).to_dict())
    assert c.value("age") is None and "born = 2083-01-01" in c.dropped[0]


def test_a_renewed_today_must_suit_the_given_dates():
    c = educe.loads(RANGED).consult()
    c.supply_today(date(2020, 1, 1))
    c.tell("starts", "2020-06-01")
    with pytest.raises(educe.Error, match="while starts = 2020-06-01 is given"):
        c.renew_today(date(2021, 1, 1))
    assert c.value("today") == date(2020, 1, 1)


DUE = "goal due\nattribute start: date\nattribute rush: yes/no\nattribute due: date 2000-01-01..today\n"


@pytest.mark.parametrize(
    "concluding",
    [
        "define due = start + 1 year",
        "rule later: if not rush unless start < 2000-01-01 then due = start + 1 year",
        "table later given rush then due: no -> (start + 1 year)  otherwise -> (start)",
        "table later hit first given rush then due: no -> (start + 1 year)  any -> (start)",
    ],
)
def test_a_concluded_date_past_today_is_unknown_and_draws_a_remark(concluding):
    kb, facts = educe.loads(DUE + concluding), {"start": "2024-06-01", "rush": False}
    c = kb.consult(facts)
    for today, problem in (None, "ends at today, which is not given"), ("2025-05-31", "due cannot be 2025-06-01"):
        c.tell("today", today)
        (remark,) = c.remarks()
        assert c.value("due") is None and "<text>:5" in remark and problem in remark
        assert "due" in str(c.why_not("known due"))
    c.tell("today", "2025-06-01")
    assert (c.value("due"), c.remarks()) == (date(2025, 6, 1), [])
    assert "2025-06-01" in str(c.how("due")) and c.how("due").render(plain=True)
    columns = {name: [value] * 2 for name, value in facts.items()} | {"today": ["2025-05-31", "2025-06-01"]}
    assert kb.batch(columns)["due"] == [None, date(2025, 6, 1)]
    assert kb.warnings() == educe.loads(DUE.replace("today", "2100-01-01") + concluding).warnings()


def test_only_the_instances_that_a_range_stops_draw_a_remark():
    kb = educe.loads("""attribute born(child): date  attribute weaned(child): date 1900-01-01..today
    attribute walks(child): date 1900-01-01..today
    define weaned(?c) = born(?c) + 6 months
    rule r: if born(?c) + 1 year <= today then walks(?c) = born(?c) + 1 year""")
    c = kb.consult({"today": "2025-01-01", "born(al)": "2020-01-01", "born(bo)": "2024-12-01"})
    assert [remark.partition("): ")[2] for remark in c.remarks()] == [
        "weaned cannot be 2025-06-01, since today is 2025-01-01"
    ]
