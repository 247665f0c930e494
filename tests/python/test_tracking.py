"""Tracking and scoring, through the package and through `credent track`."""

import io
import itertools
import json
import runpy
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import credent
from helpers import BUILD, EXAMPLES, Array

Program = Callable[..., str]
METHODS = ["gnn", "pda", "ipda", "jipda", "mht"]
#: MOTA and IDF1 of a SORT that waits 30 frames for a lost track.
PATIENT_SORT = {
    "TUD-Campus": (0.666, 0.732),
    "TUD-Stadtmitte": (0.724, 0.803),
    "PETS09-S2L1": (0.639, 0.423),
}


def walkers(frames: int = 60) -> tuple[Array, Array]:
    """Detections and truth of three people, the second of whom passes behind the first."""
    truth = np.array(
        [
            [frame, person, left + speed * frame, top, 0.4 * height, height, 1]
            for frame in range(1, frames + 1)
            for person, left, speed, top, height in [
                (1, 100, 3, 100, 150),
                (2, 300, -3, 110, 100),
                (3, 500, 1, 50, 120),
            ]
        ]
    )
    hidden = (truth[:, 1] == 2) & (abs(truth[:, 0] - 32) < 5)
    seen = truth[~hidden]
    random = np.random.default_rng(0)
    seen[:, 1] = -1
    seen[:, 2:6] += random.normal(0, 1.5, (len(seen), 4))
    seen[:, 6] = random.uniform(0.9, 1, len(seen))
    return seen, truth


def meeting() -> tuple[pandas.DataFrame, pandas.DataFrame]:
    """Two points that meet, wait and turn back, so that only attributes tell them apart."""
    rows = [
        (time, name, side * max(abs(time - 20) - 5, 0), 0.0, red)
        for time in range(41)
        for name, side, red in [("ann", -1, 0.9), ("bob", 1, 0.1)]
    ]
    truth = pandas.DataFrame(rows, columns=["time", "id", "x", "y", "red"])
    random = np.random.default_rng(1)
    seen = truth[["time", "x", "y"]].copy()
    seen[["x", "y"]] += random.normal(0, 0.1, (len(seen), 2))
    red = truth["red"] + random.normal(0, 0.02, len(seen))
    return seen.assign(colour_0=red, colour_1=1 - red, **{"class": truth["id"]}), truth


def as_rows(tracks: credent.Tracks) -> Array:
    return np.column_stack(list(tracks.values()))


def saved(path: Path, rows: Array) -> Path:
    np.savetxt(path, rows, "%.17g", ",")
    return path


def piped(text: str, *arguments: object) -> subprocess.CompletedProcess[str]:
    command = [str(BUILD / "bin/credent"), "track", "-", "--device", "cpu", *map(str, arguments)]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("order", [1, 2])
def test_gospa_is_the_least_over_all_pairings(order: int) -> None:
    random = np.random.default_rng(order)
    for few, many in itertools.combinations_with_replacement(range(5), 2):
        a, b = random.uniform(0, 3, (few, 2)), random.uniform(0, 3, (many, 2))
        costs = np.minimum(np.linalg.norm(a[:, None] - b, axis=2), 1.5) ** order
        pairings = itertools.permutations(range(many), few)
        least = min(sum(costs[pair] for pair in enumerate(one)) for one in pairings)
        expected = least + 1.5**order / 2 * (many - few)
        found = credent.gospa(a, b, 1.5, order)
        assert_allclose([found.distance**order, sum(found[1:])], expected, 1e-12)
        assert_allclose(credent.gospa(b, a, 1.5, order).missed, found.spurious)


def test_a_match_is_kept_while_it_holds_and_a_switch_counts_across_a_gap() -> None:
    truth = {"t": [1, 2, 3, 4], "id": ["a"] * 4, "x": [0.0] * 4}
    tracks = {"t": [1, 2, 2, 3, 4], "id": [7, 7, 8, 7, 8], "x": [0, 0.9, 0.1, 3, 0]}
    score = credent.score_tracks(truth, tracks, cutoff=1)
    assert (score.false_positives, score.false_negatives, score.switches) == (2, 1, 1)
    assert (score.mota, score.fragmentations) == (0, 1)
    assert_allclose([score.idf1, score.motp], [2 * 2 / 9, 0.3])


def test_later_editions_score_only_pedestrians_and_forgive_distractors() -> None:
    flags_and_classes = [(1, 1), (0, 7), (0, 3), (0, 6), (0, 1)]
    truth = np.array(
        [[1, k, 100 * k, 0, 50, 90, *own, 0.5] for k, own in enumerate(flags_and_classes)]
    )
    score = credent.score_tracks(truth, truth[:, :6])
    assert (score.truth_rows, score.false_positives, score.false_negatives) == (1, 3, 0)
    assert credent.score_tracks(truth, truth[:, :6], distractors=[6, 7]).false_positives == 2
    # With ten columns the eighth is a position.
    assert credent.score_tracks(np.c_[truth, truth[:, 0]], truth[:, :6]).false_positives == 4


@pytest.mark.parametrize(
    ("sequence", "official"),
    [("TUD-Campus", (13, 150, 7, 52.6, 55.8)), ("TUD-Stadtmitte", (45, 452, 7, 56.4, 64.5))],
)
def test_the_scorer_gives_the_official_figures(
    program: Program, data: Path, sequence: str, official: tuple[float, ...]
) -> None:
    folder = data / "filter/mot15" / sequence
    files = (folder / "cem_result.txt", "--truth", folder / "gt/gt.txt")
    score = json.loads(program("track", *files, "--score-only", "--json"))
    counts = (score["false_positives"], score["false_negatives"], score["switches"])
    assert (*counts, round(100 * score["mota"], 1), round(100 * score["idf1"], 1)) == official


def test_the_defaults_beat_a_patient_sort_on_mot15(data: Path) -> None:
    identities = []
    for sequence, (mota, idf1) in PATIENT_SORT.items():
        folder = data / "filter/mot15" / sequence
        score = credent.score_tracks(folder / "gt/gt.txt", credent.track(folder / "det/det.txt"))
        assert score.mota >= mota, sequence
        assert score.idf1 >= idf1, sequence
        identities.append(score.idf1)
    assert np.mean(identities) >= 0.7


@pytest.mark.parametrize("method", METHODS)
def test_no_frame_depends_on_later_ones(method: Any) -> None:
    seen, truth = walkers()
    seen[-1, 2:] = 5000, 5000, 10, 10, -3
    whole = as_rows(credent.track(seen, method=method))
    assert credent.score_tracks(truth, whole).mota > 0.7
    for last in (5, 30, 59):
        early = as_rows(credent.track(seen[seen[:, 0] <= last], method=method))
        assert_array_equal(early, whole[whole[:, 0] <= last])


def test_a_box_is_followed_behind_another() -> None:
    seen, truth = walkers()
    score = credent.score_tracks(truth, credent.track(seen))
    assert (score.switches, score.false_positives) == (0, 0)
    assert score.false_negatives <= 3
    assert (
        credent.score_tracks(truth, credent.track(seen, report_probability=1)).false_negatives == 9
    )


@pytest.mark.parametrize("zoom", [1e-3, 6])
def test_the_resolution_does_not_matter(zoom: float) -> None:
    seen, _ = walkers()
    plain = as_rows(credent.track(seen))
    seen[:, 2:6] *= zoom
    zoomed = as_rows(credent.track(seen))
    assert_array_equal(zoomed[:, :2], plain[:, :2])
    # Results are rounded to a ten-thousandth of the height.
    assert_allclose(zoomed[:, 2:6] / zoom, plain[:, 2:6], atol=0.03)


def test_scores_on_any_scale_count_by_their_rank() -> None:
    seen, truth = walkers()
    results = []
    for scores in (100 * seen[:, 6], np.log(seen[:, 6])):
        results.append(as_rows(credent.track(np.c_[seen[:, :6], scores])))
    assert_array_equal(results[0], results[1])
    for scores in (np.log(seen[:, 6]), 0 * seen[:, 6], -np.ones(len(seen))):
        assert credent.score_tracks(truth, credent.track(np.c_[seen[:, :6], scores])).mota > 0.9
    with pytest.raises(ValueError, match=r"frame 1: the score .* is no probability"):
        credent.track(np.c_[seen[:, :6], 100 * seen[:, 6]], score_scale="probability")


def test_a_shaking_camera_is_followed() -> None:
    seen, truth = walkers(150)
    shifts = np.random.default_rng(2).normal(0, 8, (151, 2)).cumsum(axis=0)
    for rows in (seen, truth):
        rows[:, 2:4] += shifts[rows[:, 0].astype(int)]
    moving, fixed = (
        credent.score_tracks(truth, credent.track(seen, camera=camera)) for camera in (True, False)
    )
    assert moving.mota > max(0.85, fixed.mota)


def test_skipped_frames_are_empty_and_files_may_be_unsorted() -> None:
    seen, _ = walkers()
    seen = seen[(seen[:, 0] < 10) | (seen[:, 0] > 13)]
    tracker = credent.BoxTracker()
    stepped = [
        [frame, one.id, *one.box]
        for frame in range(1, 61)
        for one in tracker.step(seen[seen[:, 0] == frame, 2:6], seen[seen[:, 0] == frame, 6])
    ]
    backwards = seen[np.argsort(-seen[:, 0], kind="stable")]
    assert_allclose(as_rows(credent.track(backwards))[:, :6], stepped, atol=0.006)
    seen[-3:, 0] = 1e14
    assert credent.track(seen)["frame"][-1] < 100


def test_a_file_a_pipe_and_the_package_agree(program: Program, tmp_path: Path) -> None:
    seen, truth = walkers()
    path, result = saved(tmp_path / "det.txt", seen), tmp_path / "tracks.txt"
    options = ("--format", "mot", "--truth", saved(tmp_path / "gt.txt", truth), "--json")
    report = json.loads(program("track", path, *options, "-o", result))
    assert_array_equal(np.loadtxt(result, delimiter=","), as_rows(credent.track(seen)))
    assert piped(path.read_text()).stdout == result.read_text()
    score = credent.score_tracks(truth, result)
    assert (report["mota"], report["idf1"], report["tracks"]) == (score.mota, score.idf1, 3)
    assert report["gospa"] == score.gospa.distance
    picture = ElementTree.fromstring(program("plot", result, tmp_path / "gt.txt", "--title", "<a>"))
    assert {"<a>", "1", "2", "3", "frame", "lower edge"} <= set(picture.itertext())


def test_a_pipe_is_answered_before_it_ends() -> None:
    command = [str(BUILD / "bin/credent"), "track", "-", "--device", "cpu"]
    with subprocess.Popen(
        ["timeout", "20", *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdin
        assert process.stdout
        for frame in (1, 2):
            print(f"{frame},-1,10,20,40,100,0.99,-1,-1,-1", file=process.stdin, flush=True)
        assert process.stdout.readline().startswith("1,1,10,20,40,100,")


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("2,-1,0,0,4,9,1\n1,-1,0,0,4,9,1\n", [], "row 2: frame 1 comes after 2"),
        ("1.5,-1,0,0,4,9,1\n", [], "must be a whole number"),
        ("1,-1,0,0\n", ["--format", "mot"], "boxes need the columns"),
        ("time,x,y\n1,2,\n", [], 'row 1: column "y" needs a finite value'),
        ("time,east\n1,2\n", [], "name the coordinates with --columns"),
        ("when,x\n1,2\n", [], "name it with --time"),
        ("t,x,x_deviation\n1,2,0\n", [], "the deviation 0 is not positive"),
        ("t,x,class\n1,2,a\n1,3,b\n1,4,c\n", ["--max-labels", 2], "more than 2 labels"),
        ("t,x\n1,2\n", ["--survival", 2], "survival"),
        ("t,x\n1,2\n", ["--score-only"], "needs --truth"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(
    tmp_path: Path, text: str, arguments: list[object], cause: str
) -> None:
    result = tmp_path / "tracks.txt"
    result.write_text("old")
    outcome = piped(text.replace(",9,1\n", ",9,0.01\n"), *arguments, "-o", result)
    assert (outcome.returncode, result.read_text()) == (2, "old")
    assert cause in outcome.stderr


def test_a_run_without_a_track_writes_an_empty_table() -> None:
    assert piped("t,x\n1,2\n").stdout == "t,id,x,x_velocity,x_deviation,existence,detected\n"
    outcome = piped("1,-1,0,0,0,9,1\n")
    assert (outcome.returncode, outcome.stdout) == (0, "")
    assert "boxes without an area" in outcome.stderr


@pytest.mark.parametrize("kept", [["colour_0", "colour_1"], ["class"]])
def test_attributes_keep_two_targets_apart(kept: list[str]) -> None:
    seen, truth = meeting()
    seen.loc[seen["time"] > 20, "class"] = seen["class"].str.upper()
    tracks = credent.track(seen[["time", "x", "y", *kept]], noise=0.1, acceleration=0.5, speed=1)
    frame = pandas.DataFrame(tracks)
    first, last = frame.groupby("id").first(), frame.groupby("id").last()
    assert_array_equal(np.sign(first["x"]), np.sign(last["x"]))
    assert credent.score_tracks(truth, tracks, cutoff=1).idf1 > 0.95
    left = last[last["x"] < 0].iloc[0]
    assert left[kept[0]] == ("ann" if kept == ["class"] else pytest.approx(0.9, abs=0.03))


@pytest.mark.parametrize("method", METHODS)
def test_a_table_of_points_is_the_tracker_stepped(method: Any) -> None:
    seen = meeting()[0].drop(columns="class").assign(x_deviation=0.2, score=0.8)
    colour = {"colour": credent.Attribute("histogram", 2)}
    tracker = credent.Tracker(2, 0.1, 0.5, 1, colour, method=method)
    stepped = [
        [time, one.id, *one.position, *one.velocity]
        for time, scan in seen.groupby("time")
        for one in tracker.step(
            time,
            scan[["x", "y"]],
            np.diag([0.2, 0.1]) ** 2,
            scan["score"],
            {"colour": scan[["colour_0", "colour_1"]]},
        )
        if one.existence >= 0.5
    ]
    assert len(stepped) > 60
    options = ("--noise", 0.1, "--acceleration", 0.5, "--speed", 1, "--method", method)
    written = pandas.read_csv(io.StringIO(piped(seen.to_csv(index=False), *options).stdout))
    assert_allclose(written.to_numpy()[:, :6], stepped, atol=1e-9)
    assert "2 tracks" in credent.Tracks(written.items()).svg()
    with pytest.raises(ValueError, match="rows of 2"):
        tracker.step(99, np.zeros((2, 3)))
    assert all(one.misses == 1 for one in tracker.step(41, []))


def test_the_example_runs(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    assert runpy.run_path(str(EXAMPLES / "python/track_and_score.py"))["score"].idf1 > 0.9


def test_a_time_scale_changes_nothing_but_the_unit_of_the_table() -> None:
    seen = meeting()[0].query("time != 9")
    plain = credent.track(seen, noise=0.1, period=1)
    scaled = credent.track(
        seen.assign(time=1024 * seen.time), noise=0.1, period=1, time_scale=1 / 1024
    )
    assert_array_equal(scaled["time"], 1024 * plain["time"])
    assert_array_equal(scaled["x_velocity"], plain["x_velocity"])
