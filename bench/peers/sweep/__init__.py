"""Every feature beside its fastest peer, over sizes, dimensions, precisions and processors.

Each area is a module here with a list `FEATURES`. `--only` takes an area, a feature, or the label
of a case such as "d = 16". Rows come worst first, and the summary goes to `sweep.md`.
"""

import multiprocessing
import platform
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from harness import ALL_CORES, Bench
from report import Row, outcome
from sweep.feature import Case, Feature
from sweep.measure import features, measure, prepare
from sweep.summary import Series, markdown

AREAS = ("files", "learn", "algebra", "filters", "networks", "tracking", "concepts", "world_model")

Workers = Callable[[str, int], ProcessPoolExecutor]


def chosen_features(bench: Bench) -> Iterator[tuple[str, Feature]]:
    areas = [area for area in AREAS if Path(__file__).with_name(f"{area}.py").exists()]
    for area in [area for area in areas if area in bench.only] or areas:
        own = features(area)
        named = [own[name] for name in bench.only if name in own]
        for feature in named or (own.values() if bench.includes(area) else ()):
            yield area, feature


def chosen_cases(bench: Bench, feature: Feature) -> list[tuple[str, Case]]:
    cases = [
        (label, case)
        for label, case in feature.cases(bench.quick)
        if case.threads <= len(ALL_CORES) and (not case.isa or platform.machine() == "x86_64")
    ]
    return [(label, case) for label, case in cases if label in bench.only] or cases


def sweep(
    bench: Bench, workers: Workers, area: str, feature: Feature, failures: list[Row]
) -> list[Series]:
    series: dict[str, Series] = {}
    for label, case in chosen_cases(bench, feature):
        job = workers(case.isa, case.threads).submit(measure, bench, area, feature.name, case)
        try:
            for timing in job.result():
                own = series.setdefault(timing.interface, Series(feature, timing.interface))
                own.timings[label] = timing
        except Exception:  # The other cases still tell something.
            traceback.print_exc()
            failures.append(outcome(f"{feature.name}, {label}", False, "failed: see above"))
    return list(series.values())


def run(bench: Bench) -> Iterator[Row]:
    build = bench.programs.parent.resolve()
    results: list[Series] = []
    failures: list[Row] = []
    with ExitStack() as pools:

        @cache
        def workers(isa: str, threads: int) -> ProcessPoolExecutor:
            settings = (build / "python", isa, ALL_CORES[-threads:])
            spawn = multiprocessing.get_context("spawn")
            return pools.enter_context(ProcessPoolExecutor(1, spawn, prepare, settings))

        for area, feature in chosen_features(bench):
            start = time.perf_counter()
            series = sweep(bench, workers, area, feature, failures)
            for each in series:
                print(each.line())
            print(f"{feature.name} took {time.perf_counter() - start:.0f} s", flush=True)
            results += series
    (build / "sweep.md").write_text(markdown(results))
    yield from failures
    for each in sorted(results, key=Series.worst):
        yield from each.rows()
