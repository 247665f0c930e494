"""The filters of a system, step by step."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from credent import _core
from credent._arrays import as_floats
from credent._feed import id_text
from credent._messages import warn
from credent._mixture import Mixture, Points
from credent._rows import in_order, named_cells
from credent._running import Uncopyable
from credent._stepping import Copyable, Stepping
from credent._system import FilterSummary, System, summary_of
from credent._times import cell_seconds

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

    from credent._options import FilterOptions, StreamOptions


class RowResult(NamedTuple):
    """What became of one row: its readings' log-likelihood, and how many were left out."""

    time: float
    log_likelihood: float
    gated: int
    unexplained: int
    ignored: int
    #: 0 in order, 1 replayed, 2 too late.
    late: int


class _Belief(Stepping[_core.Filter], Uncopyable):
    def __init__(
        self, system: System, columns: list[str] | None, options: Mapping[str, Any]
    ) -> None:
        if not isinstance(system, System):
            raise ValueError(f"a System is needed, not {type(system).__name__}")
        self.system = system
        self._filter = _core.Filter(system._system, columns, dict(options))

    @property
    def method(self) -> str:
        """The one that runs."""
        return self._filter.method()

    @property
    def time(self) -> float:
        """That the belief holds at."""
        return self._filter.time()

    def log_density(self, state: ArrayLike) -> float:
        """Of the belief, or for particles of their Gaussian. NaN integrates an entry out."""
        ordered = in_order(state, self.system.states, "the state")
        return self._filter.log_density(as_floats(ordered, "the state"))

    def mixture(self, components: int = 8) -> Mixture:
        """The belief as a mixture. Particles are summed up in at most `components`."""
        return Mixture._of(self._filter.mixture(components))

    def particles(self) -> Points:
        """A copy of the particle filter's particles and weights."""
        return Points(*self._filter.particles())

    def __repr__(self) -> str:
        pairs = zip(self.system.states, self.mean, strict=True)
        states = ", ".join(f"{name} = {value:.4g}" for name, value in pairs)
        return f"<{type(self).__name__} ({self.method}): {states}>"


class Filter(Copyable[_core.Filter], _Belief):
    """A belief about a system's state, moved by `predict` and corrected by `update`.

    It starts as the prior, at time 0. An option of one method chooses that method.

    Args:
        method: "auto" chooses among kalman, ekf, ukf, mixture and particle by the system.
        gate: Leaves out a reading that is less likely than this to lie so far off.
        seed: Of the particle filter's random numbers.
        alpha: With beta and kappa, the sigma points of ukf and mixture.
        particles: Their number. That filter also takes resampling, threshold, quantum,
            innovations, blur, window_mean and window_variance.
        components: The most that the mixture filter keeps. It also takes tolerance.
    """

    def __init__(self, system: System, **options: Unpack[FilterOptions]) -> None:
        super().__init__(system, None, options)
        self._sensors: dict[str | None, int] = {name: i for i, name in enumerate(system.sensors)}
        if len(system.sensors) == 1:
            self._sensors[None] = 0
        self._measured = list(system.sensors.values())

    def predict(self, elapsed: float | None = None, **controls: float) -> None:
        """Moves on by that time, or the system's `dt`. A control is 0 until given, then holds."""
        self._filter.predict(elapsed, controls)

    def update(
        self, measured: ArrayLike | Mapping[str, Any], sensor: str | None = None, **inputs: Any
    ) -> _core.Innovation:
        """Takes in one reading.

        Args:
            measured: The sensor's columns in order or by name, with NaN for a missing one.
            sensor: Its name, if the system has several.
            inputs: The columns and the ids of the landmarks that its equations read.
        """
        try:
            index = self._sensors[sensor]
        except KeyError:
            raise ValueError(f"sensor must be one of {list(self.system.sensors)}") from None
        if type(measured) is not np.ndarray:
            measured = in_order(measured, self._measured[index], "the measurement")
        return self._filter.update(index, measured, inputs)


class FilterStream(_Belief):
    """Runs a filter on rows as they come, like `credent filter` on a pipe.

    A row moves the belief to its time, sets the controls that it gives, and updates with each
    sensor that it has a reading of. It takes the options of `Filter`, and these:

    Args:
        columns: Those that rows may have; by default the time and all that the system reads.
            Without a time column, rows are `dt` apart.
        time: The time column, if not the system's.
        time_scale: Multiplies the times, such as 1e-9 for nanoseconds.
        horizon: A row that comes up to this late is replayed in its place, not left out.
    """

    def __init__(
        self, system: System, columns: Sequence[str] | None = None, **options: Unpack[StreamOptions]
    ) -> None:
        time = options.get("time") or getattr(system, "time_column", "")
        if columns is None and isinstance(system, System):
            measured = (name for names in system.sensors.values() for name in names)
            columns = list(dict.fromkeys([time, *system.inputs, *measured]))
        self.columns = tuple(map(str, () if columns is None else columns))
        super().__init__(system, list(self.columns), options)
        positions, landmarks, notes = self._filter.layout()
        warn(notes)
        self._cells = {self.columns[position]: cell for cell, position in enumerate(positions)}
        self._times = {name for name in self.columns if name.lower() == time.lower()}
        self._landmarks = {cell: index for index, cell in enumerate(landmarks) if cell >= 0}

    def push(self, row: Mapping[str, Any] | Sequence[Any] = (), /, **cells: Any) -> RowResult:
        """Takes in a row with names, values in the order of `columns`, or keywords.

        A cell that is left out, None or NaN is missing. A row that raises ValueError is left out.
        """
        if (named := named_cells(row)) is not None:
            cells = named | cells
        elif len(row) == len(self.columns):
            cells = dict(zip(self.columns, row, strict=True)) | cells
        elif len(row) > 0:
            raise ValueError(f"the row has {len(row)} cells, but the columns are {self.columns}")
        values = [np.nan] * len(self._cells)
        for name, value in cells.items():
            cell = self._cells.get(name)
            if cell is None and name not in self.columns:
                raise ValueError(f"{name} is none of the columns {self.columns}")
            if name in self._times and type(value) is not float:
                value = cell_seconds(value)
            if cell in self._landmarks:
                label = id_text(value)
                value = label and self._filter.landmark(self._landmarks[cell], label)
            if cell is not None and value is not None:
                values[cell] = value
        return RowResult(*self._filter.push(values))

    @property
    def summary(self) -> FilterSummary:
        """Of the rows so far."""
        return summary_of(self._filter.summary())
