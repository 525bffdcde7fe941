"""Bayesian forecasting of one patient's drug concentrations."""
