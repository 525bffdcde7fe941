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


def significant(value: float, digits: int = 3, unit: str = "") -> str:
    """Write `value` to so many significant digits (fewer if it has no more), or as a whole."""
    if not math.isfinite(value) or value == 0:
        return format_number(value, 0, unit)
    rounded = Decimal(f"{value:.{digits - 1}e}")
    if math.isclose(rounded, value, rel_tol=1e-12):
        rounded = rounded.normalize()
    if abs(value) < 1e-6:
        return with_unit(f"{rounded:e}".replace("-", "−"), unit)
    return format_number(float(value), max(0, -int(rounded.as_tuple().exponent)), unit)


def percent(probability: float) -> str:
    """Write a probability in whole percents, without claiming certainty."""
    if not 0.005 <= probability < 0.995:
        return "under 1%" if probability < 0.5 else "over 99%"
    return format_number(100 * probability, 0, "%")


def with_unit(number: str, unit: str) -> str:
    """Join a number to its unit."""
    return number + unit if unit in ("", "%") else f"{number} {unit}"
