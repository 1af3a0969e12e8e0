"""Translates a model's inputs, decisions and knowledge models, and the boxed expressions in them."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from graphlib import CycleError, TopologicalSorter

from educe.calculus.arithmetic import FUNCTIONS
from educe.importers.dmn import functions
from educe.importers.dmn import values as v
from educe.importers.dmn.attributes import bind, declare, define
from educe.importers.dmn.draft import Draft, NeedsAttribute, Place, asking, comment, legal_name
from educe.importers.dmn.expressions import Expression, Scope
from educe.importers.dmn.feel import Names, Source, spaced
from educe.importers.dmn.items import Items, name_of, text_of
from educe.importers.dmn.operations import Operations
from educe.importers.dmn.tables import Table
from educe.importers.dmn.values import Function, Item, Refusal, Target, Thing, Unusable, Value
from educe.language.markup import Element
from educe.language.sources import MAX_ERRORS, Fault
from educe.language.spans import unsupported, within_limit
from educe.names import fold, listed

MAX_CALLS = 20_000
MAX_CALL_DEPTH = 40

_BUILT_IN = {*FUNCTIONS, *functions.AGGREGATES}
_REFUSED = {
    "list": "a list",
    "relation": "a relation, which is a list",
    "filter": "a filter on a list",
    "for": "a `for` loop",
    "some": "a loop with `some`",
    "every": "a loop with `every`",
}
_LOGIC = ("literalexpression", "decisiontable", "invocation", "context", "conditional", "functiondefinition", *_REFUSED)


def _logic(element: Element) -> Element | None:
    found = [child for child in element.children if child.tag in _LOGIC]
    if len(found) > 1:
        raise Fault(found[1].at, f"<{element.written}> has a second expression")
    return found[0] if found else None


def _is_blank(logic: Element | None) -> bool:
    return not logic or (logic.tag == "literalexpression" and not Source(logic).text)


def _variable(element: Element) -> str:
    """What expressions call it."""
    return name_of(element.optional("variable") or element) or name_of(element) or element.attributes.get("id", "")


def _within(element: Element) -> Iterator[Element]:
    for child in element.children:
        if child.tag not in ("dmndi", "extensionelements"):
            yield child
            yield from _within(child)


def _references(element: Element, tag: str) -> list[str]:
    """The ids that its requirements point at."""
    pointers = [each for part in element.children if part.tag.endswith("requirement") for each in part.all(tag)]
    return [each.attributes.get("href", "").rpartition("#")[2] for each in pointers]


def _sole_output(decision: Element) -> str:
    """Camunda's decisions read a table's outputs by their own names."""
    table = decision.optional("decisiontable")
    return name_of(table.all("output")[0]) if table and len(table.all("output")) == 1 else ""


class Model:
    """One pass over a model."""

    def __init__(self, root: Element, draft: Draft) -> None:
        self._root, self.draft = root, draft
        self._items = Items(root)
        self._by_id = {each.attributes.get("id"): each for each in root.children}
        self._decisions = root.all("decision")
        # In Camunda's models, input data may be only drawn. The inputs are then the names that expressions read.
        drawn = any("camunda" in text for text in root.attributes.values())
        self._declared = [each for each in root.all("inputdata") if each.optional("variable") or not drawn]
        self._drawn = draft.takes_any_name = drawn or not self._declared
        names = [each.attributes.get("name", "") for each in _within(root)]
        names += [*functions.NAMES, *(each.attributes.get("id", "") for each in self._decisions)]
        self._things: dict[str, Thing] = {}
        self._scope = Scope(draft, Names(names), ChainMap(self._things))
        self._calling: list[int] = []
        self._calls = 0
        self._invoked: set[int] = set()
        self.inputs: dict[str, Thing] = {}
        self.results: dict[str, Thing] = {}
        self.goals: list[Thing] = []
        self.faults: list[Fault] = []

    def translate(self) -> None:
        root, draft = self._root, self.draft
        if not self._decisions:
            raise Fault(root.at, "this model has no decisions")
        if "feel" not in (language := root.attributes.get("expressionlanguage", "feel")).lower():
            raise unsupported(root.at, f"a model whose expressions are in {language}", "Write them in FEEL.")
        self._name([*self._declared, *self._decisions])
        self._functions()
        for element in self._declared:
            with self._noting(element, "the input"):
                self._share(element, self._input(self._target(element)), self.inputs)
        for name in draft.findings.free:
            with self._noting(root, "the model"):
                self._things[name] = self.inputs[name] = self._input(Target((name,)))
        needed: set[int] = set()
        for element in self._ordered(needed):
            with self._noting(element, "the decision"):
                self._decide(element)
        self.goals = [self.results.get(_variable(each), {}) for each in self._decisions if each.at not in needed]
        for element in root.all("businessknowledgemodel"):
            if element.at not in self._invoked:
                draft.write("", *comment(f"The knowledge model {_variable(element)} is left out: no decision uses it."))

    def _name(self, elements: list[Element]) -> None:
        seen = set()
        for element in elements:
            if (name := _variable(element)) in seen:
                raise Fault(element.at, f"two of the model's inputs and decisions are called {name}")
            seen.add(name)
            self.draft.reserve((name,))
        for element in self._decisions:
            self._things[_variable(element)] = Unusable("", element.at)

    def _functions(self) -> None:
        for element in self._root.all("import"):
            self._things[name_of(element)] = Unusable(f"a part of the imported model {name_of(element)}")
        for element in self._root.all("decisionservice"):
            self._things.setdefault(
                _variable(element), Unusable(f"a call of the decision service {_variable(element)}")
            )
        for element in self._root.all("businessknowledgemodel"):
            name, logic = _variable(element), element.optional("encapsulatedlogic")
            unusable = Unusable(f"the knowledge model {name}, which has no logic")
            self._things[name] = self._function(name, logic, self._scope, element) if logic else unusable

    def _ordered(self, needed: set[int]) -> list[Element]:
        """Each after those that it requires, which are added to `needed`."""
        places = {each.at: each for each in self._decisions}
        graph = {}
        for element in self._decisions:
            required = [self._by_id.get(each) for each in _references(element, "requireddecision")]
            graph[element.at] = [each.at for each in required if each and each.at in places]
            graph[element.at] += sorted(self.draft.findings.requirements.get(element.at, ()))
            needed.update(graph[element.at])
        try:
            return [places[at] for at in TopologicalSorter(graph).static_order()]
        except CycleError as error:
            circle = [_variable(places[at]) for at in error.args[1][1:]]
            raise Fault(
                error.args[1][0], f"these decisions need each other in a circle: {listed(circle, 'and')}"
            ) from None

    @contextmanager
    def _noting(self, element: Element, what: str) -> Iterator[None]:
        """Note a fault and carry on, so that one run reports them all."""
        self.draft.place = place = Place(element.at, f"{what} {name_of(element) or _variable(element)}")
        self._calling.clear()
        try:
            with _placed(element, f"in {place.what}"):
                yield
        except Fault as fault:
            if not fault.message and not self.faults:
                fault = unsupported(element.at, f"{place.what}, which reads a decision before it is made")
            if fault.message and len(self.faults) < MAX_ERRORS:
                self.faults.append(fault)
            for name in self._aliases(element):
                self._things[name] = Unusable("")

    def _aliases(self, element: Element) -> list[str]:
        more = [element.attributes.get("id", ""), _sole_output(element)] if self._drawn else []
        return [_variable(element), *(name for name in more if name and name not in self.inputs)]

    def _share(self, element: Element, thing: Thing, among: dict[str, Thing]) -> None:
        among[_variable(element)] = among[name_of(element)] = thing
        self._things |= dict.fromkeys(self._aliases(element), thing)
        if self._drawn and isinstance(thing, dict):
            self._things |= {name: each for name, each in thing.items() if name not in self.inputs}

    def _target(self, element: Element) -> Target:
        item = self._items.of(element.optional("variable"))
        label = spaced(element.attributes.get("label", "")) or name_of(element)
        item = item._replace(label=label, description=text_of(element, "description") or item.description)
        return Target((_variable(element),), item, text_of(element, "description"), self._authority(element))

    def _authority(self, element: Element) -> str:
        sources = map(self._by_id.get, _references(element, "requiredauthority"))
        return "; ".join(name_of(each) for each in sources if each)

    def _input(self, target: Target, question: str = "") -> Thing:
        item, findings, name = target.item, self.draft.findings, ".".join(target.path)
        if item.listed or item.kind not in (*v.KINDS, v.UNTYPED):
            what = "is a list" if item.listed else f"has the type {item.kind}"
            self.draft.write(*comment(f"The input {name} is left out: it {what}, and no decision reads it."))
            return Unusable(f"the input {name}, which {what}")
        if item.members is not None:
            return {member: self._input(target.member(member)) for member in item.members}
        if item.kind == v.UNTYPED and target.path in findings.members:
            found = v.OpenStructure(
                {member: self._input(target.member(member)) for member in findings.members[target.path]}
            )
            found.path = target.path
            return found
        kind = findings.kinds.get(target.path, item.kind)
        attribute = declare(self._scope, target, kind, findings.choices.get(target.path))
        attribute.question, attribute.help = question or asking(attribute.label), item.description
        attribute.label = attribute.label.rstrip("?")
        return attribute.value

    def _decide(self, element: Element) -> None:
        target, question, logic = self._target(element), text_of(element, "question"), _logic(element)
        self.draft.write("", *comment(f"{name_of(element)}: {question}" if question else name_of(element)))
        if not logic:
            # A person makes this decision, so the interview asks for it.
            self._share(element, self._input(target, question), self.inputs)
        else:
            if logic.tag != "decisiontable":
                self.draft.write(*comment(target.description))
            found = define(self._scope, target, self._boxed(logic, self._scope, target))
            self._share(element, found, self.results)

    def _boxed(self, element: Element | None, scope: Scope, target: Target) -> Thing:
        if not element:
            return v.NOTHING
        with _placed(element):
            match element.tag:
                case "literalexpression":
                    with Expression(element, scope, target) as expression:
                        return expression.whole()
                case "decisiontable":
                    return Table(element, scope, target, self._items).translate()
                case "context":
                    return self._context(element, scope, target)
                case "invocation":
                    return self._invocation(element, scope, target)
                case "conditional":
                    parts = (
                        self._boxed(_logic(element.one(tag)), scope, target.part(tag)) for tag in ("if", "then", "else")
                    )
                    return Operations(self.draft, target).choice(*parts)
                case "functiondefinition":
                    return self._function(target.path[-1], element, scope, element)
            raise Refusal(_REFUSED[element.tag])

    def _context(self, element: Element, scope: Scope, target: Target) -> Thing:
        entries: dict[str, Thing] = {}
        scope = scope.extended(entries)
        variables = [(entry, entry.optional("variable")) for entry in element.all("contextentry")]
        variables = [(entry, variable) for entry, variable in variables if variable or not _is_blank(_logic(entry))]
        is_structure = all(variable and name_of(variable) for _, variable in variables)
        for entry, variable in variables:
            if not variable or not name_of(variable):  # the result, for which the others were steps
                return self._boxed(_logic(entry), scope, target)
            part = (target.member if is_structure else target.part)(name_of(variable))
            if part.item == Item():
                part = part._replace(item=self._typed(variable))
            entries[name_of(variable)] = bind(scope, part, v.bounded(self._boxed(_logic(entry), scope, part)))
        return v.bounded(entries)

    def _typed(self, element: Element) -> Item:
        """The type of a parameter or an entry, which may be a duration or a function, as far as it can be checked."""
        item = self._items.of(element)
        return item if item.kind in (*v.KINDS, v.UNTYPED) else Item()

    def _invocation(self, element: Element, scope: Scope, target: Target) -> Thing:
        if not (callee := _logic(element)):
            raise Fault(element.at, "the invocation names no function")
        function = self._boxed(callee, scope, target)
        if not isinstance(function, Function):
            raise Refusal(function.what if isinstance(function, Unusable) else "an invocation of what is no function")
        arguments = {}
        for binding in element.all("binding"):
            name = name_of(binding.one("parameter"))
            arguments[name] = self._boxed(_logic(binding), scope, target.part(name))
        return function.call(arguments, target)

    def _function(self, name: str, logic: Element, scope: Scope, owner: Element) -> Thing:
        kinds = [kind for key, kind in logic.attributes.items() if key.rpartition(":")[2] == "kind"]
        if kinds and kinds[0][:1].upper() != "F":
            return Unusable(f"{name}, which is a function in {kinds[0]}")
        parameters = {name_of(each): self._typed(each) for each in logic.all("formalparameter")}
        return Function(tuple(parameters), partial(self._call, name, logic, parameters, scope, owner))

    def _call(
        self,
        name: str,
        logic: Element,
        parameters: dict[str, Item],
        scope: Scope,
        owner: Element,
        arguments: dict[str, Thing],
        target: Target,
    ) -> Thing:
        """A formula of numbers or dates becomes a function. Anything else is written out for each of its calls."""
        for stray in sorted(arguments.keys() - parameters.keys()):
            raise Refusal(f"a call with the parameter {stray}, which {name} does not have")
        if logic.at in self._calling:
            raise Refusal(f"{name}, which calls itself")
        self._calls += 1
        within_limit(len(self._calling) + 1, MAX_CALL_DEPTH, "levels of nesting in calls", logic.at)
        within_limit(self._calls, MAX_CALLS, "calls of knowledge models", logic.at)
        self._invoked.add(owner.at)
        self._calling.append(logic.at)
        arguments = {each: arguments.get(each, v.NOTHING) for each in parameters}
        try:
            with _placed(logic, f"in {name}"):
                if (body := _logic(logic)) and body.tag == "literalexpression":
                    with suppress(NeedsAttribute):
                        return self._formula(name, body, parameters, scope, arguments)
                bound = {
                    each: bind(scope, target.part(each, item), arguments[each]) for each, item in parameters.items()
                }
                described = text_of(owner, "description") or target.description or name
                target = target._replace(description=described, source=self._authority(owner) or target.source)
                return self._boxed(body, scope.extended(bound), target)
        finally:
            self._calling.pop()

    def _formula(
        self, name: str, body: Element, parameters: dict[str, Item], scope: Scope, arguments: dict[str, Thing]
    ) -> Value:
        operands, variables = [], {}
        for parameter, item in parameters.items():
            value = arguments[parameter]
            if not isinstance(value, Value) or value.kind not in (v.NUMBER, v.DATE, v.DATETIME) or value.listed:
                raise NeedsAttribute
            variable = f"?{legal_name(parameter)}"
            operands.append(value)
            variables[parameter] = Value(variable, value.kind, needs=(variable,))
            if item.allowed or item.kind not in (value.kind, v.UNTYPED):
                raise NeedsAttribute
        if not operands or len({fold(each.text) for each in variables.values()}) < len(operands):
            raise NeedsAttribute
        sealed, self.draft.sealed = self.draft.sealed, True
        try:
            found = self._boxed(body, scope.extended(dict(variables)), Target((name,)))
        finally:
            self.draft.sealed = sealed
        if not isinstance(found, Value) or found.kind not in (v.NUMBER, v.DATE, v.DATETIME) or found.listed:
            raise NeedsAttribute
        definition = f"({', '.join(each.text for each in variables.values())}) = {found.text}"
        # Under a built-in function's name, it would take that one's calls.
        own = f"{name} formula" if fold(legal_name(name)) in _BUILT_IN else name
        return v.applied(
            self.draft.function((body.at, definition), own, definition), found.kind, *operands, may_fail=True
        )


@contextmanager
def _placed(element: Element, where: str = "") -> Iterator[None]:
    """Gives a refusal the element's place, and adds to a fault what holds it."""
    try:
        try:
            yield
        except Refusal as refusal:
            raise refusal.at(element.at) from None
        except RecursionError:
            raise Fault(element.at, "its calls, types and expressions have too many levels of nesting") from None
    except Fault as fault:
        fault.message += f", {where}" * bool(where and fault.message)
        raise
