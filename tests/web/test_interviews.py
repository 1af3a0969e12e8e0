"""Progress, searching, refusals and names, on the page."""

from pathlib import Path

from web.reader import choose, enter, press

QUESTIONS = (Path(__file__).parents[1] / "acceptance" / "questions.kb").read_text("utf-8")
GARDEN = f"""
goal old
entity tree
attribute kind(tree): any of {", ".join(f"k-{letter}" for letter in "abcdefghijklm")}, "Föhre" ask "What is {{tree}}?"
attribute age(tree): number ask "How old is {{tree}}?"
attribute old(tree): yes/no
rule r: if kind is "Föhre" and age > 100 then old
never age > 5000: "No tree is so old."
"""


def test_the_leaders_narrow_and_an_answer_stops_applying(page, site, expect):
    page.goto(site(QUESTIONS))
    expect(page.locator("#progress")).to_contain_text("4 possibilities are in the running.")
    choose(page, "fur")
    expect(page.locator("#progress li")).to_have_count(2)
    choose(page, "Yes")
    press(page, "Change: What covers it?")
    page.get_by_label("scales").first.check()
    press(page, "Save")
    expect(page.locator("#answers")).to_contain_text("This does not apply now")


def test_naming_searching_and_a_refusal(page, site, expect):
    page.goto(site(GARDEN))
    press(page, "Give tree-1 a name")
    page.get_by_label("Give tree-1 a name").fill("Old Tom")
    page.get_by_label("Search the choices").fill("fohre")
    press(page, "Use this name")
    expect(page.locator("#heading")).to_have_text("What is Old Tom?")
    page.get_by_label("Search the choices").fill("fohre")
    expect(page.get_by_role("checkbox")).to_have_count(1)
    choose(page, "Föhre")
    enter(page, "How old is Old Tom?", "9000")
    expect(page.locator("#problem")).to_have_text("No tree is so old.")
