"""The particle filter's steps in the GPU bundle, with the targets that they have on an H100."""

import importlib.util
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Json, OutOfTimeError
from particle_problems import VELOCITY, require_agreement, run_credent, simulate
from report import Row, skipped, speedup

TARGET_RATE = 1e10
TARGET_LATENCY = 200e-6
TARGET_OVER_JAX = 2
#: The bundle has a copy of the example.
SYSTEM_FILE = Path(__file__).with_name("constant-velocity.yaml")


def latency(bench: Bench) -> Iterator[Row]:
    """From the call of `predict` until the estimate is on the host."""
    count = bench.size(1_000_000, 2000)
    readings = simulate(VELOCITY, bench.size(2000, 20))
    ours = run_credent(bench, VELOCITY.name, readings, count, bench.device)
    yield Row(
        f"particle step, {count:,} x 4, 99th percentile",
        ours["p99_seconds"],
        "s",
        target=f"<= {TARGET_LATENCY * 1000:g} ms",
        met=ours["p99_seconds"] <= TARGET_LATENCY,
    )


@dataclass
class Throughput:
    """`run_credent` comes first."""

    count: int
    steps: int = 30
    ours: Json | None = None

    @property
    def title(self) -> str:
        return f"particle step, {self.count:,} x 4"

    def run_credent(self, bench: Bench) -> Iterator[Row]:
        readings = simulate(VELOCITY, self.steps)
        self.ours = run_credent(bench, VELOCITY.name, readings, self.count, bench.device)
        rate = self.count / self.ours["seconds"]
        target = f">= {TARGET_RATE:g}"
        yield Row(self.title, rate, "particle-steps/s", target=target, met=rate >= TARGET_RATE)
        from_file = run_credent(bench, SYSTEM_FILE, readings, self.count, bench.device)
        require_agreement(self.title, self.ours, from_file, self.count, self.steps)
        rate = self.count / from_file["seconds"]
        yield Row(f"{self.title}, from a system file", rate, "particle-steps/s")

    def run_jax(self, bench: Bench) -> Iterator[Row]:
        if self.ours is None:
            return
        if importlib.util.find_spec("jax") is None:
            yield skipped(self.title, "jax is not installed")
            return
        script = Path(__file__).with_name("particle_jax.py")
        options = (VELOCITY.name, self.count, self.steps, bench.device)
        try:
            theirs = bench.run(sys.executable, "-B", script, *options)
        except OutOfTimeError:
            yield skipped(self.title, "jax ran out of time")
            return
        # Beyond a million particles, JAX's running sum in float32 limits its accuracy.
        require_agreement(self.title, self.ours, theirs, min(self.count, 1_000_000), self.steps)
        peer = {"jitted JAX": theirs["seconds"]}
        yield speedup(self.title, self.ours["seconds"], peer, TARGET_OVER_JAX)
