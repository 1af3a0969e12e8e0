"""What goes into a batch and what comes out. Expected values are worked from the rules."""

import subprocess
import sys
from datetime import date

import numpy as np
import pytest

import educe

TEXT = """
attribute boiler-lit: yes/no
attribute pressure: number 0..4 "bar"
attribute cold-part: one of top, all-over, NA
attribute noises: any of bang, hiss
attribute fault: one of Air, leak
rule air: if boiler-lit and cold-part is top then fault is air cf 0.8
rule leak: if pressure < 1 then fault is leak cf 0.6
rule loud: if noises is bang then loud
goal fault
"""
KB = educe.loads(TEXT)
COLUMNS = {
    "Case": [7, 8, 9, 10],
    "Boiler Lit": [True, True, False, None],
    "boiler_lit CF": [0.5, None, 1.0, None],
    "PRESSURE": [2.0, 1.5, 0.5, None],
    "cold part": ["top", "Top", "all over", None],
}
FAULTS, CFS = ["Air", "Air", "leak", None], [0.5 * 0.8, 0.8, 0.6, 0.0]


def test_lists_give_each_goal_and_its_certainty(consulted):
    out = KB.batch(COLUMNS)
    assert out == {**COLUMNS, "fault": FAULTS, "fault cf": CFS}
    assert list(out) == [*COLUMNS, "fault", "fault cf"] and out["Case"] is COLUMNS["Case"]
    assert not consulted


def test_arrays_give_arrays(consulted):
    columns = {"pressure": np.array([0.5, np.nan, 3]), "boiler-lit": np.array([1, 1, 0], np.int8)}
    out = KB.batch(columns, show=["pressure * 2", "boiler-lit and pressure > 0"])
    np.testing.assert_array_equal(out["pressure * 2"], np.array([1, np.nan, 6]), strict=True)
    assert out["boiler-lit and pressure > 0"].tolist() == [True, None, False]
    assert not consulted


@pytest.mark.parametrize("kind", ["String", "Categorical", "Enum"])
def test_polars(kind, consulted):
    pl = pytest.importorskip("polars")
    dtype = pl.Enum(["all over", "Top", "top", "unused"]) if kind == "Enum" else getattr(pl, kind)
    frame = pl.DataFrame(COLUMNS, schema_overrides={"cold part": dtype})
    assert KB.batch(frame).equals(frame.with_columns(pl.Series("fault", FAULTS), pl.Series("fault cf", CFS)))
    shown = KB.batch(frame, show=["pressure < 1", "pressure + 1"])
    assert shown["pressure < 1"].to_list() == [False, False, True, None]
    assert shown["pressure + 1"].to_list() == [3, 2.5, 1.5, None]
    assert not consulted


@pytest.mark.parametrize("kind", ["object", "string", "category"])
def test_pandas(kind, consulted):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(COLUMNS, index=[3, 3, 1, 0]).astype({"cold part": kind})
    for each in (frame, frame.convert_dtypes()):
        out = KB.batch(each)
        assert out[list(COLUMNS)].equals(each)
        assert out["fault"].fillna("").tolist() == [fault or "" for fault in FAULTS]
        assert out["fault cf"].tolist() == CFS
    assert KB.batch(frame, show=["pressure < 1"])["pressure < 1"].tolist() == [False, False, True, pd.NA]
    assert not consulted


def test_no_frame_library_is_imported():
    program = f"import educe, sys; educe.loads({TEXT!r}).batch({COLUMNS!r}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert {"numpy", "pandas", "polars"} & set(modules.stdout.split()) == {"numpy"}


def test_rare_texts_in_a_long_array():
    texts = np.array(["top", "all-over"] * 10_000, "U12")
    texts[[1, 9001, 19_999]] = "tip", "", "TOP"
    out = KB.batch({"cold-part": texts}, show=["cold-part is top"])
    expected = [{"top": True, "TOP": True, "all-over": False}.get(text) for text in texts]
    assert out["cold-part is top"].tolist() == expected
    assert np.flatnonzero(out["error"]).tolist() == [1]


def test_unknown_cells_unless_declared():
    cells = [None, float("nan"), "", " ? ", "NA"]
    out = KB.batch({"pressure": cells, "cold-part": cells}, show=["known pressure", "known cold-part"])
    assert out["known pressure"] == [False] * 5
    assert out["known cold-part"] == [False] * 4 + [True]
    assert "error" not in out


def test_any_of_cells(consulted):
    out = KB.batch({"noises": ["bang; hiss", ["hiss"], [], None]}, show=["(noises)", "loud"])
    assert out["(noises)"] == [["bang", "hiss"], ["hiss"], [], None]
    assert out["loud"] == [True, None, None, None]
    assert not consulted


def test_a_bad_cell_marks_only_its_row(consulted):
    out = KB.batch(
        {
            "pressure": ["0.5 bar", 9, True, "low", 0.5, 1, 0.5],
            "pressure cf": [1, 1, 1, 1, 80, "sure", "0.5"],
            "error": list("abcdefg"),
        }
    )
    assert out["fault cf"] == [0.6, *[None] * 5, 0.3] and out["error"] == list("abcdefg")
    causes = ["cannot be 9", "cannot be yes", "cannot be low", "80 does not", "sure does not"]
    errors = out["error (educe)"]
    assert errors[0] is errors[6] is None and consulted == [1, 2, 3, 4, 5]
    assert all("column pressure" in text and cause in text for cause, text in zip(causes, errors[1:], strict=False))


def test_conflicts_and_failed_arithmetic_mark_their_rows(consulted):
    kb = educe.loads("""
        attribute x: number
        rule up: if x > 5 then big
        rule down: if x > 8 then not big
        define inverse = 1 / x
        never x = 2 and known inverse""")
    out = kb.batch({"x": [6, 9, 0, 2]}, show=["big", "inverse"])
    assert out["big"] == [True, None, None, None] and out["inverse"] == [1 / 6, 1 / 9, None, 0.5]
    assert out["error"][0] is None and consulted == [1, 2, 3]
    assert "rule up" in out["error"][1] and "division by zero" in out["error"][2] and "never" in out["error"][3]
    assert "error" not in kb.batch({"x": [(9, 0.9), 9]}, show=["inverse"])
    assert kb.batch({"x": [1, 3]}, show=["1 / (x - 1)"])["error"] == ["1 / (x - 1): division by zero", None]


def test_a_goal_that_is_never_asked_is_not_told():
    out = KB.batch({"pressure": [0.5], "fault": ["air"]})
    assert (out["fault"], out["fault (educe)"]) == (["air"], ["leak"])


def test_headings_with_arguments(consulted):
    kb = educe.loads("""
        attribute floor(room): one of ground, upper
        attribute draughty(room): yes/no
        rule r: if floor(?room) is ground then draughty(?room) cf 0.7""")
    columns = {"Floor(Lounge)": ["ground", "upper"], "floor(lounge) cf": [0.5, 1], "floor(attic)": ["upper"] * 2}
    assert kb.batch(columns, show="certainty(floor(lounge) is upper)")["certainty(floor(lounge) is upper)"] == [-0.5, 1]
    assert not consulted
    out = kb.batch(columns)
    assert (out["draughty"], out["draughty cf"]) == ([["draughty(Lounge)"], []], [[0.35], []])


def test_dates_and_texts():
    kb = educe.loads("attribute born: date attribute name: text")
    columns = {"born": np.array(["2000-02-29", "NaT"], "datetime64[ns]"), "name": ["Ann", "ANN"]}
    out = kb.batch(columns, show=["born < 2001-01-01", "(born)", "(name)"])
    assert out["born < 2001-01-01"].tolist() == [True, None]
    assert out["(born)"].tolist() == [date(2000, 2, 29), None] and out["(name)"].tolist() == ["Ann", "ANN"]
    assert kb.batch(columns, show=["year(born)"])["year(born)"][0] == 2000


def test_a_mamdani_block_runs_over_columns(consulted):
    kb = educe.loads("""
        attribute x: number 0..10 term low falling(0, 10) term high rising(0, 10)
        attribute y: number 0..6 term small triangle(0, 1, 2) term large triangle(4, 5, 6)
        rule a: if x is low then y is small
        rule b: if x is high then y is large""")
    x = np.append(np.linspace(0, 10, 20_000), np.nan)
    small, large = 1 - (x / 10) ** 2, 1 - (1 - x / 10) ** 2  # the areas of the clipped triangles
    np.testing.assert_allclose(kb.batch({"x": x})["y"], (small + 5 * large) / (small + large), rtol=1e-12)
    assert not consulted


def test_no_rows():
    assert KB.batch({"pressure": []}) == {"pressure": [], "fault": [], "fault cf": []}


@pytest.mark.parametrize(
    ("columns", "show", "message"),
    [
        ({"pressure": [1], "noises": []}, None, "differ in length"),
        ({"pressure": 1}, None, "must be a list"),
        ({"pressure": "12"}, None, "must be a list"),
        ({"pressure": np.zeros((2, 2))}, None, "one dimension"),
        ([{"pressure": 1}], None, "not a list"),
        ({}, None, "no columns"),
        ({"presure": [1]}, None, "column presure nearly names pressure"),
        ({"pressure": [1], "Pressure (bar)": [1]}, None, "mean the same"),
        ({"pressure (psi)": [1]}, None, "does not fit"),
        ({"pressure": [1], "noises cf": [1]}, None, "no column has their values"),
        ({"pressure": [1]}, ["falt"], "Did you mean fault"),
        ({"pressure": [1]}, [3], "expected a text"),
        ({"pressure": [1]}, 3, "list of expressions"),
    ],
)
def test_refusals(columns, show, message):
    with pytest.raises(educe.Error, match=message):
        KB.batch(columns, show=show)


def test_a_default_is_certain_where_a_rule_computes_the_same_number(consulted):
    kb = educe.loads("attribute x: number attribute y: number default 2 rule r: if known x then y = x cf 0.5 goal y")
    out = kb.batch({"x": [2, 3, None]})
    assert (out["y"], out["y cf"], consulted) == ([2, 3, 2], [1, 0.5, 1], [])


def test_one_propagation_serves_a_network_and_only_impossible_rows_are_consulted(consulted, monkeypatch):
    from educe.models.inference import Inference

    kb = educe.loads("""
        attribute wet: yes/no default no
        network lawn:
          node rain: yes 0.2, no 0.8
          node wet given rain: yes -> yes 1, no 0  no -> yes 0.25, no 0.75
          observe all
    """)
    calls, batch = [], Inference.batch
    monkeypatch.setattr(Inference, "batch", lambda *arguments: calls.append(1) or batch(*arguments))
    show = ["probability(lawn.rain is yes)", "evidence(lawn.wet is yes)"]
    out = kb.batch({"wet": [True, True, None, False], "wet cf": [1, 0.5, 1, 1], "rain": [None] * 3 + [True]}, show)
    assert out[show[0]] == pytest.approx([0.2 / 0.4, 0.2 / (0.4 + 0.6 * 0.5), 0.2, None])
    assert out["error"][:3] == [None] * 3 and "impossible" in out["error"][3]
    assert (consulted, len(calls)) == ([3], 1)


def test_inputs_with_no_column_draw_a_warning():
    kb = educe.loads("attribute a: yes/no\nattribute b: yes/no\nrule r: if a and b then c")
    with pytest.warns(UserWarning, match="^inputs with no column: b$") as caught:
        kb.batch({"a": [True]})
    assert caught[0].filename == __file__
