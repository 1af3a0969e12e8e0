"""Python's cycle collector, which bulk work does better without."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom() -> None:
    """For a process of educe's own. A short run then needs no pass of the collector, even as it exits."""
    gc.set_threshold(50_000, 2, 10)
    atexit.register(gc.freeze)


@contextmanager
def collector_paused() -> Iterator[bool]:
    """Bulk work makes millions of objects and no cycles, which the cycle collector would scan again and again.

    Gives whether it was running.
    """
    enabled = gc.isenabled()
    try:
        if enabled:  # or it might undo what another thread has just enabled, and leave the collector off for good
            gc.disable()
        yield enabled
    finally:
        if enabled:
            gc.enable()
