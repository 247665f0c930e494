import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pytest

import credent
from helpers import BUILD, Array

os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(autouse=True)
def on_the_cpu() -> Iterator[None]:
    with credent.context(device="cpu"):
        yield


@pytest.fixture(scope="session")
def truth() -> credent.Mixture:
    """Two tilted components that hardly overlap."""
    covariances = [[[1, 0.6], [0.6, 1]], [[0.5, -0.2], [-0.2, 2]]]
    return credent.Mixture([0.3, 0.7], [[0, 0], [5, 8]], covariances, ["a", "b"])


@pytest.fixture
def rows(truth: credent.Mixture) -> Array:
    return np.ascontiguousarray(truth.sample(600, seed=1))


@pytest.fixture(scope="session")
def program() -> Callable[..., str]:
    """Runs the `credent` command, and gives its standard output."""

    def run(*arguments: object) -> str:
        command = [str(BUILD / "bin/credent"), *map(str, arguments), "--device", "cpu"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    return run


@pytest.fixture(scope="session")
def data() -> Path:
    if not Path(os.environ.get("CREDENT_DATA", "none"), "filter").is_dir():
        pytest.skip("CREDENT_DATA names no folder of real data sets")
    return Path(os.environ["CREDENT_DATA"])
