"""Writes synthetic laser logs of a flat: survey.jsonl with true poses, run.jsonl with odometry."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# A point is the complex number x + yj, in metres.
Points = NDArray[np.complex128]

OUTLINES = [
    [0, 14, 14 + 6j, 10 + 6j, 10 + 9j, 9j, 0],
    [3 + 3j, 8 + 3j, 8 + 4j, 6 + 4j, 6 + 6j, 3 + 6j, 3 + 3j],
    [11, 11 + 1j, 14 + 1j],
    [4 + 9j, 4 + 8.3j, 5 + 8.3j, 5 + 9j],
]
STARTS, ENDS = np.array([wall for outline in OUTLINES for wall in pairwise(outline)]).T
ANGLES = np.linspace(-2, 2, 181)
random = np.random.default_rng(0)


def route(corners: list[complex]) -> Points:
    """Steps of about 10 cm, which round the corners."""
    legs = [np.linspace(a, b, round(10 * abs(b - a)), endpoint=False) for a, b in pairwise(corners)]
    return np.convolve(np.concatenate(legs), np.ones(15) / 15, "valid")


def ranges(place: complex, heading: float) -> list[float]:
    """Turns the walls so that each beam runs along the x axis, and takes the first crossing."""
    turn = np.exp(-1j * (heading + ANGLES))[:, np.newaxis]
    a, b = (STARTS - place) * turn, (ENDS - place) * turn
    crossing = (a.real * b.imag - b.real * a.imag) / (b.imag - a.imag + 1e-12)
    nearest = np.where((a.imag * b.imag <= 0) & (crossing > 0), crossing, np.inf).min(axis=1)
    return [round(one, 3) for one in random.normal(nearest, 0.01)]


def write_log(name: str, places: Points, odometry: Points) -> None:
    headings, reported = np.angle(np.gradient(places)), np.angle(np.gradient(odometry))
    laser = {"type": "scan", "angle_min": ANGLES[0], "angle_increment": ANGLES[1] - ANGLES[0]}
    with Path(name).open("w") as log:
        for k, place in enumerate(places):
            pose = [odometry[k].real, odometry[k].imag, reported[k]]
            scan = {"time": k / 5, "pose": pose, "ranges": ranges(place, headings[k])}
            print(json.dumps(laser | scan), file=log)


survey = route(
    [1.5 + 1.5j, 9 + 1.5j, 12.5 + 3.5j, 9 + 5j, 8.5 + 7.5j, 1.5 + 7.5j, 1.5 + 1j, 5 + 1j]
)
write_log("survey.jsonl", survey, survey)

run = route([13 + 4.5j, 10 + 2j, 1.5 + 2j, 1.5 + 7j, 7.5 + 7j, 8 + 5j])
# The wheels count 3% too far, and drift by half a degree a metre.
steps = np.diff(run, prepend=2 * run[0] - run[1])
write_log("run.jsonl", run, np.cumsum(1.03 * steps * np.exp(0.001j * np.arange(len(run)))))
print(f"The run ends at x = {run[-1].real:.2f}, y = {run[-1].imag:.2f}.")
