"""Large bases are checked in full, and their warnings are capped."""

import educe
from educe.authoring.lint import index

NUMBERS = 'attribute x: number 0..49 ask "?" attribute y: number 0..39 ask "?"\n'


def messages(text):
    return [each.message for each in educe.loads(text).warnings()]


def test_one_fault_of_each_kind_is_found_among_2000_rows():
    rows = [f"{x}, {y} -> {x + y}" for x in range(50) for y in range(40) if (x, y) != (31, 7)]
    gap, overlap = messages(f"{NUMBERS} table t given x, y then z:\n" + "\n".join([*rows, "12, 30 -> 0"]))
    assert gap.endswith("x = 31, y = 7") and overlap.endswith("x = 12, y = 30")


def test_warnings_about_one_table_are_capped():
    rows = (f"{x}..{x + 1} -> {x}" for x in range(49))
    found = messages(f"{NUMBERS} table t given x then z:\n" + "\n".join(rows))
    assert len(found) == 6 and found[-1].startswith("43 more warnings about overlapping rows in this table")


def test_a_long_chain_is_followed_to_its_end():
    rules = (f"rule r{n}: if c{n - 1} then c{n}" for n in range(1, 2000))
    found = messages(f"{NUMBERS} rule r0: if x > 50 then c0\n" + "\n".join(rules))
    assert len(found) == 101 and found[-1].startswith("1,900 more warnings about rules that never fire")


def test_a_check_that_stops_early_says_so(monkeypatch):
    rules = (f"rule a{n}: if x = {n} then c{n} rule b{n}: if c{n} then z = {n}" for n in range(30))
    text = NUMBERS + "\n".join(rules)
    assert messages(text) == []
    monkeypatch.setattr(index, "MAX_PAIRS", 10)
    (message,) = messages(text)
    assert message.startswith("the check for conflicts reached its limit at rule b")
