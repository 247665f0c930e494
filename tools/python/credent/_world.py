"""A scene that follows observations."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from credent import _core
from credent._arrays import Array
from credent._mixture import Path
from credent._world_beliefs import (
    Assessment,
    Belief,
    Fields,
    assessment_of,
    dumps,
    forms,
    given,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from credent._options import SceneQuery

#: An id, or the name that observations gave the entity.
Entity = int | str
#: With the fields that `credent world replay` writes.
Event = dict[str, Any]

_MOST_PROBLEMS = 1000


class Representative(NamedTuple):
    """What is believed about one entity, at the time asked for."""

    id: int
    entity: str | None
    label: str | None
    status: Literal["tentative", "confirmed", "needs_reconfirmation"]
    existence: float
    first_seen: float
    last_seen: float
    observations: int
    #: The probability that it was in motion when last seen.
    moving: float
    place: str | None
    #: The concept that was decided on, and the probabilities of the likeliest.
    type: str | None
    types: dict[str, float]
    bestimmtheit: float
    attributes: dict[str, Belief]
    #: What was never observed, but follows from its concepts.
    inferred: dict[str, Belief]
    #: Of a whole, at the present: its parts, and the centre and size of the box around them all.
    parts: list[int]
    assembly: dict[str, Array] | None

    @property
    def position(self) -> Array | None:
        """The mean of the attribute "position", if it has that."""
        return self.attributes["position"].mean if "position" in self.attributes else None


class Scene(NamedTuple):
    """The answer to a query."""

    time: float
    last_event: int
    #: How many match, whatever `after` and `limit` are.
    total: int
    representatives: list[Representative]
    #: Those that involve one of the representatives.
    relations: list[dict[str, Any]]
    situations: list[dict[str, Any]]


class Changes(NamedTuple):
    """What one record did."""

    events: list[Event]
    #: For each observation, the id of its representative; None if it was too doubtful or late.
    ids: list[int | None]
    #: Its time was too far from the scene's, so that it counted as of the scene's time.
    suspect_time: bool


class Replay(NamedTuple):
    """What became of a log's records."""

    accepted: int
    rejected: int
    #: The line and the cause of the first 1,000 that were rejected.
    problems: list[tuple[int, str]]
    #: Empty unless asked for.
    events: list[Event]


def _warn_of(done: Replay) -> None:
    if done.rejected:
        line, cause = done.problems[0]
        more = f" (and {done.rejected - 1} more)" if done.rejected > 1 else ""
        warnings.warn(f"left out line {line}: {cause}{more}", stacklevel=3)


def _detection(detection: Fields) -> Fields:
    """An observation, or its attributes alone."""
    if isinstance(detection, Mapping) and "attributes" in detection:
        return {**given(detection), "attributes": forms(detection["attributes"])}
    return {"attributes": forms(detection)}


class World:
    """Which things exist, what each is, how well it is known, and what to look at next.

    The same records give the same scene here as in `credent world replay`. A record that is
    rejected raises ValueError and changes nothing. Pickles and copies go on exactly as the original
    does. Times are in seconds.

    Args:
        config: The path of a configuration file, or its content as a mapping.
        concepts: YAML or OWL files of concepts, besides those that it names.
        intentions: The file of a network that recognises intentions.
    """

    def __init__(
        self,
        config: Path | Fields | None = None,
        concepts: Path | Sequence[Path] = (),
        intentions: Path | None = None,
    ) -> None:
        text, path = (dumps(config), None) if isinstance(config, Mapping) else ("", config)
        self._world = _core.World(
            text, {"config": path, "concepts": concepts, "intentions": intentions}
        )

    def apply(self, record: Fields | str | bytes) -> Changes:
        """Takes in any record of a log, as a mapping or as its line."""
        if isinstance(record, bytes):
            record = record.decode()
        line = record.removeprefix("\ufeff") if isinstance(record, str) else dumps(record)
        return Changes._make(self._world.apply(line))

    def observe(self, time: float, attributes: Fields, **fields: Any) -> Changes:
        """Takes in what a sensor tells of one entity. Values are whatever `Belief` takes.

        Fields: entity, confidence, moving, sensor.
        """
        record = {"time": time, "attributes": forms(attributes)}
        return self.apply(record | given(fields) if fields else record)

    def scan(self, time: float, detections: Iterable[Fields] = (), **fields: Any) -> Changes:
        """Takes in detections of different entities. What is in `view` and missing grows doubtful.

        A detection is its attributes, or a mapping of "attributes" and `observe`'s fields.
        Fields: view, hidden, detection_probability, clutter, confidence, sensor.
        """
        found = [_detection(detection) for detection in detections]
        return self.apply({"time": time, "detections": found, **given(fields)})

    def relate(
        self,
        subject: Entity,
        relation: str,
        object: Entity,
        probability: float = 1.0,
        time: float | None = None,
    ) -> Changes:
        """Reports a relation, such as `relate(handle, "part_of", cup)`."""
        ends = {"subject": subject, "object": object, "probability": probability}
        return self.apply(given({"time": time, "relation": relation, **ends}))

    def label(self, entity: Entity, label: str | None = None, type: str | None = None) -> Changes:
        """Names a representative or tells its type. A type that is no concept yet is learned."""
        return self.apply(given({"entity": entity, "label": label, "type": type}))

    def add_concepts(self, concepts: Fields) -> Changes:
        """Adds concepts by their ids, and matches the scene anew."""
        return self.apply({"concepts": concepts})

    def learn(self) -> Changes:
        """Learns concepts from the representatives that match none."""
        return self.apply({"learn": True})

    def set_context(self, context: str | None, time: float | None = None) -> Changes:
        """Chooses among the rules for aging, such as "night"."""
        return self.apply(given({"time": time, "context": context or ""}))

    def advance(self, time: float) -> Changes:
        """Lets time pass without an observation, however far."""
        return self.apply({"time": time, "clock": "set"})

    def replay(
        self,
        log: Path | Iterable[Fields | str | bytes],
        events: bool = False,
        features: Path | None = None,
    ) -> Replay:
        """Takes in a JSON Lines file, or records. Bad ones are left out, with a warning.

        A file that begins with a saved state replaces the world with that first.

        Args:
            events: Whether to collect the events.
            features: Where to write a file's features for training the intention network.
        """
        if isinstance(log, str | os.PathLike):
            done = self._read(log, events, features)
        elif features is not None or isinstance(log, Mapping):
            raise ValueError("features need a file" if features else "give one record to apply()")
        else:
            done = self._follow(log, events)
        _warn_of(done)
        return done

    def _read(self, log: Path, events: bool, features: Path | None) -> Replay:
        accepted, rejected, causes, collected = self._world.replay(
            log, bool(events), features, _MOST_PROBLEMS
        )
        problems = [(line, cause.decode(errors="replace")) for line, cause in causes]
        return Replay(accepted, rejected, problems, collected)

    def _follow(self, records: Iterable[Fields | str | bytes], with_events: bool) -> Replay:
        accepted = rejected = 0
        problems: list[tuple[int, str]] = []
        events: list[Event] = []
        for line, record in enumerate(records, 1):
            if isinstance(record, str | bytes) and not record.strip():
                continue
            try:
                changes = self.apply(record)
            except ValueError as error:
                rejected += 1
                if rejected <= _MOST_PROBLEMS:
                    problems.append((line, str(error)))
                continue
            accepted += 1
            if with_events:
                events += changes.events
        return Replay(accepted, rejected, problems, events)

    def scene(self, **query: Unpack[SceneQuery]) -> Scene:
        """The representatives that match, now or at another `time`.

        Query: time, entity, label, type, region, place, relation, subject, object, level,
        attributes, task, tentative, after, limit.
        """
        return Scene._make(self._world.scene(dumps(given(query)), Representative, Belief))

    def snapshot(self, **query: Unpack[SceneQuery]) -> dict[str, Any]:
        """The same as plain JSON values, as the command and the server give it."""
        scene: dict[str, Any] = json.loads(self._world.snapshot(dumps(given(query))))
        return scene

    def find(self, entity: Entity, time: float | None = None) -> Representative | None:
        """One representative, or None if it is not in the scene."""
        return self._world.find(dumps({"entity": entity, "time": time}), Representative, Belief)

    def relations(
        self,
        type: str | None = None,
        *,
        subject: Entity | None = None,
        object: Entity | None = None,
        entity: Entity | None = None,
        network: str | None = None,
        min_probability: float = 0.5,
        time: float | None = None,
    ) -> list[dict[str, Any]]:
        """Those that match. `entity` may be at either end."""
        query = {"type": type, "network": network, "min_probability": min_probability, "time": time}
        for end, one in given({"subject": subject, "object": object, "entity": entity}).items():
            found = self.find(one, time)
            if found is None:
                return []
            query[end] = found.id
        return self._world.relations(query)

    def situations(self, time: float | None = None) -> list[dict[str, Any]]:
        """Those that hold, each with what may come `next`."""
        return self._world.situations(time)

    def assess(
        self, task: str | Fields | None = None, requests: int = 20, **query: Any
    ) -> Assessment:
        """How well those that match `scene`'s query are known, and what to observe next.

        Args:
            task: The name of one in the configuration, or its attributes and threshold.
            requests: The most that `next` lists.
        """
        text, name = (dumps(task), None) if isinstance(task, Mapping) else ("", task)
        wanted = dumps(given({**query, "task": name}))
        return assessment_of(self._world.assess(wanted, text, requests))

    @property
    def status(self) -> dict[str, Any]:
        """The scene's time, and counts of records, observations, representatives and more."""
        status: dict[str, Any] = json.loads(self._world.status())
        return status

    @property
    def concepts(self) -> Any:
        """All of them, added and learned ones too, as JSON values."""
        return json.loads(self._world.concepts())

    @property
    def places(self) -> list[dict[str, Any]]:
        """The name and region of each place in the topology."""
        places: list[dict[str, Any]] = json.loads(self._world.places())
        return places

    def save(self, path: Path) -> None:
        """Writes the exact state as a log of one line, to which more records may be appended."""
        self._world.save(path)

    @classmethod
    def load(cls, path: Path) -> World:
        """Reads what `save` wrote, or any other log."""
        world = cls()
        done = world._read(path, False, None)
        if done.rejected and not world.status["records"]:
            raise ValueError(f"{path}:{done.problems[0][0]}: {done.problems[0][1]}")
        _warn_of(done)
        return world

    def __getitem__(self, entity: Entity) -> Representative:
        found = self.find(entity)
        if found is None:
            raise KeyError(entity)
        return found

    def __contains__(self, entity: Entity) -> bool:
        return self.find(entity) is not None

    def __iter__(self) -> Iterator[Representative]:
        return iter(self.scene().representatives)

    def __len__(self) -> int:
        return int(self.status["representatives"])

    def __getstate__(self) -> bytes:
        return self._world.state()

    def __setstate__(self, state: bytes) -> None:
        self._world = _core.World("", {})
        self._world.restore(state)

    def __repr__(self) -> str:
        status = self.status
        counts = f"{status['representatives']} representatives"
        return f"<World of {counts} after {status['observations']} observations>"
