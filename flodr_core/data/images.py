"""Stacks of pictures, in one layout: (n, H, W) for grey and (n, H, W, 3) for colour."""

import math
import re
from collections.abc import Sequence

import numpy as np

from flodr_core.errors import InputError

CHUNK_VALUES = 1 << 22


def parse_shape(shape: str | Sequence[int], width: int) -> tuple[int, ...]:
    """ "28x28", "32x32x3" or a tuple, as the shape of a picture of `width` values."""
    text = shape if isinstance(shape, str) else "x".join(map(str, shape))
    match = re.fullmatch(r"(\d+)[x×,](\d+)(?:[x×,]([13]))?", text.lower().replace(" ", ""))
    if not match:
        raise InputError(f"An image shape is written like 28x28, or 32x32x3 for colour, not {text!r}.")
    sides = (int(match[1]), int(match[2]), *([3] if match[3] == "3" else []))
    if math.prod(sides) != width:
        raise InputError(f"An image of {text} has {math.prod(sides):,} values, but a row has {width:,}.")
    return sides


def channels_last(stack: np.ndarray, what: str) -> np.ndarray:
    """Accepts torch's (n, C, H, W) as well, and leaves out an alpha channel."""
    if stack.ndim == 4 and stack.shape[3] not in (1, 3, 4) and stack.shape[1] in (1, 3, 4):
        stack = np.moveaxis(stack, 1, 3)
    if stack.ndim == 4 and stack.shape[3] in (1, 3, 4):
        return stack[..., 0] if stack.shape[3] == 1 else stack[..., :3]
    if stack.ndim != 3:
        raise InputError(f"{what} has shape {stack.shape}; images are (rows, H, W) or (rows, H, W, 3).")
    return stack


def value_range(pixels: np.ndarray) -> tuple[float, float]:
    """The values to draw as black and as white."""
    low, high = float(pixels.min()), float(pixels.max())
    if not math.isfinite(high - low):
        finite = pixels[np.isfinite(pixels)]
        low, high = float(finite.min(initial=0)), float(finite.max(initial=0))
    return low, high if high > low else low + 1


def to_bytes(pixels: np.ndarray, low: float, high: float) -> np.ndarray:
    scaled = (np.asarray(pixels, np.float32) - low) * (255 / (high - low))
    return np.nan_to_num(scaled).clip(0, 255).round().astype(np.uint8)


def as_bytes(stack: np.ndarray) -> np.ndarray:
    if stack.dtype == np.uint8:
        return stack
    low, high = value_range(stack)
    chunks = np.array_split(stack, 1 + stack.size // CHUNK_VALUES)
    return np.concatenate([to_bytes(chunk, low, high) for chunk in chunks])
