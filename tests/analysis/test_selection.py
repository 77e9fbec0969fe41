import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from flodr_core.analysis import Moments, correlations, differences, distributions, make_up
from flodr_core.errors import InputError


def cohens_d(a, b):
    a, b = a.astype(float), b.astype(float)
    return (a.mean(0) - b.mean(0)) / np.sqrt((a.var(0, ddof=1) + b.var(0, ddof=1)) / 2)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_array])
@pytest.mark.parametrize("second", [False, True])
def test_effects_match_the_definition(form, second):
    random = np.random.default_rng(0)
    X = random.poisson(0.5, (6000, 200)).astype(np.float32)  # several chunks
    rows = random.choice(6000, 2500, replace=False)
    X[rows, 7] += 3
    X[rows, 3] = 0
    against = np.setdiff1d(np.arange(6000), rows)[: 500 if second else None]
    found = differences(form(X), rows, against if second else None)
    np.testing.assert_allclose(found.effect, cohens_d(X[rows], X[against]), atol=1e-9)
    np.testing.assert_allclose(found.other_nonzero_share, (X[against] != 0).mean(0))
    np.testing.assert_allclose(found.sd, X[rows].astype(float).std(0, ddof=1), atol=1e-9)
    assert list(found.order[:2]) == [7, 3]


def test_ranking_ignores_units_and_offsets():
    X = np.random.default_rng(1).normal(size=(2000, 3))
    X[:300] += [0.5, 2.0, 1.0]
    plain = differences(X, np.arange(300))
    rescaled = differences(X * [1e6, 1e-6, 1] + [0, 0, 1e8], np.arange(300))
    np.testing.assert_allclose(rescaled.effect, plain.effect, rtol=1e-5)
    assert list(rescaled.order) == [1, 2, 0]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_constant_columns(form):
    X = np.full((1000, 3), [0.0, 0.1, 0.1])
    X[:70, 2] = 0.3
    np.testing.assert_allclose(differences(form(X), np.arange(70)).effect, [0, 0, 100])


def test_one_row_is_enough_but_none_is_not():
    X = np.random.default_rng(0).normal(size=(50, 4))
    assert np.isfinite(differences(X, np.array([3])).effect).all()
    for rows in (np.arange(0), np.arange(50)):
        with pytest.raises(InputError, match="each side"):
            differences(X, rows)


def test_sparse_genes_are_never_made_dense():
    genes = sparse.random_array((20_000, 30_000), density=0.001, format="csr", dtype=np.float32, rng=0)
    rows = np.arange(0, 20_000, 2)
    tracemalloc.start()
    differences(genes, rows, whole=Moments.of(genes))
    correlations(genes, rows, np.random.default_rng(0).normal(size=(len(rows), 2)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # the selected rows alone would take 1.2 GB


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_correlations_match_numpy(form):
    random = np.random.default_rng(0)
    X, rows = random.poisson(1, (300, 5)).astype(np.float32), np.arange(100, 300)
    X[:, 4] = 2
    scores = X[rows, :2] + random.normal(size=(200, 2))
    found = correlations(form(X), rows, scores)
    np.testing.assert_allclose(found[:4], np.corrcoef(X[rows, :4].T, scores.T)[:4, 4:], atol=1e-9)
    assert not found[4].any()


def test_make_up_counts_missing_apart():
    codes = np.array([0, 0, 127, -1, -1, 2], np.int8)
    inside, rest = make_up(codes, 128, np.array([0, 2, 3]))
    assert list(np.flatnonzero(inside)) == [0, 127, 128]
    assert list(np.flatnonzero(rest)) == [0, 2, 128]
    assert make_up(codes, 128, np.array([0]), np.array([3, 4]))[1][-1] == 2


def test_distributions_skip_what_is_not_finite_and_resist_an_outlier():
    values = np.r_[np.linspace(0, 1, 1000), np.linspace(2, 3, 1000), np.nan, np.inf, 1e9]
    found = distributions(values, np.r_[:1000, 2000, 2001])
    assert found.mean == pytest.approx(0.5)
    assert found.edges[-1] < 3.01
    assert found.shares.sum() == pytest.approx(1) == found.other_shares.sum()
    assert found.shares @ found.other_shares == 0
    assert distributions(values, np.array([2000])) is None
    assert np.isnan(distributions(np.ones(5), np.arange(5)).other_mean)
