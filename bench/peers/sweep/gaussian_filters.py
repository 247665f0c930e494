"""Kalman filters from dense matrices, with half as many measured entries as states.

Without gaps the covariance settles, which credent and statsmodels notice. With a tenth of the rows
missing, every step is a full one.
"""

from functools import partial
from typing import Any

import numpy as np
from filterpy.kalman import KalmanFilter as FilterPy
from statsmodels.tsa.statespace import kalman_smoother

import kalman_numba
from harness import Bench
from sweep.feature import Case, Contest, Feature, Part
from tables import Array

Model = tuple[Array, Array, Array, Array]


def dense_model(n: int, random: np.random.Generator) -> Model:
    def covariance(size: int) -> Array:
        factor = random.normal(size=(size, size + 2))
        return factor @ factor.T / (size + 2)

    m = (n + 1) // 2
    rotation = np.ascontiguousarray(np.linalg.qr(random.normal(size=(n, n)))[0])
    return 0.95 * rotation, 0.1 * covariance(n), random.normal(size=(m, n)), covariance(m)


def with_gaps(rows: Array, random: np.random.Generator) -> Array:
    return np.where(random.random((*rows.shape[:-1], 1)) < 0.1, np.nan, rows)


def with_numba(model: Model, rows: Array, smooth: bool, kind: int = 0) -> tuple[Array, Array]:
    """From a standard normal prior."""
    m, n = model[2].shape
    means, covariances = np.empty((len(rows), n)), np.empty((len(rows), n, n))
    means[0], covariances[0] = 0, np.eye(n)
    kalman_numba.filter_of(n, m, kind)(*model, rows, means, covariances)
    if smooth:
        kalman_numba.smoother_of(n)(*model[:2], means, covariances)
    return means, covariances


def with_statsmodels(model: Model, rows: Array, smooth: bool) -> Part:
    """Its compiled loops alone, without the copies for an object of results."""
    f, q, h, r = model
    m, n = h.shape
    part = rows[: max(len(rows) // 4, 10)]
    peer = kalman_smoother.KalmanSmoother(
        m, n, transition=f, state_cov=q, design=h, obs_cov=r, selection=np.eye(n)
    )
    peer.bind(part)
    peer.initialize_known(np.zeros(n), np.eye(n))
    peer.set_smoother_output(kalman_smoother.SMOOTHER_STATE | kalman_smoother.SMOOTHER_STATE_COV)
    if not smooth:
        peer.set_conserve_memory(
            memory_no_gain=True, memory_no_smoothing=True, memory_no_std_forecast=True
        )
    return Part(lambda: (peer._filter(), smooth and peer._smooth()), len(part) / len(rows))


def whole_array(smooth: bool, gaps: bool, _: Bench, case: Case) -> Contest:
    import credent

    random = np.random.default_rng(5101)
    model = dense_model(case.d, random)
    rows = random.normal(size=(case.size, len(model[2])))
    rows = with_gaps(rows, random) if gaps else rows
    kalman = credent.KalmanFilter(*model, np.zeros(case.d), np.eye(case.d))
    ours = partial(kalman.smooth if smooth else kalman.filter, rows)
    theirs = partial(with_numba, model, rows, smooth)

    def check() -> None:
        for own, other in zip(ours()[:2], theirs(), strict=True):
            np.testing.assert_allclose(own[::7], other[::7], atol=1e-8)

    peers = {"Numba": Part(theirs, 1), "statsmodels": with_statsmodels(model, rows, smooth)}
    return Contest(ours, peers=peers, check=check)


def step_by_step(_: Bench, case: Case) -> Contest:
    import credent

    random = np.random.default_rng(5102)
    f, q, h, r = model = dense_model(case.d, random)
    rows = list(random.normal(size=(case.size, len(h))))
    # Changing the model at each step keeps the covariance from settling.
    noises = [q * scale for scale in random.uniform(0.5, 2, case.size)]

    def ours(count: int) -> Any:
        kalman = credent.KalmanFilter(*model, np.zeros(case.d), np.eye(case.d))
        for row, noise in zip(rows[:count], noises, strict=False):
            kalman.set_transition(f, noise)
            kalman.predict()
            kalman.update(row)
        return kalman.mean

    def theirs(count: int) -> Any:
        peer = FilterPy(dim_x=case.d, dim_z=len(h))
        peer.F, peer.H, peer.R = f, h, r
        for row, noise in zip(rows[:count], noises, strict=False):
            peer.predict(Q=noise)
            peer.update(row)
        return peer.x[:, 0]

    part = max(case.size // 10, 10)
    return Contest(
        partial(ours, case.size),
        peers={"FilterPy": Part(partial(theirs, part), part / case.size)},
        check=lambda: np.testing.assert_allclose(ours(part), theirs(part), atol=1e-8),
    )


def batch(_: Bench, case: Case) -> Contest:
    import credent

    n, steps, random = case.d, 100, np.random.default_rng(5103)
    model = dense_model(n, random)
    rows = with_gaps(random.normal(size=(case.size, steps, len(model[2]))), random)
    run, prior = kalman_numba.filter_of(n, len(model[2]), kalman_numba.LINEAR), np.eye(n)[None]

    def ours() -> Any:
        return credent.KalmanBatch(*model, np.zeros((case.size, n)), np.eye(n)).run(rows)

    def theirs() -> Array:
        means = np.zeros((case.size, steps, n))
        for own, out in zip(rows, means, strict=True):
            run(*model, own, out, prior)
        return means

    def check() -> None:
        np.testing.assert_allclose(ours()[::7], theirs()[::7], atol=1e-8)

    return Contest(ours, peers={"Numba": theirs}, check=check)


def rows_at(d: int) -> int:
    return 600_000 // (11 + d * d)


FEATURES = [
    *(
        Feature(
            f"Kalman {'smoother' if smooth else 'filter'}, matrices{', gaps' if gaps else ''}",
            partial(whole_array, smooth, gaps),
            10,
            rows_at(3) * (1 if gaps else 4),
            "rows",
            3,
            size_at=rows_at if gaps else lambda d: 4 * rows_at(d),
        )
        for smooth in (False, True)
        for gaps in (False, True)
    ),
    Feature(
        "Kalman filter, step by step", step_by_step, 10, 2000, "steps", 3, size_at=lambda _: 500
    ),
    Feature("KalmanBatch", batch, 2, 1000, "filters", 3, (1, 3, 7, 16), lambda d: rows_at(d) // 25),
]
