"""Learns densities, filters with them and localises robots, on the CPU or an NVIDIA GPU.

>>> density = credent.Density().fit(rows)
>>> density.score_samples(rows)
"""

from credent import _core
from credent._context import DeviceInfo, context, devices
from credent._core import DeviceError, Innovation
from credent._estimators import Candidate, ConditionalDensity, Density, FitSummary
from credent._kalman import KalmanBatch, KalmanFilter, KalmanTrack
from credent._mixture import (
    Distance,
    Mixture,
    Points,
    Prediction,
    ReduceSummary,
    distance,
    optimal_sample,
)

__version__: str = _core.version

__all__ = [
    "Candidate",
    "ConditionalDensity",
    "Density",
    "DeviceError",
    "DeviceInfo",
    "Distance",
    "FitSummary",
    "Innovation",
    "KalmanBatch",
    "KalmanFilter",
    "KalmanTrack",
    "Mixture",
    "Points",
    "Prediction",
    "ReduceSummary",
    "context",
    "devices",
    "distance",
    "optimal_sample",
]
