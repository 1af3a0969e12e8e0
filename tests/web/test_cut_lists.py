"""The server says so whenever it sends only part of a list."""

import pytest


def tied(ties):
    rules = (f"rule a{i}: if x unless q{i} then p{i} rule b{i}: if x unless p{i} then q{i}\n" for i in range(ties))
    return "attribute x: yes/no goal p0\n" + "".join(rules)


@pytest.mark.parametrize(("ties", "sent", "cut"), [(4, 16, False), (5, 20, True)])
def test_extensions(api, ties, sent, cut):
    found = api(tied(ties)).call("results", tell="x")["extensions"]
    assert (len(found["sets"]), found["cut"]) == (sent, cut)


@pytest.mark.parametrize(("values", "cut"), [(200, False), (201, True)])
def test_alternatives(api, values, cut):
    text = f"attribute x: yes/no attribute y: yes/no attribute g: one of {', '.join(f'v{i}' for i in range(values))}\n"
    text += "".join(f"rule r{i}: if x and y then g is v{i}\n" for i in range(values))
    found = api(text + "goal g").call("results", tell="x, not y")["alternatives"]
    assert (len(found["items"]), found["cut"]) == (200, cut)


@pytest.mark.parametrize(("numbers", "cut"), [(24, False), (25, True)])
def test_plots(api, numbers, cut):
    text = "".join(f"attribute n{i}: number 0..9 term low triangle(0, 1, 5) fact n{i} = 2\n" for i in range(numbers))
    found = api(text + "goal g rule r: if n0 is low then g").call("plots")
    assert (len(found["plots"]), found["cut"]) == (24, cut)


@pytest.mark.parametrize(("causes", "cut"), [(20, False), (21, True)])
def test_covers(api, causes, cut):
    text = "attribute x: yes/no\n" + "".join(f"cause c{i} prior 0.1 explains x 0.5\n" for i in range(causes))
    results = api(text + "goal causes").call("results", tell="x", show=["covers()"])
    assert (results["shown"]["covers()"][-1] == ["... and more"]) == cut
    assert results["explanation"]["covers"]["cut"] == cut


@pytest.mark.parametrize(("ties", "sent", "cut"), [(5, 32, False), (9, 500, True)])
def test_more_extensions_are_sent_on_request(api, ties, sent, cut):
    client = api(tied(ties))
    assert client.call("results", tell="x")["extensions"]["more"]
    found = client.call("results", tell="x", whole=True)["extensions"]
    assert (len(found["sets"]), found["cut"], found["more"]) == (sent, cut, False)


def test_a_cut_list_of_covers_says_what_the_rest_hold(api):
    text = "attribute x: yes/no\n" + "".join(f"cause c{i} prior 0.0001 explains x 0.5\n" for i in range(30))
    outline = api(text + "goal causes").call("results", tell="x", plain=True)["explanation"]["outline"]
    # Ten of thirty equal causes are left out, and pairs add about a tenth of one percent.
    assert "Only the 20 likeliest" in outline[-1]["text"] and "at most 34%" in outline[-1]["text"]
