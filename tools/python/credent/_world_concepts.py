"""Prior knowledge: kinds of things, and which of them a thing is."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from credent import _core
from credent._mixture import Path
from credent._world_beliefs import Belief, Fields, dumps, forms, given


class Match(NamedTuple):
    """Which concept a thing belongs to."""

    outcome: Literal["undecided", "matched", "general", "unknown"]
    #: None when undecided or unknown.
    concept: str | None
    probability: float
    #: The probability that no concept at the bottom of the hierarchy describes it.
    novelty: float
    #: Exclusive possibilities, the likeliest first, each with its concept, probability and dummy.
    candidates: list[dict[str, Any]]


class LearnedConcept(NamedTuple):
    """A new concept, the positions of its examples, and the nats of description that it saves."""

    id: str
    members: list[int]
    saving: float


class Ontology(NamedTuple):
    """What an OWL file states, without reasoning."""

    syntax: str
    iri: str
    triples: int
    classes: int
    subclass_edges: int
    multiple_parents: int
    object_properties: int
    datatype_properties: int
    individuals: int
    restrictions: int
    #: They are never fetched.
    imports: list[str]
    warnings: list[str]


def read_ontology(path: Path) -> Ontology:
    """Counts what an RDF/XML or Turtle file holds. `Concepts` loads its classes."""
    return Ontology(**_core.read_ontology(path))


class Concepts:
    """Concepts in is-a hierarchies, for matching outside a `World`.

    A concept is named by its id, or by its label or the end of its IRI if only it has that.
    Matching takes the options of a configuration's `matching` as keywords.

    Args:
        sources: What `load` takes.
        scheme: What is declared of each attribute, by name.
    """

    def __init__(self, *sources: Path | Fields, scheme: Fields | None = None) -> None:
        self._scheme = dumps(scheme or {})
        self._base = _core.Concepts(self._scheme)
        for source in sources:
            self.load(source)

    def load(self, source: Path | Fields, module: str | None = None) -> None:
        """Adds a YAML or OWL file, or a mapping of ids to concepts.

        A mapping becomes a new module, or takes the place of the one named `module`.
        """
        if not isinstance(source, Mapping):
            if module is not None:
                raise ValueError("a file names its own module")
            self._base.load_file(source)
            return
        taken = self.modules
        names = (f"module-{number}" for number in range(1, len(taken) + 2))
        module = module or next(name for name in names if name not in taken)
        self._base.load_text(dumps({"concepts": source}), module)

    def unload(self, module: str) -> None:
        """Removes the concepts of a module."""
        self._base.unload(module)

    def add(self, id: str, attributes: Fields | None = None, **fields: Any) -> None:
        """Adds or replaces one concept. Fields: is_a, label, kind, prior, traits, aging, module."""
        self._base.add(dumps({"id": id, "attributes": forms(attributes or {}), **given(fields)}))

    def save(self, path: Path) -> None:
        """Writes all concepts as one YAML file. If that fails, an existing file stays as it was."""
        self._base.write(path)

    @property
    def modules(self) -> list[str]:
        """The names that `unload` takes."""
        return self._base.modules()

    @property
    def hierarchies(self) -> list[str]:
        """Their names, the default one first."""
        return self._base.hierarchies()

    def describe(self, name: str, inherited: bool = True) -> dict[str, Any]:
        """A concept's fields, by default with the attributes and traits of its ancestors."""
        fields: dict[str, Any] = json.loads(self._base.describe(name, inherited))
        fields["attributes"] = {
            key: Belief(value) for key, value in fields.get("attributes", {}).items()
        }
        return fields

    def is_a(self, name: str, ancestor: str, hierarchy: str | None = None) -> bool:
        """Whether it is `ancestor` or lies below it, by default in any hierarchy."""
        return self._base.is_a(name, ancestor, hierarchy or "")

    def ancestors(self, name: str, hierarchy: str | None = None) -> list[str]:
        """Their ids, the nearest first."""
        return self._base.relatives(name, hierarchy or "", True)

    def descendants(self, name: str, hierarchy: str | None = None) -> list[str]:
        """Their ids, the nearest first."""
        return self._base.relatives(name, hierarchy or "", False)

    def match(self, attributes: Fields, within: str | None = None, **options: Any) -> Match:
        """The concept of a thing, which may be known to lie `within` one."""
        return Match._make(self._base.match(*_question(attributes, options), within or ""))

    def probability(self, attributes: Fields, name: str, **options: Any) -> float:
        """That the thing is a `name`, of whichever sort."""
        return self._base.probability(*_question(attributes, options), name)

    def distance(self, attributes: Fields, name: str, **options: Any) -> float:
        """Belkin's blend of a structural and a value distance, from 0 to 1."""
        return self._base.distance(*_question(attributes, options), name)

    def infer(
        self, attributes: Fields, within: str | None = None, **options: Any
    ) -> dict[str, Belief]:
        """The attributes that were not observed, but follow from the thing's likely concepts."""
        return self._base.infer(*_question(attributes, options), within or "", Belief)

    def learn(self, things: Iterable[Fields], **options: float) -> list[LearnedConcept]:
        """Adds concepts for groups of things that match none, by minimum description length.

        Options: min_examples, concept_weight, max_examples, max_concepts.
        """
        learned = self._base.learn([dumps(forms(thing)) for thing in things], dict(options))
        return [LearnedConcept(*fields) for fields in learned]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._base.has(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._base.ids())

    def __len__(self) -> int:
        return len(self._base.ids())

    def __getstate__(self) -> tuple[str, bytes]:
        return self._scheme, self._base.state()

    def __setstate__(self, state: tuple[str, bytes]) -> None:
        self._scheme = state[0]
        self._base = _core.Concepts(self._scheme)
        self._base.restore(state[1])

    def __repr__(self) -> str:
        return f"<Concepts: {len(self)} in {len(self.modules)} modules>"


def _question(attributes: Fields, options: Fields) -> tuple[str, str]:
    return dumps(forms(attributes)), dumps(given(options)) if options else "{}"
