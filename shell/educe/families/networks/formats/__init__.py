"""Other tools' Bayesian networks and influence diagrams: BIF, XMLBIF, Hugin .net and GeNIe .xdsl.

The formats are told apart by their content, and what goes wrong in any of them is reported here.
"""

from __future__ import annotations

import gzip
import io
import re
import zlib
from pathlib import Path
from typing import NamedTuple

from educe.errors import Diagnostic, LimitError, LoadError
from educe.families.networks.formats import bif, hugin, xdsl, xmlbif
from educe.families.networks.formats.draft import Draft
from educe.files import decode, plain_lines, read_all
from educe.language import markup
from educe.language.sources import Fault
from educe.language.spans import diagnostic, unsupported
from educe.models.network import Network

_GZIP = b"\x1f\x8b"
_FORMATS = "educe reads networks in BIF, XMLBIF, Hugin .net and GeNIe .xdsl."
_OPENING = re.compile(
    r"""(?:\s+|(?:%|//)[^\n]*|/\*.*?\*/)*+
    (?: (?P<xml> < )
      | (?P<bif> (?:network|variable|probability)\b )
      | (?P<hugin> (?:net|class|node|discrete|continuous|decision|utility|potential)\b )
      | (?P<foreign> bnet\b | belief\s+network\b | (?:BAYES|MARKOV)\s+[0-9] ) )?""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_FOREIGN = {"bn": "Netica's .dne format", "be": "the .dsc format", "ba": "the UAI format", "ma": "a Markov network"}


class NetworkFile(NamedTuple):
    """A network, and a note on each thing in its file, other than layout, that was left out or reworked."""

    network: Network
    notes: list[Diagnostic]


def read_network(path: Path, data: bytes) -> Network:
    """The network in a file's bytes, gzipped or not. Raises LoadError at the first fault."""
    return read_network_file(path, data).network


def read_network_file(path: Path, data: bytes) -> NetworkFile:
    """As `read_network`, with the notes."""
    text = plain_lines(decode(_unpacked(path, data)))
    draft = Draft()
    try:
        _read(text, draft)
        network = draft.finish()
    except Fault as fault:
        raise LoadError([diagnostic(str(path), text, fault.pos, fault.message, fault.suggestion)]) from None
    return NetworkFile(network, [diagnostic(str(path), text, at, note) for note, at in draft.notes.items()])


def is_network_file(data: bytes) -> bool:
    """Whether the bytes start as a network's file does. Any gzipped file is taken for one."""
    return data.startswith(_GZIP) or _opening(decode(data)).lastgroup is not None


def _opening(text: str) -> re.Match[str]:
    found = _OPENING.match(text)
    assert found  # every part of the pattern is optional
    return found


def _unpacked(path: Path, data: bytes) -> bytes:
    try:
        return read_all("unpacked, it", gzip.GzipFile(fileobj=io.BytesIO(data))) if data.startswith(_GZIP) else data
    except (OSError, EOFError, zlib.error) as error:
        raise LoadError([Diagnostic(f"this gzipped file is damaged: {error}", str(path))]) from None
    except LimitError as error:
        raise LoadError([Diagnostic(str(error), str(path))]) from None


def _read(text: str, draft: Draft) -> None:
    opening = _opening(text)
    if opening["bif"]:
        bif.read(text, draft)
    elif opening["hugin"]:
        hugin.read(text, draft)
    elif opening["xml"]:
        _read_xml(markup.parse(text), draft)
    elif opening["foreign"]:
        raise unsupported(opening.start("foreign"), _FOREIGN[opening["foreign"][:2].lower()], _FORMATS)
    else:
        problem = "the file is empty" if opening.end() == len(text) else "this is not how a network's file starts"
        raise Fault(opening.end(), problem, _FORMATS)


def _read_xml(root: markup.Element, draft: Draft) -> None:
    if root.tag == "bif":
        xmlbif.read(root, draft)
    elif root.tag == "smile":
        xdsl.read(root, draft)
    else:
        raise unsupported(root.at, f"XML that starts with <{root.written}>", _FORMATS)
