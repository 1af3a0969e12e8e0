"""How amounts are checked for their units and their length, and how they are shown."""

import pytest

import educe

PAY = """
attribute monthly: number "EUR/month"
attribute rent: number "eur / month"
attribute yearly: number "EUR/year" decimals 2
attribute wage(person): number "EUR/month"
attribute plain: number
attribute inside: number "°C"
attribute kelvin: number "K"
attribute start: date
attribute notice: number "days"
"""


@pytest.mark.parametrize(
    "text",
    [
        "define x = monthly + yearly",
        "define x = yearly - 5 - monthly",
        "rule r: if monthly > yearly then x",
        "define yearly = monthly",
        "define yearly = -round(monthly + 100, 2)",
        "define z = y + yearly\ndefine y = x\ndefine x = monthly - rent",
        "define plain = monthly\ndefine x = plain < yearly",
        "define x = max(monthly, yearly)",
        "define yearly = sum(wage(?p) where known wage(?p))",
        "rule r: if monthly is ?m and yearly > ?m then x",
        "score s: monthly if plain > 0, yearly if plain > 1",
        'advice if plain > 0: "{monthly + yearly}"',
        "never monthly > yearly",
        "goal plain until monthly > yearly",
        "action a: when plain > 0 do tell yearly = monthly",
        'test "t": expect monthly = yearly',
        "define kelvin = inside",
    ],
)
def test_different_units_do_not_mix(text):
    with pytest.raises(educe.LoadError, match="is in .* and .* is in "):
        educe.loads(PAY + text)


@pytest.mark.parametrize(
    "text",
    [
        "define x = monthly + rent + plain + 5",
        "define yearly = 12 * monthly",
        "define x = monthly + yearly / 12",
        "define x = monthly / yearly + inside",
        "define yearly = count(wage(?p) where known wage(?p))",
        "define kelvin = inside + 273.15",
        "rule r: if monthly > 0 and yearly > 0 then x",
        "rule a: if plain > 0 then x = monthly\nrule b: if plain < 0 then x = yearly / 12",
        "table t given monthly then yearly: < 10 -> 100",
        "define x = start + notice",
    ],
)
def test_what_is_sound_loads(text):
    assert educe.loads(PAY + text).attributes()


@pytest.mark.parametrize("query", ["x + yearly", "x < yearly"])
def test_a_query_does_not_mix_units(query):
    with pytest.raises(educe.Error, match="x is in EUR/month and yearly is in EUR/year"):
        educe.loads(PAY + "define x = monthly").consult().value(query)


def test_decimals_show_and_do_not_round():
    c = educe.loads(f"""{PAY}
        define yearly = 12 * monthly
        goal yearly
        advice if yearly > 0: "{{yearly}}, or {{format(monthly, 0)}}, or {{monthly / 3}}"
        action a: when yearly > 0 do say "{{yearly}}" """).consult({"monthly": 1000.5004})
    c.run()
    (found,) = c.conclusions()
    assert (found.text, found.statement) == ("yearly = 12,006.00 EUR/year", "yearly = 12006.0048")
    assert found.value == c.value("yearly") == 12006.0048
    assert (c.show("yearly"), c.said()) == ("12,006.00 EUR/year", ["12,006.00"])
    assert c.advice()[0].text == "12,006.00, or 1,001, or 333.500133"
    assert "12,006.00 EUR/year" in str(c.how("yearly"))


@pytest.mark.parametrize(
    "value, shown", [(2 / 3, "0.666667"), (12345678.5, "12345678.5"), (1e-9 / 3, "3.33333e-10"), (0.9999999, "1")]
)
def test_a_headline_has_six_digits_of_a_fraction(value, shown):
    (found,) = educe.loads("attribute a: number\ndefine x = a").consult({"a": value}).conclusions()
    assert (found.text, found.value) == (f"x = {shown}", value)


@pytest.mark.parametrize("option", ["number decimals 1.5", "number decimals -1", "date decimals 2"])
def test_decimals_are_checked(option):
    with pytest.raises(educe.LoadError, match="decimals"):
        educe.loads(f"attribute a: {option}")


def test_a_whole_number_too_long_to_hold_is_refused():
    long = 12345678901234567
    kb = educe.loads("attribute a: number\nattribute b(n): number\nattribute s: series of number")
    for facts in ({"a": long}, {"a": str(long)}, {"b": [(1, long)]}, {"s": [1, long]}):
        with pytest.raises(educe.Error, match="too many digits"):
            kb.consult(facts)
    with pytest.raises(educe.LoadError, match="too many digits"):
        educe.loads(f"define x = {long} + 1")
    assert "too many digits" in kb.batch({"a": [1, long]}, show=["a"])["error"][1]
    assert kb.consult({"a": 10**30}).value("a = 1e30")
