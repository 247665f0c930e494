"""Whatever has names is matched by them, and never silently by position."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from credent import ConditionalDensity, Density, Filter, FilterStream, Mixture, System
from helpers import Array, assert_close, plain_log_density

#: The first row of a frame, as users get hold of it.
FORMS: dict[str, Callable[[pd.DataFrame], Any]] = {
    "series": lambda frame: frame.iloc[0],
    "mapping": lambda frame: frame.iloc[0].to_dict(),
    "named tuple": lambda frame: next(frame.itertuples(index=False)),
    "record": lambda frame: frame.to_records(index=False)[0],
}
#: After a reading, the mean is half of it.
PLANE = """
states: [x, y]
prior: {deviation: 1}
transition: {noise: {deviation: 1}}
sensors: {gps: {equations: {east: x, north: y}, noise: {deviation: 1}}}
"""


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_mixture_takes_a_row_by_name(truth: Mixture, form: Callable[..., Any]) -> None:
    row = form(pd.DataFrame({"b": [8.0], "a": [5.0], "remark": ["calm"]}))
    assert_close(truth.log_density(row), plain_log_density(truth, np.array([[5.0, 8.0]])))
    assert_close(truth.conditional("a").predict(row).mean, truth.condition(a=5).mean)
    assert truth.condition(form(pd.DataFrame({"b": [8.0]}))) == truth.condition(b=8)
    sensor = Mixture(1, [0, 0, 9], np.eye(3), ["s", "a", "b"], given=["s"])
    _, log_likelihood = Mixture(1, 0, 1, ["s"]).observe(sensor, row)
    assert log_likelihood == pytest.approx(-np.log(2 * np.pi) - (25 + 1) / 2)
    with pytest.raises(ValueError, match='no column "a"'):
        truth.log_density(form(pd.DataFrame({"b": [8.0], "c": [5.0]})))


def test_a_series_with_labelled_rows_stays_a_column(truth: Mixture) -> None:
    column, line = pd.Series([1.0, 2.0], ["monday", "friday"], name="a"), truth.marginal("a")
    assert_close(line.log_density(column), line.log_density([1.0, 2.0]))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_filter_takes_a_row_by_name(form: Callable[..., Any]) -> None:
    row = form(pd.DataFrame({"north": [4.0], "east": [2.0], "t": [0.0]}))
    belief, stream = Filter(System(PLANE)), FilterStream(System(PLANE))
    belief.update(row)
    stream.push(row)
    assert_close([belief.mean, stream.mean], [[1, 2]] * 2)
    peak = belief.log_density(form(pd.DataFrame({"y": [2.0], "x": [1.0]})))
    assert peak == pytest.approx(-np.log(np.pi))


@pytest.mark.parametrize("labels", [["a", 7], [("k", "a"), ("k", "b")], ["x0", "x1"]])
def test_any_labels_with_text_are_names(rows: Array, labels: list[Any]) -> None:
    frame = pd.DataFrame(rows, columns=pd.Index(labels))
    density = Density(components=1).fit(frame)
    assert_close(density.score_samples(frame.iloc[:, ::-1]), density.score_samples(rows))
    with pytest.raises(ValueError, match="no column"):
        density.score_samples(pd.DataFrame(rows, columns=["p", "q"]))


@pytest.mark.parametrize("frame_of", [pd.DataFrame, pl.DataFrame, pa.table])
def test_one_row_of_a_frame_gives_what_many_do(truth: Mixture, frame_of: Any) -> None:
    cells = {"b": [8, 1, 3], "remark": ["calm", "", "wet"], "a": [5.5, 0.5, None]}
    frame = frame_of(cells)
    density = Density.from_mixture(truth)
    curve = ConditionalDensity.from_mixture(truth.conditional("a"))
    for call in density.score_samples, density.predict, curve.predict, truth.log_density:
        assert_close(np.concatenate([call(frame[i : i + 1]) for i in range(3)]), call(frame))
    dates = np.array(["2020-01-01"], "datetime64[ns]")
    with pytest.raises(ValueError, match="must hold numbers"):
        density.score_samples(frame_of({"a": dates, "b": dates}))


@pytest.mark.parametrize("frame_of", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("count", [50, 3000])
def test_a_frame_of_several_columns_is_matched_by_name(frame_of: Any, count: int) -> None:
    rows = np.random.default_rng(0).normal(size=(count, 4)).round(1) * 10
    cells = dict(zip("abcd", rows.T, strict=True))
    density = Density(components=1).fit(frame_of(cells))
    shuffled = {"d": cells["d"], "more": cells["a"]} | cells | {"b": cells["b"].astype(int)}
    assert_close(density.score_samples(frame_of(shuffled)), density.score_samples(rows))
    with pytest.raises(ValueError, match='column "c" must hold numbers'):
        density.score_samples(frame_of(cells | {"c": np.arange(count).astype("datetime64[ns]")}))
