"""Puts the answers to requests in the protocol's terms."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any, NamedTuple, cast

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from educe.errors import Error, printable
from educe.lsp import mentions
from educe.lsp.completion import KEYWORD, complete
from educe.lsp.diagnostics import Mark
from educe.lsp.documents import Document
from educe.lsp.highlighting import TYPES, Heading, colours, outline
from educe.lsp.hover import hover
from educe.lsp.index import Index, Place, places_at
from educe.lsp.renaming import renamed

_TOP = lsp.Range(lsp.Position(0, 0), lsp.Position(0, 0))
_ITEMS = {
    KEYWORD: lsp.CompletionItemKind.Keyword,
    mentions.ATTRIBUTE: lsp.CompletionItemKind.Property,
    mentions.NODE: lsp.CompletionItemKind.Field,
    mentions.RULE: lsp.CompletionItemKind.Class,
    mentions.MODEL: lsp.CompletionItemKind.Module,
    mentions.VARIABLE: lsp.CompletionItemKind.Variable,
    mentions.FILE: lsp.CompletionItemKind.File,
} | dict.fromkeys([mentions.FUNCTION, mentions.BUILT_IN, mentions.OPTION], lsp.CompletionItemKind.Function)
_HEADINGS = {
    mentions.ATTRIBUTE: lsp.SymbolKind.Property,
    mentions.NODE: lsp.SymbolKind.Field,
    mentions.RULE: lsp.SymbolKind.Class,
    mentions.MODEL: lsp.SymbolKind.Namespace,
    mentions.FUNCTION: lsp.SymbolKind.Function,
}


def capability(client: lsp.ClientCapabilities, path: str) -> Any:
    return reduce(lambda part, name: getattr(part, name, None), path.split("."), cast(Any, client))


def _range(document: Document, span: tuple[int, int], units: str) -> lsp.Range:
    return lsp.Range(*(lsp.Position(*document.position(offset, units)) for offset in span))


def diagnostic(document: Document, mark: Mark, units: str) -> lsp.Diagnostic:
    severity = lsp.DiagnosticSeverity.Error if mark.is_error else lsp.DiagnosticSeverity.Warning
    found = lsp.Diagnostic(_range(document, (mark.start, mark.end), units), mark.message, severity, source="educe")
    if mark.origin:
        path, line = mark.origin
        location = lsp.Location(path.as_uri(), lsp.Range(lsp.Position(line, 0), lsp.Position(line, 0)))
        found.related_information = [lsp.DiagnosticRelatedInformation(location, "it is here")]
    return found


class Reply(NamedTuple):
    document: Document
    names: Index
    client: lsp.ClientCapabilities
    units: str

    def _offset(self, position: lsp.Position) -> int:
        return self.document.offset(position.line, position.character, self.units)

    def _range(self, span: tuple[int, int]) -> lsp.Range:
        return _range(self.document, span, self.units)

    def _locations(self, places: Iterable[Place]) -> list[lsp.Location]:
        spans = dict.fromkeys((place.document, place.span) for place in places)
        return [lsp.Location(document.uri, _range(document, span, self.units)) for document, span in spans]

    def completion(self, params: lsp.CompletionParams) -> lsp.CompletionList:
        """It is always marked incomplete, and filtered by what was typed, since editors match names in other ways."""
        at = self._offset(params.position)
        items = [
            lsp.CompletionItem(
                printable(each.text),
                kind=_ITEMS.get(each.kind, lsp.CompletionItemKind.EnumMember),
                detail=each.detail or None,
                sort_text=f"{number:04}",
                filter_text=(typed := self.document.text[each.start : at]) + each.text[len(typed) :],
                text_edit=lsp.TextEdit(self._range((each.start, at)), each.text),
            )
            for number, each in enumerate(complete(self.names, self.document, at))
        ]
        return lsp.CompletionList(is_incomplete=True, items=items)

    def hover(self, params: lsp.HoverParams) -> lsp.Hover | None:
        formats = capability(self.client, "text_document.hover.content_format") or [lsp.MarkupKind.Markdown]
        for place in reversed(places_at(self.document, self._offset(params.position))):
            if found := hover(self.names, place):
                text = found.markdown() if formats[0] == lsp.MarkupKind.Markdown else found.plain()
                return lsp.Hover(lsp.MarkupContent(formats[0], text), self._range(place.span))
        return None

    def definition(self, params: lsp.DefinitionParams) -> list[lsp.Location]:
        places = places_at(self.document, self._offset(params.position))
        if places and places[0].mention.symbol.kind == mentions.FILE:
            path = self.document.named(places[0].mention.symbol.name)
            uri = next((each.uri for each in self.names.documents if each.path == path), None)
            return [lsp.Location(uri or path.as_uri(), _TOP)] if uri or os.path.isfile(path) else []
        found = [each for place in places for each in self.names.definitions(place)]
        return self._locations([each for each in found if each not in places] or found)

    def references(self, params: lsp.ReferenceParams) -> list[lsp.Location]:
        places = places_at(self.document, self._offset(params.position))
        found = (each for place in places for each in self.names.references(place))
        declared = params.context.include_declaration
        return self._locations(each for each in found if declared or each.mention.role != mentions.DECLARES)

    def rename(self, params: lsp.RenameParams) -> lsp.WorkspaceEdit | None:
        if not (under := places_at(self.document, self._offset(params.position))):
            return None
        try:
            places, name = renamed(self.names, under[-1], params.new_name.strip())
        except Error as error:
            raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed) from None
        changes: dict[str, list[lsp.TextEdit]] = {}
        for location in self._locations(places):
            changes.setdefault(location.uri, []).append(lsp.TextEdit(location.range, name))
        return lsp.WorkspaceEdit(changes)

    def tokens(self, params: lsp.SemanticTokensParams | lsp.SemanticTokensRangeParams) -> dict[str, list[int]]:
        """A plain dict, which is written out many times faster than the protocol's class."""
        document, data, span = self.document, list[int](), (0, len(self.document.text))
        if isinstance(params, lsp.SemanticTokensRangeParams):
            span = self._offset(params.range.start), self._offset(params.range.end)
        last_line = last_column = 0
        for start, end, kind, modifiers in colours(self.names, document, *span):
            line, column = document.position(start, self.units)
            step = column - last_column if line == last_line else column
            data += (line - last_line, step, document.width(start, end, self.units), TYPES.index(kind), modifiers)
            last_line, last_column = line, column
        return {"data": data}

    def symbols(self, params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol] | list[lsp.SymbolInformation]:
        if capability(self.client, "text_document.document_symbol.hierarchical_document_symbol_support"):
            return list(map(self._nested, outline(self.document)))
        return list(self._flat(outline(self.document), None))

    def _nested(self, heading: Heading) -> lsp.DocumentSymbol:
        return lsp.DocumentSymbol(
            printable(heading.name),
            _HEADINGS.get(heading.kind, lsp.SymbolKind.Event),
            self._range(heading.span),
            self._range(heading.name_span),
            heading.keyword,
            children=list(map(self._nested, heading.children)),
        )

    def _flat(self, headings: Iterable[Heading], container: str | None) -> Iterator[lsp.SymbolInformation]:
        for each in headings:
            location = lsp.Location(self.document.uri, self._range(each.span))
            kind = _HEADINGS.get(each.kind, lsp.SymbolKind.Event)
            yield lsp.SymbolInformation(location, printable(each.name), kind, container_name=container)
            yield from self._flat(each.children, printable(each.name))
