"""On random consultations of every example: each sentence is true as it reads, and no plain one has notation."""

import random
import re
from functools import cache

import pytest

import educe
from educe.consultation import goals
from educe.consultation.plainly import Plainly
from educe.consultation.report import Report
from educe.explain.plain.words import PlainWords
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import reads_in

SEEDS = 3
ALTERNATIVES = 3


def random_answer(question, rng):
    low, high = question.limits or (0, 60)

    def number():
        return round(low + (min(high, low + 12_000) - low) * rng.random() ** 2, 1)

    if question.type == "entity":
        return rng.random() < 0.25, 1.0
    if rng.random() < 0.08:
        return None, 1.0
    if question.type == "series":
        return [rng.choice(question.choices) if question.choices else number() for _ in range(4)], 1.0
    cf = rng.choice([1.0] * 8 + [0.6, 0.15])
    if question.type == "any of":
        return rng.sample(question.choices, 0 if "Safety" in question.text else rng.choice([1, 1, 2])), cf
    if question.type == "date":
        return f"{rng.randint(1940, 2020)}-03-01", 1.0
    return (number() if question.type == "number" else rng.choice(question.choices)), cf


def texts(branches):
    for branch in branches:
        yield branch.text
        if branch.text.endswith("assuming that:"):
            yield from (f"{branch.text} {each.text}" for each in branch.below)
        else:
            yield from texts(branch.below)


def places(c):
    """Each attribute that an author declared, with the arguments that anything is said of."""
    case = c._case
    for attribute in case.base.attributes[1:]:
        if attribute.role <= ir.MEMBER and not attribute.members:
            keys = [key for key, _ in case.engine.store.items(attribute.slot)] if attribute.labels else [()]
            yield from ((attribute, ir.unpack(key)) for key in keys)


def sentences(c, words):
    """Each simple sentence and its denial, with its CF as the public API gives it."""
    formal, found = c._case.words(english=False), {}
    for attribute, arguments in places(c):
        constants = tuple(map(ir.Constant, arguments))
        if attribute.kind == ir.YES_NO:
            nodes = [ir.Literal(attribute.slot, constants)]
        else:
            nodes = [ir.Literal(attribute.slot, constants, ir.Constant(value)) for value in attribute.values]
        for node in nodes:
            for each in (node, node._replace(negated=True)):
                found.setdefault(words.condition(each, {}).lower(), []).append(formal.condition(each, {}))
    return found


LEAD = r"(?:- )?(?:you said that |it is given that |nothing shows otherwise, so it is taken that )?"
TAIL = r"(?: \((?:cf [\d.]+|[a-z ]+)\))?(?:[:.] .*|\.|, as explained above\.)?"
DOUBTED = re.compile(
    r"(?:it is unknown whether|it is not known whether|there is too little (?:evidence|to show) that|nothing shows that"
    r"|it is not believed that|you were too unsure that|it was not concluded that)"
    rf" (.*?)(?:\. in fact, .*| for that answer to count\.|{TAIL})"
)
STATED = re.compile(rf"{LEAD}(.*?){TAIL}")


def check_true(c, known, lines, tally):
    threshold = c.kb.threshold
    for line in lines:
        assert not re.search(r"\(cf (-|0\))", line), line
        doubted = DOUBTED.fullmatch(line.lower())
        clause = (doubted or STATED.fullmatch(line.lower()))[1]
        if clause not in known or (clause in causes(c.kb) and not line.startswith("known")):
            continue
        cfs = [c.cf(statement) for statement in known[clause]]
        tally.append(line)
        if doubted:
            assert min(cfs) <= threshold, line
        else:
            assert max(cfs) > threshold, line
            if figure := re.search(r"\(cf ([\d.]+\d)\)", line.split(": ")[0]):
                assert any(abs(cf - float(figure[1])) < 0.001 for cf in cfs), line


@cache
def causes(kb):
    """As a goal, a cause has the CF to which it is abduced, and not that of its attribute."""
    means = [each.means.lower() for each in kb.consult()._case.base.attributes if each.role == ir.ABDUCED]
    return set(means)


def check_known(c, why):
    """It is believed, has no open alternative, and either reads nothing that is asked or holds whatever the answer."""
    formal = c._case.words(english=False)
    for step in why.steps:
        for conjunct in (each for each in step.premise if each.known):
            assert c._case.base.parts.cf(formal.store, conjunct.node, step.waiting.bound) > c.kb.threshold
            assert type(conjunct.node) is not ir.AtLeast
            awaited = step.waiting.awaited in {read.slot for read in reads_in([conjunct.node])}
            if awaited and type(conjunct.node) is not ir.Literal:
                assert c.question().choices
                for choice in c.question().choices:
                    answered = c.kb.restore(c.to_dict())
                    answered.question(), answered.answer(choice)
                    assert answered.cf(conjunct.text) > c.kb.threshold


@cache
def survey(name):
    """Checks every explanation of some consultations. Gives the number of sentences checked, and all the plain text."""
    kb, checked, plain = educe.load(educe.examples()[name]), [], []
    for seed in range(SEEDS):
        rng, c = random.Random(f"{name} {seed}"), kb.consult()
        c.supply_today()
        start = c.snapshot()
        while question := c.question():
            why = c.why()
            check_known(c, why)
            said = [text for step in why.steps for text in step.known]
            check_true(c, sentences(c, c._case.words()) if said else {}, said, checked)
            plain.append(why.render(plain=True))
            assert 2 <= len(re.findall(r"[.?](?: [A-Z]|$)", plain[-1])) <= 3, plain[-1]
            # A first no would end some interviews at once.
            opening = seed and question.type == "yes/no" and not any(f.origin == "answered" for f in c.facts())
            c.answer(*((True, 1.0) if opening else random_answer(question, rng)))
        missed = [each.statement for each in goals.alternatives(c._case)]
        missed = missed[:1] + rng.sample(missed, min(len(missed), ALTERNATIVES))
        explanations = [c.how(), c.how("advice"), *map(c.how, missed), *map(c.why_not, missed)]
        for is_plain, words in ((False, c._case.words()), (True, PlainWords(c._case.words()))):
            lines = [text for each in explanations for text in texts(each.outline(plain=is_plain))]
            lines += (text for each in explanations for text in texts(each.outline(whole=True, plain=is_plain)))
            check_true(c, sentences(c, words), set(lines), checked)
        report = Report(c._case, plain=True)
        plain += [*lines, *texts(c.changes_since(start).outline(plain=True)), *report.undecided, *report.remarks]
        plain += [each.text for each in (*report.entries, *report.conflicts, *goals.alternatives(c._case, True))]
        plain += [text for each in (*report.conclusions, *report.advice) for text in each.assuming]
        plain += [each.answer for each in Plainly(c._case).answers()]
        plain += texts(c.explain().outline(whole=True, plain=True))
    return kb, len(checked), set(plain)


@pytest.mark.parametrize("name", educe.examples())
def test_each_sentence_agrees_with_its_belief(name):
    _, checked, _ = survey(name)
    assert checked or name == "pendulum"  # which has only numbers


NOTATION = re.compile(
    r"\bcf\b|\bM[BD]\b|\?\w|[<>=*_{}\[\]]|[a-z]\(|\\n|\w\.\.\d|[a-z]\.[a-z]+\b"
    r"|\b(?:rivals?|is closed|nogoods?|abduced|prior|node|rule(?! (?:it )?out))\b"
    r"|” (?:holds|does not hold)|\b(?:see|type|ask) (?:how|why)\b"
)


@pytest.mark.parametrize("name", educe.examples())
def test_no_plain_text_has_notation_or_an_internal_name(name):
    kb, _, plain = survey(name)
    base = kb.consult()._case.base
    names = {*kb.rules(), *(a.name for a in base.attributes), *(str(v) for a in base.attributes for v in a.values)}
    names |= {term for a in base.attributes for term in a.terms}
    files = [kb.path, *kb.path.parent.glob(f"{kb.path.stem}/*.kb")]
    prose = " ".join(text for file in files for text in re.findall(r'"([^"]*)"', file.read_text("utf-8"))).lower()
    internal = {each for each in names if re.search(r"\w\w-[a-z]", each) and each.lower() not in prose}
    advice = re.compile(
        r"advice “.*”|^(?:New advice|This advice no longer applies): .*|\S+\.(?:uk|com)\b\S*"
    )  # an author's own
    faults = {
        text
        for text in plain
        if NOTATION.search(advice.sub("", text)) or not internal.isdisjoint(re.findall(r"[\w-]+", advice.sub("", text)))
    }
    assert not faults
