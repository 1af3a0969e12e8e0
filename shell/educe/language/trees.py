"""The base of the nodes of the syntax tree and of the rule base.

It is `NamedTuple`. A type checker is shown a plain class, since it compares tuple types item by item, which takes
exponential time where they nest in one another as these do.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

__all__ = ["Tree"]

if TYPE_CHECKING:

    @dataclass_transform(frozen_default=True)
    class Tree(tuple[Any, ...]):
        _fields: ClassVar[tuple[str, ...]]

        def _replace(self, **changes: Any) -> Self: ...

else:
    from typing import NamedTuple as Tree
