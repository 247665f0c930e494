"""Threads, signals, progress and what importing costs."""

import ast
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import credent
from credent import ConditionalDensity, Density, Filter, Mixture, System
from helpers import EXAMPLES, Array

NILE = System.load(EXAMPLES / "nile.yaml")
#: Each would take many minutes.
ENDLESS: dict[str, Callable[[], object]] = {
    "fit": lambda: Density(method="em", components=64, iterations=10**6).fit(
        np.random.default_rng(0).normal(size=(50_000, 4))
    ),
    "score": lambda: Mixture(np.ones(50_000), np.arange(50_000), np.ones(50_000)).log_density(
        np.broadcast_to(1.0, 20_000_000)
    ),
    "filter": lambda: NILE.filter(np.broadcast_to(1000.0, 1_000_000), particles=100_000),
    "predict": lambda: Filter(NILE, particles=100_000).predict(10**7),
}


@pytest.mark.parametrize("work", ENDLESS)
def test_ctrl_c_interrupts(rows: Array, work: str) -> None:
    """The signal comes from a thread, which can run only if the GIL is free."""
    started = threading.Event()

    def interrupt() -> None:
        started.wait()
        time.sleep(0.03)
        os.kill(os.getpid(), signal.SIGINT)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt), credent.context(progress=lambda *_: started.set()):
        ENDLESS[work]()
    signal.signal(signal.SIGINT, earlier)
    assert len(Density(method="em", components=2).fit(rows).mixture_) == 2


def test_two_threads_fit_as_one_after_the_other(truth: Mixture) -> None:
    def fit(seed: int) -> Mixture:
        rows = truth.sample(1500, seed)
        if seed % 2 == 0:
            return Density(seed=seed, device="cpu").fit(rows).mixture_
        return ConditionalDensity(method="em", device="cpu").fit(rows[:, :1], rows[:, 1]).mixture_

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(fit, range(6)))
    assert together == [fit(seed) for seed in range(6)]


def test_threads_take_turns_on_one_filter() -> None:
    shared, alone = (Filter(NILE, particles=2000) for _ in range(2))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: shared.predict(), range(200)))
    alone.predict(200)
    assert np.array_equal(shared.mean, alone.mean)


def fitted_mean(rows: Array) -> list[float]:
    return list(Density(method="em").fit(rows).mixture_.mean)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_can_fit(rows: Array) -> None:
    expected = fitted_mean(rows)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fitted_mean, [rows]).get(60) == expected


def test_progress_shows_on_request(rows: Array, capsys: pytest.CaptureFixture[str]) -> None:
    Density(method="em").fit(rows)
    assert capsys.readouterr() == ("", "")
    Density(method="em", progress=True).fit(rows)
    assert "%|" in capsys.readouterr().err

    def refuse(stage: str, fraction: float) -> None:
        raise TimeoutError(f"{stage} at {fraction}")

    with pytest.raises(TimeoutError, match="evaluating at 0"), credent.context(progress=refuse):
        Mixture(1, 0, 1).log_density(rows[:, 0])


def test_a_missing_gpu_is_a_device_error(rows: Array) -> None:
    (gpu,) = (device for device in credent.devices() if device.kind == "cuda")
    if not gpu.problem:
        pytest.skip("there is a GPU")
    with pytest.raises(credent.DeviceError) as caught:
        Density(device="cuda").fit(rows)
    assert str(caught.value) == gpu.problem


def test_needs_nothing_but_numpy() -> None:
    script = """if True:
        import sys, numpy
        before = set(sys.modules)
        import credent
        credent.Density().fit([[0], [1], [3], [4]]).score([[2]])
        added = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(*added - sys.stdlib_module_names - {"numpy"})"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "credent\n"


def test_the_stub_lists_what_the_module_has() -> None:
    def compare(nodes: list[ast.stmt], owner: object) -> None:
        declared = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        declared |= {ast.unparse(node.target) for node in nodes if isinstance(node, ast.AnnAssign)}
        assert declared - {"__init__"} == {name for name in vars(owner) if name[0] != "_"}
        for node in nodes:
            if isinstance(node, ast.ClassDef):
                compare(node.body, getattr(owner, node.name))

    stub = Path(credent.__file__).with_name("_core.pyi")
    compare(ast.parse(stub.read_text()).body, credent._core)


def test_everything_public_has_a_docstring() -> None:
    for name in credent.__all__:
        public = getattr(credent, name)
        members = [value for key, value in vars(public).items() if key[0] != "_"]
        described = [one for one in members if callable(one) or isinstance(one, property)]
        assert all(one.__doc__ for one in [public, *described]), name


def test_exits_cleanly_while_daemon_threads_work() -> None:
    script = """
import itertools, threading, time
import numpy as np
import credent

rows = np.random.default_rng(0).normal(size=(5000, 2))
normal = credent.Mixture(1, [0, 0], np.eye(2))
calls = (
    lambda: normal.log_density(rows),
    lambda: credent.Density(progress=lambda stage, done: time.sleep(0.001)).fit(rows),
    lambda: credent.Density().fit(time.sleep(0.001) or rows[:9] for _ in itertools.count()),
)

def repeat(call):
    while True:
        call()

for call in calls:
    threading.Thread(target=repeat, args=[call], daemon=True).start()
time.sleep(0.2)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (result.returncode, result.stderr) == (0, b"")
