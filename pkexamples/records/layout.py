"""Find the table among a file's rows: its header, any row of units, and its body."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from functools import cache
from itertools import islice
from typing import Any

from pkexamples.records.table import HEADER_WITHIN, Cell, Row, Table, check_length, refusal

MISSING = {"", ".", "NA", "N/A", "NAN", "NULL"}
NO_HEADER = (
    f"no column is named TIME in the first {HEADER_WITHIN} rows. The table needs a header such as "
    "ID,TIME,AMT,DV; for other names, pass columns={'HOUR': 'TIME'} and the like"
)
_WITH_UNIT = re.compile(r"(TIME|AMT|DV|DUR|RATE|II) *[(\[](.+)[)\]]", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#+)")
_STARTS_A_NUMBER = re.compile(r"[<>≤=+\-.,\s]*\d")


def find_header(rows: Iterator[Row], renamed: Mapping[str, str | None]) -> list[str]:
    """Return the names in the first row that has TIME, passing over any title above it."""
    return _header(rows, renamed)[0]


def as_table(rows: Iterator[Row], renamed: Mapping[str, str | None], separator: str = "") -> Table:
    """Return the table that `rows` hold. A column that is `renamed` to None is left out."""
    names, written = _header(rows, renamed)
    if not names:
        raise ValueError(NO_HEADER)
    for name in renamed.keys() - {text.upper() for text in written}:
        raise ValueError(
            f"columns names {name}, which is not among {', '.join(filter(None, written))}"
        )
    numbers, body = [], []
    clean = cache(_cell) if separator else _cell  # a text file's cells mostly repeat
    for number, raw in rows:
        cells = tuple(map(clean, raw))
        if cells.count(None) < len(cells) and not _is_comment(number, cells, names):
            numbers.append(number)
            body.append(cells)
            check_length(len(body))
    pairs = zip(names, map(_WITH_UNIT.fullmatch, written), strict=True)
    units = {name: match[2] for name, match in pairs if match}
    if body and (stated := _units_row(names, body[0])):
        units, numbers, body = units | stated, numbers[1:], body[1:]
    if not body:
        raise ValueError("the table has a header but no rows")
    columns: dict[str, list[Cell]] = {}
    fitted = _fit_header(names, body, numbers)
    for place, (name, column) in enumerate(zip(fitted, zip(*body, strict=True), strict=True)):
        if name in columns:
            raise ValueError(f"column {name}: two columns have this name; keep one")
        if name:
            columns[name] = list(column)
        elif place and not "".join(written[place : place + 1]):
            # R and pandas save their row labels in a nameless first column, but no other.
            for number, cell in zip(numbers, column, strict=True):
                if cell is not None:
                    raise refusal(number, str(place + 1), f"{cell!r} has no column name above it")
    return Table(columns, numbers, separator, units)


def _header(rows: Iterator[Row], renamed: Mapping[str, str | None]) -> tuple[list[str], list[str]]:
    """Return the header's names as we take them, and as they are written."""
    data_above = None
    for number, cells in islice(rows, HEADER_WITHIN):
        written = ["" if cell is None else str(cell).lstrip("# ").strip() for cell in cells]
        names = [renamed.get(text.upper(), text.upper()) or "" for text in written]
        for place, match in enumerate(map(_WITH_UNIT.fullmatch, names)):
            if match and match[1] not in names:
                names[place] = match[1]
        remark = bool(cells) and str(cells[0]).lstrip().startswith("#")
        if "TIME" in names and (not remark or {"AMT", "DV"} & set(names)):
            if data_above:
                raise ValueError(f"row {data_above} holds numbers but stands above the header")
            return names, written
        if not remark and sum(name.replace(".", "").isdigit() for name in names) > 1:
            data_above = number
    return [], []


def _is_comment(number: int, cells: Sequence[Cell], names: list[str]) -> bool:
    if not isinstance(first := cells[0], str) or not first.startswith("#"):
        return False
    if _SPREADSHEET_ERROR.fullmatch(first):
        raise refusal(number, names[0], f"{first!r} is a spreadsheet's error: mend its formula")
    free_text = names[0] not in ("", "ID", "TIME", "C", "DATE")
    if free_text and len(cells) == len(names) and cells[names.index("TIME")] is not None:
        raise refusal(number, names[0], f"{first!r} may be a comment: delete the row or the #")
    return True


def _units_row(names: list[str], cells: Sequence[Cell]) -> dict[str, str]:
    """Return the units in a row that has words, and no numbers, where numbers belong."""
    stated = {name: str(cell) for name, cell in zip(names, cells, strict=False) if cell is not None}
    if set(stated.values()) == {"-"}:
        return stated
    numeric = [stated[name] for name in ("TIME", "AMT", "DV") if name in stated]
    if (
        not numeric
        or any(map(_STARTS_A_NUMBER.match, numeric))
        or re.search(r"\d", stated.get("TIME", ""))
    ):
        return {}
    if "TIME" not in stated and not any("g" in text.lower() or "/" in text for text in numeric):
        return {}
    return stated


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
        "missing or extra separator, or one inside a number or a note"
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
