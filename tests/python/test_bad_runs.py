"""Every command on broken files, a closed pipe, a full disk and Ctrl-C."""

import fcntl
import gzip
import json
import os
import random
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from helpers import BUILD, EXAMPLES
from serving import Server

#: A word with a dot is an input, and `out...` a further output. Each also gets `-o out`.
COMMANDS = [
    "fit rows.csv --method em --components 1",
    "fit rows.npy --init model.json",
    "score model.json rows.csv --per-row",
    "predict model.json rows.csv --given x",
    "sample model.json -n 9",
    "sample rows.csv -n 3 --optimal",
    "distance model.json rows.csv",
    "reduce model.json --components 1",
    "multiply model.json twin.json",
    "plot model.json rows.csv",
    "plot tracks.csv",
    "simulate system.yaml readings.csv",
    "filter system.yaml readings.csv",
    "map laser.log --range-errors out2",
    "localize lab.yaml laser.log --particles 100 --table out2 --plot out3 --modes out4",
    "infer asia.bif --evidence evidence.json",
    "network network.yaml",
    "kitchen",
    "recognize network.yaml slices.csv --plot out2",
    "train network.yaml slices.csv",
    "track points.csv --truth tracks.csv",
    "ontology tableware.ttl",
    "ontology shapes.yaml --yaml",
    "world replay desk.jsonl --config desk.yaml --snapshots out2 --state out3",
    "world replay desk.jsonl --concepts shapes.yaml --intentions intentions.yaml",
    "world replay state.jsonl --state out2",
    "world export --store world.db",
    "world simulate --seconds 1 --truth out2",
    "devices",
]
#: It runs until `finish` ends it, and takes a closed pipe and Ctrl-C in its own way.
SERVE = "world serve --store world.db --port 0"
OUTPUTS = ["out", "out.pgm", "out2", "out3", "out4"]
READERS = [(command, word) for command in COMMANDS for word in command.split() if "." in word]
# Even the shortest run of `bench` takes seconds, so it is only given files that it refuses.
READERS += [
    ("localize lab.yaml laser.log", "lab.pgm"),
    ("bench --compare bench.json --plot out2", "bench.json"),
    (SERVE, "world.db"),
    ("world serve --store new --port 0 --config desk.yaml", "desk.yaml"),
]
MEMORY_KILOBYTES = 200_000


def start(command: str, limits: str = ":", stdout: int = subprocess.PIPE) -> subprocess.Popen[str]:
    line = f"{limits}; exec {BUILD}/bin/credent {command} --device cpu --threads 1"
    return subprocess.Popen(
        line, shell=True, text=True, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE
    )


def end_once_ready(server: subprocess.Popen[str]) -> None:
    """Its output is its address."""
    deadline = time.monotonic() + 60
    while server.poll() is None and Path("out").read_bytes() == UNTOUCHED["out"]:
        assert time.monotonic() < deadline
        time.sleep(0.002)
    server.terminate()


def finish(process: subprocess.Popen[str]) -> tuple[int, str]:
    """The status and the messages."""
    with process:
        try:
            if "world serve" in str(process.args):
                end_once_ready(process)
            messages = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    return process.returncode, messages


def make(command: str) -> None:
    status, messages = finish(start(command))
    assert status == 0, messages


@pytest.fixture(scope="module")
def sound_files(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("sound")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name in ["desk.jsonl", "desk.yaml", "intentions.yaml", "shapes.yaml", "tableware.ttl"]:
            shutil.copy(next(EXAMPLES.glob(f"*/{name}")), folder)
        shutil.copy(EXAMPLES / "growth.yaml", "system.yaml")
        model = """{"format": "credent-model", "version": 1, "columns": ["x", "y"],
            "weights": [1], "means": [[0, 0]], "covariances": [[[1, 0], [0, 1]]]}"""
        texts = {
            "model.json": model,
            "twin.json": model,
            "points.csv": "time,x,y\n" + "".join(f"{t},{t},1\n" for t in range(9)),
            "laser.log": "".join(
                f"FLASER 181 {'2 ' * 181}0 0 0 0 0 0 {t} host {t}\n" for t in range(4)
            ),
            "asia.bif": """variable a { type discrete [2] {no, yes}; }
                probability (a) { table 0.5, 0.5; }""",
            "bench.json": '{"format": "credent-bench", "version": 1, "results": [], "notes": []}',
            "evidence.json": '{"soft": {"a": [0.2, 0.8]}}',
        }
        for name, text in texts.items():
            Path(name).write_text(text)
        make("sample model.json -n 50 -o rows.csv")
        np.save("rows.npy", np.loadtxt("rows.csv", delimiter=",", skiprows=1))
        make("simulate system.yaml -n 9 -o readings.csv")
        make("track points.csv -o tracks.csv")
        make("map laser.log -o lab.yaml")
        make("kitchen --intentions 2 --situations 2 --nodes 50 -o network.yaml")
        make("network network.yaml -n 9 --all-nodes -o slices.csv")
        make("world replay desk.jsonl --state state.jsonl")
        Server(folder / "world.db").stop()
        for name in OUTPUTS:
            Path(name).write_text("as it was")
    return folder


@pytest.fixture(autouse=True)
def folder(sound_files: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    copy = shutil.copytree(sound_files, tmp_path / "run")
    monkeypatch.chdir(copy)
    yield
    shutil.rmtree(copy)  # all of them together would take 400 MB


def outputs() -> dict[str, bytes]:
    """Unfinished ones too."""
    return {path.name: path.read_bytes() for path in [*Path().glob("out*"), *Path().glob(".*")]}


UNTOUCHED = dict.fromkeys(OUTPUTS, b"as it was")


@cache
def gigabytes_of(piece: bytes) -> bytes:
    """Four, in 4 MB of gzip."""
    return gzip.compress(piece * ((16 << 20) // len(piece))) * 256


def cut_short(sound: bytes) -> bytes:
    """Before a comma, since a table that is cut within a row's last number is still a table."""
    start = sound[: len(sound) * 2 // 3]
    return start.rpartition(b",")[0] or start


DAMAGE: dict[str, Callable[[bytes], bytes]] = {
    "empty": lambda _: b"",
    "binary": lambda _: random.Random(1).randbytes(5000),
    "truncated": cut_short,
    "truncated gzip": lambda sound: gzip.compress(sound)[:-20],
    "nested lists": lambda _: b'{"a": ' + b"[" * 200_000,
    "nested tags": lambda _: b"<a>" * 200_000,
    "endless line": lambda _: gigabytes_of(b"x"),
    "endless after a sound start": lambda sound: (
        gzip.compress(sound[:50].partition(b"\n")[0]) + gigabytes_of(b"1")
    ),
}
#: What is no error: a log is used up to its cut, with this note, and a configuration is optional.
USABLE = {
    ("laser.log", "truncated"): "cut off",
    ("laser.log", "truncated gzip"): "cut short",
    ("desk.jsonl", "truncated"): "not JSON",
    ("desk.jsonl", "truncated gzip"): "cut short",
    ("desk.yaml", "empty"): "",
}


@pytest.mark.parametrize("command", [*COMMANDS, SERVE])
def test_a_sound_run_replaces_its_output(command: str) -> None:
    assert finish(start(f"{command} -o out", f"ulimit -v {MEMORY_KILOBYTES}"))[0] == 0
    assert outputs()["out"] != b"as it was"


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(("command", "name"), READERS)
def test_a_broken_file_is_named(command: str, name: str, damage: str) -> None:
    Path(name).write_bytes(DAMAGE[damage](Path(name).read_bytes()))
    status, messages = finish(start(f"{command} -o out", f"ulimit -v {MEMORY_KILOBYTES}"))
    if (command, damage) == (SERVE, "empty"):  # a new store
        assert status == 0, messages
        return
    if (name, damage) in USABLE:
        assert (status, USABLE[name, damage] in messages) == (0, True), messages
        return
    assert status == (1 if "out of memory" in messages else 2), messages
    assert name in messages.splitlines()[-1]
    assert len(messages) < 5000
    assert outputs() == UNTOUCHED


@pytest.mark.parametrize(
    ("command", "start_of_file", "piece", "cause"),
    [
        ("world replay big", b"", b"x", "big:1: the line does not end within 64 MiB"),
        ("world replay big", b"", b"\n", "big: none of its first million lines"),
        ("map big", b"", b"x\n", "big: the log has no laser scan in its first million lines"),
        ("distance model.json big", b"x,y\n", b"1,2\n", "big: out of memory while reading it"),
        ("sample big -n 1", b"{", b" ", "reading it; ulimit -v allows 195 MiB"),
    ],
)
def test_gigabytes_are_given_up(
    command: str, start_of_file: bytes, piece: bytes, cause: str
) -> None:
    Path("big").write_bytes(gzip.compress(start_of_file) + gigabytes_of(piece))
    assert cause in finish(start(f"{command} -o out", f"ulimit -v {MEMORY_KILOBYTES}"))[1]
    assert outputs() == UNTOUCHED


@pytest.mark.parametrize(
    ("command", "text", "cause"),
    [
        ("infer asia.bif --evidence deep", '{"hard": {"a": DEEP}}', "takes the name of a state"),
        ("infer asia.bif --evidence deep", '{"soft": {"a": DEEP}}', "takes a list of numbers"),
        ("bench --compare deep", '{"format": DEEP}', "another format"),
        ("sample deep -n 1", '{"means": DEEP}', "nested more than 32 deep"),
        ("map deep", '{"type": DEEP}', "nests more than 16 deep"),
        ("network deep", "nodes: DEEP", "nest more than 16 deep"),
        ("ontology deep", "@prefix : <urn:x> . :a :b DEEP .", "brackets nest more than"),
    ],
)
def test_deep_nesting_is_refused(command: str, text: str, cause: str) -> None:
    opening = "[ :b " if command.startswith("ontology") else "["
    Path("deep").write_text(text.replace("DEEP", opening * 200_000 + "1" + "]" * 200_000))
    status, messages = finish(start(f"{command} -o out"))
    assert (status, cause in messages) == (2, True), messages


@pytest.mark.parametrize("command", [*COMMANDS, SERVE])
def test_a_full_disk_is_named(command: str) -> None:
    status, messages = finish(start(f"{command} -o out", "ulimit -f 0"))
    assert (status, "cannot write: File too large" in messages) == (1, True), messages
    assert outputs() == UNTOUCHED
    status, messages = finish(start(f"{command} --json -o out >/dev/full"))
    assert (status, "cannot write: No space left" in messages) == (1, True), messages
    assert outputs() == UNTOUCHED


@pytest.mark.parametrize("command", COMMANDS)
def test_a_closed_pipe_ends_it(command: str) -> None:
    reading, writing = os.pipe()
    os.close(reading)
    status, messages = finish(start(f"{command} --json -o out", stdout=writing))
    os.close(writing)
    assert (status, "error" in messages) == (-signal.SIGPIPE, False), messages
    assert outputs() == UNTOUCHED


def test_a_server_whose_address_nobody_reads_does_not_run() -> None:
    reading, writing = os.pipe()
    os.close(reading)
    status, messages = finish(start(f"{SERVE} --json -o out", stdout=writing))
    os.close(writing)
    assert (status, "Broken pipe" in messages) == (1, True), messages
    assert outputs() == UNTOUCHED


@pytest.mark.parametrize(("command", "name"), [each for each in READERS if ".db" not in each[1]])
def test_ctrl_c_ends_the_wait_for_a_file(command: str, name: str) -> None:
    Path(name).unlink()
    os.mkfifo(name)
    process = start(f"{command} -o out")
    writing = None
    while writing is None:
        assert process.poll() is None, finish(process)
        time.sleep(0.002)
        with suppress(OSError):  # until the pipe has a reader
            writing = os.open(name, os.O_WRONLY | os.O_NONBLOCK)
    process.send_signal(signal.SIGINT)
    status, messages = finish(process)
    os.close(writing)
    assert status == -signal.SIGINT, messages
    assert outputs() == UNTOUCHED


@pytest.mark.parametrize("command", COMMANDS)
def test_ctrl_c_leaves_nothing_of_a_finished_result(command: str) -> None:
    """The summary comes last, and waits here for room in its pipe."""
    reading, writing = os.pipe()
    os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
    process = start(f"{command} --json -o out", stdout=writing)
    while process.poll() is None and not any(Path().glob(".credent-*")):
        time.sleep(0.002)
    process.send_signal(signal.SIGINT)
    status, messages = finish(process)
    os.close(reading)
    os.close(writing)
    assert status == -signal.SIGINT, messages
    assert outputs() == UNTOUCHED


def test_training_warns_before_it_integrates_over_many_gaps() -> None:
    Path("curved.yaml").write_text(
        "nodes: {x: {parents: [previous x], components: 2, joint: true}}"
    )
    cells = [str(x) for x in np.random.default_rng(1).normal(size=50)] + ["nan"] * 100 + ["0"]
    Path("gaps.csv").write_text("\n".join(["x", *cells, ""]))
    process = start("train curved.yaml gaps.csv -o out")
    assert process.stderr
    note = process.stderr.readline()
    process.terminate()
    finish(process)
    assert "100 missing values are parents of a gate or a joint mixture" in note


def test_concepts_with_long_keys_read_back() -> None:
    concept = {"is_a": {"\x01" * 200: "a"}, "attributes": {"colour": {"\x02" * 200: 0.5}}}
    text = json.dumps({"concepts": {"a": {}, "b": concept}})
    Path("long.yaml").write_text(re.sub(r'("\\u[^"]*"):', r"? \1 :", text))
    make("ontology long.yaml -o once.yaml")
    make("ontology once.yaml -o twice.yaml")
    assert Path("twice.yaml").read_text() == Path("once.yaml").read_text()
    assert Path("twice.yaml").read_text().count("\\u000") == 400
