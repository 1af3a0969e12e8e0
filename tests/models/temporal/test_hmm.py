import itertools
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hmmlearn import hmm as peer
from numpy.testing import assert_allclose

from educe.models.network import ModelError
from educe.models.temporal import HMM, GaussianHMM, ImpossibleReading, MarkovChain, baum_welch

UMBRELLA = [0.5, 0.5], [[0.7, 0.3], [0.3, 0.7]], [[0.9, 0.1], [0.2, 0.8]]


def test_the_umbrella_world():
    model = HMM(*UMBRELLA)
    assert_allclose(model.filter([0, 0])[:, 0], [0.818, 0.883], atol=5e-4)
    assert_allclose([model.estimate([0], 2)[0], model.estimate([0, 0], 1)[0]], [0.627, 0.883], atol=5e-4)
    assert model.path([0, 0, 1, 0, 0]).states.tolist() == [0, 0, 1, 0, 0]
    assert_allclose(model.trellis([0, 0, 1, 0, 0])[:, 0], [0.8182, 0.5155, 0.0361, 0.0334, 0.0210], atol=5e-5)
    assert_allclose(model.begin().extended([0]).ahead(10**30), [0.5, 0.5])
    assert model.smooth([]).shape == model.trellis([]).shape == (0, 2)


def test_small_jobs_do_not_import_numba():
    code = f"""import sys; from educe.models.temporal import *
m = HMM(*{UMBRELLA}); m.smooth([0] * 99); m.path([0] * 99); m.effects([0] * 99)
Kalman([0], [[1]], [[1]], [[1]], [[1]], [[1]]).smooth([1] * 99); sys.exit('numba' in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def pair(seed, gaussian):
    rng = np.random.default_rng(seed)
    n = 2 + seed
    start, move = rng.dirichlet(np.ones(n)), rng.dirichlet(np.ones(n), n)
    options = {"n_iter": 3, "tol": -1, "init_params": ""}
    if gaussian:
        ours = GaussianHMM(start, move, rng.normal(size=(n, 2)), rng.uniform(0.5, 2, (n, 2)))
        theirs = peer.GaussianHMM(n, covars_prior=0, **options)
        theirs.means_, theirs.covars_ = ours.means, ours.deviations**2
    else:
        ours, theirs = HMM(start, move, rng.dirichlet(np.ones(4), n)), peer.CategoricalHMM(n, **options)
        theirs.emissionprob_ = ours.emit.copy()
    theirs.startprob_, theirs.transmat_ = start, move
    column = rng.normal(size=(150, 2)) if gaussian else rng.integers(4, size=(150, 1))
    return ours, theirs, column if gaussian else column[:, 0], column


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_hmmlearn(seed, gaussian, either_way):
    ours, theirs, readings, column = pair(seed, gaussian)
    assert_allclose(ours.log_likelihood(readings), theirs.score(column))
    assert_allclose(ours.smooth(readings), theirs.predict_proba(column))
    assert_allclose(ours.path(readings).log_probability, theirs.decode(column)[0])
    assert not gaussian or (ours.path(readings).states == theirs.predict(column)).all()
    fit = baum_welch(ours, [readings[:60], [], readings[60:]], rounds=3)
    theirs.fit(column, [60, 90])
    assert_allclose(fit.model.move, theirs.transmat_)
    assert_allclose(fit.log_likelihoods[-1], theirs.score(column, [60, 90]))


@pytest.mark.parametrize("seed", range(20))
def test_gaps_zeros_and_tiny_numbers_against_enumeration(seed, either_way):
    rng = np.random.default_rng(seed)
    tables = [rng.random((3, 3)) * rng.choice([0, 1e-250, 1e-90, 1], (3, 3)) + np.eye(3) for _ in range(3)]
    start, move, emit = (table / table.sum(axis=1, keepdims=True) for table in tables)
    model, readings = HMM(start[0], move, emit), rng.integers(-1, 3, 6)
    paths = np.array(list(itertools.product(range(3), repeat=6)))
    with np.errstate(divide="ignore"):
        terms = np.log(np.where(readings < 0, 1, emit[paths, readings]))
        terms += np.log(np.column_stack([start[0, paths[:, 0]], move[paths[:, :-1], paths[:, 1:]]]))
    possible = np.isfinite(terms.cumsum(axis=1)).any(axis=0)
    if not possible.all():
        for query in (model.log_likelihood, model.smooth, model.path):
            with pytest.raises(ImpossibleReading, match=f"reading {possible.argmin() + 1} "):
                query(readings)
        return
    logs = terms.sum(axis=1)
    total = np.logaddexp.reduce(logs)
    assert_allclose([model.log_likelihood(readings), model.path(readings)[1]], [total, logs.max()], atol=1e-12)
    assert_allclose(model.smooth(readings), [np.bincount(step, np.exp(logs - total)) for step in paths.T], atol=1e-12)


def test_a_million_readings_and_a_state_that_comes_back():
    model = HMM([0.5, 0.5], np.eye(2), [[1, 0], [0.1, 0.9]])
    readings = np.append(np.zeros(10**6, int), 1)
    expected = math.log(0.5 * 0.9) + 10**6 * math.log(0.1)
    assert_allclose(model.begin().extended(readings[:-1]).extended([1]).log_likelihood, expected)
    assert (model.smooth(readings) == [0, 1]).all()


def test_a_gaussian_outlier_can_be_outweighed():
    model = GaussianHMM([0.5, 0.5], np.eye(2), [-1, 1], [1, 1])
    assert_allclose(model.smooth([1e4, np.nan, -1e4]), np.full((3, 2), 0.5), atol=1e-6)


@pytest.mark.parametrize("at", [1, 3, 6, 9])
def test_effects_are_the_estimates_with_a_gap(at):
    model, readings = HMM(*UMBRELLA), [0, 1, -1, 0, 0, 1]
    effects = model.effects(readings, at)
    assert [effect.step for effect in effects] == [1, 2, 4, 5, 6]
    for step, without in effects:
        assert_allclose(without, model.smooth([*readings[: step - 1], -1, *readings[step:], -1, -1, -1])[at - 1])
    assert [effect.step for effect in model.effects(readings, limit=2)] == [5, 6]


def test_states_are_immutable_and_picklable():
    state = pickle.loads(pickle.dumps(HMM(*UMBRELLA).begin().extended([0])))
    state.extended([1])
    state.estimate[:] = 0
    assert state.extended([0]).estimate[0] == pytest.approx(0.883, abs=5e-4)
    assert not state.model.move.flags.writeable
    with pytest.raises(AttributeError):
        state.model.move = None


def test_markov_chains():
    chain = MarkovChain([1, 0, 0], [[0.5, 0.5, 0], [0, 0.9, 0.1], [0, 0.3, 0.7]])
    assert chain.probability([0, -1, 1]) == pytest.approx(0.5 * 0.5 + 0.5 * 0.9)
    assert chain.probability([0, 2]) == 0
    assert_allclose(chain.stationary(), [0, 0.75, 0.25])
    assert MarkovChain([1, 0], [[0, 1], [1, 0]]).begin().ahead(10**18 + 1).tolist() == [0, 1]
    assert_allclose(baum_welch(chain, [[0, 0, 0, 1]]).model.move[0], [2 / 3, 1 / 3, 0])
    with pytest.raises(ModelError, match="not unique: a and b"):
        MarkovChain([1, 0], np.eye(2), "ab").stationary()


@pytest.mark.parametrize("readings", [[0, 2], [0, -2], [0, 0.5], [0, None], [[0, 1]], ["0"], 0])
def test_bad_readings(readings):
    with pytest.raises(ModelError, match="reading 2|the readings"):
        HMM(*UMBRELLA).smooth(readings)


def test_one_past_step_agrees_with_smoothing_even_on_which_reading_is_impossible():
    model = HMM([0.5, 0.5, 0], [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]], [[1, 0, 0], [0.5, 0.5, 0], [0, 0.5, 0.5]])
    for readings, at in itertools.product(itertools.product(range(-1, 3), repeat=4), (1, 2, 3)):
        try:
            expected = model.smooth(readings)[at - 1]
        except ImpossibleReading as impossible:
            with pytest.raises(ImpossibleReading, match=f"reading {impossible.step} "):
                model.estimate(readings, at)
        else:
            assert_allclose(model.estimate(readings, at), expected)
