"""One table of spellings and one of layouts, each through every reader. The expected values are worked by hand."""

import csv
import io
import json
import warnings
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import educe
from educe.batch.files import lines
from educe.batch.files.job import Job
from educe.reading.sheets import unpacking, workbook

REFUSED = "refused"
PLAIN, PERCENT, MINUTES, DATE, TEXT = "number", 'number "%"', 'number "minutes"', "date", "text"
ZIP = 'one of "01234", "1234"'

# The attribute's type, the cells of its column, and what the first of them is.
TEXTS = [
    (PERCENT, ["95%"], 95),
    (PERCENT, ["95"], 95),
    (PERCENT, ["7,5\u00a0%"], 7.5),
    ('number "% a year"', ["4.125%"], 4.125),
    (PLAIN, ["95%"], 0.95),
    (PLAIN, ["-1.1%"], -0.011),
    (MINUTES, ["95%"], REFUSED),
    (MINUTES, ["1:30:00"], 90),
    (MINUTES, ["1:30"], REFUSED),
    (PLAIN, ["1:30:00"], REFUSED),
    ('number "kg"', ["1,5 kg"], 1.5),
    ('number "kg"', ["1,500 kg"], REFUSED),
    ('number "kg"', ["3 lb"], REFUSED),
    (PLAIN, ["1,5"], 1.5),
    (PLAIN, ["1\u202f200,5"], 1200.5),
    (PLAIN, ["\u200e12\u200b"], 12),
    (PLAIN, ["1,234", "2,5"], 1.234),
    (PLAIN, ["52,000", "1,200.50"], 52000),
    (PLAIN, ["1,125", "1,25", "2,50"], 1.125),
    (PLAIN, ["1,125", "2,375", "0,5"], 1.125),
    (PLAIN, ["1,250", "2,5", "3,75"], REFUSED),
    (PLAIN, ["52,000", "48,500", "0,00"], REFUSED),
    (PLAIN, ["1.250", "2.500", "0.5"], 1.25),
    (PLAIN, ["52,000"], REFUSED),
    (PLAIN, ["52,000", "48,500", "61,50"], REFUSED),
    (PLAIN, ["61,50", "52,000", "48,500"], REFUSED),
    (PLAIN, ["52,341", "48,512", "61,53"], REFUSED),
    (PLAIN, ["52.000", "48.500", "61.50"], REFUSED),
    (PLAIN, ["61,50", "52,000.00"], REFUSED),
    (PLAIN, ["n/a\u00a0", "1"], None),
    (PLAIN, ["NaN", "1"], None),
    ("one of 0.5, 1.5", ["1,5"], 1.5),
    (DATE, ["01/02/2024", "31/12/2024"], date(2024, 2, 1)),
    (DATE, ["01/02/2024"], REFUSED),
    (DATE, ["31/12/2024", "12/31/2024"], REFUSED),
    (DATE, ["2024-03-01 00:00:00"], date(2024, 3, 1)),
    (DATE, ["2024-03-01 17:30"], REFUSED),
    (DATE, ["0085-03-01"], REFUSED),
    (DATE, ["31/12/85"], REFUSED),
    (TEXT, ["New\u00a0York"], "New York"),
    (TEXT, ["\ufeffLeeds\u200b"], "Leeds"),
    (TEXT, ["Ｌｅｅｄｓ"], "Leeds"),
    (PLAIN, ["１２．５"], 12.5),
    (TEXT, ["00123"], "00123"),
    (TEXT, ["95%"], "95%"),
    (ZIP, ["01234"], "01234"),
    (ZIP, ["001234"], REFUSED),
    ("one of no-flame, leak", ["No\u00a0flame"], "no-flame"),
    ("one of a, b", ["A-"], REFUSED),
    ("yes/no", ["Y\u200b"], True),
]


class Shown(NamedTuple):
    """A workbook's number, with its format and what that makes of it."""

    number: float
    code: str
    text: str


IN_WORKBOOKS = [
    (PERCENT, Shown(0.95, "0%", "95%"), 95),
    (PERCENT, Shown(0.07, "0.00%;[Red]-0.00%", "7.00%"), 7),
    (PERCENT, Shown(0.04125, "0%", "4%"), 4.125),
    (PERCENT, Shown(95, '0"%"', "95%"), 95),
    (PLAIN, Shown(0.95, "0%", "95%"), 0.95),
    (ZIP, Shown(1234, "00000", "01234"), "01234"),
    (TEXT, Shown(1234567, "000\\-00\\-0000", "001-23-4567"), "001-23-4567"),
    (ZIP, Shown(1234, "0####", "01234"), "01234"),
    (TEXT, Shown(1234, "000\\ 00", "012 34"), "012 34"),
    (PLAIN, Shown(1234, "00000", "01234"), 1234),
    (MINUTES, Shown(1.5, "[h]:mm", "PT36H00M00S"), 2160),
    (MINUTES, Shown(0.0625, "h:mm", "PT01H30M00S"), 90),
    (PLAIN, Shown(0.0625, "h:mm", "PT01H30M00S"), REFUSED),
    (DATE, Shown(45352.75, "yyyy-mm-dd", "2024-03-01T18:00:00"), REFUSED),
]

IN_PROGRAMS = [
    (PLAIN, np.array([0.1], np.float32), 0.1),
    (PLAIN, np.array([0.1], np.float16), 0.1),
    (PLAIN, np.array([Decimal("0.1")]), 0.1),
    (TEXT, np.array([Decimal("12345678901234567")]), "12345678901234567"),
    (MINUTES, np.array([90 * 60 * 10**9], "m8[ns]"), 90),
    (MINUTES, np.array([timedelta(seconds=-90)]), -1.5),
    (MINUTES, np.array([time(1, 30)]), 90),
    (PLAIN, np.array([90 * 60 * 10**9], "m8[ns]"), REFUSED),
    ('number "months"', np.array([timedelta(30)]), REFUSED),
    (DATE, np.array(["2024-03-01"], "M8[ns]"), date(2024, 3, 1)),
    (DATE, np.array(["2024-03-01T17:30"], "M8[ns]"), REFUSED),
    (PLAIN, np.array(["2024-03-01"], "M8[ns]"), REFUSED),
    (DATE, np.array([datetime(2024, 3, 1, 17, 30)]), REFUSED),
    (DATE, np.array([date(85, 3, 1)]), REFUSED),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # In this process, since starting one for each of these workbooks would take minutes.
    monkeypatch.setattr(workbook, "_unpacked", lambda file, data: list(unpacking._worksheets(data, 1000)))


def as_csv(rows):
    with open("in.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return "in.csv"


def as_xlsx(rows):
    with xlsxwriter.Workbook("in.xlsx", {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for line, row in enumerate(rows):
            for at, cell in enumerate(row):
                shown = (cell.number, book.add_format({"num_format": cell.code})) if type(cell) is Shown else (cell,)
                sheet.write(line, at, *shown)
    return "in.xlsx"


def as_ods(rows, generator="LibreOffice/24.2"):
    def cell_of(cell):
        if type(cell) is not Shown:
            return cell if cell.startswith("<") else tagged('office:value-type="string"', cell)
        if kind := "time" if "mm" in cell.code[-2:] else "date" if "yy" in cell.code else "":
            return tagged(f'office:value-type="{kind}" office:{kind}-value="{cell.text}"', "")
        kind = "percentage" if cell.code.endswith("%") else "float"
        return tagged(f'office:value-type="{kind}" office:value="{cell.number}"', cell.text)

    def tagged(attributes, text):
        return f"<table:table-cell {attributes}><text:p>{escape(text)}</text:p></table:table-cell>"

    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    body = "".join(f"<table:table-row>{''.join(map(cell_of, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile("in.ods", "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest/>")
        package.writestr("meta.xml", f"<meta:generator>{generator}</meta:generator>")
        package.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="t">{body}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return "in.ods"


def as_parquet(rows):
    pl.DataFrame(rows[1:], rows[0], orient="row").write_parquet("in.parquet")
    return "in.parquet"


def as_json_lines(rows):
    Path("in.jsonl").write_text("".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:]))
    return "in.jsonl"


def load(text):
    Path("base.kb").write_text(text)
    return educe.load("base.kb")


def batch_of(text, file, show, part_rows=2):
    Job(load(text)._base, Path(file), date(2024, 1, 1)).run(Path("out.parquet"), show, part_rows=part_rows)
    return pl.read_parquet("out.parquet")


def first_of(results):
    if "error" in results and isinstance(list(results["error"])[0], str):
        return REFUSED
    value = list(results["y"])[0]
    return None if pd.isna(value) else value


def in_batch(kind, file):
    return first_of(batch_of(f"attribute x: {kind}\ndefine y = x\n", file, ["y"]))


def in_frame(kind, frame):
    return first_of(load(f"attribute x: {kind}\ndefine y = x\n").batch(frame, show=["y"]))


def in_facts(kind, file):
    consultation = load(f"attribute x(id): {kind}\n").consult()
    consultation.give_file(file)
    return consultation.value("x(r0)")


def in_fact_from(kind, file):
    return load(f'attribute x(id): {kind}\nfact x from "{file}"\n').consult().value("x(r0)")


def in_table(kind, file):
    table = f'attribute id: text\nattribute x: {kind}\ntable t from "{file}" given id then x\n'
    return load(table).consult({"id": "r0"}).value("x")


def in_series(kind, file):
    return told_as_series(kind, load(f"attribute x: series of {kind}\n").consult().read_series("x", file)[:1])


def told(kind, value):
    return load(f"attribute x: {kind}\n").consult({"x": value}).value("x")


def told_as_series(kind, values):
    return load(f"attribute x: series of {kind}\n").consult({"x": values}).value("last(x)")


def outcome(reader, *arguments):
    try:
        return reader(*arguments)
    except educe.Error as error:
        assert "base.kb" not in str(error), "the fault is this test's"
        return REFUSED


def from_files(kind, cells, writers, expected):
    rows = [["id", "x"], *([f"r{number}", cell] for number, cell in enumerate(cells))]
    readers = [in_batch, in_facts, in_fact_from]
    readers += [in_table] * (expected is not None) + [in_series] * kind.startswith(("number", "one of", "yes"))
    # Every reader takes a workbook's cells from the same grid, so one is enough for a second format.
    first, *others = (write(rows) for write in writers)
    routes = [*((reader, first) for reader in readers), *((in_facts, file) for file in others)]
    return {f"{reader.__name__} {file}": outcome(reader, kind, file) for reader, file in routes}


def wrong(found, expected):
    return {route: value for route, value in found.items() if value != expected}


@pytest.mark.parametrize(("kind", "cells", "expected"), TEXTS, ids=ascii)
def test_a_text_is_the_same_to_every_reader(kind, cells, expected):
    found = from_files(kind, cells, [as_csv], expected)
    for write in (as_parquet, as_json_lines):
        found[write.__name__] = in_batch(kind, write([["x"], *([cell] for cell in cells)]))
    for frame in (dict, lambda columns: {"x": np.array(columns["x"])}, pd.DataFrame, pl.DataFrame):
        found[frame] = in_frame(kind, frame({"x": cells}))
    assert not wrong(found, expected)
    # A workbook has no commas between its cells to suggest a decimal point, and a program's text stands alone.
    stricter = from_files(kind, cells, [as_xlsx, as_ods], expected)
    if len(cells) == 1 and kind != TEXT:
        stricter["told"] = outcome(told, kind, cells[0])
    assert set(wrong(stricter, expected).values()) <= {REFUSED}


@pytest.mark.parametrize(("kind", "cell", "expected"), IN_WORKBOOKS, ids=ascii)
def test_a_formatted_cell_is_what_it_shows(kind, cell, expected):
    assert not wrong(from_files(kind, [cell], [as_xlsx, as_ods], expected), expected)


@pytest.mark.parametrize(("kind", "array", "expected"), IN_PROGRAMS, ids=ascii)
def test_a_programs_value_is_the_same_in_every_container(kind, array, expected):
    series = pl.Series("x", array.tolist() if array.dtype == object else array)
    series.to_frame().write_parquet("in.parquet")
    columns = {"list": list(array), "array": array, "masked": np.ma.array(array)}
    found = {name: in_frame(kind, {"x": column}) for name, column in columns.items()}
    table = pd.DataFrame({"x": array})
    nullable = table.astype("Float32") if array.dtype == np.float32 else table
    frames = {"polars": series.to_frame(), "pandas": table, "nullable": nullable}
    found |= {name: in_frame(kind, frame) for name, frame in frames.items()}
    found |= {"parquet": in_batch(kind, "in.parquet"), "told": outcome(told, kind, array[0])}
    found["row"] = outcome(lambda: load(f"attribute x: {kind}\n").consult(table.iloc[0]).value("x"))
    if kind not in (DATE, TEXT):
        found |= {f"series {type(each)}": outcome(told_as_series, kind, each) for each in (array, table["x"], series)}
    assert not wrong(found, expected)


def test_one_odd_cell_does_not_refuse_the_rest_of_a_batch():
    results = load("attribute x: number\ndefine y = x\n").batch({"x": ["2,5", "3,75", "1,250"]}, show=["y"])
    assert results["y"] == [2.5, 3.75, None]


def test_a_told_text_matches_whatever_its_spaces():
    kb = load('attribute town: text\nrule r: if town is "New York" then far\n')
    assert [kb.consult({"town": town}).cf("far") for town in ("New\u00a0York", "\ufeffNew York\u00a0")] == [1, 1]


def test_the_older_xls_format_has_formats_too():
    """The xlwt library wrote both files."""
    here = Path(__file__).parent
    rates = 'attribute size: text\nattribute rate: number "%"\n'
    results = batch_of(rates, here / "formats.xls", ["size", "rate"])
    assert results.select("size (educe)", "rate (educe)").rows() == [("00123", 95), ("12345", 4.125), (None, None)]
    with pytest.raises(educe.Error, match="never calculated .cell B2"):
        batch_of(rates, here / "formula.xls", ["rate"])


def test_a_formula_with_no_result_is_refused_and_a_true_zero_is_not():
    with pytest.raises(educe.Error, match="never calculated .cell B2"):
        in_batch(PLAIN, as_xlsx([["id", "x"], ["r0", "=1-1"]]))
    with zipfile.ZipFile(io.BytesIO(Path("in.xlsx").read_bytes())) as written, zipfile.ZipFile("in.xlsx", "w") as saved:
        for name in written.namelist():  # as Excel saves it again
            saved.writestr(name, written.read(name).replace(b' fullCalcOnLoad="1"', b""))
    assert in_batch(PLAIN, "in.xlsx") == 0
    start = '<table:table-cell table:formula="of:=1-1"'
    zero = f'{start} office:value-type="float" office:value="0"><text:p>0</text:p></table:table-cell>'
    assert in_batch(PLAIN, as_ods([["x"], [zero]])) == 0
    assert outcome(in_batch, PLAIN, as_ods([["x"], [zero]], "ODFPY/1.4.1")) == REFUSED
    assert outcome(in_batch, PLAIN, as_ods([["x"], [f"{start}/>"]])) == REFUSED


def test_a_programs_zero_is_true_among_its_other_results():
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write_formula("A2", "=1-1", value=0)
        sheet.write_formula("A3", "=1+1", value=2)
    assert in_batch(PLAIN, "in.xlsx") == 0
    cell = '<table:table-cell table:formula="of:={0}" office:value-type="float" office:value="{0}"/>'
    assert in_batch(PLAIN, as_ods([["x"], [cell.format(0)], [cell.format(2)]], "ODFPY/1.4.1")) == 0


def test_in_a_networks_cases_a_spelling_is_one_state():
    rows = [["town", "Share?"], ["New\u00a0York", Shown(0.5, "0%", "50%")], ["New York\u200b", "0.5"], ["Leeds", "25%"]]
    network = f'network n:\n  learn from "{as_xlsx(rows)}"\n  naive-bayes town\n'
    consultation = load(network).consult()
    # With one case added to each of two states: 3/5, and 3/5 * 3/4 + 2/5 * 1/3.
    assert consultation.value('probability(n.town is "New York")') == pytest.approx(3 / 5)
    assert consultation.value("probability(n.share is 0.5)") == pytest.approx(7 / 12)


BODY = "a,10\nb,20\n"
LAYOUTS = [
    ("name,income\n" + BODY, 30),
    ("Pay,2024\n\nName:,Income*\n" + BODY, 30),
    ("name,Income [EUR]\n" + BODY, 30),
    ("name,income\u00a0(EUR)\n" + BODY, 30),
    ("name,income in EUR\u200b\n" + BODY, 30),
    ("name,income\na,10\n\u00a0,\u200b\n---,---\n# the rest\n NAME , Income \nb,20\n", 30),
    ("name,income\n# 1,10\n# of b,20\n", 30),
    ("name,income\n" + BODY + "Max,20\n", 50),
    ("name,income\n" + BODY + "Total,4\nAverage Joe,1\n", 35),
    ("name,income\n" + BODY + "name,income,notes\nc,30,new\n", "second header"),
    ("name,income\n" + BODY + "income,name\n30,c\n", "second header"),
    ("name,income\n" + BODY * 200 + "name,income,notes\nc,30,\n", "second header"),
    (BODY + "name,income\nc,30\n", "above the header"),
    ("name,income\n" + BODY + "Total,30\nAverage,15\n", "looks like a total"),
    ("name,income\n" + BODY + "Mean,15\n", "looks like a total"),
    ("name,income\n" + BODY + "Min,10\nMax,20\n", "looks like a total"),
    ("name,income\nTotal,30\n" + BODY, "looks like a total"),
    ("name,income\n" + BODY + "Subtotal,31\nc,5\n", "looks like a total"),
    ("name,income\n" + BODY + "North total,30\nc,5\nd,6\nSouth total,11\n", "looks like a total"),
    ("name,income\n" + BODY + "Total,31\n", "looks like a total"),
    ("name,income\n" + BODY + "Average,14\n", "looks like a total"),
    ("name,income\na,10\nb,-10\nTotal,0\n", "looks like a total"),
    ("name,income,notes\na,10,EUR\nb,20,EUR\nTotal,30,EUR\n", "looks like a total"),
    ("name,income\n" + BODY + "Max A,20\nMax B,20\nMin Chen,10\n", 80),
    ("name,incme\n" + BODY, "income"),
    ("name,Income (USD)\n" + BODY, "income"),
    ("name,Annual income\n" + BODY, "income"),
]


@pytest.mark.parametrize("write", [as_csv, as_xlsx])
@pytest.mark.parametrize(("text", "expected"), LAYOUTS, ids=range(len(LAYOUTS)))
def test_a_layout_is_the_same_to_every_reader(text, expected, write, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 200)
    monkeypatch.setattr(workbook, "_unpacked", lambda file, data: list(unpacking._worksheets(data, 10_000)))
    file = write([line.split(",") for line in text.splitlines()])

    def by_batch():
        results = batch_of('attribute income: number "EUR"\ndefine y = income\n', file, ["y"], 2 + len(text) // 20)
        return next(iter(results["error"].drop_nulls()), None) or results["y"].sum()

    def by_facts(statement):
        kb = load(f'attribute income(name): number "EUR"\n{statement} from "{file}"\n')
        return sum(row[1] for row in kb.consult().rows("income"))

    for reader in (by_batch, lambda: by_facts("fact"), lambda: by_facts("fact income")):
        try:
            found = reader()
        except educe.Error as error:
            found = str(error)
        assert expected in str(found) if isinstance(expected, str) else found == expected, found


def test_a_total_is_no_case_in_a_frame_or_a_programs_file():
    rows = [["name", "income"], ["a", 10], ["b", 20], ["Subtotal", 30], ["c", 5], ["Total", 35]]
    text, table = "attribute income: number\ndefine y = income\n", pd.DataFrame(rows[1:], columns=rows[0])
    frames = (table, table.set_index("name"), table.to_dict("list"), pl.DataFrame(table.to_dict("list")))
    found = [load(text).batch(frame, show=["y"]) for frame in frames]
    for results in found + [batch_of(text, write(rows), ["y"]) for write in (as_parquet, as_json_lines)]:
        assert ["like a total" in str(error) for error in results["error"]] == [False, False, True, False, True]
    assert load(text).batch({"name": ["BP", "Shell", "Total"], "income": [9, 7, 5]}, show=["y"])["y"] == [9, 7, 5]
    graded = load("attribute grade: one of good, average, poor\n" + text)
    assert graded.batch({"grade": ["good", "poor", "average"], "income": [3, 1, 2]}, show=["y"])["y"] == [3, 1, 2]


def test_a_declared_value_is_no_summary():
    file = as_csv([["grade", "points"], ["good", 3], ["poor", 1], ["average", 2]])
    table = f'attribute grade: one of good, average, poor\ntable t from "{file}" given grade then points\n'
    assert load(table).consult({"grade": "average"}).value("points") == 2
    assert batch_of("attribute grade: one of good, average, poor\n", file, ["grade"])["error"].null_count() == 3


LOAN = """
attribute income: number
attribute bankrupt: yes/no closed
attribute sensor-4: number
goal approve
rule ok: if income > 3 and not bankrupt and not known sensor-4 then approve
rule no: if bankrupt then not approve
"""


@pytest.mark.parametrize("heading", ["HasPets", "Pets", "Do you have pets?"])
def test_a_name_that_is_a_question_is_nearly_named_too(heading):
    with pytest.raises(educe.Error, match="nearly names has-pets"):
        load("attribute has-pets: yes/no\n").batch({heading: ["yes"]}, show=["has-pets"])


@pytest.mark.parametrize("heading", ["Bankrupt?", "*Bankrupt:", "Bankrupt (Y/N)", "Bankrupt? [yes/no]"])
def test_punctuation_in_a_heading_is_ignored(heading):
    with warnings.catch_warnings(action="ignore"):
        results = load(LOAN).batch({"income": [5, 5], heading: ["yes", "no"], "sensor 3": [1, 1]})
    assert results["approve"] == [False, True]


@pytest.mark.parametrize(
    "pair",
    ["weight Height", "age Wage", "wage Age", "male Female", "hypertension Hypotension", "min-pressure max_pressure"],
)
def test_another_word_is_no_near_miss(pair):
    name, heading = pair.split()
    kb = load(f"attribute x: number\nattribute {name}: number\nrule r: if x > 0 or {name} > 0 then y\n")
    with pytest.warns(UserWarning, match=f"no column: {name}"):
        assert kb.batch({"x": [1], heading: [1]}, show=["y"])["y"] == [True]


@pytest.mark.parametrize(
    "heading",
    ["Is bankrupt?", "Bankrput", "Have you ever been bankrupt?", "IsBankrupt", "Bankruptcy", "bankrupt [ever since]"],
)
def test_a_heading_that_nearly_names_a_missing_input_is_an_error(heading):
    with pytest.raises(educe.Error, match="nearly names bankrupt"):
        load(LOAN).batch({"income": [5], heading: ["yes"]})
    file = as_csv([["name", heading], ["a", "no"]])
    with pytest.raises(educe.Error, match="nearly names bankrupt"):
        load(f'attribute bankrupt(name): yes/no\nfact bankrupt from "{file}"\n')
