"""Monte Carlo localisation in Numba, on the problem of localizer.py: float32, fast maths, and
loops that LLVM can vectorise."""

import math
import time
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


def run(problem: Json, count: int) -> Json:
    """As plain_localizer.cpp."""
    random = np.random.Generator(np.random.SFC64(0))
    field = np.array(problem["field"], F).reshape(-1, problem["width"])
    free = np.array(problem["free"])
    steps, ahead, left = (np.array(problem[key], F) for key in ("steps", "ahead", "left"))
    start = random.normal(problem["start"], problem["start_deviations"], (count, 3))
    poses = np.ascontiguousarray(start.T, F)
    copies, moments = np.empty_like(poses), np.zeros((3, 4))
    weights, ancestors = np.empty(count, F), np.empty(count + 1, np.uint32)
    result: Json = {"converged": [], "spread": []}
    for cloud in ("converged", "spread"):
        for n, step in enumerate(steps):
            if cloud == "spread":
                poses[1], poses[0] = np.divmod(random.choice(free, count), problem["width"])
                poses[:2] += random.random((2, count))
                poses[2] = random.uniform(-math.pi, math.pi, count)
            begin = time.perf_counter()
            drive(poses, step, random)
            weigh(poses, field, ahead[n], left[n], weights)
            estimate_and_resample(poses, weights, random.random(), ancestors, copies, moments)
            poses, copies = copies, poses
            result[cloud].append(time.perf_counter() - begin)
        result.setdefault("moments", moments[:, 0].tolist())
    return result
