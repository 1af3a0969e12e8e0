"""Runs parts on a Dask cluster, and gives back their results in order."""

from __future__ import annotations

import logging
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from educe.errors import Error
from educe.extras import need

Kept = TypeVar("Kept")
Sent = TypeVar("Sent")
Result = TypeVar("Result")

_PATIENCE = 30  # seconds to wait for a scheduler, and for its first worker
_LOOPBACK = "127.0.0.1"
# Ctrl-C reaches the workers too, but it is for the command to stop them.
_PRELOAD = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"


@contextmanager
def connect(workers: int | None, scheduler: str | None) -> Iterator[Any]:
    """A client of the scheduler, or of a cluster of its own that listens on loopback alone."""
    dask = need("distributed", "cluster", "running on Dask")
    with ExitStack() as stack:
        try:
            if scheduler:  # a client that is given a malformed address hangs as it closes
                dask.comm.get_address_host_port(scheduler)
            cluster = scheduler or stack.enter_context(
                dask.LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    host=_LOOPBACK,
                    dashboard_address=f"{_LOOPBACK}:0",  # its status pages listen even with no dashboard
                    scheduler_kwargs={"dashboard": False},
                    silence_logs=logging.CRITICAL,
                    preload=[_PRELOAD],
                )
            )
            client = stack.enter_context(dask.Client(cluster, timeout=_PATIENCE, set_as_default=False))
            client.wait_for_workers(1, timeout=_PATIENCE)
        except (OSError, ValueError, RuntimeError) as error:
            raise Error(f"cannot use the cluster{f' at {scheduler}' if scheduler else ''}: {error}") from None
        yield client


def in_order(
    client: Any, work: Callable[[Sent], Result], tasks: Iterable[tuple[Kept, Sent]]
) -> Iterator[tuple[Kept, Result]]:
    """Only a few tasks are out at once, which bounds memory.

    All data goes as arguments, which the scheduler keeps, so it can redo whatever a dead worker held.
    """
    shared = client.submit(pickle.loads, pickle.dumps(work), pure=False)
    waiting: deque[tuple[Kept, Any]] = deque()
    for kept, sent in tasks:
        waiting.append((kept, client.submit(_apply, shared, pickle.dumps(sent), pure=False)))
        while len(waiting) > 2 * max(1, sum(client.nthreads().values())):
            yield _finished(*waiting.popleft())
    while waiting:
        yield _finished(*waiting.popleft())


def _apply(work: Callable[[Any], Result], sent: bytes) -> Result:
    return work(pickle.loads(sent))


def _finished(kept: Kept, future: Any) -> tuple[Kept, Any]:
    try:
        return kept, future.result()
    except Error:
        raise
    except Exception as error:
        raise Error(f"the cluster failed: {error!r}. Each worker needs this version of educe.") from None
