"""The loop that runs the grammar's tables, against Lark's own."""

import random
import re

import pytest
from lark import UnexpectedInput

import educe
from educe.language.syntax import grammar
from educe.language.syntax.automaton import END, Automaton, Stuck
from educe.language.syntax.builder import Builder

TEXTS = [path.read_text("utf-8") for path in educe.examples().values()]
ODD = [*'"(),.-+?#:[]é\xa0', "->", "..", "ſource", "as\u212a", "2024-1-31", ".5", "1e3", "\n"]


@pytest.fixture(scope="module")
def outcomes():
    theirs, their_builder = grammar.new_parser()
    ours = Automaton(grammar.tables(), our_builder := Builder())

    def both(text, start):
        our_builder.declarations, their_builder.declarations = [], []
        try:
            found = ours.parse(text, start)
        except Stuck as stuck:
            found = stuck.at, sorted(ours.accepts(stuck.states, start))
        try:
            expected = theirs.parse(text, start=start)
        except UnexpectedInput as error:
            ended = getattr(getattr(error, "token", None), "type", "") == END
            expected = len(text) if ended else error.pos_in_stream, sorted(map(str, error.interactive_parser.accepts()))
        return repr((found, our_builder.declarations)), repr((expected, their_builder.declarations))

    return both


def test_the_examples_give_the_same_trees(outcomes):
    for text in TEXTS:
        found, expected = outcomes(text, "file")
        assert found == expected


def test_damaged_text_stops_both_at_one_place_with_the_same_choices(outcomes):
    rng = random.Random(1)
    words = [word for text in TEXTS for word in text.split()]
    for _ in range(500):
        parts = re.split(r"(\s+)", rng.choice(rng.choice(TEXTS).split("\n\n")))
        parts[rng.randrange(len(parts))] = rng.choice(["", rng.choice(ODD), rng.choice(words).upper()])
        start = rng.choice(["file", "file", "query", "claims"])
        found, expected = outcomes("".join(parts if start == "file" else parts[rng.randrange(len(parts)) :][:9]), start)
        assert found == expected
