"""Knowledge bases of many shapes, each at any size. In each, `result` is the goal and `dial` an input that it reads."""

import math
from datetime import date, datetime, timedelta
from typing import NamedTuple

DIAL = "goal result attribute dial: number 0..1 "


class Shape(NamedTuple):
    text: str
    facts: dict
    change: tuple  # an attribute, its arguments, and two values to tell in turn
    proof: str = "result"
    files: tuple = ()  # pairs of a name and a text


def people(count, letter="p"):
    return [f"{letter}{n}" for n in range(count)]


def edges(rng, nodes, count):
    names = people(nodes, "n")
    return list({tuple(rng.sample(names, 2)): None for _ in range(count)})


def wide(rng, scale):
    """1,000 rules for one goal"""
    names = people(1000 * scale)
    rules = (f"attribute {name}: yes/no rule r{name}: if {name} then likely cf 0.0001" for name in names)
    text = DIAL + "define result = dial * certainty(likely) " + "\n".join(rules)
    return Shape(text, {name: rng.random() < 0.7 for name in names}, ("p7", (), True, False))


def deep(rng, scale):
    """A chain of 1,000 rules"""
    rules = [f"rule r{n}: if s{n} then s{n + 1} cf 0.99999" for n in range(1000 * scale)]
    rng.shuffle(rules)
    text = DIAL + f"attribute s0: yes/no define result = dial * certainty(s{len(rules)}) " + "\n".join(rules)
    return Shape(text, {"s0": True}, ("s0", (), False, True))


def instances(rng, scale):
    """2,000 instances, with CFs and defaults"""
    rooms = people(2000 * scale, "r")
    text = """entity room attribute degrees(room): number term cold falling(12, 19)
    attribute open(room): yes/no attribute fault(room): one of air, sludge, none default none
    rule air: if degrees is cold unless open then fault is air cf 0.7
    rule sludge: if degrees < 13 then fault is sludge cf 0.6
    define result = dial * count(?r where room(?r) and fault(?r) is air)"""
    facts = {"room": rooms, "degrees": [(r, rng.randint(10, 24)) for r in rooms], "open": rng.sample(rooms, 100)}
    return Shape(DIAL + text, facts, ("degrees", ("r7",), 11, 22))


def join(rng, scale):
    """Four relations in a bad order, 2,000 people"""
    names = people(2000 * scale)
    text = """attribute lives(who, city): yes/no attribute knows(who, whom): yes/no
    rule r: if lives(?a, ?c) and lives(?d, ?c) and knows(?b, ?d) and knows(?a, ?b) then near(?a, ?d)
    define result = dial * count(?a where near(?a, ?d))"""
    knows = list({(name, rng.choice(names)): None for name in names * 3})
    facts = {"lives": [(name, f"c{rng.randrange(10)}") for name in names], "knows": knows}
    return Shape(DIAL + text, facts, ("knows", knows[7], False, True))


def doubling(rng, scale):
    """Non-linear recursion, 10,000 paths"""
    nodes = round(100 * math.sqrt(scale))
    text = """attribute edge(from, to): yes/no rule direct: if edge(?x, ?y) then path(?x, ?y)
    rule both: if path(?x, ?y) and path(?y, ?z) then path(?x, ?z)
    define result = dial * count(?y where path(n0, ?y))"""
    found = edges(rng, nodes, 3 * nodes) + [("n0", "n1")]
    return Shape(DIAL + text, {"edge": found}, ("edge", found[7], False, True))


def trust(rng, scale):
    """Recursion with CFs, 10,000 paths"""
    nodes = round(100 * math.sqrt(scale))
    text = """attribute edge(from, to): yes/no rule direct: if edge(?x, ?y) then path(?x, ?y)
    rule onward: if path(?x, ?y) and edge(?y, ?z) then path(?x, ?z) cf 0.95
    define result = dial * sum(certainty(path(n0, ?y)) where path(n0, ?y))"""
    found = edges(rng, nodes, 3 * nodes) + [("n0", "n1")]
    facts = {f"edge({a}, {b})": (True, rng.randint(60, 100) / 100) for a, b in found}
    return Shape(DIAL + text, facts, ("edge", found[7], False, True))


def game(rng, scale):
    """A loop of defaults, 1,000 positions"""
    nodes = 1000 * scale
    text = """attribute move(from, to): yes/no rule r: if move(?x, ?y) unless wins(?y) then wins(?x)
    define result = dial * count(?x where wins(?x))"""
    moves = list({(f"n{n}", f"n{rng.randrange(n + 1, nodes + 1)}"): None for n in [*range(nodes)] * 2})
    return Shape(DIAL + text, {"move": moves}, ("move", moves[7], False, True))


def aggregate(rng, scale):
    """Aggregates of 10,000 prices"""
    items = people(10_000 * scale)
    text = """attribute price(item): number
    define total = sum(price(?i) where known price(?i))
    define result = dial * total / max(price(?i) where price(?i) < 900)"""
    return Shape(DIAL + text, {"price": [(i, rng.randint(1, 99_999) / 100) for i in items]}, ("price", ("p7",), 5, 50))


def fuzzy(rng, scale):
    """A Mamdani block for 200 instances"""
    rooms = people(200 * scale, "r")
    terms = "term low triangle(0, 0, 5) term mid triangle(0, 5, 10) term high triangle(5, 10, 10)"
    text = f"""entity room attribute gap(room): number 0..10 {terms} attribute valve(room): number 0..10 {terms}
    rule a: if gap is low then valve is low rule b: if gap is mid then valve is mid
    rule c: if gap is high then valve is high define result = dial * mean(valve(?r) where room(?r))"""
    facts = {"room": rooms, "gap": [(r, rng.uniform(0, 10)) for r in rooms]}
    return Shape(DIAL + text, facts, ("gap", ("r7",), 1, 9))


def network(rng, scale):
    """A network of 100 nodes"""
    nodes = ["node x0: yes 0.5, no 0.5"]
    for n in range(1, 100 * scale):
        yes, no = rng.randint(6, 9), rng.randint(1, 4)
        rows = f"yes -> yes 0.{yes}, no 0.{10 - yes} no -> yes 0.{no}, no 0.{10 - no}"
        nodes.append(f"node x{n} given x{rng.randrange(n // 2, n)}: {rows}")
    seen = [f"x{n}" for n in range(7, len(nodes), 3)]
    text = f"define result = dial * probability(net.x0 is yes) network net: {' '.join(nodes)} observe {', '.join(seen)}"
    return Shape(DIAL + text, {name: rng.random() < 0.5 for name in seen}, ("x7", (), True, False))


def series(rng, scale):
    """An HMM on 5,000 readings"""
    text = """attribute signal: series of one of low, high attribute calm: yes/no
    hmm mode: start idle 0.5, busy 0.5 move idle -> idle 0.9, busy 0.1 move busy -> idle 0.2, busy 0.8
      emit idle -> low 0.8, high 0.2 emit busy -> low 0.3, high 0.7 observe signal
    define result = dial * probability(mode is busy at 3)"""
    return Shape(DIAL + text, {"signal": rng.choices(["low", "high"], k=5000 * scale)}, ("dial", (), 0.5, 1))


def covers(rng, scale):
    """Covers among 100 causes"""
    findings = people(500 * scale, "f")
    causes = {name: rng.sample(findings, 20) for name in people(100 * scale, "c")}
    text = " ".join(f"attribute {name}: yes/no" for name in findings) + " define result = dial * abduced(c0) "
    text += " ".join(f"cause {name} prior 0.01 explains {', '.join(signs)}" for name, signs in causes.items())
    present = [sign for name in ("c0", "c1", "c2") for sign in causes[name][:4]]
    return Shape(DIAL + text, dict.fromkeys(present, True), (present[0], (), False, True))


def actions(rng, scale):
    """2,000 firings"""
    orders = people(2000 * scale)
    text = """attribute order(id): number attribute shipped(id): yes/no
    action ship: when order(?id) is ?size do retract order(?id), tell shipped(?id)
    define result = dial * count(?id where shipped(?id))"""
    return Shape(DIAL + text, {"order": [(each, rng.randint(1, 9)) for each in orders]}, ("order", ("p7",), 1, 2))


def table(rng, scale):
    """A first-hit table of 500 rows"""
    rows = (f"{n}..{n + 20}, >= {rng.randrange(10)} -> {n + 1}" for n in range(500 * scale))
    text = """attribute weight: number attribute zone: number define result = dial * rate
    table rates hit first given weight, zone then rate:\n"""
    return Shape(DIAL + text + "\n".join(rows), {"weight": 490 * scale, "zone": 7}, ("zone", (), 8, 9))


def records(rng, scale):
    """500 invoices, with dates, money and a function"""
    bills = people(500 * scale)
    text = """entity bill attribute sent(bill): date attribute amount(bill): number "EUR" decimals 2
    define band(?x, ?from, ?to) = max(0, min(?x, ?to) - ?from)
    rule late: if sent(?b) + 1 month < 2024-09-01 then fee(?b) = round(0.02 * band(amount(?b), 100, 800), 2)
    define result = dial * sum(fee(?b) where known fee(?b))"""
    sent = [(b, str(date(2024, 1, 1) + timedelta(rng.randrange(365)))) for b in bills]
    facts = {"bill": bills, "sent": sent, "amount": [(b, rng.randint(1, 99_999) / 100) for b in bills]}
    return Shape(DIAL + text, facts, ("sent", ("p7",), "2024-01-31", "2024-12-01"))


def roll_up(rng, scale):
    """A roll-up of 500 parts"""
    parts = people(500 * scale)
    text = """attribute assembly(part): yes/no attribute quantity(whole, part): number attribute price(part): number
    rule bought: if price(?p) is ?c then cost(?p) = ?c
    rule built: if assembly(?a) then cost(?a) = sum(quantity(?a, ?p) * cost(?p) where known quantity(?a, ?p))
    define result = dial * cost(p0)"""
    uses = [(parts[(n - 1) // 4], part, rng.randint(1, 3)) for n, part in enumerate(parts) if n]
    wholes = dict.fromkeys(whole for whole, _, _ in uses)
    prices = [(part, rng.randint(1, 99)) for part in parts if part not in wholes]
    facts = {"assembly": list(wholes), "quantity": uses, "price": prices}
    return Shape(DIAL + text, facts, ("price", (parts[-1],), 5, 50))


def cases(rng, scale):
    """1,000 past cases"""
    signs = people(10, "f")
    rows = [[*signs, "outcome"]]
    rows += ([*rng.choices(["yes", "no"], k=10), rng.choice(["flu", "cold"])] for _ in range(1000 * scale))
    text = " ".join(f"attribute {name}: yes/no" for name in signs)
    text += f""" attribute outcome: one of flu, cold
    cases past from "past.csv" given {", ".join(signs)} then outcome nearest 15
    rule reuse: if precedent(past is ?d) then outcome is ?d define result = dial * certainty(outcome is flu)"""
    files = (("past.csv", "\n".join(map(",".join, rows))),)
    return Shape(DIAL + text, {name: rng.random() < 0.5 for name in signs}, ("f7", (), True, False), files=files)


def endorsed(rng, scale):
    """`without` over 300 endorsed rules"""
    names = people(300 * scale)
    text = """endorsement hearsay against "it was said" endorsement measured for "it was measured"
    rule firm: if likely without hearsay then sure define result = dial * certainty(sure) """
    for n, name in enumerate(names):
        text += f"attribute {name}: yes/no endorsed {'measured' if n % 2 else 'hearsay'} "
        text += f"rule r{name}: if {name} then likely cf 0.005\n"
    return Shape(DIAL + text, {name: rng.random() < 0.7 for name in names}, ("p7", (), True, False))


def sugeno(rng, scale):
    """A Sugeno block for 200 instances"""
    rooms = people(200 * scale, "r")
    text = """entity room attribute gap(room): number 0..10 term low falling(0, 10) term high rising(0, 10)
    attribute valve(room): number defuzzify weighted-mean
    rule a: if gap is low then valve = 2 * gap + 1 rule b: if gap is high then valve = 5 * gap
    define result = dial * mean(valve(?r) where room(?r))"""
    facts = {"room": rooms, "gap": [(r, rng.uniform(0, 10)) for r in rooms]}
    return Shape(DIAL + text, facts, ("gap", ("r7",), 1, 9))


def timed_series(rng, scale):
    """A Kalman filter on 2,000 readings with times"""
    text = """attribute depth: series of number every 1 minute
    kalman tank: state level start 0 noise 4 move 1 noise 1 emit 1 noise 2 observe depth
    define result = dial * mean(tank.level)"""
    minutes = rng.sample(range(2200 * scale), 2000 * scale)
    log = {(datetime(2024, 1, 1) + timedelta(minutes=n)).isoformat(): rng.randint(10, 90) / 10 for n in minutes}
    return Shape(DIAL + text, {"depth": log}, ("dial", (), 0.5, 1))


def measurements(rng, scale):
    """`do` in a network of 50 nodes and 50 measurements"""
    sizes = people(50 * scale, "m")
    nodes = ["node x0: yes 0.5, no 0.5"]
    for n, name in enumerate(sizes, 1):
        nodes.append(f"node x{n} given x{(n - 1) // 2}: yes -> yes 0.8, no 0.2 no -> yes 0.3, no 0.7")
        nodes.append(f"node {name} given x{n}: yes -> gaussian(5, 2) no -> gaussian(7, 2)")
    text = " ".join(f"attribute {name}: number" for name in sizes)
    text += " define result = dial * probability(net.x3 given do(net.x1))"
    text += f" network net: {' '.join(nodes)} observe {', '.join(sizes)}"
    return Shape(DIAL + text, {name: rng.randint(3, 9) for name in sizes}, ("m7", (), 4, 8))


SHAPES = [wide, deep, instances, join, doubling, trust, game, aggregate, fuzzy, network, series, covers, actions]
SHAPES += [table, records, roll_up, cases, endorsed, sugeno, timed_series, measurements]
