"""A project's positions, fields and columns as a table that lines up with the user's file."""

import io
import json
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from scipy import sparse

from flodr_core.data import columns
from flodr_core.data.project import Project
from flodr_core.data.wording import verdict
from flodr_core.data.writing import check_file_target, replacing
from flodr_core.errors import InputError

FORMATS = ("csv", "parquet", "h5ad")
POSITIONS = ["flodr0", "flodr1"]
FORMULA = r"^\s*[=+\-@]\s*\S|^[\t\r]"  # a lone + or - is only a sign
PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def export(
    project: Project,
    path: str | Path,
    *,
    force: bool = False,
    features: bool | None = None,
    extra: Mapping[str, Any] | None = None,
) -> None:
    """Write every row of the user's file, in the format that the suffix of `path` names."""
    path = Path(path)
    format = path.suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise InputError(f"Cannot tell a format from {path}. End its name in .parquet, .csv or .h5ad.")
    source = project.info()["source"]
    if path.is_file() and (path.name, path.stat().st_size) == (source.get("name"), source.get("size")):
        raise InputError(f"{path} is the data that was fitted, so it is never replaced. Choose another name.")
    check_file_target(path, force)
    if project.path / "fits" in path.resolve().parents:
        raise InputError(f"{path} lies among the project's own files. Choose another folder.")
    if format != "h5ad":
        write_table(table(project, extra=extra, features=features), path, format)
        return
    with replacing(path) as temporary:
        _write_h5ad(project, table(project, extra=extra, features=False), features is not False, temporary)


def table(
    project: Project,
    rows: np.ndarray | None = None,
    extra: Mapping[str, Any] | None = None,
    features: bool | None = None,
) -> pd.DataFrame:
    """Row names, positions, each field beside its verdict, the user's columns, and `extra` columns.

    Without `rows` it has every row of the user's file, also those that the fit dropped.
    Features are included if the user named them, unless `features` says otherwise.
    """
    chosen = slice(None) if rows is None else rows
    places = project.source_rows[chosen]
    source = project.source_table if rows is None else project.source_table.iloc[places]

    def lined_up(frame: pd.DataFrame) -> pd.DataFrame:
        if len(frame) < len(source):
            flags = dict.fromkeys(frame.select_dtypes(bool), "boolean")  # a type that can be missing
            frame = frame.astype(flags) if flags else frame
            return frame.set_axis(places).reindex(range(len(source)))
        return frame

    ours = lined_up(pd.DataFrame(project.embedding[chosen], columns=POSITIONS))
    certificates = _by_column(project)
    fields = [
        project.spread,
        project.atypicality,
        *(project.contrast(label).field for label in project.labels),
    ]
    for (name, certificate), values in zip(certificates.items(), fields, strict=False):
        ours[name] = lined_up(pd.DataFrame({name: values[chosen]}))[name]
        marker = columns.distinct([f"{name}_certificate"], certificates)[0]
        ours[marker] = pd.Categorical.from_codes(np.zeros(len(ours), np.int8), [verdict(certificate)])

    theirs = [source.reset_index(drop=True)]
    if project.named_features if features is None else features:
        theirs.append(lined_up(pd.DataFrame(project.X[chosen], columns=project.features)))
    if extra:
        theirs.append(
            lined_up(pd.DataFrame({name: np.asarray(values)[chosen] for name, values in extra.items()}))
        )
    user = pd.concat(theirs, axis=1)
    user.columns = pd.Index(columns.distinct(user.columns, ours.columns))
    frame = pd.concat([ours, user], axis=1)
    name = source.index.name
    if name in source.columns and columns.as_text(pd.Index(source[name])).equals(
        columns.as_text(source.index)
    ):
        frame.insert(0, renamed := user.columns[source.columns.get_loc(name)], frame.pop(renamed))
    else:
        frame.insert(0, columns.distinct([name or "row"], frame.columns)[0], source.index.array)
    frame.attrs["flodr"] = {
        "fit_id": project.fit_id,
        "spread_units": project.spread_units,
        "certificates": certificates,
    }
    return frame


def write_table(frame: pd.DataFrame, target: str | Path | IO[bytes], format: str) -> None:
    """Write "csv" or "parquet", without the index. A path is replaced whole or not at all."""
    if isinstance(target, str | Path):
        with replacing(Path(target)) as temporary, temporary.open("wb") as stream:
            write_table(frame, stream, format)
    elif format == "parquet":
        frame.to_parquet(target, index=False)
    elif format == "csv":
        cells = [_inert(pa.array(column, from_pandas=True)) for _, column in frame.items()]
        names = _inert(pa.array([str(name) for name in frame.columns], pa.string())).to_pylist()
        pyarrow.csv.write_csv(pa.table(cells, names=names), target)
    else:
        raise InputError(f"A table is written as csv or parquet, not as {format!r}.")


def _inert(cells: pa.Array) -> pa.Array:
    """An apostrophe before text that a spreadsheet would run as a formula."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return cells
    runs = pc.and_not(pc.match_substring_regex(cells, FORMULA), pc.match_substring_regex(cells, PLAIN_NUMBER))
    return pc.if_else(runs, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def _by_column(project: Project) -> dict[str, dict[str, Any]]:
    certificates = project.certificates
    contrasts = certificates.pop("hidden_contrast")
    return certificates | {f"hidden_{label}": certificate for label, certificate in contrasts.items()}


def _write_h5ad(project: Project, frame: pd.DataFrame, with_features: bool, path: Path) -> None:
    import anndata
    import h5py

    index = pd.Index(columns.as_text(project.source_table.index).to_numpy(object))
    obs = frame.iloc[:, 1:].drop(columns=POSITIONS).set_axis(index)
    keys = _hdf5_keys(list(obs.columns))
    obs = pd.DataFrame({keys[name]: _for_anndata(column) for name, column in obs.items()}, index=index)
    if frame.columns[0] != "row":
        obs.index.name = columns.distinct([frame.columns[0].replace("/", "∕")], obs.columns)[0]
    facts = frame.attrs["flodr"]
    certificates = {
        keys[name].replace("/", "∕"): {
            "verdict": verdict(certificate),
            **{key: value for key, value in certificate.items() if isinstance(value, str | int | float)},
            "json": json.dumps(certificate),
        }
        for name, certificate in facts["certificates"].items()
    }
    uns: dict[str, Any] = {"flodr": facts | {"certificates": certificates}}
    for name, colours in project.colours.items():
        if name in obs and "/" not in name and obs[name].dtype == "category":
            uns[f"{name}_colors"] = [
                colours.get(category, "#808080") for category in obs[name].cat.categories
            ]
    with warnings.catch_warnings(), anndata.settings.override(disallow_forward_slash_in_h5ad=False):
        warnings.simplefilter("ignore")  # repeated names and slashes are the user's own
        data = anndata.AnnData(
            _all_rows(project, project.shown_matrix) if with_features else None,
            obs,
            pd.DataFrame(index=pd.Index(project.shown_features, dtype=object)) if with_features else None,
            uns,
            obsm={"X_flodr": frame[POSITIONS].to_numpy(na_value=np.nan)},
        )
        # In memory first: HDF5 does not recover from a full disk.
        with h5py.File(content := io.BytesIO(), "w") as file:
            anndata.io.write_elem(file, "/", data)
            for absent in ["raw"] if with_features else ["raw", "X"]:
                file.pop(absent, None)  # written as a null, which anndata before 0.12 cannot read
    path.write_bytes(content.getbuffer())


def _hdf5_keys(names: list[str]) -> dict[str, str]:
    """HDF5 reads a/b as b inside a. Where that would clash, a look-alike slash takes its place."""

    def usable(name: str) -> str:
        parents = {name[: slash.start()] for slash in re.finditer("/", name)}
        clashes = parents & {*names, "_index"} or {"", "."} & set(name.split("/"))
        return (name.replace("/", "∕").strip(".") or "unnamed") if clashes else name

    return dict(zip(names, columns.distinct(map(usable, names), ["_index"]), strict=True))


def _for_anndata(column: pd.Series) -> Any:
    if not columns.is_number(column):
        return columns.as_classes(column).set_ordered(getattr(column.dtype, "ordered", False))
    return (
        columns.as_floats(column)
        if column.dtype.kind == "f" and not isinstance(column.dtype, np.dtype)
        else column.array
    )


def _all_rows(project: Project, matrix: Any) -> Any:
    """With an empty row wherever the fit dropped one."""
    places, n_rows = project.source_rows, len(project.source_table)
    if sparse.issparse(matrix):
        lengths = np.zeros(n_rows + 1, matrix.indptr.dtype)
        lengths[places + 1] = np.diff(matrix.indptr)
        return sparse.csr_matrix((matrix.data, matrix.indices, lengths.cumsum()), (n_rows, matrix.shape[1]))
    if len(places) == n_rows:
        return matrix
    whole = np.full((n_rows, matrix.shape[1]), np.nan, np.float32)
    whole[places] = matrix
    return whole
