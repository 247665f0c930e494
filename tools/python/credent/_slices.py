"""Turns mappings into the rows that a network takes, with NaN for what is missing."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from credent import _core
from credent._arrays import Array, as_floats
from credent._feed import distinct_ids, id_text
from credent._rows import named_cells
from credent._tables import Table


class _Place(NamedTuple):
    """What a name stands for: a column, or all those of a node."""

    cell: int
    width: int
    #: Empty for numbers.
    positions: dict[str, int]


class Layout:
    """The cells of a row: a state's position or a node's numbers, and then the classifiers'."""

    def __init__(self, network: _core.Network) -> None:
        self._network = network
        #: Each cell's column and its node, which is -1 for a classifier's.
        self.names, self.nodes = network.layout()
        self._exact = {name: cell for cell, name in enumerate(self.names)}
        self._folded = {name.lower(): cell for cell, name in enumerate(self.names)}
        self._places: dict[str, _Place] = {}
        self._usual = _core.NamedCells(self._places)
        self._positions: dict[tuple[str, ...], dict[str, int]] = {}

    def states(self, cell: int) -> list[str]:
        return self._network.states(self.nodes[cell]) if self.nodes[cell] >= 0 else []

    def _place(self, name: str) -> _Place:
        cell, width = self._exact.get(name, self._folded.get(name.lower())), 1
        if cell is None:
            node = self._network.node(name)
            cell, width = self.nodes.index(node), self.nodes.count(node)
        states = tuple(self.states(cell))
        positions = self._positions.setdefault(states, {own: i for i, own in enumerate(states)})
        return self._places.setdefault(name, _Place(cell, width, positions))

    def _code(self, cell: int, label: object) -> float:
        text = id_text(label)
        return np.nan if text is None else self._network.state(self.nodes[cell], text)

    def row(self, measured: Any) -> Array:
        """From a row whose names are columns or nodes, or from all cells in order."""
        named = measured if type(measured) is dict else named_cells(measured)
        if named is None:
            return as_floats(measured, "the row")
        row = np.empty(len(self.names))
        for name, value in self._usual.fill(named, row):
            cell, width, positions = self._places.get(name) or self._place(str(name))
            if positions:
                known = positions.get(value) if isinstance(value, str) else None
                row[cell] = self._code(cell, value) if known is None else known
            elif value is not None:
                numbers = as_floats(value, f'"{name}"').reshape(-1)
                _require_width(name, width, len(numbers))
                row[cell : cell + width] = numbers
        return row

    def rows(self, measured: Any) -> Array:
        """From a table whose names are columns or nodes, or from a matrix of all cells."""
        table = Table(measured, "the table")
        if table.names is None:
            matrix = as_floats(measured, "the table")
            return np.ascontiguousarray(matrix[:, None] if table.is_vector else matrix)
        columns = [self._column(name, table.raw(i)) for i, name in enumerate(table.names)]
        if len({len(cells) for _, cells in columns}) != 1:
            raise ValueError("the table needs at least one column, and all of one length")
        rows = np.full((len(columns[0][1]), len(self.names)), np.nan)
        for first, cells in columns:
            rows[:, first : first + cells.shape[1]] = cells
        return rows

    def _column(self, name: str, column: Any) -> tuple[int, Array]:
        cell, width, positions = self._places.get(name) or self._place(name)
        if positions:
            labels, places = distinct_ids(column)
            codes = [
                positions[own] if own in positions else self._code(cell, own) for own in labels
            ]
            column = np.take(codes, places)
        cells = np.atleast_1d(as_floats(column, f'the table: column "{name}"'))
        _require_width(name, width, math.prod(cells.shape[1:]))
        return cell, cells.reshape(-1, width)

    def columns(self, values: Array) -> Mapping[str, NDArray[Any]]:
        """From a line for each cell, with states as their names."""
        return {
            name: np.array(states).take(line.astype(np.intp))
            if (states := self.states(cell))
            else line
            for cell, (name, line) in enumerate(zip(self.names, values, strict=False))
        }


def _require_width(name: str, width: int, given: int) -> None:
    if given != width:
        raise ValueError(f'"{name}" takes {width} numbers, not {given}')
