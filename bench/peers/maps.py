"""Reading a laser log beside pandas and Python's json, and building a map beside Numba."""

import bz2
import gzip
import io
import json
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numba
import numpy as np
import pandas
from numpy.typing import NDArray

from harness import Bench, best_seconds, require_close
from report import Row, skipped, speedup

Floats = NDArray[np.float64]

SIDE = 0.05
MAX_RANGE = 30


def front_scans(text: bytes) -> Floats:
    """The ranges of each FLASER line, and then its pose."""
    lines = [line for line in text.splitlines() if line.startswith(b"FLASER")]
    columns = range(2, int(lines[0].split()[1]) + 5)
    return np.loadtxt(io.BytesIO(b"\n".join(lines)), usecols=columns)


def read_with_numpy(path: Path) -> Floats:
    return front_scans(path.read_bytes())


def read_with_pandas(path: Path) -> pandas.DataFrame:
    lines = [line for line in path.read_bytes().splitlines() if line.startswith(b"FLASER")]
    return pandas.read_csv(io.BytesIO(b"\n".join(lines)), sep=" ", header=None, na_filter=False)


def read_json(path: Path) -> list[object]:
    return [json.loads(line) for line in path.read_text().splitlines()]


@numba.njit(error_model="numpy", cache=True)
def occupied_cells(scans: Floats, angles: Floats) -> int:
    """By Bresenham's line along each beam."""
    beams = len(angles)
    left = math.floor(scans[:, beams].min()) - MAX_RANGE
    bottom = math.floor(scans[:, beams + 1].min()) - MAX_RANGE
    width = int((scans[:, beams].max() + MAX_RANGE - left) / SIDE) + 1
    height = int((scans[:, beams + 1].max() + MAX_RANGE - bottom) / SIDE) + 1
    visits = np.zeros((height, width), np.int32)
    hits = np.zeros((height, width), np.int32)
    for scan in scans:
        x, y, heading = scan[beams] - left, scan[beams + 1] - bottom, scan[beams + 2]
        for beam in range(beams):
            if not 0 < scan[beam] < MAX_RANGE:
                continue
            column, row = int(x / SIDE), int(y / SIDE)
            end_column = int((x + scan[beam] * math.cos(heading + angles[beam])) / SIDE)
            end_row = int((y + scan[beam] * math.sin(heading + angles[beam])) / SIDE)
            across, up = abs(end_column - column), abs(end_row - row)
            right, north = (1 if end_column > column else -1), (1 if end_row > row else -1)
            error = across - up
            for _ in range(max(across, up) + 1):
                visits[row, column] += 1
                twice = 2 * error
                if twice > -up:
                    error, column = error - up, column + right
                if twice < across:
                    error, row = error + across, row + north
            hits[end_row, end_column] += 1
    return int((4 * hits > visits).sum())


def reading(bench: Bench, packed: Path) -> Iterator[Row]:
    plain, as_json = bench.scratch / "log.clf", bench.scratch / "log.jsonl"
    plain.write_bytes(bz2.decompress(packed.read_bytes()))
    scans = read_with_numpy(plain)
    common = {"type": "scan", "time": 0, "angle_min": -1.5, "angle_increment": 0.01}
    records = [{**common, "ranges": row[:-3], "pose": row[-3:]} for row in scans.tolist()]
    as_json.write_text("\n".join(map(json.dumps, records)))
    forms = {
        "CARMEN": (plain, {"NumPy": read_with_numpy, "pandas": read_with_pandas}),
        "JSON Lines": (as_json, {"json.loads": read_json}),
        "bzip2": (packed, {"unpacking alone": lambda path: bz2.decompress(path.read_bytes())}),
    }
    total = scans[:, :-3].sum()
    for form, (path, readers) in forms.items():
        ours = bench.run("scenario", "read-log", path)
        # credent's ranges are float32.
        require_close(f"sum of the ranges, {form}", ours["sum"], total, 1e-7 * total)
        peers = {name: best_seconds(partial(read, path)) for name, read in readers.items()}
        target = None if path == packed else 2
        yield speedup(f"read {len(scans):,} scans, {form}", ours["seconds"], peers, target)


def building(bench: Bench, path: Path) -> Row:
    scans = front_scans(gzip.decompress(path.read_bytes()))
    beams = scans.shape[1] - 3
    angles = np.arange(beams) * math.pi / (beams - beams % 2) - math.pi / 2
    build = partial(occupied_cells, scans, angles)
    ours = bench.run("scenario", "build-map", path)
    # Rounding moves a few ends across the edge of a cell.
    require_close("occupied cells", ours["occupied"], build(), 10)
    work = f"map of {ours['beams']:,} beams, {path.name.partition('-corrected')[0]}"
    return speedup(work, ours["seconds"], {"Numba": best_seconds(build)}, 2)


def run(bench: Bench) -> Iterator[Row]:
    if bench.data is None or not (folder := bench.data / "filter/carmen").exists():
        yield skipped("maps", "CREDENT_DATA has no filter/carmen")
        return
    yield from reading(bench, folder / ("mit-csail.clf.bz2" if bench.quick else "intel.clf.bz2"))
    for name in ("intel", "csail", "freiburg-079")[: bench.size(3, 1)]:
        yield building(bench, folder / f"{name}-corrected.log.gz")
