"""The `credent` command. It lies outside the package so that it starts without importing NumPy."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    """Replaces this process with the program in the package's folder."""
    # Python ignores these, and the program would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "credent/bin/credent", ["credent", *sys.argv[1:]])
