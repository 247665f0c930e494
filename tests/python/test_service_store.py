"""What the world service keeps, whatever ends it."""

import json
import random
import re
import resource
import signal
import sqlite3
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from serving import Serve, observation, replayed, replayed_export, run, sweeps
from serving import serve as serve

SHORT_HISTORY = "history: {seconds: 5}\n"


def refusal(store: Path, *options: object, port: int = 0) -> str:
    result = run("serve", "--store", store, "--port", port, *options)
    assert (result.returncode, result.stdout) == (2, "")
    return result.stderr


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_key_is_applied_once_even_across_a_restart(serve: Serve, ending: int) -> None:
    server = serve()
    body = sweeps(0, 3) + 'broken\n{"entity": 77, "label": "x"}'
    first = server.post(body, "one")
    assert "Idempotent-Replayed" not in first.headers
    for _ in range(3):
        again = server.post(body, "one")
        assert (again.body, again.headers["Idempotent-Replayed"]) == (first.body, "true")
        assert server.post(body.replace("0.9", "0.8"), "one").status == 422
        assert server.get("/status")["observations"] == 15
        server.restart(ending)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: server.post(sweeps(3, 200), "two"), range(8)))
    assert len({answer.body for answer in answers}) == 1
    assert server.get("/status")["observations"] == 1015
    assert replayed_export(server) == server.get("/representatives")


def test_only_the_latest_keys_are_kept(serve: Serve) -> None:
    server = serve("--keep-keys", 2)
    repeated = ["Idempotent-Replayed" in server.post(sweeps(0), key).headers for key in "abcbca"]
    assert repeated == [False, False, False, True, True, False]


@pytest.mark.parametrize("retain", ["1G", "20K"])
@pytest.mark.parametrize("kills", [4, pytest.param(200, marks=pytest.mark.slow)])
def test_kills_under_load_lose_and_double_nothing(
    serve: Serve, tmp_path: Path, kills: int, retain: str
) -> None:
    (tmp_path / "config.yaml").write_text(SHORT_HISTORY)
    limits = "--snapshot-every", "100K", "--retain", retain
    server = serve("--config", tmp_path / "config.yaml", *limits)
    numbers, done = count(), threading.Event()
    acknowledged: list[tuple[int, list[str]]] = []

    def write() -> None:
        with server.client(retry_seconds=60) as world:
            while not done.is_set():
                number = next(numbers)
                # No two lines are alike.
                lines = [observation(number / 8 + i / 1024, (number + i) % 40) for i in range(10)]
                acknowledged.append((world.observe(lines)["last_event"], lines))

    moments = random.Random(kills)
    with ThreadPoolExecutor(8) as pool:
        writers = [pool.submit(write) for _ in range(8)]
        try:
            for _ in range(kills):
                known = len(acknowledged)
                while len(acknowledged) == known and not writers[0].done():
                    time.sleep(0.001)
                time.sleep(moments.uniform(0, 0.1))
                if moments.random() < 0.25:  # and again while it recovers
                    server.stop(signal.SIGKILL)
                    server.process = server.launch(server.port)
                    time.sleep(moments.uniform(0, 0.03))
                known = len(acknowledged)
                server.restart()
                assert server.get("/status")["observations"] >= 10 * known
        finally:
            done.set()
        for writer in writers:
            writer.result()

    # Every batch makes events, so their ids give the order in which the server took them.
    sent = [line for _, lines in sorted(acknowledged) for line in lines]
    (tmp_path / "sent.jsonl").write_text("\n".join(sent))
    scene = server.get("/representatives")
    assert server.get("/status")["observations"] == len(sent)
    assert scene == replayed(tmp_path / "sent.jsonl", "--config", tmp_path / "config.yaml")
    assert scene == replayed_export(server)
    if retain == "1G":
        assert Counter((tmp_path / "export.jsonl").read_text().splitlines()[1:]) == Counter(sent)
    print(f"{kills} kills, {len(sent)} observations")


def test_retention_bounds_the_store_and_the_export_still_replays(
    serve: Serve, tmp_path: Path
) -> None:
    (tmp_path / "config.yaml").write_text(SHORT_HISTORY)
    limits = "--snapshot-every", "20K", "--retain", "1M", "--event-buffer", "100K"
    server = serve("--config", tmp_path / "config.yaml", *limits)
    scenes = {}
    with server.client() as world:
        for first in range(0, 5000, 50):
            world.observe(sweeps(first, 50))
            scenes[first + 49] = world.scene()["representatives"]
        status = world.status()
        assert 0 < status["stored_from"] < 4799 < 4949 < status["history_from"]
        for earlier in 4899, 4949, 4799, 4799:
            assert world.scene(time=earlier)["representatives"] == scenes[earlier]
    assert server.request("GET", "/representatives?time=49").status == 410
    scene = server.get("/representatives")
    assert replayed_export(server) == scene
    assert server.stop() == 0
    # The log took 3.8 MB. The state's line is a third longer than the state.
    assert (tmp_path / "export.jsonl").stat().st_size < 1_100_000
    assert not server.store.with_name("world.db-wal").exists()
    assert run("export", "--store", server.store, "-o", tmp_path / "offline.jsonl").returncode == 0
    assert replayed(tmp_path / "offline.jsonl") == scene
    assert run("export", "--store", server.store, "-o", server.store).returncode == 2
    assert serve().get("/representatives") == scene


def test_stored_history_is_told_by_the_present_clock(serve: Serve, tmp_path: Path) -> None:
    """A robot that boots sets its clock back. With all in memory, the world answers by itself."""
    log = [sweeps(0, 200, 2), '{"time": 10, "clock": "set"}', sweeps(11, 100, 4)]
    scenes = []
    for seconds in 3600, 5:
        (tmp_path / "config.yaml").write_text(f"{{max_gap: 50, history: {{seconds: {seconds}}}}}")
        server = serve("--config", tmp_path / "config.yaml", "--snapshot-every", 1)
        for body in log:
            server.post(body)
        scenes.append([server.get(f"/representatives?time={time}") for time in (-50, -20, 30, 60)])
        server.stop()
        server.store.unlink()
    for remembered, stored in zip(*scenes, strict=True):
        assert stored["time"] == remembered["time"]
        assert stored["representatives"] == remembered["representatives"]
    assert [scene["count"] for scene in scenes[1]] == [2, 2, 4, 4]


def test_a_full_disk_is_an_error_to_the_sender(serve: Serve) -> None:
    server = serve()
    server.post(sweeps(0))
    unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (400_000, unlimited[1]))
    for batch in range(1, 100):
        scene = server.get("/representatives")
        answer = server.post(sweeps(10 * batch, 10), f"batch {batch}")
        if answer.status != 200:
            break
    assert answer.status == 507
    assert re.match("nothing was stored: .*(file's size|too large)", answer.json["error"])
    assert server.get("/status")["store_problem"]
    assert server.get("/representatives") == scene == replayed_export(server)

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
    assert server.post(sweeps(10 * batch, 10), f"batch {batch}").json["accepted"] == 50
    assert server.get("/status")["store_problem"] is None
    server.restart()
    assert server.get("/status")["observations"] == 5 + 50 * batch


def test_a_second_server_is_refused(serve: Serve, tmp_path: Path) -> None:
    server = serve()
    (tmp_path / "link.db").symlink_to(server.store)
    for store in server.store, tmp_path / "link.db":
        assert "in use by another credent server" in refusal(store)
    assert "in use" in run("export", "--store", server.store).stderr
    assert f"port {server.port}" in refusal(tmp_path / "other.db", port=server.port)
    assert not (tmp_path / "other.db").exists()
    assert server.post(sweeps(0)).status == 200


def test_a_file_that_is_no_store_of_ours_is_left_untouched(serve: Serve, tmp_path: Path) -> None:
    serve().stop()
    whole = (tmp_path / "world.db").read_bytes()
    (tmp_path / "cut.db").write_bytes(whole[:20000])
    (tmp_path / "log.jsonl").write_text(sweeps(0))
    (tmp_path / "byte").write_text("S")
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.executescript("PRAGMA journal_mode = WAL; CREATE TABLE log (line)")
    with closing(sqlite3.connect(tmp_path / "world.db")) as newer:
        newer.execute("PRAGMA user_version = 2")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    causes = {"world.db": "version 2", "cut.db": "damaged"}
    for path in before:
        assert causes.get(path.name, "not a credent world store") in refusal(path)
    assert "directory" in refusal(tmp_path)
    assert "No such file" in refusal(tmp_path / "absent/world.db")
    assert run("export", "--store", tmp_path / "absent.db").returncode == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_store_keeps_its_configuration(serve: Serve, tmp_path: Path) -> None:
    config = tmp_path / "config.yaml"
    config.write_text("places: {hall: {region: {min: [-1, -1], max: [4, 1]}}}\n")
    server = serve("--config", config)
    server.post(sweeps(0, 3))
    scene = server.get("/representatives")
    assert scene["representatives"][0]["place"] == "hall"
    server.stop(signal.SIGKILL)

    moved = config.rename(tmp_path / "moved.yaml")
    config.write_text(moved.read_text().replace("hall", "roof"))
    assert "another configuration" in refusal(server.store, "--config", config)
    for options in [], ["--config", moved]:
        server = serve(*options)
        assert server.get("/representatives") == scene
        server.stop()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly_despite_open_connections(serve: Serve, number: int) -> None:
    server = serve("--timeout", 600)
    with server.connect(), server.connect() as stream, server.connect() as sender:
        stream.sendall(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        sender.sendall(b"POST /observations HTTP/1.1\r\nHost: localhost\r\n")
        sender.sendall(b"Content-Length: 9999\r\n\r\n" + sweeps(1).encode())
        server.post(sweeps(0))
        assert server.stop(number) == 0
    assert [path.name for path in server.store.parent.iterdir()] == ["world.db"]
    assert serve().get("/status")["observations"] == 5


@pytest.mark.slow
def test_memory_and_store_are_flat_over_ten_minutes(serve: Serve, tmp_path: Path) -> None:
    """2,000 observations a second pass every limit within the first four minutes."""
    (tmp_path / "config.yaml").write_text("history: {megabytes: 4}\n")
    limits = "--retain", "50M", "--keep-keys", 2000, "--event-buffer", "8M"
    server = serve("--config", tmp_path / "config.yaml", *limits)
    samples = []
    with server.client() as world, server.connect() as stalled:
        stalled.sendall(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        noise = random.Random(0)
        start = time.monotonic()
        for step in range(12_000):
            time.sleep(max(0, start + step / 20 - time.monotonic()))
            lines = [observation(step / 10, i, round(noise.gauss(0, 0.05), 3)) for i in range(100)]
            last = world.observe(lines)["last_event"]
            if step % 20 == 19:  # A subscriber and a reader come and go.
                next(world.events(last - 50))
                world.scene()
                samples.append((server.resident_bytes(), server.store.stat().st_size))
        assert world.status()["stored_from"] > 0
    minutes = [
        [max(column) for column in zip(*samples[i : i + 60], strict=True)]
        for i in range(0, 600, 60)
    ]
    print("peak bytes of memory and store in each minute:", json.dumps(minutes))
    for column in 0, 1:
        middle, end = (max(row[column] for row in part) for part in (minutes[4:7], minutes[7:]))
        assert end < 1.05 * middle
