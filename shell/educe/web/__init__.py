"""A consultation as a web page and a JSON API. The server keeps nothing between requests."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from educe.extras import need

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from educe import KnowledgeBase

__all__ = ["application"]


def application(
    kb: KnowledgeBase,
    *,
    hosts: Iterable[str] = (),
    seconds: float | None = None,
    workers: int | None = None,
    trust_clients: bool = False,
) -> ASGIApp:
    """An ASGI application for one knowledge base.

    `hosts` are the names that browsers reach it by, other than loopback's; `"*"` is any. A request is worked on
    in one of `workers` processes, and stopped after `seconds`. With `workers=0` it runs in a thread of this
    process, where the host's functions need not pickle, and where nothing can stop it.

    Only with `trust_clients` may a client see or change what `fact from` loaded, call the host's functions in a
    query, or bring an evidence source's answers in its saved file.
    """
    need("starlette", "web", "serving")
    need("psutil", "web", "serving")
    from educe.web.app import build
    from educe.web.calls import guarded
    from educe.web.pool import Pool

    kb = kb if trust_clients else guarded(kb)
    return build(kb, Pool(kb, workers, seconds), hosts)
