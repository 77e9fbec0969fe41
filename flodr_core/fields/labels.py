"""A column of any type as class numbers."""

from typing import Any

import numpy as np
import pandas as pd

from flodr_core.errors import InputError

MAX_CLASSES = 256
QUANTILES = 5
_MAX_FRACTIONS = 20


def as_column(values: Any, n_rows: int, what: str) -> pd.Series:
    if not isinstance(values, pd.Series | pd.Categorical | list | tuple):
        values = np.asarray(values.cpu() if hasattr(values, "cpu") else values)
        values = values[:, 0] if values.shape[1:] == (1,) else values
        if values.ndim != 1:
            raise InputError(f"The {what} must have one value per row, not the shape {values.shape}.")
        values = values.astype({"S": str, "e": np.float32}.get(values.dtype.char, values.dtype))
    if len(values) != n_rows:
        raise InputError(f"There are {len(values):,} {what} for {n_rows:,} rows.")
    return pd.Series(values).infer_objects()


def encode(labels: Any) -> tuple[np.ndarray, list[str], str | None]:
    """Class numbers (-1 where missing), the classes' names, and a note if numbers were cut into quantiles."""
    column, note = pd.Series(labels), None
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        numbers = pd.Series(column.to_numpy(float, na_value=np.nan)).replace([np.inf, -np.inf], np.nan)
        whole = (numbers.dropna() % 1 == 0).all()
        if numbers.nunique() > (MAX_CLASSES if whole else _MAX_FRACTIONS):
            # By mean rank, so that a value which most rows share, such as zero, becomes a class of its own.
            bins = np.ceil(numbers.rank() * QUANTILES / numbers.count())
            ranges = numbers.groupby(bins).agg(["min", "max"])
            codes, classes = (
                pd.factorize(bins, sort=True)[0],
                [f"{a:.6g} to {b:.6g}" for a, b in ranges.to_numpy()],
            )
            return codes, classes, f"The label is continuous, so it was cut into {len(classes)} quantiles."
        column = column.mask(numbers.isna().to_numpy()).convert_dtypes()
    codes, values = pd.factorize(column, sort=True)
    return codes, [str(value) for value in values], note
