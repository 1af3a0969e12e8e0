"""Random tables under each policy, against a plain reading of their rows, one after another."""

import operator
import random

import pytest

import educe

POLICIES = ["first", "priority", "sum", "min", "max", "count", "list", "ordered-list"]
NAMES, GRADES, RESULTS = ["de", "fr", "es", "us"], ["low", "mid", "high"], ["red", "amber", "green"]
INPUTS = {"n": [0, 1, 2, 2.5, 3, 4, 5], "m": [1, 2, 3], "land": NAMES, "grade": GRADES, "flag": [True, False]}
DECLARED = f"""
attribute n: number ask "n?"
attribute m: number ask "m?"
attribute land: one of {", ".join(NAMES)} ask "land?"
attribute grade: one of {" < ".join(GRADES)} ask "grade?"
attribute flag: yes/no ask "flag?"
"""
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}


def random_cell(rng, column):
    """Its text, the inputs that it needs, its test of them, and whether it is a negation."""
    pick, values, sign = rng.choice, INPUTS[column], rng.choice(list(SIGNS))
    a, b = sorted(rng.sample(values, 2), key=values.index)
    cells = [("any", [], lambda: True, False)] * 3
    if rng.random() < 0.06:
        return "unknown", None, None, False
    if column == "flag":
        return pick([*cells, ("yes", [column], bool, False), ("no", [column], operator.not_, False)])
    cells += [(f"{a}", [column], lambda x: x == a, False), (f"!= {b}", [column], lambda x: x == b, True)]
    cells += [(f"{word}in ({a}, {b})", [column], lambda x: x in (a, b), bool(word)) for word in ("", "not ")]
    if column != "land":
        at = values.index
        cells.append((f"{sign} {a}", [column], lambda x: SIGNS[sign](at(x), at(a)), False))
        cells.append((f"{a}..<{b}", [column], lambda x: at(a) <= at(x) < at(b), False))
        cells.append((f"{a}<..{b}", [column], lambda x: at(a) < at(x) <= at(b), False))
    if column == "n":
        cells.append((f"{sign} (m + 1)", ["n", "m"], lambda n, m: SIGNS[sign](n, m + 1), False))
    return pick(cells)


class Table:
    def __init__(self, rng, policy, size):
        self.policy, self.closed = policy, rng.random() < 0.25
        self.columns = rng.sample(["n", "land", "grade", "flag"], rng.randint(1, 3))
        self.named = policy in ("priority", "ordered-list") or (policy in ("", "first", "list") and rng.random() < 0.5)
        results = RESULTS if self.named else [0, 1, 2, 5, -3] + ["(m * 2)"] * (rng.random() < 0.4)
        self.rows = [([random_cell(rng, each) for each in self.columns], rng.choice(results)) for _ in range(size)]
        self.otherwise = rng.choice([None, None, rng.choice(results[:3])])

    def __str__(self):
        kind = "number" if not self.named else f"one of {', '.join(RESULTS)}"
        notes = f"hit {self.policy} " * bool(self.policy) + "closed " * self.closed
        lines = [DECLARED, f"goal out attribute out: {kind} table t {notes} given {', '.join(self.columns)} then out:"]
        lines += [f"{', '.join(cell[0] for cell in cells)} -> {result}" for cells, result in self.rows]
        return "\n".join(lines + [f"otherwise -> {self.otherwise}"] * (self.otherwise is not None))

    def verdict(self, cells, facts):
        """True, False, or None while the row is open."""
        found = []
        for column, (_, needs, test, negated) in zip(self.columns, cells, strict=True):
            if needs is None:
                found.append(column not in facts)
            elif all(each in facts for each in needs):
                found.append(test(*map(facts.get, needs)) != negated)
            else:
                found.append(negated if self.closed else None)
        return False if False in found else None if None in found else True

    def read(self, facts):
        def value(result):
            return (facts["m"] * 2 if "m" in facts else None) if result == "(m * 2)" else result

        rows = [
            (verdict, result) for cells, result in self.rows if (verdict := self.verdict(cells, facts)) is not False
        ]
        fits = self.closed or all(each in facts for each in self.columns)
        if not self.policy:
            found = {value(result) for verdict, result in rows if verdict} - {None}
            if fits and not any(verdict for verdict, _ in rows):
                return self.otherwise
            return found.pop() if len(found) == 1 else None
        if self.policy in ("priority", "ordered-list"):
            rows.sort(key=lambda row: RESULTS.index(row[1]))
        if self.otherwise is not None and not any(verdict for verdict, _ in rows):
            picks = self.policy in ("first", "priority") or (self.policy in ("min", "max") and self.constant)
            if not fits or any(not picks or result != self.otherwise for _, result in rows):
                return None
            rows = [(True, self.otherwise)]
        matched = [value(result) for verdict, result in rows if verdict]
        waiting = [result for verdict, result in rows if not verdict]
        if self.policy in ("first", "priority"):
            at = next((n for n, (verdict, _) in enumerate(rows) if verdict), None)
            return None if at is None or any(result != rows[at][1] for _, result in rows[:at]) else matched[0]
        if self.policy == "count":
            return None if waiting else len(matched)
        if None in matched:
            return None
        if self.policy.endswith("list"):
            return None if waiting else matched
        if not matched:
            return None
        if self.policy == "sum":
            return None if any(waiting) else sum(matched)
        best, others = {"min": min, "max": max}[self.policy], list(map(value, waiting))
        return None if None in others or best(matched + others) != best(matched) else best(matched)

    @property
    def constant(self):
        return all(result != "(m * 2)" for _, result in self.rows)


def random_facts(rng, share=0.75):
    return {name: rng.choice(values) for name, values in INPUTS.items() if rng.random() < share}


def tables(policy, count):
    for seed in range(count):
        rng = random.Random(f"{policy} {seed}")
        table = Table(rng, policy, rng.choice([1, 2, 3, 5, 30]))
        yield rng, table, educe.loads(str(table))


@pytest.mark.parametrize("policy", ["", *POLICIES])
def test_consultations_and_batches_give_what_the_rows_say(policy):
    for rng, table, kb in tables(policy, 14):
        cases = [random_facts(rng) for _ in range(30)]
        expected, changing = [table.read(facts) for facts in cases], kb.consult()
        for facts, wanted in zip(cases, expected, strict=True):
            assert kb.consult(facts).value("out") == wanted, (str(table), facts)
            for name in INPUTS:
                changing.tell(name, facts[name]) if name in facts else changing.retract(name)
            assert changing.value("out") == wanted, (str(table), facts)
        found = kb.batch({name: [facts.get(name) for facts in cases] for name in INPUTS}, ["out"])["out"]
        assert [None if each != each else each for each in found] == expected, str(table)


@pytest.mark.parametrize("policy", ["", *POLICIES])
def test_an_interview_comes_to_what_all_its_answers_would(policy):
    for rng, table, kb in tables(policy, 10):
        for _ in range(6):
            facts, c = random_facts(rng, 0.85), kb.consult()
            cfs = {name: rng.choice([1, 1, 1, 0.6, 0.8]) for name in facts}
            while question := c.question():
                str(c.why())
                name = question.attribute
                c.answer(facts[name], cfs[name]) if name in facts else c.answer(None)
            whole = kb.consult({name: (value, cfs[name]) for name, value in facts.items()})
            assert c.value("out") == whole.value("out"), (str(table), facts, cfs)
            if policy:
                assert c.value("out") == table.read(facts), (str(table), facts)
                assert [each.cf for each in c.conclusions()] == [each.cf for each in whole.conclusions()], (
                    str(table),
                    facts,
                    cfs,
                )
            for explanation in c.how("out"), c.why_not("known out"):
                assert explanation.render() and explanation.render(plain=True) and explanation.to_dict()


@pytest.mark.parametrize("policy", ["first", "priority"])
def test_a_row_is_said_never_to_win_only_if_it_never_does(policy):
    reported = 0
    for rng, table, kb in tables(policy, 15):
        hidden = {each.message.split(" of ")[0] for each in kb.warnings() if "can never" in each.message}
        reported += len(hidden)
        for _ in range(30 if hidden else 0):
            winner = str(kb.consult(random_facts(rng, 1)).how("out")).partition("by table t, ")[2].partition("\n")[0]
            assert winner not in hidden, str(table)
    assert reported > 20


@pytest.mark.parametrize("policy", POLICIES)
def test_a_default_that_is_not_named_could_not_have_changed_the_result(policy):
    defaults, named = {"m": "2", "land": "fr", "flag": "no"}, 0
    for rng, table, _ in tables(policy, 8):
        text = str(table)
        for name, value in defaults.items():
            text = text.replace(f'ask "{name}?"', f"default {value}")
        kb, cases = educe.loads(text), [random_facts(rng, 0.6) for _ in range(20)]
        batch = kb.batch({name: [facts.get(name) for facts in cases] for name in INPUTS}, ["out"])
        for facts, listed in zip(cases, batch.get("assuming", [None] * 20), strict=True):
            for found in kb.consult(facts).conclusions():
                assert (listed or "") == "; ".join(sorted(found.assuming)), (text, facts)
                whole, said = {"m": 2, "land": "fr", "flag": False} | facts, {*" ".join(found.assuming).split()}
                named += bool(said)
                for name in defaults.keys() - facts.keys() - said:
                    assert all(table.read(whole | {name: x}) == table.read(whole) for x in INPUTS[name]), (text, facts)
    assert named > 3
