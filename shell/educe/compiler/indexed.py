"""The procedure for an attribute that many rows conclude, each a rule of its own. Only those that may match are run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from educe.calculus.certainty import Cell
from educe.compiler import clauses
from educe.compiler.clauses import Use
from educe.compiler.code import Function
from educe.compiler.context import Context
from educe.compiler.parts import Parts, unify
from educe.compiler.procedure import BASE, Keys, Procedure
from educe.compiler.row_index import RowIndex, members
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjoin, conjuncts, head, mentioned

if TYPE_CHECKING:
    from educe.tms.store import Store


def _is_entry(item: ir.Condition) -> bool:
    """Whether it was added only to bind a variable."""
    if type(item) is ir.AtLeast:
        return bool(item.items) and all(map(_is_entry, item.items))
    return type(item) is ir.Stored or (type(item) is ir.Literal and item.implied)


class Rows:
    """The clauses that one table has for one conclusion, in the table's order."""

    def __init__(self, procedure: Procedure, positions: list[int], parts: Parts) -> None:
        self.positions = sorted(positions, key=lambda at: len(procedure.clauses[at].rule.label))
        self.clauses = [procedure.clauses[position] for position in self.positions]
        self.parts, self.first = parts, self.clauses[0]
        premises = [clause.premise for clause in self.clauses]
        self.entry: ir.Condition = ir.ALWAYS
        if self.first.variables:
            self.entry = conjoin(i for i in conjuncts(premises[0]) if type(i) is ir.Literal and i.implied)
            premises = [conjoin(item for item in conjuncts(each) if not _is_entry(item)) for each in premises]
        self.index = RowIndex(premises, parts)
        loose = {row for column in self.index.loose for row in column.cells[0][1]}
        self.offers = [None if row in loose else _offer(clause) for row, clause in enumerate(self.clauses)]
        # Then the instances are all that its rows run over.
        self.by_instance = mentioned(self.entry) == set(self.first.variables)

    def bindings(self, store: Store, keys: Keys | None) -> list[dict[str, Any]]:
        if not self.first.variables:
            wanted = keys is None or ir.pack(self.parts.arguments(store, self.first.arguments, {})) in keys
            return [{}] * wanted
        starts = [{}] if keys is None else [unify(self.first.arguments, ir.unpack(key), {}) for key in keys]
        return [each for start in starts if start is not None for each in self.parts.bindings(store, self.entry, start)]

    def candidates(self, store: Store, keys: Keys | None) -> dict[int, Any]:
        """The positions of the clauses that may fire, each with the keys for which it may."""
        if self.by_instance:
            bindings = self.bindings(store, keys)
        elif keys is not None or (keys := self._stored(store)) is not None:
            bindings = [b for key in keys if (b := unify(self.first.arguments, ir.unpack(key), {})) is not None]
        else:
            return dict.fromkeys(self.positions)
        found: dict[int, dict[ir.Key, None]] = {}
        for bound in bindings:
            key = ir.pack(self.parts.arguments(store, self.first.arguments, bound))
            for row in members(self.index.candidates(store, bound)):
                found.setdefault(self.positions[row], {})[key] = None
        return found

    def _stored(self, store: Store) -> Keys | None:
        """The keys of which anything is said, if every input has just the conclusion's arguments."""
        reads = [column.read for column in self.index.valued]
        if self.index.loose or not all(self.offers) or any(read.arguments != self.first.arguments for read in reads):
            return None
        if self.entry != ir.ALWAYS or self.index.in_pieces([0] * len(reads))[0]:
            return None
        if any(not self.parts.context.combiner(self.parts.context.attributes[read.slot]).plain for read in reads):
            return None
        return {key: None for read in reads for key, _ in store.items(read.slot)}


def _offer(clause: ir.Clause) -> tuple[Any, float] | None:
    """What it contributes when its premise is certain, if that is constant."""
    if clause.in_block or type(clause.cf) is not ir.Constant or not clause.cf.value:
        return None
    if clause.value is None or type(clause.value) is ir.Constant:
        return clause.value and clause.value.value, float(clause.cf.value)
    return None


class IndexedProcedure(Procedure):
    indexed = True

    def __init__(self, context: Context, attribute: ir.Attribute) -> None:
        super().__init__(context, attribute)
        groups: dict[Any, list[int]] = {}
        for position, clause in enumerate(self.clauses):
            plain = all(type(each) in (ir.Constant, ir.Variable) for each in clause.arguments)
            is_row = plain and clause.rule.kind == "row" and clause.rule.label != ir.OTHERWISE
            groups.setdefault(is_row and (clause.rule.pos, clause.arguments, clause.variables), []).append(position)
        self.rest = groups.pop(False, [])
        parts = Parts(context)
        self.tables = [Rows(self, positions, parts) for positions in groups.values()]
        self._functions: dict[tuple[int, Use], Function] = {}
        alone = self.ground and len(self.tables) == 1 and not self.rest and not self.tables[0].index.loose
        self._alone = self.tables[0] if alone and not self.yes_no and self.combiner.plain else None

    def prepare(self, wholly: bool) -> None:
        """Its index is all that need be ready, since few of its rows are ever run."""

    def candidates(self, store: Store, key: ir.Key) -> Sequence[ir.Clause]:
        positions = [*self.rest, *(at for table in self.tables for at in table.candidates(store, (key,)))]
        return [self.clauses[position] for position in sorted(positions)]

    @cached_property
    def written(self) -> list[int]:
        """Each clause's position in the file's order."""
        positions = {id(clause): position for position, clause in enumerate(self.attribute.clauses)}
        return [positions[id(clause)] for clause in self.clauses]

    def index_of_constants(self) -> RowIndex | None:
        """Of its only table, if each row gives a constant and no other rule has a say."""
        alone = self.ground and len(self.tables) == 1 and not self.rest
        return self.tables[0].index if alone and all(self.tables[0].offers) else None

    def cell(self, store: Store) -> Cell:
        """For an attribute with no arguments and no given fact."""
        if (table := self._alone) and (rows := table.index.certain(store, {})):
            row = rows.bit_length() - 1
            if (offer := table.offers[row]) and rows == 1 << row:
                return self.combiner.single(*offer)
        found: Cell = self.evaluate(store, ((),)).get((), self.combiner.blank)
        return found

    def gather(
        self, store: Store, keys: Keys | None, use: Use, looping: bool = BASE
    ) -> tuple[dict[ir.Key, Any], list[Any]]:
        out: dict[ir.Key, Any] = {}
        more: list[tuple[ir.Key, float]] = []
        wanted: dict[int, Any] = dict.fromkeys(self.rest, keys)
        offers: dict[int, Any] = {}
        for table in self.tables:
            rows = table.index.certain(store, {}) if self.ground else None
            if rows is None:
                wanted |= table.candidates(store, keys)
                continue
            for row in members(rows):
                wanted[table.positions[row]], offers[table.positions[row]] = keys, table.offers[row]
        for position in sorted(wanted):
            if not (offer := offers.get(position)):
                own = use._replace(every=wanted[position] is None)
                function = self._functions.get((position, own))
                function = function or self._functions.setdefault((position, own), self.compiled(position, own))
                function(store, wanted[position], out, more)
            elif not self.yes_no:
                out.setdefault((), []).append(offer)
            elif out:
                more.append(((), offer[1]))
            else:
                out[()] = offer[1]
        return out, more

    @cached_property
    def _outlines(self) -> Iterable[tuple[ir.Clause, ir.Read | ir.Literal | None, Any]]:
        """Where each clause reads what. All the rows of a table that runs over instances are followed as one."""
        found: dict[Any, tuple[ir.Clause, Any, Any]] = {}
        outlines = {
            at: t.first._replace(premise=t.entry, value=None, cf=ir.ONE)
            for t in self.tables
            if t.by_instance
            for at in t.positions
        }
        for position, clause in enumerate(self.clauses):
            outline = outlines.get(position, clause)
            found.setdefault((outline.rule.name, position in outlines or position), (outline, None, ()))
            for read, around in clauses.occurrences(self.context, clause.variables, clause.premise, *head(clause)):
                key = outline.rule.name, position in outlines or position, read[:2], repr(around)
                found.setdefault(key, (outline, read, around))
        return found.values()

    def _compile_followers(self, slot: int) -> list[tuple[Function, bool]]:
        places = [each for each in self._outlines if (each[1].slot if each[1] else 0) == slot]
        return self._followers.setdefault(slot, [clauses.follower(self.context, *place) for place in places])
