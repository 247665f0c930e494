"""Turns the Indoor UWB data of the Labyrinth Dataset into tables for `credent fit` and `filter`.

Writes anchors.csv and copies of the system files; errors.csv, the range errors of the first half;
first.csv, that half as a stream; and run.csv, the whole stream with the true positions of its
second half only, so that the filter is scored where nothing was learned.
"""

import argparse
import csv
import math
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

COLUMNS = ("t", "speed", "turn", "anchor", "range", "x", "y")


def read(path: Path, kind: str) -> list[list[str]]:
    lines = [line.split() for line in path.read_text().splitlines()]
    return [cells[1:] for cells in lines if cells[:1] == [kind]]


def write(path: Path, names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([names, *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raw", type=Path, help="the folder of Indoor_UWB_Input.txt")
    parser.add_argument("folder", type=Path, help="where the files go")
    arguments = parser.parse_args()
    inputs, folder = arguments.raw / "Indoor_UWB_Input.txt", arguments.folder
    if not inputs.exists():
        parser.error(f"{arguments.raw} has no {inputs.name}")
    ranges, odometry = read(inputs, "range2"), read(inputs, "odom2diff")
    truth = read(arguments.raw / "Indoor_UWB_GT.txt", "point2")

    anchors: dict[str, tuple[str, ...]] = {}
    rows, errors = [], []
    for reading, wheels, point in zip(ranges, odometry, truth, strict=True):
        time, measured, _, anchor_x, anchor_y, anchor, _ = reading
        x, y = point[1:3]
        # By the true track, the left wheel comes first and the distance is half the axle's.
        left, right, _, half_axle = map(float, wheels[1:5])
        turn = (right - left) / (2 * half_axle)
        anchors[anchor] = (anchor, anchor_x, anchor_y)
        rows.append((time, (left + right) / 2, turn, anchor, measured, x, y))
        distance = math.hypot(float(x) - float(anchor_x), float(y) - float(anchor_y))
        errors.append((distance, float(measured) - distance))

    folder.mkdir(parents=True, exist_ok=True)
    for system in Path(__file__).parent.glob("*.yaml"):
        shutil.copy(system, folder)
    half = len(rows) // 2
    write(folder / "anchors.csv", ("anchor", "x", "y"), anchors.values())
    write(folder / "errors.csv", ("distance", "error"), errors[:half])
    write(folder / "first.csv", COLUMNS, rows[:half])
    write(folder / "run.csv", COLUMNS, [(*row[:-2], "", "") for row in rows[:half]] + rows[half:])


if __name__ == "__main__":
    main()
