"""Through a knowledge base, and after any history, models agree with hmmlearn, statsmodels and a fresh start."""

import numpy as np
import pytest
from pytest import approx

import educe


def shares(names, row):
    return ", ".join(f"{name} {share!r}" for name, share in zip(names, row.tolist(), strict=True))


def random_hmm(rng, gaussian):
    """Its text, the same in hmmlearn, and a source of readings."""
    hmm, n = pytest.importorskip("hmmlearn.hmm"), int(rng.integers(2, 5))
    states, symbols = [f"s{i}" for i in range(n)], ["a", "b", "c"]
    if gaussian:
        peer = hmm.GaussianHMM(n, init_params="", covars_prior=0, min_covar=0)
        means, deviations = rng.normal(0, 2, n), rng.uniform(0.5, 2, n)
        peer.n_features, peer.means_, peer.covars_ = 1, means[:, None], deviations[:, None] ** 2
        emits = [f"gaussian({mean}, {deviation})" for mean, deviation in zip(means, deviations, strict=True)]
    else:
        peer = hmm.CategoricalHMM(n, n_features=3, init_params="")
        peer.emissionprob_ = rng.dirichlet(np.ones(3), n)
        emits = [shares(symbols, row) for row in peer.emissionprob_]
    peer.startprob_, peer.transmat_ = rng.dirichlet(np.ones(n)), rng.dirichlet(np.ones(n), n)
    lines = [f"hmm m: start {shares(states, peer.startprob_)} observe x"]
    for state, row, emit in zip(states, peer.transmat_, emits, strict=True):
        lines.append(f"move {state} -> {shares(states, row)} emit {state} -> {emit}")
    return "\n".join(lines), peer, lambda: float(rng.normal(0, 2)) if gaussian else symbols[rng.integers(3)]


def column(readings):
    return np.array([["abc".index(each) if isinstance(each, str) else each] for each in readings])


def history(rng, c, names, reading):
    """Changes the series at random, and gives what they hold after each change."""
    held = {}
    for _ in range(25):
        name, move = names[rng.integers(len(names))], rng.random()
        readings = [reading() for _ in range(rng.integers(1, 4))]
        if move < 0.1:
            c.retract(name)
            held.pop(name, None)
        elif move < 0.25:
            held[name] = held.get(name, [])[: rng.integers(6)] + readings
            c.tell(name, held[name])
        else:
            held[name] = held.get(name, []) + readings
            c.append(name, readings)
        if held:
            yield held


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_hmms(seed, gaussian):
    rng = np.random.default_rng(seed)
    text, peer, reading = random_hmm(rng, gaussian)
    kb = educe.loads(text + " define now-0 = probability(m is s0)")
    c = kb.consult()
    for held in history(rng, c, ["x"], reading):
        log, smoothed = peer.score_samples(column(held["x"]))
        step = int(rng.integers(len(smoothed)))
        wanted = {
            "now-0": smoothed[-1, 0],
            f"probability(m is s1 at {step + 1})": smoothed[step, 1],
            "probability(m is s1 at now + 2)": (smoothed[-1] @ peer.transmat_ @ peer.transmat_)[1],
            "log-likelihood(m)": log,
            "stationary(m is s0)": peer.get_stationary_distribution()[0],
        }
        fresh = kb.consult(held)
        for query, value in wanted.items():
            assert c.value(query) == approx(value) and c.value(query) == approx(fresh.value(query), rel=1e-12)
        assert c.value("likeliest(m)") == fresh.value("likeliest(m)")
        if gaussian:  # with symbols, paths tie
            assert c.value("likeliest(m)") == [f"s{state}" for state in peer.predict(column(held["x"]))]
        assert str(c.how("now-0")) == str(fresh.how("now-0"))


@pytest.mark.parametrize("seed", range(6))
def test_kalman_filters_whose_sensors_take_turns(seed):
    smoother = pytest.importorskip("statsmodels.tsa.statespace.kalman_smoother").KalmanSmoother
    rng, names = np.random.default_rng(seed), ["a", "b", "c"]
    start, move, emit = rng.normal(size=2), rng.uniform(-0.6, 0.6, (2, 2)), rng.normal(size=(3, 2))
    noises = [root @ root.T + np.eye(len(root)) for root in (rng.normal(size=(n, n)) for n in (2, 2, 3))]
    parts = zip(("start", "move", "emit"), (start, move, emit), noises, strict=True)
    text = " ".join(f"{word} {matrix.tolist()} noise {noise.tolist()}" for word, matrix, noise in parts)
    kb = educe.loads(f"kalman m: state x, v {text} observe a, b, c define here = mean(m.x)")
    c = kb.consult()
    for held in history(rng, c, names, lambda: None if rng.random() < 0.2 else float(rng.normal())):
        count = max(map(len, held.values()))
        table = np.full((count + 2, 3), np.nan)
        for name, readings in held.items():
            table[: len(readings), names.index(name)] = np.array(readings, float)
        peer = smoother(3, 2, design=emit, obs_cov=noises[2], transition=move, selection=np.eye(2), tolerance=0)
        peer.bind(table)
        peer["state_cov"] = noises[1]
        peer.initialize_known(start, noises[0])
        result, step = peer.smooth(), int(rng.integers(count + 2))
        wanted = {
            "here": result.smoothed_state[0, count - 1],
            f"mean(m.v at {step + 1})": result.smoothed_state[1, step],
            f"deviation(m.v at {step + 1})": result.smoothed_state_cov[1, 1, step] ** 0.5,
            "log-likelihood(m)": result.llf_obs.sum(),
        }
        fresh = kb.consult(held)
        for query, value in wanted.items():
            assert c.value(query) == approx(value) and c.value(query) == approx(fresh.value(query), rel=1e-12)


def test_every_step_of_a_series_is_smoothed():
    text, peer, reading = random_hmm(np.random.default_rng(7), False)
    readings = [reading() for _ in range(60)]
    c = educe.loads(text).consult({"x": readings})
    found = [c.value(f"probability(m is s0 at {step})") for step in range(1, 61)]
    assert found == approx(peer.predict_proba(column(readings))[:, 0])


@pytest.mark.parametrize("gaussian", [False, True])
def test_learning_from_a_file(tmp_path, gaussian):
    text, peer, reading = random_hmm(np.random.default_rng(1), gaussian)
    sequences = [[reading() for _ in range(30)] for _ in range(3)]
    rows = [f"{name},{each[step]}" for step in range(30) for name, each in zip("pqr", sequences, strict=True)]
    (tmp_path / "runs.csv").write_text("\n".join(["Sequence,x", *rows]))
    (tmp_path / "m.kb").write_text(text + ' learn from "runs.csv" rounds 4')
    peer.n_iter, peer.tol = 4, 0
    peer.fit(np.vstack([column(each) for each in sequences]), [30] * 3)
    c = educe.load(tmp_path / "m.kb").consult({"x": sequences[0]})
    assert c.value("log-likelihood(m)") == approx(peer.score(column(sequences[0])))


def test_a_million_readings_do_not_underflow():
    rng = np.random.default_rng(0)
    text, peer, _ = random_hmm(rng, False)
    codes = rng.integers(3, size=(1_000_000, 1))
    c = educe.loads(text).consult({"x": np.array(["a", "b", "c"])[codes[:, 0]]})
    peer.implementation = "scaling"
    log, smoothed = peer.score_samples(codes)
    assert c.value("log-likelihood(m)") == approx(log)
    assert [c.value("probability(m is s0 at 1)"), c.value("probability(m is s0)")] == approx(smoothed[[0, -1], 0])
