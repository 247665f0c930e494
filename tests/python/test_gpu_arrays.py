"""On the emulated GPU, which refuses a kernel that is given the host's memory."""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
import pytest

import credent
import mock_gpu
from credent import ConditionalDensity, Density, Mixture, _core
from helpers import BUILD, Array, assert_close, plain_log_density

PLUGIN = str(BUILD / "lib/libcredent_emulated.so")


@pytest.fixture(autouse=True)
def emulated(on_the_cpu: None, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    monkeypatch.setenv("CREDENT_CUDA_PLUGIN", PLUGIN)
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


def test_a_read_only_array_of_an_unknown_library(truth: Mixture, rows: Array) -> None:
    scores = truth.log_density(mock_gpu.ReadOnlyArray(mock_gpu.asarray(rows)))
    assert type(scores) is np.ndarray
    assert_close(scores, plain_log_density(truth, rows))


def test_auto_takes_the_gpu_only_for_large_work(truth: Mixture, rows: Array) -> None:
    def uses_gpu(call: Any) -> bool:
        before = downloaded_bytes()
        with credent.context(device="auto"):
            call()
        return downloaded_bytes() > before

    assert not uses_gpu(lambda: Density(max_components=2).fit(rows).score(rows))
    assert not uses_gpu(lambda: truth.reduce(1).sample(10))
    assert uses_gpu(lambda: truth.log_density(mock_gpu.asarray(rows)))
    # An iterator counts as 10,000 rows, however soon it ends.
    wide = np.random.default_rng(0).normal(size=(60, 40))
    assert not uses_gpu(lambda: Density(method="kde", bandwidth=0.5).fit(wide))
    assert uses_gpu(lambda: Density(method="kde", bandwidth=0.5).fit(iter([wide])))


def downloaded_bytes() -> int:
    count = ctypes.CDLL(PLUGIN).credent_downloaded_bytes
    count.restype = ctypes.c_size_t
    return int(count())


@pytest.mark.usefixtures("no_host")
@pytest.mark.parametrize("conditional", [False, True])
def test_a_large_fit_leaves_most_rows_on_the_gpu(truth: Mixture, conditional: bool) -> None:
    values = truth.sample(1_100_000, seed=2).astype("f4")
    kind = ConditionalDensity if conditional else Density

    def fit(table: Any, device: Any) -> Any:
        model = kind(method="em", init=start, iterations=2, device=device)
        return model.fit(table[:, :1], table[:, 1]) if conditional else model.fit(table)

    start = Mixture(truth.weights, truth.means + 0.3, truth.covariances, ["x0", "x1"])
    if conditional:
        start = Mixture(truth.weights, start.means, truth.covariances, ["x0", "y"]).conditional(
            "x0"
        )
    on_gpu = mock_gpu.asarray(values)
    before = downloaded_bytes()
    model = fit(on_gpu, "cuda")
    assert 0 < downloaded_bytes() - before < values.nbytes / 3
    expected = fit(values, "cpu")
    assert model.summary_[:4] == expected.summary_[:4]
    assert model.summary_.training_nll == pytest.approx(expected.summary_.training_nll, abs=1e-5)
    assert model.mixture_.means == pytest.approx(expected.mixture_.means, abs=1e-4)


@pytest.mark.usefixtures("no_host")
def test_a_small_fit_waits_for_the_producer_and_is_the_hosts(rows: Array) -> None:
    unwritten = mock_gpu.asarray(np.zeros_like(rows))
    unwritten.pending = rows
    mock_gpu.streams.clear()
    quick = Density(method="em", components=2, iterations=2)
    assert quick.fit(unwritten).mixture_ == quick.fit(rows).mixture_
    (stream,) = mock_gpu.streams
    assert stream > 2


def test_weights_and_missing_cells_go_through_the_host(truth: Mixture, rows: Array) -> None:
    quick = Density(method="em", components=2, iterations=2)
    few, weights = rows[:99], np.arange(99.0)
    weighted = quick.fit(mock_gpu.asarray(few), None, mock_gpu.asarray(weights)).mixture_
    assert weighted == quick.fit(few, None, weights).mixture_
    rows[3, 1] = np.nan
    assert quick.fit(mock_gpu.asarray(few)).mixture_ == quick.fit(few).mixture_
    assert_close(truth.log_density(mock_gpu.asarray(rows)).view, truth.log_density(rows))


def test_unusable_arrays_are_refused(truth: Mixture, rows: Array) -> None:
    with pytest.raises(ValueError, match="must hold float32, float64"):
        truth.log_density(mock_gpu.asarray(rows.astype("f2")))
    with pytest.raises(ValueError, match="one sample has no density"):
        Density().fit(mock_gpu.asarray(rows[:1]))
    with pytest.raises(ValueError, match="row 0: column 0 is inf"):
        Density().fit(mock_gpu.asarray(np.full_like(rows, np.inf)))
    shifted = mock_gpu.asarray(rows).view.reshape(-1).view("u1")[4:36].view("f8").reshape(2, 2)
    with pytest.raises(ValueError, match="not aligned"):
        truth.log_density(mock_gpu.GpuArray(shifted))
    elsewhere = mock_gpu.asarray(rows)
    elsewhere.device_id = 1
    with pytest.raises(ValueError, match="on GPU 1"):
        truth.log_density(elsewhere)
    with credent.context(device="cpu"), pytest.raises(ValueError, match="the array is on a GPU"):
        _core.Gpu()
