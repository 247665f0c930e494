"""Tracking points and boxes, scoring and drawing tracks, and linear assignment."""

import io
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

import mot
import mot_peers
from harness import Bench, require_close
from sweep.feature import Case, Contest, Feature, Part
from tracker_numpy import Floats, NumpyTracker

SCANS = 30
ACCELERATION = 0.15
SPEED = 1.5
CUTOFF = 6.0


def by_time(rows: Floats) -> list[Floats]:
    return np.split(rows[:, 1:], np.flatnonzero(np.diff(rows[:, 0])) + 1)


def with_times(scans: list[Floats]) -> Floats:
    times = np.repeat(np.arange(1, len(scans) + 1), [len(scan) for scan in scans])
    return np.column_stack([times, np.vstack(scans)])


def save(path: Path, rows: Floats, header: list[str] | None = None) -> Path:
    pl.DataFrame(rows, header, orient="row").write_csv(path, include_header=bool(header))
    return path


class Crowd:
    """Targets among as many false detections, about as crowded in every dimension."""

    def __init__(self, targets: int, d: int) -> None:
        random = np.random.default_rng(41)
        volume = 400.0 * 8.0 ** (d - 1)
        side = (targets * volume) ** (1 / d)
        places = random.uniform(0, side, (targets, d))
        rates = random.normal(0, SPEED, (targets, d))
        truth, self.scans = [], []
        for _ in range(SCANS):
            rates += random.normal(0, ACCELERATION, rates.shape)
            places = places + rates
            truth.append(np.column_stack([np.arange(targets), places]))
            seen = random.normal(places[random.random(targets) < 0.9])
            false = random.uniform(0, side, (targets, d))
            self.scans.append(random.permutation(np.vstack([seen, false])).round(3))
        self.d, self.clutter = d, 1 / volume
        self.truth, self.rows = with_times(truth), with_times(self.scans)
        self.model: dict[str, Any] = {"noise": 1, "acceleration": ACCELERATION, "speed": SPEED}

    def follow(self, method: str, scans: list[Floats]) -> Floats:
        tracker = NumpyTracker(
            self.d, method, self.model["acceleration"], self.model["speed"], self.clutter
        )
        return with_times([tracker.step(scan) for scan in scans])

    def gospa(self, tracks: Floats) -> float:
        import credent

        found = tracks[:, : 2 + self.d]
        return credent.score_tracks(self.truth, found, CUTOFF, format="table").gospa.distance


def points(method: Any, bench: Bench, case: Case, given: bool = True) -> Contest:
    import credent

    crowd = Crowd(case.size, case.d)
    model = {**crowd.model, "clutter_density": crowd.clutter} if given else {}
    if not given:  # The peer is told the wide model that credent comes to by default.
        crowd.model.update(acceleration=1, speed=10)
    ours = partial(credent.track, crowd.rows, format="table", method=method, **model)
    source, target = save(bench.scratch / "points.csv", crowd.rows), bench.scratch / "tracks.csv"
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in model.items()]
    command = ["track", source, "--format=table", f"--method={method}", *flags, "-o", target]
    if method == "mht":
        return Contest(ours, command)
    follow = partial(crowd.follow, "ipda" if method == "pda" else method)

    def from_file() -> None:
        save(target, follow(by_time(pl.read_csv(source, has_header=False).to_numpy())))

    def check() -> None:
        own = crowd.gospa(np.column_stack(list(ours().values())))
        peer = crowd.gospa(follow(crowd.scans))
        # They confirm and end tracks by rules that differ a little, which few targets show more.
        require_close("GOSPA", own, peer, (0.25 if given and case.size > 50 else 1) * peer)

    peers = {"NumPy": partial(follow, crowd.scans)}
    return Contest(ours, command, None, peers, {"NumPy, Polars": from_file}, check)


def live_points(_: Bench, case: Case) -> Contest:
    import credent

    crowd = Crowd(case.size, case.d)

    def ours() -> list[list[credent.Target]]:
        tracker = credent.Tracker(case.d, clutter_density=crowd.clutter, **crowd.model)
        return [tracker.step(time, scan) for time, scan in enumerate(crowd.scans)]

    def check() -> None:
        own = sum(target.existence >= 0.5 for scan in ours() for target in scan)
        require_close("rows", own, len(crowd.follow("jipda", crowd.scans)), 0.1 * own + 10)

    return Contest(ours, peers={"NumPy": partial(crowd.follow, "jipda", crowd.scans)}, check=check)


def coloured_points(_: Bench, case: Case) -> Contest:
    import credent

    rows = Crowd(case.size, 2).rows
    colours = np.random.default_rng(42).dirichlet(np.ones(case.d + 1), len(rows))
    names = ["time", "x", "y", *(f"colour_{k}" for k in range(case.d + 1))]
    table = dict(zip(names, np.hstack([rows, colours]).T, strict=True))
    return Contest(partial(credent.track, table, noise=1, acceleration=ACCELERATION, speed=SPEED))


def walkers(frames: int, people: int) -> tuple[Floats, Floats]:
    """MOTChallenge's detections and truth, of people who walk in ellipses."""
    random = np.random.default_rng(43)
    centres = random.uniform(0, 330 * math.sqrt(people), (people, 2))
    heights = random.uniform(80, 160, people)
    turns = random.uniform(0, 7, people) + np.arange(frames)[:, None] * 2 / heights
    corners = centres + np.stack([200 * np.cos(turns), 40 * np.sin(turns)], axis=2)
    sizes = np.broadcast_to(np.column_stack([0.4 * heights, heights]), corners.shape)
    numbers = np.indices((frames, people)).reshape(2, -1).T + 1
    truth = np.column_stack([numbers, corners.reshape(-1, 2), sizes.reshape(-1, 2)])
    seen = truth[random.random(len(truth)) < 0.92]
    seen[:, 1] = -1
    seen[:, 2:] += random.normal(0, 0.025 * seen[:, 5:], (len(seen), 4))
    rest = np.tile([1, -1, -1, -1], (len(truth), 1))
    scores = rest[: len(seen)] * random.uniform([0.7, 1, 1, 1], 1, (len(seen), 4))
    return np.hstack([seen, scores]).round(2), np.hstack([truth, rest]).round(2)


def boxes(bench: Bench, frames: int, people: int, live: bool = False) -> Contest:
    import credent

    rows, truth = walkers(frames, people)
    source, target = save(bench.scratch / "det.txt", rows), bench.scratch / "tracks.txt"
    scans = mot_peers.corner_scans(rows)
    own_scans = [(scan[:, 1:5].copy(), scan[:, 5].copy()) for scan in by_time(rows)]

    def frame_by_frame() -> object:
        tracker = credent.BoxTracker()
        return [tracker.step(*scan) for scan in own_scans]

    def check() -> None:
        mot_peers.main("SORT", str(source), str(target))
        own, peer = (credent.score_tracks(truth, run).mota for run in (credent.track(rows), target))
        require_close("MOTA", min(own, peer), peer, 0.05)

    names = {f"ioutrack {name}": name for name in mot_peers.TRACKERS}
    peers = {key: partial(mot_peers.follow, name, scans) for key, name in names.items()}
    if live:
        return Contest(frame_by_frame, peers=peers)
    files = {
        key: partial(mot_peers.main, name, str(source), str(target)) for key, name in names.items()
    }
    command = ["track", source, "-o", target]
    return Contest(partial(credent.track, rows), command, None, peers, files, check)


def box_scores(bench: Bench, case: Case) -> Contest:
    import credent

    rows, truth = walkers(case.size, 9)
    found = np.column_stack(list(credent.track(rows).values()))
    tracks, objects = save(bench.scratch / "tracks.txt", found), save(bench.scratch / "gt", truth)
    part = min(case.size, 300)
    few = [
        save(bench.scratch / name, table[table[:, 0] <= part])
        for name, table in (("few-tracks", found), ("few-gt", truth))
    ]
    peer = partial(mot.motmetrics_scores, *few)

    def check() -> None:
        require_close("IDF1", credent.score_tracks(few[1], few[0]).idf1, peer()["idf1"], 1e-9)

    peers = {"motmetrics": Part(peer, part / case.size)}
    command = ["track", tracks, "--score-only", "--truth", objects]
    return Contest(
        partial(credent.score_tracks, objects, tracks), command, None, peers, peers, check
    )


def gospa_by_matrix(truth: Floats, found: Floats) -> float:
    costs = np.minimum(cdist(truth, found, "sqeuclidean"), CUTOFF**2)
    return math.sqrt(costs[linear_sum_assignment(costs)].sum())


def gospa_by_tree(truth: Floats, found: Floats) -> float:
    near = cKDTree(truth).sparse_distance_matrix(cKDTree(found), CUTOFF, output_type="ndarray")
    own = np.arange(len(truth))
    costs = 1 + np.append(near["v"] ** 2, np.full(len(own), CUTOFF**2))
    pairs = (np.append(near["i"], own), np.append(near["j"], len(found) + own))
    matrix = coo_array((costs, pairs), (len(own), len(found) + len(own))).tocsr()
    return math.sqrt(matrix[min_weight_full_bipartite_matching(matrix)].sum() - len(own))


def gospa(_: Bench, case: Case) -> Contest:
    import credent

    random = np.random.default_rng(44)
    truth = random.uniform(0, 20 * case.size ** (1 / case.d), (case.size, case.d))
    found = random.permutation(random.normal(truth, 3 / math.sqrt(case.d)))
    ours = partial(credent.gospa, truth, found, CUTOFF)
    peers = {"SciPy, k-d tree": partial(gospa_by_tree, truth, found)}
    if case.size <= 2000:
        peers["SciPy, matrix"] = partial(gospa_by_matrix, truth, found)

    def check() -> None:
        require_close("GOSPA", ours().distance, gospa_by_tree(truth, found), 1e-6)

    return Contest(ours, peers=peers, check=check)


def point_scores(bench: Bench, case: Case) -> Contest:
    """The peer finds only GOSPA, and not MOTA and IDF1 too."""
    import credent

    truth = Crowd(case.size, case.d).truth
    found = truth.copy()
    found[:, 2:] += np.random.default_rng(45).normal(0, 2 / math.sqrt(case.d), truth[:, 2:].shape)
    paths = save(bench.scratch / "truth.csv", truth), save(bench.scratch / "found.csv", found)
    ours = partial(credent.score_tracks, truth, found, CUTOFF, format="table")

    def mean(one: Callable[[Floats, Floats], float], *tables: Floats) -> float:
        tables = tables or tuple(pl.read_csv(each, has_header=False).to_numpy() for each in paths)
        frames = zip(*map(by_time, tables), strict=True)
        return float(np.mean([one(first[:, 1:], second[:, 1:]) for first, second in frames]))

    ways = {"SciPy, k-d tree": gospa_by_tree}
    if case.size <= 500:
        ways["SciPy, matrix"] = gospa_by_matrix
    return Contest(
        ours,
        ["track", paths[1], "--format=table", "--score-only", "--truth", paths[0], "--cutoff=6"],
        peers={name: partial(mean, way, truth, found) for name, way in ways.items()},
        file_peers={name: partial(mean, way) for name, way in ways.items()},
        check=lambda: require_close(
            "GOSPA", ours().gospa.distance, mean(gospa_by_tree, truth, found), 1e-6
        ),
    )


def picture(bench: Bench, case: Case) -> Contest:
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure

    import credent

    rows, names = Crowd(case.size, 2).truth, ["time", "id", "x", "y"]
    source = save(bench.scratch / "paths.csv", rows, names)

    def peer() -> None:
        paths = rows.reshape(SCANS, -1, 4).transpose(1, 0, 2)
        figure = Figure()
        for axes, columns in zip(figure.subplots(3), ([0, 2], [0, 3], [2, 3]), strict=True):
            axes.add_collection(LineCollection(list(paths[:, :, columns]), array=paths[:, 0, 1]))
        figure.savefig(io.StringIO(), format="svg")

    ours = credent.Tracks(zip(names, rows.T, strict=True)).svg
    command = ["plot", source, "-o", bench.scratch / "paths.svg"]
    return Contest(ours, command, peers={"Matplotlib": peer}, file_peers={"Matplotlib": peer})


def assignment(bench: Bench, kind: str, table: Floats, peer: Callable[[], float]) -> Contest:
    np.save(path := bench.scratch / "costs.npy", table)
    ours = bench.run("scenario", "assignment", path, kind)
    return Contest(
        cpp=lambda: float(ours["seconds"]),
        peers={"SciPy": peer},
        check=lambda: require_close("the cost", ours["cost"], peer(), 1e-6),
    )


def full_assignment(bench: Bench, case: Case) -> Contest:
    """Of two clouds of points to each other, by squared distance."""
    costs = cdist(*np.random.default_rng(46).random((2, case.size, case.d)), "sqeuclidean")
    return assignment(
        bench, "matrix", costs.reshape(-1, 1), lambda: costs[linear_sum_assignment(costs)].sum()
    )


def sparse_assignment(bench: Bench, case: Case) -> Contest:
    """Each row may take its own column, or one of seven at random."""
    random, size = np.random.default_rng(47), case.size
    rows = np.repeat(np.arange(size), 8)
    columns = np.where(np.arange(8 * size) % 8, random.integers(size, size=8 * size), rows)
    matrix = coo_array((random.uniform(1, 2, 8 * size), (rows, columns))).tocsr()
    pairs = matrix.tocoo()
    table = np.column_stack([pairs.row, pairs.col, pairs.data])
    return assignment(
        bench, "pairs", table, lambda: matrix[min_weight_full_bipartite_matching(matrix)].sum()
    )


def crowd_feature(
    name: str, make: Callable[[Bench, Case], Contest], usual: int = 150, *dimensions: int
) -> Feature:
    """A detection has at most 16 coordinates."""
    unit = f"targets, {SCANS} scans"
    dimensions = dimensions or (1, 3, 7, 16)
    return Feature(name, make, 3, usual, unit, 2, dimensions, lambda d: usual // (1 + d // 4))


FEATURES = [
    crowd_feature("track, jipda", partial(points, "jipda")),
    *(
        crowd_feature(f"track, {one}", partial(points, one), 150, 7)
        for one in ("gnn", "pda", "ipda")
    ),
    crowd_feature("track, mht", partial(points, "mht"), 40, 3),
    crowd_feature("track, unknown noise", partial(points, "jipda", given=False), 60, 1),
    crowd_feature("track, with colours", coloured_points, 150, 7, 40),
    crowd_feature("Tracker.step", live_points, 150, 7),
    Feature("track boxes", lambda bench, case: boxes(bench, case.size, 9), 10, 700, "frames"),
    Feature(
        "track a crowd of boxes",
        lambda bench, case: boxes(bench, 40, case.size),
        3,
        50,
        "people",
        order=2,
    ),
    Feature(
        "BoxTracker.step", lambda bench, case: boxes(bench, case.size, 9, True), 10, 500, "frames"
    ),
    Feature("score boxes", box_scores, 10, 1000, "frames"),
    crowd_feature("score points", point_scores, 300, 1, 3, 7, 16, 40),
    Feature("gospa", gospa, 5, 2000, "points", 2),
    Feature("plot tracks", picture, 3, 100, f"tracks, {SCANS} scans"),
    Feature("assignment, full", full_assignment, 8, 200, "rows", 2, order=3),
    Feature("assignment, sparse", sparse_assignment, 8, 1000, "rows", order=2),
]
