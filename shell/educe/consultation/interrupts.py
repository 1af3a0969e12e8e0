"""Mends a consultation that Ctrl-C caught in the middle of a change. Until then, none of this costs anything."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from educe.consultation.case import TOLD, Case
from educe.engine.inquiries import VALUE, Inquiry
from educe.language.ir import rulebase as ir

T = TypeVar("T")


def whole(case: Case, change: Callable[..., T], *arguments: Any) -> T:
    """Make a change that it does no harm to make twice."""
    try:
        return change(*arguments)
    except KeyboardInterrupt:
        finish(case, change, *arguments)
        raise


def finish(case: Case, change: Callable[..., object], *arguments: Any) -> None:
    actor, case.actor = case.actor, None  # or it would first bring beliefs up to date, which may be what was stopped
    try:
        case.engine.restart()
        change(*arguments)
    finally:
        case.actor = actor


@contextmanager
def answering(case: Case, inquiry: Inquiry) -> Iterator[None]:
    """An answer that is interrupted was not given."""
    course, key, offer = case.course, ir.pack(inquiry.arguments), (inquiry.slot, inquiry.arguments)
    pending, replies, asked = course.pending, len(course.replies), len(course.asked)
    answered, offered = (inquiry.slot, key) in course.answered, course.instances.offers.get(offer)
    was = (case.given(inquiry.slot, key), case.origin(inquiry.slot, key)) if inquiry.kind == VALUE else None
    instances = len(case.engine.store.given(inquiry.slot))
    try:
        yield
    except KeyboardInterrupt:
        case.engine.restart()
        del course.replies[replies:], course.asked[asked:]
        if was:
            case.reset(inquiry.slot, key, *was)
        for made in [] if was else list(case.engine.store.given(inquiry.slot))[instances:]:
            case.reset(inquiry.slot, made, None, TOLD)
        if not answered:
            course.answered.discard((inquiry.slot, key))
        course.instances.offers.pop(offer, None)
        if offered is not None:
            course.instances.offers[offer] = offered
        course.pending = pending
        raise
