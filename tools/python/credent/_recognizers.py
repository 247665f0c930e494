"""Following a dynamic network as its measurements arrive."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from credent import _core
from credent._beliefs import Beliefs, Selection, StatePath
from credent._feed import words_at
from credent._mixture import Mixture
from credent._network import Network
from credent._running import Uncopyable
from credent._times import cell_seconds

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

    from credent._network_options import NetworkStreamOptions, RecognitionOptions, WatchOptions

Arrival = Literal["in_order", "replayed", "too_late"]
_ARRIVALS: tuple[Arrival, ...] = ("in_order", "replayed", "too_late")


class _Recognizer(Uncopyable):
    def __init__(self, network: Network, timed: bool, options: dict[str, Any]) -> None:
        self.network = network
        self._filter = _core.Recognizer(network._network, timed, options)
        watched = self._filter.watched()
        self._states = network._states_of(watched)
        self._continuous = [n for i in watched if (n := network.nodes[i]) not in self._states]

    def _beliefs(self, fields: tuple[Any, ...]) -> Beliefs:
        beliefs = Beliefs(self._states, fields[0])
        if self._continuous:
            pairs = zip(self._continuous, fields[1], strict=True)
            beliefs.densities = {node: Mixture._of(own) for node, own in pairs if own is not None}
        beliefs.log_likelihood, beliefs.approximate = fields[2:]
        return beliefs

    @property
    def belief(self) -> Beliefs:
        """Given all rows so far."""
        return self._beliefs(self._filter.belief())

    @property
    def selection(self) -> Selection:
        """What submodel selection has done in this sequence."""
        return self.network._selection(self._filter.selection())


class NetworkFilter(_Recognizer):
    """An online filter that takes a slice at a time.

    A row maps nodes or columns to states or numbers; what it lacks was not measured. A vector of
    all `Network.columns`, with states as positions and NaN for gaps, is read without a copy.

    Args:
        watch: The nodes whose beliefs are wanted; by default the target.
        select: Submodel selection; "auto" uses it for large networks with situations. Its other
            options are those of `credent recognize`.
    """

    def __init__(self, network: Network, **options: Unpack[RecognitionOptions]) -> None:
        super().__init__(network, False, dict(options))

    def step(self, row: Any, slices: float = 1) -> Beliefs:
        """Takes a row that lies `slices` after the last. One that is refused changes nothing."""
        return self._beliefs(self._filter.step(self.network._layout.row(row), slices))

    def predict(self, slices: float = 1) -> Beliefs:
        """The belief so many slices ahead. The filter stays as it is."""
        return self._beliefs(self._filter.predict(slices))

    def restart(self) -> None:
        """Starts a new sequence."""
        self._filter.restart()


class NetworkStream(_Recognizer):
    """A `NetworkFilter` for rows with time stamps, which may be up to `horizon` seconds late."""

    def __init__(self, network: Network, **options: Unpack[NetworkStreamOptions]) -> None:
        super().__init__(network, True, dict(options))

    def push(self, time: Any, row: Any, window_starts: Iterable[Any] = ()) -> Arrival:
        """`window_starts` may give, for each classifier, the start of the batch that it covers.

        Times are seconds, dates, durations or ISO 8601 text.
        """
        cells, starts = self.network._layout.row(row), list(map(cell_seconds, window_starts))
        return _ARRIVALS[self._filter.push(cell_seconds(time), cells, starts)]

    def predict(self, seconds: Any) -> Beliefs:
        """The belief so long after the latest row."""
        return self._beliefs(self._filter.predict(cell_seconds(seconds)))


class NetworkBatch(Uncopyable):
    """One network for many people at once, on the CPU's vector units or a GPU."""

    def __init__(self, network: Network, people: int, **options: Unpack[WatchOptions]) -> None:
        self.network = network
        self._batch = _core.NetworkBatch(network._network, people, dict(options))
        self._states = network._states_of(self._batch.watched())

    def step(self, table: Any) -> Beliefs:
        """Takes the next slice, with a row for each person.

        An impossible row counts as not measured, and has a log-likelihood of minus infinity.
        """
        probabilities, log_likelihoods = self._batch.step(self.network._layout.rows(table))
        beliefs = Beliefs(self._states, probabilities)
        beliefs.log_likelihood = log_likelihoods
        return beliefs

    def restart(self, person: int) -> None:
        """Makes that person's next row the first of a new sequence."""
        self._batch.restart(person)


class NetworkSmoother(Uncopyable):
    """Whole sequences at the speed of C++, without the times, ids and labels of `recognize`.

    Rows are those of `NetworkFilter`, as a table or a matrix, and each cell that is given counts as
    measured. `slices` may give each row's distance from the one before.
    """

    def __init__(self, network: Network, **options: Unpack[WatchOptions]) -> None:
        self.network = network
        self._smoother = _core.NetworkSmoother(network._network, dict(options))
        self._states = network._states_of(self._smoother.watched())

    def _beliefs(self, rows: Any, slices: ArrayLike, smooth: bool) -> Beliefs:
        fields = self._smoother.beliefs(self.network._layout.rows(rows), slices, smooth)
        beliefs = Beliefs(self._states, fields[0])
        beliefs.log_likelihood, beliefs.approximate = fields[1:]
        return beliefs

    def filter(self, rows: Any, slices: ArrayLike = ()) -> Beliefs:
        """Each row's belief given the rows up to it."""
        return self._beliefs(rows, slices, False)

    def smooth(self, rows: Any, slices: ArrayLike = ()) -> Beliefs:
        """Each row's belief given all rows."""
        return self._beliefs(rows, slices, True)

    def most_likely(self, rows: Any, slices: ArrayLike = ()) -> StatePath:
        """Of the watched discrete nodes, and those with an arc to the next slice."""
        cells = self.network._layout.rows(rows)
        nodes, places, log_probability, approximate = self._smoother.most_likely(cells, slices)
        pairs = zip(self.network._states_of(nodes).items(), places.T, strict=True)
        states = {node: words_at(own, names) for (node, names), own in pairs}
        return StatePath(states, log_probability, approximate)
