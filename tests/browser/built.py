"""The built site's pages, and what the notebooks behind them have stored."""

import os
from functools import cache
from pathlib import Path

import nbformat
from bs4 import BeautifulSoup

SITE = Path(os.environ.get("PKEXAMPLES_SITE", Path(__file__).parents[2] / "_build/html")).resolve()
SOURCES = SITE.parents[1]
BUILT = sorted(path.relative_to(SITE).as_posix() for path in SITE.glob("book/**/*.html"))
API = "book/back-matter/api/"
API_PAGES = [name for name in BUILT if name.startswith(API)]
PAGES = [name for name in BUILT if name not in API_PAGES]

PHONE = {"width": 360, "height": 700}
DESKTOP = {"width": 1280, "height": 800}


@cache
def parsed(name):
    return BeautifulSoup((SITE / name).read_text(encoding="utf-8"), "html.parser")


@cache
def anchors(name):
    return {tag["id"] for tag in parsed(name).find_all(id=True)}


def pages_with(text):
    return [name for name in PAGES if text in (SITE / name).read_text(encoding="utf-8")]


def stored_widgets(name, kind):
    """The page's sliders or exercises as committed, which nbval holds to the package."""
    notebook = nbformat.read((SOURCES / name).with_suffix(".ipynb"), as_version=4)
    outputs = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    return [out for out in outputs if f"pk-widget pk-{kind}" in out.get("text/html", "")]


def answer(exercise, text):
    """Type `text` in an exercise's box, and return the reply."""
    box = exercise.get_by_role("textbox")
    box.fill(text)
    box.press("Enter")
    return exercise.get_by_role("status").text_content()
