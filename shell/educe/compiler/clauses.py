"""The three functions that a clause compiles to. A clause is a rule with one of its conclusions.

For "if edge(?x, ?y) and path(?y, ?z) then path(?x, ?z)":

    gatherer      given path(a, c), finds its justifications and what each contributes
    follower      given a change to edge(a, b), lists each path(a, ...) that it may affect
    delta_rule    given a new path(b, c), writes each path(..., c) that follows
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence, Set
from typing import Any

from educe.compiler import runtime
from educe.compiler.code import Code, Function
from educe.compiler.context import Context
from educe.compiler.joins import Join
from educe.compiler.lowering import Lowering, packed, tupled
from educe.compiler.ordering import Sizes, ordered
from educe.language.ir import rulebase as ir
from educe.language.ir.binding import Binder, Scan, binders, clause_binders, has_equation
from educe.language.ir.walking import conjuncts, mentioned, own_variables, parts, walk
from educe.tuples import NamedTuple

# A place where an attribute is read, with the binders of the aggregates and exceptions around it.
Occurrence = tuple[ir.Read | ir.Literal, tuple[Binder, ...]]
# Sets a join to use views, and gives code for the tally of the clause's own bindings if it is to have one.
UseViews = Callable[[Join, ir.Clause], str]


class Use(NamedTuple):
    """What a clause is run for."""

    every: bool = False  # all its conclusions, and not those for listed arguments
    possible: bool = False
    founded: bool = False  # only the well-founded justifications of a belief in a loop
    pinned: bool = False  # some defaults are taken as given, in the search for extensions
    reporting: bool = False  # arithmetic comes last, so that it fails only where the rest holds


def fallible(node: ir.Node) -> bool:
    kinds = ir.Arithmetic | ir.Call | ir.Aggregate | ir.Comparison | ir.Query | ir.Lookup
    return any(isinstance(part, kinds) for part in walk([node]))


def unpacked(join: Join, key: str, arity: int) -> list[str]:
    if arity < 2:
        return [key][:arity]
    names = [join.code.name() for _ in range(arity)]
    join.code.line(f"{', '.join(names)} = {key}")
    return names


def key_parts(join: Join, arguments: Sequence[ir.Expression]) -> list[str]:
    """The arguments of a conclusion. The binding is skipped if one cannot be computed."""
    names = [join.argument(argument) for argument in arguments]
    for name, argument in zip(names, arguments, strict=True):
        if type(argument) not in (ir.Variable, ir.Constant):
            join.code.skip_if(f"{name} is None")
    return names


def _computed(
    join: Join, node: ir.Expression, check: Callable[[Any], Any], needed: bool = True
) -> tuple[str, Sequence[str]]:
    """The binding is skipped if a value that is `needed` is unknown."""
    if type(node) is ir.Constant:
        return join.code.constant(node.value), ()
    if join.possible:
        value, cf = join.code.name(), join.code.name()
        join.loop(f"for {value}, {cf} in {join.lifted(check, join.options(node))}.items()")
        return value, (cf,)
    computed = join.value(node)
    value = join.guarded(check, computed.value)
    if needed:
        join.code.skip_if(f"{value} is None")
    return value, computed.cfs


def contribution(join: Join, clause: ir.Clause) -> tuple[str, str]:
    """Inside a believed binding: the value that the clause concludes, if any, and how strongly."""
    attribute = join.attributes[clause.slot]
    value = ""
    cfs: Sequence[str] = ()
    if clause.term:
        value = join.code.constant(clause.term)
    elif clause.weighted and clause.value is not None:
        value, cfs = _computed(join, clause.value, runtime.settled_number, needed=False)
    elif clause.value is not None:
        value, cfs = _computed(join, clause.value, runtime.admitter(attribute, join.context.rulebase.spellings))
    if type(clause.cf) is ir.Constant and clause.cf.value == 1:
        return value, "+" + join.strength(*cfs)  # the sign makes a plain float of a cell
    cf, more = _computed(join, clause.cf, runtime.rule_cf(0.0 if clause.recursive or clause.in_block else -1.0))
    if type(clause.cf) is not ir.Constant or clause.cf.value == 0:
        join.code.skip_if(f"not {cf}")
    return value, f"{join.strength(*cfs, *more)} * {cf}"


def premise(join: Join, clause: ir.Clause, conditions: Sequence[ir.Condition]) -> None:
    if clause.in_block:
        join.floor = "0.0"
    join.require(conditions, set(clause.variables))
    if clause.variables:
        join.bind(clause_binders(clause, join.attributes), set(clause.variables))


def limit(join: Join, clause: ir.Clause, count: str) -> str:
    code, context = join.code, join.context
    return f"if {count} > {context.max_beliefs}: raise {code.constant(context.too_many)}({join.slot(clause.slot)})"


def gatherer(join: Join, clause: ir.Clause, use: Use, loop: Set[int], use_views: UseViews | None) -> Function:
    """`run(store, keys, out, more)` adds the clause's contributions.

    For yes/no, `out` takes each key's first and `more` the others, but a recursive clause keeps only
    the strongest. Otherwise `out` takes a list of (value, contribution) for each key.
    """
    code = join.code
    alone = join.site == (clause.slot, 0)  # no other clause comes before it
    join.pin, join.inverts = _pinned if use.pinned else None, join.context.recurs(clause.slot)
    if len(clause.variables) > 1 and (use.every or not clause.recursive):
        join.limit = limit(join, clause, "len(out) + len(more)")
    key = own = ""
    if clause.arguments and not use.every:
        code.loop(f"for {(key := code.name())} in keys")
        join.match(clause.arguments, names := unpacked(join, key, len(clause.arguments)))
    if use.founded:
        own = join.fetch(clause.slot, names if key else [])
        rank, own = code.let(f"{own}.rank"), code.let(f"+{own}")

        def mask(slot: int, cell: str) -> str:
            earlier = f"{cell} > {own} or ({cell} == {own} and {cell}.rank < {rank})"
            return code.let(f"{cell} if {earlier} else 0.0") if slot in loop else cell

        join.mask = mask
    if use_views and (tally := use_views(join, clause)):
        value, strength = code.name(), code.name()
        code.loop(f"for {value}, {strength} in {tally}.contributions({clause.in_block})")
        key, value = key or "()", value if clause.term or clause.value is not None else ""
    else:
        conditions = conjuncts(clause.premise)
        last = [condition for condition in conditions if fallible(condition)] if use.reporting else []
        premise(join, clause, [c for c in conditions if not fallible(c)] if last else conditions)
        join.require(last, set())
        key = key or code.let(packed(key_parts(join, clause.arguments)))
        value, strength = contribution(join, clause)
    if value:
        code.line(f"out.setdefault({key}, []).append(({value}, {strength}))")
    elif clause.recursive:
        strength = code.let(strength)
        code.line(f"if {strength} {f'>= {own}' if own else f'> out.get({key}, 0.0)'}: out[{key}] = {strength}")
    elif alone and set(clause.variables) <= {each.name for each in clause.arguments if type(each) is ir.Variable}:
        code.line(f"out[{key}] = {strength}")
    else:
        code.line(f"if {key} in out: more.append(({key}, {strength}))")
        code.line(f"else: out[{key}] = {strength}")
    return code.function()


def _pinned(lowering: Lowering, default: ir.Condition) -> str:
    """Leave it to the search for extensions to say whether a default stands."""
    code, names = lowering.code, lowering.outer(default[1] if type(default) is ir.Unless else default)
    default = default._replace(condition=ir.ALWAYS) if type(default) is ir.Unless else default
    values = tupled([lowering.bound[name] for name in names])
    operands = f"{code.constant(default)}, {code.constant(tuple(names))}, {values}, {lowering.possible}"
    return code.let(f"store.stands({operands})")


def _occurrences(node: ir.Node, context: Context, scope: Set[str], around: tuple[Binder, ...]) -> Iterator[Occurrence]:
    if isinstance(node, ir.Read | ir.Literal):
        yield node, around
    elif type(node) is ir.Unless:
        yield from _occurrences(node.condition, context, scope, around)
        exception = node.exception
        for item in exception.items if type(exception) is ir.AtLeast and exception.least == 1 else (exception,):
            inner = scope | own_variables(item)
            yield from _occurrences(item, context, inner, (*around, *binders(item, context.attributes, inner)))
    else:
        if type(node) is ir.Aggregate:
            scope = scope | own_variables(node.where, node.expression)
            around = (*around, *binders(node.where, context.attributes, scope))
        for part in parts(node):
            yield from _occurrences(part, context, scope, around)


def occurrences(context: Context, variables: Sequence[str], *nodes: ir.Node) -> list[Occurrence]:
    return [found for node in nodes for found in _occurrences(node, context, set(variables), ())]


def follower(
    context: Context, clause: ir.Clause, read: ir.Read | ir.Literal | None, around: Sequence[Binder] = ()
) -> tuple[Function, bool]:
    """`run(store, changed, out)` adds the conclusions that a change to one reading may affect.

    With no reading, it adds all that the clause could conclude. The flag says that the past is out of
    its reach, so that all of the attribute's present beliefs may be affected too.
    """

    def build(sizes: Sizes) -> Function:
        return _follow(Join(context, Code("changed, out"), sizes=sizes), clause, read, around)

    # Where an equation may give a variable its value, the order decides whether the past is in reach.
    if has_equation([*clause_binders(clause, context.attributes), *around]):
        return _follow(join := Join(context, Code("changed, out")), clause, read, around), join.inexact
    return ordered(build, bulk=read is None), False


def _follow(join: Join, clause: ir.Clause, read: ir.Read | ir.Literal | None, around: Sequence[Binder]) -> Function:
    code, context, join.following, join.inverts = join.code, join.context, True, join.context.recurs(clause.slot)
    join.limit = limit(join, clause, "len(out)") if len(clause.arguments) > 1 and not clause.recursive else ""
    available = [*clause_binders(clause, context.attributes), *around]
    wanted = mentioned(*clause.arguments)
    if read is not None and read.arguments:
        code.loop(f"for {(key := code.name())} in changed")
        join.match(read.arguments, unpacked(join, key, len(read.arguments)))
    with code.block():
        linked = bool(wanted & join.bound.keys()) or any(
            join.connected(binder) and not (type(binder) is Scan and mentioned(*binder.arguments) <= join.bound.keys())
            for binder in available
        )
        if join.bound and not linked:
            code.loop("for _ in (0,)")
        join.bind(available, wanted)
        code.line(f"out[{packed(key_parts(join, clause.arguments))}] = None")
    if read is not None and read.arguments and not linked and not join.equalities:
        code.line("break")  # every changed belief affects the same conclusions
    return code.function()


def delta_rule(
    context: Context, clause: ir.Clause, site: runtime.Site, read: ir.Read | ir.Literal, loop: Set[int], stays: bool
) -> Function:
    """`run(store, batches, level, new, later)` draws what follows, in a loop that is being filled for the
    first time, from beliefs that have just been made at the strength `level`.

    Beliefs are made strongest first, so one that is there already cannot be bettered. What is as strong
    is written at once and added to `new`; what is weaker goes to `later`. A batch is a first argument,
    the rest of each key that has it, and the cell to write, so that whatever depends on the first argument alone
    is done once. `new` groups keys in the same way.

    If the rule `stays` with its first argument, a batch comes with a cell for each of its keys, and `new` gets a list
    for each batch. That may be the batch's own, which then runs to its end at once.
    """
    code = Code("batches, level, new, later")
    join = Join(context, code, site)
    join.written = loop
    rows: list[str] = []
    available, scope = clause_binders(clause, context.attributes), set(clause.variables)

    def fetch_row() -> None:
        first = clause.arguments[0]
        if not rows and mentioned(first) <= join.bound.keys():
            rows.append(code.let(f"{join.table(clause.slot)}[{join.argument(first)}]"))
            join.target = rows[0], clause.arguments[1:]

    conditions = conjuncts(clause.premise)
    others = [condition for condition in conditions if condition is not read]
    join.strengths = ["level"] if len(others) < len(conditions) else []
    join.require(others, scope)
    arity = len(read.arguments)
    code.loop(f"for {(first := code.name())}, {(rests := code.name())}, {'ranks' if stays else 'cell'} in batches")
    if arity:
        join.match(read.arguments[:1], [first])
    if arity > 1:
        pending = mentioned(*read.arguments[1:]) - join.bound.keys()
        join.bind(
            available,
            scope,
            lambda b: type(b) is Scan and join.connected(b) and pending.isdisjoint(mentioned(*b.arguments) | {b.value}),
        )
    if len(clause.arguments) > 1:
        join.on_bind = fetch_row
        fetch_row()
    if arity > 1:
        if rows and read.arguments[1:] == clause.arguments[1:] and join.reads_written:
            rests = join.unseen(rows[0], rests)
        rest, found = code.name(), code.let(f"new.setdefault({first}, [])") if stays else ""
        join.loop(f"for {rest}, cell in zip({rests}, ranks)" if stays else f"for {rest} in {rests}")
        join.match(read.arguments[1:], unpacked(join, rest, arity - 1))
    join.bind(available, scope)

    names = key_parts(join, clause.arguments)
    if names:
        row, place = rows[0] if rows else join.table(clause.slot), code.let(packed(names[1:] or names))
        if not join.place_is_new:
            code.skip_if(f"{place} in {row}")
    else:
        row, place = "cells", join.slot(clause.slot)
        code.skip_if(f"cells[{place}] is not {code.constant(context.schema.blanks[clause.slot])}")
    strength = code.let(contribution(join, clause)[1].removeprefix("+"))
    code.line(f"if {strength} != level: later(+{strength}, {join.slot(clause.slot)}, {packed(names)})")
    code.indent("else")
    code.line(f"{row}[{place}] = cell")
    if stays:
        code.line(f"{found}.append({place})")
    elif len(names) > 1:
        code.line(f"if {names[0]} in new: new[{names[0]}].append({place})")
        code.line(f"else: new[{names[0]}] = [{place}]")
    else:
        code.line(f"new[{packed(names)}] = None")
    return code.function()
