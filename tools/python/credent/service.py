"""A client of `credent world serve`. It needs only the standard library.

>>> with Client("http://127.0.0.1:8080") as world:
...     world.observe([{"time": 1, "attributes": {"colour": {"red": 0.9}}}])
...     scene = world.scene()
"""

import http.client
import json
import os
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypedDict, TypeVar, cast
from urllib.parse import quote, urlencode, urlsplit

__all__ = ["Client", "Receipt", "Rejection", "Representative", "Scene", "ServiceError"]

Json = dict[str, Any]
_BROKEN = (OSError, http.client.HTTPException)
_T = TypeVar("_T")


class Rejection(TypedDict):
    line: int
    error: str


class Receipt(TypedDict):
    """What became of a batch. `errors` lists the first 100 rejected lines."""

    accepted: int
    observations: int
    rejected: int
    errors: list[Rejection]
    last_event: int


class _Assembly(TypedDict, total=False):
    parts: list[int]
    assembly: dict[str, list[float]]


class Representative(_Assembly):
    id: int
    entity: str | None
    label: str | None
    status: str
    existence: float
    first_seen: float
    last_seen: float
    observations: int
    moving: float
    place: str | None
    type: str | None
    types: dict[str, float]
    bestimmtheit: float
    attributes: dict[str, Json]
    inferred: dict[str, Json]


class Scene(TypedDict):
    """Follow the events after `last_event` to miss nothing."""

    time: float
    last_event: int
    count: int
    representatives: list[Representative]
    relations: list[Json]
    situations: list[Json]


class ServiceError(RuntimeError):
    """The server refused. `answer` is its JSON, which for a batch lists the rejected lines."""

    def __init__(self, status: int, answer: Json) -> None:
        super().__init__(status, answer)
        self.status = status
        self.answer = answer

    def __str__(self) -> str:
        return f"{self.status}: {self.answer.get('error')}"


def _dumps(value: object) -> str:
    def plain(other: Any) -> object:
        if hasattr(other, "tolist"):  # NumPy's arrays and numbers
            return other.tolist()
        if hasattr(other, "to_json"):  # credent's beliefs
            return other.to_json()
        if isinstance(other, Mapping):
            return dict(other)
        raise TypeError(f"{type(other).__name__} cannot be written as JSON")

    return json.dumps(value, default=plain, separators=(",", ":"))


def _entity(entity: object) -> str:
    """The quotes keep a name of digits apart from an id."""
    return f'"{entity}"' if isinstance(entity, str) else str(entity)


def _target(path: str, query: Mapping[str, object]) -> str:
    def text(name: str, value: object) -> str:
        if name in ("entity", "subject", "object"):
            return _entity(value)
        if isinstance(value, list | tuple | set):
            return ",".join(value)
        return value if isinstance(value, str) else _dumps(value)

    given = {name: text(name, value) for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path


def _checked(response: http.client.HTTPResponse) -> http.client.HTTPResponse:
    if response.status == http.client.OK:
        return response
    body = response.read()
    try:
        answer = dict(json.loads(body))
    except (TypeError, ValueError):  # from a proxy
        answer = {"error": response.reason}
    raise ServiceError(response.status, answer)


class Client:
    """One connection to a world service. Threads that share it take turns.

    A request is repeated while the server is away or busy, and then raises OSError or ServiceError.
    Every post has an idempotency key, so repeating it is safe.

    Args:
        url: As the server prints it.
        token: If the server has one.
        timeout_seconds: The longest silence within a request.
        retry_seconds: For how long a request is repeated.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8080",
        token: str | None = None,
        *,
        timeout_seconds: float = 60,
        retry_seconds: float = 10,
    ) -> None:
        self._url = urlsplit(url)
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise ValueError(f"{url!r} is not an address like http://127.0.0.1:8080")
        self._headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self._timeout_seconds = timeout_seconds
        self._retry_seconds = retry_seconds
        self._connection = self._new_connection()
        self._turn = threading.Lock()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def observe(
        self,
        records: Mapping[str, object] | Iterable[Mapping[str, object] | str] | str | bytes,
        key: str | None = None,
    ) -> Receipt:
        """Posts one record, several, or JSON Lines, and returns once they are on the disk.

        A bad line is rejected alone, so look at the receipt; ServiceError means that all were.
        Give a `key` of your own to repeat a batch safely after your own program restarts.
        """
        if isinstance(records, Mapping):
            records = _dumps(records)
        elif not isinstance(records, str | bytes):
            records = "\n".join(r.rstrip() if isinstance(r, str) else _dumps(r) for r in records)
        return self._post("/observations", records, "application/jsonl", key)

    def add_concepts(self, concepts: str | Mapping[str, object]) -> Receipt:
        """Takes the text of a concept file, or the same as a dictionary."""
        text = concepts if isinstance(concepts, str) else _dumps(concepts)
        return self._post("/concepts", text, "application/yaml")

    def label(
        self, entity: int | str, label: str | None = None, type: str | None = None
    ) -> Receipt:
        """Gives a representative a label, a type, or both. Empty text takes one back."""
        fields = {"entity": entity, "label": label, "type": type}
        given = {name: value for name, value in fields.items() if value is not None}
        return self._post("/labels", _dumps(given), "application/json")

    def status(self) -> Json:
        return cast(Json, self._get("/status"))

    def scene(self, **query: object) -> Scene:
        """Takes the parameters of /representatives, such as `time`, `type` or `region`."""
        return cast(Scene, self._get("/representatives", **query))

    def representative(self, entity: int | str, time: float | None = None) -> Representative:
        path = "/representatives/" + quote(_entity(entity), safe="")
        return cast(Representative, self._get(path, time=time))

    def relations(self, **query: object) -> list[Json]:
        return cast(list[Json], self._get("/relations", **query))

    def situations(self, time: float | None = None) -> list[Json]:
        return cast(list[Json], self._get("/situations", time=time))

    def bestimmtheit(self, **query: object) -> Json:
        """How well those that match are known, and under "next" what to observe."""
        return cast(Json, self._get("/bestimmtheit", **query))

    def concepts(self) -> Any:
        return self._get("/concepts")

    def places(self) -> list[Json]:
        return cast(list[Json], self._get("/places"))

    def events(self, after: int | None = None, kinds: Sequence[str] = ()) -> Iterator[Json]:
        """The events after an id, or after this call, without end and across restarts.

        One whose "event" is "reset" marks a gap: read the scene again.
        """
        start = self.status()["last_event"] if after is None else after
        return self._follow(start, kinds or None)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Writes the log that `credent world replay` reads. A failure leaves `path` as it was."""
        target = Path(path)
        with (
            closing(self._new_connection()) as connection,
            tempfile.TemporaryDirectory(dir=target.parent) as folder,
        ):
            response = self._request(connection, "/export")
            with Path(folder, "log").open("wb") as file:
                while piece := response.read(1 << 20):
                    file.write(piece)
            Path(folder, "log").replace(target)

    def _follow(self, after: int, kinds: Sequence[str] | None) -> Iterator[Json]:
        while True:
            with closing(self._new_connection()) as connection:
                target = _target("/events", {"after": after, "kinds": kinds})
                with self._request(connection, target) as response:
                    fields: dict[bytes, bytes] = {}
                    for line in self._lines(response):
                        name, _, value = line.partition(b": ")
                        fields[name] = value
                        if line == b"\n":
                            after = int(fields.get(b"id", after))
                            if b"data" in fields:
                                yield json.loads(fields[b"data"])
                            fields = {}
            time.sleep(0.05)

    @staticmethod
    def _lines(response: http.client.HTTPResponse) -> Iterator[bytes]:
        try:
            yield from response
        except _BROKEN:
            return

    def _new_connection(self) -> http.client.HTTPConnection:
        secure = self._url.scheme == "https"
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        port = self._url.port or kind.default_port
        return kind(self._url.hostname or "", port, timeout=self._timeout_seconds)

    def _get(self, path: str, /, **query: object) -> Any:
        return self._exchange(_target(path, query))

    def _post(self, path: str, body: str | bytes, kind: str, key: str | None = None) -> Receipt:
        headers = {"Content-Type": kind, "Idempotency-Key": quote(key or uuid.uuid4().hex)}
        content = body.encode() if isinstance(body, str) else body
        return cast(Receipt, self._exchange(path, content, headers))

    def _exchange(
        self, target: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
    ) -> Any:
        def attempt() -> Any:
            return json.load(self._send(self._connection, target, body, headers or {}))

        with self._turn:
            return self._retry(self._connection, attempt)

    def _request(
        self, connection: http.client.HTTPConnection, target: str
    ) -> http.client.HTTPResponse:
        return self._retry(connection, lambda: self._send(connection, target, None, {}))

    def _send(
        self,
        connection: http.client.HTTPConnection,
        target: str,
        body: bytes | None,
        headers: Mapping[str, str],
    ) -> http.client.HTTPResponse:
        method = "GET" if body is None else "POST"
        path = self._url.path.rstrip("/") + target
        if connection.sock is None:
            connection.connect()
        # A server that refuses a large body hangs up before its end, and has said why.
        with suppress(BrokenPipeError, ConnectionResetError):
            connection.request(method, path, body, {**self._headers, **headers})
        return _checked(connection.getresponse())

    def _retry(self, connection: http.client.HTTPConnection, attempt: Callable[[], _T]) -> _T:
        deadline = time.monotonic() + self._retry_seconds
        pause = 0.01
        while True:
            # The server closes a connection that has been idle, which is no failure.
            reused = connection.sock is not None
            try:
                return attempt()
            except ServiceError as error:
                if error.status != http.client.SERVICE_UNAVAILABLE or time.monotonic() > deadline:
                    raise
            except _BROKEN as error:
                connection.close()
                if reused:
                    continue
                if time.monotonic() > deadline:
                    raise ConnectionError(f"{self._url.netloc}: {error}") from error
            except BaseException:
                connection.close()
                raise
            time.sleep(pause)
            pause = min(2 * pause, 1)
