"""Following many targets through detected points or boxes, and scoring the result."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from credent import _core
from credent._arrays import Array, as_array
from credent._feed import Feed
from credent._messages import warn
from credent._running import Uncopyable

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    from credent._options import (
        BoxTrackerOptions,
        TrackerOptions,
        TrackLayoutOptions,
        TrackTableOptions,
    )


class Attribute(NamedTuple):
    """Something beside the position that stays much the same for a target."""

    kind: Literal["histogram", "number", "label"]
    #: Bins, numbers or classes.
    size: int = 1
    #: How far a reading is from the target's own value; by default learned.
    noise: float | None = None
    #: How many readings a track remembers.
    memory: float | None = None


class Target(NamedTuple):
    """A confirmed track after a scan."""

    id: int
    #: The coordinates, then their velocities.
    mean: Array
    covariance: Array
    existence: float
    #: Its row of the scan, or -1.
    detection: int
    hits: int
    misses: int
    attributes: dict[str, Array]

    @property
    def position(self) -> Array:
        """The first half of the mean."""
        return self.mean[: len(self.mean) // 2]

    @property
    def velocity(self) -> Array:
        """The second half of the mean."""
        return self.mean[len(self.mean) // 2 :]


class TrackedBox(NamedTuple):
    """A box to report in one frame."""

    id: int
    #: Left, top, width and height.
    box: Array
    existence: float
    #: Its row of the frame, or -1.
    detection: int


class Gospa(NamedTuple):
    """For one frame, distance ** order is the sum of the other three."""

    distance: float
    localisation: float
    missed: float
    spurious: float


class TrackScore(NamedTuple):
    """CLEAR MOT and IDF1 as shares, not percentages, and the mean GOSPA of the frames."""

    mota: float
    idf1: float
    gospa: Gospa
    cutoff: float
    motp: float
    truth_rows: int
    false_positives: int
    false_negatives: int
    switches: int
    fragmentations: int
    objects: int
    mostly_tracked: int
    mostly_lost: int


def _tuples(kind: type[Any], *fields: Iterable[Any]) -> list[Any]:
    """Named tuples from columns, without a call of Python code for each."""
    return list(map(tuple.__new__, itertools.repeat(kind), zip(*fields, strict=False)))


def _rows(given: ArrayLike, width: int, name: str) -> NDArray[Any]:
    values = as_array(given, name)
    if values.size == 0 or (values.ndim < 2 and (width == 1 or values.size == width)):
        return values.reshape(-1, width)
    if values.ndim != 2 or values.shape[1] != width:
        raise ValueError(f"{name} must be rows of {width}, but has the shape {values.shape}")
    return values


class Tracker(Uncopyable):
    """Follows points that move at a nearly constant velocity, among false detections.

    Args:
        dimension: The number of coordinates.
        noise: The deviation of a detection: one number, or one per coordinate.
        acceleration: That of a velocity's change in one unit of time; by default the noise.
        speed: That of a new target's velocity; by default 10 times the noise.
        attributes: What else detections tell, by name.
    """

    def __init__(
        self,
        dimension: int = 2,
        noise: ArrayLike = 1.0,
        acceleration: ArrayLike | None = None,
        speed: ArrayLike | None = None,
        attributes: Mapping[str, Attribute] | None = None,
        **options: Unpack[TrackerOptions],
    ) -> None:
        self.dimension = dimension
        self._attributes = dict(attributes or {})
        noise = as_array(noise, "noise")
        deviations = (
            noise,
            noise if acceleration is None else acceleration,
            10.0 * noise if speed is None else speed,
        )
        self._tracker = _core.Tracker(
            tuple(np.full(dimension, one, float) for one in deviations),
            [(name, *Attribute(*one)) for name, one in self._attributes.items()],
            dict(options),
        )

    def step(
        self,
        time: float,
        positions: ArrayLike,
        covariances: ArrayLike | None = None,
        scores: ArrayLike | None = None,
        attributes: Mapping[str, ArrayLike] | None = None,
    ) -> list[Target]:
        """Takes a scan, also an empty one, and gives the confirmed tracks by id.

        They include those that are probably gone; see `existence`. A refused scan changes nothing.

        Args:
            time: Not before the last.
            positions: One row per detection.
            covariances: One matrix per detection, or one for all, in place of the noise.
            scores: The probability that each is real.
            attributes: One row per detection, with NaN where it was not observed. A label's row
                has a probability for each class.
        """
        size = self.dimension
        points = _rows(positions, size, "positions")
        if covariances is not None:
            blocks = np.broadcast_to(
                as_array(covariances, "covariances"), (len(points), size, size)
            )
            covariances = blocks.reshape(-1, size).T
        scan = (points, covariances, scores, self._joined(attributes or {}, len(points)))
        ids, means, spreads, *numbers, values = self._tracker.step(
            time, scan if len(points) else (points, *[None] * 3)
        )
        means = means.reshape(-1, 2 * size)
        spreads = spreads.reshape(-1, 2 * size, 2 * size)
        width = sum(one.size for one in self._attributes.values())
        looks = map(self._split, values.reshape(len(ids), width)) if width else [{} for _ in ids]
        return _tuples(Target, ids, means, spreads, *numbers, looks)

    def _joined(self, given: Mapping[str, ArrayLike], count: int) -> Array | None:
        if unknown := set(given) - set(self._attributes):
            raise ValueError(f'the tracker has no attribute "{min(unknown)}"')
        parts = [
            _rows(given[name], one.size, name)
            if name in given
            else np.full((count, one.size), np.nan)
            for name, one in self._attributes.items()
        ]
        if any(len(part) != count for part in parts):
            raise ValueError("an attribute needs one row per detection")
        return np.hstack(parts) if parts else None

    def _split(self, values: Array) -> dict[str, Array]:
        parts, first = {}, 0
        for name, one in self._attributes.items():
            parts[name] = values[first : first + one.size]
            first += one.size
        return parts


class BoxTracker(Uncopyable):
    """Follows a detector's boxes through a video, at any resolution and frame rate."""

    def __init__(self, **options: Unpack[BoxTrackerOptions]) -> None:
        self._tracker = _core.BoxTracker(dict(options))

    def step(self, boxes: ArrayLike, scores: ArrayLike | None = None) -> list[TrackedBox]:
        """Takes the next frame, also an empty one, as rows of left, top, width and height."""
        given = () if scores is None else scores
        ids, found, *rest = self._tracker.step(_rows(boxes, 4, "boxes"), as_array(given, "scores"))
        return _tuples(TrackedBox, ids, found.reshape(-1, 4), *rest)


class Tracks(dict[str, "NDArray[Any]"]):
    """The columns that `credent track` writes. `pandas.DataFrame(tracks)` makes a frame of them."""

    def svg(self) -> str:
        """The picture that `credent plot` draws."""
        return _objects(self, False, {}).svg()


def _source(table: Any, options: Mapping[str, Any]) -> Any:
    is_path = isinstance(table, str | os.PathLike)
    return table if is_path else Feed(table, options.get("time") or "time")


def _objects(table: Any, truth: bool, options: dict[str, Any]) -> _core.Objects:
    objects = _core.Objects.read(_source(table, options), truth, options)
    warn(objects.notes, stacklevel=3)
    return objects


def track(detections: Any, **options: Unpack[TrackTableOptions]) -> Tracks:
    """Tracks a whole table or file of points or MOTChallenge boxes, as `credent track` does."""
    columns, values, labels, notes = _core.track_table(_source(detections, options), dict(options))
    warn(notes)
    tracks = Tracks(zip(columns, values.T, strict=True))
    tracks["id"] = tracks["id"].astype(np.int64)
    for column, words in labels.items():
        places = np.nan_to_num(values[:, column], nan=-1).astype(np.intp)
        tracks[columns[column]] = np.array([*words, None], object)[places]
    return tracks


def score_tracks(
    truth: Any,
    tracks: Any,
    cutoff: float | None = None,
    order: float = 2,
    distractors: Sequence[int] | None = None,
    **layout: Unpack[TrackLayoutOptions],
) -> TrackScore:
    """Scores one table or file against another, by the rules of MOTChallenge.

    Args:
        truth: Rows of time, id and coordinates, or MOTChallenge's ground truth.
        tracks: The same, such as the result of `track`.
        cutoff: The farthest match, and GOSPA's cutoff: by default 5, or 0.5 of IoU for boxes.
        order: GOSPA's exponent.
        distractors: The truth's classes on which a box is no error; by default 2, 7, 8 and 12.
    """
    objects = _objects(truth, True, {**layout, "distractors": distractors})
    fields = objects.score(
        _objects(tracks, False, dict(layout)), {"cutoff": cutoff, "order": order}
    )
    fields["gospa"] = Gospa(*fields["gospa"])
    return TrackScore(**fields)


def gospa(truth: ArrayLike, estimates: ArrayLike, cutoff: float, order: float = 2) -> Gospa:
    """The GOSPA metric with alpha = 2 between two sets of points, one a row."""
    sets = as_array(truth, "truth"), as_array(estimates, "estimates")
    return Gospa(*_core.gospa(*sets, cutoff, order))
