"""Puts what each module concludes behind its name, and makes one declaration of each input that is shared."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from educe.language import registry
from educe.language.check.gates import ONLY_IF
from educe.language.check.qualifying import qualified, renamed
from educe.language.check.undeclared import statements_in
from educe.language.ir import rulebase as ir
from educe.language.ir.modules import ATTRIBUTE, MODEL, RULE, Module
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.language.syntax.includes import Reader
from educe.names import did_you_mean, fold

_DECLARING = (syntax.Attribute, syntax.Entity, syntax.Function)
_DECIDING = ("default", "term", ONLY_IF)  # the options that change what rules conclude


def join_modules(
    rulebase: ir.RuleBase, reader: Reader, written: Sequence[syntax.Declaration]
) -> list[syntax.Declaration]:
    """The declarations as if one author had written them, with full names."""
    placed = [(rulebase.module_at(node.pos), node) for node in written]
    for claimant in rulebase.modules.values():
        claim_names(claimant, [node for each, node in placed if each is claimant])
    kept: list[syntax.Declaration] = []
    first: dict[object, int] = {}
    for module, node in placed:
        if module and isinstance(node, syntax.Setting) and node.word in ("title", "language"):
            continue
        full = _declaration(rulebase, module, node)
        # What reads only shared names is the same in each module that includes its file.
        same = full == node and not isinstance(node, syntax.Goal | syntax.Test)
        pos = first.setdefault(reader.origin(node.pos), node.pos) if same else node.pos
        if pos == node.pos:
            kept.append(full)
        for each in module.outwards() if module and isinstance(node, syntax.Advice) else ():
            each.advice.add(pos)
    reader.faults += [*_strays(rulebase, kept), *_rival_facts(rulebase, kept)]
    return _shared(rulebase, kept, reader.faults)


def _is_model(node: syntax.Declaration) -> bool:
    return type(node).__name__ in registry.FAMILIES and not isinstance(node, syntax.Cause)


def _is_rule(node: syntax.Declaration) -> bool:
    return isinstance(node, syntax.Table | syntax.Action) or isinstance(node, syntax.Rule) and node.premise is not None


def _concluded(node: syntax.Declaration) -> list[syntax.Reference]:
    if isinstance(node, syntax.Table):
        return [column.subject for column in node.outputs]
    return [] if isinstance(node, syntax.Facts) else [said.subject for said in statements_in(node)]


def claim_names(module: Module, declarations: Sequence[Any]) -> None:
    """Entities and causes stay shared, and so does an input that is asked for and that only an action changes."""
    shared = {fold(node.name.text) for node in declarations if isinstance(node, syntax.Entity | syntax.Cause)}
    declared = {fold(node.name.text): node for node in declarations if isinstance(node, syntax.Attribute)}
    asked = {name for name, node in declared.items() if any(each.word.startswith("ask") for each in node.options)}
    for node in declarations:
        if _is_model(node) or _is_rule(node):
            module.own[MODEL if _is_model(node) else RULE, fold(node.name.text)] = 0
        for subject in _concluded(node):
            name = fold(subject.name)
            if not (name in shared or "." in name or (name in asked and isinstance(node, syntax.Action))):
                arguments = declared[name].labels if name in declared else subject.arguments
                module.own.setdefault((ATTRIBUTE, name), len(arguments or ()))


def _declaration(rulebase: ir.RuleBase, module: Module | None, node: Any) -> Any:
    def named(word: syntax.Word) -> syntax.Word:
        return renamed(word, module, ATTRIBUTE)

    def observing(part: Any) -> Any:
        if not isinstance(part, syntax.Pairs) or part.name:
            return part
        fed = ((word, named(other or word)) for word, other in part.pairs)
        return part._replace(pairs=tuple((word, None if other == word else other) for word, other in fed))

    def overriding(note: syntax.Clause) -> syntax.Clause:
        words = (renamed(word, module, RULE) for word in note.values)
        return note._replace(values=tuple(words)) if note.word == "overrides" else note

    if isinstance(node, syntax.Network | syntax.Timed):
        return node._replace(name=renamed(node.name, module, MODEL), parts=tuple(map(observing, node.parts)))
    node = qualified(rulebase, node, module)
    if _is_rule(node):
        return node._replace(name=renamed(node.name, module, RULE), notes=tuple(map(overriding, node.notes)))
    if _is_model(node):
        return node._replace(name=renamed(node.name, module, MODEL))
    if isinstance(node, syntax.Stop):
        return node._replace(model=renamed(node.model, module, MODEL))
    if isinstance(node, syntax.Cause):
        return node._replace(effects=tuple(effect._replace(name=named(effect.name)) for effect in node.effects))
    if isinstance(node, syntax.Attribute | syntax.Rule | syntax.FactsFrom) and node.name:
        return node._replace(name=named(node.name))
    return node


def _strays(rulebase: ir.RuleBase, declarations: Sequence[Any]) -> Iterator[Fault]:
    """What would put a new name into a module from outside, or mix two authors' work unseen."""
    modules = rulebase.modules
    known = [f"{each.name}.{name}" for each in modules.values() for kind, name in each.own if kind == ATTRIBUTE]
    folded = set(map(fold, known))
    causes = [node for node in declarations if isinstance(node, syntax.Cause)]
    for node in declarations:
        stated = [said.subject for said in statements_in(node)] if isinstance(node, syntax.Facts) else []
        for subject in _concluded(node) + stated:
            module, _, name = subject.name.rpartition(".")
            if fold(module) in modules and fold(subject.name) not in folded:
                hint = did_you_mean(subject.name, known, f"An input is shared, so write it as {name}.")
                yield Fault(subject.pos, f"{module} concludes no {name}", hint)
        if _is_model(node) and fold(node.name.text) in modules:
            yield Fault(node.name.pos, f"{node.name.text} names both a model and a module", "Rename one.")
    if other := next((c for c in causes if rulebase.module_at(c.pos) is not rulebase.module_at(causes[0].pos)), None):
        hint = f"Others are at {rulebase.sources.place(causes[0].pos)}. Declare them all in one module, or in none."
        yield Fault(other.pos, "all causes make one model, so two modules cannot each have their own", hint)


# Inputs that several modules declare or state


def _rival_facts(rulebase: ir.RuleBase, declarations: Sequence[Any]) -> Iterator[Fault]:
    """Two values for one name would be a conflict that neither author wrote."""
    attributes = (node for node in declarations if isinstance(node, syntax.Attribute))
    several = {fold(node.name.text) for node in attributes if node.type.word.startswith((ir.ANY_OF, ir.SERIES))}
    first: dict[object, tuple[int, object]] = {}
    for said in (said for node in declarations if isinstance(node, syntax.Facts) for said in statements_in(node)):
        subject, value = said.subject, said.wording.value if said.wording else said.expression
        if fold(subject.name) in several or said.unknown or (said.negated and value):
            continue
        meaning = said.negated, _meaning(value.word if isinstance(value, syntax.Reference) else value)
        pos, earlier = first.setdefault(_meaning(subject[:2]), (subject.pos, meaning))
        if earlier != meaning and rulebase.module_at(pos) is not rulebase.module_at(subject.pos):
            hint = f"Modules share what fact states. For a value of a module's own, write define {subject.name} = ..."
            yield Fault(subject.pos, f"{subject.name} has another value at {rulebase.sources.place(pos)}", hint)


def _shared(rulebase: ir.RuleBase, declarations: Sequence[Any], faults: list[Fault]) -> list[syntax.Declaration]:
    """The outermost declaration gives the wording. Two in one module are left, to be refused as usual."""
    alike: dict[tuple[bool, str], dict[Module | None, Any]] = {}
    for node in declarations:
        if isinstance(node, _DECLARING):
            key = isinstance(node, syntax.Function), fold(node.name.text)
            alike.setdefault(key, {}).setdefault(rulebase.module_at(node.pos), node)
    changed: dict[int, Any] = {}
    for nodes in alike.values():
        whole, *others = (nodes[m] for m in sorted(nodes, key=lambda m: m.name.count(".") if m else -1))
        for other in others:
            changed[other.pos] = None
            # Only a file that includes a module may say when the module's input applies.
            outer, inner = rulebase.module_at(whole.pos), rulebase.module_at(other.pos)
            beside = outer and inner and outer not in inner.outwards()
            gated = [any(option.word == ONLY_IF for option in getattr(each, "options", ())) for each in (whole, other)]
            if difference := _difference(whole, other) or (beside and gated[0] != gated[1] and ONLY_IF):
                place, difference = rulebase.sources.place(whole.pos), difference.replace(ONLY_IF, f"'{ONLY_IF}'")
                hint = "Modules share an input by its name. Make the two agree, or rename one."
                faults.append(Fault(other.name.pos, f"{other.name.text} has another {difference} at {place}", hint))
            else:
                whole = changed[whole.pos] = _merged(whole, other)
    return [kept for node in declarations if (kept := changed.get(node.pos, node))]


def _meaning(node: Any) -> Any:
    """A part of a declaration, without its position or spelling."""
    if isinstance(node, syntax.Word):
        return fold(node.value) if isinstance(node.value, str) else node.value
    if type(node) is tuple:
        return tuple(map(_meaning, node))
    if isinstance(node, tuple):
        return tuple(_meaning(value) for field, value in node._asdict().items() if field != "pos")  # type: ignore[attr-defined]
    return fold(node) if isinstance(node, str) else node


def _is_list(kind: syntax.Clause) -> bool:
    return kind.word.endswith((ir.ONE_OF, ir.ANY_OF, ir.SCALE))


def _unit(kind: syntax.Clause) -> tuple[syntax.Word, ...]:
    return tuple(word for word in kind.values if word.text.startswith('"'))


def _range(kind: syntax.Clause) -> tuple[Any, ...]:
    return tuple(word for word in kind.values if not word.text.startswith('"'))


def _overlap(one: syntax.Clause, other: syntax.Clause) -> tuple[syntax.Word, ...] | None:
    """The range that lies in both, if there is one. Each module's rules count on its own."""
    ranges = [each for each in (_range(one), _range(other)) if each]
    if len(ranges) < 2 or _meaning(ranges[0]) == _meaning(ranges[1]):
        return ranges[0] if ranges else ()
    try:
        lows, highs = zip(*ranges, strict=True)
        low, high = max(lows, key=lambda word: word.value), min(highs, key=lambda word: word.value)
        return (low, high) if low.value <= high.value else None
    except TypeError:  # a date and `today`
        return None


def _purpose(option: syntax.Clause) -> object:
    return option.word.removesuffix(" first"), (option.shape or option.word == "endorsed") and _meaning(option.values)


def _difference(one: Any, other: Any) -> str:
    if type(one) is not type(other):
        return "type"
    if isinstance(one, syntax.Function):
        signatures = [_meaning((each.kind, each.parameters, each.result)) for each in (one, other)]
        return "type" if signatures[0] != signatures[1] else ""
    if isinstance(one, syntax.Entity):
        return "parent" if _meaning(one.parent) != _meaning(other.parent) else ""
    if one.type.word != other.type.word:
        return "type"
    if (_meaning(one.labels), one.codes) != (_meaning(other.labels), other.codes):
        return "list of arguments"
    if _is_list(one.type):
        order = tuple if one.type.word.endswith(ir.SCALE) else set
        if order(_meaning(one.type.values)) != order(_meaning(other.type.values)):
            return "list of values"
    elif len({word.value for word in _unit(one.type) + _unit(other.type)}) > 1:
        return "unit"
    elif _overlap(one.type, other.type) is None:
        return "range"
    chosen = {_purpose(option): _meaning(option) for option in one.options if option.word in _DECIDING}
    differing = (each for each in other.options if chosen.get(_purpose(each), _meaning(each)) != _meaning(each))
    return next((option.word for option in differing), "")


def _merged(one: Any, other: Any) -> Any:
    if isinstance(one, syntax.Function):
        return one
    entity = isinstance(one, syntax.Entity)  # whose `ask first` and `ask` are two questions
    had = {option.word if entity else _purpose(option) for option in one.options}
    more = (option for option in other.options if (option.word if entity else _purpose(option)) not in had)
    one = one._replace(options=(*one.options, *more))
    if entity or _is_list(one.type):
        return one
    values = (*(_overlap(one.type, other.type) or ()), *(_unit(one.type) or _unit(other.type)))
    return one._replace(type=one.type._replace(values=values))
