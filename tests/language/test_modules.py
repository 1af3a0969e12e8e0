"""`include ... as`: what goes behind the name, what is shared, and what is refused."""

import json
from pathlib import Path

import pytest

import educe

BASES = sorted((Path(__file__).parents[1] / "acceptance").glob("*.kb"))


@pytest.fixture
def load(tmp_path):
    def load(text, **files):
        for name, body in files.items():
            (tmp_path / name.replace("_", ".")).write_text(body)
        (tmp_path / "base.kb").write_text(text)
        return educe.load(tmp_path / "base.kb")

    return load


def failures(kb):
    results = kb.test()
    assert results
    return [str(failure) for result in results for failure in result.failures]


SCHEME = """
title "A scheme"
goal grant
attribute age: number 0..120 "years" ask "How old?"
attribute band: one of low, high
entity member
attribute pay(member): number
rule qualifies: if age > 60 then eligible and high
table bands given age then band: <= 60 -> low  > 60 -> high
rule pays: if eligible and band = high then grant = 10 * count(?m where member(?m)) + points
rule rich: if pay(high) > 5 then kind = grant
score points: 3 if eligible
define count = 7
advice if eligible: "You get {grant} and {count}."
test "alone":
  answer age = 70
  given member(high), pay(high) = 9
  consult
  expect asked() = [age], grant = 13, kind = 13, advice() = ["You get 13 and 7."], count([a]) = 1
"""


def test_one_file_under_two_names_keeps_its_meaning_and_its_tests(load):
    kb = load(
        """
        include "m.kb" as a
        include "m.kb" as b
        attribute student: yes/no
        rule students overrides a.qualifies: if student then not a.eligible
        table sums given b.eligible then total: yes -> 1
        test "outside":
          given age = 70, student
          expect not a.eligible, b.eligible, b.band is high, b.grant = 3, unknown a.grant, total = 1
          given b.grant = 5
          expect max(b.grant, b.count) = 7
        """,
        m_kb=SCHEME,
    )
    assert failures(kb) == [] and len(kb.test()) == 3
    assert kb.goals == ["total"] and kb.title != "A scheme"
    c = kb.consult({"age": 70})
    assert c.value("B.Grant") == 3 and "b.qualifies" in str(c.how("b.eligible"))


def test_modules_nest_and_an_outer_conclusion_feeds_an_inner_input(load):
    kb = load(
        'include "outer.kb" as o define net = o.i.tax + o.due',
        outer_kb='include "inner.kb" as i attribute wage: number define income = wage * 12 define due = i.tax',
        inner_kb="attribute income: number define tax = income / 10",
    )
    c = kb.consult({"wage": 10})
    assert (c.value("net"), c.value("o.income")) == (24, 120)


def test_models_and_files_work_inside_a_module(load):
    module = """
        attribute heat: number
        table t from "t.csv" given heat then hot
        network n: node hot: yes 0.5, no 0.5  node ill given hot: yes -> yes 0.9, no 0.1  no -> yes 0.2, no 0.8
          observe hot
        define risk = probability(n.ill is yes)
    """
    for observed in ("hot", "all"):
        kb = load(
            'include "m.kb" as a include "m.kb" as b define p = probability(b.n.ill is yes)',
            m_kb=module.replace("observe hot", f"observe {observed}"),
            t_csv="heat,hot\n> 38,yes\n<= 38,no\n",
        )
        c = kb.consult({"heat": 39})
        assert (c.value("a.risk"), c.value("p")) == pytest.approx((0.9, 0.9))


def test_a_file_that_two_modules_include_states_and_advises_once(load):
    kb = load(
        'include "a.kb" as a include "b.kb" as b test "t": expect a.x = 2, b.x = 3, advice() = ["Hello"]',
        a_kb='include "c.kb" define x = rate * 2',
        b_kb='include "c.kb" define x = rate * 3',
        c_kb='fact rate = 1 cf 0.5 advice if rate > 0: "Hello"',
    )
    assert failures(kb) == [] and kb.consult().value("certainty(rate = 1)") == 0.5


def test_an_answer_must_lie_in_both_ranges(load):
    kb = load('include "m.kb" as m attribute x: number 0..10', m_kb='attribute x: number 5..20 "kg" define y = x')
    assert kb.consult({"x": 7}).value("m.y") == 7
    for outside in (4, 11):
        with pytest.raises(educe.Error):
            kb.consult({"x": outside})


@pytest.mark.parametrize(
    ("base", "module", "message"),
    [
        ("attribute x: number", "attribute x: text", "x has another type at base.kb:1"),
        ('attribute x: number "kg"', 'attribute x: number "lb"', "another unit"),
        ("attribute x: one of a, b", "attribute x: one of a, c", "another list of values"),
        ("attribute x: number default 1", "attribute x: number default 2", "another default"),
        ("attribute x: number 0..1", "attribute x: number 2..3", "another range"),
        ("fact rate = 1", "fact rate = 2", "rate"),
        ("define z = y", "define y = 1", "Did you mean m.y?"),
        ("define z = m.grnt", "define grant = 1", "Did you mean m.grant?"),
        ("define z = n.y", "define y = 1", "there is no module or model n"),
        ("define z = m.x", "attribute x: number", "An input is shared"),
        ("define m.z = 1", "define y = 1", "m concludes no z"),
        ("define n.z = 1", "define y = 1", "there is no module or model n"),
        ("", 'include "base.kb"', "would be a module of itself"),
        ("", 'include "m.kb" as again', "would be a module of itself"),
        ('include "base.kb" as m', "", "two modules are named m"),
        ("fact s cause a explains s", "cause b explains s", "all causes make one model"),
    ],
)
def test_what_is_refused(load, base, module, message):
    with pytest.raises(educe.LoadError) as caught:
        load(f'include "m.kb" as m {base}', m_kb=module)
    assert message in str(caught.value)


def test_check_warns_of_a_name_that_two_unrelated_files_conclude(load):
    def warned(text, a="fact p rule a: if p then eligible"):
        kb = load(text, a_kb=a, b_kb="fact q rule b: if q then eligible")
        return any("neither file includes the other" in each.message for each in kb.warnings())

    both = 'include "a.kb" include "b.kb"'
    assert warned(both)
    assert not warned(f"{both} attribute eligible: yes/no")
    assert not warned(both, 'include "b.kb" fact p rule a: if p then eligible')
    assert not warned('include "a.kb" as a include "b.kb" as b')


def test_a_modules_models_and_terms_are_shown_and_plotted_by_name(load):
    module = """
        attribute worn: series of one of coat, hat
        attribute heat: number 0..10 term low falling(0, 10)
        define heat = 4
        network n: node ill: yes 0.25, no 0.75
        hmm sky: start wet 0.5, dry 0.5 move any -> wet 0.5, dry 0.5
          emit wet -> coat 0.9, hat 0.1 emit dry -> coat 0.1, hat 0.9 observe worn
        define wet = probability(sky is wet)
    """
    c = load('include "m.kb" as m', m_kb=module).consult({"worn": ["coat"]})
    kinds = [type(c.plot(each)).__name__ for each in ("m.n", "m.n.ill", "m.sky", "m.heat")]
    assert kinds == ["NetworkPlot", "NetworkPlot", "TimePlot", "FuzzyPlot"]
    assert c.value("m.wet") == c.value("probability(m.sky is wet)") == pytest.approx(0.9)
    assert c.estimate("m.sky").steps == 1
    assert "m wet" in str(c.how("m.wet").outline(plain=True))


def test_a_column_tells_a_dot_from_a_hyphen(load):
    kb = load('include "m.kb" as m attribute m-x: number define y = 10 * m-x + m.x', m_kb="define x = 1")
    assert kb.batch({"m-x": [2], "m.x": [3]}, ["y"])["y"] == [23]
    assert kb.batch({"M X": [2]}, ["y"])["y"] == [21]


def test_functions_and_hit_policies_work_inside_a_module(load):
    module = """
        attribute pay: number
        define floor-pay = 10
        define over(?x) = if ?x > floor-pay then ?x - floor-pay else 0
        table t hit first given pay then due: > (floor-pay) -> (over(pay))  any -> 0
    """
    kb = load('include "m.kb" as m define over(?x) = 2 * ?x define y = over(m.due) + m.over(11)', m_kb=module)
    assert kb.consult({"pay": 15}).value("y") == 11


@pytest.mark.parametrize("path", BASES, ids=lambda path: path.stem)
def test_any_base_passes_its_own_tests_as_a_module(path):
    assert failures(educe.loads(f"include {json.dumps(str(path))} as m")) == []


@pytest.mark.parametrize("spaced", ["x - 437", "x - 437.3", "x - 0.5 - x", "1.5 - x"])
def test_a_subtraction_with_no_spaces_is_not_taken_for_a_module(spaced):
    with pytest.raises(educe.LoadError, match=f"Subtraction needs spaces: {spaced}"):
        educe.loads(f"attribute x: number define y = {spaced.replace(' ', '')}")
