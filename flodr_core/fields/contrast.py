"""Hidden contrast: what the input knows about a label that the map does not, in nats."""

import numpy as np
import torch
from torch import Tensor

from flodr_core.fields.certificate import independence_note
from flodr_core.fields.classifiers import Networks, view_features
from flodr_core.fields.contrast_certificate import Gaps, cannot_run, certify_contrast, check_level
from flodr_core.fields.grid import Grid, split
from flodr_core.fields.labels import MAX_CLASSES
from flodr_core.fields.prior import Prior
from flodr_core.fields.results import Contrast
from flodr_core.flow.neighbourhood import MapIndex, Regions
from flodr_core.progress import Progress, chunks, silent, stage

FIELD_NEIGHBOURS = 10
MIN_ROWS = 48
MIN_GROUPS = 6
FOLDS, FOLDS_OF_GROUPS = 8, 3
"""One fold decides when training stops. A few groups would be a poor judge, so they get a larger share."""
NULL_ROWS = 16_000
"""Shuffled replicas are scored on at most this many rows of a part, and the real labels beside them."""


def hidden_contrast(
    X: Tensor,
    Y: np.ndarray,
    codes: np.ndarray,
    classes: list[str],
    groups: np.ndarray | None,
    *,
    at: np.ndarray,
    n_perm: int,
    alpha: float,
    seed: int,
    progress: Progress = silent,
) -> Contrast:
    """For distinct rows in random order. The fields are read at the positions `at`."""
    check_level(n_perm, alpha)
    labelled = np.flatnonzero(codes >= 0)
    units = np.arange(len(Y)) if groups is None else groups
    per_group = groups is not None and _constant_within(codes[labelled], groups[labelled])
    if reason := _obstacle(
        codes[labelled], len(classes), None if groups is None else groups[labelled], per_group
    ):
        return Contrast(
            np.full(len(at), np.nan), np.full(len(at), np.nan), cannot_run(reason), classes, codes, {}
        )

    rng, grid = np.random.default_rng([seed, 2]), Grid(Y)
    cells, part = grid.cells(Y), np.full(len(Y), -1)
    part[labelled] = split(units[labelled], 3, rng)
    first, second, third = (np.flatnonzero(part == p) for p in range(3))
    replicas = np.zeros((n_perm + 1, len(Y)), np.uint8)
    strata = None if per_group else cells[labelled] * 3 + part[labelled]
    replicas[:, labelled] = _shuffled(codes[labelled], strata, units[labelled], n_perm, rng)
    labels = torch.from_numpy(replicas.T.copy()).to(X.device)
    features = view_features(X, Y, seed)

    def on_device(rows: np.ndarray) -> Tensor:
        return torch.from_numpy(rows).to(X.device)

    def train(rows: np.ndarray, labels: Tensor, progress: Progress) -> dict[str, Networks]:
        fold = np.full(len(Y), -1)
        fold[rows] = split(units[rows], FOLDS if groups is None else FOLDS_OF_GROUPS, rng)
        prior = Prior(Y, cells, fold, labels, len(classes))
        training, validation = on_device(rows[fold[rows] > 0]), on_device(rows[fold[rows] == 0][:3000])
        return {
            view: Networks(seen, features["map"].shape[1], prior, len(classes), seed).fit(
                training, validation, stage(progress, i / 2, (i + 1) / 2)
            )
            for i, (view, seen) in enumerate(features.items())
        }

    trained = train(first, labels, stage(progress, 0.05, 0.65))
    scored = second[:NULL_ROWS], third[:NULL_ROWS]
    second_null, third_null = (
        (trained["input"].log_likelihood(on_device(rows)) - trained["map"].log_likelihood(on_device(rows)))
        .cpu()
        .numpy()
        for rows in scored
    )
    progress(0.8)
    # The first part gets its held-out predictions from the second. They play no part in the test.
    swapped = train(second, labels[:, :1].contiguous(), stage(progress, 0.8, 0.95))
    probabilities = {view: np.empty((len(Y), len(classes)), np.float16) for view in features}
    gap = np.zeros(len(Y))
    for networks, rows in ((trained, np.flatnonzero(part != 0)), (swapped, first)):
        for batch in (rows[piece] for piece in chunks(len(rows), 256 + len(classes))):
            for view, sign in (("input", 1), ("map", -1)):
                log_p = networks[view].log_probabilities(on_device(batch)).cpu().numpy()
                probabilities[view][batch] = np.exp(log_p)
                gap[batch] += sign * log_p[np.arange(len(batch)), codes[batch]]

    # Labels are shuffled within cells, so the null's mean is taken per cell, drawn to its overall mean.
    null, null_cells = second_null[1:].mean(0), cells[scored[0]]
    offset = (np.bincount(null_cells, null, grid.size) + 16 * null.mean()) / (
        np.bincount(null_cells, minlength=grid.size) + 16
    )
    net = gap - offset[cells]
    index, values = MapIndex(Y[second], X.device), on_device(net[second])
    held = np.concatenate([second, third])
    gaps = Gaps(
        Y[third], _local_mean(index, values, Y[third]), net[third], third_null.mean(1), gap[held], units[held]
    )
    certificate = certify_contrast(grid, gaps, alpha)
    certificate["notes"] = [independence_note(groups)]
    if per_group:
        certificate["notes"].append("The label is constant within groups, so whole groups were shuffled.")
    painted = _painted(MapIndex(Y[labelled], X.device), on_device(net[labelled]), at)
    return Contrast(_local_mean(index, values, at), painted, certificate, classes, codes, probabilities)


def _constant_within(codes: np.ndarray, groups: np.ndarray) -> bool:
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return bool((codes == codes[first][group]).all())


def _obstacle(codes: np.ndarray, n_classes: int, groups: np.ndarray | None, per_group: bool) -> str | None:
    if len(codes) == 0:
        return "The label has no values."
    if len(np.unique(codes)) < 2:
        return "The label has one class only, so there is nothing to predict."
    if n_classes > MAX_CLASSES:
        return f"The label has {n_classes:,} classes, and the limit is {MAX_CLASSES}."
    if len(codes) < MIN_ROWS:
        return f"Too few rows: {len(codes)} distinct rows have a label, and the test needs {MIN_ROWS}."
    if groups is not None:
        first = np.unique(groups, return_index=True)[1]
        if len(first) < MIN_GROUPS:
            return f"Too few groups: three parts need {MIN_GROUPS}, and {len(first)} have a label."
        if per_group and (np.bincount(codes[first]) > 1).sum() < 2:
            return "The label names the groups, so a held-out group's class is never seen in training."
    return None


def _shuffled(
    codes: np.ndarray, strata: np.ndarray | None, groups: np.ndarray, n_perm: int, rng: np.random.Generator
) -> np.ndarray:
    """The real labels, then `n_perm` shuffles: within `strata`, or without them among whole groups."""
    if strata is None:
        _, first, group = np.unique(groups, return_index=True, return_inverse=True)
        return _shuffled(codes[first], np.zeros(len(first), int), first, n_perm, rng)[:, group]
    replicas = np.tile(codes.astype(np.uint8), (n_perm + 1, 1))
    for rows in np.split(strata.argsort(kind="stable"), np.bincount(strata).cumsum()[:-1]):
        replicas[1:, rows] = rng.permuted(replicas[1:, rows], axis=1)
    return replicas


def _local_mean(index: MapIndex, values: Tensor, Y: np.ndarray) -> np.ndarray:
    means = np.empty(len(Y))
    for rows in index.batches(Y, FIELD_NEIGHBOURS):
        means[rows] = values[index.query(Y[rows], min(FIELD_NEIGHBOURS, len(index)))[1]].mean(1).cpu().numpy()
    return means


def _painted(index: MapIndex, gaps: Tensor, Y: np.ndarray) -> np.ndarray:
    """Average over enough rows for a standard error of 0.025 nats, or 5% of a large contrast."""
    error = max(0.025, 0.05 * float(gaps.mean()))
    size = max(30, min(int((float(gaps.std()) / error) ** 2), len(index) // 20))
    return Regions(index, size).smooth(gaps, Y).cpu().numpy()
