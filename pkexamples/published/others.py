"""Busulfan, which varies from day to day, and theophylline."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pkexamples.kinetics import one_compartment
from pkexamples.patient import Patient
from pkexamples.population import Covariate, PopulationModel, Practice
from pkexamples.published.renal import is_female
from pkexamples.residual import NormalError


def busulfan() -> PopulationModel:
    """Return the one-compartment model of Shukla et al. (2020), for children, in ng/mL.

    The paper is on children having haematopoietic cell transplants; we found no ranges for the
    patients that the model was built on. The figures are PKPDsim's, the only implementation that
    we found, and none could be checked against the paper. Clearance and volume vary each day,
    counted from time 0, and typical clearance is 13.5% lower after the first 24 h. PKPDsim has a
    further 20% fall for a conditioning regimen that it doesn't name, which is left out.
    """
    return PopulationModel(
        structure=one_compartment,
        typical=_shukla,
        variances={"CL": 0.0595, "V": 0.0293},
        covariances={("CL", "V"): 0.0323},
        occasion_variances={"CL": 0.1288**2, "V": 0.1334**2},
        occasions=24,
        error=NormalError(additive_sd=22.2, proportional_sd=0.106),
        concentration_unit="ng/mL",
        covariates={
            "WT": Covariate("total body weight", "kg", (2, 150)),
            "HT": Covariate("height", "cm", (40, 210)),
            "AGE": Covariate("age", "years", (0.05, 30)),
            "SEX": Covariate("M or F"),
            "LATER": Covariate("1 from 24 h after the first dose", timetable=_later, charted=False),
        },
        covariate_rule={"WT": "linear", "HT": "linear", "AGE": "linear", "LATER": "forward"},
        units={"CL": "L/h", "V": "L", "WT": "kg"},
        practice=Practice(
            target={"auc": (18_000, 27_000)},
            source="an example: 90 mg·h/L over four days, and 20% either way on one day",
            step=2,
            limits=(4, 400),
            intervals=(24,),
        ),
        description="Intravenous busulfan in children: Shukla et al. (2020), as in PKPDsim.",
    )


def theophylline() -> PopulationModel:
    """Return a one-compartment model of oral theophylline, which needs no covariates.

    It is the NONMEM fit in the R package nmw, to 12 subjects after one dose, which it took as
    320 mg for everyone. Clearance and volume are apparent, that is, divided by the bioavailability.
    """
    # The fit has random effects on ka, V and k. As CL = k V, the last two add to give CL's.
    fitted = [
        [0.43472, 0.056920, -0.0064855],
        [0.056920, 0.019399, 0.012083],
        [-0.0064855, 0.012083, 0.020233],
    ]
    convert = np.array([[0, 1, 1], [0, 1, 0], [1, 0, 0]])
    return PopulationModel(
        structure=one_compartment,
        typical={"CL": 0.087290 * 32.447, "V": 32.447, "ka": 1.4907},
        variances={},
        error=NormalError(additive_sd=0.082844**0.5, proportional_sd=0.017039**0.5),
        units={"CL": "L/h", "V": "L", "ka": "1/h"},
        practice=Practice(
            target={"trough": (10, math.inf), "peak": (0, 20)},
            source="10 to 20 mg/L, from the RCPA Manual",
            step=25,
            limits=(50, 600),
            intervals=(6, 8, 12),
        ),
        description="One oral dose of theophylline in 12 subjects: the NONMEM fit in nmw.",
    ).with_omega(["CL", "V", "ka"], (convert @ fitted @ convert.T).tolist())


def _shukla(c: Mapping[str, Any]) -> dict[str, float]:
    weight, age, mass_index = c["WT"], c["AGE"], c["WT"] / (c["HT"] / 100) ** 2
    if is_female(c["SEX"]):
        grown = 1.11 - 0.11 / (1 + (age / 7.1) ** -1.1)
        fat_free = grown * 9270 * weight / (8780 + 244 * mass_index)
    else:
        grown = 0.88 + 0.12 / (1 + (age / 13.4) ** -12.7)
        fat_free = grown * 9270 * weight / (6680 + 216 * mass_index)
    maturity = 0.451 + 0.549 * (1 - math.exp(-1.37 * age))
    clearance = 3.96 * maturity * (fat_free / 12) ** 0.75 * (1 - 0.135 * c["LATER"])
    return {"CL": clearance, "V": 10.8 * fat_free / 12}


def _later(patient: Patient) -> list[tuple[float, int]]:
    return [(patient.first_dose, 0), (patient.first_dose + 24, 1)]
