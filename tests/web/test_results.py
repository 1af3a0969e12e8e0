"""How the page, its printed report and the report's file show results."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import educe
from educe.cli.commands import main
from web.reader import NOTATION, choose, press, resume

MARKUP = "</script><!--<script><img src=x onerror=alert(1)> {title} \\1"


@pytest.fixture
def results(page, site):
    """Opens the results for some facts. Whatever else is asked is not known."""

    def show(kb, facts):
        consultation = (educe.loads(kb) if "\n" in kb else educe.load(kb)).consult()
        consultation.give(facts)
        while question := consultation.question():
            consultation.answer(False if question.type == "entity" else None)
        page.goto(site(consultation.kb))
        resume(page, consultation)
        page.wait_for_selector("#proofs .card", state="attached")

    return show


def start_printing(page):
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")


def test_the_other_wording_is_one_click_away(page, results, expect):
    results('attribute wet: yes/no means "the road is wet"\nrule r7: if wet then slippery cf 0.8', "wet")
    expect(page.locator(".strength")).to_have_text("very likely")
    page.get_by_text("How?").click()
    expect(page.locator(".ranked")).to_contain_text("the road is wet")
    expect(page.locator("main")).not_to_contain_text("r7")
    press(page, "Author’s wording")
    expect(page.locator(".ranked").get_by_text("by rule r7")).to_be_visible()
    page.reload()
    expect(page.locator(".strength")).to_have_text("certainty 0.8")


def test_urgent_advice_and_the_search_for_why_not(page, results, expect):
    results("heating", "danger is smell-of-gas")
    expect(page.locator("#view .card").first).to_have_class("card advice urgent")
    expect(page.locator(".urgent")).to_contain_text("0800 111 999")
    expect(page.locator(".why-not summary")).to_have_count(0)  # nothing else came near
    page.get_by_label("Search all").fill("TAP mixer")
    page.locator(".why-not").get_by_text("a faulty mixer tap").click()
    expect(page.locator(".why-not")).to_contain_text("It was not concluded that")
    assert not NOTATION.findall(page.locator("main").text_content())


def test_the_next_check_is_answered_there(page, results, expect):
    results("adder", "a, not b, carry-in, sum, not carry")
    page.get_by_role("group", name="Is the output of xor1 high?").get_by_role("button", name="No").click()
    expect(page.locator(".given").last).to_have_text("no")
    # With inputs of 1 and 0, a working xor1 would be high.
    expect(page.locator(".explanations p")).to_have_count(1)
    expect(page.locator(".explanations")).to_contain_text("gate xor1 is not working")
    press(page, "Back")
    expect(page.locator(".next")).to_contain_text("Is the output of xor1 high?")


def test_a_check_between_causes(page, results, expect):
    kb = """attribute level: number ask "How deep is it?"
        attribute damp: yes/no
        rule deep: if level > 2 then flooded
        cause drip prior 0.1 explains damp
        cause burst prior 0.1 explains damp, flooded 0.9
        goal causes"""
    results(kb, "damp")
    press(page, "Answer this")
    page.get_by_role("textbox", name="How deep is it?").fill("3")
    press(page, "Save")
    expect(page.locator(".explanations")).to_contain_text("burst")
    expect(page.locator(".next")).to_have_count(0)


def test_a_fact_with_no_question_is_worded_and_can_be_removed(page, results, expect):
    results("entity room\nattribute area(room): number\nrule a: if area > 9 then big", "room(hall), area(hall) = 12")
    expect(page.locator(".asked")).to_have_text(["hall is a room", "The area of hall"], ignore_case=True)
    page.get_by_role("button", name="Remove").click()
    expect(page.locator(".asked")).to_have_count(0)


def test_a_conflict_names_the_answers(page, site, expect):
    page.goto(site('attribute up: yes/no ask "Up?"\nrule a: if up then on\nnever on and up\ngoal on'))
    choose(page, "Yes")
    expect(page.locator("#notices")).to_contain_text("It rests on these answers.Up? yes")
    assert "never on" not in page.locator("#notices").inner_text()


def test_urgent_advice_is_above_a_conflict_and_a_long_series_is_printed(page, results, expect):
    readings = ", ".join(map(str, range(30)))
    results('attribute s: series of number\nnever last(s) > 9\nadvice urgent if known s: "Run."', f"s = [{readings}]")
    expect(page.locator("#stage .card h2").first).to_have_text("Urgent")
    start_printing(page)
    assert readings in page.locator("#answers").inner_text()


def test_the_printed_report_has_what_is_open_and_cuts_nothing(page, results, expect):
    rules = [f"rule r{n}: if p{n} then p{n + 1}" for n in range(14)] + [
        f"rule w{n}: if p0 then q{n}" for n in range(210)
    ]
    goals = ", ".join(f"q{n}" for n in range(210))
    results(
        "\n".join(["attribute p0: yes/no", *rules, "rule no: if not p0 then other", f"goal p14, other, {goals}"]), "p0"
    )
    page.locator(".why-not summary").click()
    expect(page.locator(".why-not .tree").first).to_be_visible()
    start_printing(page)
    expect(page.locator(".why-not").get_by_text("It was not concluded")).to_be_visible()
    expect(page.locator(".claim:visible")).to_have_count(211)
    proofs = page.locator("#proofs").inner_text()
    assert all(f"“{name}”" in proofs for name in ("p1", "p7", "q99", "q209")) and " more" not in proofs


def test_the_report_as_a_file(browser, expect, tmp_path):
    kb, report = tmp_path / "a.kb", tmp_path / "a.html"
    kb.write_text("""title "</title><script>alert(2)</script>"
        attribute name: text
        attribute x: number 0..9 "m" term low falling(0, 9)
        rule r7: if x is low then shallow
        goal shallow
        advice urgent if shallow: "Hello {name}"
    """)
    (facts := tmp_path / "a.json").write_text(json.dumps({"name": MARKUP, "x": 3}))
    assert CliRunner().invoke(main, ["run", str(kb), "--facts", str(facts), "--report", str(report)]).exit_code == 0
    for scripts in (False, True):
        with browser.new_context(offline=True, java_script_enabled=scripts) as context:
            page, faults = context.new_page(), []
            page.on("console", lambda message, faults=faults: faults.append(message.text))
            page.on(
                "request", lambda each, faults=faults: each.url[:5] in ("file:", "data:") or faults.append(each.url)
            )
            page.goto(report.as_uri())
            if scripts:
                expect(page.locator(".urgent")).to_contain_text(f"Hello {MARKUP}")
                expect(page.get_by_role("img")).to_be_visible()
                press(page, "Author’s wording")
                expect(page.locator("#proofs").get_by_text("by rule r7").first).to_be_visible()
            else:
                assert f"Hello {MARKUP}" in page.inner_text("pre")
            assert (page.locator("img, body script").count(), faults) == (0, [])


def test_the_file_needs_no_server_and_replaces_nothing_else(tmp_path):
    script = "import sys; sys.modules.update(starlette=None, uvicorn=None, psutil=None); import educe.__main__"
    command = [sys.executable, "-c", script, "run", "adder", "--report"]
    assert subprocess.run([*command, tmp_path / "a.html"], capture_output=True).returncode == 0
    assert b"Full adder diagnosis" in (tmp_path / "a.html").read_bytes()
    refused = CliRunner().invoke(main, ["run", "adder", "--report", str(tmp_path / "a.kb")])
    assert refused.exit_code == 2 and "must end in .html" in refused.output
    assert [each.name for each in tmp_path.iterdir()] == ["a.html"]


def test_more_ways_to_settle_a_tie_are_one_click_away(page, results, expect):
    rules = (f"rule a{i}: if x unless q{i} then p{i} rule b{i}: if x unless p{i} then q{i}\n" for i in range(5))
    results("attribute x: yes/no goal x, p0\n" + "".join(rules), "x")
    ways = page.locator(".card", has_text="The consistent ways").locator("ol > li")
    expect(ways).to_have_count(20)
    press(page, "Show more")
    expect(ways).to_have_count(2**5)
    expect(page.get_by_text("Show more")).to_have_count(0)
