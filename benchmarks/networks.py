"""Bayesian networks beside pyAgrum, through a knowledge base. The networks come from ../shared."""

import gzip
import random
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pyagrum
from harness import Contender, race

import educe

FOLDER = Path(__file__).parents[2] / "shared/data/networks"
NAMES = ["alarm", "hepar2", "win95pts", "andes", "pigs", "pathfinder"]
ABSENT = f"The network rows need the bnlearn networks {', '.join(NAMES)} as .bif.gz files in {FOLDER}."


def loaded(name):
    """The knowledge base, and pyAgrum's network."""
    kb = educe.loads(f'network net from "{name}.bif.gz": observe all', folder=FOLDER)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "net.bif")).write_bytes(gzip.decompress((FOLDER / f"{name}.bif.gz").read_bytes()))
        return kb, pyagrum.loadBN(str(path))


def sampled(kb, rng, observed):
    """Some nodes' states in one draw from the network, so that the evidence is possible."""
    network, states = kb.networks()["net"], {}
    for position in network.order:
        node = network.nodes[position]
        row = node.table[tuple(states[parent] for parent in node.parents)]
        states[node.name] = rng.choices(range(len(row)), row)[0]
    return {name: network[name].states[states[name]] for name in observed}


def cases(kb, rng, count):
    """Each has its own five to ten findings, and a target that is not among them."""
    names = [node.name for node in kb.networks()["net"].nodes]
    chosen = [rng.sample(names, rng.randint(6, 11)) for _ in range(count)]
    return [(target, sampled(kb, rng, observed)) for target, *observed in chosen]


def engine(kind, network):
    made = kind(network)
    if hasattr(made, "setNumberOfThreads"):
        made.setNumberOfThreads(1)  # faster than its default on networks of this size
    return made


def close(ours, theirs):
    return all(np.allclose(a, b, atol=1e-5) for a, b in zip(ours, theirs, strict=True))


def posteriors(seed):
    if not FOLDER.is_dir():
        yield ABSENT
        return
    for name in NAMES:
        kb, network = loaded(name)
        asked = cases(kb, random.Random(seed), 20)
        nodes = [node.name for node in kb.networks()["net"].nodes]

        def ours(_, kb=kb, asked=asked):
            return [kb.consult(evidence).posteriors("net") for _, evidence in asked]

        def theirs(inference, asked=asked, nodes=nodes):
            found = []
            for _, evidence in asked:
                inference.setEvidence(evidence)
                inference.makeInference()
                found.append([inference.posterior(node).toarray() for node in nodes])
            return found

        def flat(results):
            return [
                np.concatenate([list(p.values()) for p in each.values()] if isinstance(each, dict) else each)
                for each in results
            ]

        kinds = {"pyAgrum, lazy": pyagrum.LazyPropagation, "pyAgrum, Shafer-Shenoy": pyagrum.ShaferShenoyInference}
        peers = [
            Contender(label, theirs, lambda k=kind, n=network: engine(k, n), flat) for label, kind in kinds.items()
        ]
        yield race(
            f"All posteriors on {name}", 3, Contender("educe", ours, read=flat), *peers, rounds=3, per=20, same=close
        )
        yield one_posterior(name, kb, network, random.Random(seed))


def one_posterior(name, kb, network, rng):
    """Every round has new evidence on new nodes, so no plan is used twice. The ten queries stay the same."""
    targets = [target for target, _ in cases(kb, rng, 10)]
    nodes = kb.networks()["net"]
    queries = {target: f'probability(net.{target} is "{nodes[target].states[0]}")' for target in targets}
    rounds = [
        [(target, evidence) for target, (_, evidence) in zip(targets * 3, cases(kb, rng, 30), strict=True)]
        for _ in range(3)
    ]
    our_rounds, their_rounds = iter(rounds), iter(rounds)
    for query in queries.values():
        kb.consult().value(query)

    def ours(asked):
        return [kb.consult(evidence).value(queries[target]) for target, evidence in asked]

    def theirs(prepared):
        (inference, asked), found = prepared, []
        for target, evidence in asked:
            inference.setEvidence(evidence)
            inference.setTargets({target})
            found.append(inference.posterior(target).toarray()[0])
        return found

    peer = Contender(
        "pyAgrum, elimination", theirs, lambda: (engine(pyagrum.VariableElimination, network), next(their_rounds))
    )
    work = f"One posterior on {name}"
    return race(work, 2, Contender("educe", ours, lambda: next(our_rounds)), peer, rounds=3, per=30, same=close)


def network_batch(seed):
    if not FOLDER.is_dir():
        return
    (kb, network), rng = loaded("alarm"), random.Random(seed)
    nodes = kb.networks()["net"].nodes
    observed = [node.name for node in rng.sample(nodes, 10)]
    rows = [sampled(kb, rng, observed) for _ in range(10_000)]
    columns = {name: np.array([row[name] for row in rows]) for name in observed}
    targets = [node for node in nodes if node.name not in observed]
    show = [f'probability(net.{node.name} is "{node.states[0]}")' for node in targets]

    def theirs(inference):
        found = []
        for row in rows:
            inference.updateEvidence(row)
            inference.makeInference()
            found.append([inference.posterior(node.name)[0] for node in targets])
        return np.transpose(found)

    warnings.filterwarnings("ignore", "inputs with no column")
    ours = Contender("educe", lambda _: kb.batch(columns, show=show), read=lambda found: [found[name] for name in show])
    peer = Contender("pyAgrum, lazy", theirs, lambda: engine(pyagrum.LazyPropagation, network))
    yield race("10,000 cases on alarm, 27 posteriors each", 100, ours, peer, rounds=2, same=close)
