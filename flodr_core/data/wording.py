"""Names and verdicts as messages and summaries word them."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from flodr_core.errors import InputError


def aligned_lines(pairs: Iterable[tuple[str, object]]) -> str:
    """A line for each title that has something to say."""
    return "\n".join(f"{title:<10} {text}" for title, text in pairs if text)


def listed(names: Sequence[str], most: int = 8) -> str:
    """Names on one line, however many and whatever they hold."""
    shown = [name if name.isprintable() and name else repr(name) for name in names[:most]]
    return ", ".join(shown) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def find(name: str, names: Iterable[str], what: str = "column") -> int:
    """The position of `name`, or an error that lists the near matches."""
    names = list(names)
    if name in names:
        return names.index(name)
    by_folded = {known.casefold(): known for known in names}
    near = [by_folded[match] for match in difflib.get_close_matches(name.casefold(), by_folded)]
    if near:
        raise InputError(f"There is no {what} {name!r}. Did you mean {' or '.join(map(repr, near))}?")
    raise InputError(
        f"There is no {what} {name!r}. " + (f"There are: {listed(names)}." if names else "There are none.")
    )


def verdict(certificate: Mapping[str, Any]) -> str:
    return {True: "pass", False: "fail", None: "undecided"}[certificate["passed"]]


def percent(share: float) -> str:
    """Rounded down, so that only certainty reads 100%."""
    return f"{int(round(100 * share, 6))}%"
