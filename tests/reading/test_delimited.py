from pathlib import Path

import pytest

from educe.errors import LimitError, LoadError
from educe.reading.sheets import read_sheet

CLEAN = "name,age,town\nann,31,Zürich\nbo,7,Oslo\n"
ROWS = [["ann", "31", "Zürich"], ["bo", "7", "Oslo"]]
SHARED = Path(__file__).parents[3] / "shared" / "data" / "tables"


def read(content, wanted=("name", "age", "town")):
    data = content.encode() if isinstance(content, str) else content
    return read_sheet(Path("people.csv"), data, lambda text: text.lower() in wanted)


def texts(sheet):
    return [[cell.text for cell in row] for row in sheet.rows]


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "no final newline": CLEAN.rstrip(),
    "spaces": CLEAN.replace(",", " , "),
    "quoted": '"name", "age" ,"town"\n"ann","31","Zürich" \n"bo","7","Oslo"\n',
    "titles": '"Our" people; a, b, c, d\nAge,in years\n\n' + CLEAN,
    "title with commas, table with semicolons": "a, b, c, d, e\n" + CLEAN.replace(",", ";"),
    "grouped headings": "Who,,Where\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n  \n"),
    "empty columns": ",name,,age,town,\n,ann,,31,Zürich,\n,bo,,7,Oslo,\n",
    "repeated header": CLEAN.replace("bo,", "name,age,town\nbo,"),
    "comments": "# made by a script\n" + CLEAN.replace("bo,", "# the children, by age\nbo,"),
    "markdown": "| name | age | town |\n|---|---|---|\n| ann | 31 | Zürich |\n| bo | 7 | Oslo |\n",
    "footnotes": CLEAN + ",,\nSource: the register,,\nAges are in whole years\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_reads_alike(content):
    sheet = read(content)
    assert [cell.text for cell in sheet.headings] == ["name", "age", "town"]
    assert texts(sheet) == ROWS


@pytest.mark.parametrize(
    ("tail", "row"),
    [
        ("cy,4\n", ["cy", "4", ""]),
        ("\ncy\n", ["cy", "", ""]),
        ("cy van dam\n", ["cy van dam", "", ""]),
        ("# 3,4,Rome\n", ["# 3", "4", "Rome"]),
        ("total,4,Rome\n", ["total", "4", "Rome"]),
        ('"cy, ""jr""",4,"Rome\nItaly"\n', ['cy, "jr"', "4", "Rome\nItaly"]),
    ],
)
def test_a_row_that_may_be_data_is_kept(tail, row):
    assert texts(read(CLEAN + tail)) == [*ROWS, row]


def test_a_single_column_keeps_its_decimal_commas():
    assert texts(read("age\n1,5\n2\n")) == [["1,5"], ["2"]]


def test_with_no_wanted_heading_the_likeliest_header_is_returned():
    sheet = read("A title, of sorts\nx;y\n1,5;2\n3;4\n")
    assert [cell.text for cell in sheet.headings] == ["x", "y"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (CLEAN + "cy,4,Rome,Italy\n", r"people.csv:4:11: this row has more cells than the header \(cell D4\)"),
        (CLEAN + '"cy,4,Rome\ndi,5,"Bonn"\n', "people.csv:4:1: a quotation mark opens a cell"),
        (CLEAN + 'cy,4,"Rome\n', "people.csv:4:6: a quotation mark opens a cell"),
        (CLEAN + "Total,38,\n", "people.csv:4:1: this row looks like a total"),
        ("name,age\nann,31\nbo,7\nSum,38\n", "looks like a total"),
        (CLEAN + "cy,#DIV/0!,Rome\n", 'a formula failed here with #DIV/0! .cell B4, under "age"'),
        ("name,age,Age\nann,1,2\n", 'the heading "Age" is in B1 already'),
        (CLEAN + "x" * 200_000, "people.csv:4: a cell is longer than the limit"),
        (CLEAN.encode("utf-16-le"), "neither plain text nor a workbook"),
        ("", "the file is empty"),
        (",,\n\n", "the file is empty"),
    ],
    ids=range(11),
)
def test_what_could_mislead_is_refused(content, complaint):
    with pytest.raises(LoadError, match=complaint):
        read(content)


def test_too_many_cells_are_refused():
    with pytest.raises(LimitError, match="10,000,000 cells"):
        read("name" + ",x" * 5000 + "\n" + "a\n" * 5000)


def test_a_diagnostic_points_at_the_cell():
    sheet = read('People\n\nname,age,town\n"ann, jr", old,Oslo\n')
    assert str(sheet.diagnostic(sheet.rows[0][1], "old is no number", "Write a number.")).splitlines() == [
        'people.csv:4:12: old is no number (cell B4, under "age")',
        '    "ann, jr", old,Oslo',
        "               ^",
        "    Write a number.",
    ]


def test_columns_past_z_are_named_as_a_spreadsheet_names_them():
    sheet = read("," * 27 + "name\n" + "," * 27 + "ann\n")
    assert "cell AB2" in sheet.diagnostic(sheet.rows[0][0], "").message


@pytest.mark.parametrize(("name", "heading"), [("cisa_coordinator_2_0_3.csv", "row"), ("mushrooms.csv", "odor")])
def test_published_tables_lose_no_cell(name, heading):
    if not (SHARED / name).exists():
        pytest.skip("the published tables are not beside the project")
    data = (SHARED / name).read_bytes()
    assert texts(read(data, [heading])) == [line.split(",") for line in data.decode().splitlines()[1:]]
