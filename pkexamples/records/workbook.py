"""Read the one sheet of an xlsx workbook that holds a chart, in bounded time and memory."""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any
from zipfile import ZipFile

from pkexamples.records.table import HEADER_WITHIN, MAX_ROWS, Row, check_length, refusal

# Real sheets unpack to about ten times their size. Small ones may do as they like.
SMALL_BYTES, MAX_RATIO, MAX_BYTES = 5_000_000, 100, 1_000_000_000
MARGIN = 26  # columns to the right of the header that are still part of the table


def read_sheet(content: bytes, find_header: Callable[[Iterator[Row]], list[str]]) -> list[Row]:
    """Return the rows of the sheet that has a header, with the results of any formulas."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles
            _check_size(ZipFile(io.BytesIO(content)))
            sheets = {sheet.title: sheet for sheet in _sheets(content, computed=False)}
            widths = {name: _width(sheet, find_header) for name, sheet in sheets.items()}
            if len(charts := [name for name, width in widths.items() if width]) > 1:
                raise _Refused(
                    f"the sheets {charts} each have a TIME column: keep one, or pass "
                    "pandas.read_excel(path, sheet_name=...)"
                )
            if not charts:
                return []
            title, width = charts[0], widths[charts[0]] + MARGIN
            rows = dict(_filled(sheets[title].iter_rows(max_col=width, values_only=True)))
            if any(type(cell) is str and cell[:1] == "=" for row in rows.values() for cell in row):
                (results,) = (sheet for sheet in _sheets(content, True) if sheet.title == title)
                rows = dict(_computed(rows, results.iter_rows(max_col=width)))
    except _Refused as cause:
        raise ValueError(str(cause)) from None
    except Exception as cause:  # a damaged archive fails in many ways
        raise ValueError(f"the file can't be read as an xlsx workbook ({cause!r})") from cause
    used = max(
        (n for n in range(width) if any(row[n] is not None for row in rows.values())), default=0
    )
    return [(number, cells[: used + 1]) for number, cells in rows.items()]


class _Refused(Exception):
    """A fault that we have put into words ourselves."""


def _check_size(archive: ZipFile) -> None:
    for part in archive.infolist():
        if part.file_size > min(MAX_BYTES, max(SMALL_BYTES, MAX_RATIO * part.compress_size)):
            raise _Refused(
                f"the file unpacks to {part.file_size / 1e6:,.0f} MB, far more than a chart of its "
                "size would: copy the table to a new workbook, or save it as CSV"
            )
        if part.file_size > SMALL_BYTES and "worksheets/" in part.filename:
            with archive.open(part) as sheet:
                rows = sum(chunk.count(b"</row>") for chunk in iter(lambda: sheet.read(2**20), b""))
            try:
                check_length(rows - HEADER_WITHIN)
            except ValueError as cause:
                raise _Refused(cause) from None


def _sheets(content: bytes, computed: bool) -> Iterator[Any]:
    from openpyxl import load_workbook  # type: ignore[import-untyped]

    for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=computed).worksheets:
        sheet.reset_dimensions()  # some programs state too few rows
        yield sheet


def _width(sheet: Any, find_header: Callable[[Iterator[Row]], list[str]]) -> int:
    """Return the number of columns up to the header's last name, or zero if there is no header."""
    try:
        names = find_header(enumerate(islice(sheet.values, HEADER_WITHIN), start=1))
    except ValueError as cause:
        raise _Refused(cause) from None
    return max((place for place, name in enumerate(names, start=1) if name), default=0)


def _filled(rows: Iterable[tuple[Any, ...]]) -> Iterator[tuple[int, tuple[Any, ...]]]:
    blank = None
    for number, cells in enumerate(islice(rows, 2 * MAX_ROWS), start=1):
        if cells is blank or cells.count(None) == len(cells):
            blank = cells  # a long gap repeats this very object
        else:
            yield number, cells


def _computed(
    formulas: dict[int, tuple[Any, ...]], results: Iterable[Any]
) -> Iterator[tuple[int, tuple[Any, ...]]]:
    for number, cells in enumerate(islice(results, max(formulas)), start=1):
        if number in formulas:
            for written, cell in zip(formulas[number], cells, strict=True):
                if written is not None and cell.value is None and cell.data_type == "n":
                    cause = "its formula has no stored result: open the workbook and save it"
                    raise _Refused(refusal(number, cell.column_letter, cause))
            yield number, tuple(cell.value for cell in cells)
