"""Lowers conditions and expressions to Python statements. `and` becomes the least CF, and `or` the greatest:

    fever and not rash      v1 = cells[k0]
                            v2 = cells[k1]
                            v3 = -v2 if -v2 < v1 else v1

Each method writes lines into `code`, and returns the name that holds its result. The meaning of a condition is
also written out for whole columns in `batch`, for bounds in `engine.prospects`, and for labels in `engine.assumptions`.

Code is written for one of two passes. The sure pass reads beliefs as they are shown. The possible
pass reads the most that each could be, were its tie or conflict settled in its favour. An exception
is always judged in the other pass, so a default stands only where its exception is not even possible.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, assert_never

from educe.calculus import arithmetic, calendar, certainty, digits, series
from educe.calculus.certainty import BEST, BEST_CF, OTHERS, UNLISTED_CF
from educe.compiler import choices, runtime
from educe.compiler.code import Code
from educe.compiler.context import Context
from educe.compiler.ordering import Sizes, unmeasured
from educe.compiler.schema import EMPTY
from educe.language.ir import rulebase as ir
from educe.language.ir.texts import on_texts, spelled
from educe.language.ir.walking import mentioned, negate, own_variables
from educe.tuples import NamedTuple


class Computed(NamedTuple):
    """An expression's value, and the CFs of the values that it was computed from."""

    value: str
    cfs: tuple[str, ...] = ()
    known: bool = False  # it cannot be None


def packed(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"({', '.join(items)})"


def tupled(items: Sequence[str]) -> str:
    return f"({''.join(item + ', ' for item in items)})"


def _named(items: Sequence[ir.Condition]) -> tuple[str, ir.Literal, dict[str, int]] | None:
    """`x is ?v`, of an `any of`, is an `or` with an item for each value. Only the one that ?v names need be read."""
    slots: dict[str, int] = {}
    forms = []
    for item in items:
        match item:
            case ir.All((ir.Comparison("=", ir.Variable(name), ir.Constant(value)), ir.Literal(slot, _, None) as own)):
                if type(value) is str:
                    slots[value] = slot
                    forms.append((name, own._replace(slot=0)))
    if len(slots) != len(items) or len(set(map(repr, forms))) != 1:
        return None
    return *forms[0], slots


class Lowering(ABC):
    def __init__(
        self, context: Context, code: Code, site: runtime.Site = None, possible: bool = False, sizes: Sizes = unmeasured
    ) -> None:
        self.context, self.code, self.site, self.possible, self.sizes = context, code, site, possible, sizes
        self.attributes, self.threshold = context.attributes, repr(context.threshold)
        self.bound: dict[str, str] = {}  # each variable's name in the code
        self.fetched: dict[Any, Any] = {}  # cells and results that the code already has in hand
        self.supposed: Mapping[str, str] = {}  # cells that take the place of the store's, by the repr of a reading
        self.slots: dict[int, str] = {}
        self.mask: Callable[[int, str], str] | None = None  # hides the beliefs that are no well-founded support
        self.pin: Callable[[Lowering, ir.Condition], str] | None = None  # decides in our place if a default stands

    @abstractmethod
    def gathered(self, where: ir.Condition, aggregate: ir.Aggregate | None) -> str:
        """An aggregate over the believed bindings; with none, whether there is a binding."""

    @abstractmethod
    def findings(self, node: ir.Points, lowest: bool) -> str:
        """An expression for what a score's tests find."""

    @abstractmethod
    def doubtful_cases(self, node: ir.Aggregate) -> str:
        """An expression for an aggregate's possible cases. It lists none unless what they read is in doubt."""

    def fork(self, possible: bool | None = None) -> Self:
        """A lowering into the same code. It has its own variables unless it only changes the pass."""
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__)
        if possible is None:
            other.bound, other.fetched = dict(self.bound), dict(self.fetched)
        else:
            other.possible, other.pin = possible, None
        return other

    def call(self, function: Callable[..., Any], *operands: str) -> str:
        return self.code.let(f"{self.code.constant(function)}({', '.join(operands)})")

    def guarded(self, function: Callable[..., Any], *operands: str) -> str:
        return self.call(runtime.guard(function, self.site), "store", *operands)

    def lifted(self, function: Callable[..., Any], *operands: str) -> str:
        return self.call(runtime.lift, "store", self.code.constant(runtime.guard(function, self.site)), *operands)

    # The store

    def slot(self, slot: int) -> str:
        if slot not in self.slots:
            self.slots[slot] = self.code.constant(slot)
        return self.slots[slot]

    def table(self, slot: int) -> str:
        return self.code.once(f"cells[{self.slot(slot)}]")

    def argument(self, node: ir.Expression) -> str:
        if type(node) is ir.Variable:
            return self.bound[node.name]
        if type(node) is ir.Constant:
            return self.code.constant(node.value)
        return self.guarded(arithmetic.as_argument, self.value(node).value)

    def fetch(self, slot: int, arguments: Sequence[str]) -> str:
        place = (slot, *arguments)
        if place not in self.fetched:
            source = self.table(slot)
            if arguments:
                if len(arguments) > 1:
                    source += f".get({arguments[0]}, {self.code.constant(EMPTY)})"
                blank = self.code.constant(self.context.schema.blanks[slot])
                source += f".get({packed(arguments[1:] or arguments)}, {blank})"
            self.fetched[place] = self.code.let(source)
        cell: str = self.fetched[place]
        return cell

    def cell(self, node: ir.Read | ir.Literal) -> str:
        if self.supposed and (cell := self.supposed.get(repr(node[:2]))):
            return cell
        return self.fetch(node.slot, [self.argument(argument) for argument in node.arguments])

    # Conditions

    def least(self, cfs: Sequence[str], comparing: str = "<") -> str:
        if not cfs:
            return "1.0" if comparing == "<" else "-1.0"
        result = cfs[0]
        for cf in cfs[1:]:
            result = self.code.let(f"{cf} if {cf} {comparing} {result} else {result}")
        return result

    def cf(self, node: ir.Condition) -> str:
        """A name, or minus a name."""
        match node:
            case ir.Literal():
                return self._literal(node)
            case ir.All(items):
                return self.least([self.cf(item) for item in items])
            case ir.AtLeast(1, items) if not (self.possible or self.mask or self.supposed) and (one := _named(items)):
                variable, literal, slots = one
                slot = self.code.let(f"{self.code.constant(slots)}.get({self.bound[variable]})")
                key = packed([self.argument(argument) for argument in literal.arguments])
                return self.code.let(f"{'-' * literal.negated}store.get({slot}, {key}) if {slot} else -1.0")
            case ir.AtLeast(1, items):
                return self.least([self.cf(item) for item in items], ">")
            case ir.AtLeast(least, items):
                return self.code.let(f"sorted({tupled([self.cf(item) for item in items])})[{-least}]")
            case ir.Comparison():
                return self._comparison(node)
            case ir.Fuzzy(read, term):
                degree = runtime.degree(self.attributes[read.slot].terms[term.name], term)
                if self.possible:
                    return self.call(runtime.likeliest, self.lifted(degree, self.options(read)))
                cell = self.cell(read)
                best, best_cf = f"{cell}[{BEST}]", f"{cell}[{BEST_CF}]"
                cf = self.code.let(f"0.0 if {best} is None else {self.code.constant(degree)}({best}) * {best_cf}")
                against = f"{cf} <= {self.threshold} and isinstance({best}, int | float)"
                return self.code.let(f"{cf} - {best_cf} if {against} else {cf}") if node.decisive else cf
            case ir.Unless(condition):
                return self.code.let(f"{self.cf(condition)} if {self.stands(node)} else 0.0")
            case ir.Consistent(_, negated):
                return self.code.let(f"{-1.0 if negated else 1.0} if {self.stands(node)} else 0.0")
            case ir.Degree(expression, negated):
                if self.possible:
                    return self.call(runtime.most_share, self.options(expression), str(negated))
                return "-" * negated + self.call(runtime.least_share, self.value(expression).value)
            case ir.Stored(read):
                blank = self.code.constant(self.context.schema.blanks[read.slot])
                return self.code.let(f"0.0 if {self.cell(read)} is {blank} else 1.0")
            case ir.Known(subject, negated):
                lowering = self.fork(False) if negated else self
                holds = lowering._remembered(lowering._known, subject)
            case ir.Undecided(condition, negated):
                holds = self.fork(False)._remembered(self._undecided, condition)
            case _:
                assert_never(node)
        return self.code.let(f"-1.0 if {holds} else 1.0" if negated else f"1.0 if {holds} else -1.0")

    def _remembered(self, lower: Callable[[Any], str], node: ir.Node) -> str:
        """Some nodes lower their parts in both passes, which must not multiply when they nest."""
        key = (lower.__name__, id(node), self.possible)
        if key not in self.fetched:
            self.fetched[key] = (self.code.let(lower(node)), node)
        result: str = self.fetched[key][0]
        return result

    def believed(self, node: ir.Condition) -> str:
        return f"{self.cf(node)} > {self.threshold}"

    def extreme(self, node: ir.Condition, lowest: bool) -> str:
        """Its CF. In the possible pass that is the most that it could be, or with `lowest` the least."""
        return "-" + self.cf(negate(node)) if lowest else self.cf(node)

    def _literal(self, node: ir.Literal) -> str:
        cell, sign = self.cell(node), "-" * node.negated
        value = self.argument(node.value) if node.value else ""
        if value and node.negated:
            denial = f"{self.code.constant(certainty.denial)}({cell}, {value}, {self.threshold}, {self.possible})"
            if self.possible or self.attributes[node.slot].kind in (ir.NUMBER, ir.OPEN):
                return self.code.let(denial)
            alone = f"-{cell}[{BEST_CF}] if {cell}[{BEST}] == {value} else -{cell}[{UNLISTED_CF}]"
            return self.code.let(f"{denial} if {cell}[{OTHERS}] else {alone}")
        if self.possible:
            bound = f"{self.code.constant(certainty.bounds)}({cell}, {value})[{int(not node.negated)}]"
            return sign + self.code.let(bound if value else f"{cell} if type({cell}) is float else {bound}")
        if not value:
            return sign + (self.mask(node.slot, cell) if self.mask else cell)
        number = type(node.value) is ir.Constant and type(node.value.value) is not str
        if number and self.attributes[node.slot].kind in (ir.NUMBER, ir.OPEN):
            return self.call(certainty.certainty, cell, value)
        other = f"{cell}[{OTHERS}].get({value}, {cell}[{UNLISTED_CF}])"
        if type(node.value) is not ir.Constant and self.attributes[node.slot].kind in (ir.NUMBER, ir.OPEN):
            inexact = f"type({value}) is float or type({cell}[{BEST}]) is float or {cell}[{OTHERS}]"  # it may be close
            other = (
                f"{self.code.constant(certainty.certainty)}({cell}, {value}) if {inexact} else {cell}[{UNLISTED_CF}]"
            )
        return self.code.let(f"{cell}[{BEST_CF}] if {cell}[{BEST}] == {value} else {other}")

    def stands(self, node: ir.Unless | ir.Consistent) -> str:
        """Whether nothing blocks a default."""
        if self.pin:
            return self.pin(self, node)
        if type(node) is ir.Unless:
            return f"not {self.fork(not self.possible)._excepted(node.exception)}"
        literal = node[0]
        assert type(literal) is ir.Literal
        operands = (*self._cell_and_value(literal), str(literal.negated), str(not self.possible), self.threshold)
        return f"not {self.call(certainty.opposed, *operands)}"

    def _excepted(self, exception: ir.Condition) -> str:
        if type(exception) is ir.AtLeast and exception.least == 1:
            return f"({' or '.join([self._excepted(item) for item in exception.items] or ['False'])})"
        if own_variables(exception) <= self.bound.keys():
            if self.possible and (test := self._rare(exception)):
                return test
            return f"({self.believed(exception)})"
        return self.gathered(exception, None)

    def _rare(self, node: ir.Condition) -> str:
        """An exception is seldom there at all, which is quicker to see than to fetch its cell."""
        if type(node) is not ir.Literal or len(node.arguments) != 1 or node.negated or node.value:
            return ""
        if self.attributes[node.slot].default is not None:
            return ""
        key, table, cell = self.argument(node.arguments[0]), self.table(node.slot), self.code.name()
        bounds = self.code.constant(certainty.bounds)
        highest = f"{cell} if type({cell} := {table}[{key}]) is float else {bounds}({cell})[1]"
        return f"({key} in {table} and ({highest}) > {self.threshold})"

    def _known(self, subject: ir.Node) -> str:
        if type(subject) is ir.Members:
            return " or ".join(map(self.believed, subject.literals))
        if isinstance(subject, ir.Condition):
            test = f"abs({self.fork(False).cf(subject)}) > {self.threshold}"
            return f"{test} or {self.believed(subject)} or {self.believed(negate(subject))}" if self.possible else test
        valued = type(subject) is ir.Read and self.attributes[subject.slot].kind != ir.YES_NO
        value, cfs, _ = self.value(subject)
        test = f"{cfs[0]} > 0.0" if valued else f"{value} is not None"
        if type(subject) is not ir.Read or self.attributes[subject.slot].role == ir.SCORE:
            test += f" and type({value}) is not {self.code.constant(arithmetic.Interval)}"
        return f"{test} or len({self.options(subject)}) > ({value} is not None)" if self.possible else test

    def _undecided(self, condition: ir.Condition) -> str:
        surely, possibly = self.fork(False), self.fork(True)
        sides = (condition,) if type(condition) is ir.Known else (condition, negate(condition))
        possible, sure = (" or ".join(map(each.believed, sides)) for each in (possibly, surely))
        return f"({possible}) and not ({sure})"

    def _comparison(self, node: ir.Comparison) -> str:
        scale = self.attributes[node.scale]
        compare = arithmetic.comparison(node.operator, (scale.item or scale).values)
        if self.possible:
            return self.call(runtime.likeliest, self.lifted(compare, self.options(node.left), self.options(node.right)))
        left, right = self.value(node.left), self.value(node.right)
        cf = self.least(left.cfs + right.cfs)
        slow = f"({self.code.constant(runtime.guard(compare, self.site))}(store, {left.value}, {right.value}) or 0.0)"
        slow += f" * {cf}" if cf != "1.0" else ""
        limit = node.right.value if type(node.right) is ir.Constant else None
        if type(limit) not in (int, float) or node.scale:
            if node.scale:
                return self.code.let(slow)
            # Whole numbers compare exactly, and so do names.
            a, b, operator = left.value, right.value, "==" if node.operator == "=" else node.operator
            exact = f"type({a}) is type({b}) " + ("in (str, int)" if node.operator in ("=", "!=") else "is int")
            return self.code.let(f"({cf} if {a} {operator} {b} else -{cf}) if {exact} else {slow}")
        # Only a value within rounding of the limit needs the careful comparison.
        assert limit is not None
        margin = abs(limit) * digits.APART * 2
        holding = (">", ">=", "!="), ("<", "<=", "!="), ("=", "<=", ">=")
        above, below, at = (cf if node.operator in each else f"-{cf}" for each in holding)
        high, low, same = map(self.code.constant, (limit + margin, limit - margin, limit))
        value = left.value
        clear = (
            f"{above} if {value} > {high} else {below} if {value} < {low} else {at} if {value} == {same} else {slow}"
        )
        if type(node.left) is ir.Measure:
            return self.code.let(clear)
        if not self._plain_number(node.left):
            clear = f"{slow} if type({value}) not in (int, float) else {clear}"
        return self.code.let(f"0.0 if {value} is None else {clear}")

    def _plain_number(self, node: ir.Expression) -> bool:
        attribute = self.attributes[node.slot if type(node) is ir.Read else 0]
        return attribute.kind == ir.NUMBER and attribute.role != ir.SCORE

    # Expressions

    def value(self, node: ir.Expression) -> Computed:
        """The value in the sure pass."""
        code = self.code
        match node:
            case ir.Constant(value):
                return Computed(code.constant(value), (), True)
            case ir.Variable(name):
                return Computed(self.bound[name], (), True)
            case ir.Read(slot):
                cell = self.cell(node)
                if self.attributes[slot].kind != ir.YES_NO:
                    return Computed(code.let(f"{cell}[{BEST}]"), (f"{cell}[{BEST_CF}]",))
                word = f"'yes' if {cell} > {self.threshold} else 'no' if {cell} < -{self.threshold} else None"
                return Computed(code.let(word), (code.let(f"abs({cell})"),))
            case ir.Arithmetic(operators, operands):
                result, cfs, _ = self.value(operands[0])
                for operator, operand in zip(operators, operands[1:], strict=True):
                    other = self.value(operand)
                    result, cfs = (self.guarded(arithmetic.OPERATORS[operator], result, other.value), cfs + other.cfs)
                return Computed(result, cfs)
            case ir.Call(_, operands, ir.Function() as declared):
                values = [self.value(operand) for operand in operands]
                both = self._hosted(declared, False, [value.value for value in values])
                return Computed(code.let(f"{both}[0]"), (*(cf for value in values for cf in value.cfs), f"{both}[1]"))
            case ir.Call(function, operands):
                values = [self.value(operand) for operand in operands]
                passed = [value.value for value in values]
                if function in arithmetic.TEXT_FUNCTIONS:
                    spellings = code.constant(self.context.rulebase.spellings)
                    passed = [self.call(spelled, name, spellings, "store.spellings") for name in passed]
                result = self.guarded(_function(function), *passed)
                return Computed(result, tuple(cf for value in values for cf in value.cfs))
            case ir.Members(literals):
                names = tuple(self.attributes[literal.slot].values[0] for literal in literals)
                cfs = tuple(map(self.fork(False).cf, literals))
                both = self.call(runtime.members, code.constant(names), tupled(cfs), self.threshold)
                return Computed(f"{both}[0]", (f"{both}[1]",))
            case ir.Query(model, question, operands):
                asked = f"{self.cell(model)}[{BEST}]", code.constant(question)
                return Computed(self.guarded(runtime.ask, *asked, *[self.value(each).value for each in operands]))
            case ir.Choice():
                result, strength = choices.chosen(self, node)
                return Computed(result, (strength,))
            case ir.Lookup(table):
                policy = self.context.policy(table)
                both = self._looked_up(policy.cited if node.cited else policy.value, node)
                return Computed(f"{both}[0]", (f"{both}[1]",))
            case ir.Applied(body=body):
                return self.value(body)
            case ir.Report():
                return Computed(code.let(f"store.report({code.constant(node)})"))
            case ir.Aggregate() | ir.Measure() | ir.Points():
                sure = self.fork(False)
                return Computed(sure._remembered(sure._summary, node))
            case _:
                assert_never(node)

    def _looked_up(self, method: Callable[..., Any], node: ir.Lookup) -> str:
        return self.call(method, "store", self.code.constant(self.site), *map(self.argument, node.arguments))

    def _hosted(self, function: ir.Function, possible: bool, operands: Sequence[str]) -> str:
        from educe.compiler import host

        constants = map(self.code.constant, (function, self.site))
        return self.call(host.read_possible if possible else host.read, "store", *constants, *operands)

    def _summary(self, node: ir.Aggregate | ir.Measure | ir.Points) -> str:
        """A value at CF 1 that sums up conditions, as this pass sees them."""
        match node:
            case ir.Aggregate():
                value, cases = self.gathered(node.where, node), self._remembered(self.doubtful_cases, node)
                return f"None if {cases} and not all(sure for sure, _ in {cases}) else {value}"
            case ir.Points():
                return self._score(node)
            case ir.Measure(ir.LEAD, ir.Known(ir.Read() as read)):
                return self.call(certainty.lead_among_any, self.cell(read), self.threshold)
            case ir.Measure(ir.LEAD, ir.AtLeast(_, rivals)):
                return self.call(certainty.lead, tupled([self.cf(each) for each in rivals]), self.threshold)
            case ir.Measure(function, literal):
                if function == "certainty" or type(literal) is not ir.Literal:
                    return f"{self.cf(literal)} + 0.0"
                side = "belief" if (function == "belief") != literal.negated else "disbelief"
                return f"{self.call(certainty.measures, *self._cell_and_value(literal))}.{side}"
            case _:
                assert_never(node)

    def _cell_and_value(self, literal: ir.Literal) -> tuple[str, str]:
        return self.cell(literal), self.argument(literal.value) if literal.value else self.code.constant(certainty.YES)

    def _score(self, node: ir.Points, lowest: bool = False) -> str:
        """The items are simply added up, unless open ones bear on each other or a value has a rival."""
        card, cfs = self.context.scorecard(node), [self.extreme(item, lowest) for item in node.items]
        points = [self.value(each).value for each in node.points]
        total = self.guarded(runtime.score, self.threshold, tupled(cfs), *points)
        reasons = [f"{self.cell(read)}[{OTHERS}]" for subject in card.subjects for read in subject.reads]
        if any(subject.outcomes for subject in card.subjects):
            reasons.append(f"type({total}) is {self.code.constant(arithmetic.Interval)}")
        if reasons:
            careful, operands = runtime.guard(card.total, self.site), ["store", self.findings(node, lowest), *points]
            self.code.line(f"if {' or '.join(reasons)}: {total} = {self.code.constant(careful)}({', '.join(operands)})")
        return total

    def options(self, node: ir.Expression) -> str:
        """The values in the possible pass: a dict of each value's CF."""
        match node:
            case ir.Read():
                return self.call(certainty.candidates, self.cell(node), self.threshold)
            case ir.Arithmetic(operators, operands):
                result = self.options(operands[0])
                for operator, operand in zip(operators, operands[1:], strict=True):
                    result = self.lifted(arithmetic.OPERATORS[operator], result, self.options(operand))
                return result
            case ir.Call(_, operands, ir.Function() as declared):
                return self._hosted(declared, True, [self.options(operand) for operand in operands])
            case ir.Call(function, operands):
                return self.lifted(_function(function), *map(self.options, operands))
            case ir.Choice():
                return choices.possibly_chosen(self, node)
            case ir.Lookup(table):
                return self._looked_up(self.context.policy(table).options, node)
            case ir.Applied(body=body):
                return self.options(body)
            case ir.Constant() | ir.Variable() | ir.Members() | ir.Report():
                values = [self.value(node).value]
            case ir.Query(model, question):
                values = [self.value(node).value]
                values.append(f"*{self.cell(model)}[{BEST}].extremes({self.code.constant(question)})")
            case ir.Aggregate(function):
                value, sure = self.value(node).value, self.fork(False)
                cases = sure._remembered(sure.doubtful_cases, node)
                guarded = self.code.constant(runtime.guard(arithmetic.AGGREGATES[function], self.site))
                values = [value, "*" + self.call(runtime.aggregates, "store", guarded, str(function == "count"), cases)]
            case ir.Measure() | ir.Points():
                possibly = self.fork(True)
                values = [self.value(node).value, possibly._remembered(possibly._summary, node)]
                if type(node) is ir.Points:
                    values.append(possibly._score(node, True))
            case _:
                assert_never(node)
        return self.call(runtime.only, *values)

    def outer(self, *nodes: ir.Node) -> list[str]:
        """The bound variables that the nodes use."""
        return sorted(mentioned(*nodes) & self.bound.keys())


_COMPUTE: dict[str, Callable[..., Any]] = arithmetic.AGGREGATES | {
    "list": runtime.make_list,
    "includes": runtime.includes,
}
_COMPUTE |= {"readings": series.Series.readings, "last": series.last, "size": len}
_COMPUTE |= {"amount": arithmetic.amount, "days-and-fraction": calendar.days}
_COMPUTE |= {name: on_texts(function) for name, function in arithmetic.TEXT_FUNCTIONS.items()}


def _function(name: str) -> Callable[..., Any]:
    return _COMPUTE.get(name) or arithmetic.FUNCTIONS[name].compute
