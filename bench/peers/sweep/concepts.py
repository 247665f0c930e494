"""Importing OWL, reading and writing concept files, and matching and learning concepts."""

from functools import partial
from typing import Any

import numpy as np
import pyoxigraph
import yaml
from rdflib.namespace import OWL, RDF, RDFS, XSD
from sklearn.cluster import HDBSCAN

from concepts import NOISE, SPREAD, Floats, NumpyMatcher, count_with_oxigraph, match, measure
from harness import Bench, require_close
from sweep.feature import Case, Contest, Feature, Part

THINGS = 300
SPACE = "http://example.org/household/things#"


def ontology(suffix: str, bench: Bench, case: Case) -> Contest:
    """Each class has a parent, a label and a comment, and every third a restriction."""
    from credent import world

    random = np.random.default_rng(51)
    spaces = {"": SPACE, "rdf": str(RDF), "rdfs": str(RDFS), "owl": str(OWL), "xsd": str(XSD)}
    lines = [f"@prefix {prefix}: <{iri}> ." for prefix, iri in spaces.items()]
    for i in range(1, case.size + 1):
        parent, other = random.integers(i, size=2)
        limit = f", [ a owl:Restriction; owl:onProperty :has; owl:someValuesFrom :Kind{other} ]"
        lines.append(
            f':Kind{i} a owl:Class; rdfs:label "kind {i}"@en; rdfs:comment "Something like kind '
            f'{parent}, which is often found beside kind {other}."; rdfs:subClassOf :Kind{parent}'
            f"{'' if i % 3 else limit} ."
        )
    path = bench.scratch / f"things.{suffix}"
    triples = pyoxigraph.parse("\n".join(lines), pyoxigraph.RdfFormat.TURTLE)
    syntax = pyoxigraph.RdfFormat.TURTLE if suffix == "ttl" else pyoxigraph.RdfFormat.RDF_XML
    pyoxigraph.serialize(triples, path, syntax, prefixes=spaces)
    ours, peer = partial(world.read_ontology, path), partial(count_with_oxigraph, path)

    def check() -> None:
        for own, theirs in zip(ours()[2:5], peer(), strict=True):
            require_close("a count", own, theirs, 0)

    return Contest(ours, ["ontology", path], None, {"Oxigraph": peer}, {"Oxigraph": peer}, check)


def kinds(case: Case) -> Floats:
    return np.random.default_rng(52).uniform(20, 1000, (case.size, case.d))


def described(sizes: Floats) -> dict[str, Any]:
    return {
        f"c{i}": {"attributes": {"size": {"mean": mean, "deviation": deviation}}}
        for i, (mean, deviation) in enumerate(
            zip(sizes.tolist(), (SPREAD * sizes).tolist(), strict=True)
        )
    }


def concept_file(writes: bool, bench: Bench, case: Case) -> Contest:
    """The peer only turns text into dictionaries, or those into text."""
    from credent import world

    path, document = bench.scratch / "kinds.yaml", {"concepts": described(kinds(case).round(1))}

    def dump() -> None:
        path.write_text(yaml.dump(document, Dumper=yaml.CSafeDumper, default_flow_style=None))

    def check() -> None:
        require_close("concepts", len(world.Concepts(path)), case.size, 0)

    dump()
    if writes:
        ours = partial(world.Concepts(path).save, path)
        return Contest(ours, peers={"PyYAML, C": dump}, check=check)
    peers = {"PyYAML, C": lambda: yaml.load(path.read_text(), yaml.CSafeLoader)}
    return Contest(partial(world.Concepts, path), ["ontology", path], None, peers, peers, check)


def matching(bench: Bench, case: Case) -> Contest:
    from credent import world

    sizes = kinds(case)
    seen = measure(sizes, THINGS)[1]
    base, matcher = world.Concepts(described(sizes)), NumpyMatcher(sizes)
    things = [{"size": {"mean": mean, "deviation": NOISE}} for mean in seen.tolist()]
    noise = np.full_like(seen, NOISE**2)
    few = THINGS if case.size < 2000 else 30

    def ours() -> list[float]:
        return [base.match(thing).candidates[0]["probability"] for thing in things]

    def check() -> None:
        require_close("probabilities", np.abs(matcher.batch(seen, noise) - ours()).max(), 0, 1e-4)

    return Contest(
        ours,
        cpp=lambda: THINGS * float(match(bench, sizes, seen, "{}")["seconds"]),
        peers={
            name: Part(partial(work, seen[:few], noise[:few]), few / THINGS)
            for name, work in (("NumPy", matcher.each), ("NumPy, all at once", matcher.batch))
        },
        check=check,
    )


def other_matching(options: dict[str, Any] | None, _: Bench, case: Case) -> Contest:
    """In a hierarchy, and without `options` to infer a mass."""
    from credent import world

    sizes = kinds(case)
    concepts = described(sizes)
    for i, fields in enumerate(concepts.values()):
        fields["attributes"]["mass"] = {"mean": i + 1, "deviation": 0.1}
        fields["is_a"] = [f"c{i // 6}"] if i else []
    base = world.Concepts(concepts)
    things = [{"size": {"mean": mean, "deviation": NOISE}} for mean in measure(sizes, 30)[1]]
    if options is None:
        return Contest(lambda: [base.infer(thing) for thing in things])
    return Contest(lambda: [base.match(thing, **options) for thing in things])


def learning(_: Bench, case: Case) -> Contest:
    """Three kinds. The peer finds the groups too, but describes none."""
    from credent import world

    random = np.random.default_rng(53)
    centres = np.array([random.permutation([100, 500, 900]) for _ in range(case.d)]).T
    seen = random.normal(centres[np.arange(case.size) % 3], 15)
    things = [{"size": {"mean": mean, "deviation": 5}} for mean in seen.tolist()]
    scheme = {"size": {"range": [0, 1000]}}

    def ours() -> int:
        return len(world.Concepts(scheme=scheme).learn(things, max_examples=1024))

    def peer() -> int:
        return int(HDBSCAN(max(case.size // 6, 2), 2, copy=False).fit_predict(seen).max() + 1)

    return Contest(
        ours, peers={"HDBSCAN": peer}, check=lambda: require_close("kinds", ours(), peer(), 0)
    )


def with_options(name: str, options: dict[str, Any] | None) -> Feature:
    return Feature(name, partial(other_matching, options), 6, 500, "concepts, 30 things", 3, (16,))


FEATURES = [
    Feature("import RDF/XML", partial(ontology, "owl"), 5, 2000, "classes"),
    Feature("import Turtle", partial(ontology, "ttl"), 5, 2000, "classes"),
    Feature("read concepts", partial(concept_file, False), 3, 300, "concepts", 3, (1, 16)),
    Feature("write concepts", partial(concept_file, True), 3, 300, "concepts", 3, (1, 16)),
    Feature(
        "match",
        matching,
        20,
        700,
        f"concepts, {THINGS} things",
        3,
        size_at=lambda d: 700 if d < 16 else 200,
    ),
    with_options("match by distance", {"method": "distance"}),
    with_options("match at least risk", {"decision": "minimum_risk"}),
    with_options("infer attributes", None),
    Feature("learn concepts", learning, 18, 100, "things", 3, order=2),
]
