import copy

import numpy as np
import pytest

from dashboard.columns import ATYPICALITY, SPREAD, certificate_of
from dashboard.views.badges import badge
from dashboard.views.evidence import Axis, evidence_html, figures
from flodr_core import Project
from flodr_core.fields.atypicality import certify_atypicality
from flodr_core.fields.grid import Grid


@pytest.mark.parametrize(
    ("passed", "certifies", "confidence", "finding", "said"),
    [
        (True, "shape-and-magnitude", 0.9996, None, "Pass, confidence 99%"),
        (True, "magnitude-only", 0.57, None, "Pass, magnitude only · confidence 57%"),
        (None, "undecided", None, "undecided", "Undecided"),
        (False, "nothing", 0, "nothing-found", "Fail, confidence in a pass 0% · nothing hidden was found"),
        (
            False,
            "nothing",
            None,
            "unlocated",
            "Fail, information is hidden, but the test could not confirm where",
        ),
    ],
)
def test_a_badge_says_what_was_certified(passed, certifies, confidence, finding, said):
    assert (
        str(badge({"passed": passed, "certifies": certifies, "confidence": confidence, "finding": finding}))
        == said
    )


@pytest.mark.parametrize("key", [SPREAD, "hidden:side", "hidden:coin"])
def test_the_evidence_shows_every_cell_and_agrees_with_the_verdict(corners, key):
    certificate, html = certificate_of(corners, key), evidence_html(corners, key)
    assert html.count("<circle") == html.count('class="cell"') == len(certificate["cells"]["rows"]) > 2
    assert all(met is not False for *_, met in figures(certificate)) == certificate["passed"]
    assert ("Against the null" in html) == (key != SPREAD)
    assert "nan" not in html.split("data:image")[0]


def test_the_evidence_for_atypicality_shows_its_band_and_histogram(corners):
    rng, project = np.random.default_rng(0), copy.copy(corners)
    Y = rng.uniform(-9, 9, (40_000, 2))
    certificate = certify_atypicality(Grid(Y), Y, rng.uniform(size=len(Y)) ** np.where(Y[:, 0] > 0, 1, 0.3))
    project.__class__ = type("Tested", (Project,), {"certificates": {"atypicality": certificate}})
    html = evidence_html(project, ATYPICALITY)
    assert html.count("<circle") == 14 * 14 and 'class="band"' in html and 'class="bars"' in html
    assert "Fail" in html and html.count("not met") == 2


def test_an_undecided_field_says_why(corners):
    certificate = certificate_of(corners, ATYPICALITY)
    assert certificate["passed"] is None  # no cell holds 100 held-out rows
    assert certificate["reason"] in evidence_html(corners, ATYPICALITY)


def test_a_label_with_one_category_says_why_it_has_no_contrast(corners, tmp_path):
    project = Project.create(
        tmp_path / "one.flodr", corners.model, corners.metadata[["only"]], labels=["only"]
    )
    html = evidence_html(project, "hidden:only")
    assert "Undecided" in html and certificate_of(project, "hidden:only")["reason"] in html


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("values", [[3, 3], [1e-9, 2e-9], [0.1, 1e12], [0, 0], [5.01, 5.02]])
def test_an_axis_has_a_few_ticks_on_any_range(values, log):
    places = [place for place, _ in Axis.around("", values, log).ticks()]
    assert 2 <= len(places) <= 9 and np.all(np.diff(places) > 0) and places[0] >= 0 and places[-1] <= 200
