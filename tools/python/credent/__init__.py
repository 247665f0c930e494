"""Learns densities, filters with them and localises robots, on the CPU or an NVIDIA GPU.

>>> density = credent.Density().fit(rows)
>>> density.score_samples(rows)
"""

from credent import _core, world
from credent._beliefs import Beliefs, Recognition, Scores, Selection, StatePath
from credent._context import DeviceInfo, context, devices
from credent._core import DeviceError, Innovation
from credent._distributions import distance, optimal_sample
from credent._estimators import Candidate, ConditionalDensity, Density, FitSummary
from credent._evaluation import Prediction
from credent._filters import Filter, FilterStream, RowResult
from credent._kalman import KalmanBatch, KalmanFilter, KalmanTrack
from credent._localizer import Localization, Localizer, OccupancyMap, Pose, Scan, read_scans
from credent._mixture import Distance, Mixture, Points, ReduceSummary
from credent._network import BudgetTrial, Inference, Network, TrainSummary
from credent._recognizers import NetworkBatch, NetworkFilter, NetworkSmoother, NetworkStream
from credent._system import Accuracy, FilterSummary, InnovationSummary, System, Track
from credent._tracking import (
    Attribute,
    BoxTracker,
    Gospa,
    Target,
    TrackedBox,
    Tracker,
    Tracks,
    TrackScore,
    gospa,
    score_tracks,
    track,
)
from credent._world import World

__version__: str = _core.version

__all__ = [
    "Accuracy",
    "Attribute",
    "Beliefs",
    "BoxTracker",
    "BudgetTrial",
    "Candidate",
    "ConditionalDensity",
    "Density",
    "DeviceError",
    "DeviceInfo",
    "Distance",
    "Filter",
    "FilterStream",
    "FilterSummary",
    "FitSummary",
    "Gospa",
    "Inference",
    "Innovation",
    "InnovationSummary",
    "KalmanBatch",
    "KalmanFilter",
    "KalmanTrack",
    "Localization",
    "Localizer",
    "Mixture",
    "Network",
    "NetworkBatch",
    "NetworkFilter",
    "NetworkSmoother",
    "NetworkStream",
    "OccupancyMap",
    "Points",
    "Pose",
    "Prediction",
    "Recognition",
    "ReduceSummary",
    "RowResult",
    "Scan",
    "Scores",
    "Selection",
    "StatePath",
    "System",
    "Target",
    "Track",
    "TrackScore",
    "TrackedBox",
    "Tracker",
    "Tracks",
    "TrainSummary",
    "World",
    "context",
    "devices",
    "distance",
    "gospa",
    "optimal_sample",
    "read_scans",
    "score_tracks",
    "track",
    "world",
]
