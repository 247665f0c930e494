"""`credent track` on MOT15: its scores and time beside ioutrack, its scorer beside motmetrics."""

import sys
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import motmetrics
import numpy as np

from harness import Bench, Json, best_seconds, require_close
from report import Row, skipped, speedup

#: MOTA and IDF1 of a SORT that waits 30 frames for a lost track.
PATIENT_SORT = {
    "TUD-Campus": (66.6, 73.2),
    "TUD-Stadtmitte": (72.4, 80.3),
    "PETS09-S2L1": (63.9, 42.3),
}
#: ioutrack has wheels for few platforms.
PEERS = ("SORT", "ByteTrack") if find_spec("ioutrack") else ()
PEER_SCRIPT = Path(__file__).with_name("mot_peers.py")


def score(bench: Bench, tracks: Path, truth: Path) -> Json:
    return bench.credent("track", tracks, "--score-only", "--truth", truth)


def both(scores: Json) -> str:
    return f"{100 * scores['mota']:.1f} / {100 * scores['idf1']:.1f}"


def quality(bench: Bench, folder: Path) -> Iterator[Row]:
    detections, truth = folder / "det/det.txt", folder / "gt/gt.txt"
    result = bench.scratch / "tracks.txt"
    others = []
    for name in PEERS:
        bench.execute(sys.executable, PEER_SCRIPT, name, detections, result).check_returncode()
        others.append(f"{name} {both(score(bench, result, truth))}")
    track = partial(bench.credent, "track", detections, "--truth", truth, "-o", result)
    others += [f"{one} {both(track('--method', one))}" for one in ("gnn", "pda", "ipda", "mht")]
    ours = track()
    for field, floor in zip(("mota", "idf1"), PATIENT_SORT[folder.name], strict=True):
        value = 100 * ours[field]
        note = "; ".join(others) if field == "mota" else f"{ours['switches']} switches"
        work = f"{folder.name}, {field.upper()}"
        yield Row(
            work, value, "%", "patient SORT", floor, None, f">= {floor}", value >= floor, note
        )


def speed(bench: Bench, folder: Path, repeats: int) -> Row:
    """Whole processes, from file to file, on a sequence that is played `repeats` times."""
    rows = np.loadtxt(folder / "det/det.txt", delimiter=",")
    frames = rows[-1, 0]
    rows = np.vstack([rows + k * frames * np.eye(10)[0] for k in range(repeats)])
    detections, result = bench.scratch / "det.txt", bench.scratch / "tracks.txt"
    np.savetxt(detections, rows, "%.9g", ",")
    ours = best_seconds(partial(bench.credent, "track", detections, "-o", result), 3)
    peer = partial(bench.execute, sys.executable, PEER_SCRIPT)
    peers = {
        f"ioutrack {name}": best_seconds(partial(peer, name, detections, result), 2)
        for name in PEERS
    }
    calls = float(peer("SORT", detections, result).stdout)
    work = f"track {len(rows):,} boxes in {repeats * frames:,.0f} frames"
    return speedup(work, ours, peers, 2, f"SORT's own calls take {calls:.3g} s")


def motmetrics_scores(tracks: Path, truth: Path) -> Json:
    # motmetrics 1.4 calls a function that NumPy 2 has dropped.
    vars(np).setdefault("asfarray", partial(np.asarray, dtype=float))
    objects = motmetrics.io.loadtxt(truth, min_confidence=1)
    found = motmetrics.io.loadtxt(tracks)
    events = motmetrics.utils.compare_to_groundtruth(objects, found, "iou", distth=0.5)
    scores = motmetrics.metrics.create().compute(events, metrics=["mota", "idf1"])
    return dict(scores.iloc[0])


def scorer(bench: Bench, folder: Path) -> Row:
    tracks, truth = bench.scratch / "tracks.txt", folder / "gt/gt.txt"
    ours = bench.credent("track", folder / "det/det.txt", "--truth", truth, "-o", tracks)
    theirs = motmetrics_scores(tracks, truth)
    require_close("IDF1", ours["idf1"], theirs["idf1"], 1e-9)
    # It keeps a match across gaps, which MOTChallenge's own kit does not.
    require_close("MOTA", ours["mota"], theirs["mota"], 0.01)
    seconds = best_seconds(partial(score, bench, tracks, truth))
    peers = {"motmetrics": best_seconds(partial(motmetrics_scores, tracks, truth), 2)}
    return speedup(f"score {folder.name}", seconds, peers, 2, "our process against their calls")


def run(bench: Bench) -> Iterator[Row]:
    if bench.data is None or not (root := bench.data / "filter/mot15").is_dir():
        yield skipped("MOT15", "CREDENT_DATA lacks filter/mot15")
        return
    folders = [root / name for name in PATIENT_SORT][: bench.size(3, 1)]
    for folder in folders:
        yield from quality(bench, folder)
    for repeats in (1, bench.size(25, 2)):
        yield speed(bench, folders[-1], repeats) if PEERS else skipped("speed", "no ioutrack")
    yield scorer(bench, folders[-1])
