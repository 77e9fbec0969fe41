"""A button that makes a table and sends it to the browser."""

import asyncio
import io
from collections.abc import Callable

import pandas as pd
import panel as pn

from dashboard.review.store import selection_columns
from dashboard.state import State
from dashboard.views.comparison import selected_rows
from dashboard.views.widgets import STYLE
from flodr_core.data import export
from flodr_core.errors import InputError

MAX_VALUES = 20_000_000  # a download is one message to the browser, held in memory at both ends
KEPT_MS = 5000


class Download(pn.viewable.Viewer):
    def __init__(
        self, state: State, label: str, stem: str, format: str, make: Callable[[], pd.DataFrame]
    ) -> None:
        super().__init__()
        self._format, self._make = format, make
        self.layout = pn.widgets.FileDownload(
            label=label,
            filename=f"{state.project.name}-{stem}.{format}",
            callback=self._content,
            stylesheets=[STYLE],
            margin=0,
        )

    def __panel__(self) -> pn.widgets.FileDownload:
        return self.layout

    async def _content(self) -> io.BytesIO:
        content = io.BytesIO()
        await asyncio.to_thread(lambda: export.write_table(self._make(), content, self._format))
        pn.state.add_periodic_callback(self._forget, KEPT_MS, count=1)
        return content

    def _forget(self) -> None:
        """Or the tab would hold the file for as long as it is open."""
        self.layout.data = ""


def selection_table(state: State) -> pd.DataFrame:
    rows, named = selected_rows(state), selection_columns(state.project)
    most = MAX_VALUES // export.table(state.project, rows[:1], extra=named).shape[1]
    if len(rows) > most:
        raise InputError(f"Past {most:,} rows, name the selection under Review and use flodr export.")
    return export.table(state.project, rows, extra=named)
