import copy
import io
import pickle
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest

import room
from credent import Filter, FilterStream, KalmanBatch, KalmanFilter, Localizer, Mixture, System
from helpers import EXAMPLES, assert_close

ROBOT = """
states: [x, y]
parameters: {slip: 0.1}
controls: [vx]
landmarks:
  post: {north: {x: 0, y: 5}, east: {x: 6, y: 1}}
prior: {mean: [0, 0], deviation: 0.3}
transition:
  equations: {x: x + vx * dt}
  noise: {variance: slip^2 * dt}
sensors:
  radio:
    equations: {range: "hypot(post.x - x, post.y - y)"}
    noise: {deviation: 0.2}
simulate: {vx: 0.3 * sin(t / 5)}
"""
METHODS = ["ekf", "ukf", "mixture", "particle"]


@pytest.fixture(scope="module")
def robot() -> System:
    return System(ROBOT)


@pytest.fixture
def run(robot: System) -> pd.DataFrame:
    return pd.DataFrame(robot.simulate(30, seed=1))


@pytest.mark.parametrize("method", METHODS)
def test_steps_rows_tables_and_the_command_agree(
    program: Callable[..., str], robot: System, run: pd.DataFrame, tmp_path: Path, method: Any
) -> None:
    (tmp_path / "robot.yaml").write_text(ROBOT)
    run.to_csv(tmp_path / "run.csv", index=False)
    output = program("filter", tmp_path / "robot.yaml", tmp_path / "run.csv", "--method", method)
    expected = pd.read_csv(io.StringIO(output))
    track = robot.filter(run, method=method)
    assert list(track) == list(expected)
    assert_close(pd.DataFrame(track), expected)
    assert_close(robot.filter(tmp_path / "run.csv", method=method).means, track.means)
    assert track.summary.accuracy is not None
    assert track.summary.accuracy.rmse < 0.4

    stepped, stream = Filter(robot, method=method), FilterStream(robot, list(run), method=method)
    for i, row in run.iterrows():
        if i > 0:
            stepped.predict(1, vx=run["vx"][i - 1])
        innovation = stepped.update(row["range"], post=row["post"])
        assert stream.push(row).log_likelihood == pytest.approx(innovation.log_likelihood)
        assert_close([stepped.mean, stream.mean], [track.means[i]] * 2)
    assert stepped.time == stream.time == 29
    assert stream.summary.accuracy == track.summary.accuracy
    assert stepped.log_likelihood == pytest.approx(track.summary.log_likelihood)
    np.testing.assert_allclose(stepped.mixture().covariance, stepped.covariance, atol=1e-6)


def test_a_linear_system_is_its_kalman_filter() -> None:
    nile = System.load(EXAMPLES / "nile.yaml", gauge_variance=9000)
    volume = nile.simulate(50)["volume"]
    volume[7] = np.nan
    kalman = KalmanFilter(1, 1469.1, 1, 9000, 0, 1e7)
    track = pickle.loads(pickle.dumps(nile)).filter(volume)
    assert track.method == "kalman"
    assert_close(track.means, kalman.filter(volume).means)
    smoothed = kalman.smooth(volume)
    assert_close(nile.filter(volume, smooth=True).deviations ** 2, smoothed.covariances[:, 0])


def test_smoothing_warns_if_auto_takes_a_lesser_method(robot: System, run: pd.DataFrame) -> None:
    with pytest.warns(UserWarning, match="smoothing keeps one Gaussian"):
        chosen = robot.filter(run, smooth=True)
    assert chosen.method == "ukf"
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_close(robot.filter(run, smooth=True, method="ukf").means, chosen.means)
        assert robot.filter(run).method == Filter(robot).method == "mixture"


def test_tables_come_in_any_form(robot: System, run: pd.DataFrame) -> None:
    expected = robot.filter(run, method="ukf").means
    stamps = pd.Timestamp("2024-05-01", tz="Europe/Berlin") + pd.to_timedelta(run["t"], "s")
    forms: list[Any] = [
        pl.DataFrame(robot.simulate(30, seed=1)),
        (run[first : first + 7] for first in range(0, 30, 7)),
        run.assign(t=stamps, remark="text"),
        run.astype({"post": "category"}).rename(columns=str.upper),
    ]
    for form in forms:
        assert_close(robot.filter(form, method="ukf").means, expected)
    run.loc[3, "post"], run.loc[4, "post"] = "west", None
    summary = robot.filter(run, method="ukf").summary
    assert (summary.used, summary.unknown_landmark, summary.incomplete) == (28, 1, 1)


def test_a_simulation_follows_given_controls(robot: System) -> None:
    run = System(ROBOT, slip=0).simulate({"t": [0, 2, 3], "vx": [1, 4, 0], "other": list("abc")})
    assert_close(np.diff(run["x"]), [2, 4])


def test_a_late_row_is_replayed(robot: System, run: pd.DataFrame) -> None:
    rows = run[["t", "vx", "post", "range"]].to_dict("records")[:4]
    stream = FilterStream(robot, method="ukf", horizon=1.5)
    assert [stream.push(**rows[i]).late for i in (0, 1, 3, 2)] == [0, 0, 0, 1]
    assert stream.push(t=0.5, vx=1).late == 2
    assert_close(stream.mean, robot.filter(run[:4], method="ukf").means[-1])


def test_a_copy_goes_on_alike(robot: System) -> None:
    first = Filter(robot, particles=500, seed=3)
    second = copy.deepcopy(first)
    for one in (first, second):
        one.predict(vx=1)
        one.update(5.2, post="north")
    points, weights = second.particles()
    assert (first.method, points.shape) == ("particle", (500, 2))
    assert np.array_equal(first.mean, second.mean)
    np.testing.assert_allclose(weights @ points, first.mean, atol=1e-5)


def test_a_mixture_serves_as_noise() -> None:
    noise = Mixture([1, 1], [-2, 2], [0.01, 0.01])
    sensor = {"equations": {"y": "x"}, "noise": {"model": noise}}
    definition = {"prior": {"deviation": np.float64(3)}, "transition": {"noise": {"deviation": 1}}}
    system = System({"states": ["x"], **definition, "sensors": {"echo": sensor}})
    belief = Filter(pickle.loads(pickle.dumps(system)))
    belief.update(0)
    exact = Mixture(1, 0, 9) * noise
    assert belief.log_density(2) == pytest.approx(exact.log_density(2)[0], abs=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: System("states: ["), "system:"),
        (lambda s: System(ROBOT, slope=1), "slope"),
        (lambda s: System.load("absent.yaml"), "absent.yaml"),
        (lambda s: Filter(ROBOT), "a System is needed"),  # type: ignore[arg-type]
        (lambda s: Filter(s, method="kalman"), "linear"),
        (
            lambda s: Filter(s, method="ekf", particles=9),
            "particles belongs to the method particle",
        ),
        (lambda s: Filter(s, particles=0), "particles"),
        (lambda s: Filter(s).predict(-1), "time"),
        (lambda s: Filter(s).predict(vy=1), "no control, column or landmark vy"),
        (lambda s: Filter(s).update(1), "needs post="),
        (lambda s: Filter(s).update(1, post="west"), "there is no post west"),
        (lambda s: Filter(s).update([1, 2], post="east"), "2"),
        (lambda s: Filter(s).update(1, "lidar"), "sensor must be one of"),
        (lambda s: Filter(s).particles(), "has no particles"),
        (lambda s: FilterStream(s).push(vx=1), "time is missing"),
        (lambda s: FilterStream(s).push(t=0, speed=1), "speed is none of the columns"),
        (lambda s: s.filter({"range": [1], "post": ["east"]}), '"vx"'),
        (lambda s: s.filter({"range": [1, 2], "post": ["east"], "vx": [0]}), "rows"),
        (lambda s: s.filter({"range": [], "post": [], "vx": []}), "no row"),
        (lambda s: s.simulate(-1), "cannot be negative"),
    ],
)
@pytest.mark.filterwarnings("ignore:the table")
def test_bad_input_raises(robot: System, call: Callable[[System], object], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        call(robot)


TIMES: dict[str, Callable[[pd.Series], Any]] = {
    "dates": lambda dates: dates,
    "durations": lambda dates: dates - dates[0],
    "text": lambda dates: dates.astype(str),
    "text in UTC": lambda dates: dates.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    # The clocks go forward within the run.
    "zone": lambda dates: dates.dt.tz_localize("UTC").dt.tz_convert("CET"),
    "arrow": lambda dates: dates.dt.tz_localize("UTC").astype("timestamp[us, CET][pyarrow]"),
}


@pytest.mark.parametrize("form", TIMES.values(), ids=TIMES)
def test_times_come_in_any_form(robot: System, run: pd.DataFrame, form: Callable[..., Any]) -> None:
    expected = robot.filter(run.assign(t=3 * run["t"]), method="ekf").means
    dates = pd.Timestamp("2020-03-29 00:59:30") + pd.to_timedelta(3 * run["t"], unit="s")
    dated = run.assign(t=form(dates))
    # The control is a function of the row alone, so the time's origin plays no part.
    for table in dated, dated.set_index("t"):
        assert_close(robot.filter(table, method="ekf").means, expected)
    for rows in dated.itertuples(index=False), dated.to_records(index=False):
        stream = FilterStream(robot, list(dated), method="ekf")
        for row in rows:
            stream.push(row)
        assert_close(stream.mean, expected[-1])


def test_simulates_at_the_times_of_an_index(robot: System) -> None:
    plan = pd.DataFrame({"t": [0, 2, 7], "vx": 1.0}).set_index("t")
    assert_close(robot.simulate(plan)["t"], [0, 2, 7])


def test_a_system_outlives_its_file(robot: System, run: pd.DataFrame, tmp_path: Path) -> None:
    file = tmp_path / "robot.yaml"
    file.write_text(ROBOT)
    system = System.load(file)
    file.write_text(ROBOT.replace("slip: 0.1", "slip: 9"))
    expected = robot.filter(run, method="ekf").means
    for other in copy.deepcopy(system), pickle.loads(pickle.dumps(system)):
        assert_close(other.filter(run, method="ekf").means, expected)


def test_an_innovation_can_be_pickled() -> None:
    innovation = pickle.loads(pickle.dumps(KalmanFilter(1, 1, 1, 3, 0, 1).update(4)))
    assert innovation.outcome == "used"
    assert_close([innovation.residual, innovation.deviation], [[4], [2]])
    assert innovation.squared_distance == pytest.approx(4)
    assert innovation.log_likelihood == pytest.approx(-2 - np.log(8 * np.pi) / 2)


def test_a_copy_never_shares_its_state(robot: System) -> None:
    localizer = Localizer(room.occupancy(), particles=100)
    for running in FilterStream(robot), KalmanBatch(1, 1, 1, 1, [[0]], 1), localizer:
        with pytest.raises(TypeError, match="cannot be pickled or copied"):
            copy.copy(running)
