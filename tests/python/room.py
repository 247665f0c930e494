"""A robot that drives through an L-shaped room, with an exact laser."""

import numpy as np

from credent import OccupancyMap, Pose, Scan
from helpers import Array

RESOLUTION = 0.05
ANGLES = np.linspace(-2, 2, 81)


def cells() -> Array:
    grid = np.full((120, 160), 100.0)
    grid[2:-2, 2:-2] = 0
    grid[70:, 100:] = grid[20:30, 40:50] = 100
    return grid


def occupancy() -> OccupancyMap:
    return OccupancyMap(cells(), RESOLUTION)


def route() -> list[Pose]:
    return [Pose(1 + 0.1 * step, 2.2 + 0.02 * step, 0.2) for step in range(30)]


def scan_at(laser: Pose, time: float = 0, turn: int = 1) -> Scan:
    reach = np.arange(0, 10, 0.01)[:, np.newaxis]
    x = laser.x + reach * np.cos(laser.heading + turn * ANGLES)
    y = laser.y + reach * np.sin(laser.heading + turn * ANGLES)
    rows, columns = np.clip(y / RESOLUTION, 0, 119), np.clip(x / RESOLUTION, 0, 159)
    first_hit = np.argmax(cells()[rows.astype(int), columns.astype(int)] > 0, axis=0)
    return Scan(reach[first_hit, 0] + RESOLUTION / 2, ANGLES[0], ANGLES[1] - ANGLES[0], time)


def odometry_at(pose: Pose) -> Pose:
    """In a frame of its own, and 5% too long."""
    return Pose(1.05 * pose.x - 7, 1.05 * pose.y + 3, pose.heading)
