"""A knowledge base as an inference network: from attributes, through rules, to what those conclude."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from typing import Any

from educe.authoring.graphs.dot import Edge, Node
from educe.authoring.graphs.graph import Graph
from educe.consultation.base import Base
from educe.explain.wording import Words, figure, is_implied, visible
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.copies import original, over_all, strictest
from educe.language.ir.templates import pieces
from educe.language.ir.vocabulary import signature
from educe.language.ir.walking import head, parts, walk
from educe.names import fold
from educe.tms.store import Store

_CROWD = 6  # readings and conclusions of an attribute's single values, past which each value gets a node
_IN_PLACE = {"define": "defined", "score": "score"}  # drawn as the attribute that they give
LARGE = 80  # nodes
SHEAF = 8  # like edges that meet at one node


class Overview:
    """`names` has the nodes that each name stands for, as it is written in the knowledge base.

    An attribute's node is keyed by its slot and a value or None, and a rule's by its position.
    """

    def __init__(self, base: Base) -> None:
        rulebase = self.rulebase = base.rulebase
        self.attributes = base.attributes
        self.words = Words(base, Store(base.schema), rulebase.spellings, english=False)
        self.graph = Graph(rulebase.title or rulebase.sources.names[0], "Draw a part of it with --about NAME.")
        self.names: dict[str, dict[Hashable, None]] = {}
        self.goals = {self._whole(goal.slot).slot for goal in rulebase.goals}
        written = [each for each in self.attributes if not each.origin]
        clauses = [clause for each in written if each.role <= ir.ADVICE for clause in each.clauses]
        self.split = self._crowded(clauses)
        for clause in sorted(clauses, key=lambda clause: clause.rule.pos):
            self._clause(clause)
        for action in rulebase.actions:
            self._action(action)
        for gate in (each for each in written if each.role == ir.GATE):
            for tail, look, label in self._readings(gate.clauses[0].premise, "supports"):
                self.graph.link(tail, self._attribute(gate.parent)[0], look, f"only if {label}".strip())
        for never in rulebase.nevers:
            self._read(never.condition, self.graph.add(never.rule.pos, Node("never", never.rule.description)))
        for slot in rulebase.models.values():
            self._model(self.attributes[slot])
        self._leftovers()

    def _whole(self, slot: int) -> ir.Attribute:
        """The attribute as it was declared."""
        attribute = self.attributes[self.attributes[slot].origin or slot]
        if attribute.role == ir.ABDUCED:
            return self.attributes[self.rulebase.names[fold(attribute.name)]]
        return self.attributes[attribute.owner]

    def _value(self, slot: int, value: ir.Expression | None) -> Any:
        """The one value that is named, if one is."""
        if self.attributes[slot].role == ir.MEMBER:
            return self.attributes[slot].values[0]
        return value.value if type(value) is ir.Constant else None

    def _crowded(self, clauses: list[ir.Clause]) -> dict[int, set[Any]]:
        """The attributes that would be hubs, with the values that rules conclude.

        One stays whole if it is a number, or if anything but a rule's constant sets it.
        """
        uses: Counter[int] = Counter()
        concluded: dict[int, set[Any]] = {
            operation.slot: {None} for each in self.rulebase.actions for operation in each.operations
        }
        for clause in clauses:
            slot, kind = self._whole(clause.slot).slot, clause.rule.kind
            concluded.setdefault(slot, set()).add(self._value(clause.slot, clause.value) if kind == "rule" else None)
            literals = () if kind == "row" else (node for node in walk([clause.premise]) if type(node) is ir.Literal)
            uses.update(
                [slot, *(self._whole(node.slot).slot for node in literals if not self.attributes[node.slot].origin)]
            )
        return {
            slot: concluded.get(slot, set())
            for slot, count in uses.items()
            if count > _CROWD
            and None not in concluded.get(slot, ())
            and self.attributes[slot].kind not in (ir.YES_NO, ir.NUMBER, *ir.DATED)
        }

    # Nodes

    def _named(self, name: str, key: Hashable, node: Node) -> Hashable:
        self.names.setdefault(name, {})[key] = None
        return self.graph.add(key, node)

    def _attribute(self, slot: int, value: Any = None) -> tuple[Hashable, str]:
        """The node for an attribute or for one of its values, and the value if the node does not show it."""
        attribute = self._whole(slot)
        shown = "" if value is None else self.words.value(value)
        concluded = self.split.get(attribute.slot)
        apart = bool(shown) and concluded is not None and (not concluded or value in concluded)
        key = (attribute.slot, value if apart else None)
        if key not in self.graph.nodes:
            node = self._described(attribute)
            if apart:
                node = node._replace(text=f"{node.text} is {shown}", attribute=node.text)
                self._named(f"{attribute.name} is {shown}", key, node)
            self._named(attribute.name, key, node)
        return key, "" if apart else shown

    def _described(self, a: ir.Attribute) -> Node:
        if a.source:
            return Node("model", a.name, (a.source.kind,))
        kinds = [clause.rule.kind for slot in (a.slot, *a.members.values()) for clause in self.attributes[slot].clauses]
        look = "conclusion" if kinds else "assumption" if a.assumable else "question" if a.ask or a.ask_any else "input"
        notes = [
            "entity" * (a.role == ir.ENTITY),
            *(word for kind, word in _IN_PLACE.items() if kind in kinds),
            "may be asked" * bool(a.ask and look != "question"),
            "closed" * a.closed,
            "" if a.default is None else f"by default {self.words.value(a.default)}",
        ]
        return Node(look, signature(a), (", ".join(filter(None, notes)),), a.slot in self.goals)

    def _rule(self, rule: ir.Rule) -> Hashable:
        if rule.kind == "advice":
            text = "".join("…" if position % 2 else piece for position, piece in enumerate(pieces(rule.name)))
            return self._named("advice", rule.pos, Node("advice", text))
        name = rule.table or rule.name  # a table's rows are drawn as one
        return self._named(name, rule.pos, Node("table" if rule.kind == "row" else rule.kind, name))

    # Edges

    def _clause(self, clause: ir.Clause) -> None:
        kind, advice = clause.rule.kind, clause.rule.kind == "advice"
        rule = self._attribute(clause.slot)[0] if kind in _IN_PLACE else self._rule(clause.rule)
        holes = [hole for hole in self.attributes[clause.slot].template if not isinstance(hole, str)]
        for node in (clause.premise, *head(clause), *holes):
            self._read(node, rule, labelled=kind == "rule" or advice)
        if advice or kind in _IN_PLACE:
            return
        if kind == "row":
            self.graph.link(rule, self._attribute(clause.slot)[0])
            return
        conclusion, label = self._attribute(clause.slot, self._value(clause.slot, clause.value))
        cf = figure(clause.cf.value) if type(clause.cf) is ir.Constant and abs(clause.cf.value) != 1 else ""
        label = " ".join(filter(None, [self.words.term(clause.term) if clause.term else label, cf and f"cf {cf}"]))
        self.graph.link(rule, conclusion, "against" if clause.against else "supports", label)

    def _read(self, node: ir.Node, reader: Hashable, labelled: bool = True) -> None:
        """With `labelled`, edges tell what is asked of each attribute. A table or a score asks too much for that."""
        for tail, look, label in self._readings(node, "supports"):
            plain = not labelled and look == "not"
            self.graph.link(tail, reader, "supports" if plain else look, label if labelled else "")

    def _readings(self, node: ir.Node, look: str) -> Iterator[tuple[Hashable, str, str]]:
        match node:
            case _ if self.rulebase.copies and isinstance(node, ir.Leaf) and (names := over_all(node, self.attributes)):
                for tail, own, label in self._readings(original(node, self.attributes), look):
                    yield tail, own, self.words.without(label, names).strip()
            case ir.Unless(condition, exception, reason):
                yield from self._readings(condition, look)
                yield from () if reason else self._readings(exception, "unless")
            case ir.Consistent(literal):
                yield from self._readings(literal._replace(negated=not literal.negated), "unless")
            case ir.Literal(slot) if self.attributes[slot].role == ir.APPLIES:
                yield self._rule(self.attributes[slot].clauses[0].rule), "overrides", ""
            case ir.Literal(slot, _, value, negated):
                key, label = self._attribute(slot, self._value(slot, value))
                if negated and look == "unless":
                    yield key, look, f"not {label}".strip()
                else:
                    yield key, "not" if negated else look, label
            case ir.Fuzzy(read, term):
                yield self._attribute(read.slot)[0], look, self.words.term(term)
            case ir.Comparison(operator, ir.Read(slot), ir.Constant(value)):
                yield self._attribute(slot)[0], look, f"{operator} {self.words.value(value)}"
            case ir.Known(ir.Read(slot), negated):
                yield self._attribute(slot)[0], look, "unknown" if negated else "known"
            case ir.Members((ir.Literal(slot), *_)) | ir.Read(slot):
                yield self._attribute(slot)[0], look, ""
            case ir.Query(_, _, (ir.Constant(cause),)) if cause in self._abduced_by(node):
                yield self._attribute(self.rulebase.names[cause])[0], look, ""
            case ir.Degree(expression, True) if look == "supports":
                yield from self._readings(expression, "not")
            case _:
                for part in strictest(visible(node.items), self.attributes) if type(node) is ir.All else parts(node):
                    yield from () if is_implied(part) else self._readings(part, look)

    def _abduced_by(self, query: ir.Query) -> Container[str]:
        source = self.attributes[query.model.slot].source
        return source.abduces if source else ()

    def _action(self, action: ir.Action) -> None:
        key = self._rule(action.rule)
        self._read(action.condition, key)
        for operation in action.operations:
            for node in (*operation.values, operation.cf):
                self._read(node, key)
            if operation.slot:
                self.graph.link(key, self._attribute(operation.slot)[0], "changes", operation.word)

    def _model(self, attribute: ir.Attribute) -> None:
        """What it observes leads to it, unless it is drawn as the causes that it abduces."""
        source, nodes = attribute.source, self.graph.nodes
        assert source
        if not source.abduces:
            for slot in source.observed:
                self.graph.link(self._attribute(slot)[0], self._attribute(attribute.slot)[0])
        for name, effects in source.abduces.items():
            cause = self._attribute(self.rulebase.names[name])[0]
            asked = ("may be asked",) * (nodes[cause].look == "question")
            nodes[cause] = nodes[cause]._replace(look="cause", notes=(*nodes[cause].notes, *asked))
            if (attribute.slot, None) in nodes and name in attribute.values:  # a rule reads the covers as a whole
                self.graph.link(cause, (attribute.slot, None))
            for slot, value, denied in effects:
                effect, label = self._attribute(slot, None if denied else value)
                self.graph.link(effect, cause, "explains", "not" if denied else label)

    def _leftovers(self) -> None:
        """Draw the attributes that nothing uses, and lead concluded values to their whole attribute's node."""
        drawn = {key[0] for key in self.graph.nodes if type(key) is tuple}
        for slot in self.rulebase.names.values():
            if slot not in drawn and self.attributes[slot].role != ir.ENTITY:
                self._attribute(slot)
        for key in list(self.graph.nodes):
            if type(key) is tuple and key[1] is not None and self.split[key[0]] and (key[0], None) in self.graph.nodes:
                self.graph.link(key, (key[0], None))


# Making it easier to read


def narrow(graph: Graph, keys: Iterable[Hashable]) -> None:
    """Keep some nodes and all that they rest on or, if they rest on nothing, all that rests on them."""
    chosen = set(keys)
    kept = _reach(chosen, [(edge.head, edge.tail) for edge in graph.edges])
    if kept == chosen:
        kept = _reach(chosen, [(edge.tail, edge.head) for edge in graph.edges])
    graph.nodes = {key: node for key, node in graph.nodes.items() if key in kept}
    graph.edges = {edge: None for edge in graph.edges if edge.tail in kept and edge.head in kept}


def _reach(starts: set[Hashable], steps: Iterable[tuple[Hashable, Hashable]]) -> set[Hashable]:
    following: dict[Hashable, list[Hashable]] = {}
    for start, end in steps:
        following.setdefault(start, []).append(end)
    return {key for part in components(starts, lambda key: following.get(key, ())) for key in part}


def untangle(graph: Graph) -> None:
    """In a large graph, a sheaf of edges would cross the whole picture. Notes at their ends take its place."""
    nodes = graph.nodes
    if len(nodes) <= LARGE:
        return
    for sheaf in _cut(graph, lambda edge: _values(edge.tail, edge.head, edge.look)):
        tail, head, look, _ = sheaf[0]
        _note(graph, head, f"{'←' if look == 'supports' else look} {len(sheaf)} values of {nodes[tail].attribute}")
    for sheaf in _cut(graph, lambda edge: _values(edge.head, edge.tail, edge.look)):
        tail, head, look, _ = sheaf[0]
        _note(graph, tail, f"{'→' if look == 'supports' else look} {len(sheaf)} values of {nodes[head].attribute}")
    for sheaf in _cut(graph, lambda edge: edge.tail if _is_finding(graph, edge) else None):
        _note(graph, sheaf[0].tail, f"named in {len(sheaf)} places")
        for edge in sheaf:
            lead = "explains" if edge.look == "explains" else "←"
            _note(graph, edge.head, f"{lead} {nodes[edge.tail].text}{_bracketed(edge.label)}")
    for sheaf in _cut(graph, lambda edge: edge.head if _is_plain(graph, edge, "rule") else None):
        _note(graph, sheaf[0].head, f"← {len(sheaf)} rules")
        for edge in sheaf:
            _note(graph, edge.tail, f"→ {nodes[edge.head].text}{_bracketed(edge.label)}")


def _values(end: Hashable, other: Hashable, look: str) -> Hashable:
    """The bundle of like edges between one node and the values of one attribute."""
    return (end[0], other, look) if type(end) is tuple and end[1] is not None else None


def _is_plain(graph: Graph, edge: Edge, *tails: str) -> bool:
    """An exception or evidence against is no plain edge."""
    return edge.look == "supports" and graph.nodes[edge.tail].look in tails


def _is_finding(graph: Graph, edge: Edge) -> bool:
    return edge.look == "explains" or _is_plain(graph, edge, "question", "input")


def _cut(graph: Graph, bundle: Callable[[Edge], Hashable]) -> list[list[Edge]]:
    """Take out, and return, the edges of each bundle that makes a sheaf. None is no bundle."""
    bundles: dict[Hashable, list[Edge]] = {}
    for edge in graph.edges:
        bundles.setdefault(bundle(edge), []).append(edge)
    sheaves = [edges for key, edges in bundles.items() if key is not None and len(edges) >= SHEAF]
    for edge in (edge for sheaf in sheaves for edge in sheaf):
        del graph.edges[edge]
    return sheaves


def _bracketed(label: str) -> str:
    return label and f" ({label})"


def _note(graph: Graph, key: Hashable, note: str) -> None:
    graph.nodes[key] = graph.nodes[key]._replace(notes=(*graph.nodes[key].notes, note))
