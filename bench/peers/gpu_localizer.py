"""The localizer's update in the GPU bundle, with the target that it has on an H100."""

from collections.abc import Iterator

from harness import Bench
from report import Row, quantity

TARGET_SECONDS = 1e-3


def update(bench: Bench) -> Iterator[Row]:
    """From the scan on the host until the pose is on the host, in a drawn office of 40 x 40 m."""
    count, scans = bench.size(1_000_000, 2000), bench.size(500, 5)
    result = bench.run("scenario", "localize", "office", scans, count, bench.device)
    for cloud in ("converged", "spread"):
        times = result[cloud]
        yield Row(
            f"localizer, {count:,} particles x 100 beams, {cloud}",
            times["median"],
            "s",
            target=f"<= {quantity(TARGET_SECONDS, 's')}",
            met=times["median"] <= TARGET_SECONDS,
            note=f"99% {quantity(times['p99'], 's')}; worst {quantity(times['worst'], 's')}",
        )
