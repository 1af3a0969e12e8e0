"""How names match, and how to suggest one."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection

_TRUTHS = {"true": "yes", "false": "no"}
_CHOICES_SHOWN = 12
_SHORTLIST = 50  # candidates that are compared in full
_COMPARED = 200  # characters of a word


def fold(name: str) -> str:
    """The form under which names match: regardless of case, normal form, and `-` against `_`."""
    if name.isascii():
        folded = name.lower().replace("_", "-")
    else:
        folded = unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold()).replace("_", "-")
    return name if folded == name and name not in _TRUTHS else _TRUTHS.get(folded, folded)


def all_folded(names: Collection[str]) -> bool:
    """A quick sufficient test that `fold` changes none of the names. Raises TypeError on a non-string."""
    text = "\n".join(names)
    if not text.isascii() or "_" in text or text != text.lower():
        return False
    return not any(word in text and word in names for word in _TRUTHS)


def fold_heading(heading: str) -> str:
    """The form under which a table's heading matches a name: spaces count as `-` too."""
    return fold("-".join(heading.replace("_", " ").replace("-", " ").split()))


def typed_form(text: str) -> str:
    """What a typed answer is matched by. Spaces count as `-`. A sign at either end is kept, so that "A" is not "A-"."""
    return fold("-".join(text.split()))


def stray_character(word: str) -> int:
    """The position of the first character that may not be in a name, or -1."""
    for position, character in enumerate(word):
        # The joiners are part of ordinary spelling in Persian and in Indic scripts.
        if character not in "-_\u200c\u200d" and unicodedata.category(character)[0] not in "LMN":
            return position
    return -1


def listed(words: Collection[str], last: str = "or") -> str:
    """`a, b or c`, cut short if there are many."""
    shown = list(words)
    if len(shown) > _CHOICES_SHOWN:
        return ", ".join(shown[:_CHOICES_SHOWN]) + f" {last} {len(shown) - _CHOICES_SHOWN} more"
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def arguments_counted(number: int) -> str:
    return "1 argument" if number == 1 else f"{number or 'no'} arguments"


def nearest(word: str, candidates: Collection[str]) -> str | None:
    """The candidate that `word` is most likely a misspelling of."""
    from difflib import get_close_matches

    by_fold = dict(zip(candidates if all_folded(candidates) else map(fold, candidates), candidates, strict=True))
    wanted = fold(word)[:_COMPARED]
    found = get_close_matches(wanted, _shortlist(wanted, by_fold), n=1, cutoff=0.7)
    return by_fold[found[0]] if found else None


def _shortlist(word: str, names: Collection[str]) -> Collection[str]:
    """Of many names, those that share the most pairs of letters with the word."""
    if len(names) <= _SHORTLIST:
        return names
    from heapq import nsmallest

    pairs = {word[at : at + 2] for at in range(len(word) - 1)}
    ranked = ((abs(len(name) - len(word)) - 2 * sum(map(name.__contains__, pairs)), name) for name in names)
    return [name for _, name in nsmallest(_SHORTLIST, ranked)]


def did_you_mean(word: str, candidates: Collection[str], otherwise: str = "") -> str:
    match = nearest(word, candidates)
    return f"Did you mean {match}?" if match else otherwise
