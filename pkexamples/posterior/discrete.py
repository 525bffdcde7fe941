"""A prior or posterior over a short list of candidates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pkexamples.distributions import Discrete, bayes_rule, bayes_table
from pkexamples.kinetics import ListedSets, Structure, as_structure, one_compartment
from pkexamples.kinetics.formula import Function
from pkexamples.kinetics.structure import check_values
from pkexamples.patient import Dose, Level, Patient
from pkexamples.patient.chart import in_order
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
        structure: Structure | Function = one_compartment,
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
        error : ErrorModel, optional
            Needed to take in levels and to forecast measurements.
        structure : Structure or function
            The structural model.

        Returns
        -------
        DiscretePosterior

        Examples
        --------
        >>> prior = pk.DiscretePosterior.from_candidates(
        ...     {"CL": [10, 25], "V": 10}, [0.5, 0.5], doses=[pk.Dose(0, 100)]
        ... )
        >>> prior.parameter("CL").mean()
        17.5
        """
        weights = sum_to_one("probabilities", probabilities)
        if not hasattr(parameters, "items"):
            raise ValueError(f"parameters must be a dict of values by name, not {parameters!r}")
        listed = {}
        for name, values in parameters.items():
            array = check_values(name, values)
            if array.ndim and array.shape != weights.shape:
                raise ValueError(f"{name} needs one value, or one for each of the probabilities")
            listed[name] = np.broadcast_to(array, weights.shape)
        sets = ListedSets(as_structure(structure), Patient(doses), len(weights), 1.0, listed)
        return cls(sets, weights, error)

    def update(self, levels: Level | Iterable[Level]) -> Self:
        """Return the posterior after one more level, or several."""
        new = in_order("levels", levels, Level)
        patient = self.patient.with_levels([*self.patient.levels, *new])
        weights = bayes_rule(self.weights, self._log_likelihood(new))
        return replace(self, sets=self.sets.on(patient), weights=weights)

    def bayes_table(self, levels: Level | Iterable[Level]) -> pd.DataFrame:
        """Return the arithmetic of `update`, with a row for each candidate."""
        listed = self.sets.at()
        varying = {name: v for name, v in listed.items() if np.ptp(v) > 0} or listed
        labels = [
            ", ".join(f"{name} = {values[row]:.4g}" for name, values in varying.items())
            for row in range(len(self.weights))
        ]
        return bayes_table(self.weights, self._log_likelihood(levels), labels)

    def plug_in(self, at: Literal["mean", "median", "mode"]) -> PlugIn:
        """Return the parameters' means or medians, or the most probable set (the MAP)."""
        if one_of("at", at, "mean", "median", "mode") != "mode":
            return super().plug_in(cast(Literal["mean", "median"], at))
        sets, which = np.unique(list(self.sets.at().values()), axis=1, return_inverse=True)
        likeliest = Discrete(which.ravel(), self.weights).modes()
        if len(likeliest) > 1:
            raise ValueError(f"at: the mode is tied between {len(likeliest)} candidates")
        best = dict(zip(self.sets.at(), sets[:, likeliest.astype(int)], strict=True))
        return PlugIn(ListedSets(self.sets.structure, self.patient, 1, 1.0, best), "MAP")

    def _log_likelihood(self, levels: Level | Iterable[Level]) -> Array:
        new = in_order("levels", levels, Level)
        likelihood = Likelihood(self.patient, self._errors()[0][1], new)
        return likelihood.exact_total(self.sets.concentrations([level.moment for level in new]))

    def _result(self, values: Array) -> Discrete:
        return Discrete(values, self.weights)
