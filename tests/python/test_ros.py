import bz2
import itertools
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

import room
from credent import Localizer, OccupancyMap, Pose, Scan, read_scans, ros

TYPES = get_typestore(Stores.ROS2_JAZZY)


def message(kind: str, *fields: Any) -> Any:
    package, name = kind.split("/")
    return TYPES.types[f"{package}/msg/{name}"](*fields)


def header(time: float, frame: str) -> Any:
    stamp = message("builtin_interfaces/Time", *divmod(round(time * 1e9), 10**9))
    return message("std_msgs/Header", stamp, frame)


def laser_scan(scan: Scan, frame: str = "base_link") -> Any:
    ranges, none = np.asarray(scan.ranges, np.float32), np.zeros(0, np.float32)
    angles = scan.angle_min, scan.angle_min + (len(ranges) - 1) * scan.angle_increment
    limits = scan.range_min, scan.range_max
    fields = *angles, scan.angle_increment, 0, 0, *limits, ranges, none
    return message("sensor_msgs/LaserScan", header(scan.time, frame), *fields)


def odometry(time: float, pose: Pose) -> Any:
    half, still = pose.heading / 2, message("geometry_msgs/Vector3", 0, 0, 0)
    turn = message("geometry_msgs/Quaternion", 0, 0, math.sin(half), math.cos(half))
    place = message("geometry_msgs/Pose", message("geometry_msgs/Point", pose.x, pose.y, 0), turn)
    twist = message("geometry_msgs/Twist", still, still)
    return message(
        "nav_msgs/Odometry",
        header(time, "odom"),
        "base_link",
        message("geometry_msgs/PoseWithCovariance", place, np.zeros(36)),
        message("geometry_msgs/TwistWithCovariance", twist, np.zeros(36)),
    )


def link(parent: str, child: str, x: float, quaternion: tuple[float, ...]) -> Any:
    shift = message("geometry_msgs/Vector3", x, 0, 0.1)
    move = message(
        "geometry_msgs/Transform", shift, message("geometry_msgs/Quaternion", *quaternion)
    )
    return message("geometry_msgs/TransformStamped", header(0, parent), child, move)


def write_bag(path: Path, messages: Iterable[tuple[str, Any]], storage: str = "MCAP") -> Path:
    with Writer(path, version=9, storage_plugin=StoragePlugin[storage]) as writer:
        connections: dict[str, Any] = {}
        for arrival, (topic, one) in enumerate(messages):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, one.__msgtype__, typestore=TYPES)
            writer.write(connections[topic], arrival, TYPES.serialize_cdr(one, one.__msgtype__))
    return path


@pytest.fixture(scope="module")
def intel(data: Path, tmp_path_factory: pytest.TempPathFactory) -> tuple[OccupancyMap, Any, Any]:
    """The map, the first minutes of the raw log, and the corrected scans."""
    log = tmp_path_factory.mktemp("intel") / "start.clf"
    with bz2.open(data / "filter/carmen/intel.clf.bz2", "rt") as whole:
        log.write_text("".join(itertools.islice(whole, 3000)))
    corrected = read_scans(data / "filter/carmen/intel-corrected.log.gz")
    return OccupancyMap.build(corrected, every=2), read_scans(log), corrected


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_localises_on_a_bag_of_the_intel_log(intel: Any, tmp_path: Path, storage: str) -> None:
    occupancy, raw, corrected = intel
    # The log's stamps step back at times. Each scan comes before the odometry of its stamp.
    stamps = np.sort([scan.time for scan, _ in raw]) + 1e-6 * np.arange(len(raw))
    messages = []
    for (scan, pose), time in zip(raw, stamps, strict=True):
        messages += [
            ("/scan", laser_scan(scan._replace(time=time))),
            ("/odom", odometry(time, pose)),
        ]
    bag = write_bag(tmp_path / "bag", messages, storage)

    estimates = list(ros.localize(occupancy, bag, start=raw[0][1]))
    np.testing.assert_allclose([one.time for one in estimates], stamps, rtol=0, atol=1e-6)
    # A corrected scan has the ranges of the raw one that it was made from.
    places = {np.asarray(scan.ranges).tobytes(): pose for scan, pose in corrected[1::2]}
    errors = [
        math.dist(estimate.pose[:2], place[:2])
        for (scan, _), estimate in zip(raw, estimates, strict=True)
        if (place := places.get(scan.ranges.tobytes()))
    ]
    assert len(errors) > 15
    # The corrected poses are themselves good to about a cell of 0.05 m.
    assert np.sqrt(np.mean(np.square(errors))) < 0.06


def room_messages(frame: str) -> list[tuple[str, Any]]:
    """The laser hangs upside down, 0.3 m ahead and facing left."""
    messages = []
    for time, pose in enumerate(room.route()):
        x, y = pose.x + 0.3 * math.cos(pose.heading), pose.y + 0.3 * math.sin(pose.heading)
        scan = room.scan_at(Pose(x, y, pose.heading + math.pi / 2), time, turn=-1)
        messages += [("/odom", odometry(time, room.odometry_at(pose)))]
        messages += [("/scan", laser_scan(scan, frame))]
    return messages


def test_the_mount_comes_from_the_static_transforms(tmp_path: Path) -> None:
    links = [link("base_link", "mast", 0.3, (0, 0, 0.5**0.5, 0.5**0.5))]
    links += [link("mast", "laser", 0, (1, 0, 0, 0))]
    static = ("/tf_static", message("tf2_msgs/TFMessage", links))
    bag = write_bag(tmp_path / "bag", [static, *room_messages("laser")])
    mount = ros.laser_mount(bag)
    assert mount == {"mount": pytest.approx((0.3, 0, math.pi / 2)), "upside_down": True}
    *_, last = ros.localize(room.occupancy(), bag, start=room.route()[0])
    np.testing.assert_allclose(last.pose, room.route()[-1], atol=0.1)

    localizer = Localizer(room.occupancy(), start=room.route()[0], **mount)
    for record in ros.read_bag(next(bag.glob("*.mcap"))):
        localizer.update(record) if isinstance(record, Scan) else localizer.add_odometry(*record)
    assert localizer.estimate.pose == last.pose


def test_doubts_are_refused(tmp_path: Path) -> None:
    messages = room_messages("laser")
    bag = write_bag(tmp_path / "bag", [*messages, ("/rear", messages[1][1])])
    with pytest.raises(ValueError, match="scan_topic must be one of /rear, /scan"):
        list(ros.read_bag(bag))
    assert len(list(ros.read_bag(bag, scan_topic="rear"))) == 31
    with pytest.raises(ValueError, match="give its place as mount="):
        list(ros.localize(room.occupancy(), bag, "/scan"))
    with pytest.raises(ValueError, match="no topic of the type nav_msgs/msg/Odometry"):
        list(ros.read_bag(write_bag(tmp_path / "scans", messages[1::2])))
    (tmp_path / "text.mcap").write_text("no bag")
    for path in (tmp_path / "absent", tmp_path / "text.mcap", tmp_path):
        with pytest.raises(ValueError, match="cannot be read as a ROS bag"):
            list(ros.read_bag(path))
