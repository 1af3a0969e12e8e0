"""Words something about instances, once for each set of names that they have."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator

import numpy as np

from educe.batch.cells import Array
from educe.batch.evaluator import distinct_rows
from educe.batch.scopes import Scope
from educe.consultation.case import Case
from educe.explain.wording import Bound, Words
from educe.language.sources import Fault


def worded(
    scope: Scope, words: Words, word: Callable[[Words, Bound], str], marked: Array
) -> Iterator[tuple[str, Array]]:
    """Each text for the bindings at these positions, with the positions of those that have it."""
    if not len(marked):
        return
    if not scope.outer:
        yield word(words, {}), marked
        return
    named, codes = {}, []
    for variable, entity in scope.bound.items():
        level = scope.chunk.root.level(entity)
        assert level.instances
        own = scope.numbered(scope.index(variable))[marked] + level.rows.start
        named[variable] = level.instances, own
        codes += level.instances.lines(own)
    samples, kinds = distinct_rows(codes, np.arange(len(marked)))
    groups = np.split(marked[np.argsort(kinds, kind="stable")], np.cumsum(np.bincount(kinds))[:-1])
    base, nested = scope.chunk.base, len(codes) > len(named)
    for sample, alike in zip(samples, groups, strict=True):
        try:
            if nested:  # a wording may name an instance's parent, which it looks up
                case = Case(base)
                bound = {name: each.enter(case, own[sample]) for name, (each, own) in named.items()}
                yield word(case.words(), bound), alike
            else:
                spellings = ChainMap({}, base.rulebase.spellings)
                bound = {name: each.name(own[sample], spellings) for name, (each, own) in named.items()}
                yield word(Words(base, words.store, spellings, True), bound), alike
        except Fault:  # it is no name, as the case's consultation will say
            continue
