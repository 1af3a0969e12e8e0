import io
import sys
import zipfile
from datetime import date, datetime
from pathlib import Path

import pytest
import xlsxwriter

from educe.errors import Error, LoadError
from educe.reading.sheets import read_sheet
from educe.reading.values import of_kind

TABLE = [["size", "rate"], ["small", 1], ["large", 2]]


def workbook(edit=lambda book: None, **worksheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in worksheets.items():
            worksheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                worksheet.write_row(line, 0, row)
        edit(book)
    return data.getvalue()


def read(data):
    return read_sheet(Path("rates.xlsx"), data, lambda text: text in ("size", "rate"))


def texts(data):
    return [[cell.text for cell in row] for row in read(data).rows]


def test_each_cell_keeps_its_own_type():
    cells = [1.234, 3.0, 0.1 + 0.2, True, date(2024, 2, 1), datetime(2024, 2, 1, 9, 30), " 1,5 "]
    sheet = read(workbook(rates=[["rate"], *([cell] for cell in cells)]))

    def value_of(cell, kind):
        value = sheet.value(cell, cell.text, of_kind(kind))
        return None if value == cell.text else value

    assert [(row[0].text, value_of(row[0], "number"), value_of(row[0], "date")) for row in sheet.rows] == [
        ("1.234", 1.234, None),
        ("3", 3, None),
        ("0.3", 0.3, None),
        ("true", None, None),
        ("2024-02-01", None, date(2024, 2, 1)),
        ("2024-02-01 09:30:00", None, None),
        ("1,5", 1.5, None),
    ]


def test_the_table_is_found_on_a_later_worksheet_and_away_from_the_corner():
    offset = [[], ["Our rates"], [], *([None, *row] for row in TABLE)]
    sheet = read(workbook(notes=[["size"], ["is the size"]], empty=[], rates=offset))
    assert str(sheet.diagnostic(sheet.rows[1][1], "too high")).splitlines() == [
        'rates.xlsx:6:12: too high (cell C6 of the worksheet "rates", under "rate")',
        "     | large | 2",
        "               ^",
    ]


def test_two_worksheets_that_fit_are_refused_unless_one_is_hidden():
    with pytest.raises(LoadError, match='the worksheets "new" and "old" both have the columns'):
        read(workbook(new=TABLE[:2], old=TABLE))
    assert texts(workbook(lambda book: book.worksheets()[1].hide(), new=TABLE[:2], old=TABLE)) == [["small", "1"]]


def test_a_merged_cell_counts_in_every_row_that_it_covers():
    def merge(book):
        (worksheet,) = book.worksheets()
        worksheet.merge_range("A1:B1", "Our rates")
        worksheet.merge_range("A3:A4", "small")
        worksheet.merge_range("A6:B6", "Note: in crowns")

    data = workbook(merge, rates=[[], ["size", "rate"], [None, 1], [None, 2]])
    assert texts(data) == [["small", "1"], ["small", "2"]]


def test_an_opendocument_file_with_merged_cells():
    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'

    rows = [
        cell("size") + cell("rate"),
        cell("small", 'table:number-rows-spanned="2"') + cell("1"),
        "<table:covered-table-cell/>" + cell("2"),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest/>")
        package.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            + '<table:table table:name="rates">'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert texts(data.getvalue()) == [["small", "1"], ["small", "2"]]


def formula(result):
    return workbook(lambda book: book.worksheets()[0].write_formula("B3", "=B2*7", None, result), rates=TABLE)


def test_a_formula_gives_its_stored_result():
    assert texts(formula(7))[1] == ["large", "7"]


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (formula("#N/A"), "a formula failed here with #N/A .cell B3"),
        (formula(""), "formulas were never calculated"),
        (workbook(rates=TABLE)[:900], "cannot read the workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "cannot read the workbook"),
        (workbook(lambda book: book.worksheets()[0].write("XFD1048576", 1), rates=TABLE), "limit"),
        (workbook(rates=[]), "the file is empty"),
    ],
    ids=["failed formula", "no result", "cut short", "damaged xls", "far cell", "empty"],
)
def test_a_bad_workbook_is_refused(data, complaint):
    with pytest.raises(Error, match=complaint):
        read(data)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(Error, match=r'pip install "\.\[tables\]"'):
        read(workbook(rates=TABLE))


def test_the_older_xls_format():
    """The xlwt library wrote this file. It has a merged title above the header."""
    path = Path(__file__).with_name("boilers.xls")
    sheet = read_sheet(path, path.read_bytes(), lambda text: text == "pressure")
    assert [[cell.text for cell in row] for row in sheet.rows] == [
        ["é", "false", "1.5", "2024-02-01"],
        ["b", "true", "0.5", "2023-12-25"],
    ]
