import random
import re

import numpy as np
import pytest
from click.testing import CliRunner

import educe
from educe.cli import main
from educe.consultation.base import Base
from educe.consultation.facts import new_case
from educe.maintenance.fit.figures import find_figures, marked
from educe.maintenance.fit.wiring import Wiring

FIGURE = re.compile(r"(?<=cf )(-?)(\d*\.\d+)")
INPUTS = "abcdef"
DECLARED = "".join(f"attribute {name}: yes/no\n" for name in INPUTS)
PLAIN = (
    DECLARED
    + """goal fault
attribute fault: one of leak, jam
rule drip: if a then wet cf 0.9        # sure enough
rule wet: if wet then fault is leak   cf .40
rule stuck: if b then fault is jam cf 0.6
rule dry: if c then fault is leak cf -0.30
rule rare: if f and not f then fault is jam cf 0.5
rule always: if d and e and f then fault is jam cf 1
test "a jam outweighs a leak": given a, b, not c, not d expect fault = jam
"""
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def cases_from(text, goals, count, seed=0):
    """Columns of inputs, with the answers that a knowledge base gives."""
    rng = random.Random(seed)
    columns = {name: [rng.random() < 0.6 for _ in range(count)] for name in INPUTS}
    found = educe.loads(text).batch(columns, show=goals)
    return {name: found[name] for name in (*INPUTS, *goals)}


def save(folder, columns):
    rows = zip(*columns.values(), strict=True)
    lines = (
        ",".join("" if c is None else ";".join(c) or "none" if type(c) is list else str(c) for c in row) for row in rows
    )
    (folder / "cases.csv").write_text("\n".join([",".join(columns), *lines]))


def accuracy(kb, columns):
    found = kb.batch(columns)
    verdicts = [each for name in found if name.endswith("agrees") for each in found[name] if each is not None]
    return sum(verdicts) / len(verdicts)


def fit(*arguments):
    return CliRunner().invoke(main, ["fit", *(arguments or ("old.kb", "cases.csv", "-o", "new.kb"))])


def layered(seed):
    rng, below, rules = random.Random(seed), INPUTS, []
    for names in "ghij", "klm", "yz":
        for number in range(4 * len(names)):
            premise = " and ".join("not " * (below == INPUTS and rng.random() < 0.3) + n for n in rng.sample(below, 2))
            cf = round(rng.uniform(0.5, 0.95), 2) * (-1 if number >= 3 * len(names) else 1)
            rules.append(f"rule r{len(rules)}: if {premise} then {names[number % len(names)]} cf {cf}")
        below = names
    return DECLARED + "goal y, z\n" + "\n".join(rules)


@pytest.mark.parametrize("seed", range(3))
def test_it_recovers_a_scrambled_layered_base(folder, seed):
    true, rng = layered(seed), random.Random(seed)
    scrambled = FIGURE.sub(lambda found: f"{found[1]}{rng.uniform(0.05, 0.7):.2f}", true)
    (folder / "old.kb").write_text(scrambled)
    save(folder, cases_from(true, ["y", "z"], 400))
    result, fresh = fit(), cases_from(true, ["y", "z"], 500, seed=1)
    assert result.exit_code == 0, result.output
    assert accuracy(educe.load("old.kb"), fresh) < 0.8 and accuracy(educe.load("new.kb"), fresh) > 0.95
    assert FIGURE.sub(r"\1", (folder / "new.kb").read_text()) == FIGURE.sub(r"\1", scrambled)


@pytest.mark.parametrize(
    "encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_only_the_figures_that_must_move_do(folder, encoding, newline):
    old = ("# café\n" + PLAIN).replace("\n", newline).encode(encoding)
    (folder / "old.kb").write_bytes(old)
    save(folder, cases_from(PLAIN.replace("cf 0.6", "cf 0.3"), ["fault"], 200))
    result, new = fit(), (folder / "new.kb").read_bytes()
    moved = [
        pair
        for pair in zip(*(FIGURE.findall(each.decode(encoding)) for each in (old, new)), strict=True)
        if len(set(pair)) > 1
    ]
    assert 1 <= len(moved) <= 2 and all(re.fullmatch(r"0\.\d\d", after[1]) for _, after in moved)
    assert FIGURE.sub("", old.decode(encoding)) == FIGURE.sub("", new.decode(encoding)) and old[:3] == new[:3]
    assert re.search(r"Held out: [\d.]+% of the answers were as expected, and 100% are now", result.output)
    assert "No case exercised the figures of rare." in result.output
    assert "1 test now fails:\n  a jam outweighs a leak" in result.output
    assert fit("old.kb", "cases.csv", "-o", "again.kb").exit_code == 0 and (folder / "again.kb").read_bytes() == new


def test_nothing_is_written_if_the_held_out_cases_do_no_better(folder):
    (folder / "old.kb").write_text(PLAIN)
    save(folder, cases_from(PLAIN, ["fault"], 100))
    result = fit()
    assert result.exit_code == 1 and "do no better" in result.output and not (folder / "new.kb").exists()


def test_included_files_are_fitted_into_a_folder(folder):
    (folder / "parts").mkdir()
    (folder / "parts" / "rules.kb").write_text(PLAIN)
    (folder / "old.kb").write_text('include "parts/rules.kb"')
    columns = cases_from(PLAIN.replace("cf 0.6", "cf 0.3"), ["fault"], 200)
    save(folder, columns)
    assert "name a new folder" in fit().output
    assert "would not find rules.kb" in fit("old.kb", "cases.csv", "-o", "parts/new.kb").output
    assert fit("old.kb", "cases.csv", "-o", "fitted").exit_code == 0
    assert accuracy(educe.load("fitted/old.kb"), columns) == 1 and (folder / "parts" / "rules.kb").read_text() == PLAIN
    assert "exists already" in fit("old.kb", "cases.csv", "-o", "fitted").output


def test_rules_about_instances(folder):
    true = """goal sick entity pet attribute coughs(pet): yes/no attribute plays(pet): yes/no
    rule c: if coughs then poorly(pet) cf 0.9  rule p: if plays then not poorly(pet) cf 0.3
    rule s: if poorly(?p) then sick cf 0.8     rule w: if plays(?p) then not sick cf 0.3"""
    (folder / "old.kb").write_text(true.replace("cf 0.9", "cf 0.25"))
    rng, kb, cases, pets = random.Random(0), educe.loads(true), ["id,sick"], ["id,pet,coughs,plays"]
    for case in range(120):
        own = {f"p{case}-{n}": {"coughs": rng.random() < 0.5, "plays": rng.random() < 0.5} for n in range(case % 3 + 1)}
        cases.append(f"{case},{kb.consult({'pet': own}).value('sick')}".replace("None", ""))
        pets += (f"{case},{name},{pet['coughs']},{pet['plays']}" for name, pet in own.items())
    (folder / "cases.csv").write_text("\n".join(cases))
    (folder / "pets.csv").write_text("\n".join(pets))
    result = fit("old.kb", "cases.csv", "--instances", "pet=pets.csv", "-o", "new.kb")
    assert re.search(r"Held out: .* and (100|9\d.*)% are now", result.output), result.output


VARIED = (
    DECLARED
    + """goal signs
attribute level: one of low < mid < high
attribute kind: one of p, q, r default r
attribute shut: yes/no closed
attribute signs: any of u, v, w
table levels given a, b then level:
  yes, any -> mid cf 0.7
  any, yes -> high cf 0.3
  no, any -> low cf 0.8
rule k1: if c then kind is p cf 0.6 and shut cf 0.4
rule k2: if d or level is high then kind is q cf 0.5
rule s1: if at least 2 of (level >= mid, kind is not p, e) then signs is u cf 0.65
rule s2: if kind in (q, r) unless shut then signs is v cf 0.45
rule s3: if not shut and certainty(level is mid) > 0.5 then signs is w cf 0.35 and signs is not u cf 0.55
"""
)


def test_the_circuit_has_the_engines_certainties_and_their_slopes():
    rulebase, rng = educe.loads(VARIED)._base.rulebase, random.Random(0)
    figures = list(find_figures(rulebase.sources.names[0], VARIED))
    probe, numbers = marked(rulebase, figures)
    facts = [{name: (rng.random() < 0.6, rng.choice([1, 0.9])) for name in INPUTS} for _ in range(60)]
    cases = [new_case(base, each) for base in [Base(probe)] for each in facts]
    for case in cases:
        case.engine.update(detailed=True)
    wiring = Wiring(cases[0].base, cases, numbers, range(1, len(probe.attributes)))
    for _ in range(8):
        sizes = iter(other := np.array([round(rng.uniform(0.05, 0.95), 4) for _ in figures]))
        kb = educe.loads(FIGURE.sub(lambda found, sizes=sizes: str(next(sizes)), VARIED))
        wires = wiring.circuit.run(other, 1e-12)[0]
        for value, slot in probe.attributes[probe.names["signs"]].members.items():
            beliefs = wiring.beliefs[slot]
            for (case, _), row in beliefs.rows.items():
                assert wires[beliefs.cfs.at[row, 0]] == pytest.approx(kb.consult(facts[case]).cf(f"signs is {value}"))
    wires, backward = wiring.circuit.run(other, 0.05)
    pulls = np.zeros(len(wires))
    pulls[beliefs.cfs.at] = 1.0
    nudged = [wiring.circuit.run(other + step, 0.05)[0] @ pulls for step in np.eye(len(other)) * 1e-7]
    assert (np.array(nudged) - wires @ pulls) / 1e-7 == pytest.approx(backward(pulls.copy()), abs=1e-3)


def test_an_any_of_through_scales_tables_and_defaults(folder):
    (folder / "old.kb").write_text(VARIED.replace("cf 0.3\n", "cf 0.1\n").replace("cf 0.45", "cf 0.15"))
    columns = cases_from(VARIED, ["signs"], 300)
    save(folder, columns)
    assert fit().exit_code == 0 and accuracy(educe.load("new.kb"), columns) > 0.95


@pytest.mark.parametrize(
    "cases, output, message",
    [
        ("a,b\nyes,no\n", "new.kb", "has no expected answers"),
        ("a,fault\nyes,jam\n", "new.kb", "fit needs"),
        ("a,fault\nyes,jam\n", "old.kb", "is read by this fit"),
        ("a,fault\n" + "yes,jam\n" * 20, "no/such/folder", "cannot write"),
    ],
)
def test_bad_input(folder, cases, output, message):
    (folder / "old.kb").write_text(PLAIN)
    (folder / "cases.csv").write_text(cases)
    result = fit("old.kb", "cases.csv", "-o", output)
    assert result.exit_code == 2 and message in result.output
