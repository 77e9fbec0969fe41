"""Fit the conditional flow. Every row is predicted from its neighbours with itself left out."""

import numpy as np
import torch
from scipy.optimize import nnls
from torch import Tensor

from flodr_core.flow.conditional import KERNELS, ConditionalFlow, Parameters, kernels_at, region_size
from flodr_core.flow.direction import Whitening
from flodr_core.flow.neighbourhood import MapIndex, Regions
from flodr_core.flow.radius import fit_knots
from flodr_core.linalg import take_rows, weighted_rows
from flodr_core.progress import Progress, silent, stage

FLOORS = (0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95)
_NARROW = 2


def fit_flow(X: Tensor, index: MapIndex, progress: Progress = silent) -> ConditionalFlow:
    """The flow of distinct rows `X`, in random order, at the positions of `index`."""
    trial = np.arange(min(len(X), 4000))
    neighbours, kernels = kernels_at(index, index.Y[trial], trial)
    errors = torch.stack([X[trial] - weighted_rows(X, neighbours, weights) for weights in kernels])
    mean_mix = _best_mixture(errors.flatten(1).double())
    whitening = Whitening.fit(torch.tensordot(mean_mix.float(), errors, 1))

    distances = torch.empty(len(X), dtype=torch.float64, device=X.device)
    seen = []
    for rows in index.batches(index.Y, 6 * KERNELS[-1] + X.shape[1], stage(progress, 0, 0.8)):
        near, weights = kernels_at(index, index.Y[rows], rows)
        mean = weighted_rows(X, near, torch.tensordot(mean_mix, weights, 1))
        distances[rows] = torch.linalg.vector_norm(X[rows] - mean, dim=1).double()
        seen.append((rows, near.int(), weights.half()))  # small, and cheaper than a second search
    log_distances = distances.clamp_min(1e-6 * distances.median() + 1e-12).log()

    regions = Regions(index, region_size(len(X)))
    members = torch.cat([rows.int() for rows in regions.members()])
    averages = take_rows(log_distances, members).mean(1, keepdim=True)
    excess = log_distances - regions.blend(averages, index.Y)[:, 0]
    # A row has shaped its nearest neighbours' distances, so narrow kernels would look better than they are.
    local = (kernels[_NARROW:] * excess[neighbours]).sum(2)
    # The last choice is to predict no excess at all: where the spread is smooth, the region knows best.
    level_mix = _best_mixture(torch.cat([excess[trial] - local, excess[trial][None]]))[:-1]
    level_mix = torch.nn.functional.pad(level_mix, (_NARROW, 0))
    unexplained = excess.clone()
    for rows, near, weights in seen:
        unexplained[rows] -= (
            torch.tensordot(level_mix.float(), weights.float(), 1) * take_rows(excess, near)
        ).sum(1)
    knots = fit_knots(take_rows(unexplained, members)) + averages

    parameters = Parameters(mean_mix, level_mix, excess, knots, **vars(whitening), floor=excess.new_zeros(()))
    flow = ConditionalFlow(X, index, parameters)
    _choose_floor(flow, trial[: max(32, min(256, 40_000 // X.shape[1]))])
    return flow


def _best_mixture(errors: Tensor) -> Tensor:
    """The non-negative weights, summing to one, under which these predictors' errors are smallest."""
    gram = (errors @ errors.T).cpu().numpy()
    gram = gram / (gram.trace() + 1e-300) + 1e-9 * np.eye(len(gram))
    root = np.linalg.cholesky(gram)
    weights = nnls(root.T, np.linalg.solve(root, np.ones(len(gram))))[0]
    return errors.new_tensor(weights / weights.sum())


def _choose_floor(flow: ConditionalFlow, rows: np.ndarray) -> None:
    def likelihood(floor: float) -> float:
        flow.parameters.floor.fill_(floor)
        return float(flow.at(flow.index.Y[rows], rows).forward(flow.X[rows, None].double())[1].mean())

    # Where the neighbours cannot span the input, the likeliest floor would turn samples to static.
    allowed = FLOORS if flow.X.shape[1] <= 2 * KERNELS[-1] else FLOORS[:4]
    flow.parameters.floor.fill_(max(allowed, key=likelihood))
