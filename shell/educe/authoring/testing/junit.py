"""Test results as JUnit XML."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from itertools import chain, count
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from educe.errors import Error, LoadError, printable

if TYPE_CHECKING:
    from educe.authoring.testing.runner import Result


def to_xml(suites: Mapping[str, list[Result] | Error]) -> bytes:
    """One suite a file. A file that did not load is one test in error."""
    root = Element("testsuites", name="educe")
    for name, results in suites.items():
        suite = SubElement(root, "testsuite", name=_legal(name))
        if isinstance(results, Error):
            first = (
                results.diagnostics[0]._replace(source="", suggestion="") if isinstance(results, LoadError) else results
            )
            _problem(_case(suite, name, "loading"), "error", str(first), str(results))
        else:
            for result, title in zip(results, distinct_names(result.name for result in results), strict=True):
                _result(_case(suite, name, title), result)
        _count(suite)
    _count(root)
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def distinct_names(titles: Iterable[str]) -> list[str]:
    """A name for each test of a file. CI servers keep one result for each name, and so could hide a failure."""
    names: dict[str, None] = {}
    for title in titles:
        name = " ".join(_legal(title).split()) or "unnamed"
        numbered = chain([name], (f"{name} ({number})" for number in count(2)))
        names[next(each for each in numbered if each not in names)] = None
    return list(names)


def _legal(text: str) -> str:
    """XML 1.0 has no way to write most control characters, surrogates, U+FFFE or U+FFFF."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))


def _case(suite: Element, file: str, name: str) -> Element:
    return SubElement(suite, "testcase", classname=_legal(file), name=_legal(name))


def _result(case: Element, result: Result) -> None:
    case.attrib.update(file=_legal(result.file), line=str(result.line))
    if result.failures:
        _problem(case, "failure", result.failures[0].diagnostic.message, "\n".join(map(str, result.failures)))


def _problem(case: Element, kind: str, message: str, details: str) -> None:
    SubElement(case, kind, message=_legal(message)).text = _legal(details)


def _count(element: Element) -> None:
    for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        element.set(total, str(len(element.findall(f".//{tag}"))))
