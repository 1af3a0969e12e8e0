import math

import numpy as np
import pytest
from pytest import approx

from educe.models.decisions import Decisions
from educe.models.events import Is
from educe.models.inference import Inference
from educe.models.learning import learn, naive_bayes
from educe.models.network import ModelError, Network, Node
from sample_networks import YES_NO, binary


def density(x, mean, deviation):
    return np.exp(-0.5 * ((x - mean) / deviation) ** 2) / (deviation * math.sqrt(2 * math.pi))


def sensors(count):
    nodes = [Node(f"x{n}", parents=("a",), gaussian=[[0, 1], [1, 1]]) for n in range(count)]
    return [binary("a", [], 0.5), *nodes]


def test_two_parents_by_plain_working():
    table = np.array([[[0, 1], [2, 0.5]], [[0, 1], [5, 3]]])
    nodes = [binary("a", [], 0.3), binary("b", [], 0.6), Node("x", parents=("a", "b"), gaussian=table)]
    inference, joint = (
        Inference(Network(nodes)),
        np.outer([0.3, 0.7], [0.6, 0.4]) * density(1.5, *table.transpose(2, 0, 1)),
    )
    assert inference.joint(["a", "b"], {"x": 1.5}) == approx(joint / joint.sum())
    assert inference.likelihood({"x": 1.5}) == approx(joint.sum())
    assert inference.posteriors({"x": 1.5}).keys() == {"a", "b"}
    assert inference.most_probable({"x": 1.5}).probability == approx(joint.max() / joint.sum())
    assert inference.batch({"x": [1.5, np.nan]}).posteriors["a"][0] == approx([joint[0].sum() / joint.sum(), 0.3])


@pytest.mark.parametrize("tree", [True, False])
def test_far_off_measurements_that_cancel(monkeypatch, tree):
    """Each adds 1/2 - x to the log odds, and these add up to 1."""
    network = Network(sensors(41))
    evidence = {f"x{n}": 0.5 + (-1) ** n * 5000 for n in range(40)} | {"x40": -0.5}
    inference, wanted = Inference(network), 1 / (1 + math.exp(-1))
    if not tree:
        monkeypatch.setattr(Inference, "_has_tree", False)
    assert inference.posterior("a", evidence)["yes"] == approx(wanted)
    assert inference.posteriors(evidence)["a"]["yes"] == approx(wanted)
    assert inference.probability(Is("a", "yes"), evidence) == approx(wanted)
    assert inference.batch({name: [x] for name, x in evidence.items()}).posteriors["a"][0] == approx([wanted])
    assert inference.without_each("a", evidence)["x40"]["yes"] == approx(0.5)
    assert inference.most_probable(evidence).states == {"a": "yes"}


@pytest.mark.parametrize("x", [1e3, 1e20, 1e300])
def test_no_measurement_is_too_far_to_point_the_right_way(x):
    inference = Inference(Network(sensors(1)))
    assert inference.posterior("a", {"x0": x}) == {"yes": 0, "no": 1}
    assert inference.posterior("a", {"x0": -x}) == {"yes": 1, "no": 0}
    assert inference.posterior("a", {"x0": x, "a": "yes"}) == {"yes": 1, "no": 0}


def test_what_a_measurement_would_tell_and_is_worth():
    x = np.linspace(-10, 11, 20001)
    one, other = density(x, 0, 1), density(x, 1, 1)
    bits = np.trapezoid(one * np.log2(2 * one / (one + other)), x)
    assert Inference(Network(sensors(1))).information("a", ["x0"])["x0"] == approx(bits, rel=1e-3)
    guess = [Node("guess", "decision", YES_NO), Node("right", "utility", (), ("guess", "a"), np.eye(2))]
    gain = math.erf(0.5 / math.sqrt(2)) / 2  # guessing by the midpoint, against one time in two
    assert Decisions(Network([*sensors(1), *guess])).information_value("x0") == approx(gain, rel=1e-3)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_naive_bayes_agrees_with_scikit_learn(name):
    data, kinds = getattr(pytest.importorskip("sklearn.datasets"), f"load_{name}")(return_X_y=True)
    peer = pytest.importorskip("sklearn.naive_bayes").GaussianNB(var_smoothing=0).fit(data, kinds)
    columns = {f"x{n}": column for n, column in enumerate(data.T)}
    states = {"kind": list(map(str, peer.classes_))} | dict.fromkeys(columns, ())
    found = Inference(naive_bayes("kind", states, {"kind": kinds} | columns, 0)).batch(columns).posteriors["kind"]
    assert approx(peer.predict_proba(data), abs=1e-6) == found.T


def test_unlabelled_measurements_count_by_their_posteriors():
    rng = np.random.default_rng(0)
    kinds = rng.integers(2, size=400)
    x = 1e6 + rng.normal(2.0 * kinds, 1 + kinds)
    labels = np.where(x > 1e6 + 1, np.where(rng.random(400) < 0.7, -1, kinds), kinds)
    network = learn([Node("a", states=YES_NO), Node("x", parents=("a",))], {"a": labels, "x": x}, 0)
    shares = network["a"].table * density(x[:, None], *network["x"].gaussian.T)
    shares = np.where(labels[:, None] < 0, shares / shares.sum(axis=1, keepdims=True), np.eye(2)[labels])
    means = x @ shares / shares.sum(axis=0)
    deviations = np.sqrt(((x[:, None] - means) ** 2 * shares).sum(axis=0) / shares.sum(axis=0))
    assert network["x"].gaussian == approx(np.stack([means, deviations], axis=1), abs=1e-4, rel=0)


def test_faults():
    with pytest.raises(ModelError, match="nothing can depend on a measurement"):
        Network([*sensors(1), Node("c", states=YES_NO, parents=("x0",), table=[[0.5, 0.5]])])
    with pytest.raises(ModelError, match="deviation above 0"):
        Network([Node("x", gaussian=[1, 0])])
    for finding in ("big", math.inf, math.nan):
        with pytest.raises(ModelError, match="finite number"):
            Inference(Network(sensors(1))).posterior("a", {"x0": finding})
