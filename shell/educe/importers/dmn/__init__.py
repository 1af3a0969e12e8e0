"""Decision models in DMN 1.1 to 1.5, as .kb text that gives the same answers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

from educe.errors import LoadError, plain
from educe.files import check_length, decode, plain_lines, read_bytes
from educe.importers.dmn.cases import Cases
from educe.importers.dmn.draft import Draft, Findings, Place, comment, wrapped
from educe.importers.dmn.items import name_of, text_of
from educe.importers.dmn.model import Model
from educe.importers.dmn.values import attributes_in
from educe.language import markup
from educe.language.check.checker import examine
from educe.language.ir.values import quote
from educe.language.sources import Fault
from educe.language.spans import diagnostic

MAX_PASSES = 200

_PREFACE = "DMN's null is unknown here. In a closed table, a test of an unknown input fails, as it does in DMN."


class _File(NamedTuple):
    path: Path
    text: str

    def error(self, faults: Iterable[Fault]) -> LoadError:
        ordered = sorted(faults, key=lambda fault: fault.pos)
        found = (diagnostic(str(self.path), self.text, each.pos, each.message, each.suggestion) for each in ordered)
        return LoadError(dict.fromkeys(found))

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            raise self.error([fault]) from None


def convert(path: Path, data: bytes, tests: Path | None = None) -> str:
    """The model in a file's bytes, with a test for each case in `tests`. Raises LoadError for all that is refused."""
    file = _File(path, plain_lines(decode(data)))
    with file.reporting():
        root = markup.parse(file.text)
        if root.tag != "definitions":
            hint = "Name the model, and give its cases with --tests." if root.tag == "testcases" else ""
            raise Fault(root.at, f"this is not a DMN model: it starts with <{root.written}>", hint)
    cases = _File(tests, plain_lines(decode(read_bytes(tests)))) if tests else None
    with (cases or file).reporting():
        case_root = markup.parse(cases.text) if cases else None
    findings = Findings()
    for _ in range(MAX_PASSES):
        before, draft = deepcopy(findings), Draft(findings)
        with file.reporting():
            model = Model(root, draft)
            model.translate()
        if findings != before:  # what it has learned may mend its faults too
            continue
        if model.faults:
            raise file.error(model.faults)
        if cases and case_root:
            with cases.reporting():
                Cases(draft, model.inputs, model.results).translate(case_root)
        draft.learn()
        if findings == before:
            return _checked([*_heading(root, model, path), *draft.lines()], file, cases)
    raise file.error(
        [Fault(root.at, "this model has too many inputs with no type", "Declare them, each with a typeRef.")]
    )


def _heading(root: markup.Element, model: Model, path: Path) -> Iterator[tuple[Place, str]]:
    lines = [*comment(f"Imported from {path.name}."), *comment(_PREFACE), *comment(text_of(root, "description")), ""]
    lines.append(f"title {quote(plain(name_of(root) or path.stem))}")
    if goals := [each.text for thing in model.goals for each in attributes_in(thing)]:
        lines += wrapped(f"goal {', '.join(goals)}")
    return ((Place(root.at, "the model"), line) for line in [*lines, ""])


def _checked(lines: list[tuple[Place, str]], file: _File, cases: _File | None) -> str:
    """The text, if it loads. An error in it is laid at the door of the decision or the case that it came from."""
    text = "".join(f"{line}\n" for _, line in lines)
    check_length("the knowledge base", len(text))
    errors = examine(text, "", None, Path())[2]
    found = []
    for error in errors:
        at, what = lines[min(max(error.line, 1), len(lines)) - 1][0]
        source = cases if cases and what.startswith("the case") else file
        found.append(diagnostic(str(source.path), source.text, at, f"cannot import {what}: {error.message}"))
    if found:
        raise LoadError(dict.fromkeys(found))
    return text
