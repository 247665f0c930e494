"""Rows per second and peak memory of the `filter` command, from a file and from a pipe."""

import resource
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harness import Bench, require_close
from report import Row

SYSTEM = Path(__file__).parents[2] / "tools/examples/constant-velocity.yaml"


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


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
