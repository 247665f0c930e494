"""A whole update of the localizer with 100 beams, beside plain scalar C++ and Numba.

All three take the same stretch of the Intel log, or without the data sets a drive through a drawn
office. They resample at every scan and use the same motion and laser models.
"""

import json
import math
import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.ndimage import distance_transform_edt

import localizer_numba
from harness import Bench, Json, require_close
from particle_filter import instruction_sets
from report import Row, speedup

#: Particles, and enough scans to time them.
SIZES = ((2000, 400), (100_000, 20), (1_000_000, 7))
#: As in scenarios/localize.cpp. They also take in Numba's compilation.
UNTIMED = 2


def peers_problem(drive: Json) -> Json:
    """The drive in cells, with the likelihood field and the steps' deviations worked out."""
    side = drive["resolution"]
    cells = np.reshape(drive["cells"], (-1, drive["width"]))
    distances = distance_transform_edt(cells != 100) * side
    field = 0.3 * np.log(9 * np.exp(-0.5 * (distances / 0.1) ** 2) + 1)
    steps, angles, ranges = (
        np.array([scan[key] for scan in drive["steps"]]) for key in ("step", "angles", "ranges")
    )
    length, turn = np.hypot(steps[:, 0], steps[:, 1]), np.abs(steps[:, 2])
    deviations = [(0.02 + 0.1 * length + 0.05 * turn) / side, 0.02 + 0.05 * length + 0.2 * turn]
    units = np.array([side, side, 1])
    return {
        "width": drive["width"],
        "field": field.round(4).ravel().tolist(),
        "clearances": np.minimum(distances / side, 255).astype(int).ravel().tolist(),
        "free": np.flatnonzero(cells == 0).tolist(),
        "start": (drive["start"] / units).tolist(),
        "start_deviations": ([0.1, 0.1, 0.05] / units).tolist(),
        "steps": np.column_stack([steps / units, *deviations]).tolist(),
        "ahead": (ranges * np.cos(angles) / side).tolist(),
        "left": (ranges * np.sin(angles) / side).tolist(),
    }


def place_of(bench: Bench) -> Path | str:
    folder = bench.data / "filter" / "carmen" if bench.data else None
    return folder / "intel" if folder and folder.exists() and not bench.quick else "office"


def run(bench: Bench) -> Iterator[Row]:
    place, sets = place_of(bench), instruction_sets(bench)
    for count, scans in ((2000, 5),) if bench.quick else SIZES:
        drive = bench.run("scenario", "localize-drive", place, scans)
        problem = peers_problem(drive)
        path = bench.scratch / "problem.json"
        path.write_text(json.dumps(problem))
        peers = {
            "plain C++": bench.run("plain_localizer", path, count),
            "Numba": localizer_numba.run(problem, count),
        }
        for name in sets:
            ours = bench.run("scenario", "localize", place, scans, count, name)
            for peer, theirs in peers.items():
                place_of_peer = [drive["resolution"] * at for at in theirs["moments"][:2]]
                gap = math.dist(ours["pose"][:2], place_of_peer)
                require_close(f"distance from the pose of {peer}", 0, gap, 0.03)
            for cloud in ("converged", "spread"):
                title = f"localizer, {count:,} particles, {cloud}, {name}"
                seconds = {p: statistics.median(t[cloud][UNTIMED:]) for p, t in peers.items()}
                yield speedup(title, ours[cloud]["median"], seconds, 2 if name == sets[0] else None)
