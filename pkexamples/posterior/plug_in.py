"""Forecasts from one chosen parameter set."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.distributions.base import Summary, plain
from pkexamples.posterior.forecaster import Forecaster


@dataclass(frozen=True, eq=False, repr=False)
class PlugIn(Forecaster):
    """One parameter set, treated as if it were certain. Its forecasts are plain numbers.

    `Posterior.plug_in` and `find_map` make these; `label` says which set it is.
    """

    label: str

    @property
    def parameters(self) -> dict[str, float]:
        """Every parameter's value, under the latest covariates."""
        return {name: float(self._values(name)[0]) for name in self.kinetics.typical}

    @property
    def eta(self) -> dict[str, float]:
        """The random effects: the log of each varying parameter over its typical value."""
        return {name: float(np.log(factor[0])) for name, factor in self.factors.items()}

    def concentration(self, time: ArrayLike) -> Summary:
        """Return the plug-in concentration (mg/L) at a time or times (h)."""
        return plain(self._concentrations(time)[..., 0])

    def fitted(self) -> Summary:
        """Return the plug-in concentration (mg/L) at each of the patient's levels."""
        return self.kinetics.at_levels(self.factors)[:, 0]

    def auc(self, start: ArrayLike, end: ArrayLike) -> Summary:
        """Return the plug-in area under the curve (mg·h/L) from `start` to `end` (h)."""
        return plain(self.kinetics.areas(self.factors, start, end)[..., 0])

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {value:.4g}" for name, value in self.parameters.items())
        return f"<Plug-in at the {self.label}: {values}>"
