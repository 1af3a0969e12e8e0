"""A file that is included under a name, and what a name means inside it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from educe.names import fold

if TYPE_CHECKING:
    from educe.language.ir.rulebase import Condition, Goal

ATTRIBUTE, RULE, MODEL = "attribute", "rule", "model"  # each kind has names of its own


class Module:
    """One inside another has a dotted name."""

    def __init__(self, name: str, parent: Module | None, pos: int) -> None:
        self.name, self.parent, self.pos = name, parent, pos
        self.own: dict[tuple[str, str], int] = {}  # by kind and folded name, with its number of arguments
        self.inner: set[str] = set()  # the folded names under which it includes others
        # What its own tests consult for.
        self.goals: list[Goal] = []
        self.best_first: list[list[Goal]] = []
        self.until: list[Condition] = []
        self.advice: set[int] = set()  # where each is written

    def outwards(self) -> Iterator[Module]:
        module: Module | None = self
        while module:
            yield module
            module = module.parent


def owner(module: Module | None, kind: str, name: str) -> Module | None:
    """The innermost module that has this name as its own. With none, the name is shared."""
    first, dot, _ = name.partition(".")
    for each in module.outwards() if module else ():
        if fold(first) in each.inner if dot else (kind, fold(name)) in each.own:
            return each
    return None


def full_name(module: Module | None, kind: str, name: str) -> str:
    """The name by which the whole knowledge base knows what is written inside a module."""
    found = owner(module, kind, name)
    return f"{found.name}.{name}" if found else name


def inner_module(modules: Mapping[str, Module], module: Module | None, name: str) -> Module | None:
    """The module that a name before a dot stands for, if any."""
    return modules.get(fold(full_name(module, ATTRIBUTE, f"{name}.")[:-1]))
