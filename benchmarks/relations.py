"""Recursion and defaults beside CLIPS and clingo. The peers' results are read back untimed, and ours timed."""

import random
import subprocess
import sys
from functools import partial

import clingo
import clips
from harness import Contender, race

import educe


def closure_rules(first, second):
    """The same rules for educe, clingo and CLIPS."""
    ours = f"""
attribute edge(from, to): yes/no
rule direct: if edge(?x, ?y) then path(?x, ?y)
rule onward: if {first}(?x, ?y) and {second}(?y, ?z) then path(?x, ?z)
"""
    in_clips = [
        "(defrule direct (edge ?x ?y) => (assert (path ?x ?y)))",
        f"(defrule onward ({first} ?x ?y) ({second} ?y ?z) => (assert (path ?x ?z)))",
    ]
    return ours, f"path(X,Y) :- edge(X,Y). path(X,Z) :- {first}(X,Y), {second}(Y,Z).", in_clips


CLOSURE, CLINGO_CLOSURE, _ = closure_rules("edge", "path")
BIRDS = """
attribute bird(animal): yes/no
attribute penguin(animal): yes/no
attribute injured(animal): yes/no
rule penguins: if penguin(?x) then bird(?x)
rule flying: if bird(?x) unless penguin(?x) or injured(?x) then flies(?x)
"""
CLIPS_BIRDS = [
    "(defrule penguins (logical (penguin ?x)) => (assert (bird ?x)))",
    "(defrule flying (logical (bird ?x) (not (penguin ?x)) (not (injured ?x))) => (assert (flies ?x)))",
    *(f"(deffunction add-{n} ($?all) (foreach ?x ?all (assert ({n} ?x))))" for n in ("bird", "penguin", "injured")),
    "(deffunction injure (?x) (bind ?f (assert (injured ?x))) (run) ?f)",
]


def graph(seed, nodes=300, edges=900):
    rng, found = random.Random(seed), {}
    while len(found) < edges:
        found[tuple(f"n{n}" for n in rng.sample(range(nodes), 2))] = None
    return list(found)


def clips_with(constructs):
    environment = clips.Environment()
    for construct in constructs:
        environment.build(construct)
    return environment


def clips_rows(environment, name):
    return sorted(tuple(map(str, fact)) for fact in environment.facts() if fact.template.name == name)


def closure(seed):
    chain = [(f"n{n}", f"n{n + 1}") for n in range(499)]
    random.Random(seed).shuffle(chain)
    for work, links, edges, target in (
        ("Closure of 300 nodes and 900 edges", ("edge", "path"), graph(seed), 3),
        ("The same, recursive on the left", ("path", "edge"), graph(seed), 3),
        ("Closure of a 500-node chain", ("edge", "path"), chain, 1.5),
        ("The same, recursive on the left", ("path", "edge"), chain, 2),
        ("Closure of 100 nodes by transitivity", ("path", "path"), graph(seed, 100, 300), 2),
    ):
        text, rules, constructs = closure_rules(*links)
        kb, program = educe.loads(text), "".join(f"edge({a},{b})." for a, b in edges) + rules
        facts = f"(assert {' '.join(f'(edge {a} {b})' for a, b in edges)})"

        def ours(_, edges=edges, kb=kb):
            consultation = kb.consult()
            consultation.tell_rows("edge", edges)
            return consultation.rows("path")

        def in_clips(environment, facts=facts):
            environment.eval(facts)
            environment.run()
            return environment

        def in_clingo(control, program=program):
            control.add("base", [], program)
            control.ground([("base", [])])
            return control

        def paths(control):
            return sorted(
                tuple(map(str, atom.symbol.arguments)) for atom in control.symbolic_atoms.by_signature("path", 2)
            )

        in_turn = (
            Contender("CLIPS", in_clips, partial(clips_with, constructs), lambda found: clips_rows(found, "path")),
            Contender("clingo", in_clingo, clingo.Control, paths),
        )
        yield race(work, target, Contender("educe", ours), *in_turn)


def updates(seed):
    edges = graph(seed)
    chosen = random.Random(seed).sample(edges, 30)
    consultation = educe.loads(CLOSURE).consult({"edge": edges})
    consultation.update()
    control = clingo.Control()
    control.add("base", [], "".join(f"#external edge({a},{b}). [true]\n" for a, b in edges) + CLINGO_CLOSURE)
    control.ground([("base", [])])
    control.solve()
    atoms = [[clingo.Function(name, list(map(clingo.Function, edge))) for name in ("edge", "path")] for edge in chosen]

    def ours(_):
        found = []
        for edge in chosen:
            consultation.retract("edge", of=edge)
            found.append(consultation.cf("path", of=edge) > 0)
            consultation.tell("edge", of=edge)
            found.append(consultation.cf("path", of=edge) > 0)
        return found

    def theirs(_):
        found = []
        for edge, path in atoms:
            for present in (False, True):
                control.assign_external(edge, present)
                control.solve(on_model=lambda model, path=path: found.append(model.contains(path)))
        return found

    work = "Retract and restore one edge of the 300-node graph"
    yield race(work, 2, Contender("educe", ours), Contender("clingo", theirs), rounds=3, per=len(chosen))


def defaults(seed):
    rng, kb = random.Random(seed), educe.loads(BIRDS)
    animals = [f"a{n}" for n in range(100_000)]
    kinds = {"bird": [], "penguin": []}
    for animal in animals:
        kinds["penguin" if rng.random() < 0.1 else "bird"].append(animal)
    kinds["injured"] = rng.sample(animals, 5000)
    rows = {kind: [(animal,) for animal in members] for kind, members in kinds.items()}
    changing = rng.sample(sorted(set(kinds["bird"]) - set(kinds["injured"])), 500)

    def told():
        consultation = kb.consult()
        for kind, members in rows.items():
            consultation.tell_rows(kind, members)
        consultation.update()
        return consultation

    def asserted(environment):
        for kind, members in symbols.items():
            for start in range(0, len(members), 50_000):  # a call takes at most 65,535 values
                environment.call(f"add-{kind}", members[start : start + 50_000])
        environment.run()
        return environment

    symbols = {kind: list(map(clips.Symbol, members)) for kind, members in kinds.items()}
    peer = Contender("CLIPS", asserted, lambda: clips_with(CLIPS_BIRDS), lambda found: clips_rows(found, "flies"))
    yield race(
        "Defaults over 100,000 individuals", 5, Contender("educe", lambda _: told().rows("flies")), peer, rounds=3
    )

    consultation, environment = told(), asserted(clips_with(CLIPS_BIRDS))
    changing_symbols = list(map(clips.Symbol, changing))

    def ours(_):
        for animal in changing:
            consultation.tell("injured", of=animal)
            consultation.update()
        for animal in changing[::2] + changing[1::2]:
            consultation.retract("injured", of=animal)
            consultation.update()
        return consultation

    def theirs(_):
        facts = [environment.call("injure", animal) for animal in changing_symbols]
        for fact in facts[::2] + facts[1::2]:
            fact.retract()
            environment.run()
        return environment

    peer = Contender("CLIPS", theirs, read=lambda found: clips_rows(found, "flies"))
    yield race("Then 1,000 single changes", 1, Contender("educe", ours, read=lambda c: c.rows("flies")), peer)


def memory(seed):
    script = f"""
import re, educe
c = educe.loads({CLOSURE!r}).consult({{"edge": [(f"n{{n}}", f"n{{n + 1}}") for n in range(1414)]}})
c.update()
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())  # getrusage would count the parent's peak
print(int(peak[1]) // 1024, len(c.rows("path")))
"""
    size, count = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split()
    yield f"A process that holds {int(count):,} derived beliefs peaks at {int(size)} MB (target: 150 MB)."
