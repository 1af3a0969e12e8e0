"""The routes. The page's files are read once, so no request leads to the file system."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from educe import Error, KnowledgeBase
from educe.names import listed
from educe.translation import Language, _, speaking
from educe.web.calls import CALLS, describe
from educe.web.guard import Guard, as_response
from educe.web.messages import MAX_BODY, Refusal, encode
from educe.web.page import filled, page_file
from educe.web.pool import Pool

_UPLOAD_SECONDS = 30
_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def build(kb: KnowledgeBase, pool: Pool, hosts: Iterable[str]) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        try:
            await asyncio.to_thread(pool.start)
            yield
        finally:
            pool.close()

    limits = {"seconds": pool.seconds, "megabytes": pool.megabytes}
    about = describe(kb) | {"limits": {"bytes": MAX_BODY} | (limits if pool.workers else dict.fromkeys(limits))}
    routes = [
        *(_call(pool, name, kb._base.language) for name in CALLS),
        _fixed("/api", encode(about), "application/json"),
        *_page(kb),
    ]
    app = Starlette(routes=routes, lifespan=lifespan, exception_handlers={HTTPException: _misdirected})
    app.router.redirect_slashes = False
    return Guard(app, hosts)


def _page(kb: KnowledgeBase) -> Iterable[Route]:
    folder = files("educe.web") / "static"
    page = filled(page_file("index.html"), kb)
    yield _fixed("/", page.encode("utf-8", "replace"), "text/html")
    for file in folder.iterdir():
        if kind := _TYPES.get(file.name.rpartition(".")[2]):
            yield _fixed(f"/static/{file.name}", file.read_bytes(), kind)


def _fixed(path: str, body: bytes, kind: str) -> Route:
    async def get(_request: Request) -> Response:
        return Response(body, media_type=kind)

    return Route(path, get)


def _call(pool: Pool, name: str, language: Language) -> Route:
    async def post(request: Request) -> Response:
        try:
            with speaking(language):
                return as_response(await pool.call(name, await _body(request)))
        except Refusal as refusal:
            return as_response(refusal.reply)
        except Error as error:
            logging.getLogger("educe.web").error("%s", error)
            return as_response(Refusal(503, "busy", "no worker could be started; the server's log says why").reply)

    return Route(f"/api/{name}", post, methods=["POST"])


async def _body(request: Request) -> bytes:
    too_large = Refusal(413, "limit", _("this is larger than the limit of {limit} MB").format(limit=MAX_BODY >> 20))
    declared, body = request.headers.get("content-length", ""), bytearray()
    if declared.isdecimal() and float(declared) > MAX_BODY:
        raise too_large
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, "limit", f"the body did not arrive within {_UPLOAD_SECONDS} seconds") from None
    return bytes(body)


async def _misdirected(_request: Request, error: Any) -> Response:
    if error.status_code != 405:
        calls = listed([f"/api/{name}" for name in CALLS], "and")
        return as_response(Refusal(404, "path", f"there is nothing here. The API has /api, {calls}").reply)
    response = as_response(Refusal(405, "method", f"this takes only {error.headers['Allow']}").reply)
    response.headers.update(error.headers)
    return response
