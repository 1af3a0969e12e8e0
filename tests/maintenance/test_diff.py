import csv
import json
import random
from collections import Counter

import pytest
import xlsxwriter
from click.testing import CliRunner

import educe
from educe.cli import main

LOAN = """
goal risk, fee
attribute age: number 0..120
attribute owner: yes/no
attribute risk: one of low, high
attribute fee: number decimals 2
rule young: if age < 25 then risk is high cf 0.6
rule settled: if owner then risk is low cf 0.5
define fee = age * 2
advice if risk is high: "Ask for a guarantor."
"""
CASES = "Name,age,owner\na,20,no\nb,27,no\nc,27,yes\nd,60,yes\ne,,yes\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write(**files):
    for name, text in files.items():
        with open(name.replace("_", "."), "w") as file:
            file.write(text)


def run(*arguments):
    return CliRunner().invoke(main, ["diff", *arguments])


def diff(old, new, cases=CASES, *options):
    write(old_kb=old, new_kb=new, cases_csv=cases)
    result = run("old.kb", "new.kb", "cases.csv", "--json", *options)
    assert result.exit_code in (0, 1), result.output
    found = json.loads(result.stdout)
    assert result.exit_code == bool(found["changed"])
    return found


def groups(found):
    return [tuple(group[key] for key in ("goal", "before", "after", "count", "rules")) for group in found["groups"]]


def test_layout_comments_and_a_stronger_certainty_change_nothing():
    new = "# a note\n" + LOAN.replace(": if", ":\n  if").replace("cf 0.6", "cf 0.7").replace("low", "Low")
    assert diff(LOAN, new) == {"cases": 5, "changed": 0, "groups": [], "numbers": [], "errors": 0, "absent": []}


def test_each_group_names_only_its_own_edits():
    new = LOAN.replace("< 25", "< 30").replace("cf 0.5", "cf 0.1").replace("rule young:", 'rule young "Youth":')
    assert groups(diff(LOAN, new)) == [
        ("risk", "low", None, 2, ["settled"]),
        ("risk", None, "high", 1, ["young"]),
        ("risk", "low", "high", 1, ["young"]),
        ("advice", None, "Ask for a guarantor.", 2, ["young"]),
    ]


def test_a_runner_up_that_crosses_the_threshold():
    found = diff(LOAN, LOAN.replace("cf 0.5", "cf 0.2"), "age,owner\n20,yes\n")
    assert groups(found) == [("risk is low", True, None, 1, ["settled"])]


def test_either_of_two_edits_would_have_done():
    old = "goal z attribute a: yes/no attribute b: yes/no rule p: if a then y rule q: if y then z rule r: if b then z"
    new = (
        old.replace("then y", "then y cf 0.1")
        .replace("if y then z", "if y then z cf 0.1")
        .replace("b then z", "b then z cf 0.9")
    )
    assert groups(diff(old, new, "a,b\nyes,no\n")) == [("z", True, None, 1, ["p", "q"])]


def test_a_new_rule_with_the_attribute_and_the_rule_that_it_needs():
    new = LOAN + "attribute debt: number rule owing: if debt > 9 then indebted\n"
    new = new.replace("age < 25", "age < 25 or indebted").replace("cf 0.5", "cf 0.15")
    found = diff(LOAN, new, "age,owner,debt\n40,no,10\n40,yes,0\n")
    assert [(*each[1:3], set(each[4])) for each in groups(found)[:2]] == [
        (None, "high", {"young", "owing"}),
        ("low", None, {"settled"}),
    ]


def test_a_renamed_rule_or_attribute_is_no_cause():
    old = LOAN.replace("if owner then", "if housed then") + "rule h: if owner then housed"
    new = old.replace("housed", "at-home").replace("rule young", "rule youth").replace("cf 0.6", "cf 0.1")
    assert groups(diff(old, new))[0] == ("risk", "high", None, 1, ["youth"])


@pytest.mark.parametrize(
    "old, new, name",
    [
        ("", "threshold 0.55", "threshold"),
        ("fact owner", "fact not owner", "fact owner"),
        (
            "attribute x: yes/no closed rule k: if not x then risk is low",
            "attribute x: yes/no rule k: if not x then risk is low",
            "attribute x",
        ),
    ],
)
def test_edits_that_are_no_rules(old, new, name):
    base = LOAN + "rule more: if age > 50 then risk is low cf 0.3\n" * (name == "threshold")
    found = diff(base + old, base.replace("age * 2", "2 * age") + new, "age\n60\n")
    assert groups(found) == [("risk", "low", None, 1, [name])]


def test_numbers_are_summed_up():
    cases = "age\n" + "\n".join(map(str, range(10, 50)))
    found = diff(LOAN, LOAN.replace("age * 2", "if age < 48 then age * 3 - 30 else unknown"), cases)
    # The fee changes by age - 30, and the last two, of 96 and 98, are lost.
    sums = {"rose": 17, "rose_by": 153, "fell": 20, "fell_by": 210, "gained": 0, "lost": 2, "total": 153 - 210 - 194}
    assert found["numbers"] == [{"goal": "fee", **sums}]
    assert groups(found)[0] == ("fee", {"least": 20, "most": 58}, {"least": 0, "most": 57}, 20, ["fee"])
    assert "17 rose, by 153.00 in all; 20 fell, by 210.00 in all" in run("old.kb", "new.kb", "cases.csv").output


def test_what_an_advice_quotes():
    old = LOAN + 'define limit = age * 100 advice if owner: "You may borrow {limit}."'
    assert groups(diff(old, old.replace("* 100", "* 90"), "age,owner\n20,yes\n30,no\n")) == [
        ("limit", 2000, 1800, 1, ["limit"])
    ]


def test_a_broken_never_is_an_outcome():
    found = diff(LOAN, LOAN + "never owner and age > 50")
    assert [(*each[:4],) for each in groups(found)] == [("error", None, "conflict", 1)]


TABLE = "goal band attribute age: number attribute band: one of a, b, c table bands {} given age then band"


@pytest.mark.parametrize("form", ["text", "csv", "xlsx", "module"])
def test_the_rows_of_a_table(folder, form):
    versions = {
        "old": [("< 25", "a"), ("30..59", "b"), (">= 60", "c")],
        "new": [("< 25", "c"), ("25..29", "a"), ("30..59", "b"), (">= 60", "c")],
    }
    for name, rows in versions.items():
        (folder / name).mkdir()
        text = TABLE.format("") + ":\n" + "\n".join(f"{cell} -> {result}" for cell, result in rows)
        if form == "xlsx":
            with xlsxwriter.Workbook(folder / name / "t.xlsx") as book:
                sheet = book.add_worksheet()
                for number, row in enumerate([("age", "band"), *rows]):
                    sheet.write_row(number, 0, row)
        (folder / name / "t.csv").write_text("age,band\n" + "\n".join(map(",".join, rows)))
        text = text if form == "text" else TABLE.format(f'from "t.{form.replace("module", "csv")}"')
        if form == "module":
            (folder / name / "part.kb").write_text(text)
            text = 'include "part.kb" as m goal m.band'
        (folder / name / "main.kb").write_text(text)
    write(cases_csv=CASES)
    found, m = json.loads(run("old/main.kb", "new/main.kb", "cases.csv", "--json").stdout), "m." * (form == "module")
    assert groups(found) == [
        (f"{m}band", None, "a", 2, [f"{m}bands row 2"]),
        (f"{m}band", "a", "c", 1, [f"{m}bands row 1"]),
    ]


def test_a_row_that_moves_under_hit_first():
    old = TABLE.format("hit first") + ":\n< 25 -> a\n< 30 -> b\nany -> c"
    new = TABLE.format("hit first") + ":\n< 30 -> b\n< 25 -> a\nany -> c"
    ((*outcome, rules),) = groups(diff(old, new))
    assert outcome == ["band", "a", "b", 1] and rules in (["bands row 1"], ["bands row 2"])


def test_instances_and_the_file_of_changes():
    old = """goal rate, total entity member attribute age(member): number attribute rate(member): number
    rule child: if age < 16 then rate = 5  rule adult: if age >= 18 then rate = 10
    define total = sum(rate(?m) where member(?m) and known rate(?m))  advice if rate = 5: "{member} is a child." """
    write(members_csv="home,member,age\n2,x,40\n1,y,17\n1,z,40\n3,w,3\n")
    new = old.replace("< 16", "< 18").replace("= 10", "= 11")
    found = diff(old, new, "home\n1\n2\n3\n", "--instances", "member=members.csv", "-o", "out.csv")
    assert groups(found) == [
        ("rate", 10, 11, 2, ["adult"]),
        ("rate", None, 5, 1, ["child"]),
        ("total", 10, 16, 1, ["child", "adult"]),
        ("total", 10, 11, 1, ["adult"]),
        ("advice", None, "{member} is a child.", 1, ["child"]),
    ]
    with open("out.csv") as file:
        lines = [(line["row"], line["goal"], line["rules"], line["home"]) for line in csv.DictReader(file)]
    assert ("1", "rate(y)", "child", "1") in lines and len(lines) == 6


def test_one_row_has_its_proofs_side_by_side():
    write(old_kb=LOAN, new_kb=LOAN.replace("< 25", "< 30"), cases_csv=CASES)
    result = run("old.kb", "new.kb", "cases.csv", "--row", "3")
    left, right = zip(*(line.split(" │ ", 1) for line in result.output.splitlines() if " │ " in line), strict=True)
    assert result.exit_code == 1 and "risk: low → high, because of young" in result.output
    assert "young" not in "".join(left) and "rule young" in "".join(right)
    assert run("old.kb", "new.kb", "cases.csv", "--row", "1").exit_code == 0
    assert "has no row 9" in run("old.kb", "new.kb", "cases.csv", "--row", "9").output


def test_bad_input():
    write(old_kb=LOAN, new_kb=LOAN, cases_csv="age,ownre\n1,yes\n", odd_csv="age\nold\n3\n", none_csv="age\n")
    assert "nearly names owner" in run("old.kb", "new.kb", "cases.csv").output
    assert "1 row had an error in both versions" in run("old.kb", "new.kb", "odd.csv").output
    assert run("old.kb", "new.kb", "odd.csv", "-o", "odd.csv").exit_code == 2
    assert run("old.kb", "new.kb", "none.csv", "-o", "out.xlsx").output.startswith("0 of 0 cases changed.")


@pytest.mark.parametrize("seed", range(8))
def test_causes_agree_with_reverting_each_edit(seed):
    rng = random.Random(seed)
    layers = [list("abcde"), list("fgh"), ["y", "z"]]

    def rule(number):
        depth = 1 + number % 2
        premise = " and ".join(rng.choice(["", "", "not "]) + name for name in rng.sample(layers[depth - 1], 2))
        return f"rule r{number}: if {premise} then {rng.choice(layers[depth])} cf {rng.choice([-0.6, 0.3, 0.5, 0.9])}"

    def outcomes(rules):
        kb = educe.loads(text(rules))
        return [{goal: kb.consult(case).value(goal) for goal in "yz"} for case in cases]

    def text(rules):
        return (
            "goal y, z\n" + "".join(f"attribute {name}: yes/no\n" for name in "abcdefghyz") + "\n".join(rules.values())
        )

    old = {f"r{number}": rule(number) for number in range(16)}
    new = old | {f"r{number}": rule(number) for number in rng.sample(range(18), 5)}
    del new[rng.choice(list(old))]
    cases = [{name: rng.random() < 0.6 for name in "abcde"} for _ in range(40)]
    before, after = outcomes(old), outcomes(new)
    changes = [(n, (g, before[n][g], after[n][g])) for n in range(40) for g in "yz" if before[n][g] != after[n][g]]
    causes = {group: set() for _, group in changes}
    for name in {name for name, _ in old.items() ^ new.items()}:
        reverted = outcomes(new | {name: old.get(name, "")})
        for n, group in changes:
            causes[group] |= {name} if reverted[n][group[0]] != group[2] else set()
    table = "a,b,c,d,e\n" + "\n".join(",".join(map(str, case.values())) for case in cases)
    found = groups(diff(text(old), text(new), table))
    assert {each[:3]: each[3] for each in found} == Counter(group for _, group in changes)
    assert all(set(each[4]) == causes[each[:3]] for each in found if causes[each[:3]])
    assert all(each[4] for each in found)


def test_a_column_of_expected_answers_stays_no_input():
    old = LOAN + "define total = if risk is high then fee else 0 goal total"
    new = old.replace("< 25", "< 30").replace("cf 0.5", "cf 0.4")
    assert groups(diff(old, new, "age,owner,risk\n27,no,low\n"))[0] == ("risk", None, "high", 1, ["young"])


def test_causes_as_goals():
    old = "attribute wet: yes/no cause rain prior 0.3 explains wet 0.9 cause hose prior 0.01 explains wet 0.9"
    old += " goal rain, hose"
    found = diff(old, old.replace("0.01", "0.9").replace("0.3 ", "0.01 ") + " attribute x: text", "wet\nyes\n")
    assert [each[:3] for each in groups(found)] == [("rain", True, None), ("hose", None, True)]
    assert all(set(each[4]) <= {"cause rain", "cause hose"} for each in groups(found))
