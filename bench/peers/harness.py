"""What every section is given: credent's programs, a scratch folder, real data and a stopwatch."""

import ctypes
import json
import math
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Finished = subprocess.CompletedProcess[str]

#: The statuses of `timeout` when it had to stop or kill a program.
TIMED_OUT = (124, 137, -9)

# Read on import, before the runner confines this process to one core.
ALL_CORES = [str(core) for core in sorted(os.sched_getaffinity(0))]


class OutOfTimeError(RuntimeError):
    pass


@dataclass(frozen=True)
class Bench:
    programs: Path
    scratch: Path
    #: The folder of real data sets, if there is one.
    data: Path | None
    #: Token sizes, which show only that a section works.
    quick: bool
    device: str = "cpu"
    #: A command that every program is started through, such as `timeout`.
    under: tuple[str, ...] = ()
    #: The data sets to run; none stands for all.
    only: tuple[str, ...] = ()

    def includes(self, data_set: str) -> bool:
        return not self.only or data_set in self.only

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def execute(self, program: str | Path, *arguments: object, threads: int = 1) -> Finished:
        """Runs a built program, or one given by its full path. One thread stays on this core."""
        release = [] if threads == 1 else ["taskset", "--cpu-list", ",".join(ALL_CORES)]
        command = [*release, *self.under, str(self.programs / program), *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def output(self, program: str | Path, *arguments: object, threads: int = 1) -> str:
        """What the program prints. It must succeed."""
        result = self.execute(program, *arguments, threads=threads)
        if result.returncode != 0:
            kind = OutOfTimeError if result.returncode in TIMED_OUT else RuntimeError
            raise kind(f"{' '.join(result.args)} failed:\n{result.stderr}")
        return result.stdout

    def run(self, program: str | Path, *arguments: object, threads: int = 1) -> Json:
        """The JSON that the program prints."""
        return dict(json.loads(self.output(program, *arguments, threads=threads)))

    def credent(self, *arguments: object, threads: int = 1) -> Json:
        options = ("--device", self.device, "--threads", threads, "--json")
        return self.run("credent", *arguments, *options, threads=threads)


def favour_peers() -> None:
    """Gives the peers their best single-threaded setting. It must precede the import of NumPy."""
    # OpenBLAS, OpenMP and XLA all size their thread pools by the cores they may use.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for older_kernels in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(older_kernels, None)
    # Otherwise glibc maps and unmaps every large temporary array, and page faults dominate.
    # Unlike the environment variables of the same names, this does not reach credent's programs.
    m_trim_threshold, m_mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(m_trim_threshold, 2**31 - 1)
    libc.mallopt(m_mmap_max, 0)


def best_seconds(work: Callable[[], object], repeats: int = 5, budget_seconds: float = 10) -> float:
    """The shortest wall time of `repeats` calls, or of as many as start within the budget."""
    best = math.inf
    deadline = time.perf_counter() + budget_seconds
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        best = min(best, time.perf_counter() - start)
        if time.perf_counter() > deadline:
            break
    return best


def component_count(model: Path) -> int:
    return len(json.loads(model.read_text())["weights"])


def require_close(what: str, ours: float, theirs: float, tolerance: float) -> None:
    """Times are comparable only if both sides computed the same thing."""
    if not abs(ours - theirs) <= tolerance:
        raise RuntimeError(f"{what}: credent gives {ours}, the peer {theirs}")
