"""The constant-velocity example from one CSV file to another, as Python's users would write it.

Each function writes the numeric columns of `credent filter` in full precision, and returns the last
row's mean. The matrices follow each row's time step.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pandas as pd
import polars as pl
from filterpy.kalman import KalmanFilter

from kalman_numba import multiply
from tables import Array

STATES = ("x", "vx", "y", "vy")
COLUMNS = ("t", *STATES, *(f"{state}_deviation" for state in STATES), "log_likelihood")
DENSITY = 0.1
PRIOR_MEAN = np.array([0.0, 1.0, 0.0, 1.0])
PRIOR_COVARIANCE = np.diag([4, 0.25, 4, 0.25])
OBSERVATION = np.eye(4)[[0, 2]]

compiled: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(
    fastmath=True, error_model="numpy", inline="always"
)


@compiled
def set_step(dt: float, f: Array, q: Array) -> None:
    for i in (0, 2):
        f[i, i + 1] = dt
        q[i, i] = DENSITY * dt**3 / 3
        q[i, i + 1] = q[i + 1, i] = DENSITY * dt**2 / 2
        q[i + 1, i + 1] = DENSITY * dt


@compiled
def compiled_filter(rows: Array, h: Array) -> Array:
    """The plain covariance form, without allocation in the loop."""
    estimates = np.empty((len(COLUMNS), len(rows)))
    x, p = PRIOR_MEAN.copy().reshape(4, 1), PRIOR_COVARIANCE.copy()
    f, q, work, moved = np.eye(4), np.zeros((4, 4)), np.empty((4, 4)), np.empty((4, 1))
    cross, gain, s, seen = np.empty((4, 2)), np.empty((4, 2)), np.empty((2, 2)), np.empty((2, 1))
    for row in range(len(rows)):
        set_step(rows[row, 0] - rows[max(row - 1, 0), 0], f, q)
        multiply(f, x, moved, 4, 4, 1)
        multiply(f, p, work, 4, 4, 4)
        multiply(work, f.T, p, 4, 4, 4)
        for i in range(4):
            for j in range(4):
                p[i, j] += q[i, j]
        multiply(p, h.T, cross, 4, 4, 2)
        multiply(h, cross, s, 2, 4, 2)
        multiply(h, moved, seen, 2, 4, 1)
        a, b, c = s[0, 0] + 1, s[0, 1], s[1, 1] + 1
        determinant = a * c - b * b
        a, b, c = c / determinant, -b / determinant, a / determinant
        u, v = rows[row, 1] - seen[0, 0], rows[row, 2] - seen[1, 0]
        for i in range(4):
            gain[i, 0] = cross[i, 0] * a + cross[i, 1] * b
            gain[i, 1] = cross[i, 0] * b + cross[i, 1] * c
            x[i, 0] = moved[i, 0] + gain[i, 0] * u + gain[i, 1] * v
            for j in range(i + 1):
                p[i, j] = p[j, i] = p[i, j] - gain[i, 0] * cross[j, 0] - gain[i, 1] * cross[j, 1]
            estimates[1 + i, row] = x[i, 0]
            estimates[5 + i, row] = math.sqrt(p[i, i])
        distance = a * u * u + 2 * b * u * v + c * v * v
        estimates[0, row] = rows[row, 0]
        estimates[9, row] = -(distance + math.log(determinant)) / 2 - math.log(2 * math.pi)
    return estimates


def with_polars_and_numba(table: Path, output: Path) -> Array:
    rows = pl.read_csv(table).to_numpy(order="c")
    estimates = compiled_filter(rows, OBSERVATION)
    pl.DataFrame(dict(zip(COLUMNS, estimates, strict=True))).write_csv(output)
    return np.array(estimates[1:5, -1])


def with_pandas_and_filterpy(table: Path, output: Path) -> Array:
    """It is not asked for the log-likelihood, which would take it several times as long."""
    rows = pd.read_csv(table).to_numpy()
    peer = KalmanFilter(dim_x=4, dim_z=2)
    peer.x, peer.P, peer.H = PRIOR_MEAN, PRIOR_COVARIANCE, OBSERVATION
    peer.Q = np.zeros((4, 4))
    estimates = []
    for row, dt in zip(rows, np.diff(rows[:, 0], prepend=rows[0, 0]), strict=True):
        set_step(dt, peer.F, peer.Q)
        peer.predict()
        peer.update(row[1:])
        estimates.append((row[0], *peer.x, *np.sqrt(peer.P.diagonal())))
    pd.DataFrame(estimates, columns=COLUMNS[:-1]).to_csv(output, index=False)
    return np.array(peer.x)
