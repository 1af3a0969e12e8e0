"""Worker processes. Only ending a process stops any computation, so that is how time and memory are limited."""

from __future__ import annotations

import asyncio
import multiprocessing
import os
import pickle
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from educe import Error, KnowledgeBase
from educe.limits import limit_setting
from educe.translation import _, spoken
from educe.web.messages import Refusal, Reply
from educe.web.worker import respond, work

MAX_SECONDS = 5
MAX_MEGABYTES = 300  # that one request may add to its worker
_WATCH = 0.01  # seconds between looks at a busy worker's memory
_MAX_WAITING = 1000  # requests
_TURN = 0.25  # seconds, after which a request no longer keeps others waiting
_SPARE = 4  # processes for each worker, when requests outlast their turns
_HINT = "Define the host's functions at the top of a module, or pass workers=0"


def _hold_interrupts() -> None:
    """Workers inherit this from the pool's thread, so that Ctrl-C draws no traceback from one that is starting."""
    if sys.platform != "win32":
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # first, since starting it clears the mask
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


class _Worker:
    def __init__(self, seconds: float) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy the server's threads' locks
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=work, args=(theirs, seconds), daemon=True)
        _hold_interrupts()
        self.process.start()
        theirs.close()

    def load(self, kb: bytes) -> None:
        try:
            self.pipe.send_bytes(kb)
            failure = self.pipe.recv()
        except (EOFError, OSError):
            raise Error('a worker did not start. A script must serve under if __name__ == "__main__"') from None
        if failure:
            raise Error(f"a worker cannot load the knowledge base: {failure}. {_HINT}")
        self.loaded = self.megabytes()

    def megabytes(self) -> float:
        """What it really holds. A cap on its address space would count what numerical libraries only reserve."""
        with suppress(psutil.Error):
            return float(psutil.Process(self.process.pid).memory_info().rss / 2**20)
        return 0.0

    def serve(self, name: str, body: bytes, seconds: float, megabytes: int) -> Reply:
        """Raises a Refusal if it must be ended."""
        deadline, most = time.monotonic() + seconds, self.megabytes() + megabytes
        try:
            self.pipe.send((name, body))
            while not self.pipe.poll(_WATCH):
                if self.megabytes() > most:
                    raise Refusal(
                        422,
                        "limit",
                        _("this needs more memory than the limit of {limit} MB").format(
                            limit=spoken().number(f"{megabytes:,}")
                        ),
                    )
                if time.monotonic() > deadline:
                    raise Refusal(
                        422,
                        "limit",
                        _("this takes longer than the limit of {limit} seconds").format(
                            limit=spoken().number(f"{seconds:g}")
                        ),
                    )
            return self.pipe.recv()  # type: ignore[no-any-return]
        except (EOFError, OSError):
            raise Refusal(503, "busy", _("the work on this request was cut short. Try again")) from None

    def end(self) -> None:
        self.process.kill()
        self.process.join()


class Pool:
    """Processes start when they are first needed, since a mounted application is told of no start-up."""

    def __init__(self, kb: KnowledgeBase, workers: int | None, seconds: float | None) -> None:
        self.workers = min(max(os.cpu_count() or 1, 2), 4) if workers is None else workers
        self.seconds = limit_setting("EDUCE_MAX_SECONDS", MAX_SECONDS) if seconds is None else seconds
        self.megabytes = limit_setting("EDUCE_MAX_MEGABYTES", MAX_MEGABYTES)
        if self.workers < 0 or not 0 < self.seconds <= 86_400:
            raise Error("workers must be 0 or more, and seconds above 0 and at most a day's")
        try:
            self._kb, self._pickled = kb, pickle.dumps(kb) if self.workers else b""
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise Error(f"the knowledge base cannot be sent to a worker: {error}. {_HINT}") from None
        self._idle: list[_Worker] = []
        self._living: set[_Worker] = set()
        self._waiting = 0
        self._turns = asyncio.Semaphore(self.workers or _SPARE)
        self._threads = ThreadPoolExecutor((self.workers or _SPARE) * _SPARE)

    def start(self) -> None:
        started = [self._threads.submit(self._new) for _ in range(self.workers - len(self._living))]
        self._idle += [each.result() for each in started]

    def close(self) -> None:
        self._idle.clear()
        for worker in list(self._living):
            self._end(worker)

    async def call(self, name: str, body: bytes) -> Reply:
        if self._waiting >= _MAX_WAITING:
            return _busy()
        self._waiting += 1
        arrived = time.monotonic()
        try:
            async with self._turns:
                job = asyncio.wrap_future(self._threads.submit(self._serve, name, body, arrived))
                await asyncio.wait([job], timeout=_TURN)
            return await job
        finally:
            self._waiting -= 1

    def _serve(self, name: str, body: bytes, arrived: float) -> Reply:
        if time.monotonic() - arrived > max(2 * self.seconds, MAX_SECONDS):
            return _busy()
        if not self.workers:
            return respond(self._kb, name, body, self.seconds)
        worker = self._take()
        try:
            reply = worker.serve(name, body, self.seconds, self.megabytes)
        except Refusal as refusal:
            self._end(worker)
            return refusal.reply
        if worker.megabytes() > worker.loaded + self.megabytes:  # what it keeps must not pile up
            self._end(worker)
        else:
            self._idle.append(worker)
        return reply

    def _take(self) -> _Worker:
        while True:
            try:
                worker = self._idle.pop()
            except IndexError:
                return self._new()
            if not worker.pipe.poll():  # an idle worker's pipe has nothing to read, until it dies
                return worker
            self._end(worker)

    def _new(self) -> _Worker:
        self._living.add(worker := _Worker(self.seconds))
        try:
            worker.load(self._pickled)
        except Error:
            self._end(worker)
            raise
        return worker

    def _end(self, worker: _Worker) -> None:
        self._living.discard(worker)
        worker.end()


def _busy() -> Reply:
    return Refusal(503, "busy", _("the server is busy. Try again in a moment")).reply
