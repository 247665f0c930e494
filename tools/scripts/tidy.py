"""Runs clang-tidy on the C++ files of a configured build.

Nearly all of clang-tidy's time goes into library headers. So the files of a target, which share
their headers and flags, are checked as one translation unit.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
#: Clang has no use for GCC's warnings and optimisations, and rejects some.
GCC_ONLY = ("-f", "-O", "-W", "--param", "-mtls-dialect")
#: Eigen's vector code would only be more to read.
EXTRA_FLAGS = ("-DEIGEN_DONT_VECTORIZE", "-ferror-limit=0")


@dataclass(frozen=True)
class Unit:
    files: list[Path]
    flags: list[str]


def read_units(build: Path, prefixes: tuple[str, ...]) -> list[Unit]:
    """One per target. A file that is built several times, as for each instruction set, counts once.

    CUDA code is seen through the emulated device, which compiles it as C++.
    """
    commands = {
        Path(entry["file"]): shlex.split(entry["command"])
        for entry in json.loads((build / "compile_commands.json").read_text())
        if " -x cu " not in entry["command"] and Path(entry["file"]).is_relative_to(ROOT)
    }
    groups: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for file, command in commands.items():
        if str(file.relative_to(ROOT)).startswith(prefixes):
            output = command.index("-o")
            target = command[output + 1].partition(".dir/")[0]
            if file.suffix == ".cu" or file.parent == ROOT / "kernels/cpu":
                # Each family of kernels specialises the launcher in its own way.
                target = str(file)
            flags = (flag for flag in command[1:output] if not flag.startswith(GCC_ONLY))
            groups[(target, *flags)].append(file)
    return [Unit(files, list(key[1:])) for key, files in groups.items()]


def diagnostics(unit: Unit) -> list[str]:
    """Each with its notes and excerpts."""
    start = time.perf_counter()
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{file}"  // NOLINT\n' for file in unit.files)
        joined.flush()
        command = ["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy", joined.name]
        result = subprocess.run(
            [*command, "--", *unit.flags, *EXTRA_FLAGS], capture_output=True, text=True, check=False
        )
    folder = Path(os.path.commonpath(unit.files)).relative_to(ROOT)
    print(f"{time.perf_counter() - start:4.0f} s  {folder} ({len(unit.files)})", flush=True)
    if result.returncode == 0:
        return []
    parts = re.split(r"(?m)^(?=\S+: error: )", result.stdout or result.stderr)
    return list(filter(None, parts)) or [f"clang-tidy ended with {result.returncode}\n"]


def findings(unit: Unit) -> str:
    """Two files may each have a private helper of one name. Those are checked again, apart."""
    found = diagnostics(unit)
    errors = [entry for entry in found if "[clang-diagnostic-error]" in entry]
    apart = [file for file in unit.files if any(entry.startswith(f"{file}:") for entry in errors)]
    if not apart or len(unit.files) == 1:
        return "".join(found)
    print(f"        again, which a new name may save: {errors[0].splitlines()[0]}", flush=True)
    prefixes = tuple(f"{file}:" for file in apart)
    settled = [entry for entry in found if entry not in errors and not entry.startswith(prefixes)]
    groups = [apart] if len(apart) < len(unit.files) else [[file] for file in apart]
    return "".join([*settled, *(findings(Unit(files, unit.flags)) for files in groups)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("paths", nargs="*", default=[""], help="only files below these")
    arguments = parser.parse_args()
    units = read_units(arguments.build, tuple(arguments.paths))
    units.sort(key=lambda unit: -len(unit.files))
    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", 1))) as pool:
        report = "".join(pool.map(findings, units))
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main())
