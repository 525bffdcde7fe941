"""The course's worked examples, built from the package's general pieces. All are simulated."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.distributions import Lognormal
from pkexamples.kinetics import one_compartment
from pkexamples.patient import Dose, Level
from pkexamples.posterior import DiscretePosterior
from pkexamples.residual import LognormalError
from pkexamples.validation import Array

# Part I forecasts 8 exp(-0.125 CL): 320 mg into 40 L, five hours later.
_DOSE, _VOLUME, _TIME = Dose(0, 320), 40.0, 5.0


def three_clearances() -> DiscretePosterior:
    """Return Part I's posterior: a clearance of 2, 4 or 10 L/h, after 320 mg into 40 L."""
    return DiscretePosterior.from_candidates(
        {"CL": [2, 4, 10], "V": _VOLUME}, [0.2, 0.5, 0.3], doses=[_DOSE]
    )


def lognormal_clearance() -> Lognormal:
    """Return Part I's continuous posterior: a median of 4 L/h and a log variance of 0.25."""
    return Lognormal(median=4, log_sd=0.5)


def bolus_forecast(clearance: ArrayLike) -> Array:
    """Return Part I's forecast (mg/L), ``8 exp(-0.125 CL)``, for clearances in L/h."""
    return one_compartment({"CL": clearance, "V": _VOLUME}, [_DOSE], _TIME)


def two_clearances() -> DiscretePosterior:
    """Return Part II's posterior for a clearance of 10 or 25 L/h, after 1.779 mg/L at 1 h."""
    prior = DiscretePosterior.from_candidates(
        {"CL": [10, 25], "V": 10}, [0.5, 0.5], doses=[Dose(0, 100)], error=LognormalError(0.2)
    )
    return prior.update(Level(1, 1.779))


def absorption_regimes() -> DiscretePosterior:
    """Return Part II's posterior for slow (A) or fast (B) absorption, after 5.1 mg/L at 1 h."""
    dose, k = 100, 0.2
    volume = dose / np.array([14.1376, 8.8721])  # each regime's scale S is dose / V
    prior = DiscretePosterior.from_candidates(
        {"CL": k * volume, "V": volume, "ka": [0.5, 1.0]},
        [0.5, 0.5],
        doses=[Dose(0, dose)],
        error=LognormalError(0.1),
    )
    return prior.update(Level(1, 5.1))


def report() -> str:
    """Compute the worked examples, and lay the results out as text."""
    three, smooth, two = three_clearances(), lognormal_clearance(), two_clearances()
    regimes = replace(absorption_regimes(), weights=np.full(2, 0.5))  # rounded, as in the book
    examples = {
        "Clearance of 2, 4 or 10 L/h": [
            ("posterior mean", three.parameter("CL").mean(), 2, "L/h"),
            ("posterior median", three.parameter("CL").median(), 2, "L/h"),
            ("MAP", three.plug_in("mode").parameters["CL"], 2, "L/h"),
            ("posterior-average forecast", three.concentration(_TIME).mean(), 4, "mg/L"),
            ("plug-in forecast at the mean", three.plug_in("mean").concentration(_TIME), 4, "mg/L"),
        ],
        "Lognormal clearance": [
            ("posterior mean", smooth.mean(), 3, "L/h"),
            ("MAP on the natural scale", smooth.mode(scale="natural"), 3, "L/h"),
            ("MAP on the log scale", smooth.mode(scale="log"), 3, "L/h"),
        ],
        "Clearance of 10 or 25 L/h, after one level": [
            ("probability of the higher", two.weights[1], 4, ""),
            ("posterior-average forecast", two.concentration(2).mean(), 4, "mg/L"),
            ("plug-in forecast at the mean", two.plug_in("mean").concentration(2), 4, "mg/L"),
        ],
        "Two absorption regimes": [
            ("mean structural concentration", regimes.concentration(4).mean(), 3, "mg/L"),
            ("mean future measurement", regimes.measurement(4).mean(), 3, "mg/L"),
        ],
    }
    blocks = [
        [title, *(f"  {name:<32}{value:.{digits}f} {unit}" for name, value, digits, unit in rows)]
        for title, rows in examples.items()
    ]
    return "\n\n".join("\n".join(line.rstrip() for line in block) for block in blocks)
