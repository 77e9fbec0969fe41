"""Seeded data whose truth is known."""

import numpy as np


def islands(n, d=8, seed=0):
    """Five clusters of different widths, and each row's cluster."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(5, size=n)
    X = 6 * rng.normal(size=(5, d))[labels] + np.geomspace(0.5, 2, 5)[labels, None] * rng.normal(size=(n, d))
    return X.astype(np.float32), labels
