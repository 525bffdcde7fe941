"""A table's cells, and how one cell is read as a number."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from typing import Any, TypeVar

Cell = float | str | None  # None is a missing value
Row = tuple[int, Sequence[Any]]  # its number as the user sees it, and its cells
MAX_ROWS, HEADER_WITHIN = 1_000_000, 50
T = TypeVar("T")
M = TypeVar("M")

_NUMBER = re.compile(r"[+-]?(?:\d++[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)


def refusal(row: int, column: str, cause: object) -> ValueError:
    """Return the error for one cell."""
    return ValueError(f"row {row}, column {column}: {cause}")


def check_length(rows: int) -> None:
    """Refuse a table with too many rows."""
    if rows > MAX_ROWS:
        raise ValueError(f"the table is over the limit of {MAX_ROWS:,} rows")


@dataclass(frozen=True)
class Table:
    """Cells by upper-case column name, each row's number, a file's separator, and any units."""

    columns: dict[str, list[Cell]]
    rows: list[int]
    separator: str = ""
    units: dict[str, str] = field(default_factory=dict)

    def read(self, column: str, parse: Callable[[float | str], T], missing: M) -> list[T | M]:
        """Parse each distinct cell of a column once; an absent column is all `missing`."""
        if (cells := self.columns.get(column)) is None:
            return [missing] * len(self.rows)
        values = {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = missing if cell is None else parse(cell)
            except ValueError as cause:
                raise refusal(self.rows[cells.index(cell)], column, cause) from None
        return [values[cell] for cell in cells]

    def number(self, cell: float | str) -> float:
        """Read a cell as a finite number, with a decimal point or a decimal comma."""
        if isinstance(cell, str) and not (cell.isascii() and cell.isdigit()):
            if not _NUMBER.fullmatch(cell):
                raise ValueError(f"{cell!r} is not a plain number (no units or thousands marks)")
            if _MAYBE_THOUSANDS.fullmatch(cell) and cell[-4] != self.decimal_mark:
                raise ValueError(
                    f"{cell!r} is ambiguous in this file: write {cell[:-4]}{cell[-3:]} if it is "
                    f"in thousands, or {cell}0 if it has decimals"
                )
        value = float(cell.replace(",", ".")) if isinstance(cell, str) else cell
        if not math.isfinite(value):
            raise ValueError(f"{cell!r} is not a finite number")
        return value

    def number_or_text(self, cell: float | str) -> float | str:
        """Read a cell as a number if it plainly is one. TRUE is 1 and FALSE is 0."""
        try:
            return self.number(cell)
        except ValueError:
            return {"TRUE": 1.0, "FALSE": 0.0}.get(str(cell).upper(), str(cell))

    @cached_property
    def decimal_mark(self) -> str | None:
        """The mark that the table's other numbers show to be decimal; None if they leave doubt."""
        cells = set().union(*self.columns.values())
        marked = (cell for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell))
        numbers = list(filter(_NUMBER.fullmatch, marked))
        clear = "".join(filterfalse(_MAYBE_THOUSANDS.fullmatch, numbers))
        points, commas = "." in clear, "," in clear
        if self.separator == ",":
            return "." if points or not commas else None
        if points or commas:
            return None if points and commas else "." if points else ","
        usual = "," if self.separator == ";" else "."  # 1,779 bears this out; 1,500 may be a dose
        return usual if any(usual in cell and cell[-1] != "0" for cell in numbers) else None
