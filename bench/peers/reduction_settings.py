"""The four settings in which reductions and optimal samples are compared."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

import mixtures
from harness import Bench, Json

COMPONENTS = 40
KEPT = 8


@dataclass(frozen=True)
class Setting:
    name: str
    dimension: int
    blur: float
    window_mean: float
    window_variance: float
    #: A filter's belief: narrow components in one cluster, with weights over six decades.
    tracking: bool = False

    @property
    def options(self) -> tuple[object, ...]:
        return (
            *("--blur", self.blur),
            *("--window-mean", self.window_mean),
            *("--window-variance", self.window_variance),
        )

    def mixture(self, seed: int) -> Json:
        random = np.random.default_rng(seed)
        shape = (COMPONENTS, self.dimension)
        if self.tracking:
            weights = 10 ** random.uniform(-6, 0, COMPONENTS)
            means = random.uniform(0, 400, self.dimension) + random.normal(0, 10, shape)
            deviations = random.uniform(0.7, 2, shape)
        else:
            weights = random.uniform(0, 1, COMPONENTS)
            means = random.uniform(0, 4, shape)
            deviations = self.dimension * random.uniform(0.05, 0.35, shape)
        axes = np.linalg.qr(random.normal(size=(*shape, self.dimension)))[0]
        roots = axes * deviations[:, None, :]
        return mixtures.model(weights.tolist(), means.tolist(), roots.tolist())

    def weak_distance(self, bench: Bench, first: Path, second: Path) -> Json:
        return bench.credent("distance", first, second, "--metric", "wsd", *self.options)

    def reduce(self, bench: Bench, original: Path, method: str) -> Path:
        reduced = bench.scratch / f"{method}.json"
        options = ("--components", KEPT, "--method", method, *self.options)
        bench.credent("reduce", original, *options, "-o", reduced)
        return reduced


SETTINGS = (
    *(Setting(f"{n}-D", n, 0.02 * n * n, 1, 4) for n in (1, 2, 4)),
    Setting("tracking", 2, 49, 200, 4e4, tracking=True),
)
