"""The accuracy of the filtering examples on their public data sets."""

import itertools
import math
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from harness import Bench, Json
from report import Row, skipped

EXAMPLES = Path(__file__).parents[2] / "tools/examples"

#: Position RMSE in metres of a gated three-state EKF that reads the range as depth, by robot.
MRCLAM_LIMITS = (0.129, 0.102, 0.179)

Grid = Mapping[str, Sequence[float]]
MOTION: Grid = {
    "slip": (0.0025, 0.005, 0.01, 0.02, 0.04),
    "wander": (0.0125, 0.025, 0.05, 0.1, 0.2),
}
NORMAL_ERROR: Grid = {
    "offset": (0, 0.08, 0.11, 0.14, 0.17, 0.2),
    "sigma": (0.05, 0.1, 0.2, 0.4, 0.8),
}


def convert(bench: Bench, example: str, raw: Path) -> str:
    """Runs an example's script into the scratch folder, and returns what it prints."""
    script = EXAMPLES / example / f"convert_{example}.py"
    return subprocess.check_output([sys.executable, script, raw, bench.scratch], text=True)


def summary(bench: Bench, system: str, table: str, *options: object) -> Json:
    files = (bench.scratch / system, bench.scratch / table)
    return bench.credent("filter", *files, *options, "-o", "/dev/null")


def position_rmse(scores: Json) -> float:
    return math.hypot(scores["state_rmse"]["x"], scores["state_rmse"]["y"])


def honesty(scores: Json) -> str:
    return f"NEES {scores['nees']:.1f}, covers {scores['coverage']:.0%}"


def mrclam(bench: Bench, raw: Path) -> Iterator[Row]:
    poses = [command.split()[-1] for command in convert(bench, "mrclam", raw).splitlines()]
    for robot, (pose, limit) in enumerate(zip(poses, MRCLAM_LIMITS, strict=False), 1):
        common = (f"robot{robot}.csv", "--method", "ekf", "--set", pose)
        ours = summary(bench, "system.yaml", *common)
        textbook = summary(bench, "textbook.yaml", *common, "--gate", 0.001)
        yield Row(
            f"MRCLAM robot {robot}, position RMSE",
            position_rmse(ours),
            "m",
            "textbook model, gated",
            position_rmse(textbook),
            target=f"<= {limit} m",
            met=position_rmse(ours) <= limit,
            note=f"{honesty(ours)}; textbook {honesty(textbook)}",
        )


def tuned(bench: Bench, system: str, method: str, grid: Grid) -> dict[str, Json]:
    """For each score, the run on the second half with the setting that is best on the first."""
    choices = [[f"{name}={value}" for value in values] for name, values in grid.items()]
    settings = [",".join(setting) for setting in itertools.product(*choices)]
    first = {
        setting: summary(bench, system, "first.csv", "--method", method, "--set", setting)
        for setting in settings[:: bench.size(1, 13)]
    }

    def second(score: str) -> Json:
        setting = min(first, key=lambda setting: first[setting][score])
        scores = summary(bench, system, "run.csv", "--method", method, "--set", setting)
        return scores | {"setting": setting}

    return {score: second(score) for score in ("rmse", "nll")}


def uwb(bench: Bench, raw: Path) -> Iterator[Row]:
    convert(bench, "uwb", raw)
    errors, model = bench.scratch / "errors.csv", bench.scratch / "error.json"
    bench.credent("fit", errors, "--given", "distance", "-o", model)
    gaussian = tuned(bench, "gaussian.yaml", "ekf", {**MOTION, **NORMAL_ERROR})
    for method in ("mixture", "particle", "ekf"):
        # The EKF sees only the learned error's mean and variance, which shows what its shape adds.
        judged = method != "ekf"
        learned = tuned(bench, "learned.yaml", method, MOTION)
        for score, unit in (("rmse", "m"), ("nll", "nats")):
            ours, theirs = learned[score], gaussian[score]
            yield Row(
                f"UWB, learned error, {method}, {score.upper()}",
                ours[score],
                unit,
                "Gaussian EKF",
                theirs[score],
                target="lower" if judged else "",
                met=ours[score] < theirs[score] if judged else None,
                note=f"{ours['setting']}: {honesty(ours)}; {theirs['setting']}: {honesty(theirs)}",
            )


def run(bench: Bench) -> Iterator[Row]:
    for name, folder, measure in (
        ("mrclam", "mrclam/MRCLAM_Dataset7", mrclam),
        ("uwb", "uwb", uwb),
    ):
        if not bench.includes(name):
            continue
        if bench.data is None or not (bench.data / "filter" / folder).exists():
            yield skipped(name, f"CREDENT_DATA has no filter/{folder}")
        else:
            yield from measure(bench, bench.data / "filter" / folder)
