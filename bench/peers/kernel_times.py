"""Reads the timings of `kernel_bench`."""

from dataclasses import dataclass
from pathlib import Path

from harness import Bench


@dataclass(frozen=True)
class Timing:
    seconds: float
    #: Mostly pairs, such as of a row and a component; else draws, particles or steps.
    items_per_second: float
    #: Over the rows, from the kernels that compute it; otherwise NaN.
    mean_log_density: float
    #: Those that an item cannot do without; 0 if they are not counted.
    multiplications: float = 0


def repetitions(bench: Bench) -> tuple[str, ...]:
    """Many short ones, so that the best is as undisturbed as the best call of a peer."""
    count = f"--benchmark_repetitions={bench.size(15, 1)}"
    return count, "--benchmark_min_time=0.01", "--benchmark_format=json"


def time_kernels(
    bench: Bench, pattern: str, model: Path, rows: Path | int, threads: int = 1
) -> dict[str, Timing]:
    """The best repetition of each kernel whose name, such as "Moments/float32", matches `pattern`.

    `rows` is a table, or how many rows to draw from the model.
    """
    output = bench.run(
        "kernel_bench",
        model,
        *("--table" if isinstance(rows, Path) else "--rows", rows),
        *("--device", bench.device, "--threads", threads),
        f"--benchmark_filter={pattern}",
        *repetitions(bench),
        threads=threads,
    )
    best: dict[str, Timing] = {}
    for run in output["benchmarks"]:
        name = run["run_name"].removesuffix("/real_time")
        seconds = run["real_time"] / 1000
        if run["run_type"] == "iteration" and (name not in best or seconds < best[name].seconds):
            check = run.get("mean_log_density", float("nan"))
            best[name] = Timing(seconds, run["items_per_second"], check, run["multiplications"])
    return best
