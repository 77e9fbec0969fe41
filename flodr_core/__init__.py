"""Invertible maps, the fields that show what they hide, and the tests of those fields."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from flodr_core import viz
    from flodr_core.data.project import Project
    from flodr_core.estimator import FloDR

__all__ = ["FloDR", "Project", "viz"]

_HOMES = {"FloDR": "flodr_core.estimator", "Project": "flodr_core.data.project"}


def __getattr__(name: str) -> Any:
    # Imported on first use: torch takes seconds to load, and `flodr info` needs none of it.
    if name == "viz":
        return import_module("flodr_core.viz")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
