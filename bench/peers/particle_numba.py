"""The bootstrap filter in Numba: float32, fast maths, no allocation in a step, and simple loops
that LLVM can vectorise. It draws by the ziggurat from SFC64, NumPy's fastest generator."""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from harness import Json, best_seconds
from particle_problems import GROWTH, Model, forcing

Array = Any
F = np.float32

compiled: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(
    fastmath=True, error_model="numpy", cache=True
)
#: What takes another function cannot be cached.
compiled_anew: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(
    fastmath=True, error_model="numpy"
)


@compiled
def growth(x: Array, z: Array, push: Any, measured: Array, logs: Array) -> None:
    states, noise, seen = x[0], z[0], measured[0]
    for i in range(len(logs)):
        old = states[i]
        new = F(0.5) * old + F(25) * old / (F(1) + old * old) + push + F(math.sqrt(10)) * noise[i]
        states[i] = new
        residual = seen - new * new * F(0.05)
        logs[i] = F(-0.5) * residual * residual


@compiled
def velocity(x: Array, z: Array, _push: Any, measured: Array, logs: Array) -> None:
    logs[:] = 0
    for axis in range(2):
        place, speed, a, b = x[2 * axis], x[2 * axis + 1], z[2 * axis], z[2 * axis + 1]
        seen = measured[axis]
        for i in range(len(logs)):
            new = place[i] + speed[i] + F(math.sqrt(0.1 / 3)) * a[i]
            place[i] = new
            speed[i] += F(math.sqrt(0.075)) * a[i] + F(math.sqrt(0.025)) * b[i]
            logs[i] -= F(0.5) * (seen - new) * (seen - new)


@compiled
def find_ancestors(weights: Array, rate: float, shift: float, ancestors: Array) -> None:
    """Marks where each particle's copies start and fills the gaps, without a branch."""
    count = len(weights)
    ancestors[:] = 0
    position = shift
    for i in range(count):
        ancestors[np.uint32(min(position, count))] = i
        position += weights[i] * rate
    latest = ancestors[0]
    for i in range(count):
        latest = max(latest, ancestors[i])
        ancestors[i] = latest


@compiled_anew
def bootstrap(
    move: Any, start: Array, pushes: Array, readings: Array, random: Any, means: Array
) -> float:
    x, z = start.copy(), np.empty_like(start)
    states, count = x.shape
    weights = np.empty(count, F)
    ancestors = np.empty(count + 1, np.uint32)
    log_likelihood = 0.0
    for n in range(len(readings)):
        for noise in z:
            for i in range(count):
                noise[i] = random.standard_normal()
        move(x, z, pushes[n], readings[n], weights)
        peak = weights[0]
        for i in range(count):
            peak = max(peak, weights[i])
        total = 0.0
        for i in range(count):
            weights[i] = math.exp(max(weights[i] - peak, F(-60)))
            total += weights[i]
        log_likelihood += peak + math.log(total / count)
        find_ancestors(weights, count / total, random.random(), ancestors)
        for j in range(states):
            old, new = x[j], z[j]
            moment = F(0)
            for i in range(count):
                moment += weights[i] * old[i]
            means[n, j] = moment / total
            for i in range(count):
                new[i] = old[ancestors[i]]
        x, z = z, x
    return log_likelihood


def run(model: Model, readings: list[list[float]], count: int) -> Json:
    steps, states = len(readings), len(model.prior_means)
    random = np.random.Generator(np.random.SFC64(0))
    start = random.normal(model.prior_means, model.prior_deviations, (count, states))
    means = np.empty((steps, states))
    arguments = (
        growth if model is GROWTH else velocity,
        np.ascontiguousarray(start.T, F),
        np.array([forcing(n) for n in range(steps)], F),
        np.array(readings, F),
        random,
        means,
    )
    normaliser = steps * len(readings[0]) * math.log(2 * math.pi) / 2
    result = {"log_likelihood": bootstrap(*arguments) - normaliser, "means": means.ravel().tolist()}
    return {**result, "seconds": best_seconds(lambda: bootstrap(*arguments), 30, 1) / steps}
