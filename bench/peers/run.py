"""Measures credent beside its peers, on one thread each, and prints one table."""

import argparse
import importlib
import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

import report
from harness import Bench, favour_peers

# Each is a module in this folder with `def run(bench: Bench) -> Iterator[Row]`.
SECTIONS = (
    "kernels",
    "em",
    "log-density",
    "conditional-score",
    "quality",
    "fit",
    "conditional-quality",
    "conditional-fit",
    "kalman",
    "mixture-filter",
    "learned-filters",
    "product",
    "reduce-auto",
    "reduce-greedy",
    "qp",
    "particle-filter",
    "localizer",
    "localizer-logs",
    "recognition",
    "selection",
    "tracker",
    "concepts",
    "lcd",
    "read-csv",
    "maps",
    "mot",
    "world",
    "stream",
    "filter-examples",
    "service",
    "python-package",
    "inference",
    "threads",
    "large-data",
    "ranks",
    "thesis",
    "thesis-conditional",
    "thesis-reduction",
    "thesis-tracking",
    "training",
    "kitchen-intentions",
    "other-data",
    "sweep",
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/run bench", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"by default all of: {', '.join(SECTIONS)}")
    parser.add_argument("--quick", action="store_true", help="token sizes, to see that it works")
    parser.add_argument(
        "--only", action="append", default=[], metavar="NAME", help="part of a section; repeatable"
    )
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section {', '.join(unknown)}; choose from {', '.join(SECTIONS)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    favour_peers()
    data = Path(os.environ["CREDENT_DATA"]) if os.environ.get("CREDENT_DATA") else None
    programs = arguments.build / "bin"
    rows: list[report.Row] = []
    for name in arguments.sections or SECTIONS:
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(
                programs, Path(scratch), data, arguments.quick, only=tuple(arguments.only)
            )
            try:
                for row in importlib.import_module(name.replace("-", "_")).run(bench):
                    print(f"  {row.work}: {report.quantity(row.credent, row.unit)}", flush=True)
                    rows.append(row)
            except Exception:  # The other sections' results took too long to be thrown away.
                traceback.print_exc()
                rows.append(report.outcome(name, False, "failed: see above"))
        print(f"{name} took {time.perf_counter() - start:.0f} s", flush=True)

    machine = report.processor()
    if arguments.quick:
        machine, rows = f"{machine}, token sizes: not a measurement", report.without_targets(rows)
    report.save(arguments.build / "bench.json", machine, rows)
    print(f"\n{machine}\n{report.table(rows)}")
    return report.exit_status(rows)


if __name__ == "__main__":
    sys.exit(main())
