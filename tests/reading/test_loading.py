"""Tables and facts from files, through the whole loader."""

from datetime import date

import pytest
import xlsxwriter

import educe

RATES = """
attribute kind: one of house, town-flat
attribute rent: number
table rates from "{}" given kind, rent from "Monthly Rent" then rate
"""
MEMBERS = """
entity member
attribute born(member): date
attribute pay(member): number
fact from "{}"
"""


def load(folder, text, content):
    name = "data.csv" if isinstance(content, str) else "data.xlsx"
    if isinstance(content, str):
        (folder / name).write_text(content, encoding="utf-8")
    else:
        with xlsxwriter.Workbook(folder / name, {"default_date_format": "d mmm yy"}) as book:
            worksheet = book.add_worksheet()
            for line, row in enumerate(content):
                worksheet.write_row(line, 0, row)
    (folder / "base.kb").write_text(text.format(name))
    return educe.load(folder / "base.kb")


@pytest.mark.parametrize(
    "content",
    [
        "kind,Monthly Rent,rate\nhouse,0..999.5,1250.5\nhouse,>= 1000,2000\ntown-flat,any,-20\n",
        "Sätze\n\nKIND;monthly_rent;Rate\nHouse;0..999,5;1.250,5\n;;\nHouse;≥ 1.000;2.000\nTown flat;any;−20\n",
        'rate\tMonthly Rent\tkind\n1,250.50\t0..999.5\thouse\n2,000\t">= 1,000"\thouse\n(20)\t*\ttown_flat\n',
        [
            ["Our rates"],
            ["kind", "Monthly Rent", "rate"],
            ["house", "0..999.5", 1250.5],
            ["house", ">= 1000", 2000],
            ["town-flat", "any", -20],
        ],
    ],
    ids=["clean", "german", "accounts", "workbook"],
)
def test_a_table_decides_alike_however_it_was_saved(tmp_path, content):
    kb = load(tmp_path, RATES, content)
    cases = [("house", 999.5), ("house", 1000), ("town-flat", 5)]
    assert [kb.consult({"kind": k, "rent": r}).value("rate") for k, r in cases] == [1250.5, 2000, -20]


@pytest.mark.parametrize(
    "content",
    [
        "member,born,pay\nann,1988-11-02,1479.5\nbo,2006-04-20,\n",
        "sep=;\nMember;Born;Pay\nann;02/11/1988;1 479,50\nbo;20/04/2006;n/a\n",
        'member,born,pay\nann,11/2/1988,"1,479.50"\nbo,4/20/2006\n\nSource: the register\n',
        [["member", "born", "pay"], ["ann", date(1988, 11, 2), 1479.5], ["bo", "20 Apr 2006"]],
    ],
    ids=["clean", "french", "american", "workbook"],
)
def test_facts_read_alike_however_they_were_saved(tmp_path, content):
    consultation = load(tmp_path, MEMBERS, content).consult()
    assert sorted(consultation.rows("born")) == [("ann", date(1988, 11, 2)), ("bo", date(2006, 4, 20))]
    assert consultation.rows("pay") == [("ann", 1479.5)]


def test_an_ambiguous_cell_is_cited(tmp_path):
    with pytest.raises(educe.Error, match=r'data.csv:2:5: 02/11/1988 could be .*cell B2, under "born"'):
        load(tmp_path, MEMBERS, "member,born,pay\nann,02/11/1988,1\n")
