"""The next question for a table: the leftmost that is open in the first row that still matters."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

from educe.compiler.parts import unify
from educe.compiler.policies import Policy, lowest
from educe.compiler.row_index import NO_PIECE, Column, above, members
from educe.engine.inquiries import Chain, WaitingRule
from educe.engine.prospects import FAILED, SETTLED, Bound, Prospect, Walk
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import mentioned, reads_in

if TYPE_CHECKING:
    from educe.engine.prospects import Prospects


def lookup(prospects: Prospects, node: ir.Lookup, outer: Bound) -> Walk:
    store, policy = prospects.store, prospects.program.policy(node.table)
    bound = dict(policy.bound(prospects.parts.arguments(store, node.arguments, outer)))
    prospects.belief_reads += 1
    chains: dict[Column, Chain] = {}
    for column in policy.index.columns:
        walk = prospects.seek(column.read, bound) if column.read else prospects.condition(column.cells[0][0], bound)
        if chain := (yield from walk).chain:
            chains[column] = chain
    settled = [column.shares(store, bound) for column in policy.index.columns if column not in chains]
    matching, live = policy.standing(settled)
    asking = 0
    for column in chains:
        asking |= column.tested
    if _is_hopeless(policy, matching, live, asking):
        return FAILED
    used, waiting = policy.deciding(matching & ~asking, live)
    wanted = waiting & asking
    if not wanted:
        for row in members(used | waiting * (not policy.picks)):
            clause = policy.rows[row]
            if clause.value and (chain := (yield from prospects.expression(clause.value, bound)).chain):
                return Prospect(-1.0, 1.0, WaitingRule(_as_rule(prospects, node, clause), bound, chain))
    if not waiting and any(rows and policy.threshold < abs(cf) < 1.0 for shares in settled for cf, rows in shares):
        # A row that has failed in doubt may yet fail for certain, which would make the result surer.
        wanted = asking & (policy.leading(live) if policy.picks else -1)
        for shares in settled:
            wanted &= above(shares, -1.0)
    if not wanted:
        return SETTLED
    clause = policy.rows[lowest(wanted).bit_length() - 1]
    order = [read.slot for read in reads_in([clause.premise])]
    columns = (column for column in chains if column.tested & lowest(wanted))
    first = min(columns, key=lambda column: order.index(next(reads_in([column.cells[0][0]])).slot))
    return Prospect(-1.0, 1.0, WaitingRule(_as_rule(prospects, node, clause), bound, chains[first]))


def _as_rule(prospects: Prospects, node: ir.Lookup, row: ir.Clause) -> ir.Clause:
    """The row, with what it would conclude as a rule has that. One that only adds to the result concludes the whole."""
    attribute = prospects.program.attributes[row.slot]
    if row.value is None or not prospects.program.policy(node.table).picks:
        return row._replace(value=node)
    if type(row.value) is ir.Constant and attribute.members:
        return row._replace(slot=attribute.members[row.value.value], value=None)
    if type(row.value) is ir.Constant and attribute.kind == ir.YES_NO:
        return row._replace(value=None, cf=ir.Constant(row.cf[0] if row.value.value == "yes" else -row.cf[0]))
    return row


def _is_hopeless(policy: Policy, matching: int, live: int, asking: int) -> bool:
    """Whether a row that no answer can settle is sure to leave the result unknown."""
    stuck = live & ~matching & ~asking
    if not stuck:
        return False
    if policy.picks:  # only a row above it, or one with its result, can still win
        return not matching & (policy.same(stuck) | (lowest(stuck) - 1))
    return policy.name not in ("min", "max") and bool(stuck & ~policy.idle & ~policy.otherwise)


def rows_left(prospects: Prospects, procedure: Any, arguments: tuple[Any, ...]) -> Generator[Any, Any, list[int]]:
    """The positions of an indexed attribute's clauses, less the rows that a closed input rules out."""
    positions = list(procedure.rest)
    prospects.belief_reads += 1
    for table in procedure.tables:
        if (bound := unify(table.first.arguments, arguments, {})) is None:
            continue
        rows = table.index.everyone
        for column in table.index.valued:
            if mentioned(column.read) <= bound.keys() and (yield from prospects.seek(column.read, bound)) is SETTLED:
                piece = column.piece(prospects.store, bound)[0]
                rows &= -1 if piece == NO_PIECE else column.matching(piece)
        positions += (table.positions[row] for row in members(rows))
    return sorted(procedure.written[position] for position in positions)
