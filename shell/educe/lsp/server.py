"""The protocol. Requests and checks run on threads of their own, each on the files as they were when it began."""

from __future__ import annotations

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcContentModified
from pygls.lsp.server import LanguageServer

from educe.language.syntax.includes import resolved
from educe.lsp import highlighting
from educe.lsp.diagnostics import Checks, Mark, Marks
from educe.lsp.documents import Document
from educe.lsp.index import Index
from educe.lsp.replies import Reply, capability, diagnostic
from educe.lsp.workspace import Disk, Workspace

PAUSE = 0.2  # seconds without a keystroke, before a check starts
_WATCHED = "**/*.{kb,csv,tsv,txt,xlsx,xls,ods,bif,bifxml,gz,net,xdsl,xml,xmlbif}"
_LEGEND = lsp.SemanticTokensLegend(highlighting.TYPES, highlighting.MODIFIERS)


def _path(uri: str) -> Path | None:
    parts = urlsplit(uri)
    if parts.scheme != "file":
        return None
    host = "" if parts.netloc in ("", "localhost") else f"//{parts.netloc}"
    return Path(url2pathname(host + parts.path))


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts: pygls applies an edit to lines as Python splits them, which is not as the protocol does.
        super().__init__("educe", version("educe"), lsp.TextDocumentSyncKind.Full)
        self.files, self.checks = Workspace((), Disk()), Checks()
        self.finished = False  # it was asked to shut down
        self._changed = threading.Event()
        self._published: dict[str, tuple[Document, list[Mark]]] = {}
        self._last: tuple[list[Document], object, Index] | None = None
        handlers: dict[str, Callable[[Any], None]] = {
            lsp.INITIALIZED: self._initialized,
            lsp.SHUTDOWN: self._shut_down,
            lsp.TEXT_DOCUMENT_DID_OPEN: self._opened,
            lsp.TEXT_DOCUMENT_DID_CHANGE: self._edited,
            lsp.TEXT_DOCUMENT_DID_CLOSE: self._closed,
            lsp.TEXT_DOCUMENT_DID_SAVE: self._touched,
            lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES: self._touched,
            lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: self._touched,
        }
        for method, handler in handlers.items():
            self._on(method, handler)
        # What reads a whole file has a lane of its own, so that completion never waits for it.
        quick, self._slow = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        triggers = lsp.CompletionOptions(trigger_characters=[".", "?", "{", '"'])
        self._answer(lsp.TEXT_DOCUMENT_COMPLETION, Reply.completion, quick, triggers)
        self._answer(lsp.TEXT_DOCUMENT_HOVER, Reply.hover, quick)
        self._answer(lsp.TEXT_DOCUMENT_DEFINITION, Reply.definition, quick)
        self._answer(lsp.TEXT_DOCUMENT_REFERENCES, Reply.references, quick)
        self._answer(lsp.TEXT_DOCUMENT_RENAME, Reply.rename, quick)
        self._answer(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, Reply.symbols, self._slow)
        self._answer(lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, Reply.tokens, self._slow, _LEGEND)
        self._answer(lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, Reply.tokens, quick, _LEGEND)

    def _on(self, method: str, handler: Callable[[Any], None]) -> None:
        self.feature(method)(lambda params: handler(params))  # pygls sets attributes on it, which a method refuses

    def _answer(self, method: str, reply: Callable[..., Any], lane: ThreadPoolExecutor, options: Any = None) -> None:
        def work(files: Workspace, params: Any) -> Any:
            document = files.opened.get(params.text_document.uri)
            if document is None:
                return None
            if lane is self._slow and document is not self.files.opened.get(document.uri):
                raise JsonRpcContentModified("the text has changed since")
            return reply(Reply(document, self._index(files, document), self.client_capabilities, self._units), params)

        async def handler(params: Any) -> Any:
            return await asyncio.get_running_loop().run_in_executor(lane, work, self.files, params)

        self.feature(method, options)(handler)

    @property
    def _units(self) -> str:
        return lsp.PositionEncodingKind(self.workspace.position_encoding or "utf-16").value

    def _index(self, files: Workspace, document: Document) -> Index:
        roots, last = files.roots(document), self._last
        parts, rulebase = files.related(roots), self.checks.rulebase(roots[0])
        if not last or last[:2] != (parts, rulebase):
            last = self._last = (parts, rulebase, Index(parts, rulebase))
        return last[2]

    # Files

    def _initialized(self, params: lsp.InitializedParams) -> None:
        self._touched(params)
        threading.Thread(target=self._keep_checking, args=[asyncio.get_running_loop()], daemon=True).start()
        if capability(self.client_capabilities, "workspace.did_change_watched_files.dynamic_registration"):
            watchers = lsp.DidChangeWatchedFilesRegistrationOptions([lsp.FileSystemWatcher(_WATCHED)])
            wish = lsp.Registration("files", lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, watchers)
            self.client_register_capability(lsp.RegistrationParams([wish]))

    def _shut_down(self, params: None) -> None:
        self.finished = True

    def _folders(self) -> list[Path]:
        uris = [folder.uri for folder in self.workspace.folders.values()] or [self.workspace.root_uri or ""]
        return list(filter(None, map(_path, uris)))

    def _update(self, opened: dict[str, Document], disk: Disk | None = None) -> None:
        self.files = Workspace(opened.values(), disk or Disk(self._folders()))
        self._changed.set()

    def _touched(self, params: object) -> None:
        self._update(self.files.opened)

    def _opened(self, params: lsp.DidOpenTextDocumentParams) -> None:
        item, path = params.text_document, _path(params.text_document.uri)
        folder = path.parent if path else next(iter(self._folders()), Path.cwd())
        document = Document(item.uri, path and resolved(path), folder, item.text, item.version)
        self._update(self.files.opened | {item.uri: document})

    def _edited(self, params: lsp.DidChangeTextDocumentParams) -> None:
        item = params.text_document
        if document := self.files.opened.get(item.uri):
            edited = document.edited(self.workspace.get_text_document(item.uri).source, item.version)
            self._update(self.files.opened | {item.uri: edited}, self.files.disk)

    def _closed(self, params: lsp.DidCloseTextDocumentParams) -> None:
        self._update({uri: each for uri, each in self.files.opened.items() if uri != params.text_document.uri})

    # Diagnostics

    def _keep_checking(self, loop: asyncio.AbstractEventLoop) -> None:
        """One check at a time, and only of the newest texts."""

        def show(files: Workspace, marks: Marks) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(self._publish, files, marks)

        while self._changed.wait():
            self._changed.clear()
            if self._changed.wait(PAUSE):
                continue
            files = self.files
            try:
                self.checks.run(files, self._changed.is_set, partial(show, files))
            except Exception:
                logging.exception("the check failed")

    def _publish(self, files: Workspace, marks: Marks) -> None:
        if files is not self.files or self.finished:
            return
        shown = {each.uri: (each, found) for each, found in marks.items() if found or each.uri in files.opened}
        for uri in self._published.keys() - shown.keys():
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))
        for uri, (document, found) in shown.items():
            if self._published.get(uri) != shown[uri]:
                listed = [diagnostic(document, mark, self._units) for mark in found]
                self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, listed, document.version))
        self._published = shown


def run() -> int:
    """The exit status is 0 only if the editor asked for a shutdown first."""
    if sys.stdin.isatty():
        print("This is for an editor to start: see docs/reference/tools/editors.md. Ctrl-C ends it.", file=sys.stderr)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # pygls would wait for one more line of input
    logging.basicConfig(level=logging.ERROR)
    logging.root.handlers[0].addFilter(lambda record: JsonRpcContentModified not in (record.exc_info or ()))
    protocol = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever a library prints stays out of the protocol
    server = Server()
    server.start_io(sys.stdin.buffer, protocol)
    return 0 if server.finished else 1
