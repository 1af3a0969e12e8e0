"""Translates a decision table."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from educe.errors import plain
from educe.importers.dmn import values as v
from educe.importers.dmn.attributes import declare, listed_values, with_values
from educe.importers.dmn.draft import comment
from educe.importers.dmn.expressions import Expression, Scope, Test, Tests
from educe.importers.dmn.feel import Source, spaced
from educe.importers.dmn.items import Items, name_of, text_of
from educe.importers.dmn.operations import Operations, single
from educe.importers.dmn.values import Item, Refusal, Target, Thing, Value
from educe.language.ir.values import quote
from educe.language.markup import Element
from educe.language.sources import Fault
from educe.language.spans import unsupported

MAX_COLUMNS = 200

# With no policy each row is a rule, so rows that should not overlap, and disagree, are a conflict.
_POLICIES = {"UNIQUE": "", "ANY": "", "FIRST": "first", "PRIORITY": "priority", "OUTPUT ORDER": "ordered-list"}
_POLICIES |= {"RULE ORDER": "list", "COLLECT": "list"}
_AGGREGATIONS = ("SUM", "MIN", "MAX", "COUNT")
_LISTS = ("list", "ordered-list")
_TIMED = re.compile(r"(?:not)?[^\w\"]*date and time\s*\(")
_WIDEST = 40  # characters of a cell that the rest of its column lines up with


class _Row(NamedTuple):
    cells: dict[int, str] | None  # by column, leaving out `any`. None if it can never match
    results: list[Value]
    number: int
    annotation: str


def _policy(element: Element) -> str:
    written = spaced(element.attributes.get("hitpolicy", "UNIQUE").replace("_", " ")).upper()
    aggregation = element.attributes.get("aggregation", "").upper()
    if written not in _POLICIES:
        raise unsupported(element.at, f"the hit policy {written}")
    if written != "COLLECT" or aggregation in ("", "LIST"):
        return _POLICIES[written]
    if aggregation not in _AGGREGATIONS:
        raise unsupported(element.at, f"the aggregation {aggregation}")
    return aggregation.lower()


def _annotation(rule: Element) -> str:
    texts = [text_of(rule, "description"), *(text_of(each, "text") for each in rule.all("annotationentry"))]
    return "; ".join(filter(None, dict.fromkeys(texts)))


def _alias(column: Element) -> str:
    return next((name for key, name in column.attributes.items() if key.endswith(":inputvariable")), "")


def _written(value: Value) -> str:
    return "unknown" if value.kind == v.NULL else value.text if value.constant is not None else f"({value.text})"


def _test(test: Test) -> str:
    sign, value = test.bounds[0]
    if len(test.bounds) == 2:
        upper, end = test.bounds[1]
        return f"{_written(value)}{'<' * (sign == '>')}..{'<' * (upper == '<')}{_written(end)}"
    return _written(value) if sign == "=" else f"{sign} {_written(value)}"


class Table:
    def __init__(self, element: Element, scope: Scope, target: Target, items: Items) -> None:
        self._element, self._scope, self._target, self._items = element, scope, target, items
        self._draft = scope.draft
        self._operations = Operations(scope.draft, target)
        self._policy = _policy(element)
        self._inputs, self._outputs = element.all("input"), element.all("output")
        self._columns: list[Value] = []
        self._conditions: dict[str, int] = {}  # the columns that stand for tests that no cell can state
        # Most entries of a large table are written many times.
        self._cells: dict[tuple[int, str], dict[int, str] | None] = {}
        self._results: dict[str, Value] = {}

    def translate(self) -> Thing:
        if not self._outputs:
            raise Fault(self._element.at, "the table has no output")
        if len(self._inputs) > MAX_COLUMNS:
            raise Fault(self._element.at, f"the table passes the limit of {MAX_COLUMNS} columns")
        self._columns = [self._input(each, column) for column, each in enumerate(self._inputs)]
        rows = [self._row(rule, number) for number, rule in enumerate(self._element.all("rule"), 1)]
        defaults = [self._result(each.optional("defaultoutputentry")) for each in self._outputs]
        if self._policy == "count":
            one = v.constant(Decimal(1))
            rows = [row._replace(results=[one] * len(row.results)) for row in rows]
            # A count would take `otherwise` for one more row.
            self._policy = "count" if all(each.kind == v.NULL for each in defaults) else "sum"
        targets = [self._output(each, column) for column, each in enumerate(self._outputs)]
        results = [
            self._declared(target, [*(row.results[n] for row in rows), defaults[n]]) for n, target in enumerate(targets)
        ]
        # The table compares its rows' results, to find a conflict, or whether an open row could matter.
        self._draft.compared.update(each.text for each in results if each.kind == v.STRING)
        if self._policy in ("priority", "ordered-list"):
            rows = self._ranked(rows, targets, results)
        self._write(rows, defaults, results)
        return results[0] if len(results) == 1 else dict(zip(map(name_of, self._outputs), results, strict=True))

    def _entries(self, tag: str, column: int) -> Iterator[str]:
        return (Source(each).text for rule in self._element.all("rule") for each in rule.all(tag)[column : column + 1])

    def _type(self, element: Element, tag: str, column: int) -> Item:
        """Camunda 7 has one type, `date`, for dates with times, which only the entries show."""
        item = self._items.of(element)
        timed = item.kind == v.DATE and any(map(_TIMED.match, self._entries(tag, column)))
        return item._replace(kind=v.DATETIME) if timed else item

    def _input(self, element: Element, column: int) -> Value:
        source = element.one("inputexpression")
        label = spaced(element.attributes.get("label", "") or source.attributes.get("label", ""))
        kind = self._type(source, "inputentry", column).kind
        with Expression(source, self._scope, self._target.part(label or "input")) as expression:
            if expression.source.text:
                subject = expression.whole()
            elif set(self._entries("inputentry", column)) <= {"", "-"}:
                return Value("", v.UNTYPED)
            elif alias := _alias(element):  # Camunda then reads the variable of that name
                subject = expression.lookup(alias)
            else:
                raise Refusal("a column with no input expression")
            value = expression.typed(subject, kind if kind in v.KINDS else v.UNTYPED)
            if value.listed or value.kind != v.UNTYPED:
                value = self._operations.named(
                    expression.operand(value), label or "input", kind if kind in v.KINDS else v.NUMBER
                )
        attribute = self._draft.attributes.get(value.text)
        if attribute and attribute.question and label and label != expression.source.text:
            attribute.relabel(label)
        if attribute and value.kind == v.STRING and (expected := element.optional("inputvalues")):
            listed = listed_values(expected, self._scope, self._target) or []
            self._draft.expected[value.text] |= dict.fromkeys(v.all_choices(listed) or ())
        return value

    def _row(self, rule: Element, number: int) -> _Row:
        entries, results = rule.all("inputentry"), rule.all("outputentry")
        if (len(entries), len(results)) != (len(self._inputs), len(self._outputs)):
            raise Fault(rule.at, f"rule {number} does not have one entry for each column of its table")
        cells = [self._cell(entry, column) for column, entry in enumerate(entries)]
        found = None if None in cells else {column: text for cell in cells for column, text in (cell or {}).items()}
        return _Row(found, list(map(self._result, results)), number, _annotation(rule))

    def _cell(self, entry: Element, column: int) -> dict[int, str] | None:
        if (key := (column, Source(entry).text)) not in self._cells:
            self._cells[key] = self._new_cell(entry, column)
        return self._cells[key]

    def _new_cell(self, entry: Element, column: int) -> dict[int, str] | None:
        subject, alias = self._columns[column], _alias(self._inputs[column])
        with Expression(entry, self._scope, self._target) as expression:
            if not (tests := expression.tests(subject, alias)):
                return {}
            if all(self._is_simple(test, tests.negated) for test in tests.items):
                text = self._simple(column, tests)
                return None if text is None else {column: text}
            condition = v.holds(expression.passes(subject, tests))
            if condition.constant is not None:
                return {} if condition.constant else None
            if condition.text not in self._conditions:
                if len(self._columns) >= MAX_COLUMNS:
                    raise Refusal(f"a table that passes the limit of {MAX_COLUMNS} columns and computed tests")
                self._conditions[condition.text] = len(self._columns)
                self._columns.append(expression.named(condition, "test"))
            return {self._conditions[condition.text]: "yes"}

    def _is_simple(self, test: Test, negated: bool) -> bool:
        """Whether a cell can say it. An `=` between two nulls holds, so that one cannot."""
        for sign, value in test.bounds:
            if value.kind == v.NULL:
                return sign == "="
            if sign in ("", "!=") or ((sign == "=" or negated) and not self._operations.is_word(value)):
                return False
        return not _is_empty(test)

    def _simple(self, column: int, tests: Tests) -> str | None:
        operations, kept = self._operations, []
        for test in tests.items:
            subject, *values = operations.alike([self._columns[column], *(value for _, value in test.bounds)])
            sign, value = test.bounds[0][0], values[0]
            if sign != "=":
                operations.compare(subject, sign, value)  # which refuses what has no order
            if subject.text != self._columns[column].text:
                raise Refusal("a cell that compares days with hours, minutes or seconds")
            if value.kind != v.STRING or operations.match(subject, value):
                kept.append(_test(Test(tuple((sign, end) for (sign, _), end in zip(test.bounds, values, strict=True)))))
        if not tests.negated:
            return None if not kept else kept[0] if len(kept) == 1 else f"in ({', '.join(kept)})"
        # Null is not "a", so not("a") matches it. But it is neither below 5 nor not below.
        if any(test.bounds[0][0] != "=" for test in tests.items) and "unknown" not in kept:
            kept.append("unknown")
        if len(kept) < 2:
            return f"not {kept[0]}" if kept else "any"
        return f"not in ({', '.join(kept)})"

    def _result(self, entry: Element | None) -> Value:
        if not entry:
            return v.NOTHING
        if (text := Source(entry).text) not in self._results:
            with Expression(entry, self._scope, self._target.part("result")) as expression:
                value = single(expression.whole())
                self._results[text] = value if value.kind == v.UNTYPED else expression.operand(value)
        return self._results[text]

    def _output(self, element: Element, column: int) -> Target:
        target = self._target
        if len(self._outputs) > 1:
            if not name_of(element) or [*map(name_of, self._outputs)].count(name_of(element)) > 1:
                raise Fault(element.at, "each of a table's outputs needs a name of its own")
            target = target.member(name_of(element))
        item = target.item if target.item.members is None or len(self._outputs) > 1 else Item()
        own = self._type(element, "outputentry", column)
        if item.kind == v.UNTYPED and own.members is None and own.kind in v.KINDS:
            item = item._replace(kind=own.kind, allowed=item.allowed + own.allowed)
        label = spaced(element.attributes.get("label", "")) if len(self._outputs) > 1 else ""
        item = item._replace(label=label or item.label, listed=self._policy in _LISTS)
        if self._policy in ("sum", "count"):  # the values are those of the rows, and not of their total
            return target._replace(item=item._replace(kind=v.NUMBER, allowed=target.item.allowed))
        return target._replace(item=with_values(item, element.optional("outputvalues")))

    def _declared(self, target: Target, results: list[Value]) -> Value:
        if self._policy in (*_LISTS, "sum", "min", "max") and v.NOTHING in results[:-1]:
            raise Refusal("a null or empty result in a table that collects its results")
        results = [self._operations.typed(each, target.item.kind) for each in results if each.kind != v.NULL]
        results = self._operations.alike(results)
        kind = results[0].kind if results else v.NULL
        if self._policy in ("sum", "min", "max") and kind in (v.STRING, v.BOOLEAN):
            raise Refusal(f"the {self._policy} of {kind}s")
        choices = v.all_choices(results) if kind == v.STRING else None
        return declare(self._scope, target, kind, choices, self._policy in _LISTS).value

    def _ranked(self, rows: list[_Row], targets: Sequence[Target], results: Sequence[Value]) -> list[_Row]:
        """The order of a `one of` is the priority. Where there is none, the rows are put in that order instead."""
        orders: dict[int, list[object]] = {}
        for column, target in enumerate(targets):
            if target.item.allowed and (listed := listed_values(target.item.allowed[0], self._scope, target)):
                orders[column] = [each.constant for each in listed]
        if not orders:
            raise Refusal("a table that ranks its results, and lists no output values to rank them by")
        for row in rows:
            if any(row.results[column].constant not in order for column, order in orders.items()):
                raise Refusal(f"the result of rule {row.number}, which is not one of the output values that rank it")
        if all(self._draft.is_listed(result) == (column in orders) for column, result in enumerate(results)):
            return rows
        self._policy = "first" if self._policy == "priority" else "list"
        self._draft.write("# The rows are in the order of their results' priority.")
        return sorted(rows, key=lambda row: [order.index(row.results[n].constant) for n, order in orders.items()])

    def _write(self, rows: list[_Row], defaults: list[Value], results: list[Value]) -> None:
        draft = self._draft
        for row in rows:
            if row.cells is None:
                draft.write(*comment(f"Rule {row.number} is left out, since nothing matches it. {row.annotation}"))
        rows = [row for row in rows if row.cells is not None]
        columns = {n: column for n, column in enumerate(self._columns) if column.kind != v.UNTYPED}
        columns = columns or {-1: self._operations.named(v.YES, "applies")}
        name = results[0].text if len(results) == 1 else draft.name(self._target.path)
        description, source = text_of(self._element, "description") or self._target.description, self._target.source
        notes = f" {quote(plain(description))}" * bool(description) + f" source {quote(plain(source))}" * bool(source)
        notes += f" hit {self._policy}" * bool(self._policy)
        given, then = (", ".join(each.text for each in side) for side in (columns.values(), results))
        # Plain rules read a null as DMN does, unless something is to follow from a test that fails.
        denies = not rows or any(cell.startswith("not ") for row in rows for cell in (row.cells or {}).values())
        nulls = any(v.NOTHING in row.results for row in rows)
        notes += " closed" * bool(self._policy or denies or nulls or set(defaults) != {v.NOTHING})
        draft.write(f"table {name}{notes} given {given} then {then}:")
        if not rows:
            rows = [_Row({next(iter(columns)): "not in (unknown, not unknown)"}, defaults, 0, "")]
        grid = [[(row.cells or {}).get(n, "any") for n in columns] for row in rows]
        grid = [[f"{cell}," for cell in cells[:-1]] + cells[-1:] for cells in grid]
        widths = [min(max(map(len, column)), _WIDEST) for column in zip(*grid, strict=True)]
        for row, cells in zip(rows, grid, strict=True):
            tests = "".join(f"{cell:<{width}} " for cell, width in zip(cells, widths, strict=True))
            means = f" means {quote(plain(row.annotation))}" * bool(row.annotation)
            draft.write(f"  {tests}-> {', '.join(map(self._outcome, row.results, results))}{means}")
        if any(default.kind != v.NULL for default in defaults):
            draft.write(f"  otherwise -> {', '.join(map(self._outcome, defaults, results))}")

    def _outcome(self, value: Value, attribute: Value) -> str:
        return _written(self._draft.fitted(value, attribute.text in self._draft.findings.codes))


def _is_empty(test: Test) -> bool:
    """A range from high to low, which is an error in a cell, and in FEEL matches nothing."""
    ends: list[Any] = [value.constant for _, value in test.bounds]
    try:
        return len(ends) == 2 and None not in ends and ends[0] >= ends[1]
    except TypeError:
        return True
