"""Starts `credent world serve` on a free loopback port, and holds its answers to openapi.json."""

import http.client
import json
import os
import random
import re
import signal
import socket
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jsonschema
import pytest

from credent.service import Client
from helpers import BUILD, ROOT

Json = dict[str, Any]

PROGRAM = BUILD / "bin/credent"
DESCRIPTION = json.loads((ROOT / "host/serve/openapi.json").read_text())
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "CREDENT_TOKEN"}


def resolved(node: Json) -> Json:
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return DESCRIPTION["components"][section][name]


def conform(value: object, schema: Json) -> None:
    jsonschema.Draft202012Validator(schema | {"components": DESCRIPTION["components"]}).validate(
        value
    )


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)


def check_against_description(method: str, target: str, answer: Answer) -> None:
    path = re.sub("^/representatives/.*", "/representatives/{id}", target.partition("?")[0])
    operation = DESCRIPTION["paths"].get(path, {}).get(method.lower())
    if operation is None:
        if answer.status != 200 and method != "HEAD":
            conform(answer.json, {"$ref": "#/components/schemas/Error"})
        return
    responses = operation["responses"]
    described = resolved(responses.get(str(answer.status), responses["default"]))
    assert str(answer.status) in responses or str(answer.status) in described["description"]
    schema = described["content"][answer.headers["Content-Type"]]["schema"]
    conform(answer.body.decode() if schema.get("type") == "string" else answer.json, schema)


def run(*arguments: object, **variables: str) -> subprocess.CompletedProcess[str]:
    """A command of `credent world` that ends by itself."""
    command = [PROGRAM, "world", *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=300, env=ENVIRONMENT | variables
    )


class Server:
    def __init__(self, store: Path, *options: object, port: int = 0, token: str = "") -> None:
        self.store, self.options, self.token = store, options, token
        self.process = self.launch(port)
        self.await_address()

    def launch(self, port: int) -> subprocess.Popen[str]:
        words = ["world", "serve", "--store", self.store, "--port", port, "--json", *self.options]
        variables = {"CREDENT_TOKEN": self.token} if self.token else {}
        return subprocess.Popen(
            [PROGRAM, *map(str, words)],
            stdout=subprocess.PIPE,
            text=True,
            env=ENVIRONMENT | variables,
        )

    def await_address(self) -> None:
        assert self.process.stdout
        line = self.process.stdout.readline()
        assert line, f"the server ended with status {self.process.wait()}"
        address = json.loads(line)
        self.url: str = address["url"]
        self.port: int = address["port"]

    def stop(self, number: int = signal.SIGTERM) -> int:
        self.process.send_signal(number)
        self.process.communicate(timeout=60)
        return self.process.returncode

    def restart(self, number: int = signal.SIGKILL) -> None:
        """On the same port."""
        self.stop(number)
        self.process = self.launch(self.port)
        self.await_address()

    def client(self, **options: float) -> Client:
        return Client(self.url, self.token, **options)

    def connect(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.port), timeout=30)

    def request(
        self, method: str, target: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> Answer:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request(method, target, body, headers or {})
            response = connection.getresponse()
            answer = Answer(response.status, response.headers, response.read())
        check_against_description(method, target, answer)
        return answer

    def get(self, target: str) -> Any:
        answer = self.request("GET", target, headers={"Authorization": f"Bearer {self.token}"})
        assert answer.status == 200, answer.body
        return answer.json

    def post(self, body: Any, key: str = "", path: str = "/observations") -> Answer:
        headers = {"Authorization": f"Bearer {self.token}", "Idempotency-Key": key}
        return self.request("POST", path, body.encode() if isinstance(body, str) else body, headers)

    def raw(self, request: bytes) -> bytes:
        """All that comes back, until the server closes the connection."""
        with self.connect() as connection:
            connection.sendall(request)
            return connection.makefile("rb").read()

    def resident_bytes(self) -> int:
        pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")


Serve = Callable[..., Server]


@pytest.fixture
def serve(tmp_path: Path) -> Iterator[Serve]:
    """Starts servers on the store world.db, and ends them after the test."""
    started: list[Server] = []

    def start(*options: object, **settings: Any) -> Server:
        started.append(Server(tmp_path / "world.db", *options, **settings))
        return started[-1]

    yield start
    for server in started:
        if server.process.returncode is None:
            server.stop(signal.SIGKILL)


def observation(time: float, thing: int, noise: float = 0) -> str:
    """Of one of the things that stand three metres apart on a grid."""
    mean = [thing % 10 * 3 + noise, thing // 10 * 3 - noise]
    position = {"mean": mean, "covariance": [[0.01, 0], [0, 0.01]]}
    colour = {"red": 0.9, "blue": 0.1} if thing % 2 else {"red": 0.1, "blue": 0.9}
    return json.dumps({"time": time, "attributes": {"position": position, "colour": colour}})


@cache
def sweeps(first: int, count: int = 1, things: int = 5) -> str:
    """Each thing is seen once a second."""
    noise = random.Random(first)
    return "".join(
        observation(time, thing, round(noise.gauss(0, 0.05), 3)) + "\n"
        for time in range(first, first + count)
        for thing in range(things)
    )


def replayed(log: Path, *options: object) -> Json:
    """The scene that `credent world replay` makes of a log."""
    result = run("replay", log, "--json", *options)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["rejected"] == 0
    return json.loads(result.stdout)["scene"]


def replayed_export(server: Server) -> Json:
    log = server.store.with_name("export.jsonl")
    server.client().export(log)
    return replayed(log)
