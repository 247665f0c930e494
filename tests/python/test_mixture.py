import pickle
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import credent
from credent import Mixture
from helpers import Array, assert_close, plain_log_density


def test_is_a_value(truth: Mixture, tmp_path: Path) -> None:
    assert pickle.loads(pickle.dumps(truth)) == truth != truth.renamed(["p", "q"])
    assert_close(truth.covariances[1], [[0.5, -0.2], [-0.2, 2]])
    assert_close(truth.mean, [3.5, 5.6])
    truth.means[0] = 9
    assert_close(truth.means[0], [0, 0])
    conditional = truth.conditional("b")
    assert repr(conditional) == "<Mixture of 2 components over a given b>"
    conditional.save(tmp_path / "model.json")
    loaded = Mixture.load(tmp_path / "model.json")
    assert (loaded.columns, loaded.given) == (("b", "a"), ("b",))
    assert_close(loaded.covariances, conditional.covariances)


def test_product_matches_columns_by_name(truth: Mixture, rows: Array) -> None:
    other = Mixture([1, 1], [[6, 3], [1, 1]], [np.diag([9, 4])] * 2, ["b", "a"])
    product, log_constant = truth.multiply(other)
    assert product == truth * other
    expected = plain_log_density(truth, rows) + plain_log_density(other, rows[:, ::-1])
    assert_close(product.log_density(rows) + log_constant, expected)


def test_conditioning_divides_by_the_marginal(truth: Mixture, rows: Array) -> None:
    rows[:, 1] = 4
    expected = plain_log_density(truth, rows) - truth.marginal("b").log_density(4)
    assert_close(truth.condition(b=4).log_density(rows[:, 0]), expected)
    assert truth.condition({1: 4}) == truth.condition(b=4)
    frame = pd.DataFrame(rows, columns=["a", "b"])
    assert_close(truth.conditional("b").log_density(frame), expected)
    assert_close(truth.conditional("b").predict([4]).mean, truth.condition(b=4).mean)


@pytest.mark.parametrize("scale", [1, 30, 1e6, 1e200])
def test_one_row_scores_as_among_many(truth: Mixture, rows: Array, scale: float) -> None:
    for mixture in (truth, truth.conditional("a")):
        alone = [mixture.log_density(row)[0] for row in scale * rows[:20]]
        assert_close(alone, mixture.log_density(scale * rows[:20]))


def test_moments_follow_the_algebra(truth: Mixture) -> None:
    assert_close(truth.convolve(truth).covariance, 2 * truth.covariance)
    assert_close(truth.affine_map([1, 1], 2).mean, [truth.mean.sum() + 2])
    moved = truth.affine_map(np.eye(2), [4, 0])
    assert_close(Mixture.blend([truth, moved], [3, 1]).mean, truth.mean + np.array([1, 0]))


def test_a_linear_model_gives_the_kalman_step() -> None:
    prior = Mixture(1, [7, 0], np.diag([5, 3]), ["other", "x"])
    sensor = Mixture(1, [0, 0], [[1, 2], [2, 5]], ["x", "y"], ["x"])  # y = 2x + N(0, 1)
    assert_close(prior.propagate(sensor).covariance, [[13]])
    posterior, log_likelihood = prior.observe(sensor, 1)
    assert_close(posterior.mean, [7, 6 / 13])
    assert log_likelihood == pytest.approx(-0.5 * (np.log(2 * np.pi * 13) + 1 / 13))


def test_reduction_and_optimal_samples_keep_the_moments(truth: Mixture, rows: Array) -> None:
    many = Mixture(np.ones(40), rows[:40], [np.eye(2)] * 40)
    few = many.reduce(3, method="runnalls", measure_error=True)
    assert len(few) == 3
    assert few.summary is not None
    assert 0 < (few.summary.error or 0) < 0.2
    assert_close(few.covariance, many.covariance)
    points = truth.optimal_sample(12)
    assert_close(points.weights @ points.points, truth.mean)
    assert truth.distance(points) < truth.distance(rows[:12])


def test_distances_have_their_closed_forms() -> None:
    f, g = Mixture(1, 0, 1), Mixture(1, 2, 1)
    assert f.distance(g, metric="kl") == pytest.approx(2)
    isd = credent.distance(f, g, metric="isd")
    assert isd == pytest.approx((1 - np.exp(-1)) / np.sqrt(np.pi))
    assert isd.normalised == pytest.approx(np.sqrt(1 - np.exp(-1)))
    assert credent.distance({"a": [1, 2], "b": [3, 5]}, {"b": [3, 5], "a": [1, 2]}) < 1e-9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: Mixture([1, 1], [0, 1], [1, -1]), "component 1: .* not positive definite"),
        (lambda m: Mixture([1], [0, 1], [1, 1]), "need covariances of the shape"),
        (lambda m: Mixture([], [], []), "at least one component"),
        (lambda m: Mixture(1, 0, 1, ["a", "b"]), "2 column names"),
        (lambda m: m.marginal("c"), '"c"'),
        (lambda m: m.marginal(2), "no name, nor a position"),
        (lambda m: m.condition(a=1, b=2), "dimension"),
        (lambda m: m.condition(a=np.nan), "finite"),
        (lambda m: m * m.marginal("a"), "has the columns"),
        (lambda m: m * m.conditional("a"), "a product needs a plain density"),
        (lambda m: m.log_density(np.ones((2, 3))), "the rows have 3 columns"),
        (lambda m: m.log_density([[1, np.inf]]), "row 0"),
        (lambda m: m.predict([1]), "no inputs"),
        (lambda m: m.sample(-1), "cannot be negative"),
        (lambda m: m.reduce(1, metod="west"), "there is no option metod"),
        (lambda m: m.distance([[1, 2]], metric="kl"), "points have no density"),
        (lambda m: m.affine_map(np.eye(3)), "3"),
        (lambda m: Mixture.load("absent.json"), "absent.json"),
    ],
)
def test_bad_input_raises(truth: Mixture, call: Callable[[Mixture], object], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        call(truth)


def test_too_many_draws_are_a_memory_error(truth: Mixture) -> None:
    with pytest.raises(MemoryError):
        truth.sample(2**62)
