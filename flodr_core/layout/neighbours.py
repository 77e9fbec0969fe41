"""Nearest neighbours in the input, by matrix products that run on any device."""

import math

import torch
from torch import Tensor

from flodr_core.linalg import spaced, take_rows
from flodr_core.progress import Progress, chunks, silent

CANDIDATES = 6144
"""How many rows each row is compared with. The search of a smaller table is exact."""
_FOLD = 16


def squared_distances(queries: Tensor, rows: Tensor, jaccard: bool = False) -> Tensor:
    """Squared Euclidean distances between all pairs, or the Jaccard distances of 0/1 rows."""
    ones = queries.new_ones
    left = torch.cat([queries, queries.square().sum(1, keepdim=True), ones(len(queries), 1)], 1)
    right = torch.cat([-2 * rows, ones(len(rows), 1), rows.square().sum(1, keepdim=True)], 1)
    squares = left @ right.T
    if jaccard:  # the union is half of (bits that differ + bits set in one + bits set in the other)
        return squares.mul_(2).div_((squares / 2 + left[:, -2:-1] + right[:, -1]).clamp_min_(1))
    return squares


def smallest(values: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The k smallest of each row, ascending, and their columns.

    They lie in the k folds with the smallest minima, and a minimum costs far less than a selection.
    """
    n, width = values.shape
    folds = width // _FOLD
    if folds < 3 * k:
        return values.topk(k, largest=False)
    minima = values[:, : folds * _FOLD].unflatten(1, (_FOLD, folds)).amin(1)
    best = minima.topk(k, largest=False, sorted=False).indices
    columns = (best[:, None, :] + folds * torch.arange(_FOLD, device=values.device)[:, None]).flatten(1)
    rest = torch.arange(folds * _FOLD, width, device=values.device).expand(n, -1)
    columns = torch.cat([columns, rest], 1)
    found, places = values.gather(1, columns).topk(k, largest=False)
    return found, columns.gather(1, places)


def nearest(queries: Tensor, rows: Tensor, k: int, jaccard: bool = False) -> tuple[Tensor, Tensor]:
    """Exact search: squared distances to the k nearest `rows` of each query, and their numbers."""
    distances = queries.new_empty(len(queries), k)
    found = torch.empty(len(queries), k, dtype=torch.long, device=queries.device)
    blocks = rows.split(65_536)
    for part in chunks(len(queries), min(len(rows), CANDIDATES)):
        best = [smallest(squared_distances(queries[part], b, jaccard), min(k, len(b))) for b in blocks]
        if len(best) == 1:
            distances[part], found[part] = best[0]
        else:
            distances[part], places = torch.cat([d for d, _ in best], 1).topk(k, largest=False)
            found[part] = torch.cat([i + 65_536 * b for b, (_, i) in enumerate(best)], 1).gather(1, places)
    return distances.clamp_min_(0), found


def neighbour_graph(
    X: Tensor, k: int, jaccard: bool, progress: Progress = silent
) -> tuple[Tensor, Tensor, Tensor]:
    """Each row's k nearest other rows: squared distances, row numbers, and the row's cell.

    Rows are clustered into cells. A cell's rows are compared with the rows of the cells that most of
    them lie close to. `X` must be in random order.
    """
    n = len(X)
    points = torch.nn.functional.normalize(X) if jaccard else X
    centres = _cluster(points, max(1, min(n // 128, 4 * math.isqrt(n))))
    close = nearest(points, centres, min(8, len(centres)))[1]
    cell = close[:, 0]
    sizes = torch.bincount(cell, minlength=len(centres))
    members = cell.argsort(stable=True).split(sizes.tolist())
    rank_votes = 1 / torch.arange(1, close.shape[1] + 1, device=X.device)

    distances = X.new_empty(n, k)
    found = torch.empty(n, k, dtype=torch.long, device=X.device)
    for number, own in enumerate(members):
        if len(own) == 0:
            continue
        progress(number / len(members))
        votes = X.new_zeros(len(centres)).index_add_(0, close[own].flatten(), rank_votes.repeat(len(own)))
        gaps = (centres - centres[number]).square().sum(1)
        priority = votes + 0.01 * gaps.mean() / (
            gaps + gaps.mean() + 1e-30
        )  # cells without votes: nearest first
        priority[number] = torch.inf
        order = priority.argsort(descending=True)
        enough = int((sizes[order].cumsum(0) < CANDIDATES).sum()) + 1
        candidates = torch.cat([members[c] for c in order[:enough].tolist()])
        rows = take_rows(X, candidates)
        if not jaccard:  # about a local origin, float32 keeps small distances in a far cluster
            rows -= rows[: len(own)].median(0).values
        near, places = nearest(rows[: len(own)], rows, k + 1, jaccard)
        itself = places == torch.arange(len(own), device=X.device)[:, None]
        others = itself.byte().argsort(dim=1, stable=True)[:, :k]
        distances[own], found[own] = near.gather(1, others), candidates[places.gather(1, others)]
    return distances, found, cell


def _cluster(X: Tensor, n_cells: int) -> Tensor:
    sample = spaced(X, 40 * n_cells).contiguous()
    centres = sample[:n_cells].clone()
    for _ in range(4):
        cell = nearest(sample, centres, 1)[1][:, 0]
        counts = torch.bincount(cell, minlength=n_cells)[:, None]
        sums = torch.zeros_like(centres).index_add_(0, cell, sample)
        centres = torch.where(counts > 0, sums / counts, centres)
    return centres
