"""Compiles an action to one loop, which fires match after match for as long as none can lead to another.

    when order(?o) and unknown sent(?o) do tell sent(?o)     no rule reads `sent`
    when billing and sent(?o) do ...                         and `billing` is not believed

Such a firing leaves no belief to update and no seed worth a search, so the next match of the same search comes next.
The loop stops, before it changes anything, at the first match of which that is not certain. The agenda takes that one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set

from educe.calculus.certainty import BEST, BEST_CF, DETAIL, AnyCell
from educe.compiler.actions import Matcher, Reading, Step, effects_of, idle_sign
from educe.compiler.code import Code, Function
from educe.compiler.joins import Join
from educe.compiler.lowering import packed, tupled
from educe.compiler.ordering import fixed_positions
from educe.compiler.program import Program
from educe.compiler.schema import EMPTY
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import Scan, binders
from educe.language.ir.walking import conjuncts, mentioned, reads_in, walk

_SIMPLE = (ir.Literal, ir.Read, ir.Known, ir.Unless, ir.All, ir.Comparison, ir.Variable, ir.Constant)


def compile_bulk(program: Program, matchers: Sequence[Matcher], number: int) -> Function | None:
    """`run(store, matches, agenda, fired, apply, origin, records)` gives the match at which it stopped, if any.

    `apply(effects, origin)` makes a firing's changes. Where it only has to fill in some dicts, the loop does that
    itself if it has the `records`: what was given before the run, each fact's origin, and the origin of the others.
    An action whose every firing may lead to another has no such function.
    """
    operations = matchers[number].action.operations
    if all(operation.slot and _stands_alone(program.attributes[operation.slot]) for operation in operations):
        return _Writer(program, matchers, number).function()
    return None


def _stands_alone(attribute: ir.Attribute) -> bool:
    """Whether a change to one of its facts changes that belief and no other."""
    linked = attribute.readers or attribute.twins or attribute.members or attribute.group >= 0
    return attribute.role == ir.PLAIN and not linked


def _is_simple(node: ir.Node) -> bool:
    """Whether it is quick to judge, and calls nothing of the host's."""
    return all(type(part) in _SIMPLE for part in walk([node]))


class _LoopCode(Code):
    def fresh(self, expression: str) -> str:
        return self.let(expression)  # what is remembered in it does not outlast a firing


class _LoopJoin(Join):
    def table(self, slot: int) -> str:
        """A firing may replace a cell that has no arguments, but never a table."""
        return super().table(slot) if self.attributes[slot].labels else f"cells[{self.slot(slot)}]"


class _Writer:
    def __init__(self, program: Program, matchers: Sequence[Matcher], number: int) -> None:
        self.program, self.matchers, self.number, self.matcher = program, matchers, number, matchers[number]
        self.written = {operation.slot for operation in self.matcher.action.operations}
        self.code = _LoopCode("matches, agenda, fired, apply, origin, records")
        self.join = _LoopJoin(program, self.code)

    def function(self) -> Function | None:
        code, join, variables = self.code, self.join, self.matcher.action.variables
        code.loop("for values in matches", skip="return values")
        join.bound = {name: code.name() for name in variables}
        code.line(f"{tupled(list(join.bound.values()))} = values")
        match, spent = code.let(f"({code.constant(self.number)}, values)"), code.once("agenda.spent")
        code.skip_if(f"{spent} and {match} in {spent}")
        read = self.matcher.test(join)
        if not (steps := self.matcher.steps(join)) or not all(map(self._stop_if_noticed, steps)):
            return None
        effects = code.let(effects_of(join, steps))
        code.line(f"fired.append(({match}, {effects}))")
        self._apply(steps, effects)
        code.skip, join.fetched = "continue", {}
        join.require(self._likely_to_lapse(steps), self.matcher.scope)
        holds = code.constant(self.matcher.holds)
        code.line(f"if {holds}(store, *values) == {read}: agenda.set_spent({match}, {read})")
        return code.function()

    def _cell(self, step: Step) -> AnyCell:
        return self.program.procedure(step.operation.slot).given_cell(step.sample)

    # Before a firing

    def _stop_if_noticed(self, step: Step) -> bool:
        """Stop if the change may make a match, or renew one that is spent. Returns False if it would always stop."""
        code, slot, idle = self.code, step.operation.slot, idle_sign(self._cell(step), self.program.threshold)
        readers = [
            (each, reading, seeker)
            for each in self.matchers
            for reading, seeker in zip(each.readings, each.seekers, strict=True)
            if reading.read.slot == slot
        ]
        for positions in dict.fromkeys(reading.positions for _, reading, _ in readers):
            place = tupled([self.join.slot(slot), repr(positions), tupled([step.arguments[n] for n in positions])])
            watching = code.once("agenda.watching")
            code.skip_if(f"{watching} and {place} in {watching}")
        return all(self._stop_if_matched(step, *reader) for reader in readers if reader[1].sign != idle)

    def _stop_if_matched(self, step: Step, reader: Matcher, reading: Reading, seeker: Function) -> bool:
        """Only the parts of the reader's condition that the firing leaves as they are can rule a match out."""
        code, join, condition = self.code, self.join.fork(), reader.action.condition
        places = ((reading.read.arguments[n], step.arguments[n]) for n in reading.positions)
        join.bound = {argument.name: name for argument, name in places if type(argument) is ir.Variable}
        join.fetched = {}  # an action may read its own change, and what is in hand is for its other binding
        tests = [
            item
            for item in conjuncts(condition)
            if mentioned(item) <= join.bound.keys() and _is_simple(item) and not self._reads_written(item)
        ]
        rows = list(self._rows(join, reader, join.bound.keys()))
        with code.block():
            code.loop("while True", skip="break")
            join.require([item for item in tests if not mentioned(item)], reader.scope)
            code.line(f"if {code.constant(seeker)} not in {code.once('agenda.searched')}: return values")
            join.require(filter(mentioned, tests), reader.scope)
            for is_empty in rows:
                code.skip_if(is_empty)
            code.line("return values")
        return bool(tests or rows)

    def _reads_written(self, node: ir.Node) -> bool:
        return any(read.slot in self.written for read in reads_in([node]))

    def _rows(self, join: Join, reader: Matcher, bound: Set[str]) -> Iterator[str]:
        """For each relation that the reader would go on to scan, a test that it has nothing for what is bound."""
        for scan in binders(reader.action.condition, join.attributes, reader.scope):
            if type(scan) is not Scan or scan.slot in self.written:
                continue
            fixed = fixed_positions(scan.arguments, bound)
            plain = all(type(argument) in (ir.Variable, ir.Constant) for argument in scan.arguments)
            if not (plain and 0 < len(fixed) < len(scan.arguments)):
                continue
            known = packed([join.argument(scan.arguments[n]) for n in fixed])
            if fixed == (0,):
                yield f"{known} not in {join.table(scan.slot)}"
                continue
            # None is built here: see `Agenda.searched`.
            indexes = f"store.indexes.get({join.slot(scan.slot)}, {self.code.constant(EMPTY)})"
            index = self.code.once(f"{indexes}.get({(fixed, False)})")
            yield f"{index} is not None and {known} not in {index}"

    # The firing

    def _apply(self, steps: Sequence[Step], effects: str) -> None:
        code = self.code
        if all(map(self._only_fills_in, steps)):
            slots = [self.join.slot(slot) for slot in sorted(self.written)]
            listed = " and ".join(f"{slot} in store.keyed" for slot in slots)
            direct = code.once(f"records and not store.doubts and {listed}")
            with code.block():
                code.indent(" and ".join([f"if {direct}", *(f"{slot} not in store.indexes" for slot in slots)]))
                for step in steps:
                    self._fill_in(step)
            with code.block():
                code.indent("else")
                code.line(f"apply({effects}, origin); store.finish()")
        else:
            code.line(f"apply({effects}, origin); store.finish()")

    def _only_fills_in(self, step: Step) -> bool:
        """Whether it tells one believed value, or a yes or no, about some arguments."""
        if not step.arguments or not step.sample:
            return False
        cell = self._cell(step)
        return type(cell) is float or (type(cell) is tuple and cell[BEST_CF] == 1.0 and not cell[DETAIL])

    def _fill_in(self, step: Step) -> None:
        """What `Case.give` comes to, for an attribute that has no index."""
        code, key, slot, cell = self.code, step.key, self.join.slot(step.operation.slot), self._cell(step)
        before, origins, told = (code.once(f"records and records[{n}]") for n in range(3))
        given, absent = code.once(f"store.keyed.get({slot})"), code.once(f"(None, {told})")
        place = code.let(f"({slot}, {key})")
        was = f"({given}[{key}], {origins}.get({place}, {told})) if {key} in {given} else {absent}"
        code.line(f"{before}.setdefault({place}, {was})")
        code.line(f"{given}[{key}], {origins}[{place}] = {step.answer}, origin")
        first, *rest = step.arguments
        target = f"{self.join.table(step.operation.slot)}[{first}]" + (f"[{packed(rest)}]" if rest else "")
        if step.number:
            parts = [step.number if n == BEST else code.constant(part) for n, part in enumerate(cell)]
        code.line(f"{target} = {tupled(parts) if step.number else code.constant(cell)}")

    # After it

    def _likely_to_lapse(self, steps: Sequence[Step]) -> list[ir.Condition]:
        """The parts of its condition that read just what it writes. Most matches lapse by one, and are not spent."""
        changed = [(step.operation.slot, step.operation.arguments) for step in steps]
        items = filter(_is_simple, conjuncts(self.matcher.action.condition))
        return [item for item in items if any(read[:2] in changed for read in reads_in([item]))]
