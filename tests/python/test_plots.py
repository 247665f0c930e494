import runpy
from collections.abc import Iterator
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import room
from credent import KalmanFilter, Localizer, Mixture, System
from helpers import EXAMPLES, Array, assert_close


@pytest.fixture(autouse=True)
def close_figures() -> Iterator[None]:
    yield
    plt.close("all")


def test_regions_hold_their_probability(truth: Mixture, rows: Array) -> None:
    ax = plt.subplot()
    assert truth.plot(rows, columns=["b", "a"], ax=ax) is ax
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("b", "a")
    assert_close(ax.collections[0].get_offsets(), rows[:, ::-1])
    draws = truth.sample(4000)[:, ::-1]
    shares = [patch.get_path().contains_points(draws).mean() for patch in ax.patches]
    # Four standard errors.
    np.testing.assert_allclose(shares, [0.95, 0.75, 0.5, 0.25], atol=0.032)


def test_one_column_is_a_curve_over_a_histogram(truth: Mixture, rows: Array) -> None:
    ax = truth.renamed(["a", "$_{"]).plot({"$_{": rows[:, 1]}, columns=1)
    x, y = np.asarray(ax.lines[0].get_data())
    np.testing.assert_allclose(y, np.exp(truth.marginal("b").log_density(x)), atol=1e-3)
    assert len(ax.patches) == 1
    ax.figure.canvas.draw()


def test_bands_follow_the_conditional_density() -> None:
    ax = Mixture(1, [0, 0], [[1, 2], [2, 5]], ["x", "y"], ["x"]).plot()  # y = 2x + N(0, 1)
    inside = ax.patches[0].get_path().contains_points([(1, 3.9), (1, 0.1), (1, 4.05), (1, -0.05)])
    assert inside.tolist() == [True, True, False, False]


def test_tracks_and_maps() -> None:
    nile = System.load(EXAMPLES / "nile.yaml")
    run = nile.simulate(20)
    track = nile.filter(run)
    estimate, true_state = track.plot(ax=plt.subplot(311)).lines
    assert_close([estimate.get_ydata(), true_state.get_ydata()], [track["level"], run["level"]])
    kalman = KalmanFilter(1, 1469.1, 1, 15099, 0, 1e7).filter(run["volume"])
    assert_close(kalman.plot(ax=plt.subplot(312)).lines[0].get_ydata(), track["level"])
    localizer = Localizer(room.occupancy(), start=room.route()[0])
    path = [localizer.update(room.scan_at(pose), pose) for pose in room.route()[:3]]
    ax = localizer.plot(path, plt.subplot(313))
    assert_close([ax.get_xlim(), ax.get_ylim()], [(0, 8), (0, 6)])
    assert_close(ax.lines[0].get_xdata(), [one.pose.x for one in path])


def test_the_examples_run(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.chdir(tmp_path)
    modes = runpy.run_path(str(EXAMPLES / "python/fit_and_plot.py"))["modes"]
    np.testing.assert_allclose(modes, np.array([100, 40]) / (1 + np.exp(-2.5)), atol=3)
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    runpy.run_path(str(EXAMPLES / "python/learn_and_filter.py"))
    gaussian, learned = (
        float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()[-2:]
    )
    assert learned < 0.5 * gaussian
