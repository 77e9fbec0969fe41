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


def keyed(second: pd.DataFrame, table: pd.DataFrame) -> tuple[pd.DataFrame, pd.Index]:
    """`second` indexed by its column of row names, wherever that stands, and those names in `table`."""
    titles = list(second.columns)

    def indexed_by(at: int) -> pd.DataFrame:
        return second.iloc[:, np.delete(np.arange(len(titles)), at)].set_axis(pd.Index(second.iloc[:, at]))

    for at, title in enumerate(titles):
        if title == table.index.name:
            return indexed_by(at), table.index
        if title in table and table[title].dtype.kind in "iuO" and table[title].is_unique:
            return indexed_by(at), pd.Index(table[title])
    if has_names(table.index):
        names = as_text(table.index)
        for at, (_, column) in enumerate(second.items()):
            can_name = column.dtype.kind == "O" or (at == 0 and with_row_names(second) is not second)
            if can_name and 2 * names.isin(as_text(pd.Index(column))).sum() > min(len(names), len(column)):
                return indexed_by(at), table.index
    return second, table.index


def aligned(second: pd.DataFrame, table: pd.DataFrame, what: str) -> pd.DataFrame:
    """`second` in the order of `table`: by name where both have names, else by position."""
    second, rows = keyed(second, table)
    if has_names(rows) and has_names(second.index):
        ours, theirs = as_text(rows), as_text(second.index)
        if not ours.equals(theirs):
            if not (found := ours.isin(theirs)).all():
                raise InputError(
                    f"{what} has {len(theirs):,} rows and the data has {len(ours):,}. They are matched by "
                    f"name, and it has no row {ours[np.argmin(found)]!r}. Without names, they go by position."
                )
            if not theirs.is_unique:
                raise InputError(f"{what} has several rows named {theirs[theirs.duplicated()][0]!r}.")
            second = second.iloc[theirs.get_indexer(ours)]
    check_count(what, len(second), len(rows))
    return second.set_axis(table.index)
