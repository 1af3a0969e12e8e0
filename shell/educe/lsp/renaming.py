"""Where a name must change, for it to be renamed in every file."""

from __future__ import annotations

import re

from educe.errors import Error
from educe.language.syntax.scanning import pieces
from educe.lsp import mentions
from educe.lsp.index import Index, Place, places_at
from educe.lsp.mentions import Symbol
from educe.names import fold, stray_character

_KINDS = (mentions.ATTRIBUTE, mentions.RULE, mentions.MODEL, mentions.MODULE, mentions.VARIABLE, mentions.ENDORSEMENT)


def renamed(index: Index, place: Place, name: str) -> tuple[list[Place], str]:
    """The places, and what to write in each. Raises Error if the new name could change what the files mean."""
    symbol, text = index.symbol(place), place.mention.text
    if symbol.kind not in _KINDS or not index.definitions(place) or text.startswith('"'):
        raise Error("only an attribute, a rule, a model, a module or a variable can be renamed")
    is_variable = symbol.kind == mentions.VARIABLE
    name = name.removeprefix("?") if is_variable else name
    word = pieces().fullmatch(name)
    reserved = re.fullmatch("not|known|unknown|consistent-with|yes|no|today", fold(name))
    if not word or word.lastgroup != "NAME" or stray_character(name) >= 0 or reserved:
        raise Error(f"{name} cannot be a name")
    name, places = "?" * is_variable + name, index.references(place)
    if is_variable:
        taken = any(each.symbol == symbol._replace(name=fold(name)) for each in place.chunk.mentions)
    else:
        own = symbol.name.rpartition(".")[0] + "."
        others = (full.rpartition(".") for full in index.members(symbol.kind))
        taken = any(
            last == fold(name)
            and (not module or own == "." or own.startswith(f"{module}.") or f"{module}.".startswith(own))
            for module, _, last in others
        )
    if taken and fold(name) != fold(text):
        raise Error(f"{name} is in use already")
    if any(len(places_at(each.document, each.span[0])) > 1 for each in places):
        raise Error(f"{text} also names a node that observes it. First write: observe {text} from {text}")
    if symbol.kind == mentions.ATTRIBUTE and _is_in_files(index, symbol, places):
        raise Error(f"{text} may also be named in a file that the knowledge base reads, which cannot be changed here")
    return places, name


def _is_in_files(index: Index, symbol: Symbol, places: list[Place]) -> bool:
    attribute, checked = index.inferred(symbol), index.checked
    if attribute and any(attribute.slot in (slot, *checked.attributes[slot].entities) for slot in checked.loaded):
        return True
    nodes = (index.members(mentions.NODE, Symbol(mentions.MODEL, model)) for model in index.members(mentions.MODEL))
    if any(symbol.name.rpartition(".")[2] in each for each in nodes) and index.defining(Symbol(symbol.kind, "all")):
        return True
    return any(
        each.symbol.kind == mentions.FILE and each.declaration is place.mention.declaration
        for place in places
        for each in place.chunk.mentions
    )
