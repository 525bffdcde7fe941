"""Weighted parameter sets, and the forecasts that they give."""

from pkexamples.posterior.discrete import DiscretePosterior
from pkexamples.posterior.exposure import Exposure
from pkexamples.posterior.likelihood import Likelihood
from pkexamples.posterior.plug_in import PlugIn
from pkexamples.posterior.posterior import Posterior
from pkexamples.posterior.predictive import Predictive

__all__ = ["DiscretePosterior", "Exposure", "Likelihood", "PlugIn", "Posterior", "Predictive"]
