"""The JSON API, on good requests. Certainties are worked from the rules of the `every_type` base."""

import json
import random
from pathlib import Path

import pytest

import educe

BASES = [*educe.examples().values(), *sorted((Path(__file__).parents[1] / "acceptance").glob("*.kb"))]
WHOLE = [True, {"red": 0.5, "green": 0.3}, "small", ["leak"], 2.5, "2020-02-03", "Acme", [70, None, 80]]
ROOMS = """
goal cold
entity room ask first "Any room?" ask "Another room?"
entity radiator in room ask "Another radiator in {room}?"
attribute warm(radiator): yes/no ask "Is {radiator} warm?"
attribute cold(radiator): yes/no
rule r: if not warm then cold
"""


def listed(step):
    return [each["answer"] for each in step["answers"]]


def test_every_type_is_asked_and_listed(api, every_type):
    client = api(every_type)
    step = client.answer(*WHOLE, "Rex", None, False, today="2024-05-06")
    assert step["question"] is None
    assert listed(step) == [
        *("2024-05-06", "yes", "red (cf 0.5), green (cf 0.3)", "small", "leak", "2.5 bar", "2020-02-03", "Acme"),
        *("70, ?, 80 C", "yes: Rex", "unknown", "no"),
    ]
    results = client.call("results", consultation=step["consultation"], show=["fitted"])
    found = [(each["value"], each["cf"]) for each in results["conclusions"]]
    assert found == [("broken", 0.6), ("fine", pytest.approx(1 - 0.5 * 0.9)), ("worn", pytest.approx(0.5 * 0.8))]
    assert results["shown"] == {"fitted": "2020-02-03"}


def test_typed_answers_are_read_as_in_the_repl(api, every_type):
    client = api(every_type)
    assert listed(client.call("consult", about="pressure", typed="1,5 bar", cf=0.5))[-1] == "1.5 bar (cf 0.5)"
    assert listed(client.call("consult", about="colour", typed="sk 0.7, not red"))[-1] == "sky blue (cf 0.7), not red"
    assert listed(client.call("consult", about="signs", typed="none"))[-1] == "none"
    assert "That is no answer" in client.call("consult", 422, typed=" ")["error"]


def test_back_and_change(api, every_type):
    client = api(every_type)
    saved = client.answer(*WHOLE[:3])["consultation"]
    assert client.call("consult", consultation=saved, back=True)["question"]["attribute"] == "size"
    assert client.call("consult", consultation=saved, about="lit")["question"]["text"] == "Is it lit?"
    changed = client.call("consult", consultation=saved, about="lit", answer=False)
    assert (listed(changed)[1::2], changed["question"]["attribute"]) == (["no", "small"], "signs")
    assert client.call("consult", consultation=saved, forget=3)["question"]["attribute"] == "colour"
    assert "no answer number 9" in client.call("consult", 422, consultation=saved, forget=9)["error"]
    assert "no answer to take back" in client.call("consult", 422, back=True)["error"]


def test_an_instance_takes_its_answers_with_it(api):
    client = api(ROOMS)
    step = client.answer("hall", False, False, "den", False, False, False)
    assert listed(step) == ["yes: hall", "no", "no", "yes: den", "no", "no", "no"]
    less = client.call("consult", consultation=step["consultation"], forget=1)
    assert (listed(less), less["question"]) == (["yes: den", "no", "no", "no"], None)
    results = client.call("results", consultation=less["consultation"])
    assert ([each["of"] for each in results["conclusions"]], results["remarks"]) == ([["radiator-2"]], [])
    assert client.call("consult", consultation=step["consultation"], forget=7)["question"]["text"] == "Another room?"


@pytest.mark.parametrize("name", ['a "b" \\ c', "two\nlines\r\t", "not", "12", "<b>{x}</b> # y", "Zoë 猫"])
def test_an_answer_about_any_name_can_be_changed(api, every_type, name):
    client = api(every_type)
    step = client.answer(*WHOLE, name, 3)
    subject = step["answers"][-1]["subject"]
    changed = client.call("consult", consultation=step["consultation"], about=subject, answer=4)
    assert listed(changed)[-2:] == [f"yes: {name}", "4"]


def test_files_pass_between_python_and_the_web(api, every_type, tmp_path):
    client, path = api(every_type), tmp_path / "case.json"
    consultation = every_type.consult()
    consultation.supply_today()
    for answer in WHOLE:
        consultation.answer(answer)
    consultation.save(path)
    assert client.answer(*WHOLE)["consultation"] == json.loads(path.read_text())
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        step = client.post("/api/consult", content=path.read_text().encode(encoding)).json()
        assert step["question"]["text"] == "Have you a pet?"
    dropped = (
        api('title "Every type"\nattribute lit: yes/no\n')
        .post("/api/results", content=path.read_bytes())
        .json()["dropped"]
    )
    assert "pressure = 2.5: the knowledge base has no such attribute" in dropped


def test_a_move_names_its_question(api, every_type):
    client = api(every_type)
    first = client.call("consult")
    second = client.call("consult", consultation=first["consultation"], question=first["question"], answer=True)
    case = {"consultation": second["consultation"]}
    assert client.call("consult", 409, **case, question=first["question"], answer=None)["code"] == "question"
    client.call("consult", 409, **case, question=second["question"] | {"unit": "kg"}, answer=None)
    client.call("consult", 409, **case, question={"text": "Is it lit?"}, forget=1)  # the date is the first
    assert len(client.call("consult", **case, question={"text": "Is it lit?"}, forget=2)["answers"]) == 1


def test_a_fact_is_added_only_about_an_instance_that_there_is(api, every_type):
    client = api(every_type)
    assert "age" not in [each["attribute"] for each in client.call("inputs")["inputs"]]
    refusal = client.call("consult", 422, tell="pet(Rex)", about="age(Tom)", answer=3)
    assert refusal["error"] == "there is no pet Tom. Choose Rex."


def test_actions_fire_once(api):
    client = api('attribute hot: yes/no ask "Hot?"\ngoal hot\naction warn: when hot do say "Mind it"\n')
    step = client.answer(True)
    assert step["said"] == client.call("consult", consultation=step["consultation"])["said"] == ["Mind it"]
    assert client.call("results", tell="hot")["said"] == ["Mind it"]
    assert client.call("results", tell="hot", run=False)["said"] == []


def test_a_deep_proof_unfolds_to_its_end(api):
    client = api("attribute p0: yes/no\n" + "".join(f"rule r{n}: if p{n} then p{n + 1}\n" for n in range(25)))
    branch, unfolded = {"below": client.call("how", tell="p0", subject="p25")["outline"]}, []
    while "below" in branch or "unfold" in branch:
        if "unfold" in branch:
            unfolded.append(branch["text"])
            branch = {"below": client.call("how", tell="p0", subject="p25", unfold=branch["unfold"])["outline"]}
        branch = branch["below"][0]
    assert (unfolded, branch["text"]) == (["p15", "p5"], "p0: given")
    assert len(client.call("how", tell="p0", table=True)["beliefs"]) == 26


def test_plots_hold_the_published_figures(api):
    """Russell and Norvig's umbrella world."""
    client = api(educe.load(BASES[-1].with_name("umbrella.kb")))
    plots = client.call("plots", facts={"umbrella": [True, True]})["plots"]
    smoothed, filtered = ([y for _, y in each["points"]] for each in plots[0]["panels"][0]["series"][:2])
    assert plots[0]["used"]
    assert filtered == pytest.approx([0.818, 0.883], abs=5e-4)
    assert smoothed == pytest.approx([0.883, 0.883], abs=5e-4)


def test_an_outline_follows_the_rules_down(api):
    client = api("attribute a: yes/no\nrule low: if a then b\nrule high: if b then c\n")
    (top,) = client.call("why-not", tell="not a", subject="c")["outline"]
    assert top["below"][0]["text"].startswith("rule high needs")
    assert top["below"][0]["below"][-1]["text"].startswith("rule low needs")


def _any_answer(question, chance):
    kind, choices = question["type"], question["choices"]
    if kind == "entity":
        return chance.random() < 0.3
    if kind == "any of":
        return chance.sample(choices, 1)
    values = choices or {"date": ["1980-02-03"], "text": ["some text"]}.get(kind)
    values = values or [round(chance.uniform(*question["limits"] or (0, 10)))]
    return chance.choices([*values, None], k=4) if kind == "series" else chance.choice([*values * 4, None])


@pytest.mark.parametrize("path", BASES, ids=lambda path: path.stem)
def test_a_stateless_interview_is_the_same_as_one_in_memory(api, path):
    kb, chance = educe.load(path), random.Random(1)
    client, twin = api(kb), kb.consult()
    twin.supply_today()
    step = client.call("consult")
    while question := step["question"]:
        assert question["text"] == twin.question().text
        twin.answer(answer := _any_answer(question, chance))
        twin.question()
        twin.run()
        assert client.call("why", consultation=step["consultation"])["outline"]
        step = client.call("consult", consultation=step["consultation"], answer=answer)
    assert twin.question() is None
    twin.run()
    saved = step["consultation"]
    results = client.call("results", consultation=saved)
    assert [each["text"] for each in results["conclusions"]] == [each.text for each in twin.conclusions()]
    for each in results["conclusions"][:5]:
        assert client.call("how", consultation=saved, subject=each["statement"])["cf"] == pytest.approx(each["cf"])
    for each in results["alternatives"]["items"][-5:]:
        assert not client.call("why-not", consultation=saved, subject=each["statement"])["believed"]
    plots = client.call("plots", consultation=saved)["plots"]
    assert sorted(plot["subject"] for plot in plots) == sorted(results["plots"])
    assert str(path.parent) not in json.dumps([step, results, plots, client.call("how", consultation=saved)])


def test_a_deep_proof_is_worked_out_only_as_far_as_it_is_unfolded(api, monkeypatch):
    from educe.explain.proofs import Prover

    steps = ", ".join(f"step({n})" for n in range(1, 2001))
    client = api(f"fact total(0) = 0, {steps}\nrule r: if step(?n) then total(?n) = total(?n - 1) + 1 goal total(2000)")
    proved, prove = [], Prover._belief
    monkeypatch.setattr(Prover, "_belief", lambda *arguments: proved.append(arguments[1]) or prove(*arguments))
    assert "total(1981) = 1981" in str(client.call("how", subject="total(2000)", unfold="total(1990) = 1990"))
    assert len(proved) < 50
    client.call("how", 422, subject="total(5)", unfold="total(1990) = 1990")
