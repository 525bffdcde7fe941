"""Creatinine clearance, from the chart or from serum creatinine."""

from collections.abc import Mapping
from typing import Any, Literal

from pkexamples.population import Covariate
from pkexamples.population.covariates import RefusedCovariate
from pkexamples.validation import number, one_of, positive

UMOL_PER_MG_DL = 88.42
_IN_PLACE = "in place of CRCL"
#: What a chart can carry in place of CRCL.
FOR_CLEARANCE = {
    "SCR": Covariate(
        "serum creatinine", "mg/dL", (0.1, 18), only=f"{_IN_PLACE}; in µmol/L, name it SCR_UMOL"
    ),
    "SCR_UMOL": Covariate(
        "serum creatinine", "µmol/L", (19, 2000), only=f"{_IN_PLACE}; in mg/dL, name it SCR"
    ),
    "AGE": Covariate("age", "years", (14, 110), only=_IN_PLACE),
    "SEX": Covariate("M or F", only=_IN_PLACE),
}
RULES = dict.fromkeys(["WT", "CRCL", "SCR", "SCR_UMOL", "AGE"], "linear")


def cockcroft_gault(
    *, age: float, weight: float, sex: str, creatinine: float, unit: Literal["mg/dL", "µmol/L"]
) -> float:
    r"""Return an adult's creatinine clearance, in mL/min, by Cockcroft and Gault (1976).

    .. math:: \frac{(140 - \text{age}) \times \text{weight}}{72 \times \text{creatinine (mg/dL)}}

    For a woman it is 0.85 times that. It assumes that the creatinine is steady.

    Parameters
    ----------
    age : float
        In years.
    weight : float
        In kg.
    sex : str
        "M", "F", "male" or "female". Numbers are refused, as charts code them both ways.
    creatinine : float
        In serum.
    unit : {"mg/dL", "µmol/L"}
        That of the creatinine.

    Returns
    -------
    float

    Examples
    --------
    >>> pk.published.cockcroft_gault(age=68, weight=80, sex="M", creatinine=1, unit="mg/dL")
    80.0
    """
    unit_size = (
        1 if one_of("unit", unit, "mg/dL", "µmol/L", "umol/L") == "mg/dL" else UMOL_PER_MG_DL
    )
    FOR_CLEARANCE["SCR" if unit_size == 1 else "SCR_UMOL"].check(
        "creatinine", number("creatinine", creatinine)
    )
    FOR_CLEARANCE["AGE"].check("age", age := number("age", age))
    clearance = (140 - age) * positive("weight", weight) * unit_size / (72 * float(creatinine))
    return clearance * (0.85 if is_female(sex) else 1)


def is_female(sex: Any) -> bool:
    """Read a chart's SEX."""
    if (word := str(sex).strip().lower()) not in ("m", "f", "male", "female"):
        raise RefusedCovariate(f"SEX must be M or F, not {sex!r}: charts code 0 and 1 both ways")
    return word[0] == "f"


def serum_creatinine(covariates: Mapping[str, Any]) -> float:
    """Return the chart's creatinine, in mg/dL."""
    if "SCR_UMOL" in covariates:
        return covariates["SCR_UMOL"] / UMOL_PER_MG_DL
    if "SCR" not in covariates:
        raise RefusedCovariate(
            "covariate CRCL is missing: give it in mL/min, or give AGE, SEX and the creatinine, "
            "as SCR in mg/dL or SCR_UMOL in µmol/L"
        )
    return covariates["SCR"]


def estimated(covariates: Mapping[str, Any], least_creatinine: float = 0.0) -> float:
    """Return the Cockcroft-Gault clearance on total weight, with a least creatinine (mg/dL)."""
    creatinine = max(serum_creatinine(covariates), least_creatinine)
    age, weight, sex = covariates["AGE"], covariates["WT"], covariates["SEX"]
    return cockcroft_gault(
        age=age, weight=weight, sex=sex, creatinine=creatinine * UMOL_PER_MG_DL, unit="µmol/L"
    )
