"""The force that puts long distances on the map in the order that they have in the input."""

import torch
from torch import Tensor

from flodr_core.layout.neighbours import squared_distances
from flodr_core.linalg import spaced, take_rows
from flodr_core.progress import chunks

LANDMARKS = 256
PER_STEP = 32
_HIGHEST_RANK = 0.83
"""A row that is far from everything is pushed to the edge of the map, and no further."""


class Ordinal:
    """Pushes each row from the landmarks that are too near on the map, and pulls it to the others.

    A hinge on the order of two pairs' log distances, averaged over all second pairs, moves the first
    pair by its rank in the input minus its rank on the map. Both ranks are taken as the sigmoid of a
    standardised distance. All rows share the landmarks, so sampling noise moves neighbours together.
    """

    def __init__(self, X: Tensor, order: Tensor, jaccard: bool) -> None:
        """`X` is in random order; positions will come in the given `order`."""
        landmarks = torch.arange(LANDMARKS, device=X.device) % len(X)
        self._landmarks, self._turn, rows = order.argsort()[landmarks], 0, X[landmarks]
        middle, slope = _sigmoid(squared_distances(rows, X[:1000], jaccard))
        self._wanted = torch.empty(LANDMARKS, len(X), dtype=torch.uint8, device=X.device)
        for part in chunks(len(X), LANDMARKS + X.shape[1]):
            ranks = _ranks(squared_distances(rows, take_rows(X, order[part]), jaccard), middle, slope)
            self._wanted[:, part] = ranks.clamp_max_(_HIGHEST_RANK).mul_(255).round_()

    def __call__(self, Y: Tensor) -> Tensor:
        """The force on positions of shape (dimensions, n), from the next few landmarks."""
        some = self._next()
        return _force(self._wanted[some], Y, Y[:, self._landmarks[some]])

    def _next(self) -> slice:
        self._turn = (self._turn + PER_STEP) % LANDMARKS
        return slice(self._turn, self._turn + PER_STEP)

    def bend(self, Y: Tensor, amount: float) -> Tensor:
        """Follow the force by a smooth deformation of the whole map, which leaves neighbours as they are."""
        sample = spaced(torch.arange(Y.shape[1], device=Y.device), 5000)
        knots, size = Y[:, self._landmarks], Y.std(1).mean()

        def weights(Y: Tensor) -> Tensor:
            return (squared_distances(knots.T, Y.T) / (-2 * (0.3 * size) ** 2)).softmax(0).clamp_min_(1e-12)

        on_sample, on_knots, shift = weights(Y[:, sample]), weights(knots), torch.zeros_like(knots)
        for _ in range(24):
            some = self._next()
            force = _force(
                self._wanted[some, sample],
                Y[:, sample] + shift @ on_sample,
                (knots + shift @ on_knots)[:, some],
            )
            shift += amount * size**2 * (force @ on_sample.T) / on_sample.sum(1)
        return torch.cat(
            [Y[:, part] + shift @ weights(Y[:, part]) for part in chunks(Y.shape[1], LANDMARKS)], 1
        )


def _force(wanted: Tensor, Y: Tensor, landmarks: Tensor) -> Tensor:
    middle, slope = _sigmoid(squared_distances(landmarks.T, spaced(Y.T, 300)))
    softening = (0.4 * middle) ** 2 + 100  # short distances are the neighbour graph's business
    force = torch.empty_like(Y)
    for part in chunks(Y.shape[1], 8 * PER_STEP):
        squares = squared_distances(landmarks.T, Y[:, part].T.contiguous())
        pull = (
            _ranks(squares, middle, slope).sub_(wanted[:, part], alpha=1 / 255).div_(squares.add_(softening))
        )
        force[:, part] = landmarks @ pull - Y[:, part] * pull.sum(0)
    return force / PER_STEP


def _sigmoid(squares: Tensor) -> tuple[float, float]:
    """The middle and slope of the sigmoid through the quartiles of these distances."""
    lower, middle, upper = (
        squares.quantile(squares.new_tensor([0.25, 0.5, 0.75])).clamp_min(0).sqrt().tolist()
    )
    return middle, 2.2 / (upper - lower + 1e-4 * upper + 1e-20)


def _ranks(squares: Tensor, middle: float, slope: float) -> Tensor:
    return squares.clamp_min(0).sqrt_().sub_(middle).mul_(slope).sigmoid_()
