"""Importing OWL beside rdflib and Oxigraph, and matching to concepts beside NumPy."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyoxigraph
import rdflib
from numpy.typing import NDArray
from rdflib.namespace import OWL, RDF, RDFS

from harness import Bench, Json, best_seconds, require_close
from report import Row, skipped, speedup

Floats = NDArray[np.float64]

#: Of an object's sides around those of its kind, and of a measurement in mm.
SPREAD = 0.05
NOISE = 10.0
UNKNOWN_PRIOR = 0.05


def count_with_rdflib(path: Path) -> tuple[int, int, int]:
    graph = rdflib.Graph().parse(path, format="turtle" if path.suffix == ".ttl" else "xml")
    classes = [c for c in graph.subjects(RDF.type, OWL.Class) if isinstance(c, rdflib.URIRef)]
    edges = [
        pair
        for pair in graph.subject_objects(RDFS.subClassOf)
        if all(isinstance(end, rdflib.URIRef) for end in pair)
    ]
    return len(graph), len(classes), len(edges)


def count_with_oxigraph(path: Path) -> tuple[int, int, int]:
    formats = pyoxigraph.RdfFormat
    syntax = formats.TURTLE if path.suffix == ".ttl" else formats.RDF_XML
    triples = set(pyoxigraph.parse(path=path, format=syntax, lenient=True))
    named = pyoxigraph.NamedNode
    has_type, below, owl_class = (named(iri) for iri in (RDF.type, RDFS.subClassOf, OWL.Class))
    classes = edges = 0
    for triple in triples:
        predicate = triple.predicate
        if predicate == has_type:
            classes += triple.object == owl_class and isinstance(triple.subject, named)
        elif predicate == below:
            edges += isinstance(triple.object, named) and isinstance(triple.subject, named)
    return len(triples), classes, edges


def import_rows(bench: Bench, original: Path) -> Iterator[Row]:
    turtle = bench.scratch / f"{original.stem}.ttl"
    rdflib.Graph().parse(original, format="xml").serialize(turtle, format="turtle")
    for path in (original, turtle):
        ours = bench.run("scenario", "ontology", path)
        peers = {}
        for name, count in (("rdflib", count_with_rdflib), ("Oxigraph", count_with_oxigraph)):
            for key, theirs in zip(
                ("triples", "classes", "subclass_edges"), count(path), strict=True
            ):
                require_close(f"{key} by {name}", ours[key], theirs, 0)
            peers[name] = best_seconds(partial(count, path), bench.size(5, 1))
        yield speedup(f"import {path.name}", ours["seconds"], peers, 2)


class NumpyMatcher:
    """The probability of the likeliest concept, for things that each have their own noise."""

    def __init__(self, sizes: Floats) -> None:
        variances = (SPREAD * sizes) ** 2
        broad = 2 * sizes.var(axis=0) + 100 * variances.mean(axis=0)
        self.means = np.vstack([sizes, sizes.mean(axis=0)]).T.copy()
        self.variances = np.vstack([variances, broad]).T.copy()
        priors = np.append(np.full(len(sizes), (1 - UNKNOWN_PRIOR) / len(sizes)), UNKNOWN_PRIOR)
        self.log_priors = np.log(priors)

    def one(self, mean: Floats, variance: Floats) -> float:
        total = self.variances + variance[:, None]
        squares = ((self.means - mean[:, None]) ** 2 / total).sum(axis=0)
        scores = self.log_priors - 0.5 * (squares + np.log(total.prod(axis=0)))
        return float(1 / np.exp(scores - scores.max()).sum())

    def each(self, means: Floats, variances: Floats) -> list[float]:
        return [self.one(*thing) for thing in zip(means, variances, strict=True)]

    def batch(self, means: Floats, variances: Floats) -> Floats:
        """In blocks that stay in the cache."""
        step = max(1, 16_000 // len(self.log_priors))
        results = []
        for start in range(0, len(means), step):
            total = self.variances[:, None] + variances[start : start + step].T[:, :, None]
            gaps = self.means[:, None] - means[start : start + step].T[:, :, None]
            squares = (gaps**2 / total).sum(axis=0)
            scores = self.log_priors - 0.5 * (squares + np.log(total.prod(axis=0)))
            results.append(1 / np.exp(scores - scores.max(axis=1, keepdims=True)).sum(axis=1))
        return np.concatenate(results)


def measure(sizes: Floats, trials: int) -> tuple[NDArray[np.int64], Floats]:
    random = np.random.default_rng(1)
    kinds = np.arange(trials) % len(sizes)
    true = sizes[kinds] * (1 + SPREAD * random.normal(size=(trials, sizes.shape[1])))
    return kinds, true + NOISE * random.normal(size=(trials, sizes.shape[1]))


def match(bench: Bench, sizes: Floats, seen: Floats, options: str) -> Json:
    concepts = {
        f"c{i}": {"attributes": {"size": {"mean": list(size), "deviation": list(SPREAD * size)}}}
        for i, size in enumerate(sizes)
    }
    (base := bench.scratch / "concepts.yaml").write_text(json.dumps({"concepts": concepts}))
    lines = (json.dumps({"mean": list(size), "deviation": NOISE}) + "\n" for size in seen)
    (things := bench.scratch / "things.jsonl").write_text("".join(lines))
    return bench.run("scenario", "matching", base, things, options)


def speed_rows(bench: Bench, name: str, sizes: Floats) -> Iterator[Row]:
    _, seen = measure(sizes, bench.size(1000, 50))
    ours = match(bench, sizes, seen, "confidence: 0")
    matcher, noise = NumpyMatcher(sizes), np.full_like(seen, NOISE**2)
    error = np.abs(matcher.batch(seen, noise) - ours["probabilities"]).max()
    require_close("probabilities", error, 0, 1e-4)
    peers = {
        peer: best_seconds(partial(work, seen, noise), 3) / len(seen)
        for peer, work in (("NumPy", matcher.each), ("NumPy, all at once", matcher.batch))
    }
    note = f"learning from 256 things: {ours['learning_seconds'] * 1000:.0f} ms"
    yield speedup(f"match one thing to {name}", ours["seconds"], peers, 2, note)


def ycb_rows(bench: Bench, sizes: Floats) -> Iterator[Row]:
    kinds, seen = measure(sizes, bench.size(18_000, 120))
    truth = [f"c{kind}" for kind in kinds]
    ours = match(bench, sizes, seen, "{confidence: 0, unknown_prior: 0}")
    correct = 100 * float(np.mean(np.equal(ours["ids"], truth)))
    gap = 100 * float(np.mean(ours["probabilities"])) - correct
    yield Row("YCB, correct", correct, "%", target=">= 55", met=correct >= 55)
    yield Row("YCB, confidence less accuracy", gap, "%", target="within 3", met=abs(gap) <= 3)
    few = bench.size(3000, 120)
    for value in ("kl", "l2"):
        options = f"{{method: distance, value: {value}, threshold: 1}}"
        ids = match(bench, sizes, seen[:few], options)["ids"]
        yield Row(f"YCB, correct by {value}", 100 * float(np.mean(np.equal(ids, truth[:few]))), "%")


def run(bench: Bench) -> Iterator[Row]:
    for count in (100,) if bench.quick else (5000, 50_000):
        sizes = np.random.default_rng(2).uniform(20, 1000, (count, 3))
        yield from speed_rows(bench, f"{count:,} concepts", sizes)
    if bench.data is None or not (folder := bench.data / "world").is_dir():
        yield skipped("YCB and ontologies", "CREDENT_DATA has no folder world")
        return
    sizes = np.loadtxt(folder / "ycb_objects.csv", delimiter=",", skiprows=1, usecols=(2, 3, 4))
    yield from speed_rows(bench, "the 60 of YCB", sizes)
    yield from ycb_rows(bench, sizes)
    for name in ("knowrob.owl", "SOMA-HOME.owl"):
        yield from import_rows(bench, folder / name)
