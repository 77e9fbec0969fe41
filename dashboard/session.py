"""Open one tab of the dashboard, in a browser or in a notebook."""

import sys
import warnings
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import panel as pn
from bokeh.document import Document
from bokeh.io.doc import patch_curdoc
from bokeh.model import Model
from bokeh.models import CustomJS
from panel.io.state import set_curdoc

from dashboard.page import Page
from dashboard.review.panel import ReviewPanel, show_note
from dashboard.review.room import Room, room_of
from dashboard.review.tab import Tab, explain
from dashboard.shipped import shipped_text
from dashboard.state import State
from flodr_core.errors import InputError

if TYPE_CHECKING:
    from flodr_core.data.project import Project

NOTEBOOK_HEIGHT = 720

# BokehJS sends a panel that was added later back in full with its first event. Bokeh ignores the copy.
warnings.filterwarnings("ignore", "reference already known")

_tabs: "WeakValueDictionary[int, Tab]" = WeakValueDictionary()  # by the id of their document


def notebook_app(project: "Project") -> Page:
    if "ipykernel" in sys.modules:
        pn.extension(inline=True)  # inline, so that the notebook too asks no other host for scripts
    # With a design, panel-material-ui would wrap the page in a theme of its own.
    return _page(Tab(State(project), room_of(project)), height=NOTEBOOK_HEIGHT, design=None)


def start_session(room: Room, has_chooser: bool, document: Document) -> None:
    """Fill the document of a new browser tab, with the view that its address names."""
    request = document.session_context.request  # type: ignore[union-attr]
    document.template = shipped_text("server_app.html")  # type: ignore[assignment]
    document.config.update(reconnect_session=False, notify_connection_status=False)
    document.js_on_event("connection_lost", CustomJS(code="dispatchEvent(new Event('flodr-disconnected'))"))
    with patch_curdoc(document), set_curdoc(document):  # Bokeh and Panel each have a current document
        try:
            state = State(room.project)
            tab = Tab(state, room, request.visitor, linkable=True, has_chooser=has_chooser)
            _tabs[id(document)] = tab
            if link := request.arguments.get("view"):
                try:
                    tab.greeting = room.links.decode(link[0].decode(errors="replace")).show(state)
                except InputError as error:
                    tab.greeting = str(error)
            page: pn.viewable.Viewable = _page(tab)
        except Exception as error:
            page = pn.pane.Str(f"This project could not be opened. {explain(error)}", margin=40)
        page.server_doc(document, title=f"{room.project.name} · FloDR", location=False)
    document.on_session_destroyed(partial(_release, page, document.roots[0]))


def report_to_tab(error: BaseException) -> None:
    """Panel's exception handler: tell the tab whose callback failed, and no other."""
    message = explain(error)
    if tab := _tabs.get(id(pn.state.curdoc)):
        tab.later(partial(tab.state.notify, message))


def _release(page: pn.viewable.Viewable, root: Model, _: Any) -> None:
    """Panel's own clean-up stops at a JSComponent, whose list of children Bokeh has emptied by then."""
    for part in page.select():
        part._cleanup(root)


def _page(tab: Tab, **layout: Any) -> Page:
    def open_pin(event: Any) -> None:
        if event.new in tab.room.board.notes:
            tab.state.panel = "Review"
            show_note(tab, event.new)

    tab.state.param.watch(open_pin, "opened_pin", onlychanged=False)
    return Page(tab.state, panels={"Review": partial(ReviewPanel, tab)}, header=[tab], **layout)
