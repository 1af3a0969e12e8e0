"""Turns a request's body into its reply, in a process that can be stopped."""

from __future__ import annotations

import logging
import math
import pickle
import signal
import traceback
from contextlib import suppress
from typing import Any

from educe import Error, KnowledgeBase, LimitError
from educe.translation import _, speaking
from educe.web.calls import perform
from educe.web.messages import MAX_BODY, MAX_REPLY, Refusal, Reply, decode, encode

_MAX_SAVED = MAX_BODY - 2**14  # which leaves room for a query


def respond(kb: KnowledgeBase, name: str, body: bytes, seconds: float = math.inf) -> Reply:
    with speaking(kb._base.language):
        return _reply(kb, name, body, seconds)


def _reply(kb: KnowledgeBase, name: str, body: bytes, seconds: float) -> Reply:
    try:
        return Reply(200, _within_limits(perform(kb, name, decode(body), seconds)))
    except Refusal as refusal:
        return refusal.reply
    except Error as error:
        return Refusal(422, "limit" if isinstance(error, LimitError) else "invalid", str(error)).reply
    except (RecursionError, MemoryError):
        return Refusal(422, "limit", _("this is too large to work out")).reply
    except Exception as error:
        # The exception's own message may quote an answer, so only its place is logged.
        place = traceback.extract_tb(error.__traceback__)[-1]
        logging.getLogger("educe.web").error("%s in %s, at %s:%s", type(error).__name__, name, *place[:2])
        return Refusal(500, "fault", _("internal error, which is a fault in educe")).reply


def _within_limits(found: dict[str, Any]) -> bytes:
    reply = encode(found)
    if len(reply) > MAX_REPLY:
        raise LimitError(_("the reply would be larger than the limit of {limit} MB").format(limit=MAX_REPLY >> 20))
    # A consultation that could not be sent back would be a dead end, with not even a way back.
    if len(reply) > _MAX_SAVED and len(encode(found.get("consultation"))) > _MAX_SAVED:
        raise LimitError(
            _("the consultation would outgrow the limit of {limit} MB on a request").format(limit=MAX_BODY >> 20)
        )
    return reply


def work(pipe: Any, seconds: float) -> None:
    """Take a knowledge base, say whether it loaded, and then serve until the pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and is the server's to handle
    alarm = getattr(signal, "alarm", lambda _seconds: 0)
    with suppress(EOFError, OSError):
        pickled = pipe.recv_bytes()
        try:
            kb = pickle.loads(pickled)
        except (AttributeError, ImportError) as error:
            pipe.send(str(error))
            return
        pipe.send("")
        while True:
            name, body = pipe.recv()
            alarm(math.ceil(seconds) + 2)  # ends this process even if the server has been killed
            reply = respond(kb, name, body, seconds)
            alarm(0)
            pipe.send(reply)
