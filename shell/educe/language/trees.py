"""The base of the nodes of the syntax tree and of the rule base.

It is `NamedTuple`. A type checker is shown a plain class, since it compares tuple types item by item, which takes
exponential time where they nest in one another as these do.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, dataclass_transform

__all__ = ["Tree", "new"]

if TYPE_CHECKING:

    @dataclass_transform(frozen_default=True)
    class Tree(tuple[Any, ...]):
        _fields: ClassVar[tuple[str, ...]]

        def _replace(self, **changes: Any) -> Self: ...

    T = TypeVar("T")

    def new(kind: type[T], fields: Iterable[Any], /) -> T: ...

else:
    from educe.tuples import NamedTuple as Tree

    new = tuple.__new__  # a node from all of its fields, in half the time that its class takes
