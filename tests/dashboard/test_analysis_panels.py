"""What the panels compute on awkward input. tests/browser checks what they show."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from bokeh.document import Document

from dashboard.state import State
from dashboard.views import downloads, mistakes, model, selection
from dashboard.views.classifiers import judgement, row_loss
from dashboard.views.comparison import Comparison, label_titles
from dashboard.views.explanation import Explanation
from dashboard.views.row_table import RowTable
from dashboard.views.select_by_value import ANY_TEXT, ROW_NAMES, as_numbers, in_range, search
from flodr_core.errors import InputError
from tests.dashboard import planted, projects
from tests.dashboard.projects import COPIES, N_ROWS, UNPLACED


@pytest.fixture
def state(tmp_path_factory):
    return State(projects.corners(tmp_path_factory.getbasetemp()))


@pytest.mark.parametrize(
    "rows", [[0], UNPLACED, COPIES, range(N_ROWS)], ids=["one", "unplaced", "copies", "all"]
)
def test_every_view_draws_or_says_why_not(state, rows):
    state.select(np.array(rows))
    state.inspect_row(rows[0])
    views = [view(state) for view in (*selection.VIEWS.values(), *model.VIEWS.values())]
    refused = {}
    for view in views:
        view.__panel__().get_root(Document())
        try:
            view.draw(view.compute())
        except InputError as error:
            refused[type(view).__name__] = str(error)
    expected = set() if len(rows) == N_ROWS else {"HiddenHere"}
    assert set(refused) == expected | (
        {"Curves", "LossLandscape", "DataSpace"} if rows is UNPLACED else set()
    )


def test_only_the_view_on_screen_works(state, monkeypatch):
    computed = []
    monkeypatch.setattr(
        Explanation, "draw", lambda self, result: computed.append(len(result.comparison.rows))
    )
    panel = selection.SelectionPanel(state)
    state.select(np.arange(10))
    panel.active = False
    for size in 20, 30:
        state.select(np.arange(size))
    panel.active = True
    panel.sections.chosen = "Rows"
    state.select(np.arange(40))
    assert computed == [10, 30]


def test_a_closed_tab_is_freed(state):
    closed = State(state.project)
    closed.select(np.arange(100))
    view = Explanation(closed)
    view.draw(view.compute())
    view, closed = None, weakref.ref(closed)
    gc.collect()
    assert closed() is None


def test_the_rest_is_what_the_filters_show(state):
    state.toggle_category("meta:corner", "south-east")
    state.select(np.arange(1500))
    both = Comparison.of(state)
    assert both.n_other == 3000
    np.testing.assert_allclose(
        both.differences().other_mean, state.project.X[1500:4500].mean(axis=0), atol=1e-4
    )


def test_any_column_with_classes_gives_a_make_up(state):
    state.add_column("mine", pd.Categorical(np.where(np.arange(N_ROWS) < 5, "in", "out")))
    assert list(label_titles(state).values()) == ["corner", "side", "coin", "gappy", "many", "only", "mine"]
    assert "meta:many" not in label_titles(state, 256)


@pytest.mark.parametrize(
    ("key", "text", "whole", "count"),
    [
        ("meta:gappy", "na", True, 1500),  # the real text, not the missing values
        ("meta:many", "kind 25", False, 7 * 23 + 24),
        ("meta:many", " KIND 25 ", True, 24),
        (ROW_NAMES, "cell-599", False, 11),
        (ANY_TEXT, "<img src", False, 3000),
        (ANY_TEXT, ".*", False, 0),
        (ANY_TEXT, "(", False, 0),
    ],
)
def test_text_is_searched_as_it_is_written(state, key, text, whole, count):
    assert search(state, key, text, whole).sum() == count


def test_a_range_includes_its_ends_and_no_missing_value(state):
    values = np.array([0.1, 0.2, np.nan, 3], np.float32)
    assert list(in_range(values, "0.1", "0.2")) == [True, True, False, False]
    assert list(in_range(values, "", "1e99")) == [True, True, False, True]
    state.add_column("batch", pd.Categorical(np.array(["2", "10", None, "9"] * 1500, object)))
    assert list(in_range(as_numbers(state.column("extra:batch")), "9", "")[:4]) == [False, True, False, True]
    assert as_numbers(state.column("meta:gappy")) is None
    for low, high in ("", " "), ("2", "1"), ("1,5", ""), ("nan", ""):
        with pytest.raises(InputError):
            in_range(values, low, high)


def test_the_table_sorts_missing_values_last_both_ways(state):
    state.select(np.array([1, 2, UNPLACED[0], 1600, 3100]))
    table = RowTable(state)
    for key, last in ("field:spread", UNPLACED[0]), ("meta:gappy", 1600):
        orders = []
        for _ in range(2):
            table._act("sort", key)
            orders.append(table.compute()["rows"])
        assert orders[0][-1] == last == orders[1][-1] and orders[0] != orders[1]


def test_a_download_past_the_limit_is_refused(state, monkeypatch):
    state.select(np.arange(11))
    monkeypatch.setattr(downloads, "MAX_VALUES", 100)
    with pytest.raises(InputError, match="flodr export"):
        downloads.selection_table(state)


def test_replaced_probabilities_are_judged_afresh(tmp_path_factory):
    project = planted.planted(tmp_path_factory)
    before = State(project).column("loss:yours:species").values
    assert row_loss(project, "species", "yours") is row_loss(project, "species", "yours")
    project.add_predictions("species", np.full((project.n_rows, 121), 1 / 121))
    after = State(project).column("loss:yours:species").values
    assert np.median(before) < 0.2 and after == pytest.approx(np.log(121), rel=1e-3)
    with pytest.raises(InputError, match="no classifier 'map' of 'species'"):
        judgement(project, "species", "map")


def test_a_map_coloured_by_loss_follows_the_classifier(state):
    panel = mistakes.MistakesPanel(state)
    state.colour_by("loss:input:side")
    panel._classifier.value = "map"
    assert state.colour == "loss:map:side"
    state.colour_by("meta:coin")
    panel._label.value = "coin"
    assert state.colour == "meta:coin"
