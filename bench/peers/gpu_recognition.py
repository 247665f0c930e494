"""Intention recognition in the GPU bundle: many people, and one in a very large kitchen."""

from collections.abc import Iterator

from harness import Bench
from report import Row


def people(bench: Bench) -> Iterator[Row]:
    """From rows on the host until the beliefs are on the host."""
    count = bench.size(20_000, 64)
    result = bench.run("scenario", "network-step", "kitchen611", count, bench.device)
    yield Row(f"kitchen of 611 nodes, {count:,} people, each", result["batch_seconds"], "s")
    nodes = bench.size(60_000, 305)
    result = bench.run("scenario", "network-step", f"kitchen{nodes}", 1, bench.device)
    yield Row(f"kitchen of {result['nodes']:,} nodes, one step", result["seconds"], "s")
