"""Defaults over many individuals are drawn as differences of sets, and a change to one is followed with no join."""

import random

import pytest

import educe

BIRDS = """
attribute bird(animal): yes/no  attribute penguin(animal): yes/no  attribute injured(animal): yes/no closed
attribute thrown(animal): yes/no  attribute flies(animal): yes/no  attribute grounded(animal): yes/no closed
rule penguins: if penguin(?x) then bird(?x)
rule flying: if bird(?x) unless penguin(?x) or injured(?x) then flies(?x)
rule throwing: if thrown(?x) then flies(?x) cf 0.5
rule staying: if bird(?x) unless flies(?x) then grounded(?x)
rule seen: if flies(?x) then spotted(?x)
"""
INPUTS = {"bird": 0.9, "penguin": 0.1, "injured": 0.1, "thrown": 0.2, "flies": 0.02}
ANIMALS = range(120)


def believed(cf):
    return cf if cf > 0.2 else 0


def worked_out(given, animal):
    bird, penguin, injured, thrown, flies = (given.get((name, animal), 0) for name in INPUTS)
    bird = bird or believed(penguin)
    usual, tossed = 0 if believed(penguin) or believed(injured) else believed(bird), believed(thrown) / 2
    flies = flies or usual + tossed - usual * tossed
    return {"flies": flies, "grounded": (not believed(flies) and believed(bird)) or -1, "spotted": believed(flies)}


@pytest.mark.parametrize("seed", range(8))
def test_beliefs_about_individuals_follow_their_facts(seed):
    rng, consultation = random.Random(seed), educe.loads(BIRDS).consult()
    cfs = [1.0, 1.0, 1.0, -1.0, 0.6, 0.1]
    given = {(name, animal): 1.0 for name, share in INPUTS.items() for animal in ANIMALS if rng.random() < share}
    given |= {place: rng.choice(cfs) for place in rng.sample(sorted(given), seed // 2 * 4)}
    for (name, animal), cf in given.items():
        consultation.tell(name, of=animal, cf=cf)

    def check(animals):
        for animal in animals:
            wanted = worked_out(given, animal)
            assert {name: consultation.cf(name, of=animal) for name in wanted} == pytest.approx(wanted), animal

    check(ANIMALS)
    for _ in range(200):
        name, animal = place = rng.choice(list(INPUTS)), rng.randrange(8)
        if given.pop(place, None):
            consultation.retract(name, of=animal)
        else:
            given[place] = rng.choice(cfs)
            consultation.tell(name, of=animal, cf=given[place])
        check([animal])
    check(ANIMALS)
    assert consultation.rows("spotted") == [(each,) for each in ANIMALS if worked_out(given, each)["spotted"]]


def test_a_default_on_a_loop_follows_it():
    consultation = educe.loads(
        "attribute next(a, b): yes/no  attribute shut(a): yes/no  attribute reached(a): yes/no\n"
        "rule onward: if reached(?x) and next(?x, ?y) then reached(?y)\n"
        "rule usually: if reached(?x) unless shut(?x) then open(?x)"
    ).consult({"reached": [0], "next": [(n, n + 1) for n in range(99)], "shut": [5, 500]})
    assert consultation.rows("open") == [(n,) for n in range(100) if n != 5]
    consultation.retract("next", of=(89, 90))
    consultation.retract("shut", of=5)
    assert consultation.rows("open") == [(n,) for n in range(90)]


def test_a_conflict_about_one_individual_comes_and_goes():
    consultation = educe.loads(
        "attribute p(a): yes/no  attribute q(a): yes/no\n"
        "rule pro: if p(?x) then r(?x)  rule con: if q(?x) then not r(?x)  rule next: if r(?x) then s(?x)"
    ).consult({"p": ["ann"]})
    found = []
    for change in consultation.tell, consultation.retract:
        consultation.update()
        change("q", of="ann")
        found.append((len(consultation.conflicts()), consultation.cf("s", of="ann")))
    assert found == [(1, 0), (0, 1)]
