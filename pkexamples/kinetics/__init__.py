"""From doses and parameters to concentrations and areas under the curve."""

from pkexamples.kinetics.structures import (
    Kinetics,
    Structure,
    one_compartment,
    two_compartment,
)

__all__ = ["Kinetics", "Structure", "one_compartment", "two_compartment"]
