"""How names match, and how to suggest one."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection

from educe.patterns import regex

_TRUTHS = {"true": "yes", "false": "no"}
_CHOICES_SHOWN = 12
_SHORTLIST = 50  # candidates that are compared in full
_COMPARED = 200  # characters of a word
_HEADING_WORD = regex(r"""[^-\s_?¿!¡:;,.*†‡"“”/()[\]{}？：（）]+""")

# Text that is copied from a page or a document brings these along, and nobody can see them.
_ODD_SPACES = "\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
_INVISIBLE = "\u00ad\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
_AT_ENDS = _ODD_SPACES + _INVISIBLE + "\u200c\u200d"  # inside a word, the two joiners are spelling
_AS_SEEN = str.maketrans(_ODD_SPACES + "\u2010\u2011", " " * len(_ODD_SPACES) + "--", _INVISIBLE)
_AS_SEEN |= {code + 0xFEE0: code for code in range(128) if chr(code).isalnum()}  # the full-width letters and digits
BLANKS = " \t\n\r\v\f\x1c\x1d\x1e\x1f\x85\u2028\u2029" + _AT_ENDS  # to strip from the ends of a cell


def as_seen(text: str) -> str:
    """With plain spaces, hyphens and letters for their look-alikes, and without the characters that do not show."""
    return text if text.isascii() else text.strip(_AT_ENDS).translate(_AS_SEEN)


def fold(name: str) -> str:
    """The form under which names match: regardless of case, normal form, what does not show, and `-` against `_`."""
    if name.isascii():
        folded = name.lower().replace("_", "-")
    else:
        folded = unicodedata.normalize("NFC", unicodedata.normalize("NFD", as_seen(name)).casefold())
        folded = folded.replace("_", "-")
    return name if folded == name and name not in _TRUTHS else _TRUTHS.get(folded, folded)


def all_folded(names: Collection[str]) -> bool:
    """A quick sufficient test that `fold` changes none of the names. Raises TypeError on a non-string."""
    text = "\n".join(names)
    if not text.isascii() or "_" in text or text != text.lower():
        return False
    return not any(word in text and word in names for word in _TRUTHS)


def fold_heading(heading: str) -> str:
    """The form under which a table's heading matches a name: spaces count as `-`, and punctuation not at all."""
    if heading.isalnum():
        return fold(heading)
    return fold("-".join(_HEADING_WORD.findall(as_seen(heading).replace("°", "").replace("'", "").replace("’", ""))))


def model_and_node(text: str, models: Collection[str]) -> tuple[str, str]:
    """Splits MODEL or MODEL.NODE. `models` are folded, and those of a module have dots of their own."""
    model, dot, node = map(str.strip, text.rpartition("."))
    return (model, node) if dot and fold(text.strip()) not in models else (text.strip(), "")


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


def listed(words: Collection[str], last: str = "or", more: str = "{count} more") -> str:
    """`a, b or c`, cut short if there are many."""
    shown = list(words)
    if len(shown) > _CHOICES_SHOWN:
        return ", ".join(shown[:_CHOICES_SHOWN]) + f" {last} {more.format(count=len(shown) - _CHOICES_SHOWN)}"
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
