"""Each kind of fault is found where it is, and its sound neighbours draw nothing."""

from pathlib import Path

import pytest

import educe

INPUTS = """\
attribute a: yes/no ask "A?"  attribute b: yes/no ask "B?"  attribute c: yes/no ask "C?"
attribute x: number 0..100 ask "X?"  attribute y: number ask "Y?"  attribute day: date ask "Day?"
attribute hue: one of red, green, blue ask "Hue?"  attribute size: one of small < medium < large ask "Size?"
attribute signs: any of cough, rash ask "Signs?"  attribute name: text ask "Name?"
attribute p(thing): yes/no ask "P?"  attribute link(thing, other): yes/no ask "Link?"
attribute t: number 0..40 ask "T?" term cold falling(5, 15) term mild triangle(5, 15, 25) term hot rising(15, 30)
"""
NET = "network n: node ill: yes 0.1, no 0.9 node a given ill: yes -> yes 0.9, no 0.1 no -> yes 0.2, no 0.8 observe a\n"
FAN = "attribute fan: number 0..10 term slow falling(0, 6) term fast rising(4, 10)\n"
ROOMS = 'entity room ask first "Any?" attribute damp(room): yes/no ask "Damp?" attribute mould(room): yes/no\n'
LEVEL = "attribute level: one of low < middling < high\n"


def warnings(text, inputs=INPUTS):
    """Lines count from the first of `text`, which may be written with | between them."""
    found = educe.loads(text.replace(" | ", "\n") + "\n" + inputs, name="t.kb").warnings()
    return [f"{each.line}: {each.message} {each.suggestion}" for each in found]


def assert_warns(text, *expected, inputs=INPUTS):
    found = warnings(text, inputs)
    assert len(found) == len(expected), found
    for warning, wanted in zip(found, expected, strict=True):
        line, *pieces = wanted.split(" ... ")
        assert warning.startswith(f"{line}: ") and all(piece in warning for piece in pieces), warning


@pytest.mark.parametrize(
    ("premise", "cause"),
    [
        ("a and b and not a", "'a' and 'not a' cannot hold together"),
        ("hue is red and hue is blue", "hue has one value"),
        ("hue is red and hue != red", "together"),
        ("hue in (red, green) and hue is blue", "together"),
        ("hue is not red and hue is not green and hue is not blue", "together"),
        ("x > 5 and a and x < 3", "'x > 5' and 'x < 3'"),
        ("x > 5 and 5 >= x", "together"),
        ("x = 5 and x = 6", "together"),
        ("x > 100", "x is at least 0 and at most 100"),
        ("x < 0 or x > 200", "at most 100"),
        ("x * 2 + 1 > 300", "at most 100"),
        ("x + y > 20 and x < 5 and y < 5", "together"),
        ("x > y and y > x", "together"),
        ("size > large", "cannot hold"),
        ("size >= medium and size is small", "together"),
        ("known x and unknown x", "together"),
        ("unknown hue and hue is red", "together"),
        ("a unless a", "together"),
        ("x > 9 unless x > 3 or b", "together"),
        ("(a or b) and not a and not b", "together"),
        ("at least 2 of (hue is red, hue is blue, hue is green)", "cannot hold"),
        ("signs is cough and signs is not cough", "together"),
        ("p(?v) and not p(?v)", "together"),
        ("day > 2020-01-01 and day < 2020-01-02", "together"),
        ('name is ann and name = "bob"', "together"),
        ("t is cold and t is hot", "together"),
        ("t is hot and t < 10", "together"),
        ("count(?v where p(?v)) < 0", "cannot hold"),
        ("certainty(a) > 1", "cannot hold"),
        ("not a and consistent-with a", "together"),
        ("p(?v) and x is ?n and ?n > 5 and ?n < 2", "together"),
    ],
)
def test_contradictory_conditions(premise, cause):
    assert_warns(f"rule r: if {premise} then z", f"1 ... rule r can never fire ... {cause}")


@pytest.mark.parametrize(
    "premise",
    [
        "x >= 5 and x <= 5",
        "x > 5 and x < 6",
        "x >= 100",
        "a and not a or b",
        "signs is cough and signs is rash",
        "p(?v) and link(?v, ?w) and not p(?w)",
        "p(one) and not p(two)",
        "t is cold and t is mild",
        "link(?v, ?w) unless link(?w, ?u)",
        "unknown a unless b",
        "x / 3 * 3 >= 100",
        "0.1 + 0.2 <= 0.3",
    ],
)
def test_conditions_that_can_hold(premise):
    assert_warns(f"rule r: if {premise} then z")


FAULTS = {
    "a value that no rule concludes": (
        "attribute k: one of u, v | rule r: if a then k is u | rule s: if k is v then z",
        "3 ... no rule concludes 'k is v', and nobody can be asked",
    ),
    "a value of an any of": (
        "attribute k: any of u, v | rule r: if a then k is u | rule s: if k is v then z",
        "3 ... no rule concludes 'k is v'",
    ),
    "not of what is never denied": ("rule r: if a then k | rule s: if not k then z", "2 ... Unknown is not false"),
    "a misspelt value that is read": (
        "rule r: if a then k is measles | rule s: if k is measels then z",
        "1 ... nothing reads",
        "2 ... Did you mean measles?",
    ),
    "a chain of dead rules": (
        "rule r: if a and not a then k | rule s: if k then z",
        "1 ... together",
        "2 ... only from rule r (t.kb:1)",
    ),
    "a contradiction through rules": (
        "rule r: if x > 50 then big | rule s: if big then k | rule u: if k and x < 9 then z",
        "3 ... 'k' and 'x < 9' cannot hold together, given rule s (t.kb:2)",
    ),
    "a contradiction through a definition": ("define w = x / 2 | rule r: if w > 60 then z", "2 ... at most 50"),
    "a loop that nothing starts": (
        "rule r: if k and a then z | rule s: if z then k",
        "1 ... loop that nothing starts",
        "2 ... loop",
    ),
    "always overridden": (
        "rule r: if a and b then z | rule s overrides r: if a then not z",
        "1 ... overridden by rule s (t.kb:2)",
    ),
    "always overridden, with variables": (
        "rule r: if p(?v) and b then z(?v) | rule s overrides r: if p(?w) then not z(?w)",
        "1 ... overridden by rule s",
    ),
    "a total out of reach": (
        "score s: 2 if x > 50, 1 if x <= 50, 1 if a | rule r: if s > 3 then z",
        "2 ... s can only be 0, 1, 2 or 3",
    ),
    "a score's item": ("score s: 1 if a, 1 if x > 200", "1 ... item 2 of score s can never count"),
    "an advice": ('advice if a and not a: "Hm."', "1 ... this advice can never fire"),
    "an action": ("action go: when x > 200 do halt", "1 ... action go can never fire"),
    "a default is never unknown": (
        'attribute d: yes/no default no ask "D?" | rule r: if unknown d then z',
        "2 ... never fire",
    ),
    "a fuzzy rule": (FAN + "rule r: if t is cold and t is hot then fan is fast", "2 ... together"),
    # The threshold
    "one weak rule": ("rule r: if a then z cf 0.2", "1 ... too weak ... at most cf 0.2 ... threshold of 0.2"),
    "a weak chain": (
        "rule r: if a then k cf 0.4 | rule s: if k then l cf 0.4 | rule u: if l then z",
        "2 ... at most cf 0.16",
        "3 ... never fire ... at most cf 0.16, by rule s (t.kb:2)",
    ),
    "weak rules together": (
        "rule r: if a then z cf 0.1 | rule s: if b then z cf 0.1",
        "1 ... cf 0.19",
        "2 ... cf 0.19",
    ),
    "weak rules that exclude each other": (
        "rule r: if hue is red then z cf 0.15 | rule s: if hue is blue then z cf 0.15",
        "1 ... cf 0.15",
        "2 ... cf 0.15",
    ),
    "a higher threshold": ("threshold 0.6 rule r: if a then z is u cf 0.5", "1 ... threshold of 0.6"),
    "once for each instance": (ROOMS + "rule r: if damp then mould cf 0.1", "2 ... too weak ... 'mould' can"),
    "a cf of 0": ("rule r: if a then z cf 0 | rule s: if b then z", "1 ... its cf is 0"),
    # Duplicates and subsumption
    "reordered": ("rule r: if a and x > 1 then z | rule s: if 1 < x and a then z", "2 ... duplicates rule r (t.kb:1)"),
    "another cf": ("rule r: if a or b then z cf 0.5 | rule s: if b or a then z cf 0.6", "2 ... counts twice"),
    "renamed": (
        "rule r: if link(?u, ?v) and link(?v, ?w) then z(?u, ?w) | "
        "rule s: if link(?b, ?c) and link(?a, ?b) then z(?a, ?c)",
        "2 ... duplicates",
    ),
    "renamed in an exception": (
        "rule r: if p(?u) unless link(?u, ?v) then z(?u) | rule s: if p(?v) unless link(?v, ?w) then z(?v)",
        "2 ... duplicates",
    ),
    "computed alike": ("rule r: if a then z = x + 1 | rule s: if a then z = x + 1", "2 ... duplicates"),
    "evidence that cancels": ("rule r: if a then z cf 0.8 | rule s: if a then not z cf 0.7", "2 ... contradicts"),
    "terms that differ": (
        FAN + "rule r: if t is hot then fan is fast | rule s: if t is hot then fan is slow",
        "3 ... contradicts",
    ),
    "more conditions": ("rule r: if a and b then z | rule s: if a then z", "1 ... subsumed by rule s (t.kb:2)"),
    "a narrower range": ("rule r: if x > 5 then z is u | rule s: if x > 9 then z is u cf 0.5", "2 ... subsumed"),
    "one of its alternatives": ("rule r: if a or b then z | rule s: if b and c then z", "2 ... subsumed"),
    "the same cf": ("rule r: if a then z cf 0.7 | rule s: if a and b then z cf 0.7", "2 ... same conclusion and cf"),
    "an instance": ("rule r: if p(?v) then z(?v) | rule s: if p(one) and a then z(one)", "2 ... subsumed"),
    "lower on a scale": (
        LEVEL + "rule r: if a then level is high | rule s: if a and b then level is low",
        "3 ... higher value on the scale",
    ),
    # Conflicts
    "opposite": ("rule r: if a then z | rule s: if b then not z", "2 ... conflict with rule r (t.kb:1): given a, b,"),
    "a shared boundary": ("rule r: if x <= 18 then z is u | rule s: if x >= 18 then z is v", "2 ... given x = 18,"),
    "with variables": (
        "rule r: if p(?v) then z(?v) | rule s: if link(?u, ?w) then not z(?u)",
        "2 ... given p(v), link(v, w),",
    ),
    "of an instance": (
        ROOMS + "rule r: if damp then mould | rule s: if a then not mould",
        "3 ... room(room-1), damp(room-1), a",
    ),
    "of an instance in another": (
        ROOMS + "entity wall in room attribute wet(wall): yes/no | rule r: if damp then wet | "
        "rule s: if damp and a then not wet",
        "4 ... wall(wall-1, room-1), damp(room-1), a",
    ),
    "on dates": (
        "rule r: if years(day, today) >= 18 then z | rule s: if days(day, today) > 30 then not z",
        "2 ... day = ... today =",
    ),
    "through rules": (
        "rule q: if x > 70 then old | rule r: if old then z is u | rule s: if signs is rash then z is v",
        "3 ... x = 71 ... signs = [rash]",
    ),
    "on a score": (
        "score s: 1 if a, 1 if b | rule r: if s >= 1 then z is u | rule u: if s >= 2 then z is v",
        "3 ... given s = 2",
    ),
    "on arithmetic": ("rule r: if x + y > 50 then z | rule s: if x < y then not z", "2 ... conflict"),
    "computed values": ("rule r: if a then z = x * 2 | rule s: if b then z = 10", "2 ... conflict"),
    "on a model": (
        NET + "rule r: if probability(n.ill) > 0.1 then z | rule s: if probability(n.ill) < 0.5 then not z",
        "3 ... conflict",
    ),
    "with itself": ("rule r: if a then z is u and z is v", "1 ... conflict with itself"),
    # Unread conclusions
    "unread": ("goal z rule r: if a then z | rule s: if b then spare", "2 ... concludes spare, which nothing reads"),
    "misspelt": ("goal illness rule r: if a then illness | rule s: if b then ilness", "2 ... Did you mean illness?"),
    "a stray goal": (
        "rule r: if a then fevers | rule s: if b then fever | rule u: if fever then z",
        "1 ... Did you mean fever?",
    ),
    "a stray goal beside a goal": (
        "rule r: if a then eligible | rule s: if b then eligible | rule u: if c then elegible",
        "3 ... Did you mean eligible?",
    ),
    "a misspelt value": (
        "rule r: if a then k is flu cf 0.5 | rule s: if b then k is flue cf 0.5 | rule u: if k is flu then z",
        "2 ... 'k is flue', which nothing reads ... Did you mean flu?",
    ),
    "a misspelt fact": ("fact parent(u, v), parnet(v, w) | rule r: if parent(?a, ?b) then z(?a)", "1 ... mean parent?"),
    # Inputs
    "no question": (
        "attribute d: number | rule r: if d > 1 and a then z",
        "1 ... d is needed, but nobody can be asked",
    ),
    "a goal that nothing gives": ("attribute d: yes/no | goal d", "1 ... d is a goal"),
    "an observed input": (
        "attribute d: yes/no | network m: node d: yes 0.5, no 0.5 observe d | rule r: if probability(m.d) > 0.6 then z",
        "1 ... nobody can be asked",
    ),
    # Tables
    "a missing combination": (
        "table k given a, hue then z: yes, any -> 1 no, red -> 2 no, green -> 3",
        "1 ... no row matches not a, hue is blue",
    ),
    "no live row": ("rule r: if a then k | table u given k then z: no -> 1", "2 ... row 1 of table u can never fire"),
    "a missing boundary": ("table k given x then z: < 18 -> 1 > 18 -> 2", "1 ... no row matches x = 18"),
    "a missing whole number": ("table k given y then z: 0..3 -> 1 5..9 -> 2 >= 10 -> 3", "1 ... y = 4"),
    "missing fractions": ("table k given x then z: <= 1.5 -> 1 >= 1.6 -> 2", "1 ... x = 1.55"),
    "a missing end": ("table k given x then z: 0..49 -> 1 50..99 -> 2", "1 ... x = 100"),
    "a missing day": ("table k given day then z: < 2020-03-01 -> 1 > 2020-03-01 -> 2", "1 ... day = 2020-03-01"),
    "a missing term": (FAN + "table k given t then fan: cold -> slow hot -> fast", "2 ... t = 15"),
    "overlapping ranges": (
        "table k given x then z: | 0..18 -> 1 | 18..100 -> 2",
        "3 ... row 2 of table k overlaps row 1 of table k (t.kb:2): both match x = 18",
    ),
    "overlapping any": (
        "table k given a, b then z: | yes, any -> 1 | any, yes -> 2 | otherwise -> 3",
        "3 ... both match b, a",
    ),
    "an uncertain overlap": ("table k given x then z: | <= 9 -> u cf 0.8 | >= 9 -> v cf 0.8", "3 ... x = 9"),
    "an overlap on a scale": (LEVEL + "table k given x then level: | <= 9 -> low | >= 9 -> high", "4 ... x = 9"),
    "a repeated row": ("table k given a then z: | yes -> 1 | no -> 2 | yes -> 1", "4 ... duplicates row 1"),
    "a repeated fuzzy row": (
        FAN + "table k given t then fan: | cold -> slow | mild -> slow | hot -> fast | hot -> slow",
        "6 ... overlaps row 3",
    ),
    # Fuzzy terms
    "between terms": ("attribute v: number 0..9 term l falling(1, 3) term h rising(5, 7)", "1 ... from 3 to 5"),
    "where terms touch": ("attribute v: number term l falling(1, 3) term h rising(3, 7)", "1 ... at 3"),
    "beyond terms": ("attribute v: number 0..9 term l falling(1, 3) term h triangle(2, 4, 6)", "1 ... from 6 to 9"),
    "between curves": ("attribute v: number 0..90 term l gaussian(0, 5) term h gaussian(90, 5)", "1 ... from 18.58"),
    # Probabilities and arguments
    "a probability": (NET + "rule r: if b then z cf probability(n.ill is yes)", "2 ... evidence(n.ill is yes)"),
    "a defined probability": (
        NET + "define w = probability(n.ill) | rule r: if b then z cf 0.9 * w",
        "3 ... evidence(",
    ),
    "a bound probability": (NET + "rule r: if ?q = probability(n.ill) then z cf ?q", "2 ... probability as a cf"),
    "an attribute as an argument": ("rule r: if p(hue) then z", "1 ... hue is an attribute ... hue is ?x"),
    "in a conclusion": ("rule r: if a then z(size)", "1 ... only the word size"),
    "an or that needs an instance": (ROOMS + "rule r: if damp or a then z", "2 ... while there is no room"),
}

SOUND = {
    "two uncertain values": "rule r: if a then k is u cf 0.6 and k is v cf 0.5 rule s: if k is u and k is v then z",
    "a rival denies": "rule r: if a then k is u rule s: if k is not v then z",
    "closed": "attribute k: yes/no closed rule r: if a then k rule s: if not k then z",
    "a default value": "attribute k: one of u, v default v rule r: if a then k is u rule s: if k is v then z",
    "asked if rules fail": 'attribute k: yes/no ask "K?" rule r: if a then k rule s: if not k then z',
    "told by an action": "action go: when a do tell k rule s: if k then z",
    "assumed": "assumable ok(?v) rule r: if ok(u) then z rule s: if ok(v) then not z",
    "a loop with a start": "rule r: if p(?v) then k(?v) rule s: if k(?v) and link(?v, ?w) then k(?w) cf 0.9",
    "weak rules add up": "rule r: if a then k cf 0.15 rule s: if b then k cf 0.15 rule u: if k then z",
    "many bindings add up": "rule r: if p(?v) then k cf 0.1 rule u: if k then z",
    "weak evidence against": "rule r: if a then z cf 0.9 rule s: if b then not z cf 0.1",
    "weak but measured": "rule r: if a then k cf 0.1 rule s: if certainty(k) > 0.05 then z",
    "a weak fuzzy rule": FAN + "rule r: if t is hot then fan is fast cf 0.1",
    "an increment": "rule r: if a then z cf 0.5 rule s: if a and b then z cf 0.3 rule u: if a and c then z",
    "other arguments": "rule r: if link(?u, ?v) then z(?u) rule s: if link(?u, ?v) then z(?v)",
    "a repeated variable": "rule r: if link(?u, ?u) then z cf 0.5 rule s: if link(?u, ?v) and p(?v) then z cf 0.5",
    "an exception": "rule r: if a then z rule s overrides r: if a and b then not z",
    "an unless": "rule r: if a unless b then z rule s: if b then not z",
    "defaults that tie": "rule r: if a and consistent-with z then z rule s: if b and consistent-with not z then not z",
    "ranges apart": "rule r: if x < 18 then z is u rule s: if x >= 18 then z is v",
    "apart through rules": "rule q: if x < 18 then young rule r: if young then z rule s: if x > 30 then not z",
    "apart by arithmetic": "define w = x - y rule r: if w > 0 then z rule s: if x <= y then not z",
    "apart by stated limits": "fact lo = 1, hi = 9 rule r: if x < lo then z is u rule s: if x > hi then z is v",
    "apart by a never": "never a and b rule r: if a then z rule s: if b then not z",
    "apart by their arguments": "rule r: if a then z(u) rule s: if b then not z(v)",
    "uncertain rivals": "rule r: if a then z is u rule s: if b then z is v cf 0.9",
    "uncertain upstream": "rule q: if a then k cf 0.9 rule r: if k then z rule s: if b then not z",
    "a scale": LEVEL + "rule r: if a then level is low rule s: if b then level is high",
    "names that only look alike": (
        "rule r: if a then plan-a and stage-1 and cold and typical and eligible and hypotension "
        "rule s: if b then plan-b and stage-2 and mold and atypical and ineligible and hypertension"
    ),
    "read by advice alone": 'goal z rule r: if a then z and k and w = 1 advice if k: "{w}"',
    "expected by a test": 'goal z rule r: if a then z and k test "t": given a expect k',
    "a parameter": "attribute d: number default 3 fact e = 2 rule r: if d > e and days(day, today) > 1 then z",
    "supplied by a program": 'attribute d: number rule r: if d > 1 then z test "t": given d = 2 expect z',
    "counts": "table k given y then z: 0 -> 1 1..2 -> 2 >= 3 -> 3",
    "otherwise": "table k given x, a then z: < 5, yes -> 1 otherwise -> 2",
    "a needless otherwise": "table k given a then z: yes -> 1 no -> 2 otherwise -> 3",
    "a default fills the gap": "attribute z: number default 0 table k given x then z: < 5 -> 1",
    "a rule fills the gap": "table k given x then z: < 5 -> 1 rule r: if x >= 5 then z = x",
    "rows that agree": "table k given a, b then z: yes, any -> 1 any, yes -> 1 no, no -> 2",
    "rows of evidence": "table k given a, b then z: yes, any -> u cf 0.5 any, yes -> v cf 0.5 no, no -> w",
    "a case that cannot arise": ("define minor = x < 18 table k given minor, x then z: yes, < 18 -> 1 no, >= 18 -> 2"),
    "steps of a scale": LEVEL + "table k given x then level: any -> low >= 5 -> middling >= 9 -> high",
    "a score's totals": "score s: 10 if a, 10 if b table k given s then z: 0 -> u 10 -> v 20 -> w",
    "a complete controller": FAN + "table k given t then fan: cold -> slow mild -> slow hot -> fast",
    "one term": "attribute v: number 0..9 term h rising(5, 7)",
    "evidence": NET + "rule r: if probability(n.ill) > 0.2 then z cf evidence(n.ill)",
    "a rescaled probability": NET + "rule r: if b then z cf 2 * probability(n.ill) - 1",
    "a symptom's name": "fact treats(rest, a) rule r: if a and treats(?v, a) then z(?v)",
    "accepted": "rule r: if a then z  # check: ok\nrule s: if b then not z",
    "an accepted table": "table k given x then z:  # check: ok\n < 5 -> 1 < 3 -> 2",
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_found(name):
    assert_warns(*FAULTS[name])


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_base_draws_nothing(name):
    assert_warns(SOUND[name])


def test_a_base_with_no_questions_is_for_a_program():
    text = """attribute bird: yes/no attribute penguin: yes/no
        rule r: if penguin then bird rule s: if bird unless penguin then flies"""
    assert_warns(text, inputs="")
    text = "attribute x: number attribute big: yes/no rule r: if x > 9 then big | rule s: if big and x < 2 then z"
    assert_warns(text, "2 ... never fire", inputs="")
    assert_warns(text + ' test "t": given big, x = 1 expect z', inputs="")


def test_a_row_in_a_file_is_cited_there(tmp_path):
    (tmp_path / "rows.csv").write_text("X,Z\n0..10,1\n10..50,2\n", encoding="utf-8")
    gap, overlap = educe.loads(f'table k from "rows.csv" given x then z\n{INPUTS}', folder=tmp_path).warnings()
    assert (gap.line, gap.message) == (1, "table k has a gap: no row matches x = 51")
    assert (Path(overlap.file).name, *overlap[2:5]) == ("rows.csv", 3, 1, "10..50,2")
    assert "(rows.csv:2): both match x = 10" in overlap.message


def test_a_name_is_pointed_at():
    (warning,) = educe.loads(f"rule r:\n  if a and p(Hue) then z\n{INPUTS}").warnings()
    assert warning[2:5] == (2, 14, "  if a and p(Hue) then z")


def test_the_host_is_never_called():
    calls = []
    text = f"function f(number): number rule r: if f(x) > 1 then z rule s: if a then not z\n{INPUTS}"
    assert len(educe.loads(text, functions={"f": calls.append}).warnings()) == 1 and calls == []


@pytest.mark.parametrize("name", educe.examples())
def test_the_examples_draw_nothing_and_accept_nothing(name):
    kb = educe.load(name)
    assert list(map(str, kb.warnings())) == []
    assert not any("check: ok" in file.read_text(encoding="utf-8") for file in kb.files if file.suffix == ".kb")


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("acceptance/*.kb")), ids=lambda path: path.stem)
def test_the_acceptance_files_draw_only_the_conflict_that_one_sets_out_to_show(path):
    found = [each.message.partition(" (")[0] for each in educe.load(path).warnings()]
    found = [each for each in found if not (path.stem == "policies" and each.startswith("table fees has a gap"))]
    assert found == ["rule wet can conflict with rule dry"] * (path.stem == "certainty")
