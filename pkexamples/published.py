"""Population models from the literature, in hours, mg and L.

Their figures come from public implementations and model fits, not from the papers in full.
They are for teaching and research, not for clinical decisions.
"""

from collections.abc import Mapping

import numpy as np

from pkexamples.kinetics import one_compartment, two_compartment
from pkexamples.population import PopulationModel
from pkexamples.residual import NormalError
from pkexamples.validation import number


def vancomycin() -> PopulationModel:
    """Return a two-compartment model of intravenous vancomycin in adults.

    From Thomson et al. (2009), as implemented in PKPDsim. It needs the covariates ``WT`` (total
    body weight, kg) and ``CRCL`` (creatinine clearance, mL/min).
    """
    return PopulationModel(
        structure=two_compartment,
        typical=_typical_vancomycin,
        variances={"CL": 0.0729, "V": 0.0225, "Q": 0.2401, "V2": 1.69},
        covariances={("CL", "V"): 0.01},
        error=NormalError(additive_sd=1.6, proportional_sd=0.15),
        units={"CL": "L/h", "V": "L", "Q": "L/h", "V2": "L", "WT": "kg", "CRCL": "mL/min"},
        description="Intravenous vancomycin in adults: Thomson et al. (2009), as in PKPDsim.",
    )


def phenobarbital() -> PopulationModel:
    """Return a one-compartment model of intravenous phenobarbital in neonates.

    The NONMEM fit that pharmpy distributes, to the 59 neonates of Grasela and Donn (1985). It
    needs the covariates ``WT`` (weight, kg) and ``APGAR`` (the five-minute Apgar score).
    """
    return PopulationModel(
        structure=one_compartment,
        typical=_typical_phenobarbital,
        variances={"CL": 0.0293508, "V": 0.0279060},
        error=NormalError(proportional_sd=0.013241**0.5),
        units={"CL": "L/h", "V": "L", "WT": "kg", "APGAR": "points"},
        description=(
            "Intravenous phenobarbital in 59 neonates (Grasela and Donn, 1985): "
            "the NONMEM fit in pharmpy."
        ),
    )


def theophylline() -> PopulationModel:
    """Return a one-compartment model of oral theophylline, which needs no covariates.

    The NONMEM fit in the R package nmw, to 12 subjects after one dose, which it took as 320 mg
    for everyone. Clearance and volume are apparent, that is, divided by the bioavailability.
    """
    # The fit has random effects on ka, V and k. As CL = k V, the last two add to give CL's.
    fitted = [
        [0.43472, 0.056920, -0.0064855],
        [0.056920, 0.019399, 0.012083],
        [-0.0064855, 0.012083, 0.020233],
    ]
    names, convert = ("CL", "V", "ka"), np.array([[0, 1, 1], [0, 1, 0], [1, 0, 0]])
    omega = (convert @ fitted @ convert.T).tolist()
    return PopulationModel(
        structure=one_compartment,
        typical={"CL": 0.087290 * 32.447, "V": 32.447, "ka": 1.4907},
        variances={name: omega[i][i] for i, name in enumerate(names)},
        covariances={(names[i], names[j]): omega[i][j] for i, j in [(0, 1), (0, 2), (1, 2)]},
        error=NormalError(additive_sd=0.082844**0.5, proportional_sd=0.017039**0.5),
        units={"CL": "L/h", "V": "L", "ka": "1/h"},
        description="One oral dose of theophylline in 12 subjects: the NONMEM fit in nmw.",
    )


def _typical_vancomycin(covariates: Mapping[str, float]) -> dict[str, float]:
    weight = _plausible(covariates, "WT", 20, 500, "kg")
    renal = _plausible(covariates, "CRCL", 0, 500, "mL/min")
    clearance = 2.99 * (1 + 0.0154 * (renal - 66))
    return {"CL": clearance, "V": 0.675 * weight, "Q": 2.28, "V2": 0.732 * weight}


def _typical_phenobarbital(covariates: Mapping[str, float]) -> dict[str, float]:
    weight = _plausible(covariates, "WT", 0.2, 10, "kg")
    low_apgar = _plausible(covariates, "APGAR", 0, 10, "points") < 5
    return {"CL": 0.00469555 * weight, "V": 0.984258 * weight * (1 + 0.158920 * low_apgar)}


def _plausible(
    covariates: Mapping[str, float], name: str, low: float, high: float, unit: str
) -> float:
    """Refuse a slip such as grams for kg. The range is far wider than any study's own."""
    if not low <= (value := number(name, covariates[name])) <= high:
        raise ValueError(f"{name} must be from {low:g} to {high:g} {unit} for this model")
    return value
