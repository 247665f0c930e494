"""The library's notes, as Python's warnings."""

import warnings
from collections.abc import Iterable

from credent import _core


def warn(notes: Iterable[str], stacklevel: int = 2) -> None:
    """`stacklevel` counts from the caller, as that of `warnings.warn` does."""
    for note in notes:
        warnings.warn(_core.with_keywords(note), stacklevel=stacklevel + 1)
