"""Checks the functions that ask for the causes' covers."""

from __future__ import annotations

from educe.families.causes import FAMILY
from educe.families.protocol import Question
from educe.language.check.resolver import Resolver
from educe.language.check.types import Typed
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import did_you_mean, fold

MODEL = "the causes"  # its key among the models, which no name can clash with
CANDIDATES = "Only a cause that has a prior, or that nothing explains, is abduced."


def query(slot: int, function: str, *operands: ir.Expression, subject: tuple[str, ...] = ()) -> ir.Query:
    question = Question(function, subject, "{0}" * len(operands), of_value=bool(operands))
    return ir.Query(ir.Read(slot, ()), question, operands)


def check(checker: Resolver, model: None, function: str, operands: tuple[syntax.Node, ...], pos: int) -> Typed:
    rulebase = checker.vocabulary.rulebase
    if MODEL not in rulebase.models:
        raise Fault(pos, f"{function} needs causes, and none is declared", "Write: cause NAME explains EFFECT, ...")
    attribute, kind = rulebase.attributes[rulebase.models[MODEL]], FAMILY.functions[function].kind
    match function, operands:
        case "abduced", (syntax.Variable() as variable,):
            return Typed(query(attribute.slot, function, checker.variable(variable)), kind)
        case "abduced", (syntax.Reference(name, None, at) | syntax.Word(str() as name, _, at),):
            if fold(name) not in attribute.values:
                if checker.vocabulary.find(name):
                    raise Fault(at, f"{name} is not a candidate cause", CANDIDATES)
                message = "" if fold(name) in checker.vocabulary.excused else f"{name} is not a cause"
                raise Fault(at, message, did_you_mean(name, list(map(str, attribute.values))))
            return Typed(query(attribute.slot, function, ir.Constant(fold(name))), kind)
        case _, () if function != "abduced":
            return Typed(query(attribute.slot, function), kind)
    raise Fault(pos, f"{function} cannot take this", f"Write {function}({'CAUSE' * (function == 'abduced')}).")
