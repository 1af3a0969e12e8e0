"""Law 1 over time: however a person came to some answers, and by whichever route, they give one result.

A random history is made through the API, beside a plain stack of the answers that stand. The same moves then go
through the JSON API and the REPL, and the saved file through `educe run`.
"""

import json
import random
from typing import NamedTuple

import pytest
from click.testing import CliRunner

import educe
from educe.cli import main
from educe.consultation.history import settle
from educe.web.calls import guarded, perform

SEEDS = 6

# Adding and doubling do not commute, so the price shows the order of the firings as well as their number.
BASES = {
    "waiting": """
        attribute heavy: yes/no ask "Heavy?"
        attribute express: yes/no ask "Express?"
        attribute exempt: yes/no ask "Exempt?"
        attribute qty: number ask "How many?"
        fact price = 100
        action add: when heavy unless exempt do tell price = price + 10, say "add"
        action double: when express unless exempt do tell price = price * 2, say "double"
        action bulk: when qty > 1 do tell price = price - qty
        goal heavy, express, exempt, qty, price
    """,
    "branching": """
        attribute member: yes/no ask "Member?"
        attribute gold: yes/no ask "Gold?"
        attribute years: number ask "Years?"
        attribute late: yes/no ask "Late?"
        fact price = 100
        rule a: if member and gold and years > 1 then loyal
        action join: when member do tell price = price + 1, say "joined"
        action halve: when gold do tell price = price / 2, halt
        action thank: when loyal do tell price = price - years
        action fine: when late do tell price = price * 3
        action after priority -1: when gold do say "after the halt"
        goal loyal, late, price
    """,
    "unneeded": """
        attribute member: yes/no ask "Member?"
        attribute gold: yes/no ask "Gold?"
        attribute years: number ask "Years?"
        attribute late: yes/no ask "Late?"
        attribute qty: number ask "How many?"
        fact price = 100
        rule a: if member and gold and senior then loyal
        rule b: if years > 1 then senior
        rule c: if late and qty > 1 and years > 2 then warned
        action thank: when member and loyal do tell price = price - years
        action fine: when late do tell price = price * 3
        action bulk: when qty > 1 do tell price = price + qty
        action warn: when warned do tell price = price * 2
        goal loyal, warned, qty, price
    """,
    "rooms": """
        entity room ask first "Any room?" ask "Another room?"
        entity heater in room ask first "Any heater in {room}?" ask "Another heater in {room}?"
        attribute cold(room): yes/no ask "Is {room} cold?"
        attribute watts(heater): number ask "Watts of {heater}?"
        fact price = 1
        rule a: if cold and watts > 1 then weak(heater)
        rule b: if cold then chilly(room)
        action count: when chilly(?r) do tell price = price * 2, say "{?r} is chilly"
        action swap: when weak(?h) do tell price = price + watts(?h)
        goal chilly, weak, price
    """,
    "first room": """
        entity room ask "Another room?"
        attribute let: yes/no ask "Let?"
        attribute cold(room): yes/no ask "Is {room} cold?"
        fact price = 1
        rule a: if cold then chilly(room)
        action count: when chilly(?r) do tell price = price * 2
        action rent: when let do tell price = price + 3
        goal let, chilly, price
    """,
}
BASES["no actions"] = "\n".join(line for line in BASES["rooms"].splitlines() if "action" not in line)
BASES = {name: "\n".join(map(str.strip, text.splitlines())) for name, text in BASES.items()}


class Standing(NamedTuple):
    """`values` go by subject. An instance is its entity, its name and its parent, and has no name for "no more"."""

    values: dict
    instances: tuple

    def without(self, name):
        gone = {name, *(each for _, each, parent in self.instances if parent == (name,))} - {None}
        values = {s: v for s, v in self.values.items() if s.partition("(")[2][:-1] not in gone}
        return Standing(values, tuple(each for each in self.instances if not gone & {each[1], *each[2]}))

    def subjects(self):
        named = ((entity, name, parent) for entity, name, parent in self.instances if name)
        return {f"{entity}({', '.join((name, *parent))})": name for entity, name, parent in named}


def advance(c):
    c.question()
    settle(c._case)  # as `run`, but that a halt stands
    return c.question()


def typed(value):
    return {True: "yes", False: "no", None: "unknown"}[value] if value is None or type(value) is bool else str(value)


def outcome(conclusions, said):
    return sorted((each["attribute"], each["of"], float(each["value"]), each["cf"]) for each in conclusions), said


def result(c):
    return outcome([each.to_dict() for each in c.conclusions()], c.said())


def fresh(kb, standing):
    """An interview that is given the answers that stand as it asks for them, and then the rest in one breath."""
    c, values, instances = kb.consult(), dict(standing.values), list(standing.instances)
    while (question := advance(c)) and (question.type == "entity" or question.subject in values):
        if question.type == "entity":
            instance = next(each for each in instances if (each[0], each[2]) == (question.attribute, question.of))
            instances.remove(instance)
            c.answer(instance[1] or False)
        else:
            c.answer(values.pop(question.subject))
    if values:
        words = {True: "{}", False: "not {}", None: "unknown {}"}
        c.give(", ".join(f"{s} = {v}" if type(v) is int else words[v].format(s) for s, v in values.items()))
    assert advance(c) is None
    return c


class Walk:
    def __init__(self, kb, seed):
        self.kb, self.served, self.random = kb, guarded(kb), random.Random(seed)
        self.c, self.stack, self.lines, self.names = kb.consult(), [Standing({}, ())], [], 0
        self.question, self.reply = advance(self.c), perform(self.served, "consult", {})

    def did(self, line, standing, **request):
        self.lines.append(line)
        self.stack = self.stack[:-1] if standing is None else [*self.stack, standing]
        self.question = advance(self.c)
        saved = json.loads(json.dumps(self.reply["consultation"]))
        self.reply = perform(self.served, "consult", {"consultation": saved, **request})
        self.check()

    def check(self):
        standing, shown = self.stack[-1], perform(self.served, "results", self.reply["consultation"])
        answered = {fact.subject: fact.values for fact in self.c.facts() if fact.origin == "answered"}
        expected = {subject: [] if value is None else [(value, 1.0)] for subject, value in standing.values.items()}
        assert answered == expected | dict.fromkeys(standing.subjects(), [(True, 1.0)]), self.lines
        assert outcome(shown["conclusions"], self.reply["said"]) == result(self.c), self.lines
        assert (self.reply["question"] or {}).get("text") == (self.question and self.question.text), self.lines

    def value(self, subject):
        numbers = self.kb.attribute(subject.partition("(")[0]).type == "number"
        return self.random.choice([1, 2, 3, None] if numbers else [True, True, False, None])

    def answer(self):
        question, (values, instances) = self.question, self.stack[-1]
        if question.type == "entity":
            self.names += 1
            name = f"n{self.names}" if len(instances) < 5 and self.random.random() < 0.6 else None
            value, standing = name or False, Standing(values, (*instances, (question.attribute, name, question.of)))
        else:
            value = self.value(question.subject)
            standing = Standing(values | {question.subject: value}, instances)
        self.c.answer(value)
        self.did(f"yes {value}" if type(value) is str else typed(value), standing, answer=value)

    def back(self):
        self.c.back()
        self.did("back", None, back=True)

    def change(self):
        values, instances = self.stack[-1]
        value = self.value(subject := self.random.choice(sorted(values)))
        self.c.question(subject)
        self.c.answer(value)
        standing = Standing(values | {subject: value}, instances)
        self.did(f"change {subject} {typed(value)}", standing, about=subject, answer=value)

    def remove(self):
        standing = self.stack[-1]
        subject = self.random.choice(sorted([*standing.values, *standing.subjects()]))
        if subject in standing.values:
            standing = standing._replace(values={s: v for s, v in standing.values.items() if s != subject})
        else:
            standing = standing.without(standing.subjects()[subject])
        assert self.c.withdraw(subject)
        number = next(each["number"] for each in self.reply["answers"] if each.get("subject") == subject)
        self.did(f"retract {subject}", standing, forget=number)

    def resume(self):
        self.c.save("api.json")
        self.c = self.kb.resume("api.json")
        self.question = self.c.question()
        self.lines += ["save repl.json", "resume repl.json"]
        self.check()

    def step(self):
        moves = [self.resume] + [self.answer] * 6 * bool(self.question) + [self.back] * 2 * bool(self.stack[1:])
        self.random.choice(moves + [self.change, self.change, self.remove] * bool(self.stack[-1].values))()

    def check_command_line(self):
        script = "".join(f"{line}\n" for line in [*self.lines, "save repl.json"])
        talk = CliRunner().invoke(main, ["base.kb"], input=script)
        assert talk.exit_code == 0 and "error" not in talk.output.lower(), talk.output
        assert result(self.kb.resume("repl.json")) == result(self.c), talk.output
        ran = json.loads(CliRunner().invoke(main, ["run", "base.kb", "--facts", "repl.json", "--json"]).stdout)
        assert outcome(ran["conclusions"], ran.get("said", [])) == result(self.c), self.lines


@pytest.mark.parametrize("name", BASES)
def test_every_history_comes_to_what_a_fresh_interview_makes_of_its_answers(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "base.kb").write_text(BASES[name])
    kb = educe.load("base.kb")
    for seed in range(SEEDS):
        walk = Walk(kb, seed)
        for _ in range(16):
            walk.step()
        if seed % 3 == 0:  # half way through, matches are waiting
            walk.check_command_line()
        while walk.question:
            walk.answer()
        walk.check_command_line()
        assert result(walk.c) == result(fresh(kb, walk.stack[-1])), walk.lines
