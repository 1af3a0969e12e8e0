"""Certainty-factor rules beside CLIPS: one consultation, and loading."""

import itertools
import random
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import clips
import layered
from harness import Contender, race, show

import educe

EDUCE = Path(sys.executable).with_name("educe")
USUAL = (40, [(24, 80), (16, 70), (10, 50)])
LARGE = (2000, [(1200, 4000), (800, 3500), (500, 2500)])


def clips_loaded(path):
    environment = clips.Environment()
    environment.load(str(path))
    return environment


def consultation(seed):
    plan = layered.plan(seed, *USUAL)
    names, goals = plan[0], plan[1][-1]
    kb, cases = educe.loads(layered.educe_text(*plan)), layered.cases(seed, names, 1000)
    signed = [[cf if value else -cf for value, cf in case.values()] for case in cases]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "rules.clp")).write_text(layered.clips_text(*plan))
        environment = clips_loaded(path)

    def ours(_):
        return [list(map(kb.consult(case).cf, goals)) for case in cases]

    def ranked(_):
        return [kb.consult(case).conclusions() for case in cases]

    def as_cfs(results):
        found = [{each.attribute: each.cf if each.value else -each.cf for each in result} for result in results]
        return [[each.get(goal, 0.0) for goal in goals] for each in found]

    def agree(floor):
        return lambda a, b: all(
            abs(x - (y if abs(y) > floor else 0)) < 1e-9
            for r, s in zip(a, b, strict=True)
            for x, y in zip(r, s, strict=True)
        )

    peer = Contender("CLIPS", lambda _: [environment.call("consult", *row) for row in signed])
    work = "One consultation of 200 rules, "
    yield race(work + "each goal's `cf` read", 4, Contender("educe", ours), peer, per=len(cases), same=agree(0))
    ours = Contender("educe", ranked, read=as_cfs)
    yield race(work + "`conclusions()` read", 5, ours, peer, per=len(cases), same=agree(layered.THRESHOLD))


def loading(seed):
    """Each base that is loaded is then consulted, untimed, and must agree with what CLIPS loaded."""
    names, made, rules = layered.plan(seed, *LARGE)
    case, rng = layered.cases(seed, names, 1)[0], random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        paths, theirs = (Path(folder, f"rules{n}.kb") for n in itertools.count()), Path(folder, "rules.clp")
        ours = next(paths)

        def write():
            ours.write_text(layered.educe_text(names, made, rules))
            theirs.write_text(layered.clips_template_text(names, made, rules))

        def rename():
            """Neither the cache nor the memory of the last load knows a file of another name."""
            nonlocal ours
            ours = next(paths)
            write()

        def edit():
            """A rule near the top loses or gains a condition, so nearly all of the text moves."""
            conditions, *rest = rules[at := rng.randrange(100)]
            rules[at] = (conditions[:2] if conditions[2:] else [*conditions, (rng.choice(names), False)], *rest)
            write()

        def our_cfs(kb):
            return list(map(kb.consult(case).cf, made[-1]))

        def their_cfs(environment):
            for name, (value, cf) in case.items():
                environment.assert_string(f"(f {name} {'yes' if value else 'no'} {cf})")
            environment.run()
            found = {fact[0]: fact[1] for fact in environment.facts() if fact.template.name == "evidence"}
            return [found.get(goal, 0.0) for goal in made[-1]]

        def same(a, b):
            return any(a) and all(abs(x - y) < 1e-6 for x, y in zip(a, b, strict=True))

        def command():
            return subprocess.run([EDUCE, "run", ours], capture_output=True, check=True)

        peer = Contender("CLIPS", lambda _: clips_loaded(theirs), read=their_cfs)
        educe.loads("attribute a: yes/no")  # the grammar is analysed once for each installation
        for work, target, prepare in (
            ("Load 10,000 rules, first time", 0.5, rename),
            ("Load them again, after one rule is edited", 1, edit),
            ("Load them again, unchanged", 4, lambda: None),
        ):
            contender = Contender("educe", lambda _: educe.load(ours), prepare, our_cfs)
            yield race(work, target, contender, peer, rounds=3, same=same)
        times = []
        for _ in range(2):
            edit()
            times.append(timeit.timeit(command, number=1))
        yield f"After such an edit, a whole `educe run` in a new process takes {show(min(times))}."
