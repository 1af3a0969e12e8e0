"""What tests leave unexercised, as data."""

from __future__ import annotations

from educe.api.knowledge_base import KnowledgeBase
from educe.authoring.testing.coverage import Coverage, Meter
from educe.errors import Error


def coverage(*kbs: KnowledgeBase) -> Coverage:
    """Run the tests of each knowledge base. A file that several include is counted once, with all their tests."""
    meter = Meter()
    for kb in kbs:
        if not isinstance(kb, KnowledgeBase):
            raise Error(f"coverage takes knowledge bases, as educe.load gives them, and not a {type(kb).__name__}")
        meter.run(kb._base)
    return meter.coverage()
