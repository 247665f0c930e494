"""The bootstrap filter as one jitted scan. As a program it times that and prints JSON."""

import argparse
import json
import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from harness import Json, best_seconds
from particle_problems import MODELS, Model, forcing, simulate

Tensor = Any


def systematic_ancestors(weights: Tensor, shift: Tensor) -> Tensor:
    """Counts the particles that end before each slot, which is faster than searching."""
    count = len(weights)
    sums = jnp.cumsum(weights)
    ends = (sums * (count / sums[-1]) + shift).astype(jnp.int32)
    marks = jnp.zeros(count, jnp.int32).at[ends].add(1, mode="drop")
    return jnp.minimum(jnp.cumsum(marks), count - 1)


def step(model: Model, x: Tensor, row: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor]]:
    key, push, measured = row
    for_noise, for_shift = jax.random.split(key)
    noise: Tensor = jax.random.normal(for_noise, x.shape, jnp.float32)
    x = jnp.stack(model.move(x, noise, push))
    logs = -0.5 * sum((measured[i] - seen) ** 2 for i, seen in enumerate(model.observe(x)))
    peak = jnp.max(logs)
    weights = jnp.exp(logs - peak)
    total = weights.sum()
    mean = (x * weights).sum(axis=1) / total
    ancestors = systematic_ancestors(weights, jax.random.uniform(for_shift, dtype=jnp.float32))
    copies = x.at[:, ancestors].get(mode="promise_in_bounds", indices_are_sorted=True)
    return copies, (mean, peak + jnp.log(total / len(weights)))


def run(model: Model, readings: list[list[float]], count: int) -> Json:
    """On the default device, with the faster of two generators."""
    steps = len(readings)
    size = (count, len(model.prior_means))
    start = np.random.default_rng(0).normal(model.prior_means, model.prior_deviations, size)
    particles = jnp.asarray(start.T, jnp.float32)
    pushes = jnp.asarray([forcing(n) for n in range(steps)], jnp.float32)
    scan = jax.jit(lambda x, rows: jax.lax.scan(partial(step, model), x, rows))

    def finished(rows: Tensor) -> Tensor:
        return jax.block_until_ready(scan(particles, rows))  # type: ignore[no-untyped-call]

    seconds = math.inf
    for generator in ("threefry2x32", "rbg"):
        keys = jax.random.split(jax.random.key(0, impl=generator), steps)
        work = partial(finished, (keys, pushes, jnp.asarray(readings, jnp.float32)))
        _, (means, logs) = work()
        seconds = min(seconds, best_seconds(work, budget_seconds=0.7))
    normaliser = steps * len(readings[0]) * math.log(2 * math.pi) / 2
    return {
        "seconds": seconds / steps,
        "log_likelihood": float(np.asarray(logs, float).sum()) - normaliser,
        "means": np.asarray(means).ravel().tolist(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("count", type=int)
    parser.add_argument("steps", type=int)
    parser.add_argument("device", choices=("cpu", "cuda"))
    arguments = parser.parse_args()
    model = MODELS[arguments.model]
    with jax.default_device(jax.devices(arguments.device)[0]):
        print(json.dumps(run(model, simulate(model, arguments.steps), arguments.count)))


if __name__ == "__main__":
    main()
