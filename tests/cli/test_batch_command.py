import csv
import datetime
import json
import sys
import zipfile
from pathlib import Path

import pexpect
import polars as pl
import pytest
import xlsxwriter
from click.testing import CliRunner
from python_calamine import CalamineWorkbook

from educe.batch.files import lines, reading
from educe.cli import main

MUSHROOMS = Path(__file__).parents[3] / "shared/data/tables/mushrooms.csv"
HEATING = """
attribute boiler-lit: yes/no
attribute pressure: number 0..4000 "bar"
attribute serviced: date
attribute fault: one of no-flame, leak
goal fault
rule flame: if not boiler-lit then fault is no-flame cf 0.9
rule leak: if pressure < 1 then fault is leak cf 0.5
"""
CLEAN = "id,boiler-lit,pressure\n007,no,1.5\né,yes,0.5\nc,,\n"
FAULTS = ["no-flame", "leak", ""]
ORDERS = """
attribute stock: number
attribute ordered: yes/no
action ship: when ordered and stock > 0 do retract ordered, tell stock = stock - 1, say "Shipped"
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("h.kb").write_text(HEATING)


def call(*arguments, status=0, typed=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), input=typed)
    assert result.exit_code == status and "internal error" not in result.output, result.output
    return result.output


def batch(data, *options, status=0, source="in.csv", out="out.csv"):
    if data is not None:
        Path(source).write_bytes(data.encode() if isinstance(data, str) else data)
    return call("batch", "h.kb", source, "-o", out, *options, status=status)


def written():
    with open("out.csv", encoding="utf-8", newline="") as file:
        return {column[0]: list(column[1:]) for column in zip(*csv.reader(file), strict=True)}


def sheet():
    return CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()


def test_the_output_is_the_cases_and_their_results():
    assert batch(CLEAN) == "Wrote 3 rows to out.csv.\nPassed through: id.\n"
    assert Path("out.csv").read_text(encoding="utf-8").splitlines() == [
        "id,boiler-lit,pressure,fault,fault cf,error",
        "007,no,1.5,no-flame,0.9,",
        "é,yes,0.5,leak,0.5,",
        "c,,,,0.0,",
    ]


@pytest.mark.parametrize("block", [1, 1 << 22])
@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        "Boilers, 2024\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN + "\nSource: the register\n",
        CLEAN + ',,\n"Pressures are cold, in bar",,\n\n# checked\nSource: the register,,\n,,\n',
        CLEAN.replace("c,,", "id,boiler-lit,pressure\n# more\nc"),
        'id,Boiler Lit,PRESSURE (bar)\n007,NO, "1,5"\né,True,5e-1 \nc,?,NaN\n',
    ],
)
def test_files_as_people_save_them(data, block, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", block)
    batch(data)
    assert (written()["id"], written()["fault"]) == (["007", "é", "c"], FAULTS)


@pytest.mark.parametrize("block", [1, 1 << 22])
@pytest.mark.parametrize(
    ("rows", "ids"),
    [
        ("a,2\nthe old one\n", ["a", "the old one"]),
        ("a,2\n\nb\n", ["a", "b"]),
        ("a,2\n\nthe old one,3\n", ["a", "the old one"]),
        ("a,2\n\nthe old one\nb,3\n", ["a", "the old one", "b"]),
        ("the new one,2\n\nthe old one\n", ["the new one", "the old one"]),
        ("\nthe old one\n", ["the old one"]),
    ],
)
def test_a_last_row_that_may_be_a_case_is_no_note(rows, ids, block, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", block)
    batch("id,pressure\n" + rows)
    assert written()["id"] == ids


def test_a_note_at_the_foot_of_a_workbook_is_no_case():
    with xlsxwriter.Workbook("in.xlsx") as book:
        page = book.add_worksheet()
        for number, row in enumerate([["pressure", "id"], [0.5, "a"], [], ["Source: the register"]]):
            page.write_row(number, 0, row)
    batch(None, source="in.xlsx")
    assert written()["fault"] == ["leak"]


@pytest.mark.parametrize("block", [1, 20, 1 << 22])
def test_other_columns_pass_through(block, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", block)
    batch('note,pressure,"a\nb\n"\n"two\n\nlines, ""quoted""",0.50,1e5\n 5" pipe,2,NA\n" x ",3,01/02/03\n')
    out = written()
    assert out["note"] == ['two\n\nlines, "quoted"', ' 5" pipe', " x "]
    assert (out["pressure"], out["a\nb"]) == (["0.50", "2", "3"], ["1e5", "NA", "01/02/03"])


@pytest.mark.parametrize(
    ("cells", "column", "values"),
    [
        (["1,234", "0,5"], "pressure", ["1.234", "0.5"]),
        (["1.234", "0,5"], "pressure", ["1234.0", "0.5"]),
        (["1,234", "1 000.5", "2 bar"], "pressure", ["1234.0", "1000.5", "2.0"]),
        (["01/02/2024", "25/02/2024"], "serviced", ["2024-02-01", "2024-02-25"]),
        (["01/02/2024", "02/25/2024", "3 Mar 2024"], "serviced", ["2024-01-02", "2024-02-25", "2024-03-03"]),
    ],
)
def test_a_later_part_settles_a_spelling(cells, column, values, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 1)
    batch(f"id;{column}\n" + "".join(f"a;{cell}\n" for cell in cells), "--show", column)
    assert written()[f"{column} (educe)"] == values


def test_each_bad_row_is_marked_and_kept():
    Path("h.kb").write_text(HEATING + "never boiler-lit and pressure > 3\n")
    rows = ["n;low;", "n;1,234;", "n;2;01/02/2024", "n;2;;stray", "y;3000;", "n;2;"]
    said = batch("boiler-lit;pressure;serviced\n" + "\n".join(rows), "--part-rows", 2, status=1)
    out = written()
    causes = ["cannot be low", "could be 1234", "could be 1 February", "header: stray", "conflict", ""]
    assert all(cause in error for cause, error in zip(causes, out["error"], strict=True)) and not out["error"][5]
    assert out["fault"] == [""] * 5 + ["no-flame"]
    assert "5 rows have an error" in said and "row 4: this row has more cells" in said


def test_expected_answers_are_compared_and_absent_inputs_named():
    said = batch("pressure,Fault\n0.5,LEAK\n0.5,no-flame\n2,leak\n0.5,\n0.5,rust\n", "--part-rows", 2, status=1)
    assert "Inputs with no column: boiler-lit." in said
    assert "Fault: as expected in 1 of 3 rows (33.3%). Not in rows 2, 3." in said
    assert written()["fault"] == ["leak", "leak", "", "leak", "leak"]
    assert written()["fault agrees"] == ["true", "false", "false", "", ""]
    assert "rust" in written()["error"][4]


@pytest.mark.skipif(not MUSHROOMS.exists(), reason="the mushroom data is not beside the project")
def test_mushrooms():
    Path("h.kb").write_text(
        "attribute odor: one of a, l, c, y, f, m, n, p, s\nattribute stalk-root: one of b, c, e, r\n"
        "attribute class: one of e, p default e\ngoal class\n"
        "rule smell: if not (odor is a or odor is l or odor is n) then class is p\n"
    )
    said = call("batch", "h.kb", MUSHROOMS, "-o", "out.csv")
    rows = list(csv.DictReader(MUSHROOMS.read_text().splitlines()))
    right = sum((row["odor"] in "aln") == (row["class"] == "e") for row in rows)
    assert f"as expected in {right:,} of 8,124 rows" in said
    assert all(written_column == [row[name] for row in rows] for name, written_column in list(written().items())[:23])


def test_no_cell_becomes_a_formula():
    texts = ["=1+1", "+SUM(A1)", "@x", "-2+3", " =A1", "{=A1}", "<r>x</r>", "-1.5", "-"]
    data = "=note,pressure\n" + "".join(f"{text},2\n" for text in texts)
    batch(data)
    assert written()["'=note"] == ["'" + text for text in texts[:5]] + texts[5:]
    batch(data, out="out.xlsx")
    assert [row[0] for row in sheet()] == ["=note", *texts]
    assert b"</f>" not in zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize("out", ["csv", "xlsx", "parquet", "jsonl"])
@pytest.mark.parametrize("source", ["xlsx", "parquet", "jsonl"])
def test_every_format_to_every_other(source, out, monkeypatch):
    monkeypatch.setattr(reading, "_PARQUET_ROWS", 2)
    table = pl.DataFrame({"id": ["c", "007", "é"], "boiler-lit": [None, False, True], "pressure": [None, 1.234, 0.5]})
    {"xlsx": table.write_excel, "parquet": table.write_parquet, "jsonl": table.write_ndjson}[source](f"in.{source}")
    batch(None, "--part-rows", 1, source=f"in.{source}", out=f"out.{out}")
    if out == "xlsx":
        rows = [tuple(None if cell == "" else cell for cell in row) for row in sheet()[1:]]
    else:
        rows = {"csv": pl.read_csv, "parquet": pl.read_parquet, "jsonl": pl.read_ndjson}[out](f"out.{out}").rows()
    results = [(None, 0, None), ("no-flame", 0.9, None), ("leak", 0.5, None)]
    assert rows == [row + result for row, result in zip(table.rows(), results, strict=True)]


def test_a_workbook_with_a_title_mixed_cells_and_a_failed_formula():
    with xlsxwriter.Workbook("in.xlsx") as book:
        book.add_worksheet().write("A1", "About this file")
        cases = book.add_worksheet()
        cases.write_column("B1", ["Boilers", None, "Pressure", 1.234, "0,5", "?", 2])
        cases.write_formula("B8", "=1/0", None, "#DIV/0!")
    batch(None, "--show", "pressure", source="in.xlsx", status=1)
    assert written()["pressure"] == ["1.234", "0.5", "", "2.0", ""]
    assert "#DIV/0!" in written()["error"][4]


@pytest.mark.parametrize("out", ["out.jsonl", "out.parquet"])
def test_json_lines_keep_their_values_and_a_bad_line_keeps_its_row(out, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 1)
    texts = ['{"pressure": 2, "x": {"a": [1]}}', "{oops", "", '{"pressure": 0.5, "x": 7, "late": ["a"]}']
    batch("\n".join(texts), source="in.jsonl", out=out, status=1)
    if out == "out.jsonl":
        rows = list(map(json.loads, Path(out).read_text().splitlines()))
        assert [row["x"] for row in rows] == [{"a": [1]}, None, 7]
    else:
        rows = pl.read_parquet(out).to_dicts()
    assert [(row["pressure"], row["late"]) for row in rows] == [(2, None), (None, None), (0.5, ["a"])]
    assert rows[1]["error"].endswith("{oops") and rows[2]["fault"] == "leak"


@pytest.mark.parametrize("out", ["csv", "xlsx", "parquet", "jsonl"])
def test_a_header_alone(out):
    Path("a[1]").mkdir()
    assert "Wrote 0 rows" in batch("pressure\n", out=f"a[1]/out.{out}")
    assert Path(f"a[1]/out.{out}").exists()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("", [], "is empty"),
        ("a,b\n1,2\n", [], "no column is named after an attribute"),
        ("pressure,Pressure\n1,2\n", [], "mean the same"),
        (b"PAR1\x15\x00\x00\x00", [], "cannot read in.csv"),
        (CLEAN, ["--show", "presure"], "pressure"),
        (CLEAN, ["-o", "in.csv"], "is read by this batch"),
        (CLEAN, ["-o", "out.doc"], "End its name with"),
        (CLEAN, ["-o", "no/out.csv"], "cannot write no/out.csv"),
        (CLEAN, ["--scheduler", "nonsense://127.0.0.1:1"], "cannot use the cluster"),
        (CLEAN, ["--row", "1"], "either -o OUT"),
        (CLEAN + "d,no,1\n" * 400 + '"e,no,1\nf,no,1\n', [], "in.csv:405: cannot tell where this row ends"),
    ],
    ids=range(11),
)
def test_a_failure_leaves_the_old_output(data, options, message, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 1000)
    Path("out.csv").write_text("old")
    assert message in batch(data, *options, status=2)
    assert Path("out.csv").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["h.kb", "in.csv", "out.csv"]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[cluster]"' in batch(CLEAN, "--workers", 2, status=2)


def test_today_is_supplied_unless_it_is_given():
    Path("h.kb").write_text(HEATING + "rule due: if serviced < today then due\n")
    days = {str(datetime.date.today())}
    batch("serviced\n2020-01-01\n", "--show", "due", "--show", "today")
    assert written()["due"] == ["true"] and written()["today"][0] in days | {str(datetime.date.today())}
    batch("serviced,today\n2020-01-01,2019-01-01\n", "--show", "serviced < today")
    assert written()["serviced < today"] == ["false"]


def test_a_row_opens_in_the_repl():
    Path("in.csv").write_text(CLEAN + "d,perhaps,1\n", encoding="utf-8")
    assert "by rule leak" in call("batch", "h.kb", "in.csv", "--row", 2, typed="how fault is leak\n")
    assert "row 4: column boiler-lit" in call("batch", "h.kb", "in.csv", "--row", 4, status=2)
    assert "no row 5" in call("batch", "h.kb", "in.csv", "--row", 5, status=2)


def test_a_terminal_gets_a_progress_bar():
    Path("in.csv").write_text(CLEAN, encoding="utf-8")
    assert b"100%" in pexpect.run(f"{sys.executable} -m educe batch h.kb in.csv -o out.csv")


def test_actions_fire_in_each_row():
    Path("h.kb").write_text(ORDERS)
    batch("stock,ordered\n2,yes\n0,yes\n5,yes\n", "--show", "stock + 0", "--show", "said()")
    assert written()["stock + 0"] == ["1.0", "0.0", "4.0"]
    assert written()["said()"] == ["Shipped", "", "Shipped"]
    batch(None)
    assert written()["said()"] == ["Shipped", "", "Shipped"]


def test_run_fires_actions():
    Path("h.kb").write_text(ORDERS)
    arguments = "run", "h.kb", "--tell", "ordered, stock = 2", "--show", "stock"
    assert call(*arguments).startswith("Said\n  Shipped\n")
    found = json.loads(call(*arguments, "--json"))
    assert (found["said"], found["shown"]) == (["Shipped"], {"stock": 1})


@pytest.mark.parametrize("block", [1, 1 << 22])
@pytest.mark.parametrize(
    ("rows", "marked"),
    [
        ("a,no,1.5\nb,yes,0.25\nTotal,,1.75\n\n", [2]),
        ("a,,1.5\nb,,0.25\nSum:,,1.75\n", [2]),
        ("total,no,1.5\npartial,yes,0.25\ntotal,,1.75\n", []),
        ("a,no,1.5\nTotal,,1.5\nb,yes,0.25\n", [1]),
    ],
)
def test_a_total_is_no_case(rows, marked, block, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", block)
    batch("id,boiler-lit,pressure\n" + rows, status=len(marked))
    assert [row for row, error in enumerate(written()["error"]) if "looks like a total" in error] == marked


def test_an_any_of_cell_can_say_none():
    Path("h.kb").write_text("attribute signs: any of drip, hiss\ngoal leak\nrule r: if signs is drip then leak\n")
    batch('id,signs\na,None\nb,[]\nc,"[drip, hiss]"\nd,\n', "--show", "certainty(signs is drip)")
    assert written()["certainty(signs is drip)"] == ["-1.0", "-1.0", "1.0", "0.0"]
    Path("facts.csv").write_text("signs\nnone\n")
    said = call("run", "h.kb", "--facts", "facts.csv", "--show", "certainty(signs is drip)", "--json")
    assert json.loads(said)["shown"] == {"certainty(signs is drip)": -1}


def test_the_summary_says_each_cause_once():
    said = batch("pressure,fault\n" + "low,\n" * 7 + "0.5,leak\n" + "2,leak\n" * 6, status=1)
    assert said.count("cannot be low") == 1 and "rows 1, 2, 3, 4, 5: " in said and "and 2 more" in said
    assert "1 of 7 rows (14.3%)" in said


def test_causes_are_not_named_as_absent_inputs():
    Path("h.kb").write_text(
        "attribute noisy: yes/no\nattribute cold: yes/no\ncause air prior 0.1 explains noisy, cold\n"
        "goal bleed\nrule r: if abduced(air) then bleed\n"
    )
    assert "Inputs with no column: cold." in batch("noisy\nyes\n")


def test_escapes_and_markup_stay_text():
    cell = "\x1b[2J<b>{x}</b>&amp;_x0041_"
    said = batch(f"pressure,\x1b]0;note\n{cell},{cell}\n", out="out.xlsx", status=1)
    assert "\x1b" not in said and r"\x1b[2J<b>{x}</b>" in said
    assert sheet()[1][:2] == [cell, cell]


def test_a_key_with_two_values_spoils_only_its_line():
    texts = ['{"pressure": 2, "pressure": 0.5}', '{"pressure": 2, "pressure": 2}', r'{"\ud800": 1, "\ud800": 2}']
    output = batch("\n".join(texts), source="in.jsonl", status=1)
    assert 'row 1: "pressure" is given twice' in output and "2 rows have an error" in output
    assert written()["pressure"] == ["", "2", ""]


@pytest.mark.parametrize("source", ["in.jsonl", "in.parquet"])
def test_a_weak_split_answer_gets_its_remark(source):
    Path("h.kb").write_text("attribute state: one of a, b rule r: if state is a then fine")
    states = [{"a": 0.9, "b": 0.1}, {"a": 0.6, "b": 0.4}]
    table = pl.DataFrame({"state": states})
    (table.write_ndjson if source == "in.jsonl" else table.write_parquet)(source)
    assert "see the column remarks" in batch(None, "--part-rows", 1, source=source)
    assert written()["remarks"] == ["too weak to count: state", ""]
