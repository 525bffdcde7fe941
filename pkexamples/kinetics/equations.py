"""A structure from differential equations that a user wrote."""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.kinetics import numerical
from pkexamples.kinetics.steps import Steps, Values, during
from pkexamples.kinetics.structure import Structure, check_compartments, no_negatives
from pkexamples.patient import Patient
from pkexamples.validation import Array, one_of


class DifferentialEquations(Structure):
    """A structure from your own equations. It takes every kind of chart.

    Doses go into the compartment named ``"depot"``, if there is one, and otherwise into
    ``"central"``. The parameters ``lag``, ``F`` and ``D`` act on them as in `Compartments`.
    Leave out any compartment that only collects drug, or there can be no steady state.

    Parameters
    ----------
    rates : function
        From ``amounts`` (mg) and ``parameters``, both dicts of arrays, to a dict with each
        compartment's rate of change (mg/h), doses left out.
    compartments : list of str
        The compartments' names, one of them ``"central"``.
    observed : str
        The compartment that levels are drawn from.
    volume : str
        The parameter (L) that turns its amount into a concentration.

    Examples
    --------
    >>> def rates(amounts, p):
    ...     absorbed = p["ka"] * amounts["depot"]
    ...     cleared = p["CL"] * amounts["central"] / p["V"]
    ...     return {"depot": -absorbed, "central": absorbed - cleared}
    >>> oral = pk.DifferentialEquations(rates, ["depot", "central"])
    >>> float(oral({"CL": 4, "V": 40, "ka": 1}, [pk.Dose(0, 320)], 5).round(2))
    5.33
    """

    name, resizes_doses = "DifferentialEquations", True

    def __init__(
        self,
        rates: Callable[[Mapping[str, Array], Mapping[str, Array]], Mapping[str, ArrayLike]],
        compartments: Sequence[str],
        *,
        observed: str = "central",
        volume: str = "V",
    ) -> None:
        if not callable(rates):
            raise ValueError(f"rates must be a function of amounts and parameters, not {rates!r}")
        names = list(compartments) if isinstance(compartments, list | tuple) else []
        if "central" not in names or len(set(names)) < len(names):
            raise ValueError(f"compartments must list 'central', and no name twice: {compartments}")
        self.rates, self.compartments, self.required = rates, names, (volume,)
        depot = names.index("depot") if "depot" in names else None
        sampled = names.index(one_of("observed", observed, *names))
        self._system = numerical.System(
            self._rates, len(names), depot, names.index("central"), sampled
        )

    def concentrations(self, steps: Steps, values: Values) -> Array:
        return self._solve(steps, values, area=False)

    def areas(self, steps: Steps, values: Values) -> Array:
        return self._solve(steps, values, area=True)

    def check_chart(self, patient: Patient, names: Collection[str]) -> None:
        super().check_chart(patient, names)
        check_compartments(patient, has_depot="depot" in self.compartments)

    def _solve(self, steps: Steps, values: Values, area: bool) -> Array:
        amounts = numerical.solve(self._system, steps, values, area)
        return no_negatives(amounts / during(values[self.required[0]], steps.periods))

    def _rates(self, amounts: Array, parameters: Mapping[str, Array]) -> Array:
        rates = np.empty_like(amounts)
        try:
            given = self.rates(dict(zip(self.compartments, amounts, strict=True)), parameters)
            if not isinstance(given, Mapping) or given.keys() != set(self.compartments):
                raise ValueError(f"it must return a dict with the keys {self.compartments}")
            for row, name in enumerate(self.compartments):
                rates[row] = given[name]
        except KeyError as error:
            raise ValueError(f"rates: {error} is not a compartment or a parameter") from error
        except (TypeError, ValueError) as error:
            raise ValueError(f"rates, which is given arrays, failed: {error}") from error
        return rates
