"""Random knowledge bases about households, their members and the members' jobs, with tables of cases for them."""

DECLARED = """
entity member
entity job in member
entity pet
attribute urban: yes/no
attribute rent: number {0}
attribute age(member): number means "the age of {{member}}"
attribute pay(member): number {1}
attribute ill(member): yes/no {2}
attribute role(member): one of a, b, c {3}
attribute likes(member): any of a, b
attribute hours(job): number {4} means "the hours of {{job}} for {{member}}"
attribute night(job): yes/no
attribute tame(pet): yes/no {5}
"""
INPUTS = {
    "": {"urban": "yes/no", "rent": "number"},
    "member": {"age": "number", "pay": "number", "ill": "yes/no", "role": "one of", "likes": "any of"},
    "job": {"hours": "number", "night": "yes/no"},
    "pet": {"tame": "yes/no"},
}
OPTIONS = ["default 0", "default 2", "closed", "default a", "default 1", "default yes"]
GATES = ["only if urban", "only if age > 1", "only if urban", "only if not ill", "only if night or age > 2", ""]
NUMBERS = [0, 1, 2, 3, 5, 0.1, 0.2, 64.45, 2.675, 1200.3]


class Theory:
    def __init__(self, chance):
        self.chance, self.variables = chance, 0
        self.kinds = {entity: dict(own) for entity, own in INPUTS.items()}
        options = zip(OPTIONS, GATES, strict=True)
        self.text = DECLARED.format(*(" ".join(each for each in pair if chance.random() < 0.3) for pair in options))
        self.text += f"threshold {chance.choice([0.2, 0.2, 0, 0.5])}\n"
        self.made = []
        for number in range(chance.randint(2, 6)):
            self.conclude(f"x{number}", chance.choice(["", "", "", "member", "member", "job"]))

    def conclude(self, name, entity):
        chance = self.chance
        kind, declared = chance.choice(["yes/no", "number", "one of"]), chance.random() < 0.75
        if declared:
            option = {"yes/no": "closed", "number": "default 1", "one of": "default b"}[kind] * (chance.random() < 0.2)
            self.text += (
                f"attribute {name}{f'({entity})' * bool(entity)}: {kind}{' a, b, c' * (kind == 'one of')} {option}\n"
            )
        for number in range(1 if kind == "number" and chance.random() < 0.8 else chance.randint(1, 3)):
            written = entity and (not declared or chance.random() < 0.5)
            bound = [("?i" if written else "", entity)] * bool(entity) + [("", "member")] * (
                entity == "job" and not written
            )
            head, first = name + "(?i)" * bool(written), [self.leaf(bound[:1], 0, True)] if written else []
            if chance.random() < 0.25:
                bound, binding = self.bind(bound)
                first.append(binding)
            premise = " and ".join([*first, f"({self.condition(bound, 2)})"])
            if chance.random() < 0.3:
                inner, binding = self.bind(bound) if chance.random() < 0.4 else (bound, self.leaf(bound, 0))
                premise += f" unless {binding}" + f" and {self.leaf(inner, 0)}" * (chance.random() < 0.5)
            value = {"yes/no": "", "number": f" = {self.number(bound, 2)}", "one of": f" is {'abc'[number]}"}[kind]
            cf = chance.choice([1, 1, 1, 0.9, 0.6, 0.3, 1 if kind == "number" else -0.5])
            overrides = f" overrides {name}r0" * (number > 0 and chance.random() < 0.3)
            self.text += f"rule {name}r{number}{overrides}: if {premise} then {head}{value} cf {cf}\n"
        self.kinds[entity][name] = kind if declared or kind != "one of" else "open"
        self.made.append((name, entity, declared))

    def bind(self, bound):
        """A new variable, and a condition that binds it."""
        self.variables += 1
        name, entity = f"?v{self.variables}", self.chance.choice(["member", "member", "member", "job", "pet"])
        members = [each or "member" for each, own in bound if own == "member"]
        if self.chance.random() < 0.35:
            text = self.leaf([(name, entity)], 0, True)
        else:
            text = f"{entity}({name}{f', {self.chance.choice([*members, name + chr(112)])}' * (entity == 'job')})"
        if entity == "member" and members and self.chance.random() < 0.4:
            text += f" and {name} != {members[0]}"
        return [(name, entity), *bound], text

    def read(self, bound, kinds, own=False):
        choices = [
            (name + f"({variable})" * bool(variable), kind)
            for variable, entity in [*bound[:1], *bound, *[("", "")] * (not own)]
            for name, kind in self.kinds[entity].items()
            if kind in kinds and (variable or not entity or (name, entity, False) not in self.made)
        ]
        return self.chance.choice(choices[-3:] + choices)

    def leaf(self, bound, depth, binding=False):
        chance = self.chance
        text, kind = self.read(bound, ("yes/no", "number", "one of", "open", "any of"), binding)
        if not binding and chance.random() < 0.12:
            return f"{chance.choice(['known', 'unknown'])} {text}"
        if kind == "number":
            text = self.number(bound, depth) if depth and chance.random() < 0.6 else text
            return f"{text} {chance.choice(['<', '>=', '>', '!='])} {'2' if binding else self.number(bound, 0)}"
        negated = "not " * (not binding and chance.random() < 0.3)
        return (
            negated + text
            if kind == "yes/no"
            else f"{text} is {negated}{'a' if kind == 'open' else chance.choice('ab')}"
        )

    def condition(self, bound, depth):
        if not depth or self.chance.random() < 0.5:
            return self.leaf(bound, depth)
        left, right = self.condition(bound, depth - 1), self.condition(bound, depth - 1)
        return f"({left} {self.chance.choice(['and', 'or'])} {right})"

    def number(self, bound, depth):
        chance, roll = self.chance, self.chance.random()
        if depth and roll < 0.55:
            inner, where = self.bind(bound)
            where += f" and {self.condition(inner, depth - 1)}" * (chance.random() < 0.7)
            function = chance.choice(["count", "count", "sum", "sum", "min", "max", "mean"])
            each = inner[0][0] if function == "count" and chance.random() < 0.8 else self.number(inner, depth - 1)
            return f"{function}({each} where {where})"
        if depth and roll < 0.7:
            return f"({self.number(bound, depth - 1)} {chance.choice('+-*/')} {self.number(bound, depth - 1)})"
        if depth and roll < 0.75:
            return f"(if {self.leaf(bound, 0)} then {self.number(bound, depth - 1)} else {self.number(bound, 0)})"
        return str(chance.randint(0, 3)) if chance.random() < 0.3 else self.read(bound, ("number",))[0]


def random_cell(chance, kind, gaps):
    if chance.random() < gaps:
        return None
    choices = {"yes/no": [True, False], "number": NUMBERS, "one of": "abc", "any of": [[], ["a"], ["b"], ["a", "b"]]}
    return chance.choice(choices[kind])


def random_tables(chance, length):
    """By entity, with the cases under "". The instances are in no order."""
    members = [
        (home, f"{chance.choice(['M', 'm ', 'é'])}{n}") for home in range(length) for n in range(chance.randint(0, 4))
    ]
    keys = {
        "": [(home,) for home in range(length)],
        "member": members,
        "job": [member for member in members for _ in range(chance.randint(0, 2))],
        "pet": [(home,) for home in range(length) for _ in range(chance.randint(0, 2))],
    }
    tables, gaps = {}, chance.choice([0, 0.1, 0.25])
    for entity, rows in keys.items():
        chance.shuffle(rows)
        table = tables[entity] = {"home": [row[0] for row in rows]}
        if entity in ("member", "job"):
            table["member"] = [row[1] for row in rows]
        for name, kind in INPUTS[entity].items():
            table[name] = [random_cell(chance, kind, gaps) for _ in rows]
            if chance.random() < 0.3:
                table[f"{name} cf"] = chance.choices([1, 0.9, 0.6, 0.4, 0.1], [30, 10, 10, 10, 1], k=len(rows))
    return tables


def consultation(kb, tables, home):
    """The consultation of one household, and the name of each of its instances by entity and row."""
    c, names = kb.consult(), {}
    for entity, table in tables.items():
        rows = [row for row, key in enumerate(table["home"]) if key == home]
        if entity == "job":  # they are numbered member by member
            rows.sort(key=lambda row: list(names["member"].values()).index(table["member"][row]))
        names[entity] = {
            row: table["member"][row] if entity == "member" else f"{entity}-{n}" for n, row in enumerate(rows, 1)
        }
        for row, name in names[entity].items():
            if entity:
                c.tell(entity, True, of=(name, table["member"][row]) if entity == "job" else name)
            for column in INPUTS[entity]:
                cf = table[f"{column} cf"][row] if f"{column} cf" in table else 1
                c.tell(column, table[column][row], of=name if entity else None, cf=cf)
    return c, names
