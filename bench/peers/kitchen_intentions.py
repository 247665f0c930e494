"""Intentions in the synthetic kitchen, from raw detections and from the true positions."""

import csv
import json
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from harness import Bench
from report import Row

EXAMPLES = Path(__file__).parents[2] / "tools/examples/world"
CONFIG = ("--config", EXAMPLES / "kitchen.yaml")
UNTRAINED = EXAMPLES / "intentions-untrained.yaml"
STEP_SECONDS = 0.2
TRAINING_SEED = 100
# The player's id in the truth. The other person walks by, and has no label.
PLAYER = 2


@dataclass
class Scores:
    slices: int = 0
    right: int = 0
    episodes: int = 0
    false_alarms: int = 0
    leads: list[float] = field(default_factory=list)

    def add(self, truth: list[tuple[str, str]], said: dict[int, str]) -> None:
        """A slice in which the person was not tracked counts as a verdict of unknown."""
        verdicts = [said.get(index, "unknown") for index in range(len(truth))]
        scored = [index for index, (intention, _) in enumerate(truth) if intention]
        self.slices += len(scored)
        self.right += sum(verdicts[index] == truth[index][0] for index in scored)
        # A false alarm is a run of one known intention that is true in none of its slices.
        for verdict, run in groupby(scored, key=verdicts.__getitem__):
            self.false_alarms += verdict != "unknown" and all(truth[i][0] != verdict for i in run)
        # The lead is how long the verdict has been right when the object reaches its goal.
        for goal in range(1, len(truth)):
            intention, phase = truth[goal]
            if intention == "unknown" or phase != "use" or truth[goal - 1][1] == "use":
                continue
            self.episodes += 1
            first = goal + 1
            while first > 0 and verdicts[first - 1] == truth[first - 1][0] == intention:
                first -= 1
            if first <= goal:
                self.leads.append((goal - first) * STEP_SECONDS)

    def figures(self) -> dict[str, float]:
        missed = [0.0] * (self.episodes - len(self.leads))
        minutes = self.slices * STEP_SECONDS / 60
        return {
            "accuracy over slices": self.right / self.slices,
            "share recognised at the goal": len(self.leads) / self.episodes,
            "median lead before the goal, in seconds": statistics.median(self.leads + missed),
            "false alarms a minute": self.false_alarms / minutes,
        }


def true_slices(path: Path) -> list[tuple[str, str]]:
    """The player's intention and phase. Every other frame begins a slice."""
    frames, state = [], ("", "")
    for line in path.read_text().splitlines():
        for thing in json.loads(line)["things"]:
            if thing["id"] == PLAYER:
                state = (thing.get("intention", ""), thing.get("phase", ""))
        frames.append(state)
    return frames[::2]


def recognised(path: Path) -> dict[int, str]:
    with path.open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["intention"] != "nan"]
    return {round(float(row["time"]) / STEP_SECONDS): row["recognised"] for row in rows}


def simulate(bench: Bench, network: Path, *options: object) -> None:
    """Leaves truth.jsonl, true.csv and tracked.csv in the scratch folder."""
    folder, given = bench.scratch, (*CONFIG, "--intentions", network)
    outputs = ("--truth", folder / "truth.jsonl", "--features", folder / "true.csv")
    log = folder / "log.jsonl"
    bench.credent(
        "world", "simulate", "--scene", "intentions", *options, *given, *outputs, "-o", log
    )
    features = ("--features", folder / "tracked.csv")
    bench.credent("world", "replay", log, *given, *features, "--events", "none", "--strict")


def run(bench: Bench) -> Iterator[Row]:
    folder, seconds = bench.scratch, ("--seconds", bench.size(300, 90))
    simulate(bench, UNTRAINED, "--people", bench.size(4, 2), "--seed", TRAINING_SEED, *seconds)
    networks = {source: folder / f"{source}.yaml" for source in ("tracked", "true")}
    for source, network in networks.items():
        bench.credent("train", UNTRAINED, folder / f"{source}.csv", "-o", network)

    cameras = {
        "default camera": (),
        "poor camera": ("--noise", 0.03, "--detection-probability", 0.7, "--clutter", 6),
    }
    seeds = range(1, bench.size(10, 1) + 1)
    retrained = Scores()
    for seed in seeds:
        simulate(bench, networks["true"], "--seed", seed, *seconds)
        retrained.add(true_slices(folder / "truth.jsonl"), recognised(folder / "true.csv"))
    for camera, options in cameras.items():
        tracked, true = Scores(), Scores()
        for seed in seeds:
            simulate(bench, networks["tracked"], "--seed", seed, *seconds, *options)
            truth = true_slices(folder / "truth.jsonl")
            tracked.add(truth, recognised(folder / "tracked.csv"))
            true.add(truth, recognised(folder / "true.csv"))
        for name, value in tracked.figures().items():
            yield Row(
                f"synthetic kitchen, {camera}: {name}",
                value,
                peer="the same network on true positions",
                peer_value=true.figures()[name],
                note=f"{tracked.episodes} intentions; "
                f"{retrained.figures()[name]:.3f} if also trained on true positions",
            )
