"""Results that are added to a project after its fit, one file for each label."""

import hashlib
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from flodr_core.errors import InputError

if TYPE_CHECKING:
    from flodr_core.fields.results import Contrast


class Addition(NamedTuple):
    facts: dict[str, Any]  # JSON-ready, with the label under "label"
    arrays: Mapping[str, np.ndarray]


class Additions:
    """A folder that several tabs and processes read and add to."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._loaded: dict[Path, tuple[int, Addition]] = {}
        self._unsaved: dict[str, Addition] = {}

    def add(self, addition: Addition, save: bool) -> None:
        """Without `save` it lasts as long as this process."""
        from flodr_core.data.writing import replacing

        label = addition.facts["label"]
        if not save:
            self._unsaved[label] = addition
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        file = self.folder / f"{hashlib.sha256(label.encode()).hexdigest()[:16]}.npz"
        arrays: dict[str, Any] = {**addition.arrays, "facts": json.dumps(addition.facts)}
        with replacing(file) as temporary, temporary.open("wb") as stream:
            np.savez(stream, **arrays)
        self._loaded.pop(file, None)

    def by_label(self) -> dict[str, Addition]:
        """Oldest first."""
        files = sorted((file.stat().st_mtime_ns, file) for file in self.folder.glob("*.npz"))
        for changed, file in files:
            if file not in self._loaded or self._loaded[file][0] != changed:
                self._loaded[file] = changed, _load(file)
        saved = (self._loaded[file][1] for _, file in files)
        return {addition.facts["label"]: addition for addition in saved} | self._unsaved


def _load(file: Path) -> Addition:
    try:
        with np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        return Addition(json.loads(arrays.pop("facts").item()), arrays)
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError):
        raise InputError(f"{file} is damaged: it cannot be unpacked. Delete it; the fit is whole.") from None


def pack_contrast(label: str, contrast: "Contrast") -> Addition:
    arrays: Mapping[str, np.ndarray] = {
        "field": contrast.field,
        "painted": contrast.painted,
        "codes": contrast.codes,
        **contrast.probabilities,
    }
    return Addition(
        {"label": label, "classes": list(contrast.classes), "certificate": contrast.certificate}, arrays
    )


def pack_predictions(label: str, classes: list[str], probabilities: np.ndarray) -> Addition:
    return Addition({"label": label, "classes": classes}, {"probabilities": probabilities})
