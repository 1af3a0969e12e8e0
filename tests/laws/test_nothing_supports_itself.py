"""Law 3: a loop neither keeps a belief alive nor raises its certainty."""

from dataclasses import replace
from itertools import product

import networkx
from hypothesis import strategies

import educe
import reference
from laws.harness import apply, close_to, examples, literals, replay
from reference_syntax import Is, Ref, Rule, Then, Var
from theories import Change, cases

SPREAD = """
attribute feeds(tank, tank): yes/no
attribute spill(tank): yes/no
rule source: if spill(?t) then tainted(?t)
rule spreads: if tainted(?a) and feeds(?a, ?b) then tainted(?b) cf 0.9
"""
TANKS = "abcdef"


@examples(strategies.randoms(use_true_random=True), 30)
def test_certainty_round_a_loop_is_that_of_the_best_simple_path(random):
    consultation, pipes = educe.loads(SPREAD).consult(), networkx.DiGraph()
    pipes.add_nodes_from([*TANKS, "outside"])
    for _ in range(25):
        retract = pipes.edges and random.random() < 0.35
        start, end = random.choice(list(pipes.edges if retract else product([*TANKS, "outside"], TANKS)))
        name, of = ("spill", end) if start == "outside" else ("feeds", (start, end))
        if retract:
            pipes.remove_edge(start, end)
            consultation.retract(name, of=of)
        else:
            pipes.add_edge(start, end, cf=random.choice([1, 1, 0.8, 0.5, 0.25]))
            consultation.tell(name, of=of, cf=pipes[start][end]["cf"])
        for tank in TANKS:
            paths = networkx.all_simple_edge_paths(pipes, "outside", tank)
            best = max((along([pipes.edges[each]["cf"] for each in path]) for path in paths), default=0)
            assert consultation.cf(f"tainted({tank})") == close_to(best)


def along(cfs):
    cf = cfs[0]
    for pipe in cfs[1:]:
        cf = min(cf, pipe) * 0.9 if min(cf, pipe) > 0.2 + 1e-9 else 0
    return cf


@examples(cases(always=("recursion", "cfs"), never=("default loops", "default", "never", "entities")), 30)
def test_a_rule_that_concludes_its_own_premise_changes_nothing(case):
    echoes = []
    for name, attribute in case.theory.attributes().items():
        if attribute.kind == "yes/no":
            literal = Is(Ref(name, tuple(Var(f"v{n}") for n in range(len(attribute.labels)))))
            echoes.append(Rule(f"echo-{name}", literal, (Then(literal),)))
    echoing = replace(case.theory, declarations=case.theory.declarations + echoes)
    consultation = educe.loads(str(echoing)).consult()
    *_, (_, given) = replay(case, consultation)
    world = reference.Reference(case.theory).run(given)
    names = sorted(world.attributes.keys() - world.unspecified)
    for literal in (each for name in names for each in literals(world, name)):
        assert consultation.cf(str(literal)) == close_to(world.cf(literal)), str(literal)


@examples(cases(always=("recursion", "relations"), never=("facts",)), 30)
def test_no_belief_outlives_the_facts_behind_it(case):
    kb = educe.loads(str(case.theory))
    consultation, names = kb.consult(), case.theory.attributes()
    *_, (_, given) = replay(case, consultation)
    for name, args in given:
        for each in names:
            consultation.rows(each)
        apply(consultation, Change("retract", name, ((args, {}),)))
    fresh = kb.consult()
    assert [consultation.rows(name) for name in names] == [fresh.rows(name) for name in names]


def test_a_retracted_denial_leaves_no_row_in_a_closed_loop():
    c = educe.loads(
        "attribute a(t): yes/no attribute x(t): yes/no closed rule r: if x(?t) and a(?t) then x(?t)"
    ).consult()
    c.tell("x", False, of="u")
    assert c.rows("x") == []
    c.retract("x", of="u")
    assert c.rows("x") == []
