"""The population model: a patient's prior, before any level is measured."""

from pkexamples.population.charted import ChartedModel, RandomSets
from pkexamples.population.covariates import Covariate
from pkexamples.population.model import PopulationModel
from pkexamples.population.practice import Practice

__all__ = ["ChartedModel", "Covariate", "PopulationModel", "Practice", "RandomSets"]
