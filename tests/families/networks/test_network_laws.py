"""Laws 1 and 2 for networks, through a knowledge base, against pyAgrum and enumeration."""

import numpy as np
import pytest
from pytest import approx

from families.networks.network_texts import consult, interview, written
from sample_networks import (
    enumerated,
    full_table,
    marginal,
    random_network,
    rolled_back,
    sampled_case,
    shared_network,
    to_agrum,
)


def history(rng, c, network, case):
    """Tell and retract at random, reading as it goes. Returns the likelihoods that are left."""
    names, left = rng.permutation(list(case))[:8].tolist(), {}
    for name in rng.choice(names, 20).tolist():
        if rng.random() < 0.3:
            c.retract(name)
            left.pop(name, None)
        else:
            cf = float(rng.choice([1, 1, 0.9, 0.4]))
            c.tell(name, case[name], cf=cf)
            left[name] = [1.0 if state == case[name] else 1 - cf for state in network[name].states]
        if rng.random() < 0.3:
            c.value(f"likeliest(n.{names[0]})")
    return left


def assert_posteriors(c, network, evidence):
    peer = pytest.importorskip("pyagrum").LazyPropagation(to_agrum(network))
    peer.setEvidence(evidence)
    found = c.posteriors("n")
    for node in network.nodes:
        assert list(found[node.name].values()) == approx(peer.posterior(node.name).tolist(), abs=1e-6)
    last = network.nodes[-1]
    assert c.value(f'probability(n.{last.name} is "{last.states[0]}")') == approx(
        peer.posterior(last.name)[0], abs=1e-6
    )


@pytest.mark.parametrize("seed", range(25))
def test_posteriors_after_any_history(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 10, noisy=0, fewest=2)
    c = consult(written(network, full_table) + "observe all")
    assert_posteriors(c, network, history(rng, c, network, sampled_case(rng, network)))


@pytest.mark.parametrize("name", ["asia", "alarm", "hepar2", "win95pts", "andes"])
def test_published_networks_after_any_history(name, shared, tmp_path):
    rng, network = np.random.default_rng(1), shared_network(name, tmp_path)
    c = consult(f'network n from "{name}.bif.gz": observe all', folder=shared / "data/networks")
    case = {node: int(s) if s.isdigit() else s for node, s in sampled_case(rng, network).items()}
    numbered = {
        node.name: node._replace(states=[int(s) if s.isdigit() else s for s in node.states]) for node in network.nodes
    }
    assert_posteriors(c, network, history(rng, c, numbered, case))


@pytest.mark.parametrize("name", ["agrum_OilWildcatter.xml", "agrum_decAsia.xml"])
def test_published_diagrams(name, shared, tmp_path):
    diagrams = pytest.importorskip("pyagrum.influence_diagram")
    (tmp_path / "diagram.bifxml").write_bytes((shared / "data/networks" / name).read_bytes())
    peer = diagrams.ShaferShenoyLIMIDInference(diagrams.loadID(str(tmp_path / "diagram.bifxml")))
    c = consult('network n from "diagram.bifxml"', folder=tmp_path)
    peer.addNoForgettingAssumption(list(c.kb.networks()["n"].decisions))
    peer.makeInference()
    assert c.value("expected-utility(n)") == approx(peer.MEU()["mean"])


def early_nodes(network):
    """The chance nodes that follow from no decision."""
    decisions = set(map(network.position, network.decisions))
    return [n.name for at, n in enumerate(network.nodes) if n.states and decisions.isdisjoint(network.ancestors([at]))]


@pytest.mark.parametrize("seed", range(25))
def test_expected_utility_after_any_history(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 7, zeros=0, noisy=0, decisions=1 + seed % 2, utilities=2, fewest=2)
    c = consult(written(network, full_table) + "observe all")
    case = {name: str(rng.choice(network[name].states)) for name in early_nodes(network)}
    evidence = history(rng, c, network, case) if case else {}
    assert c.value("expected-utility(n)") == approx(rolled_back(network, evidence))


def test_expected_utility_agrees_with_pyagrum():
    agrum, compared = pytest.importorskip("pyagrum"), 0
    for seed in range(30):
        network = random_network(np.random.default_rng(seed), 7, zeros=0, noisy=0, decisions=1, utilities=2, fewest=2)
        try:
            peer = pytest.importorskip("pyagrum.influence_diagram").ShaferShenoyLIMIDInference(to_agrum(network))
        except agrum.NotFound:  # it cannot set up some of these diagrams, which enumeration covers above
            continue
        peer.makeInference()
        assert consult(written(network, full_table)).value("expected-utility(n)") == approx(peer.MEU()["mean"])
        compared += 1
    assert compared >= 15


def ready_answers(rng, network, names):
    picked = {name: (str(rng.choice(network[name].states)), float(rng.choice([1, 1, 0.7]))) for name in names}
    return {name: answer for name, answer in picked.items() if rng.random() < 0.8}


def assert_agree(text, answers):
    c = consult(text)
    interview(c, answers)
    assert c.value("g") == approx(c.kb.consult(answers).value("g"))


@pytest.mark.parametrize("seed", range(40))
def test_an_interview_ends_as_a_forward_run_would(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 10, zeros=0, noisy=0, fewest=2)
    a, b, c, *rest = rng.permutation(list(network.index)).tolist()
    observed = [*rest[:5], *[a, b, c][: seed % 4]]
    answers = ready_answers(rng, network, observed)
    for query in (
        f"probability(n.{a} is s0)",
        f"evidence(n.{a} is s0 or n.{b} is s1 given n.{c} is s0)",
        f"independent(n.{a}, n.{b} given n.{c})",
        f"information(n.{a}, n.{b})",
        "log-likelihood(n)",
    ):
        assert_agree(f"{written(network, full_table)} observe {', '.join(observed)} goal g define g = {query}", answers)


@pytest.mark.parametrize("seed", [*range(40), 248, 272])
def test_an_interview_about_a_decision_ends_as_a_forward_run_would(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 7, zeros=0, noisy=0, decisions=2, utilities=2, fewest=2)
    made = network.decisions[: seed % 3]
    chances = [node.name for node in network.nodes if node.kind == "chance"]
    observed = [*made, *(chances[1:] if len(made) == 2 else early_nodes(network))]
    answers = ready_answers(rng, network, observed) | dict.fromkeys(made, "s1")
    text = written(network, full_table) + f"observe {', '.join(observed)}" * bool(observed)
    for query in (
        *(f"expected-utility(n.{name} is s0)" for name in network.decisions),
        "expected-utility(n)",
        f"information-value(n.{chances[0]})",
        f"probability(n.{chances[0]} is s0)",
    ):
        assert_agree(f"{text} goal g define g = {query}", answers)


def bits(network, evidence, first, second):
    joint = marginal(network, enumerated(network, evidence), [first, second])
    return float((joint * np.log2(joint / np.outer(joint.sum(1), joint.sum(0)))).sum())


@pytest.mark.parametrize("seed", range(25))
def test_each_question_is_the_most_informative_for_its_cost(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 8, zeros=0, noisy=0, fewest=2)
    target, *others = network.index
    costs, twin, evidence = {name: int(rng.integers(1, 9)) for name in others}, to_agrum(network), {}
    text = "".join(
        f'attribute {name}: one of {", ".join(network[name].states)} ask "?" cost {cost}\n'
        for name, cost in costs.items()
    )
    c = consult(f"{text}{written(network, full_table)} observe {', '.join(others)} define g = likeliest(n.{target})")

    def linked():
        return [n for n in others if n not in evidence and not twin.isIndependent([n], [target], list(evidence))]

    while question := c.question():
        worth = {name: bits(network, evidence, target, name) / costs[name] for name in linked()}
        assert worth[question.attribute] == approx(max(worth.values()))
        c.answer(evidence.setdefault(question.attribute, str(rng.choice(question.choices))))
    assert linked() == []
