"""Times one case through each interface, beside its peers. This runs in a worker process."""

import ctypes
import importlib
import os
import re
import subprocess
import sys
import timeit
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from harness import ALL_CORES, Bench, best_seconds, favour_peers
from sweep.feature import Case, Feature, Part, Work

#: Calls are repeated for this long. A call that takes longer runs twice.
BUDGET_SECONDS = 0.05
#: A call of credent that takes longer runs once, since it has nothing to compile.
LONG_SECONDS = 0.5


@dataclass(frozen=True)
class Timing:
    interface: str
    seconds: float
    peers: Mapping[str, float]
    #: A command's peak, or what a Python call adds to the resident memory at its peak.
    peak_bytes: int | None = None

    @property
    def ratio(self) -> float | None:
        return min(self.peers.values()) / self.seconds if self.peers else None


def features(area: str) -> dict[str, Feature]:
    return {each.name: each for each in importlib.import_module(f"sweep.{area}").FEATURES}


def prepare(package: Path, isa: str, cores: list[str]) -> None:
    """Thread pools and the instruction set are fixed at first use, so each has its own worker."""
    favour_peers()
    os.sched_setaffinity(0, map(int, cores))
    ALL_CORES[:] = cores
    if isa:
        os.environ["CREDENT_ISA"] = isa
    sys.path.insert(0, str(package))
    warnings.simplefilter("ignore")


def seconds_of(work: Work, first: float) -> float:
    """The best time of later calls, given that of the first, which may have compiled or cached."""
    if first < BUDGET_SECONDS:
        first = min(first, timeit.timeit(work, number=1))
    calls = max(1, int(1e-3 / first))
    repeats = max(1, int(BUDGET_SECONDS / (calls * first)))
    best = min(timeit.repeat(work, number=calls, repeat=repeats)) / calls
    return min(first, best, best_seconds(work, 3, BUDGET_SECONDS) if repeats == 1 else best)


def peer_seconds(peers: Mapping[str, Work | Part], start_up: float = 0) -> dict[str, float]:
    parts = {
        name: each if isinstance(each, Part) else Part(each, 1) for name, each in peers.items()
    }
    return {
        name: start_up + seconds_of(part.work, best_seconds(part.work, 1)) / part.share
        for name, part in parts.items()
    }


@cache
def script_start_up(scratch: Path) -> float:
    """The least that a peer's script costs: starting Python and importing NumPy from bytecode."""
    settings = {"PYTHONPYCACHEPREFIX": str(scratch / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-c", "import numpy"]
    return best_seconds(partial(subprocess.check_call, command, env=os.environ | settings))


def resident_peak() -> int:
    found = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found
    return 1024 * int(found[1])


def time_python(work: Work, peers: Mapping[str, float]) -> Timing:
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak to what is resident now.
    before = resident_peak()
    first = best_seconds(work, 1)
    added = resident_peak() - before
    seconds = first if first > LONG_SECONDS else seconds_of(work, first)
    return Timing("Python", seconds, peers, added)


def time_command(bench: Bench, arguments: list[object], peers: Mapping[str, float]) -> Timing:
    # A child of this process would inherit its peak; one of GNU time starts from almost nothing.
    peak = bench.scratch / "peak"
    watched = replace(bench, under=("/usr/bin/time", "--format=%M", f"--output={peak}"))
    options = ("--device", bench.device, "--threads", len(ALL_CORES))
    seconds = best_seconds(partial(watched.output, "credent", *arguments, *options), 1)
    if seconds < LONG_SECONDS:
        plain = partial(bench.output, "credent", *arguments, *options)
        seconds = min(seconds, best_seconds(plain, 5, BUDGET_SECONDS))
    return Timing("command", seconds, peers, 1024 * int(peak.read_text()))


def measure(bench: Bench, area: str, name: str, case: Case) -> list[Timing]:
    import credent

    timings = []
    with credent.context(device="cpu", threads=case.threads):
        contest = features(area)[name].make(bench, case)
        peers = peer_seconds(contest.peers)
        if contest.cpp:
            timings.append(Timing("C++", contest.cpp(), peers))
        if contest.python:
            timings.append(time_python(contest.python, peers))
        if contest.command:
            peers = peer_seconds(contest.file_peers, script_start_up(bench.scratch))
            timings.append(time_command(bench, list(contest.command), peers))
        if contest.check:
            contest.check()
    return timings
