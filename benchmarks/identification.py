"""A best-first interview that names a specimen, on a generated key: many scored rules, and follow-up questions."""

import random
import statistics
import time

import educe


def key(seed, species=74, features=40):
    """The text, and for each species the answers of a specimen. Every third feature follows up an earlier one."""
    rng = random.Random(seed)
    values = [[f"v{n}" for n in range(rng.randint(2, 6))] for _ in range(features)]
    needs = {n: (rng.randrange(n), "v0") for n in range(2, features, 3)}
    lines = ["goal species best-first until lead(species) > 0.28"]
    lines.append(f"attribute species: any of {', '.join(f's{n}' for n in range(species))}")
    for n, own in enumerate(values):
        gate = " only if f{} is {}".format(*needs[n]) if n in needs else ""
        lines.append(f'attribute f{n}: one of {", ".join(own)} ask "Feature {n}?"{gate}')
    specimens = {}
    for name in (f"s{n}" for n in range(species)):
        answers = specimens[name] = {}
        for n, own in enumerate(values):
            if n in needs and answers.get(f"f{needs[n][0]}") != needs[n][1]:
                continue
            answers[f"f{n}"] = right = rng.choice(own)
            for value in own if rng.random() < 0.65 else ():
                cf = 0.08 if value == right else rng.choice([-0.08, -0.15, -0.28, -0.48, -0.73])
                lines.append(f"rule r{len(lines)}: if f{n} is {value} then species is {name} cf {cf}")
    return "\n".join(lines), specimens


def interview(kb, answers):
    """The consultation, and the CPU time from each answer to the next question, or to the end."""
    consultation, times, start = kb.consult(), [], time.process_time()
    while question := consultation.question():
        times.append(time.process_time() - start)
        start = time.process_time()
        consultation.answer(answers[question.attribute])
    return consultation, [*times, time.process_time() - start]


def best_first(seed):
    text, specimens = key(seed)
    kb, counts, slowest = educe.loads(text), [], 0.0
    for name, answers in specimens.items():
        consultation, times = interview(kb, answers)
        if consultation.conclusions()[0].value != name:
            raise SystemExit(f"best-first did not name {name}")
        counts.append(len(times) - 1)
        slowest = max(slowest, *times)
    yield (
        f"Best-first on {text.count('rule '):,} rules asks {statistics.mean(counts):.1f} of 40 questions on average."
        f" The slowest took {slowest * 1e3:.0f} ms of CPU."
    )
