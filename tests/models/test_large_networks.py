"""Networks whose junction trees are past the limit."""

from itertools import combinations

import numpy as np
import pytest
from pytest import approx

import educe
from educe.importers.network_writer import to_text
from educe.models import marginals
from educe.models.inference import Inference
from educe.models.network import Network
from sample_networks import binary, enumerated, marginal, random_evidence, random_network


@pytest.mark.parametrize("seed", range(30))
def test_without_a_tree_the_answers_are_those_of_the_joint_distribution(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, zeros=0.1)
    evidence, target = random_evidence(rng, network), network.nodes[seed % 8].name
    if not (joint := enumerated(network, evidence)).any():
        return
    bits = Inference(network).information(target, network.index, evidence)
    monkeypatch.setattr(Inference, "_has_tree", False)
    monkeypatch.setattr(marginals, "_PART", 10)
    monkeypatch.setattr(marginals, "_OVERHEAD", 1)
    inference = Inference(network)
    for name, posterior in inference.posteriors(evidence).items():
        assert list(posterior.values()) == approx(marginal(network, joint, [name]))
    assert inference.likelihood(evidence) == approx(joint.sum())
    assert inference.information(target, network.index, evidence) == approx(bits, abs=1e-9)


@pytest.fixture(scope="module")
def kb():
    """Every two of 26 causes share an effect, so one clique holds them all."""
    causes = [binary(f"c{n}", [], 0.5) for n in range(26)]
    table = [[0.9, 0.6], [0.6, 0.1]]
    effects = [binary(f"e{a}-{b}", [f"c{a}", f"c{b}"], table) for a, b in combinations(range(26), 2)]
    text = to_text(Network([*causes, *effects]), "net", "net.bif")
    return educe.loads(f"{text}\ndefine p = probability(net.c0)\ngoal p")


def test_only_the_query_that_is_too_large_is_refused(kb):
    consultation = kb.consult({"e0-1": True})
    assert consultation.value("p") == approx(1.5 / 2.2)
    assert consultation.posteriors("net")["e2-3"]["yes"] == approx(0.55)
    assert consultation.plot("net.c0").nodes[0].posterior[0] == approx(1.5 / 2.2)
    assert consultation.question().attribute == "c0"
    everything = {f"e{a}-{b}": True for a, b in combinations(range(26), 2)}
    with pytest.raises(educe.Error, match="too large for exact inference"):
        kb.consult(everything).posteriors("net")
    assert kb.consult(everything).value("p") is None
    assert "too large to work out" in str(kb.consult(everything).why())


def test_a_batch_answers_each_row_that_it_can(kb):
    names = [f"e{a}-{b}" for a, b in combinations(range(26), 2)]
    assert list(kb.batch({"e0-1": [True, False]}, ["p"])["p"]) == approx([1.5 / 2.2, 0.5 / 1.8])
    columns = {name: [name == "e0-1" or None, name == "e2-3" or None] for name in names}
    assert list(kb.batch(columns, ["p"])["p"]) == approx([1.5 / 2.2, 0.5])
    found = kb.batch({name: [*column, True] for name, column in columns.items()}, ["p"])["p"]
    assert list(found) == approx([1.5 / 2.2, 0.5, None])
