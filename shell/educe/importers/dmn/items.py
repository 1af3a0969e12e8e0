"""Reads item definitions, which are DMN's types."""

from __future__ import annotations

from educe.importers.dmn import values as v
from educe.importers.dmn.feel import spaced
from educe.importers.dmn.values import Item
from educe.language.markup import Element

# By their names in lower case. Some tools use those of Java or of XML Schema.
_KINDS = {
    **dict.fromkeys(("number", "integer", "int", "long", "short", "double", "float", "decimal"), v.NUMBER),
    **dict.fromkeys(("date and time", "datetime"), v.DATETIME),
    **dict.fromkeys(("", "any", "context", "<undefined>"), v.UNTYPED),
    **{kind: kind for kind in (v.STRING, v.BOOLEAN, v.DATE)},
}


def name_of(element: Element) -> str:
    return spaced(element.attributes.get("name", ""))


def text_of(element: Element, tag: str) -> str:
    found = element.optional(tag)
    return spaced(found.text.text) if found else ""


class Items:
    def __init__(self, root: Element) -> None:
        self._definitions = {name_of(each): each for each in root.all("itemdefinition")}
        self._read: dict[str, Item] = {}

    def of(self, element: Element | None) -> Item:
        """The type that an element's typeRef names."""
        return self._named(spaced(element.attributes.get("typeref", "")) if element else "")

    def _named(self, reference: str) -> Item:
        """A type that educe lacks has its own name as its kind."""
        name = reference if reference in self._definitions else reference.rpartition("}")[2].rpartition(":")[2]
        if name not in self._definitions or reference.startswith("feel:"):
            return Item(_KINDS.get(name.lower().removeprefix("feel."), name))
        if name not in self._read:
            self._read[name] = Item(f"{name} within {name}")
            self._read[name] = self._defined(self._definitions[name])._replace(label="")
        return self._read[name]

    def _defined(self, element: Element) -> Item:
        item = self._named(text_of(element, "typeref")) if not element.optional("functionitem") else Item("function")
        if components := element.all("itemcomponent"):
            item = Item(members={name_of(each): self._defined(each) for each in components})
        return item._replace(
            listed=item.listed or element.attributes.get("iscollection") in ("true", "1"),
            allowed=(*element.all("allowedvalues"), *element.all("typeconstraint"), *item.allowed),
            label=label if (label := spaced(element.attributes.get("label", ""))) != name_of(element) else "",
            description=text_of(element, "description") or item.description,
        )
