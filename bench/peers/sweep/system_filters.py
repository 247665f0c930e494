"""System files and their filters, on the ring of kalman_numba.py or its linear form.

The peers are written for that one model, where credent reads its equations at run time.
"""

import json
import math
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import yaml

import kalman_numba
import learned_filters
import mixture_filter
import mixture_numba
import particle_numba
from harness import Bench, Json, require_close
from kalman_numba import COUPLING, CUBIC, EXTENDED, KEPT, LINEAR, UNSCENTED
from sweep.feature import Case, Contest, Feature, Part
from sweep.gaussian_filters import Model, rows_at, with_gaps, with_numba
from tables import Array

MOVING, READING = 0.4, 0.6
PARTICLE_STEPS = 20
METHODS: tuple[Any, ...] = ("kalman", "ekf", "ukf")
F = np.float32


def ring(n: int, curved: bool) -> Json:
    pull, seen = ("sin({})", f"{{0}} + {CUBIC} * {{0}}^3") if curved else ("{}", "{}")
    moves = {
        f"x{i}": f"{KEPT} * x{i} - {COUPLING} * " + pull.format(f"x{(i + 1) % n}") for i in range(n)
    }
    if not curved:
        # The largest eigenvalue stays below one.
        moves = {name: f"0.8 * ({move})" for name, move in moves.items()}
    readings = {f"y{i // 2}": seen.format(f"x{i}") for i in range(0, n, 2)}
    return {
        "states": list(moves),
        "prior": {"mean": 0, "deviation": 1},
        "transition": {"equations": moves, "noise": {"deviation": MOVING}},
        "sensors": {"gauge": {"equations": readings, "noise": {"deviation": READING}}},
    }


def ring_matrices(n: int, curved: bool) -> Model:
    f = KEPT * np.eye(n) - COUPLING * np.roll(np.eye(n), 1, axis=1)
    h = np.eye(n)[::2].copy()
    return f * (1 if curved else 0.8), MOVING**2 * np.eye(n), h, READING**2 * np.eye(len(h))


def saved(bench: Bench, definition: Json) -> Path:
    path = bench.scratch / "system.yaml"
    path.write_text(json.dumps(definition))
    return path


def ring_run(n: int, steps: int) -> Array:
    random = np.random.Generator(np.random.SFC64(5201))
    return np.asarray(kalman_numba.simulate_ring(n, steps, MOVING, READING, random))


def columns(prefix: str, values: Array) -> dict[str, Array]:
    return {f"{prefix}{i}": column.copy() for i, column in enumerate(values.T)}


def load(bench: Bench, case: Case) -> Contest:
    import credent

    definition = ring(case.d, curved=True)
    gauge = definition["sensors"]["gauge"]
    definition["sensors"] = {
        f"gauge{k}": {
            "equations": {f"{y}_{k}": f"{k + 1} * ({e})" for y, e in gauge["equations"].items()},
            "noise": dict(gauge["noise"]),
        }
        for k in range(case.size)
    }
    path = bench.scratch / "system.yaml"
    path.write_text(yaml.safe_dump(definition))

    def theirs() -> list[object]:
        """It finds no derivatives."""
        read = yaml.load(path.read_text(), yaml.CSafeLoader)
        parts = [read["transition"], *read["sensors"].values()]
        return [compile(",".join(part["equations"].values()), "", "eval") for part in parts]

    return Contest(
        partial(credent.System.load, path),
        peers={"PyYAML and compile": theirs},
        check=lambda: require_close(
            "sensors", len(credent.System.load(path).sensors), case.size, 0
        ),
    )


def simulate(bench: Bench, case: Case) -> Contest:
    import credent

    path, output = saved(bench, ring(case.d, curved=True)), bench.scratch / "run.csv"
    ours = partial(credent.System.load(path).simulate, case.size)
    theirs = partial(ring_run, case.d, case.size)

    def check() -> None:
        deviations = ours()["y0"].std(), theirs()[:, 1 + case.d].std()
        require_close("deviation of a reading", *deviations, 10 / math.sqrt(case.size))

    return Contest(
        ours,
        ("simulate", path, "-n", case.size, "-o", output),
        peers={"Numba": theirs},
        file_peers={
            "Numba, Polars": lambda: pl.DataFrame(theirs(), orient="row").write_csv(output)
        },
        check=check,
    )


def means_and_deviations(model: Model, kind: int, rows: Array) -> Array:
    m, n = model[2].shape
    estimates = np.empty((len(rows), 2 * n))
    estimates[0] = 0
    kalman_numba.filter_of(n, m, kind)(*model, rows, estimates, np.eye(n)[None])
    return estimates


def gaussian(bench: Bench, case: Case, kind: int, gaps: bool = False) -> Contest:
    import credent

    n, method = case.d, METHODS[kind]
    rows = ring_run(n, case.size)[:, 1 + n :].copy()
    rows = with_gaps(rows, np.random.default_rng(5202)) if gaps else rows
    path, table = saved(bench, ring(n, kind != LINEAR)), columns("y", rows)
    source, output = bench.scratch / "rows.csv", bench.scratch / "estimates.csv"
    pl.DataFrame({"t": np.arange(case.size), **table}).fill_nan(None).write_csv(source)
    ours = partial(credent.System.load(path).filter, table, method=method)
    theirs = partial(means_and_deviations, ring_matrices(n, kind != LINEAR), kind)

    def from_file() -> None:
        read = pl.read_csv(source).drop("t").to_numpy(order="c")
        pl.DataFrame(theirs(np.array(read)), orient="row").write_csv(output)

    def check() -> None:
        track = ours()
        np.testing.assert_allclose(
            np.hstack([track.means, track.deviations]), theirs(rows), 0, 1e-8
        )

    return Contest(
        ours,
        ("filter", path, source, "--method", method, "-o", output) if kind == UNSCENTED else (),
        peers={"Numba": partial(theirs, rows)},
        file_peers={"Numba, Polars": from_file},
        check=check,
    )


def smooth(_: Bench, case: Case) -> Contest:
    import credent

    rows = with_gaps(ring_run(case.d, case.size)[:, 1 + case.d :], np.random.default_rng(5203))
    table = {"t": np.arange(case.size), **columns("y", rows)}
    ours = partial(credent.System(ring(case.d, curved=False)).filter, table, smooth=True)
    theirs = partial(with_numba, ring_matrices(case.d, curved=False), rows, smooth=True)
    return Contest(
        ours,
        peers={"Numba": theirs},
        check=lambda: np.testing.assert_allclose(ours().means, theirs()[0], 0, 1e-8),
    )


def scored(_: Bench, case: Case) -> Contest:
    import credent

    run = ring_run(case.d, case.size)
    truth, rows = run[:, 1 : 1 + case.d], run[:, 1 + case.d :].copy()
    table = columns("true_x", truth) | columns("y", rows)
    ours = partial(credent.System(ring(case.d, curved=True)).filter, table, method="ekf")

    def theirs() -> tuple[float, float]:
        means, covariances = with_numba(ring_matrices(case.d, True), rows, False, EXTENDED)
        factors, whitened = np.linalg.cholesky(covariances), truth - means
        for i in range(case.d):
            whitened[:, i] -= np.einsum("tk,tk->t", factors[:, i, :i], whitened[:, :i])
            whitened[:, i] /= factors[:, i, i]
        return (whitened**2).sum(1).mean(), np.log(factors.diagonal(0, 1, 2)).sum(1).mean()

    def check() -> None:
        accuracy = ours().summary.accuracy
        assert accuracy
        require_close("NEES", accuracy.nees, theirs()[0], 1e-6)

    return Contest(ours, peers={"Numba, NumPy": theirs}, check=check)


def late_rows(_: Bench, case: Case) -> Contest:
    """Every tenth row is five late. The peer keeps every belief, and repeats only those five."""
    import credent

    rows, order = ring_run(case.d, case.size)[:, 1 + case.d :].copy(), np.arange(case.size)
    for row in range(1, case.size - 5, 10):
        order[row : row + 6] = np.roll(order[row : row + 6], -1)
    table = {"t": order, **columns("y", rows[order])}
    system = credent.System(ring(case.d, curved=True))
    ours = partial(system.filter, table, method="ekf", horizon=50)
    theirs = partial(with_numba, ring_matrices(case.d, curved=True), rows, False, EXTENDED)
    return Contest(
        ours,
        peers={"Numba": Part(theirs, 1 / 1.5)},
        check=lambda: np.testing.assert_allclose(ours().means[-1], theirs()[0][-1], 0, 1e-8),
    )


def beside_numba(ours: Callable[[], Any], theirs: Callable[[], float], tolerance: float) -> Contest:
    """Both are approximations, so only their log-likelihoods are compared."""

    def check() -> None:
        require_close("log-likelihood", ours().summary.log_likelihood, theirs(), tolerance)

    return Contest(ours, peers={"Numba": theirs}, check=check)


def mixture_noise(_: Bench, case: Case) -> Contest:
    import credent

    definition, noise = ring(case.d, curved=False), np.array([[0.85, 0.3], [0.15, 12]])
    parts = [{"weight": weight, "variance": variance} for weight, variance in noise.tolist()]
    definition["sensors"]["gauge"]["noise"] = {"mixture": parts}
    rows = ring_run(case.d, case.size)[:, 1 + case.d :].copy()
    # The peer predicts before its first reading.
    table = {"t": np.arange(case.size + 1), **columns("y", np.vstack([np.nan * rows[0], rows]))}
    f, q = ring_matrices(case.d, curved=False)[:2]
    return beside_numba(
        partial(credent.System(definition).filter, table, method="mixture"),
        partial(
            mixture_numba.glint_filter_of(case.d), f, q, noise, rows, mixture_filter.COMPONENTS
        ),
        0.1 * case.size,
    )


@cache
def kitagawa_files(bench: Bench) -> tuple[Path, Path, Path]:
    return learned_filters.learn_kitagawa(bench, bench.size(600, 40), 5204)


def mixture_learned(bench: Bench, case: Case) -> Contest:
    import credent

    path, *models = kitagawa_files(bench)
    system = credent.System.load(path)
    readings = mixture_filter.kitagawa_readings(case.size, 5205)[:, 0]
    (column,) = next(iter(system.sensors.values()))
    table = {"t": np.arange(case.size + 1), column: np.append(np.nan, readings)}
    transition, sensor = map(mixture_filter.regressions, models)
    return beside_numba(
        partial(system.filter, table),
        partial(
            mixture_numba.learned_filter, transition, sensor, readings, mixture_filter.COMPONENTS
        ),
        0.1 * case.size + 1,
    )


def mixture_curved(_: Bench, case: Case) -> Contest:
    """No library splits components along an equation's curves."""
    import credent

    table = columns("y", ring_run(case.d, case.size)[:, 1 + case.d :])
    system = credent.System(ring(case.d, curved=True))
    ours = partial(system.filter, table, method="mixture")

    def check() -> None:
        both = (one.summary.log_likelihood for one in (ours(), system.filter(table, method="ukf")))
        require_close("log-likelihood", next(both), next(both), 0.1 * case.size * case.d)

    return Contest(ours, check=check)


@particle_numba.compiled
def move_particles(x: Any, z: Any, _push: Any, measured: Any, logs: Any) -> None:
    for j in range(len(x)):
        own, pulling, new = x[j], x[(j + 1) % len(x)], z[j]
        for i in range(len(logs)):
            new[i] = F(KEPT) * own[i] - F(COUPLING) * math.sin(pulling[i]) + F(MOVING) * new[i]
    logs[:] = 0
    for j in range(len(x)):
        own, new, seen = x[j], z[j], measured[j // 2]
        for i in range(len(logs)):
            own[i] = new[i]
        for i in range(len(logs) if j % 2 == 0 else 0):
            gap = seen - own[i] - F(CUBIC) * own[i] * own[i] * own[i]
            logs[i] -= F(0.5 / READING**2) * gap * gap


def particles(_: Bench, case: Case) -> Contest:
    import credent

    n, random = case.d, np.random.Generator(np.random.SFC64(5206))
    rows = ring_run(n, PARTICLE_STEPS + 1)[:, 1 + n :]
    rows[0] = np.nan
    table = {"t": np.arange(len(rows)), **columns("y", rows)}
    normaliser = rows[1:].size * math.log(2 * math.pi * READING**2) / 2

    def theirs() -> float:
        start, means = random.standard_normal((n, case.size), F), np.empty((PARTICLE_STEPS, n))
        arguments = start, np.zeros(PARTICLE_STEPS, F), rows[1:].astype(F), random, means
        return float(particle_numba.bootstrap(move_particles, *arguments)) - normaliser

    system = credent.System(ring(n, curved=True))
    ours = partial(system.filter, table, particles=case.size, threshold=1)
    # In many dimensions a few particles take all the weight.
    return beside_numba(ours, theirs, rows.size * (20 / math.sqrt(case.size) + n / 100))


def per_row(name: str, make: Callable[[Bench, Case], Contest]) -> Feature:
    return Feature(name, make, 10, rows_at(3), "rows", 3, size_at=rows_at)


FEATURES = [
    Feature("load a system", load, 1, 20, "sensors", 3),
    Feature("simulate", simulate, 10, 100_000, "rows", 3, size_at=lambda d: 300_000 // d),
    per_row("Kalman filter, system", partial(gaussian, kind=LINEAR)),
    per_row("Kalman filter, system, gaps", partial(gaussian, kind=LINEAR, gaps=True)),
    per_row("EKF", partial(gaussian, kind=EXTENDED)),
    per_row("UKF", partial(gaussian, kind=UNSCENTED)),
    per_row("Kalman smoother, system, gaps", smooth),
    per_row("EKF, scored against truth", scored),
    per_row("EKF, late rows", late_rows),
    Feature(
        "mixture filter, mixture noise",
        mixture_noise,
        5,
        100,
        "rows",
        3,
        size_at=lambda d: 10 + 200 // d,
    ),
    Feature("mixture filter, learned models", mixture_learned, 2, 40, "rows"),
    Feature(
        "mixture filter, curved equations",
        mixture_curved,
        2,
        50,
        "rows",
        3,
        size_at=lambda d: 5 + 100 // d,
    ),
    Feature(
        "particle filter", particles, 100, 30_000, "particles", 3, size_at=lambda d: 90_000 // d
    ),
]
