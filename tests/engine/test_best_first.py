"""`best-first`, `lead` and `stop asking`."""

import random
import runpy
from pathlib import Path

import pytest

import educe
from educe.calculus import separation

KEY = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "identification.py"))


def flags(*names, options=""):
    return "".join(f'attribute {name}: yes/no ask "{name}?" {options}\n' for name in names)


def asked(text, *yes, facts=None):
    c, found = educe.loads(text).consult(facts), []
    while question := c.question():
        found.append(question.subject)
        assert str(c.why()) and c.why().render(plain=True)
        c.answer(question.subject in yes)
    return found


def test_information_is_that_of_the_textbook():
    assert separation.information([0.5, 0.5], [[1, 0], [0, 1]]) == 1
    assert separation.information([0.5, 0.5], [[0.3, 0.7], [0.3, 0.7]]) == 0
    # A binary symmetric channel that errs one time in ten carries 1 - H(0.1).
    assert separation.information([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]]) == pytest.approx(0.531, abs=1e-3)
    assert separation.rivals([0.3, 0.3, 0.4], [[1, 0], [0, 1], [0.5, 0.5]]) == (0, 1)
    assert separation.ranked({"dear": (1, 4), "idle": (0, 0), "cheap": (0.5, 1), "free": (0.1, 0)}) == [
        "free",
        "cheap",
        "dear",
    ]


def test_a_generated_key_takes_few_questions_and_names_each_specimen():
    text, specimens = KEY["key"](3, species=20, features=24)
    kb, counts = educe.loads(text), []
    for name, answers in specimens.items():
        c, times = KEY["interview"](kb, answers)  # it has no answer to what does not apply
        assert c.conclusions()[0].value == kb.consult(answers).conclusions()[0].value == name
        counts.append(len(times) - 1)
    assert sum(counts) / len(counts) <= 8


THROUGH = (
    flags("alive", "milk", "purrs", "swims")
    + """
    goal cat, dog, hen, duck best-first until lead(cat, dog, hen, duck) > 0.6
    rule a: if alive then cat cf 0.1, dog cf 0.1, hen cf 0.1, duck cf 0.1
    rule b: if milk then mammal
    rule c: if not milk then bird
    rule d: if purrs and mammal then cat cf 0.9
    rule e: if not purrs and mammal then dog cf 0.9
    rule f: if swims and bird then duck cf 0.9
    rule g: if not swims and bird then hen cf 0.9
"""
)


def test_it_sees_through_intermediate_conclusions_to_several_goals():
    assert asked(THROUGH, "milk", "purrs") == ["milk", "purrs"]
    assert asked(THROUGH) == ["milk", "swims"]


def test_why_names_the_rivals():
    c = educe.loads(THROUGH).consult({"milk": False})
    c.question()
    assert sorted(c.why().rivals) == ["duck", "hen"] and "It best separates 'hen' from 'duck'." in str(c.why())


def test_a_dear_question_waits():
    text = "goal x best-first\nrule a: if scan then x is p cf 0.9\nrule b: if look then x is q cf 0.6\n" + flags("look")
    assert asked(text + flags("scan")) == ["scan", "look"]
    assert asked(text + flags("scan", options="cost 50")) == ["look", "scan"]


def test_a_question_counts_for_what_it_opens_up():
    text = flags("faint", "hairy") + flags("long", options="only if hairy")
    text += """goal x best-first
        rule a: if faint then x is p cf 0.05
        rule b: if long then x is p cf 0.9
        rule c: if not long then x is q cf 0.9"""
    assert asked(text, "hairy") == ["hairy", "long", "faint"]
    assert asked(text) == ["hairy", "faint"]


def test_one_instance_is_finished_before_the_next():
    text = (
        flags("damp(room)", "cold(room)")
        + """
        entity room
        goal fault best-first
        attribute fault(room): any of p, q
        rule a: if damp then fault is p cf 0.3, fault is q cf 0.3
        rule b: if cold then fault is p cf 0.8"""
    )
    assert asked(text, facts={"room": ["a", "b"]}) == ["cold(a)", "damp(a)", "cold(b)", "damp(b)"]


def test_numbers_and_scales_are_weighed_by_their_cuts():
    c = educe.loads(
        flags("alive")
        + """goal x best-first
        attribute size: one of small < large ask "Size?"
        attribute legs: number 0..8 ask "Legs?"
        attribute x: any of snake, hen, cat
        rule a: if alive and size >= small then x is snake cf 0.3, x is hen cf 0.3, x is cat cf 0.3
        rule b: if legs < 1 then x is snake cf 0.8
        rule c: if legs = 2 then x is hen cf 0.8
        rule d: if legs > 2 and legs <= 4 then x is cat cf 0.8"""
    ).consult()
    assert c.question().attribute == "legs" and c.progress().candidates == 3 and not c.progress().leaders
    c.answer(2)


@pytest.mark.parametrize("declared", ["", "attribute x: one of p, q, r", "attribute x: any of p, q, r"])
@pytest.mark.parametrize(
    ("p", "q", "lead"), [(0.88, 0.6, 0.7), (0.6, 0.6, 0), (0.15, 0.1, 0), (0.3, 0.65, 0.5), (0.1, -0.9, 0)]
)
def test_lead(declared, p, q, lead):
    kb = educe.loads(f"{declared}\nattribute a: yes/no\nrule r: if a then x is p cf {p}, x is q cf {q}")
    assert kb.consult({"a": True}).value("lead(x)") == pytest.approx(lead)
    assert kb.batch({"a": [True]}, ["lead(x)"])["lead(x)"][0] == pytest.approx(lead)


def test_how_shows_the_two_that_a_lead_compares():
    c = educe.loads("attribute x: any of p, q, r\nfact x is p cf 0.88, x is q cf 0.6").consult()
    proof = str(c.how("lead(x)"))
    assert "lead(x) = 0.7" in proof and "x is q" in proof and "x is r" not in proof


def test_a_base_may_have_a_lead_of_its_own():
    c = educe.loads("attribute lead(pipe): number\nattribute only: yes/no\nfact lead(a) = 3, only").consult()
    assert c.value("lead(a)") == 3


CAUSES = (
    flags("fever", "rash", "spots", "works")
    + """
    goal causes, plan
    cause measles prior 0.1 explains fever 0.9, rash 0.9, spots 0.5
    cause flu prior 0.1 explains fever 0.9
    rule home: if works then plan is stay-home
"""
)


def test_the_causes_stop_asking_and_the_adviser_goes_on():
    stop, facts = "stop asking causes when abduced(measles) > 0.9 and unknown works", {"fever": True}
    assert asked(CAUSES, "rash", facts=facts) == ["rash", "spots", "works"]
    assert asked(CAUSES + stop.partition(" and")[0], "rash", facts=facts) == ["rash", "works"]
    assert asked(CAUSES + stop, "rash", facts=facts) == ["rash", "works", "spots"]
    with pytest.raises(educe.LoadError, match="there is no model cases"):
        educe.loads(CAUSES + "stop asking cases when fever")


@pytest.mark.parametrize(("limit", "expected"), [(0.5, ["fever"]), (0.95, ["fever", "aches"])])
def test_a_network_stops_once_no_answer_could_change_the_verdict(limit, expected):
    """After fever the odds are 3/7 * 45, and aches can only multiply them by 3/2 or 2/3: from 0.928 to 0.967."""
    text = f"""network illness:
          node flu: yes 0.3, no 0.7
          node fever given flu: yes -> yes 0.9, no 0.1  no -> yes 0.02, no 0.98
          node aches given flu: yes -> yes 0.6, no 0.4  no -> yes 0.4, no 0.6
          observe fever, aches
        rule home: if probability(illness.flu) > {limit} then stay-home"""
    assert asked(text, "fever") == expected


def test_the_causes_stop_by_themselves_once_no_answer_could_move_the_share():
    """Only measles gives a rash, and an itch has nothing to do with it."""
    text = CAUSES.replace("goal causes", "goal isolate") + flags("itch") + "cause mites explains itch\n"
    text += "rule apart: if abduced(measles) > 0.5 then isolate"
    assert asked(text, "rash", facts={"fever": True}) == ["rash", "works"]
    assert asked(text, facts={"fever": True}) == ["rash", "spots", "works"]
    assert "spots" in asked(text.replace("spots 0.5", "spots 1"), "rash", facts={"fever": True})


@pytest.mark.parametrize("seed", range(60))
def test_causes_that_stop_early_have_the_share_that_every_answer_gives(seed):
    chance, names = random.Random(seed), [f"f{n}" for n in range(6)]
    text = flags(*names, "c1") + "goal c0\n"
    for n in range(4):
        effects = ", ".join(f"{name} {chance.choice([0.5, 0.9, 1])}" for name in chance.sample(names, 2))
        text += f"cause c{n} prior {chance.choice([0.1, 0.3, 0.3, 1])} explains {effects}\n"
    kb, answers = educe.loads(text), {name: chance.random() < 0.6 for name in (*names, "c1")}
    c = kb.consult()
    while question := c.question():
        c.answer(answers[question.attribute])
    assert c.value("abduced(c0)") == pytest.approx(kb.consult(answers).value("abduced(c0)"))


@pytest.mark.parametrize("rivals", ["causes", "measles, flu"])
def test_causes_have_a_lead_and_show_their_progress(rivals):
    """Without a rash the odds are 1 to 10, so the shares are 1/11 and 10/11, and the lead is 9/10."""
    text = CAUSES.replace("goal causes, plan", f"goal {rivals} best-first until lead({rivals}) > 0.8")
    c = educe.loads(text).consult({"fever": True})
    assert [each.cf for each in c.progress(plain=True).leaders] == pytest.approx([0.5, 0.5])
    c.answer(False)
    assert c.value(f"lead({rivals})") == pytest.approx(0.9) and c.question() is None
    assert "flu" in str(c.how(f"lead({rivals})"))


def test_the_lead_of_an_attribute_with_no_list_of_values_is_explained():
    kb = educe.loads(flags("a") + "attribute x: number\nrule r: if a then x = 1 cf 0.3, x = 2 cf 0.9")
    assert "rule r" in str(kb.consult({"a": True}).how("lead(x)"))


def test_a_network_under_without_goes_on_asking():
    text = """endorsement hearsay against "only heard"
        attribute fever: yes/no ask "Fever?"
        attribute aches: yes/no ask "Aches?" endorsed hearsay
        network illness:
          node flu: yes 0.3, no 0.7
          node fever given flu: yes -> yes 0.9, no 0.1  no -> yes 0.02, no 0.98
          node aches given flu: yes -> yes 0.6, no 0.4  no -> yes 0.4, no 0.6
          observe fever, aches
        rule home: if (probability(illness.flu) > 0.5) without hearsay then stay-home"""
    c = educe.loads(text).consult({"aches": True})
    assert c.question().attribute == "fever"


def test_a_small_base_is_fused_and_asks_the_same_afterwards():
    text, specimens = KEY["key"](1, 6, 8)
    kb, answers = educe.loads(text), specimens["s0"]
    runs = [KEY["interview"](kb, answers)[0] for _ in range(6)]
    assert kb._base.askability.program.fused
    assert runs[-1].facts() == runs[0].facts() and runs[-1].conclusions() == runs[0].conclusions()
