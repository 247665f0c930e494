"""The operations of the world service. `Server.request` holds every answer to openapi.json."""

import gzip
import json
import signal
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from openapi_spec_validator import validate

import credent.world
from credent.service import Client, Receipt, Representative, Scene, ServiceError
from helpers import EXAMPLES
from serving import (
    DESCRIPTION,
    Serve,
    conform,
    observation,
    replayed,
    replayed_export,
    resolved,
    run,
    sweeps,
)
from serving import serve as serve

SCHEMAS = DESCRIPTION["components"]["schemas"]
EVENT = {"$ref": "#/components/schemas/Event"}
#: For each parameter a value that leaves the query sound.
VALUES = {"time": 2, "region": '{"min":[0,0],"max":[1,1]}', "tentative": "true", "place": "hall"}
VALUES |= {"task": "grasp", "type": "RedThing", "relation": "part_of", "attributes": "colour"}
CONFIG = """
places: {hall: {region: {min: [-1, -1], max: [4, 1]}}}
tasks: {grasp: {attributes: [position]}}
"""


def example(path: str) -> str:
    (content,) = DESCRIPTION["paths"][path]["post"]["requestBody"]["content"].values()
    given = content["example"]
    conform(given, content["schema"])
    return given if isinstance(given, str) else json.dumps(given, indent=2)


def test_the_description_is_valid_and_served(serve: Serve) -> None:
    validate(DESCRIPTION)
    assert serve().get("/openapi.json") == DESCRIPTION
    for kind in Receipt, Representative, Scene:
        assert set(kind.__required_keys__) == set(SCHEMAS[kind.__name__]["required"])
    # The client's file stands alone, so it lists the fields that the package's objects have again.
    fields = Representative.__required_keys__ | Representative.__optional_keys__
    assert fields == set(credent.world.Representative._fields)


def test_every_described_operation_and_parameter_works(serve: Serve, tmp_path: Path) -> None:
    (tmp_path / "config.yaml").write_text(CONFIG)
    server = serve("--config", tmp_path / "config.yaml")
    server.post(sweeps(0, 13))
    server.post('{"relation": "part_of", "subject": 1, "object": 2}')
    for path, operations in DESCRIPTION["paths"].items():
        if "post" in operations:
            assert server.post(example(path), path=path).json["accepted"] == 1
        if "get" not in operations or path == "/events":
            continue
        path = path.replace("{id}", "1")
        assert server.request("GET", path).status == 200
        assert b'\\"colour\\" is unknown' in server.request("GET", path + "?colour=red").body
        assert server.request("DELETE", path).status == 405
        for parameter in map(resolved, operations["get"].get("parameters", [])):
            if parameter["in"] == "query":
                target = f"{path}?{parameter['name']}={VALUES.get(parameter['name'], 1)}"
                if parameter["name"] in ("subject", "object") and path != "/relations":
                    target += "&relation=part_of"
                server.get(target)
    assert server.request("GET", "/absent").status == 404
    assert server.request("GET", "/representatives/999").status == 404
    for query in "time=soon", "time=nan", "limit=-1", "region=[", "place=roof", "time=1&time=2":
        assert server.request("GET", f"/representatives?{query}").status == 400


def test_the_scene_is_that_of_a_replay(serve: Serve, tmp_path: Path) -> None:
    server = serve()
    for first in range(0, 12, 3):
        assert server.post(sweeps(first, 3)).json["observations"] == 15
    (tmp_path / "log.jsonl").write_text("".join(sweeps(first, 3) for first in range(0, 12, 3)))
    assert server.get("/status")["observations"] == 60
    assert server.get("/representatives")["count"] == 5
    assert server.get("/representatives") == replayed(tmp_path / "log.jsonl")


def test_a_bad_line_is_rejected_alone(serve: Serve) -> None:
    server = serve()
    unknown = b'{"entity": 77, "label": "x"}'
    lines = [observation(1, 0).encode(), unknown, b"", b"\xff{", observation(1, 1).encode()]
    answer = server.post(b"\n".join(lines))
    assert (answer.status, answer.json["accepted"], answer.json["rejected"]) == (200, 2, 2)
    assert [error["line"] for error in answer.json["errors"]] == [2, 4]
    assert "77" in answer.json["errors"][0]["error"]

    before = server.get("/representatives")
    for body in unknown, b"nonsense\n" * 150:
        answer = server.post(body)
        assert answer.status == 400
        assert answer.json["error"].startswith("line 1: ")
    assert (answer.json["rejected"], len(answer.json["errors"])) == (150, 100)
    assert server.post(b"").json["accepted"] == 0
    assert server.get("/representatives") == before


def as_array(text: bytes) -> bytes:
    return json.dumps([json.loads(line) for line in text.splitlines()], indent=1).encode()


def test_a_body_may_come_as_people_send_it(serve: Serve) -> None:
    server = serve()
    forms: list[tuple[Callable[[bytes], object], dict[str, str]]] = [
        (gzip.compress, {"Content-Encoding": "gzip"}),
        (gzip.compress, {}),
        (lambda text: gzip.compress(text[:99]) + gzip.compress(text[99:]), {}),
        (lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n"), {}),
        (lambda text: iter([text[:99], text[99:]]), {}),  # in chunks
        (bytes.strip, {"Content-Type": "application/x-www-form-urlencoded"}),  # as curl says
        (as_array, {"Content-Type": "application/json"}),
        (lambda text: as_array(text)[:-1] + b" " * 5_000_000 + b"]", {}),
        (lambda text: text.replace(b"\n", b""), {}),  # as curl -d @FILE sends it
        (lambda text: text.replace(b"\n", b"\r"), {}),
        (lambda text: text.replace(b", ", b",\r\n  "), {}),  # as jq indents it
    ]
    for number, (form, headers) in enumerate(forms):
        body = form(sweeps(20 * number, 20).encode())
        receipt = server.request("POST", "/observations", body, headers).json
        assert (receipt["accepted"], receipt["rejected"]) == (100, 0), number
    assert server.post(json.dumps(json.loads(observation(220, 0)), indent=2)).json["accepted"] == 1

    text = sweeps(221)
    for body, headers, status, cause in [
        (gzip.compress(text.encode())[:-4], {}, 400, "cut short"),
        (text.encode(), {"Content-Encoding": "gzip"}, 400, "gzip"),
        (text.encode(), {"Content-Encoding": "br"}, 415, "gzip"),
        (b"[" + text.replace("\n", ",\n").encode()[:-2], {}, 400, "array is cut short"),
        (text.encode("utf-16"), {}, 415, "UTF-16"),
        (text.encode(), {"Content-Type": "multipart/form-data; boundary=x"}, 415, "form"),
    ]:
        answer = server.request("POST", "/observations", body, headers)
        assert answer.status == status
        assert cause in answer.json["error"]
    assert server.get("/status")["observations"] == 1101


def test_brackets_in_text_and_bad_records_do_not_confuse_the_splitting(serve: Serve) -> None:
    server = serve()
    label = json.dumps({"entity": 1, "label": '}]"\\{'})
    answer = server.post(f"[{observation(1, 0)}, {{bad}}, {label}]").json
    assert (answer["accepted"], [error["line"] for error in answer["errors"]]) == (2, [2])
    assert server.get("/representatives/1")["label"] == '}]"\\{'
    for first in observation(2, 0)[:-1], '{"time', "[camera 1]", "[1, 2]":
        answer = server.post(f"{first}\n{sweeps(2)}").json
        assert (answer["accepted"], [error["line"] for error in answer["errors"]]) == (5, [1])


def test_an_unsound_label_or_concept_file_is_told_the_cause(serve: Serve) -> None:
    server = serve()
    assert '"label", a "type"' in server.post('{"entity": 1}', path="/labels").json["error"]
    latin = "concepts: {Gefäß: {}}".encode("latin-1")
    assert "UTF-8" in server.post(latin, path="/concepts").json["error"]
    assert "other files" in server.post("include: [own.yaml]", path="/concepts").json["error"]
    assert server.get("/concepts") == []


def test_a_name_serves_wherever_an_id_does_even_one_of_digits(serve: Serve) -> None:
    server = serve()
    with server.client() as world:
        for name, x in ("2", 0), ("1", 5):
            position = credent.world.Belief.gaussian([x, 0], np.eye(2) / 100)
            world.observe({"time": 0, "entity": name, "attributes": {"position": position}})
        world.observe({"time": 0, "confidence": 0.3, "attributes": {"position": [9, 9]}})
        world.observe({"relation": "holds", "subject": "2", "object": "1"})
        assert (world.representative("2")["id"], world.representative(2)["id"]) == (1, 2)
        assert [found["id"] for found in world.scene(entity="1")["representatives"]] == [2]
        (relation,) = world.relations()
        for query in {"subject": "2"}, {"subject": 1}, {"object": "1"}, {"entity": "1"}:
            assert world.relations(**query) == [relation]
        assert world.relations(subject="1") == world.relations(entity="nobody") == []
    assert server.get("/representatives?tentative")["count"] == 3


def test_the_client_hears_a_refusal_that_comes_before_the_end_of_its_body() -> None:
    def refuse(listener: socket.socket) -> None:
        with listener.accept()[0] as connection:
            connection.recv(100)
            connection.sendall(b'HTTP/1.1 413 No\r\nContent-Length: 15\r\n\r\n{"error":"big"}')

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        pool.submit(refuse, listener)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with Client(url, retry_seconds=0) as world, pytest.raises(ServiceError, match="413: big"):
            world.observe(b" " * 30_000_000)


def test_the_client_posts_and_asks(serve: Serve) -> None:
    server = serve("--timeout", 0.2)
    with server.client(retry_seconds=0) as world:
        position = {"mean": np.array([50.0, 0]), "covariance": np.eye(2) / 100}
        for second in range(3):
            world.observe(sweeps(second).splitlines(keepends=True))
            world.observe({"time": second, "entity": "a/b c", "attributes": {"position": position}})
        time.sleep(0.3)  # The server has hung up by now.
        label = '<b>"Anna\'s"</b>\n☕'
        world.label("a/b c", label)
        assert world.representative("a/b c")["label"] == label
        region = {"centre": [50, 0], "radius": 1}
        assert [found["label"] for found in world.scene(region=region)["representatives"]] == [
            label
        ]
        world.add_concepts(example("/concepts"))
        assert "RedThing" in json.dumps(world.concepts())
        assert world.bestimmtheit(requests=2)["next"]
        assert world.relations() == world.situations() == world.places() == []
        with pytest.raises(ServiceError, match=r"400: line 1: .*999"):
            world.label(999, "nobody")
    server.stop()
    with pytest.raises(ConnectionError):
        server.client(retry_seconds=0).status()
    with pytest.raises(ValueError, match="not an address"):
        Client("localhost:8080")


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_events_resume_across_a_restart(serve: Serve, ending: int) -> None:
    server = serve("--snapshot-every", 1000)
    stream = server.client().events()
    middle = server.post(sweeps(0, 20)).json["last_event"]
    seen = list(islice(stream, middle))
    server.restart(ending)
    last = server.post(sweeps(20, 5)).json["last_event"]
    seen += islice(stream, last - middle)
    assert [event["id"] for event in seen] == list(range(1, last + 1))
    for event in seen:
        conform(event, EVENT)
    assert list(islice(server.client().events(after=3), last - 3)) == seen[3:]
    created = [event for event in seen if event["event"] == "created"]
    assert list(islice(server.client().events(0, ["created", "deleted"]), 5)) == created

    with server.connect() as connection:
        connection.sendall(b"GET /events?after=0 HTTP/1.1\r\nHost: localhost\r\n")
        connection.sendall(b"Accept-Encoding: br, gzip\r\nLast-Event-ID: 7\r\n\r\n")
        lines = iter(connection.makefile("rb"))
        assert json.loads(next(line for line in lines if line.startswith(b"data: "))[6:]) == seen[7]
    assert server.request("GET", "/events?kinds=made").status == 400
    assert server.request("GET", "/events", headers={"Last-Event-ID": "x"}).status == 400


@pytest.mark.parametrize("snapshot_every", ["1G", "1"])
def test_a_full_event_buffer_outlasts_a_restart_and_the_next_writes(
    serve: Serve, snapshot_every: str
) -> None:
    server = serve("--event-buffer", "2M", "--snapshot-every", snapshot_every)
    # An event takes about 150 bytes.
    last = server.post(sweeps(0, 1, 100) * 200).json["last_event"]
    server.restart(signal.SIGTERM)
    server.post(sweeps(1, 1, 100) * 20)
    first = next(server.client().events(last - 9000))
    assert (first["id"], first["event"]) == (last - 8999, "updated")


def test_an_id_that_is_too_old_or_unknown_gets_a_reset(serve: Serve) -> None:
    server = serve("--event-buffer", 2000)
    for second in range(20):
        last = server.post(sweeps(second)).json["last_event"]
    for after in 1, 10**6:
        stream = server.client().events(after)
        reset = next(stream)
        conform(reset, EVENT)
        assert reset == {"id": last, "event": "reset", "after": after}
        server.post(observation(20, 0))
        assert next(stream)["id"] == last + 1
        last = server.get("/status")["last_event"]


def test_a_stalled_subscriber_holds_up_nobody(serve: Serve) -> None:
    server = serve("--event-buffer", "1M", "--timeout", 600)
    with socket.socket() as stalled, server.client() as world:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", server.port))
        stalled.sendall(b"GET /events?after=0 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        # 12 MB of events are more than the system buffers for a socket.
        for _ in range(40):
            last = world.observe(sweeps(0, 1, 100) * 20)["last_event"]
        assert world.status()["subscribers"] == 1
        assert next(world.events(last - 1))["id"] == last
        stalled.settimeout(30)
        assert b"event: reset\n" in iter(stalled.makefile("rb"))


def test_the_kitchen_is_served_as_it_is_replayed(serve: Serve, tmp_path: Path) -> None:
    log, folder = tmp_path / "kitchen.jsonl", EXAMPLES / "world"
    options = "--config", folder / "kitchen.yaml", "--intentions", folder / "intentions.yaml"
    assert run("simulate", "--scene", "breakfast", "--seconds", 60, "-o", log).returncode == 0
    lines = log.read_text().splitlines()
    server = serve(*options, "--snapshot-every", 1000)
    server.client().observe(lines[: len(lines) // 2])
    server.restart()
    last = server.client().observe(lines[len(lines) // 2 :])["last_event"]
    scene = server.get("/representatives")
    assert scene == replayed(log, *options) == replayed_export(server)
    assert server.get("/relations")
    assert server.get("/situations") == scene["situations"]
    intention = server.get("/status")["intention"]
    assert any(intention in found["attributes"] for found in scene["representatives"])
    examples = {event["event"]: event for event in islice(server.client().events(0), last)}
    assert {"created", "updated", "classified", "situation_begun"} <= set(examples)
    for event in examples.values():
        conform(event, EVENT)
