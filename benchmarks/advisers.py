"""The bundled heating adviser in a batch, beside a loop of its consultations."""

import random
import warnings
from pathlib import Path

from harness import Contender, race

import educe

CASES = 500


def random_interview(kb, chance):
    """Its answers, with no sign of danger, which would end it at once, and no rooms."""
    c, facts = kb.consult(), {}
    while question := c.question():
        attribute = kb.attribute(question.attribute)
        if attribute.type == "entity":
            c.answer(False)
            continue
        if attribute.arguments or attribute.type == "series":
            value = None
        elif attribute.type == "any of":
            value = chance.sample(attribute.values, attribute.name != "danger")
        else:
            value = chance.choice(attribute.values) if attribute.values else round(chance.uniform(*attribute.limits), 1)
        c.answer(value)
        if value is not None:
            facts[attribute.name] = value
    return facts


def adviser_batch(seed):
    kb, chance = educe.load(Path(__file__).parents[1] / "kb" / "heating.kb"), random.Random(seed)
    cases = [random_interview(kb, chance) for _ in range(CASES)]
    columns = {name: [facts.get(name) for facts in cases] for name in {name: None for facts in cases for name in facts}}

    def batch(_):
        with warnings.catch_warnings(action="ignore"):  # no interview came to some of the inputs
            out = kb.batch(columns)
        return [(faults or [], urgency) for faults, urgency in zip(out["fault"], out["urgency"], strict=True)]

    def loop(_):
        return [(c.value("fault") or [], c.value("urgency")) for c in map(kb.consult, cases)]

    work = f"`heating` on the answers of {CASES:,} random interviews, in a batch that also finds what each assumes"
    yield race(work, 1, Contender("educe", batch), Contender("a loop of `kb.consult`", loop), rounds=3)
