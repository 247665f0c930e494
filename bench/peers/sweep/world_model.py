"""The world model, its queries, relations, state, simulator and service, beside `world_peers`."""

import json
import math
import pickle
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

import world_peers as peers
from harness import Bench, Json, require_close
from service import server
from sweep.feature import Case, Contest, Feature, Part, Work

DEVIATION = 0.03
#: How often each thing is observed.
LOOKS = 4
QUERIES = 100


class Scenery:
    """Things that stand about 1.3 m apart, and a log that sees each once a second."""

    def __init__(self, bench: Bench, things: int, d: int = 2, scan: int = 0) -> None:
        random = np.random.default_rng(things + d)
        side = math.ceil(things ** (1 / d) - 1e-9)
        cells = np.column_stack(np.unravel_index(np.arange(things), [side] * d))
        self.places = 1.3 * cells + random.uniform(-0.2, 0.2, cells.shape)
        noise = (DEVIATION**2 * np.eye(d)).tolist()

        def detection(thing: int) -> Json:
            mean = (self.places[thing] + random.normal(0, DEVIATION, d)).round(4).tolist()
            colour = {"red": 0.9, "blue": 0.1} if thing % 7 == 0 else {"red": 0.2, "blue": 0.8}
            return {
                "attributes": {"position": {"mean": mean, "covariance": noise}, "colour": colour}
            }

        self.records: list[Json] = []
        for second in range(LOOKS):
            firsts = random.permutation(np.arange(0, things, scan or 1)).tolist()
            for number, first in enumerate(firsts):
                seen = [detection(k) for k in range(first, min(first + (scan or 1), things))]
                time = {"time": round(second + number / len(firsts), 6)}
                self.records.append(time | ({"detections": seen} if scan else seen[0]))
        self.lines = [json.dumps(record) for record in self.records]
        self.log = bench.scratch / "log.jsonl"
        self.log.write_text("\n".join(self.lines) + "\n")

    def world(self, config: Json | None = None) -> Any:
        import credent

        world = credent.World(config)
        world.replay(self.log)
        return world

    def grid(self, seen: peers.Detections | None = None) -> peers.GridWorld:
        things, d = self.places.shape
        return peers.GridWorld(things + 99, d).take(seen or peers.parse_with_polars(self.log))

    def readers(self) -> dict[str, Work | Part]:
        return {
            "Polars and Numba": self.grid,
            "json and Numba": lambda: self.grid(
                peers.parse_with_json(self.log.read_text().splitlines())
            ),
        }

    def check(self) -> None:
        ours, theirs = np.array([each.position for each in self.world()]), self.grid().means
        require_close("things", len(ours), len(theirs), 0.002 * len(ours))
        require_close("positions", np.median(cKDTree(theirs).query(ours)[0]), 0, DEVIATION / 10)


def replaying(scan: int, bench: Bench, case: Case) -> Contest:
    scenery = Scenery(bench, case.size, case.d, scan)
    count, form = LOOKS * case.size, "scans" if scan else "singles"

    def cpp() -> float:
        timed = bench.run("scenario", "world", case.size, case.d, form, max(count, 400))
        return count * float(timed["seconds"])

    return Contest(
        python=scenery.world,
        command=("world", "replay", scenery.log, "--events", "none"),
        cpp=cpp if case.d > 1 else None,
        peers=scenery.readers(),
        file_peers=scenery.readers(),
        check=scenery.check,
    )


def calls(bench: Bench, case: Case) -> Contest:
    import credent

    records = Scenery(bench, case.size, case.d).records
    for position in (record["attributes"]["position"] for record in records):
        position |= {name: np.array(value) for name, value in position.items()}

    def feed(world: Any) -> Any:
        for record in records:
            world.observe(record["time"], record["attributes"])
        return world

    def check() -> None:
        theirs = sum(map(len, feed(peers.DictionaryWorld()).cells.values()))
        require_close("things", len(feed(credent.World())), theirs, 0.002 * theirs)

    return Contest(
        python=lambda: feed(credent.World()),
        peers={"NumPy and a dictionary": lambda: feed(peers.DictionaryWorld())},
        check=check,
    )


Question = Callable[[Any, peers.GridWorld], tuple[Callable[[], Any], Callable[[], Any]]]


def asking(question: Question, peer: str, bench: Bench, case: Case) -> Contest:
    """Both sides of a question give a list, and those must be equally long."""
    scenery = Scenery(bench, case.size)
    ours, theirs = question(scenery.world(), scenery.grid())

    def check() -> None:
        require_close("answers", len(ours()), len(theirs()), 0.01 * len(theirs()))

    return Contest(python=ours, peers={peer: theirs}, check=check)


def some(grid: peers.GridWorld) -> list[int]:
    return list(np.random.default_rng(1).integers(grid.count, size=QUERIES).tolist())


def whole_scene(world: Any, grid: peers.GridWorld) -> tuple[Work, Work]:
    return lambda: world.scene().representatives, lambda: grid.describe(np.arange(grid.count))


def by_id(world: Any, grid: peers.GridWorld) -> tuple[Work, Work]:
    ids = some(grid)
    return lambda: [world.find(k + 1) for k in ids], lambda: [grid.describe([k]) for k in ids]


def by_region(world: Any, grid: peers.GridWorld) -> tuple[Work, Work]:
    centres, tree = grid.means[some(grid)], cKDTree(grid.means)
    regions = [{"centre": centre, "radius": 2.5} for centre in centres]
    return (
        lambda: [one for region in regions for one in world.scene(region=region).representatives],
        lambda: [one for at in centres for one in grid.describe(tree.query_ball_point(at, 2.5))],
    )


def by_label(world: Any, grid: peers.GridWorld) -> tuple[Work, Work]:
    labels = np.full(grid.count, "", "U8")
    for k in some(grid):
        labels[k] = "mine"
        world.label(k + 1, "mine")
    return (
        lambda: world.scene(label="mine").representatives,
        lambda: grid.describe(np.flatnonzero(labels == "mine")),
    )


def earlier(world: Any, grid: peers.GridWorld) -> tuple[Work, Work]:
    return (
        lambda: world.scene(time=1.5).representatives,
        lambda: grid.describe(np.arange(grid.count), grid.means_at(1.5)),
    )


def assessment(world: Any, grid: peers.GridWorld) -> tuple[Work, Work]:
    def theirs() -> list[Json]:
        known = grid.bestimmtheit(np.arange(grid.count))
        np.argsort(known, axis=None)[:20]
        rows = zip(known.mean(axis=1).tolist(), known.tolist(), strict=True)
        return [{"bestimmtheit": mean, "attributes": each} for mean, each in rows]

    return lambda: world.assess().representatives, theirs


def relations(distance: float, situations: bool, bench: Bench, case: Case) -> Contest:
    """The peer derives the relations after each scan of all things, as credent does."""
    scenery = Scenery(bench, case.size, scan=min(case.size, 10_000))
    config: Json = {"relations": {"near": {"geometry": "near", "distance": distance}}}
    if situations:
        config["situations"] = {"crowd": {"when": {"relation": "near", "at_least": 4}}}

    def theirs() -> int:
        grid = peers.GridWorld(case.size + 99, 2)
        for line in scenery.lines:
            pairs, chances = grid.take(peers.parse_with_json([line])).near(distance)
            crowded = (
                np.bincount(pairs.ravel(), chances.repeat(2)) >= 3.7 if situations else chances
            )
        return int(np.count_nonzero(crowded))

    def check() -> None:
        world = scenery.world(config)
        ours = len(world.situations() if situations else world.relations("near"))
        require_close("relations or situations", ours, theirs(), 0.1 * ours + 2)

    return Contest(lambda: scenery.world(config), peers={"cKDTree and Numba": theirs}, check=check)


def crowd(bench: Bench, case: Case) -> Contest:
    """All things are near each other, and are observed one at a time."""
    scenery = Scenery(bench, case.size)
    config = {"relations": {"near": {"geometry": "near", "distance": 1000}}}
    return Contest(python=lambda: scenery.world(config))


def beliefs(bench: Bench, case: Case) -> Contest:
    from credent.world import Belief

    random = np.random.default_rng(case.d)
    roots = random.normal(size=(case.size, case.d, 2 * case.d))
    seen = [(0.1 * random.normal(size=case.d), root @ root.T) for root in roots]
    given = [Belief.gaussian(*each) for each in seen]

    def ours() -> Any:
        belief = given[0]
        for each in given[1:]:
            belief = belief.fuse(each)
        return belief.mean

    def theirs() -> Any:
        belief = seen[0]
        for each in seen[1:]:
            belief = peers.kalman(*belief, *each)
        return belief[0]

    def check() -> None:
        require_close("the mean", np.abs(ours() - theirs()).max(), 0, 1e-6)

    return Contest(python=ours, peers={"NumPy": theirs}, check=check)


def state(loading: bool, bench: Bench, case: Case) -> Contest:
    import credent

    scenery = Scenery(bench, case.size)
    world, grid = scenery.world(), scenery.grid()
    ours, theirs = bench.scratch / "state.jsonl", bench.scratch / "state.pickle"
    saving = Contest(
        python=lambda: world.save(ours),
        peers={"pickle of arrays": lambda: theirs.write_bytes(pickle.dumps(grid, 5))},
        check=lambda: require_close("things", len(credent.World.load(ours)), len(world), 0),
    )
    if not loading:
        return saving
    world.save(ours)
    theirs.write_bytes(pickle.dumps(grid, 5))
    reading = {"pickle of arrays": lambda: pickle.loads(theirs.read_bytes())}
    return replace(saving, python=lambda: credent.World.load(ours), peers=reading)


def simulating(bench: Bench, case: Case) -> Contest:
    from credent.world import simulate_kitchen

    options = "--scene", "intentions", "--seconds", case.size, "-o", bench.scratch / "log.jsonl"
    return Contest(
        python=lambda: sum(1 for _ in simulate_kitchen("intentions", seconds=case.size)),
        command=("world", "simulate", *options),
    )


def serving(batch: int, bench: Bench, case: Case) -> Contest:
    """Posts in batches or, without any, asks for the scene. The servers end with the contest."""
    from credent.service import Client

    lines = Scenery(bench, case.size).lines
    step = batch or len(lines)
    bodies = ["\n".join(lines[i : i + step]).encode() for i in range(0, len(lines), step)]
    running = ExitStack()
    folder = Path(running.enter_context(tempfile.TemporaryDirectory(dir=bench.scratch)))
    call = f"from world_peers import serve; serve({str(folder / 'peer.db')!r}, {case.size + 99})"
    script, home = (sys.executable, "-c", call), Path(peers.__file__).parent
    peer = running.enter_context(subprocess.Popen(script, cwd=home, stdout=subprocess.PIPE))
    running.callback(peer.kill)
    assert peer.stdout
    ports = (
        running.enter_context(server(bench, folder / "world.db")),
        json.loads(peer.stdout.readline())["port"],
    )
    ours, theirs = (Client(f"http://127.0.0.1:{port}") for port in ports)

    def post(client: Any) -> None:
        for body in bodies:
            client.observe(body)

    def check() -> None:
        with running:
            require_close("things", ours.scene()["count"], theirs.scene()["count"], case.size / 100)

    post(ours)
    post(theirs)
    work = post if batch else Client.scene
    weakref.finalize(check, running.close)
    return Contest(
        partial(work, ours), peers={"http.server and sqlite3": partial(work, theirs)}, check=check
    )


def things(name: str, make: Callable[[Bench, Case], Contest], usual: int, **more: Any) -> Feature:
    return Feature(f"world: {name}", make, 10, usual, "things", **more)


SPACES: Json = {"d": 2, "dimensions": (1, 3)}
FEATURES = [
    things("single observations", partial(replaying, 0), 2000, **SPACES),
    things("scans", partial(replaying, 25), 2000, **SPACES),
    things("observe", calls, 300, **SPACES),
    things("the whole scene", partial(asking, whole_scene, "NumPy"), 2000),
    things("by id", partial(asking, by_id, "NumPy"), 2000),
    things("by region", partial(asking, by_region, "cKDTree"), 2000),
    things("by label", partial(asking, by_label, "NumPy"), 2000),
    things("an earlier scene", partial(asking, earlier, "NumPy"), 2000),
    things("Bestimmtheit", partial(asking, assessment, "NumPy"), 2000),
    things("relations", partial(relations, 1.6, False), 700),
    things("situations", partial(relations, 1.6, True), 700),
    things("relations in a crowd", crowd, 20, order=2),
    Feature("world: fusing beliefs", beliefs, 2, 500, "beliefs", d=3, dimensions=(1, 7, 16)),
    things("saving", partial(state, False), 2000),
    things("loading", partial(state, True), 2000),
    Feature("world: simulate", simulating, 1, 30, "seconds"),
    things("service, batches of 1,000", partial(serving, 1000), 1000),
    things("service, batches of 10", partial(serving, 10), 30),
    things("service, the scene", partial(serving, 0), 1000),
]
