"""A benefit for households of one to six members, beside OpenFisca."""

import numpy as np
import polars as pl
from harness import Contender, race
from openfisca_core.entities import build_entity
from openfisca_core.periods import DateUnit
from openfisca_core.simulations import SimulationBuilder
from openfisca_core.taxbenefitsystems import TaxBenefitSystem
from openfisca_core.variables import Variable

import educe

HOUSEHOLDS, MONTH = 100_000, "2025-01"

SCHEME = """
goal award
entity member
attribute savings: number 0..1000000 decimals 2
attribute age(member): number 0..120
attribute student(member): yes/no
attribute pay(member): number 0..100000 decimals 2
attribute dependant(member): yes/no closed

rule young: if age < 18 or (age < 21 and student) then dependant
define children = count(?m where dependant(?m))
define income = sum(pay(?m) where member(?m) and not dependant(?m))
rule paid: if savings <= 8000 and income <= 1500 + 400 * children then award = 80 + 60 * children
rule unpaid: if savings > 8000 or income > 1500 + 400 * children then award = 0
"""


def openfisca_scheme():
    person = build_entity("person", "persons", "A member", is_person=True)
    household = build_entity("household", "households", "A household", roles=[{"key": "member", "plural": "members"}])
    system = TaxBenefitSystem([person, household])

    def dependant(person, period):
        age = person("age", period)
        return (age < 18) | ((age < 21) & person("student", period))

    def children(household, period):
        return household.sum(household.members("dependant", period))

    def income(household, period):
        return household.sum(household.members("pay", period) * ~household.members("dependant", period))

    def award(household, period):
        count = household("children", period)
        paid = (household("savings", period) <= 800_000) & (household("income", period) <= 150_000 + 40_000 * count)
        return paid * (80 + 60 * count)

    # Its floats have 32 bits, which would lose cents, so its money is in whole cents.
    for name, entity, kind, formula in [
        ("savings", household, int, None),
        ("age", person, int, None),
        ("student", person, bool, None),
        ("pay", person, int, None),
        ("dependant", person, bool, dependant),
        ("children", household, int, children),
        ("income", household, int, income),
        ("award", household, int, award),
    ]:
        fields = {"value_type": kind, "entity": entity, "definition_period": DateUnit.MONTH}
        system.add_variable(type(name, (Variable,), fields | ({"formula": formula} if formula else {})))
    return system


def openfisca_awards(system, homes, members, numbered):
    """With `numbered`, it is spared its own join, and looks each household's row up in a table."""
    builder = SimulationBuilder()
    builder.create_entities(system)
    ids, keys = homes["household"], members["household"]
    if numbered:
        people, group = builder.populations["person"], builder.populations["household"]
        people.count, group.count, group.ids = len(keys), len(ids), ids
        rows = np.zeros(ids.max() + 1, np.intp)
        rows[ids] = np.arange(len(ids))
        group.members_entity_id = rows.take(keys)
    else:
        builder.declare_person_entity("person", range(len(keys)))
        builder.join_with_persons(builder.declare_entity("household", ids), keys, np.zeros(len(keys), int))
    simulation = builder.build(system)
    for name, column in (*homes.items(), *members.items()):
        if name != "household":
            simulation.set_input(name, MONTH, column)
    return simulation.calculate("award", MONTH)


def tables(seed):
    """Money is in cents."""
    rng = np.random.default_rng(seed)
    homes = {"household": np.arange(HOUSEHOLDS) + 1000, "savings": rng.integers(0, 1_200_000, HOUSEHOLDS)}
    keys = np.repeat(homes["household"], rng.integers(1, 7, HOUSEHOLDS))
    count = len(keys)
    pay = rng.integers(0, 200_000, count) * (rng.random(count) < 0.6)
    return homes, {"household": keys, "age": rng.integers(0, 90, count), "student": rng.random(count) < 0.3, "pay": pay}


def households(seed):
    (homes, members), kb, system = tables(seed), educe.loads(SCHEME), openfisca_scheme()
    cases = pl.DataFrame(homes | {"savings": homes["savings"] / 100})
    instances = {"member": pl.DataFrame(members | {"pay": members["pay"] / 100})}
    ours = Contender("educe", lambda _: kb.batch(cases, ["award"], instances=instances)["award"].to_numpy())
    work = f"{HOUSEHOLDS:,} households of 1 to 6 members: a test for each, a count, a sum and an award"
    for numbered, title in (False, work), (True, "The same, with OpenFisca's populations filled by hand"):
        peer = Contender("OpenFisca", lambda _, numbered=numbered: openfisca_awards(system, homes, members, numbered))
        yield race(title, 1, ours, peer, same=np.array_equal)
