"""Mangled and made-up text: only educe.Error may come out, and what loads can be used in every way."""
# ruff: noqa: SIM905

import json
import random
import re
from contextlib import suppress
from functools import cache

import pytest
from click.testing import CliRunner

import educe
from educe.cli import main
from educe.language.syntax.grammar import new_parser
from educe.language.syntax.parser import keywords
from educe.plots import to_text
from educe.repl.syntax import COMMANDS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TOKEN = re.compile(r'"[^"\n]*"|[\w?][\w-]*(?:\.\d+)?|->|\.\.|[<>!]=|\S')
NUMBERS = ["0", "1", "-1", "2", "3", "0.5", "1e307", "-1e307", "1e-320", "1e999", "9" * 30, "1000000", "0.0", "100"]
ODDITIES = [*NUMBERS, *'()[],:."?^*/-+=<{}', "?x", "?y", '""', '"{x}"', "2024-02-30", "0001-01-01", "9999-12-31", "[]"]
PRELUDE = """
attribute p: yes/no ask "P?"
attribute q: yes/no closed
attribute n: number 0..10 "m" ask "N?" term low falling(2, 6) term high rising(4, 8)
attribute k: number ask "K?"
attribute c: one of a, b ask "C?"
attribute g: one of a < b < low default a
attribute m: any of a, b ask "M?"
attribute d: date ask "D?"
attribute t: text ask "T?"
attribute s: series of number ask "S?"
attribute z: series of one of a, b ask "Z?"
attribute moment: datetime ask "When?" only if p
attribute key: code ask "Key?" endorsed hearsay
attribute pay: number decimals 2 ask "Pay?" only if n > 1
attribute timed: series of number every 1 second
endorsement hearsay against "it was only heard"
define twice(?v) = ?v * 2
attribute e(x, y): yes/no
attribute w(x): number
entity room ask first "Any?" ask "Another?"
attribute hot(room): yes/no ask "Is {room} hot?"
fact e(a, b), e(b, 1), w(a) = 2, w(1) = 0
assumable ok(?x)
cause flu prior 0.1 explains p
network net: node p: yes 0.3, no 0.7 node c given p: yes -> a 1, b 0 no -> a 0.5, b 0.5 observe c
  decision act: a, b utility u given act, p: a, yes -> 1 otherwise -> 0
hmm h: start a 1 move a -> a 0.5, b 0.5 move b -> b 1 emit a -> a 1 emit b -> a 0.5, b 0.5 observe z
kalman f: state x start [0] noise [[1]] move [[1]] noise [[1]] emit [[1]] noise [[1]] observe s
"""
LEAVES = """p q n k c g m d t s z a b hot ?x ?y e(?x,?y) w(?x) ok(a) flu net.p net.act h f.x now today new [] yes
moment key pay timed""".split()
FUNCTIONS = """certainty belief disbelief undecided count sum min max mean last days years abs round floor sqrt exp log
probability evidence independent likeliest likelihood log-likelihood deviation best expected-utility trellis
information-value covers smallest-covers abduced explanations nogoods diagnoses conflicts extensions advice said asked
circumscribed best-measurement e w ok hot room date day weekday months hours seconds hour format mod join contains
substring length code lead endorsements corroborated twice do""".split()
FORMS = """_ and _|_ or _|_ unless _|not _|known _|unknown _|consistent-with _|_ is a|_ is not b|_ is very low|_ is ?x|\
_ = _|_ > _|_ != _|_ + _|_ - _|_ * _|_ / _|_ ^ _|-_|(_)|[_, _]|_ in (a, 1)|at least 2 of (_, _)|F()|F(_)|F(_)|F(_)|\
F(_, _)|F(_ where _)|F(_ at _)|F(_ given _)|F(_, _, _)|(if _ then _ else _)|_ + _ months|_ - _ years|_ + _ hours|\
_ without hearsay|F(_ given do(_))""".split("|")
USES = """rule r#: if _ then _|rule r#: if _ then out#|rule r#: if p then q cf _|rule r#: if _ then k = _|\
define v# = _|define v#(?x) = _|score v#: _ if _|advice if p: "{_}"|advice if _: "x"|never _|always _|\
goal c until _|fact _|action a#: when _ do tell _|action a#: when p do append s = _, say "{_}"|\
test "t#": given _ expect _|never _: "{_}"|attribute o#: yes/no ask "O?" only if _|goal c best-first until _|\
stop asking net when _|define w(?x) = _|rule r# endorsed hearsay: if _ then q|\
table t# hit first given k, c then v#: = (_), a -> (_)\n 1..<3, in (a, b) -> 2|\
table t# hit sum given d then v#: < 2024-01-31 -> (_)\n unknown -> (_)""".split("|")


@cache
def seeds():
    return [(path.parent, path.read_text("utf-8")) for name, path in educe.examples().items() if name != "heating"]


def mangled(rng, text, other):
    """A few changes to its tokens or lines, some of them taken from another text."""
    text = re.sub(r"(?m)^\s*#.*\n", "", text)
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        if rng.random() < 0.25:
            lines, at = text.split("\n"), rng.randrange(text.count("\n") + 1)
            lines[at : at + rng.randrange(2)] = rng.sample([*lines, *other.split("\n")], rng.randrange(2))
            text = "\n".join(lines)
        elif tokens := list(TOKEN.finditer(text)):
            old, words = rng.choice(tokens), [token[0] for token in tokens]
            alike = NUMBERS if old[0][0].isdigit() else [word for word in words if word[0].isalpha()] or words
            pool = rng.choice([alike, alike, alike, words, ODDITIES, ["", f"not {old[0]}", f"{old[0]}(?x)"]])
            text = text[: old.start()] + rng.choice(pool) + text[old.end() :]
    return text


def phrase(rng, depth=2):
    if depth == 0 or rng.random() < 0.25:
        return rng.choice(LEAVES if rng.random() < 0.75 else [*NUMBERS, "2024-01-31", '"x y"'])
    form = rng.choice(FORMS).replace("F", rng.choice(FUNCTIONS))
    return re.sub("_", lambda _: phrase(rng, depth - 1), form)


@cache
def productions():
    parser, found = new_parser()[0], {}
    for rule in parser.rules:
        found.setdefault(rule.origin.name, []).append([symbol.name for symbol in rule.expansion])
    words = {each.name: [each.pattern.value] for each in parser.terminals} | keywords()
    names = [leaf for leaf in LEAVES if leaf.isalpha()]
    words |= {"NAME": [*names, "one", "two"], "VARIABLE": ["?x", "?y"], "NUMBER": NUMBERS[:2] * 4 + NUMBERS[3:7]}
    words |= {"STRING": ['"x"', '""', '"{k}"'], "DATE": ["2024-01-31"], "COMPARE": ["<", ">="], "TIMES": "*/"}
    return found, words | {"MINUS": "-"}


def derived(rng, symbol):
    rules, words = productions()
    if symbol in ("condition", "sum", "negation"):
        return phrase(rng, rng.randrange(2))
    if symbol == "matrix":
        return rng.choice(["0", "[1]", "[[1]]", "[[1, 0], [0]]", "[[[1]]]", "[0, [1]]"])
    if symbol not in rules:
        return rng.choice(words[symbol])
    return " ".join(derived(rng, part) for part in rng.choice(rules[symbol]))


def made_up(rng):
    if rng.random() < 0.4:
        return derived(rng, "declaration")
    use = rng.choice(USES).replace("#", str(rng.randrange(3)))
    return re.sub("_", lambda _: phrase(rng, rng.randrange(3)), use)


def attempt(call, *arguments):
    with suppress(educe.Error):
        found = call(*arguments)
        str(found), [str(each) for each in found] if isinstance(found, list) else None
        if hasattr(found, "_repr_html_"):
            found._repr_html_()
        return found


def reply(rng, question):
    low, high = question.limits or (-1e300, 1e300)
    usual = {"number": [low, high, (low + high) / 2, 0, 1], "date": ["2024-02-29", "0001-01-01"], "text": ["a", ""]}
    choices = question.choices or usual.get(question.reading or question.type, [True, False])
    return rng.choices([*choices, None], k=3) if question.type == "series" else rng.choice([*choices, None])


def inquire(c, subject):
    for call in (c.value, c.show, c.cf, c.how, c.why_not, c.explain, c.what_if, c.estimate, c.next_tests):
        attempt(call, subject)
    attempt(lambda: to_text(c.plot(subject)))


def exercise(rng, kb):
    attempt(kb.warnings), attempt(educe.coverage, kb), attempt(lambda: educe.graph(kb).dot())
    c = kb.consult()
    for _ in range(12):
        if not (question := attempt(c.question)):
            break
        attempt(c.why), attempt(c.answer, reply(rng, question), rng.choice([1, 1, 1, 0.6, -1])), attempt(c.run, 20)
    for call in (c.conclusions, c.advice, c.conflicts, c.remarks, c.extensions, c.how, c.explain, c.agenda, c.back):
        attempt(call)
    names = [each.name for each in kb.attributes()]
    for subject in [*kb.goals[:3], *rng.sample(names, min(2, len(names)))]:
        inquire(c, subject)
    attempt(c.as_test, "replay")
    again = kb.restore(json.loads(json.dumps(c.to_dict(), allow_nan=False)))
    assert not again.dropped
    assert {each.statement for each in again.facts()} == {each.statement for each in c.facts()}


def trial(rng, text, folder="."):
    """Says whether it loaded."""
    try:
        kb = educe.loads(text, folder=folder, partial=True)
    except educe.LoadError as error:
        assert all(each.message and each.line for each in error.diagnostics[:100]) and str(error)
        return False
    exercise(rng, kb)
    return True


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setenv("EDUCE_MAX_FIRINGS", "200")


def test_mangled_examples():
    rng = random.Random(1)
    pairs = [(rng.choice(seeds()), rng.choice(seeds())[1]) for _ in range(40)]
    assert {trial(rng, mangled(rng, text, other), folder) for (folder, text), other in pairs} == {True, False}


def test_made_up_declarations():
    rng = random.Random(2)
    assert {trial(rng, PRELUDE + made_up(rng)) for _ in range(100)} == {True, False}


def test_made_up_queries_change_nothing():
    rng, c = random.Random(3), educe.loads(PRELUDE).consult({"p": True, "n": 5, "s": [1, 2], "z": ["a", "b"]})
    before = c.to_dict(), c.beliefs()
    for _ in range(200):
        inquire(c, phrase(rng))
    assert (c.to_dict(), c.beliefs()) == before


def typed_lines(rng):
    verbs = [verb for verb in COMMANDS if verb not in ("quit", "load", "save", "resume", "save test")]
    for _ in range(60):
        argument = rng.choice([phrase(rng, 0), phrase(rng, 0), phrase(rng), "", " ".join(rng.sample(ODDITIES, 2))])
        yield rng.choice([f"{rng.choice(verbs)} {argument}", argument, rng.choice(["yes", "1", "a 0.5, b", "?"])])


def converse(rng, path):
    output = CliRunner().invoke(main, ["consult", str(path)], input="\n".join(typed_lines(rng))).output
    assert "P?" in output and not re.findall(".*\n.*internal error.*", output)


def test_typed_lines(tmp_path):
    (tmp_path / "k.kb").write_text(PRELUDE + "goal p, n, c, m, d, t, s, z, hot")
    for seed in range(3):
        converse(random.Random(seed), tmp_path / "k.kb")
