"""Bad requests, other sites, and the limits."""

import copy
import json
import multiprocessing
import os
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import educe
from educe.web import application
from educe.web.calls import CALLS
from educe.web.worker import respond

SLOW = "attribute n(x): yes/no\ngoal n\n"
ENDLESS = {
    "facts": {"n": list(range(300))},
    "show": ["count(?a where n(?a) and n(?b) and n(?c) and n(?d) and ?a + ?b + ?c + ?d < 0)"],
}
ODD = [None, True, -1, 0, 1.5, 1e300, 10**40, "", "x", "lit", "\0", "not (", [], [[]], [None], ["a", 1], {}, {"a": {}}]
ODD += [{"date": "2020-01-01"}, {"date": 1}, [[1, 2], [3]], [{"a": 1}], {"red": "x"}, {"lit": [1]}]


@pytest.mark.parametrize(
    "body, cause",
    [
        (b"{", "line 1, column 2"),
        (b"[]", "must be a JSON object"),
        (b'{"tell": "\xff"}', "UTF-8"),
        (b'{"cf": NaN}', "finite"),
        (b'{"answer": -1e999}', "finite"),
        (b'{"answer": 1' + b"0" * 400 + b"}", "finite"),
        (b'{"answer": 1' + b"0" * 9000 + b"}", "too many digits"),
        (b'{"answer": ' + b"[" * 20 + b"]" * 20 + b"}", "deeper"),
        (b"[" * 200_000, "deeper"),
        (b'{"answer": "\\ud800"}', "surrogate"),
        (b'{"facts": {"\\udc00": 1}}', "surrogate"),
        (b'{"back": 1}', "back must be true or false"),
        (b'{"forget": true}', "forget must be a whole number"),
        (b'{"answer": true, "back": true}', "either answer or back"),
        (b'{"about": "lit", "back": true}', "either about or back"),
        (b'{"cf": 0.5}', "cf goes with"),
        (b'{"today": "soon"}', "must be a date"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_malformed_body_is_named(every_type, body, cause):
    status, reply = respond(every_type, "consult", body)
    assert status == 400
    assert cause in json.loads(reply)["error"]


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def test_no_body_is_a_fault(api, every_type):
    whole = [True, "red", "small", ["leak"], 2.5, "2020-02-03", "Acme", [70, None], "Rex", 3]
    saved, chance, statuses = api(every_type).answer(*whole)["consultation"], random.Random(1), set()
    names = [each.name for each in every_type.attributes()]
    for _ in range(1500):
        name = chance.choice(list(CALLS))
        body = {"consultation": copy.deepcopy(saved)}
        if chance.random() < 0.5:
            holder, key = chance.choice(list(_places(body)))
            holder[key] = chance.choice(ODD)
        else:
            body[chance.choice([*CALLS[name][1], "tell"])] = chance.choice(ODD)
            body |= chance.choice([{}, {"facts": {chance.choice(names): chance.choice(ODD)}}])
        status, _ = respond(every_type, name, json.dumps(body).encode())
        assert status in (200, 400, 422), (name, body)
        statuses.add(status)
    assert statuses == {200, 400, 422}


def test_no_request_reads_a_file(api, every_type, tmp_path):
    client, secret = api(every_type), tmp_path / "secret.csv"
    secret.write_text("heat\n7357\n")
    for fields in (
        {"about": "heat", "typed": f"from {secret}"},
        {"about": "heat", "answer": str(secret)},
        {"tell": f'heat from "{secret}"'},
        {"tell": f'lit\nfact from "{secret}"'},
        {"about": f'lit include "{secret}"'},
    ):
        assert client.call("consult", 422, **fields)["code"] == "invalid"
    assert client.call("consult", 400, consultation=str(secret))["code"] == "malformed"
    for path in ("/static/..%2Fapp.py", "/static/index.html", "/static/", f"/static/{secret}"):
        assert client.get(path).json()["code"] == "path"


def test_hosts(api, every_type):
    client = api(every_type, hosts=["Advice.Example.org:443", "bücher.example"])
    for host in ("localhost:8000", "127.0.0.1", "[::1]:80", "advice.example.org.", "xn--bcher-kva.example"):
        assert client.get("/", headers={"host": host}).status_code == 200
    for host in ("other.example", "localhost.other.example", "localhost@other.example", "localhost:x", ""):
        assert client.get("/", headers={"host": host}).json()["code"] == "host"
    assert api(every_type, hosts=["*"]).get("/", headers={"host": "other.example"}).status_code == 200
    with pytest.raises(educe.Error, match="not a host name"):
        application(every_type, hosts=["https://advice.example.org/"])


def test_another_site_may_not_post(api, every_type):
    client = api(every_type)
    for headers in ({"origin": "http://other.example"}, {"origin": "null"}, {"sec-fetch-site": "same-site"}):
        assert client.post("/api/consult", headers=headers).status_code == 403
    assert client.post("/api/consult", headers={"origin": "http://localhost"}).status_code == 200


def test_every_response_is_private(api, every_type):
    client = api(every_type)
    responses = [*map(client.get, ["/", "/static/main.js", "/api", "/api/how", "/x"]), client.post("/api/consult")]
    assert [each.status_code for each in responses] == [200, 200, 200, 405, 404, 200]
    for response in responses:
        assert response.headers["cache-control"] == "no-store"
        assert "default-src 'none'" in response.headers["content-security-policy"]


def test_sizes(api, every_type):
    client = api(every_type)
    assert client.post("/api/consult", content=b" " * 2**20).status_code == 200
    assert client.post("/api/consult", content=b" " * (2**20 + 1)).status_code == 413
    assert client.post("/api/consult", content=iter([b" " * 2**19] * 3)).status_code == 413
    assert client.call("how", 422, subject="lit or " * 2000 + "lit")["code"] == "limit"
    assert "outgrow" in client.call("consult", 422, facts={"maker": "x" * (2**20 - 100)})["error"]


def test_slow_work_is_killed_and_holds_no_one_up(api):
    client = api(SLOW, workers=1, seconds=4)
    (worker,) = multiprocessing.active_children()
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(client.call, "results", 422, **ENDLESS)
        time.sleep(0.3)
        assert client.call("consult", facts={"n": [1]})["answers"]
        assert not slow.done()
        assert slow.result() == {"error": "this takes longer than the limit of 4 seconds", "code": "limit"}
    assert not worker.is_alive()
    assert client.call("results")["conclusions"] == []


def test_a_worker_that_takes_too_much_memory_is_killed(api, monkeypatch):
    monkeypatch.setenv("EDUCE_MAX_MEGABYTES", "20")
    client = api(
        "attribute n(thing): yes/no\nrule r: if n(?a) and n(?b) and n(?c) then trio(?a, ?b, ?c)", workers=1, seconds=60
    )
    (worker,) = multiprocessing.active_children()
    refusal = client.call("results", 422, facts={"n": list(range(150))})
    assert refusal == {"error": "this needs more memory than the limit of 20 MB", "code": "limit"}
    assert not worker.is_alive()
    assert len(client.call("results", facts={"n": [1, 2]})["conclusions"]) == 8
    assert client.get("/api").json()["limits"]["megabytes"] == 20


def test_host_functions_run_in_a_worker_that_is_replaced_if_it_dies(api):
    client = api(educe.loads("function pid(): number\n", functions={"pid": os.getpid}), workers=1, trust_clients=True)
    (worker,) = multiprocessing.active_children()
    assert client.call("results", show=["pid()"])["shown"] == {"pid()": worker.pid}
    worker.kill()
    worker.join()
    assert client.call("results", show=["pid()"])["shown"]["pid()"] not in (worker.pid, os.getpid())


def test_a_function_that_does_not_pickle_needs_threads(api):
    kb = educe.loads("function twice(number): number\n", functions={"twice": lambda x: 2 * x})
    with pytest.raises(educe.Error, match="workers=0"):
        application(kb)
    assert api(kb, workers=0, trust_clients=True).call("results", show=["twice(4)"])["shown"] == {"twice(4)": 8}


def test_a_missing_extra_is_named(every_type, monkeypatch):
    monkeypatch.setitem(sys.modules, "starlette", None)
    with pytest.raises(educe.Error, match=r'pip install "\.\[web\]"'):
        application(every_type)
