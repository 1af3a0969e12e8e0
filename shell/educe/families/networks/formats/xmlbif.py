"""XMLBIF 0.3, with decision and utility nodes."""

from __future__ import annotations

import re

from educe.families.networks.formats import properties
from educe.families.networks.formats.draft import Draft, names
from educe.language.markup import Element
from educe.language.spans import Span, unsupported

_KINDS = {"nature": "chance", "chance": "chance", "decision": "decision", "utility": "utility"}
_BARE_KEY = re.compile(r"(?:observed|explanation|credal-set|noisy-or)\b")


def read(root: Element, draft: Draft) -> None:
    version = root.attributes.get("version", "0.3").strip()
    if version != "0.3":
        raise unsupported(root.at, f"version {version[:40]} of XMLBIF", "Save the network as version 0.3.")
    root.only("network")
    network = root.one("network")
    network.only("name", "property", "variable", "definition")
    properties.label_from(_properties(network), draft)
    for variable in network.all("variable"):
        _declare(variable, draft)
    for definition in network.all("definition"):
        definition.only("for", "given", "table", "property")
        properties.label_from(_properties(definition), draft)
        node = draft.link(definition.one("for").name(), names(given.name() for given in definition.all("given")))
        table = definition.optional("table")
        if table and (node.kind != "decision" or table.content().text.strip()):
            draft.read_table(node, table.content())


def _declare(variable: Element, draft: Draft) -> None:
    variable.only("name", "outcome", "property")
    name = variable.one("name").name()
    written = variable.attributes.get("type", "nature")
    if not (kind := _KINDS.get(written.lower())):
        raise unsupported(variable.at, f"the {written[:40]} variable {name.text}")
    states = names(outcome.name() for outcome in variable.all("outcome"))
    if kind == "utility" and len(states) > 1:  # one is only a placeholder
        raise unsupported(states[1].at, f"several outcomes for the utility {name.text}")
    label = properties.label_from(map(_keyed, _properties(variable)), draft)
    draft.declare(name, kind, [] if kind == "utility" else states, label)


def _keyed(found: Span) -> Span:
    """aGrUM writes a node's description with no key, and JavaBayes writes a few keys with no equals sign."""
    if "=" in found.text or _BARE_KEY.match(found.text):
        return found
    return Span(f"description = {found.text}", found.at)


def _properties(element: Element) -> list[Span]:
    return [child.name() for child in element.all("property")]
