"""The arguments of `fit` and `score`, as one batch for each chunk of the data."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from credent import _core
from credent._arrays import Array, as_floats
from credent._tables import Table, chunks_of, distinct, is_chunked, on_host

#: The library converts what it is given, so a large array goes to it in pieces.
_PIECE_ROWS = 1 << 16


class Schema(NamedTuple):
    """The names of the columns of X and y, and whether X's are its own."""

    features: list[str]
    outputs: list[str]
    named: bool


class Batch(NamedTuple):
    #: The columns of X, then of y.
    blocks: list[Any]
    weights: Array | None
    groups: Array | None

    def pieces(self) -> Iterator["Batch"]:
        blocks = on_host(self.blocks)
        for first in range(0, len(blocks[0]), _PIECE_ROWS):
            rows = slice(first, first + _PIECE_ROWS)
            weights, groups = (None if one is None else one[rows] for one in self[1:])
            yield Batch([block[rows] for block in blocks], weights, groups)


def _names_in(argument: Any) -> list[str]:
    """An argument may name columns of X, in place of holding values."""
    if isinstance(argument, str):
        return [argument]
    is_list = isinstance(argument, list | tuple) and all(isinstance(one, str) for one in argument)
    return list(argument) if is_list else []


class Batches:
    """Reads the data once. Without a `schema`, the first chunk sets it."""

    def __init__(self, owner: str, schema: Schema | None, with_outputs: bool) -> None:
        self._owner = owner
        self._schema = schema
        self._with_outputs = with_outputs
        self._labels: dict[str, int] = {}
        #: Of the rows so far.
        self.total_weight = 0.0

    @property
    def schema(self) -> Schema:
        if self._schema is None:
            raise ValueError("there are no rows; an iterator can be read only once")
        return self._schema

    def read(
        self, X: Any, y: Any = None, weights: Any = None, groups: Any = None
    ) -> Iterator[Batch]:
        if not self._with_outputs:
            y = None
        if is_chunked(X) and not all(one is None or _names_in(one) for one in (y, weights, groups)):
            raise ValueError("with chunks, y, sample_weight and groups must name their columns")
        for chunk in chunks_of(X):
            is_pair = self._with_outputs and is_chunked(X) and isinstance(chunk, tuple)
            data, outputs = chunk if is_pair else (chunk, y)
            yield self._batch(Table(data), outputs, weights, groups)

    def _batch(self, table: Table, y: Any, weights: Any, groups: Any) -> Batch:
        if table.is_vector and table.names is None:
            raise ValueError(
                "X is a vector, but must be a table. Reshape your data with X.reshape(-1, 1) for "
                "one column, or X.reshape(1, -1) for one row"
            )
        taken: list[int] = []

        def take(names: Sequence[str]) -> list[int]:
            found = _core.match_columns(table.labels(), list(names), "X", False)
            taken.extend(found)
            return found

        if isinstance(weights, str):
            (weights,) = table.blocks(take([weights]))
        if isinstance(groups, str):
            groups = table.raw(take([groups])[0])
        if self._with_outputs and y is None and self._schema and self._schema.named and table.names:
            y = self._schema.outputs
        if names := _names_in(y):
            known = self._schema.outputs if self._schema else []
            is_reordered = sorted(map(str.lower, names)) == sorted(map(str.lower, known))
            positions = take(known if is_reordered else names)
            outputs, names = table.blocks(positions), [table.labels()[i] for i in positions]
        elif self._with_outputs:
            outputs, names = self._outputs(y, table.labels())
        else:
            outputs = []

        rest = [position for position in range(table.width) if position not in taken]
        if self._schema is None:
            self._schema = self._first_schema(table, rest, names)
        blocks = table.blocks(self._features(table, rest)) + outputs
        if len(names) != len(self.schema.outputs):
            raise ValueError(f"y has {len(names)} columns, but needs {len(self.schema.outputs)}")
        rows = blocks[0].shape[0]
        batch = Batch(blocks, self._weights(weights, rows), self._groups(groups))
        for part in (*blocks, batch.groups):
            if part is not None and part.shape[0] != rows:
                raise ValueError(f"inconsistent numbers of samples: {rows} and {part.shape[0]}")
        return batch

    def _outputs(self, y: Any, inputs: list[str]) -> tuple[list[Any], list[str]]:
        if y is None:
            raise ValueError(f"{self._owner} requires y to be passed, but the target y is None")
        table = Table(y, "y")
        known = self._schema.outputs if self._schema else []
        if table.names and len(known) > 1 and known != _output_names(len(known), inputs):
            return table.blocks(table.find(known)), known
        return table.blocks(), table.names or _output_names(table.width, inputs)

    def _first_schema(self, table: Table, rest: list[int], outputs: list[str]) -> Schema:
        if not rest:
            rows = np.shape(table.blocks()[0])[0] if table.blocks() else 0
            raise ValueError(
                f"X has 0 feature(s) (shape=({rows}, 0)) while a minimum of 1 is required."
            )
        labels = table.labels()
        features = [labels[position] for position in rest]
        names = features + outputs
        if len(set(names) - {""}) < len(names):
            name = next(name for name in names if not name or names.count(name) > 1)
            raise ValueError(f'each column of X and y needs a name of its own, unlike "{name}"')
        return Schema(features, outputs, table.names is not None)

    def _features(self, table: Table, rest: list[int]) -> list[int]:
        expected = self.schema.features
        if table.names and self.schema.named:
            return _core.match_columns(table.names, expected, "X", False)
        if len(rest) != len(expected):
            raise ValueError(
                f"X has {len(rest)} features, but {self._owner} is expecting {len(expected)} "
                "features as input"
            )
        return rest

    def _weights(self, given: Any, rows: int) -> Array | None:
        if given is None:
            self.total_weight += rows
            return None
        weights = as_floats(given, "sample_weight")
        if weights.ndim == 0:
            weights = np.full(rows, weights)
        if weights.shape != (rows,):
            raise ValueError(f"sample_weight has the shape {weights.shape}, but needs ({rows},)")
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError("sample_weight must hold numbers from 0 up")
        self.total_weight += float(weights.sum())
        return weights

    def _groups(self, given: Any) -> Array | None:
        if given is None:
            return None
        labels, places = distinct(given)
        codes = [self._labels.setdefault(label, len(self._labels)) for label in labels]
        return np.array(codes, dtype=np.float64)[places]


def _output_names(count: int, inputs: list[str]) -> list[str]:
    names = ["y"] if count == 1 else [f"y{j}" for j in range(count)]
    while not set(inputs).isdisjoint(names):
        names = [name + "_" for name in names]
    return names
