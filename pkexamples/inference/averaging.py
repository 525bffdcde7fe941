"""Weigh rival explanations of the same levels."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from pkexamples.display import Output, table
from pkexamples.display.errors import estimates_frame
from pkexamples.distributions.estimates import mean_of
from pkexamples.inference.conflict import ConflictError
from pkexamples.inference.fitting import FittedPosterior, fit
from pkexamples.kinetics import ParameterSets
from pkexamples.patient import Level, Patient
from pkexamples.patient.chart import in_order
from pkexamples.population import PopulationModel
from pkexamples.posterior import PlugIn, Posterior
from pkexamples.posterior.predictive import ErrorModels
from pkexamples.units import same_unit
from pkexamples.validation import dictionary, sum_to_one

CONTENDER = 0.05  # the probability from which a rival's concerns are the average's


@dataclass(frozen=True, eq=False, repr=False)
class Average(Posterior):
    """A `Posterior` that pools the draws of rivals, each weighted by its probability.

    `average` makes these. Its `patient` is that of the most probable rival, and its `summary` has
    the parameters that all rivals share.

    Attributes
    ----------
    probabilities : dict
        Each rival's posterior probability.
    prior_probabilities : dict
        Each rival's probability before the levels.
    rivals : dict
        The posterior of each rival that has any weight.
    refused : dict
        For each rival that couldn't explain the levels, the reason.
    log_evidence : float
        The log probability (density) of the levels, over all rivals.
    """

    rivals: Mapping[str, "FittedPosterior | Average"]
    probabilities: Mapping[str, float]
    prior_probabilities: Mapping[str, float]
    refused: Mapping[str, str]
    log_evidence: float

    @property
    def contenders(self) -> list[str]:
        """The rivals with a probability of 5% or more, or else the most probable."""
        least = min(CONTENDER, max(self.probabilities.values()))
        return [name for name in self.rivals if self.probabilities[name] >= least]

    @property
    def concerns(self) -> tuple[str, ...]:
        return tuple(f"{n}: {text}" for n in self.contenders for text in self.rivals[n].concerns)

    @property
    def unused_columns(self) -> list[str]:
        """The chart's columns that no rival made any use of."""
        first, *others = (rival.unused_columns for rival in self.rivals.values())
        return [name for name in first if all(name in other for other in others)]

    @property
    def prior(self) -> "Average":
        """The same rivals, with no levels. Any that was refused is left out."""
        shares = np.array([self.prior_probabilities[name] for name in self.rivals])
        return average({n: rival.prior for n, rival in self.rivals.items()}, shares / shares.sum())

    def update(self, levels: Level | Iterable[Level]) -> "Average":
        """Return the average after one more level, or several. Each rival is fitted afresh."""
        new = in_order("levels", levels, Level)
        fits = {name: partial(rival.update, new) for name, rival in self.rivals.items()}
        return _weighed(fits, self.prior_probabilities, self.refused)

    def plug_in(self, at: Literal["mean", "median"]) -> PlugIn:
        """Refuse, as rivals have no one set of parameters. Use one of `rivals`."""
        raise ValueError(
            f"an average has no one set of parameters; use .rivals[name].plug_in({at!r})"
        )

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each draw, with its ``rival``, its parameters and its ``weight``."""
        frames = [rival.to_frame().assign(rival=name) for name, rival in self.rivals.items()]
        return (
            pd.concat(frames, ignore_index=True).drop(columns="weight").assign(weight=self.weights)
        )

    def _all_sets(self) -> list[ParameterSets]:
        return [sets for rival in self.rivals.values() for sets in rival._all_sets()]

    def _on_sets(self, change: Callable[[ParameterSets], ParameterSets]) -> Self:
        rivals = {name: rival._on_sets(change) for name, rival in self.rivals.items()}
        return replace(
            self, rivals=rivals, sets=rivals[max(rivals, key=self.probabilities.__getitem__)].sets
        )

    def _errors(self) -> ErrorModels:
        errors = [error for rival in self.rivals.values() for _, error in rival._errors()]
        ends = np.cumsum([0, *(sets.count for sets in self._all_sets())]).tolist()
        return list(zip(map(slice, ends, ends[1:]), errors, strict=True))

    def _parts(self) -> list[str | Output]:
        sizes = [len(rival.weights) for rival in self.rivals.values()]
        whose = np.array(list(self.rivals), dtype=object).repeat(sizes)
        rows = (
            {"Rival": name, "Prior": share, "Posterior": mean_of(self._result(whose == name))}
            for name, share in self.prior_probabilities.items()
        )
        refusals = [f"{name} has no weight, as {why}." for name, why in self.refused.items()]
        return [table(estimates_frame(rows), 3), *refusals, *super()._parts()]


Rival = FittedPosterior | Average | tuple[PopulationModel, Patient]


def average(
    rivals: Mapping[str, Rival], prior: ArrayLike | Mapping[str, float] | None = None
) -> Average:
    """Weigh rival explanations of the same levels, by prior probability times evidence.

    The rivals may differ in their model, in their doses, and in the times of their levels.

    Parameters
    ----------
    rivals : dict
        By name, each a posterior from `fit`, or a pair ``(model, patient)`` to be fitted. A pair
        that can't explain the levels gets no weight, where `fit` would have stopped.
    prior : list or dict, optional
        Each rival's probability before the levels. By default, all are equal.

    Returns
    -------
    Average

    Raises
    ------
    ValueError
        If the rivals' measured values or units differ, so that their evidence can't be compared.
    ConflictError
        If no rival can explain the levels.

    Examples
    --------
    >>> model, level = pk.published.theophylline(), pk.Level(14, 4.0)
    >>> given = pk.Patient([pk.Dose(0, 320), pk.Dose(12, 320)], [level])
    >>> missed = pk.Patient([pk.Dose(0, 320)], [level])
    >>> rivals = {"given": (model, given), "missed": (model, missed)}
    >>> pk.average(rivals, prior=[0.8, 0.2]).probabilities["missed"] > 0.9
    True
    """
    if not (rivals := dictionary("rivals", rivals)):
        raise ValueError("rivals must hold at least one posterior")
    if isinstance(prior, Mapping):
        if prior.keys() != rivals.keys():
            raise ValueError(f"prior must name the rivals {list(rivals)}, not {list(prior)}")
        prior = [prior[name] for name in rivals]
    shares = sum_to_one("prior", np.full(len(rivals), 1 / len(rivals)) if prior is None else prior)
    if len(shares) != len(rivals):
        raise ValueError(f"prior must have a probability for each of the {len(rivals)} rivals")
    (first, (unit, values)), *others = ((n, _measured(n, rival)) for n, rival in rivals.items())
    for name, (other_unit, other_values) in others:
        if other_values != values or not same_unit(unit, other_unit):
            raise ValueError(
                f"rivals must explain the same measured values, in one unit, but {name!r} differs "
                f"from {first!r}. For a level that may be wrong, use StudentError"
            )
    fits = {name: partial(_fitted, rival) for name, rival in rivals.items()}
    return _weighed(fits, dict(zip(rivals, shares.tolist(), strict=True)), {})


def _fitted(rival: Rival) -> FittedPosterior | Average:
    return fit(*rival) if isinstance(rival, tuple) else rival


def _measured(name: str, rival: Rival) -> tuple[str, list[tuple[float, bool]]]:
    match rival:
        case FittedPosterior() | Average():
            unit, patient = rival.unit, rival.patient
        case tuple((PopulationModel() as model, Patient() as patient)):
            unit = model.concentration_unit
        case _:
            raise ValueError(f"rivals[{name!r}] must come from fit, or be a pair (model, patient)")
    return unit, sorted((level.value, level.below_limit) for level in patient.levels)


def _weighed(
    fits: Mapping[str, Callable[[], FittedPosterior | Average]],
    prior: Mapping[str, float],
    refused: Mapping[str, str],
) -> Average:
    rivals, refused = {}, dict(refused)
    for name in (name for name in fits if prior[name] > 0):
        try:
            rivals[name] = fits[name]()
        except ConflictError as error:
            refused[name] = str(error).split(". ")[0]
    if not rivals:
        reasons = "; ".join(f"{name}: {why}" for name, why in refused.items())
        raise ConflictError(f"no rival can explain the levels. {reasons}")
    log_products = {name: np.log(prior[name]) + rivals[name].log_evidence for name in rivals}
    log_evidence = float(logsumexp(list(log_products.values())))
    shares = {name: float(np.exp(log_products.get(name, -np.inf) - log_evidence)) for name in prior}
    weights = np.concatenate([shares[name] * rival.weights for name, rival in rivals.items()])
    likeliest = rivals[max(rivals, key=shares.__getitem__)]
    return Average(
        *(likeliest.sets, weights, likeliest.error, rivals, shares, prior, refused, log_evidence),
        groups=np.concatenate([rival.groups for rival in rivals.values()]),
        units=likeliest.units,
        unit=likeliest.unit,
        proposed_from=likeliest.proposed_from,
    )
