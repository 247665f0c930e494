"""Draws on matplotlib axes. The library works out the curves and outlines."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from credent import _core
from credent._arrays import Array
from credent._mixture import Mixture
from credent._tables import Table, on_host

MODEL_COLOUR = "#17569e"
DATA_COLOUR = "#d9660b"
#: The deviations that hold 95% of a normal belief.
BAND = 1.96


def labelled(ax: Axes | None, labels: Sequence[str]) -> Axes:
    """Names stay text, where matplotlib would read a dollar sign as mathematics."""
    ax = ax or plt.gca()
    ax.set_xlabel(labels[0], parse_math=False)
    ax.set_ylabel(labels[1], parse_math=False)
    return ax


def draw_columns(mixture: Mixture, names: list[str], data: Any, ax: Axes | None) -> Axes:
    view = mixture.joint().marginal(names)
    if inputs := [name for name in view.columns if name in mixture.given]:
        view = view.conditional(inputs)
    rows = np.empty((0, len(names)))
    if data is not None:
        table = Table(data, "the data")
        is_named = list(mixture.columns) != _core.default_names(mixture.dimension)
        wanted = view.columns if table.names and is_named else mixture.columns
        found = dict(zip(wanted, table.find(wanted), strict=True))
        rows = np.column_stack(on_host(table.blocks([found[name] for name in view.columns])))
    return draw_mixture(view._model, rows, ax)


def draw_mixture(model: _core.Model, rows: Array, ax: Axes | None) -> Axes:
    rows = rows[np.isfinite(rows).all(axis=1)]
    limits, shown, curve, regions = _core.figure(model, rows)
    ax = labelled(ax, [*model.columns(), "density"])
    if len(limits) == 1:
        if len(rows) > 0:
            counts, edges = np.histogram(
                rows, int(np.clip(6 * np.cbrt(len(rows)), 10, 200)), limits[0]
            )
            heights = counts / (len(rows) * np.diff(edges))
            ax.stairs(heights, edges, fill=True, color=DATA_COLOUR, alpha=0.35, label="rows")
        ax.plot(np.linspace(*limits[0], len(curve)), curve, color=MODEL_COLOUR, label="model")
        return ax
    for step, (probability, outlines) in enumerate(regions):
        closed = (Path(np.vstack([line, line[:1]]), closed=True) for line in outlines)
        shade = plt.get_cmap("Blues")(0.1 + 0.13 * step)
        patch = PathPatch(Path.make_compound_path(*closed), facecolor=shade, edgecolor=MODEL_COLOUR)
        patch.set(linewidth=0.8, label=f"{probability:.0%}")
        ax.add_artist(patch)  # add_patch would visit every vertex to widen the limits.
    if shown:
        size = float(np.clip(3000 / len(shown), 2, 14))
        x, y = rows[shown].T
        ax.scatter(x, y, s=size, color=DATA_COLOUR, alpha=0.6, linewidths=0, label="rows")
    ax.set(xlim=limits[0], ylim=limits[1])
    return ax


def draw_state(
    labels: Sequence[str], times: Array, means: Array, deviations: Array, ax: Axes | None
) -> Axes:
    ax = labelled(ax, labels)
    (line,) = ax.plot(times, means, label=labels[1])
    low, high = means - BAND * deviations, means + BAND * deviations
    ax.fill_between(times, low, high, color=line.get_color(), alpha=0.25, linewidth=0)
    return ax


def draw_map(
    cells: NDArray[np.int8],
    resolution: float,
    origin: Sequence[float],
    path: Array,
    ax: Axes | None,
) -> Axes:
    ax = labelled(ax, ("x in m", "y in m"))
    height, width = cells.shape
    to_world = Affine2D().scale(resolution).rotate(origin[2]).translate(origin[0], origin[1])
    shades = np.where(cells < 0, np.int8(20), cells)
    image = ax.imshow(
        shades, "gray_r", vmin=0, vmax=100, origin="lower", extent=(0, width, 0, height)
    )
    image.set_transform(to_world + ax.transData)
    corners = to_world.transform([(0, 0), (width, 0), (0, height), (width, height)])
    low, high = corners.min(axis=0), corners.max(axis=0)
    if len(path) > 0:
        ax.plot(path[:, 0], path[:, 1], color=MODEL_COLOUR, linewidth=1, label="path")
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    return ax
