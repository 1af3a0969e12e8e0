import math

import pytest

from educe.models.temporal import loops


@pytest.fixture(params=["python", "numba"])
def either_way(request, monkeypatch):
    """Runs a test on both forms of the recurrences, compiled for any size so as to compile only once."""
    monkeypatch.setattr(loops, "WORTH_COMPILING", math.inf if request.param == "python" else 0)
    if request.param == "python":
        monkeypatch.setattr(loops, "_ready", set())
    monkeypatch.setattr(loops, "_MOST_UNROLLED", 0)
