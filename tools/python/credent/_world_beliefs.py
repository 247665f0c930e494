"""Beliefs about attributes, and how well they are known."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from credent import _core
from credent._arrays import Array, as_floats
from credent._mixture import Mixture, Points

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

#: What a JSON object or a YAML mapping would hold.
Fields = Mapping[str, Any]
#: The first is checked much sooner.
_MAPPINGS = (dict, Mapping)


def _plain(value: object) -> object:
    if isinstance(value, Belief):
        return value.to_json()
    if isinstance(value, Mixture):
        if value.given:
            raise ValueError("a conditional density is no belief; condition it on its inputs first")
        return {"weights": value.weights, "means": value.means, "covariances": value.covariances}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise ValueError(f"a {type(value).__name__} cannot be given to the world model")


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain)


def dumps(value: object) -> str:
    """JSON text, also of arrays, beliefs, mixtures and paths."""
    try:
        return _core.plain_json(value) or _ENCODER.encode(value)
    except TypeError as error:
        raise ValueError(str(error)) from None


def given(fields: Fields) -> dict[str, Any]:
    """Without those that are None."""
    return {name: value for name, value in fields.items() if value is not None}


def _form(value: object) -> object:
    """JSON would take `Points` for a list."""
    if isinstance(value, Points):
        return given({"particles": value.points, "weights": value.weights})
    return value


def forms(attributes: Fields) -> dict[str, object]:
    if not isinstance(attributes, _MAPPINGS):
        raise ValueError(f"attributes must map names to values, not {type(attributes).__name__}")
    return {name: _form(value) for name, value in attributes.items()}


class Certainty(NamedTuple):
    """How well one attribute is known. Entropies are in nats."""

    #: From 0, unknown, to 1, known to within a quantum.
    bestimmtheit: float
    entropy: float
    max_entropy: float
    #: The divergence from knowing nothing.
    information: float


class Belief:
    """A probability distribution over labels, over numbers or over both, as an immutable value.

    Args:
        value: A label, a number, a vector, a mapping of labels to probabilities, a mapping with a
            mean and a covariance, any other form of a log, a `Mixture`, or `Points`. None is blank.
        scheme: Here and in the methods, what is declared of the attribute: range, quantum,
            process_noise, labels and so on.
    """

    __slots__ = ("_belief",)

    def __init__(self, value: object = None, scheme: Fields | None = None) -> None:
        self._belief = _core.Belief.parse(dumps(_form(value)), dumps(scheme))

    @classmethod
    def _of(cls, belief: _core.Belief) -> Belief:
        made = cls.__new__(cls)
        made._belief = belief
        return made

    @classmethod
    def gaussian(cls, mean: ArrayLike, covariance: ArrayLike) -> Belief:
        """`covariance` is a matrix, or the variance of each or of every dimension."""
        return cls({"mean": mean, "covariance": covariance})

    @classmethod
    def blend(
        cls, parts: Sequence[object], shares: ArrayLike, scheme: Fields | None = None
    ) -> Belief:
        """The belief when it is uncertain which part holds. `shares` may have any scale."""
        beliefs = [_inner(part, scheme) for part in parts]
        return cls._of(_core.Belief.blend(beliefs, as_floats(shares, "shares"), dumps(scheme)))

    @property
    def kind(self) -> Literal["blank", "categorical", "gaussian", "mixture", "particles", "joint"]:
        """How it is represented."""
        return self._belief.kind()

    @property
    def probabilities(self) -> dict[str, float]:
        """Of the labels. What they leave of 1 belongs to labels that were never seen."""
        return self._belief.probabilities()

    @property
    def likeliest(self) -> str | None:
        """The most probable label."""
        return self._belief.likeliest() or None

    @property
    def cases(self) -> dict[str, Belief]:
        """Of a joint belief, the belief over numbers given each label."""
        return dict(zip(self.probabilities, map(self._of, self._belief.cases()), strict=False))

    @property
    def mean(self) -> Array:
        """Of the numbers; empty without any."""
        return self._belief.mean()

    @property
    def covariance(self) -> Array:
        """Of the numbers; empty without any."""
        return self._belief.covariance()

    def density(self) -> Mixture:
        """Of the numbers, to draw from or to plot. Particles are smoothed."""
        return Mixture._of(self._belief.density())

    def between(
        self, lower: float = -math.inf, upper: float = math.inf, dimension: int = 0
    ) -> float:
        """The probability that a number lies in that range."""
        return self._belief.between(dimension, lower, upper)

    def fuse(self, observation: object, scheme: Fields | None = None) -> Belief:
        """The belief after an observation, by Bayes' rule."""
        return self._of(self._belief.fuse(_inner(observation, scheme), dumps(scheme)))

    def merge(self, other: object, scheme: Fields | None = None) -> Belief:
        """One belief from two that may rest on the same evidence."""
        return self._of(self._belief.merge(_inner(other, scheme), dumps(scheme)))

    def aged(self, seconds: float, scheme: Fields) -> Belief:
        """The belief that much later, under the scheme's process_noise and change_rate."""
        return self._of(self._belief.aged(seconds, dumps(scheme)))

    def log_overlap(self, observation: object, scheme: Fields | None = None) -> float:
        """ln ∫ belief · observation: the likelihood of the observation."""
        return self._belief.log_overlap(_inner(observation, scheme), dumps(scheme))

    def log_likelihood_ratio(self, observation: object, scheme: Fields | None = None) -> float:
        """How much likelier the observation is from this thing than from an unknown one."""
        return self._belief.log_likelihood_ratio(_inner(observation, scheme), dumps(scheme))

    def distance(
        self,
        other: object,
        metric: Literal["kl", "l2", "weak"] = "kl",
        scheme: Fields | None = None,
    ) -> float:
        """KL(self‖other), the normalised L2 distance from 0 to 2, or the weak one from 0 to 1."""
        return self._belief.distance(_inner(other, scheme), metric, dumps(scheme))

    def assess(self, scheme: Fields | None = None) -> Certainty:
        """Its Bestimmtheit and entropy."""
        return Certainty(*self._belief.assess(dumps(scheme)))

    def to_json(self) -> dict[str, Any] | None:
        """Its form in a log, from which `Belief` makes it again exactly."""
        form: dict[str, Any] | None = json.loads(self._belief.format())
        return form

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Belief) and self._belief.equals(other._belief)

    def __hash__(self) -> int:
        return hash((*self.probabilities.items(), *self.mean))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.to_json(),)

    def __repr__(self) -> str:
        ranked = sorted(self.probabilities.items(), key=lambda item: -item[1])
        parts = [f"{label} {probability:.3g}" for label, probability in ranked[:3]]
        pairs = zip(self.mean[:4], np.sqrt(np.diag(self.covariance)), strict=False)
        parts += [f"{mean:.4g} ± {deviation:.2g}" for mean, deviation in pairs]
        more = ", ..." if len(ranked) > 3 or len(self.mean) > 4 else ""
        return f"<Belief, {self.kind}{': ' if parts else ''}{', '.join(parts)}{more}>"


def _inner(value: object, scheme: Fields | None) -> _core.Belief:
    return (value if isinstance(value, Belief) else Belief(value, scheme))._belief


class Request(NamedTuple):
    """An attribute that is worth observing."""

    id: int
    attribute: str
    bestimmtheit: float
    #: How far it is below the task's minimum.
    shortfall: float
    #: What the group's Bestimmtheit would gain if it were known.
    gain: float


class Assessment(NamedTuple):
    """How well a group of things is known, for a task."""

    bestimmtheit: float
    entropy: float
    #: Whether every thing reaches the task's threshold and minimums.
    sufficient: bool
    #: By id: its bestimmtheit, entropy, sufficient, weight, and the same for its attributes.
    representatives: dict[int, dict[str, Any]]
    #: What to observe next, the most urgent first.
    next: list[Request]


def assessment_of(found: Fields) -> Assessment:
    members = {member.pop("id"): member for member in found["representatives"]}
    requests = [Request(**request) for request in found["next"]]
    return Assessment(
        found["bestimmtheit"], found["entropy"], found["sufficient"], members, requests
    )


def assess(
    things: Fields | Sequence[Fields],
    task: Fields | None = None,
    scheme: Fields | None = None,
    weights: ArrayLike | None = None,
    requests: int = 20,
) -> Assessment:
    """The Bestimmtheit of things outside a `World`. Their ids are their positions.

    Args:
        things: The attributes of one thing, or of each.
        task: Its attributes with their weights and minimums, and its threshold.
        scheme: What is declared of each attribute, by name.
        weights: Of the things.
        requests: The most that `next` lists.
    """
    texts = [dumps(forms(one)) for one in ([things] if isinstance(things, Mapping) else things)]
    shares = np.ones(len(texts)) if weights is None else as_floats(weights, "weights")
    return assessment_of(_core.assess(texts, shares, dumps(scheme or {}), dumps(task), requests))
