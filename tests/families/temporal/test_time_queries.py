"""What each kind of model answers, and how rules, interviews and explanations use it."""

import math

import pytest
from pytest import approx

import educe
from families.temporal.model_texts import MODELS, consult

UMBRELLAS = [True, True, False, True, True]
WET = "rule r: if probability(m is rain) > 0.6 then wet"


def test_the_trellis_of_the_umbrella_world():
    row = consult("hmm", u=UMBRELLAS).value("trellis(m is rain)")
    assert row == approx([0.8182, 0.5155, 0.0361, 0.0334, 0.0210], abs=5e-5)


def test_ways_to_name_a_step_and_a_state():
    c, first = consult("hmm", u=[True]), 0.45 / 0.55
    for query in ("m is rain", "m is rain at now", "m is not dry at 1", "not m is dry at now + 2 - 2"):
        assert c.value(f"probability({query})") == approx(first)
    assert c.value("probability(m is rain at 2)") == approx(0.3 + 0.4 * first)
    assert c.value("probability(m is rain at now + 1000000000)") == approx(0.5)
    assert c.value("probability(m in (rain, dry))") == approx(1)
    assert c.value("probability(m is rain at now - 1)") is None
    c.append("u", None)
    assert c.value("probability(m is rain at now - 1)") == approx(first)


def test_no_readings_give_the_start():
    for c in (consult("hmm"), consult("hmm", u=[]), consult("hmm", u=None)):
        assert [c.value(q) for q in ("probability(m is rain)", "likelihood(m)", "likeliest(m)")] == [0.5, 1, []]


def test_a_path_is_read_as_a_series():
    c = consult("hmm", "rule r: if last(likeliest(m)) is dry then fine", u=UMBRELLAS[:3])
    assert (c.cf("fine"), c.value("last(likeliest(m), 2)")) == (1, ["rain", "dry"])


def test_variables_for_states_and_steps():
    rule = "rule r: if k(?s) and n(?t) then p(?s, ?t) = probability(m is ?s at ?t)"
    c = consult("hmm", f"fact k(rain), k(snow), n(1), n(2) {rule}", u=[True])
    assert c.rows("p") == [("rain", 1, approx(9 / 11)), ("rain", 2, approx(6.9 / 11))]
    assert "there is no state snow" in c.remarks()[0]


def test_a_chain():
    c = consult("chain", s=["a", "a", None, "z"])
    assert (c.value("likelihood(m)"), c.value("likeliest(m)")) == (approx(0.25), ["a", "a", "b", "z"])
    assert c.value("probability(m is b at now + 2)") == approx(0.5)
    unobserved = educe.loads(MODELS["chain"].replace("observe s", "")).consult()
    assert [unobserved.value(f"stationary(m is {state})") for state in "abz"] == approx([0.5, 0.25, 0.25])


def test_words():
    c = consult("words", phones=["t"])
    assert (c.value("best(m)"), c.value("likelihood(m)"), c.conflicts()) == (None, 0, [])
    c.append("phones", "uw")
    assert (c.value("best(m)"), c.value("probability(m is tea)")) == ("two", approx(0.04 / (0.04 + 0.3)))


def test_the_umbrella_world_as_a_dynamic_network():
    readings = [*UMBRELLAS, None, False]
    hmm, network = consult("hmm", u=readings), consult("dynamic", u=readings)
    for step in range(1, 11):
        wanted = hmm.value(f"probability(m is rain at {step})")
        assert network.value(f"probability(m.rain at {step})") == approx(wanted)
    assert network.value("likeliest(m.rain)") == [state == "rain" for state in hmm.value("likeliest(m)")]
    assert network.value("log-likelihood(m)") == approx(hmm.value("log-likelihood(m)"))


def test_a_density_that_overflows_is_unknown_and_not_capped():
    text = "hmm m: start a 1 move a -> a 1 emit a -> gaussian(0, 0.001) observe x define l = likelihood(m)"
    c = educe.loads(text).consult({"x": [0] * 200})
    assert c.value("l") is None and "log-likelihood" in c.remarks()[0]
    assert c.value("log-likelihood(m)") == approx(-200 * math.log(0.001 * math.sqrt(math.tau)))


def test_an_impossible_reading_is_a_conflict_until_it_is_corrected():
    c = consult("chain", "rule r: if probability(m is a) > 0.5 then home", s=["a", "b"])
    c.append("s", ["a", "a"])
    assert "reading 3 (s = a)" in c.conflicts()[0].text
    assert (c.value("probability(m is a at 1)"), c.value("likelihood(m)"), c.undecided()) == (None, 0, ["home"])
    assert "reading 3" in str(c.how("probability(m is a)")) and "impossible" in str(c.why_not("home"))
    c.tell("s", ["a", "b", "z", "a"])
    assert (c.conflicts(), c.cf("home")) == ([], 1)


def test_a_conflict_names_the_first_impossible_reading():
    c = consult("chain", "attribute s: series of text", s=["a", "z", "unheard of"])
    assert "reading 2" in c.conflicts()[0].text
    assert "reading 2" in consult("kalman", a=[1, 1e200]).conflicts()[0].text


def test_how_names_the_readings_that_mattered():
    lines = [line for line in str(consult("hmm", WET, u=UMBRELLAS).how("wet")).splitlines() if "moves" in line]
    without = consult("hmm", u=[*UMBRELLAS[:4], None]).value("probability(m is rain)")
    assert len(lines) == 5 and f"reading 5 (u = yes) moves this from {without:.3g}" in lines[0]


def test_why_and_why_not():
    c = consult("hmm", WET)
    assert c.question().attribute == "u" and "hmm m" in str(c.why())
    c.answer([False])
    assert c.question() is None and "0.111" in str(c.why_not("wet"))


def test_an_interview_runs_the_model_for_each_instance():
    declarations = 'entity site ask "Another?" attribute u(site): series of yes/no ask "At {site}?" '
    c, asked = consult("hmm", declarations + WET + "(site)"), []
    for answer in ([False], "dock", [True, True], False):
        asked.append(c.question().text)
        c.answer(answer)
    assert (asked, c.question()) == (["At site-1?", "Another?", "At dock?", "Another?"], None)
    assert c.rows("wet") == [("dock",)]
    c.append("u", [True] * 3, of="site-1")
    assert c.rows("wet") == [("dock",), ("site-1",)]


def test_plain_arguments():
    rule = "rule r: if probability(m(?p, ?y) is rain) > 0.6 then wet(?p, ?y)"
    c = consult("hmm", f"attribute u(place, year): series of yes/no {rule}")
    c.give("u(a, 1) = [yes], u(a, 2) = [no], u(b, 1) = [no, yes, yes]")
    assert c.rows("wet") == [("a", 1), ("b", 1)]
    c.retract("u", of=("a", 1))
    assert (c.rows("wet"), c.value("probability(m(a, 2) is rain)")) == ([("b", 1)], approx(1 / 9))


@pytest.mark.parametrize(
    ("kind", "name", "query"), [("hmm", "u", "probability(m is rain)"), ("kalman", "a", "mean(m.x)")]
)
def test_a_batch_equals_consultations(kind, name, query):
    kb = educe.loads(MODELS[kind] + f"rule r: if {query} > 0.6 then high")
    cases = [[True], [False, None, True], None, []] if kind == "hmm" else [[1.0], [0, None, -3], None, []]
    found = kb.batch({name: cases}, show=[query, "certainty(high)"])
    for shown in (query, "certainty(high)"):
        assert list(found[shown]) == approx([kb.consult({name: case}).value(shown) for case in cases])
