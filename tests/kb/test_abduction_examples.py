"""The shipped examples, beyond their own tests."""

from itertools import combinations, product
from pathlib import Path

import pytest

import educe

KB = Path(__file__).parents[2] / "kb"
GATES = {
    "and1": lambda w: w["both"] == (w["a"] and w["b"]),
    "and2": lambda w: w["passed"] == (w["half"] and w["carry-in"]),
    "or1": lambda w: w["carry"] == (w["both"] or w["passed"]),
    "xor1": lambda w: w["half"] == (w["a"] != w["b"]),
    "xor2": lambda w: w["sum"] == (w["half"] != w["carry-in"]),
}
OUTER, INNER = ["a", "b", "carry-in", "sum", "carry"], ["half", "both", "passed"]


@pytest.mark.parametrize("name", ["adder", "home-network"])
def test_its_own_tests_pass(name):
    assert [str(failure) for result in educe.load(KB / f"{name}.kb").test() for failure in result.failures] == []


def test_the_adder_agrees_with_truth_tables_on_every_set_of_readings():
    kb = educe.load(KB / "adder.kb")
    for outer, inner in product(product([False, True], repeat=5), product([None, False, True], repeat=3)):
        seen = {wire: level for wire, level in zip(OUTER + INNER, outer + inner, strict=True) if level is not None}
        worlds = [dict(zip(INNER, levels, strict=True)) | seen for levels in product([False, True], repeat=3)]
        broken = {frozenset(gate for gate, works in GATES.items() if not works(world)) for world in worlds}
        ordered = (each for size in range(6) for each in combinations(GATES, size) if frozenset(each) in broken)
        least = [[f"ok({gate})" for gate in each] for each in ordered if not any(b < set(each) for b in broken)]
        assert kb.consult(seen).value("diagnoses()") == least, seen


def causal_links():
    """Each cause's links, and whether it has a prior, read from the text."""
    text = (KB / "home-network.kb").read_text(encoding="utf-8").replace("\n  ", " ")
    lines = [line for line in text.splitlines() if line.startswith("cause ")]
    links = {line.split()[1]: [e.rsplit(" ", 1) for e in line.split(" explains ")[1].split(", ")] for line in lines}
    return links, [line.split()[1] for line in lines if " prior " in line]


LINKS, FAULTS = causal_links()


def usual(cause, strength=1.0):
    """The findings that it gives at least half of the time."""
    found = {effect: strength * float(link) for effect, link in LINKS.get(cause, ())}
    return {name for effect, s in found.items() if s >= 0.5 for name in {effect} | usual(effect, s)}


def interview(kb, findings):
    c, asked = kb.consult(), 0
    plain = {"line-light": "steady", "timing": "any-time", "browser-shows": "plain-error"}
    while question := c.question():
        name, asked = question.attribute, asked + 1
        values = [finding.split()[-1] for finding in findings if finding.startswith(f"{name} is ")]
        if name in plain:
            c.answer(values[0] if values else plain[name])
        else:
            c.answer({"complaint": values, "bars": 1 if "weak-signal" in findings else 4}.get(name, name in findings))
    return c, asked


def test_each_network_fault_is_found_from_its_usual_findings():
    kb = educe.load(KB / "home-network.kb")
    results = {fault: interview(kb, usual(fault)) for fault in FAULTS}
    assert len(results) >= 30
    assert {fault: c.value("best-cover()") for fault, (c, _) in results.items()} == {f: [f] for f in FAULTS}
    assert all(c.advice() for c, _ in results.values())
    counts = sorted(asked for _, asked in results.values())
    assert counts[len(counts) // 2] <= 5 and counts[-1] <= 10, counts
