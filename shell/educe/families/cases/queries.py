"""Checks the functions that ask about past cases."""

from __future__ import annotations

from typing import cast

from educe.families.cases import FAMILY
from educe.families.cases.source import CaseSource
from educe.families.protocol import Question, models_of
from educe.language.check.resolver import Resolver
from educe.language.check.types import Typed
from educe.language.ir import rulebase as ir
from educe.language.ir.texts import as_text
from educe.language.ir.values import admit
from educe.language.registry import OWNERS
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import did_you_mean

_FORMS = {"similarity": "{}, CASE", "nearest": "{}", "precedent": "{} is OUTCOME"}


def check(
    checker: Resolver, model: ir.Attribute | None, function: str, operands: tuple[syntax.Node, ...], pos: int
) -> Typed:
    libraries = models_of(checker.vocabulary.rulebase, FAMILY)
    if model and function not in FAMILY.functions:
        raise Fault(pos, f"{function} is for {OWNERS[function].noun}, and {model.name} is a file of past cases")
    if not libraries:
        hint = 'Write: cases NAME from "FILE" given FINDING, ... then OUTCOME'
        raise Fault(pos, f"{function} needs past cases, and none are declared", hint)
    form = f"Write {function}({_FORMS[function].format((model or next(iter(libraries.values()))).name)})."
    if not model:
        raise Fault(pos, f"{function} must begin with the name of some past cases", form)
    source = cast(CaseSource, model.source)

    def query(bracketed: str, *given: ir.Expression) -> Typed:
        question = Question(function, (), bracketed, of_value=function == "precedent")
        return Typed(ir.Query(ir.Read(model.slot, ()), question, given), FAMILY.functions[function].kind)

    match function, operands:
        case "nearest", (syntax.Reference(_, None),):
            return query("{model}")
        case "similarity", (syntax.Reference(_, None), case):
            return query("{model}, {0}", _case(checker, source, case))
        case "precedent", (syntax.Is(syntax.Reference(_, None), syntax.Wording(False, (), value)),):
            if isinstance(value, syntax.Variable):
                return query("{model} is {0}", checker.variable(value))
            outcome = admit(source.library.outcome.attribute, value.value, checker.vocabulary.spellings, value.pos)
            return query("{model} is {0}", ir.Constant(outcome))
    raise Fault(pos, f"{function} cannot take this", form)


def _case(checker: Resolver, source: CaseSource, node: syntax.Node) -> ir.Expression:
    """A case's name or number, or else an expression that gives one."""
    if isinstance(node, syntax.Reference) and node.arguments is None and not checker.vocabulary.find(node.name):
        node = node.word
    if not isinstance(node, syntax.Word):
        return checker.expression(node).expression
    name = as_text(node.value) if isinstance(node.value, str) else node.value
    hidden = checker.vocabulary.rulebase.privacy and not source.is_public  # a client may not learn which there are
    if not hidden and source.library.find(name) is None:
        hint = did_you_mean(node.text, (source.library.names or [])[:1000])
        raise Fault(node.pos, f"{source.path.name} has no solved case {node.text}", hint)
    return ir.Constant(name)
