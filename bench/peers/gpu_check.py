"""Tests and times credent on this machine's GPU, or at token sizes on its CPU if it has none.

The exit status is 1 if a test or a step fails. A missed speed target shows only in the table.
"""

import argparse
import json
import logging
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import gpu_localizer
import gpu_particles
import gpu_races
import gpu_recognition
import gpu_tests
import mixtures
import report
from harness import Bench
from kernels import every_kernel
from report import Row

PROGRAMS = Path(__file__).resolve().parents[1] / "programs.tar.xz"
TOTAL_SECONDS = 460

#: A title, the most seconds that one of its programs may take, and the work.
Step = tuple[str, float, Callable[[Bench], Iterable[Row]]]


def steps(bench: Bench) -> Iterator[Step]:
    yield "devices --check", 40, gpu_tests.references
    yield "tests", 90, gpu_tests.tests
    yield "compute-sanitizer", 90, gpu_tests.sanitizers
    races = gpu_races.races()
    for race in races:
        yield race.work, 20, race.run_credent
    yield "reductions", 20, gpu_races.reductions
    particles = gpu_particles.Throughput(bench.size(10_000_000, 2000))
    yield "particles", 20, particles.run_credent
    yield "particle latency", 20, gpu_particles.latency
    yield "localizer", 20, gpu_localizer.update
    yield "recognition", 20, gpu_recognition.people
    components, rows = bench.size(2048, 32), bench.size(2**20, 256)
    yield "every kernel", 40, partial(every_kernel, components=components, rows=rows)
    yield "fit", 30, gpu_races.default_fit
    # The peers come last, so that a slow compiler cannot use up the time for anything else.
    yield "particles in jitted JAX", 60, particles.run_jax
    for race in races:
        for package, name in gpu_races.PEERS.items():
            yield f"{race.work} in {name}", 70, partial(race.run_peer, package)


def run_steps(bench: Bench) -> Iterator[Row]:
    """Goes on after a failure, since time on a GPU may be hard to get again."""
    deadline = time.monotonic() + TOTAL_SECONDS
    for title, seconds, work in steps(bench):
        start = time.monotonic()
        limit = max(min(seconds, deadline - start), 0.1)
        try:
            yield from work(replace(bench, under=("timeout", "-v", "-k1", f"{limit:.1f}")))
        except RuntimeError as error:
            logging.exception(title)
            print(str(error)[-1500:])
            yield report.outcome(title, False, "failed")
        print(f"{time.monotonic() - start:4.0f} s  {title}", flush=True)


def find_gpu(bench: Bench) -> tuple[str, str]:
    """Its name, or else why there is none to use."""
    model = mixtures.save(bench.scratch / "probe.json", mixtures.overlapping(1, 1))
    options = ("--benchmark_filter=^Sample/float32", "--benchmark_min_time=0.001")
    probe = replace(bench, under=("timeout", "-v", "-k1", "15")).execute(
        "kernel_bench", model, "--device", "cuda", *options, "--benchmark_format=json"
    )
    if probe.returncode != 0:
        return "", probe.stderr.strip()
    return json.loads(probe.stdout)["context"]["device"], ""


def main() -> int:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("gpu-check-results"), metavar="FOLDER")
    parser.add_argument("--quick", action="store_true", help="token sizes on a GPU too")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    log = arguments.output / "log.txt"
    logging.basicConfig(filename=log, filemode="w", format="%(message)s", level=logging.INFO)

    # The system's own temporary folder may forbid running programs.
    with tempfile.TemporaryDirectory(dir=arguments.output.resolve()) as scratch:
        shutil.unpack_archive(PROGRAMS, scratch)
        bench = Bench(Path(scratch) / "bin", Path(scratch), None, quick=True)
        gpu, problem = find_gpu(bench)
        if gpu:
            bench = replace(bench, device="cuda", quick=arguments.quick)
        machine = gpu or f"No GPU was used ({problem}). This ran on the CPU: {report.processor()}"
        print(machine, flush=True)
        rows = list(run_steps(bench))

    if not gpu and shutil.which("nvidia-smi"):
        rows.insert(0, report.outcome("open the GPU", False, "a driver is installed"))
    if bench.quick:
        rows = report.without_targets(rows)
    sizes = "Token sizes: the times mean nothing. " if bench.quick else ""
    report.save(arguments.output / "results.json", machine, rows)
    print(f"\n{machine}\n{sizes}The speed targets are an H100's. The log is {log}.")
    print(report.table(rows))
    return report.exit_status(rows)


if __name__ == "__main__":
    sys.exit(main())
