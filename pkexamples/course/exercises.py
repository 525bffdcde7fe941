"""Exercises that check the reader's number in the page."""

import math
from collections.abc import Mapping
from html import escape
from itertools import combinations

from pkexamples.course.widget import widget_html
from pkexamples.display.numbers import format_number
from pkexamples.display.output import Output, escape_markdown

RELATIVE_TOLERANCE = 0.01


def exercise(
    prompt: str,
    answer: float,
    *,
    unit: str = "",
    mistakes: Mapping[str, float] | None = None,
    tolerance: float | None = None,
) -> Output:
    """Show a box that checks the reader's number against a computed answer.

    Parameters
    ----------
    prompt : str
        A short label for the box, as plain text.
    answer : float
        The right answer, in `unit`.
    unit : str, optional
        The unit shown beside the box.
    mistakes : dict, optional
        For each typical mistake, the message to show and the value that it leads to.
    tolerance : float, optional
        How far off a number may be and still match, in `unit`. The default is 1% of the
        answer or mistake, which accepts anything right to three significant figures.

    Returns
    -------
    Output
        The exercise. It needs no running kernel, and prints as a blank to fill in.

    Raises
    ------
    ValueError
        If one number could match both the answer and a mistake, or two mistakes.
    """
    if not prompt.strip():
        raise ValueError("prompt must not be empty")
    if tolerance is not None and not 0 < tolerance < math.inf:
        raise ValueError(f"tolerance must be positive and finite, not {tolerance}")
    cases = [("the answer", answer), *(mistakes or {}).items()]
    ranges = [_accepted_range(name, float(value), tolerance) for name, value in cases]
    for i, j in combinations(range(len(cases)), 2):
        if ranges[i][0] <= ranges[j][1] and ranges[j][0] <= ranges[i][1]:
            raise ValueError(
                f"the mistake {cases[j][0]!r} ({cases[j][1]:g}) can't be told from "
                f"{cases[i][0]!r} ({cases[i][1]:g}): change the question or narrow the tolerance"
            )

    # Show enough places that the answer as shown would itself be accepted.
    margin = (ranges[0][1] - ranges[0][0]) / 2
    decimals = max(0, math.ceil(-math.log10(margin) - 0.01)) if margin else 0
    messages = [f"Correct: {format_number(float(answer), decimals, unit)}."]
    messages += [f"Not quite. {message}" for message in mistakes or {}]
    body = (
        f'<div class="pk-row"><label><span>{escape(prompt)}</span> <span class="pk-entry">'
        '<input type="text" size="8" autocomplete="off" disabled> '
        f'{escape(unit)}</span></label> <button type="button" disabled>Check</button></div>\n'
        '<p class="pk-feedback" role="status" aria-live="polite">'
        "Run this cell to check your answer here.</p>"
    )
    replies = [
        {"low": low, "high": high, "message": message}
        for (low, high), message in zip(ranges, messages, strict=True)
    ]
    blank = f"{prompt}: {'_' * 12} {unit}".rstrip()
    return Output(
        blank, widget_html("exercise", body, replies), {"text/markdown": escape_markdown(blank)}
    )


def _accepted_range(name: str, value: float, tolerance: float | None) -> tuple[float, float]:
    """Return the ends of the range, rounded so that they are the same on every machine."""
    if not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value}")
    margin = tolerance or RELATIVE_TOLERANCE * abs(value)
    if margin == 0:
        return 0.0, 0.0
    decimals = 2 - math.floor(math.log10(margin) + 0.01)
    low, high = (
        round(round(end, decimals + 5), decimals) for end in (value - margin, value + margin)
    )
    return low + 0.0, high + 0.0  # adding zero turns -0.0 into 0.0
