"""Cases as nested JSON, and results for each of their instances."""

import json

import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

import educe
from educe.cli import main

BASE = """entity member
entity job in member
attribute savings: number
attribute age(member): number
attribute pay(job): number
attribute bonus(person): number
rule earn: if member(?m) then earned(?m) = sum(pay(?j) where job(?j, ?m))
define means = savings + sum(earned(?m) where member(?m))"""
HOMES = [
    {"home": 1, "savings": 900, "member": [{"age": 40, "job": [{"pay": 800}, {"pay": 700}]}, {"age": 7}]},
    {"home": 2, "savings": 10, "member": []},
    {"home": 3, "savings": 50, "member": {"Ann": {"age": 70, "job": [{"pay": 5}]}}},
]
COLUMNS = {key: [home[key] for home in HOMES] for key in HOMES[0]}


@pytest.fixture
def batch(tmp_path):
    def run(text, *options, encoding="utf-8", output="out.csv"):
        kb, cases, out = tmp_path / "a.kb", tmp_path / "homes.json", tmp_path / output
        kb.write_text(BASE)
        cases.write_text(text, encoding)
        result = CliRunner().invoke(main, ["batch", str(kb), str(cases), "-o", str(out), *options])
        read = pl.read_csv if output.endswith("csv") else pl.read_parquet
        return result, read(out).to_dict(as_series=False) if out.exists() else None

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [json.dumps(HOMES), json.dumps(HOMES, indent=1), "\n".join(map(json.dumps, HOMES))])
def test_a_json_file_holds_a_list_of_cases_or_lines_of_them(batch, text, encoding):
    assert batch(text, encoding=encoding)[1]["means"] == [2400, 10, 55]


def test_one_case_on_several_lines_is_one_case(batch):
    assert batch('{"savings": 1, "member": [\n{"age": 7}\n]}')[1]["means"] == [1]


def test_faults_in_a_list_of_cases_have_their_place(batch):
    assert "homes.json:2:" in batch('[{"savings": 1},\n{"savings" 2}]')[0].output
    assert "has no cases" in batch("[]")[0].output
    assert batch('[{"savings": 1}, 7]')[1]["error"] == [None, "this item is not a JSON object: 7"]


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_a_file_of_records_gives_a_row_for_each_instance(batch, output):
    options = "--per", "job", "--show", "pay / earned(member)", "--part-rows", "1"
    _, out = batch(json.dumps(HOMES), *options, output=output)
    assert list(out)[:5] == ["home", "savings", "member", "job", "pay"]
    assert (out["home"], out["member"]) == ([1, 1, 3], ["member-1", "member-1", "Ann"])
    assert out["pay / earned(member)"] == pytest.approx([8 / 15, 7 / 15, 1])


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame])
def test_a_column_of_records_gives_a_row_for_each_instance(kind):
    cases = kind(COLUMNS | {"member": list(map(json.dumps, COLUMNS["member"]))})
    out = educe.loads(BASE).batch(cases, ["earned", "means"], per="member")
    assert type(out) is kind
    assert [list(out[name]) for name in ("home", "member", "age", "earned", "means")] == [
        [1, 1, 3],
        ["member-1", "member-2", "Ann"],
        [40, 7, 70],
        [1500, 0, 5],
        [2400, 2400, 55],
    ]


@pytest.mark.parametrize("per, member", [("member", 5), ("job", [{"job": 5}])])
def test_an_error_with_no_row_to_hold_it_stops_the_batch(batch, per, member):
    result, out = batch(json.dumps([*HOMES, {"savings": 1, "member": member}]), "--per", per, "--part-rows", "2")
    assert out is None and f"row 4 has an error, and no {per} to show it" in result.output


@pytest.mark.parametrize("text, per", [("earned(member)", None), ("age(job) > 1", "job"), ("bonus(member)", "member")])
def test_an_entity_that_is_not_the_rows_instance_is_refused(text, per):
    with pytest.raises(educe.Error, match="does not say which"):
        educe.loads(BASE).batch(COLUMNS, [text], per=per)


def test_an_instance_may_have_its_entitys_name():
    out = educe.loads(BASE).batch({"member": [{"member": {"age": 60}, "spouse": {"age": 58}}]}, ['age("member")'])
    assert out['age("member")'] == [60]


@pytest.mark.parametrize(
    "lines, assumed",
    [
        ("define wait(?m) = 18 - age(?m)\ndefine n = count(?m where wait(?m) > 0)", "wait(member-3) <= 0"),
        ("define child(?m) = age(?m) < 18\ndefine n = count(?m where child(?m))", "not child(member-3)"),
        ("rule r: if age < 18 then child(member)\ndefine n = count(?m where child(?m))", "not child(member-3)"),
        (
            "rule r: if age(?m) < 18 then child(?m)\nrule s: if child(?m) then fare(?m) = 1\n"
            "define n = sum(fare(?m) where fare(?m) > 0)",
            "fare(member-3) <= 0",
        ),
    ],
)
def test_an_instance_that_a_definition_lacks_the_facts_for_is_an_assumption(lines, assumed):
    kb, members = educe.loads(f"{BASE}\n{lines}\ngoal n"), [{"age": 7}, {"age": 40}, {"age": None}]
    (conclusion,) = kb.consult({"member": members}).conclusions()
    assert (conclusion.value, conclusion.assuming) == (1, [assumed])
    assert kb.batch({"member": [members, members[:2]]})["assuming"] == [assumed, None]


@pytest.mark.parametrize(
    "cases, advice",
    [({"members": [[{"age": 7}]]}, "Head it member, with a list"), ({"member": [[{"ages": 7}]]}, "Head it age or")],
)
def test_a_near_miss_names_a_heading_that_works(cases, advice):
    with pytest.raises(educe.Error, match=advice):
        educe.loads(f"{BASE}\ndefine n = sum(age(?m) where member(?m))").batch(cases | {"savings": [1]}, ["n"])
