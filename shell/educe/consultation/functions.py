"""Matches a program's functions to those that a knowledge base declares, and has them asked anew."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from educe.consultation.case import Case
from educe.errors import Error, LoadError, as_text, brief
from educe.language.ir import rulebase as ir
from educe.names import arguments_counted, did_you_mean, fold, nearest


def supply(rulebase: ir.RuleBase, functions: Any, partial: bool) -> dict[str, Callable[..., Any]]:
    """The functions by their declared names. Raises LoadError at each declaration that is not met."""
    if not isinstance(functions, Mapping) or not all(isinstance(name, str) for name in functions):
        raise Error("functions come in a dict, by name")
    offered = {fold(name): function for name, function in functions.items()}
    spare = [name for name in functions if fold(name) not in rulebase.functions]
    faults = []
    for name, declared in rulebase.functions.items():
        if name in offered:
            if misfit := _misfit(offered[name], len(declared.parameters)):
                faults.append((declared.pos, f"what is supplied for {declared.name} {misfit}", ""))
        elif not partial:
            hint = f'Only a Python program can: educe.load(path, functions={{"{declared.name}": ...}})'
            match = nearest(declared.name, spare)
            hint = f"Is {match} meant for it? Give both one name." if match else hint
            faults.append((declared.pos, f"nothing supplies the {declared.title}", hint))
    if faults:
        raise LoadError(rulebase.sources.diagnostic(*fault) for fault in faults)
    return {declared.name: offered[name] for name, declared in rulebase.functions.items() if name in offered}


def refresh(case: Case, name: Any, of: Any) -> None:
    functions, host = case.base.rulebase.functions, case.engine.store.host
    if name is None:
        if of is not None:
            raise Error("say which evidence source these arguments are for")
        if functions:
            case.refresh({function.name for function in functions.values()})
        return
    function = functions.get(fold(as_text(name)))
    if function is None:
        hint = did_you_mean(name, [each.name for each in functions.values()])
        raise Error(f"there is no function or evidence source {name}. {hint}".rstrip())
    arguments = None
    if of is not None:
        operands = of if isinstance(of, tuple) else (of,)
        if len(operands) != len(function.parameters) or (arguments := host.arguments(function, operands)) is None:
            raise Error(f"{brief(of)} does not fit the arguments of {function.name}")
    case.refresh({function.name}, arguments)


def _misfit(function: Any, arity: int) -> str:
    if not callable(function):
        return "cannot be called"
    if inspect.iscoroutinefunction(function):
        return "is async, and a plain function is needed"
    try:
        inspect.signature(function).bind(*range(arity))
    except TypeError:
        return f"cannot be called with {arguments_counted(arity)}"
    except ValueError:  # some built-in functions do not tell their signatures
        pass
    return ""
