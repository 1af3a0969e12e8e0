"""Knowledge bases and checks that the tests of networks share."""

import numpy as np
import pytest

import educe

# b is certain if a holds, so `a, not b` is impossible.
SMALL = """network n:
  node a: yes 0.3, no 0.7
  node b given a:
    yes -> yes 1
    no -> yes 0.2, no 0.8
  node s given a:
    yes -> lo 0.1, mid 0.3, hi 0.6
    no -> lo 0.5, mid 0.4, hi 0.1
"""

# Raiffa's oil wildcatter, with the test as a decision of its own.
WELL = """network well:
  node oil: dry 0.5, wet 0.3, soaking 0.2
  decision sound: yes, no
  node result given sound, oil:
    yes, dry -> flat 0.6, open 0.3, domed 0.1
    yes, wet -> flat 0.3, open 0.4, domed 0.3
    yes, soaking -> flat 0.1, open 0.4, domed 0.5
    no, any -> none 1
  decision drill given result: yes, no
  utility fee weight -1 given sound:
    yes -> 10
    no -> 0
  utility profit given drill, oil:
    yes, dry -> -70
    yes, wet -> 50
    yes, soaking -> 200
    otherwise -> 0
"""


def consult(text, facts="", **options):
    consultation = educe.loads(text, **options).consult()
    if facts:
        consultation.give(facts)
    return consultation


def errors(text, **options):
    with pytest.raises(educe.LoadError) as caught:
        educe.loads(text, **options)
    return caught.value.diagnostics


def interview(consultation, answers):
    """The attributes asked about, in order. An answer is a value, or a value with its CF."""
    asked = []
    while question := consultation.question():
        asked.append(question.attribute)
        answer = answers.get(question.attribute)
        consultation.answer(*(answer if isinstance(answer, tuple) else (answer,)))
    return asked


def written(network, table_of):
    """A network in the rule language, each row in full."""
    lines = ["network n:"]
    for node in network.nodes:
        given = f" given {', '.join(node.parents)}" if node.parents else ""
        if node.kind == "decision":
            lines.append(f"decision {node.name}{given}: {', '.join(node.states)}")
            continue
        table = np.asarray(table_of(node))
        lines.append(
            f"node {node.name}{given}:" if node.states else f"utility {node.name} weight {node.weight}{given}:"
        )
        for row in np.ndindex(table.shape[: len(node.parents)]):
            cells = ", ".join(network[parent].states[state] for parent, state in zip(node.parents, row, strict=True))
            shares = ", ".join(f"{s} {p:.17g}" for s, p in zip(node.states, table[row].flat, strict=False))
            lines.append(f"{cells}{' -> ' if cells else ''}{shares or table[row]}")
    return "\n".join(lines) + "\n"
