"""Negates an English clause, where that can be done safely."""

from __future__ import annotations

import re

from educe.patterns import regex

ROUNDABOUT = "it is not so that "
_VERB = regex(
    r"(.*?\b(?:is|are|was|were|can|will|must|(?:has|have)(?= (?:been|gone|run|\w+[^e\W]ed)\b)))( .*)", re.DOTALL
)
# With one of these, putting "not" after the verb would deny the wrong thing.
_TANGLED = regex(
    r"^(?:an?|some\w*|any\w*|every\w*|all|one|two|three|four|five|\d+|only|just|at|more|less|most|many|much|few\w*"
    r"|both|each|either|several|half|nearly|almost|another)(?![\w-])"
    r"|\b(?:and|or|not|no|never|but|(?:al)?though|yet|alone|neither|nobody|nothing|none)\b",
    re.IGNORECASE,
)
# After one of these, the verb belongs to an inner clause.
_CLAUSE = regex(
    r"\b(?:that|which|who|whose|what|when|whenever|while|if|whether|unless|as|since|after|before|because|until|where"
    r"|says?|said|thinks?|believes?|claims|suspects|knows?|shows|warns|reports)\b|\s(?:it|he|she|they|there)\b",
    re.IGNORECASE,
)
# Before one of these, "can" or "will" is a noun.
_SECOND_VERB = regex(r" (?:is|are|was|were|has)\b")
_EXISTS = regex(r"(there (?:is|are|was|were)) (?:an? |some |any )?(.*)", re.IGNORECASE | re.DOTALL)
# "No" cannot stand before one of these.
_AMOUNT = regex(
    r"\d|(?:lots?|few\w*|little|couple|enough|plenty|too|more|less|many|much|several|over|under|at|only|just|still"
    r"|already|also|always|often|usually|the|some\w+|any\w+|one|two|three|four|five|six|seven|eight|nine|ten)\b",
    re.IGNORECASE,
)


def deny(clause: str) -> str:
    found = _VERB.fullmatch(clause)
    if not found or _TANGLED.search(clause) or _CLAUSE.search(found[1]) or _SECOND_VERB.match(found[2]):
        return ROUNDABOUT + clause
    if (exists := _EXISTS.fullmatch(clause)) and not _AMOUNT.match(exists[2]):
        return f"{exists[1]} no {exists[2]}"
    if found[1].endswith("must"):  # "must not" would say more than the denial does
        return f"{found[1].removesuffix('must')}need not{found[2]}"
    return f"{found[1]}{'' if found[1].endswith('can') else ' '}not{found[2]}"
