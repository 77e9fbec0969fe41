"""Wall time of a call or a command, and a line of a table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any


def timed(call: Callable[..., Any], *args: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call(*args, **options)
    return time.perf_counter() - start, result


def flodr(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak gigabytes of a `flodr` command."""
    # A child inherits its parent's peak memory, so a small process stands between them.
    relay = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [os.path.join(os.path.dirname(sys.executable), "flodr"), *map(str, arguments)]
    seconds, kibibytes = subprocess.check_output([sys.executable, "-c", relay, *command]).split()
    return float(seconds), int(kibibytes) * 1024 / 1e9


def report(*cells: object) -> None:
    print(" | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), flush=True)
