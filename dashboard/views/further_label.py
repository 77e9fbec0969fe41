"""Ask for the hidden contrast of another label, and watch or cancel it while it is computed."""

from typing import Any

import pandas as pd
import panel as pn

from dashboard.state import State
from dashboard.views import contrast_jobs
from dashboard.views.comparison import MAX_CLASSES
from dashboard.views.widgets import WIDE, Menu, Text

POLL_MS = 400


class FurtherLabel(pn.viewable.Viewer):
    """Shows the project's jobs whoever started them, so a reloaded tab finds its own again."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._watched: list[contrast_jobs.Job] = []
        self._timer: pn.io.PeriodicCallback | None = None
        self._label = Menu(state, "Another label", {})
        self._status = Text(self._act)
        state.param.watch(self._update, "labels")
        self._update()

    def __panel__(self) -> pn.Column:
        return pn.Column(self._label, self._status, **WIDE)

    def _act(self, action: str, label: str) -> None:
        if action == "cancel":
            for job in self._watched:
                if job.label == label:
                    job.cancel()
        elif self._label.value:
            job = contrast_jobs.start(self._state.project, self._label.value, self._state.announce_label)
            self._watched = [job]
        self._update()

    def _update(self, *_: Any) -> None:
        project = self._state.project
        running = contrast_jobs.unfinished(project)
        for job in self._watched:
            if job.status == "stored":
                self._state.notify(f"The hidden contrast of {job.label} is ready.")
        self._watched = [job for job in self._watched if job.status == "failed"] + running
        taken = {*self._state.labels, *(job.label for job in running)}
        names = [
            name for name, kind in project.metadata.dtypes.items() if name not in taken and _can_serve(kind)
        ]
        self._label.offer({name: name for name in names})
        self._label.visible = bool(names)
        self._status.write(
            "contrast_jobs", jobs=self._watched, can_add=bool(names), writable=project.writable
        )
        if running and not self._timer:
            self._timer = pn.state.add_periodic_callback(self._update, POLL_MS)
        elif self._timer and not running:
            self._timer.stop()
            self._timer = None


def _can_serve(kind: Any) -> bool:
    """Numbers are cut into quantiles."""
    return not isinstance(kind, pd.CategoricalDtype) or 2 <= len(kind.categories) <= MAX_CLASSES
