"""The two models of the particle benchmarks, as in tools/examples, and credent's side of a race.

Every side keeps float32 particles if it can, and at each step predicts, weighs, finds the mean and
the likelihood, and resamples systematically. credent also finds the covariance, and from a system
file the innovations. This file needs only the standard library.
"""

import math
import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Bench, Json, require_close

#: One entry for each state: a number, or an array over the particles.
States = Sequence[Any]

_SPREAD = math.sqrt(0.1)


def growth_move(x: States, z: States, forcing: Any) -> States:
    return (0.5 * x[0] + 25 * x[0] / (1 + x[0] * x[0]) + forcing + math.sqrt(10) * z[0],)


def velocity_move(x: States, z: States, _forcing: Any) -> States:
    first, second, third = _SPREAD / math.sqrt(3), _SPREAD * math.sqrt(0.75), _SPREAD / 2
    return (
        x[0] + x[1] + first * z[0],
        x[1] + second * z[0] + third * z[1],
        x[2] + x[3] + first * z[2],
        x[3] + second * z[2] + third * z[3],
    )


@dataclass(frozen=True)
class Model:
    """Each state has a normal prior and one normal draw a step; the sensor has unit noise."""

    name: str
    prior_means: tuple[float, ...]
    prior_deviations: tuple[float, ...]
    move: Callable[[States, States, Any], States]
    observe: Callable[[States], States]


GROWTH = Model("growth", (0,), (2,), growth_move, lambda x: (x[0] * x[0] * 0.05,))
VELOCITY = Model(
    "constant-velocity", (0, 1, 0, 1), (2, 0.5, 2, 0.5), velocity_move, lambda x: (x[0], x[2])
)
MODELS = {model.name: model for model in (GROWTH, VELOCITY)}


def forcing(step: int) -> float:
    """Of the growth model, in the step with that index."""
    return 8 * math.cos(1.2 * (step + 1))


def simulate(model: Model, steps: int) -> list[list[float]]:
    source = random.Random(1)
    x: States = list(map(source.gauss, model.prior_means, model.prior_deviations))
    readings = []
    for step in range(steps):
        x = model.move(x, [source.gauss(0, 1) for _ in x], forcing(step))
        readings.append([source.gauss(seen, 1) for seen in model.observe(x)])
    return readings


def run_credent(
    bench: Bench, source: str | Path, readings: list[list[float]], count: int, device: str
) -> Json:
    """`source` is the name of a C++ model, or a system file."""
    table = bench.scratch / "readings.csv"
    header = ",".join(f"y{i}" for i in range(len(readings[0])))
    table.write_text("\n".join([header, *(",".join(map(repr, row)) for row in readings)]) + "\n")
    return bench.run("scenario", "particles", source, table, count, device)


def require_agreement(what: str, ours: Json, theirs: Json, count: int, steps: int) -> None:
    """Within Monte Carlo error. Medians, since a small filter now and then loses a mode."""
    error = 1 / math.sqrt(count)
    gaps = [abs(a - b) for a, b in zip(ours["means"], theirs["means"], strict=True)]
    require_close(f"{what}, typical gap between the means", statistics.median(gaps), 0, 10 * error)
    per_step = (side["log_likelihood"] / steps for side in (ours, theirs))
    require_close(f"{what}, log-likelihood of a step", next(per_step), next(per_step), 5 * error)
