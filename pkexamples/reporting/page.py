"""Lay a report out, as text and as one self-contained HTML page."""

import os
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from pkexamples.decisions import Choice
from pkexamples.display import Output
from pkexamples.display.output import as_html
from pkexamples.inference import FittedPosterior

NOT_CLINICAL = "For teaching and research. Not a medical device, and not for clinical decisions."


class Illustration(NamedTuple):
    """A figure, and what it shows."""

    figure: Any
    caption: str

    def __str__(self) -> str:
        return f"[Figure: {self.caption}]"


Part = str | Output | Illustration


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The result of `report`. It shows in a notebook, prints as text, and saves as a page.

    Attributes
    ----------
    title : str
        Its heading.
    concerns : tuple of str
        What deserves a closer look. They stand at the top.
    summary : tuple of str
        The findings, in a few sentences.
    posterior : FittedPosterior
        The fit behind it.
    forecast : FittedPosterior
        The same, with the charted regimen carried on.
    choice : Choice or None
        The search for a regimen, if there was a target.
    """

    title: str
    concerns: tuple[str, ...]
    summary: tuple[str, ...]
    sections: Mapping[str, Sequence[Part]]
    posterior: FittedPosterior
    forecast: FittedPosterior
    choice: Choice | None

    def html(self) -> str:
        """Return the whole page, which needs no other file."""
        return (
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{escape(self.title)}</title>\n</head>\n"
            f"<body>\n<main>\n{self._repr_html_()}\n</main>\n</body>\n</html>\n"
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page to `path`, whole or not at all."""
        write_whole(Path(path), self.html().encode())

    def _repr_html_(self) -> str:
        style = files("pkexamples.reporting").joinpath("report.css").read_text(encoding="utf-8")
        body = [f"<style>{style}</style>", f"<h1>{escape(self.title)}</h1>"]
        body.append(f'<p class="pk-notice">{NOT_CLINICAL}</p>')
        if self.concerns:
            items = "".join(f"<li>{escape(text)}</li>" for text in self.concerns)
            body.append(
                f'<section class="pk-concerns"><h2>Look closer first</h2><ul>{items}</ul></section>'
            )
        for heading, parts in {"In brief": self.summary, **self.sections}.items():
            body.append(
                f"<section><h2>{escape(heading)}</h2>\n{''.join(map(_html, parts))}</section>"
            )
        return '<div class="pk-report mathjax_ignore">\n' + "\n".join(body) + "\n</div>"

    def __repr__(self) -> str:
        sections = {"Look closer first": self.concerns, "In brief": self.summary, **self.sections}
        blocks = [
            [heading.upper(), *map(str, parts)] for heading, parts in sections.items() if parts
        ]
        return "\n\n".join(
            [self.title, NOT_CLINICAL, *(text for block in blocks for text in block)]
        )


def write_whole(path: Path, content: bytes) -> None:
    """Write a file under another name first, so that a failure leaves nothing half-written."""
    path = path.expanduser()
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {path.parent} to write {path.name} in")
    with TemporaryDirectory(dir=path.parent) as folder:
        (draft := Path(folder, "draft")).write_bytes(content)
        draft.replace(path)


def _html(part: Part) -> str:
    if isinstance(part, Illustration):
        data, caption = b64encode(part.figure.png()).decode(), escape(part.caption)
        image = f'<img alt="{caption}" src="data:image/png;base64,{data}">'
        return f"<figure>{image}<figcaption>{caption}</figcaption></figure>\n"
    return (
        f'<div class="pk-scroll" tabindex="0">{part.html}</div>'
        if isinstance(part, Output)
        else as_html([part])
    )
