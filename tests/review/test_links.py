import json

import numpy as np
import pytest

from dashboard.review.board import Board
from dashboard.review.links import Links, SavedView
from dashboard.review.store import Store, selection_columns
from dashboard.state import State
from flodr_core import Project
from flodr_core.errors import InputError
from tests.review.support import MARKUP, N_ROWS, fit, fresh


@pytest.fixture
def project(tmp_path_factory):
    return fresh(tmp_path_factory)


def a_view(project, seed=0):
    rng = np.random.default_rng(seed)
    state = State(
        project, colour=f"meta:{MARKUP}", sample_seed=seed, viewport=(-1 / 3, -2.0, 4.1, rng.random())
    )
    state.show_overlay("field:spread")
    state.select(rng.random(project.n_rows) < rng.random())
    state.toggle_category(f"meta:{MARKUP}", "007")
    state.inspect_row(11)
    return state


@pytest.mark.parametrize("seed", range(5))
def test_a_link_restores_the_view_exactly(project, seed):
    sent, received = a_view(project, seed), State(project)
    link = Links(Store(project)).encode(sent.snapshot())
    assert Links(Store(project)).decode(link).show(received) == ""
    assert received.snapshot() == sent.snapshot() != State(project).snapshot()


def test_a_large_selection_gives_a_short_link_that_outlives_the_server(project):
    rows = np.random.default_rng(0).bytes(300_000).hex()
    links = Links(Store(project))
    link = links.encode({"selection": rows, "opacity": 0.5})
    size = links.store.path.stat().st_size
    assert len(link) < 300
    assert Links(Store(Project.open(project.path))).decode(link).snapshot == {
        "selection": rows,
        "opacity": 0.5,
    }
    Links(Store(project)).encode({"selection": rows, "opacity": 0.6})
    assert links.store.path.stat().st_size == size


def test_a_damaged_link_is_refused_by_name(project):
    links = Links(Store(project))
    link = links.encode(a_view(project).snapshot())
    for damaged in ["", "007", MARKUP, "é", link[:-9], link[1:], link[:40] + "AAAA" + link[44:]]:
        with pytest.raises(InputError, match="damaged or was cut short"):
            links.decode(damaged)


def test_a_view_of_a_deleted_selection_restores_the_rest(project):
    sent = a_view(project)
    sent.colour_by(sent.add_column("gone", np.arange(N_ROWS) % 2))
    received = State(project)
    remark = SavedView(project.fit_id, project.data_id, sent.snapshot()).show(received)
    assert remark.endswith("no longer in this project: colour.")
    assert received.viewport == sent.viewport
    assert np.array_equal(received.selection, sent.selection)


def test_a_refit_keeps_notes_on_their_rows_or_marks_them(project):
    store, sent, west = Store(project), a_view(project), np.arange(0, N_ROWS, 2)
    store.add_note("Ada", "a point", [11], sent.point, sent.snapshot())
    store.add_note("Ada", "the west", west, None, sent.snapshot())
    store.add_selection("Ada", "west", west)
    link = Links(store).encode(sent.snapshot())
    assert Board(store).positions[2][0] < 0

    mirrored = fit(project.path, mirrored=True)
    board, received = Board(Store(mirrored)), State(mirrored)
    assert board.positions[1] == pytest.approx((-sent.point[0], -sent.point[1]))
    assert board.positions[2][0] > 0
    assert np.array_equal(np.flatnonzero(selection_columns(mirrored)["west"]), west)
    assert "same rows" in Links(Store(mirrored)).decode(link).show(received)
    assert received.point == board.positions[1]
    assert np.array_equal(received.selection, sent.selection)

    other = fit(project.path, n_rows=300)
    board, received = Board(Store(other)), State(other)
    board.furnish(received)
    assert all(
        "earlier fit, made from other data" in note["place"] for note in json.loads(board.json)["notes"]
    )
    assert (len(board.notes), received.pins, received.extra_columns, selection_columns(other)) == (
        2,
        [],
        {},
        {},
    )
    assert "other data" in Links(Store(other)).decode(link).show(received)
    assert received.snapshot() == State(other).snapshot()
