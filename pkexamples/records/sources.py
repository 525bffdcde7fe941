"""Open a CSV file, a workbook or a DataFrame as a table of cells."""

import csv
import io
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from functools import cache
from itertools import chain, islice
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from pkexamples.records.table import Cell, Table, refusal

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | IO[str] | IO[bytes] | pd.DataFrame"
Row = tuple[int, Sequence[Any]]  # its number as the user sees it, and its cells

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
HEADER_WITHIN = 50
MISSING = {"", ".", "NA", "N/A", "NAN", "NULL"}
NO_HEADER = (
    f"no column is named TIME in the first {HEADER_WITHIN} rows. The table needs a header such "
    "as ID,TIME,AMT,DV, without units, and with commas, semicolons or tabs between the names"
)


def open_table(source: Source) -> Table:
    """Return the table in a path, an open file or a DataFrame."""
    if isinstance(source, str | os.PathLike):
        with open(os.path.expanduser(source), "rb") as file:
            return open_table(file)
    if not callable(read := getattr(source, "read", None)):
        return _from_frame(source)
    try:
        content = read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"the file is over the limit of {MAX_BYTES // 10**6} MB")
        if isinstance(content, str):
            return _from_text(content.removeprefix("\ufeff"))
        if content.startswith(b"PK\x03\x04"):
            return _from_workbook(content)
        return _from_text(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(
            'the file is neither UTF-8 text nor xlsx: save it as "CSV UTF-8" or as .xlsx'
        ) from None


def _from_text(text: str) -> Table:
    for separator in ",;\t":
        lines = islice(io.StringIO(text, newline=None), HEADER_WITHIN)
        split = (line.replace('"', "").split(separator) for line in lines)
        if _find_header(enumerate(split, start=1)):
            return _table(_csv_rows(text, separator), separator)
    raise ValueError(NO_HEADER)


def _csv_rows(text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as cause:
        raise ValueError(f"row {line}: check its quotation marks ({cause})") from None


def _from_frame(frame: Any) -> Table:
    import pandas as pd  # slow to import, and a CSV file doesn't need it

    if not isinstance(frame, pd.DataFrame):
        raise ValueError(
            f"source must be a path, an open file or a DataFrame, not {type(frame).__name__}"
        )
    _check_length(len(frame))
    if named := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(named)
    cells = frame.to_numpy(dtype=object, copy=True)
    cells[frame.isna().to_numpy(dtype=bool)] = None
    return _table(enumerate(chain([list(frame.columns)], map(tuple, cells)), start=1))


def _from_workbook(content: bytes) -> Table:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles
            sheets = _sheets(content, computed=False)
            formulas = any(
                cell.data_type == "f" for rows in sheets.values() for row in rows for cell in row
            )
            results = _sheets(content, computed=True) if formulas else sheets
    except Exception as cause:  # a damaged archive fails in many ways
        raise ValueError(f"the file can't be read as an xlsx workbook ({cause})") from cause
    if not sheets:
        raise ValueError(NO_HEADER)
    if len(sheets) > 1:
        raise ValueError(
            f"the sheets {list(sheets)} each have a TIME column: keep one, or pass "
            "pandas.read_excel(path, sheet_name=...)"
        )
    [(title, rows)] = sheets.items()
    for row, computed in zip(rows, results[title], strict=True) if formulas else ():
        for cell, result in zip(row, computed, strict=True):
            if cell.data_type == "f" and result.value is None and result.data_type == "n":
                cause_text = "its formula has no stored result: open the workbook and save it"
                raise refusal(cell.row, cell.column_letter, cause_text)
    width = max(map(len, rows))
    return _table(
        (number, [*cells, *[None] * (width - len(cells))])
        for number, cells in _values(results[title])
    )


def _sheets(content: bytes, computed: bool) -> dict[str, list[Any]]:
    """Return the rows of each sheet that has a header, with formulas or with their results."""
    from openpyxl import load_workbook  # type: ignore[import-untyped]

    sheets = {}
    for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=computed).worksheets:
        sheet.reset_dimensions()  # some programs state too few rows
        if _find_header(_values(sheet.rows)):
            sheets[sheet.title] = list(islice(sheet.rows, 2 * MAX_ROWS))
    return sheets


def _values(rows: Iterable[Any]) -> Iterator[Row]:
    return enumerate(([cell.value for cell in row] for row in rows), start=1)


def _find_header(rows: Iterator[Row]) -> list[str]:
    """Return the names in the first row that has TIME, passing over any title above it."""
    data_above = None
    for number, cells in islice(rows, HEADER_WITHIN):
        names = ["" if cell is None else str(cell).lstrip("# ").strip().upper() for cell in cells]
        if "TIME" in names:
            if data_above:
                raise ValueError(f"row {data_above} holds numbers but stands above the header")
            return names
        if sum(name.replace(".", "").isdigit() for name in names) > 1:
            data_above = number
    return []


def _table(rows: Iterator[Row], separator: str = "") -> Table:
    if not (names := _find_header(rows)):
        raise ValueError(NO_HEADER)
    numbers, body = [], []
    clean = cache(_cell) if separator else _cell  # a text file's cells mostly repeat
    for number, raw in rows:
        if (cells := tuple(map(clean, raw))).count(None) < len(cells):
            numbers.append(number)
            body.append(cells)
            _check_length(len(body))
    if not body:
        raise ValueError("the table has a header but no rows")
    names = _fit_header(names, body, numbers)
    columns: dict[str, list[Cell]] = {}
    for place, (name, column) in enumerate(zip(names, zip(*body, strict=True), strict=True), 1):
        if name in columns:
            raise ValueError(f"column {name}: two columns have this name; keep one")
        if name:
            columns[name] = list(column)
        elif place > 1:  # R and pandas save their row labels in a nameless first column
            for number, cell in zip(numbers, column, strict=True):
                if cell is not None:
                    raise refusal(number, str(place), f"{cell!r} has no column name above it")
    return Table(columns, numbers, separator)


def _fit_header(names: list[str], body: list[tuple[Cell, ...]], numbers: list[int]) -> list[str]:
    """Allow a spare separator after the header or after every row, but no ragged row."""
    width = len(body[0])
    if all(len(cells) == width for cells in body) and not any(names[width:]):
        return (names + [""] * width)[:width]
    number, cells = next(
        row for row in zip(numbers, body, strict=True) if len(row[1]) != len(names)
    )
    raise ValueError(
        f"row {number} has {len(cells)} cells, but the header has {len(names)}: look for a "
        "missing or extra separator, or a comma inside a number or a note"
    )


def _cell(value: Any) -> Cell:
    if value is None:
        return None
    if isinstance(value, float) or (type(value) is int and abs(value) < 10**11):  # not a long ID
        return float(value)
    if isinstance(value, timedelta):
        return value.total_seconds() / 3600
    text = str(value).strip()
    return None if text.upper() in MISSING else text


def _check_length(rows: int) -> None:
    if rows > MAX_ROWS:
        raise ValueError(f"the table is over the limit of {MAX_ROWS:,} rows")
