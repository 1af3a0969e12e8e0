"""Plots show what the rules test, in the model's words and units."""

import pytest

import educe
from educe.plots import save, to_text

KB = """
entity tank
attribute gauge(tank): series of number "bar" means "the gauge of {tank}"
attribute limit(tank): number
attribute depth: number 0..10 "m" term low falling(0, 5)
kalman trend "the level and its drift":
  state level, drift
  start [1, 0] noise [[4, 0], [0, 1]]
  move [[1, 1], [0, 1]] noise [[0.01, 0], [0, 0.01]]
  emit [[1, 0]] noise [[0.1]]
  observe gauge
network odds "How the coin falls": node coin: heads 0.5, tails 0.5
rule full: if probability(trend.level > limit at now + STEPS) > 0.5 then overflow
rule dry: if last(gauge) < 0.25 or 7 < depth then dry
rule bet: if probability(odds.coin is heads) > 0.7 then bet
fact tank(a), gauge(a) = [1, 2, 3], limit(a) = 9, tank(b), gauge(b) = [1], limit(b) = 4, depth = 2
"""


@pytest.mark.parametrize("steps", [24, 5000])
def test_a_model_of_time(steps, tmp_path):
    consultation = educe.loads(KB.replace("STEPS", str(steps))).consult()
    plot = consultation.plot("trend(a)")
    level = plot.tracks[0]
    assert (plot.ahead, level.bounds, level.unit) == (steps, (0.25, 9), "bar")
    assert level.values.predicted[-1] == pytest.approx(consultation.value(f"mean(trend(a).level at now + {steps})"))
    assert consultation.plot("trend(b)").tracks[0].bounds == (0.25, 4)
    text = to_text(plot)
    for part in ("the level and its drift", "level (bar); rules test at 0.25, 9", "the gauge of a (bar)", f"+{steps}"):
        assert part in text
    assert "..." not in text
    save(plot, tmp_path / "a.svg")
    assert "rules test at 0.25, 9 bar" in (tmp_path / "a.svg").read_text()


def test_the_other_kinds(tmp_path):
    consultation = educe.loads(KB.replace("STEPS", "1")).consult()
    for subject, bound in {"depth": "7 m", "gauge(a)": "0.25", "odds": "0.7"}.items():
        assert f"rules test at {bound}" in to_text(consultation.plot(subject))
        save(consultation.plot(subject), tmp_path / "a.svg")
    assert "How the coin falls" in (tmp_path / "a.svg").read_text()
