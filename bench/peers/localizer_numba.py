"""Monte Carlo localisation in Numba, on the problem of localizer.py: float32, fast maths, and
loops that LLVM can vectorise."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from harness import Json
from particle_numba import Array, F, compiled, find_ancestors


@compiled
def drive(poses: Array, step: Array, random: Any) -> None:
    x, y, heading = poses[0], poses[1], poses[2]
    for i in range(len(x)):
        dx = step[0] + step[3] * F(random.standard_normal())
        dy = step[1] + step[3] * F(random.standard_normal())
        sine, cosine = math.sin(heading[i]), math.cos(heading[i])
        x[i] += cosine * dx - sine * dy
        y[i] += sine * dx + cosine * dy
        heading[i] += step[2] + step[4] * F(random.standard_normal())


@compiled
def weigh(poses: Array, field: Array, ahead: Array, left: Array, logs: Array) -> None:
    last_row, last_column = F(field.shape[0] - 1), F(field.shape[1] - 1)
    width, cells = np.uint32(field.shape[1]), field.ravel()
    places = np.empty(len(ahead), np.uint32)
    for i in range(len(logs)):
        x, y = poses[0, i], poses[1, i]
        sine, cosine = math.sin(poses[2, i]), math.cos(poses[2, i])
        for b in range(len(ahead)):
            column = min(max(x + cosine * ahead[b] - sine * left[b], F(0)), last_column)
            row = min(max(y + sine * ahead[b] + cosine * left[b], F(0)), last_row)
            places[b] = np.int32(row) * width + np.int32(column)
        total = F(0)
        for b in range(len(ahead)):
            total += cells[places[b]]
        logs[i] = total


@compiled
def weigh_rays(poses: Array, clearances: Array, ahead: Array, left: Array, logs: Array) -> None:
    """Rays leap by the distance to the nearest obstacle, as in the range_libc library. Those of
    one pose step in turn, so that their look-ups overlap."""
    last_row, last_column = F(clearances.shape[0] - 1), F(clearances.shape[1] - 1)
    width, cells = np.uint32(clearances.shape[1]), clearances.ravel()
    ranges = np.hypot(ahead, left)
    table = (0.3 * np.log(9 * np.exp(-((np.arange(81) / 4) ** 2) / 8) + 1)).astype(F)
    gone, along, up = np.empty_like(ahead), np.empty_like(ahead), np.empty_like(ahead)
    walking = np.empty(len(ahead), np.uint32)
    for i in range(len(logs)):
        x, y = poses[0, i], poses[1, i]
        sine, cosine = math.sin(poses[2, i]), math.cos(poses[2, i])
        for b in range(len(ahead)):
            along[b] = (cosine * ahead[b] - sine * left[b]) / ranges[b]
            up[b] = (sine * ahead[b] + cosine * left[b]) / ranges[b]
            gone[b], walking[b] = 0, b
        count = len(ahead)
        while count > 0:
            kept = 0
            for k in range(count):
                ray = walking[k]
                column = min(max(x + along[ray] * gone[ray], F(0)), last_column)
                row = min(max(y + up[ray] * gone[ray], F(0)), last_row)
                step = cells[np.uint32(np.int32(row) * width + np.int32(column))]
                gone[ray] += F(step)
                walking[np.uint32(kept)] = ray
                kept += (step > 0) & (gone[ray] < ranges[ray] + F(10))
            count = kept
        total = F(0)
        for b in range(len(ahead)):
            total += table[np.uint32(F(4) * min(abs(gone[b] - ranges[b]), F(20)))]
        logs[i] = total


@compiled
def estimate_and_resample(
    poses: Array, weights: Array, shift: float, ancestors: Array, copies: Array, moments: Array
) -> None:
    count, peak, total = len(weights), weights.max(), 0.0
    for i in range(count):
        weights[i] = math.exp(max(weights[i] - peak, F(-60)))
        total += weights[i]
    find_ancestors(weights, count / total, shift, ancestors)
    for j in range(3):
        own, new = poses[j], copies[j]
        for k in range(j + 2):
            other, moment = poses[max(k - 1, 0)], 0.0
            for i in range(count):
                moment += weights[i] * own[i] * (other[i] if k else F(1))
            moments[j, k] = moment / total
        for i in range(count):
            new[i] = own[ancestors[i]]


class Cloud:
    def __init__(self, problem: Json, count: int, rays: bool = False) -> None:
        self.problem, self.count = problem, count
        self.random = np.random.Generator(np.random.SFC64(0))
        cells = np.array(problem["clearances"], np.uint8) if rays else np.array(problem["field"], F)
        self.cells = cells.reshape(-1, problem["width"])
        self.weigh = weigh_rays if rays else weigh
        self.steps, self.ahead, self.left = (
            np.array(problem[key], F) for key in ("steps", "ahead", "left")
        )
        self.copies, self.moments = np.empty((3, count), F), np.zeros((3, 4))
        self.weights, self.ancestors = np.empty(count, F), np.empty(count + 1, np.uint32)
        self.restart()

    def restart(self) -> None:
        start, deviations = self.problem["start"], self.problem["start_deviations"]
        self.poses = np.ascontiguousarray(
            self.random.normal(start, deviations, (self.count, 3)).T, F
        )

    def update(self, n: int) -> None:
        drive(self.poses, self.steps[n], self.random)
        self.weigh(self.poses, self.cells, self.ahead[n], self.left[n], self.weights)
        estimate_and_resample(
            self.poses,
            self.weights,
            self.random.random(),
            self.ancestors,
            self.copies,
            self.moments,
        )
        self.poses, self.copies = self.copies, self.poses


def follower(problem: Json, count: int, rays: bool) -> Callable[[], Array]:
    """It takes in all scans, and gives the last pose."""
    own = Cloud(problem, count, rays)

    def follow() -> Array:
        own.restart()
        for n in range(len(own.steps)):
            own.update(n)
        return own.moments[:, 0]

    return follow


def run(problem: Json, count: int) -> Json:
    """As plain_localizer.cpp."""
    own, free = Cloud(problem, count), np.array(problem["free"])
    result: Json = {"converged": [], "spread": []}
    for cloud in ("converged", "spread"):
        for n in range(len(own.steps)):
            if cloud == "spread":
                poses, random = own.poses, own.random
                poses[1], poses[0] = np.divmod(random.choice(free, count), problem["width"])
                poses[:2] += random.random((2, count))
                poses[2] = random.uniform(-math.pi, math.pi, count)
            begin = time.perf_counter()
            own.update(n)
            result[cloud].append(time.perf_counter() - begin)
        result.setdefault("moments", own.moments[:, 0].tolist())
    return result
