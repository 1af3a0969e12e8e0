"""An answer that is too weak to count is pointed out as it is given, by each front end."""

import json

from click.testing import CliRunner

from educe.cli import main
from web.reader import choose

TWO = """
    goal mop
    attribute wet: yes/no ask "Wet?" means "the floor is wet"
    attribute shut: yes/no closed ask "Shut?" means "the shop is shut"
    rule r: if wet or not shut then mop
"""


def test_on_the_page(page, site, expect):
    page.goto(site(TWO))
    page.get_by_text("I’m not completely sure").click()
    page.get_by_label("How sure are you?").fill("20")
    choose(page, "Yes")
    expect(page.get_by_text("Shut?", exact=True)).to_be_visible()
    expect(page.locator("#notices")).to_contain_text("the floor is wet")


def test_at_the_command_line(tmp_path):
    (kb := tmp_path / "two.kb").write_text(TWO)
    before, _, _ = CliRunner().invoke(main, [str(kb)], input="yes 0.2\n").stdout.partition("Shut?")
    assert "The answer that the floor is wet (cf 0.2) is too weak to count" in before

    found = json.loads(CliRunner().invoke(main, ["run", str(kb), "--tell", "wet cf 0.2", "--json"]).stdout)
    assert "too weak to count" in found["remarks"][0]
    assert found["conclusions"][0]["assuming"] == ["the shop is not shut"]

    (cases := tmp_path / "cases.csv").write_text("wet,wet cf,shut\nyes,0.2,\nyes,1,\n")
    said = CliRunner().invoke(main, ["batch", str(kb), str(cases), "-o", str(out := tmp_path / "out.csv")]).stdout
    assert "Answers are too weak to count in 1 row" in said
    assert [line.split(",")[5:] for line in out.read_text().splitlines()] == [
        ["assuming", "remarks", "error"],
        ["the shop is not shut", "too weak to count: wet", ""],
        ["", "", ""],
    ]
