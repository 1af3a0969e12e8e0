"""A large transitive closure is filled by searching its graph, and must then follow changes as any loop does."""

import random

import networkx
import pytest

import educe
from educe.tms import closure

PREMISES = [
    "edge(?x, ?y) and path(?y, ?z)",
    "path(?x, ?y) and edge(?y, ?z)",
    "path(?x, ?y) and path(?y, ?z)",
    "edge(?y, ?z) and path(?x, ?y)",
]
SHAPES = {
    "dense": lambda rng: [(rng.randrange(40), rng.randrange(40)) for _ in range(130)],
    "sparse": lambda rng: [(rng.randrange(120), rng.randrange(120)) for _ in range(110)],
    "tree": lambda rng: [(n, rng.randrange(n)) for n in range(1, 80)],
    "one link each": lambda rng: [(n, rng.randrange(70)) for n in range(70)],
    "ring": lambda rng: [(n, (n + 1) % 66) for n in range(66)],
    "layers": lambda rng: [(n, rng.randrange(n + 1, 61)) for n in range(60) for _ in range(4)],
}


@pytest.fixture(params=[False, True], ids=["in turn", "in rounds"])
def each_way(request, monkeypatch):
    monkeypatch.setattr(closure, "_rounds_pay", lambda *_: request.param)


def told(premise, edges, first="edge(?x, ?y)"):
    consultation = educe.loads(
        "attribute edge(a, b): yes/no attribute start(a, b): yes/no\n"
        f"rule direct: if {first} then path(?x, ?y)\nrule onward: if {premise} then path(?x, ?z)"
    ).consult()
    consultation.tell_rows("edge", edges)
    return consultation


def paths(edges):
    graph = networkx.DiGraph(list(edges))
    onward = {node: networkx.descendants(graph, node) | {node} for node in graph}
    return sorted({(start, end) for start, middle in edges for end in onward[middle]})


@pytest.mark.parametrize("premise", PREMISES)
@pytest.mark.parametrize("shape", SHAPES)
def test_it_agrees_with_networkx_as_links_come_and_go(shape, premise, each_way):
    rng = random.Random(shape + premise)
    edges = list(dict.fromkeys(SHAPES[shape](rng)))
    rng.shuffle(edges)
    consultation = told(premise, edges)
    assert consultation.rows("path") == paths(edges)
    for step in range(6):
        if step == 3:
            edges.append(edge := (rng.choice(edges)[1], 1000))
            consultation.tell("edge", of=edge)
        else:
            consultation.retract("edge", of=edges.pop())
        assert consultation.rows("path") == paths(edges)


@pytest.mark.parametrize("premise", PREMISES[:2])
def test_a_cycle_does_not_hold_up_what_lay_beyond_a_lost_link(premise, each_way):
    edges = [*dict.fromkeys(SHAPES["dense"](random.Random(1))), (0, 50), (50, 51), (51, 50), (52, 0)]
    for lost in (0, 50), (52, 0):
        consultation = told(premise, edges)
        assert consultation.cf("path", of=(52, 51)) == 1
        consultation.retract("edge", of=lost)
        assert consultation.rows("path") == paths(set(edges) - {lost})


@pytest.mark.parametrize("length", [255, 256])
def test_a_path_may_be_longer_than_a_byte_can_count(length, each_way):
    found = told(PREMISES[0], [(n, n + 1) for n in range(length)]).rows("path")
    assert found == [(start, end) for start in range(length) for end in range(start + 1, length + 1)]


def test_what_is_not_just_a_closure_is_left_to_the_rules():
    chain = [(n, n + 1) for n in range(80)]
    weak = told(PREMISES[1], chain)
    weak.tell("edge", of=(40, 41), cf=0.5)
    assert [weak.cf("path", of=(0, end)) for end in (40, 80)] == [1, 0.5]
    barred = told(PREMISES[1], chain)
    barred.tell("path", False, of=(0, 10))
    assert [end for start, end in barred.rows("path") if start == 0] == list(range(1, 10))
    other = told(PREMISES[0], chain[:3], "start(?x, ?y)")
    other.tell_rows("start", [(n, -n) for n in range(2, 82)])
    assert other.rows("path") == sorted([*((n, -n) for n in range(2, 82)), (0, -2), (1, -2), (0, -3), (1, -3), (2, -3)])
    backwards = told("edge(?y, ?x) and path(?y, ?z)", chain)
    assert backwards.rows("path") == [(a, b) for a in range(81) for b in range(1, min(a + 1, 80) + 1)]


@pytest.mark.parametrize("premise", PREMISES)
@pytest.mark.parametrize("others", [10, 100])
def test_questions_and_tied_actions_keep_their_order_among_more_links(premise, others, each_way):
    edges = [(3, 4), (2, 3), (1, 2), (0, 1), *((-n, -n - 1) for n in range(1, others))]
    rules = f"""attribute edge(a, b): yes/no
    rule direct: if edge(?x, ?y) then path(?x, ?y)  rule onward: if {premise} then path(?x, ?z)"""
    asking = educe.loads(f"""{rules}  goal trouble  attribute sick(a): yes/no ask "{{a}}?"
    rule spread: if path(0, ?y) and sick(?y) then trouble""").consult({"edge": edges})
    asked = []
    while question := asking.question():
        asked.append(question.text)
        asking.answer(False)
    assert asked == ["1?", "2?", "3?", "4?"]
    acting = educe.loads(f'{rules}  action warn: when path(0, ?y) do say "{{?y}}"').consult({"edge": edges})
    acting.run()
    assert acting.said() == ["4", "3", "2", "1"]


def test_the_limit_on_beliefs_holds(monkeypatch, each_way):
    monkeypatch.setenv("EDUCE_MAX_BELIEFS", "1000")
    for shape in "dense", "ring":
        with pytest.raises(educe.LimitError, match="EDUCE_MAX_BELIEFS"):
            told(PREMISES[0], SHAPES[shape](random.Random(1))).update()
