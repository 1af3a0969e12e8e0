"""The shipped controller, closing the loop round a simulated pole on a cart."""

import math
from pathlib import Path

import pytest

import educe

CART, POLE, HALF_LENGTH, GRAVITY, STEP = 1.0, 0.1, 0.5, 9.8, 0.01


def simulate(controller, angle, spin, seconds=5):
    """The angle in degrees after each step, for a uniform pole with no friction, until it lies flat."""
    angle, spin, angles = math.radians(angle), math.radians(spin), []
    while len(angles) < seconds / STEP and abs(angle) < math.pi / 2:
        push = controller(math.degrees(angle), math.degrees(spin))
        sin, cos = math.sin(angle), math.cos(angle)
        shove = (push + POLE * HALF_LENGTH * spin**2 * sin) / (CART + POLE)
        spin += STEP * (GRAVITY * sin - shove * cos) / (HALF_LENGTH * (4 / 3 - POLE * cos**2 / (CART + POLE)))
        angle += STEP * spin
        angles.append(math.degrees(angle))
    return angles


STARTS = [(0.5, 0), (12, 0), (-30, 0), (20, 60), (-5, 120)]


@pytest.mark.parametrize(("angle", "spin"), STARTS)
def test_the_controller_balances_the_pole(angle, spin):
    consultation = educe.load(Path(__file__).parents[2] / "kb" / "pendulum.kb").consult()

    def controller(angle, spin):
        consultation.tell("angle", angle)
        consultation.tell("spin", spin)
        return consultation.value("push")

    angles = simulate(controller, angle, spin)
    assert len(angles) == 500
    assert max(map(abs, angles)) < 35
    assert max(map(abs, angles[-100:])) < 0.01


@pytest.mark.parametrize(("angle", "spin"), STARTS)
def test_the_pole_falls_without_it(angle, spin):
    assert abs(simulate(lambda angle, spin: 0.0, angle, spin)[-1]) >= 90
