"""The localizer on the three public laser logs: its error, its latency over a whole log, global
starts and kidnappings. docs/reference/localizer.md describes the experiments."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Json
from report import Row, quantity, skipped

RMSE_TARGETS = {"intel": 0.04, "csail": 0.04, "fr079": 0.06}
#: Global starts of twenty that must succeed, by the number of particles.
FOUND_TARGETS = {"20000": 17, "200000": 20}
#: On the shortest log only.
SETTINGS = {
    "rays": "ray casting",
    "budget": "budget of 2 ms",
    **{str(count): f"{count:,} particles" for count in (2000, 100_000, 1_000_000)},
}


def latency(title: str, result: Json) -> Row:
    times = result["latency"]
    note = f"99% {quantity(times['p99'], 's')}; worst {quantity(times['worst'], 's')}"
    return Row(f"{title}, median latency", times["median"], "s", note=note)


def at_least(title: str, count: int, least: int | None, note: str = "") -> Row:
    if least is None:
        return Row(title, count, "of 20")
    return Row(title, count, "of 20", target=f">= {least}", met=count >= least, note=note)


def following(bench: Bench, log: Path) -> Iterator[Row]:
    result = bench.run("scenario", "localize-log", log, "default")
    rmse, most, lost = result["rmse"], RMSE_TARGETS[log.name], 100 * result["lost"]
    yield Row(f"{log.name}, RMSE", rmse, "m", target=f"<= {most}", met=rmse <= most)
    yield Row(f"{log.name}, scans flagged lost", lost, "%", target="< 1", met=lost < 1)
    yield latency(log.name, result)


def trials(bench: Bench, log: Path) -> Iterator[Row]:
    result = bench.run("scenario", "localize-trials", log)
    for count, found in result["found"].items():
        title = f"{log.name}, global starts, {int(count):,} particles"
        yield at_least(title, found, FOUND_TARGETS.get(count))
    flagged, recovered = (statistics.median(result[key]) for key in ("flagged", "recovered"))
    note = f"medians: flagged at scan {flagged:g}, recovered at {recovered:g}"
    yield at_least(f"{log.name}, kidnappings", result["passed"], 18, note)


def run(bench: Bench) -> Iterator[Row]:
    if bench.data is None or not (folder := bench.data / "filter" / "carmen").exists():
        yield skipped("laser logs", "CREDENT_DATA has no folder filter/carmen")
        return
    for name in filter(bench.includes, ["csail"] if bench.quick else RMSE_TARGETS):
        yield from following(bench, folder / name)
        if not bench.quick:
            yield from trials(bench, folder / name)
    if bench.quick or not bench.includes("csail"):
        return
    for setting, title in SETTINGS.items():
        result = bench.run("scenario", "localize-log", folder / "csail", setting)
        yield Row(f"csail, {title}, RMSE", result["rmse"], "m")
        yield latency(f"csail, {title}", result)
