"""Square-root Kalman filters for a linear model given as matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from credent import _core
from credent._arrays import Array, as_array, as_floats, as_matrix, unstack
from credent._running import Uncopyable
from credent._stepping import Copyable
from credent._tables import Table, on_host

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike, NDArray

_MATRICES = ("transition", "transition_covariance", "observation", "observation_covariance")


class KalmanTrack(NamedTuple):
    """The estimates at each of T steps."""

    #: T × n, and T × n × n.
    means: Array
    covariances: Array
    #: Whether each measurement was neither missing nor gated.
    used: NDArray[np.bool_]
    squared_distances: Array
    log_likelihood: float

    def plot(self, state: int = 0, ax: Axes | None = None) -> Axes:
        """Draws one state over the steps, with a band that holds 95% of the belief."""
        from credent._plot import draw_state

        deviations = np.sqrt(self.covariances[:, state, state])
        steps = np.arange(len(deviations), dtype=np.float64)
        return draw_state(("step", f"state {state}"), steps, self.means[:, state], deviations, ax)

    def __repr__(self) -> str:
        steps, states = self.means.shape
        return (
            f"<KalmanTrack: {steps} steps of {states} states, "
            f"log-likelihood {self.log_likelihood:.6g}>"
        )


def _blocks(rows: Any, name: str) -> list[Any]:
    return [] if rows is None else on_host(Table(rows, name).blocks())


class KalmanFilter(Copyable[_core.KalmanFilter]):
    """x′ = F·x + B·u + w with w ~ N(0, Q), and y = H·x + v with v ~ N(0, R).

    Step with `predict` and `update`, or give `filter` or `smooth` a whole array. NaN marks a
    missing entry. A step that raises ValueError changes nothing.

    Args:
        transition: F, n × n.
        transition_covariance: Q, which like R may be singular.
        observation: H, m × n.
        observation_covariance: R.
        mean: Of the prior, which holds at the first measurement.
        covariance: Of the prior.
        control: B, with a column for each control.
        state_angles: The positions of the states that are angles in radians.
        measured_angles: The same among the measured entries.
        gate: Leaves out a measurement that is less likely than this to lie so far off.
    """

    def __init__(
        self,
        transition: ArrayLike,
        transition_covariance: ArrayLike,
        observation: ArrayLike,
        observation_covariance: ArrayLike,
        mean: ArrayLike,
        covariance: ArrayLike,
        *,
        control: ArrayLike | None = None,
        state_angles: Sequence[int] = (),
        measured_angles: Sequence[int] = (),
        gate: float = 0.0,
    ) -> None:
        given = (transition, transition_covariance, observation, observation_covariance)
        self._model: dict[str, Any] = {
            name: as_matrix(matrix, name).copy()
            for name, matrix in zip(_MATRICES, given, strict=True)
        }
        self._model["control"] = None if control is None else as_array(control, "control").copy()
        self._model |= {"state_angles": state_angles, "measured_angles": measured_angles}
        self._prior = as_array(mean, "mean").copy(), as_array(covariance, "covariance").copy()
        self._gate = gate
        self._filter = _core.KalmanFilter(self._model, *self._prior, gate)

    def predict(self, control: ArrayLike | None = None) -> None:
        """Applies the transition once."""
        if control is None:
            self._filter.predict()
        else:
            self._filter.predict_with(control)

    def update(self, measured: ArrayLike) -> _core.Innovation:
        """Takes in one measurement."""
        return self._filter.update(measured)

    def set_transition(self, transition: ArrayLike, covariance: ArrayLike) -> None:
        """Replaces F and Q, for instance when the time step changes."""
        f, q = (
            as_matrix(transition, "transition").copy(),
            as_matrix(covariance, "covariance").copy(),
        )
        self._filter.set_transition(f, q)
        self._model = self._model | {"transition": f, "transition_covariance": q}

    def set_observation(
        self, observation: ArrayLike, covariance: ArrayLike, angles: Sequence[int] = ()
    ) -> None:
        """Replaces H, R and the measured angles, for instance for another sensor."""
        h = as_matrix(observation, "observation").copy()
        r = as_matrix(covariance, "covariance").copy()
        self._filter.set_observation(h, r, angles)
        changed = {"observation": h, "observation_covariance": r, "measured_angles": angles}
        self._model = self._model | changed

    def filter(self, measured: Any, controls: Any = None) -> KalmanTrack:
        """Filters T × m measurements from the prior. The current belief plays no part.

        Row t of `controls` acts between rows t and t + 1.
        """
        return self._track(measured, controls, smooth=False)

    def smooth(self, measured: Any, controls: Any = None) -> KalmanTrack:
        """The same, but each estimate is given all rows."""
        return self._track(measured, controls, smooth=True)

    def _track(self, measured: Any, controls: Any, smooth: bool) -> KalmanTrack:
        rows = _blocks(measured, "the measurements"), _blocks(controls, "the controls")
        means, covariances, used, distances, log_likelihood = _core.kalman_track(
            self._model, *self._prior, self._gate, *rows, smooth
        )
        flags = np.frombuffer(used, np.bool_)
        return KalmanTrack(means, unstack(covariances), flags, distances, log_likelihood)

    def __getstate__(self) -> dict[str, Any]:
        belief = self.mean, self.covariance
        return vars(self) | {"_filter": belief, "_earlier_likelihood": self.log_likelihood}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        mean, covariance = state["_filter"]
        self._filter = _core.KalmanFilter(self._model, mean, covariance, self._gate)

    def __repr__(self) -> str:
        return f"<KalmanFilter at {np.array2string(self.mean, precision=4, separator=', ')}>"


class KalmanBatch(Uncopyable):
    """Many independent Kalman filters, one in each vector lane or GPU thread.

    It takes the arguments of `KalmanFilter`, with a row of `means` for each filter and up to 16
    states. Any matrix may have a leading axis, to give each filter its own.
    """

    def __init__(
        self,
        transition: ArrayLike,
        transition_covariance: ArrayLike,
        observation: ArrayLike,
        observation_covariance: ArrayLike,
        means: ArrayLike,
        covariances: ArrayLike,
        *,
        control: ArrayLike | None = None,
        state_angles: Sequence[int] = (),
        measured_angles: Sequence[int] = (),
        gate: float = 0.0,
    ) -> None:
        centres = as_matrix(means, "means")
        self._size, self._states = len(centres), centres.shape[1]
        if control is not None and np.ndim(control) == 1:
            control = as_array(control, "control")[:, None]
        given = (transition, transition_covariance, observation, observation_covariance, control)
        matrices = {
            name: self._checked(matrix, name)
            for name, matrix in zip((*_MATRICES, "control"), given, strict=True)
            if matrix is not None
        }
        self._measured = matrices["observation"].shape[-2]
        self._controls = 0 if control is None else matrices["control"].shape[-1]
        count = self._size if any(one.ndim == 3 for one in matrices.values()) else 1
        models = [
            {name: one[i] if one.ndim == 3 else one for name, one in matrices.items()}
            | {"state_angles": state_angles, "measured_angles": measured_angles}
            for i in range(count)
        ]
        spreads = self._checked(covariances, "covariances")
        stacked = np.broadcast_to(spreads, (self._size, *spreads.shape[-2:]))
        self._batch = _core.KalmanBatch(
            models, centres, stacked.reshape(-1, stacked.shape[2]), gate
        )

    def _checked(self, value: ArrayLike, name: str) -> NDArray[Any]:
        matrix = as_matrix(value, name)
        if matrix.ndim > 2 and matrix.shape[:-2] != (self._size,):
            raise ValueError(
                f"{name} has the shape {matrix.shape}, but there are {self._size} means"
            )
        return matrix

    def predict(self, controls: ArrayLike | None = None) -> None:
        """Applies the transition once, with a row of controls for each filter."""
        self._batch.predict(_blocks(controls, "the controls"))

    def update(self, measured: ArrayLike) -> None:
        """Takes in a row of measurements for each filter."""
        self._batch.update(_blocks(measured, "the measurements"))

    def run(self, measured: ArrayLike, controls: ArrayLike | None = None) -> Array:
        """T updates with a prediction between each two. Arrays are filters × T × entries.

        Returns the means. It is several times as fast as single steps.
        """
        readings = [self._flat(measured, "the measurements", self._measured)]
        inputs = [] if controls is None else [self._flat(controls, "the controls", self._controls)]
        return self._batch.run(readings, inputs).reshape(self._size, -1, self._states)

    def _flat(self, value: ArrayLike, name: str, entries: int) -> NDArray[Any]:
        steps = as_array(value, name)
        if steps.shape[2:] != (entries,) and (steps.ndim, entries) != (2, 1):
            raise ValueError(
                f"{name} must have the shape (filters, steps, {entries}), not {steps.shape}"
            )
        return steps.reshape(len(steps), -1)

    def reset(self, index: int, mean: ArrayLike, covariance: ArrayLike) -> None:
        """Starts one filter afresh."""
        self._batch.reset(index, as_floats(mean, "mean"), as_floats(covariance, "covariance"))

    @property
    def means(self) -> Array:
        """Filters × n."""
        return self._batch.means()

    @property
    def covariances(self) -> Array:
        """Filters × n × n."""
        return unstack(self._batch.covariances())

    @property
    def log_likelihoods(self) -> Array:
        """For each filter, the sum over all updates so far."""
        return self._batch.log_likelihoods()[:, 0]

    @property
    def squared_distances(self) -> Array:
        """Of the last measurements from their predictions."""
        return self._batch.squared_distances()[:, 0]

    @property
    def rejected(self) -> NDArray[np.int64]:
        """For each filter, how many measurements lay outside the gate."""
        return self._batch.rejected()[:, 0].astype(np.int64)

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<KalmanBatch of {self._size} filters with {self._states} states>"
