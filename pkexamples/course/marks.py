"""The parts of a slider's picture: fixed panels, and the marks and read-outs of one frame."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pkexamples.plots.style import COLORS

# The x and y of one unbroken line, outline or set of dots.
Trace = tuple[ArrayLike, ArrayLike]


@dataclass(frozen=True)
class Axis:
    """A labelled axis with fixed ends.

    Parameters
    ----------
    label : str
        The quantity and its unit, as plain text.
    low, high : float
        The ends. Whatever lies beyond them is cut off.
    log : bool
        Whether the scale is logarithmic.
    ticks : list of float, optional
        Where to put the numbers. The default is a few round values.
    """

    label: str
    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    ticks: Sequence[float] | None = None

    def __post_init__(self) -> None:
        if not (0 if self.log else -math.inf) < self.low < self.high < math.inf:
            raise ValueError(
                f"axis {self.label!r} needs finite ends with low < high, both positive on a log "
                f"scale, not {self.low} and {self.high}"
            )

    def fraction(self, values: ArrayLike) -> NDArray[np.float64]:
        """Return how far along the axis `values` lie, from 0 at its low end to 1 at its high."""
        values, low, high = np.asarray(values, dtype=float), self.low, self.high
        if self.log:
            values, low, high = np.log(np.maximum(values, 1e-300)), math.log(low), math.log(high)
        return (values - low) / (high - low)

    def tick_labels(self) -> dict[float, str]:
        """Return the text at each tick."""
        ticks = self._round_values() if self.ticks is None else self.ticks
        return {
            tick: f"{tick:g}".replace("-", "−")
            for tick in ticks
            if -1e-9 <= self.fraction(tick) <= 1 + 1e-9
        }

    def _round_values(self) -> list[float]:
        from matplotlib.ticker import Locator, LogLocator, MaxNLocator

        locator: Locator = MaxNLocator(nbins=7, steps=[1, 2, 5, 10])
        if self.log and self.high / self.low >= 8:
            locator = LogLocator(
                subs=(1, 2, 5) if self.high / self.low <= 200 else (1,), numticks=8
            )
        # Rounding keeps a tick at zero from reading 1e-17.
        return [round(float(tick), 12) + 0.0 for tick in locator.tick_values(self.low, self.high)]


@dataclass(frozen=True)
class Panel:
    """One pair of axes in a slider's picture.

    Parameters
    ----------
    x, y : Axis
        The horizontal and the vertical axis.
    """

    x: Axis
    y: Axis


@dataclass(frozen=True, kw_only=True)
class Mark:
    """Something drawn in a slider's frame. Every kind of mark takes these keywords.

    Parameters
    ----------
    role : str
        What the mark stands for, which sets its colour and dashes: a key of ``COLORS``.
    label : str, optional
        Its entry in the legend.
    panel : int
        0 for the upper panel, and 1 for the lower.
    """

    role: str = "posterior"
    label: str = ""
    panel: int = 0

    def __post_init__(self) -> None:
        if self.role not in COLORS:
            raise ValueError(f"role must be one of {', '.join(COLORS)}, not {self.role!r}")

    def _traces(self, panel: Panel) -> list[tuple[str, Trace]]:
        """Return what to draw, each trace with its pen: "line", "area" or "dots"."""
        raise NotImplementedError


@dataclass(frozen=True)
class Curve(Mark):
    """A line through the points `x`, `y`."""

    x: ArrayLike
    y: ArrayLike

    def _traces(self, panel: Panel) -> list[tuple[str, Trace]]:
        return [("line", (self.x, self.y))]


@dataclass(frozen=True)
class Band(Mark):
    """Shading between `low` and `high` along `x`. Either edge may be a single number."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike

    def _traces(self, panel: Panel) -> list[tuple[str, Trace]]:
        x, low, high = np.broadcast_arrays(self.x, self.low, self.high)
        return [("area", (np.r_[x, x[::-1]], np.r_[low, high[::-1]]))]


@dataclass(frozen=True)
class Points(Mark):
    """A dot at each `x`, `y`."""

    x: ArrayLike
    y: ArrayLike

    def _traces(self, panel: Panel) -> list[tuple[str, Trace]]:
        return [("dots", (self.x, self.y))]


@dataclass(frozen=True)
class Stems(Mark):
    """A dot at each `x`, `y` on a line up from zero, for a discrete distribution."""

    x: ArrayLike
    y: ArrayLike

    def _traces(self, panel: Panel) -> list[tuple[str, Trace]]:
        lines = [("line", (x, [0, y])) for x, y in np.broadcast(self.x, self.y)]
        return [*lines, ("dots", (self.x, self.y))]


@dataclass(frozen=True)
class VLine(Mark):
    """A vertical line across the panel at `x`."""

    x: float

    def _traces(self, panel: Panel) -> list[tuple[str, Trace]]:
        return [("line", (self.x, [panel.y.low, panel.y.high]))]


@dataclass(frozen=True)
class HLine(Mark):
    """A horizontal line across the panel at `y`."""

    y: float

    def _traces(self, panel: Panel) -> list[tuple[str, Trace]]:
        return [("line", ([panel.x.low, panel.x.high], self.y))]


@dataclass(frozen=True)
class Readout:
    """A labelled number under a slider.

    Parameters
    ----------
    label : str
        What the number is.
    value : float or str
        The number, or a short text to show as it is.
    unit : str, optional
        The number's unit.
    decimals : int
        Decimal places.
    """

    label: str
    value: float | str
    unit: str = ""
    decimals: int = 2


@dataclass(frozen=True)
class Stroke:
    """One trace of a mark, checked and ready to draw on screen or on paper."""

    mark: Mark
    pen: str
    x: NDArray[np.float64]
    y: NDArray[np.float64]


def strokes(mark: Mark, panels: Sequence[Panel]) -> list[Stroke]:
    """Break `mark` into lines, areas and dots."""
    name = f"{type(mark).__name__} {mark.label or mark.role!r}"
    if mark.panel not in range(len(panels)):
        raise ValueError(f"{name} is for panel {mark.panel}, but there are {len(panels)} panels")
    result = []
    for pen, trace in mark._traces(panels[mark.panel]):
        x, y = np.broadcast_arrays(*(np.array(part, dtype=float, ndmin=1) for part in trace))
        if x.ndim != 1 or not np.isfinite([x, y]).all():
            raise ValueError(f"{name} needs finite, one-dimensional coordinates")
        result.append(Stroke(mark, pen, x, y))
    return result
