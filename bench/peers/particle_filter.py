"""Steps of a bootstrap filter, from a C++ model and from a system file, beside Numba, a jitted JAX
scan and the `particles` package. See particle_problems.py for the work."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import particles

import particle_jax
import particle_numba
from harness import Bench, Json, best_seconds
from particle_problems import MODELS, Model, forcing, require_agreement, run_credent, simulate
from report import Row, speedup
from tables import Array

EXAMPLES = Path(__file__).resolve().parents[2] / "tools" / "examples"
#: Particles, and enough steps to time them.
SIZES = ((1000, 1000), (100_000, 30), (1_000_000, 10))


class Bootstrap(particles.FeynmanKac):  # type: ignore[misc]
    """The package's lowest level, which spares it the objects for distributions."""

    def __init__(self, model: Model, readings: list[list[float]], count: int) -> None:
        super().__init__(len(readings))
        self.model, self.readings = model, readings
        self.random = np.random.Generator(np.random.SFC64(0))
        size = (count, len(model.prior_means))
        self.start = self.random.normal(model.prior_means, model.prior_deviations, size)

    def M0(self, _count: int) -> Array:  # noqa: N802
        return self.M(0, self.start)

    def M(self, step: int, x: Array) -> Array:  # noqa: N802
        noise = self.random.standard_normal(x.T.shape)
        return np.stack(self.model.move(list(x.T), list(noise), forcing(step)), axis=1)

    def logG(self, step: int, _before: Array, x: Array) -> Any:  # noqa: N802
        pairs = zip(self.readings[step], self.model.observe(list(x.T)), strict=True)
        return sum(-0.5 * (y - seen) ** 2 - math.log(2 * math.pi) / 2 for y, seen in pairs)


def run_package(model: Model, readings: list[list[float]], count: int) -> Json:
    bootstrap = Bootstrap(model, readings, count)

    def work() -> Json:
        smc = particles.SMC(fk=bootstrap, N=count, ESSrmin=1.0, collect="off")
        means = [smc.W @ smc.X for _ in smc]
        return {"log_likelihood": smc.logLt, "means": np.ravel(means).tolist()}

    return {**work(), "seconds": best_seconds(work, budget_seconds=1) / len(readings)}


PEERS = {"Numba": particle_numba.run, "jitted JAX": particle_jax.run, "particles": run_package}


def instruction_sets(bench: Bench) -> list[str]:
    """The widest, which has the targets, and AVX2."""
    devices = bench.run("credent", "devices", "--json")["devices"]
    usable = [entry["name"] for entry in devices if entry["kind"] == "cpu" and entry["usable"]]
    return [name for name in usable if name in (usable[0], "avx2")]


def run(bench: Bench) -> Iterator[Row]:
    sets = instruction_sets(bench)
    for model in MODELS.values():
        if not bench.includes(model.name):
            continue
        sources = (("C++", model.name, 5), ("system file", EXAMPLES / f"{model.name}.yaml", 4))
        for count, steps in ((1000, 20),) if bench.quick else SIZES:
            readings = simulate(model, steps)
            peers = {name: peer(model, readings, count) for name, peer in PEERS.items()}
            seconds = {name: theirs["seconds"] for name, theirs in peers.items()}
            for form, source, target in sources:
                for name in sets:
                    title = f"{model.name}, {count:,} particles, {form}, {name}"
                    ours = run_credent(bench, source, readings, count, name)
                    for peer, theirs in peers.items():
                        require_agreement(f"{title}, {peer}", ours, theirs, count, steps)
                    note = f"{count / ours['seconds']:.3g} particle-steps/s"
                    judged = target if name == sets[0] else None
                    yield speedup(title, ours["seconds"], seconds, judged, note)
