"""Runs commands as a user without a checkout would. `tools/run package --check` uses this."""

import contextlib
import csv
import functools
import json
import os
import re
import shlex
import subprocess
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PACKAGES = BUILD / "package"
PLUGIN = "lib/libcredent_cuda.so"

_PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]
_CARD = """
mount -t tmpfs none /sys/bus
mkdir -p /sys/bus/pci/devices/card
echo 0x10de >/sys/bus/pci/devices/card/vendor
echo 0x030000 >/sys/bus/pci/devices/card/class
"""


def run(
    *command: str | Path,
    cwd: Path,
    env: Mapping[str, str | Path] | None = None,
    fails: bool = False,
) -> str:
    """Both output streams, of a command that has to succeed unless it `fails`."""
    settings = {
        name: value
        for name, value in os.environ.items()
        if name not in ("PYTHONPATH", "LD_LIBRARY_PATH", "CREDENT_CUDA_PLUGIN")
    }
    result = subprocess.run(
        command,
        cwd=cwd,
        env={**settings, **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert (result.returncode != 0) == fails, result.stdout
    return result.stdout


@functools.cache
def _can_mount() -> bool:
    trial = [*_PRIVATE_MOUNTS, "sh", "-ec", _CARD]
    allowed = subprocess.run(trial, capture_output=True, check=False).returncode == 0
    if not allowed:
        warnings.warn("private mounts are forbidden, so the checkout stays visible", stacklevel=1)
    return allowed


def hiding(*folders: Path, script: str = "") -> Sequence[str]:
    """The start of a command that finds the checkout and those folders empty."""
    if not _can_mount():
        return []
    mounts = [f"mount -t tmpfs none {shlex.quote(str(f))}" for f in (ROOT, *folders) if f.exists()]
    return [*_PRIVATE_MOUNTS, "sh", "-ec", "\n".join([*mounts, script, 'exec "$@"']), "sh"]


@contextlib.contextmanager
def nvidia_card(prefix: Path) -> Iterator[tuple[Sequence[str], str]]:
    """The start of a command that sees an NVIDIA card without a driver, and what credent says there
    once it has found the plug-in in `prefix`."""
    if not _can_mount() or Path("/dev/nvidiactl").exists():
        pytest.skip("this needs private mounts, and a machine without a GPU")
    if (BUILD / PLUGIN).exists():
        yield hiding(script=_CARD), "NVIDIA driver"
        return
    stand_in = prefix / PLUGIN
    stand_in.parent.mkdir(exist_ok=True)
    stand_in.touch()
    try:
        yield hiding(script=_CARD), f"{stand_in}: file too short"
    finally:
        stand_in.unlink()


def only(pattern: str) -> Path:
    (package,) = PACKAGES.glob(pattern)
    return package


def number_after(label: str, text: str) -> float:
    found = re.search(rf"{label}: (\S+)", text)
    assert found, text
    return float(found[1])


def owner(file: Path) -> str:
    """The Debian package that holds a file of the system."""
    return run("dpkg-query", "--search", f"*/{file.parent.name}/{file.name}", cwd=ROOT).split(":")[
        0
    ]


def check_program(program: Path, folder: Path) -> None:
    """A fit and a filter, against their closed forms, and the service's plug-in."""
    (folder / "rows.csv").write_text("y\n" + "1\n3\n0\n4\n" * 25)
    (folder / "level.yaml").write_text(
        "states: [x]\nprior: {mean: 0, variance: 1}\ntransition: {noise: {variance: 0}}\n"
        "sensors: {gauge: {equations: {y: x}, noise: {variance: 1}}}\n"
    )
    credent = [*hiding(), program]
    run(*credent, "fit", "rows.csv", "--components", "1", "-o", "model.json", cwd=folder)
    model = json.loads((folder / "model.json").read_text())
    assert model["means"] == [[pytest.approx(2)]]
    run(*credent, "filter", "level.yaml", "rows.csv", "-o", "track.csv", cwd=folder)
    *_, last = csv.DictReader((folder / "track.csv").read_text().splitlines())
    assert float(last["x"]) == pytest.approx(200 / 101)
    refusal = run(*credent, "world", "export", "--store", "rows.csv", cwd=folder, fails=True)
    assert "not a credent world store" in refusal
