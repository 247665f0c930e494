"""Laser logs, maps and the localiser."""

import math
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import Image
from scipy.ndimage import distance_transform_edt

import localizer
import localizer_numba
import maps
from harness import Bench, Json, require_close
from sweep.feature import Case, Contest, Feature
from tables import Array

BEAMS = 270
SCANS = 20


def wandering_log(bench: Bench, count: int) -> tuple[Path, Array]:
    """A CARMEN log, and its rows of ranges and a pose."""
    random = np.random.default_rng(5301)
    poses = 15 * np.sin(np.cumsum(random.normal(0, 0.01, (count, 3)), axis=0))
    ranges = 6 + 5 * np.sin(np.cumsum(random.normal(0, 0.1, (count, BEAMS)), axis=1))
    rows, path = np.hstack([ranges.round(2), poses.round(5)]), bench.scratch / "laser.log"
    cells = ["FLASER", str(BEAMS), *["%.2f"] * BEAMS, *["%.5f"] * 3, "0 0 0 %.3f robot 0"]
    np.savetxt(path, np.column_stack([rows, np.arange(count) / 10]), " ".join(cells))
    return path, rows


def read_log(bench: Bench, case: Case) -> Contest:
    import credent

    path, rows = wandering_log(bench, case.size)
    ours = partial(credent.read_scans, path)
    readers = {"NumPy": maps.read_with_numpy, "pandas": maps.read_with_pandas}
    return Contest(
        ours,
        peers={name: partial(read, path) for name, read in readers.items()},
        check=lambda: np.testing.assert_allclose(
            np.array(ours()[-1][0].ranges), rows[-1, :-3], 1e-6
        ),
    )


def build_map(bench: Bench, case: Case) -> Contest:
    import credent

    path, rows = wandering_log(bench, case.size)
    scans = credent.read_scans(path)
    angles = scans[0][0].angle_min + np.arange(BEAMS) * scans[0][0].angle_increment
    ours = partial(credent.OccupancyMap.build, scans)
    theirs = partial(maps.occupied_cells, rows, angles)

    def check() -> None:
        require_close("occupied cells", (ours().cells == 100).sum(), theirs(), 10 + theirs() / 100)

    return Contest(
        ours,
        ("map", path, "-o", bench.scratch / "map.yaml"),
        peers={"Numba": theirs},
        file_peers={
            "NumPy, Numba": lambda: maps.occupied_cells(maps.read_with_numpy(path), angles)
        },
        check=check,
    )


def rooms(cells: int) -> Any:
    side, random = math.isqrt(cells), np.random.default_rng(5302)
    grid = np.zeros((side, side), np.int8)
    grid[: side // 5] = -1
    grid[random.integers(side, size=1 + side // 70)] = 100
    grid[:, random.integers(side, size=1 + side // 70)] = 100
    return grid


def load_map(bench: Bench, case: Case) -> Contest:
    import credent

    path = bench.scratch / "rooms.yaml"
    credent.OccupancyMap(rooms(case.size), 0.05).save(path)

    def theirs() -> Any:
        keys = yaml.load(path.read_text(), yaml.CSafeLoader)
        dark = 1 - np.arange(256) / 255
        known = np.where(dark < keys["free_thresh"], 0, 255)
        table = np.where(dark > keys["occupied_thresh"], 100, known).tolist()
        return np.asarray(Image.open(path.parent / keys["image"]).point(table)).view(np.int8)[::-1]

    ours = partial(credent.OccupancyMap.load, path)
    return Contest(
        ours,
        peers={"Pillow": theirs},
        check=lambda: np.testing.assert_array_equal(ours().cells, theirs()),
    )


def start(_: Bench, case: Case) -> Contest:
    """The peer makes one likelihood field; credent also those of its search."""
    import credent

    grid = rooms(case.size)

    def theirs() -> Any:
        distances = distance_transform_edt(grid != 100).astype(np.float32)
        return np.log1p(9 * np.exp(-(np.minimum(distances, 20) ** 2) / 8)), np.flatnonzero(
            grid == 0
        )

    ours = partial(credent.Localizer, credent.OccupancyMap(grid, 0.05), particles=2000)
    return Contest(ours, peers={"SciPy": theirs})


@cache
def drive_of(bench: Bench) -> tuple[Json, Json]:
    drive = bench.run("scenario", "localize-drive", localizer.place_of(bench), SCANS)
    return drive, localizer.peers_problem(drive)


def follow(rays: bool, bench: Bench, case: Case) -> Contest:
    """Each call starts again from the first scan."""
    import credent

    drive, problem = drive_of(bench)
    side = drive["resolution"]
    robot = credent.Localizer(
        credent.OccupancyMap(np.reshape(drive["cells"], (-1, drive["width"])), side),
        particles=case.size,
        fixed_count=True,
        search=False,
        hold=False,
        drive="omnidirectional",
        beam_model="ray-cast" if rays else "field",
    )
    scans, place, heading = [], 0j, 0.0
    for one in drive["steps"]:
        place += complex(*one["step"][:2]) * np.exp(1j * heading)
        heading += one["step"][2]
        scan = credent.Scan(np.array(one["ranges"], np.float32), angles=np.array(one["angles"]))
        scans.append((scan, np.array([place.real, place.imag, heading])))

    def ours() -> Any:
        robot.add_odometry(0, scans[0][1])
        robot.reset(drive["start"])
        return [robot.update(*each) for each in scans][-1].pose

    theirs: Callable[[], Any] = localizer_numba.follower(problem, case.size, rays)

    def check() -> None:
        gap = math.dist(ours()[:2], side * theirs()[:2])
        require_close("distance between the poses", gap, 0, 0.1 + 2 / math.sqrt(case.size))

    return Contest(ours, peers={"Numba": theirs}, check=check)


FEATURES = [
    Feature("read a laser log", read_log, 3, 1500, "scans"),
    Feature("build a map", build_map, 3, 600, "scans"),
    Feature("load a map", load_map, 2500, 2_000_000, "cells"),
    Feature("start the localiser", start, 2500, 400_000, "cells"),
    Feature("localise", partial(follow, False), 200, 3000, "particles"),
    Feature("localise by casting rays", partial(follow, True), 50, 500, "particles"),
]
