"""Learns densities, filters with them and localises robots, on the CPU or an NVIDIA GPU.

>>> density = credent.Density().fit(rows)
>>> density.score_samples(rows)
"""

from credent import _core
from credent._beliefs import Beliefs, Recognition, Scores, Selection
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
from credent._network import BudgetTrial, Inference, Network, TrainSummary
from credent._recognizers import NetworkBatch, NetworkFilter, NetworkStream

__version__: str = _core.version

__all__ = [
    "Beliefs",
    "BudgetTrial",
    "Candidate",
    "ConditionalDensity",
    "Density",
    "DeviceError",
    "DeviceInfo",
    "Distance",
    "FitSummary",
    "Inference",
    "Innovation",
    "KalmanBatch",
    "KalmanFilter",
    "KalmanTrack",
    "Mixture",
    "Network",
    "NetworkBatch",
    "NetworkFilter",
    "NetworkStream",
    "Points",
    "Prediction",
    "Recognition",
    "ReduceSummary",
    "Scores",
    "Selection",
    "TrainSummary",
    "context",
    "devices",
    "distance",
    "optimal_sample",
]
