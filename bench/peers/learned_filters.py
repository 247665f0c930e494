"""How well the mixture filter does on learned models: Krauthausen (2012), section 4.4.2."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.stats import norm

import tables
from harness import Bench, component_count
from report import Row
from tables import Array

EXAMPLES = Path(__file__).parents[2] / "tools" / "examples"
#: Training rows, runs, and the highest mean NLL.
KITAGAWA_CASES = ((100, 10, -3.3), (1000, 3, -3.6))
CUBIC_NOISE = 0.175

Law = Callable[[Array], Array]


def growth(x: Array) -> Array:
    return 0.5 * x + 25 * x / (1 + x**2)


def sine(x: Array) -> Array:
    return np.asarray(5 * np.sin(2 * x))


def cubic(x: Array) -> Array:
    return 2 * x - 0.5 * x**3


def learn(bench: Bench, law: Law, noise: float, x: Array, random: np.random.Generator) -> Path:
    table, model = bench.scratch / "rows.csv", bench.scratch / f"{law.__name__}.json"
    rows = np.column_stack([x, random.normal(law(x), noise)])
    np.savetxt(table, rows, delimiter=",", header="x,y", comments="")
    bench.credent("fit", table, "--given", "x", "-o", model)
    return model


def learn_kitagawa(bench: Bench, rows: int, seed: int) -> tuple[Path, Path, Path]:
    """The system file and its two models. A fifth of the states leave ±10 in one step."""
    random = np.random.default_rng(seed)
    transition = learn(bench, growth, 0.2, random.uniform(-10, 10, rows), random)
    sensor = learn(bench, sine, 0.01, random.uniform(-14, 14, rows), random)
    return Path(shutil.copy(EXAMPLES / "kitagawa-learned.yaml", bench.scratch)), transition, sensor


def kitagawa_trials(count: int, seed: int) -> Array:
    """For each, the prior's mean, the state after one step, and its reading."""
    random = np.random.default_rng(1000 + seed)
    starts = np.linspace(-10, 10, count)
    states = random.normal(growth(random.normal(starts, 0.5)), 0.2)
    return np.column_stack([starts, states, random.normal(sine(states), 0.01)])


def exact_nll(start: float, state: float, reading: float) -> float:
    before = start + np.linspace(-3, 3, 1201)
    weights = norm.pdf(before, start, 0.5)
    x = np.append(np.arange(-15, 15, 2e-4), state)
    x = x[np.abs(sine(x) - reading) < 0.08]
    posterior = np.exp(-0.5 * ((x[:, None] - growth(before)) / 0.2) ** 2) @ weights
    posterior *= norm.pdf(reading, sine(x), 0.01)
    return float(-np.log(posterior[-1] / (posterior[:-1].sum() * 2e-4)))


def score(bench: Bench, system: Path, trials: Array) -> dict[str, list[float]]:
    table = tables.save_npy(bench.scratch / "trials.npy", trials)
    return bench.run("scenario", "single-steps", system, table)


def gaussian_scores(runs: list[dict[str, list[float]]]) -> str:
    pooled = {name: np.concatenate([run[name] for run in runs]) for name in ("ekf", "ukf")}
    return "; ".join(
        f"{name.upper()} {nll.mean():.3g} (median {np.median(nll):.3g})"
        for name, nll in pooled.items()
    )


def kitagawa(bench: Bench) -> Iterator[Row]:
    priors = bench.size(200, 4)
    trials = kitagawa_trials(priors, 0)
    written = score(bench, EXAMPLES / "kitagawa.yaml", trials)
    exact = float(np.mean([exact_nll(*trial) for trial in trials]))
    nll = float(np.mean(written["mixture"]))
    yield Row("Kitagawa, written", nll, "nats", "grid", exact, note=gaussian_scores([written]))

    for rows, count, limit in ((40, 1, 0),) if bench.quick else KITAGAWA_CASES:
        runs = []
        for seed in range(count):
            system, *models = learn_kitagawa(bench, rows, seed)
            runs.append(score(bench, system, kitagawa_trials(priors, seed)))
        means = [float(np.mean(run["mixture"])) for run in runs]
        sizes = " and ".join(str(component_count(model)) for model in models)
        nll = float(np.mean(means))
        note = f"runs {min(means):.2f} to {max(means):.2f}; {gaussian_scores(runs)}; last K {sizes}"
        work = f"Kitagawa, learned from {rows:,} rows"
        yield Row(work, nll, "nats", target=f"<= {limit}", met=nll <= limit, note=note)


def cubic_predictions(bench: Bench) -> Iterator[Row]:
    """What has left the grid, and diverges, counts as one more cell."""
    x, step = np.linspace(-4, 4, 1601, retstep=True)
    points = tables.save_npy(bench.scratch / "points.npy", x[:, None])
    densities = [norm.pdf(x, 0.4, 0.8)]
    for _ in range(4):
        densities.append(norm.pdf(x[:, None], cubic(x), CUBIC_NOISE) @ densities[-1] * step)

    def variations(system: Path) -> Array:
        found = bench.run("scenario", "predictions", system, points, 4)["log_densities"]
        gaps = (np.exp(found) - densities[1:]) * step
        return np.asarray((np.abs(gaps).sum(axis=1) + np.abs(gaps.sum(axis=1))) / 2)

    def row(work: str, found: Array) -> Row:
        note = "by step " + ", ".join(f"{value:.3f}" for value in found)
        worst = float(found.max())
        return Row(f"{work}, total variation", worst, target="<= 0.1", met=worst <= 0.1, note=note)

    yield row("cubic, written", variations(EXAMPLES / "cubic.yaml"))
    system = bench.scratch / "learned.yaml"
    system.write_text(
        "states: [x]\nprior: {mean: 0.4, deviation: 0.8}\ntransition: {model: cubic.json}"
    )
    runs = []
    for seed in range(bench.size(3, 1)):
        random = np.random.default_rng(seed)
        learn(bench, cubic, CUBIC_NOISE, random.uniform(-3, 3, bench.size(1000, 40)), random)
        runs.append(variations(system))
    yield row("cubic, learned from 1,000 rows, worst run", np.max(runs, axis=0))


def run(bench: Bench) -> Iterator[Row]:
    yield from kitagawa(bench)
    yield from cubic_predictions(bench)
