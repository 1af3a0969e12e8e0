"""The attributes that a text may name, and the checking of a name with its arguments."""

from __future__ import annotations

from typing import TYPE_CHECKING

from educe.calculus.arithmetic import AGGREGATES, FUNCTIONS
from educe.calculus.calendar import UNITS
from educe.language.ir import rulebase as ir
from educe.language.ir.values import Spellings
from educe.language.registry import SIGNATURES
from educe.language.sources import Fault
from educe.names import arguments_counted, did_you_mean, fold, listed

if TYPE_CHECKING:  # a base that comes from the cache needs no syntax tree
    from educe.language.syntax import tree as syntax

MEASURES = ("certainty", "belief", "disbelief", "undecided", "lead")
REPORTS = (
    "conflicts",
    "extensions",
    "advice",
    "asked",
    "said",
    "nogoods",
    "diagnoses",
    "measurements",
    "best-measurement",
)
HYPOTHETICAL_QUERIES = ("explanations", "circumscribed")  # the reports that take a condition
GROUNDS = ("endorsements", "corroborated")  # and those that say what one rests on
# The functions that ask a model, with the type of each answer. One with an aggregate's name is told by its operand.
QUERIES = {function: signature.kind for function, signature in SIGNATURES.items() if function not in AGGREGATES}
BUILT_INS = (*HYPOTHETICAL_QUERIES, *GROUNDS, "last", *AGGREGATES, *FUNCTIONS, *MEASURES, *REPORTS, *QUERIES)
TODAY = "today"


def instance_variable(entity: ir.Attribute) -> ir.Variable:
    """The current instance. It has no `?`, so no variable in a file can be mistaken for it."""
    return ir.Variable(fold(entity.name))


def signature(attribute: ir.Attribute) -> str:
    return f"{attribute.name}({', '.join(attribute.labels)})" if attribute.labels else attribute.name


class Vocabulary:
    """`excused` names may have been declared by text that had an error, so no more is said about them."""

    def __init__(self, rulebase: ir.RuleBase, spellings: Spellings, excused: set[str] | None = None) -> None:
        self.rulebase, self.spellings, self.excused = rulebase, spellings, set() if excused is None else excused
        self.loading = False
        self.faulty: set[str] = set()  # the functions whose faults have been reported

    def find(self, name: str) -> ir.Attribute | None:
        slot = self.rulebase.names.get(name) or self.rulebase.names.get(fold(name))
        if slot:
            return self.rulebase.attributes[slot]
        if self.loading and fold(name) == TODAY:
            today = self.rulebase.add(TODAY, ir.DATE, 0)
            self.rulebase.names[TODAY] = today.slot
            return today
        return None

    def function(self, node: syntax.Reference) -> ir.Function | None:
        """The host's function that this calls. It hides a built-in one only at the same number of arguments."""
        found = None if node.arguments is None else self.rulebase.functions.get(fold(node.name))
        hidden = found and fold(node.name) in BUILT_INS and len(node.arguments or ()) != len(found.parameters)
        return None if hidden else found

    def definition(self, node: syntax.Reference) -> ir.Definition | None:
        """The base's own function that this calls, on the same terms."""
        found = None if node.arguments is None else self.rulebase.definitions.get(fold(node.name))
        hidden = found and fold(node.name) in BUILT_INS and len(node.arguments or ()) != len(found.parameters)
        return None if hidden else found

    def attribute(self, name: str, pos: int = 0, advice: str = "") -> ir.Attribute:
        if attribute := self.find(name):
            return attribute
        if fold(name) in self.excused:
            raise Fault(pos, "")
        if function := self.rulebase.functions.get(fold(name)):
            raise Fault(pos, f"the {function.title} is no attribute", f"Call it, as in {function.name}(...).")
        if defined := self.rulebase.definitions.get(fold(name)):
            message = f"{defined.name} is a function, and no attribute, since its define does not bind its parameters"
            raise Fault(pos, message, f"Call it with values for {', '.join(defined.parameters)}.")
        if fold(name) in self.rulebase.models:
            source = self.rulebase.attributes[self.rulebase.models[fold(name)]].source
            functions = source.family.functions if source else ["probability"]
            example = "probability" if "probability" in functions else next(iter(functions))
            raise Fault(pos, f"{name} is a model, and no attribute", f"Ask it something, as in {example}(...).")
        module, _, last = name.rpartition(".")
        if module and fold(module) not in self.rulebase.modules:
            raise self.no_module(module, last, pos)
        if module and self.find(last):
            raise Fault(pos, f"{module} concludes no {last}", f"An input is shared, so write it as {last}.")
        raise Fault(pos, f"nothing declares or concludes {name}", self._suggest(name, advice))

    def read(self, node: syntax.Reference, advice: str = "") -> ir.Attribute:
        """The attribute that a condition or an expression names. Only brackets suggest that a function was meant."""
        if found := self.find(node.name):
            return found
        function = "" if node.arguments is None else did_you_mean(node.name, BUILT_INS)
        return self.attribute(node.name, node.pos, advice or function)

    def is_model(self, name: str) -> bool:
        return fold(name) in self.rulebase.models or fold(name) in self.excused

    def no_module(self, name: str, inner: str, pos: int) -> Fault:
        if spaced := self._subtraction(f"{name}.{inner}"):
            return Fault(pos, f"nothing declares or concludes {name}.{inner}", spaced)
        known = [*(module.name for module in self.rulebase.modules.values()), *self.rulebase.models]
        hint = did_you_mean(name, known, f'To name a module, write: include "FILE" as {name}')
        return Fault(pos, f"there is no module or model {name}", hint)

    def _suggest(self, name: str, advice: str) -> str:
        if inside := [full for module in self.rulebase.modules.values() if self.find(full := f"{module.name}.{name}")]:
            return f"Did you mean {listed(inside)}?"
        if spaced := self._subtraction(name):
            return spaced
        if (unit := name.lstrip("0123456789")) != name and fold(unit).removesuffix("s") + "s" in UNITS:
            return f"An amount of time needs a space: {name.removesuffix(unit)} {unit}"
        known = [self.rulebase.attributes[slot].name for slot in self.rulebase.names.values()]
        known += [function.name for function in self.rulebase.functions.values()]
        known += [function.name for function in self.rulebase.definitions.values()]
        declare = f'Declare it, for example: attribute {name}: yes/no ask "...?"' if self.loading else ""
        return did_you_mean(name, known) or advice or self._other_use(name) or declare

    def _subtraction(self, name: str) -> str:
        """The advice for a name that is really attributes and numbers with minus signs between them."""
        pieces = name.split("-")
        fits = len(pieces) > 1 and all(piece.replace(".", "", 1).isdigit() or self.find(piece) for piece in pieces)
        return f"Subtraction needs spaces: {' - '.join(pieces)}" if fits else ""

    def _other_use(self, name: str) -> str:
        attributes = map(self.rulebase.attributes.__getitem__, self.rulebase.names.values())
        if owners := [each.name for each in attributes if each.declared and fold(name) in each.values]:
            return f"It is a value. Did you mean {listed([f'{owner} is {name}' for owner in owners])}?"
        brackets = "()" if fold(name) in REPORTS else "(...)"
        return f"The function of that name is written {name}{brackets}." if fold(name) in BUILT_INS else ""

    def fits(self, attribute: ir.Attribute, reference: syntax.Reference) -> bool:
        return len(reference.arguments or ()) == len(attribute.labels)

    def check_arity(self, attribute: ir.Attribute, reference: syntax.Reference) -> None:
        if self.fits(attribute, reference):
            return
        if not attribute.declared and fold(attribute.name) in self.excused:
            raise Fault(reference.pos, "")
        wanted, written = len(attribute.labels), len(reference.arguments or ())
        origin = "" if attribute.declared else f", as at {self.rulebase.sources.place(attribute.pos)}"
        message = f"{attribute.name} takes {arguments_counted(wanted)}, and has {written or 'none'} here"
        raise Fault(reference.pos, message, f"Write {signature(attribute)}{origin}.")
