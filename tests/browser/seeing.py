"""Judge what is on the screen over the four discs of the test projects."""

import numpy as np

from dashboard import theme
from tests.dashboard.projects import CORNERS

HOLE = (-2, -2, 2, 2)


def disc(name, half=2):
    x, y = CORNERS[name]
    return x - half, y - half, x + half, y + half


def ink(tab, box, dark=False):
    """The RGB of the pixels in a box that are not the background."""
    pixels = tab.pixels(*box).reshape(-1, 3)
    return pixels[np.abs(pixels - theme.to_rgb([theme.tokens(dark)["canvas"]])).max(axis=1) > 8]


def shade(tab, box):
    """The colour of the most solid points in a box, on a light page."""
    pixels = ink(tab, box)
    assert len(pixels) > 200, "nothing is drawn there"
    return np.median(pixels[np.argsort(pixels.sum(axis=1))[: len(pixels) // 4]], axis=0)


def closest(tab, box, colours):
    """Which of `colours` the points in a box have."""
    return int(np.linalg.norm(theme.to_rgb(colours) - shade(tab, box), axis=1).argmin())


def legend_entry(tab, name):
    return tab.page.get_by_role("list", name="Legend").get_by_title(name, exact=True)
