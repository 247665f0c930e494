"""Columns of groups, ids and states, which each library numbers in its own quick way."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from credent._feed import distinct_ids

COLUMNS: dict[str, Callable[[list[Any]], Any]] = {
    "objects": lambda cells: np.array(cells, object),
    "pandas": pd.Series,
    "pandas nullable": lambda cells: pd.Series(cells, dtype="string"),
    "pandas categories": lambda cells: pd.Series(cells, dtype="category"),
    "polars": pl.Series,
    "polars categories": lambda cells: pl.Series(cells, dtype=pl.Categorical),
    "polars enum": lambda cells: pl.Series(cells, dtype=pl.Enum(["a", "b", "unused", "None"])),
    "arrow": pa.array,
    "arrow chunks": lambda cells: pa.chunked_array([cells[:2], cells[2:]]),
}


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("gap", [None, "b"])
@pytest.mark.parametrize("times", [1, 400])
def test_text_is_numbered_in_order_of_appearance(kind: str, gap: str | None, times: int) -> None:
    cells = ["b", "b", gap, "None", "a", gap, "b", "a"] * times
    labels, places = distinct_ids(COLUMNS[kind](cells))
    texts = [cell or "" for cell in cells]
    assert labels == list(dict.fromkeys(texts))
    assert [labels[place] for place in places] == texts


@pytest.mark.parametrize(
    "cells", [[7, 7, 3, 7, 7, 5], [2.5, np.nan, np.nan, 1.5, 2.5], ["b", "a", "a", "b"], [4], []]
)
def test_runs_of_an_array_keep_their_labels(cells: list[Any]) -> None:
    labels, places = distinct_ids(np.array(cells))
    assert labels == list(dict.fromkeys(map(str, cells)))
    assert [labels[place] for place in places] == list(map(str, cells))
