"""Conditional spread: how different the inputs at one position are."""

import numpy as np
import torch

from flodr_core.fields.certificate import SHAPE, Tolerances, certify, regression, shortfall
from flodr_core.fields.grid import CellPairs, Grid
from flodr_core.fields.results import Certificate
from flodr_core.flow.conditional import ConditionalFlow
from flodr_core.progress import Progress, silent

MIN_CELL_ROWS = 12
LEVEL: Tolerances = {"ratio": (0.5, 2.0)}
MIN_VARIATION = 3.0


def spread(
    flow: ConditionalFlow,
    Y: np.ndarray,
    n_samples: int | None,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> np.ndarray:
    """The root of the total variance at each position: of `n_samples` draws, or exact for None.

    Only a draw's distance from the mean enters, so its direction is never made. One draw comes from
    each of `n_samples` equally likely slices, which lowers the noise and adds no bias.
    """
    variance = np.empty(len(Y))
    for rows, local in flow.visit(Y, vectors=0, progress=progress):
        if n_samples is None:
            variance[rows] = local.radius.mean_square().cpu().numpy()
        else:
            shares = (np.arange(n_samples) + rng.uniform(1e-9, 1 - 1e-9, (len(rows), n_samples))) / n_samples
            scores = torch.special.ndtri(torch.from_numpy(shares).to(flow.X.device))
            variance[rows] = (2 * local.radius.log_distance(scores)).exp().mean(1).cpu().numpy()
    return np.sqrt(variance)


def certify_spread(grid: Grid, Y: np.ndarray, predicted: np.ndarray, distances: np.ndarray) -> Certificate:
    """Compare the `predicted` spread with held-out rows' `distances` from the predicted mean."""
    pairs = CellPairs(grid, Y, predicted**2, distances**2, MIN_CELL_ROWS)
    log_predicted, log_measured = (np.log(v.clip(min=1e-300)) for v in (pairs.predicted, pairs.measured))
    # The extreme cells are the noisiest ones, and would show a range where there is none.
    variation = float(np.exp(np.ptp(np.quantile(log_measured, [0.05, 0.95])))) if len(pairs) else None
    has_shape = variation is not None and variation >= MIN_VARIATION

    def figures(cells: np.ndarray) -> dict[str, np.ndarray]:
        x, y = log_predicted[cells], log_measured[cells]
        return {"ratio": np.exp(np.median(x - y, axis=1)), **regression(x, y)}

    tolerances, certifies = (LEVEL | SHAPE, "shape-and-magnitude") if has_shape else (LEVEL, "magnitude-only")
    found = (
        dict.fromkeys(LEVEL | SHAPE)
        | certify(pairs, figures, tolerances, certifies)
        | {"variation": variation}
    )
    if found["passed"] is False:
        found["reason"] = f"The spread did not predict held-out rows: {shortfall(found)}."
    elif found["passed"] and has_shape:
        found["reason"] = (
            f"The spread predicted the size and the pattern of held-out variance in {len(pairs)} cells."
        )
    elif found["passed"]:
        found["reason"] = (
            "The spread has the right size on held-out rows, but varies too little to test its pattern."
        )
    return found
