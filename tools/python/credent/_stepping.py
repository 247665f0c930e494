"""What the filters that go step by step have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING, Generic, TypeVar

from credent import _core
from credent._arrays import Array

if TYPE_CHECKING:
    from typing_extensions import Self

Core = TypeVar("Core", _core.Filter, _core.KalmanFilter)


class Stepping(Generic[Core]):
    _filter: Core
    #: Of the updates before the filter was pickled.
    _earlier_likelihood = 0.0

    @property
    def mean(self) -> Array:
        """Of the current belief, in the order of the states. Angles have a circular mean."""
        return self._filter.mean()

    @property
    def covariance(self) -> Array:
        """Of the current belief."""
        return self._filter.covariance()

    @property
    def log_likelihood(self) -> float:
        """The sum over all updates so far."""
        return self._earlier_likelihood + self._filter.log_likelihood()


class Copyable(Stepping[Core]):
    def copy(self) -> Self:
        """An independent filter that goes on exactly as this one would."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _filter=self._filter.copy())
        return other

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()
