"""How a linear model splits a dose into exponential phases."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pkexamples.validation import Array


class Phases(NamedTuple):
    """A unit bolus leaves ``sum(share * exp(-rate * t))`` in the central compartment.

    The arrays have the axes (covariate period, phase, draw).
    """

    rate: Array
    share: Array
    # The peripheral amount is this times the slow phase less the fast one.
    peripheral: Array | None = None


def one_phase(parameters: Mapping[str, Array]) -> Phases:
    """Return the single phase of a one-compartment model."""
    return Phases(parameters["CL"] / parameters["V"], np.ones((1, 1, 1)))


def two_phases(parameters: Mapping[str, Array]) -> Phases:
    """Return the fast and the slow phase of a two-compartment model."""
    k10 = parameters["CL"] / parameters["V"]
    k12 = parameters["Q"] / parameters["V"]
    k21 = parameters["Q"] / parameters["V2"]
    skew = k10 + k12 - k21
    gap = np.sqrt(skew**2 + 4 * k12 * k21)
    fast = (k10 + k12 + k21 + gap) / 2
    # These forms of the slow rate and the smaller share subtract nothing, and so keep their digits.
    slow = k10 * k21 / fast
    smaller = 2 * k12 * k21 / (gap * (gap + np.abs(skew)))
    shares = np.concatenate([1 - smaller, smaller], axis=1)
    shares = np.where(skew > 0, shares, shares[:, ::-1])
    return Phases(np.concatenate([fast, slow], axis=1), shares, k12 / gap)


def carry_over(amounts: Array, phases: Phases, period: int) -> Array:
    """Split the same central and peripheral amounts among the phases of the next period."""
    if phases.peripheral is None:
        return amounts
    central = (phases.share[period - 1] * amounts).sum(axis=0)
    difference = (amounts[1] - amounts[0]) * phases.peripheral[period - 1, 0]
    difference /= phases.peripheral[period, 0]
    fast_share, slow_share = phases.share[period]
    return np.stack([central - slow_share * difference, central + fast_share * difference])
