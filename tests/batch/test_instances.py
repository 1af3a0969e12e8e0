"""`kb.batch` with tables of instances. The expected values are worked by hand."""

import random
from datetime import date
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

import educe
from educe.batch.frames import Frame, to_list

pytestmark = pytest.mark.filterwarnings("ignore:inputs with no column")

KB = educe.loads("""
    goal award, status
    entity member
    entity job in member
    attribute savings: number
    attribute age(member): number 0..120
    attribute born(member): date
    attribute pay(member): number
    attribute hours(job): number
    attribute status(member): one of child, adult
    rule minor: if age < 18 then status is child
    rule grown: if age >= 18 then status is adult cf 0.9
    define children = count(?m where status(?m) is child)
    define income = sum(pay(?m) where status(?m) is adult)
    rule paid: if savings < 1000 and income < 2000 then award = 50 + 20 * children
""")
HOMES = {"Home": [7, 8, 9], "savings": [0, 5000, 10]}
MEMBERS = {"home": [8, 7, 7, 7], "age": [50, 40, 7, 19], "pay": [900.0, 800.1, None, 0.2]}
KINDS = [dict, lambda table: {name: np.array(cells) for name, cells in table.items()}, pd.DataFrame, pl.DataFrame]


def cells(table, heading):
    frame = Frame(table)
    found = frame.cells(frame.headings.index(heading))
    return to_list(found if isinstance(found, tuple) else found.astype(float))


def batch(homes=HOMES, members=MEMBERS, show=("award",), **more):
    return KB.batch(homes, show, instances={"member": members}, **more)


@pytest.mark.parametrize("homes", KINDS)
@pytest.mark.parametrize("members", KINDS)
def test_any_kind_of_table_joins_any_other(homes, members, consulted):
    out = batch(homes(HOMES), members(MEMBERS), ["award", "income"])
    assert type(out) is type(homes(HOMES))
    assert (cells(out, "award"), cells(out, "income")) == ([70, None, 50], [800.3, 900, 0])
    assert not consulted


def test_a_goal_about_instances_lists_its_conclusions(consulted):
    out = batch(show=None)
    assert out["status"] == [
        ["status(member-2) is child", "status(member-1) is adult", "status(member-3) is adult"],
        ["status(member-1) is adult"],
        [],
    ]
    assert out["status cf"] == [[1, 0.9, 0.9], [0.9], []]
    assert not consulted


def test_results_for_each_instance_come_in_its_table(consulted):
    out = batch(members=MEMBERS | {"status": ["adult", "child", None, "adult"]}, show=None, per="member")
    assert out["age"] == MEMBERS["age"]
    assert out["status (educe)"] == ["adult", "adult", "child", "adult"]
    assert out["status agrees"] == [True, False, None, True]
    assert out["award"] == [None, 70, 70, 70]
    show = ["age(member) + 1", "age > 18 and savings > 0", "count(?o where age(?o) > age)"]
    assert [batch(show=show, per="member")[text] for text in show] == [
        [51, 41, 8, 20],
        [True, False, False, False],
        [0, 0, 2, 1],
    ]
    assert not consulted


def test_an_instance_that_is_passed_over_is_assumed_by_its_name(consulted):
    members = {"home": [7, 7, 8], "member": ["Ann", "Little Bo", None], "age": [30, None, None]}
    assert batch(members=members, show=["count(?m where age(?m) > 20)"])["assuming"] == [
        'age("Little Bo") <= 20',
        "age(member-1) <= 20",
        None,
    ]
    assert not consulted


def test_children_join_their_parents_by_name_within_a_case(consulted):
    members = {"home": [7, 7, 8], "member": ["a", "b", "a"]}
    jobs = {"member": ["a", "a", "b", "a"], "home": [8, 7, 7, 7], "hours": [1, 2, 4, 8]}
    instances, total = {"job": jobs, "member": members}, "sum(hours(?j) where job(?j, member))"
    assert KB.batch({"home": [7, 8]}, [total], instances=instances, per="member")[total] == [10, 4, 1]
    assert not consulted


def test_the_earliest_date_is_found_on_arrays(consulted):
    members, text = {"home": [7, 7, 8], "born": ["1990-05-01", "1961-02-03", None]}, "min(born(?m) where member(?m))"
    assert batch(members=members, show=[text])[text] == [date(1961, 2, 3), None, None]
    assert not consulted


def test_an_instance_can_be_read_by_its_name():
    members = {"home": [7, 7, 8], "member": ["head", "son", "head"], "age": [40, 7, 50]}
    assert batch(members=members, show=["age(head)"])["age(head)"] == [40, 50, None]


@pytest.mark.parametrize("scale", [100, 10**6])
def test_sums_of_money_are_exact(scale, consulted):
    chance = random.Random(scale)
    keys = [home for home in range(400) for _ in range(chance.randint(1, 9))]
    units = [chance.randint(-(10 ** chance.randint(1, 12)), 10**9) for _ in keys]
    members, text = {"home": keys, "pay": [each / scale for each in units]}, "sum(pay(?m) where member(?m))"
    wanted = [Fraction(sum(u for key, u in zip(keys, units, strict=True) if key == n), scale) for n in range(400)]
    assert batch({"home": list(range(400))}, members, [text])[text] == list(map(float, wanted))
    assert not consulted


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (["7", "b"], [7, "b", " b "]),
        (np.array([7, 8]), np.array([7.0, 8.0, 8.0])),
        (np.array([10**17, 10**17 + 1]), np.array([10**17, 10**17 + 1, 10**17 + 1])),
        (np.array([10**17, -4]), np.array([10**17, -4, -4])),
        (np.array([1, 2], np.uint8), np.array([1, 2, 2], np.int32)),
        ([date(2024, 1, 1), date(2024, 1, 2)], np.array(["2024-01-01", "2024-01-02", "2024-01-02"], "M8[D]")),
    ],
)
def test_keys_of_any_type(theirs, ours):
    text = "count(?m where member(?m))"
    assert list(batch({"home": theirs}, {"home": ours}, [text])[text]) == [1, 2]


def test_empty_tables():
    assert batch(members={"home": [], "age": []})["award"] == [50, None, 50]
    assert batch({"home": [], "savings": []}, {"home": []})["award"] == []
    assert batch(members={"home": []}, per="member")["award"] == []


@pytest.mark.parametrize(
    ("homes", "members", "message"),
    [
        (HOMES, {"home": [7, 6, 5]}, "row 2 of member has home 6, and matches no row of the cases"),
        (HOMES, {"home": np.array([7, np.nan])}, "row 2 of member has no home"),
        ({"home": ["007"]}, {"home": [7]}, "row 1 of member has home 7"),
        ({"home": [7, 8, 7]}, {"home": [8]}, "row 3 of the cases has home 7, as row 1 has"),
        ({"home": [7, None]}, {"home": [7]}, "row 2 of the cases has no home"),
        (HOMES, {"house": [7]}, "share no column"),
        (HOMES | {"id": [1, 2, 3]}, {"home": [7], "id": [1]}, "share the columns home and id"),
        ({"home": [7]}, {"home": [7], "savings": [1]}, "savings, which is not about each member"),
        ({"home": [7], "age": [1]}, {"home": [7]}, "move it to a table of the instances of member"),
        (HOMES, {"home": [7], "agee": [1]}, "column agee nearly names age"),
        (HOMES, [{"home": 7}], "the table of member: a batch is a dict of columns or a DataFrame"),
    ],
)
def test_tables_that_cannot_be_joined(homes, members, message):
    with pytest.raises(educe.Error, match=message):
        batch(homes, members)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"instances": {"members": MEMBERS}}, "members is not an entity. Did you mean member"),
        ({"instances": pl.DataFrame(MEMBERS)}, "instances is a dict of tables"),
        ({"instances": {"job": {"home": [7]}}}, "give a table of member too"),
        ({"per": "member"}, "need a table of its instances"),
        ({"instances": {"member": MEMBERS}, "show": ["status"]}, 'per="member"'),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(educe.Error, match=message):
        KB.batch(HOMES, **options)


def test_a_bad_instance_fails_its_own_case_alone():
    out = batch(members={"home": [9, 8, 7, 9], "member": ["Al", "al", "al", "AL"], "age": [30, 130, 5, 30]})
    assert out["award"] == [70, None, None]
    assert out["error"][0] is None
    assert out["error"][1].startswith("row 2 of member, column age: age cannot be 130")
    assert out["error"][2].startswith("row 4 of member: member AL is also in row 1 of member")


def test_an_aggregate_within_the_expression_of_another():
    c = educe.loads(
        "entity member attribute age(member): number default 0\n"
        "define pairs = sum(count(?o where age(?o) < age(?m)) where member(?m))"
    ).consult({"member": ["a", "b", "c"], "age(a)": 5, "age(b)": 9})
    assert c.value("pairs") == 3


def test_a_rule_whose_conclusion_alone_binds_a_variable_can_say_what_it_assumes():
    kb = educe.loads(
        "entity member attribute pay(member): number default 5 attribute age(member): number\n"
        "rule r: if pay(?m) < 2 then low = age(?m) rule s: if unknown low then none-low"
    )
    out = kb.batch({"home": [1]}, instances={"member": {"home": [1], "age": [30]}})
    assert (out["none-low"], out["assuming"]) == ([True], ["pay(member-1) = 5"])
