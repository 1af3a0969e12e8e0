"""`typing.NamedTuple`, for the modules that every run imports.

The original compiles each field's annotation as it makes a class, which comes to a tenth of a short run.
"""

from __future__ import annotations

from collections import namedtuple
from typing import TYPE_CHECKING, Any

__all__ = ["NamedTuple"]


def _reduced(record: tuple[Any, ...], protocol: int) -> tuple[Any, ...]:
    """Pickle's own way looks for several other methods first, and takes nearly twice as long."""
    return type(record), record[:]


class _Maker(type):
    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> Any:
        if not bases:
            return super().__new__(cls, name, bases, body)
        fields = body["__annotations__"]  # as texts, in a module that imports `annotations` from `__future__`
        made = namedtuple(name, fields, defaults=[body[field] for field in fields if field in body])  # type: ignore[misc]
        for key, value in ({"__reduce_ex__": _reduced} | body).items():
            if key not in fields:
                setattr(made, key, value)
        return made


if TYPE_CHECKING:
    from typing import NamedTuple
else:
    NamedTuple = _Maker("NamedTuple", (), {})
