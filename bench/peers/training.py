"""Trained online filters on two public data sets, and the time of EM beside hmmlearn's."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from hmmlearn.hmm import GaussianHMM

from harness import Bench, Json, best_seconds, require_close
from report import Row, skipped, speedup

EXAMPLES = Path(__file__).parents[2] / "tools/examples/networks"
RFID_NAMES = ("--names", "time,frontal,vertical,lateral,antenna,rssi,phase,frequency,activity")


def scores(
    bench: Bench, name: str, learned: Sequence[Path], tested: Sequence[Path], *options: str
) -> Json:
    trained = bench.scratch / f"{name}.yaml"
    bench.credent("train", EXAMPLES / f"{name}.yaml", *learned, *options, "-o", trained)
    observed = ("--observe", "acceleration,antenna" if name == "rfid" else "Temperature")
    output = ("-o", bench.scratch / "beliefs.csv")
    return bench.credent("recognize", trained, *tested, *options, *observed, *output)


def score_row(name: str, report: Json, baseline: float, target: float) -> Row:
    score = report["macro_f1"]
    return Row(
        f"{name}, macro-F1 of the online filter",
        score,
        peer="best plain online baseline",
        peer_value=baseline,
        target=f">= {target}",
        met=score >= target,
        note=f"accuracy {report['accuracy']:.4f}",
    )


def em_time(bench: Bench) -> Row:
    """Both sides make the same passes from the same start, on data without labels."""
    states, size, passes, slices = 8, 4, 10, bench.size(100_000, 2_000)
    random = np.random.default_rng(0)
    centres = random.normal(0, 2, (states, size))
    visits = random.integers(states, size=slices // 10).repeat(10)
    rows = centres[visits] + random.normal(size=(slices, size))
    means = centres + random.normal(0, 0.5, centres.shape)
    table = np.full((states, states), 0.2 / states) + 0.8 * np.eye(states)

    columns = [f"v{i}" for i in range(size)]
    data, network = bench.scratch / "rows.csv", bench.scratch / "start.yaml"
    np.savetxt(data, rows, delimiter=",", header=",".join(columns), comments="")
    chain = {"states": list(range(states)), "parents": "previous state", "table": table.tolist()}
    densities = [{"mean": mean, "deviation": 1} for mean in means.tolist()]
    sensor = {"columns": columns, "parents": "state", "density": densities}
    network.write_text(json.dumps({"nodes": {"state": chain, "sensor": sensor}}))
    options = ("--iterations", passes, "--tolerance", 0, "--pseudo-count", 0)
    ours = bench.credent("train", network, data, *options, "-o", bench.scratch / "end.yaml")

    def fitted() -> GaussianHMM:
        model = GaussianHMM(
            states,
            "full",
            covars_prior=0,
            covars_weight=0,
            n_iter=passes,
            tol=-np.inf,
            init_params="",
            implementation="scaling",
        )
        model.startprob_, model.transmat_ = np.full(states, 1 / states), table
        model.means_, model.covars_ = means, np.tile(np.eye(size), (states, 1, 1))
        return model.fit(rows)

    require_close("log-likelihood", ours["log_likelihood"], fitted().score(rows), 1e-6 * slices)
    work = f"{passes} passes of EM, {states} states, {slices:,} slices"
    return speedup(work, ours["seconds"], {"hmmlearn": best_seconds(fitted, 2)}, 2)


def run(bench: Bench) -> Iterator[Row]:
    yield em_time(bench)
    if bench.data is None or not (folder := bench.data / "intent").exists():
        yield skipped("rfid and occupancy", "CREDENT_DATA has no intent")
        return
    trials = sorted((folder / "rfid_room1").glob("d1p*"))[: bench.size(60, 9)]
    tested = [path for path in trials if int(path.name[3:5]) % 3 == 0]
    learned = [path for path in trials if path not in tested]
    yield score_row("rfid", scores(bench, "rfid", learned, tested, *RFID_NAMES), 0.8514, 0.88)
    rooms = folder / "occupancy"
    report = scores(bench, "occupancy", [rooms / "datatraining.txt"], [rooms / "datatest.txt"])
    yield score_row("occupancy", report, 0.9760, 0.976)
