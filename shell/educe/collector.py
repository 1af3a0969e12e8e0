"""Python's cycle collector, which bulk work does better without."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Bulk work makes millions of objects and no cycles, which the cycle collector would scan again and again."""
    enabled = gc.isenabled()
    try:
        if enabled:  # or it might undo what another thread has just enabled, and leave the collector off for good
            gc.disable()
        yield
    finally:
        if enabled:
            gc.enable()
