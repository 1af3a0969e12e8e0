"""A case with its instances, as nested facts and as a second table."""

import json

import pytest

import educe
from educe.web.calls import perform
from web.reader import resume

KB = """
goal total
entity member
attribute savings: number
attribute age(member): number 0..120
attribute pay(member): number default 0
define total = savings + sum(pay(?m) where member(?m) and age(?m) >= 18)
"""
NESTED = {"savings": 900, "member": [{"age": 40, "pay": 800.5}, {"age": 7}]}
KEYED = {"home": 7, "savings": 900}


@pytest.mark.parametrize(
    "fields",
    [
        {"facts": NESTED},
        {"facts": KEYED, "instances": {"member": [{"home": "7", "age": 40, "pay": 800.5}, {"home": 7.0, "age": 7}]}},
        {"facts": KEYED, "instances": {"member": "Home;Member;Age;Age cf;Pay\r\n7;Ann;40;0,9;800,5\r\n7;Bo;7;;\r\n"}},
    ],
)
def test_each_way_gives_the_same(api, fields):
    assert api(educe.loads(KB)).call("results", show=["total"], **fields)["shown"] == {"total": 1700.5}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("home,age\n7,1\n007,2\n", "row 2 of member has home 007"),
        ("member,age\nann,1\nAnn,2\n", "member number 2 has the name"),
        ("age\n200\n", "member number 1: age cannot be 200"),
        ("age,age\n1,2\n", "two columns"),
        (3, "must be CSV text"),
    ],
)
def test_a_bad_table_is_placed(table, message):
    with pytest.raises(educe.Error, match=message):
        perform(
            educe.loads(KB), "results", {"facts": KEYED if "home" in str(table) else {}, "instances": {"member": table}}
        )


def test_the_page_opens_a_file_of_facts(page, site, expect):
    page.goto(site(educe.loads(KB)))
    page.on("dialog", lambda dialog: dialog.accept())
    resume(page, json.dumps(NESTED).encode())
    expect(page.locator("main")).to_contain_text("700.5")
