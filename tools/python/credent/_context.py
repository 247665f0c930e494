"""Where the work runs, and whether it shows progress."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Literal, NamedTuple

from credent import _core

Device = Literal["auto", "cpu", "cuda"]
Progress = bool | Callable[[str, float], object]


class DeviceInfo(NamedTuple):
    """An instruction set of the CPU, or a GPU. `problem` is empty if it can be used here."""

    kind: str
    name: str
    problem: str


def devices() -> list[DeviceInfo]:
    """Each instruction set that is built in, widest first, then the GPU."""
    return [DeviceInfo(*fields) for fields in _core.devices()]


@contextmanager
def context(
    device: Device | None = None, threads: int | None = None, progress: Progress | None = None
) -> Iterator[None]:
    """Settings for the calls that this thread makes within a `with` block.

    A filter or localiser keeps the device and threads that it was made with. None keeps what an
    outer block has set.

    Args:
        device: "auto" takes a usable GPU for large work and for arrays that are on it.
        threads: Host threads; 0 uses every core. Results do not depend on it.
        progress: True shows a tqdm bar. A function gets the stage and the fraction that is done,
            up to ten times a second, and stops the work by raising an exception.
    """
    outer = _core.settings.get()
    with ExitStack() as stack:
        if progress is None:
            report = outer[2]
        elif callable(progress):
            report = progress
        else:
            report = stack.enter_context(_bar()) if progress else None
        token = _core.settings.set(
            (device or outer[0], outer[1] if threads is None else threads, report)
        )
        stack.callback(_core.settings.reset, token)
        yield


@contextmanager
def _bar() -> Iterator[Callable[[str, float], None]]:
    from tqdm.auto import tqdm

    bar: Any = tqdm(total=1.0, leave=False, bar_format="{l_bar}{bar}| {elapsed}")

    def show(stage: str, fraction: float) -> None:
        bar.n = fraction
        bar.set_description(stage)

    with bar:
        yield show
