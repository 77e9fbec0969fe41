"""Decoding, placement, scores and atypicality on real data.

python -m benchmarks.quality sports_285k.npz
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import kstest, mode
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

from benchmarks.measure import report
from benchmarks.standard import fashion, fashion_pixels, sports
from flodr_core import FloDR
from tests.generators import planted


def decoding(name: str, model: FloDR, new: np.ndarray) -> None:
    X, Y = model.X_, model.transform(new)
    guesses = model.inverse_transform(Y), X[model.map_neighbours(Y, 15)].mean(1)
    errors = [float(((guess - new) ** 2).sum(1).mean() / X.var(0).sum()) for guess in guesses]
    report(name, "squared error over variance: the decoded mean, 15 map neighbours", *errors)
    back = model.inverse_latent(model.transform_latent(new[:1000]))
    report(name, "inverse error over range", f"{abs(back - new[:1000]).max() / np.ptp(X):.0e}")

    at = model.embedding_[:2000]
    samples, index = model.sample(at, 1, random_state=0)[:, 0], NearestNeighbors(n_neighbors=1).fit(X)
    ours, real = (np.median(index.kneighbors(rows)[0]) for rows in (samples, new[:2000]))
    report(name, "samples' distance to a training row over new rows'", float(ours / real))
    drift = np.linalg.norm(model.transform(samples) - at, axis=1) / np.ptp(model.embedding_, axis=0).max()
    report(
        name, "drift in % of the map's width: median, 90th percentile", *100 * np.quantile(drift, [0.5, 0.9])
    )


def placement(model: FloDR, new: np.ndarray, labels: np.ndarray) -> None:
    truth = NearestNeighbors(n_neighbors=15).fit(model.X_).kneighbors(new, return_distance=False)
    for transform in (model.transform, model.transform_opt):
        near = model.map_neighbours(transform(new), 15)
        agreement = (mode(labels[near], axis=1).mode == labels[-len(new) :]).mean()
        report(
            transform.__name__,
            "class agreement, recall@15",
            agreement,
            (near[..., None] == truth[:, None]).any(2).mean(),
        )


def scores(model: FloDR, new: np.ndarray) -> None:
    """`score_samples` against the flow's own density, applied row by row at every position."""
    fit = model._fitted
    x, base = fit.tensor(fit.scaling.apply(new)), fit.flow.base
    total = np.full(len(new), -np.inf)
    for rows, local in fit.flow.visit(fit.index.Y, vectors=len(new)):
        r, log_det = local.forward(x.expand(len(rows), -1, -1))
        given_y = base.log_density(base.score(r.norm(dim=2).log())) + log_det
        total = np.logaddexp(total, given_y.logsumexp(0).cpu().numpy())
    integral = total - np.log(len(fit.index)) - np.log(fit.scaling.scale).sum()
    found = model.score_samples(new)
    report(
        "score_samples: mean, largest gap to the integral", found.mean(), f"{abs(found - integral).max():.0e}"
    )


def atypicality(name: str, X: np.ndarray) -> None:
    model = FloDR(verbose=False).fit(X)
    spread, atypical = model.spread_calibration(), model.atypicality_calibration()
    Y, moved = planted(X, model.embedding_)
    auc = roc_auc_score(moved, FloDR(verbose=False).fit(X, layout=Y).atypicality())
    training = kstest(model.atypicality(), "uniform").statistic
    report(name, "KS: training, held out", float(training), atypical["ks"], "planted AUC", float(auc))
    report(name, "certified", spread["certifies"], atypical["certifies"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sports", type=Path)
    path = parser.parse_args().sports
    pixels = fashion_pixels(24_000)[0]
    decoding("22,000 images", FloDR(verbose=False).fit(pixels[:22_000]), pixels[22_000:])
    X, labels = fashion(70_000)
    model = FloDR(verbose=False).fit(X[:60_000])
    decoding("Fashion-60k", model, X[60_000:])
    placement(model, X[60_000:], labels)
    scores(model, X[60_000:60_200])
    for name, rows in (
        ("Fashion-10k", fashion(10_000)[0]),
        ("Fashion-70k", X),
        ("Sports-250k", sports(path)[0]),
    ):
        atypicality(name, rows)


if __name__ == "__main__":
    main()
