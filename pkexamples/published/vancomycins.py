"""Three models of intravenous vancomycin in adults."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pkexamples.kinetics import one_compartment, two_compartment
from pkexamples.population import Covariate, PopulationModel, Practice
from pkexamples.published import renal
from pkexamples.residual import NormalError

UNITS = {"CL": "L/h", "V": "L", "Q": "L/h", "V2": "L", "WT": "kg", "CRCL": "mL/min"}
PRACTICE = Practice(
    target={"auc": (400, 600)},
    source="Rybak et al. (2020), for serious MRSA infection at an MIC of 1 mg/L",
    step=250,
    limits=(250, 2500),
    intervals=(8, 12, 24),
)
ADULT = (20, 500)  # kg
# A normal clearance typed in L/h is under 10, and so is refused rather than read as renal failure.
ML_PER_MIN = (10, 500)


def vancomycin() -> PopulationModel:
    """Return the two-compartment model of Thomson et al. (2009), for adults not on dialysis.

    It was built on 398 adults, with renal replacement excluded. The figures are PKPDsim's, whose
    variances are the paper's CVs squared. Its covariance of CL and V is in no other
    implementation, and is probably not the paper's. Tucuxi leaves that out, and doesn't centre
    the renal term, which adds 0.05 L/h. The ranges studied, and the floor of 60 µmol/L on
    creatinine, are from second-hand accounts of the paper.
    """
    floor = partial(renal.estimated, least_creatinine=60 / renal.UMOL_PER_MG_DL)
    definition = "Cockcroft-Gault on total weight, with creatinine at least 60 µmol/L; no dialysis"
    return PopulationModel(
        structure=two_compartment,
        typical=_thomson,
        variances={"CL": 0.0729, "V": 0.0225, "Q": 0.2401, "V2": 1.69},
        covariances={("CL", "V"): 0.01},
        error=NormalError(additive_sd=1.6, proportional_sd=0.15),
        covariates={
            "WT": Covariate("total body weight", "kg", ADULT, (40, 159)),
            "CRCL": Covariate(definition, "mL/min", ML_PER_MIN, (12, 216), derive=floor),
            **renal.FOR_CLEARANCE,
        },
        covariate_rule=renal.RULES,
        units=UNITS,
        practice=PRACTICE,
        description="Intravenous vancomycin in adults: Thomson et al. (2009), as in PKPDsim.",
    )


def vancomycin_goti() -> PopulationModel:
    """Return the two-compartment model of Goti et al. (2018), for adults in hospital.

    It was built on 1,812 inpatients, 336 of them on intermittent haemodialysis. The figures are
    those of Tucuxi: the paper's CVs squared, and its two error terms added as variances. posologyr
    and nlmixr2lib take ln(1 + CV²) instead; posologyr adds the error terms as SDs; nlmixr2lib
    scales V2 by weight; and PKPDsim swaps in a smaller error from other models. As in PKPDsim, the
    clearance is capped at 150 mL/min, and creatinine counts as at least 1 mg/dL after age 65.
    """
    definition = "Cockcroft-Gault on total weight, of which at most 150 counts"
    return PopulationModel(
        structure=two_compartment,
        typical=_goti,
        variances={"CL": 0.398**2, "V": 0.816**2, "V2": 0.571**2},
        error=NormalError(additive_sd=3.4, proportional_sd=0.227),
        covariates={
            "WT": Covariate("total body weight", "kg", ADULT, (33, 255)),
            "CRCL": Covariate(definition, "mL/min", (2, 500), (4, 500), derive=_goti_clearance),
            "DIALYSIS": Covariate("1 on intermittent haemodialysis", "", (0, 1), only="if so"),
            **renal.FOR_CLEARANCE,
        },
        covariate_rule=renal.RULES | {"DIALYSIS": "forward"},
        units=UNITS,
        practice=PRACTICE,
        description="Intravenous vancomycin in adult inpatients: Goti et al. (2018), as in Tucuxi.",
    )


def vancomycin_buelga() -> PopulationModel:
    """Return the one-compartment model of Buelga et al. (2005), for haematological cancer.

    It was built on 215 inpatients aged 15 or more, outside intensive care. The figures are
    PKPDsim's, whose variances are the paper's CVs squared; nlmixr2lib takes ln(1 + CV²). Both read
    a figure of 23.12% in the paper as the correlation of CL and V. Neither gives the ranges
    studied, so those here are the means with two SDs each way. Nor do they say which weight the
    clearance takes, or whether dialysis was excluded.
    """
    return PopulationModel(
        structure=one_compartment,
        typical=_buelga,
        variances={"CL": 0.2816**2, "V": 0.3715**2},
        covariances={("CL", "V"): 0.2312 * 0.2816 * 0.3715},
        error=NormalError(additive_sd=3.52),
        covariates={
            "WT": Covariate("total body weight", "kg", ADULT, (42, 87)),
            "CRCL": Covariate("Cockcroft-Gault", "mL/min", ML_PER_MIN, (11, 168), renal.estimated),
            **renal.FOR_CLEARANCE,
        },
        covariate_rule=renal.RULES,
        units=UNITS,
        practice=PRACTICE,
        description=(
            "Intravenous vancomycin in adults with haematological cancer: "
            "Buelga et al. (2005), as in PKPDsim."
        ),
    )


def _thomson(c: Mapping[str, Any]) -> dict[str, float]:
    weight, clearance = c["WT"], 2.99 * (1 + 0.0154 * (c["CRCL"] - 66))
    return {"CL": clearance, "V": 0.675 * weight, "Q": 2.28, "V2": 0.732 * weight}


def _goti(c: Mapping[str, Any]) -> dict[str, float]:
    dialysis = c.get("DIALYSIS", 0)
    if not dialysis and c["CRCL"] < ML_PER_MIN[0]:
        raise ValueError("CRCL under 10 mL/min needs DIALYSIS to be 1; or is it in L/h?")
    clearance = 4.5 * (min(c["CRCL"], 150) / 120) ** 0.8 * 0.7**dialysis
    return {"CL": clearance, "V": 58.4 * c["WT"] / 70 * 0.5**dialysis, "Q": 6.5, "V2": 38.4}


def _goti_clearance(c: Mapping[str, Any]) -> float:
    renal.serum_creatinine(c)  # so that a chart with neither is told of both
    return renal.estimated(c, least_creatinine=float(c["AGE"] > 65))


def _buelga(c: Mapping[str, Any]) -> dict[str, float]:
    return {"CL": 1.08 * c["CRCL"] * 60 / 1000, "V": 0.98 * c["WT"]}
