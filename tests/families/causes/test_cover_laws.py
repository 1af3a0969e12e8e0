"""Covers, through knowledge bases, against enumeration."""

import math
import random
from itertools import combinations

import pytest

import educe

FINDINGS = ["f0", "f1", "f2", "f3", "f4", "derived", "colour is red", "colour is blue", "f0 is no"]
ASKED = ["f0", "f1", "f2", "f3", "f4", "raw", "c0"]
CAUSES = [f"c{i}" for i in range(7)]
BASE = [
    *(f'attribute {name}: yes/no ask "{name}?" cost {1 + i % 3}' for i, name in enumerate(ASKED)),
    'attribute colour: one of red, blue, green ask "Colour?"',
    "rule for: if raw then derived",
    "rule against: if not raw then not derived and not c1",
]


class Problem:
    def __init__(self, rng, *extra):
        self.links, self.priors, self.lines = {}, {}, [*BASE, *extra]
        for i, name in enumerate(CAUSES):
            effects = rng.sample(FINDINGS + CAUSES[i + 1 :], rng.randint(1, 4))
            self.links[name] = {effect: rng.choice([1, 0.9, *[rng.randint(5, 95) / 100] * 6]) for effect in effects}
            prior = rng.choice([None, 0.1, rng.randint(1, 70) / 100])
            if prior or not any(name in links for links in self.links.values()):
                self.priors[name] = prior or 0.01
            explains = ", ".join(f"{effect} {strength}" for effect, strength in self.links[name].items())
            self.lines.append(f"cause {name} {f'prior {prior}' if prior else ''} explains {explains}")
        self.signs = {*CAUSES, *(effect for links in self.links.values() for effect in links)}
        rng.shuffle(self.lines)
        self.kb = educe.loads("\n".join(self.lines))

    def chains(self, cause, finding):
        if cause == finding:
            return [1]
        return [s * rest for effect, s in self.links.get(cause, {}).items() for rest in self.chains(effect, finding)]

    def findings(self, facts):
        found = {name: value for name, value in facts.items() if name != "colour"}
        if "raw" in facts:
            found = ({"derived": True} if facts["raw"] else {"derived": False, "c1": False}) | found
        if "colour" in facts:
            found |= {f"colour is {value}": facts["colour"] == value for value in ("red", "blue")}
        if "f0" in facts:
            found["f0 is no"] = not facts["f0"]
        return [{name for name in found.keys() & self.signs if found[name] == side} for side in (True, False)]

    def covers(self, facts):
        """Each irredundant cover with its likelihood, best first; and what is left unexplained."""
        present, absent = self.findings(facts)
        miss = {(c, f): math.prod(1 - s for s in self.chains(c, f)) for c in self.priors for f in present | absent}
        possible = [c for c in self.priors if all(miss[c, f] for f in absent)]

        def reach(causes):
            return {f for f in present for c in causes if miss[c, f] < 1}

        wanted, found = reach(possible), {}
        for cover in (each for size in range(8) for each in combinations(possible, size)):
            if reach(cover) == wanted and all(reach(set(cover) - {c}) != wanted for c in cover):
                found[cover] = (
                    math.prod(self.priors[c] / (1 - self.priors[c]) for c in cover)
                    * math.prod(1 - math.prod(miss[c, f] for c in cover) for f in wanted)
                    * math.prod(miss[c, f] for c in cover for f in absent)
                )
        return dict(sorted(found.items(), key=lambda pair: (-round(math.log(pair[1]), 8), pair[0]))), present - wanted

    def shares(self, facts):
        best = list(self.covers(facts)[0].items())
        return {c: sum(p for cover, p in best if c in cover) / sum(p for _, p in best) for c in self.priors}


def sets(listing):
    return [tuple(sorted(cover)) for cover in listing]


def any_value(rng, name):
    return rng.choice(["red", "blue", "green"] if name == "colour" else [True, True, False])


@pytest.mark.parametrize("seed", range(40))
def test_covers_equal_enumeration_after_any_history(seed):
    rng = random.Random(seed)
    problem = Problem(rng, "rule suspect: if abduced(?c) then suspect(?c)")
    c, facts = problem.kb.consult(), {}
    for _ in range(14):
        name = rng.choice([*ASKED, *ASKED, "colour", "colour", "c1", "c4"])
        if rng.random() < 0.25:
            c.retract(name)
            facts.pop(name, None)
        else:
            facts[name] = any_value(rng, name)
            c.tell(name, facts[name], cf=rng.choice([1.0, 0.7]))
        covers, unexplained = problem.covers(facts)
        least = min(map(len, covers))
        assert sets(c.value("covers()")) == list(covers)[:20]
        assert sets(c.value("smallest-covers()")) == [cover for cover in covers if len(cover) == least][:20]
        assert sets([c.value("best-cover()")]) == list(covers)[:1]
        assert set(c.value("unexplained()")) == unexplained
        assert c.value("cover-share()") == pytest.approx(least and max(covers.values()) / sum(covers.values()))
        for cause, share in problem.shares(facts).items():
            assert c.cf(f"abduced({cause})") == pytest.approx(share)
            assert c.cf("suspect", of=cause) == pytest.approx(share if share > 0.2 + 1e-9 else 0)
            assert str(c.how(f"abduced({cause})"))


@pytest.mark.parametrize("seed", range(40))
def test_an_interview_ends_as_a_forward_run_on_every_answer(seed):
    rng = random.Random(seed)
    problem = Problem(rng, rng.choice(["goal causes", ""]))
    facts = {name: any_value(rng, name) for name in rng.sample([*ASKED, "colour"], 6)}
    c = problem.kb.consult()
    while question := c.question():
        assert str(c.why())
        c.answer(facts.get(question.attribute))
    expected = {cause: share for cause, share in problem.shares(facts).items() if share > 0.2 + 1e-9}
    for each in c, problem.kb.consult(facts):
        found = {goal.attribute: goal.cf for goal in each.conclusions() if goal.attribute != "derived"}
        assert found == pytest.approx(expected)


def test_findings_are_read_wherever_they_lie_among_many_attributes():
    rng = random.Random(0)
    signs = sorted(rng.sample(range(200), 120))
    lines = [f"attribute f{i}: yes/no" for i in range(200)] + [f"cause c{i} explains f{i}" for i in signs]
    kb = educe.loads("\n".join(lines))
    for chosen in [[i] for i in range(200)] + [rng.sample(range(200), 10) for _ in range(20)]:
        found = kb.consult({f"f{i}": True for i in chosen}).value("best-cover()")
        assert sorted(found) == sorted(f"c{i}" for i in chosen if i in signs)
