"""Every kernel on its own, on data that is already on the device."""

from collections.abc import Iterator

import mixtures
from harness import Bench
from kernel_times import time_kernels
from report import Row


def every_kernel(bench: Bench, components: int, rows: int) -> Iterator[Row]:
    model = mixtures.save(bench.scratch / "kernels.json", mixtures.overlapping(2, components))
    timings = time_kernels(bench, ".", model, rows)
    for name in sorted({name.partition("/")[0] for name in timings}):
        double = timings[f"{name}/float64"].items_per_second
        unit = {"Sample": "draws/s", "KalmanSteps": "steps/s"}.get(name, "pairs/s")
        if single := timings.get(f"{name}/float32"):
            note = f"float64 {double:.3g}"
            yield Row(f"{name}, d = 2, float32", single.items_per_second, unit, note=note)
        else:
            yield Row(f"{name}, d = 2, float64", double, unit)


def run(bench: Bench) -> Iterator[Row]:
    return every_kernel(bench, 256, bench.size(16384, 256))
