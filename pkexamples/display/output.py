"""What a notebook shows: one result in the forms for screen, print and terminal."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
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


class Shown(ABC):
    """A result that shows as sentences and tables, in a terminal and in a notebook."""

    @abstractmethod
    def _parts(self) -> list[str | Output]:
        """Return the sentences and tables, in order."""

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self._parts()))

    def _repr_html_(self) -> str:
        return as_html(self._parts())

    def _repr_markdown_(self) -> str:
        return "\n\n".join(
            escape_markdown(part) if isinstance(part, str) else part.printed["text/markdown"]
            for part in self._parts()
        )


def as_html(parts: Iterable[str | Output]) -> str:
    """Join sentences and tables, with all text kept as text."""
    return "\n".join(
        f'<p class="mathjax_ignore">{escape(part)}</p>' if isinstance(part, str) else part.html
        for part in parts
    )


def escape_markdown(text: str) -> str:
    """Return `text` on one line, with nothing in it that Markdown would act on."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))
