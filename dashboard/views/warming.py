"""Work that the first opening of an analysis panel would otherwise wait for."""

from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from bokeh.document import Document

if TYPE_CHECKING:
    from flodr_core.data.project import Project


def warm(project: "Project") -> None:
    """For a background thread, after the first map: HoloViews takes seconds to load and to draw once."""
    for panel in "selection", "mistakes", "model":
        import_module(f"dashboard.views.{panel}")
    import holoviews as hv

    from dashboard.views.comparison import all_rows
    from dashboard.views.decoder import decoder_of
    from dashboard.views.widgets import Text

    image = hv.Image(np.eye(2))
    # With a document of its own: the current one may be a live tab's, which this thread must not touch.
    hv.renderer("bokeh").get_plot(image * hv.operation.contours(image) * hv.Points([]), doc=Document())
    Text().write("waiting")  # compiles the template
    all_rows(project)
    decoder_of(project).spanning  # noqa: B018 - a cached property
