"""The tracker beside Stone Soup's JPDA, its growth with the crowd, and the use of attributes."""

import math
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from stonesoup.dataassociator.probability import JPDAwithLBP
from stonesoup.dataassociator.tree import DetectionKDTreeGNN2D, DetectionKDTreeMixIn
from stonesoup.deleter.error import CovarianceBasedDeleter
from stonesoup.deleter.time import UpdateTimeStepsDeleter
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.hypothesiser.probability import PDAHypothesiser
from stonesoup.initiator.simple import MultiMeasurementInitiator
from stonesoup.measures import Mahalanobis
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.models.transition.linear import (
    CombinedLinearGaussianTransitionModel,
    ConstantVelocity,
)
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.types.detection import Detection
from stonesoup.types.state import GaussianState
from stonesoup.types.track import Track
from stonesoup.updater.kalman import KalmanUpdater
from stonesoup.updater.probability import PDAUpdater

from harness import Bench, Json
from report import Row, speedup

CUTOFF = 10.0
#: The tree passes what lies within this many of the largest variances, which covers the gate.
TREE_REACH = 3.72
START = datetime(2020, 1, 1, tzinfo=UTC)
Places = list[list[float]]


class TreeJpda(DetectionKDTreeMixIn, JPDAwithLBP):  # type: ignore[misc]
    """Belief propagation behind a k-d tree. Plain JPDA would list 2^50 events or more."""


def gospa(truth: Places, estimates: Places) -> float:
    """Of order 2."""
    costs = np.minimum(cdist(truth, np.reshape(estimates, (-1, 2))), CUTOFF) ** 2
    unmatched = abs(len(truth) - len(estimates))
    return math.sqrt(costs[linear_sum_assignment(costs)].sum() + unmatched * CUTOFF**2 / 2)


def mean_gospa(crowd: Json, estimates: list[Places]) -> float:
    return float(np.mean([gospa(*scan) for scan in zip(crowd["truth"], estimates, strict=True)]))


class StoneSoup:
    """Is told the clutter density in any case."""

    def __init__(self, crowd: Json, known: bool) -> None:
        axis = ConstantVelocity(crowd["acceleration"] ** 2)
        predictor = KalmanPredictor(CombinedLinearGaussianTransitionModel([axis, axis]))
        self.sensor = LinearGaussian(4, (0, 2), np.eye(2))
        self.updater = PDAUpdater(self.sensor)
        plain = KalmanUpdater(self.sensor)
        tree = {
            "predictor": predictor,
            "updater": plain,
            "max_distance_covariance_multiplier": TREE_REACH,
        }
        weigher = PDAHypothesiser(
            predictor, plain, crowd["clutter_density"], crowd["detection_probability"], 0.999
        )
        self.associator = TreeJpda(hypothesiser=weigher, **tree)
        self.known = known
        self.tracks: set[Any] = {
            Track([GaussianState([x, vx, y, vy], np.eye(4), START)])
            for x, y, vx, vy in (crowd["start"] if known else [])
        }
        self.deleter = CovarianceBasedDeleter(12)
        nearest = DistanceHypothesiser(predictor, plain, Mahalanobis(), missed_distance=3)
        self.initiator = MultiMeasurementInitiator(
            prior_state=GaussianState([0] * 4, np.diag([0, crowd["speed"] ** 2] * 2)),
            measurement_model=self.sensor,
            deleter=UpdateTimeStepsDeleter(2),
            data_associator=DetectionKDTreeGNN2D(hypothesiser=nearest, **tree),
            updater=plain,
            min_points=4,
        )

    def step(self, now: datetime, detections: set[Any]) -> None:
        free = set(detections)
        associations = self.associator.associate(self.tracks, free, now) if self.tracks else {}
        for track, hypotheses in associations.items():
            track.append(self.updater.update(hypotheses))
            free -= {hypothesis.measurement for hypothesis in hypotheses}
        if not self.known:
            self.tracks -= self.deleter.delete_tracks(self.tracks)
            self.tracks |= self.initiator.initiate(free, now)

    def follow(self, scans: list[Places]) -> tuple[float, list[Places]]:
        """The median time of a step, without building its input, and the estimates."""
        seconds, estimates = [], []
        for number, places in enumerate(scans, 1):
            now = START + timedelta(seconds=number)
            detections = {Detection(place, now, self.sensor) for place in places}
            start = time.perf_counter()
            self.step(now, detections)
            seconds.append(time.perf_counter() - start)
            estimates.append([track.state_vector[[0, 2], 0].tolist() for track in self.tracks])
        return float(np.median(seconds)), estimates


def beside_stone_soup(bench: Bench) -> Iterator[Row]:
    size = (50, bench.size(100, 8), 1)
    crowd = bench.run("scenario", "tracker-crowd", *size)
    for start in ("known", "unknown"):
        work = f"50 targets, 100 false, {start} start"
        ours = bench.run("scenario", "tracker", *size, "jipda", start, bench.device)
        seconds, estimates = StoneSoup(crowd, start == "known").follow(crowd["detections"])
        yield speedup(f"{work}, a scan", ours["seconds"], {"Stone Soup": seconds}, 100)
        own, peer = (round(mean_gospa(crowd, found), 3) for found in (ours["estimates"], estimates))
        # From a known start both are the same filter, except that credent enumerates small loops.
        target, limit = ("equal to 0.5%", 1.005 * peer) if start == "known" else ("<= peer", peer)
        yield Row(f"{work}, GOSPA", own, "", "Stone Soup", peer, None, target, own <= limit)
    for method in ("gnn", "pda", "ipda", "mht"):
        ours = bench.run("scenario", "tracker", *size, method, "unknown", bench.device)
        note = f"GOSPA {mean_gospa(crowd, ours['estimates']):.3f}"
        yield Row(f"the same by {method}, a scan", ours["seconds"], "s", note=note)


def growth(bench: Bench) -> Iterator[Row]:
    for targets in (5, 500, bench.size(20_000, 1000)):
        ours = bench.run("scenario", "tracker", targets, 20, 1, "jipda", "unknown", bench.device)
        note = f"{ours['examined_pairs']} pairs examined"
        yield Row(f"{targets} targets, a scan", ours["seconds"], "s", note=note)


def crossings(bench: Bench) -> Iterator[Row]:
    meetings = bench.size(500, 20)
    for method in ("gnn", "jipda", "mht"):
        found = bench.run("scenario", "tracker-switches", method, meetings)
        yield Row(
            f"{meetings} meetings by {method}, switches with colour",
            found["colour"],
            peer="without",
            peer_value=found["none"],
            target="<= 10%",
            met=found["colour"] <= found["none"] / 10,
            note=f"with size {found['size']}, with class {found['class']}",
        )


def run(bench: Bench) -> Iterator[Row]:
    yield from beside_stone_soup(bench)
    yield from growth(bench)
    yield from crossings(bench)
