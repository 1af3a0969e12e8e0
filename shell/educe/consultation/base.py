"""What every consultation of one knowledge base shares."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from educe.compiler.program import Program
from educe.consultation.inputs import Inputs
from educe.consultation.moves import owners
from educe.consultation.queries import NeedsCopies, Queries
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.texts import Text
from educe.language.ir.walking import reads_in
from educe.names import fold
from educe.tms.store import Store
from educe.translation import ENGLISH, Language

if TYPE_CHECKING:
    from educe.compiler.host import Functions
    from educe.engine.agenda import Matchers
    from educe.engine.askability import Askability

_WIDER = 16  # bases that are kept for queries


class Base(Program):
    def __init__(self, rulebase: ir.RuleBase, functions: Functions | None = None, language: Language = ENGLISH) -> None:
        super().__init__(rulebase)
        self.language = language
        self.functions = functions or {}  # the host's, by their declared names
        self.relative_dates = rulebase.relative_dates
        self.queries, self.inputs = Queries(rulebase), Inputs(self)
        self.spare_stores: list[Store] = []  # each is lent to one bare case at a time, for its run
        self._wider: dict[str, Base] = {}
        # Whether some value is not held as the plain string that a program should get.
        self.unusual = rulebase.has_codes or any(
            folded != written or isinstance(folded, Text) for folded, written in rulebase.spellings.items()
        )

    def __reduce__(self) -> tuple[object, ...]:
        """Compiled code cannot be pickled, so a copy compiles its own."""
        return Base, (self.rulebase, self.functions, self.language)

    def ready_for(self, text: Any) -> Base:
        """Itself, or a base with the further copies that a query's `without` needs."""
        if not self.rulebase.endorsements or type(text) is not str or self.queries.atom(text):
            return self
        if found := self._wider.get(text):
            return found
        try:
            self.queries.check("of_instances", text)
        except NeedsCopies as needed:
            if len(self._wider) >= _WIDER:
                self._wider.clear()
            return self._wider.setdefault(text, Base(needed.rulebase, self.functions, self.language))
        except Error:
            pass  # whoever reads the query reports it
        return self

    @cached_property
    def askability(self) -> Askability:
        from educe.engine.askability import Askability

        return Askability(self)

    @cached_property
    def matchers(self) -> Matchers:
        from educe.engine.agenda import Matchers

        return Matchers(self)

    @cached_property
    def flags(self) -> dict[str, int]:
        """The yes/no attributes with no arguments, by name."""
        named = (self.attributes[slot] for slot in self.rulebase.names.values())
        return {a.name: a.slot for a in named if a.kind == ir.YES_NO and not a.labels}

    @cached_property
    def valued(self) -> dict[str, int]:
        """The attributes with no arguments that have one value, by name."""
        named = (self.attributes[slot] for slot in self.rulebase.names.values() if not self.rulebase.hides(slot))
        return {a.name: a.slot for a in named if a.kind not in (ir.YES_NO, ir.ANY_OF) and not a.labels}

    @cached_property
    def abduced(self) -> list[int]:
        """The causes that are goals."""
        return [goal.slot for goal in self.rulebase.goals if self.attributes[goal.slot].role == ir.ABDUCED]

    @cached_property
    def abductive(self) -> bool:
        """Whether there are causes or assumables."""
        return any(each.assumable or (each.source and each.source.abduces) for each in self.attributes)

    def is_bare_cause(self, slot: int) -> bool:
        """Whether it is a cause that no rule concludes."""
        models, attribute = (self.attributes[each] for each in self.rulebase.models.values()), self.attributes[slot]
        return not attribute.clauses and any(
            a.source and a.source.abduces and fold(attribute.name) in a.values for a in models
        )

    @cached_property
    def flag_goals(self) -> list[tuple[int, str]] | None:
        """The goals by name, if all are yes/no with no arguments and rest on no assumption."""
        goals = [self.attributes[slot] for slot in {goal.slot for goal in self.rulebase.goals}]
        simple = all(a.kind == ir.YES_NO and not (a.labels or a.defeasible or a.hidden) for a in goals)
        return (
            [(a.slot, a.name) for a in sorted(goals, key=lambda a: a.name)]
            if simple and not self.rulebase.endorsements
            else None
        )

    @cached_property
    def ground_goals(self) -> list[ir.Attribute] | None:
        """The goals with no arguments, if no other can be believed in a case that has no instances."""
        goals = self.rulebase.goals
        if self.abduced or any(
            goal.arguments and not self.combiner(self.attributes[goal.slot]).plain for goal in goals
        ):
            return None
        return [each for slot in dict.fromkeys(g.slot for g in goals) if not (each := self.attributes[slot]).labels]

    @cached_property
    def blank_cells(self) -> list[Any]:
        """Those of a new store. Nothing is written to its tables."""
        return Store(self.schema).cells

    @cached_property
    def copies_texts(self) -> bool:
        """Whether a rule may put a text that it reads into a conclusion."""
        texts = (each for each in self.attributes if (each.item or each).kind == ir.TEXT)
        readers = (self.attributes[slot] for text in texts for slot in text.readers)
        return any(reader.labels or reader.kind in (ir.TEXT, ir.OPEN) for reader in readers)

    @cached_property
    def defeasible(self) -> bool:
        return any(attribute.defeasible for attribute in self.attributes)

    @cached_property
    def conceals(self) -> bool:
        """Whether what actions do could show a server's client the rows of a file."""
        return bool(self.rulebase.privacy and self.rulebase.privacy.hides_any and self.rulebase.actions)

    @cached_property
    def checksum(self) -> int:
        """Of its texts, to tell whether it has been edited."""
        from zlib import crc32

        return crc32("".join(self.rulebase.sources.texts).encode(errors="replace"))

    @cached_property
    def about(self) -> dict[int, list[tuple[ir.Attribute, Any]]]:
        """By entity, its child entities and the attributes of its instances, each with the instance's position."""
        found: dict[int, list[tuple[ir.Attribute, Any]]] = {}
        for attribute in (self.attributes[slot] for slot in self.rulebase.names.values()):
            for entity, position in owners(attribute, tuple(range(len(attribute.labels)))):
                found.setdefault(entity, []).append((attribute, position))
        return found

    @cached_property
    def stated(self) -> dict[tuple[int, ir.Key], ir.Fact]:
        """The knowledge base's own facts."""
        return {(fact.slot, fact.key): fact for fact in self.rulebase.facts}

    @cached_property
    def objections(self) -> dict[int, list[ir.Never]]:
        """By attribute, the `never` lines with a text that an answer about it could break."""
        found: dict[int, list[ir.Never]] = {}
        for never in (each for each in self.rulebase.nevers if each.text):
            read = [node.slot for node in reads_in([never.condition])]
            behind = components(read, lambda slot: self.attributes[slot].reads)
            for owner in {self.attributes[slot].owner for part in behind for slot in part}:
                found.setdefault(owner, []).append(never)
        return found
