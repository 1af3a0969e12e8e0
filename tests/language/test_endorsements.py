"""Endorsements by every route. `tests/laws/test_without.py` holds `without` against the reference evaluator."""

import pickle
import re

import pytest

import educe

DECLARED = """
endorsement hearsay against "it rests on the owner's impression"
endorsement guess against "it rests on a rule of thumb"
endorsement measured for "it was measured"
"""
ENGINE = f"""{DECLARED}
goal strip, watch
attribute knocks: yes/no ask "Does it knock?" endorsed hearsay
attribute glitter: yes/no ask "Is there metal in the oil?"
attribute play: number ask "How much play?" endorsed measured
rule by-ear: if knocks then worn cf 0.6
rule by-oil endorsed guess: if glitter then worn cf 0.5
rule by-gauge: if play > 0.1 then worn cf 0.9
rule watching: if worn then watch
rule stripping: if worn without (hearsay, guess) then strip
advice if watch: "Keep an ear on it."
test "worn": given knocks, glitter, play = 1 expect strip
"""
LAWN = f"""{DECLARED}
attribute wet: yes/no ask "Wet?" endorsed hearsay
attribute cloudy: yes/no ask "Cloudy?"
network lawn endorsed guess:
  node rain: yes 0.2, no 0.8
  node wet given rain: yes -> yes 0.9, no 0.1  no -> yes 0.1, no 0.9
  node cloudy given rain: yes -> yes 0.9, no 0.1  no -> yes 0.05, no 0.95
  observe wet, cloudy
score points endorsed measured: 1 if wet, 2 if cloudy
rule r: if probability(lawn.rain) > 0.5 without hearsay then cover
"""


def consult(text, facts):
    c = educe.loads(text).consult()
    c.give(facts)
    return c


def test_results_keep_their_endorsements_in_their_own_words():
    c = consult(ENGINE, "knocks")
    (watch,), (advice,) = c.conclusions(), c.advice()
    c.give("not knocks, play = 1")
    doubt = educe.Endorsement("hearsay", "against", "it rests on the owner's impression")
    assert watch.endorsements == list(advice.endorsements) == [doubt]
    assert watch.to_dict()["endorsements"] == [doubt._asdict()]
    assert str(watch) == "watch (cf 0.6); reason to doubt: it rests on the owner's impression"
    for plain in (False, True):
        assert c.how("strip").render(plain=plain).endswith("Reason to trust: it was measured.")


@pytest.mark.parametrize("facts", ["knocks, glitter", "knocks, glitter, unknown play"])
def test_why_not_names_the_question_that_could_give_better_grounds(facts):
    found = consult(ENGINE, facts).why_not("strip")
    assert found.questions == ["How much play?"]
    assert "rule by-oil is set aside: it rests on a rule of thumb" in str(found)
    assert found.render(plain=True).endswith('This question could give better grounds: "How much play?"')


def test_weak_grounds_are_not_asked_for_where_no_good_ones_are_found():
    c = educe.loads(ENGINE.replace("goal strip, watch", "goal strip").replace("advice", "# advice")).consult()
    assert c.question().attribute == "play"
    c.answer(0)
    assert c.question() is None


def test_what_a_rule_made_known_is_asked_for_if_that_rule_will_not_do():
    text = 'attribute a: yes/no attribute b: yes/no ask "B?" rule r endorsed guess: if a then b'
    c = consult(f"{DECLARED}{text} rule s: if b without guess then done", "a")
    assert c.question().attribute == "b"
    c.answer(True)
    assert (c.cf("done"), c.question()) == (1, None)


def test_models_and_scores():
    kb = pickle.loads(pickle.dumps(educe.loads(LAWN)))
    c = kb.consult({"wet": True})
    assert (c.cf("probability(lawn.rain) > 0.5"), c.cf("cover"), c.question().attribute) == (1, 0, "cloudy")
    c.answer(True)
    assert c.value("endorsements(cover)") == ["guess"]
    assert c.cf("probability(lawn.rain) > 0.85 without hearsay") == -1  # 0.18 / (0.18 + 0.04)
    assert c.cf("probability(lawn.rain) > 0.5 without guess") == 0
    assert [c.cf(f"points >= {n} without {name}") for n, name in [(2, "hearsay"), (3, "hearsay"), (2, "measured")]] == [
        1,
        0,
        0,
    ]
    assert kb.batch({"wet": [True, True], "cloudy": [True, False]}, ["cover"])["cover"] == [True, None]


def test_instances_in_a_batch_and_corroboration():
    text = f"""{DECLARED} entity room
    attribute damp(room): yes/no endorsed hearsay attribute meter(room): number attribute mould(room): yes/no
    rule a: if damp then mould cf 0.5 rule b: if meter > 20 then mould cf 0.9
    define sure = count(?r where mould(?r) without hearsay)"""
    rooms = {"id": [1, 1, 2], "damp": [True, True, True], "meter": [30, None, 5]}
    assert educe.loads(text).batch({"id": [1, 2]}, ["sure"], instances={"room": rooms})["sure"] == [1, 0]
    c = consult(text, "room(a), room(b), damp(a), damp(b), meter(a) = 30")
    assert [c.value(f"corroborated(mould({name}))") for name in "ab"] == [True, False]
    assert len(c.facts()) == 5


def test_modules_share_endorsements(tmp_path):
    (tmp_path / "engine.kb").write_text(ENGINE)
    top = (
        'include "engine.kb" as e endorsement hearsay against "so they say" rule r: if e.worn without hearsay then sell'
    )
    (tmp_path / "top.kb").write_text(top)
    c = educe.load(tmp_path / "top.kb").consult({"knocks": True, "glitter": True})
    assert (c.cf("sell"), c.cf("e.strip")) == (0.5, 0)
    assert "so they say" in str(c.beliefs("e.watch")[0])


def test_copies_are_not_seen():
    kb, plain = educe.loads(ENGINE), educe.loads(ENGINE.replace(" without (hearsay, guess)", ""))
    assert (kb.attributes(), kb.warnings()) == (plain.attributes(), [])
    assert len(educe.graph(kb).nodes) == len(educe.graph(plain).nodes)
    assert str(educe.coverage(kb)) == str(educe.coverage(plain))
    assert educe.loads(ENGINE.replace("goal strip, watch", "")).goals == ["watch", "strip"]


def test_a_denial_that_without_does_not_guard_is_warned_of():
    (warning,) = educe.loads(f'{ENGINE} advice if not knocks without hearsay: "Sound."').warnings()
    assert "(not knocks) without" in warning.suggestion
    (warning,) = educe.loads(f'{ENGINE} advice if (not knocks) without hearsay: "Sound."').warnings()
    assert "sets aside all that could give knocks" in warning.message


def test_the_new_words_are_still_names():
    text = """attribute without: yes/no attribute endorsed: one of for, against, without
    attribute corroborated(thing): yes/no
    rule endorsement: if without and endorsed is without and corroborated(x) then endorsements"""
    assert consult(text, "without, endorsed is without, corroborated(x)").cf("endorsements") == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('endorsement guess for "again"', "declared twice"),
        ("attribute a: yes/no endorsed hersay", "Did you mean hearsay"),
        ("attribute a: yes/no rule r: if a without luck then b", "there is no endorsement luck"),
        ("attribute a: yes/no rule r: if corroborated(a) then b", "only tests and queries"),
        ("entity room endorsed guess", "an entity cannot have 'endorsed'"),
    ],
)
def test_faults(text, message):
    with pytest.raises(educe.LoadError, match=message):
        educe.loads(DECLARED + text)


CAUSES = """
attribute clue: yes/no
attribute cough: yes/no
cause flu prior 0.1 explains clue 0.9, cough 0.8
cause cold prior 0.2 explains cough 0.7, clue 0.1
"""
PAST = """
attribute clue: yes/no
attribute cough: yes/no
attribute illness: one of flu, cold
cases past from "past.csv" given clue, cough then illness nearest 2
"""
HMM = """
attribute clue: series of yes/no
hmm sky: start rain 0.5, dry 0.5
  move rain -> rain 0.7, dry 0.3  move dry -> rain 0.3, dry 0.7
  emit rain -> yes 0.9, no 0.1  emit dry -> yes 0.2, no 0.8
  observe clue
"""
KALMAN = """
attribute clue: series of number
kalman cart: state place  start [0] noise [[4]]  move [[1]] noise [[1]]  emit [[1]] noise [[1]]  observe clue
"""


@pytest.mark.parametrize(
    ("model", "condition", "clue", "others"),
    [
        (CAUSES, "abduced(flu)", True, {"cough": True}),
        (PAST, "precedent(past is flu)", True, {"cough": True}),
        (HMM, "probability(sky is rain) > 0.6", [True, True], {}),
        (KALMAN, "probability(cart.place > 1) > 0.6", [3, 3], {}),
    ],
    ids=["causes", "past cases", "hmm", "kalman"],
)
def test_a_model_is_read_as_if_the_fact_that_is_set_aside_were_not_given(tmp_path, model, condition, clue, others):
    (tmp_path / "past.csv").write_text("clue,cough,illness\nno,yes,cold\nyes,yes,flu\nyes,no,flu\n")
    text = DECLARED + re.sub("(attribute clue.*)", r"\1 endorsed hearsay", model)
    kb = educe.loads(f"{text}rule r: if ({condition}) without hearsay then act", folder=tmp_path)
    whole, rest = kb.consult({"clue": clue, **others}), kb.consult(others).cf(condition)
    assert rest < whole.cf(condition)
    assert whole.cf(f"({condition}) without hearsay") == pytest.approx(rest)
    assert whole.cf("act") == pytest.approx(rest if rest > 0.2 else 0)
    assert str(whole.how("act")) and str(whole.why_not("act"))
