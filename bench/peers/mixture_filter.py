"""A step of the mixture filter with 32 components, beside the same filter in Numba.

The peer keeps covariances instead of factors, never splits, and on learned models corrects only
the weights for the gates' sum. All of that is less work.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import learned_filters
import mixture_numba
import tables
from harness import Bench, best_seconds, require_close
from report import Row, speedup
from tables import Array

COMPONENTS = 32
GLINT = """
states: [x, vx, y, vy]
prior: {mean: 0, deviation: 1}
transition:
  equations: {x: x + vx, y: y + vy}
  noise: {variance: 0.1}
sensors:
  position:
    equations: {seen_x: x, seen_y: y}
    noise: {mixture: [{weight: 0.9, variance: 1}, {weight: 0.1, variance: 25}]}
"""


def race(bench: Bench, work: str, system: Path, readings: Array, peer: Callable[[], float]) -> Row:
    table = tables.save_npy(bench.scratch / "readings.npy", readings)
    ours, theirs, steps = (
        bench.run("scenario", "mixture-filter", system, table),
        peer(),
        len(readings),
    )
    # Both are approximations.
    require_close("log-likelihood", ours["log_likelihood"], theirs, 0.1 * steps)
    note = f"log-likelihood {ours['log_likelihood']:.2f}, peer {theirs:.2f}"
    peers = {"Numba": best_seconds(peer, budget_seconds=2) / steps}
    return speedup(f"mixture filter step, {work}", ours["seconds"] / steps, peers, 2, note)


def glint(bench: Bench, steps: int) -> Row:
    random = np.random.default_rng(0)
    f, q = np.kron(np.eye(2), [[1, 1], [0, 1]]), 0.1 * np.eye(4)
    noise = np.array([[0.9, 1], [0.1, 25]])
    state, readings = random.normal(size=4), np.empty((steps, 2))
    for reading in readings:
        state = random.multivariate_normal(f @ state, q)
        reading[:] = random.normal(state[::2], 1 if random.random() < 0.9 else 5)
    system = bench.scratch / "glint.yaml"
    system.write_text(GLINT)

    def peer() -> float:
        return float(mixture_numba.glint_filter_of(4)(f, q, noise, readings, COMPONENTS))

    return race(bench, "4 states, mixture noise", system, readings, peer)


def regressions(path: Path) -> Array:
    model = json.loads(path.read_text())
    (centre, value), joint = np.transpose(model["means"]), np.array(model["covariances"])
    slope = joint[:, 0, 1] / joint[:, 0, 0]
    noise = joint[:, 1, 1] - slope * joint[:, 0, 1]
    return np.column_stack([model["weights"], centre, joint[:, 0, 0], value, slope, noise])


def kitagawa_readings(steps: int, seed: int) -> Array:
    random = np.random.default_rng(seed)
    state, readings = random.normal(0, 0.5, 1), np.empty((steps, 1))
    for reading in readings:
        state = random.normal(learned_filters.growth(state), 0.2)
        reading[:] = random.normal(learned_filters.sine(state), 0.01)
    return readings


def kitagawa(bench: Bench, steps: int) -> Row:
    system, *models = learned_filters.learn_kitagawa(bench, bench.size(1000, 40), 0)
    transition, sensor = map(regressions, models)
    readings = kitagawa_readings(steps, 0)

    def peer() -> float:
        return float(mixture_numba.learned_filter(transition, sensor, readings[:, 0], COMPONENTS))

    work = f"Kitagawa, learned models of {len(transition)} and {len(sensor)}"
    return race(bench, work, system, readings, peer)


def run(bench: Bench) -> Iterator[Row]:
    steps = bench.size(200, 3)
    yield glint(bench, steps)
    yield kitagawa(bench, steps)
