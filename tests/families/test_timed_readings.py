import pickle
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import educe
from educe.models.temporal.hmm import HMM

CART = """
attribute position: series of number {every}
kalman cart:
  state place, speed
  start [0, 0] noise [[100, 0], [0, 100]]
  move [[1, 1], [0, 1]] noise [[0, 0], [0, 0]]
  emit [[1, 0]] noise 0.01
  observe position
"""
START = datetime(2024, 1, 1, 9)
SECONDS = [0, 1, 2, 10]
MOMENTS = [START + timedelta(seconds=each) for each in SECONDS]
PLACED = [0, 1, 2, *[None] * 7, 10]


def cart(every="every 1 second"):
    return educe.loads(CART.format(every=every)).consult()


def from_file(tmp_path, text, every="every 1 second"):
    """The readings, which must be the same by each route."""
    (path := tmp_path / "log.csv").write_text(text)
    given, told = cart(every), cart(every)
    given.give_file(path)
    told.tell("position", told.read_series("position", path))
    stated = [
        educe.loads(CART.format(every=every) + f'fact {n} from "log.csv"', folder=tmp_path) for n in ("", "position")
    ]
    assert all(each.value("position") == given.value("position") for each in (told, *(kb.consult() for kb in stated)))
    return given.value("position")


@pytest.mark.parametrize(
    "readings",
    [
        pd.Series(SECONDS, MOMENTS),
        pd.Series(SECONDS, MOMENTS)[::-1],
        pd.Series(SECONDS, MOMENTS).tz_localize("Europe/Berlin"),
        pd.Series(SECONDS, pd.to_timedelta(SECONDS, "s")),
        pd.Series(SECONDS, pd.Index([0, 1000, 2000, 10000], name="time_ms")),
        pd.Series(SECONDS, list(map(str, MOMENTS))),
        pd.DataFrame({"metres": SECONDS}, MOMENTS),
        pd.DataFrame({"time": MOMENTS, "position": SECONDS, "note": "x"}),
        pl.DataFrame({"metres": SECONDS, "Timestamp": MOMENTS}),
        dict(zip(MOMENTS, SECONDS, strict=True)),
        {10: 10, 0.1: 0, 1.2: 1, 1.9: 2},
        {each.isoformat(): second for each, second in zip(MOMENTS, SECONDS, strict=True)},
        list(zip(MOMENTS, SECONDS, strict=True)),
        np.array(PLACED, float).reshape(-1, 1),
    ],
)
def test_a_steady_metre_a_second_from_a_program(readings):
    c = cart()
    c.tell("position", readings)
    assert c.value("position") == PLACED and c.value("mean(cart.speed)") == pytest.approx(1, abs=0.001)


@pytest.mark.parametrize(
    "text",
    [
        "time,position\n0,0\n1,1\n2,2\n10,10",
        "position;Time (ms)\n10;10000\n2;2000\n1;1000\n0;0",
        "Logged,position\n" + "\n".join(f"{t},{s}" for t, s in zip(MOMENTS, SECONDS, strict=True)),
        "Date,Time,position\n31/01/2024,23:59:59,0\n01/02/2024,00:00:00,1\n01/02/2024,00:00:01,2\n01/02/2024,00:00:09,10",
        "time,position\n09:00:10,10\n09:00:02,2\n09:00:01,1\n09:00:00,0",
        "timestamp (s),position\n1700000000,0\n1700000001,1\n1700000001,1\n1700000002,2\n1700000010,10",
        "time,position\n2024-01-01T09:00:00Z,0\n2024-01-01T10:00:01+01:00,1\n2024-01-01T09:00:02Z,2\n2024-01-01T09:00:10Z,10",
    ],
)
def test_a_steady_metre_a_second_from_a_file(tmp_path, text):
    assert from_file(tmp_path, text) == PLACED


def test_a_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "log.xlsx", {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([("When", "Position"), *zip(MOMENTS[::-1], SECONDS[::-1], strict=True)]):
            sheet.write_row(number, 0, row)
    (c := cart()).give_file(tmp_path / "log.xlsx")
    assert c.value("position") == PLACED


@pytest.mark.parametrize(
    "text, every, expected",
    [
        ("date,position\n2024-03-03,3\n2024-03-01,1\n2024-03-02,2", "", [1, 2, 3]),
        ("date,position\n2024-03-31,3\n2024-02-29,2\n2024-01-31,1", "", [1, 2, 3]),
        ("month,position\nMar 2024,3\nJan 2024,1\nFeb 2024,2", "", [1, 2, 3]),
        ("year,month,position\n2024,2,3\n2023,11,1\n2023,12,2", "every 1 month", [1, 2, None, 3]),
        ("date,position\n20240202,3\n20240131,1", "every 1 day", [1, None, 3]),
        ("Date,position\n45304.25,1\n45304.375,2", "every 1 hour", [1, None, None, 2]),
        ("month,position\nMar,3\nFeb,2\nJan,1", "", [1, 2, 3]),
        ("year,month,position\n2024,February,3\n2023,Nov,1\n2023,Dec,2", "every 1 month", [1, 2, None, 3]),
        ("year,position\n2024,3\n2021,1", "every 1 year", [1, None, None, 3]),
        ("time,position\n10,4\n0,1\n1,2\n2,3", "every reading", [1, 2, 3, 4]),
        ("date,position\n2024-03-02,3\n2024-03-01,2\n2024-03-01,1", "every reading", [1, 2, 3]),
        ("hour,position\n23,1\n0,2\n1,3", "every reading", [1, 2, 3]),
    ],
)
def test_other_steps(tmp_path, text, every, expected):
    assert from_file(tmp_path, text, every) == expected


@pytest.mark.parametrize(
    "text, every, message",
    [
        ("time,position\n0,0\n1,1\n2,2\n10,10", "", "uneven, as from 2 to 10.*every 1 second"),
        ("date,position\n2024-03-01,1\n2024-03-04,2\n2024-03-05,2\n2024-03-06,2", "", "every 1 day"),
        ("time,position\n0,0\n1,1\n1.2,2", "every 1 second", "two readings for one step, at 1 second and 1.2"),
        ("time,position\n0,0\n,1", "every 1 second", "has no time"),
        ("time,position\n0,0\nsoon,1", "", "soon is no time"),
        ("time,position\nearly,0\nlate,1", "every 1 hour", "early is no time"),
        ("time,position\n23:59,0\n00:00,1", "every 1 minute", "start again"),
        ("hour,position\n23,1\n0,2\n1,3", "every 1 hour", "start again"),
        ("time,position\n0,0\n60,1\n120,2", "every 1 minute", "may not be minutes"),
        ("date,position\n01/02/2024,0\n02/03/2024,1", "every 1 day", "could be"),
        ("month,position\nNov,1\nDec,2\nJan,3", "", "start again"),
        ("sent,received,position\n2024-01-01,2024-01-02,0", "", "each hold times"),
        ("time,position\n2000-01-01 00:00,0\n2024-01-01 00:00,1", "every 1 second", "more than the 50,000,000 steps"),
        ("time,position\n2024-01-01 09:00,0\n2024-01-01 09:01Z,1", "", "not alike"),
    ],
)
def test_what_cannot_be_placed_is_refused(tmp_path, text, every, message):
    with pytest.raises(educe.Error, match=f"(?s){message}"):
        from_file(tmp_path, text, every)


def test_a_plain_index_and_names_of_days_are_no_times(tmp_path):
    (c := cart("")).tell("position", pd.Series([1, 2, 3], [7, 2, 9]))
    (tmp_path / "log.csv").write_text("day,position\nMon,1\nTue,2\nFri,3")
    assert c.value("position") == c.read_series("position", tmp_path / "log.csv") == [1, 2, 3]


@pytest.mark.parametrize("heading", ["sample_time", "simTime", "epoch", "secs", "Uhrzeit"])
def test_what_may_be_times_is_not_passed_over(tmp_path, heading):
    def stated(numbers, every="every 1 second"):
        rows = "".join(f"{number},{reading}\n" for number, reading in zip(numbers, SECONDS, strict=True))
        (tmp_path / "log.csv").write_text(f"{heading},position\n{rows}")
        text = CART.format(every=every) + 'fact position from "log.csv"'
        return educe.loads(text, folder=tmp_path).consult().value("position")

    for numbers in SECONDS, [3, 2, 1, 0]:
        with pytest.raises(educe.LoadError, match=f"{heading} may hold the readings' times"):
            stated(numbers)
        table = {heading: numbers, "position": SECONDS}
        for readings in pd.Series(SECONDS, numbers), pd.DataFrame(table), pl.DataFrame(table):
            with pytest.raises(educe.Error, match="may hold the times of position"):
                cart().tell("position", readings)
    for numbers, every in (SECONDS, ""), ([3, 2, 1, 0], ""), ([3, 2, 1, 0], "every reading"):
        with pytest.raises(educe.LoadError, match=f"{heading} may hold the readings' times"):
            stated(numbers, every)
        table = pd.DataFrame({heading: numbers, "position": SECONDS})
        for readings in table, table.set_index(heading):
            with pytest.raises(educe.Error, match="may hold the times of position"):
                cart(every).tell("position", readings)
    assert stated(SECONDS, "every reading") == stated([0, 5, 10, 15], "") == SECONDS
    assert stated([0, 5, 10, 15], "every 5 seconds") == SECONDS
    for numbers in [4, 5, 6, 7], [3, 9, 2, 4], ["1x", "", "1.2.3", "slow"]:
        (c := cart()).tell("position", pd.Series(SECONDS, numbers))
        assert stated(numbers) == c.value("position") == SECONDS


def test_appending_and_saving_keep_the_times():
    c = cart()
    c.tell("position", dict(zip(MOMENTS[:2], SECONDS, strict=False)))
    c.append("position", 2)
    c = pickle.loads(pickle.dumps(c.kb.restore(c.to_dict())))
    c.append("position", {MOMENTS[3]: 10})
    for late in MOMENTS[2], datetime(2025, 1, 1, tzinfo=UTC):
        with pytest.raises(educe.Error, match="does not follow|is not like"):
            c.append("position", {late: 5})
    assert c.value("position") == PLACED and "2024-01-01 09:00:10" in c.plot("cart").label(11)
    assert "is now read every 2 seconds" in cart("every 2 seconds").kb.restore(c.to_dict()).dropped[0]
    (c := cart("")).tell("position", {date(2024, 1, 1): 1, date(2024, 1, 2): 2})
    c.append("position", {date(2024, 1, 3): 3})
    with pytest.raises(educe.Error, match="no even step"):
        c.append("position", {date(2024, 1, 9): 9})


def test_two_sensors_that_start_apart_share_their_steps():
    text = """attribute a: series of number attribute b: series of number
    kalman k: state x start 0 noise 10 move 1 noise 1 emit [[1], [1]] noise [[1, 0], [0, 1]] observe a, b"""
    kb = educe.loads(text)
    timed = kb.consult({"a": {0: 1, 1: 2, 2: 3}, "b": {2: 7, 3: 8}})
    assert timed.value("mean(k.x)") == kb.consult({"a": [1, 2, 3], "b": [None, None, 7, 8]}).value("mean(k.x)")
    timed.tell("b", {0: 7, 5: 8})
    assert timed.value("mean(k.x)") is None
    with pytest.raises(educe.Error, match="not on the same steps"):
        timed.estimate("k")


def test_a_column_of_readings_as_hmmlearn_has_them():
    model = HMM([0.5, 0.5], [[0.7, 0.3], [0.3, 0.7]], [[0.9, 0.1], [0.2, 0.8]])
    assert model.filter(np.array([[0], [0]]))[-1][0] == pytest.approx(0.883, abs=0.001)  # Russell and Norvig's umbrella


@pytest.mark.parametrize(
    "declared", ["number every 1 day", "series of number every 0 days", "series of number every 1.5 months"]
)
def test_a_bad_step(declared):
    with pytest.raises(educe.LoadError, match="step"):
        educe.loads(f"attribute x: {declared}")
