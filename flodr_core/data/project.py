"""A fitted map with its fields, certificates and rows, as stored in one folder."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from flodr_core.data.additions import Addition, Additions, pack_contrast, pack_predictions
from flodr_core.data.store import FORMAT, REVIEW, StoredFit
from flodr_core.data.wording import find
from flodr_core.errors import InputError

# pandas, scipy and torch are imported where they are used: `flodr info` has no time for them.
if TYPE_CHECKING:
    import pandas as pd

    from flodr_core.estimator import FloDR
    from flodr_core.fields.results import Contrast


class Project:
    """Read-only and safe to share between threads. Every array has one entry a row, in the user's order.

    A row that a given layout left without a position has NaN in `embedding` and in the fields.
    """

    def __init__(self, path: Path) -> None:
        self._fit = StoredFit(path)
        self._facts = facts = self._fit.manifest
        self._model: FloDR | None = None
        self._model_lock = threading.Lock()
        self.path = path.resolve()
        self.name: str = self.path.name.removesuffix(".flodr")
        self.fit_id = self._fit.id
        self.data_id: str = facts["data_id"]  # the same for every fit of the same rows in the same order
        self.n_rows: int = facts["n_rows"]
        self.n_features: int = facts["n_features"]
        self.features: list[str] = facts["features"]
        self.shown_features: list[str] = facts["shown_features"] or self.features
        self.colours: dict[str, dict[str, str]] = facts["colours"]
        self.spread_units: str = facts["spread_units"]
        self.review_dir = self.path / REVIEW
        self._contrasts = Additions(self.review_dir / "contrasts" / self.fit_id)
        self._predictions = Additions(self.review_dir / "predictions" / self.data_id)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Project:
        return cls(Path(path))

    @classmethod
    def create(
        cls,
        path: str | os.PathLike[str],
        model: FloDR,
        metadata: Any = None,
        labels: str | Sequence[str] = (),
        *,
        force: bool = False,
        **options: Any,
    ) -> Project:
        """Store a fitted model with its fields, its certificates and the hidden contrast of `labels`.

        `metadata` is a DataFrame, a mapping of columns or a table's path, with a row for each fitted row.
        `options` are `group`, `images`, `image_shape` and `predictions`, as in `read_dataset`.
        `force` replaces the fit of an existing project and keeps its review.
        """
        from flodr_core.data.fitting import store_model

        store_model(Path(path), model, metadata, labels, force, options)
        return cls.open(path)

    @classmethod
    def fit(
        cls,
        path: str | os.PathLike[str],
        data: Any,
        model: FloDR | None = None,
        *,
        force: bool = False,
        **options: Any,
    ) -> Project:
        """What `flodr fit` does: read `data` with the `options` of `read_dataset`, fit `model`, store it."""
        from flodr_core.data.fitting import fit_and_store

        fit_and_store(Path(path), data, model, force, options)
        return cls.open(path)

    def __repr__(self) -> str:
        return f"<Project {self.name!r}: {self.n_rows:,} rows, {self.n_features:,} features>"

    def info(self) -> dict[str, Any]:
        """What `flodr info --json` prints."""
        stored = [
            "created",
            "version",
            "source",
            "n_rows",
            "n_features",
            "n_unplaced",
            "n_dropped",
            "features",
        ]
        stored += ["metadata", "group", "given_layout", "parameters", "spread_units", "notes"]
        return {
            "name": self.name,
            "format": FORMAT,
            "fit_id": self.fit_id,
            "data_id": self.data_id,
            **{key: self._facts[key] for key in stored},
            "image_shape": self.image_shape,
            "labels": self.labels,
            "predictions": list(dict.fromkeys([*self._stored("predictions"), *self._predictions.by_label()])),
            "certificates": self.certificates,
        }

    def verify(self) -> None:
        """Check every file now. Otherwise the largest are checked when first used."""
        self._fit.verify()

    @property
    def writable(self) -> bool:
        return os.access(self.review_dir if self.review_dir.exists() else self.path, os.W_OK)

    @property
    def model(self) -> FloDR:
        """The fitted estimator, on the CPU."""
        with self._model_lock:
            if self._model is None:
                from flodr_core.estimator import FloDR

                self._model = FloDR.from_arrays(
                    self._facts["model"], self._fit.arrays("model."), device="cpu"
                )
            return self._model

    # Rows

    @cached_property
    def embedding(self) -> np.ndarray:
        return self._fit.array("model.embedding")

    @cached_property
    def X(self) -> np.ndarray:
        return self._fit.array("model.X")

    @cached_property
    def source_table(self) -> pd.DataFrame:
        """The user's columns in their own types, indexed by row name, with the rows that the fit dropped."""
        import pandas as pd
        import pyarrow
        import pyarrow.parquet

        rows = pyarrow.parquet.read_table(pyarrow.BufferReader(self._fit.content("rows.parquet")))
        text = dict.fromkeys([pyarrow.string(), pyarrow.large_string()], pd.StringDtype("pyarrow"))
        return rows.to_pandas(types_mapper=text.get)

    @cached_property
    def source_rows(self) -> np.ndarray:
        """Each row's position in the user's file."""
        return self._fit.array("source_rows") if self._fit.has("source_rows") else np.arange(self.n_rows)

    @cached_property
    def row_names(self) -> pd.Index:
        """Text. Rows without names of their own are called by their position in the file, from 0."""
        from flodr_core.data.columns import as_text

        return as_text(self.source_table.index[self.source_rows])

    @cached_property
    def metadata(self) -> pd.DataFrame:
        """Indexed by position. A column is either numbers or a Categorical of text."""
        from flodr_core.data.columns import for_display

        return for_display(self.source_table.iloc[self.source_rows], self._facts["class_columns"])

    @cached_property
    def groups(self) -> np.ndarray | None:
        """Each row's group as a number, if the fit kept groups whole."""
        return self._fit.optional("groups")

    # What is shown: genes where the fit used their principal components, else the features themselves

    @cached_property
    def shown_matrix(self) -> Any:
        """(rows, shown features): an array, or a scipy CSR matrix."""
        if not self._fit.has("shown.indptr"):
            return self._fit.array("shown") if self._fit.has("shown") else self.X
        from scipy.sparse import csr_array

        parts = tuple(self._fit.array(f"shown.{part}") for part in ("data", "indices", "indptr"))
        return csr_array(parts, shape=(self.n_rows, len(self.shown_features)))

    def feature_values(self, column: int) -> np.ndarray:
        """One shown feature for every row."""
        if isinstance(self.shown_matrix, np.ndarray):
            return np.ascontiguousarray(self.shown_matrix[:, column])
        return self.shown_matrix[:, column : column + 1].toarray().ravel()

    @property
    def named_features(self) -> bool:
        """Whether the features are columns that the user named, and not components or pixels."""
        return self._facts["named_features"]

    @property
    def decodes_to_shown(self) -> bool:
        return self._facts["shown_features"] is None or self._fit.has("loadings")

    def to_shown(self, decoded: np.ndarray, columns: Any = None) -> np.ndarray:
        """Decoded rows (..., features) as shown features; unchanged unless `decodes_to_shown`."""
        columns = slice(None) if columns is None else columns
        if not self._fit.has("loadings"):
            return decoded[..., columns]
        loadings, offset = self._fit.array("loadings")[:, columns], self._fit.array("offset")[columns]
        return np.asarray(decoded, np.float32) @ loadings + offset

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        """(H, W) or (H, W, 3) of what `pictures` returns."""
        shape = self._facts["image_shape"] or self._facts["pixel_shape"]
        return tuple(shape) if shape else None

    def pictures(self, rows: Any) -> np.ndarray | None:
        """The uint8 pictures of real rows, if they have any."""
        if self._fit.has("images"):
            return self._fit.array("images")[rows]
        return self._from_pixels(self.shown_matrix[rows]) if self._facts["pixel_shape"] else None

    def as_pictures(self, decoded: np.ndarray) -> np.ndarray | None:
        """Decoded rows (..., features) as uint8 pictures, if the features are pixels."""
        return self._from_pixels(self.to_shown(decoded)) if self._facts["pixel_shape"] else None

    def _from_pixels(self, pixels: Any) -> np.ndarray:
        from flodr_core.data.images import to_bytes

        pixels = pixels if isinstance(pixels, np.ndarray) else pixels.toarray()
        shape = (*pixels.shape[:-1], *self._facts["pixel_shape"])
        return to_bytes(pixels, *self._facts["pixel_range"]).reshape(shape)

    # Fields

    @cached_property
    def spread(self) -> np.ndarray:
        return self._fit.array("spread")

    @cached_property
    def atypicality(self) -> np.ndarray:
        return self._fit.array("atypicality")

    @cached_property
    def atypicality_distance(self) -> np.ndarray:
        return self._fit.array("atypicality_distance")

    @property
    def certificates(self) -> dict[str, Any]:
        contrasts = {label: facts["certificate"] for label, facts in self._contrast_facts().items()}
        return {**self._facts["certificates"], "hidden_contrast": contrasts}

    @property
    def labels(self) -> list[str]:
        """The columns that have a hidden contrast."""
        return list(self._contrast_facts())

    def contrast(self, label: str) -> Contrast:
        from flodr_core.fields.results import Contrast

        find(label, self.labels, "hidden contrast")
        facts, arrays = self._contrasts.by_label().get(label) or self._from_fit("contrasts", label)
        return Contrast(
            field=arrays["field"],
            painted=arrays["painted"],
            certificate=facts["certificate"],
            classes=facts["classes"],
            codes=arrays["codes"],
            probabilities={view: arrays[view] for view in ("map", "input") if view in arrays},
        )

    def add_contrast(self, label: str, contrast: Contrast) -> None:
        """Keep a further label's contrast. A read-only project keeps it only while it is open."""
        self._contrasts.add(pack_contrast(label, contrast), self.writable)

    @property
    def predictions(self) -> dict[str, tuple[list[str], np.ndarray]]:
        """For each label, its classes and the user's probabilities; NaN for a row that has none."""
        found = {label: self._from_fit("predictions", label) for label in self._stored("predictions")}
        found |= self._predictions.by_label()
        return {
            label: (facts["classes"], arrays["probabilities"]) for label, (facts, arrays) in found.items()
        }

    def add_predictions(self, label: str, probabilities: Any, classes: Sequence[Any] | None = None) -> None:
        """Keep a classifier's probabilities for the column `label`; see `read_predictions`."""
        from flodr_core.data.predictions import read_predictions

        if not self.writable:
            raise InputError(f"{self.path} is read-only, so predictions cannot be added to it.")
        names, matrix = read_predictions(probabilities, self.source_table, label, classes)
        self._predictions.add(pack_predictions(label, names, matrix[self.source_rows]), save=True)

    def _contrast_facts(self) -> dict[str, dict[str, Any]]:
        added = {label: addition.facts for label, addition in self._contrasts.by_label().items()}
        return self._stored("contrasts") | added

    def _stored(self, kind: str) -> dict[str, dict[str, Any]]:
        return {facts["label"]: facts for facts in self._facts[kind]}

    def _from_fit(self, kind: str, label: str) -> Addition:
        stored = self._stored(kind)
        return Addition(stored[label], self._fit.arrays(f"{kind}.{list(stored).index(label)}."))
