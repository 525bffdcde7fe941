"""Units, as people spell them."""

import re

from pkexamples.validation import positive

_PREFIXES = {"": 1e3, "m": 1.0, "u": 1e-3, "n": 1e-6, "p": 1e-9}  # in mg or mmol
_VOLUMES = {"l": 1.0, "dl": 0.1, "ml": 1e-3}  # in L
_CONCENTRATION = re.compile(r"([munp]?)(g|mol)/(l|dl|ml)")
_SPELLINGS = {
    "[µμ]|mc(?=g)": "u",
    r"\b(hours?|hrs?)\b": "h",
    r"\b(minutes?|mins)\b": "min",
    r"\b(years?|yrs?)\b": "y",
    r"\bdays?\b": "d",
    r"\bkgs\b": "kg",
    r"^([munp])m$": r"\1mol/l",
    r"[\s()\[\]]": "",
}


def per_mg_per_litre(unit: str, molar_mass: float | None) -> float:
    """Return how many of `unit` make 1 mg/L. A molar unit needs the `molar_mass`, in g/mol."""
    if not (size := _size(unit)):
        raise ValueError(
            f"concentration_unit must be like 'mg/L', 'ng/mL' or 'µmol/L', not {unit!r}"
        )
    kind, per_litre = size
    if kind == "g":
        return 1 / per_litre
    if molar_mass is None:
        raise ValueError(f"molar_mass (g/mol) is needed to give concentrations in {unit}")
    return 1 / per_litre / positive("molar_mass", molar_mass)


def same_unit(first: str, second: str) -> bool:
    """Say whether two spellings mean one unit, as mg/L and µg/mL do."""
    return (_size(first) or _plain(first)) == (_size(second) or _plain(second))


def area_unit(unit: str) -> str:
    """Return the unit of an area under the curve: mg·h/L for mg/L."""
    return unit.replace("/", "·h/") if "/" in unit else f"{unit}·h"


def _plain(unit: str) -> str:
    unit = str(unit).strip(" ()[]").lower()
    for pattern, usual in _SPELLINGS.items():
        unit = re.sub(pattern, usual, unit)
    return unit


def _size(unit: str) -> tuple[str, float] | None:
    if match := _CONCENTRATION.fullmatch(_plain(unit)):
        return match[2], float(f"{_PREFIXES[match[1]] / _VOLUMES[match[3]]:.0e}")
    return None
