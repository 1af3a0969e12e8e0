import numpy as np
import pytest
from pytest import approx

from educe.models.inference import Inference
from educe.models.learning import learn, naive_bayes
from educe.models.network import ModelError, Node
from sample_networks import YES_NO, binary, enumerated, marginal, random_network, to_agrum

NODES = [Node("a", "chance", YES_NO), Node("b", "chance", YES_NO, ("a",))]


def test_a_gap_with_nothing_known_below_it_leaves_plain_counts():
    network = learn(NODES, {"a": [0, 0, 0, 1, -1], "b": [0, 0, -1, 1, -1]})
    assert network["a"].table == approx([4 / 6, 2 / 6])
    assert network["b"].table == approx(np.array([[3 / 4, 1 / 4], [1 / 3, 2 / 3]]))


def test_gaps_that_depend_on_another_column_do_not_bias():
    """P(b) comes from every case and P(a | b) from the whole ones, so P(a) = 0.5 x 0.8 + 0.5 x 0.2."""
    a, b = np.repeat([[0, 1, 0, 1, -1], [0, 0, 1, 1, 1]], [40, 10, 2, 8, 40], axis=1)
    network = learn(NODES, {"a": a, "b": b}, 0)
    assert network["a"].table == approx([0.5, 0.5], abs=1e-6)
    assert network["b"].table == approx(np.array([[0.8, 0.2], [0.2, 0.8]]), abs=1e-6)


@pytest.mark.parametrize("unlabelled", [1_000, 100_000])
def test_a_few_whole_cases_among_many_are_followed_to_the_end(unlabelled):
    """Each step then gains next to nothing. P(a | b) is 0.8 or 0.3, from the whole cases alone."""
    counts = [8, 2, 3, 7, unlabelled * 4 // 5, unlabelled // 5]
    a, b = np.repeat([[0, 1, 0, 1, -1, -1], [0, 0, 1, 1, 0, 1]], counts, axis=1)
    share = np.mean(b == 0)
    network = learn(NODES, {"a": a, "b": b}, 0, warn=pytest.fail)
    assert network["a"].table[0] == approx(0.8 * share + 0.3 * (1 - share), abs=1e-6)


def test_running_out_of_rounds_is_told(monkeypatch):
    monkeypatch.setattr("educe.models.learning.MOST_ROUNDS", 2)
    with pytest.warns(UserWarning, match="had not settled after 2 rounds"):
        learn(NODES, {"a": [0, 1, -1, -1], "b": [0, 1, 1, 1]})


def gapped(rng, network, count, share):
    joint = enumerated(network, {})
    drawn = np.unravel_index(rng.choice(joint.size, count, p=joint.ravel()), joint.shape)
    return {name: np.where(rng.random(count) < share, -1, drawn[at]) for name, at in network.index.items()}


@pytest.mark.parametrize("seed", range(6))
def test_the_tables_are_their_own_expected_counts(seed):
    """Each case's gaps are filled in from the whole joint distribution. Noisy nodes are kept as they are."""
    rng = np.random.default_rng(seed)
    true = random_network(rng, count=6)
    cases = gapped(rng, true, 60, 0.3)
    network = learn([node._replace(table=None) for node in true.nodes], cases, 0.5)
    total = 0
    for case in range(60):
        known = {name: network[name].states[each[case]] for name, each in cases.items() if each[case] >= 0}
        joint = enumerated(network, known)
        total += joint / joint.sum()
    for node in (node for node in network.nodes if node.noisy is None):
        counts = 60 * marginal(network, total, [*node.parents, node.name]) + 0.5
        assert node.table == approx(counts / counts.sum(axis=-1, keepdims=True), abs=1e-5)


def test_it_agrees_with_pyagrums_em(tmp_path):
    agrum, rng = pytest.importorskip("pyagrum"), np.random.default_rng(1)
    true = random_network(rng, count=4, zeros=0, noisy=0, fewest=2)
    cases = gapped(rng, true, 300, 0.2)
    columns = [[name, *np.array([*true[name].states, "?"])[codes]] for name, codes in cases.items()]
    (tmp_path / "cases.csv").write_text("".join(",".join(row) + "\n" for row in zip(*columns, strict=True)))
    twin = to_agrum(true)
    learner = agrum.BNLearner(str(tmp_path / "cases.csv"), twin, ["?"])
    learner.setNumberOfThreads(1)
    learner.useSmoothingPrior(1)
    learner.useEMWithDiffCriterion(1e-11)
    learner.EMdisableEpsilon()  # it would stop at the first fall in likelihood, which its random start may cause
    learner.EMsetMaxIter(100)
    agrum.initRandom(1)  # from about one start in six it gives up all the same
    theirs = learner.learnParameters(twin.dag())
    assert learner.EMnbrIterations() == 100
    ours = to_agrum(learn([node._replace(table=None) for node in true.nodes], cases))
    for name in true.index:
        table = theirs.cpt(name).reorganize(ours.cpt(name).names).toarray()
        assert table == approx(ours.cpt(name).toarray(), abs=1e-5)


def test_a_cause_that_no_case_has_is_refused():
    with pytest.raises(ModelError, match="no case has a value"):
        learn(NODES, {"a": [-1, -1], "b": [0, 1]})


def test_a_thousand_features_do_not_underflow_while_learning():
    features = {f"f{n}": np.array([0] * 5 + [1] * 5 + [0]) for n in range(1000)}
    cases = {"kind": [0] * 5 + [1] * 5 + [-1]} | features
    assert naive_bayes("kind", dict.fromkeys(cases, YES_NO), cases)["kind"].table == approx([7 / 13, 6 / 13])


def test_a_stated_table_is_kept():
    assert learn([binary("a", [], 0.1), NODES[1]], {"a": [0], "b": [0]})["a"].table == approx([0.1, 0.9])


def test_naive_bayes_by_arithmetic():
    cases = {"spam": [0, 0, 1], "offer": [0, 0, 1], "long": [1, 0, 0]}
    inference = Inference(naive_bayes("spam", dict.fromkeys(cases, YES_NO), cases))
    spam, ham = 3 / 5 * 3 / 4 * 2 / 4, 2 / 5 * 1 / 3 * 1 / 3
    assert inference.posterior("spam", {"offer": "yes", "long": "no"})["yes"] == approx(spam / (spam + ham))


@pytest.mark.parametrize(
    ("cases", "smoothing", "message"),
    [
        ({"a": [0], "b": [0]}, 0, "row of b where a is no has no cases"),
        ({"a": [0]}, 1, "no column is b"),
        ({"a": [0], "b": [0], "c": [0]}, 1, "column c"),
        ({"a": [0], "b": [2]}, 1, "from -1 to 1"),
        ({"a": [0], "b": [0, 1]}, 1, "b has 2 cases, but a has 1"),
        ({"a": [0], "b": [0]}, -1, "smoothing"),
    ],
)
def test_bad_cases_are_named(cases, smoothing, message):
    with pytest.raises(ModelError, match=message):
        learn(NODES, cases, smoothing)
