"""Labels, nogoods, diagnoses and circumscription, through knowledge bases, against enumeration."""

import random
from itertools import combinations, product

import pytest

import educe

ASSUMED = ["a0", "a1", "a2", "a3", "a4"]


def subsets(items):
    return [frozenset(each) for size in range(len(items) + 1) for each in combinations(items, size)]


def minimal(sets):
    sets = list(sets)
    return sorted((sorted(a) for a in sets if not any(b < a for b in sets)), key=lambda a: (len(a), a))


def formula(rng, atoms, depth=2):
    """A literal, as text, or (how many are needed, the parts)."""
    if not depth or rng.random() < 0.35:
        return rng.choice(atoms)
    size = rng.choice([2, 2, 3])
    return rng.choice([1, 2, size]), [formula(rng, atoms, depth - 1) for _ in range(size)]


def text(node):
    if isinstance(node, str):
        return node
    least, parts = node[0], list(map(text, node[1]))
    word = {1: " or ", len(parts): " and "}.get(least)
    return f"({word.join(parts)})" if word else f"at least {least} of ({', '.join(parts)})"


def holds(node, true):
    return node in true if isinstance(node, str) else sum(holds(part, true) for part in node[1]) >= node[0]


def load(rng, lines):
    rng.shuffle(lines)
    return educe.loads("\n".join(lines)).consult()


def history(rng, c, choices):
    """Tell and retract, and yield the literals that stand. `choices` has each attribute's literals."""
    given = {}
    for _ in range(6):
        name = rng.choice(list(choices))
        c.withdraw(name)
        given.pop(name, None)
        if rng.random() < 0.8:
            given[name] = rng.choice(choices[name])
            c.give(given[name])
        yield set(given.values())


def check(c, worlds, broken, queries):
    good = {assumed: true for assumed, true in worlds.items() if not broken(true)}
    assert c.value("nogoods()") == minimal(worlds.keys() - good.keys())
    everything = max(worlds, key=len)
    assert c.value("diagnoses()") == minimal(everything - assumed for assumed in good)
    for query in queries:
        assert c.value(f"explanations({text(query)})") == minimal(a for a in good if holds(query, good[a])), query


@pytest.mark.parametrize("seed", range(60))
def test_labels_nogoods_and_diagnoses_equal_enumeration(seed):
    rng = random.Random(seed)
    # The p's may form loops, so they are read only positively there. The q's have negative and rival conclusions.
    first = [*ASSUMED, *ASSUMED, "g", "not g", "p0", "p1", "p2"]
    second = [*first, "not p0", "q", "not q", "v is x", "v is y", "v is not x"]
    heads = ["p0", "p1", "p2", "q", "not q", "v is x", "v is y", "r"]
    rules = [((2, [rng.choice(ASSUMED), formula(rng, second if head == "r" else first, 1)]), head) for head in heads]
    rules += [(formula(rng, second if head == "r" else first), head) for head in rng.choices(heads, k=3)]
    never = (2, [rng.choice(ASSUMED), formula(rng, second, 1)])
    lines = [f"rule r{i}: if {text(premise)} then {head}" for i, (premise, head) in enumerate(rules)]
    lines += [f"assumable {', '.join(ASSUMED)}", "attribute g: yes/no", "attribute v: one of x, y, z"]
    c = load(rng, [*lines, f"never {text(never)}"])
    choices = {name: [name, f"not {name}"] for name in ("g", "p0", "p1", "q", "r", "a0")}

    def closure(true):
        implied = [*rules, ("v is y", "v is not x"), ("v is z", "v is not x")]
        while new := {head for premise, head in implied if holds(premise, true)} - true:
            true = true | new
        return true

    def broken(true):
        rivals = len(true & {"v is x", "v is y", "v is z"}) > 1
        return rivals or holds(never, true) or any(f"not {literal}" in true for literal in true)

    for given in history(rng, c, choices | {"v": ["v is x", "v is z"]}):
        worlds = {assumed: closure(assumed | given) for assumed in subsets(ASSUMED)}
        check(c, worlds, broken, ["r", "p2", formula(rng, second)])


@pytest.mark.parametrize("seed", range(20))
def test_recursion_with_variables_equals_enumeration(seed):
    rng, nodes = random.Random(seed), "abcd"
    wires = rng.sample(list(product(nodes, repeat=2)), 6)
    lines = [
        "assumable up(?a, ?b) attribute wire(a, b): yes/no",
        *(f"fact wire({a}, {b})" for a, b in wires),
        "rule near: if up(?a, ?b) and wire(?a, ?b) then reach(?a, ?b)",
        "rule far: if reach(?a, ?b) and reach(?b, ?c) then reach(?a, ?c)",
    ]
    c, pairs = load(rng, lines), {f"reach({a}, {b})": (a, b) for a, b in product(nodes, repeat=2)}
    reach = {}
    for live in subsets(wires):
        found = set(live)
        for via in nodes:
            found |= {(a, b) for a, b in pairs.values() if (a, via) in found and (via, b) in found}
        reach[frozenset(f"up({a}, {b})" for a, b in live)] = {name for name in pairs if pairs[name] in found}
    for given in history(rng, c, {name: [f"not {name}"] for name in pairs}):
        check(
            c, reach, lambda true, given=given: any(f"not {name}" in given for name in true), rng.sample(list(pairs), 2)
        )


@pytest.mark.parametrize("seed", range(20))
def test_values_of_one_attribute_with_arguments_equal_enumeration(seed):
    """A chain of parts, each of which adds to its input or copies a level."""
    rng = random.Random(seed)
    steps = [rng.randint(0, 1) for _ in range(4)]
    lines = ["assumable ok(?p)", "attribute n0(w): number", "attribute on(w): yes/no", "fact on(w), n0(w) = 0"]
    lines += [
        rng.choice(
            [
                f"rule s{i}: if ok(p{i}) and on(?w) then n{i + 1}(?w) = n{i}(?w) + {step}",
                f"rule s{i}: if ok(p{i}) and ?v = n{i}(?w) then n{i + 1}(?w) = ?v + {step}",
                f"rule s{i}: if ok(p{i}) and n{i}(?w) >= 0 then n{i + 1}(?w) = {step} + n{i}(?w)",
            ]
        )
        for i, step in enumerate(steps)
    ]
    c = load(rng, lines)
    for given in history(rng, c, {f"n{i}(w)": [f"n{i}(w) = {v}" for v in range(3)] for i in range(1, 5)}):
        worlds = {}
        for assumed in subsets([f"ok(p{i})" for i in range(4)]):
            true = worlds[assumed] = {"n0(w) = 0", *given}
            for (i, step), v in product(enumerate(steps), range(7)):
                if f"ok(p{i})" in assumed and f"n{i}(w) = {v}" in true:
                    true.add(f"n{i + 1}(w) = {v + step}")
        queries = [f"n{rng.randint(1, 4)}(w) = {v}" for v in range(3)]
        check(c, worlds, lambda true: len({each[:2] for each in true}) < len(true), queries)


@pytest.mark.parametrize("seed", range(60))
def test_circumscription_equals_enumeration(seed):
    rng = random.Random(seed)
    atoms = ["ab(a)", "ab(b)", "p(a)", "p(b)", "q", "odd"]
    literals = [*atoms, *(f"not {atom}" for atom in atoms), "v is x", "v is not x", "v = y", "v != z"]
    always = [(1, rng.sample(literals, rng.randint(2, 3))) for _ in range(rng.randint(1, 3))]
    never, premise = (2, [formula(rng, literals, 1), rng.choice(atoms)]), formula(rng, ["p(a)", "not ab(b)", "odd"], 1)
    lines = [f"attribute {name}: yes/no" for name in ("ab(x)", "p(x)", "q", "odd")]
    lines += ["attribute v: one of x, y, z", "attribute thing(x): yes/no closed", "fact thing(a), thing(b)"]
    lines += [*(f"always {text(each)}" for each in always), f"never {text(never)}"]
    lines += [f"rule r: if {text(premise)} then not q", "rule s: if thing(?x) and not ab(?x) then p(?x)"]
    lines += ["always ab(a) or p(a) or q or odd or not odd or v is x"]  # it only links every attribute to the question
    always += [(1, [f"ab({x})", f"p({x})"]) for x in "ab"]
    c, names = load(rng, lines), rng.choice([["ab"], ["ab", "odd"], ["p", "q"]])
    least = {atom for atom in atoms if atom.partition("(")[0] in names}
    values = [{"v is x", "v != z"}, {"v is not x", "v = y", "v != z"}, {"v is not x", "v is z"}]
    worlds = [{a if a in true else f"not {a}" for a in atoms} | v for true in subsets(atoms) for v in values]
    worlds = [w for w in worlds if all(holds(each, w) for each in always) and not holds(never, w)]
    worlds = [w for w in worlds if not (holds(premise, w) and "q" in w)]
    choices = {atom: [atom, f"not {atom}"] for atom in atoms} | {"v": ["v is x", "v is not x", "v is z"]}
    for given in history(rng, c, choices):
        models = [world for world in worlds if given <= world]
        smallest = [model for model in models if not any(other & least < model & least for other in models)]
        for query in (formula(rng, literals) for _ in range(3)):
            found = c.value(f"circumscribed({text(query)}, {', '.join(names)})")
            assert found == (all(holds(query, model) for model in smallest) if models else None), query
