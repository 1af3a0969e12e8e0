import random
from pathlib import Path

import pytest
from click.testing import CliRunner

import educe
from educe import coverage
from educe.authoring.testing.coverage import Meter
from educe.cli import main

FLAGS = "".join(f'attribute {name}: yes/no ask "{name}?" ' for name in "abcd") + "attribute n: number\n"
LINKS = "attribute link(from, to): yes/no attribute shut(place): yes/no attribute size(place): number\n"


def gaps(text, *scripts, **options):
    tests = "".join(f'\ntest "t{n}": {steps}' for n, steps in enumerate(scripts))
    kb = educe.loads(FLAGS + text + tests, **options)
    found = coverage(kb)
    assert Meter().run(kb._base) == kb.test()
    return [gap.message for gap in found.gaps]


def by_way_of(*conditions):
    return [f"rule r never fired by way of: {condition}" for condition in conditions]


@pytest.mark.parametrize(
    ("text", "steps", "expected"),
    [
        ("rule r: if a and b then x", "given a", ["rule r never fired"]),
        ("rule r: if a and b then x", "given a, b", []),
        ("rule r: if a then x", "given a cf 0.2", ["rule r never fired"]),
        ("rule r: if a then x", "given a retract a expect unknown x", []),
        ("rule r: if a then x", "given a, x", ["rule r never fired"]),
        ("rule r: if a then x", "given a, x retract x", []),
        ("rule r: if a then x is p rule s: if a then x is q", "given a, x is not p", ["rule r never fired"]),
        ("rule r: if a then x cf 0.5 rule s: if a then not x cf 0.5", "given a", []),
        ("rule r: if a or b then x", "expect unknown x", ["rule r never fired"]),
        ("rule r: if a or b or c then x", "given b", by_way_of("a", "c")),
        ("rule r: if (a or b) and c then x", "given a given not a, b, c", by_way_of("a")),
        ("rule r: if (a or b) and c or d then x", "given a, d", by_way_of("(a or b) and c")),
        ("rule r: if (a or b) and c or d then x", "given a, c, d", by_way_of("b")),
        ("rule r: if not (a and b) then x", "given not a", by_way_of("not b")),
        ("rule r: if at least 2 of (a, b, c) then x", "given c given not c, a, b", by_way_of("c")),
        ("rule r: if a or no or yes and b then x", "given a", by_way_of("b")),
        ("attribute k: one of p, q rule r: if k in (p, q) then x", "given k is p", by_way_of("k is q")),
        ("attribute k: any of p, q rule r: if k is ?v then x(?v)", "given k is p", []),
        ("attribute k: any of p, q rule r: if k is ?v and (a or b) then x(?v)", "given k is p, a", by_way_of("b")),
        ("rule r: if a unless b or c then x", "given a given c", ["rule r was never blocked by: b"]),
        ("rule r: if a unless b then x", "given b given not b, a", ["rule r was never blocked by: b"]),
        ("rule r: if a unless b then x", "given a, b", ["rule r never fired"]),
        ("rule r: if a unless b and (c or d) then x", "given a given b, c", ["rule r was never blocked by: d"]),
        ("rule r: if unknown a then x", "expect x", []),
        ("rule r: if unknown a then x", "answer a consult", []),
        ("rule r overrides s: if a then not x rule s: if b then x", "given b given a", []),
        (
            "rule r overrides s: if a then not x rule s: if b then x",
            "given b given a, not b",
            ["rule r never overrode rule s"],
        ),
        ("rule r: if a unless y then x rule s: if a unless x then y", "given a", []),
        ("rule r: if a unless b then x never x and c", "given a given b", []),
        ("define x = 1 / n", "given n = 0", ["the definition of x never gave a value"]),
        ("define x = 1 / n", "given n = 2", []),
        ("define x = a or b", "given a", ["the definition of x never gave a value by way of: b"]),
        ("score s: 1 if a, 2 if b or c", "given b", ["score s never counted: a", "score s never counted: c"]),
        ("score s: 1 if a, 2 if b", "given not a", ["score s never counted an item"]),
        ('advice if a: "Go." advice if b: "Stay."', "given a", ['the advice "Stay." was never given']),
        ("action p: when a do tell b action q: when b do retract b rule r: if b then x", "given a", []),
        ("action p priority 1: when a do halt action q: when a do tell b", "given a", ["action q never fired"]),
        ("action p: when a or b do tell c", "given a", ["action p never fired by way of: b"]),
        ("table t given n then x: < 0 -> low otherwise -> high", "given n = 1", ["table t, row 1 never fired"]),
        ("table t given n then x: < 0 -> low otherwise -> high", "given n = -1", ["table t, otherwise never fired"]),
        ("assumable ok rule r: if ok and a then x", "given a", ["rule r never fired"]),
        ("assumable ok rule r: if ok and (a or b) then x", "given a expect explanations(x) = [[ok]]", by_way_of("b")),
    ],
)
def test_what_counts_as_exercised(text, steps, expected):
    assert gaps(text, steps) == expected


def test_recursion():
    text = LINKS + "rule base: if link(?x, ?y) then path(?x, ?y)\n"
    text += "rule step: if path(?x, ?y) and link(?y, ?z) then path(?x, ?z)"
    assert gaps(text, "given link(p, q), link(r, s)") == ["rule step never fired"]
    assert gaps(text, "given link(p, q) given link(q, s)") == []


def test_a_branch_and_an_exception_count_only_for_the_binding_that_fires():
    text = LINKS + "rule r: if link(?x, ?y) and (size(?x) > 5 or shut(?x)) unless shut(?y) then x(?x)"
    assert gaps(text, "given link(p, q), size(p) = 9, shut(s)") == [
        *by_way_of("shut(?x)"),
        "rule r was never blocked by: shut(?y)",
    ]


def test_exceptions_keep_their_own_variables_apart():
    text = LINKS + "rule r: if (shut(?x) unless link(?x, ?y)) and (a unless link(?y, ?x)) then x(?x)"
    assert len(gaps(text, "given a, shut(p) given link(p, q), link(s, p)")) == 2  # neither blocked it alone
    assert gaps(text, "given a, shut(p) given link(p, q)") == ["rule r was never blocked by: link(?y, ?x)"]


def test_entities():
    text = "entity room attribute hot(room): yes/no attribute wet(room): yes/no rule r: if hot or wet then x"
    assert gaps(text, "given room(hall), hot(hall)") == by_way_of("wet(the room)")


def test_a_fuzzy_rule_needs_no_threshold():
    text = """attribute t: number 0..10 term low falling(0, 5) term high rising(5, 10)
    attribute u: number 0..1 term off falling(0, 1) term on rising(0, 1)
    rule r: if t is low or a then u is on rule s: if t is high then u is off"""
    assert gaps(text, "given t = 4.9") == [*by_way_of("a"), "rule s never fired"]


def test_the_host_is_called_exactly_as_without_coverage():
    calls = []
    text = FLAGS + 'function f(number): number rule r: if f(n) > 1 or a then x test "t": '
    kb = educe.loads(text + "given n = 1 given n = 2 expect x", functions={"f": lambda n: calls.append(n) or n})
    assert [gap.message for gap in coverage(kb).gaps] == by_way_of("a")
    assert calls == [2]


def test_places(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/rates.csv").write_text("Rates\n\nn,rate\n1,10\n2,20\n")
    lines = [
        FLAGS + "attribute k: one of p, q",
        "rule r: if a or",
        "   not b or k in (p, q) then x",
        'table rates from "data/rates.csv" given n then rate: 3 -> 30  4 -> 40',
        "table t given n then y:",
        "  1 -> p",
        "  2 -> q",
        'test "t": given a, k is p, n = 1',
    ]
    (tmp_path / "main.kb").write_text("\n".join(lines))
    found = coverage(educe.load(tmp_path / "main.kb"))
    places = [(str(Path(gap.file).relative_to(tmp_path)), gap.line, gap.column) for gap in found.gaps]
    assert places == [
        ("data/rates.csv", 5, 1),
        *(("main.kb", *at) for at in [(4, 4), (4, 22), (5, 54), (5, 63), (8, 3)]),
    ]
    assert found.gaps[4].message == "table rates, row 4 never fired"
    assert found.to_dict()["total"] == {"rule": 1, "row": 6, "condition": 4}
    assert found.exercised == {"rule": 1, "row": 2, "condition": 2}


def test_the_command_merges_a_shared_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sub").mkdir()
    Path("lib.kb").write_text(FLAGS + "rule r: if a or b or c then x\nrule s: if d then y")
    Path("one.kb").write_text('include "lib.kb" test "a": given a expect x')
    Path("sub/two.kb").write_text('rule own: if x then z include "../lib.kb" test "b": given b expect z')
    plain, covered = (CliRunner().invoke(main, ["test", ".", *flag]) for flag in ([], ["--coverage"]))
    assert plain.exit_code == covered.exit_code == 0
    assert "xercised" not in plain.output
    assert [line for line in covered.output.splitlines() if line not in plain.output.splitlines()] == [
        "Not exercised",
        "lib.kb:2:22: rule r never fired by way of: c",
        "lib.kb:3:1: rule s never fired",
        "Exercised: 2 of 3 rules (66%), 2 of 3 conditions (66%)",
    ]


@pytest.mark.parametrize("seed", range(25))
def test_against_a_direct_evaluation(seed):
    """Layers of `(p or q) and s unless e`, on facts that come and go."""
    chance, names, rules = random.Random(seed), list("abcd"), []
    for n in range(8):
        rules.append((f"x{n}", *chance.sample(names, 4)))
        names.append(f"x{n}")
    text = "\n".join(f"rule {x}: if ({p} or {q}) and {s} unless {e} then {x}" for x, p, q, s, e in rules)
    seen, scripts = set(), []
    for _ in range(3):
        given, steps = set(), []
        for name in chance.choices("abcd", k=5):
            steps.append(f"{'retract' if name in given else 'given'} {name}")
            true = set(given := given ^ {name})
            for x, p, q, s, e in rules:
                if {p, q} & true and s in true and e in true:
                    seen.add((x, e))
                elif {p, q} & true and s in true:
                    true.add(x)
                    seen.update((x, each) for each in (x, p, q) if each in true)
        scripts.append(" ".join(steps))
    expected = []
    for x, p, q, _, e in rules:
        parts = [(p, "never fired by way of"), (q, "never fired by way of"), (e, "was never blocked by")]
        missed = [f"rule {x} {verb}: {name}" for name, verb in parts if (x, name) not in seen]
        expected += missed if (x, x) in seen else [f"rule {x} never fired"]
    assert gaps(text, *scripts) == expected


@pytest.mark.parametrize("name", ["adder", "eligibility", "infection", "textbook", "tomato"])
def test_the_examples_come_to_the_same_results(name):
    kb = educe.load(name)
    assert Meter().run(kb._base) == kb.test()


def test_only_knowledge_bases_are_taken():
    with pytest.raises(educe.Error, match="not a str"):
        coverage("car")
