"""What the API does with a consultation's past cases."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from educe.errors import Error
from educe.families.cases import FAMILY
from educe.families.protocol import Consulted, models_of
from educe.language.ir import rulebase as ir
from educe.language.ir.values import admit
from educe.language.sources import Fault
from educe.names import did_you_mean, fold, listed
from educe.reading.values import declared

if TYPE_CHECKING:
    from educe.families.cases.source import CaseSituation

Retained = dict[tuple[Path, tuple[Any, ...]], str | int]  # each case's name, by its file and its findings


def names(rulebase: ir.RuleBase) -> list[str]:
    return [model.name for model in models_of(rulebase, FAMILY).values()]


def _named(attribute: ir.Attribute, outcome: Any) -> Any:
    """A listed value may be given as a file would have it, or in the words that the results show it in."""
    if not isinstance(outcome, str):
        return outcome
    worded = [value for value, wording in attribute.wordings.items() if fold(wording) == fold(outcome.strip())]
    return declared(attribute, outcome) or (worded[0] if len(worded) == 1 else outcome)


def retain(case: Consulted, name: str, outcome: Any, earlier: Retained) -> str | int:
    """`earlier` holds what this consultation has retained, and gains this case."""
    from educe.families.cases import retaining

    rulebase, known = case.rulebase, names(case.rulebase)
    if rulebase.privacy:
        raise Error("on this server, a client cannot add a case")
    if not (model := models_of(rulebase, FAMILY).get(fold(name))):
        hint = did_you_mean(name, known, f"It has {listed(known, 'and')}." if known else "It declares none.")
        raise Error(f"the knowledge base has no past cases named {name}. {hint}")
    situation: CaseSituation = case.value(model.slot, ())
    if situation.source.path.resolve().is_relative_to(Path(import_module("educe.kb").__path__[0]).resolve()):
        raise Error("this example is part of educe, and an upgrade would lose the case. Copy it and its folder first")
    if situation.in_doubt:
        raise Error("a finding is in conflict or undecided, so this case cannot be retained. Settle that first")
    if all(value is None for value in situation.values):
        raise Error("no finding is known, so there is no case to retain")
    if (key := (situation.source.path, tuple(situation.values))) in earlier:
        advice = f"To change its outcome, edit {key[0]}. For another case, start a new consultation"
        raise Error(f"this case is retained already, as case {earlier[key]}. {advice}")
    attribute, spellings = situation.library.outcome.attribute, dict[str, str]()
    if outcome is None or (isinstance(outcome, str) and not outcome.strip()):
        raise Error(f"a case is retained with its {attribute.name}, and none was given")
    try:
        value = admit(attribute, _named(attribute, outcome), spellings)
    except Fault as fault:
        raise Error(f"{fault.message}. {fault.suggestion}".strip()) from None
    for each in (*situation.values, value):
        words: Sequence[Any] = each if type(each) is tuple else [each] * (type(each) is str)
        for word in words:
            spellings[word] = case.spellings.get(word, spellings.get(word, word))
    earlier[key] = retaining.retain(rulebase, situation.source, [*situation.values, value], spellings)
    return earlier[key]
