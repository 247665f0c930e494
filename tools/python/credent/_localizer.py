"""Finding and following a robot on a map, from its odometry and a planar laser."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from credent import _core
from credent._arrays import Array, as_array
from credent._mixture import Mixture, Path, model_of
from credent._running import Uncopyable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    from credent._options import LocalizerOptions, MapOptions


class Pose(NamedTuple):
    """A place in metres, and a heading in radians, anticlockwise from the x axis."""

    x: float
    y: float
    heading: float


class Scan(NamedTuple):
    """One sweep of a laser, in its own frame. Beam i points at angle_min + i · angle_increment.

    A range that is NaN, or outside `range_min` to `range_max`, is no return. `angles` may give
    each beam's angle instead.
    """

    ranges: ArrayLike
    angle_min: float = 0.0
    angle_increment: float = 0.0
    time: float = 0.0
    range_min: float = 0.0
    range_max: float = math.inf
    angles: ArrayLike | None = None


class Localization(NamedTuple):
    """What is known after a scan."""

    time: float
    #: Of the dominant mode, in the map's frame.
    pose: Pose
    covariance: Array
    #: Do not trust the pose.
    lost: bool
    #: The share of the scan that the map explains from the pose.
    fit: float
    mode_weight: float
    modes: int
    beams: int
    particles: int
    effective_size: float
    latency_seconds: float

    def __repr__(self) -> str:
        x, y, heading = self.pose
        state = "lost" if self.lost else f"fit {self.fit:.2f}"
        return f"<Localization at {self.time:.3f} s: ({x:.3f}, {y:.3f}, {heading:.3f}), {state}>"


def _localization(fields: tuple[Any, ...]) -> Localization:
    return Localization(fields[0], Pose(*fields[1]), *fields[2:])


def _checked(scan: Scan) -> Scan:
    if not isinstance(scan, Scan):
        raise ValueError(f"a credent.Scan is needed, not {type(scan).__name__}")
    return scan


def _warn_of(problems: list[str]) -> None:
    if problems:
        more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
        warnings.warn(f"left out: {problems[0]}{more}", stacklevel=3)


def read_scans(path: Path) -> list[tuple[Scan, Pose | None]]:
    """The scans of a CARMEN or JSON Lines log, each with the pose on its line."""
    scans, problems = _core.read_scans(path)
    _warn_of(problems)
    return [(Scan(*scan), Pose(*pose) if pose else None) for scan, pose in scans]


class OccupancyMap:
    """A grid of square cells, as an immutable value laid out like ROS's OccupancyGrid.

    Args:
        cells: Rows × columns of −1 for unknown, or the occupancy from 0 to 100; True is 100.
            Row 0 is the one at the origin, and so the lowest of a picture.
        resolution: The side of a cell in metres.
        origin: The pose of the outer corner of cell (0, 0).
    """

    def __init__(self, cells: ArrayLike, resolution: float, origin: ArrayLike = (0, 0, 0)) -> None:
        is_bytes = isinstance(cells, np.ndarray) and cells.dtype == np.int8
        grid = np.asarray(cells) if is_bytes else as_array(cells, "cells")
        if grid.ndim != 2 or not ((grid >= -1) & (grid <= 100) & (grid % 1 == 0)).all():
            raise ValueError("cells must be a matrix of whole numbers from -1 to 100")
        if np.asarray(cells).dtype == np.bool_:
            grid = 100 * grid
        elif grid.max(initial=0) == 1:
            warnings.warn("no cell is above 1, but an occupied one is 100", stacklevel=2)
        height, width = grid.shape
        content = grid.astype(np.int8).tobytes()
        self._adopt(_core.OccupancyMap.make(content, width, height, resolution, origin))

    def _adopt(self, grid: _core.OccupancyMap) -> OccupancyMap:
        self._map = grid
        content, width, resolution, origin = grid.parts()
        self.cells: NDArray[np.int8] = np.frombuffer(content, np.int8).reshape(-1, width)
        self.resolution: float = resolution
        self.origin = Pose(*origin)
        return self

    @classmethod
    def load(cls, path: Path) -> OccupancyMap:
        """Reads the YAML file of a ROS map, and its image."""
        return cls.__new__(cls)._adopt(_core.OccupancyMap.load(path))

    @classmethod
    def build(
        cls, scans: Path | Iterable[tuple[Scan, ArrayLike | None]], **options: Unpack[MapOptions]
    ) -> OccupancyMap:
        """From a log with corrected poses, or from pairs of a scan and its place in the map.

        Options: resolution, max_range, hit_share, every, mount, upside_down.
        """
        pairs = read_scans(scans) if isinstance(scans, str | os.PathLike) else scans
        records = [(_checked(scan), pose) for scan, pose in pairs]
        return cls.__new__(cls)._adopt(_core.OccupancyMap.build(records, dict(options)))

    def save(
        self, path: Path, mode: Literal["trinary", "scale", "raw"] = "trinary", png: bool = False
    ) -> None:
        """Writes the YAML file of a ROS map, and its image beside it."""
        self._map.save(path, mode, png)

    def plot(self, path: Iterable[Localization] = (), ax: Axes | None = None) -> Axes:
        """Draws the map, and the poses along a robot's way that are not lost."""
        from credent._plot import draw_map

        places = [(np.nan, np.nan) if one.lost else one.pose[:2] for one in path]
        return draw_map(self.cells, self.resolution, self.origin, np.reshape(places, (-1, 2)), ax)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.cells, self.resolution, self.origin)

    def __repr__(self) -> str:
        height, width = self.cells.shape
        return f"<OccupancyMap of {width} x {height} cells of {self.resolution:g} m>"


class Localizer(Uncopyable):
    """Monte Carlo localisation that searches the whole map at the start and when it is lost.

    Args:
        occupancy: The map, or the path of its YAML file.
        start: The pose at the first scan. Without it, the robot may be anywhere.
        particles: The most that are used.
        mount: The laser's pose in the frame whose motion the odometry reports.
        range_errors: A learned density of measured minus true range.

    The other options are the fields of C++'s `LocalizerOptions`, `MotionOptions` and
    `LaserOptions`, whose `model` is `beam_model` here.
    """

    def __init__(self, occupancy: OccupancyMap | Path, **options: Unpack[LocalizerOptions]) -> None:
        self.map = (
            occupancy if isinstance(occupancy, OccupancyMap) else OccupancyMap.load(occupancy)
        )
        errors = options.get("range_errors")
        model = None if errors is None else model_of(errors)
        self._localizer = _core.Localizer(self.map._map, {**options, "range_errors": model})

    def add_odometry(self, time: float, pose: ArrayLike) -> None:
        """Remembers where dead reckoning puts the robot at a time in seconds."""
        self._localizer.add_odometry(time, pose)

    def update(self, scan: Scan, odometry: ArrayLike | None = None) -> Localization:
        """Takes in a scan at the odometry's pose. By default that is interpolated to its stamp."""
        return _localization(self._localizer.update(_checked(scan), odometry))

    def run(self, log: Path) -> list[Localization]:
        """Takes in a CARMEN or JSON Lines log, and gives the estimate after each scan."""
        estimates, problems = self._localizer.follow_log(log)
        _warn_of(problems)
        return [_localization(fields) for fields in estimates]

    def reset(self, pose: ArrayLike | None = None, covariance: ArrayLike | None = None) -> None:
        """Puts the robot at `pose`, or forgets where it is."""
        self._localizer.reset(pose, covariance)

    @property
    def estimate(self) -> Localization:
        """After the last scan or reset."""
        return _localization(self._localizer.estimate())

    @property
    def counts(self) -> dict[str, int]:
        """Of scans, searches, recoveries and what was odd about the input."""
        return self._localizer.counts()

    def modes(self) -> Mixture:
        """Every place where the robot may be, the dominant one first."""
        return Mixture._of(self._localizer.modes())

    def particles(self) -> Array:
        """Up to 1,024 poses of equal weight that stand for all."""
        return self._localizer.particles()

    def plot(self, path: Iterable[Localization] = (), ax: Axes | None = None) -> Axes:
        """Draws the map, the particles and the estimates along `path`."""
        ax = self.map.plot(path, ax)
        x, y, _ = self.particles().T
        ax.scatter(x, y, s=3, color="#d9660b", linewidths=0, zorder=3, label="particles")
        return ax

    def __repr__(self) -> str:
        return f"<Localizer after {self.counts['scans']} scans: {self.estimate!r}>"
