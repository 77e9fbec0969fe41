"""A project of format 1, which every later version must open whole and decode as it did."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dashboard.cli import main
from flodr_core import Project

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def frozen(tmp_path):
    return Project.open(shutil.copytree(FIXTURES / "format1.flodr", tmp_path / "frozen.flodr"))


@pytest.fixture
def expected():
    with np.load(FIXTURES / "format1_expected.npz") as arrays:
        return dict(arrays)


def test_it_opens_whole(frozen, expected):
    frozen.verify()
    info = frozen.info()
    assert (info["format"], info["n_rows"], info["n_dropped"], info["group"]) == (1, 240, 1, "donor")
    assert frozen.features == ["PC1", "PC2", "PC3", "PC4"]
    assert list(frozen.row_names[4:6]) == ["c4", "c6"]
    assert list(frozen.metadata) == ["cell type", "donor", "side", "depth"]
    assert frozen.colours["cell type"]["B"] == "#222222"
    assert frozen.groups.max() == 60
    np.testing.assert_array_equal(frozen.feature_values(2), expected["gene2"])
    np.testing.assert_array_equal(frozen.pictures([7]), expected["picture"])
    fields = np.array([*frozen.embedding.T, frozen.spread, frozen.atypicality, frozen.atypicality_distance])
    assert fields.shape == (5, 240)
    assert np.isfinite(fields).all()
    assert frozen.certificates["spread"]["certifies"] == "undecided"
    assert frozen.labels == list(frozen.predictions) == ["cell type", "side"]
    for label in frozen.labels:
        contrast, (classes, probabilities) = frozen.contrast(label), frozen.predictions[label]
        assert list(np.array(contrast.classes)[contrast.codes]) == list(frozen.metadata[label])
        assert contrast.probabilities["input"].shape == probabilities.shape == (240, len(classes))
        assert np.isfinite([contrast.field, contrast.painted]).all()


def test_it_decodes_as_it_did(frozen, expected):
    model, Y = frozen.model, expected["positions"]
    decoded = model.inverse_transform(Y)
    np.testing.assert_allclose(decoded, expected["decoded"], atol=1e-3)
    np.testing.assert_allclose(frozen.to_shown(decoded), expected["genes"], atol=1e-3)
    np.testing.assert_allclose(model.conditional_spread(Y, n_samples=None), expected["spread"], rtol=1e-3)
    np.testing.assert_allclose(model.inverse_latent(expected["latent"]), expected["new_rows"], atol=1e-3)
    np.testing.assert_array_equal(model.transform(frozen.X), frozen.embedding)
    samples = model.sample(Y, n_samples=400, random_state=0)
    assert (np.linalg.norm(samples.mean(axis=1) - decoded, axis=1) < 0.25 * expected["spread"]).all()


def test_it_exports_with_its_named_selection(frozen, tmp_path):
    assert main(["export", str(frozen.path), "-o", str(tmp_path / "out.csv")]) == 0
    out = pd.read_csv(tmp_path / "out.csv", index_col=0)
    assert len(out) == 241
    assert list(out.index[out["first three"].eq(True)]) == ["c0", "c1", "c2"]
