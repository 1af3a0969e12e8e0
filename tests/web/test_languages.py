"""The page and its report, in another language."""

from datetime import date

from babel.dates import format_date
from click.testing import CliRunner

import educe
from educe.cli import main
from sentences import foreign_words

_ALL_TEXT = """() => [
  document.title,
  ...[...document.querySelectorAll("body *:not(noscript)")].flatMap((each) => [
    ...[...each.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.data),
    each.title, each.ariaLabel, each.placeholder,
  ]),
].join(" ")"""


def english_on(page):
    """With what is folded away, and what only a screen reader says."""
    return foreign_words(page.evaluate(_ALL_TEXT).replace(format_date(date.today(), "long", "de"), ""), "de")


def test_a_whole_german_consultation(page, site, expect):
    def go_on(heading):
        assert english_on(page) == set()
        page.get_by_role("button", name="Weiter", exact=True).click()
        expect(page.locator("#heading")).to_contain_text(heading)

    page.goto(site(educe.load("car", language="de")))
    expect(page.locator("html")).to_have_attribute("lang", "de")
    page.get_by_role("checkbox", name="Kein Anspringen").check()
    go_on("Was macht der Motor")
    page.get_by_role("radio", name="Schnelles Klicken").check()
    go_on("War ein Licht")
    page.get_by_text("Warum diese Frage?").click()
    expect(page.locator(".explanation")).to_contain_text("Sie haben angegeben")
    page.get_by_role("radio", name="Ja").check()
    go_on("Wie alt")
    for typed, problem in (("", "Geben Sie eine Antwort ein"), ("1.500", "1500 oder 1,500"), ("99", "nicht 99 sein")):
        page.locator(".entry input").fill(typed)
        go_on("Wie alt")
        expect(page.locator("#problem")).to_contain_text(problem)
    page.locator(".entry input").fill("2,125")
    go_on("Batteriepole")
    page.get_by_role("button", name="Ändern: Wie alt").click()
    expect(page.locator(".entry input")).to_have_value("2,125")
    page.get_by_role("button", name="Speichern").click()
    expect(page.locator("#heading")).to_contain_text("Batteriepole")
    page.get_by_role("button", name="Ich weiß es nicht").click()
    expect(page.locator("#heading")).to_have_text("Ergebnisse")
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    expect(page.locator("#volunteer select")).to_be_visible()
    expect(page.locator("#proofs")).to_contain_text("Grund: Zu wenig Spannung")
    expect(page.get_by_text("Wird ermittelt")).to_have_count(0)
    expect(page.locator("#answers")).to_contain_text("2,125 Jahre")
    assert english_on(page) == set()


def test_a_german_report_as_a_file(browser, tmp_path, expect):
    facts = "complaint = [wont-start], starter is rapid-clicks, battery-age = 6.5"
    CliRunner().invoke(main, ["run", "car", "--language", "de", "--tell", facts, "--report", tmp_path / "r.html"])
    with browser.new_page() as page:
        page.goto((tmp_path / "r.html").as_uri())
        expect(page.locator("#proofs")).to_contain_text("6,5 Jahre")
        assert english_on(page) == set()


def test_a_translation_stays_text(page, site, expect, tmp_path):
    nasty = "</script><b>{title}[[Resume]]</b>"
    (tmp_path / "a.kb").write_text('title "T"\nattribute a: yes/no ask "A?"\nrule r: if a then b')
    own = "".join(f'msgctxt "educe"\nmsgid "{text}"\nmsgstr "</script><b>x</b>"\n' for text in ("Continue", "Download"))
    (tmp_path / "a.de.po").write_text(f'msgid "T"\nmsgstr "{nasty}"\n{own}')
    page.goto(site(educe.load(tmp_path / "a.kb", language="de")))
    expect(page.get_by_role("button", name="</script><b>x</b>")).to_have_count(2)
    expect(page.locator("h1")).to_have_text(nasty)
