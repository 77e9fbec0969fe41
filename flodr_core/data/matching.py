"""Lining a second table up with the data's rows."""

import numpy as np
import pandas as pd

from flodr_core.data.columns import as_text, has_names
from flodr_core.data.readers.tables import with_row_names
from flodr_core.errors import InputError


def check_count(what: str, count: int, expected: int) -> None:
    if count != expected:
        header = count == expected - 1 and what.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".txt"))
        hint = " Its first line is taken for column names." if header else ""
        raise InputError(f"{what} has {count:,} rows, but the data has {expected:,}.{hint}")


def aligned(second: pd.DataFrame, rows: pd.Index, what: str) -> pd.DataFrame:
    """`second` in the order of `rows`: by name where the two share names, else by position."""
    key = rows.name if rows.name in list(second.columns) else None
    keys = pd.Index(second.iloc[:, list(second.columns).index(key)]) if key else with_row_names(second).index
    if has_names(rows) and has_names(keys):
        ours, theirs = as_text(rows), as_text(keys)
        found = ours.isin(theirs)
        # A first column in which rows merely differ, such as SMILES, need not be meant as names.
        meant = found.any() or key is not None or has_names(second.index)
        if meant and not ours.equals(theirs):
            if not found.all():
                raise InputError(
                    f"{what} has {len(theirs):,} rows and the data has {len(ours):,}. They are matched by "
                    f"name, and it has no row {ours[np.argmin(found)]!r}. Without names, they go by position."
                )
            if not theirs.is_unique:
                raise InputError(f"{what} has several rows named {theirs[theirs.duplicated()][0]!r}.")
            second = second.iloc[theirs.get_indexer(ours)]
        if meant and keys.name is not None and keys.name in list(second.columns):
            second = second.drop(columns=keys.name)  # it only repeats the row names
    check_count(what, len(second), len(rows))
    return second.set_axis(rows)
