"""Serves a simulated kitchen, and posts what its sensors see in real time, until Ctrl-C."""

import argparse
import http.client
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1] / "examples/world"


def post(port: int, lines: list[str]) -> None:
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("POST", "/observations", "".join(lines).encode())
        answer = json.load(connection.getresponse())
    if answer.get("error") or answer["rejected"]:
        sys.exit(f"The server refused a batch: {answer}")


def feed(port: int, log: Iterable[str], speed: float) -> None:
    """Posts each record once its time has come."""
    start = time.monotonic()
    due: list[str] = []
    for line in log:
        moment = start + json.loads(line).get("time", 0) / speed
        if moment > time.monotonic() or len(due) == 1000:
            if due:
                post(port, due)
            due = []
            time.sleep(max(0, moment - time.monotonic()))
        due.append(line)
    post(port, due)


def run(options: argparse.Namespace, folder: Path) -> int:
    world: list[str] = [options.program, "world"]
    log = folder / "kitchen.jsonl"
    simulate = ["simulate", "--scene", options.scene, "--seconds", options.seconds, "-o", str(log)]
    if status := subprocess.run([*world, *simulate], stdout=subprocess.DEVNULL).returncode:
        return status
    serve = ["serve", "--store", f"{folder}/kitchen.db", "--port", options.port, "--json"]
    serve += ["--config", f"{EXAMPLES}/kitchen.yaml"]
    serve += ["--intentions", f"{EXAMPLES}/intentions.yaml"]
    variables = {name: value for name, value in os.environ.items() if name != "CREDENT_TOKEN"}
    with subprocess.Popen([*world, *serve], stdout=subprocess.PIPE, env=variables) as server:
        try:
            if not server.stdout or not (ready := server.stdout.readline()):
                return server.wait()
            address = json.loads(ready)
            print(f"Watch the kitchen at {address['url']}/ and stop it with Ctrl-C.", flush=True)
            with log.open() as lines:
                feed(address["port"], lines, options.speed)
            print("The simulation is over. The slider goes back through it.", flush=True)
            return server.wait()
        except OSError as error:
            sys.exit(f"The server has gone: {error}")
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/run demo world", description=__doc__)
    parser.add_argument("program", help=argparse.SUPPRESS)
    parser.add_argument("--port", default="0", help="by default a free one")
    parser.add_argument("--scene", default="intentions", help="of `credent world simulate`")
    parser.add_argument("--seconds", default="900", help="to simulate; by default 900")
    parser.add_argument("--speed", type=float, default=1, help="in multiples of real time")
    options = parser.parse_args()
    if not options.speed > 0:
        parser.error("--speed must be above 0")
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="credent-") as folder, suppress(KeyboardInterrupt):
        sys.exit(run(options, Path(folder)))


if __name__ == "__main__":
    main()
