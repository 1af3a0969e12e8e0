"""Binds a rule's variables with nested loops over indexes, testing each condition as soon as it can be.

    parent(?x, ?y) and rich(?y)      for y, cell in parent.get(x, EMPTY).items():
    with ?x in hand                      if cell <= threshold: continue
                                         if rich.get(y, 0.0) <= threshold: continue

`require` lists the conditions, and `bind` opens a loop for one *binder* after another, the cheapest first. A binder
is a way to get values for a variable (see `language.ir.binding`). What is written next runs once for each binding.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence, Set
from functools import cache
from itertools import filterfalse, product, repeat
from typing import assert_never

from educe.calculus import arithmetic, certainty
from educe.calculus.arithmetic import is_number
from educe.calculus.certainty import BEST, OTHERS
from educe.calculus.digits import index_key
from educe.calculus.tally import Tally
from educe.compiler import runtime, scores
from educe.compiler.code import Code, Function
from educe.compiler.lowering import Lowering, packed, tupled
from educe.compiler.ordering import fanout, fixed_positions
from educe.compiler.schema import EMPTY
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import Assign, Binder, Scan, Union, Values, binders, shifted, yields
from educe.language.ir.walking import conjuncts, mentioned, own_variables, reads_in, walk

# Code for the tally that keeps a condition's bindings, given its outer variables and what each gives, if one pays.
Tallier = Callable[["Join", ir.Condition, Sequence[str], ir.Expression], str]

_SELECTIVITY = 4  # the share of bindings that a test is taken to let through is one in this many


def reads_attributes(node: ir.Node) -> bool:
    return any(isinstance(part, ir.Read | ir.Literal) for part in walk([node]))


def _only_binds(condition: ir.Condition, binder: Binder) -> bool:
    plain = type(condition) is ir.Literal and type(condition.value) is not ir.Constant
    return plain and condition[:2] == binder[:2]


class Join(Lowering):
    """A join that is `following` a change tests nothing, and also sees what held before the change."""

    following = False
    inverts = False  # from `?y + 1` in hand it works ?y out, where it would otherwise try every candidate
    inexact = False  # a variable came from a value whose past cannot be followed
    written: Set[int] = frozenset()  # tables that the code writes to while it reads them
    reads_written = False
    target: tuple[str, Sequence[ir.Expression]] = ("", ())  # the row that it writes to, and the place in it
    place_is_new = False  # the innermost loop has found that place empty
    floor = ""  # what a condition's CF must exceed
    limit = ""  # a statement that stops a runaway join, run before each inner loop
    on_bind: Callable[[], None] | None = None
    waiting: Sequence[tuple[Set[str], ir.Condition]] = ()  # not yet tested, with the variables that each needs
    equalities: Sequence[tuple[Set[str], ir.Expression, str]] = ()  # likewise, arguments that must equal a value
    strengths: Sequence[str] = ()  # the CFs of those that are tested
    tallier: Tallier | None = None

    def require(self, conditions: Iterable[ir.Condition], scope: Set[str]) -> None:
        self.waiting = [(mentioned(item) & scope if scope else scope, item) for item in conditions]
        self.test()

    def match(self, arguments: Sequence[ir.Expression], values: Sequence[str]) -> None:
        """Make the arguments equal to values in hand, by binding them or by testing them."""
        for argument, value in zip(arguments, values, strict=True):
            if type(argument) is ir.Variable and argument.name not in self.bound:
                self.bound[argument.name] = value
            else:
                if self.inverts and (shift := shifted(argument)) and shift[0] not in self.bound:
                    self.bound[shift[0]] = self.call(runtime.unshift, value, self.code.constant(shift[1]))
                    self.code.skip_if(f"{self.bound[shift[0]]} is None")
                self.equalities = [*self.equalities, (mentioned(argument), argument, value)]
        self.test()

    def test(self) -> None:
        bound = self.bound.keys()
        if self.equalities:
            for needs, argument, value in self.equalities:
                if needs <= bound:
                    self.code.skip_if(f"{self.argument(argument)} != {value}")
            self.equalities = [equality for equality in self.equalities if not equality[0] <= bound]
        later = []
        for needs, condition in self.waiting:
            if not needs <= bound:
                later.append((needs, condition))
            elif type(condition) is ir.Unless:
                self.code.skip_if(f"not {self.stands(condition)}".removeprefix("not not "))
            else:
                cf, floor = self.cf(condition), self.floor or self.threshold
                self.code.skip_if(f"{cf[1:]} >= -{floor}" if cf[0] == "-" else f"{cf} <= {floor}")
                self.strengths = [*self.strengths, cf]
        self.waiting = later
        if self.on_bind:
            self.on_bind()

    def strength(self, *others: str) -> str:
        """The least CF so far."""
        self.strengths = [self.least([*self.strengths, *others])] if self.strengths or others else []
        return self.strengths[0] if self.strengths else "1.0"

    def loop(self, header: str) -> None:
        self.place_is_new = False
        self.strength()
        if self.limit and self.code.skip == "continue":
            self.code.line(self.limit)
        self.code.loop(header)

    def bind(
        self, available: Sequence[Binder], wanted: Set[str], allowed: Callable[[Binder], bool] | None = None
    ) -> None:
        """Bind the wanted variables; with `allowed`, only as far as such binders go."""
        while not wanted <= self.bound.keys():
            usable = [
                (self._cost(b, available), not gives & wanted, n)
                for n, b in enumerate(available)
                if (gives := yields(b, self.bound.keys())) and (allowed is None or allowed(b))
            ]
            if not usable and allowed:
                return
            match binder := self._choose([available[n] for _, _, n in sorted(usable)]):
                case Scan():
                    self._scan(binder)
                case Values(variable, read):
                    self._values(variable, read)
                case Assign():
                    self._assign(binder)
                case Union():
                    self._union(binder)
                case _:
                    assert_never(binder)

    def _choose(self, usable: Sequence[Binder]) -> Binder:
        """The first, unless another is likely to leave far fewer bindings."""
        scans = list(dict.fromkeys(binder for binder in usable if isinstance(binder, Scan | Union)))
        if len(scans) < 2 or usable[0] is not scans[0]:
            return usable[0]
        bound = self.bound.keys()
        sizes = [self._fanout(binder) for binder in scans]
        if sizes[0] < _SELECTIVITY:
            return scans[0]
        left = []
        for binder, size in zip(scans, sizes, strict=True):
            known = bound | yields(binder, bound)
            tests = [c for needs, c in self.waiting if needs <= known and not _only_binds(c, binder)]
            left.append(size / _SELECTIVITY ** min(len(tests), 2) if size <= sizes[0] else size)
        return scans[left.index(min(left)) if min(left) * _SELECTIVITY <= left[0] else 0]

    def _fanout(self, binder: Binder) -> int:
        if type(binder) is Scan and self._equated(binder) is not None:
            return fanout(binder._replace(value="="), {*self.bound, "="}, self.sizes)
        return fanout(binder, self.bound.keys(), self.sizes)

    def connected(self, binder: Binder) -> bool:
        """Whether what is bound already narrows the binder down."""
        if type(binder) is Union:
            return all(any(map(self.connected, branch)) for branch in binder.branches)
        if type(binder) is Scan:
            shares = binder.value in self.bound or not mentioned(*binder.arguments).isdisjoint(self.bound)
            return shares or self._equated(binder) is not None
        return True

    def _equated(self, scan: Scan) -> ir.Expression | None:
        """A value in hand that the scanned attribute must equal. Numbers need only be close, so have no index."""
        attribute = self.attributes[scan.slot]
        named = attribute.kind in (ir.ONE_OF, ir.SCALE, ir.TEXT, ir.CODE, ir.DATE)
        named = named and not any(map(is_number, attribute.values))
        if self.possible or not named or scan.value:
            return None
        for _, test in self.waiting:
            if type(test) is ir.Comparison and test.operator == "=":
                for side, other in ((test.left, test.right), (test.right, test.left)):
                    if type(side) is ir.Read and side == scan[:2] and isinstance(other, ir.Read | ir.Variable):
                        plain = isinstance(other, ir.Variable) or self.attributes[other.slot].kind == attribute.kind
                        if plain and mentioned(other) <= self.bound.keys():
                            return other
        return None

    def _cost(self, binder: Binder, available: Sequence[Binder]) -> int:
        if type(binder) is Assign:
            # A computed number is rounded, and may then miss a value that it equals to 12 digits.
            rival = any(type(other) is Values and other.variable == binder.variable for other in available)
            return 7 if rival or (self.following and reads_attributes(binder.expression)) else 0
        if type(binder) is Values:
            return 1
        if self.connected(binder):
            return 2 if type(binder) is Scan else 3
        if type(binder) is Scan:
            return 4 if any(type(argument) is ir.Constant for argument in binder.arguments) else 5
        return 6

    def entries(self, slot: int, table: str) -> str:
        return f"list({table}.items())" if slot in self.written else f"{table}.items()"

    def unseen(self, row: str, places: str) -> str:
        """A rule that reads its loop twice finds most beliefs many times over, and those are best dropped in bulk."""
        return f"{self.code.constant(filterfalse)}({row}.__contains__, {places})"

    def _count_pairing(self, slot: int) -> None:
        code, context = self.code, self.context
        left = code.once(f"{code.constant(repeat)}(True, {context.max_pairings})")
        code.line(f"if not next({left}, False): raise {code.constant(context.unjoined)}({self.slot(slot)})")

    def _scan(self, scan: Scan) -> None:
        code, slot = self.code, scan.slot
        fixed = fixed_positions(scan.arguments, self.bound.keys())
        names = [self.argument(a) if n in fixed else code.name() for n, a in enumerate(scan.arguments)]
        free = [n for n in range(len(names)) if n not in fixed]
        equal = self._equated(scan)
        by_value, cell = scan.value in self.bound or equal is not None, code.name()
        empty = code.constant(EMPTY)
        crossed = bool(self.bound) and not self.connected(scan)

        self.reads_written |= slot in self.written

        def each(targets: Sequence[str], table: str, value: str = cell) -> None:
            if slot in self.written and value == cell and self.target[1] == scan.arguments[1:] and fixed == (0,):
                table = code.let(table)
                self.loop(f"for {packed(targets)} in [*{self.unseen(self.target[0], table)}]")
                code.line(f"{cell} = {table}[{packed(targets)}]")
            elif slot not in self.written and len(targets) == len(free) and self._gives_place(scan, free):
                table = code.let(table)  # most are known already, so their cells are not fetched
                self.loop(f"for {packed(targets)} in {table}")
                code.skip_if(f"{packed(targets)} in {self.target[0]}")
                self.place_is_new = True
                code.line(f"{cell} = {table}[{packed(targets)}]")
            else:
                self.loop(f"for {packed(targets)}, {value} in {self.entries(slot, table)}")

        if by_value or fixed not in ((), (0,)):
            index = code.once(f"store.index({self.slot(slot)}, {(fixed, by_value)})")
            known = [names[n] for n in fixed]
            if by_value:
                value = self.bound[scan.value] if equal is None else self.value(equal).value
                if self.attributes[slot].kind in (ir.NUMBER, ir.OPEN):
                    value = f"({code.constant(index_key)}({value}) if type({value}) is float else {value})"
                known.append(value)
            each([names[n] for n in free], f"{index}.get({packed(known)}, {empty})")
        elif fixed:
            each(names[1:], f"{self.table(slot)}.get({names[0]}, {empty})")
        elif len(names) == 1:
            each(names, self.table(slot))
        else:
            each(names[:1], self.table(slot), row := code.name())
            each(names[1:], row)
        if crossed:
            self._count_pairing(slot)
        self.fetched[(slot, *names)] = cell
        self.match([scan.arguments[n] for n in free], [names[n] for n in free])

    def _gives_place(self, scan: Scan, free: Sequence[int]) -> bool:
        """Whether what a scan lists is the place in the row that is written to."""
        row, place = self.target
        listed = tuple(scan.arguments[n] for n in free)
        return bool(row) and place == listed and all(type(each) is ir.Variable for each in listed)

    def _values(self, variable: str, read: ir.Read) -> None:
        if self.attributes[read.slot].kind == ir.YES_NO:
            values = "('yes', 'no')"
        elif self.following:
            key = packed([self.argument(argument) for argument in read.arguments])
            values = f"store.ever({self.slot(read.slot)}, {key})"
        else:
            cell = self.cell(read)
            best, listed = f"{cell}[{BEST}]", self.code.constant(certainty.listed)
            values = f"{listed}({cell}) if {cell}[{OTHERS}] or not {best} else ({best},)"
        self.loop(f"for {(name := self.code.name())} in {values}")
        if self.attributes[read.slot].role == ir.SCORE:
            self.code.skip_if(f"type({name}) is {self.code.constant(arithmetic.Interval)}")
        self.match([ir.Variable(variable)], [name])

    def _assign(self, assign: Assign) -> None:
        expression = assign.expression
        if type(expression) is ir.Read:
            self._values(assign.variable, expression)
            return
        if reads_attributes(expression) and (self.following or self.possible):
            self.inexact = True
            options = self.lifted(arithmetic.as_argument, self.options(expression))
            self.loop(f"for {(name := self.code.name())} in {options}")
        else:
            name = self.argument(expression)
            self.code.skip_if(f"{name} is None")
        self.match([ir.Variable(assign.variable)], [name])

    def _union(self, union: Union) -> None:
        """Gather the alternatives' bindings first, so that one found by several counts once."""
        variables, found = sorted(yields(union, self.bound.keys())), self.code.name()
        self.code.line(f"{found} = {{}}")
        for branch in union.branches:
            with self.code.block():
                inner = self.fork()
                inner.waiting, inner.equalities, inner.strengths, inner.on_bind = (), (), (), None
                if len(branch) == 2 and type(member := branch[1]) is Scan and self._may_pass_over(member):
                    blank = self.code.constant(self.context.schema.blanks[member.slot])
                    self.code.indent(f"if cells[{self.slot(member.slot)}] is not {blank}")
                self.code.loop("for _ in (0,)")
                inner.bind(branch, set(variables))
                self.code.line(f"{found}[{packed([inner.bound[name] for name in variables])}] = None")
                self.inexact |= inner.inexact
        names = [self.code.name() for _ in variables]
        self.loop(f"for {packed(names)} in {found}")
        self.match(list(map(ir.Variable, variables)), names)

    def _may_pass_over(self, scan: Scan) -> bool:
        """Whether it is one value of an `any of`, which binds nothing while it is blank."""
        return not (scan.arguments or self.following or self.written) and self.attributes[scan.slot].role == ir.MEMBER

    def solve(self, condition: ir.Condition, *others: ir.Node) -> None:
        """Go inside the loops that run over each believed binding."""
        scope = own_variables(condition, *others) | self.bound.keys()
        self.require(conjuncts(condition), scope)
        self.bind(list(binders(condition, self.attributes, scope)), scope)

    def inner_function(self, variables: Sequence[str], possible: bool) -> Join:
        """A new function, with the variables as its parameters."""
        names = [f"p{n}" for n in range(len(variables))]
        join = Join(self.context, Code(", ".join(names)), self.site, possible, self.sizes)
        join.bound = dict(zip(variables, names, strict=True))
        return join

    def seldom(self, node: ir.Node, possible: bool, write: Callable[[Join], None]) -> str:
        """A call of a function that most runs never reach, so that it is written only when one does."""
        outer, blank = self.outer(node), Join(self.context, Code(), self.site)

        @cache
        def function() -> Function:
            write(inner := blank.inner_function(outer, possible))
            return inner.code.function()

        return f"{self.code.constant(function)}()(store, {', '.join(self.bound[name] for name in outer)})"

    def findings(self, node: ir.Points, lowest: bool) -> str:
        return self.seldom(node, self.possible, lambda inner: inner.return_findings(node, lowest))

    def return_findings(self, node: ir.Points, lowest: bool = False) -> None:
        """Run a score's tests under each believed value of what they read."""
        code, card = self.code, self.context.scorecard(node)
        code.line("found = []")
        for subject in card.subjects:
            code.line("own = set()")
            with code.block():
                inner = self.fork()
                inner.supposed = {repr(read[:]): code.name() for read in subject.reads}
                cells = [
                    inner.call(certainty.each_believed, self.fork().cell(r), self.threshold) for r in subject.reads
                ]
                code.loop(
                    f"for {tupled(list(inner.supposed.values()))} in {code.constant(product)}({', '.join(cells)})"
                )
                cfs = [inner.extreme(card.tests[test], lowest) for test in subject.tests]
                code.line(f"own.add({inner.call(scores.verdicts, self.threshold, *cfs)})")
            code.line("found.append(frozenset(own))")
        code.line("return tuple(found)")

    def doubtful_cases(self, node: ir.Aggregate) -> str:
        def write(inner: Join) -> None:
            inner.code.line("found = []")
            with inner.code.block():
                inner.code.loop("for _ in (0,)")
                inner.solve(node.where, node.expression)
                sure = inner.fork(False).believed(node.where)
                inner.code.line(f"found.append(({sure}, {inner.options(node.expression)}))")
            inner.code.line("return found")

        slots = self.code.constant(frozenset(read.slot for read in reads_in([node])))
        return f"{self.seldom(node, True, write)} if store.doubts and not {slots}.isdisjoint(store.doubts) else ()"

    def gathered(self, where: ir.Condition, aggregate: ir.Aggregate | None) -> str:
        outer = self.outer(aggregate or where)
        if len(outer) == len(self.bound):
            return self._gathered(where, aggregate, outer)
        # It is the same for every binding that agrees on the variables that it uses.
        code, key = self.code, tupled([self.bound[name] for name in outer])
        known = code.fresh("{}")
        with code.block():
            code.indent(f"if {key} not in {known}")
            code.line(f"{known}[{key}] = {self._gathered(where, aggregate, outer)}")
        return code.let(f"{known}[{key}]")

    def _gathered(self, where: ir.Condition, aggregate: ir.Aggregate | None, outer: Sequence[str]) -> str:
        # The search for an exception stops at the first, so keeping all the bindings of a product would not pay.
        each = aggregate.expression if aggregate else ir.ONE
        worth = aggregate or len(own_variables(where) - set(outer)) == 1
        if worth and self.tallier and (tally := self.tallier(self, where, outer, each)):
            if aggregate is None:
                return self.code.let(f"bool({tally}.values)")
            return self.guarded(Tally.aggregate, tally, self.code.constant(aggregate.function))
        inner = self.inner_function(outer, self.possible)
        code = inner.code
        if aggregate is None:
            inner.solve(where)
            code.line("return True")
        else:
            code.line("found = []")
            with code.block():
                code.loop("for _ in (0,)")
                inner.solve(where, aggregate.expression)
                code.line(f"found.append({inner.value(aggregate.expression).value})")
            code.line("return found")
        found = self.call(code.function(), "store", *[self.bound[name] for name in outer])
        return self.guarded(arithmetic.AGGREGATES[aggregate.function], found) if aggregate else found
