"""A small picture of any row: its image, its molecule or else its profile."""

import base64
import io
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup
from PIL import Image

from dashboard.views.profiles import sparklines

if TYPE_CHECKING:
    from flodr_core.data.project import Project

LARGEST_SIDE = 192
_IMAGE = Markup(
    '<img src="{}" alt="{}" '
    'style="display:block;width:100%;aspect-ratio:1;object-fit:contain;border-radius:4px;{}">'
)
_NO_MOLECULE = Markup('<small style="display:grid;place-content:center;aspect-ratio:1">no molecule</small>')


def row_pictures(project: "Project", rows: Any) -> list[Markup]:
    """Square pictures of real rows, each as wide as the box that it is put in."""
    rows = np.asarray(rows, np.intp)
    if (images := project.pictures(rows)) is not None:
        return [image(pixels) for pixels in images]
    if column := smiles_column(project):
        return [molecule(str(smiles)) for smiles in project.metadata[column].iloc[rows]]
    return sparklines(project, project.X[rows])


def png_address(pixels: np.ndarray) -> str:
    picture, content = Image.fromarray(pixels), io.BytesIO()
    if max(picture.size) > LARGEST_SIDE + 8:
        picture.thumbnail((LARGEST_SIDE, LARGEST_SIDE))
    picture.save(content, "png", compress_level=1)
    return "data:image/png;base64," + base64.b64encode(content.getvalue()).decode()


def image(pixels: np.ndarray) -> Markup:
    """Small images keep their sharp pixels: smoothing would hide how blurred a decoding is."""
    return _IMAGE.format(png_address(pixels), "", "image-rendering:pixelated" if len(pixels) <= 64 else "")


@cache
def smiles_column(project: "Project") -> str | None:
    """The first text column with SMILES in its name, if RDKit is there to draw it."""
    table = project.metadata.select_dtypes("category")
    return next((name for name in table if "smiles" in name.lower()), None) if find_spec("rdkit") else None


@lru_cache(maxsize=512)
def molecule(smiles: str) -> Markup:
    from rdkit import Chem, rdBase
    from rdkit.Chem.Draw import rdMolDraw2D

    with rdBase.BlockLogs():
        parsed = Chem.MolFromSmiles(smiles) if len(smiles) <= 2000 else None
    if parsed is None:
        return _NO_MOLECULE
    drawing = rdMolDraw2D.MolDraw2DSVG(160, 160, -1, -1, True)  # letters as text, a third of the bytes
    rdMolDraw2D.PrepareAndDrawMolecule(drawing, parsed)
    drawing.FinishDrawing()
    address = "data:image/svg+xml;base64," + base64.b64encode(drawing.GetDrawingText().encode()).decode()
    return _IMAGE.format(address, smiles, "")
