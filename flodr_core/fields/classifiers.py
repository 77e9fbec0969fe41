"""Small networks that correct the prior: one per replica of the labels, trained as one batch."""

import numpy as np
import torch
from torch import Tensor

from flodr_core.fields.prior import Prior
from flodr_core.flow.neighbourhood import MapIndex, kernel
from flodr_core.linalg import principal_axes, take_rows, weighted_rows
from flodr_core.progress import Progress, chunks, silent

HIDDEN = 64
MAX_INPUTS = 128
MAX_CHECKS = 80
HEDGE = 0.03
STRONG_DIRECTIONS = 4
RATE = 0.012
DECAY_EPOCHS = 4
"""Weight decay forgets in this many passes over the rows, so it weakens as the rows grow."""


def view_features(X: Tensor, Y: np.ndarray, seed: int) -> dict[str, Tensor]:
    """What each classifier sees. No label is used.

    Both get the position and the mean input around it, so they can learn the same functions of position.
    Only the "input" view gets the row's own difference from that mean.
    """
    X = (X - X.mean(0)).div_(X.std(0).clamp_min(1e-12))
    if X.shape[1] > MAX_INPUTS:
        X = X.clamp_(-6, 6) @ principal_axes(X, MAX_INPUTS)[0].float()
    index = MapIndex(Y, X.device)
    mean = torch.empty_like(X)
    for rows in index.batches(index.Y, 64 + X.shape[1]):
        distances, near = index.query(index.Y[rows], min(25, len(Y) - 1), rows)
        mean[rows] = weighted_rows(X, near[:, :-1], kernel(distances, 24))
    own = _squashed(X - mean)
    mean -= mean.mean(0)
    mean = mean @ principal_axes(mean, min(24, X.shape[1]))[0].float()
    mean /= (mean[:, 0].std() * mean.std(0)).sqrt().clamp_min(1e-12)
    position = torch.from_numpy((Y - np.median(Y, axis=0)) / (index.extent / 4 + 1e-30)).to(X).clamp(-4, 4)
    waves = position @ (1.5 * torch.randn(Y.shape[1], 6, generator=torch.Generator().manual_seed(seed))).to(X)
    shown = [torch.ones_like(X[:, :1]), position, waves.sin(), waves.cos(), mean.asinh()]
    features = torch.cat([*shown, own], 1)
    return {"map": features[:, : -own.shape[1]], "input": features}


def _squashed(values: Tensor) -> Tensor:
    """Columns of unit scale, with heavy tails drawn in so that quiet regions of the map still count."""
    typical = values[:20_000].abs()
    values = values.div_(3 * typical.median(0).values + 0.1 * typical.mean(0) + 1e-12).asinh_()
    return values.div_(values.std(0).clamp_min(1e-12))


def _hedged(network: Tensor, prior: Tensor) -> Tensor:
    """Keep a share of the prior, so that a few confident errors, as on a new group, cannot swamp a mean."""
    return torch.logaddexp(network + np.log(1 - HEDGE), prior + np.log(HEDGE))


def _fade_weak_directions(weights: Tensor) -> None:
    """A label depends on few directions of a wide input. Shrinking the others keeps noise out."""
    if weights.shape[2]:
        squares, axes = torch.linalg.eigh(weights.double() @ weights.double().mT)
        fade = (
            (squares / squares[:, -min(STRONG_DIRECTIONS, weights.shape[2]), None].clamp_min(1e-30))
            .clamp(0, 1)
            .sqrt()
        )
        weights.copy_(((axes * fade[:, None]) @ axes.mT).float() @ weights)


class Networks:
    """Every replica starts alike, sees the same batches and stops by the same rule.

    So the real labels are exchangeable with the shuffled ones. A replica stops when its validation loss
    stalls, which shuffled ones soon do; the rest of the training then costs next to nothing.
    """

    def __init__(self, features: Tensor, n_shown: int, prior: Prior, n_classes: int, seed: int) -> None:
        self._features, self._prior, self._real_prior = features, prior, prior.of(torch.tensor([0]))
        self._n_shown = n_shown
        self._generator = torch.Generator().manual_seed(seed)
        width = features.shape[1]
        start = [
            torch.randn(HIDDEN, width, generator=self._generator) * 0.7 / width**0.5,
            torch.randn(HIDDEN, HIDDEN, generator=self._generator) * 1.4 / HIDDEN**0.5,
            torch.zeros(HIDDEN, 1),
            torch.zeros(n_classes + 1, HIDDEN),
        ]
        self._best = [w.to(features.device).repeat(prior.labels.shape[1], 1, 1) for w in start]
        self._row_cost = 2 * max(HIDDEN, n_classes)

    def _predict(self, weights: list[Tensor], rows: Tensor, prior: Prior) -> tuple[Tensor, Tensor]:
        """Log probabilities from the network and from the prior, each (replicas, classes, rows)."""
        first, second, bias, last = weights
        hidden = first.flatten(0, 1) @ take_rows(self._features, rows).T
        plain, gate = hidden.view(len(first), 2, HIDDEN // 2, -1).unbind(1)
        hidden = torch.cat(
            [torch.nn.functional.silu(plain), plain * gate / 2], 1
        )  # products learn interactions
        hidden = torch.nn.functional.silu(torch.baddbmm(bias, second, hidden))
        trust, correction = (last @ hidden).split([1, last.shape[1] - 1], 1)
        shown = prior.log_probabilities(rows)
        return torch.addcmul(correction, shown, 1 + trust).log_softmax(1), shown

    def _of_truth(self, weights: list[Tensor], rows: Tensor, prior: Prior) -> Tensor:
        truth = take_rows(prior.labels, rows).T[:, None].long()
        return _hedged(*(log_p.gather(1, truth)[:, 0] for log_p in self._predict(weights, rows, prior)))

    def _in_chunks(self, weights: list[Tensor], rows: Tensor, prior: Prior) -> Tensor:
        parts = chunks(len(rows), len(weights[0]) * self._row_cost)
        return torch.cat([self._of_truth(weights, rows[part], prior) for part in parts], 1)

    def log_likelihood(self, rows: Tensor) -> Tensor:
        """Of each replica's own label, with shape (replicas, rows)."""
        return self._in_chunks(self._best, rows, self._prior)

    def log_probabilities(self, rows: Tensor) -> Tensor:
        """Of every class under the real labels' network, with shape (rows, classes)."""
        return _hedged(*self._predict([w[:1] for w in self._best], rows, self._real_prior))[0].T

    @torch.enable_grad()
    def fit(self, training: Tensor, validation: Tensor, progress: Progress = silent) -> "Networks":
        batch = int(np.clip(len(training) // 16, 32, 256))
        interval = int(np.clip(len(training) // (2 * batch), 10, 40))
        decay = min(0.02, batch / (DECAY_EPOCHS * len(training)))
        active, prior = torch.arange(len(self._best[0]), device=training.device), self._prior
        weights, averaged = ([w.clone() for w in self._best] for _ in range(2))
        velocity, power = ([torch.zeros_like(w) for w in weights] for _ in range(2))
        best_score = self._in_chunks(averaged, validation, prior).mean(1)
        best_check = torch.zeros_like(active)
        for check in range(1, MAX_CHECKS + 1):
            progress(check / (check + 4))
            draws = torch.randint(len(training), (interval, batch), generator=self._generator)
            for step, rows in enumerate(training[draws.to(training.device)], (check - 1) * interval + 1):
                live = [w.detach().requires_grad_() for w in weights]
                gradients = torch.autograd.grad(self._of_truth(live, rows, prior).sum() / batch, live)
                rate = RATE * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
                for w, g, v, p, a in zip(weights, gradients, velocity, power, averaged, strict=True):  # AdamW
                    v.lerp_(g, 0.1)
                    p.mul_(0.99).addcmul_(g, g, value=0.01)
                    a.lerp_(w.mul_(1 - decay).addcdiv_(v, p.sqrt().add_(1e-8), value=rate), 4 / (step + 12))
            _fade_weak_directions(weights[0][..., self._n_shown :])
            score = self._in_chunks(averaged, validation, prior).mean(1)
            better = score > best_score[active]
            best_check[active[score > best_score[active] + 1e-3]] = check
            best_score[active[better]] = score[better]
            for kept, a in zip(self._best, averaged, strict=True):
                kept[active[better]] = a[better]
            going = check < 2 * best_check[active] + 4
            if not going.any():
                break
            if going.all():
                continue
            active, prior = active[going], prior.of(going)
            weights, averaged, velocity, power = (
                [w[going] for w in s] for s in (weights, averaged, velocity, power)
            )
        return self
