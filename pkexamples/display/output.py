"""What a notebook shows: one result in the forms for screen, print and terminal."""

import json
import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Any


@dataclass(frozen=True, repr=False)
class Output:
    """A table, exercise or slider. It shows when it is the last line of a notebook cell.

    Parameters
    ----------
    text : str
        The form for a terminal, which ``print`` gives.
    html : str
        The form for a notebook or a web page.
    printed : dict
        The form for paper, keyed by its MIME type.
    """

    text: str
    html: str
    printed: dict[str, Any]

    def __repr__(self) -> str:
        return self.text

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return {"text/plain": self.text, "text/html": self.html, **self.printed}


def widget_html(name: str, body: str, data: object) -> str:
    """Wrap `body` with its style, its data and the script ``<name>.js`` that brings it to life."""
    assets = files("pkexamples.display")
    style = assets.joinpath("widgets.css").read_text(encoding="utf-8")
    script = assets.joinpath(f"{name}.js").read_text(encoding="utf-8")
    # An HTML parser looks inside a script for these two openings alone.
    payload = (
        json.dumps(data, separators=(",", ":")).replace("</", r"<\/").replace("<!", r"<\u0021")
    )
    return (
        f'<div class="pk-widget pk-{name} mathjax_ignore">\n'
        f"<style>{style}</style>\n{body}\n"
        f'<script type="application/json">{payload}</script>\n'
        f"<script>{script}</script>\n</div>"
    )


def escape_markdown(text: str) -> str:
    """Return `text` on one line, with nothing in it that Markdown would act on."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))
