from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from educe.errors import Error, LoadError
from educe.reading.sheets import read_sheet
from educe.reading.values import FILE, NUMBER, PROGRAM, PROMPT, is_unknown, of_kind, read_value

seeded = settings(derandomize=True, database=None, deadline=None)


DATE = of_kind("date")


def unless_text(value):
    return None if isinstance(value, str) else value


def parse_date(text):
    return unless_text(read_value(text, DATE, PROGRAM))


def column(*cells, separator=";", beside="x"):
    text = f"a{separator}b\n" + "".join(f'"{cell}"{separator}"{beside}"\n' for cell in cells)
    return read_sheet(Path("t.csv"), text.encode(), lambda heading: heading in ("a", "b"))


def numbers(*cells, **options):
    sheet = column(*cells, **options)
    return [unless_text(sheet.value(row[0], row[0].text, NUMBER)) for row in sheet.rows]


def dates(*cells, **options):
    sheet = column(*cells, **options)
    return [unless_text(sheet.value(row[0], row[0].text, DATE)) for row in sheet.rows]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("12", 12), ("+12", 12), ("\u221212", -12), ("(12.5)", -12.5), ("1,5", 1.5), (".5", 0.5),
        ("0,125", 0.125), ("1234.567", 1234.567), ("1,234.5", 1234.5), ("1.234,5", 1234.5),
        ("1.234.567", 1234567), ("1\u202f234,5", 1234.5), ("1'234.5", 1234.5), ("12,34,567", 1234567),
        ("1,5E+03", 1500.0), ("１２", 12),
    ],
)  # fmt: skip
def test_a_number_with_one_reading(text, number):
    (found,) = numbers(text)
    assert (found, type(found)) == (number, type(number))


@pytest.mark.parametrize(
    "text", ["", "-", "nan", "inf", "1e999", "1_000", "1,2,3", "1 2", "2²", "(-1)", "31.12.2024", "9" * 5000]
)
def test_what_is_no_number(text):
    assert numbers(text) == [None]


def test_the_column_settles_the_decimal_mark_before_the_file_does():
    assert numbers("1,234", "2,5", beside="2.5") == [1.234, 2.5]
    assert numbers("1,234", "2.5") == [1234, 2.5]
    assert numbers("1.234", "1.000.000") == [1234, 1000000]
    assert numbers("1.234", beside="0,5") == [1234]
    assert numbers("1.234", "2", separator=",") == [1.234, 2]


def test_the_pieces_of_ranges_are_read_and_are_evidence():
    sheet = column(">= 1,250", "0,5..2")
    assert sheet.value(sheet.rows[0][0], "1,250", NUMBER) == 1.25


@pytest.mark.parametrize(
    ("cells", "separator"),
    [(["1,200"], ";"), (["1.200"], ";"), (["1,200"], ","), (["1.200", "950"], ","), (["1,200", "1,5", "1.5"], ";")],
)
def test_an_ambiguous_number_is_refused(cells, separator):
    with pytest.raises(LoadError, match=r"(?s)t.csv:2:1: 1.200 could be 1200 or a .*as 1200 or as 1\.2000"):
        numbers(*cells, separator=separator)


@seeded
@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]))
def test_money_reads_back_in_every_convention(cents, marks):
    assert numbers(f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))) == [cents / 100]


@pytest.mark.parametrize(
    "text",
    [
        "2024-12-31", "2024/12/31", "31/12/2024", "12/31/2024", "31.12.2024", "31. 12. 2024", "31-12-2024",
        "31 Dec 2024", "31-DEC-2024", "Dec 31, 2024", "December 31st 2024", "31st of December, 2024",
        "2024-12-31 00:00:00", "2024-12-31T00:00:00.000Z", "12/31/2024 12:00:00 AM", " 31/12/2024 0:00",
    ],
)  # fmt: skip
def test_spellings_of_a_date(text):
    assert parse_date(text) == dates(text)[0] == date(2024, 12, 31)


@pytest.mark.parametrize(
    "text", ["soon", "45657", "2023-02-29", "31/31/2024", "1 Foo 2024", "2024-12-31 09:30", "May 2024"]
)
def test_what_is_no_date(text):
    assert parse_date(text) is None


@seeded
@given(st.dates(date(1000, 1, 1)), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %B %Y"]))
def test_one_clear_date_settles_the_order_for_its_column(day, spelling):
    clear = date(2024, 12, 31)
    assert dates(day.strftime(spelling), clear.strftime(spelling)) == [day, clear]


@pytest.mark.parametrize("others", [[], ["2024-12-31"], ["31/12/2024", "12/31/2024"]])
def test_an_ambiguous_date_is_refused(others):
    with pytest.raises(LoadError, match="could be 1 February 2024 or 2 January 2024; .*2024-02-01 or 2024-01-02"):
        dates("01/02/2024", *others)


def test_a_typed_date_is_never_guessed():
    assert parse_date("01.02.2024") == date(2024, 2, 1)
    assert parse_date("02/02/2024") == date(2024, 2, 2)
    with pytest.raises(Error, match="could be"):
        parse_date("1/2/2024")
    with pytest.raises(Error, match="year in full"):
        parse_date("31/12/24")


@pytest.mark.parametrize(
    ("text", "kind", "by_program", "at_prompt", "in_file"),
    [
        ("1.5", "number", 1.5, "1.5", 1.5),
        ("1,5", "number", "1,5", "1.5", 1.5),
        ("1 200,5", "number", "1 200,5", "1200.5", 1200.5),
        ("y", "yes/no", "y", "y", "yes"),
        ("12", "text", "12", "12", "12"),
        ("12", "value", "12", 12, 12),
        ("007", "value", "007", 7, "007"),
        ("2024-12-31", "value", "2024-12-31", date(2024, 12, 31), date(2024, 12, 31)),
    ],
)
def test_each_strictness_reads_its_own_spellings_and_leaves_the_rest_as_text(
    text, kind, by_program, at_prompt, in_file
):
    found = [read_value(text, of_kind(kind), strictness) for strictness in (PROGRAM, PROMPT, FILE)]
    assert found == [by_program, at_prompt, in_file]


def test_a_word_for_no_value_is_a_name_where_it_is_listed():
    element = of_kind("one of")
    element.values = ("na", "k", "-")
    assert [is_unknown(text, element, FILE) for text in ("Na", "N/A", "")] == [False, True, True]
