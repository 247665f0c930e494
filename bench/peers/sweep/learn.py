"""Learning densities and using them. A conditional model has d inputs and one output."""

import json
import math
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import gaussian_kde
from sklearn.mixture import GaussianMixture

import conditional_fit
import estimators
import mixture_arrays as arrays
import mixtures
import qp
import tables
from harness import Bench, Json, require_close
from sweep.feature import Case, Contest, Feature, Part, Work
from tables import Array

COMPONENTS = 96
PASSES = 20
QUANTILES = (0.05, 0.5, 0.95)
TOLERANCES = {"float32": 1e-3, "float64": 1e-7}
BOTH = ("float64", "float32")


class Scene:
    """Overlapping components, in which few terms are negligible, and rows drawn from them."""

    def __init__(self, bench: Bench, case: Case, outputs: int = 0, diagonal: bool = False) -> None:
        self.bench, self.case = bench, case
        self.mixture = mixtures.overlapping(case.d + outputs, COMPONENTS, seed=31)
        if diagonal:
            self.mixture["covariances"] = (self.mixture["covariances"] * np.eye(case.d)).tolist()
        if outputs:
            self.mixture["given"] = self.mixture["columns"][: case.d]
        self.rows = tables.draw(self.mixture, case.size, seed=32)
        self.inputs = self.rows[:, : case.d].copy()
        self.path = mixtures.save(bench.scratch / "model.json", self.mixture)

    def model(self) -> Any:
        import credent

        return credent.Mixture.load(self.path)

    def peers(self, work: Callable[..., Any], rows: Array, model: Any) -> dict[str, Work]:
        width = COMPONENTS + rows.shape[1] ** 2 // 2
        return dict(arrays.both_ways(work, rows, model, width, self.case.precision))

    def command(self, verb: str, rows: Array, *options: object) -> list[object]:
        table = tables.save_npy(self.bench.scratch / "rows.npy", rows)
        return [verb, self.path, table, *options, "-o", self.bench.scratch / "out.csv"]

    def contest(self, ours: Work, peers: Mapping[str, Work], command: list[object]) -> Contest:
        def script() -> None:
            json.loads(self.path.read_text())
            np.load(self.bench.scratch / "rows.npy")
            result = np.asarray(peers["NumPy"]())
            if command[0] == "predict":
                pl.DataFrame(result).write_csv(self.bench.scratch / "out.csv")

        def check() -> None:
            for name, peer in peers.items():
                errors = np.abs(np.subtract(ours(), peer()))  # type: ignore[call-overload]
                require_close(name, float(np.median(errors)), 0, TOLERANCES[self.case.precision])

        return Contest(ours, command, None, peers, {"NumPy": script} if command else {}, check)


def score(bench: Bench, case: Case, diagonal: bool = False) -> Contest:
    scene = Scene(bench, case, diagonal=diagonal)
    values, features = arrays.coefficients(scene.mixture), arrays.monomials
    if diagonal:
        values, features = arrays.for_squares(values, case.d), arrays.squares
    return scene.contest(
        partial(scene.model().log_density, scene.rows, case.precision),
        scene.peers(lambda xp, x, c: arrays.log_sum(xp, features(xp, x) @ c), scene.rows, values),
        scene.command("score", scene.rows, "--precision", case.precision),
    )


def with_gaps(rows: Array) -> Array:
    """Without a twentieth of the cells."""
    return np.where(np.random.default_rng(33).random(rows.shape) < 0.05, np.nan, rows)


def score_with_gaps(bench: Bench, case: Case) -> Contest:
    scene = Scene(bench, case)
    rows = with_gaps(scene.rows)
    peers = {"NumPy": partial(arrays.marginal_score(scene.mixture), rows)}
    return scene.contest(
        partial(scene.model().log_density, rows), peers, scene.command("score", rows)
    )


def score_kernels(bench: Bench, case: Case) -> Contest:
    import credent

    centres, rows = tables.curved(case.d, 700, 34), tables.curved(case.d, case.size, 35)
    peer = gaussian_kde(centres.T)
    model = credent.Mixture(np.ones(700), centres, np.tile(peer.covariance, (700, 1, 1)))
    whiten = np.linalg.cholesky(peer.inv_cov)
    peak = np.log(whiten.diagonal() / math.tau**0.5).sum() - math.log(700)

    def work(xp: Any, x: Any, white: Any) -> Any:
        z = x @ whiten
        terms = z @ white - (white * white).sum(axis=0) / 2
        return peak + arrays.log_sum(xp, terms) - (z * z).sum(axis=1) / 2

    peers = arrays.both_ways(work, rows, (centres @ whiten).T.copy(), 700)
    return Contest(
        partial(model.log_density, rows),
        peers={**peers, "SciPy": Part(partial(peer.logpdf, rows[:8].T), 8 / len(rows))},
        check=lambda: np.testing.assert_allclose(model.log_density(rows), peers["JAX"](), 1e-8),
    )


def label(bench: Bench, case: Case) -> Contest:
    import credent

    scene = Scene(bench, case)
    peers = scene.peers(
        lambda xp, x, c: (arrays.monomials(xp, x) @ c).argmax(axis=1),
        scene.rows,
        arrays.coefficients(scene.mixture),
    )
    return scene.contest(partial(credent.Density.load(scene.path).predict, scene.rows), peers, [])


def conditional_score(bench: Bench, case: Case) -> Contest:
    scene = Scene(bench, case, 1)
    return scene.contest(
        partial(scene.model().log_density, scene.rows, case.precision),
        scene.peers(arrays.conditional_score, scene.rows, arrays.Regressions.of(scene.mixture)),
        scene.command("score", scene.rows, "--precision", case.precision),
    )


def predict(bench: Bench, case: Case, field: str) -> Contest:
    scene = Scene(bench, case, 1)
    model = scene.model()
    ours, work, options = {
        "mean": (lambda: model.predict(scene.inputs).mean, arrays.mean, ()),
        "quantiles": (
            lambda: model.predict(scene.inputs, QUANTILES).quantiles,
            partial(arrays.quantiles, QUANTILES),
            ("--quantiles", ",".join(map(str, QUANTILES))),
        ),
        "modes": (
            lambda: model.predict(scene.inputs, modes=1).modes[:, 0],
            arrays.highest_mode,
            ("--modes", 1),
        ),
    }[field]
    peers = scene.peers(work, scene.inputs, arrays.Regressions.of(scene.mixture))  # type: ignore[arg-type]
    command = scene.command("predict", scene.inputs, *options) if options else []
    return scene.contest(ours, peers, command)


def require_same_spread(ours: Array, theirs: Array) -> None:
    for moment in (np.mean, np.std):
        require_close("draws", float(moment(ours)), float(moment(theirs)), 12 / len(ours) ** 0.5)


def sample(bench: Bench, case: Case) -> Contest:
    scene = Scene(bench, case)
    weights, means = np.array(scene.mixture["weights"]), np.array(scene.mixture["means"])
    factors, random = np.linalg.cholesky(scene.mixture["covariances"]), np.random.default_rng(36)

    def by_row() -> Array:
        k = np.searchsorted(weights.cumsum()[:-1], random.random(case.size))
        noise = random.standard_normal((case.size, case.d))
        return np.asarray(means[k] + np.einsum("nij,nj->ni", factors[k], noise))

    def by_component() -> Array:
        counts = random.multinomial(case.size, weights)
        groups = np.split(random.standard_normal((case.size, case.d)), counts.cumsum()[:-1])
        draws = np.concatenate(
            [z @ f.T + m for z, f, m in zip(groups, factors, means, strict=True)]
        )
        return np.asarray(draws.take(random.permutation(case.size), axis=0))

    ours, out = partial(scene.model().sample, case.size), bench.scratch / "out.csv"
    peer = by_row if case.size < 1000 else by_component
    return Contest(
        ours,
        ["sample", scene.path, "-n", case.size, "-o", out],
        peers={"NumPy": peer},
        file_peers={"NumPy": lambda: pl.DataFrame(peer()).write_csv(out)},
        check=lambda: require_same_spread(ours(), peer()),
    )


def conditional_sample(bench: Bench, case: Case) -> Contest:
    scene = Scene(bench, case, 1)
    random = np.random.default_rng(37)

    def work(xp: Any, rows: Any, model: arrays.Regressions) -> Any:
        shares, means = model.at(xp, rows[:, :-2])
        k = (shares.cumsum(axis=1)[:, :-1] < rows[:, -2:-1]).sum(axis=1)
        return means[xp.arange(len(k)), k] + model.deviations[k] * rows[:, -1]

    rows = np.c_[scene.inputs, random.random(case.size), random.normal(size=case.size)]
    peers = scene.peers(work, rows, arrays.Regressions.of(scene.mixture))
    ours = partial(scene.model().sample_at, scene.inputs)
    return Contest(
        ours,
        peers=peers,
        check=lambda: require_same_spread(ours(), np.asarray(peers["NumPy"]())),
    )


def complete(bench: Bench, case: Case) -> Contest:
    scene = Scene(bench, case)
    return Contest(partial(scene.model().complete, with_gaps(scene.rows)))


def em_passes(bench: Bench, case: Case, covariance: str) -> Contest:
    """The peers do only the E steps, all from the start."""
    import credent

    scene = Scene(bench, case, diagonal=covariance == "diagonal")
    values, features = arrays.coefficients(scene.mixture), arrays.monomials
    if covariance == "diagonal":
        values, features = arrays.for_squares(values, case.d), arrays.squares

    def sums(xp: Any, x: Any, c: Any) -> Any:
        return (arrays.shares_of(xp, features(xp, x) @ c).T @ features(xp, x))[None]

    options: Json = {"iterations": PASSES, "covariance": covariance, "precision": case.precision}
    ours = credent.Density(method="em", init=scene.model(), **options)
    peers = scene.peers(sums, scene.rows, values)

    def check() -> None:
        mean = ours.mixture_.mean
        total = np.sum(peers["NumPy"](), axis=(0, 1))  # type: ignore[call-overload]
        np.testing.assert_allclose(mean, total[1 : 1 + case.d] / total[0], atol=0.02)

    return Contest(
        partial(ours.fit, scene.rows),
        peers={name: Part(peer, 1 / PASSES) for name, peer in peers.items()},
        check=check,
    )


Rival = Callable[[estimators.Split], estimators.Estimate]


def fit(
    bench: Bench, case: Case, rivals: Mapping[str, Rival], outputs: int = 0, **options: Any
) -> Contest:
    """Fails if credent's model scores far worse than a rival's."""
    import credent

    rows, test = np.split(tables.curved(case.d + outputs, case.size + 64, 38), [case.size])
    kind = credent.ConditionalDensity if outputs else credent.Density
    ours, theirs = kind(precision=case.precision, **options), {}  # type: ignore[arg-type]

    def run(name: str) -> None:
        theirs[name] = rivals[name](estimators.Split(rows, test))

    def check() -> None:
        nll = -ours.mixture_.log_density(test).mean()
        for name, rival in theirs.items():
            require_close(name, max(nll, rival.nll), rival.nll, 0.2 + 3 * rival.standard_error)

    return Contest(
        partial(ours.fit, rows[:, : case.d], rows[:, -1]),
        peers={name: partial(run, name) for name in rivals},
        check=check,
    )


def fit_fixed_size(split: estimators.Split) -> estimators.Estimate:
    """scikit-learn stops at a gain of 1e-3 a pass unless told otherwise, and credent at 1e-5."""
    model = GaussianMixture(6, tol=1e-5, max_iter=1000, random_state=0).fit(split.train)
    return estimators.scored(-model.score_samples(split.test), 6, 0)


def fit_with_gaps(bench: Bench, case: Case) -> Contest:
    import credent

    rows = with_gaps(tables.curved(case.d, case.size, 39))
    return Contest(partial(credent.Density().fit, rows))


def fit_command(bench: Bench, case: Case) -> Contest:
    rows = tables.curved(case.d, case.size, 40)
    table: Path = tables.save_npy(bench.scratch / "rows.npy", rows)
    search = partial(estimators.best_by_bic.__wrapped__, estimators.Split(rows, rows))
    return Contest(
        command=["fit", table, "-o", bench.scratch / "model.json"], file_peers={"BIC": search}
    )


def fit_chunks(bench: Bench, case: Case, stepwise: bool) -> Contest:
    """Eight components from ten chunks. Neither scikit-learn nor SciPy can learn them so."""
    import credent

    chunks = np.array_split(tables.curved(case.d, case.size, 41), 10)

    def ours() -> None:
        estimator = credent.Density(method="em", components=8, iterations=5)
        if not stepwise:
            estimator.fit(iter(chunks))
        for chunk in chunks if stepwise else ():
            estimator.partial_fit(chunk)

    return Contest(ours)


def weights(bench: Bench, case: Case, problem: qp.Problem) -> Contest:
    """The size counts entries of the matrix. Peers that fall short of the minimum are left out."""
    gram = qp.gram_matrix(problem, math.isqrt(case.size) // 4 * 4)
    gram.tofile(bench.scratch / "gram.f64")
    ours = partial(bench.run, "scenario", "qp", bench.scratch / "gram.f64")
    minimum = qp.objective(gram, np.array(ours()["weights"])) * (1 + qp.EQUAL_OBJECTIVE)
    peers = {}
    for name in ("nnls", "ProxSuite"):
        good = (each for each in qp.PEERS[name] if qp.timed(each, gram)[1] <= minimum)
        if solver := next(good, None):
            peers[name] = partial(solver, gram)
    return Contest(cpp=lambda: float(ours()["seconds"]), peers=peers)


def over_rows(name: str, make: Callable[..., Contest], usual: int, **more: Any) -> Feature:
    """Work in proportion to the rows, and to the entries of a covariance."""
    more = {"tiny": 12, "size_at": lambda d: usual * 50 // (25 + d * d // 2), **more}
    return Feature(name, make, usual=usual, unit="rows", d=5, **more)


def fitting(name: str, make: Callable[..., Contest], usual: int, **more: Any) -> Feature:
    return Feature(name, make, 90, usual, "rows", 4, **more)


BIC = {"BIC search": estimators.bic_search}
REGRESSIONS = {"BIC search": conditional_fit.mixture_regression}
FITS = ("float32", "float64")

FEATURES = [
    over_rows("score", score, 60_000, precisions=BOTH),
    over_rows("score, diagonal", partial(score, diagonal=True), 60_000, size_at=None),
    over_rows("score, missing cells", score_with_gaps, 20_000),
    over_rows("score, kernel estimate", score_kernels, 6_000, size_at=None),
    over_rows("score, conditional", conditional_score, 40_000, precisions=BOTH),
    over_rows("likeliest component", label, 60_000),
    over_rows("predict, mean", partial(predict, field="mean"), 40_000),
    over_rows("predict, quantiles", partial(predict, field="quantiles"), 2_500),
    over_rows("predict, modes", partial(predict, field="modes"), 2_500),
    over_rows("sample", sample, 200_000, size_at=lambda d: 1_000_000 // d),
    over_rows("sample, conditional", conditional_sample, 20_000),
    over_rows("complete", complete, 20_000),
    *(
        over_rows(
            f"EM passes, {covariance}",
            partial(em_passes, covariance=covariance),
            10_000,
            tiny=500,
            size_at=lambda d: 10_000 if d < 10 else 3_000,
            precisions=FITS,
        )
        for covariance in ("full", "diagonal")
    ),
    # More rows bear more components, so these grow faster than the rows.
    fitting("fit", partial(fit, rivals=BIC), 250, precisions=FITS, order=1.5),
    fitting("fit, from a file", fit_command, 150, dimensions=(), order=1.5),
    fitting("fit, missing cells", fit_with_gaps, 500, order=1.5),
    fitting(
        "fit, em",
        partial(fit, rivals={"scikit-learn": fit_fixed_size}, method="em", components=6),
        2_000,
        precisions=FITS,
    ),
    fitting(
        "fit, kde",
        partial(fit, rivals={"NumPy": estimators.kernel_density}, method="kde"),
        400,
        order=2,
    ),
    fitting("fit, lcd", partial(fit, rivals={}, method="lcd"), 200),
    fitting("fit, conditional", partial(fit, rivals=REGRESSIONS, outputs=1), 200, order=1.5),
    *(
        fitting(
            f"fit, conditional {method}",
            partial(fit, rivals={}, outputs=1, method=method),
            rows,
            order=order,
        )
        for method, rows, order in (("em", 600, 1.5), ("kde", 2_000, 2), ("lcd", 80, 1))
    ),
    fitting("fit, chunks", partial(fit_chunks, stepwise=False), 40_000),
    fitting("partial_fit", partial(fit_chunks, stepwise=True), 10_000),
    *(
        Feature(name, partial(weights, problem=problem), 400, 200_000, "entries", order=1.5)
        for name, problem in (("weight QP, sparse", qp.PROBLEMS[2]), ("weight QP", qp.PROBLEMS[4]))
    ),
]
