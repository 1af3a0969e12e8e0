"""Declarations as bytes, which can be unpacked at another place.

Kept as trees, 10,000 rules would add 45 ms to each full pass of the cycle collector. A node is pickled as a plain tuple
of its fields and the number of its kind, which is far quicker than pickling it as it is.
"""

from __future__ import annotations

import pickle
from collections.abc import Iterable
from typing import Any

from educe.language.syntax import tree as syntax
from educe.language.trees import new

_KINDS: list[Any] = [tuple, *(kind for kind in vars(syntax).values() if hasattr(kind, "_fields"))]
_NUMBERS = {kind: number for number, kind in enumerate(_KINDS)}
_POS = [kind._fields.index("pos") if "pos" in getattr(kind, "_fields", ()) else None for kind in _KINDS]
_WORD, _REFERENCE, _IS = (_NUMBERS[kind] for kind in (syntax.Word, syntax.Reference, syntax.Is))


def pack(declarations: Iterable[syntax.Declaration]) -> list[bytes]:
    subject: Any = None, None  # `x in (a, b)` holds one x twice, and nested it would take exponential time

    def packed(node: Any) -> Any:
        nonlocal subject
        kind = _NUMBERS[type(node)]
        if kind == _WORD or (kind == _REFERENCE and node[1] is None):
            return node + (kind,)  # noqa: RUF005
        if kind == _IS:
            if subject[0] is not node[0]:
                subject = node[0], packed(node[0])
            return subject[1], packed(node[1]), node[2], kind
        return *[packed(each) if each and isinstance(each, tuple) else each for each in node], kind

    return list(map(pickle.dumps, map(packed, declarations)))


def unpack(declarations: Iterable[bytes], positions: Iterable[int]) -> list[syntax.Declaration]:
    word, reference, shift = syntax.Word, syntax.Reference, 0
    subject: Any = None, None

    def unpacked(node: Any) -> Any:
        nonlocal subject
        kind = node[-1]
        if kind == _WORD:
            return new(word, (node[0], node[1], node[2] + shift))
        if kind == _REFERENCE and node[1] is None:
            return new(reference, (node[0], None, node[2] + shift, node[3]))
        if kind == _IS:
            if subject[0] is not node[0]:
                subject = node[0], unpacked(node[0])
            return new(syntax.Is, (subject[1], unpacked(node[1]), node[2] + shift))
        fields = [unpacked(each) if type(each) is tuple and each else each for each in node[:-1]]
        if (at := _POS[kind]) is not None:
            fields[at] += shift
        return new(_KINDS[kind], fields)

    found = []
    for node, pos in zip(map(pickle.loads, declarations), positions, strict=True):
        shift = pos - node[_POS[node[-1]] or 0]
        found.append(unpacked(node))
    return found
