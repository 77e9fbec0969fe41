"""Seeded data whose truth is known. The benchmarks run the same generators at full size."""

import numpy as np
from scipy.special import softmax

SHAPES = ("square", "islands", "uneven", "rings", "heavy tails")


def islands(n, d=8, seed=0):
    """Five clusters of different widths, and each row's cluster."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(5, size=n)
    X = 6 * rng.normal(size=(5, d))[labels] + np.geomspace(0.5, 2, 5)[labels, None] * rng.normal(size=(n, d))
    return X.astype(np.float32), labels


def positions(shape, n, rng):
    """A map that lies mostly within -1 to 1."""
    if shape == "square":
        return rng.uniform(-1, 1, (n, 2))
    if shape == "islands":
        angles = np.arange(7) * 2 * np.pi / 7 + 0.2
        centres = 0.75 * np.c_[np.cos(angles), np.sin(angles)]
        return centres[rng.integers(7, size=n)] + 0.08 * rng.normal(size=(n, 2))
    if shape == "uneven":
        return np.c_[rng.uniform(-1, 1, n), 2 * rng.random(n) ** 2.5 - 1]
    if shape == "rings":
        angles, radii = rng.uniform(0, 2 * np.pi, n), rng.choice([0.45, 0.95], n) + 0.03 * rng.normal(size=n)
        return radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    return 0.35 * rng.standard_t(3, (n, 2))


def sheet(Y, width, rng):
    """A smooth function from positions to inputs: the part of the input that the map shows."""
    return 3 * np.sin(np.tanh(Y / 2) * 2 @ rng.normal(size=(2, width)) + rng.uniform(0, 6, width))


def known_spread(shape, n, seed=0, fold=10.0, width=8):
    """Inputs, positions and the true spread, which varies `fold` times over the map."""
    rng = np.random.default_rng(seed)
    Y = positions(shape, n, rng)
    spread = 0.5 * fold ** ((1 + np.sin(1.6 * Y[:, 0].clip(-1, 1))) / 2)
    noise = rng.normal(size=(n, width)) / np.sqrt(width)
    if shape == "heavy tails":
        noise *= np.sqrt(
            3 / rng.chisquare(5, (n, 1))
        )  # Student's t with 5 degrees of freedom, of unit variance
    return sheet(Y, width, rng) + spread[:, None] * noise, Y, spread


def planted(X, Y, share=0.01, seed=0):
    """`Y` with some rows moved next to a far row, and which rows they are."""
    rng = np.random.default_rng(seed)
    moved, Y = rng.random(len(Y)) < share, Y.copy()
    hosts = rng.integers(len(Y), size=(moved.sum(), 3))
    hosts = hosts[np.arange(len(hosts)), np.linalg.norm(Y[hosts] - Y[moved, None], axis=2).argmax(1)]
    Y[moved] = Y[hosts] + 1e-3 * Y.std() * rng.normal(size=(len(hosts), Y.shape[1]))
    return Y, moved


EFFECTS = ("linear", "turning", "product")


def known_contrast(
    shape, n, seed=0, *, nats=0.2, classes=2, effect="linear", where="smooth", width=10, rare=False
):
    """Inputs, positions, labels, and the true hidden contrast at each row, whose mean is `nats`.

    The label depends on the position and on two hidden factors that are spread over all features.
    "turning" rotates their effect along the map; "product" also multiplies features.
    """
    rng = np.random.default_rng(seed)
    Y = positions(shape, n, rng)
    hidden = rng.normal(size=(n, width))
    X = sheet(Y, width, rng) + 0.5 * hidden @ np.linalg.qr(rng.normal(size=(width, width)))[0]
    angles = np.arange(classes) * 2 * np.pi / classes
    shown = 0.5 * rng.normal(size=(2, classes)), -np.linspace(0, 4, classes) * rare

    def chances(Y, hidden, strength):
        a, b = hidden[..., 0], hidden[..., 1]
        if effect == "product":
            a, b = a * hidden[..., 2], b * hidden[..., 3]
        turn = angles + (1.5 * Y[..., 1:].clip(-1, 1) if effect != "linear" else 0)
        along = Y[..., :1].clip(-1, 1)
        share = (1 + np.sin(1.6 * along)) / 2 if where == "smooth" else along > 0
        lean = a[..., None] * np.cos(turn) + b[..., None] * np.sin(turn)
        return softmax(Y.clip(-1, 1) @ shown[0] + shown[1] + strength * share * lean, axis=-1)

    def information(Y, strength, draws):
        p = chances(Y[:, None], draws[None], strength)
        return (p * np.log(p / p.mean(1, keepdims=True) + 1e-300)).sum(2).mean(1)

    draws, low, high = rng.normal(size=(2000, 4)), 0.0, 30.0
    for _ in range(12):
        strength = (low + high) / 2
        low, high = (
            (strength, high) if information(Y[:600], strength, draws[:500]).mean() < nats else (low, strength)
        )
    labels = (chances(Y, hidden, strength).cumsum(1) > rng.random((n, 1))).argmax(1)
    side = np.linspace(-1, 1, 40)
    table = np.array([information(np.c_[np.full(40, x), side], strength, draws) for x in side])
    place = np.rint((Y.clip(-1, 1) + 1) * 39 / 2).astype(int)
    return X, Y, labels, table[place[:, 0], place[:, 1]]


HIDE_NOTHING = ("random", "rare", "many", "sectors", "stripes", "chequers", "smooth")


def shown_label(kind, Y, rng):
    """A label that depends on the position at most. Stripes and chequers are finer than the grid."""
    n, turn = len(Y), rng.uniform(0, np.pi)
    u, v = (
        (Y - np.median(Y, axis=0)) / Y.std(0) @ [[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]
    ).T
    return {
        "random": lambda: rng.integers(3, size=n),
        "rare": lambda: rng.choice(3, n, p=[0.97, 0.025, 0.005]),
        "many": lambda: rng.integers(50, size=n),
        "sectors": lambda: np.floor(np.arctan2(u, v) * 6 / np.pi).astype(int),
        "stripes": lambda: np.floor(u * 6).astype(int) % 2,
        "chequers": lambda: (np.floor(u * 5) + np.floor(v * 5)).astype(int) % 2,
        "smooth": lambda: (np.c_[u, v] @ rng.normal(size=(2, 10)) * 2 + rng.gumbel(size=(n, 10))).argmax(1),
    }[kind]()


def grouped(shape, n, seed=0, n_groups=40):
    """Inputs with an offset per group, positions, the groups, and a label that is random per group."""
    rng = np.random.default_rng(seed)
    Y, groups = positions(shape, n, rng), rng.integers(n_groups, size=n)
    X = sheet(Y, 10, rng) + 0.5 * rng.normal(size=(n, 10)) + 0.7 * rng.normal(size=(n_groups, 10))[groups]
    return X, Y, groups, rng.integers(2, size=n_groups)[groups]
