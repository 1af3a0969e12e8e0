"""Imported controllers against fuzzylite's own tables and against scikit-fuzzy."""

from functools import reduce
from pathlib import Path
from random import Random

import numpy as np
import pytest
import skfuzzy

import educe
from controllers import imported
from educe.compiler.procedure import Procedure
from educe.errors import LoadError
from educe.importers import convert

DATA = Path(__file__).parents[4] / "shared" / "data" / "fuzzy"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data/fuzzy is absent")

REFUSED = {
    "fuzzylite_Laundry.fis": ["cannot import a rule with no condition"] * 2,
    "octave_investment_portfolio.fis": [
        "cannot import ImpMethod einstein_product",
        "cannot import AggMethod einstein_sum",
    ],
}


@needs_data
@pytest.mark.parametrize("name", sorted(path.name for path in DATA.glob("*.f[ci][ls]")))
def test_a_real_file_is_imported_or_refused_by_name(name):
    if name in REFUSED:
        with pytest.raises(LoadError) as caught:
            convert(DATA / name)
        assert [fault.message for fault in caught.value.diagnostics] == REFUSED[name]
        return
    consultation = educe.loads(convert(DATA / name)).consult()
    while consultation.question():
        consultation.answer(0.4)
    assert consultation.conclusions()


def table_errors(name, inputs):
    """For each row of the .fld table, how far each output is from fuzzylite's."""
    kb = educe.loads(convert(DATA / name))
    table = np.genfromtxt((DATA / name).with_suffix(".fld"), names=True)
    names = table.dtype.names
    cases = [kb.consult(dict(zip(names[:inputs], row[:inputs], strict=True))) for row in table.tolist()]
    found = np.array([[case.value(name) for name in names[inputs:]] for case in cases], dtype=float)
    expected = np.array(table.tolist())[:, inputs:]
    assert (np.isnan(found) == np.isnan(expected)).all()
    return np.nan_to_num(abs(found - expected))


@needs_data
@pytest.mark.parametrize(
    ("name", "inputs", "allowed"),
    [
        ("fuzzylite_ObstacleAvoidance.fcl", 1, 1e-4),
        ("fuzzylite_ObstacleAvoidance.fis", 1, 1e-4),
        ("fuzzylite_SimpleDimmerChained.fcl", 1, 1e-4),
        ("fuzzylite_Laundry.fcl", 2, [80 / 500, 20 / 500]),  # one of its 500 samples of each range
    ],
)
def test_fuzzylites_tables_are_reproduced(name, inputs, allowed):
    assert (table_errors(name, inputs).max(axis=0) <= allowed).all()


@needs_data
@pytest.mark.parametrize("path", sorted(DATA.parent.glob("refused/fuzzylite_*.f[ci][ls]")), ids=lambda path: path.name)
def test_fuzzylites_sugeno_and_hybrid_tables_are_reproduced_alone_and_on_arrays(path, monkeypatch):
    kb = educe.loads(convert(path))
    table = np.genfromtxt(path.with_suffix(".fld"), names=True)
    outputs = [name for name in table.dtype.names if name.lower().endswith(("tip", "power"))]
    inputs = {name: table[name] for name in table.dtype.names if name not in outputs}
    cases = [kb.consult(dict(zip(inputs, row, strict=True))) for row in np.array([*inputs.values()]).T.tolist()]
    alone = {name: np.array([case.value(name) for case in cases], float) for name in outputs}
    monkeypatch.setattr(Procedure, "evidence", None)  # which a consultation of a Sugeno block would call
    for found in alone, kb.batch(inputs):
        for name in outputs:
            # fuzzylite samples a Mamdani output, and drops a rule of strength under 1e-6.
            allowed = 0.01 if name == "mTip" or path.name == "fuzzylite_SimpleDimmer.fis" else 2e-5
            assert found[name] == pytest.approx(table[name], abs=allowed, nan_ok=True)


@needs_data
def test_rules_whose_strengths_are_different_formulas_do_not_contradict():
    assert educe.loads(convert(DATA.parent / "refused" / "fuzzylite_hybrid_tipper.fis")).warnings() == []


def random_term(rng):
    """A .fis shape on 0..10, and scikit-fuzzy's function for it."""
    a, b, c, d = sorted(x / 2 + rng.random() / 4 for x in rng.sample(range(20), 4))
    s, t = rng.uniform(0.5, 2), rng.uniform(1, 3)
    return rng.choice(
        [
            ("trimf", [a, b, d], lambda x: skfuzzy.trimf(x, [a, b, d])),
            ("trimf", [a, c, d], lambda x: skfuzzy.trimf(x, [a, c, d])),
            ("trapmf", [a, b, c, d], lambda x: skfuzzy.trapmf(x, [a, b, c, d])),
            ("gaussmf", [s, b], lambda x: skfuzzy.gaussmf(x, b, s)),
            ("gauss2mf", [s, b, t, c], lambda x: skfuzzy.gauss2mf(x, b, s, c, t)),
            ("gbellmf", [s, t, c], lambda x: skfuzzy.gbellmf(x, s, t, c)),
            ("sigmf", [t, c], lambda x: skfuzzy.sigmf(x, c, t)),
            ("dsigmf", [t, a, t, d], lambda x: skfuzzy.dsigmf(x, a, t, d, t)),
            ("psigmf", [t, a, -s, d], lambda x: skfuzzy.psigmf(x, a, t, d, -s)),
            ("smf", [a, d], lambda x: skfuzzy.smf(x, a, d)),
            ("zmf", [a, d], lambda x: skfuzzy.zmf(x, a, d)),
            ("pimf", [a, b, c, d], lambda x: skfuzzy.pimf(x, a, b, c, d)),
        ]
    )


OPERATORS = {"min": np.fmin, "max": np.fmax, "prod": np.multiply, "sum": np.add, "probor": lambda p, q: p + q - p * q}
METHODS = {
    "AndMethod": ["min", "prod"],
    "OrMethod": ["max", "probor"],
    "ImpMethod": ["min", "prod"],
    "AggMethod": ["max", "sum", "probor"],
}


class RandomController:
    def __init__(self, rng, defuzzifier):
        self.methods = {key: rng.choice(choices) for key, choices in METHODS.items()} | {"DefuzzMethod": defuzzifier}
        self.terms = {name: [random_term(rng) for _ in range(3)] for name in "aby"}
        codes = [1, 2, 3, 1, 2, 3, -1, -2]
        self.rules = [
            (rng.choice(codes), rng.choice([0, *codes]), rng.choice(codes), rng.uniform(0.1, 0.9), rng.choice([1, 2]))
            for _ in range(6)
        ]

    def text(self):
        lines = ["[System]", "Type='mamdani'", *(f"{key}='{method}'" for key, method in self.methods.items())]
        for section, (name, terms) in zip(["Input1", "Input2", "Output1"], self.terms.items(), strict=True):
            lines += [f"[{section}]", f"Name='{name}'", "Range=[0 10]"]
            lines += [f"MF{n}='t{n}':'{kind}',{numbers}" for n, (kind, numbers, _) in enumerate(terms, 1)]
        return "\n".join([*lines, "[Rules]", *("{} {}, {} ({}) : {}".format(*rule) for rule in self.rules)])

    def degree(self, name, code, xs):
        heights = self.terms[name][abs(code) - 1][2](np.array(xs, dtype=float))
        return heights if code > 0 else skfuzzy.fuzzy_not(heights)

    def expected(self, inputs):
        xs = np.linspace(0, 10, 4001)
        conjoin, disjoin, imply, aggregate = (OPERATORS[self.methods[key]] for key in METHODS)
        sets = []
        for a, b, y, weight, word in self.rules:
            degrees = [self.degree(name, code, [inputs[name]]) for name, code in (("a", a), ("b", b)) if code]
            sets.append(imply(weight * reduce(conjoin if word == 1 else disjoin, degrees), self.degree("y", y, xs)))
        return skfuzzy.defuzz(xs, reduce(aggregate, sets), self.methods["DefuzzMethod"])


def peer_errors(folder, seed, defuzzifier):
    rng = Random(seed)
    controller = RandomController(rng, defuzzifier)
    if defuzzifier.endswith("om"):  # under other methods, scikit-fuzzy's exact ties depend on its samples
        controller.methods |= {"ImpMethod": "min", "AggMethod": "max"}
    kb = imported(folder, controller.text())
    cases = [{"a": rng.uniform(0, 10), "b": rng.uniform(0, 10)} for _ in range(3)]
    return [abs(kb.consult(case).value("y") - controller.expected(case)) for case in cases]


@pytest.mark.parametrize(
    ("defuzzifier", "count", "allowed"),
    [("centroid", 30, 2e-4), ("bisector", 8, 2e-3), ("mom", 8, 1e-2), ("som", 4, 5e-3), ("lom", 4, 5e-3)],
)
def test_random_controllers_agree_with_scikit_fuzzy(tmp_path, defuzzifier, count, allowed):
    assert max(error for seed in range(count) for error in peer_errors(tmp_path, seed, defuzzifier)) <= allowed
