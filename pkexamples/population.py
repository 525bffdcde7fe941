"""The population model: a patient's prior, before any level is measured."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pkexamples.kinetics.structures import Kinetics, Structure, check_names, check_values
from pkexamples.patient import Dose, Level, Patient, chart_order
from pkexamples.residual import ErrorModel
from pkexamples.validation import Array, non_negative, number, positive

MAX_VARIANCE = 10.0  # beyond this, a 95% interval spans a factor of 200,000
MAX_F = 5.0  # a relative bioavailability can exceed one, but beyond this it is a percentage


@dataclass(frozen=True, kw_only=True)
class PopulationModel:
    r"""How parameters vary among patients, and how levels scatter.

    .. math:: \theta = \text{typical} \times e^{\eta}, \qquad \eta \sim N(0, \Omega)

    Parameters
    ----------
    structure : function
        `one_compartment`, `two_compartment`, or your own ``f(parameters, doses, times)``. Yours
        gets each parameter as a column of draws, the single doses given so far, and a row of
        times, and returns concentrations with the shape (draws, times). It can't use steady
        states, resets or changing covariates, and its AUC is integrated numerically.
    typical : dict or function
        Each parameter's typical (median) value, or a function from covariates to that dict.
    variances : dict
        The variance (not the SD or CV) of each log-scale random effect :math:`\eta`. A parameter
        that is left out, or has a variance of zero, is fixed.
    error : LognormalError or NormalError
        The residual error.
    covariances : dict, optional
        Covariances of random effects, keyed by pairs of names.
    units : dict, optional
        The unit of each parameter and covariate, for tables and plots.
    description : str, optional
        The source of the model, and the population that it describes.
    """

    structure: Structure
    typical: Mapping[str, float] | Callable[[Mapping[str, Any]], Mapping[str, float]]
    variances: Mapping[str, float]
    error: ErrorModel
    covariances: Mapping[tuple[str, str], float] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    description: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.error, ErrorModel):
            raise ValueError(f"error must be a LognormalError or a NormalError: {self.error!r}")
        # Copies, so that a later edit of the caller's dict can't put `omega` out of step.
        variances = _as_dict("variances", self.variances)
        vars(self).update(
            variances={n: non_negative(f"variances[{n!r}]", v) for n, v in variances.items()},
            covariances=_as_dict("covariances", self.covariances),
            units=_as_dict("units", self.units),
        )
        for name, variance in self.variances.items():
            if variance > MAX_VARIANCE:
                raise ValueError(
                    f"variances[{name!r}] is {variance:g}, above the limit of {MAX_VARIANCE:g}; "
                    "a CV of 30% is a variance of about 0.09"
                )
        if np.linalg.eigvalsh(self._correlations()).min(initial=0) < -1e-10:
            raise ValueError(
                "covariances make Omega not positive semi-definite: "
                "no random effects can have those correlations"
            )
        if not callable(self.typical):
            self._typical_values(_Covariates())

    @cached_property
    def random_effects(self) -> tuple[str, ...]:
        """The names of the parameters that vary among patients."""
        return tuple(name for name, variance in self.variances.items() if variance > 0)

    @cached_property
    def omega(self) -> Array:
        """The covariance matrix of the random effects, in the order of `random_effects`."""
        names = self.random_effects
        omega = np.diag([float(self.variances[name]) for name in names])
        for pair, value in self.covariances.items():
            label = f"covariances[{pair!r}]"
            if not isinstance(pair, tuple) or len(set(pair)) != 2 or len(pair) != 2:
                raise ValueError(f"{label}: the key must be a pair of different parameters")
            if self.covariances.get(pair[::-1], value) != value:
                raise ValueError(f"{label} is given twice, with different values")
            if number(label, value) == 0 and set(pair) <= set(self.variances):
                continue
            if not set(pair) <= set(names):
                raise ValueError(f"{label} needs a positive entry in variances for both names")
            row, column = map(names.index, pair)
            omega[row, column] = omega[column, row] = value
        return omega

    @cached_property
    def omega_root(self) -> Array:
        """The matrix that turns independent standard normal scores into random effects."""
        spread, axes = np.linalg.eigh(self._correlations())
        kept = spread > 1e-10
        root = axes[:, kept] * np.sqrt(spread[kept])
        if kept.all():
            root = root @ axes.T  # the symmetric root is the same on every computer
        return np.sqrt(np.diag(self.omega))[:, None] * root

    def scaled(self, *, sd_factor: float) -> "PopulationModel":
        """Return a copy with the SD of every random effect multiplied by `sd_factor`."""
        factor = positive("sd_factor", sd_factor) ** 2
        return replace(
            self,
            variances={name: factor * value for name, value in self.variances.items()},
            covariances={pair: factor * value for pair, value in self.covariances.items()},
        )

    def kinetics(self, patient: Patient) -> Kinetics:
        """Apply the model to a chart, with typical values for each period of its covariates."""
        if not isinstance(patient, Patient):
            raise ValueError(
                f"patient must be one Patient, not a {type(patient).__name__}; "
                "pick one from read_patients by its ID"
            )
        covariates = _Covariates()
        covariates.take(patient.covariates)
        opening: list[Dose | Level] = [*patient.doses[:1], *patient.levels[:1]]
        first = min(opening, key=chart_order, default=None)
        periods, changes = [self._typical_values(covariates, first.row if first else None)], []
        for change in patient.changes:
            if covariates.take(change.values):
                values = self._typical_values(covariates, change.source_row)
                if values.keys() != periods[0].keys():
                    raise ValueError("typical must name the same parameters for all covariates")
                if values != periods[-1]:
                    periods.append(values)
                    changes.append(change)
        typical = {name: np.array([period[name] for period in periods]) for name in periods[0]}
        return Kinetics(self.structure, patient, typical, changes)

    def _correlations(self) -> Array:
        sd = np.sqrt(np.diag(self.omega))
        return self.omega / np.outer(sd, sd)

    def _typical_values(
        self, covariates: "_Covariates", row: int | None = None
    ) -> dict[str, float]:
        try:
            values = self.typical(covariates) if callable(self.typical) else self.typical
            typical = {n: _typical_value(n, v) for n, v in _as_dict("the values", values).items()}
        except (LookupError, AttributeError, TypeError, ValueError, ArithmeticError) as error:
            where = "" if row is None else f"row {row}: "
            cause = error if isinstance(error, ValueError) else repr(error)
            raise ValueError(f"{where}typical: {cause}{covariates.describe()}") from error
        check_names(self.structure, typical)
        for name in self.variances:
            if name not in typical:
                raise ValueError(f"variances names {name!r}, which is not in {', '.join(typical)}")
        return typical


def _as_dict(name: str, value: Any) -> dict[Any, Any]:
    if not isinstance(value, Mapping | pd.Series):
        raise ValueError(f"{name} must be a dict, not {value!r}")
    return dict(value.items())


def _typical_value(name: str, value: Any) -> float:
    if isinstance(value, str):  # a covariate left as text: 2 * "70" is "7070"
        raise ValueError(f"{name} must be a number, not the text {value!r}")
    result = float(check_values(name, number(name, value)))
    if name == "F" and result > MAX_F:
        raise ValueError(f"F is a fraction (0.8 for 80%), not {result:g}")
    return result


class _MissingCovariate(KeyError, ValueError):
    """A KeyError, so that ``covariates.get`` works, whose message prints without quotes."""

    __str__ = Exception.__str__


class _Covariates(Mapping[str, Any]):
    """Covariates in any letter case, which remember the names that a model asked for."""

    def __init__(self) -> None:
        self.current: dict[str, Any] = {}
        self.asked: dict[str, None] = {}

    def take(self, values: Mapping[str, Any]) -> bool:
        """Take new values, and say whether the model uses any of them."""
        new = {name.upper(): value for name, value in values.items()}
        if len(new) < len(values):
            raise ValueError(f"covariates name one twice, in different case: {', '.join(values)}")
        self.current.update(new)
        return not self.asked.keys().isdisjoint(new)

    def describe(self) -> str:
        used = [f"{name} = {self.current[name]!r}" for name in self.asked if name in self.current]
        return f" (with covariates {', '.join(used)})" if used else ""

    def __getitem__(self, name: str) -> Any:
        self.asked[name.upper()] = None
        value = self.current.get(name.upper())
        if pd.isna(value) is True:
            raise _MissingCovariate(
                f"covariate {name} is missing; it needs a value from the first record"
            )
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self.current)

    def __len__(self) -> int:
        return len(self.current)
