"""Open a CSV file, a workbook or a DataFrame as a table of cells."""

import csv
import io
import os
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import IO, Any, TypeAlias

import pandas as pd

from pkexamples.records.layout import NO_HEADER, as_table, find_header
from pkexamples.records.table import HEADER_WITHIN, Row, Table, check_length
from pkexamples.records.workbook import read_sheet

Source: TypeAlias = "str | os.PathLike[str] | IO[str] | IO[bytes] | pd.DataFrame"
MAX_BYTES = 200_000_000


def open_table(source: Source, renamed: Mapping[str, str | None]) -> Table:
    """Return the table in a path, an open file or a DataFrame, with columns `renamed`."""
    if isinstance(source, str | os.PathLike):
        with open(os.path.expanduser(source), "rb") as file:
            return open_table(file, renamed)
    if isinstance(source, pd.DataFrame):
        return as_table(_frame_rows(source), renamed)
    if not callable(read := getattr(source, "read", None)):
        raise ValueError(
            f"source must be a path, an open file or a DataFrame, not {type(source).__name__}"
        )
    try:
        content = read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"the file is over the limit of {MAX_BYTES // 10**6} MB")
        if isinstance(content, str):
            return _from_text(content.removeprefix("\ufeff"), renamed)
        if content.startswith(b"PK\x03\x04"):
            rows = read_sheet(content, partial(find_header, renamed=renamed))
            return as_table(iter(rows), renamed)
        return _from_text(content.decode("utf-8-sig"), renamed)
    except UnicodeDecodeError:
        raise ValueError(
            'the file is neither UTF-8 text nor xlsx: save it as "CSV UTF-8" or as .xlsx'
        ) from None


def _from_text(text: str, renamed: Mapping[str, str | None]) -> Table:
    lines = list(islice(io.StringIO(text, newline=None), HEADER_WITHIN))
    for separator in ",;\t":
        split = (line.replace('"', "").split(separator) for line in lines)
        if find_header(enumerate(split, start=1), renamed):
            return as_table(_csv_rows(text, separator), renamed, separator)
    # Spaces come last, and need more than TIME, as a title may hold that word.
    if {"AMT", "DV"} & set(find_header(_spaced_rows("".join(lines)), renamed)):
        return as_table(_spaced_rows(text), renamed, " ")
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


def _spaced_rows(text: str) -> Iterator[Row]:
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        yield number, line.replace('"', "").replace("# ", "#", 1).split()


def _frame_rows(frame: Any) -> Iterator[Row]:
    check_length(len(frame))
    if named := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(named)
    cells = frame.to_numpy(dtype=object, copy=True)
    cells[frame.isna().to_numpy(dtype=bool)] = None
    return enumerate(chain([list(frame.columns)], map(tuple, cells)), start=1)
