"""Reads ROS 2 bags, in MCAP or SQLite, for the localiser. It needs `pip install credent[ros]`."""

from __future__ import annotations

import math
import pathlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from credent._arrays import Array
from credent._localizer import Localization, Localizer, OccupancyMap, Pose, Scan
from credent._mixture import Path

try:
    from rosbags.highlevel import AnyReader, AnyReaderError
    from rosbags.typesys import Stores, get_typestore
except ImportError as error:
    raise ImportError("reading bags needs rosbags: pip install 'credent[ros]'") from error

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from credent._options import LocalizerOptions, MountOptions

__all__ = ["Odometry", "laser_mount", "localize", "read_bag"]

_SCAN = "sensor_msgs/msg/LaserScan"
_ODOMETRY = "nav_msgs/msg/Odometry"
#: A scan waits for the odometry that follows its stamp, but not behind more than these.
_MOST_WAITING = 64


class Odometry(NamedTuple):
    """Where dead reckoning puts the robot at a time in seconds."""

    time: float
    pose: Pose


@contextmanager
def _opened(bag: Path) -> Iterator[AnyReader]:
    try:
        # Bags from before ROS 2 Iron do not hold the definitions of their messages.
        standard = get_typestore(Stores.ROS2_HUMBLE)
        with AnyReader([pathlib.Path(bag)], default_typestore=standard) as reader:
            yield reader
    except (AnyReaderError, FileNotFoundError) as error:
        raise ValueError(f"{bag}: cannot be read as a ROS bag: {error}") from error


def _topic(reader: AnyReader, kind: str, chosen: str | None, option: str) -> str:
    topics = sorted({one.topic for one in reader.connections if one.msgtype == kind})
    fitting = [one for one in topics if chosen is None or one.lstrip("/") == chosen.lstrip("/")]
    if len(fitting) == 1:
        return fitting[0]
    if not topics:
        raise ValueError(f"the bag has no topic of the type {kind}")
    raise ValueError(f"{option} must be one of {', '.join(topics)}")


def _messages(reader: AnyReader, *topics: str) -> Iterator[Any]:
    connections = [one for one in reader.connections if one.topic in topics]
    for connection, _, content in reader.messages(connections) if connections else ():
        yield reader.deserialize(content, connection.msgtype)


def _transform(place: Any, turn: Any) -> Array:
    """The 4 × 4 matrix of a translation and a quaternion."""
    x, y, z, w = np.array([turn.x, turn.y, turn.z, turn.w]) / math.hypot(
        turn.x, turn.y, turn.z, turn.w
    )
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), place.x],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), place.y],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), place.z],
            [0, 0, 0, 1],
        ]
    )


def read_bag(
    bag: Path, scan_topic: str | None = None, odometry_topic: str | None = None
) -> Iterator[Scan | Odometry]:
    """The LaserScan and Odometry messages in recording order, at the stamps of their headers.

    A topic need be named only if the bag has several of its type.
    """
    with _opened(bag) as reader:
        topics = (
            _topic(reader, _SCAN, scan_topic, "scan_topic"),
            _topic(reader, _ODOMETRY, odometry_topic, "odometry_topic"),
        )
        for one in _messages(reader, *topics):
            time = one.header.stamp.sec + 1e-9 * one.header.stamp.nanosec
            if one.__msgtype__ == _SCAN:
                limits = one.range_min, one.range_max
                yield Scan(one.ranges, one.angle_min, one.angle_increment, time, *limits)
                continue
            place, q = one.pose.pose.position, one.pose.pose.orientation
            heading = math.atan2(2 * (q.x * q.y + q.z * q.w), q.w**2 + q.x**2 - q.y**2 - q.z**2)
            yield Odometry(time, Pose(place.x, place.y, heading))


def laser_mount(
    bag: Path, scan_topic: str | None = None, odometry_topic: str | None = None
) -> MountOptions:
    """The options `mount` and `upside_down`, from the bag's /tf_static.

    Raises ValueError if the laser has another frame than the robot, and nothing there links them.
    """
    with _opened(bag) as reader:
        scan = next(_messages(reader, _topic(reader, _SCAN, scan_topic, "scan_topic")), None)
        topic = _topic(reader, _ODOMETRY, odometry_topic, "odometry_topic")
        odometry = next(_messages(reader, topic), None)
        if scan is None or odometry is None:
            raise ValueError(f"{bag}: has no message of the laser, or none of the odometry")
        static = (one.topic for one in reader.connections if one.topic.endswith("/tf_static"))
        links = {
            link.child_frame_id.lstrip("/"): link
            for message in _messages(reader, *static)
            for link in message.transforms
        }

    def to_root(frame: str) -> tuple[str, Array]:
        frame, matrix, unused = frame.lstrip("/"), np.eye(4), dict(links)
        while link := unused.pop(frame, None):
            matrix = _transform(link.transform.translation, link.transform.rotation) @ matrix
            frame = link.header.frame_id.lstrip("/")
        return frame, matrix

    laser_root, laser = to_root(scan.header.frame_id)
    robot_root, robot = to_root(odometry.child_frame_id)
    if laser_root != robot_root:
        raise ValueError(
            f'{bag}: /tf_static does not link "{odometry.child_frame_id}" with the laser\'s frame '
            f'"{scan.header.frame_id}"; give its place as mount=(x, y, heading)'
        )
    own = np.linalg.solve(robot, laser)
    mount = Pose(float(own[0, 3]), float(own[1, 3]), math.atan2(own[1, 0], own[0, 0]))
    return {"mount": mount, "upside_down": bool(own[2, 2] < 0)}


def localize(
    occupancy: OccupancyMap | Path,
    bag: Path,
    scan_topic: str | None = None,
    odometry_topic: str | None = None,
    **options: Unpack[LocalizerOptions],
) -> Iterator[Localization]:
    """The estimate after each scan of a bag. It takes the options of `Localizer`.

    Without the option `mount`, that comes from the bag's /tf_static.
    """
    if "mount" not in options:
        options = {**laser_mount(bag, scan_topic, odometry_topic), **options}
    localizer = Localizer(occupancy, **options)
    waiting: deque[Scan] = deque()
    latest = -math.inf
    for record in read_bag(bag, scan_topic, odometry_topic):
        if isinstance(record, Scan):
            waiting.append(record)
        else:
            localizer.add_odometry(*record)
            latest = record.time
        while waiting and (waiting[0].time <= latest or len(waiting) > _MOST_WAITING):
            yield localizer.update(waiting.popleft())
    yield from map(localizer.update, waiting)
