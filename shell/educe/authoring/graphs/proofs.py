"""A proof, from the given facts on the left to what it proves on the right. Each belief is drawn once."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable

from educe.authoring.graphs.dot import Node
from educe.authoring.graphs.graph import Graph
from educe.explain import claims
from educe.explain.data import BASES, Belief, Condition, Justification
from educe.explain.how import Proof
from educe.explain.wording import figure

_LOOKS = {"given": "given", "default": "assumption"}
# Each is followed by its denial.
_JUNCTIONS = {
    "and": ("all of", "not all of"),
    "or": ("any of", "none of"),
    "at least": ("at least {} of", "fewer than {} of"),
}


def proof_graph(proof: Proof) -> Graph:
    drawing = _Drawing(proof)
    graph, nodes = drawing.graph, drawing.graph.nodes
    for root in proof.roots:
        key = drawing.node(root)
        nodes[key] = nodes[key]._replace(aim=True)
    if not proof.roots:
        graph.add("", Node("unknown", str(proof)))
    while drawing.waiting:  # and not by recursion, since a proof may be thousands of rules deep
        drawing.justify(drawing.waiting.popleft())
    return graph


def _look(belief: Belief) -> str:
    if belief.label == "OUT":
        return "unknown"
    return "disbelieved" if belief.cf < 0 else _LOOKS.get(belief.basis, "conclusion")


class _Drawing:
    """Each node says what is so. One that says its statement's denial is in `denied`, and its arrows are turned."""

    def __init__(self, proof: Proof) -> None:
        self.beliefs, self.words = proof.beliefs, proof.words
        self.denied: set[Hashable] = set()
        self.graph = Graph(f"Proof: {proof.text}" if proof.text else "Proof", "Draw the proof of one of its steps.")
        self.waiting: deque[Belief] = deque()

    def belief(self, statement: str) -> Hashable:
        belief = self.beliefs[statement]
        if statement not in self.graph.nodes:
            self.waiting.append(belief)
        claim = claims.of_belief(belief, self.words)
        cf, turned = f"cf {figure(claim.cf)}", "minus the cf of its opposite" * bool(claim.denied and belief.arithmetic)
        notes = (cf, turned, BASES.get(belief.basis, ""), belief.note, *belief.arithmetic)
        if belief.basis == "given":
            notes = (f"{cf}, {belief.note}",)
        if belief.basis == "inapplicable":  # its text is a denial already
            return self.graph.add(statement, Node(_look(belief), belief.text, notes[2:]))
        if claim.denied:
            self.denied.add(statement)
        return self.graph.add(statement, Node(_look(belief), claim.text(self.words), notes))

    def justify(self, belief: Belief) -> None:
        denied = belief.statement in self.denied
        for number, found in enumerate(belief.justifications):
            rule = self.graph.add((belief.statement, number), _rule(found))
            self.graph.link(rule, belief.statement, "against" if (found.contribution < 0) != denied else "supports")
            self.feed(found.premise, rule)
            for each in found.inputs:
                if each.kind != "points" or not each.note:  # an item with a note adds nothing
                    self.feed(each, rule)
        for rival in belief.rivals:
            self.graph.link(self.belief(rival), belief.statement, "supports" if denied else "against", "rival")

    def feed(self, condition: Condition, head: Hashable, look: str = "supports") -> None:
        """A conjunction's parts lead straight to what needs them all, and so does a default's exception."""
        finding = "without" in condition.figures  # its effect on each answer of a model would crowd the picture
        if finding or (condition.kind == "and" and look == "supports"):
            for part in condition.parts:
                self.feed(part, head)
        elif condition.kind == "unless" and look == "supports":
            self.feed(condition.parts[0], head)
            self._exception(condition, head)
        elif condition.kind != "instance" or condition.cf != 1:
            condition = _only(condition)
            tail = self.node(condition)
            negated = bool(condition.kind == "not" and condition.belief) != (tail in self.denied)
            if negated and look != "supports":
                self.graph.link(tail, head, look, "not")
            else:
                self.graph.link(tail, head, "not" if negated else look)

    def _exception(self, default: Condition, head: Hashable) -> None:
        for text in default.assuming:
            self.graph.link(self.graph.add(("assuming", text), Node("assumption", f"assuming that {text}")), head)
        if default.note == "otherwise":
            self.graph.link(self.graph.add((head, ""), Node("step", "no other row matches")), head)
        elif not default.assuming:
            for each in default.parts[1].alternatives:
                self.feed(each, head, "unless")

    def node(self, condition: Condition) -> Hashable:
        return self.belief(condition.belief) if condition.belief else self.step(condition)

    def step(self, condition: Condition) -> Hashable:
        kind, key = condition.kind, (condition.kind, condition.text, condition.cf, condition.note)
        if key in self.graph.nodes:
            return key
        text, strength, denied = condition.text, condition.cf, False
        if kind in _JUNCTIONS:
            denied = strength < 0
            text, strength = _JUNCTIONS[kind][denied].format(condition.least), abs(strength)
        elif condition.is_test and strength <= self.words.program.threshold:
            claim = claims.of_condition(condition, self.words.program.threshold)
            text, strength, denied = claim.text(self.words), claim.cf, claim.denied
        if denied:
            self.denied.add(key)
        cf = "" if kind in ("aggregate", "points") else f"cf {figure(strength)}"
        assumed = kind == "consistent" and condition.assuming
        self.graph.add(key, Node("assumption" if assumed else "step", text, (cf, condition.note)))
        if kind in ("and", "unless"):
            self.feed(condition, key)
        elif not assumed:
            for part in condition.relevant:
                if part.kind in ("and", "unless") and kind in _JUNCTIONS:
                    tail = self.step(part)
                    self.graph.link(tail, key, "not" if tail in self.denied else "supports")
                else:
                    self.feed(part, key)
        return key


def _only(condition: Condition) -> Condition:
    """Pass over a step that says no more than its one part."""
    while len(parts := condition.relevant) == 1 and (condition.kind == "or" or condition.text == parts[0].text):
        condition = parts[0]
    return condition


def _rule(found: Justification) -> Node:
    working = f"{figure(found.strength)} × {figure(found.rule_cf)} = {figure(found.contribution)}"
    notes = (
        ", ".join(f"{name} = {value}" for name, value in found.bindings.items() if name[0] == "?"),
        found.formula,
        f"{found.term}, at strength {figure(found.contribution, 0.0)}"
        if found.term
        else working * (found.contribution != 1),
        "" if found.sure else "only if a tie or a conflict goes its way",
    )
    return Node("rule", found.rule.title, notes)
