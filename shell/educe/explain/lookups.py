"""Traces a table with a hit policy: the rows that give its result, and why those that would have beaten them do not."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from educe.compiler.policies import Policy
from educe.compiler.row_index import members
from educe.explain import claims
from educe.explain.data import Condition, is_from_file
from educe.explain.wording import Bound
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts, reads_in
from educe.names import listed

if TYPE_CHECKING:
    from educe.explain.conditions import ConditionTracer

_ONE_BY_ONE = 5  # rows that fail or are open, before they are only counted
_MOST_USED = 100  # rows that are traced
_WINS = {
    "first": "{label} is the first that matches",
    "priority": "{label} matches, and none that matches has a higher priority",
    "min": "{label} matches, and none that matches gives less",
    "max": "{label} matches, and none that matches gives more",
    "count": "{label} matches",
}


def traced_rows(tracer: ConditionTracer, node: ir.Lookup, outer: Bound) -> list[Condition]:
    """Each is of the kind `row`. Its figures say how it stands, and how many rows it speaks for.

    For one row, its `value` is the row's clause if that is used, and otherwise the cell that stops it.
    """
    policy = tracer.program.policy(node.table)
    bound = {**outer, **policy.bound(tracer.parts.arguments(tracer.store, node.arguments, outer))}
    hit, rows = policy.hit(tracer.store, bound), _Rows(tracer, policy, bound)
    used, failed = list(rows.used(hit.used, hit.matching)), list(rows.unmatched(hit.failed, "fails"))
    found = [*used, *failed, *rows.unmatched(hit.waiting, "open")]
    return found or [Condition("row", "no row matches", 1.0, figures={"stance": "fails", "row": "", "count": 0})]


def winner(tracer: ConditionTracer, node: ir.Lookup, bound: Bound) -> ir.Rule | None:
    """The row that gives the result, under a policy that picks one."""
    policy = tracer.program.policy(node.table)
    used = policy.picks and policy.hit(tracer.store, bound).used
    return policy.rows[used.bit_length() - 1].rule if used else None


def without_guards(cells: list[Condition]) -> list[Condition]:
    """Leave out that an input is known, where a test of it says as much. A `closed` table asks that of every cell."""
    tests = [cell.node for cell in cells if cell.node and type(cell.node) is not ir.Known]
    tested = {ir.Read(*read[:2]) for read in reads_in(tests)}

    def is_guard(cell: Condition) -> bool:
        node = cell.node
        return (
            type(node) is ir.Known
            and type(node.subject) is ir.Read
            and node.subject in tested
            and cell.cf == 1.0
            and not node.negated
        )

    return [cell for cell in cells if not is_guard(cell)]


def _title(rule: ir.Rule) -> str:
    return "the otherwise row" if rule.label == ir.OTHERWISE else rule.label


class _Rows:
    def __init__(self, tracer: ConditionTracer, policy: Policy, bound: Bound) -> None:
        self.description = policy.table.rule.description
        self.tracer, self.words, self.policy, self.bound = tracer, tracer.words, policy, bound

    def _cells(self, row: ir.Clause) -> list[Condition]:
        return without_guards([self.tracer.condition(item, self.bound) for item in conjuncts(row.premise)])

    def _line(self, text: str, parts: list[Condition], stance: str, label: str, count: int = 1) -> Condition:
        return Condition(
            "row", text, 1.0, parts, figures={"stance": stance, "row": label, "count": count}, bound=self.bound
        )

    def used(self, rows: int, matching: int) -> Iterator[Condition]:
        policy = self.policy
        for row in (policy.rows[number] for number in islice(members(rows), _MOST_USED)):
            form = _WINS.get(policy.name) if policy.picks or policy.name == "count" else None
            if row.rule.label == ir.OTHERWISE:
                form = "{label} applies, since no other matches"
            elif policy.picks and matching & (rows - 1):
                form = "{label} matches, more surely than those before it with the same result"
            result = "nothing" if row.value is None else self.words.expression(row.value, self.bound)
            text = (form or "{label} matches").format(label=_title(row.rule))
            if gives := policy.name != "count" and not (policy.picks and type(row.value) is ir.Constant):
                text += f"; it gives {result}" if "," in text else f", and gives {result}"
            if not policy.picks:  # the winner of any other is cited above it
                text += f" ({row.rule.place})" * is_from_file(row.rule)
                text += f': "{row.rule.description}"' * (row.rule.description != self.description)
            read = self.tracer.values([row.value], self.bound) if row.value else []
            line = self._line(text, self._cells(row) + read, "used", row.rule.label)
            line.value = row._replace(value=row.value if gives else None)
            yield line
        if (more := rows.bit_count() - _MOST_USED) > 0:
            yield self._line(f"{more:,} more rows match", [], "used", "", more)

    def unmatched(self, rows: int, stance: str) -> Iterator[Condition]:
        threshold = self.tracer.threshold
        if rows.bit_count() > _ONE_BY_ONE:
            yield from self._by_column(rows, stance)
            return
        for row in (self.policy.rows[number] for number in members(rows)):
            if not (cells := [cell for cell in self._cells(row) if cell.cf <= threshold]):
                continue
            cell = min(cells, key=lambda each: each.cf)
            if stance == "fails":
                text = f"does not match, since {claims.of_condition(cell, threshold).text(self.words)}"
            else:
                text = f"is open, and could change the result if {cell.text}"
            line = self._line(f"{_title(row.rule)} {text}", _beliefs(cell), stance, row.rule.label)
            line.value = cell
            yield line

    def _by_column(self, rows: int, stance: str) -> Iterator[Condition]:
        """Each row is put down to the first column that stops it."""
        tracer, threshold = self.tracer, self.tracer.threshold
        for column in self.policy.index.columns:
            own = 0
            for cf, share in column.shares(tracer.store, self.bound):
                own |= share & rows if (cf < -threshold if stance == "fails" else abs(cf) <= threshold) else 0
            if not own:
                continue
            rows, count = rows & ~own, own.bit_count()
            reads = [column.read] if column.read else [ir.Read(*each[:2]) for each in reads_in([column.cells[0][0]])]
            names = listed(list(dict.fromkeys(self.words.read(read, self.bound) for read in reads)), "and")
            first = self.policy.rows[next(members(own))].rule
            subject = _title(first) if count == 1 else f"{count:,} rows, such as {first.label},"
            verb = {"fails": ("fails on", "fail on"), "open": ("waits for", "wait for")}[stance][count > 1]
            yield self._line(f"{subject} {verb} {names}", tracer.values(reads, self.bound), stance, first.label, count)


def _beliefs(cell: Condition) -> list[Condition]:
    """What a cell reads, without the comparison, which is said already."""
    if cell.belief or not cell.is_test or not cell.parts:
        return [cell]
    return list({each.belief or each.text: each for part in cell.relevant for each in _beliefs(part)}.values())
