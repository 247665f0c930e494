"""The nearest that plain tools come to a world model: Kalman fusion behind a spatial index.

They keep a position, a colour and a count for each thing, and its past means. They have no motion,
existence, merging, concepts, events or checks of their input, and every record has the same form.
"""

import json
import math
import sqlite3
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.spatial import cKDTree
from scipy.special import ndtr, xlogy

from harness import Json

Array = NDArray[Any]
#: Squared deviations.
GATE = 36
#: Twice the reach of a thing, in metres.
CELL = 1.0
COLOURS = ("red", "blue")


class Detections(NamedTuple):
    times: Array
    means: Array
    covariances: Array
    colours: Array


def parse_with_json(lines: list[str]) -> Detections:
    times, found = [], []
    for record in map(json.loads, lines):
        for detection in record.get("detections", [record]):
            times.append(record["time"])
            found.append(detection["attributes"])
    return Detections(
        np.array(times, float),
        np.array([each["position"]["mean"] for each in found], float),
        np.array([each["position"]["covariance"] for each in found], float),
        np.array([[each["colour"][name] for name in COLOURS] for each in found]),
    )


def parse_with_polars(log: Path | bytes) -> Detections:
    table = pl.read_ndjson(log)
    if "detections" in table.columns:
        table = table.explode("detections").unnest("detections")
    table = table.unnest("attributes").unnest("position", "colour")
    means = table["mean"].explode().to_numpy().reshape(len(table), -1)
    spreads = table["covariance"].explode().explode().to_numpy().reshape(*means.shape, -1)
    colours = table.select(COLOURS).to_numpy(order="c")
    columns = table["time"].to_numpy(), means, spreads, colours
    return Detections(*(np.array(column, float) for column in columns))


@numba.njit(cache=True)
def bucket(point: Array, corner: int, buckets: int) -> int:
    """Of the point's cell for corner 0; the bits of others step to its nearer neighbours."""
    key = 0
    for axis in range(len(point)):
        cell = math.floor(point[axis] / CELL)
        if corner >> axis & 1:
            cell += 1 if point[axis] / CELL - cell > 0.5 else -1
        key = key * 1_000_003 + cell
    return key % buckets


@numba.njit(cache=True)
def solve_in_place(rows: Array) -> None:
    """Turns [S | B], with S positive definite, into [I | S⁻¹ B]."""
    for i in range(len(rows)):
        for k in range(rows.shape[1] - 1, i - 1, -1):
            rows[i, k] /= rows[i, i]
        for j in range(len(rows)):
            for k in range(rows.shape[1] - 1, i - 1 if j != i else rows.shape[1], -1):
                rows[j, k] -= rows[j, i] * rows[i, k]


@numba.njit(cache=True)
def fuse_all(
    seen: Detections, things: Detections, heads: Array, links: Array, count: int
) -> tuple[int, Array, Array]:
    """The new count of things, and each detection's thing with its mean afterwards."""
    n, d = seen.means.shape
    owners, past = np.empty(n, np.int64), np.empty((n, d))
    rows, best_rows = np.empty((d, 2 * d + 1)), np.empty((d, 2 * d + 1))
    for i in range(n):
        point, best, least = seen.means[i], -1, float(GATE)
        for corner in range(1 << d):
            thing = heads[bucket(point, corner, len(heads))]
            while thing >= 0:
                for a in range(d):
                    rows[a, 2 * d] = point[a] - things.means[thing, a]
                    for b in range(d):
                        rows[a, d + b] = things.covariances[thing, a, b]
                        rows[a, b] = rows[a, d + b] + seen.covariances[i, a, b]
                solve_in_place(rows)
                squared = 0.0
                for a in range(d):
                    squared += rows[a, 2 * d] * (point[a] - things.means[thing, a])
                if squared < least:
                    best, least, rows, best_rows = thing, squared, best_rows, rows
                thing = links[thing]
        if best < 0:
            best, count, own = count, count + 1, bucket(point, 0, len(heads))
            links[best], heads[own] = heads[own], best
            things.means[best], things.covariances[best] = point, seen.covariances[i]
            things.colours[best] = seen.colours[i]
        else:
            for a in range(d):
                for b in range(d):
                    things.means[best, a] += things.covariances[best, a, b] * best_rows[b, 2 * d]
                for b in range(d):
                    entry = 0.0
                    for c in range(d):
                        entry += seen.covariances[i, a, c] * best_rows[c, d + b]
                    things.covariances[best, a, b] = entry
            red = things.colours[best, 0] * seen.colours[i, 0]
            red /= red + things.colours[best, 1] * seen.colours[i, 1]
            things.colours[best, 0], things.colours[best, 1] = red, 1 - red
        things.times[best], owners[i] = seen.times[i], best
        for a in range(d):
            past[i, a] = things.means[best, a]
    return count, owners, past


class GridWorld:
    """A hashed grid in Numba, which takes whole arrays of detections."""

    def __init__(self, capacity: int, d: int) -> None:
        shapes = (), (d,), (d, d), (len(COLOURS),)
        self.things = Detections(*(np.zeros((capacity, *shape)) for shape in shapes))
        self.heads, self.links = np.full(2 * capacity + 1, -1), np.full(capacity, -1)
        self.count = 0
        self.history: list[tuple[Array, Array, Array]] = []

    def take(self, seen: Detections) -> "GridWorld":
        self.count, owners, past = fuse_all(seen, self.things, self.heads, self.links, self.count)
        self.history.append((seen.times, owners, past))
        return self

    @property
    def means(self) -> Array:
        return self.things.means[: self.count]

    def means_at(self, time: float) -> Array:
        means = np.full_like(self.means, np.nan)
        for times, owners, past in self.history:
            end = np.searchsorted(times, time, side="right")
            means[owners[:end]] = past[:end]
        return means

    def bestimmtheit(self, ids: Array) -> Array:
        """Of each attribute, from its entropy."""
        position = np.linalg.slogdet(self.things.covariances[ids])[1] / 2
        colour = -xlogy(self.things.colours[ids], self.things.colours[ids]).sum(axis=1)
        shares: Array = np.column_stack([(position + 10) / 20, colour / math.log(2)])
        return (1 - shares).clip(0, 1)

    def describe(self, ids: Any, means: Array | None = None) -> list[Json]:
        """A record for each, which later observations leave alone."""
        ids = np.asarray(ids, int)
        times, own_means, covariances, colours = (column[ids] for column in self.things)
        known = self.bestimmtheit(ids).mean(axis=1).tolist()
        columns = own_means if means is None else means[ids], covariances, colours
        keys = "id", "last_seen", "bestimmtheit", "mean", "covariance", "colour"
        rows = zip(ids.tolist(), times.tolist(), known, *columns, strict=True)
        return [dict(zip(keys, row, strict=True)) for row in rows]

    def near(self, distance: float) -> tuple[Array, Array]:
        """The pairs that are more likely than not so close, and their probabilities."""
        pairs = cKDTree(self.means).query_pairs(distance, output_type="ndarray")
        first, second = pairs.T
        gap = self.means[first] - self.means[second]
        variances = np.einsum("kii->ki", self.things.covariances[: self.count])
        squared = (gap**2).sum(axis=1)
        spread = (gap**2 * (variances[first] + variances[second])).sum(axis=1) / squared
        return pairs, ndtr((distance - np.sqrt(squared)) / np.sqrt(spread))


def kalman(mean: Array, spread: Array, point: Array, noise: Array) -> tuple[Array, Array]:
    gain = np.linalg.solve(spread + noise, spread).T
    return mean + gain @ (point - mean), gain @ noise


class DictionaryWorld:
    """A grid in a dictionary, with NumPy, which takes one observation at a time."""

    def __init__(self) -> None:
        self.cells: dict[tuple[int, ...], list[Json]] = {}

    def observe(self, time: float, attributes: Json) -> None:
        point, noise = attributes["position"]["mean"], attributes["position"]["covariance"]
        place = (point / CELL).tolist()
        around = product(*[(math.floor(x - 0.5), math.floor(x + 0.5)) for x in place])
        for thing in (thing for cell in around for thing in self.cells.get(cell, ())):
            if math.dist(thing["place"], place) < 0.5:
                mean, spread = thing["position"]
                thing["position"], thing["time"] = kalman(mean, spread, point, noise), time
                odds = {name: p * attributes["colour"][name] for name, p in thing["colour"].items()}
                thing["colour"] = {name: p / sum(odds.values()) for name, p in odds.items()}
                return
        thing = {"place": place, "position": (point, noise), "colour": attributes["colour"]}
        self.cells.setdefault(tuple(map(math.floor, place)), []).append(thing | {"time": time})


def serve(store: str, capacity: int) -> None:
    """Syncs each post to SQLite and fuses it. Any GET gives the scene. Prints its loopback port."""
    database = sqlite3.connect(store, isolation_level=None)
    database.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE log (lines BLOB)"
    )
    world = GridWorld(capacity, 2)

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def answer(self, value: object) -> None:
            body = json.dumps(value, default=np.ndarray.tolist).encode()
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            database.execute("INSERT INTO log VALUES (?)", [body])
            long = len(body) > 10_000
            seen = parse_with_polars(body) if long else parse_with_json(body.decode().splitlines())
            world.take(seen)
            self.answer({"accepted": len(seen.times)})

        def do_GET(self) -> None:
            self.answer(
                {"count": world.count, "representatives": world.describe(range(world.count))}
            )

    server = HTTPServer(("127.0.0.1", 0), Handler)
    print(json.dumps({"port": server.server_port}), flush=True)
    server.serve_forever()
