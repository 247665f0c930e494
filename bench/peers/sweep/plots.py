"""A density over its rows, beside matplotlib."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import algebra_numpy as peer
import tables
from algebra_numpy import Sum
from harness import Bench
from sweep.feature import Case, Contest, Feature
from sweep.mixture_cases import mixture_of, model_file
from tables import Array

#: As in credent's pictures.
MOST_COLUMNS, MOST_DOTS, GRID = 8, 3000, 128


def draw_panel(ax: Any, f: Sum, rows: Array) -> None:
    terms = peer.Terms(f)
    axes = [np.linspace(column.min() - 1, column.max() + 1, GRID) for column in rows.T]
    if len(axes) == 1:
        counts, edges = np.histogram(rows, 100, density=True)
        ax.stairs(counts, edges, fill=True)
        ax.plot(axes[0], terms.density(axes[0][:, None]))
        return
    heights = terms.density(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2))
    ordered = np.sort(heights)
    levels = ordered[np.searchsorted(ordered.cumsum() / ordered.sum(), [0.05, 0.25, 0.5, 0.75])]
    ax.contourf(*axes, heights.reshape(GRID, GRID), [*levels, ordered[-1]])
    ax.plot(*rows[:: 1 + len(rows) // MOST_DOTS].T, ".")


def draw_file(model: Path, table: Path, picture: Path) -> None:
    f, rows = Sum.load(model), pd.read_csv(table).to_numpy()
    d, figure = min(MOST_COLUMNS, rows.shape[1]), Figure()
    for i, j in itertools.combinations_with_replacement(range(d), 2) if d != 2 else [(0, 1)]:
        columns = sorted({i, j})
        ax = figure.add_subplot(d, d, j * d + i + 1) if d > 2 else figure.add_subplot()
        draw_panel(ax, peer.marginal(f, columns), rows[:, columns])
    figure.savefig(picture)


def plot(bench: Bench, case: Case) -> Contest:
    f, random = Sum.random(25, case.d, 40), np.random.default_rng(40)
    rows = random.permutation(peer.draw(f, case.size, random))
    model, table = model_file(bench, "model", f), tables.save_csv(bench.scratch / "rows.csv", rows)
    ours, picture, shown = mixture_of(f), bench.scratch / "picture.svg", [0, 1][: case.d]
    ax = Figure().add_subplot()
    return Contest(
        lambda: ours.plot(rows, ax=ax),
        ("plot", model, table, "-o", picture),
        peers={"matplotlib": lambda: draw_panel(ax, peer.marginal(f, shown), rows[:, shown])},
        file_peers={"matplotlib": lambda: draw_file(model, table, picture)},
    )


FEATURES = [Feature("plot", plot, 20, 10_000, "rows", 2, size_at=lambda d: 10_000 // d)]
