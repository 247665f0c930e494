"""Reading a CSV file that is in the page cache, beside pandas.read_csv."""

from collections.abc import Iterator
from functools import partial

import pandas

import tables
from harness import Bench, best_seconds, require_close
from report import Row, speedup

NUMBER_FORMATS = {"3 decimals": "%.3f", "all digits": "%s"}


def run(bench: Bench) -> Iterator[Row]:
    points = tables.curved(4, bench.size(1_000_000, 10_000))
    for name, number_format in NUMBER_FORMATS.items():
        table = tables.save_csv(bench.scratch / "points.csv", points, number_format)
        ours = bench.run("scenario", "read-table", table, 1)
        read = partial(pandas.read_csv, table)
        require_close("mean of the cells", ours["mean"], read().to_numpy().mean(), 1e-12)
        peers = {
            "pandas": best_seconds(read),
            "pandas, told the types": best_seconds(partial(read, dtype=float, na_filter=False)),
        }
        note = f"{table.stat().st_size / ours['seconds'] / 1e6:.0f} MB/s"
        yield speedup(f"read CSV, {len(points):,} x 4, {name}", ours["seconds"], peers, 1, note)
