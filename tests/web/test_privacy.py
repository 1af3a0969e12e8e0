"""What `fact from` loaded is kept from a client, by every call."""

import json

import pytest

import educe

ROWS = "person,salary,team\nZelda,51317,Kestrel\nYorick,93481,Osprey\n"
SECRETS = ("zelda", "yorick", "51317", "93481", "kestrel", "osprey", "72399")  # the last is the mean
DECLARED = """
attribute salary(person): number
attribute team(person): text
attribute mine: number ask "Your salary?"
attribute keen: yes/no ask "Keen?"
fact from "staff.csv"
"""
MEAN = "rule r: if mine < mean(salary(?p) where known salary(?p)) then low"
RULES = {
    "an aggregate": MEAN,
    "a join": "rule r: if salary(?p) > mine and team(?p) = ?t and keen then low",
    "a copy": """define top = max(salary(?p) where known salary(?p))
        define twice(?p) = 2 * salary(?p)
        rule s: if salary(?p) > 60000 then rich(?p)
        rule r: if mine < top and rich(?p) and twice(?p) > 0 then low""",
    "a default": """attribute retired(person): yes/no
        rule r: if salary(?p) > mine unless retired(?p) then low cf 0.5""",
    "an override": """rule r: if keen then low
        rule s overrides r: if salary(?p) < mine then not low""",
    "a never": f"{MEAN}\nnever salary(?p) > 90000",
    "a conflict": f"""{MEAN}
        rule a: if salary(?p) > 1 then paid(?p)
        rule b: if salary(?p) > 2 then not paid(?p)
        rule c: if known team(?p) then salary(?p) = 1""",
    "a clash": f"{MEAN}\nrule s: if salary(?p) > mine then not low",
    "a tie": """rule a: if salary(?p) > 1 unless hawk(?p) then dove(?p)
        rule b: if salary(?p) > 1 unless dove(?p) then hawk(?p)
        rule r: if dove(?p) and known mine then low""",
    "a failure": "rule r: if sqrt(mine - salary(?p)) > 1 then low",
    "an advice": f'{MEAN}\nadvice if salary(?p) > mine: "Someone earns {{salary(?p) * 0}} or more."',
    "a score": """score gap: 1 if mine < salary(zed), 2 if count(?p where salary(?p) > mine) > 0
        rule r: if gap > 1 then low""",
    "an entity": "entity person\nrule a: if known team(?p) then person(?p)\nrule r: if salary > mine then low",
    "an action": f"""{MEAN}
        attribute best: number
        function notify(text)
        action pay: when salary(?p) > mine and unknown raised(?p) do tell raised(?p), tell salary(?p) = salary(?p) + 0
        action copy: when salary(?p) > mine do tell best = salary(?p), call notify(team(?p)), say "Someone earns more."
        action slip: when salary(?p) > mine do tell best = sqrt(0 - salary(?p))
        """,
    "stand-ins": """attribute bonus(person): number default 0
        attribute extra(person): number
        attribute gone(person): yes/no closed
        define pay = sum(salary(?p) + bonus(?p) where known salary(?p) and not gone(?p))
        rule r: if mine < pay and mine > count(?p where known team(?p) and extra(?p) > 1) then low
        rule s: if known team(?p) and bonus(?p) < mine then low cf 0.5""",
    "a network": f"""{MEAN}
        attribute high: yes/no
        rule h: if salary(?p) > mine then high
        network odds: node high: yes 0.5, no 0.5""",
    "a plot": f"""attribute peak: number 0..100000 term big rising(0, 100000)
        define peak = max(salary(?p) where known salary(?p))
        {MEAN}""",
}
QUERIES = ["low", "not low", "advice", "mine", "salary", "salary(?p)", "salary(?p) > 0", "known team(?p)", "salry"]
QUERIES += [
    "top",
    "peak",
    "twice",
    "rich",
    "paid",
    "dove",
    "person",
    "retired",
    "gap",
    "best",
    "conflicts()",
    "extensions()",
]
QUERIES += ["max(salary(?p) where known salary(?p))", "low and mine < min(salary(?p) where known salary(?p))"]


@pytest.fixture
def staff(tmp_path):
    (tmp_path / "staff.csv").write_text(ROWS)
    return lambda rules, **functions: educe.loads(
        f"{DECLARED}goal low\n{rules}\n", folder=tmp_path, functions={"notify": int, **functions}
    )


def everything(client, mine, plain=False, subjects=QUERIES):
    """The text of each reply to each call that a client could make."""
    replies = [client.get("/api").text]

    def post(name, **fields):
        response = client.post(f"/api/{name}", json=fields | {"plain": plain})
        assert response.status_code in (200, 422), response.text
        replies.append(response.text)
        return response.json()

    step = post("consult")
    while step["question"]:
        post("why", consultation=step["consultation"])
        answer = {"number": mine, "yes/no": True}.get(step["question"]["type"], False)
        step = post("consult", consultation=step["consultation"], answer=answer)
    case = {"consultation": step["consultation"]}
    post("consult", **case, back=True)
    for name in ("results", "plots", "how", "inputs"):
        assert "error" not in post(name, **case)
    post("how", **case, table=True, whole=True)
    for subject in subjects:
        post("consult", **case, about=subject)
        post("results", **case, show=[subject])
        post("how", **case, subject=subject, table=True, whole=True)
        post("why-not", **case, subject=subject)
        post("how-to", **case, subject=subject)
        post("plots", **case, subject=subject)
    return "".join(replies).lower()


@pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
def test_no_reply_shows_a_row(api, staff, rules):
    kb = staff(rules)
    client = api(kb)
    guarded = everything(client, 40_000) + "".join(
        everything(client, *each, QUERIES[:4]) for each in [(40_000, True), (100_000, True), (100_000, False)]
    )
    assert [guarded[at - 150 : at + 50] for secret in SECRETS if (at := guarded.find(secret)) >= 0] == []
    assert "staff.csv" in guarded


def test_the_owner_may_open_it(api, staff):
    client = api(staff(MEAN), trust_clients=True)
    shown = everything(client, 40_000)
    assert [secret for secret in SECRETS if secret not in shown] == []
    assert client.call("results", tell="salary(zelda) = 1", show=["salary(zelda)"])["shown"] == {"salary(zelda)": 1}


def test_results_rest_on_it_and_a_proof_names_only_the_file(api, staff):
    client = api(staff("rule r: if keen and salary(?p) > mine then low cf 0.5"))
    case = {"facts": {"mine": 40_000, "keen": True}}
    assert client.call("results", **case)["conclusions"][0]["cf"] == 0.75  # two rows, each for 0.5
    (found,) = client.call("how", **case, table=True)["beliefs"]["low"]["justifications"]
    assert (found["bindings"], found["contribution"]) == ({}, 0.75)
    keen, rest = found["premise"]["parts"]
    assert (keen["text"], rest["text"]) == ("keen", "facts in staff.csv, which are not shown")
    assert [part["text"] for part in rest["parts"]] == ["mine = 40000"]
    assert "needs that keen" in json.dumps(client.call("why-not", facts={"mine": 1}, subject="low")["outline"])


def test_no_call_changes_a_row(api, staff):
    kb = staff(MEAN)
    client, changed, retracted, begun = api(kb), kb.consult({"salary(zelda)": 1}), kb.consult(), kb.consult()
    retracted.retract("salary", of="zelda")
    begun.question()
    begun.tell("salary", 1, of="zelda")
    begun.tell("salary", 51317, of="zelda")
    for fields in [
        {"facts": {"salary(zelda)": 51317}},  # a right guess is refused like any other
        {"facts": {"salary": [["newcomer", 1]]}},
        {"facts": {"salary": {"zelda": 1}}},
        {"tell": "mine = 1, unknown salary(zelda)"},
        {"about": "salary(zelda)"},
        {"about": "salary(zelda)", "answer": 1},
        *({"consultation": each.to_dict()} for each in (changed, retracted, begun)),
    ]:
        assert "salary comes from staff.csv" in client.call("consult", 422, **fields)["error"]


def test_a_client_may_answer_where_the_file_is_silent(api, tmp_path):
    (tmp_path / "ages.csv").write_text("person,age\nZelda,61\n")
    text = 'attribute age(person): number ask "Age?"\nfact from "ages.csv"\nrule r: if age(me) < age(zelda) then young'
    client = api(educe.loads(text, folder=tmp_path))
    assert client.call("results", consultation=client.answer(30)["consultation"])["conclusions"][0]["text"] == "young"
    client.call("consult", 422, facts={"age(zelda)": 1})


def test_a_loaded_series_and_its_model_are_not_plotted(api, tmp_path):
    (tmp_path / "track.csv").write_text("position\n1\n2\n")
    kb = educe.loads(
        """attribute position: series of number
        fact position from "track.csv"
        kalman cart: state place start [0] noise [[100]] move [[1]] noise [[1]] emit [[1]] noise 1 observe position""",
        folder=tmp_path,
    )
    client, trusted = api(kb), api(kb, trust_clients=True)
    assert (trusted.call("results")["plots"], client.call("results")["plots"]) == (["cart"], [])
    client.call("results", 422, show=["mean(cart.place)"])
    for subject in ("cart", "Cart.place", "position"):
        assert "track.csv, which are not shown" in client.call("plots", 422, subject=subject)["error"]


def test_a_saved_file_cannot_speak_for_an_evidence_source(api, staff):
    rules = "evidence cleared(number): yes/no\nrule r: if cleared(mine) then low"
    forged = staff(rules, cleared=lambda _: True).consult({"mine": 5}).to_dict()
    kb = staff(rules, cleared=lambda _: False)
    assert api(kb).call("results", consultation=forged)["conclusions"] == []
    assert api(kb, trust_clients=True).call("results", consultation=forged)["conclusions"] != []


def test_a_query_calls_no_function(api, staff):
    calls = []
    kb = staff(
        "function rate(number): number\nrule r: if rate(mine) > 1 then low",
        rate=lambda amount: calls.append(amount) or 2,
    )
    client = api(kb)
    for name, fields in [
        ("results", {"show": ["1 + rate(7)"]}),
        *((name, {"subject": "rate(7) > 1"}) for name in ("how", "why-not", "how-to", "plots")),
        ("why-not", {"subject": "count(explanations(rate(7) > 1)) > 0"}),
    ]:
        client.call(name, 422, **fields)
    assert client.call("how", facts={"mine": 3}, subject="low")["cf"] == 1
    assert calls == [3]


def rows_in(reply):
    return [secret for secret in SECRETS if secret in json.dumps(reply).lower()]


def test_matches_that_wait_before_the_first_question_name_no_row(api, staff):
    acting = 'rule s: if salary(?p) > mine then rich(?p)\naction a: when rich(?p) do say "More."'
    client = api(staff(f"{MEAN}\n{acting}"))
    step = client.call("consult", facts={"mine": 5})
    assert (rows_in(step), step["said"]) == ([], ["More."] * 2)
    assert client.call("consult", consultation=step["consultation"])["said"] == ["More."] * 2


@pytest.mark.parametrize(
    "reply",
    [
        {"question": "value", "attribute": "salary", "of": ["zelda"]},
        {"question": "another", "attribute": "person", "of": [], "instance": "zelda"},
    ],
)
def test_a_saved_interview_cannot_list_a_row_as_an_answer(api, staff, reply):
    client = api(staff(f'entity person ask "Another?"\n{MEAN}'))
    saved = client.answer(5)["consultation"]
    step = client.call("consult", consultation=saved | {"interview": [*saved["interview"], reply]})
    assert (rows_in(step), len(step["answers"])) == ([], 1)


def test_a_denial_does_not_join_what_an_action_copied(api, staff):
    copying = 'attribute top: number ask "Top?"\naction a: when known mine do tell top = salary(yorick)'
    client = api(staff(f"{MEAN}\n{copying}"))
    step = client.call("consult", consultation=client.answer(5)["consultation"], tell="top is not 3")
    assert (rows_in(step), step["answers"][0]["answer"]) == ([], "not 3")


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("asked", [True, False])
def test_a_file_that_was_saved_elsewhere_opens_with_the_work_of_its_actions(api, staff, version, asked):
    calls = []
    kb = staff(
        f"""{MEAN}
        function notify(text)
        goal n, keen
        fact n = 0
        action a: when salary(?p) > mine and unknown seen(?p) do tell n = n + 1, tell seen(?p), call notify("x")""",
        notify=calls.append,
    )
    c = kb.consult({} if asked else {"mine": 5})
    if asked:
        c.question()
        c.answer(5)
    c.run()
    c.question()
    saved = c.to_dict()
    if version == 1:
        saved = {key: value for key, value in saved.items() if key not in ("history", "adviser")} | {"version": 1}
    client = api(kb)
    step = client.call("consult", consultation=saved, answer=True)
    results = client.call("results", consultation=step["consultation"], show=["n"])
    assert (results["shown"], step["dropped"], step["notices"], calls) == ({"n": 2}, [], [], ["x", "x"])
