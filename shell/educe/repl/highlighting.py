"""How a typed line is coloured. It needs no terminal."""

from __future__ import annotations

import re

from educe import Question
from educe.names import fold
from educe.reading.answers import label
from educe.repl.syntax import read_call

_TOKEN = re.compile(r'"[^"]*"?|[-+]?[0-9]*\.?[0-9]+(?![\w-])|[^\s,()\[\]=<>!+*/^"]+|.', re.DOTALL)
# Only those of conditions. The grammar's others, such as `score`, are more likely to be names here.
_KEYWORDS = {"and", "or", "not", "is", "in", "cf", "known", "unknown", "unless", "where", "very", "somewhat"}


def highlight(line: str, names: set[str], question: Question | None) -> list[tuple[str, str]]:
    """The line in pieces, each with its kind. `names` holds the attributes' folded names."""
    call = read_call(line, question)
    end = call.end if call else 0
    values = {fold(label(choice)) for choice in question.choices} if question and not call else set()
    pieces = [("command", line[:end])] if call else []
    for token in _TOKEN.findall(line, end):
        word = fold(token)
        kinds = {
            "value": word in values or token[0] == '"',
            "number": re.fullmatch(r"[-+]?[0-9.]+", token),
            "keyword": word in _KEYWORDS,
            "name": call and word in names,
        }
        pieces.append((next((kind for kind, fits in kinds.items() if fits), ""), token))
    return pieces
