"""A load that follows an edit gives exactly what a first load gives."""

import random
import re
import shutil

import pytest

import educe
from educe.api.loading import draft
from educe.authoring.lint.checks import lint
from educe.language import recent
from educe.language.check import rechecking
from educe.language.ir.walking import lookup_of
from educe.language.syntax import reparsing
from educe.language.syntax.builder import Builder
from educe.language.syntax.parser import parse_file

MAIN = """title "Orders"
include "part.kb"
attribute size: number 0..100 "kg" ask "Size?"
  term small triangle(0, 0, 50) term big triangle(50, 100, 100)
attribute fee: number 0..10
  term low triangle(0, 0, 10)
attribute colour: one of red, Green, 2 ask "Colour?" only if size > 1
attribute extras: any of lid, strap
attribute name: text
attribute due: date
entity box
attribute full(box): yes/no default no
endorsement hearsay against "only heard"
function rate(number): number
define double(?x) = 2 * ?x
rule a: if colour in (red, Green) and size > 5 then shade is Dark cf 0.5
rule b "why" overrides a: if extras is lid then shade is LIGHT
advice if shade is dark: "It weighs {size}."
rule c: if name = "Ann" unless heavy then label is "For Ann"
rule d endorsed hearsay: if name = "ANN" and colour is 2 then heavy
rule e: if due < today then late
rule f: if due > today + 3 days and heavy without hearsay then not late
rule g: if size is small then fee is low
define cost = double(size) + rate(size)
rule h: if full(box) then sealed(box) rule i: if count(?b where sealed(?b)) > 1 then many
network weather:
  node rain: yes 0.2, no 0.8
rule j: if probability(weather.rain is yes) > 0.1 then wrap
table bands from "bands.csv" given size then band
never heavy and size < 1
goal shade, label, late, cost, many, band, fee, wrap, tall
test "t": given size = 6, colour is red expect shade is dark
"""
FILES = {
    "main.kb": MAIN,
    "part.kb": "attribute height: number\nrule k: if height > 2 then tall\n# so\nrule l: if tall then label is dark\n",
    "bands.csv": "size,band\n< 10,Low\n>= 10,High\n",
}
ODD = [
    '"',
    "(",
    ",",
    "->",
    "#",
    "\n",
    "\n\n",
    " ",
    "is",
    "rule",
    "é",
    "1.0",
    "2.0",
    "today",
    "\nrule z: if yes then y\n",
]


@pytest.fixture(autouse=True)
def keeping_all(monkeypatch):
    monkeypatch.setattr(recent, "MIN_KEPT", 0)
    forget(monkeypatch)


def forget(monkeypatch):
    for module in (reparsing, rechecking):
        monkeypatch.setattr(module, "_recent", recent.Recent())


def edited(rng, text):
    parts = text.splitlines(keepends=True) if rng.random() < 0.4 else re.findall(r"[\w.-]+|\s+|.", text)
    parts = parts or [""]
    at, other = rng.randrange(len(parts)), rng.randrange(len(parts))
    match rng.randrange(7):
        case 0:
            del parts[at]
        case 1:
            parts.insert(other, parts.pop(at))
        case 2:
            parts[at] = parts[other]
        case 3:
            parts.insert(at, rng.choice(ODD))
        case 4:
            parts[at] = parts[at].swapcase()
        case 5:
            parts[at] = parts[at].replace("\n", "\n# a note\n")
        case 6:
            parts[at] = re.sub("[0-9]+", lambda found: found[0] + rng.choice(["1", ".0"]), parts[at], count=1)
    return "".join(parts)


def outcome(path):
    """All of the rule base, with each place in it; its errors; and its warnings."""
    rulebase, errors = draft(path.read_text("utf-8"), str(path), path, path.parent, {})
    tables = [vars(found.table) for a in rulebase.attributes for found in map(lookup_of, a.clauses) if found]
    whole = [vars(rulebase), *map(vars, rulebase.attributes), tables]
    return re.sub(r" at 0x\w+", "", repr(whole)), errors, [] if errors else lint(rulebase)


def follow_edits(rng, root, files, steps, monkeypatch):
    """Most edits that break it are undone, so that it does not drift into nonsense."""
    sound = {file: file.read_text("utf-8") for file in files}
    loaded = 0
    for _ in range(steps):
        file = rng.choice([root, root, *files])
        file.write_text(edited(rng, file.read_text("utf-8")), "utf-8")
        again = outcome(root)
        with monkeypatch.context() as first:
            forget(first)
            assert again == outcome(root)
        loaded += not again[1]
        if again[1] and rng.random() < 0.7:
            for each, text in sound.items():
                each.write_text(text, "utf-8")
    return loaded


@pytest.fixture
def main(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, "utf-8")
    assert not outcome(tmp_path / "main.kb")[1]
    return tmp_path / "main.kb"


def test_random_edits_to_a_file_what_it_includes_and_its_sheet(main, monkeypatch):
    assert follow_edits(random.Random(1), main, [main.parent / name for name in FILES], 150, monkeypatch) > 30


def test_random_edits_to_the_examples(tmp_path, monkeypatch):
    examples = educe.examples()
    folder = shutil.copytree(examples["car"].parent, tmp_path / "kb")
    rng = random.Random(2)
    assert sum(follow_edits(rng, folder / p.name, [folder / p.name], 3, monkeypatch) for p in examples.values()) > 3


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Green, 2 ask", "Green, 2.0 ask"),
        ("2 * ?x", "3 * ?x"),
        ('if name = "Ann" unless', "if tall unless"),  # the next rule now gives the spelling
        ("if due < today then", "if tall then"),
        ("advice if", "# advice if"),  # `today` takes another slot
        ("rule c:", "\n\nrule c:"),
        ("title", "\n\ntitle"),
        ("yes 0.2, no 0.8", "no 0.8, yes 0.2"),
    ],
)
def test_edits_that_reach_other_rules(main, monkeypatch, old, new):
    main.write_text(MAIN.replace(old, new), "utf-8")
    again = outcome(main)
    forget(monkeypatch)
    assert again == outcome(main)
    assert not again[1]


def test_only_the_edited_rule_is_checked_again_and_only_those_beside_it_are_parsed(tmp_path, monkeypatch):
    text = "attribute a: yes/no\n" + "".join(f"rule r{n}: if a then b{n} cf 0.5\n" for n in range(200))
    (path := tmp_path / "many.kb").write_text(text)
    before = educe.load(path)
    checked, names, check, name = [], [], rechecking.check_rule, Builder._name
    monkeypatch.setattr(rechecking, "check_rule", lambda *given: checked.append(given[1].name) or check(*given))
    monkeypatch.setattr(Builder, "_name", lambda *given: names.append(given[1]) or name(*given))
    path.write_text(text.replace("b100 cf 0.5", "b100\n  cf 0.75"))
    after = educe.load(path)
    assert checked == ["r100"]
    assert 3 <= len(names) <= 12
    assert [kb.consult({"a": True}).cf("b100") for kb in (before, after)] == [0.5, 0.75]


@pytest.mark.parametrize("condition", ["not " * 3000 + "a", "(" * 50 + "a" + " in (1, 2))" * 50])
def test_a_deep_condition_is_moved_or_read_again(condition):
    for lead in ("", "\n"):
        with pytest.raises(educe.LoadError) as raised:
            educe.loads(f'{lead}title "t"\nattribute a: number\nrule r: if {condition} then b\n' + "goal b\n" * 5)
        assert f":{3 + len(lead)}:" in str(raised.value)


def test_what_is_kept_is_bounded(monkeypatch):
    monkeypatch.setattr(recent, "MAX_KEPT", 100)
    kept = recent.Recent()
    for key, size in enumerate([40, 40, 40, 101]):
        kept.keep(key, "made", size)
    assert [kept.take(key) for key in range(4)] == [None, "made", "made", None]


def test_a_text_that_is_typed_into_parses_as_it_would_afresh():
    rng, text = random.Random(3), MAIN
    for _ in range(400):
        text, base = edited(rng, text if rng.random() < 0.8 else MAIN), rng.choice([0, 0, 7])
        again, first = reparsing.parse_version("file", text, base), parse_file(text, base)
        assert (repr(again[:2]), again.skipped) == (repr(first[:2]), first.skipped)
