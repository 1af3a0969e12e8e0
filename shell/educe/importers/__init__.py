"""Other tools' fuzzy controllers, networks and decision models, as .kb text."""

from __future__ import annotations

import re
from pathlib import Path

from educe.errors import Error, LimitError
from educe.families.networks.formats import is_network_file, read_network_file
from educe.files import NETWORK_SUFFIXES, check_length, decode, read_bytes
from educe.importers.fuzzy.controller import ControllerFile
from educe.importers.fuzzy.writer import write
from educe.importers.network_writer import to_text
from educe.language.check.checker import examine

__all__ = ["convert"]

MAX_BYTES = 4 * 2**20

# The outermost element of a DMN model, or of its test cases.
_DMN = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE\s)*+<?(?:[\w.-]+:)?(?:definitions|testCases)\b", re.DOTALL)


def convert(path: Path, tests: Path | None = None) -> str:
    """A fuzzy controller (FCL or .fis), a network (BIF, XMLBIF, .net or .xdsl) or a DMN model, as .kb text.

    `tests` is a DMN model's file of cases.
    Raises LoadError if the file is malformed or holds anything that the rule language cannot express.
    """
    path = Path(path)
    data = read_bytes(path)
    if path.suffix.lower() == ".dmn" or _DMN.match(decode(data[:65536])):
        from educe.importers import dmn

        return dmn.convert(path, data, tests and Path(tests))
    if tests:
        raise Error(f"only a DMN model has a file of cases, and {path} is not one")
    if path.suffix.lower() in NETWORK_SUFFIXES or is_network_file(data):
        network, notes = read_network_file(path, data)
        return _loadable(path, to_text(network, path.name.partition(".")[0], path.name, notes))
    return _loadable(path, _controller(path, data))


def _loadable(path: Path, text: str) -> str:
    check_length(f"the knowledge base made from {path}", len(text.encode()))
    if errors := examine(text, "", None, Path())[2]:
        raise Error(f"cannot import {path}, as it would not load: {errors[0].message}")
    return text


def _controller(path: Path, data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise LimitError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB for a controller; split it up")
    source = ControllerFile(str(path), decode(data))
    if _format(path, source.text) == ".fis":
        from educe.importers.fuzzy.fis import read
    else:
        from educe.importers.fuzzy.fcl import read
    controller = read(source)
    source.check()
    return write(controller, source)


def _format(path: Path, text: str) -> str:
    if found := re.search(r"^[ \t]*(?:(\[System\])|FUNCTION_BLOCK\b)", text, re.IGNORECASE | re.MULTILINE):
        return ".fis" if found[1] else ".fcl"
    if path.suffix.lower() in (".fcl", ".fis"):
        return path.suffix.lower()
    raise Error(
        f"cannot import {path}: it has neither FCL's FUNCTION_BLOCK nor a .fis file's [System],"
        " and does not start as BIF, XMLBIF, Hugin .net or GeNIe .xdsl does, nor as DMN"
    )
