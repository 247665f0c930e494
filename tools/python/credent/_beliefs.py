"""What inference in a network gives."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from credent._arrays import Array
from credent._mixture import Mixture

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The states of discrete nodes, by name.
States = dict[str, list[str]]


class Scores(NamedTuple):
    """Recognised states against the labels. The confusion matrix has a row for each label."""

    accuracy: float
    macro_f1: float
    f1: dict[str, float]
    confusion: NDArray[np.int64]


class StatePath(NamedTuple):
    """Each node's state in every row, and their log-probability together with the measurements."""

    states: dict[str, NDArray[np.str_]]
    log_probability: float
    approximate: bool


class Selection(NamedTuple):
    """What submodel selection does. `reason` says why it is not `active`."""

    active: bool
    reason: str
    #: The target's states in each submodel.
    submodels: dict[str, list[str]]
    #: The one that a filter chose for its last row.
    submodel: str | None
    switches: int
    rechecks: int
    #: The mean share of the full model's work.
    work: float


def selection_of(fields: dict[str, Any], states: list[str]) -> Selection:
    """`states` are the target's."""
    submodels = {name: [states[i] for i in own] for name, own in fields["submodels"]}
    last = fields["submodels"][fields["submodel"]][0] if fields["submodel"] >= 0 else None
    return Selection(**{**fields, "submodels": submodels, "submodel": last})


class Beliefs(dict[str, Array]):
    """For each discrete node, the probabilities of its states along the last axis."""

    def __init__(self, states: States, probabilities: Array) -> None:
        first = 0
        for node, names in states.items():
            self[node] = probabilities[..., first : first + len(names)]
            first += len(names)
        self.states = states
        #: Of the continuous nodes that were not measured.
        self.densities: dict[str, Mixture] = {}
        #: Of all the evidence. In a batch, that of each person's last row.
        self.log_likelihood: Any = 0.0
        #: Whether a mixture was reduced or integrated, or selection left sensors out.
        self.approximate = False

    def likeliest(self, node: str | None = None) -> Any:
        """The name of the likeliest state, or one for each row. By default of the first node."""
        name = _discrete(self.states, node)
        found = np.take(self.states[name], self[name].argmax(axis=-1))
        return found if found.ndim else str(found)

    def by_state(self, node: str | None = None) -> dict[str, Any]:
        """Each state's probability under its name."""
        name = _discrete(self.states, node)
        shares = self[name].tolist() if self[name].ndim == 1 else self[name].T
        return dict(zip(self.states[name], shares, strict=True))

    def __repr__(self) -> str:
        return f"<Beliefs of {_some([*self, *self.densities])}>"


class Recognition(dict[str, NDArray[Any]]):
    """The beliefs for a table by column, as `credent recognize` writes them.

    It has the time, each watched node's likeliest state under its own name, and probabilities as
    NODE=STATE. `pandas.DataFrame(recognition)` makes a frame of it.
    """

    #: Of the watched discrete nodes.
    states: States
    log_likelihood: float
    approximate: bool
    #: Of the first of them, if the table has its labels.
    scores: Scores | None
    selection: Selection

    def probabilities(self, node: str | None = None) -> Array:
        """Rows × states, by default of the first node. A most likely sequence has 0 and 1."""
        name = _discrete(self.states, node)
        shares = [self.get(f"{name}={own}", self[name] == own) for own in self.states[name]]
        return np.column_stack(shares).astype(np.float64, copy=False)

    def plot(self, node: str | None = None, ax: Axes | None = None) -> Axes:
        """Draws the probabilities of a node's states over time, on top of each other."""
        from credent._plot import labelled

        name, time = _discrete(self.states, node), next(iter(self))
        ax = labelled(ax, (time, name))
        bands = ax.stackplot(self[time], self.probabilities(name).T, step="post")
        for text in ax.legend(bands, self.states[name], fontsize="small").get_texts():
            text.set_parse_math(False)
        ax.set_ylim(0, 1)
        return ax

    def __repr__(self) -> str:
        rows = len(next(iter(self.values())))
        accuracy = f", accuracy {self.scores.accuracy:.4f}" if self.scores else ""
        return f"<Recognition of {rows} rows{accuracy}: {_some(self)}>"


def _discrete(states: States, node: str | None) -> str:
    name = next(iter(states), "") if node is None else node
    if name not in states:
        raise ValueError(f'there are no probabilities of "{name}"; it must be discrete and watched')
    return name


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:6]) + (f" and {len(listed) - 6} more" if len(listed) > 6 else "")
