"""The record of a review: one HTML file with the map, the evidence, the notes and the fit."""

import base64
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from dashboard import theme
from dashboard.columns import certificate_of, field_titles
from dashboard.map.figure import render
from dashboard.review.board import Board
from dashboard.review.links import SavedView
from dashboard.review.store import Note, Store
from dashboard.shipped import shipped_text, template
from dashboard.state import State
from dashboard.views.badges import badge
from dashboard.views.evidence import evidence_html
from flodr_core.data.writing import check_file_target, replacing

if TYPE_CHECKING:
    from flodr_core.data.project import Project

FULL_WIDTH = (1500, 1060)
NOTE_WIDTH = (1080, 768)


def write_report(project: "Project", path: Path, force: bool = False) -> None:
    check_file_target(path, force)
    text = render_report(project)
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def render_report(project: "Project", view: dict[str, Any] | None = None) -> str:
    """The whole map is coloured as in `view`, a state's snapshot."""
    store = Store(project)
    store.revision()  # fail on an unreadable review: a record that silently lacks the notes would mislead
    board, state = Board(store), State(project)
    board.furnish(state)
    state.restore({name: view[name] for name in ("colour", "palette", "names")} if view else {})
    notes = [note for note in board.notes.values() if not note.deleted_by]
    variables = "".join(f"{name}:{value};" for name, value in theme.css_variables(dark=False).items())
    return template("report.html").render(
        style=Markup(f":root{{{variables}}}{shipped_text('evidence.css')}{shipped_text('report.css')}"),
        project=project,
        written=_time(datetime.now(UTC).isoformat()),
        time=_time,
        map=_picture(state, FULL_WIDTH),
        fields=[_field(project, key, title) for key, title in field_titles(project).items()],
        notes=[(note, board.place(note), *_view_of(note, board, store)) for note in notes],
        selections=[(one, board.attached(one)) for one in board.selections.values() if not one.deleted_by],
        fit=list(_fit_facts(project)),
        fit_notes=project.info()["notes"],
    )


def _field(project: "Project", key: str, title: str) -> dict[str, Any]:
    certificate, picture = certificate_of(project, key), None
    if certificate["passed"]:
        picture = _picture(State(project, overlay=key), FULL_WIDTH)
    return {
        "title": title,
        "badge": badge(certificate),
        "picture": picture,
        "evidence": evidence_html(project, key),
    }


def _view_of(note: Note, board: Board, store: Store) -> tuple[str | None, str]:
    """The picture of a note's view, and a remark on it."""
    state = State(board.project)
    board.furnish(state)
    remark = SavedView(note.fit_id, note.data_id, store.view(note)).show(state)
    if not board.attached(note):
        return None, remark
    state.pins = list(filter(None, [board.pin(note)]))
    if state.row is not None:
        remark += f" The inspected row is {board.project.row_names[state.row]}."
    return _picture(state, NOTE_WIDTH), remark


def _fit_facts(project: "Project") -> Iterator[tuple[str, str]]:
    info = project.info()
    if source := info["source"]:
        yield "Source", ", ".join(str(source[key]) for key in ("name", "entry") if source.get(key))
    yield "Data", f"{project.n_rows:,} rows × {project.n_features:,} features"
    if info["n_dropped"] or info["n_unplaced"]:
        yield "Left out", f"{info['n_dropped']:,} rows dropped, {info['n_unplaced']:,} without a position"
    yield "Layout", "given by the user, and kept unchanged" if info["given_layout"] else "fitted by FloDR"
    settings = {name: value for name, value in info["parameters"].items() if name != "verbose"}
    yield "Model", f"FloDR({', '.join(f'{name}={value!r}' for name, value in settings.items())})"
    yield (
        "Held-out splits",
        f"keep each {info['group']} whole" if info["group"] else "take rows as independent",
    )
    yield "Fitted", f"{_time(info['created'])}, with FloDR Dashboard {info['version']}"
    yield "Identity", f"fit {project.fit_id}, data {project.data_id}"


def _picture(state: State, size: tuple[int, int]) -> str:
    return "data:image/png;base64," + base64.b64encode(render(state, "png", *size)).decode()


def _time(iso: str) -> str:
    return f"{datetime.fromisoformat(iso).astimezone():%Y-%m-%d %H:%M %Z}"
