"""What the model decodes at the inspected position or along a path, beside the real rows that are there."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from markupsafe import Markup

from dashboard import theme
from dashboard.columns import Column, field_titles, metadata_titles
from dashboard.map.annotations import input_neighbours, path_steps
from dashboard.map.cloud import all_rows
from dashboard.map.raster import Raster
from dashboard.shipped import shipped_text
from dashboard.views import profiles
from dashboard.views.markup import PAGE_CSS, View, macros
from dashboard.views.pictures import image, row_pictures, smiles_column

if TYPE_CHECKING:
    from dashboard.state import State

N_SAMPLES = 8
N_NEAREST = 5
MAX_COPIES = 100
MAX_METADATA = 40


class Inspector(View):
    _stylesheets: ClassVar[list[str]] = [PAGE_CSS, shipped_text("inspector.css")]
    _follows = (
        *("point", "row", "sample_seed", "path", "neighbours", "panel"),
        *("colour", "overlay", "show_anyway", "labels", "hidden", "kept"),
    )

    def __init__(self, state: "State", raster: Raster) -> None:
        self._raster = raster
        self._decoded: tuple[Any, Markup] = (None, Markup())
        super().__init__(state)

    def on_again(self, _: None) -> None:
        self._state.sample_seed = (self._state.sample_seed + 1) % 2**31

    def on_row(self, row: str) -> None:
        self._state.go_to(range(self._state.project.n_rows)[int(row)])

    def on_neighbours(self, _: None) -> None:
        self._state.neighbours = not self._state.neighbours

    def on_clear(self, _: None) -> None:
        self._state.param.update(point=None, row=None, path=[])

    def draw(self) -> str:
        state, parts = self._state, macros("inspector.html")
        if state.panel != "Inspector":
            return self.html
        if state.path:
            return self._path()
        if state.point is None and state.row is None:
            return parts.welcome()
        rows, copies = self._nearest()
        return parts.place(
            point=state.point,
            decoded=self._decoding(),
            **self._table(rows),
            copies=[(row, state.project.row_names[row]) for row in copies[:MAX_COPIES]],
            n_copies=len(copies),
            own=None if state.row is None else self._own_row(state.row),
        )

    def _nearest(self) -> tuple[list[int], list[int]]:
        """The rows to show, the inspected one first, and all those at its very position if it has company."""
        state = self._state
        own = [] if state.row is None else [state.row]
        if state.point is None:
            return own, []
        rows = self._raster.visible.nearest(state.point[0], state.point[1], N_NEAREST)[0]
        copies = (
            rows[(state.project.embedding[rows] == state.project.embedding[own]).all(axis=1)] if own else []
        )
        nearest = list(dict.fromkeys(own + rows[:N_NEAREST].tolist()))[:N_NEAREST]
        return nearest, np.asarray(copies).tolist() if len(copies) > 1 else []

    def _decoding(self) -> Markup | None:
        """None where there is no data, since the model would only be making something up."""
        state, project = self._state, self._state.project
        if state.point is None or state.row is None:
            return None
        asked = state.point, state.row, state.sample_seed
        if self._decoded[0] != asked:
            at = np.array([state.point], np.float32)
            mean = project.model.inverse_transform(at)
            samples = project.model.sample(at, N_SAMPLES, random_state=state.sample_seed)[0]
            if (images := project.as_pictures(np.vstack([mean, samples]))) is not None:
                drawn = macros("inspector.html").images([image(pixels) for pixels in images])
            else:
                drawn = profiles.decoded_profile(project, mean, samples, state.row)
            self._decoded = asked, drawn
        return self._decoded[1]

    def _shown(self, field: Column, row: int, instead: str = "–") -> str:
        """The value of a field that did not pass is held back, as its overlay is."""
        consent = self._state.show_anyway and field.key in (self._state.overlay, self._state.paired)
        return field.text(row) if field.readable else f"({field.text(row)})" if consent else instead

    def _table(self, rows: list[int]) -> dict[str, Any]:
        state, project = self._state, self._state.project
        keys = list(field_titles(project))
        passed_first = sorted(keys[2:], key=lambda key: not state.column(key).readable)
        contrast = [state.overlay] if state.overlay in keys[2:] else passed_first[:1]
        fields = [state.column(key) for key in keys[:2] + contrast]
        described = [state.colour] if state.colour else []
        described += [key for key in list(metadata_titles(project))[:3] if key != state.colour]
        columns = [state.column(key) for key in described]
        entries = [
            {
                "row": row,
                "name": project.row_names[row],
                "picture": picture,
                "metadata": [(column, column.text(row)) for column in columns],
                "fields": [self._shown(field, row) for field in fields],
            }
            for row, picture in zip(rows, row_pictures(project, rows), strict=True)
        ]
        return {"fields": fields, "entries": entries, "large": bool(smiles_column(project))}

    def _own_row(self, row: int) -> dict[str, Any]:
        state, project = self._state, self._state.project
        facts = [
            (c.title, c.text(row)) for c in map(state.column, list(metadata_titles(project))[:MAX_METADATA])
        ]
        facts += [
            (field.label, self._shown(field, row, "withheld: no pass"))
            for field in map(state.column, field_titles(project))
        ]
        own = {"row": row, "name": project.row_names[row], "facts": facts, "neighbours": None}
        if state.neighbours and state.point:
            in_input = input_neighbours(project, row)
            x, y = project.embedding[row]
            on_map = all_rows(project).nearest(x, y, len(in_input) + 1)[0]
            own["neighbours"] = int(np.isin(in_input, on_map).sum()), len(in_input)
        return own

    def _path(self) -> str:
        state, project = self._state, self._state.project
        at = path_steps(state.path).astype(np.float32)
        on_data = np.flatnonzero(project.model.on_data(at))
        colours = theme.ramp("Viridis", len(at), state.dark)
        steps: list[dict[str, Any]] = [{"colour": colour} for colour in colours]
        profile = None
        if len(on_data):
            means = project.model.inverse_transform(at[on_data])
            if (images := project.as_pictures(means)) is None:
                pictures = profiles.sparklines(project, means)
                profile = profiles.path_profile(project, means, [colours[step] for step in on_data])
            else:
                pictures = [image(pixels) for pixels in images]
            rows = [all_rows(project).nearest(*at[step])[0][0] for step in on_data]
            for step, picture, row, real in zip(
                on_data, pictures, rows, row_pictures(project, rows), strict=True
            ):
                name = state.column(state.colour).text(row) if state.colour else project.row_names[row]
                steps[step] |= {"picture": picture, "row": row, "real": real, "name": name}
        return macros("inspector.html").path(steps, profile)
