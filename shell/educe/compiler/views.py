"""Materialised views: keeps the bindings of a large join, so that a change redoes only those that it reaches.

    sum(price(?item) where in-stock(?item))    over 10,000 items, each binding's price is kept in a `Tally`
    price(nail) changes                        `note` marks that one binding as stale
    the sum is read again                      `tally` runs the join for the nail alone

A view serves an aggregate, an exception, or a rule whose many bindings support one conclusion. It has a tally
for each value of its outer variables that has been asked for.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from educe.calculus.tally import Tally
from educe.compiler import clauses
from educe.compiler.code import Code, Function
from educe.compiler.context import Context
from educe.compiler.joins import Join
from educe.compiler.lowering import packed, tupled
from educe.compiler.ordering import SMALL, Sizes, ordered, work
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import clause_binders, has_equation, reach
from educe.language.ir.walking import conjuncts, head, own_variables

if TYPE_CHECKING:
    from educe.tms.store import Store


class View:
    """`clause` has the outer variables as its arguments, then the inner ones.

    Each binding gives the value of `expression`, or else the clause's contribution.
    """

    def __init__(self, join: Join, clause: ir.Clause, outer: int, expression: ir.Expression | None) -> None:
        self.context, self.site, self.possible = join.context, join.site, join.possible
        self.clause, self.outer, self.expression = clause, outer, expression
        self._all, self._some = ordered(partial(self._lister, False), bulk=True), ordered(partial(self._lister, True))
        self._followers: dict[int, list[tuple[Function, bool]]] = {}

    def _lister(self, some: bool, sizes: Sizes) -> Function:
        """`run(store, outer, bindings, out)` files what each believed binding gives."""
        clause, code = self.clause, Code("outer, bindings, out")
        join = Join(self.context, code, self.site, self.possible, sizes)
        join.limit = clauses.limit(join, clause, "len(out)")
        join.bound = {name: code.let(f"outer[{n}]") for n, name in enumerate(clause.variables[: self.outer])}
        inner = clause.variables[self.outer :]
        if some:
            code.loop(f"for {(key := code.name())} in bindings")
            join.bound.update(zip(inner, clauses.unpacked(join, key, len(inner)), strict=True))
        clauses.premise(join, clause, conjuncts(clause.premise))
        if self.expression is None:
            value, strength = clauses.contribution(join, clause)
            item = tupled([value or "None", strength])
        else:
            item = join.value(self.expression).value
        code.line(f"out[{packed([join.bound[name] for name in inner])}] = {item}")
        return code.function()

    def tally(self, store: Store, *outer: Any) -> Tally:
        tallies = store.tallies.setdefault(self.clause.slot, {}).setdefault(self, {})
        tally: Tally | None = tallies.get(outer)
        found: dict[ir.Key, Any] = {}
        if tally is None:
            self._all(store, outer, (), found)
            tally = tallies[outer] = Tally(found)
        elif tally.stale:
            self._some(store, outer, tally.stale, found)
            tally.refresh(found)
        return tally

    def note(self, store: Store, slot: int, keys: Iterable[ir.Key], tallies: dict[tuple[Any, ...], Tally]) -> None:
        """Mark the bindings that this update's changes to an attribute may reach."""
        reached: dict[ir.Key, None] = {}
        for function, wholesale in self._following(slot):
            if wholesale:
                tallies.clear()
                return
            function(store, keys, reached)
        for values in map(ir.unpack, reached):
            if (tally := tallies.get(values[: self.outer])) is not None:
                tally.stale[ir.pack(values[self.outer :])] = None

    def _following(self, slot: int) -> list[tuple[Function, bool]]:
        if slot not in self._followers:
            clause, followers = self.clause, []
            nodes = (clause.premise, *head(clause), self.expression or ir.ONE)
            for read, around in clauses.occurrences(self.context, clause.variables, *nodes):
                if read.slot == slot:
                    function, inexact = clauses.follower(self.context, clause, read, around)
                    followers.append((function, inexact or not read.arguments))
            self._followers[slot] = followers
        return self._followers[slot]


class Views:
    """Makes those of one attribute's rules, and keeps them in `made`."""

    def __init__(self, context: Context, made: dict[tuple[Any, ...], View]) -> None:
        self.context, self._made = context, made

    def use(self, join: Join, clause: ir.Clause) -> str:
        """Use views for the clause's large joins. Gives the tally of its own bindings, if it is to have one."""

        def tallier(inner: Join, where: ir.Condition, outer: Sequence[str], each: ir.Expression) -> str:
            return self._tally(inner, ir.Clause(clause.rule, where, clause.slot, ()), outer, each)

        join.tallier = tallier
        if join.equalities or join.bound.keys() >= set(clause.variables):
            return ""
        return self._tally(join, clause, sorted(join.bound), None)

    def _tally(self, join: Join, clause: ir.Clause, outer: Sequence[str], expression: ir.Expression | None) -> str:
        """Code for the tally of a clause's bindings, or nothing if they are few or cannot be followed exactly."""
        inner = sorted(own_variables(clause.premise, *head(clause), expression or ir.ONE) - set(outer))
        variables = (*outer, *inner)
        clause = clause._replace(arguments=tuple(map(ir.Variable, variables)), variables=variables)
        available = clause_binders(clause, self.context.attributes)
        # An equation holds to 12 digits, so it may give one binding under two values.
        if not inner or has_equation(available) or not reach(available) >= set(variables):
            return ""
        if work(available, set(outer), set(inner), join.sizes) < SMALL:
            return ""
        key = (join.site, id(clause.premise), id(expression), join.possible, *outer)
        view = self._made.get(key) or self._made.setdefault(key, View(join, clause, len(outer), expression))
        return join.call(view.tally, "store", *[join.bound[name] for name in outer])


def note_changes(store: Store, reader: int, slots: Iterable[int], keys: Sequence[ir.Key] = ()) -> None:
    """With no `keys`, all that this update has changed."""
    for slot in slots:
        for view, tallies in store.tallies[reader].items():
            if tallies:
                view.note(store, slot, keys or store.changed[slot], tallies)
