import itertools
import math
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import networkx
import numpy as np
import pytest
from pytest import approx

from educe.errors import LimitError
from educe.models import cases as case_blocks
from educe.models.events import And, Is, Not, Or
from educe.models.factors import Impossible
from educe.models.inference import Inference
from educe.models.network import ModelError, Network, Node, NoisyMax
from educe.models.separation import connected, independent
from sample_networks import (
    YES_NO,
    binary,
    burglary,
    enumerated,
    marginal,
    random_evidence,
    random_network,
    sampled_case,
    shared_network,
    spread,
    to_agrum,
)

CALLS = {"john": "yes", "mary": "yes"}


def numbers(distribution):
    return list(distribution.values())


def test_the_burglary_figures():
    inference = Inference(burglary())
    assert inference.posterior("burglary", CALLS)["yes"] == approx(0.284172, abs=1e-6)
    assert inference.posteriors({"john": "yes", "mary": [1, 0.1]})["burglary"]["yes"] == approx(0.087159, abs=1e-6)
    assert inference.without_each("burglary", CALLS)["mary"]["yes"] == approx(0.016284, abs=1e-6)
    assert inference.posteriors(CALLS)["john"] == {"yes": 1.0, "no": 0.0}
    whole = CALLS | {"alarm": "yes", "burglary": "no", "earthquake": "no"}
    assert inference.likelihood(whole) == approx(0.9 * 0.7 * 0.001 * 0.999 * 0.998)


@pytest.mark.parametrize("seed", range(120))
def test_every_query_agrees_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng)
    inference, names = Inference(network), list(network.index)
    for evidence in (random_evidence(rng, network) for _ in range(4)):
        joint = enumerated(network, evidence)
        assert inference.likelihood(evidence) == approx(joint.sum())
        if not joint.any():
            check_impossible(inference, evidence)
            continue
        posteriors = inference.posteriors(evidence)
        for name in names:
            assert numbers(posteriors[name]) == approx(marginal(network, joint, [name]))
            assert inference.posterior(name, evidence) == approx(posteriors[name])
        for count in 2, 3:
            some = rng.permutation(names)[:count].tolist()
            assert inference.joint(some, evidence) == approx(marginal(network, joint, some))
        best = inference.most_probable(evidence)
        assert joint[tuple(network.state(*pair) for pair in best.states.items())] == approx(joint.max())
        assert best.probability == approx(joint.max() / joint.sum())
        for name, bits in inference.information(names[0], names[1:], evidence).items():
            entropies = [entropy(marginal(network, joint, each)) for each in ([names[0]], [name], [names[0], name])]
            assert bits == approx(entropies[0] + entropies[1] - entropies[2], abs=1e-10)
        (event, holds), (given, allows) = random_event(rng, network, 3), random_event(rng, network, 1)
        room = (joint * allows).sum()
        expected = approx((joint * holds * allows).sum() / room) if room else None
        assert inference.probability(event, evidence, given) == expected


@pytest.mark.parametrize("order", ["whole", "whole, with its work counted", "the query's own"])
@pytest.mark.parametrize("seed", range(60))
def test_elimination_agrees_with_enumeration(seed, order, monkeypatch):
    monkeypatch.setattr(Inference, "_tree_is_quicker", lambda *_: False)
    monkeypatch.setattr(Inference, "_has_small_tree", order == "whole")
    if order == "the query's own":
        monkeypatch.setattr("educe.models.inference._ORDERING", 0)
    rng = np.random.default_rng([seed, 1])
    network = random_network(rng, 9, zeros=seed % 3 / 5)
    inference = Inference(network)
    for evidence in (random_evidence(rng, network, most) for most in (0, 2, 4, 8)):
        if not (joint := enumerated(network, evidence)).any():
            check_impossible(inference, evidence)
            continue
        for name in network.index:
            assert numbers(inference.posterior(name, evidence)) == approx(marginal(network, joint, [name]))


def entropy(table):
    return -sum(p * math.log2(p) for p in table.flat if p)


def random_event(rng, network, depth):
    kind = rng.integers(4) if depth else 0
    if kind == 0:
        node = network.nodes[rng.integers(len(network.nodes))]
        state = node.states[rng.integers(len(node.states))]
        return Is(node.name, state), spread(network, [node.name], np.array(node.states) == state)
    (first, one), (second, other) = (random_event(rng, network, depth - 1) for _ in range(2))
    return [(Not(first), ~one), (And((first, second)), one & other), (Or((first, second)), one | other)][kind - 1]


def check_impossible(inference, evidence):
    network = inference.network
    queries = [inference.posteriors, inference.most_probable, lambda each: inference.probability(And(()), each)]
    queries += [lambda each, name=name: inference.posterior(name, each) for name in network.index]
    for query in [*queries, lambda each: inference.joint(list(network.index)[:2], each)]:
        with pytest.raises(Impossible) as caught:
            query(evidence)
    clash = pickle.loads(pickle.dumps(caught.value)).findings
    assert not enumerated(network, clash).any()
    assert all(enumerated(network, {k: v for k, v in clash.items() if k != name}).any() for name in clash)


def check_against_agrum(network, rng, rounds):
    inference = Inference(network)
    peer = pytest.importorskip("pyagrum").LazyPropagation(to_agrum(network))
    for count in rounds:
        case = sampled_case(rng, network)
        soft, *hard = rng.permutation(list(case))[:count].tolist()
        evidence = {name: case[name] for name in hard} | {soft: (rng.random(len(network[soft].states)) + 0.1).tolist()}
        peer.setEvidence(evidence)
        for name, posterior in inference.posteriors(evidence).items():
            assert numbers(posterior) == approx(peer.posterior(name).tolist(), abs=1e-9)
        for name in rng.permutation(list(case))[:12].tolist():
            assert numbers(inference.posterior(name, evidence)) == approx(peer.posterior(name).tolist(), abs=1e-9)
    batch = inference.batch({name: [network.state(name, case[name]), -1] for name in hard})
    peer.setEvidence({name: case[name] for name in hard})
    assert math.exp(batch.log_likelihood[0]) == approx(peer.evidenceProbability(), rel=1e-6, abs=0)
    for name in case:
        assert batch.posteriors[name][:, 0] == approx(peer.posterior(name).tolist(), abs=1e-9)


@pytest.mark.parametrize("name", ["asia", "alarm", "hepar2", "win95pts", "andes", "pigs", "pathfinder"])
def test_published_networks_agree_with_agrum(name, tmp_path):
    check_against_agrum(shared_network(name, tmp_path), np.random.default_rng(1), [2, 6, 25])


@pytest.mark.parametrize("seed", range(8))
def test_random_networks_agree_with_agrum(seed):
    rng = np.random.default_rng(seed)
    check_against_agrum(random_network(rng, 50, noisy=0, fewest=2, most=4), rng, [3, 12])


@pytest.mark.parametrize("seed", range(25))
def test_many_cases_agree_with_enumeration(seed, monkeypatch):
    monkeypatch.setattr(case_blocks, "_HELD", 3000)
    rng = np.random.default_rng(seed)
    network = random_network(rng)
    soft, *hard = network.nodes[:4]
    cases = {node.name: rng.integers(-1, len(node.states), 30) for node in hard}
    cases[soft.name] = 5 * rng.random((len(soft.states), 30)) * (rng.random((len(soft.states), 30)) > 0.2)
    targets = None if seed % 2 else list(network.index)[3:5]
    batch = Inference(network).batch(cases, targets)
    assert list(batch.posteriors) == (targets or list(network.index))
    for case in range(30):
        evidence = {node.name: node.states[cases[node.name][case]] for node in hard if cases[node.name][case] >= 0}
        joint = enumerated(network, evidence | {soft.name: cases[soft.name][:, case]})
        assert batch.impossible[case] == (not joint.any())
        assert math.exp(batch.log_likelihood[case]) == approx(joint.sum())
        for name, posteriors in batch.posteriors.items():
            assert posteriors[:, case] == approx(marginal(network, joint, [name]) if joint.any() else 0)


@pytest.mark.parametrize("seed", range(30))
def test_separation_agrees_with_networkx(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 10, noisy=0)
    names = list(network.index)
    hard, soft = names[:2], names[2:4]
    graph = networkx.DiGraph([(parent, node.name) for node in network.nodes for parent in node.parents])
    graph.add_nodes_from(names)
    graph.add_edges_from((name, f"seen {name}") for name in soft)
    observed = {*hard, *(f"seen {name}" for name in soft)}
    for first, second in itertools.permutations(names[2:], 2):
        expected = networkx.is_d_separator(graph, {first}, {second}, observed)
        assert independent(network, first, second, hard, soft) == expected


def test_the_nodes_that_could_matter():
    assert connected(burglary(), ["burglary"]) == ["burglary", "alarm", "john", "mary"]
    assert connected(burglary(), ["burglary"], ["alarm"]) == ["burglary", "earthquake"]
    assert connected(burglary(), ["alarm"], ["alarm"]) == []


@pytest.mark.parametrize("seed", range(10))
def test_the_cliques_form_a_junction_tree(seed):
    network = random_network(np.random.default_rng(seed), 25, noisy=0, fewest=2)
    inference = Inference(network)
    cliques = inference.cliques()
    assert sum(clique.size for clique in cliques) == inference.size()
    for node in network.nodes:
        assert any({node.name, *node.parents} <= set(clique.nodes) for clique in cliques)
        assert sum(node.name in clique.nodes and node.name not in clique.separator for clique in cliques) == 1
    for clique in cliques:
        assert clique.parent is None or set(clique.separator) == set(clique.nodes) & set(cliques[clique.parent].nodes)


def test_thousands_of_findings_do_not_underflow():
    features = [binary(f"f{i}", ["class"], [0.9, 0.1]) for i in range(5000)]
    inference = Inference(Network([binary("class", [], 0.5), *features]))
    evidence = {f"f{i}": "yes" if i < 2500 else "no" for i in range(4999)}  # one more for than against
    assert inference.posterior("class", evidence)["yes"] == approx(0.9)
    assert inference.posteriors(evidence)["f4999"]["yes"] == approx(0.82)
    assert inference.joint(["class", "f4999"], evidence)[0, 0] == approx(0.81)
    assert inference.log_likelihood(evidence) == approx(2499 * math.log(0.09) + math.log(0.5))
    assert inference.most_probable(evidence).probability == approx(0.81)
    batch = inference.batch({name: [YES_NO.index(state), -1] for name, state in evidence.items()}, ["class"])
    assert batch.posteriors["class"][0] == approx([0.9, 0.5])


def test_each_of_many_findings_is_left_out_in_turn():
    network = Network([binary("class", [], 0.5), *(binary(f"f{i}", ["class"], [0.9, 0.1]) for i in range(20))])
    without = Inference(network).without_each("class", {f"f{i}": YES_NO[i % 2] for i in range(20)})
    assert [each["yes"] for each in without.values()] == approx([0.1, 0.9] * 10)


def test_a_long_chain_does_not_underflow():
    chain = [binary("x0", [], 0.5)] + [binary(f"x{i}", [f"x{i - 1}"], [0.9, 0.1]) for i in range(1, 1500)]
    evidence = {f"x{i}": YES_NO[i % 2] for i in range(1500) if i != 701}
    assert Inference(Network(chain)).posteriors(evidence)["x701"]["yes"] == approx(0.81 / 0.82)


def test_a_noisy_or_of_a_hundred_causes():
    causes = [binary(f"c{i}", [], 0.02) for i in range(100)]
    noisy = NoisyMax(([[0.3, 0.7], [0, 1]],) * 100, [0.01, 0.99], descending=True)
    effect = Node("effect", "chance", YES_NO, tuple(each.name for each in causes), noisy=noisy)
    inference = Inference(Network([*causes, effect]))
    present = 1 - 0.99 * 0.994**100
    assert inference.size() < 10_000
    assert inference.posterior("effect")["yes"] == approx(present)
    blamed = 0.02 * (1 - 0.99 * 0.7 * 0.994**99) / present
    assert inference.posteriors({"effect": "yes"})["c57"]["yes"] == approx(blamed)
    assert inference.probability(Or(tuple(Is(each.name, "yes") for each in causes))) == approx(1 - 0.98**100)
    with pytest.raises(LimitError):
        inference.most_probable({"effect": "yes"})


def test_a_large_network_is_refused_before_memory_is_taken():
    nodes = []
    for row, column in itertools.product(range(28), repeat=2):
        parents = [f"{r} {c}" for r, c in [(row - 1, column), (row, column - 1)] if min(r, c) >= 0]
        nodes.append(binary(f"{row} {column}", parents, np.full([2] * len(parents), 0.3)))
    inference = Inference(Network(nodes))
    tracemalloc.start()
    for query in inference.check_size, inference.posteriors, lambda: inference.posterior("27 27"):
        with pytest.raises(LimitError, match=r"at least [\d,^]+ entries, and the limit is 20,000,000"):
            query()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000
    assert inference.posterior("3 3")["yes"] == approx(0.3)


def test_tied_explanations_take_the_first_states():
    network = Network([binary("a", [], 0.5), binary("b", ["a"], [0.5, 0.5])])
    assert Inference(network).most_probable().states == {"a": "yes", "b": "yes"}


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({"jon": "yes"}, "no node jon"),
        ({"john": "maybe"}, "no state maybe; it has yes, no"),
        *(({"john": bad}, "2 finite likelihoods") for bad in ([1], [1, -1], [1, math.nan], None, 0, [[1], [1, 2]])),
    ],
)
def test_bad_evidence_is_named(evidence, message):
    with pytest.raises(ModelError, match=message):
        Inference(burglary()).posteriors(evidence)


@pytest.mark.parametrize(
    "cases",
    [{"john": [2]}, {"john": [0.5]}, {"john": [0], "mary": [0, 1]}, {"john": [[1], [-1]]}, {"john": [[1], [1, 1]]}],
)
def test_bad_cases_are_named(cases):
    with pytest.raises(ModelError, match="john"):
        Inference(burglary()).batch(cases)


def test_nothing_in_gives_nothing_out():
    assert Inference(Network([])).posteriors() == {}
    assert Inference(burglary()).batch({"john": []}).posteriors["alarm"].shape == (2, 0)


def test_a_pickled_copy_serves_threads():
    inference = pickle.loads(pickle.dumps(Inference(burglary())))
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda each: inference.posteriors(each)["burglary"]["yes"], [CALLS, {}] * 100)
    assert list(results) == approx([0.284172, 0.001] * 100, abs=1e-6)
