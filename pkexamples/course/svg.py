"""A slider's picture as SVG, in whole-number coordinates that are the same on every machine."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pkexamples.course.marks import Panel, Stroke
from pkexamples.plots.style import BAND_OPACITY, COLORS, LINES

# Three units make a pixel on a wide screen.
WIDTH = 1800
FONT = 56
LEFT, RIGHT, BELOW, LEGEND_ROW = 250, 70, 210, 80
DASHES = {"-": "", "--": "30 14", ":": "8 13", "-.": "48 13 8 13"}


class Drawing:
    """The fixed part of the picture, and the means to place strokes on it."""

    def __init__(self, panels: Sequence[Panel], legend: Mapping[str, Stroke]) -> None:
        self.panels = panels
        self.width, self.height = WIDTH - LEFT - RIGHT, 800 if len(panels) == 1 else 540
        key, top = _legend(legend)
        self.tops = [top + i * (self.height + BELOW) for i in range(len(panels))]
        size = f"{WIDTH} {self.tops[-1] + self.height + BELOW - 20}"
        #: The opening tag, the legend and the axes. Shapes and a closing tag follow it.
        self.axes = (
            f"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {size}' font-size='{FONT}' "
            "font-family='Helvetica,Arial,sans-serif' stroke-width='8' stroke-linejoin='round' "
            f"style='background:#fff'>{key}{''.join(map(self._panel, panels, self.tops))}"
        )

    def shape(self, stroke: Stroke) -> str:
        """Return one stroke, cut off at its panel's edges."""
        panel, top = self.panels[stroke.mark.panel], self.tops[stroke.mark.panel]
        x = _whole(self.width * panel.x.fraction(stroke.x))
        y = _whole(self.height * (1 - panel.y.fraction(stroke.y)))
        points: NDArray[np.int64] = np.column_stack([x, y])
        if stroke.pen == "dots":  # drawn whole, even on an edge
            inside = ((points >= 0) & (points <= [self.width, self.height])).all(axis=1)
            return _path(stroke, points[inside] + np.array([LEFT, top]))
        window = f"x='{LEFT}' y='{top}' width='{self.width}' height='{self.height}'"
        return f"<svg {window}>{_path(stroke, _simplify(points))}</svg>"

    def _panel(self, panel: Panel, top: int) -> str:
        bottom, grid, text = top + self.height, "", ""
        for tick, label in panel.x.tick_labels().items():
            x = LEFT + _whole(self.width * panel.x.fraction(tick))
            grid += f"M{x} {top}V{bottom}"
            text += _text(label, x, bottom + 70, "middle")
        for tick, label in panel.y.tick_labels().items():
            y = bottom - _whole(self.height * panel.y.fraction(tick))
            grid += f"M{LEFT} {y}h{self.width}"
            text += _text(label, LEFT - 18, y + 19, "end")
        y_label = _text(panel.y.label, -(top + self.height // 2), 68, "middle")
        return (
            f"<path d='{grid}' stroke='#ebebeb' stroke-width='3'/>"
            f"<path d='M{LEFT} {top}V{bottom}h{self.width}' fill='none' stroke='#000' "
            f"stroke-width='4'/>{text}<g transform='rotate(-90)'>{y_label}</g>"
            + _text(panel.x.label, LEFT + self.width // 2, bottom + 150, "middle")
        )


def _legend(entries: Mapping[str, Stroke]) -> tuple[str, int]:
    """Flow the entries into rows. Return them, and the height at which the panels begin."""
    svg, x, y = "", 60, 60
    samples = {
        "line": [[0, 0], [100, 0]],
        "area": [[0, -22], [100, -22], [100, 22], [0, 22]],
        "dots": [[70, 0]],
    }
    for label, stroke in entries.items():
        width = 190 + len(label) * FONT * 11 // 20
        if x > 60 and x + width > WIDTH:
            x, y = 60, y + LEGEND_ROW
        svg += _path(stroke, np.array(samples[stroke.pen]) + [x, y])
        svg += _text(label, x + 120, y + 19, "start")
        x += width
    return svg, y + LEGEND_ROW if entries else y


def _text(text: str, x: object, y: object, anchor: str) -> str:
    return f"<text x='{x}' y='{y}' text-anchor='{anchor}'>{escape(text)}</text>"


def _path(stroke: Stroke, points: NDArray[np.int64]) -> str:
    if not len(points):
        return ""
    color = COLORS[stroke.mark.role]
    if stroke.pen == "dots":
        dots = "".join(f"M{x} {y}h0" for x, y in points)
        return f"<path d='{dots}' stroke='{color}' stroke-width='34' stroke-linecap='round'/>"
    steps = np.diff(points, axis=0, prepend=0)
    outline = "m" + " ".join(map(str, steps.ravel())).replace(" -", "-")
    if stroke.pen == "area":
        return f"<path d='{outline}' fill='{color}' opacity='{BAND_OPACITY}'/>"
    dashes = DASHES[LINES[stroke.mark.role]["linestyle"]]
    dashing = f" stroke-dasharray='{dashes}'" if dashes else ""
    return f"<path d='{outline}' fill='none' stroke='{color}'{dashing}/>"


def _whole(coordinates: ArrayLike) -> NDArray[np.int64]:
    """Round. The offset keeps round inputs off the ties, where noise would pick the side."""
    return np.floor(np.clip(coordinates, -99_999, 99_999) + 0.50123).astype(np.int64)


def _simplify(points: NDArray[np.int64]) -> NDArray[np.int64]:
    """Drop the points that move the line by one unit or less (Ramer-Douglas-Peucker)."""
    keep = np.ones(len(points), dtype=bool)
    spans = [(0, len(points) - 1)]
    while spans:
        first, last = spans.pop()
        if last - first < 2:
            continue
        chord, offsets = points[last] - points[first], points[first + 1 : last] - points[first]
        along = np.clip(offsets @ chord / max(chord @ chord, 1), 0, 1)
        squared_distance = ((offsets - along[:, None] * chord) ** 2).sum(axis=1)
        if squared_distance.max() <= 1:
            keep[first + 1 : last] = False
        else:
            furthest = first + 1 + int(squared_distance.argmax())
            spans += [(first, furthest), (furthest, last)]
    return points[keep]
