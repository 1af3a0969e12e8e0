"""The JSON that comes in and goes out, and its limits. Only what a resumed file can cause is translated."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from educe.calculus.calendar import written
from educe.errors import Error
from educe.files import once_each
from educe.names import did_you_mean, listed
from educe.reading.answers import MAX_LINE
from educe.translation import _

MAX_BODY = 2**20
MAX_REPLY = 16 * 2**20
MAX_DEPTH = 16
_MAX_NUMBER = 1e308

Fields = Mapping[str, type]
_WORDS = {
    str: "a string",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "an object",
}


class Reply(NamedTuple):
    status: int
    body: bytes


class Refusal(Error):
    """A request that is not served. `code` is for programs, and the message for people."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    @property
    def reply(self) -> Reply:
        return Reply(self.status, encode({"error": str(self), "code": self.code}))


def malformed(message: str) -> Refusal:
    return Refusal(400, "malformed", message)


def encode(data: Any) -> bytes:
    """A date becomes its ISO text, and a number that is not finite becomes null."""
    try:
        text = json.dumps(data, ensure_ascii=False, allow_nan=False, default=written, separators=(",", ":"))
    except ValueError:
        return encode(json.loads(json.dumps(data, default=written), parse_constant=lambda _name: None))
    return text.encode("utf-8", "backslashreplace") + b"\n"


def decode(body: bytes) -> dict[str, Any]:
    try:
        data = json.loads(body.strip() and body or b"{}", object_pairs_hook=once_each)
    except Error as error:
        raise malformed(str(error)) from None
    except json.JSONDecodeError as error:
        raise malformed(f"this is not JSON: {error.msg} at line {error.lineno}, column {error.colno}") from None
    except UnicodeError:
        raise malformed("this is not JSON in UTF-8") from None
    except ValueError:
        raise malformed(_("a number has too many digits")) from None
    except RecursionError:
        raise _too_deep() from None
    if not isinstance(data, dict):
        raise malformed("the body must be a JSON object")
    _check(data, MAX_DEPTH)
    return data


def _too_deep() -> Refusal:
    return malformed(_("this JSON is nested deeper than the limit of {limit}").format(limit=MAX_DEPTH))


def _check(value: Any, room: int) -> None:
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError:
            raise malformed(_("a string holds half of a surrogate pair")) from None
    elif isinstance(value, list | dict):
        if not room:
            raise _too_deep()
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(each, room - 1)
    elif value is not None and not -_MAX_NUMBER < value < _MAX_NUMBER:
        raise malformed(_("a number must be finite, and less than 1e308"))


def checked(data: dict[str, Any], fields: Fields) -> dict[str, Any]:
    """The fields that are given. Null stands for one that is left out, except where any value will do."""
    for name, value in data.items():
        if name not in fields:
            hint = did_you_mean(name[:80], fields, f"The fields are {listed(fields, 'and')}.")
            raise malformed(f"there is no field {name[:80]}. {hint}")
        kind = fields[name]
        if value is not None and kind is not object and type(value) not in (kind, int if kind is float else kind):
            raise malformed(f"{name} must be {_WORDS[kind]}")
    return {name: value for name, value in data.items() if value is not None or fields[name] is object}


def query(text: Any, field: str) -> str:
    """A condition or an expression in the rule language."""
    if not isinstance(text, str):
        raise malformed(f"{field} must be a string in the rule language")
    if len(text) > MAX_LINE:
        raise Refusal(422, "limit", f"{field} is longer than the limit of {MAX_LINE:,} characters")
    return text
