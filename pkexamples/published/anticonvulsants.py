"""Phenytoin, and two models of phenobarbital in neonates."""

from collections.abc import Mapping
from typing import Any

from pkexamples.kinetics import one_compartment
from pkexamples.patient import Patient
from pkexamples.population import Covariate, PopulationModel, Practice
from pkexamples.residual import NormalError

NEONATE = (0.2, 10)  # kg
NEONATAL_PRACTICE = Practice(
    target={"trough": (15, 40)},
    source="15 to 40 mg/L, from the abstract of J Perinatol 8:318 (1988)",
    step=0.5,
    limits=(0.5, 25),
    intervals=(12, 24),
)


def phenytoin() -> PopulationModel:
    """Return the saturable model of Yukawa et al. (1990), for total phenytoin from tablets.

    It was built on steady-state levels of 334 Japanese outpatients with normal renal and hepatic
    function, so it says nothing of low albumin. The figures are nlmixr2lib's, whose variances are
    the paper's CVs squared. Three are not the paper's: the volume of 0.6 L/kg (which nlmixr2lib
    fixes at 36 L), the ka of 1.5/h, and the error of 10.3%, which the paper put on the daily dose
    and not on the level.
    """
    return PopulationModel(
        structure=one_compartment,
        typical=_yukawa,
        variances={"Vmax": 0.193**2, "Km": 0.631**2},
        error=NormalError(proportional_sd=0.103),
        covariates={
            "WT": Covariate("total body weight", "kg", (5, 250), (9, 115)),
            "AGE": Covariate("age", "years", (0.25, 110), (0.6, 71.1)),
            "COMED": Covariate("1 with another anticonvulsant", "", (0, 1), only="if so"),
        },
        covariate_rule={"WT": "linear", "AGE": "linear", "COMED": "forward"},
        units={"Vmax": "mg/h", "Km": "mg/L", "V": "L", "ka": "1/h", "WT": "kg"},
        practice=Practice(
            target={"trough": (10, 20)},
            source="10 to 20 mg/L, from the RCPA Manual",
            step=25,
            limits=(50, 600),
            intervals=(24,),
        ),
        description="Oral phenytoin in children and adults: Yukawa et al. (1990), via nlmixr2lib.",
    )


def phenobarbital() -> PopulationModel:
    """Return a one-compartment model of intravenous phenobarbital in neonates.

    It is the NONMEM fit that pharmpy distributes, to the 59 neonates of Grasela and Donn (1985),
    and not that paper's own estimates. The ranges studied are those of its data.
    """
    return PopulationModel(
        structure=one_compartment,
        typical=_grasela,
        variances={"CL": 0.0293508, "V": 0.0279060},
        error=NormalError(proportional_sd=0.013241**0.5),
        covariates={
            "WT": Covariate("birth weight", "kg", NEONATE, (0.6, 3.6)),
            "APGAR": Covariate("Apgar score at five minutes", "points", (0, 10), (1, 10)),
        },
        covariate_rule={"WT": "linear", "APGAR": "forward"},
        units={"CL": "L/h", "V": "L", "WT": "kg", "APGAR": "points"},
        practice=NEONATAL_PRACTICE,
        description=(
            "Intravenous phenobarbital in 59 neonates (Grasela and Donn, 1985): "
            "the NONMEM fit in pharmpy."
        ),
    )


def phenobarbital_voller() -> PopulationModel:
    """Return the one-compartment model of Völler et al. (2017), for intravenous doses in neonates.

    It was built on preterm and term newborns other than those of `phenobarbital`; we found no
    ranges of their weights and ages. The figures are nlmixr2lib's, the only implementation that we
    found. Its oral route, with a bioavailability of 0.594, is left out. Postnatal age advances
    from its first charted value until the last dose or level.
    """
    return PopulationModel(
        structure=one_compartment,
        typical=_voller,
        variances={"CL": 0.0898, "V": 0.0504},
        error=NormalError(proportional_sd=0.0258**0.5),
        covariates={
            "WT": Covariate("current weight", "kg", NEONATE),
            "PNA": Covariate("postnatal age", "days", (0, 90), timetable=_ageing),
            "BW": Covariate(
                "birth weight",
                "kg",
                NEONATE,
                timetable=_birth_weight,
                only="if it differs from the first WT",
            ),
        },
        covariate_rule="linear",
        units={"CL": "L/h", "V": "L", "WT": "kg"},
        practice=NEONATAL_PRACTICE,
        description="Intravenous phenobarbital in neonates: Völler et al. (2017), via nlmixr2lib.",
    )


def _yukawa(c: Mapping[str, Any]) -> dict[str, float]:
    weight, others = c["WT"], c.get("COMED", 0)
    vmax = 325 / 24 * (weight / 60) ** 0.737 * 1.08**others
    km = 2.41 * (0.752 if c["AGE"] < 15 else 1) * 1.32**others
    return {"Vmax": vmax, "Km": km, "V": 0.6 * weight, "ka": 1.5}


def _grasela(c: Mapping[str, Any]) -> dict[str, float]:
    weight, low_apgar = c["WT"], c["APGAR"] < 5
    return {"CL": 0.00469555 * weight, "V": 0.984258 * weight * (1 + 0.158920 * low_apgar)}


def _voller(c: Mapping[str, Any]) -> dict[str, float]:
    volume = 2.38 * (1 + 0.309 * (c["WT"] - 2.70))
    return {
        "CL": 0.00909 * (1 + 0.0533 * (c["PNA"] - 4.5)) * (1 + 0.369 * (c["BW"] - 2.59)),
        "V": volume,
    }


def _ageing(patient: Patient) -> list[tuple[float, float]]:
    if "PNA" not in patient.readings:
        return []
    (time, *_), days, _ = patient.readings["PNA"][0]
    events = [*(dose.times()[-1] for dose in patient.doses), *(x.time for x in patient.levels)]
    ends = min(time, patient.first_dose), max([time, *events])
    return [(end, days + (end - time) / 24) for end in ends]


def _birth_weight(patient: Patient) -> list[tuple[float, float]]:
    readings = patient.readings.get("BW") or patient.readings.get("WT", [])
    return [(patient.first_dose, reading.value) for reading in readings[:1]]
