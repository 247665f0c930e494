"""A seeded hidden Markov model with Gaussian sensors, for credent and for hmmlearn."""

from pathlib import Path
from typing import Any

import numba
import numpy as np
import pandas as pd
from hmmlearn.hmm import GaussianHMM
from numpy.typing import NDArray

Array = NDArray[np.float64]


@numba.njit()
def walk(cumulative: Array, uniforms: Array) -> NDArray[np.int64]:
    states = np.empty(len(uniforms), np.int64)
    state = 0
    for t in range(len(uniforms)):
        row, state = cumulative[state], 0
        for bound in row[:-1]:
            state += uniforms[t] >= bound
        states[t] = state
    return states


class HiddenMarkov:
    def __init__(self, states: int, d: int, covariance: str = "diag") -> None:
        self.random = np.random.default_rng(1000 * states + d)
        self.covariance = covariance
        self.names = [f"s{i}" for i in range(states)]
        self.columns = [f"v{i}" for i in range(d)]
        self.table: NDArray[Any] = 0.85 * np.eye(states) + 0.15 * self.random.dirichlet(
            np.ones(states), states
        )
        # The states overlap about as much in every dimension.
        self.means = self.random.normal(0, 2.5 / d**0.5, (states, d))
        self.factors = np.eye(d) * self.random.uniform(0.7, 1.4, (states, 1, d))
        if covariance == "full":
            self.factors += np.tril(self.random.normal(0, 0.3 / d, (states, d, d)), -1)
        self.covariances = self.factors @ self.factors.transpose(0, 2, 1)

    def sensor(self, parents: list[str]) -> dict[str, Any]:
        pairs = zip(self.means, self.covariances, strict=True)
        return {
            "columns": self.columns,
            "parents": parents,
            "covariance": "full" if self.covariance == "full" else "diagonal",
            "density": [{"mean": mean, "covariance": spread} for mean, spread in pairs],
        }

    def ours(self) -> Any:
        import credent

        chain = {"states": self.names, "parents": "previous state", "table": self.table}
        nodes = {"state": chain, "sensor": self.sensor(["state"])}
        return credent.Network({"target": "state", "nodes": nodes})

    def theirs(self, implementation: str = "scaling", **options: Any) -> GaussianHMM:
        states = len(self.names)
        model = GaussianHMM(states, self.covariance, implementation=implementation, **options)
        model.n_features = len(self.columns)
        model.startprob_, model.transmat_ = np.full(states, 1 / states), self.table
        model.means_ = self.means
        diagonals = np.diagonal(self.covariances, axis1=1, axis2=2)
        model.covars_ = self.covariances if self.covariance == "full" else diagonals
        return model

    def draw(self, count: int) -> tuple[NDArray[np.int64], Array]:
        visited = walk(self.table.cumsum(axis=1), self.random.random(count))
        rows = self.random.standard_normal((count, len(self.columns)))
        if self.covariance == "full":
            for state, factor in enumerate(self.factors):
                rows[visited == state] = rows[visited == state] @ factor.T
        else:
            rows *= np.diagonal(self.factors, axis1=1, axis2=2).take(visited, axis=0)
        rows += self.means.take(visited, axis=0)
        return visited, rows

    def frame(self, rows: Array) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=self.columns)

    def files(self, folder: Path, table: pd.DataFrame) -> tuple[Path, Path]:
        import polars as pl

        self.ours().save(folder / "chain.yaml")
        pl.from_pandas(table).write_csv(folder / "rows.csv")
        return folder / "chain.yaml", folder / "rows.csv"


def with_hidden_state(rows: Array) -> Array:
    """The cells that credent's smoother and filter take."""
    return np.column_stack([np.full(len(rows), np.nan), rows])
