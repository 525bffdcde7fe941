"""A patient's posterior, and forecasts averaged over it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pkexamples.distributions import Draws
from pkexamples.posterior.forecaster import Forecaster
from pkexamples.posterior.plug_in import PlugIn
from pkexamples.posterior.predictive import Predictive
from pkexamples.residual import ErrorModel
from pkexamples.validation import Array, one_of


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Forecaster):
    """Parameter sets with weights. A forecast is made for each set, and weighted alike.

    `fit` and `DiscretePosterior.from_candidates` make these. At the time of any dose but the
    very first, a forecast is the trough before that dose.
    """

    weights: Array
    error: ErrorModel | None
    units: Mapping[str, str] = field(default_factory=dict, kw_only=True)

    def parameter(self, name: str, time: float | None = None) -> Draws:
        """Return a parameter's distribution, under the covariates at `time` (h) or the latest."""
        return self._distribution(self._values(name, time))

    def eta(self, name: str) -> Draws:
        """Return the distribution of a random effect: log of parameter over typical value."""
        factor = self.factors.get(name, np.ones_like(self._values(name)))
        return self._distribution(np.log(factor))

    def derived(self, function: Callable[[Mapping[str, Array]], ArrayLike]) -> Draws:
        """Return the distribution of a function of the parameters.

        For example, ``lambda p: p["CL"] / p["V"]`` gives the elimination rate constant, and the
        mean of a condition such as ``p["CL"] < 3`` is its probability.
        """
        return self._distribution(function({n: self._values(n) for n in self.kinetics.typical}))

    def concentration(self, time: ArrayLike) -> Draws:
        """Return the structural concentration (mg/L), free of residual error, at times (h)."""
        return self._distribution(self._concentrations(time))

    def measurement(self, time: ArrayLike) -> Predictive:
        """Return what a new sample would measure (mg/L), residual error included, at times (h)."""
        return Predictive(self.concentration(time), self._error_model())

    def fitted(self) -> Draws:
        """Return the structural concentration (mg/L) at each of the patient's levels."""
        return self._distribution(self.kinetics.at_levels(self.factors))

    def auc(self, start: ArrayLike, end: ArrayLike) -> Draws:
        """Return the area under the curve (mg·h/L) from `start` to `end` (h)."""
        return self._distribution(self.kinetics.areas(self.factors, start, end))

    def plug_in(self, at: Literal["mean", "median"]) -> PlugIn:
        """Return each parameter's mean or median, as one set for plug-in forecasts."""
        summary = Draws.mean if one_of("at", at, "mean", "median") == "mean" else Draws.median
        factors = {n: np.array([summary(Draws(f, self.weights))]) for n, f in self.factors.items()}
        return PlugIn(self.kinetics, factors, f"posterior {at}")

    def summary(self) -> pd.DataFrame:
        """Return each parameter's mean, SD, median and 90% credible interval."""
        rows = {}
        for name in self.kinetics.typical:
            values = self.parameter(name)
            rows[self.label(name)] = (
                values.mean(),
                values.std(),
                *values.quantile([0.5, 0.05, 0.95]),
            )
        columns = ["Mean", "SD", "Median", "5%", "95%"]
        table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
        # A fixed parameter's SD is zero but for rounding.
        table["SD"] = table["SD"].where(table["SD"] > 1e-12 * table["Mean"], 0.0)
        return table.rename_axis("Parameter")

    def label(self, name: str) -> str:
        """Return a parameter's name with its unit, if the model gives one."""
        return f"{name} ({self.units[name]})" if self.units.get(name) else name

    def _distribution(self, values: ArrayLike) -> Draws:
        return Draws(values, self.weights)

    def _error_model(self) -> ErrorModel:
        if not isinstance(self.error, ErrorModel):
            raise ValueError("error: levels and measurements need a LognormalError or NormalError")
        return self.error

    def __repr__(self) -> str:
        return as_text(self.summary())

    def _repr_html_(self) -> str:
        return as_html(self.summary())


def as_text(table: pd.DataFrame) -> str:
    """Lay out a table as text, with its index only if that has a name."""
    flat = table.reset_index(drop=table.index.name is None)
    return flat.to_string(index=False, float_format=_three_digits)


def as_html(table: pd.DataFrame) -> str:
    """Lay out a table as `as_text` does, in HTML with all text escaped."""
    flat = table.reset_index(drop=table.index.name is None)
    return flat.to_html(index=False, float_format=_three_digits, border=0)


def _three_digits(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 99.95 or value.is_integer() else f"{value:#.3g}"
