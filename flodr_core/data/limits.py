"""How large the data may be. Readers ask before they load it."""

import math
from contextlib import suppress
from pathlib import Path

import psutil

from flodr_core.errors import InputError

FEWEST_ROWS = 10
MOST_ROWS = 10_000_000
MOST_COLUMNS = 200_000
MOST_VALUES = 4_000_000_000  # of a dense matrix, or stored in a sparse one
WIDEST_FIT = 4096  # wider data is fitted on its principal components
COMPONENTS = 50

# What a fit holds at the very least, so that nothing that could finish is refused.
BYTES_PER_ROW = 1000
BYTES_PER_VALUE = 12


def machine_memory() -> int:
    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # a container or a cluster job may be allowed less
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def check_size(what: str, shape: tuple[int, ...], stored: int | None = None) -> None:
    """Refuse a matrix that is past a limit. `stored` is the number of values in a sparse one."""
    rows, columns = (shape or (1,))[0], math.prod(shape[1:])
    values = rows * columns if stored is None else stored
    for count, limit, noun in [
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (values, MOST_VALUES, "values"),
    ]:
        if count > limit:
            raise InputError(f"{what} has {count:,} {noun}; the limit is {limit:,}. Fit a part of it.")
    fitted = rows * (columns if columns <= WIDEST_FIT else COMPONENTS)
    check_memory(what, rows * BYTES_PER_ROW + max(values, fitted) * BYTES_PER_VALUE)


def check_memory(what: str, needed: int) -> None:
    if needed > (memory := machine_memory()):
        raise InputError(
            f"{what} needs at least {needed / 1e9:,.1f} GB of memory, and this machine has "
            f"{memory / 1e9:,.1f}. Fit fewer rows or columns."
        )
