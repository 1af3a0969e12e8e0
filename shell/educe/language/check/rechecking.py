"""Gives a rule the clauses that it had at the last load, if neither it nor anything that it could name has changed.

Only `check_rule` is spared. Every other pass runs on the whole base, as at a first load.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Hashable
from typing import Any, NamedTuple

from educe.language.check.resolver import Resolver
from educe.language.check.rules import check_rule
from educe.language.ir import rulebase as ir
from educe.language.ir.values import Spellings
from educe.language.ir.vocabulary import TODAY, Vocabulary
from educe.language.recent import Recent
from educe.language.syntax import tree as syntax
from educe.language.trees import new

# A rule's clauses; the spellings that it noted; and the slot of `today`, which is made where it is first read.
_Checked = tuple[list[ir.Clause], list[tuple[str, str]], int | None]


class _Version(NamedTuple):
    vocabulary: bytes
    rules: dict[str, _Checked]  # by their text


_recent = Recent[_Version]()


class RuleChecker:
    """It is made once all is declared."""

    def __init__(self, key: Hashable, vocabulary: Vocabulary, ends: dict[int, int]) -> None:
        self._key, self._vocabulary, self._rulebase = key, vocabulary, vocabulary.rulebase
        self._text = "\n".join(self._rulebase.sources.texts)  # in which a position is an index
        bodies = [self._text[each.pos : ends[each.pos]] for each in self._rulebase.definitions.values()]
        self._version = _Version(_fingerprint(vocabulary, bodies), {})
        last = _recent.take(key)
        self._last = last.rules if last and last.vocabulary == self._version.vocabulary else {}

    def reuse(self, rule: ir.Rule) -> list[ir.Clause] | None:
        text = self._text[rule.pos : rule.end]
        if not (checked := self._last.pop(text, None)) or checked[2] != self._rulebase.names.get(TODAY):
            return None
        for folded, written in checked[1]:
            self._vocabulary.spellings.setdefault(folded, written)
        clauses = [new(ir.Clause, (rule, *clause[1:])) for clause in checked[0]]
        self._version.rules[text] = clauses, checked[1], checked[2]
        return clauses

    def check(self, resolver: Resolver, rule: ir.Rule, node: syntax.Rule) -> list[ir.Clause]:
        vocabulary = self._vocabulary
        vocabulary.spellings = noted = _Noted(vocabulary.spellings)
        try:
            clauses = check_rule(resolver, rule, node)
        finally:
            vocabulary.spellings = noted.spellings
        # To conclude a fuzzy term is to give its attribute an `output`.
        if clauses and not resolver.looks_outside and not any(clause.term for clause in clauses):
            self._version.rules[self._text[rule.pos : rule.end]] = clauses, noted.pairs, self._rulebase.names.get(TODAY)
        return clauses

    def keep(self) -> None:
        _recent.keep(self._key, self._version, len(self._text))


class _Noted:
    __slots__ = ("pairs", "spellings")

    def __init__(self, spellings: Spellings) -> None:
        self.spellings, self.pairs = spellings, list[tuple[str, str]]()

    def get(self, folded: str, otherwise: str, /) -> str:
        return self.spellings.get(folded, otherwise)

    def setdefault(self, folded: str, written: str, /) -> str:
        self.pairs.append((folded, written))
        return self.spellings.setdefault(folded, written)


class _Placeless(pickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        return (tuple, ([_state(thing)],)) if type(thing) is ir.Attribute else NotImplemented


def _state(attribute: ir.Attribute) -> dict[str, Any]:
    return vars(attribute) | {"pos": 0, "source": None}


def _fingerprint(vocabulary: Vocabulary, bodies: list[str]) -> bytes:
    """All that a rule is checked against, less its places. A pickle tells 1 from 1.0, and a text from a name."""
    base, data = vocabulary.rulebase, io.BytesIO()
    functions = {name: len(each.parameters) for name, each in base.functions.items()}
    declared = base.names, base.models, functions, list(base.endorsements), base.has_codes, base.relative_dates
    pickler = _Placeless(data, pickle.HIGHEST_PROTOCOL)
    pickler.fast = True  # or it would also tell which equal objects are one
    pickler.dump((list(map(_state, base.attributes)), declared, bodies, sorted(vocabulary.faulty)))
    return data.getvalue()
