"""The page, in Chromium. Elements are found by role and label, as a screen reader finds them."""

import json
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.routing import Mount

import educe
from web.reader import NOTATION, choose, enter, press, resume

ACCEPTANCE = Path(__file__).parents[1] / "acceptance"
MARKUP = "<img src=x onerror=alert(1)></title><script>alert(2)</script>"


def test_a_whole_consultation(page, site, every_type, expect, tmp_path):
    page.goto(site(every_type))
    page.wait_for_selector("#heading")
    press(page, "Author’s wording")
    expect(page.get_by_text("Look through the window.")).to_be_visible()
    page.get_by_text("Why do you ask?").click()
    expect(page.get_by_text('by rule a "A flame is good"')).to_be_visible()
    page.get_by_text("I’m not completely sure").click()
    page.get_by_label("How sure are you?").fill("80")
    choose(page, "Yes")
    page.get_by_text("I’m not completely sure").click()
    page.get_by_label("Give each choice its own certainty").check()
    page.get_by_role("spinbutton", name="red").fill("50")
    page.get_by_role("spinbutton", name="sky blue").fill("30")
    press(page, "Continue")
    choose(page, "medium")
    press(page, "I don’t know")
    enter(page, "What is the pressure?", "9")
    expect(page.locator("#problem")).to_contain_text("It takes a number from 0 to 4 (bar)")
    enter(page, "What is the pressure?", "2,5")
    enter(page, "When was it fitted?", "2020-02-03")
    enter(page, "Who made it?", "unknown")
    enter(page, "How hot was it?", "70,5\n?\n80\n")
    page.get_by_label("Yes").check()
    page.get_by_label("A name for this pet").fill("Rex")
    press(page, "Continue")
    enter(page, "How old is Rex?", "3")
    choose(page, "No")

    expect(page.locator(".claim")).to_have_text(["The verdict is fine", "The verdict is worn"])
    expect(page.locator(".strength")).to_have_text(["certainty 0.4"] * 2)  # 0.8 x 0.5, and 0.5 x 0.8
    expect(page.locator(".advice")).to_contain_text("Leave it on.Assuming that")
    page.get_by_text("How?").first.click()
    expect(page.locator(".ranked").get_by_text("0.8 x 0.5 = 0.4")).to_be_visible()
    page.locator(".why-not").get_by_text("The verdict is broken").click()
    expect(page.get_by_text("rule d needs that signs is leak, which is unknown")).to_be_visible()

    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.suggested_filename == "every-type.json"
    assert [fact.statement for fact in every_type.resume(download.value.path()).facts()][1:] == [
        *("lit cf 0.8", 'colour is red cf 0.5, colour is "sky blue" cf 0.3', "size is medium", "unknown signs"),
        *("pressure = 2.5", "fitted = 2020-02-03", 'maker is "unknown"', "heat = [70.5, unknown, 80]"),
        *("pet(Rex)", "age(Rex) = 3"),
    ]

    before = page.locator(".given").all_inner_texts()
    for question in ("Is it lit?", "What colour is it?", "When was it fitted?", "How hot was it?"):
        press(page, f"Change: {question}")
        press(page, "Save")
    assert page.locator(".given").all_inner_texts() == before
    press(page, "Change: What have you noticed?")
    page.get_by_label("None of these").check()
    press(page, "Save")
    expect(page.locator(".given").nth(4)).to_have_text("none")
    press(page, "Change: What have you noticed?")
    expect(page.get_by_label("None of these")).to_be_checked()
    page.get_by_label("leak", exact=True).check()
    expect(page.get_by_label("None of these")).not_to_be_checked()
    press(page, "Save")
    expect(page.locator(".claim").first).to_have_text("The verdict is broken")
    press(page, "Remove: Have you a pet?")
    expect(page.locator("#answers")).not_to_contain_text("Rex")

    page.emulate_media(media="print")
    expect(page.locator("#proofs").get_by_text("0.8 x 0.5 = 0.4")).to_be_visible()
    expect(page.locator("#answers").get_by_text("2.5 bar")).to_be_visible()
    expect(page.get_by_role("button")).to_have_count(0)


def test_by_keyboard_under_a_prefix_and_through_a_reload(page, site, every_type, expect):
    page.goto(site(every_type, lambda app: Starlette(routes=[Mount("/a/b", app)])) + "a/b")
    page.get_by_label("Yes").focus()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="What colour is it?")).to_be_focused()
    for key in ("Tab", "ArrowDown"):
        page.keyboard.press(key)
    page.reload()
    expect(page.get_by_label("green", exact=True)).to_be_checked()
    expect(page.locator(".given").last).to_have_text("no")
    press(page, "See the results so far")
    expect(page.get_by_role("heading", name="Results so far")).to_be_focused()
    press(page, "Go on with the questions")
    press(page, "Start again")
    press(page, "Continue")
    expect(page.get_by_role("alert").last).to_contain_text("Choose an answer")

    page.route("**/api/consult", lambda route: route.abort(), times=1)
    choose(page, "Yes")
    expect(page.locator("#problem")).to_contain_text("The server did not answer")
    press(page, "Continue")
    expect(page.locator(".given").last).to_have_text("yes")
    press(page, "Start again")
    expect(page.locator(".given")).to_have_count(1)  # today


def test_markup_stays_text(page, site, expect):
    page.goto(
        site(f"""title "{MARKUP}"
            attribute name: text ask "{MARKUP}" help "{MARKUP}"
            attribute x: number 0..9 "{MARKUP}" term low falling(0, 9)
            fact x = 3
            advice if known name and x is low: "Hello {{name}}"
        """)
    )
    page.get_by_role("textbox").fill(MARKUP)
    press(page, "Continue")
    expect(page).to_have_title(MARKUP)
    expect(page.locator(".advice")).to_contain_text(f"Hello {MARKUP}")
    expect(page.get_by_role("img")).to_contain_text(MARKUP)
    expect(page.get_by_role("img")).to_have_accessible_name(
        f"Chart of how well each word fits by x ({MARKUP}). It is 3 {MARKUP}. That is partly low."
    )
    expect(page.locator("img, body script")).to_have_count(0)
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.suggested_filename == "img-src-x-onerror-alert-1-title-script-alert-2-script.json"


def test_conflicts_ties_actions_and_added_facts(page, site, expect):
    page.goto(
        site("""goal on, dove
            attribute up: yes/no ask "Up?"
            attribute down: yes/no ask "Down?"
            attribute stock(item): number
            rule a: if up then on
            rule b: if down then not on
            rule c: if up unless hawk then dove
            rule d: if up unless dove then hawk
            action order: when stock(?i) > 1 do say "{stock(?i)} of {?i}"
        """)
    )
    choose(page, "Yes")
    choose(page, "Yes")
    expect(page.get_by_role("status")).to_contain_text("Conflict")
    expect(page.locator(".warning ol li")).to_contain_text(["dove", "hawk"])
    press(page, "Change this side of the conflict: Down?")
    page.get_by_label("No", exact=True).check()
    press(page, "Save")
    expect(page.get_by_role("heading", name="Conflict")).to_have_count(0)

    page.get_by_text("Add a fact that was not asked for").click()
    page.get_by_label("What is it about?").select_option("stock")
    page.get_by_label("Which item?").fill('3" nail')
    press(page, "Give it")
    page.get_by_role("textbox", name='What is the stock of 3" nail?').fill("900719925474099")
    press(page, "Save")
    expect(page.locator("#notices")).to_contain_text('of 3" nail')
    with page.expect_download() as download:
        press(page, "Download")
    assert "900719925474099" in Path(download.value.path()).read_text()


def test_resuming_a_network_on_a_dark_phone(page, site, expect):
    page.set_viewport_size({"width": 320, "height": 600})
    page.emulate_media(color_scheme="dark")
    page.goto(site(kb := educe.load(ACCEPTANCE / "network.kb")))
    resume(page, b"[1]")
    expect(page.locator("#alert")).to_contain_text("Could not resume from case.json")
    old = educe.loads("".join(f"attribute {name}: yes/no\n" for name in ("john", "mary", "quake-reported", "gone")))
    saved = old.consult({"john": True, "mary": True, "quake-reported": None, "gone": True}).to_dict()
    resume(page, json.dumps(saved | {"adviser": kb.consult().to_dict()["adviser"]}).encode())
    expect(page.locator("#notices")).to_contain_text("“gone” was yes, but the adviser no longer asks that")
    burglary = page.get_by_role("table", name="burglary").get_by_role("row", name="yes")
    expect(burglary.get_by_role("cell")).to_have_text(["0.1%", "28%"])  # Russell and Norvig's
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_model_that_took_no_part_is_folded_away(page, site, expect):
    page.goto(
        site("""attribute gas: yes/no ask "Gas?"
            network odds "How the coin falls": node coin: heads 0.5, tails 0.5
            cause leak explains drip
            attribute drip: yes/no
            advice if gas: "Leave now."
            advice if not gas: "Bet at {probability(odds.coin is heads)}."
        """)
    )
    choose(page, "Yes")
    expect(page.get_by_text("took no part")).to_be_visible()
    expect(page.locator("#view").get_by_role("heading")).to_have_text(["Results", "Advice", "Conclusions", "Why not…"])
    press(page, "Back")
    choose(page, "No")
    expect(page.get_by_text("How the coin falls")).to_be_visible()


def test_a_deep_proof_is_fetched_as_it_unfolds(page, site, expect):
    page.goto(site("fact p0\n" + "".join(f"rule r{n}: if p{n} then p{n + 1}\n" for n in range(11))))
    page.wait_for_selector("#heading")
    press(page, "Author’s wording")
    for text in ("How?", *(each for n in range(9, 0, -1) for each in (f"by rule r{n}", f"p{n}"))):
        page.locator(".ranked details:not([open]) > summary:visible", has_text=text).click()
    expect(page.locator(".ranked").get_by_text("p0: stated at")).to_be_visible()


@pytest.mark.parametrize(
    "name, facts, text",
    [
        ("machine", "machine(m), vibration(m) = [2, unknown, 5], probe(m) = [60, 62, 65]", "with hindsight"),
        ("airport", "traffic is light", "Expected utility"),
        ("home-network", "complaint is no-internet", "Less likely explanations"),
        ("adder", "a, not b, carry-in, sum, not carry", "Assumptions that cannot all hold"),
    ],
    ids=lambda each: each.split()[0][:12],
)
def test_each_kind_of_model_is_shown(page, site, expect, name, facts, text):
    consultation = educe.load(name).consult()
    consultation.give(facts)
    while question := consultation.question():
        consultation.answer(False if question.type == "entity" else None)
    page.goto(site(consultation.kb))
    resume(page, consultation)
    page.wait_for_selector(".lead")
    assert not NOTATION.findall(page.locator("main").text_content())
    press(page, "Author’s wording")
    expect(page.locator("#view").get_by_text(text).first).to_be_visible()


def test_wordings_headings_and_one_list_of_assumptions(page, site, expect):
    kb = """
    attribute noise: one of hum, tick ask "What do you hear?" means hum "humming"
    attribute new: yes/no attribute oiled: yes/no
    attribute fault: any of pump, pipes means "the causes" means pump "a worn pump"
    rule worn: if noise is hum unless new unless oiled then fault is pump
    advice if fault is pump: "Change it."
    goal fault
    """
    page.goto(site(kb))
    choose(page, "Humming")
    expect(page.get_by_role("heading", name="The causes")).to_be_visible()
    expect(page.get_by_text("A worn pump", exact=True)).to_be_visible()
    expect(page.get_by_text("Rests on assumptions 1, 2, below.")).to_have_count(2)
    expect(page.get_by_text("“oiled” does not hold.", exact=True)).to_have_count(1)
    expect(page.locator("#answer-list")).to_contain_text("humming")
