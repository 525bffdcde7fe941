"""Testing forecasts on a cohort, real or simulated."""

from pkexamples.evaluation.scores import score_forecasts
from pkexamples.evaluation.sequential import sequential_forecasts
from pkexamples.evaluation.simulation import simulate_patient

__all__ = ["score_forecasts", "sequential_forecasts", "simulate_patient"]
