"""Rows that run as consultations, and have the same inputs, share one."""

import pytest

import educe

LOOP = """
attribute signs: any of a, b  attribute n: number 0..10  goal p, share
rule first: if signs is a then p cf 0.8
rule on: if p then q
rule back: if q then p
rule part: if known n then share = 1 / n
"""


def test_each_row_gets_what_it_would_alone():
    kb = educe.loads(LOOP)
    rows = [(["a"], 1.0, 2), (["b"], 1.0, 2), (["a"], 0.5, 2), (["a"], 1.0, 0), (["a"], 1.0, 11), (["a"], 0.1, None)]
    rows += [(list(signs), cf, n) for signs, cf, n in reversed(rows)]

    def batch(chosen):
        return kb.batch(dict(zip(("signs", "signs cf", "n"), map(list, zip(*chosen, strict=True)), strict=True)))

    together = batch(rows)
    assert {"error", "remarks"} <= together.keys()
    for number, row in enumerate(rows):
        alone = batch([row])
        for name in "p", "p cf", "share", "error", "remarks":
            assert str(together[name][number]) == str(alone.get(name, [None])[0])


def test_the_host_is_asked_for_every_row():
    text = "function ticket(): number  attribute x: yes/no  goal place  rule r: if x then place = ticket()"
    tickets = iter(range(10))
    kb = educe.loads(text, functions={"ticket": lambda: next(tickets)})
    assert len(set(kb.batch({"x": [True] * 3})["place"])) == 3


@pytest.mark.parametrize(("kind", "whole"), [("number", 2**53), ("text", 10**20)])
def test_a_long_whole_number_is_not_the_float_that_equals_it(kind, whole):
    kb = educe.loads(f"attribute n: {kind}\ndefine m = n")
    for cells in [whole, float(whole)], [float(whole), whole]:
        assert kb.batch({"n": cells})["m"] == [kb.batch({"n": [cell]})["m"][0] for cell in cells]
