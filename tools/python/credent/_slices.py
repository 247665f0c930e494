"""Turns mappings into the rows that a network takes, with NaN for what is missing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credent import _core
from credent._arrays import Array, as_floats
from credent._feed import id_text


class Layout:
    """The cells of a row: a state's position or a node's numbers, and then the classifiers'."""

    def __init__(self, network: _core.Network) -> None:
        self._network = network
        #: Each cell's column and its node, which is -1 for a classifier's.
        self.names, self.nodes = network.layout()
        self._exact = {name: cell for cell, name in enumerate(self.names)}
        self._folded = {name.lower(): cell for cell, name in enumerate(self.names)}
        self.values = len(self.nodes) - self.nodes.count(-1)

    def find(self, column: str) -> int | None:
        return self._exact.get(column, self._folded.get(column.lower()))

    def states(self, cell: int) -> list[str]:
        return self._network.states(self.nodes[cell]) if cell < self.values else []

    def code(self, cell: int, label: object) -> float:
        text = id_text(label)
        if text is None:
            return np.nan
        if text.endswith(".0") and text not in self.states(cell):
            # A column of whole numbers that has gaps holds floats.
            text = text.removesuffix(".0")
        return self._network.state(self.nodes[cell], text)

    def row(self, measured: Any) -> Array:
        """From a mapping of columns or nodes to values, or from all cells in order."""
        if not hasattr(measured, "items"):
            return as_floats(measured, "the row")
        row = np.full(len(self.names), np.nan)
        for name, value in measured.items():
            cell = self.find(str(name))
            if cell is not None and self.states(cell):
                row[cell] = self.code(cell, value)
            elif value is not None:
                self._set_numbers(row, str(name), cell, as_floats(value, f'"{name}"').reshape(-1))
        return row

    def _set_numbers(self, row: Array, name: str, cell: int | None, numbers: Array) -> None:
        count = 1
        if cell is None:
            node = self._network.node(name)
            cell, count = self.nodes.index(node), self.nodes.count(node)
        if len(numbers) != count:
            raise ValueError(f'"{name}" takes {count} numbers, not {len(numbers)}')
        row[cell : cell + count] = numbers

    def rows(self, measured: Any) -> Array:
        """From a data frame or a mapping of columns, or from a matrix of all cells."""
        if not hasattr(measured, "items"):
            return as_floats(measured, "the rows")
        columns = dict(measured.items())
        if len({len(column) for column in columns.values()}) != 1:
            raise ValueError("the rows need at least one column, and all of one length")
        each = zip(*columns.values(), strict=True)
        return np.array([self.row(dict(zip(columns, own, strict=True))) for own in each])

    def columns(self, values: Array) -> Mapping[str, NDArray[Any]]:
        """From a line for each cell, with states as their names."""
        return {
            name: np.take(states, line.astype(np.intp)) if (states := self.states(cell)) else line
            for cell, (name, line) in enumerate(zip(self.names, values, strict=False))
        }
