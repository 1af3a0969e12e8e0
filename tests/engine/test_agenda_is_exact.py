"""The lazy agenda against an eager one, which finds every match afresh with rules after each change."""

import random

import pytest

import educe

DECLARATIONS = """
attribute p(x): yes/no  attribute q(x): yes/no  attribute e(x, y): yes/no  attribute level(x): number
attribute mode: one of on, off  attribute shut(x): yes/no closed
rule r1: if e(?x, ?y) then reach(?x, ?y)  rule r2: if reach(?x, ?y) and e(?y, ?z) then reach(?x, ?z)
rule r3: if p(?x) unless q(?x) then usual(?x) cf 0.7
"""
# Each condition, with its variables and the values that it reads.
CONDITIONS = [
    ("p(?x)", "x", []),
    ("p(?x) or q(?x)", "x", []),
    ("p(?x) and not q(?x)", "x", []),
    ("p(?x) and unknown q(?x)", "x", []),
    ("p(?x) and unknown level(?x)", "x", []),
    ("p(?x) and not shut(?x)", "x", []),
    ("usual(?x) and mode is on", "x", ["mode"]),
    ("q(?x) and known mode", "x", ["mode"]),
    ("p(?x) unless e(?x, ?z)", "x", []),
    ("q(?x) unless p(?x)", "x", []),
    ("reach(?x, ?y) and p(?y)", "xy", []),
    ("e(?x, ?y) and e(?y, ?x)", "xy", []),
    ("p(?x) and q(?x + 1)", "x", []),
    ("level(?x) > 1", "x", ["level(?x)"]),
    ("level(?x) is ?y and q(?y)", "xy", ["level(?x)"]),
    ("p(?x) and count(?z where e(?x, ?z)) > 0", "x", ["count(?z where e(?x, ?z))"]),
]
STEPS = [
    *("tell p(?x)", "tell q(?x) cf 0.6", "tell not q(?x)", "retract p(?x)", "retract q(?x)", "tell shut(?x)"),
    *("tell e(?x, 1)", "retract e(?x, 2)", "tell level(?x) = 2", "tell level(?x) = ?x", "retract level(?x)"),
    *("tell mode is off", "tell mode is on", 'say "{?x}"'),
]


class Eager:
    def __init__(self, chosen):
        rules = (
            f"rule m{n}: if {condition} then m{n}({', '.join('?' + v for v in names)})"
            for n, (condition, names, _) in enumerate(chosen)
        )
        self.kb, self.chosen, self.spent = educe.loads(DECLARATIONS + "\n".join(rules)), chosen, {}

    def waiting(self, consultation):
        fresh, self.holding = self.kb.consult(), {}
        for fact in consultation.facts():
            fresh.give(fact.statement)
        for n, (_, _, reads) in enumerate(self.chosen):
            for row in fresh.rows(f"m{n}"):
                self.holding[f"a{n}", row] = [fresh.value(each.replace("?x", str(row[0]))) for each in reads]
        self.spent = {match: read for match, read in self.spent.items() if self.holding.get(match) == read}
        return self.holding.keys() - self.spent.keys()


def change(rng, consultation):
    x, y = rng.randrange(3), rng.randrange(3)
    subject = rng.choice([f"p({x})", f"q({x})", f"e({x}, {y})", f"level({x})", "mode"])
    if rng.random() < 0.3:
        consultation.withdraw(subject)
    elif subject[0] in "lm":
        consultation.give(f"{subject} = {rng.choice(['on', 'off']) if subject == 'mode' else y + 1}")
    else:
        consultation.give(f"{subject} cf {rng.choice([1, 1, 0.5, 0.1, -1])}")


def named(match):
    return match.action, tuple(match.bindings.values())


@pytest.mark.parametrize("seed", range(30))
def test_every_match_waits_once_and_the_highest_priority_fires(seed):
    rng = random.Random(seed)
    chosen = rng.sample(CONDITIONS, 4)
    priorities = {f"a{n}": rng.randrange(2) for n in range(4)}
    actions = (
        f"action {name} priority {priority}: when {condition} do {', '.join(rng.sample(STEPS, 2))}"
        for (name, priority), (condition, _, _) in zip(priorities.items(), chosen, strict=True)
    )
    kb, eager = educe.loads(DECLARATIONS + "\n".join(actions)), Eager(chosen)
    c = kb.consult()
    for _ in range(60):
        waiting = eager.waiting(c)
        assert set(map(named, c.agenda())) == waiting
        if (choice := rng.random()) < 0.55:
            change(rng, c)
        elif choice < 0.6:
            c = kb.restore(c.to_dict())
        else:
            assert c.run(1) == bool(waiting)
            for match in map(named, c.fired()):
                assert match in waiting and priorities[match[0]] == max(priorities[name] for name, _ in waiting)
                eager.spent[match] = eager.holding[match]
