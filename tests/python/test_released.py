"""The files that released programs wrote still open whole."""

import json
import platform
import shutil
import signal
import tarfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import credent
from helpers import ROOT
from serving import Json, Serve, replayed, replayed_export, run
from serving import serve as serve

RELEASED = ROOT / "tests/released"
#: Eight things, in every version.
A_ROW = [{"time": 13 + k, "attributes": {"position": [-0.6 * k, 12]}} for k in range(8)]


def assert_holds(now: Any, then: Any, place: str = "") -> None:
    """Fields may have been added. The intentions are float32's, so numbers agree to about that."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{place}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, value in enumerate(then):
            assert_holds(now[index], value, f"{place}/{index}")
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=1e-5, abs=1e-9), place
    else:
        assert now == then, place


@pytest.fixture
def answers(tmp_path: Path) -> Json:
    """Unpacks the world's files."""
    with tarfile.open(RELEASED / "world-1.tar.xz") as archive:
        for member in archive:
            content = archive.extractfile(member)
            assert content
            (tmp_path / member.name).write_bytes(content.read())
    return json.loads((tmp_path / "answers.json").read_text())


def test_a_model(tmp_path: Path) -> None:
    path = RELEASED / "model-1.json"
    credent.Mixture.load(path).save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(path.read_text())


def test_a_checkpoint(program: Callable[..., str], tmp_path: Path) -> None:
    row = np.arange(300_000)
    rows = np.column_stack([row * 7919 % 1009 / 256 + row % 2 * 3, row * 104729 % 997 / 256])
    np.save(tmp_path / "rows.npy", rows)
    start = credent.Mixture([0.5, 0.5], [[2, 2], [5, 2]], [np.eye(2)] * 2, ["x0", "x1"])
    start.save(tmp_path / "start.json")
    checkpoint = shutil.copy(RELEASED / "fit-1.checkpoint", tmp_path)
    options = "--method", "em", "--precision", "float64", "--iterations", 8, "--json"
    command = "fit", tmp_path / "rows.npy", "--init", tmp_path / "start.json", *options
    resumed = json.loads(program(*command, "--checkpoint", checkpoint))
    assert_holds(resumed["model"], json.loads(program(*command))["model"])
    # Other processors round otherwise, and so start afresh.
    assert resumed["resumed_passes"] == 4 or platform.machine() != "x86_64"


def test_benchmark_results(program: Callable[..., str], tmp_path: Path) -> None:
    quickly = "bench", "--only", "LogDensity", "--seconds", 0, "--threads", 1, "--json"
    device = json.loads(program(*quickly))["results"][0]["device"]
    old = tmp_path / "old.json"
    old.write_text((RELEASED / "bench-1.json").read_text().replace("avx512", device))
    assert json.loads(program(*quickly, "--compare", old))["compared"] == 5


def test_a_saved_world(answers: Json, tmp_path: Path) -> None:
    world = credent.World.load(tmp_path / "state.jsonl")
    scenes = {"scene": world.snapshot(tentative=True), "earlier": world.snapshot(time=3.5)}
    known = {"status": world.status, "concepts": world.concepts, "places": world.places}
    assert_holds(scenes | known, answers["saved"])
    world.save(tmp_path / "again.jsonl")
    assert (tmp_path / "again.jsonl").read_text() == (tmp_path / "state.jsonl").read_text()

    events = world.replay(tmp_path / "later.jsonl", events=True).events
    assert_holds(events, answers["events"][answers["saved"]["status"]["last_event"] :])
    assert_holds(world.snapshot(), answers["scene"])
    world.replay([{"upgrade": 2}, *A_ROW])
    assert len(world) == answers["scene"]["count"] + 8
    world.save(tmp_path / "upgraded.jsonl")
    assert json.loads((tmp_path / "upgraded.jsonl").read_text())["version"] == 2


def test_the_export_of_a_store(answers: Json, tmp_path: Path) -> None:
    log = tmp_path / "export.jsonl"
    assert run("export", "--store", tmp_path / "world.db", "-o", log).returncode == 0
    assert_holds(replayed(log), answers["scene"])


def test_a_store_knows_another_network(answers: Json, tmp_path: Path) -> None:
    network = tmp_path / "intentions.yaml"
    network.write_text(network.read_text().replace("step_seconds: 0.2", "step_seconds: 0.2001"))
    given = "--config", tmp_path / "config.yaml", "--intentions", network
    assert (
        "another network"
        in run("serve", "--store", tmp_path / "world.db", "--port", 0, *given).stderr
    )


def test_a_store_with_records_after_its_snapshot(
    answers: Json, serve: Serve, tmp_path: Path
) -> None:
    server = serve(
        "--config", tmp_path / "config.yaml", "--intentions", tmp_path / "intentions.yaml"
    )
    for ending in signal.SIGKILL, signal.SIGTERM, signal.SIGKILL:
        assert_holds(server.get("/representatives"), answers["scene"])
        assert_holds(server.get("/representatives?time=1.5"), answers["first_scene"])
        assert_holds(replayed_export(server), answers["scene"])
        events = islice(server.client().events(0), len(answers["events"]))
        assert_holds(list(events), answers["events"])
        again = server.post((tmp_path / "later.jsonl").read_text(), "later")
        assert (again.json, again.headers["Idempotent-Replayed"]) == (answers["receipt"], "true")
        server.restart(ending)

    server.client().observe(A_ROW)
    scene = server.get("/representatives")
    assert scene["count"] == answers["scene"]["count"] + 8
    server.restart()
    assert server.get("/representatives") == scene == replayed_export(server)
    assert (tmp_path / "export.jsonl").read_text().splitlines().count('{"upgrade":2}') == 1
