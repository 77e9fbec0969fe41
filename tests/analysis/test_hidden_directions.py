import numpy as np
import pytest

from flodr_core.analysis import correlations, hidden_directions
from flodr_core.errors import InputError


def world(n, width, seed=0):
    """Inputs that follow the map strongly, plus noise."""
    random = np.random.default_rng(seed)
    positions = random.uniform(-1, 1, (n, 2))
    X = 3 * np.sin(positions @ random.normal(size=(2, width))) + random.normal(size=(n, width))
    return X.astype(np.float32), positions, random


def nearest_centre_accuracy(found, codes):
    truth = codes[found.rows]
    centres = np.array([found.scores[truth == code].mean(0) for code in found.classes])
    return (found.classes[((found.scores[:, None] - centres) ** 2).sum(2).argmin(1)] == truth).mean()


@pytest.mark.parametrize(("n", "width", "n_classes"), [(1200, 20, 2), (1200, 784, 2), (3000, 50, 3)])
def test_classes_that_overlap_on_the_map_come_apart(n, width, n_classes):
    X, positions, random = world(n, width)
    codes = random.integers(n_classes, size=n)
    X[codes == 1, 5:9] += 2.5
    X[codes == 2, 10:14] += 2.5
    found = hidden_directions(X, positions, codes, np.arange(n))
    assert found.found and found.n_directions == n_classes - 1
    assert nearest_centre_accuracy(found, codes) > 0.9
    assert not np.intersect1d(found.rows, found.learned_on).size
    strength = np.linalg.norm(correlations(X, found.rows, found.scores[:, : found.n_directions]), axis=1)
    assert set(np.argsort(-strength)[:4]) <= {5, 6, 7, 8, 10, 11, 12, 13}


@pytest.mark.parametrize("seed", range(5))
def test_random_labels_at_784_columns_do_not(seed):
    X, positions, random = world(400, 784, seed)
    codes = random.integers(2, size=400)
    found = hidden_directions(X, positions, codes, np.arange(400), seed=seed)
    assert not found.found
    assert nearest_centre_accuracy(found, codes) < 0.63


@pytest.mark.parametrize("seed", range(3))
def test_what_the_map_shows_is_not_hidden(seed):
    X, positions, _ = world(2000, 50, seed)
    codes = (positions[:, 0] > 0).astype(int)
    assert not hidden_directions(X, positions, codes, np.arange(2000)).found
    blind = np.random.default_rng(9).uniform(size=(2000, 2))
    assert hidden_directions(X, blind, codes, np.arange(2000)).found


def test_copies_cannot_carry_a_random_label_across_the_split():
    X, positions, random = world(100, 784)
    X, positions, codes = (np.repeat(a, 30, axis=0) for a in (X, positions, random.integers(2, size=100)))
    found = hidden_directions(X, positions, codes, np.arange(3000))
    assert not found.found
    assert not np.intersect1d(found.rows // 30, found.learned_on // 30).size


def test_groups_are_held_out_whole_unless_they_are_the_label():
    X, positions, random = world(2000, 100)
    groups = np.arange(2000) % 40
    X += random.normal(size=(40, 100))[groups]
    found = hidden_directions(X, positions, groups % 2, np.arange(2000), groups)
    assert found.grouped and not np.intersect1d(groups[found.rows], groups[found.learned_on]).size
    assert not hidden_directions(X, positions, groups % 2, np.arange(2000), groups % 2).grouped


def test_only_selected_labelled_rows_on_the_map_are_used_and_a_rare_class_survives():
    X, positions, _ = world(20_000, 5)
    X[:, 0] = 7
    codes = np.zeros(20_000, int)
    codes[:40], codes[40:45], codes[100:200], positions[200:300] = 1, 2, -1, np.nan
    found = hidden_directions(X, positions, codes, np.arange(15_000))
    used = np.r_[found.rows, found.learned_on]
    assert list(found.classes) == [0, 1] and np.isfinite(found.scores).all()
    assert set(range(40)) <= set(used) and used.max() < 15_000
    assert not set(used) & {*range(40, 45), *range(100, 300)}


@pytest.mark.parametrize("codes", [np.zeros(100, int), np.full(100, -1), np.arange(100)])
def test_too_few_classes_are_refused(codes):
    X, positions, _ = world(100, 3)
    with pytest.raises(InputError, match="two classes"):
        hidden_directions(X, positions, codes, np.arange(100))
