"""Dates on the page, in Chromium."""

import educe
from web.reader import enter


def test_a_datetime_has_a_picker_and_a_date_is_held_to_its_range(page, site, expect):
    kb = educe.loads("""goal late
        attribute born: date 1900-01-01..today ask "When were you born?"
        attribute paid: datetime ask "When did you pay?"
        rule r: if known born and paid > 2024-03-01T09:00 then late
        advice if late: "You were {hours(2024-03-01T09:00, paid)} hours late." """)
    page.goto(site(kb))
    enter(page, "When were you born?", "2983-01-01")
    expect(page.locator("#problem")).to_contain_text("from 1900-01-01 to today")
    enter(page, "When were you born?", "1983-01-01")
    expect(page.locator("input[type=datetime-local]")).to_be_visible()
    enter(page, "When did you pay?", "2024-03-01T17:30")
    expect(page.get_by_text("You were 8.5 hours late.").first).to_be_visible()


def test_facts_are_held_to_the_clients_today(api):
    client = api("attribute born: date 1900-01-01..today\ndefine age = years(born, today)")
    born = {"born": "2990-01-01"}
    assert client.call("results", facts=born, today="2991-01-01")["conclusions"][0]["value"] == 1
    told = client.call("results", facts=born | {"today": "2995-01-01"}, today="2991-01-01")
    assert told["conclusions"][0]["value"] == 5
    assert "today is 2989-01-01" in client.post("/api/results", json={"facts": born, "today": "2989-01-01"}).text
