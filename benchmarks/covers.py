"""Set covers, against clingo and RC2: 600 causes, 4,000 findings, and 20 to 40 of them present.

Each peer gets only the causes of the present findings, ready indexed, and runs under each of its
likely settings. For the smallest covers it may stop at any 21, where educe must rank the best 20.
"""

import math
import random
from functools import partial
from itertools import accumulate

from harness import Contender, race

import educe

CAUSES, FINDINGS, CASES, SHOWN = 600, 4000, 21, 20
SCALE = 10**6  # the peers take whole weights
CONFLICTS = 20_000  # a clingo setting that needs more is left out of that case: some would run for minutes
CLINGO = [("--opt-strategy=bb",), ("--opt-strategy=usc",), ("--opt-strategy=usc,k,4", "--opt-usc-shrink=min")]


def causal_model(rng):
    """{cause: (prior, {finding: strength})}. Some findings are far commoner than others."""
    common = list(accumulate((rank + 10) ** -0.6 for rank in range(FINDINGS)))
    model = {}
    for cause in range(CAUSES):
        findings = rng.choices(range(FINDINGS), cum_weights=common, k=rng.randint(15, 60))
        findings += range(cause, FINDINGS, CAUSES)
        prior = round(10 ** rng.uniform(-3.5, -1), 6)
        model[f"c{cause}"] = prior, {f"f{finding}": rng.randint(5, 95) / 100 for finding in findings}
    return model


def present_findings(rng, model):
    """Those of two to eight causes, and up to three strays."""
    size = rng.randint(20, 40)
    present = {f"f{rng.randrange(FINDINGS)}" for _ in range(rng.randint(0, 3))}
    causes = rng.sample(sorted(model), rng.randint(2, 8))
    shown = sorted({finding for cause in causes for finding in model[cause][1]})
    return sorted(present.union(rng.sample(shown, min(len(shown), size - len(present)))))


def knowledge_base(model, certain):
    lines = [f"attribute f{finding}: yes/no" for finding in range(FINDINGS)]
    for cause, (prior, effects) in model.items():
        links = ", ".join(f"{finding} {1 if certain else strength}" for finding, strength in effects.items())
        lines.append(f"cause {cause} prior {prior:.6f} explains {links}")
    return educe.loads("\n".join(lines))


def with_clingo(rows, weights, options, _):
    import clingo

    mode = ["--opt-mode=opt", "0"] if weights else ["--opt-mode=optN", str(SHOWN + 1)]
    control = clingo.Control([*mode, *options, f"--solve-limit={CONFLICTS}"])
    with control.backend() as backend:
        atoms = {cause: backend.add_atom() for cause in sorted(set().union(*rows))}
        backend.add_rule(list(atoms.values()), choice=True)
        for row in rows:
            backend.add_rule([], [-atoms[cause] for cause in row])
        backend.add_minimize(0, [(atom, weights[cause] if weights else 1) for cause, atom in atoms.items()])
    found = []
    with control.solve(yield_=True) as models:
        for model in models:
            if weights or model.optimality_proven:
                found.append([cause for cause, atom in atoms.items() if model.is_true(atom)])
        if not models.get().exhausted and (weights or len(found) <= SHOWN):
            return None
    return found[-1:] if weights else found


def with_rc2(rows, weights, stratified, tuned, _):
    from pysat.examples.rc2 import RC2, RC2Stratified
    from pysat.formula import WCNF

    causes = sorted(set().union(*rows))
    number = {cause: index for index, cause in enumerate(causes, 1)}
    formula = WCNF()
    for row in rows:
        formula.append([number[cause] for cause in row])
    for cause in causes:
        formula.append([-number[cause]], weight=weights[cause] if weights else 1)
    found = []
    with (RC2Stratified if stratified else RC2)(formula, adapt=tuned, exhaust=tuned, minz=tuned) as solver:
        while (model := solver.compute()) is not None:
            cover = [causes[literal - 1] for literal in model if literal > 0]
            if found and len(cover) > len(found[0]):
                break
            found.append(cover)
            if weights or len(found) > SHOWN:
                break
            solver.add_clause([-number[cause] for cause in cover])
    return found


def peers(rows, weights):
    for options in CLINGO:
        run = partial(with_clingo, rows, weights, options)
        if run(None):
            yield Contender(f"clingo {' '.join(options)}", run)
    for stratified in (False, True) if weights else (False,):
        for tuned in (False, True):
            name = "RC2" + " stratified" * stratified + " with core reduction" * tuned
            yield Contender(name, partial(with_rc2, rows, weights, stratified, tuned))


def same_smallest(ours, theirs):
    if len(theirs) > SHOWN:
        return len(ours) == SHOWN and {len(cover) for cover in ours} == {len(theirs[0])}
    return set(map(frozenset, ours)) == set(map(frozenset, theirs))


def same_weight(weights, ours, theirs):
    return abs(sum(weights[cause] for cause in ours) - sum(weights[cause] for cause in theirs[0])) <= len(ours)


def consult(kb, present, query, _):
    return kb.consult(dict.fromkeys(present, True)).value(query)


def covers(seed):
    rng = random.Random(seed)
    model = causal_model(rng)
    cases = [present_findings(rng, model) for _ in range(CASES)]
    weights = {cause: round(SCALE * math.log((1 - prior) / prior)) for cause, (prior, _) in model.items()}
    for work, query, costs, same in (
        ("Smallest covers", "smallest-covers()", None, same_smallest),
        ("The best cover by prior alone", "best-cover()", weights, partial(same_weight, weights)),
    ):
        kb = knowledge_base(model, certain=bool(costs))
        results = []
        for present in cases:
            rows = [[cause for cause, (_, effects) in model.items() if finding in effects] for finding in present]
            ours = Contender("educe", partial(consult, kb, present, query))
            results.append(race(work, 2, ours, *peers(rows, costs), rounds=3, same=same))
        results.sort(key=lambda row: row.theirs / row.ours)
        yield results[CASES // 2]._replace(work=f"{work}, the median of {CASES} cases")
        yield results[0]._replace(work=f"{work}, the worst of {CASES} cases", target=1)
