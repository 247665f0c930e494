import pickle
from typing import Any

import numpy as np
import pytest

from credent import KalmanBatch, KalmanFilter
from helpers import Array, assert_close

F, Q = np.array([[1, 0.5], [0, 1]]), np.array([[0.02, 0.01], [0.01, 0.05]])
H, R, B = np.array([[1.0, 0]]), np.array([[0.3]]), np.array([[0], [1.0]])
MEAN, COVARIANCE = np.array([0.0, 1]), np.diag([4.0, 1])
MEASURED = np.array([0.3, 0.2, np.nan, 1.9, 2.0, 3.1])
CONTROLS = np.linspace(-0.2, 0.3, 6)


def textbook() -> tuple[Array, Array, Array]:
    """The filtered means and covariances, and the smoothed means."""
    x, p, means, covariances = MEAN, COVARIANCE, [], []
    for y, u in zip(MEASURED, CONTROLS, strict=True):
        if not np.isnan(y):
            gain = p @ H.T @ np.linalg.inv(H @ p @ H.T + R)
            x, p = x + gain @ (y - H @ x), p - gain @ H @ p
        means.append(x)
        covariances.append(p)
        x, p = F @ x + B[:, 0] * u, F @ p @ F.T + Q
    smoothed = [means[-1]]
    for x, p, u in zip(means[-2::-1], covariances[-2::-1], CONTROLS[-2::-1], strict=True):
        gain = p @ F.T @ np.linalg.inv(F @ p @ F.T + Q)
        smoothed.insert(0, x + gain @ (smoothed[0] - F @ x - B[:, 0] * u))
    return np.array(means), np.array(covariances), np.array(smoothed)


def new_filter(**options: Any) -> KalmanFilter:
    return KalmanFilter(F, Q, H, R, MEAN, COVARIANCE, control=B, **options)


def test_steps_and_arrays_match_the_textbook() -> None:
    means, covariances, smoothed = textbook()
    kalman = new_filter()
    for t, y in enumerate(MEASURED):
        if t > 0:
            kalman.predict(CONTROLS[t - 1])
        assert kalman.update(y).outcome == ("missing" if t == 2 else "used")
        assert_close(kalman.mean, means[t])
        assert_close(kalman.covariance, covariances[t])
        kalman = pickle.loads(pickle.dumps(kalman))
    track = kalman.filter(MEASURED, CONTROLS)
    assert_close(track.means, means)
    assert_close(track.covariances, covariances)
    assert track.used.tolist() == [True, True, False, True, True, True]
    assert track.log_likelihood == pytest.approx(kalman.log_likelihood)
    assert_close(kalman.smooth(MEASURED, CONTROLS).means, smoothed)


def test_innovations_gates_and_copies() -> None:
    kalman = new_filter(gate=0.001)
    twin = kalman.copy()
    first = kalman.update([1.0])
    assert kalman.update(np.float32(50)).outcome == "gated"
    assert_close([first.residual, first.deviation], [[1], [np.sqrt(4.3)]])
    assert repr(first) == "<Innovation: used, residual [1], squared distance 0.2326>"
    twin.set_observation([0, 1], 1)
    twin.set_transition(2 * np.eye(2), Q)
    twin.update(3)
    twin.predict()
    assert_close(twin.mean, [0, 4])
    assert_close(kalman.filter(MEASURED, CONTROLS).means, textbook()[0])


def test_a_batch_is_many_filters() -> None:
    noises = np.array([R, 2 * R, 5 * R])
    batches = [KalmanBatch(F, Q, H, noises, [MEAN] * 3, COVARIANCE) for _ in range(2)]
    measured = MEASURED + np.arange(3)[:, np.newaxis]
    means = batches[0].run(measured)
    for t in range(len(MEASURED)):
        if t > 0:
            batches[1].predict()
        batches[1].update(measured[:, t])
    for i, noise in enumerate(noises):
        track = KalmanFilter(F, Q, H, noise, MEAN, COVARIANCE).filter(measured[i])
        assert_close(means[i], track.means)
        assert_close(batches[1].covariances[i], track.covariances[-1])
        assert_close(batches[1].log_likelihoods[i], track.log_likelihood)
    batches[1].reset(2, [7, 8], COVARIANCE)
    assert_close(batches[1].means[1:], [means[1, -1], [7, 8]])


@pytest.mark.parametrize("measured", [[1, 2], np.eye(2), None, "one", 1j, {}])
def test_a_bad_measurement_changes_nothing(measured: Any) -> None:
    kalman = new_filter()
    with pytest.raises(ValueError, match=r"measure"):
        kalman.update(measured)
    assert_close(kalman.mean, MEAN)


def test_bad_models_are_named() -> None:
    with pytest.raises(ValueError, match="transition"):
        KalmanFilter(F, -Q, H, R, MEAN, COVARIANCE)
    with pytest.raises(ValueError, match="there are 3 means"):
        KalmanBatch([F, F], Q, H, R, [MEAN] * 3, COVARIANCE)
    with pytest.raises(ValueError, match="3"):
        KalmanBatch(F, Q, H, R, [MEAN] * 3, COVARIANCE).reset(3, MEAN, COVARIANCE)


def test_a_batch_refuses_steps_and_entries_the_wrong_way_round() -> None:
    one = np.eye(2)
    batch = KalmanBatch(one, one, one, one, np.zeros((3, 2)), one, control=[1, 2])
    for shape in (3, 2, 6), (3, 4, 3), (3, 12):
        with pytest.raises(ValueError, match=r"\(filters, steps, 2\)"):
            batch.run(np.zeros(shape))
    batch.predict([1, 2, 3])
    assert_close(batch.means, [[1, 2], [2, 4], [3, 6]])
