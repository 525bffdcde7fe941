"""A figure with a slider. Python computes every frame, and the browser only shows them."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from textwrap import fill
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.course.marks import Mark, Panel, Readout, Stroke, strokes
from pkexamples.course.svg import Drawing
from pkexamples.course.widget import WAKE_UP, widget_html
from pkexamples.display import Output, table
from pkexamples.display.numbers import format_number
from pkexamples.plots.style import BAND_OPACITY, COLORS, LINES, figure, legend

MAX_BYTES = 150_000


@dataclass(frozen=True)
class _Frame:
    strokes: list[Stroke]
    readouts: dict[str, str]  # the slider's own value comes first


def slider(
    frame: Callable[[Any], Iterable[Mark | Readout]],
    *,
    label: str,
    values: ArrayLike,
    start: float,
    panels: Panel | Sequence[Panel],
    alt: str,
    unit: str = "",
    decimals: int | None = None,
) -> Output:
    """Show a figure that the reader changes with a slider.

    Parameters
    ----------
    frame : callable
        Takes one of `values` and returns a list of marks, such as ``Curve`` and ``VLine``,
        and of ``Readout`` numbers. Every frame must have the same read-outs.
    label : str
        What the slider sets.
    values : array_like
        The slider's stops, in increasing order. Twenty to forty feel smooth.
    start : float
        The stop that is shown first, and in print.
    panels : Panel or list of Panel
        The fixed axes: one panel, or two with the first on top.
    alt : str
        What the picture shows and how it changes, for readers who can't see it.
    unit : str, optional
        The unit of `values`.
    decimals : int, optional
        Decimal places for `values`. The default is as many as they need, up to three.

    Returns
    -------
    Output
        The figure. It needs no running kernel, and ``print`` lists its read-outs at every stop.
    """
    stops = np.asarray(values)
    panels = [panels] if isinstance(panels, Panel) else panels
    if stops.ndim != 1 or len(stops) < 2 or not (np.diff(stops) > 0).all():
        raise ValueError("values must be two or more numbers in increasing order")
    first = int(np.abs(stops - start).argmin())
    if not abs(stops[first] - start) <= 1e-6 * np.diff(stops).min():
        raise ValueError(f"start must be one of values, and the nearest is {stops[first]}")
    if len(panels) not in (1, 2):
        raise ValueError(f"panels must hold one or two panels, not {len(panels)}")
    if not label.strip() or not alt.strip():
        raise ValueError("label and alt must not be empty")
    if decimals is None:
        decimals = next((n for n in range(3) if np.allclose(stops, stops.round(n), 0, 1e-9)), 3)

    frames = [
        _frame([Readout(label, value, unit, decimals), *frame(value)], panels)
        for value in stops.tolist()
    ]
    labels = list(frames[0].readouts)
    if any(list(each.readouts) != labels for each in frames):
        raise ValueError("frame must return the same read-outs, in one order, for every value")
    columns = {name: [each.readouts[name] for each in frames] for name in labels}
    if len(set(columns[label])) < len(frames):
        raise ValueError(f"some values look the same with decimals={decimals}")

    html = _html(frames, first, panels, alt)
    if (size := len(html.encode())) >= MAX_BYTES:
        raise ValueError(
            f"the slider takes {size:,} bytes, and the limit is {MAX_BYTES:,}: "
            "use fewer values or fewer marks"
        )
    return Output(table(columns).text, html, {"image/png": _png(frames[first], panels)})


def _frame(parts: list[Mark | Readout], panels: Sequence[Panel]) -> _Frame:
    frame = _Frame([], {})
    for part in parts:
        if isinstance(part, Mark):
            frame.strokes.extend(strokes(part, panels))
        elif not isinstance(part, Readout):
            raise ValueError(f"frame must return marks and read-outs, not {type(part).__name__}")
        elif part.label in frame.readouts:
            raise ValueError(f"the label {part.label!r} is used twice by the slider and read-outs")
        elif isinstance(part.value, str):
            frame.readouts[part.label] = part.value
        elif np.isnan(part.value):
            raise ValueError(f"the read-out {part.label!r} is NaN")
        else:
            frame.readouts[part.label] = format_number(float(part.value), part.decimals, part.unit)
    return frame


def _legend_entries(frames: Iterable[_Frame]) -> dict[str, Stroke]:
    return {s.mark.label: s for frame in frames for s in frame.strokes if s.mark.label}


def _html(frames: list[_Frame], first: int, panels: Sequence[Panel], alt: str) -> str:
    drawing = Drawing(panels, _legend_entries(frames))
    drawn = [[drawing.shape(stroke) for stroke in frame.strokes] for frame in frames]
    # A shape that several frames share is stored once.
    shapes = {shape: i for i, shape in enumerate(dict.fromkeys(s for row in drawn for s in row))}
    data = {
        "axes": drawing.axes,
        "shapes": list(shapes),
        "frames": [
            {"shapes": [shapes[shape] for shape in row], "values": list(frame.readouts.values())}
            for row, frame in zip(drawn, frames, strict=True)
        ],
    }
    # JupyterLab strips scripts and inline SVG from an untrusted notebook, but keeps an image.
    still = b64encode(f"{drawing.axes}{''.join(drawn[first])}</svg>".encode()).decode()
    setting, *readouts = (
        f'<span class="pk-readout"><span>{escape(name)}</span>: '
        f'<b class="pk-value">{escape(text)}</b></span>'
        for name, text in frames[first].readouts.items()
    )
    body = (
        f'<div class="pk-picture"><img width="600" alt="{escape(alt)}" '
        f'src="data:image/svg+xml;base64,{still}"></div>\n'
        f'<label>{setting} <input type="range" min="0" max="{len(frames) - 1}" value="{first}" '
        f'aria-label="{escape(next(iter(frames[0].readouts)))}" autocomplete="off" '
        "disabled></label>\n"
        '<div class="pk-row" aria-live="polite" aria-atomic="true">'
        f"{''.join(f'<div>{readout}</div>' for readout in readouts)}</div>\n"
        f'<p class="pk-still"><em>To move the slider, {WAKE_UP}.</em></p>'
    )
    return widget_html("slider", body, data)


def _png(frame: _Frame, panels: Sequence[Panel]) -> str:
    """Draw one frame for print, with its read-outs underneath. Return it in base 64."""
    from matplotlib import rc_context

    with rc_context({"text.parse_math": False}):
        fig: Any = figure(len(panels), height=1.6 + 1.7 * len(panels))[0]
        for stroke in frame.strokes:
            ax, role = fig.axes[stroke.mark.panel], stroke.mark.role
            if stroke.pen == "area":
                drawn = ax.fill(stroke.x, stroke.y, color=COLORS[role], alpha=BAND_OPACITY, lw=0)
            elif stroke.pen == "dots":
                drawn = ax.plot(stroke.x, stroke.y, "o", color=COLORS[role])
            else:
                drawn = ax.plot(stroke.x, stroke.y, **LINES[role])
            drawn[0].set_label(stroke.mark.label)
        for ax, panel in zip(fig.axes, panels, strict=True):
            for name, axis in (("x", panel.x), ("y", panel.y)):
                ticks = axis.tick_labels()
                ax.set(**{f"{name}scale": "log" if axis.log else "linear"})
                getattr(ax, f"set_{name}ticks")(list(ticks), ticks.values())
                ax.set(**{f"{name}label": axis.label, f"{name}lim": (axis.low, axis.high)})
            ax.minorticks_off()
        if _legend_entries([frame]):
            legend(fig)
        # No-break spaces keep each read-out on one line.
        notes = [f"{name}: {text}".replace(" ", "\xa0") for name, text in frame.readouts.items()]
        fig.supxlabel(fill("    ".join(notes), 62, break_on_hyphens=False), fontsize=9)
        return b64encode(fig.png()).decode()
