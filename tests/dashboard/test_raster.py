"""What a frame holds, and the colours that scales give."""

import copy

import numpy as np
import pandas as pd
import pytest

from dashboard import theme
from dashboard.columns import ATYPICALITY, SPREAD, Column
from dashboard.map.annotations import category_names, path_steps
from dashboard.map.legend import Legend
from dashboard.map.raster import Raster, encode
from dashboard.map.scales import MISSING_CODE, scene
from dashboard.state import State
from tests.dashboard.projects import CORNERS, N_ROWS

SIZE = (700, 500)


def layers(state, size=SIZE):
    return Raster(state).layers(scene(state), size)


@pytest.fixture(scope="module")
def crowded(corners):
    """The worst case for a frame: rows in every pixel, with 50,000 names."""
    rng, project = np.random.default_rng(0), copy.copy(corners)
    project.n_rows = n = 600_000
    project.embedding = rng.uniform(size=(n, 2)).astype(np.float32)
    project.spread, project.atypicality, project.atypicality_distance = rng.uniform(size=(3, n))
    names = pd.Categorical.from_codes(
        np.r_[rng.integers(50_000, size=n - 99), [777] * 99], [f"n{i}" for i in range(50_000)]
    )
    project.metadata = pd.DataFrame({"name": names})
    return project


@pytest.mark.parametrize("overlay", [None, SPREAD, ATYPICALITY])
@pytest.mark.parametrize("size", [(670, 720), (3000, 2000)])
def test_a_frame_never_exceeds_300_kb(crowded, overlay, size):
    state = State(crowded, colour="meta:name", overlay=overlay, show_anyway=True, threshold=0.8)
    frame = encode(layers(state, size), dark=False)
    assert (
        100_000
        < sum(len(part) for layer in frame for part in layer.values() if isinstance(part, bytes))
        < 290_000
    )


def test_the_legend_of_50_000_names_lists_the_largest_and_is_searched(crowded):
    legend = Legend(State(crowded, colour="meta:name"))
    assert legend.html.count("<li") == 50
    assert 'title="n777"' in legend.html.split("<li")[1]
    legend.on_search("N4999")
    assert legend.html.count("<li") == 11


def test_encoded_marks_decode_to_their_cells_colours_and_levels(state):
    (layer,) = layers(state)
    words = np.frombuffer(encode([layer], dark=False)[0]["marks"], "<u2").astype(int)
    is_mark = words & 63 != 63
    assert np.array_equal(np.cumsum(words & 63)[is_mark], layer.marks.cells)
    assert np.array_equal(words[is_mark] >> 6 & 127, layer.marks.rows // (N_ROWS // 4))
    assert np.array_equal(words[is_mark] >> 13, layer.marks.levels)


def test_marks_lie_on_their_rows_and_both_axes_share_a_scale(state):
    state.viewport = (-9.0, 3.0, -3.0, 4.0)
    marks = layers(state)[0].marks
    x0, y0, x1, y1 = marks.box
    assert (x1 - x0) / SIZE[0] == pytest.approx((y1 - y0) / SIZE[1])
    assert (
        np.abs(np.column_stack(marks.positions()) - state.project.embedding[marks.rows]).max() < 6 / SIZE[0]
    )


def test_denser_cells_are_more_opaque(corners):
    project, rng = copy.copy(corners), np.random.default_rng(0)
    project.n_rows = 110_000
    project.embedding = np.r_[rng.uniform(0, 1, (100_000, 2)), rng.uniform(1, 2, (10_000, 2))].astype(
        np.float32
    )
    marks = layers(State(project, colour=None), (200, 200))[0].marks
    alphas, dense = np.take(marks.alphas, marks.levels), marks.rows < 100_000
    assert alphas[dense].mean() > alphas[~dense].mean() + 0.25


def test_selected_rows_show_through_the_others_and_filtered_ones_are_gone(state):
    state.toggle_category("meta:corner", "south-east")
    state.select([40, 2000])
    marks = layers(state, (40, 40))[0].marks
    assert sorted(marks.rows[marks.levels > 0]) == [40, 2000]
    assert 3000 < marks.rows.max() < 4500


def test_a_second_selection_stays_lit_beside_the_first(state):
    state.param.update(selection=np.array([40]), second_selection=np.array([2000]))
    marks = layers(state)[0].marks
    assert set(marks.rows[marks.levels > 0]) == {40, 2000}


def test_atypicality_is_drawn_row_by_row_with_the_strangest_uppermost(state):
    state.param.update(overlay=ATYPICALITY, show_anyway=True, threshold=0.98)
    marks, values = layers(state, (2000, 2000))[1].marks, state.project.atypicality
    assert values[marks.rows].min() > 0.98
    assert len(marks.rows) == pytest.approx(np.sum(values > 0.98), abs=31)  # copies share a mark
    assert values[marks.rows[marks.levels == 7]].min() >= values[marks.rows[marks.levels < 7]].max()


def test_a_field_that_did_not_pass_is_drawn_only_on_demand_and_marked(state):
    for asked in ({"overlay": "hidden:coin"}, {"overlay": SPREAD, "paired": "hidden:coin"}):
        state.param.update(show_anyway=False, **asked)
        drawn = scene(state)
        assert [field.key for field in drawn.withheld] == ["hidden:coin"]
        assert drawn.overlay is None or drawn.overlay.column.key == SPREAD
        state.show_anyway = True
        assert "Hidden contrast: coin" in scene(state).warning


@pytest.mark.parametrize("limits", [None, (-0.1, 0.9)])
def test_zero_contrast_is_neutral(state, limits):
    state.param.update(overlay="hidden:side", show_anyway=True, colour_range=limits)
    scale = scene(state).overlay
    at_zero = scale.palette[int(-scale.low / (scale.high - scale.low) * len(scale.palette))]
    assert np.ptp(theme.to_rgb([at_zero])) < 12 < np.ptp(theme.to_rgb(scale.palette[-1:]))


def test_an_infinity_is_missing_and_leaves_the_scale_finite(state):
    state.colour = "meta:dose"
    scale = scene(state).base
    assert -9 < scale.low < -8 and 8 < scale.high < 9
    assert scale.codes(np.array([3])).tolist() == [MISSING_CODE]


def test_a_constant_column_and_a_rare_gene_get_a_usable_scale(state):
    state.colour = state.add_column("constant", np.full(N_ROWS, 4.0))
    assert scene(state).base.ticks()[1] == "4"
    assert Column.of("", "", np.r_[np.zeros(999), 5]).limits == (0, 5)


def test_stored_colours_are_used_until_a_palette_is_chosen():
    column = Column.of("", "", ["a", "b"], stored_colours={"b": "#123456"})
    assert column.colours() == [theme.category_palette(1)[0], "#123456"]
    assert column.colours("Muted") == theme.category_palette(2, "Muted")


def test_repeated_feature_names_keep_their_own_values(corners):
    project = copy.copy(corners)
    project.shown_features = ["G", "G", "G-1", *"abcde"]
    first, second = (State(project).column(f"feature:{position}") for position in (0, 1))
    assert first.title == second.title == "G"
    assert np.array_equal(np.column_stack([first.values, second.values]), project.X[:, :2])


def test_names_are_written_on_their_categories(state):
    names = category_names(layers(state)[0].marks, scene(state).base, SIZE)
    assert sorted(name["text"] for name in names) == sorted(CORNERS)
    for name in names:
        assert np.hypot(*np.subtract((name["x"], name["y"]), CORNERS[name["text"]])) < 3


def test_a_path_is_cut_into_equal_steps():
    steps = path_steps([[0, 0], [0, 0], [1, 0], [6, 0], [6, 3]])
    assert steps.tolist() == [[x, 0] for x in range(7)] + [[6, y] for y in (1, 2, 3)]
