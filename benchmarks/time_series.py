"""Hidden Markov models beside hmmlearn, and a Kalman filter beside statsmodels: on arrays, and from Python lists."""

import statistics

import numpy as np
from harness import Contender, race
from hmmlearn.hmm import CategoricalHMM
from statsmodels.tsa.statespace.kalman_smoother import SMOOTHER_STATE, SMOOTHER_STATE_COV, KalmanSmoother

import educe
from educe.models.temporal import HMM, Kalman

SYMBOLS = 8
LENGTHS = {2: 1_000_000, 16: 100_000, 256: 2_000}
STEPS = 100_000


def close(ours, theirs):
    return np.allclose(ours, theirs, rtol=1e-7, atol=1e-7)


def duel(work, target, ours, name, theirs, same=close):
    return race(work, target, Contender("educe", lambda _: ours()), Contender(name, lambda _: theirs()), same=same)


def hidden(seed, n):
    rng = np.random.default_rng([seed, n])
    tables = rng.dirichlet(np.ones(n)), rng.dirichlet(np.ones(n), n), rng.dirichlet(np.ones(SYMBOLS), n)
    peer = CategoricalHMM(n, n_features=SYMBOLS, implementation="scaling")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = tables
    model = HMM(*tables, [f"s{i}" for i in range(n)], [f"o{k}" for k in range(SYMBOLS)])
    return model, peer, rng.integers(SYMBOLS, size=LENGTHS[n])


def equally_likely(model, readings):
    """Paths can tie, so they are compared by their probability."""

    def score(path):
        path = np.array([model.states.index(s) for s in path] if isinstance(path[0], str) else path)
        return np.log([model.start[path[0]], *model.move[path[:-1], path[1:]], *model.emit[path, readings]]).sum()

    return lambda ours, theirs: abs(score(ours) - score(theirs)) < 1e-5


def array_rows(model, peer, readings):
    column = readings[:, None]
    yield "likelihood", lambda: model.log_likelihood(readings), lambda: peer.score(column), close
    yield "smoothing", lambda: model.smooth(readings), lambda: peer.predict_proba(column), close
    yield "Viterbi", lambda: model.path(readings).states, lambda: peer.predict(column), equally_likely(model, readings)


def hmm_text(model):
    def row(names, chances):
        return ", ".join(f"{name} {chance:.17f}" for name, chance in zip(names, chances, strict=True))

    lines = [f"attribute seen: series of one of {', '.join(model.symbols)}", "hmm m:"]
    lines.append(f"  start {row(model.states, model.start)}")
    for word, names, table in (("move", model.states, model.move), ("emit", model.symbols, model.emit)):
        lines += [f"  {word} {state} -> {row(names, each)}" for state, each in zip(model.states, table, strict=True)]
    return "\n".join([*lines, "  observe seen"])


def list_rows(model, peer, readings):
    """Both sides start from the same list of names."""
    kb, seen = educe.loads(hmm_text(model)), [model.symbols[code] for code in readings]
    codes = {symbol: code for code, symbol in enumerate(model.symbols)}

    def ask(expression):
        return lambda: kb.consult({"seen": seen}).value(expression)

    def column():
        return np.fromiter(map(codes.__getitem__, seen), int, len(seen))[:, None]

    def path():
        return np.array(model.states, dtype=object)[peer.predict(column())].tolist()

    yield "likelihood", ask("log-likelihood(m)"), lambda: peer.score(column()), close
    yield "smoothing", ask("probability(m is s0 at 1)"), lambda: peer.predict_proba(column())[0, 0], close
    yield "Viterbi", ask("likeliest(m)"), path, equally_likely(model, readings)


def hmm_races(seed, rows, way, target):
    for n, length in LENGTHS.items():
        for query, ours, theirs, same in rows(*hidden(seed, n)):
            yield duel(f"HMM {query}, {n} states, {length:,} readings, {way}", target, ours, "hmmlearn", theirs, same)


def hmm(seed):
    rows = list(hmm_races(seed, array_rows, "on arrays", 1))
    yield from rows
    mean = statistics.geometric_mean(row.theirs / row.ours for row in rows)
    yield f"HMMs on arrays: geometric mean {mean:.2f}x, target 3x, {'met' if mean >= 3 else '**missed**'}."


def hmm_kb(seed):
    yield from hmm_races(seed, list_rows, "through a knowledge base", 2)


def tracker(seed, axes):
    """A position and a speed on each axis, with a tenth of the readings missing."""
    rng = np.random.default_rng(seed)
    blocks = [[100, 0], [0, 25]], [[1, 1], [0, 1]], [[0.1, 0], [0, 0.01]], [[1, 0]], [[4]]
    model = Kalman(np.zeros(2 * axes), *(np.kron(np.eye(axes), block) for block in blocks))
    readings = rng.normal(0, 0.3, (STEPS, axes)).cumsum(axis=0) + rng.normal(0, 2, (STEPS, axes))
    readings[rng.random(readings.shape) < 0.1] = np.nan
    return model, readings


def peer_smoothing(model, readings):
    peer = KalmanSmoother(model.sensors, len(model.start), smoother_output=SMOOTHER_STATE | SMOOTHER_STATE_COV)
    peer.bind(readings)
    peer["design"], peer["obs_cov"], peer["transition"] = model.emit, model.emit_noise, model.move
    peer["selection"], peer["state_cov"] = np.eye(len(model.start)), model.move_noise
    peer.initialize_known(model.start.copy(), model.start_noise.copy())
    result = peer.smooth()
    return result.smoothed_state.T, result.smoothed_state_cov.T


def kalman(seed):
    for axes in (1, 2):
        model, readings = tracker(seed, axes)
        yield duel(
            f"Kalman filter and smoother, {2 * axes} variables, {STEPS:,} steps with gaps",
            3,
            lambda model=model, readings=readings: model.smooth(readings),
            "statsmodels",
            lambda model=model, readings=readings: peer_smoothing(model, readings),
            lambda ours, theirs: all(map(close, ours, theirs)),
        )


def kalman_kb(seed):
    model, readings = tracker(seed, 1)
    seen = [None if np.isnan(reading) else reading for reading in readings[:, 0].tolist()]
    lines = ["attribute seen: series of number", "kalman cart:", "  state position, speed"]
    for word in ("start", "move", "emit"):
        lines.append(f"  {word} {getattr(model, word).tolist()} noise {getattr(model, word + '_noise').tolist()}")
    kb = educe.loads("\n".join([*lines, "  observe seen"]))
    yield duel(
        f"Kalman filter and smoother, {STEPS:,} steps with gaps, through a knowledge base",
        2,
        lambda: kb.consult({"seen": seen}).value("mean(cart.position at 1)"),
        "statsmodels",
        lambda: peer_smoothing(model, np.array(seen, dtype=float))[0][0, 0],
    )
