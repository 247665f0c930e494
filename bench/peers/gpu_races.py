"""The timed steps of the GPU bundle, with the targets that they have on an H100."""

import importlib.util
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import mixtures
from harness import Bench, OutOfTimeError, best_seconds, component_count, require_close
from kernel_times import Timing, time_kernels
from report import Row, quantity, skipped, speedup

PEERS = {"torch": "compiled PyTorch", "jax": "jitted JAX"}
TARGET_OVER_PEERS = 2


@dataclass
class Race:
    """A float32 kernel beside PyTorch and JAX. `run_credent` comes first."""

    work: str
    kernel: str
    dimension: int
    components: int
    rows: int
    target_seconds: float
    ours: Timing | None = None

    def prepare(self, bench: Bench) -> tuple[str, Path, int]:
        rows = bench.size(self.rows, 6400)
        mixture = mixtures.overlapping(self.dimension, self.components)
        title = f"{self.work}, {rows:,} x {self.dimension}, K = {self.components}"
        return title, mixtures.save(bench.scratch / "race.json", mixture), rows

    def run_credent(self, bench: Bench) -> Iterator[Row]:
        title, model, rows = self.prepare(bench)
        (self.ours,) = time_kernels(bench, f"^{self.kernel}/float32", model, rows).values()
        yield Row(
            title,
            self.ours.seconds,
            "s",
            target=f"<= {quantity(self.target_seconds, 's')}",
            met=self.ours.seconds <= self.target_seconds,
            note=f"{self.ours.items_per_second:.3g} pairs/s",
        )

    def run_peer(self, package: str, bench: Bench) -> Iterator[Row]:
        title, model, rows = self.prepare(bench)
        if self.ours is None:
            return
        if not all(map(importlib.util.find_spec, ("numpy", package))):
            yield skipped(title, f"{package} is not installed")
            return
        script = Path(__file__).with_name("frameworks.py")
        options = (package, self.work, model, "--rows", rows, "--device", bench.device)
        try:
            theirs = bench.run(sys.executable, "-B", script, *options)
        except OutOfTimeError:
            yield skipped(title, f"{package} ran out of time; a second run finds its cache warm")
            return
        # Each side draws its own rows, and the peers may multiply in TF32.
        tolerance = 0.02 + 10 / rows**0.5
        require_close(title, self.ours.mean_log_density, theirs["mean_log_density"], tolerance)
        peer = {PEERS[package]: theirs["seconds"]}
        yield speedup(title, self.ours.seconds, peer, TARGET_OVER_PEERS)


def races() -> list[Race]:
    return [
        Race("log-density", "LogDensity", 2, 256, 16_000_000, 256 * 16_000_000 / 1.5e12),
        Race("em", "Moments", 4, 32, 100_000_000, 0.015),
    ]


def reductions(bench: Bench) -> Iterator[Row]:
    """The kernel makes one mixture of 64 components for every 64 rows."""
    count, target_seconds = bench.size(10_000, 10), 0.01
    pool = mixtures.overlapping(4, bench.size(4099, 67), spread=2)
    model = mixtures.save(bench.scratch / "pool.json", pool)
    (timing,) = time_kernels(bench, "^MergeNearest/", model, 64 * count).values()
    yield Row(
        f"{count:,} Runnalls reductions, 4-D, 64 to 8",
        timing.seconds,
        "s",
        target=f"<= {quantity(target_seconds, 's')}",
        met=timing.seconds <= target_seconds,
    )


def default_fit(bench: Bench) -> Iterator[Row]:
    """The whole command with every core; on a GPU, beside the same command without it."""
    rows = bench.size(200_000, 500)
    truth = mixtures.save(bench.scratch / "truth.json", mixtures.overlapping(4, 32, spread=3))
    table, model = bench.scratch / "rows.csv", bench.scratch / "model.json"
    bench.credent("sample", truth, "-n", rows, "-o", table)

    def fit_on(device: str) -> tuple[float, float]:
        there = replace(bench, device=device)
        seconds = best_seconds(lambda: there.credent("fit", table, "-o", model, threads=0), 1)
        return seconds, there.credent("score", model, table)["mean_nll"]

    title = f"fit, {rows:,} x 4"
    seconds, nll = fit_on(bench.device)
    note = f"{component_count(model)} components, NLL {nll:.3f}"
    if bench.device == "cpu":
        yield Row(title, seconds, "s", note=note)
    else:
        cpu_seconds, cpu_nll = fit_on("cpu")
        yield speedup(title, seconds, {"CPU": cpu_seconds}, note=f"{note}; CPU {cpu_nll:.3f}")
