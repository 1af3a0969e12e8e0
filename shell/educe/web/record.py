"""The page's report as one file that needs no server, and none of the packages that serving does.

The file holds the page's own scripts and styles, and the replies that they would have fetched.
"""

from __future__ import annotations

import json
import re
from base64 import b64encode
from datetime import date
from hashlib import sha256
from html import escape

from educe import Consultation, Error
from educe.consultation import history
from educe.web.calls import CALLS, Json, dropped
from educe.web.page import as_data, filled, page_file

_IMPORT = re.compile(r'(?<= from ")\./(\w+\.js)(?=";$)', re.MULTILINE)
_LINKS = re.compile(r' *<link rel="icon".*\n(?: *<(?:link|script) .*\n)+')
_NO_SCRIPT = re.compile(r"<noscript>.*</noscript>", re.DOTALL)
_STYLES = ("page.css", "results.css", "print.css", "record.css")


def record(consultation: Consultation, text: str) -> bytes:
    """`text` is the report for a reader whose browser runs no scripts."""
    today = date.today()
    stale = history.stale_notice(consultation._case, today)
    wordings = {"plain": _replies(consultation, True), "author": _replies(consultation, False)}
    data = as_data({"dates": [today, stale and stale["saved"]], "wordings": wordings})
    modules = _modules("record.js", {})
    imports, style = json.dumps({"imports": modules}), "".join(map(page_file, _STYLES))
    policy = f"default-src 'none'; script-src data: {_digest(imports)}; style-src {_digest(style)}; base-uri 'none'"
    head = f"""  <meta http-equiv="content-security-policy" content="{policy}">
  <style>{style}</style>
  <script type="importmap">{imports}</script>
  <script type="application/json" id="replies">{data}</script>
  <script type="module" src="{modules["record.js"]}"></script>
"""
    page = filled(page_file("index.html"), consultation.kb)
    page = _NO_SCRIPT.sub(lambda _: f"<noscript><pre>{escape(text)}</pre></noscript>", page)
    return _LINKS.sub(lambda _: head, page, count=1).encode("utf-8", "replace")


def _replies(consultation: Consultation, plain: bool) -> Json:
    def reply(name: str, **fields: object) -> Json:
        own = Consultation(consultation.kb, consultation._case.copy())
        return CALLS[name][0](own, {"plain": plain, "run": False, **fields})

    def part(name: str, **fields: object) -> Json:
        """As on the page, one that fails says so in its place."""
        try:
            return reply(name, **fields)
        except Error as error:
            return {"error": str(error)}

    step, results = reply("consult"), reply("results")
    if results.get("extensions", {}).get("more"):  # a file has no server to ask for the rest
        results["extensions"] = part("results", whole=True).get("extensions", results["extensions"])
    return {
        "consult": {name: step[name] for name in ("answers", "conflicts", "said")}
        | {"question": bool(step["question"]), "dropped": dropped(consultation, plain)},
        "results": results | {"alternatives": {"items": []}},
        "plots": part("plots", whole=True) if results["plots"] else None,
        "how": part("how", complete=True),
    }


def _modules(name: str, found: dict[str, str]) -> dict[str, str]:
    """A script and all that it imports, each as an address that holds its text."""
    if name not in found:
        source = page_file(name)
        found[name] = "data:text/javascript;base64," + b64encode(_IMPORT.sub(r"\1", source).encode()).decode()
        for each in _IMPORT.findall(source):
            _modules(each, found)
    return found


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
