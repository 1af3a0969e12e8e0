"""Checks decision tables.

With no hit policy, each row becomes a rule. With one, the rows go into an `ir.Table` for each result, and one
clause concludes what is looked up there.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import Any

from educe.language.check.conditions import decisive, is_condition, literal_of
from educe.language.check.resolver import Resolver
from educe.language.check.rules import check_rule, concluded, negative, value_of
from educe.language.check.scoping import close_inner, close_scope
from educe.language.ir import rulebase as ir
from educe.language.ir.matching import for_values
from educe.language.ir.modules import ATTRIBUTE, full_name
from educe.language.ir.periods import held_to_today, written_premise
from educe.language.ir.values import strength
from educe.language.ir.vocabulary import Vocabulary
from educe.language.ir.walking import conjoin, mentioned, own_variables, walk
from educe.language.sources import MAX_ERRORS, Fault, short_place
from educe.language.syntax import tree as syntax
from educe.names import did_you_mean, fold, listed

_ADVICE = {
    "unique": "With no policy each row is a rule, and `check` reports rows that overlap.",
    "any": "With no policy each row is a rule, and rows that agree may overlap.",
    **dict.fromkeys(("collect", "rule-order"), "Write: hit list"),
    "output-order": "Write: hit ordered-list",
}
_SIGN = re.compile(r" ?[*+^×] ?| [-/] |/(?=\d)")
_DIGITS = re.compile(r"[\d.,]+")

Result = tuple[ir.Expression | None, ir.Expression]  # what a row gives, if anything, and its cf


def policy_of(table: syntax.Table) -> str:
    return fold(table.policy.text) if table.policy else ""


# Before the types are known


def _listed_names(declarations: Sequence[syntax.Declaration]) -> dict[str, syntax.Reference]:
    tables = (node for node in declarations if type(node) is syntax.Table and policy_of(node) in ir.LISTING)
    return {fold(column.subject.name): column.subject for table in tables for column in table.outputs}


def with_items_declared(declarations: list[syntax.Declaration]) -> list[syntax.Declaration]:
    """The declaration of a list gives the type of one item, so its `any of` is a `one of`."""
    names = _listed_names(declarations)

    def as_item(node: syntax.Declaration) -> syntax.Declaration:
        if type(node) is syntax.Attribute and node.type.word == ir.ANY_OF and fold(node.name.text) in names:
            return node._replace(type=node.type._replace(word=ir.ONE_OF))
        return node

    return list(map(as_item, declarations)) if names else declarations


def make_lists(vocabulary: Vocabulary, declarations: Sequence[syntax.Declaration]) -> Iterator[Fault]:
    for name, subject in _listed_names(declarations).items():
        if (attribute := vocabulary.find(name)) is None:
            continue
        if attribute.ask or attribute.closed or attribute.default is not None or attribute.item or attribute.role:
            hint = "Declare only the type of its items, with no question or default."
            yield Fault(subject.pos, f"{attribute.name} is a list that this table makes", hint)
            continue
        attribute.element = copy(attribute)
        attribute.kind, attribute.values, attribute.limits = ir.LIST, (), None


def fitting_rows(table: syntax.Table, faults: list[Fault]) -> list[tuple[str, syntax.Row]]:
    """Each row that has the table's shape, with its label."""
    rows, had_otherwise = [], False
    for number, row in enumerate(table.rows, 1):
        if fault := _misfit(table, row, had_otherwise):
            faults.append(fault)
        else:
            had_otherwise |= row.cells is None
            rows.append((ir.OTHERWISE if row.cells is None else f"row {number}", row))
    return rows


def _misfit(table: syntax.Table, row: syntax.Row, had_otherwise: bool) -> Fault | None:
    if row.cells is None and had_otherwise:
        return Fault(row.pos, f"table {table.name.text} has 'otherwise' twice", "Keep one.")
    for what, cells, columns in (("cell", row.cells, table.inputs), ("result", row.results, table.outputs)):
        if cells is not None and len(cells) != len(columns):
            names = ", ".join(column.subject.name for column in columns)
            hint = f"Give one for each of: {names}." + (" 'any' matches everything." if what == "cell" else "")
            message = f"this row has {len(cells)} {what}{'' if len(cells) == 1 else 's'}, not {len(columns)}"
            return Fault(row.pos, message, hint)
    return None


def as_rule(table: syntax.Table, rows: Sequence[tuple[str, syntax.Row]]) -> syntax.Rule:
    """All that the table concludes, from which the types of undeclared results follow."""
    claims = []
    for position, column in enumerate(table.outputs):
        results = {_key(result[0]): result[0] for _, row in rows if (result := row.results[position])}
        nodes = [each for each in results.values() if not (_has_gaps(table) and _is_unknown(each, None))]
        if policy_of(table) in ("count", "sum") or not nodes:
            nodes = [syntax.Bracketed(syntax.Word(0, "0", table.pos), table.pos)]
        claims += [syntax.Claim(_statement(column.subject, each), None) for each in nodes]
    return syntax.Rule(table.name, (), None, tuple(claims), table.pos)


def _has_gaps(table: syntax.Table) -> bool:
    """Whether a row may have `unknown` for a result. Elsewhere it would do nothing."""
    return bool(table.policy or table.closed)


def _statement(subject: syntax.Reference, result: syntax.Wording | syntax.Bracketed) -> syntax.Node:
    if type(result) is syntax.Wording:
        return syntax.Is(subject, result, result.value.pos)
    return syntax.Comparison("=", subject, result[0], result[1])


def _key(cell: Any) -> Any:
    """The same for cells that are written alike, which are checked once."""
    match cell:
        case syntax.Wording(negated, hedges, value):
            return negated, hedges, value[0], value[1]
        case syntax.Word(value, text):
            return value, text
        case syntax.Bounds(tests):
            return tuple([(operator, _key(limit)) for operator, limit in tests])
        case syntax.Among(negated, items):
            return negated, tuple(map(_key, items))
        case syntax.Bracketed(node):
            return repr(syntax.placed(node, 0))
    return cell


def _is_unknown(cell: Any, attribute: ir.Attribute | None) -> bool:
    word = cell.value if type(cell) is syntax.Wording else None
    unquoted = type(word) is syntax.Word and word.text.lower() == "unknown"
    return unquoted and not (attribute and "unknown" in attribute.values)


class TableChecker:
    """One resolver serves the whole table, so every row runs over the same entities."""

    def __init__(self, vocabulary: Vocabulary, table: syntax.Table, faults: list[Fault]) -> None:
        self.vocabulary, self.table, self.faults = vocabulary, table, faults
        self.policy, self.resolver = policy_of(table), Resolver(vocabulary)
        self.module = vocabulary.rulebase.module_at(table.pos)
        self._checked: dict[Any, Any] = {}

    def clauses(self, whole: ir.Rule, rows: Sequence[tuple[str, syntax.Row]]) -> list[ir.Clause]:
        table, resolver = self.table, self.resolver
        if table.policy and self.policy not in ir.POLICIES:
            hint = did_you_mean(self.policy, ir.POLICIES, f"It may be {listed(ir.POLICIES)}.")
            raise Fault(table.policy.pos, f"there is no hit policy {table.policy.text}", _ADVICE.get(self.policy, hint))
        self.inputs = [resolver.expression(column.subject) for column in table.inputs]
        self.outputs = [self.vocabulary.attribute(column.subject.name, column.subject.pos) for column in table.outputs]
        ruled = [(self._rule(whole, label, row), row) for label, row in rows]
        try:
            return self._with_policy(whole, ruled) if self.policy else self._as_rules(ruled)
        finally:
            self.faults += resolver.faults

    def _rule(self, whole: ir.Rule, label: str, row: syntax.Row) -> ir.Rule:
        name, _, pos, end, description, source, *_ = whole
        found = self.vocabulary.rulebase.sources.diagnostic(row.pos)
        description = description if row.means is None else str(row.means.value)
        cited = description, source, short_place(found), found[1:5]
        return ir.Rule(f"{name} {label}", "row", pos, end, *cited, name, label, whole.endorsed)

    def _each(self, rows: Sequence[Any], check: Callable[[ir.Rule, syntax.Row], Any]) -> list[Any]:
        found = []
        for rule, row in rows:
            try:
                found.append(check(rule, row))
            except Fault as fault:
                self.resolver.faults.append(fault)
            if len(self.resolver.faults) > MAX_ERRORS:
                break
        return found

    def _once(self, check: Callable[[int, Any], Any], position: int, written: Any, key: Any) -> Any:
        """What has a fault is checked again wherever it stands."""
        key = check.__name__, position, key
        if key in self._checked:
            return self._checked[key]
        faults, found = len(self.resolver.faults), check(position, written)
        return self._checked.setdefault(key, found) if len(self.resolver.faults) == faults else found

    # Cells

    def _tests(self, row: syntax.Row) -> list[syntax.Node]:
        if row.cells is None:
            subjects = () if self.table.closed else (column.subject for column in self.table.inputs)
            return [syntax.Prefix("known", subject, subject.pos) for subject in subjects]
        return [self._test(position, cell) for position, cell in enumerate(row.cells)]

    def _premise(self, row: syntax.Row) -> ir.Condition:
        if row.cells is None:
            return conjoin(map(self.resolver.condition, self._tests(row)))
        return conjoin([self._once(self._cell, position, cell, _key(cell)) for position, cell in enumerate(row.cells)])

    def _cell(self, position: int, cell: syntax.Cell) -> ir.Condition:
        if type(cell) is syntax.Bounds and cell.tests[1:] and not self.table.closed:  # many ranges share an end
            _check_range(cell)
            ends = [syntax.Bounds((test,), cell.pos) for test in cell.tests]
            return ir.All(tuple([self._once(self._cell, position, end, _key(end)) for end in ends]))
        condition = self.resolver.condition(self._test(position, cell))
        return decisive(condition) if self.policy else condition

    def _test(self, position: int, cell: syntax.Cell) -> syntax.Node:
        subject, attribute = self.table.inputs[position].subject, self.inputs[position].attribute
        if type(cell) is syntax.Among:
            items = tuple(self._test(position, item) for item in cell.items)
            if self.table.closed and all(_is_guarded(item, subject) for item in items):
                bare = tuple(item._replace(items=item.items[1:]) for item in items if type(item) is syntax.Junction)
                return _if_known([subject], [syntax.Junction("or", bare, cell.pos)], cell.negated, cell.pos)
            among = syntax.Junction("or", items, cell.pos)
            return syntax.Prefix("not", among, cell.pos) if cell.negated else among
        if type(cell) is syntax.Wording:
            pos = cell.value.pos
            if _is_unknown(cell, attribute):
                return syntax.Prefix("known" if cell.negated else "unknown", subject, pos)
            self._check_word(cell.value, attribute, True)
            if not self.table.closed:
                return syntax.Is(subject, cell, pos)
            return _if_known([subject], [syntax.Is(subject, cell._replace(negated=False), pos)], cell.negated, pos)
        assert type(cell) is syntax.Bounds
        _check_range(cell)
        limits = [limit.node if isinstance(limit, syntax.Bracketed) else limit for _, limit in cell.tests]
        for _, limit in cell.tests:
            self._check_word(limit, attribute, True)
        operators = [operator for operator, _ in cell.tests]
        negated = self.table.closed and operators == ["!="]
        tests: list[syntax.Node] = [
            syntax.Comparison("=" if negated else operator, subject, limit, cell.pos)
            for operator, limit in zip(operators, limits, strict=True)
        ]
        if self.table.closed and tests:
            computed = [limit for limit in limits if type(limit) is not syntax.Word]
            return _if_known([subject, *computed], tests, negated, cell.pos)
        return syntax.Junction("and", tuple(tests), cell.pos)

    def _check_word(self, word: Any, column: ir.Attribute | None, tested: bool) -> None:
        """A value that reads like an attribute would silently never match."""
        if type(word) is not syntax.Word or not isinstance(word.value, str) or word.text.startswith('"'):
            return
        name = fold(word.text)
        if column and (name in column.terms or (name in column.values and (tested or column.declared))):
            return
        other = self._attribute(word.text)
        if other and not (column and column.kind == ir.YES_NO and name in ("yes", "no")):
            hint = f'Write ({word.text}) for the value of the attribute, or "{word.text}" for the word itself.'
            raise Fault(word.pos, f"{other.name} is an attribute, and here it could also be a word", hint)
        formula = word.text.removeprefix("=").strip()  # a file's cell may hold any text
        names = [each for each in _SIGN.split(formula) if not _DIGITS.fullmatch(each)]
        if names and names != [word.text] and all(map(self._attribute, names)):
            hint = f'Write ({formula}) to work it out, or "{word.text}" for the text itself.'
            raise Fault(word.pos, f"{word.text} reads as a formula, and here it could also be a text", hint)

    def _attribute(self, name: str) -> ir.Attribute | None:
        return self.vocabulary.find(full_name(self.module, ATTRIBUTE, name))

    def _results(self, row: syntax.Row) -> Iterator[tuple[int, Any]]:
        for position, result in enumerate(row.results):
            item = self.outputs[position].element or self.outputs[position]
            if result and not (_has_gaps(self.table) and _is_unknown(result[0], item)):
                yield position, result

    def _claim(self, position: int, result: Any) -> syntax.Claim:
        if type(result[0]) is syntax.Wording:
            self._check_word(result[0].value, self.outputs[position], False)
        return syntax.Claim(_statement(self.table.outputs[position].subject, result[0]), result[1])

    # With no policy

    def _as_rules(self, rows: Sequence[tuple[ir.Rule, syntax.Row]]) -> list[ir.Clause]:
        found = self._each(rows, self._ground_row)
        if self.resolver.variables and not self.resolver.faults:
            found = self._each(rows, self._row_with_variables)
        clauses = [] if self.resolver.faults else [clause for row in found for clause in row]
        if any(rule.label == ir.OTHERWISE for rule, _ in rows) and clauses:
            silent = [(rule, row) for rule, row in rows if row.cells is not None and not any(self._results(row))]
            return list(self._with_otherwise(clauses, self._each(silent, self._silent_row)))
        return clauses

    def _conclusions(self, position: int, result: Any) -> list[ir.Clause]:
        return list(concluded(self.resolver, _NO_RULE, ir.ALWAYS, self._claim(position, result)))

    def _ground_row(self, rule: ir.Rule, row: syntax.Row) -> list[ir.Clause]:
        premise = self._premise(row)
        return [
            ir.Clause(rule, conjoin([premise, each.premise]) if each.premise != ir.ALWAYS else premise, *each[2:])
            for position, result in self._results(row)
            for each in self._once(self._conclusions, position, result, tuple(map(_key, result)))
        ]

    def _row_with_variables(self, rule: ir.Rule, row: syntax.Row) -> list[ir.Clause]:
        resolver = Resolver(self.vocabulary)
        for column in self.table.inputs:
            resolver.expression(column.subject)
        claims = tuple(self._claim(*each) for each in self._results(row))
        premise = syntax.Junction("and", tuple(self._tests(row)), row.pos)
        try:
            return check_rule(resolver, rule, syntax.Rule(self.table.name, (), premise, claims, row.pos))
        finally:
            self.resolver.faults += resolver.faults

    def _silent_row(self, rule: ir.Rule, row: syntax.Row) -> ir.Clause:
        """It concludes nothing, and only keeps `otherwise` from applying."""
        premise, variables = close_scope(self.resolver, self._premise(row))
        return ir.Clause(rule, premise, 0, (), variables=variables)

    def _with_otherwise(self, rows: list[ir.Clause], silent: list[ir.Clause]) -> Iterator[ir.Clause]:
        """A hidden attribute holds wherever some row matches."""
        rulebase = self.vocabulary.rulebase
        matched = rulebase.add(self.table.name.text, ir.YES_NO, self.table.pos)
        matched.role = ir.MATCHED
        if self.resolver.variables:
            matched.labels = tuple(sorted(set.intersection(*(own_variables(row.premise) for row in rows + silent))))
        arguments = tuple(map(ir.Variable, matched.labels))
        seen = set()
        for row in rows + silent:
            if row.rule.label == ir.OTHERWISE:
                yield row._replace(premise=ir.Unless(row.premise, ir.Literal(matched.slot, arguments), ir.OTHERWISE))
                continue
            yield from [row] if row.slot else []
            if (key := (row.rule.name, id(row.premise))) not in seen:
                seen.add(key)
                premise = written_premise(rulebase, row)  # it matches even if its date is out of range
                yield ir.Clause(row.rule, premise, matched.slot, arguments, variables=row.variables)

    # With a policy

    def _with_policy(self, whole: ir.Rule, written: Sequence[tuple[ir.Rule, syntax.Row]]) -> list[ir.Clause]:
        resolver, pairs = self.resolver, list(zip(self.outputs, self.table.outputs, strict=True))
        for attribute, column in pairs:
            self._check_column(attribute, column.subject.pos)
        heads = [ir.Read(attribute.slot, resolver.arguments(attribute, column.subject)) for attribute, column in pairs]
        rows = self._each(written, self._policy_row)
        if self.policy in ("priority", "ordered-list"):
            rows.sort(key=self._ranking())
        rows.sort(key=lambda row: row[0].label == ir.OTHERWISE)
        if resolver.faults:
            return []
        return [clause for position, head in enumerate(heads) for clause in self._lookup(whole, rows, position, head)]

    def _check_column(self, attribute: ir.Attribute, pos: int) -> None:
        if attribute.item or (attribute.element and self.policy not in ir.LISTING):
            raise Fault(pos, f"{attribute.name} is a {attribute.kind}, which this table cannot conclude")
        numbers = attribute.kind in (ir.NUMBER, ir.OPEN) and not any(isinstance(v, str) for v in attribute.values)
        if self.policy in ("sum", "count") and not numbers:
            raise Fault(pos, f"hit {self.policy} gives a number, and {attribute.name} is not one")
        if self.policy in ("min", "max") and not (numbers or attribute.kind in (ir.SCALE, *ir.DATED)):
            hint = "To give values an order, declare a scale: one of low < medium < high."
            raise Fault(pos, f"hit {self.policy} needs numbers, dates or the values of a scale", hint)

    def _policy_row(self, rule: ir.Rule, row: syntax.Row) -> tuple[ir.Rule, ir.Condition, list[Result]]:
        results: list[Result] = [(None, ir.ONE)] * len(self.outputs)
        for position, result in self._results(row):
            results[position] = self._once(self._result, position, result, tuple(map(_key, result)))
        return rule, self._premise(row), results

    def _result(self, position: int, result: Any) -> Result:
        (written, cf), item = result, self.outputs[position].element or self.outputs[position]
        node: Any = written.value if type(written) is syntax.Wording else written.node
        weight = ir.Constant(strength(cf.value, cf.pos)) if cf else ir.ONE
        worded = type(written) is syntax.Wording
        if weight.value <= 0 or (worded and (written.negated or written.hedges or fold(node.text) in item.terms)):
            hint = "A denial or a fuzzy term needs a table with no hit policy."
            raise Fault(node.pos, f"under hit {self.policy}, a result is a value that is believed", hint)
        if self.policy == "count":
            return ir.ONE, weight
        if worded:
            self._check_word(node, item, False)
        elif self._is_ranked(item) or (self.policy in ("min", "max") and item.kind == ir.SCALE):
            raise Fault(node.pos, f"hit {self.policy} goes by the order of {item.name}, so its results are values")
        elif is_condition(node):
            node = syntax.Choice((node,), tuple(syntax.Word(w, w, node.pos) for w in ("yes", "no")), node.pos)
        if self.policy == "sum":  # only the total must lie in the range
            item = ir.Attribute(0, item.name, ir.NUMBER, 0)
        return value_of(self.resolver, item, node), weight

    def _is_ranked(self, item: ir.Attribute) -> bool:
        return self.policy in ("priority", "ordered-list") and item.kind in (ir.ONE_OF, ir.SCALE, ir.ANY_OF)

    def _ranking(self) -> Callable[[Any], list[int]]:
        items = enumerate(attribute.element or attribute for attribute in self.outputs)
        ranks = {at: {value: n for n, value in enumerate(item.values)} for at, item in items if self._is_ranked(item)}
        if not ranks:
            subject = self.table.outputs[0].subject
            hint = f"Declare them, the foremost first: attribute {subject.name}: one of a, b, c"
            raise Fault(subject.pos, f"hit {self.policy} needs the values of {subject.name} in order", hint)
        return lambda row: [own[row[2][at][0].value] if row[2][at][0] else len(own) for at, own in ranks.items()]

    def _lookup(self, whole: ir.Rule, written: Sequence[Any], position: int, head: ir.Read) -> list[ir.Clause]:
        resolver, attribute = self.resolver, self.outputs[position]
        checked = self._checked.items()
        cells = [each for key, each in checked if key[0] == "_cell"]
        results = [each[0] for key, each in checked if key[:2] == ("_result", position) and each[0]]
        sides = (side for node in cells for side in _operands(node))
        found = [*(each.expression for each in self.inputs), *sides, *results]
        operands = tuple({repr(each): each for each in found if type(each) is not ir.Constant}.values())
        premise: ir.Condition = ir.ALWAYS
        variables: tuple[str, ...] = ()
        rows: Sequence[Any] = [(rule, condition, *results[position]) for rule, condition, results in written]
        if resolver.variables:
            # The rows may match what is unknown, so its reads bind variables only as a last resort.
            premise, variables = close_scope(resolver, premise, (), operands, head)
            if any(type(node) in (ir.Aggregate, ir.Unless) for node in walk(operands)):
                operands, rows = (
                    close_inner(resolver, operands, variables),
                    close_inner(resolver, tuple(rows), variables),
                )
        clauses = [
            ir.Clause(rule, condition, head.slot, head.arguments, value, cf, variables)
            for rule, condition, value, cf in rows
        ]
        names = tuple(sorted(mentioned(*operands).intersection(variables)))
        lookup = ir.Lookup(
            ir.Table(whole, self.policy, tuple(clauses), names, self.table.closed),
            tuple(map(ir.Variable, names)),
            operands,
        )
        clause = ir.Clause(whole, premise, head.slot, head.arguments, lookup, variables=variables)
        if not clauses or attribute.kind not in (ir.YES_NO, ir.ANY_OF):
            return [held_to_today(self.vocabulary.rulebase, clause)] if clauses else []
        cases = {}
        for value in attribute.values or ("yes", "no"):
            literal = literal_of(attribute, head.arguments, value, False)
            cases[value] = clause._replace(
                slot=literal.slot, value=None, cf=negative(ir.ONE) if literal.negated else ir.ONE
            )
        return for_values(cases, lookup, resolver.attributes)


_NO_RULE = ir.Rule("", "row", 0, 0)


def _operands(cell: ir.Condition) -> Iterator[ir.Expression]:
    """What a cell's comparisons compute."""
    if type(cell) is ir.Comparison:
        yield cell.right
    elif isinstance(cell, ir.All | ir.AtLeast):
        yield from (each for item in cell.items for each in _operands(item))


def _if_known(subjects: list[syntax.Node], tests: list[syntax.Node], negated: bool, pos: int) -> syntax.Node:
    test = syntax.Junction("and", (*(syntax.Prefix("known", each, pos) for each in subjects), *tests), pos)
    return syntax.Prefix("not", test, pos) if negated else test


def _is_guarded(test: syntax.Node, subject: syntax.Node) -> bool:
    """Whether it is one that `_if_known` makes, so that a list of them can ask only once."""
    first = test.items[0] if type(test) is syntax.Junction and test.items else None
    return type(first) is syntax.Prefix and first[:2] == ("known", subject)


def _check_range(cell: syntax.Bounds) -> None:
    match cell.tests:
        case (above, syntax.Word(int() | float() as low, first)), (below, syntax.Word(int() | float() as high, last)):
            if low > high or (low == high and "=" not in set(above) & set(below)):
                raise Fault(cell.pos, "this range is empty", f"Write {last}..{first}.")
