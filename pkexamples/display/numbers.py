"""Numbers as text, the same on every machine."""

import math
from decimal import ROUND_HALF_UP, Decimal, localcontext


def format_number(value: float, decimals: int, unit: str = "") -> str:
    """Write `value` with `decimals` places, rounding ties away from zero as one does by hand."""
    if not isinstance(decimals, int) or decimals < 0:
        raise ValueError(f"decimals must be a whole number, zero or more, not {decimals!r}")
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        text = "∞" if value > 0 else "-∞"
    else:
        # Dropping the last digits first keeps floating-point noise from deciding a tie.
        with localcontext(rounding=ROUND_HALF_UP):
            text = f"{Decimal(f'{value:.13g}'):z.{decimals}f}"
    return with_unit(text.replace("-", "−"), unit)


def with_unit(number: str, unit: str) -> str:
    """Join a number to its unit."""
    return number + unit if unit in ("", "%") else f"{number} {unit}"
