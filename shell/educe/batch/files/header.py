"""What a reader of a file of cases needs of a knowledge base, beside `KnowledgeBase.batch`."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date

from educe.api.consultation import Consultation
from educe.api.knowledge_base import KnowledgeBase
from educe.batch.frames import Frame
from educe.batch.headings import find_layout, recognizer
from educe.batch.inputs import find_inputs
from educe.consultation.facts import answer_of
from educe.errors import Error
from educe.language.ir import rulebase as ir


def heading_test(kb: KnowledgeBase) -> Callable[[str], bool]:
    return recognizer(kb._base.rulebase)


class Headings:
    """What a header means to a knowledge base."""

    def __init__(self, kb: KnowledgeBase, headings: list[str]) -> None:
        base, layout = kb._base, find_layout(kb._base, headings)
        places = layout.inputs | layout.expected
        kinds = {at: base.attributes[slot].kind for (slot, _), at in places.items()}
        self.kinds = kinds | dict.fromkeys(layout.cfs.values(), ir.NUMBER)  # of the columns that are read, by position
        self.expected = [headings[at] for at in layout.expected.values()]
        self.lacks_today = _reads_today(kb) and (base.rulebase.names["today"], ()) not in layout.inputs


def _reads_today(kb: KnowledgeBase) -> bool:
    """Whether it reads the date, and no `fact` gives it."""
    blank = kb.consult()
    stated = len(blank.facts())
    blank.supply_today(date.min)
    return len(blank.facts()) > stated


def consult_row(kb: KnowledgeBase, frame: Frame) -> Consultation:
    """The case in a frame's first row, with nothing asked yet."""
    consultation = kb.consult()
    inputs = find_inputs(kb._base, answer_of, frame, find_layout(kb._base, frame.headings))
    faults = [*frame.faults.values(), *(each.give(consultation._case, 0) for each in inputs.values())]
    if any(faults):
        raise Error("; ".join(filter(None, faults)))
    return consultation
