"""What the warnings claim is put to the engine, on random knowledge bases."""

import re
from itertools import product

from hypothesis import strategies

import educe
from educe.authoring.lint.survey import Survey
from educe.calculus.certainty import certainty
from educe.language.ir import rulebase as ir
from laws.harness import apply, examples
from theories import FEATURES, Builder, Change
from theories_conditions import SORTS

CHANCES = strategies.randoms(use_true_random=True)


def definite_facts(builder, theory, chance):
    """Something about most inputs: one value, with certainty."""
    for attribute in theory.attributes().values():
        entity = attribute not in builder.attributes
        if attribute.name in builder.scores or not (entity or attribute.ask or attribute in builder.inputs):
            continue
        values = (True, False)[: 2 - entity] if attribute.kind == "yes/no" else attribute.values or SORTS["number"]
        for key in builder.keys(attribute):
            if chance.random() < 0.8:
                count = chance.randint(1, 3) if attribute.kind == "any of" else 1
                yield Change("tell", attribute.name, ((key, dict.fromkeys(chance.sample(values, count), 1)),))


def keys(attribute):
    return product(*(SORTS[label] for label in attribute.labels))


@examples(CHANCES, 120)
def test_dead_rules_do_not_fire_and_no_belief_passes_its_bound(chance):
    builder = Builder(chance, {each for each in FEATURES if chance.random() < 0.5} | {"questions"})
    theory = builder.build()
    kb = educe.loads(f'{theory}\nattribute asked: yes/no ask "?"')
    base, reach = kb._base, Survey(kb._base.rulebase).reach
    assert all(each.line and each.source and each.suggestion for each in kb.warnings())
    written = [a for a in base.attributes if a.clauses and a.role in (ir.PLAIN, ir.MEMBER)]
    for _ in range(8):
        consultation, facts = kb.consult(), list(definite_facts(builder, theory, chance))
        for change in facts:
            apply(consultation, change)
        consultation.conflicts()
        store = consultation._case.engine.store
        for attribute, key in ((a, key) for a in written for key in keys(a)):
            for clause in (each for each in attribute.clauses if id(each) in reach.dead):
                fired = [each for each in base.parts.firings(store, clause, key) if each.contribution]
                assert not fired, f"{clause.rule.name} in\n{theory}\n{facts}"
            values = [None] if attribute.kind == ir.YES_NO else list(map(ir.Constant, attribute.values or (0, 1, 2)))
            for value, negated in product(values, (False, True)):
                cf = certainty(store.get(attribute.slot, ir.pack(key)), value and value.value) * (-1) ** negated
                bound = reach.highest(ir.Literal(attribute.slot, (), value, negated))
                assert cf <= bound + 1e-9, f"{attribute.name} {value} {negated} in\n{theory}\n{facts}"


# Small enough to try every input

DECLARED = """attribute a: yes/no ask "?" attribute b: yes/no ask "?"
    attribute n: number 0..4 ask "?" attribute hue: one of red, green, blue ask "?"\n"""
VALUES = {"a": (True, False), "b": (True, False), "n": range(5), "hue": SORTS["hue"]}
KNOWN = [dict(zip(VALUES, values, strict=True)) for values in product(*VALUES.values())]
WORLDS = [
    {name: value for name, value in zip(VALUES, values, strict=True) if value is not None}
    for values in product(
        (True, False, None), (True, False, None), (0, 1, 1.5, 2, 2.5, 3, 4, None), (*SORTS["hue"], None)
    )
]


def condition(chance, names, depth=2):
    if depth and chance.random() < 0.7:
        word = chance.choice(["and", "and", "and", "or", "unless"])
        return f"({condition(chance, names, depth - 1)} {word} {condition(chance, names, depth - 1)})"
    return chance.choice(
        [
            chance.choice(["", "", "not ", "known ", "unknown "]) + chance.choice(names),
            f"n {chance.choice(['<', '<=', '=', '!=', '>=', '>'])} {chance.randint(1, 3)}",
            f"hue is {chance.choice(['', 'not '])}{chance.choice(SORTS['hue'])}",
        ]
    )


def warned(kb, words):
    return [each for each in kb.warnings() if words in each.message]


def told(kb, facts):
    consultation = kb.consult()
    consultation.give(facts)
    return consultation


@examples(CHANCES, 60)
def test_rules_are_judged_as_trying_every_input_judges_them(chance):
    first, second = (condition(chance, ["a", "b", "k"]) for _ in range(2))
    shared = f"{DECLARED} rule q: if {condition(chance, ['a', 'b'], 1)} then k\n"
    probe = educe.loads(f"{shared} rule r: if {first} then one rule s: if {second} then two")
    fired = {(each.cf("one") > 0.2, each.cf("two") > 0.2) for each in map(probe.consult, WORLDS)}
    dead = {re.search(r"rule (\w)", each.message)[1] for each in warned(probe, "can never fire")} - {"q"}
    assert dead == {name for name, fires in zip("rs", zip(*fired, strict=True), strict=True) if not any(fires)}

    kb = educe.loads(f"{shared} rule r: if {first} then z rule s: if {second} then not z")
    conflicts = warned(kb, "can conflict")
    assert len(conflicts) == ((True, True) in fired)
    for facts in (re.search(r": given (.*), both", each.message) for each in conflicts):
        assert (told(kb, facts[1]) if facts else kb.consult()).conflicts()

    kb = educe.loads(f"{shared} rule r: if {first} then z rule s: if {second} then z")
    for warning in warned(kb, "subsumed"):
        assert ((True, False) if warning.message.startswith("rule r") else (False, True)) not in fired
    assert not warned(kb, "duplicates") or fired <= {(True, True), (False, False)}


def cell(chance, name):
    if chance.random() < 0.3:
        return "any"
    if name != "n":
        return chance.choice(["yes", "no"] if name != "hue" else [*SORTS["hue"], "not red"])
    low = chance.randint(0, 3)
    return chance.choice([f"{low}..{low + 1}", f"<= {low}", f"> {low}", f"!= {low}", str(low)])


@examples(CHANCES, 80)
def test_tables_are_judged_as_trying_every_input_judges_them(chance):
    columns = chance.sample(list(VALUES), chance.randint(1, 3))
    rows = [f"{', '.join(cell(chance, name) for name in columns)} -> {n}\n" for n in range(chance.randint(1, 5))]
    kb = educe.loads(f"{DECLARED} table t given {', '.join(columns)} then z:\n{''.join(rows)}")
    runs = [kb.consult(world) for world in KNOWN]
    gaps, overlaps = warned(kb, "has a gap"), warned(kb, "overlaps")
    assert bool(gaps) == any(run.value("z") is None and not run.conflicts() for run in runs)
    assert bool(overlaps) >= any(run.conflicts() for run in runs)
    for gap in gaps:
        run = told(kb, re.search("no row matches (.*?)(, and there are more)?$", gap.message)[1])
        assert run.value("z") is None and not run.conflicts()
    for facts in (overlap.message.partition("both match ")[2] for overlap in overlaps):
        assert (kb.consult() if facts == "everything" else told(kb, facts)).conflicts()
