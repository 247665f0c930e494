"""A simulated kitchen. All that it gives is synthetic."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from credent import _core

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from credent._options import KitchenSceneOptions


class Frame(NamedTuple):
    """A tenth of a second in the kitchen."""

    time: float
    #: Lines of a log, for `World.replay` or `World.apply`.
    records: list[str]
    #: The truth about the things that changed; in the first frame, about all.
    things: list[dict[str, Any]]


def simulate_kitchen(
    scene: Literal["breakfast", "memory", "watering", "intentions"] = "breakfast",
    **options: Unpack[KitchenSceneOptions],
) -> Iterator[Frame]:
    """The frames of a scene, as a camera with noise, occlusion and false detections sees it.

    Options: seconds, people, objects, noise, detection_probability, clutter, occlusion, seed.
    """
    return _frames(_core.Kitchen.make(scene, dict(options)))


def _frames(kitchen: _core.Kitchen) -> Iterator[Frame]:
    while frame := kitchen.step():
        truth = json.loads(frame[1])
        yield Frame(truth["time"], frame[0].splitlines(), truth["things"])
