"""Hybrid dynamic Bayesian networks: asking them, following tables with them, and training them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from credent import _core
from credent._arrays import Array
from credent._beliefs import Beliefs, Recognition, Scores, Selection, States, selection_of
from credent._feed import source_of, words_at
from credent._messages import warn
from credent._mixture import Mixture, Path
from credent._rows import named_cells
from credent._running import Uncopyable
from credent._slices import Layout

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    from credent._network_options import (
        InferenceOptions,
        KitchenOptions,
        RecognizeOptions,
        TrainOptions,
        TuningOptions,
    )


class TrainSummary(NamedTuple):
    """`inferred` says whether EM was needed; `history` has the log-likelihood of each pass."""

    log_likelihood: float
    history: list[float]
    iterations: int
    stop_reason: str
    slices: int
    inferred: bool
    notes: list[str]
    seconds: float


class BudgetTrial(NamedTuple):
    """Shares of the full model's work, and of the rows in which that recognises another state."""

    budget: float
    situations: int
    work: float
    disagreement: float


class Network:
    """An immutable network, from the text of a network file or the same as a mapping.

    A *table* is a data frame, a mapping of columns, an iterator of these, or the path of a file.
    Its columns are named like nodes, hold states by name, and may have gaps. A list holds several
    tables, each with its own sequences.
    """

    def __init__(self, definition: str | Mapping[str, Any], /) -> None:
        if isinstance(definition, Mapping):
            definition = json.dumps(definition, default=_plain, ensure_ascii=False, indent=1)
        if not isinstance(definition, str):
            raise ValueError("a network is text or a mapping; Network.load reads a file")
        self._adopt(_core.Network.parse(definition))

    def _adopt(self, network: _core.Network) -> Network:
        self._network = network
        facts = network.describe()
        self.name: str = facts["name"]
        self.nodes: tuple[str, ...] = tuple(facts["nodes"])
        #: The node to recognise and score.
        self.target: str | None = self.nodes[facts["target"]] if facts["target"] >= 0 else None
        self.dynamic: bool = facts["dynamic"]
        self.step_seconds: float = facts["step_seconds"]
        #: Of the training that made it.
        self.summary: TrainSummary | None = None
        return self

    @classmethod
    def _of(cls, network: _core.Network) -> Network:
        return cls.__new__(cls)._adopt(network)

    @classmethod
    def load(cls, path: Path) -> Network:
        """Reads YAML, BIF, XMLBIF or Hugin's .net."""
        return cls._of(_core.Network.load(path))

    @classmethod
    def kitchen(cls, **options: Unpack[KitchenOptions]) -> Network:
        """The synthetic kitchen, of 611 nodes by default."""
        return cls._of(_core.Network.kitchen(dict(options)))

    def save(self, path: Path) -> None:
        """Writes BIF for .bif, Graphviz for .dot and .gv, and otherwise YAML."""
        self._network.save(path)

    def text(self, to: Literal["yaml", "bif", "graphviz"] = "yaml") -> str:
        """What `save` would write."""
        return self._network.text(to)

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self._network)

    @property
    def columns(self) -> tuple[str, ...]:
        """Those of the nodes in order, and then those of the classifiers."""
        return tuple(self._layout.names)

    def cells(self, table: Any) -> Array:
        """A table as a matrix of all `columns`, with states as positions and NaN for gaps."""
        return self._layout.rows(table)

    def states(self, node: str) -> list[str]:
        """Empty for a continuous node."""
        return self._network.states(self._network.node(node))

    def _states_of(self, nodes: Iterable[int]) -> States:
        return {self.nodes[node]: own for node in nodes if (own := self._network.states(node))}

    def parents(self, node: str) -> list[str]:
        """One in the slice before reads "previous NAME", as in a file."""
        arcs = self._network.parents(self._network.node(node))
        return [("previous " if previous else "") + self.nodes[one] for one, previous in arcs]

    def table(self, node: str, initial: bool = False) -> Array:
        """With an axis for each parent and lastly the node's own. `initial`: in the first slice."""
        index = self._network.node(node)
        arcs = self._network.parents(index)
        axes = [*(one for one, previous in arcs if not (initial and previous)), index]
        table = self._network.table(index, initial)
        return table.reshape([len(self._network.states(axis)) for axis in axes])

    def sample(self, slices: int = 1, seed: int = 0) -> dict[str, NDArray[Any]]:
        """Draws a sequence of all nodes, by column."""
        return dict(self._layout.columns(self._network.sample(slices, seed).T))

    def unroll(self, slices: int) -> Network:
        """The static network of so many slices, whose nodes are named NODE@SLICE."""
        return self._of(self._network.unroll(slices))

    def infer(
        self,
        hard: Mapping[str, Any] | None = None,
        soft: Mapping[str, ArrayLike] | None = None,
        **options: Unpack[InferenceOptions],
    ) -> Beliefs:
        """Compiles the network and asks it once; see `Inference`."""
        return Inference(self, **options).run(hard, soft)

    def _has_all_nodes(self, table: dict[str, Any]) -> bool:
        return len(table) >= len(self.nodes) and list(table) == self._layout.names[: len(table)]

    def _selection(self, fields: dict[str, Any]) -> Selection:
        return selection_of(fields, self.states(self.target) if self.target else [])

    def recognize(self, tables: Any, **options: Unpack[RecognizeOptions]) -> Recognition:
        """The belief after each row, with the options of `credent recognize`.

        Args:
            method: "smooth" and "most-likely" use later rows too.
            watch: The nodes whose beliefs are wanted; by default the target. The first one's
                column holds labels for `scores`, and is no evidence.
            observe: Nodes with parents and children whose columns are measurements.
            select: Submodel selection; "auto" uses it for large networks with situations.
        """
        columns, values, words, notes, facts = _core.recognize(
            self._network, *_sources(tables, options.get("time")), dict(options)
        )
        # That a sample has no times, and has the nodes that are inferred, is no news.
        is_sample = type(tables) is dict and self._has_all_nodes(tables)
        warn([*(() if is_sample else notes), *facts["warnings"]])
        result = Recognition(zip(columns, values.T, strict=True))
        for place, own in words.items():
            result[columns[place]] = words_at(values[:, place], own)
        result.states = self._states_of(facts["watched"])
        result.log_likelihood, result.approximate = facts["log_likelihood"], facts["approximate"]
        result.selection, result.scores = self._selection(facts["selection"]), None
        if facts["scores"]:
            accuracy, macro_f1, f1, counts = facts["scores"]
            each = dict(zip(next(iter(result.states.values())), f1.tolist(), strict=True))
            result.scores = Scores(accuracy, macro_f1, each, counts.astype(np.int64))
        return result

    def train(self, tables: Any, **options: Unpack[TrainOptions]) -> Network:
        """This network with learned parameters: counted from labels, or by EM where any lack."""
        network, fields = _core.train(
            self._network, _sources(tables, options.get("time"))[0], dict(options)
        )
        trained = self._of(network)
        trained.summary = TrainSummary(**fields)
        warn(trained.summary.notes)
        return trained

    def tune_selection(
        self, tables: Any, tolerance: float = 0.02, **options: Unpack[TuningOptions]
    ) -> tuple[dict[str, Any], list[BudgetTrial]]:
        """Replays held-out rows. Gives `select`, `situations` and `budget`, and all trials.

        `tolerance` is the share of rows that may be recognised otherwise than by the full model.
        """
        chosen, trials = _core.tune_selection(
            self._network, _sources(tables, options.get("time"))[0], tolerance, dict(options)
        )
        return chosen, [BudgetTrial(*trial) for trial in trials]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text(),), {"summary": self.summary}

    def __repr__(self) -> str:
        target = f", target {self.target}" if self.target else ""
        return f"<{'Dynamic n' if self.dynamic else 'N'}etwork of {len(self.nodes)} nodes{target}>"


class Inference(Uncopyable):
    """A network compiled for many questions about one slice.

    Args:
        query: The nodes whose beliefs are wanted; by default all.
        observed: Nodes that have hard evidence in every question, which cuts their loops.
        components: Gaussians that a message may have before it is reduced.
        memory_limit: A network that needs more is refused.
    """

    def __init__(self, network: Network, **options: Unpack[InferenceOptions]) -> None:
        self.network = network
        self._inference = _core.Inference(network._network, dict(options))
        self._states = network._states_of(self._inference.queries())

    def run(
        self, hard: Mapping[str, Any] | None = None, soft: Mapping[str, ArrayLike] | None = None
    ) -> Beliefs:
        """`hard` gives nodes a state or their numbers, and `soft` a likelihood for each state."""
        probabilities, densities, log_evidence, approximate = self._inference.run(
            _findings(hard), _findings(soft)
        )
        beliefs = Beliefs(self._states, probabilities)
        beliefs.densities = {self.network.nodes[n]: Mixture._of(d) for n, d in densities.items()}
        beliefs.log_likelihood, beliefs.approximate = log_evidence, approximate
        return beliefs


def _sources(tables: Any, time: str | None) -> tuple[list[Any], int]:
    listed = tables if isinstance(tables, list | tuple) else [tables]
    if not listed:
        raise ValueError("there are no tables")
    sources, rows = zip(*(source_of(table, time or "time") for table in listed), strict=True)
    return list(sources), sum(rows)


def _findings(evidence: Any) -> dict[str, Any]:
    cells = {} if evidence is None else named_cells(evidence)
    if cells is None:
        raise ValueError("evidence must map the names of nodes to their values")
    return cells


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise ValueError(f"a network's definition cannot hold a {type(value).__name__}")
