"""What a regimen exposes the patient to."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.display import Output, Shown, table
from pkexamples.display.errors import estimates_frame
from pkexamples.distributions.estimates import median_and_interval
from pkexamples.patient import Moment
from pkexamples.posterior.curve import Curves, trace
from pkexamples.units import area_unit
from pkexamples.validation import Array, finite, positive

if TYPE_CHECKING:
    from pkexamples.posterior.forecaster import Forecaster


class Exposure(Shown):
    """Measures of one regimen, over a window or over one interval at steady state.

    `Posterior.exposure` makes these. Each measure is a `Draws`, and all are over the same draws,
    so ``((exposure.peak > 16) & (exposure.trough < 1)).mean()`` is a joint probability. From a
    plug-in, each is a plain number. A draw with no steady state has infinite concentrations.
    """

    def __init__(self, forecaster: "Forecaster", start: float, end: float, steady: bool) -> None:
        self._forecaster, self._start, self._end, self._steady = forecaster, start, end, steady
        self._levels: dict[tuple[Moment, ...], Array] = {}

    @cached_property
    def auc(self) -> Any:
        """The area under the curve: over the window, or over 24 h at steady state."""
        return self._forecaster._result(self._area * (24 / self._end if self._steady else 1))

    @cached_property
    def peak(self) -> Any:
        """The highest concentration that each draw reaches, whenever that is."""
        return self._forecaster._result(self._extremes[1])

    @cached_property
    def trough(self) -> Any:
        """The lowest concentration that each draw reaches, whenever that is."""
        return self._forecaster._result(self._extremes[0])

    def level(self, hours: ArrayLike) -> Any:
        """Return the concentration so many `hours` after the dose, or the window, begins."""
        hours = finite("hours", hours)
        if ((hours < 0) | (hours > self._end - self._start)).any():
            raise ValueError(f"hours must be from 0 to {self._end - self._start:g}, not {hours}")
        moments = [
            (Moment.before if hour else Moment.after)(self._start + hour)
            for hour in hours.ravel().tolist()
        ]
        return self._forecaster._result(self._at(moments).reshape(*hours.shape, -1))

    def fraction_above(self, threshold: float, *, unbound: float = 1.0) -> Any:
        """Return the share of the time for which the concentration exceeds `threshold`.

        Parameters
        ----------
        threshold : float
            A concentration, such as the MIC.
        unbound : float
            The fraction of the drug that is free, and so counts towards the threshold.

        Returns
        -------
        Draws, or a float for a plug-in
            From 0 to 1.
        """
        if positive("unbound", unbound) > 1:
            raise ValueError(f"unbound is a fraction (0.98 for 98%), not {unbound:g}")
        total = positive("threshold", threshold) / unbound
        hours = np.concatenate([curves.above(total)[0] for curves in self._curves])
        return self._forecaster._result((hours / (self._end - self._start)).round(8).clip(0, 1))

    @property
    def _span(self) -> tuple[float, float, bool]:
        return self._start, self._end, self._steady

    @cached_property
    def _extremes(self) -> Array:
        return self._forecaster._gather(
            lambda sets: trace(sets, self._start, self._end, only_extremes=True).extremes()
        )

    @cached_property
    def _area(self) -> Array:
        return self._forecaster._gather(lambda sets: sets.areas(self._start, self._end))

    @cached_property
    def _curves(self) -> list[Curves]:
        return [trace(sets, self._start, self._end) for sets in self._forecaster._all_sets()]

    def _at(self, moments: list[Moment]) -> Array:
        if (key := tuple(moments)) not in self._levels:
            self._levels[key] = self._forecaster._gather(lambda sets: sets.concentrations(moments))
        return self._levels[key]

    def _parts(self) -> list[str | Output]:
        unit = self._forecaster.unit
        measures = {
            f"{'AUC24' if self._steady else 'AUC'} ({area_unit(unit)})": self.auc,
            f"Peak ({unit})": self.peak,
            f"Trough ({unit})": self.trough,
        }
        when = "At steady state" if self._steady else f"From {self._start:g} to {self._end:g} h"
        if isinstance(self.auc, float):
            return [f"{when}:", table(measures, digits=3)]
        rows = ({"Exposure": name} | median_and_interval(x) for name, x in measures.items())
        return [f"{when}:", table(estimates_frame(rows), digits=3)]
