import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from credent import ConditionalDensity, Density, Mixture
from helpers import Array, assert_close, plain_log_density


def unaligned(rows: Array) -> Array:
    return np.frombuffer(b"-" + rows.tobytes(), np.float64, offset=1).reshape(rows.shape)


def in_records(rows: Array) -> Any:
    records = np.zeros(len(rows), [("flag", "u1"), ("row", "f8", 2)])
    records["row"] = rows
    return records["row"]


class OnlyDlpack:
    def __init__(self, array: Array) -> None:
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


LAYOUTS: dict[str, Callable[[Array], Any]] = {
    "fortran": np.asfortranarray,
    "strided": lambda rows: np.repeat(np.repeat(rows, 3, 0), 2, 1)[::3, ::2],
    "reversed": lambda rows: rows[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "records": in_records,
    "lists": lambda rows: rows.tolist(),
    "masked": np.ma.masked_array,
    "dlpack": OnlyDlpack,
    "jax": lambda rows: pytest.importorskip("jax.numpy").asarray(rows),
}
for kind in ("f2", "f4", "g", ">f8", "i1", "u2", "i4", "i8", "u8", "O"):
    LAYOUTS[kind] = partial(np.array, dtype=kind)
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch, dict]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_same(truth: Mixture, rows: Array, layout: str) -> None:
    whole = np.round(8 * np.abs(rows))
    assert_close(truth.log_density(LAYOUTS[layout](whole)), plain_log_density(truth, whole))
    assert_close(truth.log_density(LAYOUTS[layout](whole[:1])), plain_log_density(truth, whole[:1]))
    quick = Density(method="em", components=2)
    assert quick.fit(LAYOUTS[layout](whole)).mixture_ == quick.fit(whole).mixture_


@pytest.mark.parametrize(
    "arrange",
    [
        np.asarray,
        np.asfortranarray,
        lambda rows: rows.astype("f4")[::-1],
        pd.DataFrame,
        pl.DataFrame,
    ],
)
def test_scoring_copies_no_rows(arrange: Callable[[Array], Any]) -> None:
    mixture = Mixture(1, np.zeros(8), np.eye(8))
    rows = arrange(np.ones((200_000, 8)))
    if isinstance(rows, pl.DataFrame):
        rows.columns = list(mixture.columns)
    tracemalloc.start()
    scores = mixture.log_density(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * scores.nbytes
    assert_close(scores, np.full(200_000, -4 - 4 * np.log(2 * np.pi)))


@pytest.mark.parametrize("frame", FRAMES)
def test_frames_bring_their_names(rows: Array, frame: Callable[[Any], Any]) -> None:
    a, b = rows.T.copy()
    density = Density(method="em", components=2).fit(frame({"speed": a, "power": b}))
    assert density.feature_names_in_.tolist() == ["speed", "power"]
    other = frame({"note": ["text"] * len(a), "POWER": b, "speed": a})
    assert_close(density.score_samples(other), density.score_samples(rows))
    with pytest.raises(ValueError, match='"speed"'):
        density.score_samples(frame({"sped": a, "power": b}))
    with pytest.raises(ValueError, match='column "note" must hold numbers'):
        density.fit(other)


@pytest.mark.parametrize(
    "table",
    [
        np.array([[1, np.nan], [2, 3]]),
        np.ma.masked_equal([[1, 99], [2, 3]], 99),
        [[1, None], [2, 3]],
        pd.DataFrame({"a": [1, 2], "b": pd.array([None, 3], "Int64")}),
        pl.DataFrame({"a": [1, 2], "b": [None, 3]}),
        pa.table({"a": [1, 2], "b": [None, 3]}),
        pa.record_batch({"a": [1, 2], "b": [None, 3]}),
    ],
)
def test_missing_cells_are_marginalised(truth: Mixture, table: Any) -> None:
    expected = [*truth.marginal("a").log_density([1]), *truth.log_density([2, 3])]
    assert_close(truth.log_density(table), expected)


def test_parquet_is_read_in_batches(rows: Array, tmp_path: Path) -> None:
    weights = np.linspace(1, 2, len(rows))
    path = tmp_path / "rows.parquet"
    pq.write_table(pa.table({"b": rows[:, 1], "w": weights, "a": rows[:, 0]}), path)

    def batches() -> Any:
        return pq.ParquetFile(path).iter_batches(batch_size=77)

    model = ConditionalDensity(method="em", components=2).fit(batches(), "b", sample_weight="w")
    whole = ConditionalDensity(method="em", components=2).fit(rows[:, :1], rows[:, 1], weights)
    assert model.mixture_.renamed(["x0", "y"]) == whole.mixture_
    assert_close(model.score_samples(batches()), whole.score_samples(rows[:, :1], rows[:, 1]))
    assert_close(model.predict(batches()), whole.predict(rows[:, :1]))
    pairs = ((part[:, :1], part[:, 1]) for part in np.split(rows, 4))
    assert whole.score(pairs) == pytest.approx(model.score(batches()))


def test_chunks_are_not_kept_and_may_call_the_package(truth: Mixture) -> None:
    chunks = (truth.sample(50_000, seed) for seed in range(12))
    tracemalloc.start()
    density = Density(method="em", components=2).fit(np.array(chunk) for chunk in chunks)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 50_000 * 2 * 8
    assert density.summary_ is not None
    assert density.summary_.rows == 600_000 > density.summary_.sample_rows
    assert density.mixture_.distance(truth, metric="isd").normalised < 0.01


def test_an_iterators_own_error_comes_through(rows: Array) -> None:
    def chunks() -> Iterator[Array]:
        yield rows
        raise OSError("the disk is gone")

    with pytest.raises(OSError, match="the disk is gone"):
        Density().fit(chunks())


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (None, "not None"),
        ("rows.csv", "must hold numbers"),
        ([[1, 2], [3]], "is not an array"),
        (np.ones((3, 2, 2)), "must be a table of rows"),
        (np.ones(5), "Reshape your data"),
        (np.ones((0, 2)), "there are no rows"),
        (iter([]), "there are no rows"),
        (np.eye(65), "65 columns"),
        ([[1, 2], [1, 3]], 'column "x0" is constant'),
        ([[1, 2], [np.inf, 3]], "row 1: column 0 is inf"),
        ({"a": [1, 2, 3], "b": [1, 2]}, "inconsistent numbers"),
        (iter([np.eye(3), np.eye(2)]), "X has 2 features"),
        (pd.DataFrame({"day": pd.date_range("2020", periods=3)}), "must hold numbers"),
        (pd.DataFrame(np.eye(3)[:, :2], columns=["a", "a"]), '"a"'),
    ],
)
def test_bad_tables_are_refused(table: Any, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        Density().fit(table)


def test_the_missing_value_of_pandas_among_objects(truth: Mixture) -> None:
    frame = pd.DataFrame({"a": [1, pd.NA], "b": [2.0, 3.0]})
    expected = truth.log_density([[1, 2], [np.nan, 3]])
    assert_close([truth.log_density(frame), truth.log_density(frame.to_numpy())], [expected] * 2)


def test_a_lazy_frame_is_named_as_the_cause(truth: Mixture) -> None:
    with pytest.raises(ValueError, match="collect"):
        truth.log_density(pl.LazyFrame({"a": [1], "b": [2]}))


def test_draws_and_predictions_take_chunks(truth: Mixture, rows: Array) -> None:
    curve, inputs = truth.conditional("a"), rows[:, :1]
    assert_close(curve.sample_at(iter([inputs[:9], inputs[9:]])), curve.sample_at(inputs))
    rows[::2, 1] = np.nan
    assert_close(truth.complete(iter([rows[:9], rows[9:]])), truth.complete(rows))
    with pytest.raises(ValueError, match="no rows"):
        ConditionalDensity.from_mixture(curve).predict_distribution(iter([]))
