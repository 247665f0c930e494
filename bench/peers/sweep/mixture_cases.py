"""What the modules of the area `algebra` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from algebra_numpy import Sum
from harness import Bench


def mixture_of(f: Sum) -> Any:
    import credent

    return credent.Mixture(*f)


def model_file(bench: Bench, name: str, f: Sum) -> Path:
    path = bench.scratch / f"{name}.json"
    mixture_of(f).save(path)
    return path


def require_alike(ours: Any, theirs: Any, error: float = 1e-9) -> None:
    """To within `error`, relative to the largest entry or to one."""
    np.testing.assert_allclose(ours, theirs, 0, error * max(1, np.abs(theirs).max()))


def shrunk(size: int, power: float) -> Callable[[int], int]:
    """`size` up to four dimensions, and then less by that power of the dimension."""
    return lambda d: max(4, round(size * min(1, 4 / d) ** power))
