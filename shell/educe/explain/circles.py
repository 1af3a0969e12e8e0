"""The words for instances that depend on themselves."""

from __future__ import annotations

from typing import TYPE_CHECKING

from educe.explain.plain import phrases
from educe.explain.plain.words import PlainWords
from educe.explain.wording import Words
from educe.language.ir import rulebase as ir

if TYPE_CHECKING:
    from educe.tms.recursion import Circle

_NAMED = 8  # instances of one circle


def in_words(circle: Circle, words: Words, plain: bool = False) -> str:
    path = [(slot, key) for slot, key in circle.path if not words.attributes[slot].hidden] or circle.path
    reads = [ir.Read(slot, tuple(map(ir.Constant, ir.unpack(key)))) for slot, key in path[:_NAMED]]
    if unseen := words.program.rulebase.unseen(*reads):
        return phrases.sentence(phrases.PRIVATE_CIRCLE) if plain else f"some values depend on themselves, in {unseen}"
    if plain:
        first, *others = (PlainWords(words).sought(read.slot, read.arguments, {}) for read in reads)
        others += [phrases.OTHERS_IN_CIRCLE.format(count=len(path) - _NAMED)] * (len(path) > _NAMED)
        form = phrases.CIRCLE_THROUGH if others else phrases.CIRCLE
        return phrases.sentence(form.format(subject=first, others=phrases.all_of(others)))
    names = [words.formal().read(read, {}) for read in reads]
    way = " -> ".join([*names, *[f"... {len(path) - _NAMED:,} more"] * (len(path) > _NAMED), names[0]])
    rest = f", as are {circle.size - len(circle.path):,} more that are tied to it" * (circle.size > len(circle.path))
    return f"{names[0]} depends on itself, so all in this circle are unknown{rest}: {way}"
