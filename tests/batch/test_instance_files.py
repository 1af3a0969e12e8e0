"""Cases with instances as people hold them: nested objects, and a second file. Each way must give the same."""

import csv
import json
import random

import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

import educe
from educe.cli.commands import main

KB = """
goal total
entity member
entity job in member
attribute savings: number
attribute age(member): number 0..120
attribute pay(job): number
rule earns: if age >= 18 then earned(member) = sum(pay(?j) where job(?j, member)) + 1
define total = savings + sum(earned(?m) where member(?m) and age(?m) >= 18)
"""


def households(count=40):
    chance = random.Random(1)

    def member():
        return {
            "age": chance.randint(0, 60),
            "job": [{"pay": chance.randint(1, 9)} for _ in range(chance.randint(0, 2))],
        }

    return [{"savings": n, "member": [member() for _ in range(chance.randint(0, 4))]} for n in range(count)]


def earned(member):
    return 1 + sum(job["pay"] for job in member["job"]) if member["age"] >= 18 else None


TOTALS = [each["savings"] + sum(filter(None, map(earned, each["member"]))) for each in households()]


@pytest.fixture
def kb(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.kb").write_text(KB)
    return educe.load("k.kb")


def command(line):
    return CliRunner().invoke(main, line.split())


def column(name="total"):
    with open("out.csv", newline="") as file:
        return [float(row[name]) if row[name] else None for row in csv.DictReader(file)]


def files(**texts):
    for name, text in texts.items():
        with open(name.replace("_", "."), "w") as file:
            file.write(text.replace(" / ", "\n") + "\n")


def test_a_consultation_takes_a_list_or_an_object_by_name(kb):
    assert [kb.consult(each).value("total") for each in households()] == TOTALS
    c = kb.consult({"savings": 1, "member": {"Ann": {"age": [40, 0.5], "job": {"cook": {"pay": 5}}}, "bo": {}}})
    assert c.value("earned(ann)") == 6 and c.value("certainty(age(ann) = 40)") == 0.5 and c.value("member(bo)")
    assert kb.consult({"savings": 1, "member": None}).value("total") == 1
    flat = {"job": [{"member": "ann", "pay": 2}], "member": [{"member": "ann", "age": 20}, {"age": 3}], "savings": 0}
    assert [kb.consult(flat).value(each) for each in ("total", "age(member-2)")] == [3, 3]


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"member": [{"age": 1}, {"age": 200}]}, "member number 2: age cannot be 200"),
        ({"member": {"ann": {"job": [{"py": 1}]}}}, "member ann, job number 1: nothing declares or concludes py"),
        ({"member": [{"savings": 1}]}, "savings is not about one member"),
        ({"member": {"age": 40}}, "member age is not an object"),
        ({"member": [{"job": 3}]}, "member number 1, job is one value"),
        ({"member": {"Ann": {}, "ann": {}}}, "as member Ann has"),
        ({"member": [{"job": {"a": {}}}, {"job": {"a": {}}}]}, "member number 2, job a has the name"),
        ({"job": [{"pay": 1}]}, "is in no member"),
        ({"job": [{"member": "x"}]}, "there is none of that name"),
    ],
)
def test_a_bad_record_is_placed(kb, facts, message):
    with pytest.raises(educe.Error, match=message):
        kb.consult(facts)


def test_a_frame_takes_a_column_of_records(kb):
    rows = households()
    lists = {name: [row[name] for row in rows] for name in rows[0]}
    for frame in (lists, pd.DataFrame(lists), pl.DataFrame(rows, infer_schema_length=None)):
        assert list(kb.batch(frame)["total"]) == TOTALS
    out = kb.batch({"savings": [1, 1, 1], "member": [{"ann": {"age": 20}}, 7, [{"age": 1}, {"age": -1}]]})
    assert out["total"] == [2, None, None]
    assert "member is one value" in out["error"][1] and "row 2 of member, column age" in out["error"][2]


@pytest.mark.parametrize("name", ["h.jsonl", "h.parquet"])
def test_a_file_of_cases_takes_records(kb, name):
    files(h_jsonl="\n".join(map(json.dumps, households())))
    pl.DataFrame(households(), infer_schema_length=None).write_parquet("h.parquet")
    assert command(f"batch k.kb {name} -o out.csv --part-rows 3").exit_code == 0
    assert column() == TOTALS
    pl.read_csv("out.csv").select("savings", "member").write_csv("again.csv")
    assert command("batch k.kb again.csv -o out.csv").exit_code == 0 and column() == TOTALS


@pytest.mark.parametrize("options", ["", "--part-rows 1", "--part-rows 7 --workers 1"])
def test_files_of_instances_join_in_any_order(kb, options):
    rows = households()
    members = [(f"h{n}", f"p{n}-{m}", each) for n, row in enumerate(rows) for m, each in enumerate(row["member"])]
    jobs = [(key, job["pay"]) for _, key, member in members for job in member["job"]]
    for shuffled in (members, jobs):
        random.Random(2).shuffle(shuffled)
    pl.DataFrame({"home": [f"h{n}" for n in range(len(rows))], "savings": range(len(rows))}).write_csv("h.csv")
    pl.DataFrame([(h, p, m["age"]) for h, p, m in members], ["home", "person", "age"], orient="row").write_csv("m.csv")
    pl.DataFrame(jobs, ["person", "pay"], orient="row").write_parquet("j.parquet")
    line = f"batch k.kb h.csv --instances job=j.parquet --instances member=m.csv -o out.csv {options}"
    assert command(line).exit_code == 0 and column() == TOTALS
    if "workers" not in options:
        assert command(f"{line} --per member --show earned").exit_code == 0
        assert column("earned") == [earned(member) for _, _, member in members]


@pytest.mark.parametrize(
    ("homes", "members", "message"),
    [
        ("1,0 / 2,0", "1.0,20 / 2.0,20", ""),
        ("a,0 / b,0", " a ,20 / b,20", ""),
        ("007,0 / 7,0", "7,20 / 007,20", ""),
        ("007,0", "7,20", "row 1 of m.csv has home 7, and matches no row of h.csv (row 1 has home 007"),
        ("a,0 / B,0", "a,1 / b,20", "row 2 of m.csv has home b, and matches no row of h.csv (row 2 has home B"),
        ("a,0 / a,0", "a,20", "row 2 of h.csv has home a, as row 1 has"),
        ("a,0", "a,1 / ,20", "row 2 of m.csv has no home"),
    ],
)
def test_keys_join_rightly_or_are_refused(kb, homes, members, message):
    files(h_csv=f"home,savings / {homes}", m_csv=f"home,age / {members}")
    result = command("batch k.kb h.csv --instances member=m.csv -o out.csv")
    assert (result.exit_code == 2 and message in result.output) if message else column() == [1, 1]


def test_numbers_cannot_join_keys_that_differ_in_their_zeros(kb):
    files(h_csv="home,savings / 007,0 / 7,0")
    pd.DataFrame({"home": [7.0, 7.0], "age": [20, 30]}).to_excel("m.xlsx", index=False)
    assert "both 007 and 7" in command("batch k.kb h.csv --instances member=m.xlsx -o out.csv").output
    files(h_csv="home,savings / 8,0 / 7,0")
    assert command("batch k.kb h.csv --instances member=m.xlsx -o out.csv").exit_code == 0 and column() == [0, 2]


def test_run_takes_one_case_in_each_way(kb):
    files(
        f_json=json.dumps({"savings": 5, "member": [{"age": 40, "job": [{"pay": 2}]}, {"age": 7}]}),
        h_csv="home,savings / a,5",
        m_csv="home,name,age / a,Ann,40 / a,Bo,7",
        j_csv="name,pay / Ann,2",
        two_csv="home,age / a,40 / b,7",
        hs_csv="home,savings / a,5 / b,6",
    )
    both = "--instances member=m.csv --instances job=j.csv"
    for options in ("--facts f.json", f"--facts h.csv {both}", f"--tell savings=5 {both}"):
        assert json.loads(command(f"run k.kb {options} --json").output)["conclusions"][0]["value"] == 8
    assert "column home differs between rows" in command("run k.kb --instances member=two.csv").output
    assert "has 2 cases" in command("run k.kb --facts hs.csv --instances member=two.csv").output
    for again in ("--facts f.json", both):
        assert "there is a member member-1 already" in command(f"run k.kb --facts f.json {again}").output
