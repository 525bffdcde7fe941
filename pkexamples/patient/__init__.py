"""One patient's chart. It holds facts only: doses, levels and measurements of covariates."""

from pkexamples.patient.chart import Patient
from pkexamples.patient.events import (
    CovariateChange,
    CovariateMeasurement,
    Dose,
    Level,
    Reset,
    locate,
)
from pkexamples.patient.order import Moment, Stage, tidy_time

__all__ = [
    "CovariateChange",
    "CovariateMeasurement",
    "Dose",
    "Level",
    "Moment",
    "Patient",
    "Reset",
    "Stage",
    "locate",
    "tidy_time",
]
