"""`python mot_peers.py NAME DETECTIONS TRACKS` does what `credent track` does, with ioutrack."""

import sys
import time
from typing import Any

import ioutrack
import numpy as np
from numpy.typing import NDArray

TRACKERS = {"SORT": ioutrack.Sort, "ByteTrack": ioutrack.ByteTrack}


def corner_scans(rows: NDArray[Any]) -> list[NDArray[np.float32]]:
    """MOTChallenge's rows as ioutrack takes them."""
    boxes = np.column_stack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6], rows[:, 6]])
    starts = np.searchsorted(rows[:, 0], np.arange(2, rows[-1, 0] + 1))
    return np.split(boxes.astype(np.float32), starts)


def follow(name: str, scans: list[NDArray[np.float32]]) -> list[NDArray[np.float32]]:
    tracker = TRACKERS[name](max_age=30)
    return [tracker.update(scan) for scan in scans]


def main(name: str, source: str, target: str) -> float:
    """Returns the seconds that the tracker's own calls took."""
    scans = corner_scans(np.loadtxt(source, delimiter=",", dtype=np.float32))
    start = time.perf_counter()
    found = follow(name, scans)
    seconds = time.perf_counter() - start
    tracks = np.concatenate(found)
    numbers = np.repeat(np.arange(len(found)) + 1, [len(one) for one in found])
    result: list[NDArray[Any]] = [
        numbers,
        tracks[:, 4],
        tracks[:, :2],
        tracks[:, 2:4] - tracks[:, :2],
    ]
    np.savetxt(target, np.column_stack(result), "%d,%d,%.2f,%.2f,%.2f,%.2f,1,-1,-1,-1")
    return seconds


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
