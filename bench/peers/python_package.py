"""What calling through Python costs: large calls beside C++, and small ones beside NumPy."""

import json
import multiprocessing
import os
import subprocess
import sys
import timeit
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import kalman
import mixtures
import tables
from harness import Bench, best_seconds, require_close
from report import Row, speedup

SHARE_OF_RATE = 0.9
SMALL_OPERATIONS = 3
IMPORT_SECONDS = 0.05


def beside_cpp(work: str, seconds: float, cpp_seconds: float) -> Row:
    ratio = cpp_seconds / seconds
    target = f">= {SHARE_OF_RATE}x"
    return Row(work, seconds, "s", "C++", cpp_seconds, ratio, target, ratio >= SHARE_OF_RATE)


def scoring(bench: Bench) -> Iterator[Row]:
    import credent

    for d, count, rows in (2, 8, 1_000_000), (8, 256, 50_000):
        mixture = mixtures.overlapping(d, count)
        points = np.ascontiguousarray(tables.draw(mixture, bench.size(rows, 256)))
        model = mixtures.save(bench.scratch / "model.json", mixture)
        table = tables.save_npy(bench.scratch / "points.npy", points)
        cpp = bench.run("scenario", "log-density", model, table)["float64"]
        density = credent.Density.load(model)
        require_close("mean log-density", density.score(points), cpp["mean_log_density"], 1e-9)
        seconds = best_seconds(partial(density.score_samples, points), 20)
        yield beside_cpp(f"score_samples, d = {d}, K = {count}", seconds, cpp["seconds"])


def fitting(bench: Bench) -> Iterator[Row]:
    """The program's time leaves out the reading and sampling of rows, and Python's has them."""
    import credent

    points = tables.curved(4, bench.size(20_000, 300))
    table = tables.save_npy(bench.scratch / "rows.npy", points)
    runs = [bench.credent("fit", table, "-o", bench.scratch / "fit.json") for _ in range(3)]
    density = credent.Density()
    seconds = best_seconds(lambda: density.fit(points), 3)
    require_close("training NLL", -density.score(points), runs[0]["training_nll"], 1e-3)
    yield beside_cpp("default fit", seconds, min(run["seconds"] for run in runs))


def filtering(bench: Bench) -> Iterator[Row]:
    import credent

    rows = np.random.default_rng(0).normal(size=(bench.size(200_000, 100), 2))
    model, system = bench.scratch / "linear.json", bench.scratch / "system.yaml"
    model.write_text(json.dumps({name: matrix.tolist() for name, matrix in kalman.MODEL.items()}))
    system.write_text(kalman.SYSTEM)
    table = tables.save_npy(bench.scratch / "measured.npy", rows)
    cpp = bench.run("scenario", "kalman", model, system, table)["array"]
    f, q, h, r = kalman.MODEL.values()
    linear = credent.KalmanFilter(f, q, h, r, np.zeros(4), np.eye(4))
    require_close("likelihood", linear.filter(rows).log_likelihood, cpp["log_likelihood"], 1e-3)
    seconds = best_seconds(lambda: linear.filter(rows), 20)
    yield beside_cpp("KalmanFilter.filter", seconds, cpp["seconds"])

    counts: dict[Any, int] = {"kalman": len(rows), "particle": len(rows) // 50}
    for method, count in counts.items():
        table = tables.save_npy(bench.scratch / "measured.npy", rows[:count])
        command = "filter", system, table, "--method", method, "-o", bench.scratch / "out.npy"
        whole = partial(credent.System.load(system).filter, rows[:count], method=method)
        likelihood = bench.credent(*command)["log_likelihood"]
        require_close("likelihood", whole().summary.log_likelihood, likelihood, 1e-3)
        both = best_seconds(whole, 3), best_seconds(partial(bench.credent, *command), 3)
        yield beside_cpp(f"System.filter, {method}, beside the command", *both)


def network_steps(bench: Bench) -> Iterator[Row]:
    import credent

    for nodes in 611, bench.size(60_000, 700):
        cpp = bench.run("scenario", "network-step", f"kitchen{nodes}", 1, "cpu")["seconds"]
        kitchen = credent.Network.kitchen(nodes=nodes)
        inner = {parent for node in kitchen.nodes for parent in kitchen.parents(node)}
        drawn = kitchen.sample(min(200_000 // nodes, 200), seed=1)
        leaves = {name: column.tolist() for name, column in drawn.items() if name not in inner}
        named = [dict(zip(leaves, row, strict=True)) for row in zip(*leaves.values(), strict=True)]
        online = credent.NetworkFilter(kitchen, select="off")

        def seconds(rows: list[Any], step: Any = online.step) -> float:
            return best_seconds(lambda: [step(row) for row in rows], 20, 1) / len(rows)

        forms: dict[str, list[Any]] = {"a vector": list(kitchen.cells(leaves)), "a mapping": named}
        for form, rows in forms.items():
            yield speedup(
                f"NetworkFilter.step, {nodes:,} nodes, {form}", seconds(rows), {"C++": cpp}
            )


def network_sequence(bench: Bench) -> Iterator[Row]:
    import credent

    random, states, sensors = np.random.default_rng(4), list("abcd"), list("wxyz")
    moves, means = 0.9 * np.eye(4) + 0.025, random.normal(size=(4, 4))
    rows = random.normal(means[np.repeat(random.integers(4, size=bench.size(50_000, 20)), 10)])
    model = bench.scratch / "chain.json"
    parameters = {"start": [0.25] * 4, "transitions": moves.ravel().tolist()}
    model.write_text(json.dumps(parameters | {"means": means.tolist(), "variances": [[1] * 4] * 4}))
    table = tables.save_npy(bench.scratch / "rows.npy", rows)
    cpp = bench.run("scenario", "long-sequence", model, table)
    density = {s: {"mean": mean, "deviation": 1} for s, mean in zip(states, means, strict=True)}
    nodes = {
        "state": {"states": states, "parents": ["previous state"], "table": moves},
        "sensors": {"columns": sensors, "parents": ["state"], "density": density},
    }
    chain = credent.Network({"target": "state", "nodes": nodes})
    columns = dict(zip(sensors, rows.T, strict=True))
    smooth = partial(credent.NetworkSmoother(chain).smooth, chain.cells(columns))
    whole = partial(chain.recognize, columns, method="smooth")
    for found in smooth(), whole():
        require_close("likelihood", found.log_likelihood, cpp["log_likelihood"], 1e-3)
    work = f"smoothing {len(rows):,} rows"
    yield beside_cpp(f"NetworkSmoother, {work}", best_seconds(smooth, 20), cpp["seconds"])
    yield speedup(f"Network.recognize, {work}", best_seconds(whole), {"C++": cpp["seconds"]})


def small_calls(bench: Bench) -> Iterator[Row]:
    import credent

    f, q, h, r = kalman.MODEL.values()
    mixture = credent.Mixture.load(
        mixtures.save(bench.scratch / "m.json", mixtures.overlapping(4, 16))
    )
    row = mixture.sample(1)
    names = {
        "f": f,
        "x": np.ones(4),
        "y": np.ones(2),
        "row": row,
        "inputs": row[:, :3],
        "output": row[:, 3],
        "density": credent.Density.from_mixture(mixture),
        "conditional": credent.ConditionalDensity.from_mixture(mixture.conditional([0, 1, 2])),
        "linear": credent.KalmanFilter(f, q, h, r, np.zeros(4), np.eye(4)),
        "system": credent.Filter(credent.System(kalman.SYSTEM)),
    }

    def seconds(statement: str) -> float:
        number = bench.size(5000, 10)
        return min(timeit.repeat(statement, number=number, repeat=20, globals=names)) / number

    product, note = seconds("f @ x"), f"x + x takes {1e9 * seconds('x + x'):.0f} ns"
    for work, statement in {
        "one row, d = 4, K = 16": "density.score_samples(row)",
        "one row, likeliest component": "density.predict(row)",
        "one row, conditional": "conditional.score_samples(inputs, output)",
        "one row, conditional mean": "conditional.predict(inputs)",
        "Kalman predict and update": "linear.predict(); linear.update(y)",
        "the same from a system": "system.predict(); system.update(y)",
    }.items():
        own, target = seconds(statement), f"<= {SMALL_OPERATIONS} of them"
        met = own <= SMALL_OPERATIONS * product
        yield Row(work, own, "s", "4 x 4 @ 4", product, product / own, target, met, note)


def importing(package: Path, scratch: Path) -> Row:
    """With compiled bytecode, as after an installation."""
    settings = {"PYTHONPATH": str(package), "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
    environment = os.environ | settings | {"PYTHONDONTWRITEBYTECODE": ""}

    def seconds(module: str) -> float:
        script = f"from time import perf_counter as t; a = t(); import {module}; print(t() - a)"
        command = [sys.executable, "-c", script]
        return min(float(subprocess.check_output(command, env=environment)) for _ in range(6))

    numpy, own = seconds("numpy"), seconds("credent")
    met = own <= numpy + IMPORT_SECONDS
    return Row("import", own, "s", "NumPy", numpy, None, "<= 50 ms more", met)


def measure(bench: Bench, package: Path) -> list[Row]:
    sys.path.insert(0, str(package))
    import credent

    warnings.filterwarnings("ignore", "the table: no column")
    parts = {
        "mixtures": (scoring, fitting),
        "filters": (filtering,),
        "networks": (network_steps, network_sequence),
        "small": (small_calls,),
    }
    chosen = [part for name, own in parts.items() if bench.includes(name) for part in own]
    with credent.context(device="cpu", threads=1):
        return [row for part in chosen for row in part(bench)]


def run(bench: Bench) -> Iterator[Row]:
    package = bench.programs.parent.resolve() / "python"
    # A new process has the allocator that the C++ side has, and not the one tuned for the peers.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield from pool.submit(measure, bench, package).result()
    yield importing(package, bench.scratch)
