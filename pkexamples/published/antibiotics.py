"""An aminoglycoside and a beta-lactam, both intravenous, in adults."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pkexamples.kinetics import two_compartment
from pkexamples.population import Covariate, PopulationModel, Practice
from pkexamples.published import renal
from pkexamples.published.vancomycins import ADULT, ML_PER_MIN, UNITS
from pkexamples.residual import NormalError


def gentamicin() -> PopulationModel:
    """Return the two-compartment model of Xuan et al. (2004), for adults dosed once a day.

    It was built on 939 inpatients aged 16 to 96; we found no ranges of weight or clearance. The
    figures are posologyr's, whose variances are ln(1 + CV²). It adds the two error terms as SDs,
    which we could not confirm as the paper's form. The paper's random effects are on CL, V, k12
    and k21, and are converted here, exactly, to correlated ones on CL, V, Q and V2.
    """
    # Q = k12 V and V2 = Q / k21, so their effects are sums of the paper's.
    convert = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 1, 1, 0], [0, 1, 1, -1]])
    omega = convert @ np.diag([0.084, 0.003, 0.398, 0.342]) @ convert.T
    return PopulationModel(
        structure=two_compartment,
        typical=_xuan,
        variances={},
        error=NormalError(additive_sd=0.23, proportional_sd=0.237, combine="sds"),
        covariates={
            "WT": Covariate("total body weight", "kg", ADULT),
            "CRCL": Covariate(
                "Cockcroft-Gault on total weight", "mL/min", ML_PER_MIN, derive=renal.estimated
            ),
            **renal.FOR_CLEARANCE,
        },
        covariate_rule=renal.RULES,
        units=UNITS,
        practice=Practice(
            target={"peak": (16, 25), "trough": (0, 1), "auc": (60, 120)},
            source="an example, for once-daily dosing",
            step=20,
            limits=(80, 800),
            intervals=(24, 36, 48),
        ),
        description="Intravenous gentamicin in adults: Xuan et al. (2004), as in posologyr.",
    ).with_omega(["CL", "V", "Q", "V2"], omega.tolist())


def meropenem() -> PopulationModel:
    """Return the two-compartment model of Li et al. (2006), for adults.

    It was built on 79 adults with intra-abdominal infection or pneumonia; we found no range of
    their clearances. PKPDsim, Tucuxi and nlmixr2lib agree on its figures but for rounding. They
    differ on the clearance: PKPDsim takes Cockcroft-Gault on ideal weight, and the others take it
    as given. From creatinine we use total weight, so give CRCL yourself for a heavy patient.
    """
    return PopulationModel(
        structure=two_compartment,
        typical=_li,
        variances={"CL": 0.118, "V": 0.143, "Q": 0.290, "V2": 0.102},
        error=NormalError(additive_sd=0.220**0.5, proportional_sd=0.0352**0.5),
        covariates={
            "WT": Covariate("total body weight", "kg", ADULT, (40, 127)),
            "CRCL": Covariate("creatinine clearance", "mL/min", ML_PER_MIN, derive=renal.estimated),
            **renal.FOR_CLEARANCE,
            "AGE": Covariate("age", "years", (14, 110), (18, 93)),
        },
        covariate_rule=renal.RULES,
        units=UNITS,
        practice=Practice(
            target={"trough": (2, 8)},
            source="2 to 8 mg/L, from Tucuxi's file for this model",
            step=500,
            limits=(500, 2000),
            intervals=(6, 8, 12),
        ),
        description="Intravenous meropenem in adults: Li et al. (2006), as in PKPDsim and Tucuxi.",
    )


def _xuan(c: Mapping[str, Any]) -> dict[str, float]:
    volume, k12, k21 = 0.28 * c["WT"], 0.092, 0.071
    return {"CL": 0.047 * c["CRCL"], "V": volume, "Q": k12 * volume, "V2": k12 * volume / k21}


def _li(c: Mapping[str, Any]) -> dict[str, float]:
    clearance = 14.6 * (c["CRCL"] / 83) ** 0.62 * (c["AGE"] / 35) ** -0.34
    return {"CL": clearance, "V": 10.8 * (c["WT"] / 70) ** 0.99, "Q": 18.6, "V2": 12.6}
