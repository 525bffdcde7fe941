"""Labelled tables."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from pkexamples.display.errors import errors_of
from pkexamples.display.numbers import format_number, significant, supported
from pkexamples.display.output import Output, escape_markdown

DEFAULT_DECIMALS = 2


def table(
    data: Mapping[Any, Any] | pd.DataFrame | pd.Series,
    decimals: int | Mapping[Any, int] = DEFAULT_DECIMALS,
    *,
    headers: Sequence[str] | None = None,
    digits: int | None = None,
    missing: str = "–",
) -> Output:
    """Show results as a labelled table.

    Parameters
    ----------
    data : dict, DataFrame or Series
        A dict of columns, or a dict with one value for each label. Put units in the labels.
        A pandas index becomes the first column, unless it is unnamed whole numbers.
    decimals : int or dict
        Decimal places for every float, or a dict of them by column heading or by row label
        (the row's first entry). A row's setting wins over a column's, and floats that the
        dict leaves out get two places. Integers stay whole.
    headers : list of str, optional
        Column headings to show in place of those in `data`.
    digits : int, optional
        Significant digits for every float, in place of `decimals`.
    missing : str
        What to show for a missing value.

    Returns
    -------
    Output
        The table. A truth value shows as yes or no. In a posterior's `summary`, or a comparison
        of regimens, digits that the draws don't support are left out.

    Examples
    --------
    >>> pk.table({"Mean (L/h)": 5.4, "Median (L/h)": 4.0})
    Quantity      Value
    Mean (L/h)     5.40
    Median (L/h)   4.00
    """
    names, columns = _columns(data)
    if headers is not None and len(headers) != len(names):
        raise ValueError(f"headers has {len(headers)} entries for {len(names)} columns")
    rows = list(zip(*columns, strict=True))
    places = decimals if isinstance(decimals, Mapping) else dict.fromkeys(names, decimals)
    if unknown := [key for key in places if key not in names and key not in columns[0]]:
        raise ValueError(f"decimals names no column or row of the table: {unknown}")

    cells = [[str(name) for name in headers or names]]
    errors = errors_of(data)
    for row in rows:
        by_column = [places.get(name, DEFAULT_DECIMALS) for name in names]
        by_row = by_column[:1] + [places.get(row[0], default) for default in by_column[1:]]
        pairs = zip(row, by_row, strict=True)
        cells.append([_cell(value, n, digits, missing, errors) for value, n in pairs])
    numeric = [any(type(value) in (int, float) for value in column) for column in columns]
    return Output(
        _text(cells, numeric), _html(cells, numeric), {"text/markdown": _markdown(cells, numeric)}
    )


def _columns(data: Any) -> tuple[list[Any], list[list[Any]]]:
    """Return the headings, and the columns as lists of plain Python values."""
    if isinstance(data, Mapping):
        pairs = list(data.items())
        if pairs and all(np.ndim(value) == 0 for value in data.values()):
            pairs = [("Quantity", list(data)), ("Value", list(data.values()))]
    else:
        pairs = _pandas_columns(data)
    if not pairs:
        raise ValueError("data has no columns")
    shapes = {name: np.shape(column) for name, column in pairs}
    if len(set(shapes.values())) > 1 or any(len(shape) != 1 for shape in shapes.values()):
        raise ValueError(f"data needs one-dimensional columns of one length, not shapes {shapes}")
    return [name for name, _ in pairs], [[_plain(v) for v in column] for _, column in pairs]


def _pandas_columns(data: Any) -> list[tuple[Any, Any]]:
    if not isinstance(data, pd.DataFrame | pd.Series):
        raise ValueError(f"data must be a dict, DataFrame or Series, not {type(data).__name__}")
    unnamed = ""
    if isinstance(data, pd.Series):
        data, unnamed = data.to_frame(data.name or "Value"), "Quantity"
    levels = [data.index.get_level_values(i) for i in range(data.index.nlevels)]
    index = [(level.name or unnamed, level) for level in levels]
    if data.index.name is None and pd.api.types.is_integer_dtype(data.index):
        index = []
    return index + list(data.astype(object).where(data.notna(), None).items())


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_ | np.ndarray) else value


def _cell(
    value: Any, decimals: int, digits: int | None, missing: str, errors: Mapping[float, float]
) -> str:
    if pd.isna(value) is True:
        return missing
    if isinstance(value, float):
        error = errors.get(value, 0.0)
        return (
            significant(value, digits, error=error) if digits else supported(value, error, decimals)
        )
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return format_number(value, 0)
    return str(value)


def _text(cells: list[list[str]], numeric: list[bool]) -> str:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    specs = [f"{'>' if right else '<'}{n}" for right, n in zip(numeric, widths, strict=True)]
    return "\n".join("  ".join(map(format, row, specs)).rstrip() for row in cells)


def _html(cells: list[list[str]], numeric: list[bool]) -> str:
    def line(row: list[str], tags: list[str]) -> str:
        entries = (
            f'<{tag} style="text-align:{"right" if right else "left"}">{escape(text)}</{tag}>'
            for text, tag, right in zip(row, tags, numeric, strict=True)
        )
        return f"<tr>{''.join(entries)}</tr>\n"

    head = line(cells[0], ["th" if text else "td" for text in cells[0]])
    body = "".join(line(row, ["td"] * len(row)) for row in cells[1:])
    return (
        '<table class="pk-table mathjax_ignore">\n'
        f"<thead>\n{head}</thead>\n<tbody>\n{body}</tbody>\n</table>"
    )


def _markdown(cells: list[list[str]], numeric: list[bool]) -> str:
    lines = [[escape_markdown(text) for text in row] for row in cells]
    lines.insert(1, ["--:" if right else ":--" for right in numeric])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
