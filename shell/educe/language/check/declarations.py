"""Makes what `attribute` and `entity` declare, and the functions and evidence sources that a host supplies."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime

from educe.calculus.calendar import is_after
from educe.calculus.clocks import EVERY_READING, Every
from educe.calculus.digits import MOST_DECIMALS
from educe.calculus.mamdani import DEFUZZIFIERS, Output
from educe.calculus.shapes import SHAPES, Shape, make_shape
from educe.calculus.sugeno import WEIGHTINGS
from educe.language.check.endorsements import named
from educe.language.ir import rulebase as ir
from educe.language.ir.templates import pieces
from educe.language.ir.values import admit, constant
from educe.language.ir.vocabulary import TODAY, Vocabulary
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import did_you_mean, fold, listed, typed_form

_BLOCK_OPTIONS = {"inference": "inference", "aggregation": "aggregation", "defuzzify": "defuzzifier"}


class Declarer:
    def __init__(self, vocabulary: Vocabulary, faults: list[Fault]) -> None:
        self.vocabulary, self.rulebase, self.faults = vocabulary, vocabulary.rulebase, faults

    def declare(self, declarations: list[syntax.Declaration]) -> None:
        made = []
        for node in declarations:
            if isinstance(node, syntax.Attribute | syntax.Entity) and (attribute := self._name(node)):
                made.append((node, attribute))
        for node, attribute in made:
            if isinstance(node, syntax.Entity):
                self._try(self._entity, attribute, node)
        for node, attribute in made:
            if isinstance(node, syntax.Attribute):
                self._try(self.type, attribute, node)
            self._options(attribute, node.options)
            if attribute.kind == ir.ANY_OF:
                self._members(attribute)
        for node in declarations:
            if isinstance(node, syntax.Function) and not self._try(self._function, node):
                self.vocabulary.excused.add(fold(node.name.text))

    def _try(self, check: Callable[..., None], *arguments: object) -> bool:
        try:
            check(*arguments)
        except Fault as fault:
            self.faults.append(fault)
            return False
        return True

    def _twice(self, name: syntax.Word, first: int) -> Fault:
        hint = f"It is first declared at {self.rulebase.sources.place(first)}. Keep one, or rename one."
        return Fault(name.pos, f"{name.text} is declared twice", hint)

    def _name(self, node: syntax.Attribute | syntax.Entity) -> ir.Attribute | None:
        name = node.name
        if earlier := self.rulebase.names.get(fold(name.text)):
            self.faults.append(self._twice(name, self.rulebase.attributes[earlier].pos))
            return None
        kind = ir.YES_NO if isinstance(node, syntax.Entity) else node.type.word
        attribute = self.rulebase.add(name.text, kind, name.pos)
        attribute.declared = True
        if isinstance(node, syntax.Entity):
            attribute.role, attribute.labels, attribute.entities = ir.ENTITY, (name.text,), (attribute.slot,)
        self.rulebase.names[fold(name.text)] = attribute.slot
        return attribute

    def _function(self, node: syntax.Function) -> None:
        rulebase, name = self.rulebase, node.name
        if earlier := rulebase.functions.get(fold(name.text)):
            raise self._twice(name, earlier.pos)
        if node.result is None and node.kind == "evidence":
            hint = f"Write evidence {name.text}(...): TYPE."
            raise Fault(name.pos, f"{name.text} needs the type of its answer", hint)
        if node.result and (node.result.word == ir.ANY_OF or node.result.word.startswith(ir.SERIES)):
            raise Fault(node.result.pos, f"{name.text} must give one value, and not a list")
        if node.result and node.result.word == ir.SCALE:
            hint = f"Give it 'one of', and define an attribute that has the scale as {name.text}(...)."
            raise Fault(node.result.pos, f"{name.text} cannot give a scale", hint)

        def typed(title: str, kind: syntax.Clause) -> ir.Attribute:
            attribute = ir.Attribute(0, title, kind.word, kind.pos)
            self.type(attribute, syntax.Attribute(name, (), kind, (), (), node.pos))
            return attribute

        parameters = tuple(typed(f"argument {n} of {name.text}", kind) for n, kind in enumerate(node.parameters, 1))
        result = node.result and typed(f"the result of {name.text}", node.result)
        description = str(node.description.value) if node.description else ""
        rulebase.functions[fold(name.text)] = ir.Function(
            name.text, node.kind, parameters, result, description, name.pos
        )

    def _entity(self, entity: ir.Attribute, node: syntax.Entity) -> None:
        if node.parent is None:
            return
        parent = self.vocabulary.find(node.parent.text)
        if not parent or parent.role != ir.ENTITY:
            entities = [other.name for other in self.rulebase.attributes if other.role == ir.ENTITY]
            hint = did_you_mean(node.parent.text, entities, f"Declare it: entity {node.parent.text}")
            raise Fault(node.parent.pos, f"{node.parent.text} is not an entity", hint)
        ancestor = parent.slot
        while ancestor and ancestor != entity.slot:
            ancestor = self.rulebase.attributes[ancestor].parent
        if ancestor:
            raise Fault(node.parent.pos, f"{entity.name} would be inside itself", "Entities form a tree.")
        entity.parent = parent.slot
        entity.labels, entity.entities = (entity.name, parent.name), (entity.slot, parent.slot)

    def type(self, attribute: ir.Attribute, node: syntax.Attribute) -> None:
        if node.labels:
            attribute.labels, attribute.codes = tuple(label.text for label in node.labels), node.codes
            others = [self.rulebase.attributes[self.rulebase.names.get(fold(label), 0)] for label in attribute.labels]
            if any(other.role == ir.ENTITY for other in others):
                attribute.entities = tuple(other.slot if other.role == ir.ENTITY else 0 for other in others)
        slot = attribute.slot
        if attribute.kind.startswith("series of "):
            attribute.item = ir.Attribute(0, attribute.name, attribute.kind.removeprefix("series of "), attribute.pos)
            attribute.kind, attribute = ir.SERIES, attribute.item
            if attribute.kind == ir.ANY_OF or attribute.kind.startswith("series"):
                raise Fault(node.type.pos, "each reading of a series is one value", "Declare a series for each.")
        if node.codes or attribute.kind == ir.CODE:
            self.rulebase.has_codes = True
        words = node.type.values
        if attribute.kind == ir.NUMBER:
            attribute.unit = next((word.value for word in words if isinstance(word.value, str)), "")
            limits = [word.value for word in words if isinstance(word.value, int | float)]
            if limits and limits[0] > limits[1]:
                raise Fault(words[0].pos, "this range is empty", f"Write {words[1].text}..{words[0].text}.")
            attribute.limits = (limits[0], limits[1]) if limits else None
        elif attribute.kind in ir.DATED and words:
            self._period(attribute, words, slot)
        elif words:
            values: dict[ir.Value, None] = {}
            for word in words:
                if (value := constant(word.value, self.vocabulary.spellings, word.pos)) in values:
                    self.faults.append(Fault(word.pos, f"{word.text} is listed twice", "Remove one."))
                values[value] = None
            attribute.values = tuple(values)

    def _period(self, attribute: ir.Attribute, words: tuple[syntax.Word, ...], slot: int) -> None:
        ends = [None if isinstance(word.value, str) else constant(word.value, {}, word.pos) for word in words]
        first, last = (end if isinstance(end, date) else None for end in ends)
        if attribute.kind == ir.DATE and datetime in map(type, ends):
            raise Fault(words[0].pos, "the ends of a date's range have no time of day", "Or declare a datetime.")
        if first and last and is_after(first, last):
            raise Fault(words[0].pos, "this range is empty", f"Write {words[1].text}..{words[0].text}.")
        if not (first and last):
            today = self.vocabulary.attribute(TODAY)
            if today.kind != ir.DATE or today.slot == slot or not slot:
                raise Fault(words[bool(first)].pos, "today cannot be an end of this range", "Write a date.")
            self.rulebase.relative_dates.add(slot)
        attribute.period = first, last

    def _members(self, attribute: ir.Attribute) -> None:
        members = {}
        for value in attribute.values:
            member = self.rulebase.add(attribute.name, ir.YES_NO, attribute.pos)
            member.role, member.parent, member.values = ir.MEMBER, attribute.slot, (value,)
            member.labels, member.entities, member.closed = (attribute.labels, attribute.entities, attribute.closed)
            member.codes, member.endorsed = attribute.codes, attribute.endorsed
            members[value] = member.slot
        attribute.members = members

    def _options(self, attribute: ir.Attribute, options: tuple[syntax.Clause, ...]) -> None:
        seen = set()
        for option in options:
            word = "ask" if option.word == "ask first" and attribute.role != ir.ENTITY else option.word
            if word in seen and word not in ("term", "wordings", "endorsed"):
                self.faults.append(Fault(option.pos, f"{attribute.name} has '{word}' twice", "Keep one."))
            seen.add(word)
            self._try(self._option, attribute, option)
        block = [option for option in options if option.word in _BLOCK_OPTIONS]
        if block or attribute.terms:
            self._try(self._block, attribute, block)

    def _option(self, attribute: ir.Attribute, option: syntax.Clause) -> None:
        word = option.word
        if word in ("ask", "ask first", "help", "means"):
            text = self._wording(attribute, option.values[0])
            if word == "ask first" and attribute.role == ir.ENTITY:
                attribute.ask_any = text
            else:
                setattr(attribute, word.split()[0], text)
                if word == "ask first":
                    attribute.ask_first = True
        elif word == "wordings":
            if not attribute.values:
                message = f"{attribute.name} has no list of values to give wording to"
                raise Fault(option.pos, message, 'For its own wording, write: means "..."')
            for value, wording in zip(option.values[::2], option.values[1::2], strict=True):
                self._try(self._value_wording, attribute, value, wording)
        elif attribute.role == ir.ENTITY:
            raise Fault(option.pos, f"an entity cannot have '{word}'", "It takes ask first, ask, help and means.")
        elif word == "endorsed":
            attribute.endorsed += named(self.vocabulary, option.values)
        elif word == "only if":
            pass  # it is checked with the rules, once all that it may read is declared
        elif attribute.item and word in ("closed", "default"):
            raise Fault(option.pos, f"a series cannot have '{word}'", "A missing reading is unknown.")
        elif word == "every":
            attribute.every = _every(attribute, option)
        elif word == "closed":
            attribute.closed = True
        elif word == "fixed":
            attribute.fixed = True
        elif word == "cost":
            cost = option.values[0].value
            if not isinstance(cost, int | float) or cost < 0:
                raise Fault(option.values[0].pos, "a cost cannot be negative")
            attribute.cost = cost
        elif word == "default":
            if attribute.kind == ir.ANY_OF:
                hint = f"Use closed, or a rule: if ... unless ... then {attribute.name} is VALUE."
                raise Fault(option.pos, "an 'any of' cannot have a default", hint)
            written = option.values[0]
            attribute.default = admit(attribute, written.value, self.vocabulary.spellings, written.pos)
        elif word == "decimals" and (attribute.item or attribute).kind == ir.NUMBER:
            decimals = option.values[0].value
            if type(decimals) is not int or not 0 <= decimals <= MOST_DECIMALS:
                raise Fault(option.values[0].pos, f"decimals takes a whole number from 0 to {MOST_DECIMALS}")
            attribute.decimals = (attribute.item or attribute).decimals = decimals
        elif attribute.kind != ir.NUMBER:
            raise Fault(option.pos, f"only a number can have '{word}', and {attribute.name} is not one")
        elif option.shape:
            name = fold(str(option.values[0].value))
            if name in attribute.terms:
                raise Fault(option.values[0].pos, f"{attribute.name} has the term {name} twice", "Keep one.")
            constant(str(option.values[0].value), self.vocabulary.spellings)
            attribute.terms = {**attribute.terms, name: _UNREAD}
            attribute.terms = {**attribute.terms, name: _shape(option.shape)}

    def _value_wording(self, attribute: ir.Attribute, word: syntax.Word, wording: syntax.Word) -> None:
        """A wording may be typed in place of its value, so it must not be taken for another."""
        value, text = admit(attribute, word.value, self.vocabulary.spellings, word.pos), str(wording.value).strip()
        if value in attribute.wordings:
            raise Fault(word.pos, f"{word.text} has a wording already", "Keep one.")
        if not text:
            raise Fault(wording.pos, f"the wording of {word.text} is empty")
        others = [*attribute.wordings.values(), *(str(other) for other in attribute.values if other != value)]
        if typed_form(text) in map(typed_form, others):
            raise Fault(wording.pos, f"this wording stands for another value of {attribute.name} too", "Reword one.")
        attribute.wordings = {**attribute.wordings, value: text}

    def _wording(self, attribute: ir.Attribute, word: syntax.Word) -> str:
        """A text whose {...} name the attribute's arguments, or the instances that they lie in."""
        names = set(map(fold, attribute.labels))
        for entity in attribute.entities:
            while entity := self.rulebase.attributes[entity].parent:
                names.add(fold(self.rulebase.attributes[entity].name))
        for piece in pieces(str(word.value))[1::2]:
            if fold(piece.strip().lstrip("?")) not in names:
                fillers = f"It may use {listed([f'{{{name}}}' for name in sorted(names)])}. " if names else ""
                message = f"{{{piece}}} is not an argument of {attribute.name}"
                raise Fault(word.pos + max(word.text.find("{" + piece), 0), message, fillers + "For a brace, write {{.")
        return str(word.value)

    def _block(self, attribute: ir.Attribute, options: list[syntax.Clause]) -> None:
        choices = {_BLOCK_OPTIONS[option.word]: fold(option.values[0].text) for option in options}
        written = {_BLOCK_OPTIONS[option.word]: option for option in options}
        if (choice := choices.get("defuzzifier", "centroid")) not in (known := (*DEFUZZIFIERS, *WEIGHTINGS)):
            message = f"defuzzify can be {listed(known)}, but not {choice}"
            raise Fault(written["defuzzifier"].pos, message, did_you_mean(choice, known))
        if choice in WEIGHTINGS:
            attribute.weighting = choice
            for name, implied in ("inference", "product"), ("aggregation", "sum"):
                if choices.get(name, implied) != implied:
                    message = f"{name} {choices[name]} does not go with defuzzify {choice}"
                    raise Fault(written[name].pos, message, "Remove it. Every rule counts by its strength.")
        elif attribute.limits:
            try:
                attribute.output = Output(attribute.limits[0], attribute.limits[1], attribute.terms, **choices)
            except ValueError as error:
                if options:  # otherwise it is only a fault if a rule concludes a term
                    raise Fault(options[-1].pos, str(error)) from None
        elif options:
            raise Fault(options[0].pos, f"{attribute.name} needs a range", "Write: number LOW..HIGH")


_UNREAD = make_shape("rising", (0, 1))  # holds a faulty term's place, so that its uses draw no more errors


def _shape(node: syntax.Reference) -> Shape:
    name = fold(node.name)
    if name not in SHAPES:
        hint = did_you_mean(name, SHAPES, f"The shapes are {listed(SHAPES, 'and')}.")
        raise Fault(node.pos, f"there is no shape {node.name}", hint)
    given = parameters(node)
    try:
        return make_shape(name, given)
    except ValueError as error:
        raise Fault(node.pos, str(error)) from None


def parameters(node: syntax.Reference) -> list[float | tuple[float, ...]]:
    """A shape's or a curve's numbers and points."""
    return [
        tuple(map(_number, part.items)) if isinstance(part, syntax.ListOf) else _number(part)
        for part in node.arguments or ()
    ]


def _number(node: syntax.Node) -> float:
    if isinstance(node, syntax.Word) and isinstance(node.value, int | float):
        return node.value
    raise Fault(node.pos, "only plain numbers can stand here")


def name_clashes(rulebase: ir.RuleBase) -> list[Fault]:
    """A function and an attribute are read in the same way, so they cannot share a name."""
    return [
        Fault(function.pos, f"{function.name} is also an attribute", "Rename one.")
        for name, function in rulebase.functions.items()
        if name in rulebase.names
    ]


def _every(attribute: ir.Attribute, option: syntax.Clause) -> Every:
    if not attribute.item:
        raise Fault(option.pos, f"{attribute.name} is no series, and so has no steps", "Declare it: series of ...")
    if not option.values[1:]:
        return EVERY_READING
    size, unit = option.values[0].value, option.values[1].text.lower().removesuffix("s") + "s"
    if not isinstance(size, int | float) or not 1e-6 <= size <= 1e6 or (unit in ("months", "years") and size % 1):
        hint = "It is from 0.000001 to 1,000,000 of its unit, and months and years are whole."
        raise Fault(option.values[0].pos, "a step cannot be this long", hint)
    return Every(size, unit)
