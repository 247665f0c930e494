"""The keyword options of calls, for type checkers. The library holds their defaults."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

Precision = Literal["auto", "float32", "float64"]


class WeakOptions(TypedDict, total=False):
    blur: ArrayLike
    window_mean: ArrayLike
    window_variance: ArrayLike


class ProbeOptions(WeakOptions, total=False):
    probes: Literal["gaussian", "cells", "moments", "segments", "windows"]
    probe_count: int
    seed: int


class ReduceOptions(ProbeOptions, total=False):
    method: Literal["auto", "prune", "west", "salmond", "runnalls", "williams", "wc", "wd"]
    max_error: float
    iterations: int
    measure_error: bool


class DistanceOptions(ProbeOptions, total=False):
    metric: Literal["lcd", "isd", "wsd", "kl", "tv"]
    b_max: float
    samples: int


class OptimalSampleOptions(WeakOptions, total=False):
    max_error: float
    equal_weights: bool
    iterations: int
    seed: int


class FilterOptions(WeakOptions, total=False):
    method: Literal["auto", "kalman", "ekf", "ukf", "mixture", "particle"]
    gate: float
    seed: int
    alpha: float
    beta: float
    kappa: float
    particles: int
    resampling: Literal["systematic", "stratified", "residual", "multinomial", "ldq", "weak"]
    threshold: float
    quantum: ArrayLike
    innovations: bool
    components: int
    tolerance: float


class StreamOptions(FilterOptions, total=False):
    time: str
    time_scale: float
    horizon: float


class TableOptions(StreamOptions, total=False):
    names: Sequence[str]
    smooth: bool
    covariances: bool


class MountOptions(TypedDict, total=False):
    mount: ArrayLike
    upside_down: bool


class MapOptions(MountOptions, total=False):
    resolution: float
    max_range: float
    hit_share: float
    every: int


class KitchenSceneOptions(TypedDict, total=False):
    seconds: float
    people: int
    objects: int
    noise: float
    detection_probability: float
    clutter: float
    occlusion: bool
    seed: int


class SceneQuery(TypedDict, total=False):
    time: float | None
    entity: int | str | None
    label: str | None
    type: str | None
    region: dict[str, Any] | None
    place: str | None
    relation: str | None
    subject: int | str | None
    object: int | str | None
    level: int | None
    attributes: Sequence[str] | None
    task: str | None
    tentative: bool
    after: int
    limit: int | None


class LocalizerOptions(MountOptions, total=False):
    start: ArrayLike
    start_covariance: ArrayLike
    particles: int
    fixed_count: bool
    budget: float
    lost_fit: float
    search: bool
    hold: bool
    seed: int
    drive: Literal["differential", "omnidirectional"]
    position_per_scan: float
    position_per_metre: float
    position_per_radian: float
    heading_per_scan: float
    heading_per_metre: float
    heading_per_radian: float
    reversal: float
    beam_model: Literal["field", "ray-cast"]
    beams: int
    range_deviation: float
    independent_beams: float
    range_errors: object


class TrackerOptions(TypedDict, total=False):
    method: Literal["gnn", "pda", "ipda", "jipda", "mht"]
    reduction: Literal["auto", "prune", "west", "salmond", "runnalls", "williams", "wc", "wd"]
    components: int
    detection_probability: float
    clutter_density: float
    initial_existence: float
    gate: float
    survival: float
    lifetime: float
    occlusion: float
    reappearance: float
    confirm_existence: float
    confirm_hits: int
    delete_existence: float
    max_misses: int


class BoxTrackerOptions(TrackerOptions, total=False):
    score_scale: Literal["auto", "probability", "rank", "none"]
    pace: float
    camera: bool
    report_probability: float


class TrackLayoutOptions(TypedDict, total=False):
    format: Literal["auto", "table", "mot"]
    names: Sequence[str]
    time: str
    columns: Sequence[str]


class TrackTableOptions(BoxTrackerOptions, TrackLayoutOptions, total=False):
    min_score: float
    noise: float
    acceleration: float
    speed: float
    time_scale: float
    period: float
    report_existence: float
    numbers: Sequence[str]
    labels: Sequence[str]
    histograms: Sequence[str]
    attributes: bool
    max_labels: int
