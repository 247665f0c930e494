"""What takes a mixture and a table of points alike."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from credent import _core
from credent._mixture import Distance, Mixture, Points, model_of
from credent._tables import Table, on_host

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from credent._options import DistanceOptions, OptimalSampleOptions


def _is_model(value: Any) -> bool:
    return isinstance(value, Mixture) or hasattr(value, "get_params")


def _distribution(value: Any, wanted: Sequence[str] | None = None) -> object:
    if _is_model(value):
        return model_of(value)
    points, weights = value if isinstance(value, Points) else (value, None)
    table = Table(points, "the points")
    return on_host(table.blocks(table.find(wanted) if wanted and table.names else None)), weights


def distance(first: Any, second: Any, **options: Unpack[DistanceOptions]) -> Distance:
    """Between two distributions, each a mixture, a table of points or `Points`.

    `metric` is "lcd" by default, or "isd", "wsd", "kl" or "tv"; only lcd and wsd take points.
    Other options: b_max, samples, seed, blur, window_mean, window_variance, probes, probe_count.
    """
    leading = second if _is_model(second) else first
    if _is_model(leading):
        wanted: list[str] | None = model_of(leading).columns()
    else:
        wanted = Table(leading.points if isinstance(leading, Points) else leading).names
    value, normalised, standard_error = _core.distance(
        _distribution(first, wanted), _distribution(second, wanted), dict(options)
    )
    result = Distance(value)
    result.normalised, result.standard_error = normalised, standard_error
    return result


def optimal_sample(
    source: Any, points: int | None = None, **options: Unpack[OptimalSampleOptions]
) -> Points:
    """A few weighted points that stand for a mixture, a table of points or `Points`."""
    values, weights, summary = _core.optimal_sample(
        _distribution(source), {"points": points, **options}
    )
    if options.get("max_error", np.inf) < summary["error"]:
        warnings.warn(f"the error is still {summary['error']:.3g}; allow more points", stacklevel=2)
    return Points(values, weights)
