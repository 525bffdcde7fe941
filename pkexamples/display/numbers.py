"""Numbers as text, the same on every machine."""

import math
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import NamedTuple


class Estimate(NamedTuple):
    """A number from sampled draws, and its Monte Carlo standard error."""

    value: float
    error: float


def supported(value: float, error: float, decimals: int) -> str:
    """Write `value` to at most so many places, and to no place that is smaller than its `error`.

    The first digit always stays, unless it lies beyond `decimals`.
    """
    if not (error > 0 and math.isfinite(value)):
        return format_number(value, decimals)
    places = math.floor(-math.log10(min(error, 1e300)))
    places = min(decimals, max(places, -math.floor(math.log10(abs(value) or 1))))
    return format_number(round(value, places) if places < 0 else value, max(places, 0))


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


def significant(value: float, digits: int = 3, unit: str = "", *, error: float = 0.0) -> str:
    """Write `value` to so many significant digits (fewer if it has no more), or as a whole.

    Digits that a sampled value's `error` doesn't support are left out.
    """
    if not math.isfinite(value) or value == 0:
        return format_number(value, 0, unit)
    rounded = Decimal(f"{value:.{digits - 1}e}")
    if math.isclose(rounded, value, rel_tol=1e-12):
        rounded = rounded.normalize()
    if abs(value) < 1e-6:
        rounded = Decimal(f"{value:.0e}") if error else rounded
        return with_unit(f"{rounded:e}".replace("-", "−"), unit)
    decimals = max(0, -int(rounded.as_tuple().exponent))
    return with_unit(supported(float(value), error, decimals), unit)


def percent(probability: float) -> str:
    """Write a probability in whole percents, without claiming certainty."""
    if not 0.005 <= probability < 0.995:
        return "under 1%" if probability < 0.5 else "over 99%"
    return format_number(100 * probability, 0, "%")


def with_unit(number: str, unit: str) -> str:
    """Join a number to its unit."""
    return number + unit if unit in ("", "%") else f"{number} {unit}"
