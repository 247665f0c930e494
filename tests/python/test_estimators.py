import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from credent import ConditionalDensity, Density, Mixture
from helpers import Array, assert_close, plain_log_density

WITHOUT_Y = "calls score_samples without y; test_conditional_density_follows_the_spread has it"
LEFT_OUT: dict[type, dict[str, str]] = {
    Density: {},
    ConditionalDensity: {
        "check_methods_sample_order_invariance": WITHOUT_Y,
        "check_methods_subset_invariance": WITHOUT_Y,
    },
}


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
@pytest.mark.parametrize(
    "estimator",
    [
        Density(),
        ConditionalDensity(method="em"),
        pytest.param(ConditionalDensity(), marks=pytest.mark.slow),
    ],
    ids=repr,
)
def test_passes_the_checks_of_scikit_learn(estimator: object) -> None:
    kind = type(estimator)
    results = check_estimator(
        estimator, expected_failed_checks=LEFT_OUT[kind], on_fail=None, on_skip=None
    )

    def with_status(status: str) -> dict[str, str]:
        return {r["check_name"]: repr(r["exception"]) for r in results if r["status"] == status}

    assert with_status("failed") == {}
    assert with_status("xfail").keys() == LEFT_OUT[kind].keys()
    assert len(with_status("passed")) > 35


@pytest.mark.parametrize("method", ["auto", "lcd", "kde"])
@pytest.mark.parametrize("conditional", [False, True])
def test_defaults_give_the_model_of_the_command(
    program: Callable[..., str], rows: Array, tmp_path: Path, method: Any, conditional: bool
) -> None:
    frame = pd.DataFrame(rows[:120], columns=["a", "b"])
    frame.to_csv(tmp_path / "rows.csv", index=False)
    given = ["--given", "a"] if conditional else []
    program("fit", tmp_path / "rows.csv", "--method", method, *given, "-o", tmp_path / "m.json")
    kind = ConditionalDensity if conditional else Density
    kind(method=method).fit(frame, "b").save(tmp_path / "python.json")
    assert (tmp_path / "python.json").read_text() == (tmp_path / "m.json").read_text()


def test_density_finds_the_components(truth: Mixture, rows: Array) -> None:
    density = Density().fit(rows)
    assert len(density.mixture_) <= 3
    assert_close(density.score_samples(rows), plain_log_density(density.mixture_, rows))
    # 11 parameters from 600 rows cost about 0.01 nats.
    fresh = truth.sample(5000, seed=2)
    assert density.score(fresh) > truth.log_density(fresh).mean() - 0.03
    assert density.summary_ is not None
    assert density.summary_.training_nll == pytest.approx(-density.score(rows), abs=1e-4)
    assert [one.fate for one in density.summary_.candidates].count("chosen") == 1
    assert np.array_equal(density.predict(rows), density.to_sklearn().predict(rows))
    assert (
        density.predict([[np.nan, 8], [np.nan, 0]]).tolist()
        == density.predict([[5, 8], [0, 0]]).tolist()
    )
    assert np.array_equal(density.sample(9), density.sample(9))
    assert not np.array_equal(density.sample(9), density.sample(9, seed=1))


def test_weights_count(rows: Array) -> None:
    weights = np.random.default_rng(0).uniform(0, 2, len(rows)) * (rows[:, 0] > 2.5)
    density = Density(method="em", components=1).fit(rows, sample_weight=weights)
    np.testing.assert_allclose(density.mixture_.mean, np.average(rows, 0, weights), rtol=1e-5)
    expected = np.average(density.score_samples(rows), weights=weights)
    assert density.score(rows, sample_weight=weights) == pytest.approx(expected)


def test_groups_are_held_out_together(rows: Array) -> None:
    frame = pd.DataFrame({"a": rows[:, 0], "b": rows[:, 1], "run": list("pqrstu") * 100})
    density = Density(method="em").fit(frame, groups="run")
    assert density.summary_ is not None
    assert density.summary_.validation == "groups"
    assert density.mixture_.columns == ("a", "b")


def test_conditional_density_follows_the_spread() -> None:
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, (1000, 1))
    y = 3 * x[:, 0] + (0.1 + 0.5 * x[:, 0]) * random.normal(size=1000)
    model = ConditionalDensity(method="em").fit(x, y)
    at = np.array([[0.1], [0.9]])
    prediction = model.predict_distribution(at, quantiles=[0.5, 0.975], modes=1)
    # About 200 rows lie near each input, which leaves standard errors of 0.04 and 5%.
    np.testing.assert_allclose(prediction.mean, [0.3, 2.7], atol=0.12)
    np.testing.assert_allclose(prediction.deviation, [0.15, 0.55], rtol=0.25)
    assert_close(model.predict(at), prediction.mean)
    assert (prediction.quantiles.shape, prediction.modes.shape) == ((2, 2), (2, 1))
    draws = model.sample(np.full((20000, 1), 0.9))
    assert draws.std() == pytest.approx(prediction.deviation[1], rel=0.03)

    joint = model.mixture_.joint()
    expected = plain_log_density(joint, np.c_[x, y]) - plain_log_density(joint.marginal(0), x)
    order = random.permutation(1000)[:300]
    assert_close(model.score_samples(x[order], y[order]), expected[order])
    assert_close(model.score_samples(x[:1], y[:1]), expected[:1])


def test_several_outputs_are_matched_by_name(rows: Array) -> None:
    frame = pd.DataFrame({"a": rows[:, 0], "b": rows[:, 1], "c": rows[::-1, 0]})
    model = ConditionalDensity(method="em", components=2).fit(frame[["a"]], frame[["b", "c"]])
    assert_close(model.score_samples(frame), model.score_samples(frame, frame[["c", "b"]]))
    assert_close(model.score_samples(frame), model.score_samples(frame, ["c", "b"]))
    for x in ([[1.0]], [[4]], [[1e4]], [[np.nan]]):
        assert_close(model.predict(np.array(x)), model.predict(2 * x)[:1])
    assert model.predict(frame).shape == model.sample(frame).shape == (600, 2)
    assert model.predict_distribution(frame).quantiles.shape == (600, 2, 3)


def test_an_unnamed_output_makes_way_for_an_input_called_y(rows: Array) -> None:
    frame = pd.DataFrame({"y": rows[:, 0]})
    assert ConditionalDensity(method="em").fit(frame, rows[:, 1]).mixture_.columns == ("y", "y_")
    with pytest.raises(ValueError, match='a name of its own, unlike "y"'):
        ConditionalDensity().fit(frame, frame["y"])


def test_a_prior_model_holds_in_its_region(rows: Array) -> None:
    prior = Mixture(1, [25, -40], np.diag([9, 1]), ["x0", "y"], ["x0"])
    model = ConditionalDensity(
        method="em", components=2, prior_model=prior, prior_region={"x0": (20, 30)}
    ).fit(rows[:, :1], rows[:, 1])
    assert model.predict_distribution([[25]], [0.5]).quantiles[0, 0] == pytest.approx(-40, abs=0.5)


@pytest.mark.parametrize("is_sorted", [False, True])
def test_partial_fit_is_as_good_as_one_fit(truth: Mixture, is_sorted: bool) -> None:
    rows, fresh = truth.sample(2400, seed=3), truth.sample(5000, seed=4)
    density = Density(method="em")
    for batch in np.split(rows[np.argsort(rows[:, 1])] if is_sorted else rows, 12):
        density = pickle.loads(pickle.dumps(density.partial_fit(batch)))
    assert density.score(fresh) > Density(method="em").fit(rows).score(fresh) - 0.01


def test_partial_fit_goes_on_from_fit_in_bounded_memory() -> None:
    random = np.random.default_rng(0)
    density = Density(method="em", components=1).fit(random.normal(size=(100_000, 1)))
    for _ in range(3):
        density.partial_fit(random.normal(4, size=(100_000, 1)))
    # The sample of 100,000 rows has a standard error of 0.006.
    assert density.mixture_.mean[0] == pytest.approx(3, abs=0.02)
    assert len(pickle.dumps(density)) < 2**17 * 2 * 8
    before = pickle.dumps(density)
    with pytest.raises(ValueError, match="inf"):
        density.partial_fit([[np.inf]])
    assert pickle.dumps(density) == before
    with pytest.raises(ValueError, match="how many rows it stands for"):
        Density.from_mixture(density).partial_fit([[1], [2]])


def test_works_in_pipelines_and_searches(rows: Array) -> None:
    pipeline = make_pipeline(StandardScaler(), Density(method="em"))
    search = GridSearchCV(pipeline, {"density__components": [1, 2]}, cv=3).fit(rows)
    assert search.best_params_ == {"density__components": 2}
    assert search.score_samples(rows).shape == (600,)
    conditional = GridSearchCV(ConditionalDensity(method="em"), {"components": [1, 2]}, cv=3)
    assert conditional.fit(rows[:, :1], rows[:, 1]).best_params_ == {"components": 2}
    assert (
        repr(clone(conditional.best_estimator_)) == "ConditionalDensity(method='em', components=2)"
    )


def test_routed_weights_reach_fit_and_score(rows: Array) -> None:
    weights = 1.0 * (rows[:, 1] > 4)
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(Density(components=1), rows, params={"sample_weight": weights})
    entropy = np.log(2 * np.pi * np.e) + np.log(0.96) / 2
    assert -scores.mean() == pytest.approx(entropy, abs=0.15)


@pytest.mark.parametrize("form", ["full", "tied", "diag", "spherical"])
def test_converts_to_and_from_gaussian_mixture(rows: Array, form: str) -> None:
    frame = pd.DataFrame(rows, columns=["a", "b"])
    theirs = GaussianMixture(3, covariance_type=form, random_state=0).fit(frame)
    ours = Density.from_sklearn(theirs)
    assert_close(ours.score_samples(frame[["b", "a"]]), theirs.score_samples(frame))
    assert_close(ours.to_sklearn().score_samples(frame), theirs.score_samples(frame))
    assert ours.to_sklearn().sample(5)[0].shape == (5, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"components": 0}, "components is 0, but must be from 1"),
        ({"components": 2.5}, "components must be a whole number, not 2.5"),
        ({"components": 2**40}, "components must be a smaller number"),
        ({"method": "magic"}, "method must be one of auto, lcd, em, kde"),
        ({"seed": -1}, "seed must be from 0"),
        ({"threads": -1}, "threads must be from 1 to 1024"),
        ({"device": "tpu"}, "device must be one of auto, cpu, cuda"),
        ({"bandwidth": 0.1}, "a bandwidth belongs to the methods kde and lcd"),
        ({"exhaustive": "no"}, "exhaustive must be True or False"),
        ({"init": 3}, "a mixture or a fitted density is needed"),
    ],
)
def test_bad_options_are_named(rows: Array, options: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        Density(**options).fit(rows)


def test_one_row_gets_the_likeliest_component() -> None:
    mixture = Mixture([0, 0.1, 0.6, 0.3], [0, -1, 0, 2], [1, 0.1, 4, 0.5])
    points = np.linspace(-4, 4, 41)[:, None]
    density = Density.from_mixture(mixture)
    variances = mixture.covariances.ravel()
    terms = np.exp(-((points - mixture.means.T) ** 2) / (2 * variances)) / np.sqrt(variances)
    labels = np.concatenate([density.predict(point[None]) for point in points])
    assert labels.dtype == np.int64
    assert labels.tolist() == (terms * mixture.weights).argmax(axis=1).tolist()


def test_a_row_without_weight_does_not_count(truth: Mixture) -> None:
    density = Density.from_mixture(truth)
    assert density.score([[1e200, 0], [1, 2]], sample_weight=[0, 2]) == density.score([[1, 2]])


def test_requests_for_metadata_survive_cloning(rows: Array) -> None:
    weights = np.linspace(0, 1, len(rows))
    density = Density(components=1)
    expected = cross_val_score(density, rows, cv=2, params={"sample_weight": weights})
    with sklearn.config_context(enable_metadata_routing=True):
        density.set_fit_request(sample_weight="trust").set_score_request(sample_weight=False)
        assert_close(
            cross_val_score(clone(density), rows, cv=2, params={"trust": weights}), expected
        )


def test_says_what_cloning_does_to_a_fitted_start(truth: Mixture, rows: Array) -> None:
    with pytest.raises(ValueError, match="pass its mixture_"):
        clone(Density(init=Density.from_mixture(truth))).fit(rows)
