import copy
import json
import pickle
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy.stats import norm

import credent
from helpers import Array, assert_close

MOVES = np.array([[0.9, 0.1], [0.2, 0.8]])
MEANS = np.array([0.0, 2.0])


def chain(**settings: Any) -> credent.Network:
    """A hidden Markov model."""
    goal = {"states": ["rest", "walk"], "parents": ["previous goal"], "table": MOVES}
    densities = {"rest": {"mean": 0, "deviation": 1}, "walk": {"mean": 2, "deviation": 1}}
    nodes = {"goal": goal, "speed": {"parents": ["goal"], "density": densities}}
    return credent.Network({"target": "goal", "nodes": nodes, **settings})


def forward(speeds: Array) -> tuple[Array, float]:
    beliefs, total, predicted = [], 0.0, np.full(2, 0.5)
    for speed in speeds:
        joint = predicted * (1 if np.isnan(speed) else norm.pdf(speed, MEANS))
        total += np.log(joint.sum())
        beliefs.append(joint / joint.sum())
        predicted = beliefs[-1] @ MOVES
    return np.array(beliefs), total


@pytest.fixture(scope="module")
def walk() -> pd.DataFrame:
    return pd.DataFrame(chain().sample(300, seed=2))


def test_describes_itself_and_survives_files_and_pickle(tmp_path: Path) -> None:
    network = chain()
    assert (network.nodes, network.target) == (("goal", "speed"), "goal")
    assert network.parents("goal") == ["previous goal"]
    network.save(tmp_path / "chain.yaml")
    for again in credent.Network.load(tmp_path / "chain.yaml"), pickle.loads(pickle.dumps(network)):
        assert_close(again.table("goal"), MOVES)
    assert network.text("graphviz").startswith("digraph")
    assert len(credent.Network.kitchen(nodes=305).nodes) == 305


def test_infers_by_bayes_rule() -> None:
    network = chain()
    joint = norm.pdf(1.5, MEANS) * [3, 1] / 2
    beliefs = network.infer({"speed": 1.5}, {"goal": [3, 1]})
    assert_close(beliefs["goal"], joint / joint.sum())
    assert_close(beliefs.log_likelihood, np.log(joint.sum()))
    assert beliefs.likeliest() == "rest"
    inference = credent.Inference(network, query=["speed"])
    assert_close(inference.run({"goal": "walk"}).densities["speed"].mean, [2])
    assert_close(inference.run().densities["speed"].mean, [1])


def test_matches_a_published_network(data: Path) -> None:
    inference = credent.Inference(credent.Network.load(data / "intent/networks/alarm.bif"))
    for case in json.loads((data / "intent/networks/alarm.expected.json").read_text())["cases"]:
        beliefs = inference.run(case["hard"], case["soft"])
        assert_close(beliefs.log_likelihood, case["ln_evidence"])
        for node, expected in case["marginals"].items():
            assert_close(beliefs[node], expected)


def test_recognizes_a_table_and_scores_it_without_peeking(
    walk: pd.DataFrame, tmp_path: Path
) -> None:
    expected, log_likelihood = forward(walk["speed"].to_numpy())
    beliefs = chain().recognize(walk)
    assert_close(beliefs.probabilities(), expected)
    walk.to_csv(tmp_path / "walk.csv", index=False)
    assert_close(chain().recognize(tmp_path / "walk.csv")["goal=walk"], expected[:, 1])
    assert_close(beliefs.log_likelihood, log_likelihood)
    assert beliefs.scores is not None
    assert_close(beliefs.scores.accuracy, np.mean(beliefs["goal"] == walk["goal"]))
    assert_close(beliefs.scores.confusion, pd.crosstab(walk["goal"], beliefs["goal"]))
    assert chain().recognize({"SPEED": walk["speed"]}).scores is None
    assert len(beliefs.plot(ax=Figure().subplots()).collections) == 2


def test_smooths_and_decodes_as_the_unrolled_network_does(walk: pd.DataFrame) -> None:
    network, rows = chain(), walk[:6]
    evidence = {f"speed@{t}": speed for t, speed in enumerate(rows["speed"])}
    whole = network.unroll(6).infer(evidence)
    assert_close(
        network.recognize(rows, method="smooth").probabilities(),
        [whole[f"goal@{t}"] for t in range(6)],
    )
    path = network.recognize(rows, method="most-likely")

    def log_probability(states: Any) -> Any:
        chosen = {f"goal@{t}": state for t, state in enumerate(states)}
        return network.unroll(6).infer(evidence | chosen).log_likelihood

    assert tuple(path["goal"]) == max(product(("rest", "walk"), repeat=6), key=log_probability)


def test_follows_times_and_interleaved_sequences(walk: pd.DataFrame) -> None:
    speeds = walk["speed"].to_numpy()[:4]
    stamps = pd.to_datetime([0, 0, 1.5, 0.5], unit="s")
    table = pd.DataFrame({"speed": speeds, "time": stamps, "who": list("abab")})
    beliefs = chain(step_seconds=0.5).recognize(table, sequence="who").probabilities()
    assert_close(beliefs[::2], forward(np.array([speeds[0], np.nan, np.nan, speeds[2]]))[0][::3])
    assert_close(beliefs[1::2], forward(speeds[1::2])[0])


def test_filter_stream_and_batch_agree(walk: pd.DataFrame) -> None:
    network, speeds = chain(step_seconds=1), walk["speed"].to_numpy()[:8]
    expected = forward(speeds)[0]
    online, stream = credent.NetworkFilter(network), credent.NetworkStream(network, horizon=3)
    batch = credent.NetworkBatch(network, 2)
    for t, speed in enumerate(speeds):
        row = {"speed": speed} if t % 2 else [np.nan, speed]
        assert_close(online.step(row)["goal"], expected[t])
        assert_close(batch.step({"speed": [np.nan, speed]})["goal"][1], expected[t])
        assert stream.push(t ^ 1, {"speed": speeds[t ^ 1]}) == ("replayed" if t % 2 else "in_order")
    assert_close(stream.belief["goal"], expected[-1])
    assert stream.push(0, {"speed": 1}) == "too_late"
    assert_close(online.predict(2)["goal"], expected[-1] @ MOVES @ MOVES)
    assert_close(stream.predict(2)["goal"], online.predict(2)["goal"])


def test_the_smoother_takes_a_table_or_its_cells(walk: pd.DataFrame) -> None:
    network, rows = chain(), walk[["speed"]]
    smoother, cells = credent.NetworkSmoother(network), network.cells(rows)
    expected, log_likelihood = forward(walk["speed"].to_numpy())
    for form in rows, pl.DataFrame({"SPEED": cells[:, 1]}), cells, np.asfortranarray(cells):
        beliefs = smoother.filter(form)
        assert_close(beliefs["goal"], expected)
        assert_close(beliefs.log_likelihood, log_likelihood)
    smoothed = network.recognize(rows, method="smooth").probabilities()
    assert_close(smoother.smooth(cells)["goal"], smoothed)
    path = smoother.most_likely(cells)
    assert list(path.states["goal"]) == list(network.recognize(rows, method="most-likely")["goal"])
    assert_close(path.log_probability, smoother.filter({**rows, **path.states}).log_likelihood)
    apart = forward(np.insert(cells[:2, 1], 1, np.nan))[0][::2]
    assert_close(smoother.filter(cells[:2], slices=[1, 2])["goal"], apart)


def test_takes_rows_and_states_as_users_hold_them() -> None:
    network = chain()
    frame = pd.DataFrame({"speed": [1.5, None], "goal": [None, "WALK"]}).convert_dtypes()
    expected = [forward(np.array([1.5]))[0][0], [0, 1]]
    for rows in (
        [frame.iloc[0], frame.iloc[1]],
        frame.itertuples(index=False),
        frame.to_records(index=False),
        frame.to_dict("records"),
    ):
        online = credent.NetworkFilter(network)
        assert_close([online.step(row)["goal"] for row in rows], expected)
    assert_close(credent.NetworkBatch(network, 2).step(frame)["goal"], expected)
    assert_close(network.infer(pd.Series({"speed": 1.5}))["goal"], expected[0])


def test_rows_by_name_may_change_their_names_and_order() -> None:
    network = chain()
    named, plain = credent.NetworkFilter(network), credent.NetworkFilter(network)
    rows: list[tuple[dict[str, Any], list[float]]] = [
        ({"goal": "walk", "speed": 1.5}, [1, 1.5]),
        ({"goal": "rest", "speed": np.float64(0.5)}, [0, 0.5]),
        ({"speed": 2, "goal": None}, [np.nan, 2]),
        ({"speed": np.nan, "goal": "WALK"}, [1, np.nan]),
        ({"speed": -1.0}, [np.nan, -1]),
        ({}, [np.nan, np.nan]),
    ]
    for row, cells in rows * 2:
        assert named.step(row).log_likelihood == plain.step(cells).log_likelihood
    assert type(named.belief.by_state()["walk"]) is float


@pytest.mark.filterwarnings("error")
def test_recognizes_its_own_sample_without_a_warning() -> None:
    kitchen = credent.Network.kitchen(nodes=305)
    assert len(kitchen.recognize(kitchen.sample(5))["intention"]) == 5


def test_takes_a_vector_whole_or_by_column() -> None:
    network = credent.Network("nodes: {hand: {columns: [x, y], density: {deviation: 1}}}")
    for table in {"hand": [[1, 2], [3, 4]]}, {"y": [2, 4], "x": [1, 3]}:
        assert_close(network.cells(table), [[1, 2], [3, 4]])
    with pytest.raises(ValueError, match="takes 2 numbers, not 1"):
        network.cells({"hand": [1, 2]})


def test_a_stream_takes_dates_and_durations() -> None:
    stream = credent.NetworkStream(chain(step_seconds=1))
    stream.push("2024-05-01T12:00:00Z", {"speed": 0.0})
    stream.push(pd.Timestamp("2024-05-01 14:00:02+02:00"), {"speed": 2.0})
    expected = forward(np.array([0, np.nan, 2, np.nan]))[0]
    assert_close(stream.belief["goal"], expected[2])
    assert_close(stream.predict(pd.Timedelta(seconds=1))["goal"], expected[3])


def test_a_running_filter_is_not_copied_by_accident() -> None:
    with pytest.raises(TypeError, match="NetworkFilter cannot be pickled or copied"):
        copy.copy(credent.NetworkFilter(chain()))


@pytest.mark.filterwarnings("ignore:.*(inferred and not read|rows are 0.1 s apart)")
def test_selects_and_tunes_submodels() -> None:
    kitchen = credent.Network.kitchen(intentions=16)
    frames = kitchen.sample(400, seed=1)
    full = kitchen.recognize(frames)
    with pytest.warns(UserWarning, match="left sensors out"):
        quick = kitchen.recognize(frames, select="on", criterion="js")
    assert (full.approximate, quick.approximate) == (False, True)
    assert np.mean(full["intention"] == quick["intention"]) > 0.9
    assert credent.NetworkFilter(kitchen).selection.reason == "the network is small"
    options, trials = kitchen.tune_selection(frames, 0.1)
    assert min(trial.work for trial in trials) < 0.5
    assert credent.NetworkFilter(kitchen, **options).selection.active


def test_trains_from_labels_and_by_em(walk: pd.DataFrame) -> None:
    trained = chain().train([walk[:100], walk[100:]], pseudo_count=0)
    goals = walk["goal"].to_numpy()
    counts = pd.crosstab(np.delete(goals[:-1], 99), np.delete(goals[1:], 99)).to_numpy()
    assert_close(trained.table("goal"), counts / counts.sum(axis=1, keepdims=True))
    with pytest.warns(UserWarning, match="never measured"):
        summary = chain().train(walk[["speed"]], pseudo_count=0).summary
    assert summary is not None
    assert summary.inferred
    assert summary.log_likelihood > forward(walk["speed"].to_numpy())[1]


def test_takes_numbered_states_from_a_column_with_gaps() -> None:
    network = credent.Network("nodes: {die: {states: [1, 2], table: [0.25, 0.75]}}")
    beliefs = network.recognize({"die": [2, np.nan, 1]}, watch=["die"], observe=["die"])
    assert_close(beliefs.probabilities(), [[0, 1], [0.25, 0.75], [1, 0]])
    assert credent.NetworkFilter(network, watch=["die"]).step({"die": 1.0}).likeliest() == "1"


def test_names_the_cause_of_bad_input() -> None:
    network = chain()
    online = credent.NetworkFilter(network)
    calls: dict[str, Any] = {
        'no node "sped"': lambda: online.step({"sped": 1}),
        'no state "run"': lambda: network.recognize({"goal": ["run"], "speed": [1]}),
        "takes 1 numbers, not 2": lambda: online.step({"speed": [1, 2]}),
        "the network measures": lambda: network.recognize({"pace": [1.0]}),
        "no rows": lambda: network.train({"speed": []}),
        "before the first row": lambda: online.belief,
        "cannot select": lambda: credent.NetworkFilter(network, select="on"),
        "a row has 3 cells": lambda: credent.NetworkSmoother(network).smooth(np.zeros((5, 3))),
        "all of one length": lambda: network.cells({"goal": ["rest"], "speed": [1, 2]}),
        "evidence must map": lambda: network.infer(["speed"]),
        "no table": lambda: network.table("speed"),
        "goal": lambda: network.infer({"goal": "rest"}, {"goal": [0, 1]}),
    }
    for cause, call in calls.items():
        with pytest.raises(ValueError, match=cause):
            call()


def test_tells_a_state_named_none_from_a_gap() -> None:
    states = ["None", "NA"]
    seen = {"states": states, "parents": ["cause"], "table": np.eye(2)}
    nodes = {"cause": {"states": states, "table": [0.25, 0.75]}, "seen": seen}
    network = credent.Network({"target": "cause", "nodes": nodes})
    table = {"seen": np.array(["None", None, "NA", np.nan], dtype=object)}
    assert_close(network.recognize(table)["cause=None"], [1, 0.25, 0, 0.25])
    np.testing.assert_array_equal(network.cells(table)[:, 1], [0, np.nan, 1, np.nan])
