import pickle

import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal

from flodr_core import FloDR
from tests.generators import islands, known_spread


def mixed(n, width):
    """Clusters in columns of very different units."""
    return islands(n, width)[0] * np.geomspace(0.01, 100, width, dtype=np.float32) + 50


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("width", [1, 3, 50, 784])
def test_the_inverse_is_exact_on_old_and_new_rows_and_after_reloading(make, width, standardize):
    X = mixed(460, width)
    X[-1] *= 30  # far outside anything that was fitted
    model = make(max_iter=30, standardize=standardize).fit(X[:400])
    Z = model.transform_latent(X)
    assert Z.shape == (460, 2 + width)
    np.testing.assert_array_equal(Z[:400, :2], model.embedding_)
    for decoder in (model, FloDR.from_arrays(*model.to_arrays()), pickle.loads(pickle.dumps(model))):
        assert (abs(decoder.inverse_latent(Z) - X) / np.ptp(X[:400], axis=0)).max() < 1e-4


@pytest.mark.parametrize("width", [1, 3, 50, 200])
def test_the_log_determinant_agrees_with_autograd(make, width):
    X = mixed(404, width)
    model = make(max_iter=30).fit(X[:400])
    fit = model._fitted
    for row in X[400:]:
        local = fit.flow.at(model.transform(row[None]).astype(float))
        x = fit.tensor(fit.scaling.apply(row))[None, None]
        jacobian = torch.autograd.functional.jacobian(lambda x, at=local: at.forward(x)[0], x, vectorize=True)
        assert float(local.forward(x)[1]) == pytest.approx(
            float(jacobian.view(width, width).slogdet()[1]), abs=1e-6
        )


def test_the_density_integrates_to_one_in_the_inputs_units(make):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2)) * [1, 40]
    model = make(standardize=True).fit(X, layout=rng.normal(size=(200, 2)))
    a, b = np.linspace(-9, 9, 130), np.linspace(-360, 360, 130)
    density = np.exp(model.score_samples(np.stack(np.meshgrid(a, b), -1).reshape(-1, 2)))
    assert density.sum() * (a[1] - a[0]) * (b[1] - b[0]) == pytest.approx(1, abs=0.02)


def test_scores_equal_the_flows_density_summed_over_the_map(model):
    X, fit = islands(3010)[0][-5:] + 0.1, model._fitted
    x = fit.tensor(fit.scaling.apply(X)).expand(len(fit.index), -1, -1)
    r, log_det = fit.flow.at(fit.index.Y).forward(x)
    given_y = fit.flow.base.log_density(fit.flow.base.score(r.norm(dim=2).log())) + log_det
    expected = given_y.logsumexp(0).cpu().numpy() - np.log(len(fit.index)) - np.log(fit.scaling.scale).sum()
    np.testing.assert_allclose(model.score_samples(X), expected, atol=1e-3)
    assert model.score(X) == pytest.approx(expected.mean(), abs=1e-3)


def test_scores_come_within_a_nat_of_a_known_density(make):
    truth = multivariate_normal(np.zeros(4), np.diag([100, 30, 1, 0.25]), seed=0)
    X = truth.rvs(4300)
    model = make().fit(X[:4000], layout=X[:4000, :2])
    assert 0 < truth.logpdf(X[4000:]).mean() - model.score(X[4000:]) < 1


def test_the_mean_decodes_new_rows_as_well_as_fifteen_map_neighbours(make):
    X = islands(3500)[0]
    model = make(max_iter=150).fit(X[:3000])
    Y = model.transform(X[3000:])
    ours, theirs = model.inverse_transform(Y), X[model.map_neighbours(Y, 15)].mean(1)
    assert ((ours - X[3000:]) ** 2).mean() <= ((theirs - X[3000:]) ** 2).mean()


def test_samples_have_the_decoded_mean_and_the_local_covariance(make):
    rng = np.random.default_rng(0)
    Y = rng.uniform(-1, 1, (3000, 2))
    along = np.where(
        Y[:, :1] > 0, np.eye(6)[0], np.eye(6)[1]
    )  # the hidden direction differs between the halves
    model = make().fit(along * rng.normal(size=(3000, 1)) + 0.05 * rng.normal(size=(3000, 6)), layout=Y)
    at = [[0.6, 0], [-0.6, 0]]
    samples = model.sample(at, 2000, random_state=0)
    np.testing.assert_allclose(samples.mean(1), model.inverse_transform(at), atol=0.08)
    assert samples[0, :, 0].var() > 4 * samples[0, :, 1].var()
    assert samples[1, :, 1].var() > 4 * samples[1, :, 0].var()


def test_a_seed_repeats_samples_and_no_seed_draws_again(model):
    at = model.embedding_[:2]
    np.testing.assert_array_equal(model.sample(at, random_state=3), model.sample(at, random_state=3))
    assert not np.array_equal(model.sample(at), model.sample(at))


def test_samples_embed_again_near_their_position(model):
    Y = model.embedding_[:300]
    drift = np.linalg.norm(model.transform(model.sample(Y, 1, random_state=0)[:, 0]) - Y, axis=1)
    assert np.median(drift) < 0.03 * np.ptp(model.embedding_, axis=0).max()


def test_a_row_is_judged_without_itself_or_its_copies(make):
    X, Y, _ = known_spread("square", 500)
    X[:3], Y[:3] = 100, Y[0]
    model = make().fit(X, layout=Y)
    assert model.inverse_transform(Y[0]).mean() > model.inverse_transform(Y[0], leave_out=2).mean() + 1
    assert model.decoding_loss(2, Y[0])[0] == pytest.approx(
        ((model.inverse_transform(Y[0], 2) - 100) ** 2).sum(), 1e-4
    )
    assert not {0, 1, 2} & set(model.input_neighbours(1, 10))


def test_holes_and_the_far_outside_have_no_data(make):
    X, Y, _ = known_spread("rings", 3000)
    model = make().fit(X, layout=Y)
    assert (
        model.on_data([[0.45, 0], [0, 0.95], [0, 0], [0.7, 0], [50, 50]]).tolist() == [True] * 2 + [False] * 3
    )
