"""From doses and parameters to concentrations and areas under the curve."""

from pkexamples.kinetics.compartments import (
    Compartments,
    one_compartment,
    three_compartment,
    two_compartment,
)
from pkexamples.kinetics.equations import DifferentialEquations
from pkexamples.kinetics.formula import as_structure
from pkexamples.kinetics.sets import ListedSets, ParameterSets
from pkexamples.kinetics.steps import Steps, Values
from pkexamples.kinetics.structure import Structure

__all__ = [
    "Compartments",
    "DifferentialEquations",
    "ListedSets",
    "ParameterSets",
    "Steps",
    "Structure",
    "Values",
    "as_structure",
    "one_compartment",
    "three_compartment",
    "two_compartment",
]
