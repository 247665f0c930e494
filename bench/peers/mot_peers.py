"""`python mot_peers.py NAME DETECTIONS TRACKS` does what `credent track` does, with ioutrack."""

import sys
import time

import ioutrack
import numpy as np

TRACKERS = {"SORT": ioutrack.Sort, "ByteTrack": ioutrack.ByteTrack}


def main(name: str, source: str, target: str) -> None:
    """Prints the seconds that the tracker's own calls took."""
    rows = np.loadtxt(source, delimiter=",", dtype=np.float32)
    boxes = np.column_stack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6], rows[:, 6]])
    frames = np.arange(1, rows[-1, 0] + 1)
    scans = np.split(boxes, np.searchsorted(rows[:, 0], frames[1:]))
    tracker = TRACKERS[name](max_age=30)
    start = time.perf_counter()
    found = [tracker.update(scan) for scan in scans]
    print(time.perf_counter() - start)
    tracks = np.concatenate(found)
    numbers = np.repeat(frames, [len(one) for one in found])
    result = [numbers, tracks[:, 4], tracks[:, :2], tracks[:, 2:4] - tracks[:, :2]]
    np.savetxt(target, np.column_stack(result), "%d,%d,%.2f,%.2f,%.2f,%.2f,1,-1,-1,-1")


if __name__ == "__main__":
    main(*sys.argv[1:])
