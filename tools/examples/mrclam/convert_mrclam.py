"""Turns a folder of the UTIAS MRCLAM data set into tables for `credent filter`.

Writes landmarks.csv, copies of the system files and one table for each robot, in which odometry,
sightings and the true pose at every tenth of a second stand in the order of time. Prints the
command that filters each table from the robot's starting pose.
"""

import argparse
import bisect
import csv
import math
import shutil
from pathlib import Path

COLUMNS = ("t", "v", "w", "barcode", "range", "bearing", "x", "y", "heading")


def read(path: Path) -> list[list[str]]:
    """The cells stay text, so that the time stamps keep their digits."""
    lines = path.read_text().splitlines()
    return [line.split() for line in lines if line.strip() and not line.startswith("#")]


def true_poses(path: Path, start: float, end: float) -> list[dict[str, str]]:
    track = [[float(cell) for cell in line] for line in read(path)]
    times = [pose[0] for pose in track]
    poses = []
    for tenth in range(int(10 * (min(end, times[-1]) - start)) + 1):
        time = round(start + tenth / 10, 3)
        after = min(max(bisect.bisect_right(times, time), 1), len(times) - 1)
        (t0, x0, y0, heading0), (t1, x1, y1, heading1) = track[after - 1 : after + 1]
        share = (time - t0) / (t1 - t0)
        turn = math.remainder(heading1 - heading0, math.tau)
        poses.append(
            {
                "t": f"{time:.3f}",
                "x": f"{x0 + share * (x1 - x0):.4f}",
                "y": f"{y0 + share * (y1 - y0):.4f}",
                "heading": f"{math.remainder(heading0 + share * turn, math.tau):.4f}",
            }
        )
    return poses


def convert_robot(raw: Path, robot: str, folder: Path) -> None:
    def named(kind: str, *names: str) -> list[dict[str, str]]:
        return [dict(zip(names, line, strict=True)) for line in read(raw / f"{robot}_{kind}.dat")]

    odometry = named("Odometry", "t", "v", "w")
    # The file's heading says "Subject #", but the column holds the barcode.
    sightings = named("Measurement", "t", "barcode", "range", "bearing")
    start, end = float(odometry[0]["t"]), float(odometry[-1]["t"])
    poses = true_poses(raw / f"{robot}_Groundtruth.dat", start, end)
    rows = [row for row in odometry + sightings + poses if float(row["t"]) >= start]
    table = folder / f"{robot.lower()}.csv"
    with table.open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(sorted(rows, key=lambda row: float(row["t"])))
    pose = "x0={x},y0={y},heading0={heading}".format_map(poses[0])
    print(f"credent filter {folder / 'system.yaml'} {table} --method ekf --set {pose}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raw", type=Path, help="such as MRCLAM_Dataset7")
    parser.add_argument("folder", type=Path, help="where the files go")
    arguments = parser.parse_args()
    raw, folder = arguments.raw, arguments.folder
    if not (raw / "Barcodes.dat").exists():
        parser.error(f"{raw} has no Barcodes.dat")
    folder.mkdir(parents=True, exist_ok=True)
    for system in Path(__file__).parent.glob("*.yaml"):
        shutil.copy(system, folder)
    barcodes = {line[0]: line[1] for line in read(raw / "Barcodes.dat")}
    posts = read(raw / "Landmark_Groundtruth.dat")
    lines = [f"{barcodes[subject]},{x},{y}\n" for subject, x, y, *_ in posts]
    (folder / "landmarks.csv").write_text("barcode,x,y\n" + "".join(lines))
    for odometry in sorted(raw.glob("Robot*_Odometry.dat")):
        convert_robot(raw, odometry.name.split("_")[0], folder)


if __name__ == "__main__":
    main()
