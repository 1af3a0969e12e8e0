"""Each public call, with each argument in turn replaced by values of every wrong kind."""
# ruff: noqa: SIM905

import datetime as dt
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import educe
from educe import plots

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TEXT = """
attribute p: yes/no ask "P?"
attribute n: number 0..10 ask "N?" term low falling(2, 6)
attribute c: one of a, b
attribute m: any of a, b
attribute d: date
attribute t: text
attribute s: series of number
attribute z: series of one of a, b
attribute e(x, y): yes/no
attribute w(x): number
entity room ask "Another?"
entity radiator in room
evidence price(text): number
rule r: if n is low and p and today > d then x
network net: node c: a 0.5, b 0.5 observe c
chain h: start a 0.5, b 0.5 move otherwise -> a 0.5, b 0.5 observe z
test "t": given p expect p
"""


def odd_values():
    loop = []
    loop.append(loop)
    return [
        *(None, True, -1, 7, 0.5, math.nan, math.inf, 10**400, 1j, "", " ", "\ud800", "a\0", "(", b"p", object(), int),
        *((), (1, 2, 3), [], [None], [[1]], [{}], loop, {}, {None: None}, {"p": object()}, {1}, range(3), iter("ab")),
        *([10**400], (10**400, 1), {"a": 10**400}, Decimal("sNaN"), Decimal("1e999"), Fraction(10**400), float),
        *(np.float32("nan"), np.int8(1), np.str_("p"), np.array(1), np.zeros(2), np.zeros((2, 2)), np.longdouble(1)),
        *(np.datetime64("NaT"), np.ma.masked, (np.zeros(2), np.zeros(2)), dt.datetime(2024, 1, 1), dt.time()),
    ]


KB = educe.loads(TEXT, partial=True)
SUBJECTS = "cf value show how why_not explain what_if plot question give withdraw extend rows beliefs".split()
SUBJECTS += "posteriors next_tests policies choices cliques estimate trellis as_test save give_file".split()
SUBJECTS += "run extensions changes_since supply_today refresh".split()
CALLS = [
    *(f"c.{name}(X)" for name in SUBJECTS),
    *(f"c.tell('{name}', X)" for name in "pncmdtsz"),
    *(f"c.what_if({{'{name}': X}})" for name in "new"),
    *(f"KB.consult({{'{name}': X}})" for name in "pncew"),
    *(f"KB.{name}(X)" for name in ("consult", "attribute", "rule", "test", "resume", "restore")),
    *("c.tell(X)", "c.tell('p', cf=X)", "c.tell('w', 1, of=X)", "c.tell('e', of=(X, 1))", "c.tell('m', [X])"),
    *("c.tell('s', [1, X])", "c.tell('z', ['a', X])", "c.append('s', X)", "c.append(X, 1)", "c.tell('c', ('a', X))"),
    *("c.tell_rows('e', X)", "c.tell_rows('w', [X])", "c.tell_rows('e', [(1, X)])", "c.tell_rows('room', [X])"),
    *("c.tell_rows('radiator', X)", "c.answer(X)", "c.answer(1, X)", "c.retract(X)", "c.retract('w', of=X)"),
    *("c.cf('e', of=X)", "c.refresh('price', of=X)", "c.read_series('s', X)", "c.read_series('s', 's.csv', X)"),
    *("educe.load(X)", "educe.loads(X)", "educe.loads('$', name=X)", "educe.loads('include \"a\"', folder=X)"),
    *("educe.loads('', functions=X)", "educe.graph(X)", "educe.graph(KB, X)", "educe.graph(KB).save(X)"),
    *("educe.coverage(X)", "plots.to_text(X)", "plots.save(X, 'a.svg')", "plots.save(c.plot('n'), X)"),
    *("plots.to_text(c.plot('n'), X)", "KB.batch(X)", "KB.batch({'p': X})", "KB.batch({'p': [True]}, X)"),
]


@pytest.mark.parametrize("call", CALLS)
def test_only_an_error_comes_out_and_nothing_changes(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.csv").write_text("s\n1\n")
    escaped = {}
    for number, value in enumerate(odd_values()):
        c = KB.consult({"p": True, "z": ["a"]})
        before = c.to_dict()
        try:
            eval(call, {"c": c, "X": value, "KB": KB, "educe": educe, "plots": plots})
        except educe.Error as error:
            assert str(error) and c.to_dict() == before
        except Exception as error:
            escaped.setdefault(repr(error)[:60], []).append(f"{number} {type(value).__name__}")
        else:
            assert KB.restore(c.to_dict()).beliefs() == c.beliefs()
    assert not escaped


@pytest.mark.parametrize("call", ["value", "how", "give", "plot", "posteriors", "as_test", "extensions", "answer"])
def test_a_number_too_long_to_print(call):
    with pytest.raises(educe.Error):
        getattr(KB.consult(), call)(-(10**5000))
