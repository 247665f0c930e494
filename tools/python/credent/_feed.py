"""Hands the columns that a filter asks for to the library, a piece at a time."""

import itertools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credent._arrays import Array
from credent._tables import Table, chunks_of, distinct, is_chunked, on_host, with_index
from credent._times import column_seconds

_PIECE_ROWS = 1 << 14
#: How an id that is missing reads as text.
_NO_ID = ("", "nan", "None", "<NA>")

#: A column's position, whether it holds ids, and whether it may hold dates.
Wanted = tuple[int, bool, bool]
#: The columns, the labels of each that holds ids, and the share of the table that is then done.
Piece = tuple[list[Any], list[list[str]], float]


def id_text(label: object) -> str | None:
    return None if str(label) in _NO_ID else str(label)


def distinct_ids(column: Any) -> tuple[list[str], NDArray[np.intp]]:
    """As `distinct`, but None is a gap also where the word None is an id."""
    return distinct(column, _NO_ID)


def words_at(places: Array, words: list[str]) -> NDArray[np.str_]:
    """For a column of the library that holds positions among words. NaN becomes empty."""
    return np.take([*words, ""], np.fmax(places, -1).astype(np.intp))


def source_of(table: Any, time: str) -> tuple[Any, int]:
    """A path as it is, or else a `Feed`; and its number of rows, or 0 if that is not known."""
    if isinstance(table, str | os.PathLike):
        return table, 0
    feed = Feed(table, time)
    return feed, feed.rows


class Feed:
    def __init__(self, data: Any, time: str) -> None:
        tables = (Table(with_index(chunk, time), "the table") for chunk in chunks_of(data))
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
            alike = table.labels() == self.names
            for place, holds_ids, may_be_dates in wanted:
                (position,) = [place] if alike else table.find([self.names[place]])
                ids: list[str] = []
                name = f'the table: column "{self.names[place]}"'
                column: Any = column_seconds(table.raw(position), name) if may_be_dates else None
                if holds_ids:
                    ids, column = distinct_ids(table.raw(position))
                elif column is None:
                    (column,) = on_host(table.blocks([position]))
                columns.append(column)
                labels.append(ids)
            for first in range(0, max(map(len, columns)), _PIECE_ROWS):
                end = first + _PIECE_ROWS
                done = min(end / self.rows, 1) if self.rows else 0
                yield [column[first:end] for column in columns], labels, done
