"""The world service under load, beside `world replay` on the same log; and its restart."""

import json
import random
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from harness import ALL_CORES, Bench, Json
from report import Row

WRITERS, SUBSCRIBERS, THINGS = 8, 20, 1000


def write_log(path: Path, lines: int) -> None:
    """Things on a grid, each seen ten times a second."""
    noise = random.Random(0)
    with path.open("w") as log:
        for line in range(lines):
            thing = line % THINGS
            mean = [round(3 * index + noise.gauss(0, 0.05), 3) for index in divmod(thing, 32)]
            position = {"mean": mean, "covariance": [[0.01, 0], [0, 0.01]]}
            colour = {"red": 0.9, "blue": 0.1} if thing % 2 else {"red": 0.1, "blue": 0.9}
            attributes = {"position": position, "colour": colour}
            print(json.dumps({"time": line // THINGS / 10, "attributes": attributes}), file=log)


@contextmanager
def server(bench: Bench, store: Path, ending: int = signal.SIGKILL) -> Iterator[int]:
    """Gives the port."""
    command = ["taskset", "--cpu-list", ",".join(ALL_CORES), str(bench.programs / "credent")]
    command += ["world", "serve", "--store", str(store), "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield json.loads(process.stdout.readline())["port"]
        finally:
            process.send_signal(ending)


def load(bench: Bench, port: int, log: Path, batch: int, rate: float = 0) -> Json:
    found = bench.run("service_load", port, log, WRITERS, SUBSCRIBERS, batch, rate, threads=2)
    # Ids without an event, which are the heartbeat, may differ in number.
    if (
        found["most_bytes"] - found["fewest_bytes"] > 100
        or found["fewest_bytes"] < 50 * found["accepted"]
    ):
        raise RuntimeError("a subscriber that reads has missed events")
    return found


def throughput(bench: Bench) -> Iterator[Row]:
    log = bench.scratch / "log.jsonl"
    lines = bench.size(400_000, 5000)
    write_log(log, lines)
    replays = [bench.credent("world", "replay", log, threads=2) for _ in range(bench.size(3, 1))]
    replay_rate = lines / min(replay["total_seconds"] for replay in replays)
    for batch, rate in (1000, 0), (100, 0), (100, 200):
        if rate:
            write_log(log, bench.size(60_000, 2000))
        runs = []
        for repeat in range(1 if rate else bench.size(3, 1)):
            with server(bench, bench.scratch / f"{batch}-{rate}-{repeat}.db") as port:
                runs.append(load(bench, port, log, batch, rate))
        best = min(runs, key=lambda run: run["seconds"])
        work = f"{WRITERS} writers, batches of {batch}, {SUBSCRIBERS} subscribers"
        ours = best["accepted"] / best["seconds"]
        if rate:
            work += f", {batch * rate} a second"
        else:
            ratio = ours / replay_rate
            yield Row(work, ours, "/s", "world replay", replay_rate, ratio, ">= 0.5x", ratio >= 0.5)
        note = f"median {1000 * best['median']:.1f} ms"
        yield Row(f"{work}: post to event, 99th percentile", best["p99"], "s", note=note)


def restarts(bench: Bench) -> Iterator[Row]:
    """A kill leaves a tail of any length up to a snapshot, so the slowest of several counts."""
    whole, part, store = (bench.scratch / name for name in ("all.jsonl", "part.jsonl", "long.db"))
    steps, size = bench.size(16, 4), bench.size(130_000, 1000)
    write_log(whole, steps * size)
    seconds = []
    with whole.open() as lines:
        for _ in range(steps + 1):
            start = time.perf_counter()
            with server(bench, store) as port:
                seconds.append(time.perf_counter() - start)
                if part.write_text("".join(islice(lines, size))):
                    load(bench, port, part, 1000)
    early, late = max(seconds[1 : steps // 2 + 1]), max(seconds[steps // 2 + 1 :])
    yield Row(
        f"slowest restart after a kill, up to {steps * size} observations",
        late,
        "s",
        "up to half as many",
        early,
        late / early,
        "<= 1.3x",
        late / early <= 1.3,
        "all: " + " ".join(f"{value:.2f}" for value in seconds[1:]),
    )
    with server(bench, store, signal.SIGTERM):
        pass
    start = time.perf_counter()
    with server(bench, store):
        yield Row("restart after a clean stop", time.perf_counter() - start, "s")


def run(bench: Bench) -> Iterator[Row]:
    if bench.includes("throughput"):
        yield from throughput(bench)
    if bench.includes("restarts"):
        yield from restarts(bench)
