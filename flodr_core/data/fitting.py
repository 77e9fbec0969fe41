"""From a Dataset and a model to the files of a project."""

import hashlib
import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from flodr_core.data import read
from flodr_core.data.additions import Addition, pack_contrast, pack_predictions
from flodr_core.data.dataset import Dataset
from flodr_core.data.images import value_range
from flodr_core.data.readers.source import Choices
from flodr_core.data.reduction import linear_map
from flodr_core.data.store import StoredFit
from flodr_core.data.writing import check_project_target, write_project
from flodr_core.errors import InputError

if TYPE_CHECKING:
    from flodr_core.estimator import FloDR


def fit_and_store(
    path: Path, data: Any, model: "FloDR | None", force: bool, options: Mapping[str, Any]
) -> None:
    check_project_target(path, force)
    if isinstance(data, Dataset) and options:
        raise InputError(f"A Dataset is already read, so {', '.join(options)} cannot apply to it.")
    dataset = data if isinstance(data, Dataset) else read.read_dataset(data, **options)
    bulk = [dataset.X, dataset.images, dataset.shown.matrix if dataset.shown else None]
    check_project_target(path, force, size=sum(a.size * a.dtype.itemsize for a in bulk if a is not None))
    if model is None:
        from flodr_core.estimator import FloDR

        model = FloDR()
    _check_model(model)
    if dataset.standardize:
        model.set_params(standardize=True)
    model.fit(dataset.X, layout=dataset.layout, groups=dataset.groups)
    _store(path, model, dataset, force)


def store_model(
    path: Path,
    model: "FloDR",
    metadata: Any,
    labels: str | Sequence[str],
    force: bool,
    options: Mapping[str, Any],
) -> None:
    check_project_target(path, force)
    if not hasattr(model, "embedding_"):
        raise InputError("The model is not fitted. Call its fit first, or use Project.fit.")
    _check_model(model)
    n_rows = len(model.embedding_)
    table = read.joined(pd.DataFrame(index=pd.RangeIndex(n_rows)), metadata, Choices(beside_rows=n_rows))
    names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    dataset = Dataset(model.X_, table, np.arange(n_rows), names or None)
    read.annotate(dataset, labels, **options)
    _store(path, model, dataset, force)


def _check_model(model: "FloDR") -> None:
    if model.n_components != 2 or not model.density:
        raise InputError("A project needs a flat map that can decode: FloDR(n_components=2, density=True).")


def _store(path: Path, model: "FloDR", dataset: Dataset, force: bool) -> None:
    files: dict[str, Any] = {
        "spread": model.conditional_spread(n_samples=None),
        "atypicality": model.atypicality(n_samples=None),
        "atypicality_distance": model.atypicality_distance(),
    }
    certificates = {
        "spread": model.spread_calibration(dataset.groups),
        "atypicality": model.atypicality_calibration(dataset.groups),
    }
    contrasts = [
        pack_contrast(label, model.contrast(dataset.metadata[label], groups=dataset.groups))
        for label in dataset.labels
    ]
    predictions = [pack_predictions(label, *given) for label, given in dataset.predictions.items()]
    settings, arrays = model.to_arrays()
    files |= {f"model.{name}": array for name, array in arrays.items()}
    files |= _numbered("contrasts", contrasts) | _numbered("predictions", predictions) | _data_files(dataset)
    manifest = {
        "created": datetime.now(UTC).isoformat(),
        "version": version("flodr-dashboard"),
        **_identity(path, dataset),
        **_data_facts(dataset),
        "n_unplaced": int(np.isnan(model.embedding_).any(axis=1).sum()),
        "parameters": {
            name: value if isinstance(value, bool | int | float | None) else str(value)
            for name, value in model.get_params().items()
        },
        "spread_units": dataset.units or model.spread_units_,
        "certificates": certificates,
        "contrasts": [contrast.facts for contrast in contrasts],
        "predictions": [prediction.facts for prediction in predictions],
        "model": settings,
    }
    write_project(path, manifest, files, force)


def _numbered(kind: str, additions: list[Addition]) -> dict[str, np.ndarray]:
    """Files are named by number, because a label can hold any character."""
    return {
        f"{kind}.{number}.{name}": array
        for number, addition in enumerate(additions)
        for name, array in addition.arrays.items()
    }


def _data_files(dataset: Dataset) -> dict[str, Any]:
    rows = io.BytesIO()
    dataset.table.to_parquet(rows, index=True)
    files = {"rows.parquet": rows.getvalue(), "groups": dataset.groups, "images": dataset.images}
    if len(dataset.kept) < len(dataset.table):
        files["source_rows"] = dataset.kept
    if shown := dataset.shown:
        if sparse.issparse(shown.matrix):
            files |= {f"shown.{part}": getattr(shown.matrix, part) for part in ("data", "indices", "indptr")}
        else:
            files["shown"] = shown.matrix
        if shown.decodes:
            files["loadings"], files["offset"] = linear_map(dataset.X, shown.matrix)
    return {name: content for name, content in files.items() if content is not None}


def _data_facts(dataset: Dataset) -> dict[str, Any]:
    shown = dataset.shown.matrix if dataset.shown else dataset.X
    return {
        "source": dataset.source,
        "n_rows": len(dataset.X),
        "n_features": dataset.X.shape[1],
        "n_dropped": len(dataset.table) - len(dataset.kept),
        "features": dataset.features,
        "named_features": dataset.feature_names is not None and not dataset.shown and not dataset.pixel_shape,
        "shown_features": dataset.shown and dataset.shown.names,
        "metadata": list(dataset.table.columns),
        "class_columns": dataset.class_columns,
        "colours": dataset.colours,
        "group": dataset.group,
        "given_layout": dataset.layout is not None,
        "image_shape": None if dataset.images is None else dataset.images.shape[1:],
        "pixel_shape": dataset.pixel_shape,
        "pixel_range": dataset.pixel_shape and value_range(shown),
        "notes": dataset.notes,
    }


def _identity(path: Path, dataset: Dataset) -> dict[str, Any]:
    """Notes stay on their rows while `data_id` stays. A refit of the same values or file keeps it.

    The values are the user's own and not their components, whose last digits differ between machines.
    """
    matrix: Any = dataset.shown.matrix if dataset.shown else dataset.X
    parts = (matrix.data, matrix.indices) if sparse.issparse(matrix) else (matrix,)
    fingerprints = [_digest(np.array(matrix.shape), *parts)]
    if checksum := dataset.source.get("sha256"):
        fingerprints.append(_digest(np.array(checksum), dataset.kept))
    data_id = fingerprints[0]
    with suppress(InputError):  # there is no earlier fit, or it is damaged
        earlier = StoredFit(path).manifest
        if set(fingerprints) & set(earlier.get("fingerprints", ())):
            data_id = earlier["data_id"]
    return {"data_id": data_id, "fingerprints": fingerprints}


def _digest(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()[:16]
