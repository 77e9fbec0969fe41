"""A state's view as JSON, and back. What comes back came from a link, so every value is checked."""

import base64
import zlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from dashboard.state import State

ROW_SETS = ("selection", "second_selection", "kept")
TUPLES = ("viewport", "colour_range", "point")
VIEW = (
    *ROW_SETS,
    *TUPLES,
    *("colour", "palette", "reverse", "names", "overlay", "paired", "opacity", "threshold", "show_anyway"),
    *("hidden", "row", "sample_seed", "neighbours", "path"),
)
MAX_PATH = 200
FAR = 1e30  # positions are drawn in float32


def write(state: "State") -> dict[str, Any]:
    view = {name: getattr(state, name) for name in VIEW}
    for name in ROW_SETS:
        if view[name] is not None:
            view[name] = pack_rows(view[name], state.project.n_rows)
    return view | {name: list(view[name]) for name in TUPLES if view[name] is not None}


def read(state: "State", view: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that `view` would change. Raises on any that is not fit for `state`."""
    changes = {}
    for name in VIEW:
        if name not in view.keys():  # noqa: SIM118 - a list or a string must fail here
            continue
        value, now = view[name], getattr(state, name)
        if value is not None:
            value = _checked(state, name, value)
        state.param[name]._validate(value)
        if not (np.array_equal(value, now) if name in ROW_SETS else value == now):
            changes[name] = value
    return changes


def _checked(state: "State", name: str, value: Any) -> Any:
    fit = True
    if name in ROW_SETS:
        value = unpack_rows(value, state.project.n_rows)
    elif name in TUPLES:
        value = tuple(finite(value).tolist())
        half = len(value) // 2
        fit = name == "point" or all(low < high for low, high in zip(value[:half], value[half:], strict=True))
    elif name == "path":
        value = finite(value).reshape(len(value), 2).tolist()
    elif name == "row":
        fit = type(value) is int and value < state.project.n_rows
    elif name in ("opacity", "threshold"):
        value = float(finite(value))
    elif name == "colour":  # a field is only ever drawn as an overlay, under its badge
        fit = state.column(value).certificate is None
    elif name == "overlay":
        fit = state.column(value).certificate is not None
    elif name == "paired":
        fit = state.column(value).categories is None
    elif name == "hidden":
        fit = all(
            state.column(key).categories is not None
            and isinstance(names, list)
            and all(isinstance(category, str | None) for category in names)
            for key, names in value.items()
        )
    if not fit:
        raise ValueError(name)
    return value


def finite(values: Any) -> np.ndarray:
    """Numbers sent by a browser, as an array."""
    array = np.asarray(values, float)
    if not (np.abs(array) < FAR).all():
        raise ValueError("Not a finite number.")
    return array


def pack_rows(rows: np.ndarray, n_rows: int) -> str:
    if not len(rows):
        return ""
    mask = np.zeros(n_rows, bool)
    mask[rows] = True
    return base64.urlsafe_b64encode(zlib.compress(np.packbits(mask).tobytes(), 1)).decode()


def unpack_rows(text: str, n_rows: int) -> np.ndarray:
    if text == "":
        return np.empty(0, np.int32)
    size = -(-n_rows // 8)
    try:
        bits = zlib.decompressobj().decompress(base64.urlsafe_b64decode(text), size + 1)
    except zlib.error as error:
        raise ValueError(error) from None
    if len(bits) != size:
        raise ValueError("The rows belong to other data.")
    return np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8), count=n_rows)).astype(np.int32)
