"""What a server keeps from its clients: the facts that `fact from` loaded, past cases, and the host's functions.

An attribute is private if a file gave it facts, or if rules could copy those into it: it has arguments, or a computed
value. A goal and an advice are results, so they are never private merely for resting on a file.

    fact from "staff.csv"                       salary is private
    define top = max(salary(?p) where ...)      so is top
    rule r: if mine < top then outpaid          outpaid is not, but its proof says only which file
"""

from __future__ import annotations

from collections.abc import Iterable

from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjoin, conjuncts, head, mentioned, reads_in, roots, walk
from educe.names import listed
from educe.tuples import NamedTuple

_OPEN_REPORTS = ("advice", "said")


class Concealed(NamedTuple):
    """A clause, split into what a client may see and what it may not."""

    clause: ir.Clause  # with only the conditions that may be seen, and no computed value
    variables: frozenset[str]  # those whose values may be seen
    rest: list[ir.Node]
    text: str  # what is said in place of the rest


class Privacy:
    def __init__(self, rulebase: ir.RuleBase) -> None:
        self._attributes, self._goals = rulebase.attributes, rulebase.goals
        self._stated = {fact[:2] for fact in rulebase.facts if fact.slot in rulebase.loaded}
        self._split: dict[int, tuple[ir.Clause, Concealed | None]] = {}
        self._files = {slot: set(files) for slot, files in rulebase.loaded.items()}  # by each private attribute
        self._guards = bool(self._files) or any(each.source and each.source.kind for each in self._attributes)
        copying = list(_copying(rulebase)) if self._guards else []
        while grown := [
            (slot, f) for slot, nodes in copying if (f := self.files(nodes) - self._files.get(slot, set()))
        ]:
            for slot, files in grown:
                self._files.setdefault(slot, set()).update(files)

    def __contains__(self, slot: int) -> bool:
        return self._owner(slot) in self._files

    def _owner(self, slot: int) -> int:
        """A copy that `without` made is as private as its origin."""
        return self._attributes[self._attributes[slot].origin or slot].owner

    @property
    def hides_any(self) -> bool:
        return bool(self._files)

    def files(self, nodes: Iterable[ir.Node]) -> set[str]:
        """The files behind the private attributes that these read, and those that their queries would give away."""
        nodes = list(nodes)
        return self._behind(read.slot for read in reads_in(nodes)) | set(filter(None, map(self._withheld, walk(nodes))))

    def _withheld(self, node: ir.Node) -> str:
        source = type(node) is ir.Query and self._attributes[node.model.slot].source
        return source.withholds(node.question) if source and type(node) is ir.Query else ""

    def _behind(self, slots: Iterable[int]) -> set[str]:
        return {file for slot in slots for file in self._files.get(self._owner(slot), ())}

    def unseen(self, nodes: Iterable[ir.Node]) -> str:
        return _unseen(files) if (files := self.files(nodes)) else ""

    def conceal(self, clause: ir.Clause) -> Concealed | None:
        """None if it reads nothing private. A variable that only its premise has may stand for a row."""
        if not self._guards:
            return None
        if self._split.get(id(clause), (None,))[0] is not clause:  # compiled code is found by its nodes' identity
            self._split[id(clause)] = clause, self._conceal(clause)
        return self._split[id(clause)][1]

    def _conceal(self, clause: ir.Clause) -> Concealed | None:
        if not (files := self.files(roots(clause))):
            return None
        plain = [each for each in clause.arguments if type(each) is ir.Variable]
        seen = frozenset() if self._attributes[clause.slot].role == ir.ADVICE else frozenset(mentioned(*plain))
        shown: list[ir.Condition] = []
        rest: list[ir.Node] = [*head(clause)]
        for item in conjuncts(clause.premise):
            hidden = self.files([item]) or mentioned(item) & set(clause.variables) - seen
            (rest if hidden else shown).append(item)
        value = clause.value if type(clause.value) is ir.Constant else None
        cf = clause.cf if type(clause.cf) is ir.Constant else ir.ONE
        labels = self._attributes[clause.slot].labels
        arguments = tuple(
            each if isinstance(each, ir.Constant | ir.Variable) else ir.Variable(label)
            for each, label in zip(clause.arguments, labels, strict=True)
        )
        public = clause._replace(premise=conjoin(shown), arguments=arguments, value=value, cf=cf)
        return Concealed(public, seen, rest, _unseen(files))

    def check_query(self, query: ir.Node) -> None:
        for node in walk([query]):
            if type(node) is ir.Call and node.declared:
                raise Error(f"on this server, only the rules may call the {node.declared.title}")
            if file := self._withheld(node):
                raise Error(f"this would show {_unseen([file])}")
            if type(node) is ir.Report:
                if self._files and node.function not in _OPEN_REPORTS:
                    raise Error(f"{node.function}() could show {_unseen(self._behind(self._files))}")
                self.check_query(node.subject or ir.ALWAYS)
            if type(node) is ir.Read or type(node) is ir.Literal:
                attribute = self._attributes[node.slot]
                named = not mentioned(*node.arguments)
                if named and (self._owner(node.slot), node.arguments) in self._goals:
                    continue
                # With its arguments left open, it would list the instances of its entities.
                if files := self._behind([node.slot, *(() if named else attribute.entities)]):
                    raise Error(f"{self._attributes[attribute.owner].name} rests on {_unseen(files)}")

    def check_change(self, slot: int, key: ir.Key) -> None:
        """A client adds to a private attribute only if it has a question, and never where a file has spoken."""
        attribute = self._attributes[slot]
        if slot in self and (not (attribute.ask or attribute.ask_any) or (slot, key) in self._stated):
            files = listed(sorted(self._behind([slot])), "and")
            raise Error(f"{attribute.name} comes from {files}, and cannot be changed on this server")


def _unseen(files: Iterable[str]) -> str:
    return f"facts in {listed(sorted(files), 'and')}, which are not shown"


def _copying(rulebase: ir.RuleBase) -> Iterable[tuple[int, tuple[ir.Node, ...]]]:
    """Each attribute that a rule or an action could copy a row into, with all that this reads."""
    whole_goals = {goal.slot for goal in rulebase.goals if all(type(each) is ir.Variable for each in goal.arguments)}
    for attribute in rulebase.attributes:
        if attribute.owner not in whole_goals and attribute.role != ir.ADVICE:
            for clause in attribute.clauses:
                if clause.in_block or attribute.role > ir.ADVICE or _computed(head(clause)):
                    yield attribute.owner, roots(clause)
    for action in rulebase.actions:
        for step in action.operations:
            if step.slot and step.slot not in whole_goals and _computed(step.operands):
                yield step.slot, (action.condition, *step.operands)


def _computed(nodes: Iterable[ir.Expression]) -> bool:
    return any(type(node) is not ir.Constant for node in nodes)
