"""What a regimen exposes the patient to."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.display import Output, Shown, table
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

    @cached_property
    def auc(self) -> Any:
        """The area under the curve: over the window, or over 24 h at steady state."""
        return self._forecaster._result(self._area * (24 / self._end if self._steady else 1))

    @cached_property
    def peak(self) -> Any:
        """The highest concentration that each draw reaches, whenever that is."""
        return self._joined([curves.values.max(axis=0) for curves in self._curves])

    @cached_property
    def trough(self) -> Any:
        """The lowest concentration that each draw reaches, whenever that is."""
        return self._joined([curves.values.min(axis=0) for curves in self._curves])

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
        hours = [curves.above(total)[0] for curves in self._curves]
        return self._joined([(h / (self._end - self._start)).round(8).clip(0, 1) for h in hours])

    @cached_property
    def _area(self) -> Array:
        return self._forecaster._gather(lambda sets: sets.areas(self._start, self._end))

    @cached_property
    def _curves(self) -> list[Curves]:
        return [trace(sets, self._start, self._end) for sets in self._forecaster._all_sets()]

    def _at(self, moments: list[Moment]) -> Array:
        return self._forecaster._gather(lambda sets: sets.concentrations(moments))

    def _joined(self, parts: list[Array]) -> Any:
        return self._forecaster._result(np.concatenate(parts))

    def _parts(self) -> list[str | Output]:
        unit = self._forecaster.unit
        measures = {
            f"{'AUC24' if self._steady else 'AUC'} ({area_unit(unit)})": self.auc,
            f"Peak ({unit})": self.peak,
            f"Trough ({unit})": self.trough,
        }
        if not isinstance(self.auc, float):
            ends = np.array([draws.quantile([0.5, 0.05, 0.95]) for draws in measures.values()])
            measures = dict(
                zip(["Exposure", "Median", "5%", "95%"], [[*measures], *ends.T], strict=True)
            )
        when = "At steady state" if self._steady else f"From {self._start:g} to {self._end:g} h"
        return [f"{when}:", table(measures, digits=3)]


class Rescaled(Exposure):
    """The exposure from `factor` times the doses of `full`, where doses add up.

    `without` is the same with doses of zero: it holds what earlier doses leave.
    """

    def __init__(self, full: Exposure, without: "Without", factor: float) -> None:
        super().__init__(full._forecaster, full._start, full._end, full._steady)
        self._full, self._without, self._factor = full, without, factor

    @cached_property
    def peak(self) -> Any:
        return self._full.peak * self._factor if self._steady else super().peak

    @cached_property
    def trough(self) -> Any:
        return self._full.trough * self._factor if self._steady else super().trough

    @cached_property
    def _area(self) -> Array:
        return self._mix(self._full._area, self._without._area)

    @cached_property
    def _curves(self) -> list[Curves]:
        pairs = zip(self._full._curves, self._without._curves, strict=True)
        return [Curves(full.moments, self._mix(full.values, rest.values)) for full, rest in pairs]

    def _at(self, moments: list[Moment]) -> Array:
        return self._mix(self._full._at(moments), self._without._at(moments))

    def _mix(self, full: Array, without: Array) -> Array:
        return without + self._factor * (full - without)


class Without(Exposure):
    """The exposure from `nothing`, a regimen of zeros, at the very moments that trace `full`."""

    def __init__(self, nothing: Exposure, full: Exposure) -> None:
        super().__init__(nothing._forecaster, full._start, full._end, full._steady)
        self._full = full

    @cached_property
    def _curves(self) -> list[Curves]:
        pairs = zip(self._forecaster._all_sets(), self._full._curves, strict=True)
        return [Curves(full.moments, sets.concentrations(full.moments)) for sets, full in pairs]
