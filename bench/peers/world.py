"""The world model's time per observation as the scene grows, and its memory over a long log."""

from collections.abc import Iterator

from harness import Bench
from report import Row

GROWTH_LIMIT = 3
#: What the resident memory may gain after the first tenth of the log.
MEMORY_LIMIT = 1.05


def growth(bench: Bench) -> Iterator[Row]:
    small, large = (100, 1000) if bench.quick else (1000, 100_000)
    observations = bench.size(600_000, 4000)
    for dimension, form in ((2, "singles"), (3, "singles"), (3, "scans")):
        few, many = (
            bench.run("scenario", "world", count, dimension, form, observations)
            for count in (small, large)
        )
        for count, result in ((small, few), (large, many)):
            if abs(result["representatives"] - count) > 0.01 * count:
                raise RuntimeError(f"{count} things gave {result['representatives']}")
        ratio = many["seconds"] / few["seconds"]
        yield Row(
            f"an observation among {large:,}, {dimension}-D {form}",
            many["seconds"],
            "s",
            f"among {small:,}",
            few["seconds"],
            ratio,
            f"<= {GROWTH_LIMIT}x",
            ratio <= GROWTH_LIMIT,
        )
    size = f"{many['state_bytes'] / 1e6:.0f} MB"
    yield Row(f"saving {large:,} and their history", many["save_seconds"], "s", note=size)
    yield Row("loading them", many["load_seconds"], "s")


def memory(bench: Bench) -> Iterator[Row]:
    observations = bench.size(10_000_000, 20_000)
    resident = bench.run("scenario", "world-memory", observations)["resident_bytes"]
    ratio = max(resident) / resident[0]
    yield Row(
        f"most memory over {observations:,} observations",
        max(resident) / 1e6,
        "MB",
        "after a tenth",
        resident[0] / 1e6,
        ratio,
        f"<= {MEMORY_LIMIT}x",
        None if bench.quick else ratio <= MEMORY_LIMIT,
    )


def run(bench: Bench) -> Iterator[Row]:
    yield from growth(bench)
    yield from memory(bench)
