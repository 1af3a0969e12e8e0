"""Checks a `network`, and makes the hidden attribute through which rules read it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from educe.calculus.arithmetic import show
from educe.errors import LimitError
from educe.families.networks import preferences
from educe.families.networks.cases import Cases
from educe.families.networks.feeds import Feed
from educe.families.networks.source import NetworkSource
from educe.families.networks.tables import TableChecker, find_node, number, outline, slips
from educe.language.check.models import FamilyChecker, add_model, add_observed, connect
from educe.language.check.sheet_rows import SheetReader
from educe.language.ir import rulebase as ir
from educe.language.ir.modules import ATTRIBUTE, full_name
from educe.language.ir.templates import escaped
from educe.language.ir.values import constant, is_node_name
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.models.gaussians import Gaussians
from educe.models.learning import learn
from educe.models.network import ModelError, Network, Node
from educe.models.triangulation import check_size
from educe.models.utility import Curve, NoUtility
from educe.names import fold, listed

_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")


class Checker(FamilyChecker):
    def build(self, written: syntax.Network) -> list[ir.Clause]:
        rule = self.header(written.name.text, "network", written.pos, written.notes, ["from"])
        return _NetworkChecker(self.sheets, written).check(rule)


def _parents(node: syntax.NetworkNode) -> list[syntax.Word]:
    causes = [line.cells[0] for line in node.lines] if node.kind.startswith("noisy") else []
    return [word for word in (*node.parents, *causes) if word and node.kind != "naive-bayes"]


class _NetworkChecker:
    def __init__(self, sheets: SheetReader, written: syntax.Network) -> None:
        self.sheets, self.written, self.faults = sheets, written, sheets.faults
        self.vocabulary, self.rulebase = sheets.vocabulary, sheets.vocabulary.rulebase
        self.nodes: dict[str, Node] = {}  # by folded name
        self.places: dict[str, int] = {}
        self.outlined = False  # the name of every node is known
        self.before = self._errors()

    def _errors(self) -> int:
        return len(self.faults) + len(self.sheets.diagnostics)

    def _try(self, step: Callable[..., object], *arguments: Any) -> bool:
        """Whether it drew no error."""
        before = self._errors()
        self.sheets.attempt(self.written.name.pos, lambda: step(*arguments))
        return self._errors() == before

    def _clauses(self, word: str) -> list[syntax.Clause]:
        found = [part for part in (*self.written.notes, *self.written.parts) if isinstance(part, syntax.Clause)]
        found = [clause for clause in found if clause.word == word]
        if found[1:]:
            raise Fault(found[1].pos, f"this network has '{word}' twice", "Keep one.")
        return found

    def check(self, rule: ir.Rule) -> list[ir.Clause]:
        name = self.written.name
        if fold(name.text) in self.rulebase.models:
            raise Fault(name.pos, f"two networks are named {name.text}", "Rename one.")
        made: list[ir.Clause] = []
        self._try(lambda: made.extend(self._source(rule)))
        if not made:
            self._give_up()
        return made

    def _give_up(self) -> None:
        """Its queries, and the attributes that it would have declared, draw no more errors."""
        pairs = [pair for part in self._pairs(False) for pair in part.pairs]
        if self.outlined:
            self._observed()
        elif any(fold(word.text) == "all" for word, _ in pairs):  # a file that cannot be read may hold any name
            words = re.findall(r"[\w-]+", "\n".join(self.rulebase.sources.texts))
            self.vocabulary.excused.update(map(fold, set(words)))
        names = [self.written.name, *(renamed or word for word, renamed in pairs)]
        self.vocabulary.excused.update([fold(word.text) for word in names], self.nodes)

    def _pairs(self, named: bool) -> list[syntax.Pairs]:
        return [part for part in self.written.parts if isinstance(part, syntax.Pairs) and bool(part.name) == named]

    def _source(self, rule: ir.Rule) -> Iterator[ir.Clause]:
        name = self.written.name
        try:
            curves: list[Curve] = []
            self._try(lambda: curves.extend(self._curves()))
            curve = curves[0] if curves else None
            network = self._network()
            if network is None:
                return
            self._try(self._preferences, network, curve)
            values = {node.name: {state: self._value(state) for state in node.states} for node in network.nodes}
            values[""] = {node.name: constant(node.name, {}) for node in network.nodes}
            source = NetworkSource(name.text, network, curve, self._feeds(values), values)
        except ModelError as error:
            unplaced = self._clauses("curve")[0].pos if isinstance(error, NoUtility) else name.pos
            raise Fault(self.places.get(error.node, unplaced), str(error)) from None
        except LimitError as error:
            raise Fault(name.pos, str(error)) from None
        yield connect(add_model(self.rulebase, name.text, name.pos), source, rule)

    def _curves(self) -> list[Curve]:
        return [preferences.curve(clause.shape) for clause in self._clauses("curve") if clause.shape]

    def _preferences(self, network: Network, curve: Curve | None) -> None:
        if curve and all(node.kind != "utility" for node in network.nodes):
            raise Fault(self._clauses("curve")[0].pos, "a curve needs a utility node, whose payoffs it values")
        stated = preferences.Preferences(network, curve)
        declared = [self._try(stated.declare, outcome) for outcome in self._pairs(True)]
        if all(declared):
            with suppress(ModelError):  # a payoff that the curve cannot value is reported with the network
                stated.check([part for part in self.written.parts if isinstance(part, syntax.Preference)])

    def _value(self, state: str) -> ir.Value:
        if _NUMBER.fullmatch(state) and show(float(state)) == state:
            return float(state) if "." in state else int(state)
        return constant(state, self.vocabulary.spellings)

    # Nodes

    def _add(self, node: Node, pos: int) -> None:
        if fold(node.name) in self.nodes:
            raise Fault(pos, f"there are two nodes named {node.name}", "Rename one.")
        self.nodes[fold(node.name)], self.places[node.name] = node, pos

    def _import(self, file: syntax.Word) -> None:
        from educe.families.networks.formats import read_network_file
        from educe.families.networks.formats.renaming import legal_names

        network, notes = read_network_file(*self.sheets.open_file(file))
        self.rulebase.notes += notes
        for node in legal_names(network).nodes:
            self._add(node, file.pos)

    def _network(self) -> Network | None:
        for clause in self._clauses("from"):
            self._import(clause.values[0])
        written = [part for part in self.written.parts if isinstance(part, syntax.NetworkNode)]
        learning = self._clauses("learn")
        names = [word.text for node in written for word in (node.name, *node.parents)]
        cases = Cases(self.sheets.open(learning[0].values[0], names)) if learning else None
        written = [each for node in written for each in self._spelled_out(node, written, cases)]
        for node in written:
            self._try(lambda node: self._add(outline(node), node.name.pos), node)
        if not self.nodes and not written:
            raise Fault(self.written.name.pos, "this network has no nodes", "Write: node NAME: yes 0.1, no 0.9")
        self.outlined = all(fold(node.name.text) in self.nodes for node in written)
        if self.outlined:
            self._find_states([node for node in written if node.kind == "chance" and not node.lines], cases)
            self._tables([node for node in written if self.places.get(node.name.text) == node.name.pos])
        if self._errors() > self.before:
            return None
        if not cases:
            return Network(self.nodes.values())
        unmade = [node.name for node in self.nodes.values() if not node.has_numbers]
        unsettled: list[str] = []
        network = learn(self.nodes.values(), cases.codes, *map(number, learning[0].values[1:]), warn=unsettled.append)
        hint = "Add cases with fewer gaps, raise the smoothing, or write the table."
        self.rulebase.notes += [self.rulebase.sources.diagnostic(learning[0].pos, each, hint) for each in unsettled]
        self.nodes = {fold(node.name): node for node in network.nodes}  # only now is a measurement known for one
        for name in unmade:
            if network[name].kind == "chance":
                cases.note_unseen(network, name, self.places[name])
            if network[name].measured:
                cases.note_narrow(network, name, self.places[name])
        return network

    def _find_states(self, unlearned: list[syntax.NetworkNode], cases: Cases | None) -> None:
        """Those of the nodes that have no table, from the cases."""
        if not cases:
            hint = 'Give its probabilities, or add: learn from "cases.csv"'
            self.faults += [Fault(node.name.pos, f"{node.name.text} has no table", hint) for node in unlearned]
            return
        learning = self._clauses("learn")[0]
        if not unlearned:
            hint = "Only a node that is written without a table is learned."
            self.faults.append(Fault(learning.pos, "there is nothing to learn", hint))
        if learning.values[1:] and number(learning.values[1]) < 0:
            self.faults.append(Fault(learning.values[1].pos, "smoothing cannot be negative"))
        written = [part for part in self.written.parts if isinstance(part, syntax.NetworkNode)]
        parents = {fold(word.text) for node in (*unlearned, *written) for word in _parents(node)}
        fed_from = {fold(word.text): (other or word).text for part in self._pairs(False) for word, other in part.pairs}

        def read(word: syntax.Word) -> None:
            name, node = fold(word.text), find_node(self.nodes, word)
            self.nodes[name] = cases.read(node, word.pos, name not in parents, fed_from.get(name, node.name))

        for word in {fold(w.text): w for node in unlearned for w in (*node.parents, node.name)}.values():
            self._try(read, word)
        if cases.have_gaps:  # any other node's column may tell what is in them
            for name, node in list(self.nodes.items()):
                if node.name not in cases.codes and (node.states or node.measured) and cases.has(node.name):
                    self._try(read, syntax.Word(name, name, self.places[node.name]))

    def _tables(self, written: list[syntax.NetworkNode]) -> None:
        """All are measured before any is made."""
        sizes: dict[TableChecker, int] = {}

        def measure(node: syntax.NetworkNode) -> None:
            checker = TableChecker(node, self.nodes, self.faults)
            sizes[checker] = checker.size()

        def complete(checker: TableChecker) -> None:
            self.nodes[fold(checker.node.name)] = checker.complete()

        # A node whose states are not known has its own error, and its children's rows cannot be checked.
        vague = {name for name, node in self.nodes.items() if node.kind == "chance" and not node.states}
        vague -= {name for name, node in self.nodes.items() if node.measured}
        for node in written:
            if vague.isdisjoint(fold(word.text) for word in _parents(node)):
                self._try(measure, node)
            self.rulebase.notes += [
                self.rulebase.sources.diagnostic(f.pos, f.message, f.suggestion) for f in slips(node)
            ]
        check_size(sum(sizes.values()))
        for checker in sizes:
            self._try(complete, checker)

    def _spelled_out(
        self, node: syntax.NetworkNode, written: list[syntax.NetworkNode], cases: Cases | None
    ) -> list[syntax.NetworkNode]:
        """`naive-bayes` is a learned class with a learned child for each feature: by default, each other column."""
        if node.kind != "naive-bayes":
            return [node]
        features = node.parents or (cases.others(each.name.text for each in written) if cases else [])
        for word in features:
            if not is_node_name(word.text):
                hint = "Rename the column, or list the features."
                raise Fault(word.pos, f"{word.text} cannot be a node's name", hint)
        root = node._replace(kind="chance", parents=())
        return [root, *(syntax.NetworkNode("chance", word, None, (node.name,)) for word in features)]

    # Evidence

    def _observed(self) -> dict[str, tuple[Node, syntax.Word]]:
        """Each observed node, with the name of its attribute."""
        named: dict[str, tuple[Node, syntax.Word]] = {}

        def note(word: syntax.Word, renamed: syntax.Word | None) -> None:
            node = find_node(self.nodes, word)
            if node.kind == "utility" or node.name in named:
                what = "a utility, so it cannot be observed" if node.kind == "utility" else "observed twice"
                raise Fault(word.pos, f"{node.name} is {what}")
            named[node.name] = (node, renamed or word)

        everything = None
        for word, renamed in (pair for part in self._pairs(False) for pair in part.pairs):
            if fold(word.text) == "all" and "all" not in self.nodes and not renamed:
                everything = word
            elif not self._try(note, word, renamed):
                self.vocabulary.excused.add(fold((renamed or word).text))
        for node in self.nodes.values() if everything else ():
            if node.kind == "chance" and everything:
                name = full_name(self.rulebase.module_at(everything.pos), ATTRIBUTE, node.name)
                named.setdefault(node.name, (node, everything._replace(value=name, text=name)))
        return named

    def _feeds(self, values: dict[str, dict[str, ir.Value]]) -> list[Feed]:
        feeds: list[Feed] = []
        for node, word in self._observed().values():
            self._try(lambda node, word: feeds.append(self._feed(node, word, values[node.name])), node, word)
        return feeds

    def _feed(self, node: Node, word: syntax.Word, values: dict[str, ir.Value]) -> Feed:
        states = tuple(values.values())
        attribute = self.vocabulary.find(word.text) or self._declare(node, word, states)
        if node.measured:
            return self._measuring(node, word, attribute)
        if attribute.kind == ir.OPEN and set(map(show, attribute.values)) <= set(map(show, states)):
            attribute.kind, attribute.values = ir.ONE_OF, states
        own = ("yes", "no") if attribute.kind == ir.YES_NO else attribute.values
        places = {show(value): place for place, value in enumerate(states)}
        hint = f"The states of {node.name} are {listed(node.states, 'and')}. Let rules conclude them."
        if attribute.labels or attribute.kind not in (ir.YES_NO, ir.ONE_OF, ir.SCALE, ir.OPEN):
            what = "has arguments" if attribute.labels else f"is of type {attribute.kind}"
            raise Fault(word.pos, f"{attribute.name} {what}, so it cannot feed a node", hint)
        for value in own:
            if show(value) not in places:
                raise Fault(word.pos, f"{attribute.name} may be {show(value)}, and the node has no such state", hint)
        mapping = {value: places[show(value)] for value in own}
        defaulted = attribute.default is not None
        return Feed(node.name, attribute.slot, node.states, mapping, attribute.cost, defaulted, node.kind == "decision")

    def _measuring(self, node: Node, word: syntax.Word, attribute: ir.Attribute) -> Feed:
        if attribute.labels or attribute.kind not in (ir.NUMBER, ir.OPEN) or attribute.values:
            what = "has arguments" if attribute.labels else "is not a number"
            raise Fault(word.pos, f"{attribute.name} {what}, so it cannot feed the measurement {node.name}")
        attribute.kind, defaulted = ir.NUMBER, attribute.default is not None
        return Feed(node.name, attribute.slot, (), {}, attribute.cost, defaulted, False, Gaussians(node))

    def _declare(self, node: Node, word: syntax.Word, states: tuple[ir.Value, ...]) -> ir.Attribute:
        yes_no = set(states) == {"yes", "no"}
        question = escaped((node.label or word.text).rstrip("?")) + "?"
        kind = ir.NUMBER if node.measured else ir.YES_NO if yes_no else ir.ONE_OF
        attribute = add_observed(self.rulebase, word, kind, question)
        attribute.values = () if yes_no else states
        return attribute
