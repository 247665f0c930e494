"""State-space models, and filtering whole tables with them."""

from __future__ import annotations

import json
import os
import pathlib
import tempfile
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from credent import _core
from credent._arrays import Array
from credent._feed import source_of, words_at
from credent._messages import warn
from credent._mixture import Path, model_of
from credent._tables import Table, on_host, with_index

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray
    from typing_extensions import Unpack

    from credent._options import TableOptions


class InnovationSummary(NamedTuple):
    """A measured column's innovations in deviations. A right model gives 0, 1 and 0."""

    sensor: str
    column: str
    readings: int
    mean: float
    mean_square: float
    correlation: float


class Accuracy(NamedTuple):
    """Estimates against the true states. `coverage` is that of the 90% ellipsoid."""

    rows: int
    rmse: float
    state_rmse: dict[str, float]
    nll: float
    nees: float
    expected_nees: float
    coverage: float


class FilterSummary(NamedTuple):
    """What became of rows and readings. `warnings` say what speaks against the model."""

    steps: int
    log_likelihood: float
    used: int
    gated: int
    unexplained: int
    unknown_landmark: int
    incomplete: int
    replayed: int
    too_late: int
    innovations: list[InnovationSummary]
    accuracy: Accuracy | None
    warnings: list[str]

    def __repr__(self) -> str:
        rmse = f", RMSE {self.accuracy.rmse:.4g}" if self.accuracy else ""
        return (
            f"<FilterSummary: {self.steps} steps, {self.used} readings used, "
            f"log-likelihood {self.log_likelihood:.6g}{rmse}"
            f"{''.join('; ' + warning for warning in self.warnings)}>"
        )


def summary_of(fields: dict[str, Any]) -> FilterSummary:
    fields["innovations"] = [InnovationSummary(*one) for one in fields["innovations"]]
    fields["accuracy"] = fields["accuracy"] and Accuracy(*fields["accuracy"])
    return FilterSummary(**fields)


class Track(dict[str, Array]):
    """The estimates of a filter by column, as `credent filter` writes them.

    It has the time, each state's mean under its own name, STATE_deviation and log_likelihood.
    `pandas.DataFrame(track)` makes a frame of it.
    """

    states: tuple[str, ...]
    #: The one that ran.
    method: str
    summary: FilterSummary

    @property
    def means(self) -> Array:
        """Rows × states."""
        return np.column_stack([self[state] for state in self.states])

    @property
    def deviations(self) -> Array:
        """Rows × states."""
        return np.column_stack([self[f"{state}_deviation"] for state in self.states])

    def plot(self, state: str | None = None, ax: Axes | None = None) -> Axes:
        """Draws a state over time, with a band that holds 95% of a normal belief, and any truth."""
        from credent._plot import draw_state

        name, time = state or self.states[0], next(iter(self))
        if name not in self.states:
            raise ValueError(f"there is no state {name}; choose from {', '.join(self.states)}")
        ax = draw_state((time, name), self[time], self[name], self[f"{name}_deviation"], ax)
        if f"true_{name}" in self:
            ax.plot(self[time], self[f"true_{name}"], "k--", linewidth=1, label="truth")
        return ax

    def __repr__(self) -> str:
        rows = len(self["log_likelihood"])
        return f"<Track of the {self.method} filter: {rows} rows of {', '.join(self)}>"


class System:
    """A state-space model: prior, transition and sensors. It is immutable.

    Args:
        definition: The YAML text of a system file, or the same as a mapping. In a mapping, a
            `Mixture` or a fitted estimator may stand where a file has the name of a model.
        parameters: Values that replace those of its `parameters`.
    """

    def __init__(self, definition: str | Mapping[str, Any], /, **parameters: float) -> None:
        self._source: tuple[bytes, str, dict[str, float], list[bytes]]
        if isinstance(definition, str):
            self.__setstate__((definition.encode(), "system", parameters, []))
        elif isinstance(definition, Mapping):
            text, models = _encode(definition)
            self.__setstate__((text.encode(), "system", parameters, models))
        else:
            raise ValueError("a system is YAML text or a mapping; System.load reads a file")

    @classmethod
    def load(cls, path: Path, /, **parameters: float) -> System:
        """Reads a system file. The files that it names are found from its folder."""
        system = cls.__new__(cls)
        text = _core.System.read(path)
        system._adopt(_core.System.make(text, path, parameters))
        system._source = (text, str(pathlib.Path(path).absolute()), parameters, [])
        return system

    def _adopt(self, system: _core.System) -> None:
        self._system = system
        facts = system.describe()
        #: The declared states, then one for each drifting bias.
        self.states: tuple[str, ...] = tuple(facts["states"])
        #: The columns that each sensor measures.
        self.sensors: dict[str, list[str]] = facts["sensors"]
        #: The controls, further columns and landmarks that the equations read.
        self.inputs: tuple[str, ...] = tuple(facts["inputs"])
        self.time_column: str = facts["time"]
        #: The time between rows that have none.
        self.dt: float = facts["dt"]

    def simulate(self, steps: Any, seed: int = 0) -> dict[str, NDArray[Any]]:
        """Draws a run by column: the time, the true states, the inputs and every reading.

        Args:
            steps: Their number, or a table whose times, controls and other inputs are followed.
            seed: The same seed gives the same run.
        """
        count, names, blocks = steps, [], []
        if not np.isscalar(steps):
            table = Table(with_index(steps, self.time_column), "the table")
            known = {name.lower() for name in (self.time_column, *self.inputs)}
            count, names = 0, [name for name in table.labels() if name.lower() in known]
            if not names:
                raise ValueError(f"the table has none of the columns {', '.join(sorted(known))}")
            blocks = on_host(table.blocks(table.find(names)))
        columns, values, labels = _core.simulate(self._system, count, names, blocks, seed)
        return {
            name: words_at(column, texts) if texts else column
            for name, column, texts in zip(columns, values.T, labels, strict=True)
        }

    def filter(self, table: Any, **options: Unpack[TableOptions]) -> Track:
        """The estimate after each row of measurements and controls.

        `table` is a data frame, a mapping of columns, an array, an iterator of these, or the path
        of a table. It takes the options of `Filter` and `FilterStream`, and these:

        Args:
            smooth: Estimates each row from later ones too; for kalman, ekf and ukf.
            covariances: Adds the column A_B_covariance for each pair of states.
            names: For all columns of an array that holds more than the measured ones.
        """
        time = options.get("time") or self.time_column
        columns, values, method, notes, summary = _core.filter_table(
            self._system, *source_of(table, time), dict(options)
        )
        warn(note for note in notes if not note.endswith("by position"))
        track = Track(zip(columns, values.T, strict=True))
        track.states, track.method, track.summary = self.states, method, summary_of(summary)
        return track

    def __copy__(self) -> System:
        return self

    def __deepcopy__(self, memo: object) -> System:
        return self

    def __getstate__(self) -> tuple[Any, ...]:
        return self._source

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._source = text, path, parameters, models = state
        if not models:
            self._adopt(_core.System.make(text, path, parameters))
            return
        with tempfile.TemporaryDirectory() as folder:
            for number, content in enumerate(models):
                file = pathlib.Path(folder, f"{number}.json")
                file.write_bytes(content)
                old, new = (json.dumps(str(one)).encode() for one in (_placeholder(number), file))
                text = text.replace(old, new)
            self._adopt(_core.System.make(text, path, parameters))

    def __repr__(self) -> str:
        sensors = f"; sensors {', '.join(self.sensors)}" if self.sensors else ""
        return f"<System of {', '.join(self.states)}{sensors}>"


def _placeholder(number: int) -> str:
    return f"<model {number}>"


def _encode(definition: Mapping[str, Any]) -> tuple[str, list[bytes]]:
    """JSON, which is YAML too, and the files of the models in it."""
    models: list[bytes] = []

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        with tempfile.TemporaryDirectory() as folder:
            file = pathlib.Path(folder, "model.json")
            model_of(value).save(file)
            models.append(file.read_bytes())
        return _placeholder(len(models) - 1)

    return json.dumps(definition, default=plain, ensure_ascii=False, indent=1), models
