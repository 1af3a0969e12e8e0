"""Layered certainty-factor rules, written for educe and for CLIPS from one seeded plan."""

import random

THRESHOLD = 0.2 + 1e-9


def plan(seed, inputs, layers):
    """`layers` gives each layer's numbers of attributes and rules. A rule is (conditions, conclusion, cf, depth)."""
    rng = random.Random(seed)
    names = [f"in{n}" for n in range(inputs)]
    below, rules, made = names, [], []
    for depth, (width, count) in enumerate(layers):
        made.append([f"at{depth}-{n}" for n in range(width)])
        for n in range(count):
            conditions = [(name, rng.random() < 0.15) for name in rng.sample(below, rng.choice([2, 2, 3]))]
            cf = round(rng.uniform(0.4, 0.95), 2) * (-1 if rng.random() < 0.15 else 1)
            rules.append((conditions, made[-1][n % width], cf, depth))
        below = made[-1]
    return names, made, rules


def educe_text(names, made, rules, ask=False):
    lines = [f"attribute {name}: yes/no" + f' ask "{name}?"' * ask for name in names]
    lines.append(f"goal {', '.join(made[-1])}")
    for n, (conditions, conclusion, cf, _) in enumerate(rules):
        premise = " and ".join("not " * negated + name for name, negated in conditions)
        lines.append(f"rule r{n}: if {premise} then {conclusion} cf {cf}")
    return "\n".join(lines)


def clips_text(names, made, rules):
    """Evidence adds up in globals, and one rule a layer turns it into facts, so nothing is matched twice."""
    derived = [name for layer in made for name in layer]
    lines = [f"(defglobal ?*p-{name}* = 1.0 ?*q-{name}* = 1.0)" for name in derived]
    for n, (conditions, conclusion, cf, depth) in enumerate(rules):
        patterns = [
            f"({name} ?c{k}&:(< ?c{k} -{THRESHOLD}))" if negated else f"({name} ?c{k}&:(> ?c{k} {THRESHOLD}))"
            for k, (name, negated) in enumerate(conditions)
        ]
        least = " ".join(f"(- 0 ?c{k})" if negated else f"?c{k}" for k, (_, negated) in enumerate(conditions))
        doubt = f"?*{'p' if cf > 0 else 'q'}-{conclusion}*"
        lines.append(
            f"(defrule r{n} (declare (salience {-2 * depth})) {' '.join(patterns)}"
            f" => (bind {doubt} (* {doubt} (- 1 (* {abs(cf)} (min {least}))))))"
        )

    def net(name):
        return f"(/ (- ?*q-{name}* ?*p-{name}*) (max ?*p-{name}* ?*q-{name}*))"

    for depth, layer in enumerate(made[:-1]):
        facts = " ".join(f"({name} {net(name)})" for name in layer)
        lines.append(f"(defrule layer{depth} (declare (salience {-2 * depth - 1})) => (assert {facts}))")
    facts = " ".join(f"({name} ?{name})" for name in names)
    lines.append(
        f"(deffunction consult ({' '.join('?' + name for name in names)})"
        f" (reset) (assert {facts}) (run) (create$ {' '.join(map(net, made[-1]))}))"
    )
    return "\n".join(lines)


def clips_template_text(names, made, rules):
    """The form that CLIPS loads soonest: all facts share one relation, and one function adds up the evidence."""
    lines = [
        "(deffunction conclude (?name ?cf $?premise)"
        " (assert (evidence ?name (* ?cf (min 1 (expand$ ?premise))) (gensym*))))",
        "(defrule combine (declare (salience 1)) ?a <- (evidence ?name ?x ?one) ?b <- (evidence ?name ?y ~?one)"
        " => (retract ?a ?b) (assert (evidence ?name (if (< (* ?x ?y) 0)"
        " then (/ (+ ?x ?y) (- 1 (min (abs ?x) (abs ?y))))"
        " else (- (+ ?x ?y) (* ?x (abs ?y)))) ?one)))",
    ]
    for depth, layer in enumerate(made):
        lines.append(
            f"(defrule believe{depth} (declare (salience {-1 - depth}))"
            f' (evidence ?name&:(eq 1 (str-index "{layer[0][:-1]}" ?name)) ?cf&:(> (abs ?cf) {THRESHOLD}) ?)'
            " => (assert (f ?name (if (> ?cf 0) then yes else no) (abs ?cf))))"
        )
    for n, (conditions, conclusion, cf, _) in enumerate(rules):
        patterns = " ".join(f"(f {name} {'no' if neg else 'yes'} ?c{k})" for k, (name, neg) in enumerate(conditions))
        least = " ".join(f"?c{k}" for k in range(len(conditions)))
        lines.append(f"(defrule r{n} {patterns} => (conclude {conclusion} {cf} {least}))")
    return "\n".join(lines)


def cases(seed, names, count):
    rng = random.Random(seed)
    return [{name: (rng.random() < 0.75, round(rng.uniform(0.3, 1), 2)) for name in names} for _ in range(count)]
