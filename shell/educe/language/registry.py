"""The families of models that the language knows.

They lie in the layer above, so they are found by name. Only a family's `__init__` is read at the start. The
rest of it may bring numpy, and is imported when a knowledge base first declares or asks one of its models.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from educe.families.protocol import Family

# Each kind of declaration in the syntax tree, with the folder of its family.
_FOLDERS = {"Network": "networks", "Timed": "temporal", "Cause": "causes", "Cases": "cases"}

FAMILIES: dict[str, Family] = {
    declaration: import_module(f"educe.families.{folder}").FAMILY for declaration, folder in _FOLDERS.items()
}
# A function that several families answer belongs to the first of them.
OWNERS = {function: family for family in reversed(FAMILIES.values()) for function in family.functions}
SIGNATURES = {function: OWNERS[function].functions[function] for f in FAMILIES.values() for function in f.functions}


def module(family: Family, name: str) -> Any:
    """A family's `check` or `queries`."""
    return import_module(f"{family.package}.{name}")
