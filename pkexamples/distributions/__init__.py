"""One uncertain quantity: its summaries, losses and updates."""

from pkexamples.distributions.base import Distribution
from pkexamples.distributions.bayes import bayes_rule, bayes_table
from pkexamples.distributions.lognormal import Lognormal
from pkexamples.distributions.losses import absolute_loss, asymmetric_loss, squared_loss
from pkexamples.distributions.transforms import change_scale, plug_in_gap, taylor_gap
from pkexamples.distributions.weighted import Discrete, Draws

__all__ = [
    "Discrete",
    "Distribution",
    "Draws",
    "Lognormal",
    "absolute_loss",
    "asymmetric_loss",
    "bayes_rule",
    "bayes_table",
    "change_scale",
    "plug_in_gap",
    "squared_loss",
    "taylor_gap",
]
