"""What the checker asks of a family of models. Each family's `check.Checker` fills in the passes that it needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from educe.language.check.sheet_rows import SheetReader
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.vocabulary import Vocabulary
from educe.language.ir.walking import either, head, walk
from educe.language.syntax import tree as syntax
from educe.names import fold

if TYPE_CHECKING:
    from educe.families.protocol import Source


class FamilyChecker:
    """Checks all of one family's declarations. Its methods are called in the order in which they stand here."""

    def __init__(self, vocabulary: Vocabulary, sheets: SheetReader, header: Callable[..., ir.Rule]) -> None:
        self.vocabulary, self.rulebase = vocabulary, vocabulary.rulebase
        self.sheets, self.faults = sheets, sheets.faults
        self.header = header  # checks a declaration's notes, and lists it among the rules

    def declare(self, written: Sequence[Any]) -> Iterable[str]:
        """Before types are inferred. Gives the folded names of any attributes that `build` will declare."""
        return ()

    def build(self, written: Any) -> Iterable[ir.Clause]:
        """For each declaration in the file's order, before any rule is checked."""
        return ()

    def goals(self, target: syntax.Reference) -> list[ir.Goal]:
        """What a name in a `goal` line stands for, if it is this family's."""
        return []

    def finish(self, clauses: Sequence[ir.Clause]) -> Iterable[ir.Clause]:
        """Once every rule is known."""
        return ()


def add_model(rulebase: ir.RuleBase, name: str, pos: int) -> ir.Attribute:
    """The hidden attribute through which rules read a model."""
    attribute = rulebase.add(name, ir.OPEN, pos)
    attribute.role, rulebase.models[fold(name)] = ir.MODEL, attribute.slot
    return attribute


def connect(attribute: ir.Attribute, source: Source, rule: ir.Rule) -> ir.Clause:
    """The clause is never run. It puts the model in the plan after all that it observes, and, if these take
    arguments, leads from each of their instances to the model's."""
    attribute.source = source
    names = tuple(f"?{n}" for n in range(len(attribute.labels)))
    arguments = tuple(map(ir.Variable, names))
    reads = tuple(ir.Read(slot, arguments) for slot in source.observed)
    premise = either(map(ir.Stored, reads)) if names else ir.ALWAYS
    return ir.Clause(rule, premise, attribute.slot, arguments, ir.Call("list", reads), variables=names)


def downstream(model: int, clauses: Sequence[ir.Clause]) -> set[int]:
    """A model, and all that rules conclude from it."""
    readers: dict[int, list[int]] = {}
    for clause in clauses:
        for part in walk([clause.premise, *head(clause)]):
            if isinstance(part, ir.Read | ir.Literal):
                readers.setdefault(part.slot, []).append(clause.slot)
    return {slot for part in components([model], lambda slot: readers.get(slot, ())) for slot in part}


def add_observed(rulebase: ir.RuleBase, word: syntax.Word, kind: str, question: str) -> ir.Attribute:
    """Declares an attribute that only a model's `observe` names."""
    attribute = rulebase.add(word.text, kind, word.pos)
    attribute.declared, attribute.ask, rulebase.names[fold(word.text)] = True, question, attribute.slot
    return attribute
