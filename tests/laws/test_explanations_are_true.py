"""On random theories, which have no `means`, a sentence of a proof is itself a condition: so it can be asked back."""

import random
import re

import educe
from laws.harness import examples, replay, to_explain
from reference import Reference
from theories import cases

STATED = re.compile(r"(?:going by the strongest value, )?([^:]*?) \(cf ([\d.]+\d|1)\)(?::.*)?")


def texts(branches):
    for branch in branches:
        yield branch.text
        yield from texts(branch.below)


@examples(cases(), 20)
def test_each_sentence_with_a_figure_has_that_certainty(case):
    consultation = educe.loads(str(case.theory)).consult()
    *_, (_, given) = replay(case, consultation)
    for subject in map(str, to_explain(case, Reference(case.theory).run(given), 6) + case.queries):
        proof, why_not = consultation.how(subject), consultation.why_not(subject)
        for text in {*texts(proof.outline(whole=True)), *texts(why_not.outline())}:
            assert not re.search(r"\(cf (-|0\))", text), text
            if " = " in text and not text.startswith("going by"):
                continue  # a number's weaker value has a CF of its own, which no comparison gives
            try:
                cf = consultation.cf(found[1]) if (found := STATED.fullmatch(text)) else None
            except educe.Error:  # it is English, such as "rule r concludes ..."
                continue
            if cf is not None:  # `x is not v` may be stronger than the disbelief in v, through a rival
                assert cf > float(found[2]) - 0.001 and (cf < float(found[2]) + 0.001 or " is not " in text), text
        for explanation in (proof, why_not):
            assert not re.search(r"\bcf\b|\?\w|[<>=]", explanation.render(whole=True, plain=True)), subject


@examples(cases(always=["questions"]), 20)
def test_what_why_calls_known_is_believed_to_the_end(case):
    consultation, rng, known = educe.loads(str(case.theory)).consult(), random.Random(0), []
    state = consultation._case
    for _ in range(12):
        if not (question := consultation.question()):
            break
        why = consultation.why()
        known += [(each.node, step.waiting.bound) for step in why.steps for each in step.premise if each.known]
        assert not re.search(r"\bcf\b|\?\w|[<>=]", why.render(plain=True))
        for node, bound in known:
            assert state.base.parts.cf(state.engine.store, node, bound) > state.base.threshold, str(why)
        consultation.answer(rng.choice(question.choices) if question.choices and question.type != "entity" else None)


@examples(cases(), 8)
def test_a_proof_made_on_demand_reads_as_the_whole_one(case):
    consultation = educe.loads(str(case.theory)).consult()
    *_, (_, given) = replay(case, consultation)
    for subject in map(str, to_explain(case, Reference(case.theory).run(given), 6) + case.queries):
        proof = consultation.how(subject)
        for style in {}, {"plain": True}, {"labels": True, "whole": True}:
            assert consultation._how(subject, on_demand=True).render(**style) == proof.render(**style)
