"""Who may use the world service, and its limits."""

import gzip
import re
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from serving import DESCRIPTION, Serve, Server, observation, run, sweeps
from serving import serve as serve

TOKEN = "a-token-of-these-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
POST = b"POST /observations HTTP/1.1\r\nHost: localhost\r\n"
STATUS = b"GET /status HTTP/1.1\r\nHost: localhost\r\n"


def statuses(answers: bytes) -> list[int]:
    return [int(code) for code in re.findall(rb"^HTTP/1.1 (\d+)", answers, re.MULTILINE)]


def assert_all_refused(server: Server, headers: dict[str, str], status: int) -> None:
    """Every path, known or not, gets the same answer, which thus tells nothing."""
    bodies = set()
    for path in [*DESCRIPTION["paths"], "/absent", "/representatives/999"]:
        for method in "GET", "POST", "OPTIONS":
            body = observation(9, 7) if method == "POST" else None
            answer = server.request(method, path.replace("{id}", "1"), body, headers)
            assert answer.status == status, (method, path, headers)
            assert not any(name.lower().startswith("access-control") for name in answer.headers)
            bodies.add(answer.body)
    assert len(bodies) == 1


def test_without_the_token_nothing_is_changed_or_revealed(serve: Serve) -> None:
    server = serve(token=TOKEN)
    page = server.request("GET", "/").body
    server.post(sweeps(0, 3))
    before = server.get("/status"), server.get("/representatives")
    assert_all_refused(server, {}, 401)
    for wrong in "Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN * 2}", f"Basic {TOKEN}", TOKEN:
        assert_all_refused(server, {"Authorization": wrong}, 401)
    assert server.request("GET", f"/status?token={TOKEN}").status == 401
    assert_all_refused(server, BEARER | {"Origin": "http://other.example"}, 403)
    assert (server.get("/status"), server.get("/representatives")) == before
    assert server.request("GET", "/").body == page


def test_other_web_pages_are_refused(serve: Serve) -> None:
    server = serve()
    for headers in [
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{server.port + 1}"},
        {"Origin": f"{server.url}.other.example"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "localhost:80@other.example"},
    ]:
        assert_all_refused(server, headers, 403)
    assert statuses(server.raw(b"GET /status HTTP/1.0\r\n\r\n")) == [400]
    assert server.get("/status")["observations"] == 0

    for host in "localhost", "LOCALHOST:9", "[::1]:9", f"127.0.0.1:{server.port}":
        own = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
        assert server.request("GET", "/status", headers=own).status == 200
    page = server.request("GET", "/", headers={"Sec-Fetch-Site": "cross-site"})  # from a link
    assert page.headers["Content-Type"] == "text/html; charset=utf-8"
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'; ")
    assert server.request("GET", "/", headers={"Host": "other.example"}).status == 403
    assert server.request("GET", "/../world.db").status == 404


def test_the_body_of_a_refused_request_is_never_taken_for_a_request(serve: Serve) -> None:
    server = serve()
    line = observation(1, 0).encode()
    inner = POST + b"Content-Length: %d\r\n\r\n%b" % (len(line), line)
    length = b"Content-Length: %d\r\n" % len(inner)
    for head, status in [
        (POST + b"Origin: http://other.example\r\n" + length, 403),
        (POST + b"Origin: http://other.example\r\nExpect: 100-continue\r\n" + length, 403),
        (STATUS + length, 200),
        (POST + b"Content-Length: 0\r\n" + length, 400),
        (POST + b"Transfer-Encoding: chunked\r\n" + length, 400),
        (POST + b"Content-Length: -1\r\n", 400),
        (b"SHOUT / HTTP/1.1\r\n" + length, 400),
    ]:
        assert statuses(server.raw(head + b"\r\n" + inner)) == [status]
    wrong_chunk = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%bmore\r\n0\r\n\r\n" % (len(line), line)
    assert statuses(server.raw(POST + wrong_chunk)) == [400]
    assert server.get("/status")["observations"] == 0
    expecting = inner.replace(POST, POST + b"Expect: 100-continue\r\n")
    assert statuses(server.raw(expecting + STATUS + b"Connection: close\r\n\r\n")) == [
        100,
        200,
        200,
    ]


def test_the_token_comes_from_a_file_and_is_needed_beyond_loopback(
    serve: Serve, tmp_path: Path
) -> None:
    store = tmp_path / "world.db"
    # Each is refused before anything is bound.
    for options, variables, cause in [
        (["--host", "0.0.0.0"], {}, "needs a token"),
        (["--allow-host", "robot.example"], {}, "needs a token"),
        ([], {"CREDENT_TOKEN": "short"}, "16 to"),
        ([], {"CREDENT_TOKEN": ""}, "holds no token"),
        (["--token-file", tmp_path / "absent"], {}, "absent"),
    ]:
        result = run("serve", "--store", store, "--port", 0, *options, **variables)
        assert result.returncode == 2
        assert cause in result.stderr
    assert not store.exists()

    (tmp_path / "token").write_bytes(b"\xef\xbb\xbf" + TOKEN.encode() + b"\r\n")
    server = serve("--token-file", tmp_path / "token", "--allow-host", "Robot.example")
    assert server.url.startswith("http://127.0.0.1:")
    assert server.request("GET", "/status").status == 401
    proxied = BEARER | {"Host": "robot.example", "Origin": "https://robot.example"}
    assert server.request("GET", "/status", headers=proxied).status == 200


def test_what_is_past_a_limit_is_refused_with_the_cause(serve: Serve) -> None:
    server = serve("--max-body", "1M")
    line = observation(1, 0).encode()
    assert server.post(line.ljust(10**6)).status == 200
    for body, status, cause in [
        (line.ljust(10**6 + 1), 413, "1000000 bytes"),
        (line.ljust(3 * 10**7), 413, "1000000 bytes"),
        (iter([line, b" " * 10**6]), 413, "1000000 bytes"),
        (gzip.compress(line.ljust(10**6 + 1)), 413, "unpacked"),
        (line + b"\n" * 250_001, 413, "250000 lines"),
        (b'{"attributes":' + b"[" * 10**5 + b"]" * 10**5 + b"}", 400, "32"),
    ]:
        answer = server.post(body)
        assert answer.status == status
        assert cause in answer.json["error"]
    assert server.post(line, key="k" * 256).status == 400
    for request, status in [
        (POST + b"Content-Length: 1000000000000\r\n\r\n", 413),  # without waiting for it
        (STATUS + b"A: b\r\n" * 3000, 431),
        (STATUS + b"A: " + b"b" * 9000 + b"\r\n\r\n", 400),
        (STATUS.replace(b"\r", b"") + b"\n", 400),
        (b"GET /" + b"a" * 20000, 414),
        (b"GET /" + b"a" * 9000 + b" HTTP/1.1\r\n\r\n", 414),
    ]:
        answer = server.raw(request)
        assert statuses(answer) == [status]
        assert b'{"error":' in answer
    assert server.get("/status")["observations"] == 1


def test_streams_leave_room_and_further_connections_get_503(serve: Serve) -> None:
    server = serve("--max-connections", 6)
    with ExitStack() as stack:

        def status_of(request: bytes) -> int:
            connection = stack.enter_context(server.connect())
            connection.sendall(request)
            return statuses(connection.recv(4096))[0]

        subscribe = b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n"
        assert [status_of(subscribe) for _ in range(4)] == [200, 200, 200, 503]
        assert status_of(POST + b"Content-Length: 0\r\n\r\n") == 200
        assert status_of(STATUS + b"\r\n") == 200
        answer = server.post(sweeps(0))
        assert (answer.status, answer.headers["Retry-After"]) == (503, "1")
        assert "6 connections" in answer.json["error"]
    with server.client() as world:
        while world.status()["subscribers"] > 0:
            time.sleep(0.02)
        assert world.status()["observations"] == 0


def test_bodies_together_are_limited(serve: Serve) -> None:
    server = serve("--max-body", 1000)
    with ExitStack() as stack:
        for _ in range(4):
            unfinished = POST + b"Content-Length: 1000\r\n\r\n" + b" " * 999
            stack.enter_context(server.connect()).sendall(unfinished)
        deadline = time.monotonic() + 5
        time.sleep(0.2)
        while (answer := server.post(b" " * 5)).status == 200 and time.monotonic() < deadline:
            pass
        assert answer.status == 503
    assert server.client().observe(observation(1, 0))["accepted"] == 1


@pytest.mark.parametrize("start", [STATUS, POST + b"Content-Length: 9999\r\n\r\n" + b"\n" * 9])
def test_a_client_that_trickles_is_cut_off(serve: Serve, start: bytes) -> None:
    server = serve("--timeout", 0.2)
    with server.connect() as connection:
        connection.sendall(start)
        connection.settimeout(0.02)
        for _ in range(500):
            try:
                answer = connection.recv(4096)
                break
            except TimeoutError:
                connection.sendall(b" ")
        assert statuses(answer) == [408]
    assert server.raw(b"") == b""
