"""What a model's parts become. Expected values are the DMN specification's examples, or plain working."""

import re
from datetime import date, datetime

import pytest
from click.testing import CliRunner

import educe
from dmn_models import (
    answer,
    context,
    converted,
    decision,
    given,
    imported,
    item,
    knowledge,
    literal,
    model,
    output,
    table,
    text,
)
from educe.cli.commands import main

AGE = given("Age", "number")


@pytest.mark.parametrize(
    "feel, expected",
    [
        ("-3 ** 2", 9),
        ("2 ** 3 ** 2", 64),
        ("10 ** -2 + .5", 0.51),
        ("10 - -5 - (2 - 1)", 14),
        ("12 / (2 * 3) /* six */ // two", 2),
        ("1 / 0", None),
        ("10 + null", None),
        ("null = null", True),
        ("false and null", False),
        ("true and null", None),
        ("if null then 1 else 2", 2),
        ("1 + if true then 1 else 2", 2),
        ("5 between 1 and 5 and 5 in [1..5[", False),
        ("5 in (< 2, ]4..6[) and 2 in [1, 2] and 3 in > 2", True),
        ("decimal(2.5, 0) + decimal(1.5, 0) + decimal(1/3, 2) + decimal(-0.125, 2)", 4.21),
        ("round half up(n: -5.5, scale: 0)", -6),
        ("round up(-1.126, 2)", -1.13),
        ("round up(1.1, 2)", 1.1),
        ("round down(-1.126, 2)", -1.12),
        ("round down(0.29, 2)", 0.29),
        ("round half down(-5.5, 0)", -5),
        ("round half down(1.126, 2)", 1.13),
        ("floor(-1.56, 1) + ceiling(1.2)", 0.4),
        ("modulo(-12, 5) + abs(-1) + sqrt(16) + log(exp(2))", 10),
        ("sqrt(-1)", None),
        ("odd(-5) and even(2)", True),
        ("sum([1, 2, 3]) + max(1, 4) + min([7]) + mean(1, 3) + count([1, null])", 21),
        ("max(1, null)", None),
        ("any([false, null, true]) and not(all(true, false))", True),
        ('list contains(["a", "b"], "B")', False),
        ('substring("foobar", 3) + substring("foobar", 3, 3) + substring("foobar", -2, 1)', "obarobaa"),
        ('string length("a b ")', 4),
        ('contains("foobar", "OB") or starts with("foobar", "F") or ends with("foobar", "r ")', False),
        ('contains("a b", " ")', True),
        ('string(1.5) + string(1 < 2) + string(date("2024-03-01"))', "1.5true2024-03-01"),
        (r'"\"\u00e9\\ \uD83D\uDE00" + "{x} # \n"', '"é\\ 😀{x} # \n'),
        ('date("2024-01-31") + duration("P1M")', date(2024, 2, 29)),
        ('@"2024-03-01" - @"P1D"', date(2024, 2, 29)),
        ('(date(2024, 3, 1) - date("2024-02-01")).days', 29),
        ('date(2024, 3, 1) - date("2024-02-01") > duration("PT100H")', True),
        ("date(2023, 2, 29)", None),
        ('max(date("2024-01-01"), date("2025-01-01")).year', 2025),
        ('years and months duration(date("2011-12-22"), date("2013-08-24")).months', 8),
        ('years and months duration(date("2013-08-24"), date("2011-12-22")).years', -1),
        ('years and months duration(date("2023-01-31"), date("2023-02-28")) = duration("P0M")', True),
        ('(date and time("2024-03-02T11:30:00") - @"2024-03-01T09:00:00").hours', 2),
        ('(@"2024-03-01T09:00:00" + duration("PT90M")).minute', 30),
        ('@"2024-03-01T09:00:00+01:00" < @"2024-03-01T08:30:00Z"', True),
        ("{a: 1, b c: a + 1, d: {e: b c * 2}}.d.e", 4),
    ],
)
def test_feel(feel, expected, tmp_path):
    assert answer(imported(tmp_path, decision("d", feel)), {}, "d") == expected


def test_names_keep_their_spelling(tmp_path):
    inputs = [
        given(name, "number")
        for name in ("Terms and Conditions", "In/Out", "Ann's share", "a", "b", "a-b", "A", "known")
    ]
    kb = imported(
        tmp_path,
        *inputs,
        decision("Net.Total", "Terms and\n Conditions + In/Out*Ann's share + a-b - (a - b) + A + known"),
    )
    facts = {
        "Terms-and-Conditions": 1,
        "In-Out": 2,
        "Ann-s-share": 3,
        "a": 5,
        "b": 4,
        "a-b": 100,
        "A-2": 1000,
        "the-known": 0,
    }
    assert answer(kb, facts, "Net-Total") == 1106


@pytest.mark.parametrize(
    "name",
    ["rule", "test", "Table", "if", "given", "days", "hit", "closed", "any", "today", "count", "means", "code", "2"],
)
def test_a_keyword_may_be_a_name(name, tmp_path):
    kb = imported(tmp_path, AGE, decision(name, table("FIRST", ["Age"], [["> 1", "2"]])), decision("other", "Age + 1"))
    assert sorted(each.value for each in kb.consult({"Age": 5}).conclusions()) == [2, 6]


def test_structures_and_allowed_values(tmp_path):
    parts = item("Kind", "string", '"new", "used"', tag="itemComponent") + item(
        "Net Price", "tPrice", tag="itemComponent"
    )
    parts += item("Count", "number", "> 0", tag="itemComponent")
    types = item("tCar", parts=parts), item("tPrice", "number", "[0..100]")
    kb = imported(tmp_path, *types, given("Car", "tCar"), decision("Twice", "Car.Net Price * 2", "tPrice"))
    assert [answer(kb, {"Car-Net-Price": price}, "Twice") for price in (50, 51)] == [100, None]
    for wrong in ({"Car-Kind": "stolen"}, {"Car-Net-Price": 101}):
        with pytest.raises(educe.Error):
            kb.consult(wrong)
    assert [len(kb.consult({"Car-Count": count}).conflicts()) for count in (0, 1)] == [1, 0]


def test_knowledge_models_and_contexts(tmp_path):
    band = knowledge("Band", ["x"], table("UNIQUE", ["x"], [["< 10", '"low"'], [">= 10", '"high"']]))
    invocation = (
        f'<invocation>{literal("Band")}<binding><parameter name="x"/>{literal("Scaled(2, Age)")}</binding></invocation>'
    )
    both = context({"plain": "Band(x: Age)", "doubled": invocation, "same": "plain = doubled"})
    parts = AGE, band, knowledge("Scaled", ["by", "the age"], "by * the age"), decision("Both", both)
    parts += (decision("Verdict", context({"n": "Scaled(Age, 3)"}, "if Both.same then n else -n"), needs=["Both"]),)
    assert "define Scaled(?by, ?the-age) = ?by * ?the-age" in converted(tmp_path, model(*parts))
    kb = imported(tmp_path, *parts)
    assert [answer(kb, {"Age": age}, "Verdict") for age in (4, 6, None)] == [12, -18, None]
    assert answer(kb, {"Age": 6}, "Both-doubled") == "high"


def test_a_formula_may_test_its_parameter(tmp_path):
    kb = imported(
        tmp_path,
        AGE,
        knowledge("max", ["x", "y"], "if x = 3 or x = null then 0 else x + y"),
        decision("d", "max(Age, 1)"),
    )
    assert [answer(kb, {"Age": age}, "d") for age in (3, 4, None)] == [0, 5, 0]


def test_cells_that_are_conditions(tmp_path):
    rows = [
        ['starts with(?, "A"), "b"', "-", "1"],
        ["null", "not(null)", "2"],
        ["-", "? > Age - 1", "null"],
        ["-", "-", "4"],
    ]
    kb = imported(tmp_path, AGE, given("Name", "string"), decision("d", table("FIRST", ["Name", "Age * 2"], rows)))
    cases = [("Al", None), ("b", 1), (None, 1), ("al", 1), ("B", -5), (None, None)]
    assert [answer(kb, {"Name": name, "Age": age}, "d") for name, age in cases] == [1, 1, 2, None, 4, 4]


def test_a_tables_list_may_be_counted_and_searched(tmp_path):
    fees = decision("Fees", table("COLLECT", ["Age"], [["> 1", "5"], ["> 2", "5"], ["> 3", "7"]]))
    kb = imported(
        tmp_path, AGE, fees, decision("d", "if list contains(Fees, 7) then count(Fees) else sum(Fees)", needs=["Fees"])
    )
    assert [answer(kb, {"Age": age}, "d") for age in (0, 3, 4)] == [None, 10, 3]


def test_a_table_with_no_rules_or_no_inputs(tmp_path):
    empty = decision("empty", table("UNIQUE", ["Age"], [], [output(default="7")]))
    kb = imported(
        tmp_path,
        AGE,
        empty,
        decision("all", table("COLLECT", [], [["1"], ["2"]])),
        decision("none", table("COLLECT", ["Age"], [])),
    )
    assert [answer(kb, {"Age": 1}, name) for name in ("empty", "all", "none")] == [7, [1, 2], []]


def test_decisions_may_come_in_any_order(tmp_path):
    kb = imported(tmp_path, decision("c", "b + 1"), decision("b", "a + 1"), decision("a", "Age + 1"), AGE)
    assert answer(kb, {"Age": 1}, "c") == 4


def test_it_interviews_and_explains_in_the_models_words(tmp_path):
    heading = f'<input label="How old is the {{guest}}">{text("inputExpression", "Age")}</input>'
    logic = table("FIRST", [heading, "Member"], [["< 18", "-", "0"], ["-", "true", "5"], ["-", "-", "9"]])
    logic = logic.replace("</rule>", '<annotationEntry><text>Children go "free"</text></annotationEntry></rule>', 1)
    kb = imported(tmp_path, AGE, given("Member", "boolean"), decision("Fee", logic))
    c = kb.consult()
    assert c.question().text == "How old is the {guest}?"
    c.answer(12)
    assert c.question() is None
    assert 'Children go "free"' in str(c.how("Fee"))


def test_inputs_that_are_only_read_as_camunda_has_them(tmp_path):
    first = decision("first", table("UNIQUE", ["order.total", "vip"], [["> 100", "true", '"gold"']], [output("tier")]))
    second = decision("second", table("UNIQUE", ["tier"], [['"gold"', "order.total / 10"]]), needs=["first"])
    xml = re.sub("<variable [^>]*>", "", model(given("Order"), first, second))
    kb = educe.loads(converted(tmp_path, xml.replace('name="m"', 'namespace="http://camunda.org/schema/1.0/dmn"')))
    assert answer(kb, {"order-total": 200, "vip": True}, "second") == 20


def test_columns_as_camunda_7_saves_them(tmp_path):
    columns = [
        '<input><inputExpression typeRef="date"><text>filed</text></inputExpression></input>',
        '<input camunda:inputVariable="vip"><inputExpression typeRef="boolean"><text/></inputExpression></input>',
        '<input><inputExpression typeRef="string"><text/></inputExpression></input>',
    ]
    noon = 'date and time("2024-01-01T12:00:00")'
    logic = table("UNIQUE", columns, [[f"< {noon}", "true", "", noon]], ['<output typeRef="date"/>'])
    xml = model(decision("due", logic)).replace('name="m"', 'xmlns:camunda="http://camunda.org/schema/1.0/dmn"')
    kb = educe.loads(converted(tmp_path, xml))
    found = [answer(kb, {"filed": datetime(2024, 1, 1, hour), "vip": True}, "due") for hour in (11, 13)]
    assert found == [datetime(2024, 1, 1, 12), None]


def test_a_context_whose_result_is_left_blank_is_a_structure(tmp_path):
    kb = imported(tmp_path, AGE, decision("c", context({"x": "Age + 1"}, " ")), decision("d", "c.x", needs=["c"]))
    assert answer(kb, {"Age": 1}, "d") == 2


def test_dmn_1_1_with_prefixes(tmp_path):
    xml = model(
        item("t", "feel:number"),
        given("x", "ns:t"),
        decision("d", "x + 1", "feel:number"),
        namespace="http://www.omg.org/spec/DMN/20151101/dmn.xsd",
    )
    xml = re.sub(r"<(/?)(?=\w)", r"<\1dmn:", xml).replace("xmlns=", "xmlns:dmn=")
    assert answer(educe.loads(converted(tmp_path, xml)), {"x": 1}, "d") == 2


def test_a_users_text_stays_text(tmp_path):
    nasty = 'x"\nrule evil: if yes then hacked # {y} \\ \u2028 \u202e'
    described = decision(nasty, table("FIRST", ["Age"], [["-", "1"]])).replace(
        "<variable", f"<description>{nasty}</description><variable"
    )
    written = converted(
        tmp_path, model(AGE, described.replace("</rule>", f"<description>{nasty}</description></rule>"))
    )
    assert "\u202e" not in written
    assert [each.value for each in educe.loads(written).consult().conclusions()] == [1]


@pytest.mark.parametrize(
    "logic, named",
    [
        ("[1, 2]", "a list"),
        ("for x in 1..3 return x", "a `for` loop"),
        ("some x in [1] satisfies x > 0", "`some`"),
        ("Marks[1]", "a filter"),
        ("sum(Marks)", "the input Marks, which is a list"),
        ("function(a) a", "a function"),
        ("Age instance of number", "`instance of`"),
        ('upper case("a")', "the function upper case"),
        ('time("10:00:00")', "the function time"),
        ('duration("P1D")', "a duration as a result"),
        ('"a" < "b"', "strings that are ordered"),
        ('Age + "a"', "a number + a string"),
        ("0.12345678901234567890123", "more digits"),
        (r'"\u001b"', "control character"),
        ("Again(1)", "Again, which calls itself"),
        ("Outside(1)", "a function in Java"),
        ("<relation/>", "a relation"),
        (text("literalExpression", "1", ' expressionLanguage="javascript"'), "a script in javascript"),
        (table("SOMETIMES", ["Age"], []), "the hit policy SOMETIMES"),
        (table("PRIORITY", ["Age"], [["-", "1"]]), "no output values"),
        (table("UNIQUE", ["Age"], [["-", '"c"']], [output(values='"a", "b"')]), "not among the allowed values"),
        (table("UNIQUE", ["Age"], [["1"]]), "one entry for each column"),
        ("Agee + 1", "nothing is called Agee"),
        ("{a0: {}, " + ", ".join(f"a{n + 1}: {{x: a{n}, y: a{n}}}" for n in range(40)) + "}", "components"),
        ("1 +", "is not FEEL"),
        ("(" * 3000 + "1" + ")" * 3000, "nesting"),
        ("Risk + 1", "circle"),
    ],
    ids=lambda each: each[:30],
)
def test_a_refusal_names_the_thing_and_its_decision(logic, named, tmp_path):
    parts = [
        AGE,
        item("tMarks", "number", more=' isCollection="true"'),
        given("Marks", "tMarks"),
        knowledge("Again", ["n"], "Again(n)"),
    ]
    parts += [
        knowledge("Outside", ["n"], "1", ' kind="Java"'),
        decision("Risk", logic),
        decision("Later", "Risk", needs=["Risk"]),
    ]
    with pytest.raises(educe.LoadError) as raised:
        imported(tmp_path, *parts)
    (fault,) = raised.value.diagnostics
    assert named in fault.message and "Risk" in fault.message and fault.line


@pytest.mark.parametrize(
    "xml, named",
    [
        ('<!DOCTYPE definitions [<!ENTITY a "b">]><definitions>&a;</definitions>', "XML entities"),
        ("<definitions>" + "<a>" * 200, "levels of nesting"),
        (model(AGE), "no decisions"),
        (model(decision("a", "1"))[:-20], "not valid XML"),
        ("<testCases/>", "--tests"),
        (model(decision("a", '"\\' * 45_000)), "not FEEL"),
        (model(decision("a", "b", needs="b"), decision("b", "a", needs="a")), "circle"),
        (
            model(
                *(knowledge(f"f{n}", ["x"], f'f{n + 1}(x) + f{n + 1}("")') for n in range(30)),
                knowledge("f30", ["x"], "1"),
                decision("d", 'f0("")'),
            ),
            "limit",
        ),
    ],
    ids=range(8),
)
def test_a_bad_file(xml, named, tmp_path, monkeypatch):
    monkeypatch.setattr("educe.importers.dmn.model.MAX_CALLS", 200)
    with pytest.raises(educe.LoadError, match=named):
        converted(tmp_path, xml)


def case(name, age, results):
    value = '<value xsi:nil="true"/>' if age is None else f"<value>{age}</value>"
    nodes = "".join(
        f'<resultNode name="{key}"><expected>{each}</expected></resultNode>' for key, each in results.items()
    )
    return f'<testCase id="{name}"><inputNode name="Age">{value}</inputNode>{nodes}</testCase>'


def test_each_case_is_a_test_that_can_fail(tmp_path):
    offers = table(
        "RULE ORDER", ["Age"], [["> 1", '"a"', "true"], ["> 2", '"b"', "false"]], [output("Gift"), output("In stock")]
    )
    (tmp_path / "m.dmn").write_text(model(AGE, decision("Third", "Age / 3"), decision("My offers", offers)))
    offer = '<item><component name="Gift"><value>a</value></component>'
    offer += '<component name="In stock"><value>true</value></component></item>'
    cases = [
        case("right", 2, {"Third": "<value>0.666666666666667</value>", "My offers": f"<list>{offer}</list>"}),
        case("null", None, {"Third": '<value xsi:nil="true"/>', "My offers": "<list/>"}),
        case("close", 2, {"Third": "<value>0.667</value>"}),
        case("short", 3, {"My offers": f"<list>{offer}</list>"}),
    ]
    (tmp_path / "c.xml").write_text(f"<testCases>{''.join(cases)}</testCases>")
    arguments = ["import", str(tmp_path / "m.dmn"), "--tests", str(tmp_path / "c.xml"), "-o", str(tmp_path / "m.kb")]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    assert [result.passed for result in educe.load(tmp_path / "m.kb").test()] == [True, True, False, False]


def test_a_case_about_another_model(tmp_path):
    with pytest.raises(educe.LoadError, match="cases.xml:1.*no decision called Fee"):
        converted(tmp_path, model(AGE, decision("d", "1")), f"<testCases>{case('1', 1, {'Fee': ''})}</testCases>")


def test_a_case_with_values_that_are_not_allowed(tmp_path):
    band = decision("Band", table("FIRST", ["Age"], [["> 1", '"old"'], ["-", '"none"']]))
    xml = model(item("tAge", "number", "[0..120]"), given("Age", "tAge"), band)
    cases = case("null", 200, {"Band": "<value>none</value>"}) + case("wrong", 5, {"Band": "<value>Old</value>"})
    kb = educe.loads(converted(tmp_path, xml, f"<testCases>{cases}</testCases>"))
    assert [result.passed for result in kb.test()] == [True, False]
