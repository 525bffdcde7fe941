"""The built-in structures, of one to three compartments."""

import math
from collections.abc import Callable, Collection, Mapping

import numpy as np

from pkexamples.kinetics import linear, numerical
from pkexamples.kinetics.phases import PERIPHERAL
from pkexamples.kinetics.steps import GROUP, Steps, Values, blocks, count_draws, during
from pkexamples.kinetics.structure import (
    DRIFT_TOLERANCE,
    Structure,
    check_compartments,
    largest_change,
    no_negatives,
)
from pkexamples.patient import Patient
from pkexamples.validation import Array

# The closed form is quickest on arrays that fit the processor's cache, unless they are so narrow
# that Python's loop over the steps takes the time.
CACHED_NUMBERS, DRAWS_PER_STEP = 2**15, 256
FASTER_THAN_TYPICAL = 4  # how far a plausible draw's rates may exceed the typical ones


class Compartments(Structure):
    r"""A central compartment, with up to two peripheral ones, as in `one_compartment`.

    With :math:`k = CL / V`, a bolus :math:`D` and an oral dose into one compartment give

    .. math::
        C(t) = \frac{D}{V} e^{-kt}

    .. math::
        C(t) = \frac{F D}{V} \frac{k_a}{k_a - k} \left(e^{-kt} - e^{-k_a t}\right).

    The second also holds for :math:`k_a < k`, and takes its limit at :math:`k_a = k`.

    ``CL`` (L/h) and ``V`` (L) are the clearance and the central volume. A second compartment has
    the clearance ``Q`` and the volume ``V2``, and a third ``Q2`` and ``V3``. With ``ka`` (1/h)
    the model is oral. ``lag`` (h) and ``F`` act on doses into the default compartment, and ``D``
    (h) is the duration of a dose that leaves it to the model.

    ``Vmax`` (mg/h) and ``Km`` (mg/L), beside ``CL`` or in its place, add the saturable
    elimination :math:`V_{max} C / (K_m + C)`. Without ``CL``, a regimen whose rate reaches
    ``Vmax`` has no steady state, and its concentration there is infinite.

    Examples
    --------
    >>> pk.one_compartment({"CL": 4, "V": 40}, [pk.Dose(0, 320)], [0, 5]).round(3).tolist()
    [8.0, 4.852]
    """

    optional = ("CL", "Vmax", "Km", "ka", "lag", "F", "D")
    resizes_doses = True

    def __init__(self, name: str, peripheral: int) -> None:
        self.name = self.__name__ = name
        self.required = ("V", *(name for pair in PERIPHERAL[:peripheral] for name in pair))

    def concentrations(self, steps: Steps, values: Values) -> Array:
        if self.doses_add_up(values):
            return _in_blocks(linear.concentrations, steps, values)
        return _saturable(steps, values, area=False)

    def areas(self, steps: Steps, values: Values) -> Array:
        if self.doses_add_up(values):
            return _in_blocks(linear.areas, steps, values)
        return _saturable(steps, values, area=True)

    def doses_add_up(self, names: Collection[str]) -> bool:
        return "Vmax" not in names

    def drift(self, before: Mapping[str, float], after: Mapping[str, float], hours: float) -> float:
        # Holding a rate at its middle value errs by (its change × the hours) / 8 in the exponent.
        pairs = zip(_rate_constants(before), _rate_constants(after), strict=True)
        exponent = FASTER_THAN_TYPICAL * sum(abs(new - old) for old, new in pairs) * hours / 8
        at_once = largest_change(before, after, ("V", "lag", "F", "D"))
        return max(math.sqrt(exponent / DRIFT_TOLERANCE), at_once / DRIFT_TOLERANCE)

    def check_names(self, names: Collection[str]) -> None:
        super().check_names(names)
        if ("Vmax" in names) != ("Km" in names):
            raise ValueError("parameters Vmax and Km go together, but one is missing")
        if "CL" not in names and "Vmax" not in names:
            raise ValueError(f"parameter 'CL' is missing: {self.name} needs it, or Vmax and Km")

    def check_chart(self, patient: Patient, names: Collection[str]) -> None:
        super().check_chart(patient, names)
        check_compartments(patient, has_depot="ka" in names)

    def __reduce__(self) -> str:
        return self.name  # a copy is the very same object, as a function's is


#: One compartment, with the parameters ``CL`` and ``V``. See `Compartments`.
one_compartment = Compartments("one_compartment", peripheral=0)
#: Two compartments, which adds ``Q`` and ``V2``. See `Compartments`.
two_compartment = Compartments("two_compartment", peripheral=1)
#: Three compartments, which adds ``Q2`` and ``V3``. See `Compartments`.
three_compartment = Compartments("three_compartment", peripheral=2)


def _in_blocks(solve: Callable[[Steps, Values], Array], steps: Steps, values: Values) -> Array:
    count, draws = len(steps.times), count_draws(values)
    size = max(CACHED_NUMBERS, DRAWS_PER_STEP * count) // (count + min(len(steps.given), GROUP))
    result = np.empty((count, draws))
    for part in blocks(draws, size):
        own = {name: v[:, part] if v.shape[1] > 1 else v for name, v in values.items()}
        result[:, part] = solve(steps, own)
    return no_negatives(result)


def _saturable(steps: Steps, values: Values, area: bool) -> Array:
    oral, count = "ka" in values, 1 + len(values.keys() & {"ka", "Q", "Q2"})
    system = numerical.System(_saturable_rates, count, count - 1 if oral else None, 0, 0, _average)
    amounts = numerical.solve(system, steps, values, area)
    return no_negatives(amounts / during(values["V"], steps.periods))


def _saturable_rates(amounts: Array, p: Mapping[str, Array]) -> Array:
    """Return the rates (mg/h) of the central compartment, any peripheral ones, and the depot."""
    rates, level = np.empty_like(amounts), amounts[0] / p["V"]
    cleared = p["Vmax"] / (p["Km"] + np.abs(level))  # L/h
    rates[0] = level * -(cleared + p["CL"] if "CL" in p else cleared)
    for row, (clearance, volume) in enumerate(PERIPHERAL, start=1):
        if clearance in p:
            rates[row] = p[clearance] * (level - amounts[row] / p[volume])
            rates[0] -= rates[row]
    if "ka" in p:
        rates[-1] = -p["ka"] * amounts[-1]
        rates[0] -= rates[-1]
    return rates


def _average(rate: Array, p: Mapping[str, Array]) -> Array:
    """Return the amounts that a constant `rate` (mg/h) would hold, or infinity if none would."""
    # The level C solves CL C + Vmax C / (Km + C) = rate.
    clearance = p.get("CL", 0)
    spare = p["Vmax"] + clearance * p["Km"] - rate
    root = np.sqrt(spare**2 + 4 * clearance * rate * p["Km"])
    with np.errstate(divide="ignore"):
        level = 2 * rate * p["Km"] / (spare + root)
    volumes = [p[name] for name in ("V", "V2", "V3") if name in p]
    return np.array(np.broadcast_arrays(*(level * v for v in volumes), *[0.0] * ("ka" in p)))


def _rate_constants(p: Mapping[str, float]) -> list[float]:
    """Return every first-order rate (1/h), the saturable one at its fastest."""
    rates = [p.get("CL", 0) / p["V"], p.get("Vmax", 0) / p.get("Km", 1) / p["V"], p.get("ka", 0)]
    return rates + [p[q] / p[volume] for q, v in PERIPHERAL if q in p for volume in ("V", v)]
