import base64
import copy
import io
import re

import numpy as np
import pandas as pd
from PIL import Image

from dashboard.views.pictures import image, row_pictures
from dashboard.views.profiles import decoded_profile
from tests.dashboard.projects import MARKUP, N_ROWS


def content(picture):
    return base64.b64decode(re.search(r'base64,([^"]+)', picture)[1])


def test_colour_images_keep_their_colours_and_large_ones_shrink():
    pixels = np.random.default_rng(0).integers(256, size=(5, 7, 3), dtype=np.uint8)
    assert np.array_equal(Image.open(io.BytesIO(content(image(pixels)))), pixels)
    assert Image.open(io.BytesIO(content(image(np.zeros((500, 1000), np.uint8))))).size == (192, 96)


def test_a_smiles_column_is_drawn_as_molecules(corners):
    project = copy.copy(corners)
    smiles = pd.Categorical(["CCCl", "c1ccccc1", MARKUP, None] * (N_ROWS // 4))
    project.metadata = pd.DataFrame({"Canonical_SMILES": smiles})
    chloride, benzene, *others = row_pictures(project, range(4))
    assert b">l</text>" in content(chloride)
    assert len(set(re.findall(rb"class='bond-(\d+)", content(benzene)))) == 6
    assert all("no molecule" in other and "<img" not in other for other in others)


def test_other_rows_are_drawn_as_profiles(corners):
    (picture,) = row_pictures(corners, [N_ROWS - 1])
    heights = np.array(re.findall(r",(\d+)", re.search(r'points="([^"]+)', picture)[1]), int)
    assert np.corrcoef(-heights, corners.X[-1])[0, 1] > 0.999


def test_a_wide_profile_names_the_features_that_stand_out(corners):
    project = copy.copy(corners)
    project.X = project.shown_matrix = np.random.default_rng(0).normal(size=(N_ROWS, 40)).astype(np.float32)
    project.shown_features = [f"g{j}" for j in range(39)] + [MARKUP]
    mean = np.zeros((1, 40), np.float32)
    mean[0, [39, 7]] = 9, -5
    html = decoded_profile(project, mean, project.X[:8], row=9)
    assert re.findall(r'title="([^"]+)"', html)[:2] == ["&lt;img src=x onerror=window.hacked=1&gt;", "g7"]
    assert html.count("<polyline") == 10 and "<img" not in html
