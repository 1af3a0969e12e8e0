import itertools
import math
import pickle

import numpy as np
import pytest
from pytest import approx

from educe.errors import LimitError
from educe.models.decisions import Decisions, Undecided
from educe.models.factors import Impossible
from educe.models.network import ModelError, Network, Node
from educe.models.separation import connected
from educe.models.utility import Exponential, Logarithmic
from sample_networks import YES_NO, binary, random_evidence, random_network, random_rows, rolled_back, to_agrum

OIL = Node("oil", "chance", ("dry", "wet", "soaking"), (), [0.5, 0.3, 0.2])
SURVEY = np.array([[0.6, 0.3, 0.1], [0.3, 0.4, 0.3], [0.1, 0.4, 0.5]])
PROFIT = Node("profit", "utility", (), ("drill", "oil"), [[-70, 50, 200], [0, 0, 0]])


def wildcatter():
    """Raiffa's problem, in which a survey costs 10."""
    table = [np.column_stack([SURVEY, np.zeros(3)]), [[0, 0, 0, 1]] * 3]
    survey = Node("survey", "chance", ("flat", "open", "domed", "none"), ("test", "oil"), table)
    decisions = [Node("test", "decision", YES_NO), Node("drill", "decision", YES_NO, ("survey",))]
    return Decisions(Network([OIL, survey, *decisions, PROFIT, Node("fee", "utility", (), ("test",), [-10, 0])]))


def test_one_decision():
    survey = Node("survey", "chance", ("flat", "open", "domed"), ("oil",), SURVEY)
    well = Decisions(Network([OIL, survey, Node("drill", "decision", YES_NO), PROFIT]))
    assert well.expected_utilities("drill") == approx({"yes": 20, "no": 0})
    assert (well.information_value("survey"), well.information_value("oil")) == approx((12.5, 35))
    assert well.expected_utilities("drill", {"survey": "flat"})["yes"] == approx(-12.5 / 0.41)
    assert (well.best("drill"), well.best("drill", {"survey": "flat"})) == ("yes", "no")
    assert well.information_value("survey", {"survey": "flat"}) == 0


def test_decisions_in_sequence():
    well = pickle.loads(pickle.dumps(wildcatter()))
    assert well.expected_utilities("test") == approx({"yes": 22.5, "no": 20})
    policy = well.policies({"test": "yes"})["drill"]
    assert list(policy.rows())[:3] == [(("flat",), "no"), (("open",), "yes"), (("domed",), "yes")]
    assert well.inference().posterior("drill")["yes"] == approx(0.59)
    assert well.inference({"test": "no"}).posterior("survey", {"test": "no"})["none"] == 1
    assert well.lottery("test", "yes").values.tolist() == [-80, -10, 40, 190]
    assert well.lottery("test", "yes").probabilities == approx([0.2, 0.41, 0.21, 0.18])


def test_a_later_decision_is_judged_on_what_is_known_now():
    well = wildcatter()
    assert well.pending("drill") == ["test", "survey"]
    assert well.expected_utilities("drill") == approx({"yes": 20, "no": 0})
    seen = {"test": "yes", "survey": "domed"}
    assert well.pending("drill", seen) == []
    assert well.expected_utilities("drill", seen) == approx({"yes": 77.5, "no": -10})
    assert well.expected_utilities("test", seen) == approx({"yes": 22.5, "no": 20})


def test_what_bears_on_a_utility():
    assert connected(wildcatter().network, ["profit"], ["test"]) == ["oil", "survey", "drill", "profit"]


def test_evidence_that_cannot_be_had():
    for decision in "test", "drill":
        with pytest.raises(Undecided, match="survey depends on the decision test"):
            wildcatter().best(decision, {"survey": "flat"})
    with pytest.raises(Impossible, match="impossible: test is no and survey is flat$"):
        wildcatter().best("drill", {"oil": "wet", "test": "no", "survey": "flat"})
    with pytest.raises(ModelError, match="must be one act"):
        wildcatter().expected_utility({"test": [1, 0.5]})
    with pytest.raises(ModelError, match="not a decision"):
        wildcatter().best("oil")


def test_a_tie_at_zero_survives_rounding():
    tickets = tuple("abc")
    prize = Node("prize", "utility", (), ("buy", "winner"), np.eye(3) * 0.3 - 0.1)
    winner = Node("winner", "chance", tickets, (), [1 / 3] * 3)
    raffle = Decisions(Network([winner, Node("buy", "decision", tickets), prize]))
    assert raffle.best("buy") is None
    assert raffle.information_value("winner") == approx(0.2)


@pytest.mark.parametrize("tabulated", [0, 100_000])
@pytest.mark.parametrize("seed", range(150))
def test_random_diagrams_agree_with_their_decision_trees(seed, tabulated, monkeypatch):
    monkeypatch.setattr("educe.models.outcomes._MOST", tabulated)
    rng = np.random.default_rng(seed)
    network = random_network(rng, 7, decisions=1 + seed % 3, utilities=3, fewest=1 + (seed % 5 > 0))
    curve, utility = (Logarithmic(1000), lambda x: np.log(1000 + x)) if seed % 2 else (None, lambda x: x)
    decisions = Decisions(network, curve)
    made = {name: network[name].states[-1] for name in network.decisions if rng.random() < 0.3}
    waiting = [name for name in network.decisions if name not in made]
    free = [node.name for node in network.nodes if node.kind == "chance" and not follows(network, node, waiting)]
    evidence = made | random_evidence(rng, network, 2, free)
    value = rolled_back(network, evidence, utility)
    if value is None:
        with pytest.raises(Impossible):
            decisions.expected_utility(evidence)
        return
    assert decisions.expected_utility(evidence) == approx(value, rel=1e-9)
    for name in waiting:
        for act, expected in decisions.expected_utilities(name, evidence).items():
            assert expected == approx(rolled_back(network, evidence | {name: act}, utility), rel=1e-9)
            lottery = decisions.lottery(name, act, evidence)
            assert utility(lottery.values) @ lottery.probabilities == approx(expected, rel=1e-9)
    for name in free:
        informed = rolled_back(network, evidence, utility, first=[name])
        gain = math.exp(informed) - math.exp(value) if curve else informed - value
        assert decisions.information_value(name, evidence) == approx(gain, abs=1e-6)
    for name in network.index.keys() - {node.name for node in network.nodes if node.kind == "utility"}:
        under_policies = decisions.inference(evidence).posterior(name, evidence)
        assert decisions.inference(evidence, [name]).posterior(name, evidence) == approx(under_policies)


@pytest.mark.parametrize("amount", [1e-290, 1.0, 1e300])
@pytest.mark.parametrize("chance", [1e-30, 1e-170])
def test_a_small_diagram_with_extreme_numbers(amount, chance):
    signs = [binary(name, ["ill"], [3 * chance, chance]) for name in "ab"]
    pay = Node("pay", "utility", (), ("treat", "ill"), [[amount, -amount], [0, 0]])
    decisions = Decisions(Network([binary("ill", [], 0.5), *signs, Node("treat", "decision", YES_NO), pay]))
    assert decisions.expected_utility({"a": "yes", "b": "yes"}) / amount == approx(0.9 - 0.1)


def follows(network, node, decisions):
    parents = node.parents if node.kind == "chance" else ()
    return node.name in decisions or any(follows(network, network[name], decisions) for name in parents)


@pytest.mark.parametrize("seed", range(30))
def test_random_diagrams_agree_with_agrum(seed):
    # pyAgrum 3.3 fails on some diagrams with loose ends, so the arcs are fixed here. Only the numbers are random.
    rng = np.random.default_rng(seed)
    arcs = {"a": "", "b": "a", "c": "ab", "X": "c", "d": "Xb", "Y": "cXd", "e": "Yb", "1": "ea", "2": "Xb", "3": "XY"}
    sizes = {name: rng.integers(2, 5) for name in arcs}
    nodes = []
    for name, parents in arcs.items():
        shape, states = [sizes[each] for each in parents], tuple("pqrs"[: sizes[name]])
        if name.isdigit():
            nodes.append(Node(f"u{name}", "utility", (), tuple(parents), rng.normal(0, 50, shape)))
        elif name.isupper():
            nodes.append(Node(name, "decision", states, tuple(parents)))
        else:
            nodes.append(Node(name, "chance", states, tuple(parents), random_rows(rng, (*shape, sizes[name]), 0)))
    network = Network(nodes)
    twin = to_agrum(network)
    peer = pytest.importorskip("pyagrum.influence_diagram").ShaferShenoyLIMIDInference(twin)
    peer.makeInference()
    assert Decisions(network).expected_utility() == approx(peer.MEU()["mean"])


def test_the_sure_million():
    prize = Node("prize", "utility", (), ("choice", "heads"), [[1e6, 1e6], [3e6, 0]])
    network = Network([binary("heads", [], 0.5), Node("choice", "decision", ("sure", "gamble")), prize])
    averse = Decisions(network, Logarithmic(wealth=500_000))
    assert averse.valuation("choice", "gamble")[1:] == approx((1_500_000, 822_876, 677_124), abs=0.5)
    assert averse.valuation("choice", "sure") == (approx(math.log(1.5e6)), 1e6, 1e6, 0)
    assert (averse.best("choice"), Decisions(network).best("choice")) == ("sure", "gamble")
    assert Decisions(network).valuation("choice", "gamble") == approx((1.5e6, 1.5e6, 1.5e6, 0))
    with pytest.raises(ModelError, match="no value at a payoff of 0"):
        Decisions(network, Logarithmic())


def test_payoffs_far_above_the_risk_tolerance_still_differ():
    network = Network([Node("take", "decision", YES_NO), Node("pay", "utility", (), ("take",), [900, 1000])])
    assert Decisions(network, Exponential(10)).best("take") == "no"


def test_dominance():
    sites = ("good", "likely", "poor", "cheap")
    noise = Node("noise", "utility", (), ("site", "loud"), [[1, 0], [5, 2], [5, 2], [9, 9]], weight=-2)
    cost = Node("cost", "utility", (), ("site",), [3, 4, 4, 1], weight=-1)
    nodes = [Node("site", "decision", sites), binary("loud", ["site"], [0.5, 0.2, 0.6, 0.5]), noise, cost]
    decisions = Decisions(Network(nodes))
    expected = {("good", "likely"): "strict", ("good", "poor"): "strict", ("likely", "poor"): "stochastic"}
    assert decisions.dominance("site") == expected
    assert decisions.dominance("site", total=True) == expected | {(site, "cheap"): "strict" for site in sites[:3]}


def test_thousands_of_findings_do_not_underflow():
    features = [binary(f"f{i}", ["ill"], [0.9, 0.1]) for i in range(2001)]
    gain = Node("gain", "utility", (), ("treat", "ill"), [[10, -10], [0, 0]])
    decisions = Decisions(Network([binary("ill", [], 0.5), *features, Node("treat", "decision", YES_NO), gain]))
    assert decisions.expected_utility({f"f{i}": YES_NO[i <= 999] for i in range(2001)}) == approx(8)


def test_a_policy_too_large_is_refused():
    features = [binary(f"f{i}", ["ill"], [0.9, 0.1]) for i in range(30)]
    treat = Node("treat", "decision", YES_NO, tuple(each.name for each in features))
    gain = Node("gain", "utility", (), ("treat", "ill"), [[10, -10], [0, 0]])
    decisions = Decisions(Network([binary("ill", [], 0.5), *features, treat, gain]))
    for query in decisions.check_size, decisions.expected_utility:
        with pytest.raises(LimitError):
            query()
    assert decisions.best("treat", dict(zip(treat.parents, itertools.repeat("yes")))) == "yes"
