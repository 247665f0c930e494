"""Rows per second and peak memory of the `filter` command, from a file and from a pipe."""

import os
import random
import resource
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import stream_peers
from harness import Bench, best_seconds, require_close
from report import Row, speedup

SYSTEM = Path(__file__).parents[2] / "tools/examples/constant-velocity.yaml"


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def race(bench: Bench, work: str, lines: list[str]) -> Iterator[Row]:
    """Whole runs of the program, against peers that have been imported and compiled before."""
    table, output = bench.scratch / "race.csv", Path(os.devnull)
    head = bench.scratch / "head.csv"
    rows, head_rows = len(lines) - 1, bench.size(10_000, 100)
    table.write_text("".join(lines))
    head.write_text("".join(lines[: head_rows + 1]))
    theirs = (stream_peers.with_polars_and_numba, stream_peers.with_pandas_and_filterpy)
    ours = bench.credent("filter", SYSTEM, head)["values"][-1]
    for peer in theirs:
        require_close("last position", ours[1], peer(head, output)[0], 1e-6)
    seconds = best_seconds(lambda: bench.credent("filter", SYSTEM, table, "-o", output), 3)
    compiled = best_seconds(lambda: theirs[0](table, output), 3)
    library = best_seconds(lambda: theirs[1](head, output), 2) * rows / head_rows
    work = f"filter {rows:,} rows, {work}"
    yield speedup(work, seconds, {"pandas, FilterPy": library}, 2, f"from {head_rows:,} rows")
    yield speedup(work, seconds, {"Polars, Numba": compiled}, 2, "written for this one model")


def run(bench: Bench) -> Iterator[Row]:
    rows = bench.size(1_000_000, 10_000)
    peak_file = bench.scratch / "peak"
    timed = ("time", "--format=%M", f"--output={peak_file}")

    def measure(table: Path, *options: object, pipe: bool = False) -> tuple[float, float, float]:
        """CPU seconds, peak megabytes and log-likelihood."""
        feed = ("sh", "-c", 'cat "$0" | "$@"', str(table)) if pipe else ()
        start = child_seconds()
        summary = replace(bench, under=(*feed, *timed)).credent(
            "filter", SYSTEM, "-" if pipe else table, *options, "-o", "/dev/null"
        )
        peak = int(peak_file.read_text()) * 1024 / 1e6
        return child_seconds() - start, peak, summary["log_likelihood"]

    full, short, bare, late = (bench.scratch / f"{name}.csv" for name in "abcd")
    bench.credent("simulate", SYSTEM, "-n", rows, "-o", full)
    bench.credent("simulate", SYSTEM, "-n", rows // 4, "-o", short)
    with full.open() as file:
        # The time, and the two measured columns without the four true states.
        lines = [",".join(cells[:1] + cells[5:]) for cells in (line.split(",") for line in file)]
    bare.write_text("".join(lines))
    yield from race(bench, "even steps", lines)
    jitter = random.Random(0)
    stamped = [
        f"{1.7e9 + row + jitter.uniform(0, 0.1):.3f}{line[line.index(',') :]}"
        for row, line in enumerate(lines[1:])
    ]
    yield from race(bench, "uneven Unix stamps", lines[:1] + stamped)
    for row in range(10, len(lines) - 5, 10):
        lines[row : row + 6] = [*lines[row + 1 : row + 6], lines[row]]
    late.write_text("".join(lines))

    results = {
        "file": measure(bare),
        "pipe": measure(bare, pipe=True),
        "with a horizon": measure(bare, "--horizon", 100),
        "every tenth row 5 late": measure(late, "--horizon", 100),
        "scored against truth": measure(full),
    }
    for name, (seconds, peak, log_likelihood) in results.items():
        require_close(f"log-likelihood, {name}", log_likelihood, results["file"][2], 0)
        note = f"{rows / seconds:,.0f} rows/s; peak {peak:.0f} MB"
        yield Row(f"filter {rows:,} rows, 4 states, {name}", seconds, "s", note=note)
    peak, limit = results["scored against truth"][1], 1.2 * measure(short)[1]
    yield Row(
        "filter, peak memory",
        peak,
        "MB",
        target=f"< {limit:.0f} MB",
        met=peak < limit,
        note="at most a fifth more than on a quarter of the rows",
    )
