import random
from datetime import date, datetime, timedelta

import pytest
from dateutil.relativedelta import relativedelta

import educe

CASES = 1500


def moment(chance, kind):
    """Often near a month's end, where the rules differ."""
    first = date(chance.choice([1900, 2000, 2023, 2024, chance.randint(1200, 9000)]), chance.randint(1, 12), 1)
    day = first + timedelta(chance.choice([-1, -2, -3, -4, chance.randrange(28)]))
    return day if kind == "date" else datetime(day.year, day.month, day.day, chance.choice([0, 9, 23]), 30)


@pytest.mark.parametrize("kind", ["date", "datetime"])
def test_month_arithmetic_is_dateutils(kind):
    chance = random.Random(kind)
    kb = educe.loads(f"attribute a: {kind} attribute b: {kind} attribute n: number")
    rows = [(moment(chance, kind), moment(chance, kind), chance.randint(-150, 150)) for _ in range(CASES)]
    expected = {
        "a + n months": [a + relativedelta(months=n) for a, _, n in rows],
        "a - n months": [a - relativedelta(months=n) for a, _, n in rows],
        "a + n years": [a + relativedelta(years=n) for a, _, n in rows],
        "a - n weeks": [a - relativedelta(weeks=n) for a, _, n in rows],
        "months(a, b)": [12 * (gap := relativedelta(b, a)).years + gap.months for a, b, _ in rows],
        "weekday(a)": [int(f"{a:%w}") or 7 for a, _, _ in rows],
    }
    singles = [kb.consult(dict(zip("abn", row, strict=True))) for row in rows]
    together = kb.batch(dict(zip("abn", map(list, zip(*rows, strict=True)), strict=True)), list(expected))
    for text, wanted in expected.items():
        assert [c.value(text) for c in singles] == wanted, text
        assert list(together[text]) == wanted, text
