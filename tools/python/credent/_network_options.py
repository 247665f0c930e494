"""The keyword options of networks, for type checkers. The library holds their defaults."""

from collections.abc import Sequence
from typing import Literal, TypedDict


class KitchenOptions(TypedDict, total=False):
    nodes: int
    intentions: int
    situations: int
    components: int
    unstructured: bool
    independent_actions: bool


class SizeOptions(TypedDict, total=False):
    components: int
    memory_limit: int


class InferenceOptions(SizeOptions, total=False):
    query: Sequence[str]
    observed: Sequence[str]


class WatchOptions(SizeOptions, total=False):
    watch: Sequence[str]


class RecognitionOptions(WatchOptions, total=False):
    select: Literal["auto", "on", "off"]
    criterion: Literal["tv", "js", "hmm"]
    look_ahead: int
    switch_penalty: float
    model_cost: float
    recheck: float
    situations: Literal["auto", "given", "found"]
    budget: float


class NetworkStreamOptions(RecognitionOptions, total=False):
    horizon: float


class ColumnOptions(TypedDict, total=False):
    names: Sequence[str]
    time: str
    time_scale: float
    sequence: str
    label: str


class TuningOptions(ColumnOptions, RecognitionOptions, total=False):
    observe: Sequence[str]


class RecognizeOptions(TuningOptions, NetworkStreamOptions, total=False):
    method: Literal["filter", "smooth", "most-likely"]
    predict: float


class TrainOptions(ColumnOptions, total=False):
    pseudo_count: float
    iterations: int
    tolerance: float
    starts: int
    variance_floor: float
    seed: int
