"""The Mistakes panel: where a classifier of a label goes wrong."""

from functools import partial
from typing import Any

import panel as pn
import param

from dashboard.state import State
from dashboard.views.class_losses import ClassLosses
from dashboard.views.classifiers import TITLES, classifiers
from dashboard.views.confusions import Confusions
from dashboard.views.further_label import FurtherLabel
from dashboard.views.judged import Choice
from dashboard.views.section import Sections
from dashboard.views.widgets import WIDE, Menu, Text, side_by_side
from dashboard.views.worst_rows import WorstRows

VIEWS = {"Classes": ClassLosses, "Confusions": Confusions, "Worst rows": WorstRows}


class MistakesPanel(pn.viewable.Viewer):
    active = param.Boolean(True)

    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(**params)
        self.state, self._choice = state, Choice()
        self._label, self._classifier = Menu(state, "Label", {}), Menu(state, "Classifier", {})
        self.sections = Sections({title: partial(view, state, self._choice) for title, view in VIEWS.items()})
        self._views = pn.Column(side_by_side(self._label, self._classifier), self.sections, **WIDE)
        self._nothing = pn.Column(**WIDE)
        self._update()
        for changing, name in (
            (self._label, "value"),
            (self._classifier, "value"),
            (state, "labels"),
            (self, "active"),
        ):
            changing.param.watch(self._update, name)

    def __panel__(self) -> pn.Column:
        return pn.Column(self._views, self._nothing, **WIDE)

    def _update(self, *_: Any) -> None:
        found = classifiers(self.state.project) if self.active else {}
        if found:
            painted = (self.state.overlay or "").removeprefix("hidden:")
            self._label.offer({label: label for label in found}, painted)
            self._classifier.offer({name: TITLES[name] for name in found[self._label.value]})
            self._follow_with_colour()
            self._choice.param.update(label=self._label.value, classifier=self._classifier.value)
        elif self.active and not len(self._nothing):
            explanation = Text()
            explanation.write("no_classifier")
            self._nothing.extend([explanation, FurtherLabel(self.state)])
        self.sections.active = bool(found)
        if self.active:
            self._views.visible, self._nothing.visible = bool(found), not found

    def _follow_with_colour(self) -> None:
        """A map coloured by this panel's loss changes with the classifier."""
        chosen = Choice(label=self._label.value, classifier=self._classifier.value).loss_key
        if self.state.colour == self._choice.loss_key != chosen:
            self.state.colour_by(chosen)
