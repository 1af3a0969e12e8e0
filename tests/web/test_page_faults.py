"""The page when things go wrong, or a reader goes back: nothing is lost, and nothing is answered unseen."""

import json
from datetime import date

import pytest

import educe
from educe.web import application
from web.reader import choose, enter, press, resume

TWO = """
title "Lamps"
attribute watts: number ask "How many watts?"
attribute hours: number ask "How many hours?"
attribute wet: yes/no ask "Is it wet?"
attribute vat: number
fact vat = 20
rule a: if watts > 1 then costly cf 0.5
rule b: if hours > vat then costly cf 0.5
rule c: if wet then costly cf 0.5
"""
WATTS, HOURS = "How many watts?", "How many hours?"


@pytest.fixture
def asks(page, expect):
    return lambda text: expect(page.locator("#heading")).to_have_text(text)


@pytest.fixture
def given(page, expect):
    return lambda *answers: expect(page.locator(".given")).to_have_text(list(answers))


def add_a_fact(page, label):
    page.get_by_text("Add a fact that was not asked for").click()
    page.get_by_label("What is it about?").select_option(label=label)


def test_an_answer_is_not_put_to_another_question_after_an_edit(page, site, expect, asks, given):
    apps = []

    def restartable(first):
        apps.append(first)

        async def latest(scope, receive, send):
            await apps[-1](scope, receive, send)

        return latest

    page.goto(site(TWO, restartable))
    asks(WATTS)
    apps.append(application(educe.loads(TWO.replace("watts > 1", "hours > 1")), workers=0))
    enter(page, WATTS, "60")
    expect(page.locator("#notices")).to_contain_text("was not recorded")
    asks(HOURS)
    given()


def test_a_double_click_answers_one_question(page, site, asks, given):
    page.goto(site(TWO))
    page.get_by_role("button", name="I don’t know").click()
    asks(HOURS)
    page.get_by_role("button", name="I don’t know").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    enter(page, HOURS, "3")
    given("unknown", "3")


@pytest.mark.parametrize(
    "reply, said",
    [
        (None, "The server did not answer."),
        ({"status": 502, "json": {"message": "Bad gateway"}}, "gave error 502"),
        ({"status": 504, "json": {"error": {"reason": "late"}, "code": 7}}, "gave error 504"),
        ({"status": 200, "json": {"login": "needed"}}, "replied instead"),
    ],
)
def test_a_failure_on_the_way_is_said_and_blames_no_field(page, site, expect, given, reply, said):
    page.goto(site(TWO))
    enter(page, WATTS, "many")
    expect(page.locator("[aria-invalid]")).to_have_count(1)
    page.route("**/api/consult", lambda route: route.fulfill(**reply) if reply else route.abort(), times=1)
    enter(page, WATTS, "60")
    expect(page.locator("#problem")).to_contain_text(said)
    expect(page.locator("[aria-invalid]")).to_have_count(0)
    press(page, "Continue")
    given("60")


def test_a_server_that_hangs(page, site, expect, given):
    page.clock.install()
    page.goto(site(TWO))
    page.get_by_role("textbox").fill("60")
    held = []
    page.route("**/api/consult", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/consult"):
        page.keyboard.press("Enter")
    page.clock.run_for(4_000)
    expect(page.get_by_text("Still waiting")).to_be_visible()
    page.clock.run_for(65_000)
    expect(page.locator("#problem")).to_contain_text("did not answer within 65 seconds")
    expect(page.locator("[aria-invalid], #waiting p")).to_have_count(0)
    press(page, "Continue")
    given("60")


def test_the_results_so_far_keep_an_unsent_answer(page, site, expect):
    page.goto(site(TWO))
    enter(page, WATTS, "60")
    page.get_by_role("textbox").fill("12")
    press(page, "See the results so far")
    expect(page.locator("#notices")).to_contain_text("is kept, but does not count")
    press(page, "Go on with the questions")
    expect(page.get_by_role("textbox")).to_have_value("12")


def test_print_report_recovers(page, site, expect):
    page.add_init_script("window.print = () => (window.printed = document.getElementById('proofs').textContent)")
    page.goto(site(TWO))
    enter(page, WATTS, "60")
    page.route("**/api/how", lambda route: route.abort())
    press(page, "See the results so far")
    press(page, "Print report")
    expect(page.get_by_text("so it was not printed")).to_be_visible()
    assert page.evaluate("window.printed") is None
    page.unroute("**/api/how")
    press(page, "Print report")
    printed = page.wait_for_function("() => window.printed").json_value()
    assert "60" in printed and "did not answer" not in printed


def test_adding_a_fact_offers_questions_and_instances(page, site, expect, given):
    page.goto(
        site("""goal busy
            entity member ask first "Anyone?" ask "Anyone else?"
            attribute wage(member): number ask "What does {member} earn?"
            attribute age(member): number ask "How old is {member}?"
            attribute zone: number means "a zone"
            rule r: if age > zone then busy
        """)
    )
    page.get_by_label("Yes").check()
    page.get_by_label("A name for this member").fill("Ann Lee")
    press(page, "Continue")
    add_a_fact(page, "What does the member earn?")
    offered = ["A zone", "Another member", "How old is the member?", "What does the member earn?"]
    expect(page.get_by_label("What is it about?").get_by_role("option")).to_have_text(offered)
    expect(page.get_by_label("Which member?").get_by_role("option")).to_have_text(["Ann Lee"])
    press(page, "Give it")
    page.get_by_role("textbox", name="What does Ann Lee earn?").fill("5")
    press(page, "Save")
    given("yes: Ann Lee", "5")


@pytest.mark.parametrize("browsers", [False, True], ids=["the page's", "the browser's"])
def test_back_undoes_the_last_thing_done(page, site, expect, asks, given, browsers):
    back = page.go_back if browsers else lambda: press(page, "Back")
    page.goto(site(TWO))
    enter(page, WATTS, "60")
    enter(page, HOURS, "3")
    choose(page, "No")
    press(page, f"Change: {WATTS}")
    page.get_by_role("textbox").fill("61")
    press(page, "Save")
    given("61", "3", "no")
    back()
    given("60", "3", "no")
    expect(page.locator("#notices")).to_contain_text("Undid")
    back()
    expect(page.get_by_label("No", exact=True)).to_be_checked()
    page.reload()
    asks("Is it wet?")
    back()
    asks(HOURS)
    expect(page.get_by_role("textbox")).to_have_value("3")
    given("60")


def test_the_browsers_back_closes_a_change_and_at_last_leaves(page, site, asks, given):
    page.goto(site(TWO))
    enter(page, WATTS, "60")
    press(page, f"Change: {WATTS}")
    page.go_back()
    asks(HOURS)
    given("60")
    press(page, "Back")
    page.evaluate("history.back()")
    page.wait_for_url("about:blank")


def test_resume_keeps_the_case_unless_the_file_opens(page, site, expect, given):
    page.goto(site(TWO))
    enter(page, WATTS, "60")
    other = educe.loads('title "Drains"\nattribute blocked: yes/no').consult({"blocked": True})
    for file, cause in [
        (b"", "empty"),
        (b"{}", "not a saved"),
        (b"null", "not a saved"),
        (b"{", "damaged"),
        (other, "Drains"),
    ]:
        resume(page, file)
        expect(page.locator("#alert")).to_contain_text(cause)
    page.reload()
    given("60")


def test_start_again_asks_before_it_discards_a_given_fact(page, site, expect, given):
    asked = []
    page.add_init_script("window.confirm = (text) => void window.asked(text)")
    page.expose_function("asked", lambda text: asked.append(text))
    page.goto(site(TWO))
    resume(page, educe.loads(TWO).consult({"watts": 5}))
    given("5 (given)")
    press(page, "Start again")
    given("5 (given)")
    assert asked == ["Start again, and discard your answers?"]


def test_an_old_date_is_said_and_todays_is_offered(page, site, expect):
    kb = educe.loads('attribute due: date\nfact due = 2020-06-01\nadvice if today < due: "In time."')
    old = kb.consult()
    old.supply_today(date(2020, 3, 1))
    page.goto(site(kb))
    resume(page, json.dumps(old.to_dict()).encode())
    expect(page.get_by_role("heading", name="The date has changed")).to_be_visible()
    expect(page.locator(".dated")).to_contain_text("Report as of 1 March 2020")
    press(page, "Use today’s date")
    expect(page.locator("#view")).not_to_contain_text("In time.")
    expect(page.locator(".dated")).to_contain_text("Report of ")
