"""What each explanation says in the cases where it is easy to mislead, in both wordings."""

import re

import pytest

import educe
from educe.consultation import plots
from educe.explain.denial import deny
from educe.explain.outline import to_json
from educe.explain.plain import phrases
from educe.web.calls import perform


def example(name, facts=""):
    c = educe.load(educe.examples()[name]).consult()
    c.supply_today()
    if facts:
        c.give(facts)
    return c


def consult(text, facts):
    c = educe.loads("".join(f"attribute {name}: yes/no\n" for name in "pqrs") + text).consult()
    c.give(facts)
    return c


def plainly(explanation):
    return [line.lstrip("├└│ ") for line in explanation.render(plain=True).splitlines()]


PRESSURE = "danger = [], complaint = [pressure], gauge = 0.6, top-ups is hardly-ever"
NO_PART = "goal z\nattribute gauge: number term low falling(0, 1)\nrule a: if p and gauge is low then z"


def test_a_proof_shows_only_the_values_that_bore_on_it():
    text = str(example("heating", PRESSURE).how("urgency"))
    assert "low water pressure" in text and "gas leak" not in text and "more" not in text


def test_the_strongest_alternative_comes_first():
    lines = str(consult("rule a: if p or q or r then z", "p cf 0.4, r cf 0.9").how("z")).splitlines()
    assert [line.lstrip("├└ ") for line in lines[-2:]] == ["r (cf 0.9): given", "p (cf 0.4): given"]


@pytest.mark.parametrize(
    ("facts", "said"),
    [
        ("not p", "not p (cf 1): given"),
        ("p cf 0.1", "there is too little evidence that p (cf 0.1): given"),
        ("q", "it is unknown whether p: it has not been given"),
    ],
)
def test_no_figure_negates_a_sentence(facts, said):
    assert str(consult("rule a: if p and q then z", facts).how("p")) == said


@pytest.mark.parametrize(
    ("clause", "denied"),
    [
        ("the boiler must stay off", "the boiler need not stay off"),
        ("the valve should be shut", "it is not so that the valve should be shut"),
        ("the boiler has stopped", "the boiler has not stopped"),
        ("only one device is affected", "it is not so that only one device is affected"),
        ("nearly all valves are shut", "it is not so that nearly all valves are shut"),
        ("it has stopped, though it has power", "it is not so that it has stopped, though it has power"),
        ("most rooms are cold", "it is not so that most rooms are cold"),
        ("the owner thinks it is lit", "it is not so that the owner thinks it is lit"),
        ("the oil can is full", "it is not so that the oil can is full"),
        ("the car has speed", "it is not so that the car has speed"),
    ],
)
def test_a_denial_says_no_more_than_that_it_is_not_so(clause, denied):
    assert deny(clause) == denied


def test_a_weaker_value_of_a_number_is_not_called_disbelieved():
    c = consult("attribute x: number\nrule a: if p then x = 5 cf 0.8\nrule b: if p then x = 6 cf 0.5", "p")
    lines = str(c.how("x = 6")).splitlines()
    assert lines[0] == "going by the strongest value, x != 6 (cf 0.8)" and "└ x = 6 (cf 0.5)" in lines
    assert plainly(c.why_not("x = 6")) == [
        "Going by the likeliest value, the x is not 6.",
        "The x is 5 (very likely).",
        "The x is 6 (likely).",
    ]


def test_why_does_not_call_known_what_has_yet_to_be_asked():
    c = example("eligibility")
    for answer in (True, "2001-01-01", 100):
        c.answer(answer)
    step = c.why().steps[-1]
    assert "the household's income <= the income limit" in step.open
    assert step.known[0] == "the household lives in the district"


def test_why_calls_known_only_the_branch_that_holds():
    c = consult('goal z\nattribute t: yes/no ask "T?"\nrule a: if (p and q or r) and t then z', "r")
    assert c.why().steps[0].known == ["r"]


def test_a_plain_why_gives_the_reason_that_bears_on_what_was_said():
    c = example("car")
    assert c.why().render(plain=True).startswith("This helps to find out the likely causes.")
    c.answer(["steering"])
    text = c.why().render(plain=True)
    assert text.endswith("It is asked because you said that the complaints include trouble with the steering or ride.")
    assert text.startswith("Among other things") and "worn suspension" in text and "brake" not in text


FAULTS = """goal fault  attribute fault: any of leak, rust, rot means "the faults"
attribute t: yes/no ask "T?"  attribute u: yes/no ask "U?"
rule a: if p and t then fault is leak
rule b: if p and t and u then fault is rust
"""


@pytest.mark.parametrize(
    ("more", "start"), [("", "This could"), ("rule c: if t and u then fault is rot", "Among other things, this could")]
)
def test_a_plain_why_names_each_fault_that_the_answers_point_to(more, start):
    text = consult(FAULTS + more, "p").why().render(plain=True)
    assert text.startswith(f"{start} show whether leak or rust is among the faults.")


def test_a_roundabout_denial_does_not_seem_to_deny_what_follows():
    c = consult(
        """goal z  attribute t: yes/no ask "Does it hum?" means "it hums"  attribute u: yes/no ask "U?"
        attribute v: yes/no ask "Is it lit?" means "it is lit"  rule a: if not t and not v and u then z""",
        "p",
    )
    c.answer(False)
    c.answer(False)
    assert c.why().render(plain=True).endswith("you said that it is not lit and to “Does it hum?” you answered no.")
    assert phrases.all_of([deny("it hums"), "it is lit"]) == "it is not so that it hums, and it is lit"


def test_findings_are_worded_whatever_their_names_hold():
    c = educe.loads("""attribute sign: one of "a is b", c means "the sign"  attribute lit: yes/no means "it is lit"
    attribute signs: any of Red_Rash, cough means "the signs"
    attribute Line_Down: yes/no means "the line is down"
    cause Line_Down explains sign is "a is b", lit is no, signs is red-rash""").consult()
    c.give('sign is "a is b", not lit, signs = [red-rash]')
    text = c.explain().render(plain=True)
    assert "The only explanation is that the line is down." in text
    assert all(each in text for each in ("the sign is a is b", "it is not lit", "Red Rash is among the signs"))


def test_why_not_calls_a_term_false_of_a_known_number():
    assert "the pressure is high, which is false" in str(example("heating", PRESSURE).why_not("fault is overfilled"))


def test_why_not_keeps_brackets_counts_weak_evidence_and_puts_the_nearest_first():
    text = """
    rule a: if q and r and s then z
    rule b: if p and (q or r) then z
    rule c: if p then z cf 0.15
    """
    lines = [line for line in str(consult(text, "p").why_not("z")).splitlines() if line[0] != " "]
    assert lines == [
        "It is not believed that z: its cf of 0.15 is not above the threshold of 0.2.",
        "- rule c adds evidence that z (cf 0.15)",
        "- rule b needs that (q or r), which is not believed",
        "- rule a needs that q, which is unknown",
    ]


def test_why_not_shows_a_scores_items():
    found = consult("score total: 2 if p, 3 if q, 1 if r\nrule a: if total >= 5 then z", "p, not q").why_not("z")
    assert "adds 2, since p" in str(found) and "may add 1, if r" in str(found)
    assert "This adds 2, since “p” holds." in plainly(found)


def test_why_not_shows_a_fuzzy_failure_once():
    text = "attribute y: number 0..9 term high rising(5, 9)\nrule a: if p then y is high"
    assert str(consult(text, "not p").why_not("y is high")).count("rule a") == 1


def test_why_not_compares_a_decisions_acts():
    # With heavy traffic the marsh costs 0.6 x 900 + 0.4 x 1500 + 5 x 20 + 10 x 4, and the plain 800 + 5 x 90 + 10 x 9.
    lines = plainly(example("airport", "traffic is heavy").why_not("choice is plain"))
    assert "Choosing marsh has an expected worth of -1,280." in lines
    assert "Choosing plain has an expected worth of -1,340, which is 60 less than for marsh." in lines


def test_near_misses_are_the_other_faults_of_the_same_complaint():
    near = [each.statement for each in example("car", "complaint = [steering], handling is bouncy").near_misses()]
    assert "fault is steering-joints" in near and "fault is flat-battery" not in near


def test_a_model_that_held_a_conclusion_back_took_part():
    c = example("chest-clinic", "not breathless, habit is never-smoked, not asia")
    assert [each.value for each in c.conclusions()] == ["reassure"]
    assert "chest" in plots.relied_on(c._case)
    assert "gauge" not in plots.relied_on(consult(NO_PART, "not p")._case)


def test_ties_conflicts_and_changes_are_worded():
    c = example("textbook", "quaker(Nixon), weekday")
    assert plainly(c.what_if("dark")) == ["- It no longer follows that the shop is open."]
    c.give("republican(Nixon), dark, shop-open")
    assert c.undecided(plain=True) == ["It cannot be decided whether Nixon is a pacifist."]
    assert c.extensions(plain=True) == [["Nixon is a pacifist"], ["Nixon is not a pacifist"]]
    assert [each.text for each in c.conflicts(plain=True)] == [
        "It should never be that the shop is open and the shop's lights are off, and yet it is so."
    ]


def test_a_diagnosis_is_worded():
    lines = plainly(example("adder", "a, not b, carry-in, sum, not carry").explain())
    assert lines[0] == "The answers would fit if gate xor1 is not working."
    assert lines[-1].startswith("The best next check is to find out whether the output of ")


def test_an_attribute_with_no_means_is_called_by_its_question_or_its_name():
    text = 'attribute is-wet: yes/no ask "Is it wet?"\nrule a: if is-wet then road-slippery cf 0.8'
    c = educe.loads(text).consult()
    c.answer(True, 0.75)
    assert plainly(c.how()) == [
        "“road slippery” holds (likely).",
        "To “Is it wet?” you answered yes (you were fairly sure).",
    ]
    assert to_json(c.how().outline(plain=True))[0]["cf"] == pytest.approx(0.6)


def test_a_long_plain_proof_says_that_it_is_cut():
    rules = "".join(f"rule r{n}: if s{n} then s{n + 1}\n" for n in range(100))
    proof = consult(f"rule first: if p then s0\n{rules}", "p").how("s100")
    assert plainly(proof)[-1] == "The earlier steps are left out."
    assert proof.render(plain=True, whole=True).endswith("It is given that “p” holds.")


def test_a_score_of_nothing_shows_its_answers():
    assert plainly(consult("score total: 2 if p", "not p").how("total"))[1:] == ["It is given that “p” does not hold."]


def test_only_certainty_is_called_certain():
    assert list(map(phrases.certainty, (1, 1 - 1e-12, 0.7, -0.5, 0.3))) == [
        "certain",
        "almost certain",
        "very likely",
        "likely",
        "possible",
    ]


def test_an_uncertain_answer_is_one_phrase():
    kb = educe.load(educe.examples()["heating"])
    denied = dict.fromkeys(kb.consult().question().choices, -0.5)
    assert (
        perform(kb, "consult", {"answer": denied, "plain": True})["answers"][0]["answer"] == "none of these (half sure)"
    )


def test_what_back_undoes_is_named_by_its_question():
    kb = educe.load(educe.examples()["adder"])
    saved = perform(kb, "consult", {"answer": True, "cf": 0.8})["consultation"]
    reply = perform(kb, "consult", {"consultation": saved, "back": True, "plain": True})
    assert reply["undone"]["text"] == "the answer about “Is input A high?”"
    assert reply["earlier"]["answer"] == "yes (fairly sure)"


@pytest.mark.parametrize(
    "move", [{"typed": "9"}, {"typed": "2 kg"}, {"answer": "one\ntwo"}, {"typed": "one\ntwo"}, {"typed": " "}]
)
def test_an_error_in_an_answer_names_the_question(move):
    with pytest.raises(educe.Error) as raised:
        perform(educe.load(educe.examples()["heating"]), "consult", {"about": "gauge", **move})
    assert str(raised.value).startswith("“What does the boiler's pressure gauge read?” ")
    assert "\\n" not in str(raised.value) and "gauge" not in str(raised.value).lower().partition("”")[2]


def test_saved_answers_that_no_longer_fit_are_named_by_their_questions():
    shared = 'title "Pump"\ngoal z\nattribute z: yes/no\n'
    before = 'attribute oil-level: one of very-low, full\nattribute p(x): number "bar"\nattribute old-flag: yes/no'
    after = 'attribute oil-level: one of low, full ask "How is the oil?"\n'
    after += 'attribute p(x): number "psi" means "the pressure of {x}"'
    c = educe.loads(shared + before).consult()
    c.give("oil-level is very-low, p(tank) = 2.5, not old-flag")
    assert sorted(
        perform(educe.loads(shared + after), "results", {"consultation": c.to_dict(), "plain": True})["dropped"]
    ) == [
        "The saved answer about “old flag” was no, but the adviser no longer asks that.",
        "The saved answer to “How is the oil?” was very low, which no longer fits.",
        "The saved answer to “What is the pressure of tank?” was 2.5 bar, which no longer fits.",
    ]


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("yes/no", [True]),
        ("yes/no", {"yes": 0.5, "no": 0.5}),
        ("one of a, b", ["a", "b"]),
        ("any of a, b", {"a": 0.5, "A": 0.3}),
        ("number", [1]),
        ("series of number 0..9", 1),
        ("series of number 0..9", [1, 12]),
        ("series of one of a, b", ["a", "c"]),
    ],
)
def test_an_answer_of_the_wrong_shape_is_refused_by_its_question(kind, answer):
    kb = educe.loads(f'goal inner-name\nattribute inner-name: {kind} ask "Well?"')
    with pytest.raises(educe.Error, match="^“Well.” The answer cannot be .* It takes ") as caught:
        perform(kb, "consult", {"answer": answer})
    assert "inner" not in str(caught.value)


def test_no_example_asks_for_an_answer_that_the_page_has_no_button_for():
    files = [each for path in educe.examples().values() for each in (path, *path.with_suffix("").glob("*.kb"))]
    helps = [text for each in files for text in re.findall(r'help "([^"]*)"', each.read_text("utf-8"))]
    assert helps and not [text for text in helps if re.search(r"answer\s+unknown", text, re.IGNORECASE)]


def test_an_open_score_names_all_that_it_waits_for():
    text = "".join(f'attribute {n}: number means "the {n}"\n' for n in ("age", "pulse", "weight"))
    text += "score total: " + ", ".join(f"1 if pulse > {n}" for n in range(8)) + ", 1 if age > 1 and weight > 9\n"
    text += "table t given total then level:\n  >= 4 -> high\n  otherwise -> low"
    assert "To settle it, find out the pulse and the weight." in plainly(
        consult(text, "age = 5").why_not("level is low")
    )
