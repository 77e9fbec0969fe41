"""The pages, scripts and styles that ship in the wheel."""

from functools import cache
from importlib.resources import files
from pathlib import Path

import jinja2

APP_FILES = Path(str(files("flodr_assets") / "app"))


@cache
def template(name: str) -> jinja2.Template:
    """A shipped HTML template. Every value that it is given is escaped."""
    return jinja2.Environment(loader=jinja2.FileSystemLoader(APP_FILES), autoescape=True).get_template(name)


def shipped_text(name: str) -> str:
    return (APP_FILES / name).read_text(encoding="utf-8")
