"""Hands the columns that a filter asks for to the library, a piece at a time."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from credent._arrays import Array
from credent._tables import Table, chunks_of, distinct, is_chunked, on_host

_PIECE_ROWS = 1 << 14
#: How an id that is missing reads as text.
_NO_ID = ("", "nan", "None", "<NA>")

#: A column's position, whether it holds ids, and whether it may hold dates.
Wanted = tuple[int, bool, bool]
#: The columns, the labels of each that holds ids, and the share of the table that is then done.
Piece = tuple[list[Any], list[list[str | None]], float]


def id_text(label: object) -> str | None:
    return None if str(label) in _NO_ID else str(label)


def _seconds(column: Any) -> Array | None:
    """Since 1970 for dates, and their length for durations. None for anything else."""
    if getattr(getattr(column, "dtype", None), "tz", None):
        column = column.dt.tz_convert(None)
    if not hasattr(column, "__array__") or hasattr(column, "__cuda_array_interface__"):
        return None
    values = np.asarray(column)
    if values.dtype.kind not in "mM":
        return None
    spans = values - np.datetime64(0, "s") if values.dtype.kind == "M" else values
    seconds: Array = spans / np.timedelta64(1, "s")
    return seconds


class Feed:
    def __init__(self, data: Any) -> None:
        tables = (Table(chunk, "the table") for chunk in chunks_of(data))
        first = next(tables, None)
        if first is None or first.width == 0:
            raise ValueError("there are no rows")
        self.names = first.labels()
        #: 0 if that is not known.
        self.rows = 0 if is_chunked(data) else len(first.raw(0))
        self._tables = itertools.chain([first], tables)
        self._pieces: Iterator[Piece] | None = None

    def next(self, wanted: list[Wanted]) -> Piece | None:
        self._pieces = self._pieces or self._read(wanted)
        return next(self._pieces, None)

    def _read(self, wanted: list[Wanted]) -> Iterator[Piece]:
        for table in self._tables:
            columns, labels = [], []
            for place, holds_ids, may_be_dates in wanted:
                (position,) = table.find([self.names[place]])
                ids: list[str] = []
                column: Any = _seconds(table.raw(position)) if may_be_dates else None
                if holds_ids:
                    ids, column = distinct(table.raw(position))
                elif column is None:
                    (column,) = on_host(table.blocks([position]))
                columns.append(column)
                labels.append([id_text(label) for label in ids])
            for first in range(0, max(map(len, columns)), _PIECE_ROWS):
                end = first + _PIECE_ROWS
                done = min(end / self.rows, 1) if self.rows else 0
                yield [column[first:end] for column in columns], labels, done
