"""What is hidden here: the selected rows along the directions that separate a label's classes."""

from dataclasses import dataclass

import holoviews as hv
import numpy as np

from dashboard import theme
from dashboard.columns import Column
from dashboard.state import State
from dashboard.views.charts import Chart, styled
from dashboard.views.comparison import MAX_CLASSES, label_titles, selected_rows
from dashboard.views.ranked_features import RankedFeatures
from dashboard.views.section import Section
from dashboard.views.widgets import Menu, Text
from flodr_core.analysis import HiddenDirections, correlations, hidden_directions
from flodr_core.errors import InputError


@dataclass(frozen=True)
class Uncovered:
    label: Column
    directions: HiddenDirections
    correlations: np.ndarray  # (shown features, 2)


class HiddenHere(Section):
    follows = ("selection", "palette")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._shown: Uncovered | None = None
        titles = self._titles()
        wanted = [(state.overlay or "").removeprefix("hidden:"), *state.labels]
        first = next((f"meta:{label}" for label in wanted if f"meta:{label}" in titles), state.colour)
        self._label = Menu(state, "What is hidden here about", titles, first)
        self._label.param.watch(self.refresh, "value")
        state.param.watch(lambda *_: self._label.offer(self._titles()), ["labels", "extra_columns"])
        self._verdict, self._legend = Text(), Text()
        self._scatter = Chart(state, "hidden", self._go_to_nearest)
        self._carriers = [(Text(), RankedFeatures(state, f"carriers-{i}", 8)) for i in (1, 2)]
        self.controls.append(self._label)
        self.body.extend([self._verdict, self._scatter, self._legend])
        self.body.extend([part for pair in self._carriers for part in pair])

    def compute(self) -> Uncovered:
        rows, project = selected_rows(self.state), self.project
        if not self._label.value:
            raise InputError(
                f"This needs a column with 2 to {MAX_CLASSES} classes, and the project has none."
            )
        label = self.state.column(self._label.value)
        if label.categories is None:  # a number, in the quantiles that its contrast used
            contrast = project.contrast(label.title)
            label = Column(label.key, label.title, contrast.codes, contrast.classes)
        found = hidden_directions(project.X, project.embedding, label.values, rows, project.groups)
        return Uncovered(label, found, correlations(project.shown_matrix, found.rows, found.scores))

    def draw(self, result: Uncovered) -> None:
        self._shown, label, found = result, result.label, result.directions
        names, cycle = np.array(label.categories, object), np.array(label.colours(self.state.palette))
        codes = label.values[found.rows]
        means = [found.scores[codes == code].mean(axis=0) for code in found.classes]
        x, y = np.vstack([found.scores, *means]).T
        kinds, is_mean = np.r_[codes, found.classes], np.arange(len(x)) >= len(codes)
        columns = {
            "x": x,
            "y": y,
            "colour": cycle[kinds % len(cycle)],
            "kind": names[kinds],
            "row": [*self.project.row_names[found.rows], *["mean"] * len(means)],
            "width": np.where(is_mean, 14, 6 if len(codes) < 300 else 4),
            "edge": is_mean.astype(float),
        }
        points = styled(
            hv.Points(columns, vdims=list(columns)[2:]),
            fill_color="colour",
            fill_alpha=0.8,
            size="width",
            line_alpha="edge",
            line_color=theme.tokens(self.state.dark)["text"],
            line_width=1.5,
            hover_tooltips="<b>@kind</b> @row",
        )
        (x0, y0), (x1, y1) = np.quantile(found.scores, [0.002, 0.998], axis=0) + np.array([[-0.3], [0.3]])
        second = "direction 2" if found.n_directions == 2 else "largest other variation"
        self._scatter.plot(points, 250, xlabel="direction 1", ylabel=second, xlim=(x0, x1), ylim=(y0, y1))
        self._verdict.write("hidden_verdict", found=found)
        entries = [(names[code], cycle[code % len(cycle)]) for code in found.classes]
        self._legend.write(
            "hidden_legend", found=found, entries=entries, has_groups=self.project.groups is not None
        )
        for i, (title, features) in enumerate(self._carriers):
            title.visible = features.layout.visible = found.found and i < found.n_directions
            if title.visible:
                title.write("carriers", direction=i + 1)
                features.plot(result.correlations[:, i], lambda j: "correlation with the direction")

    def _titles(self) -> dict[str, str]:
        return {f"meta:{label}": label for label in self.state.labels} | label_titles(self.state, MAX_CLASSES)

    def _go_to_nearest(self, x: float, y: float) -> None:
        if self._shown:
            found = self._shown.directions
            self.state.go_to(found.rows[np.linalg.norm(found.scores - (x, y), axis=1).argmin()])
