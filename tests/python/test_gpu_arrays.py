"""On the emulated GPU, which refuses a kernel that is given the host's memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pytest

import credent
import mock_gpu
from credent import ConditionalDensity, Density, Mixture, _core
from helpers import BUILD, Array, assert_close, plain_log_density


@pytest.fixture(autouse=True)
def emulated(on_the_cpu: None, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    monkeypatch.setenv("CREDENT_CUDA_PLUGIN", str(BUILD / "lib/libcredent_emulated.so"))
    with credent.context(device="cuda"):
        yield


@pytest.fixture
def no_host(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("credent._gpu.to_host", lambda _: pytest.fail("copied to the host"))


@pytest.mark.usefixtures("no_host")
@pytest.mark.parametrize("kind", ["f4", "f8", "i4", "i8"])
def test_scores_stay_on_the_gpu(truth: Mixture, rows: Array, kind: str) -> None:
    values = rows.astype(kind)
    density = Density.from_mixture(truth)
    on_gpu = mock_gpu.asarray(values)
    for view in (on_gpu, on_gpu[5::3], mock_gpu.asarray(values.T).T):
        scores: Any = density.score_samples(view)
        assert isinstance(scores, mock_gpu.GpuArray)
        assert_close(scores.view, plain_log_density(truth, view.view))
    assert density.score(on_gpu) == pytest.approx(plain_log_density(truth, values).mean())


@pytest.mark.usefixtures("no_host")
def test_conditional_scores_and_means_stay_there(rows: Array) -> None:
    x, y = rows[:100, :1], np.c_[rows[:100, 1], rows[100:200, 0]]
    model = ConditionalDensity(method="em", components=2, device="cpu").fit(x, y)
    scores, means = model.score_samples(x, y), model.predict(x)
    model.set_params(device="auto")
    on_gpu: Any = mock_gpu.asarray(x), mock_gpu.asarray(y)
    assert_close(model.score_samples(*on_gpu).view, scores)
    assert_close(model.predict(on_gpu[0]).view, means)


def test_the_producer_is_told_our_stream(truth: Mixture, rows: Array) -> None:
    unwritten = mock_gpu.asarray(np.zeros_like(rows))
    unwritten.pending = rows
    mock_gpu.streams.clear()
    assert_close(truth.log_density(unwritten).view, plain_log_density(truth, rows))
    # Once for the rows, and once for its copy of the result. Small numbers are default streams.
    assert len(mock_gpu.streams) == 2
    assert mock_gpu.streams[0] == mock_gpu.streams[1] > 2


def test_missing_cells_and_fits_go_through_the_host(truth: Mixture, rows: Array) -> None:
    quick = Density(method="em", components=2, iterations=2)
    assert quick.fit(mock_gpu.asarray(rows[:99])).mixture_ == quick.fit(rows[:99]).mixture_
    rows[3, 1] = np.nan
    assert_close(truth.log_density(mock_gpu.asarray(rows)).view, truth.log_density(rows))


def test_unusable_arrays_are_refused(truth: Mixture, rows: Array) -> None:
    with pytest.raises(ValueError, match="must hold float32, float64"):
        truth.log_density(mock_gpu.asarray(rows.astype("f2")))
    elsewhere = mock_gpu.asarray(rows)
    elsewhere.device_id = 1
    with pytest.raises(ValueError, match="on GPU 1"):
        truth.log_density(elsewhere)
    with credent.context(device="cpu"), pytest.raises(ValueError, match="the array is on a GPU"):
        _core.Gpu()
