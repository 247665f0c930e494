import json
import pickle
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

import room
from credent import Localizer, OccupancyMap, Scan, read_scans
from helpers import assert_close


def test_finds_and_follows_the_robot() -> None:
    localizer = Localizer(room.occupancy(), particles=20_000)
    for time, pose in enumerate(room.route()):
        localizer.add_odometry(time, room.odometry_at(pose))
        estimate = localizer.update(room.scan_at(pose, time))
    assert not estimate.lost
    # Two cells.
    np.testing.assert_allclose(estimate.pose, pose, atol=0.1)
    np.testing.assert_allclose(localizer.modes().means[0], estimate.pose, atol=1e-6)
    np.testing.assert_allclose(np.median(localizer.particles(), axis=0), pose, atol=0.1)
    assert localizer.counts["scans"] == 30
    localizer.reset((2, 4, 1))
    np.testing.assert_allclose(localizer.estimate.pose, (2, 4, 1), atol=0.02)


def test_a_log_gives_the_poses_of_the_command(program: Callable[..., str], tmp_path: Path) -> None:
    log, route = tmp_path / "log.jsonl", room.route()
    with log.open("w") as file:
        for time, pose in enumerate(route):
            scan = room.scan_at(pose, time)._asdict()
            line = {key: np.asarray(scan[key]).tolist() for key in Scan._fields[:4]}
            print(json.dumps({"type": "scan", **line, "pose": room.odometry_at(pose)}), file=file)
        print('{"time": 31, "ranges": [1,', file=file)
    room.occupancy().save(tmp_path / "map.yaml")
    start = ",".join(map(str, route[0]))
    output = program("localize", tmp_path / "map.yaml", log, f"--start={start}")
    expected = np.loadtxt(output.splitlines())[:, :3]

    with pytest.warns(UserWarning, match="left out: .*log.jsonl:31"):
        whole = Localizer(tmp_path / "map.yaml", start=route[0]).run(log)
    np.testing.assert_allclose([(one.time, *one.pose[:2]) for one in whole], expected, atol=1e-6)
    localizer = Localizer(room.occupancy(), start=route[0])
    with pytest.warns(UserWarning, match="left out"):
        stepped = [localizer.update(scan, odometry) for scan, odometry in read_scans(log)]
    assert_close([one.pose for one in stepped], [one.pose for one in whole])


def test_maps_are_built_saved_and_pickled(tmp_path: Path) -> None:
    built = OccupancyMap.build(
        [(room.scan_at(pose), pose) for pose in room.route()], resolution=0.1
    )
    rows, columns = np.nonzero(built.cells == 100)
    x, y = built.origin.x + 0.1 * (columns + 0.5), built.origin.y + 0.1 * (rows + 0.5)
    walls = room.cells()[(y / room.RESOLUTION).astype(int), (x / room.RESOLUTION).astype(int)]
    assert len(walls) > 100
    assert walls.mean() > 95
    built.save(tmp_path / "map.yaml", png=True)
    for copy in (OccupancyMap.load(tmp_path / "map.yaml"), pickle.loads(pickle.dumps(built))):
        assert np.array_equal(copy.cells, built.cells)
        assert (copy.origin, copy.resolution) == (built.origin, 0.1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: OccupancyMap([[0, 255]], 0.1), "from -1 to 100"),
        (lambda m: OccupancyMap([[0, 0.5]], 0.1), "whole numbers"),
        (lambda m: OccupancyMap([[0]], 0), "resolution"),
        (lambda m: OccupancyMap.build([(Scan([1], 0, 1), None)]), "pose"),
        (lambda m: Localizer(m, start=(99, 0, 0)), "outside"),
        (lambda m: Localizer(m, start=(1, 1)), "start must be x, y and heading"),
        (lambda m: Localizer(m, beams=0), "beams"),
        (lambda m: Localizer(m).update([1, 2]), "Scan is needed"),  # type: ignore[arg-type]
        (lambda m: Localizer(m).update(Scan([1, 2])), "needs its angle_increment"),
        (lambda m: Localizer(m).update(Scan([1, 2], angles=[0])), "angles"),
        (lambda m: Localizer(m).reset((1, 1, 0), np.eye(2)), "3 x 3"),
    ],
)
def test_bad_input_raises(call: Callable[[OccupancyMap], object], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        call(room.occupancy())


def test_walls_as_true_or_as_one() -> None:
    walls = np.eye(3, dtype=bool)
    assert_close(OccupancyMap(walls, 0.1).cells, 100 * np.eye(3))
    with pytest.warns(UserWarning, match="an occupied one is 100"):
        OccupancyMap(walls.astype(int), 0.1)
