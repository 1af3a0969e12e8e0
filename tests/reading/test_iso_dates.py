import random

from educe.reading import dates


def test_the_quick_reading_of_iso_agrees_with_the_general_one():
    chance, read = random.Random(0), 0
    for _ in range(2000):
        month, day, hour, minute, second = (chance.randrange(most) for most in (14, 33, 26, 63, 63))
        text = f"{chance.randrange(10_000):04}-{month:02}-{day:02}{chance.choice('T ')}{hour:02}:{minute:02}"
        text = f"{text}:{second:02}.{chance.randrange(10**8):08}"[: chance.choice([10, 16, 19, 21, 26, 28])]
        assert dates.iso(f" {text}") is None  # so the space sends it the general way
        assert dates.readings(text) == dates.readings(f" {text}")
        read += dates.iso(text) is not None
    assert read > 500
