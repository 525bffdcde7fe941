"""A prior or posterior over a short list of candidates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pkexamples.distributions import Discrete, bayes_rule, bayes_table
from pkexamples.kinetics import Kinetics, Structure, one_compartment
from pkexamples.kinetics.structures import check_values
from pkexamples.patient import Dose, Level, Patient
from pkexamples.posterior.likelihood import Likelihood
from pkexamples.posterior.plug_in import PlugIn
from pkexamples.posterior.posterior import Posterior
from pkexamples.residual import ErrorModel
from pkexamples.validation import Array, one_of, sum_to_one


class DiscretePosterior(Posterior):
    """A `Posterior` whose parameter sets are the only possible ones.

    So it has a most probable set, its forecasts are `Discrete`, and a level updates it exactly.
    """

    @classmethod
    def from_candidates(
        cls,
        parameters: Mapping[str, ArrayLike],
        probabilities: ArrayLike,
        *,
        doses: Sequence[Dose],
        error: ErrorModel | None = None,
        structure: Structure = one_compartment,
    ) -> Self:
        """Build a prior or a posterior from a list of candidates.

        Parameters
        ----------
        parameters : dict
            For each parameter, a list with a value for each candidate, or one shared value.
        probabilities : array
            The probability of each candidate. They sum to one.
        doses : list of Dose
            The dosing history.
        error : LognormalError or NormalError, optional
            Needed to take in levels and to forecast measurements.
        structure : function
            The structural model.

        Examples
        --------
        >>> prior = DiscretePosterior.from_candidates(
        ...     {"CL": [10, 25], "V": 10}, [0.5, 0.5], doses=[Dose(0, 100)]
        ... )
        """
        weights = sum_to_one("probabilities", probabilities)
        if not hasattr(parameters, "items"):
            raise ValueError(f"parameters must be a dict of values by name, not {parameters!r}")
        factors = {}
        for name, values in parameters.items():
            array = check_values(name, values)
            if array.ndim and array.shape != weights.shape:
                raise ValueError(f"{name} needs one value, or one for each of the probabilities")
            factors[name] = np.broadcast_to(array, weights.shape)
        kinetics = Kinetics(structure, Patient(doses), dict.fromkeys(factors, np.ones(1)))
        return cls(kinetics, factors, weights, error)

    def update(self, levels: Level | Iterable[Level]) -> Self:
        """Return the posterior after one more level, or several."""
        new = self._with_only(levels)
        patient = self.patient.with_levels([*self.patient.levels, *new.patient.levels])
        weights = bayes_rule(self.weights, new._log_likelihood())
        return replace(self._on_chart(patient), weights=weights)

    def bayes_table(self, levels: Level | Iterable[Level]) -> pd.DataFrame:
        """Return the arithmetic of `update`, with a row for each candidate."""
        varying = {name: v for name, v in self.factors.items() if np.ptp(v) > 0} or self.factors
        labels = [
            ", ".join(f"{name} = {values[row]:.4g}" for name, values in varying.items())
            for row in range(len(self.weights))
        ]
        return bayes_table(self.weights, self._with_only(levels)._log_likelihood(), labels)

    def plug_in(self, at: Literal["mean", "median", "mode"]) -> PlugIn:
        """Return the parameters' means or medians, or the most probable set (the MAP)."""
        if one_of("at", at, "mean", "median", "mode") != "mode":
            return super().plug_in(cast(Literal["mean", "median"], at))
        sets, which = np.unique(list(self.factors.values()), axis=1, return_inverse=True)
        likeliest = Discrete(which.ravel(), self.weights).modes()
        if len(likeliest) > 1:
            raise ValueError(f"at: the mode is tied between {len(likeliest)} candidates")
        factors = dict(zip(self.factors, sets[:, likeliest.astype(int)], strict=True))
        return PlugIn(self.kinetics, factors, "MAP")

    def _with_only(self, levels: Level | Iterable[Level]) -> Self:
        listed = levels if isinstance(levels, Iterable) else [levels]
        return self._on_chart(self.patient.with_levels(listed))

    def _log_likelihood(self) -> Array:
        return Likelihood(self.patient, self._error_model()).exact_total(self.fitted().values)

    def _distribution(self, values: ArrayLike) -> Discrete:
        return Discrete(values, self.weights)
