"""Every kernel on its own, on data that is already on the device."""

from collections.abc import Iterator

import mixtures
from harness import Bench
from kernel_times import time_kernels
from report import Row


def every_kernel(bench: Bench, components: int, rows: int) -> Iterator[Row]:
    model = mixtures.save(bench.scratch / "kernels.json", mixtures.overlapping(2, components))
    timings = time_kernels(bench, ".", model, rows)
    for name, timing in sorted(timings.items()):
        # What counts as an item is up to each kernel's Case in tools/bench/kernels.
        yield Row(name.replace("/", ", "), timing.items_per_second, "items/s")


def run(bench: Bench) -> Iterator[Row]:
    return every_kernel(bench, 256, bench.size(16384, 256))
