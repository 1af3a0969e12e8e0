"""The values of numpy, pandas and polars as Python's own, where their `item` and `tolist` would change them.

Those widen the 32-bit 0.1 to 0.10000000149, and turn a fine-grained time into a count of nanoseconds.
"""

from __future__ import annotations

from typing import Any

from educe.patterns import regex

_NARROW = regex(r"\b(?:[Ff]loat(?:16|32)|float\[pyarrow\]|halffloat)")


def is_narrow(values: Any) -> bool:
    """Whether a scalar, an array or a column is of floats with fewer than 64 bits."""
    return bool(_NARROW.search(str(getattr(values, "dtype", ""))))


def exact(array: Any) -> Any:
    """A numpy array or scalar of a type whose `tolist` keeps its meaning."""
    if array.dtype.kind == "f" and array.dtype.itemsize < 8:
        return array.astype(str).astype(float)  # the shortest decimal that the narrow float stands for
    if array.dtype.kind == "m" and array.dtype.str.endswith(("[Y]", "[M]", "8")):
        return array.astype(str)  # these have no fixed length, and read as "3 months"
    if array.dtype.kind in "mM" and array.dtype.str.endswith(("[ns]", "[ps]", "[fs]", "[as]")):
        return array.astype(f"{array.dtype.kind}8[us]")
    return array


def plain(values: Any) -> Any:
    """A scalar as a Python value, or an array or a column as a list of them."""
    if hasattr(values, "to_numpy") and is_narrow(values):
        values = values.to_numpy()
    return (exact(values) if hasattr(values, "flags") and not hasattr(values, "to_numpy") else values).tolist()
