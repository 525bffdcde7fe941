"""How parameters vary among patients and occasions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.kinetics import Structure, as_structure
from pkexamples.kinetics.formula import Function
from pkexamples.patient import Patient
from pkexamples.patient.events import named
from pkexamples.population.charted import ChartedModel
from pkexamples.population.covariates import RULES, Covariate, Covariates
from pkexamples.population.practice import Practice
from pkexamples.population.typical import evaluate
from pkexamples.residual import ErrorModel
from pkexamples.units import per_mg_per_litre
from pkexamples.validation import (
    Array,
    dictionary,
    finite,
    instance,
    non_negative,
    number,
    one_of,
    positive,
    settle,
)

MAX_VARIANCE = 10.0  # beyond this, a 95% interval spans a factor of 200,000
NO_SPREAD = 1e-10  # an eigenvalue of the correlations that is zero but for rounding


@dataclass(frozen=True, kw_only=True)
class PopulationModel:
    r"""How parameters vary among patients and occasions, and how levels scatter.

    .. math:: \theta = \text{typical} \times e^{\eta + \kappa}, \qquad \eta \sim N(0, \Omega)

    The patient keeps :math:`\eta`, and each occasion has an independent normal :math:`\kappa`.

    Parameters
    ----------
    structure : Structure or function
        `one_compartment`, `two_compartment`, `three_compartment`, `DifferentialEquations`, or a
        formula of your own, ``f(parameters, doses, times)``. That gets each parameter as a column
        of draws, the single doses given so far, and a row of times, and returns concentrations
        with the shape (draws, times). A formula can't use steady states, resets, occasions or
        changing covariates, and its AUC is integrated numerically.
    typical : dict or function
        Each parameter's typical (median) value, or a function from covariates to that dict.
    variances : dict
        The variance (not the SD or CV) of each log-scale random effect :math:`\eta`. A parameter
        that is left out, or has a variance of zero, is fixed. See also `with_omega`.
    error : ErrorModel
        The residual error, in the `concentration_unit`.
    covariances : dict, optional
        Covariances of random effects, keyed by pairs of names.
    occasion_variances : dict, optional
        The variance of each :math:`\kappa`.
    occasions : float or str, optional
        The length of an occasion, in h, counted from time 0; or the name of the column that
        labels them. An occasion from a column lasts from its first row until the next begins.
    covariate_rule : {"linear", "forward", "backward"} or dict, optional
        How a covariate moves between its measurements: in a straight line, holding until the
        next, or holding since the one before (NONMEM's rule). A dict gives a rule for each name.
        A covariate that the model uses, and that changes, must have one.
    covariates : dict of Covariate, optional
        Each covariate's definition, unit and range.
    concentration_unit : str
        The unit of levels, errors and forecasts, such as "ng/mL" or "µmol/L". Doses stay in mg,
        volumes in L, and ``Km`` in mg/L.
    molar_mass : float, optional
        In g/mol, for a molar unit.
    units : dict, optional
        The unit of each parameter and covariate, for tables and plots.
    practice : Practice, optional
        The usual target and doses, which a report starts from.
    description : str, optional
        The source of the model, and the population that it describes.

    Raises
    ------
    ValueError
        If an argument is impossible, or looks like a percentage where a fraction belongs.

    Examples
    --------
    >>> model = pk.PopulationModel(
    ...     structure=pk.one_compartment,
    ...     typical=lambda c: {"CL": 0.05 * c["CRCL"], "V": 0.7 * c["WT"]},
    ...     variances={"CL": 0.09, "V": 0.04},
    ...     error=pk.NormalError(additive_sd=1, proportional_sd=0.1),
    ...     covariate_rule="linear",
    ... )
    >>> model.random_effects
    ('CL', 'V')
    """

    structure: Structure | Function
    typical: Mapping[str, float] | Callable[[Mapping[str, Any]], Mapping[str, float]]
    variances: Mapping[str, float]
    error: ErrorModel
    covariances: Mapping[tuple[str, str], float] = field(default_factory=dict)
    occasion_variances: Mapping[str, float] = field(default_factory=dict)
    occasions: float | str | None = None
    covariate_rule: str | Mapping[str, str] | None = None
    covariates: Mapping[str, Covariate] = field(default_factory=dict)
    concentration_unit: str = "mg/L"
    molar_mass: float | None = None
    units: Mapping[str, str] = field(default_factory=dict)
    practice: Practice | None = None
    description: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.error, ErrorModel):
            raise ValueError(f"error must be an error model, such as NormalError: {self.error!r}")
        settle(
            self,
            variances=_variances("variances", self.variances),
            occasion_variances=_variances("occasion_variances", self.occasion_variances),
            covariances=dictionary("covariances", self.covariances),
            covariates={n.upper(): c for n, c in named("covariates", self.covariates).items()},
            covariate_rule=_rules(self.covariate_rule),
            units=dictionary("units", self.units),
        )
        for name, covariate in self.covariates.items():
            instance(f"covariates[{name!r}]", covariate, Covariate)
        if self.occasion_effects and self.occasions is None:
            raise ValueError("occasions is needed with occasion_variances: hours, or a column")
        if not isinstance(self.occasions, str | None):
            settle(self, occasions=positive("occasions", self.occasions))
        if np.linalg.eigvalsh(self._correlations()).min(initial=0) < -NO_SPREAD:
            raise ValueError(
                "covariances make Omega not positive semi-definite: "
                "no random effects can have those correlations"
            )
        as_structure(self.structure)
        per_mg_per_litre(self.concentration_unit, self.molar_mass)
        if not callable(self.typical):
            evaluate(self, Covariates(lambda name: None, ()))

    @cached_property
    def random_effects(self) -> tuple[str, ...]:
        """The names of the parameters that vary among patients."""
        return tuple(name for name, variance in self.variances.items() if variance > 0)

    @cached_property
    def occasion_effects(self) -> tuple[str, ...]:
        """The names of the parameters that vary among occasions."""
        return tuple(name for name, variance in self.occasion_variances.items() if variance > 0)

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
        kept = spread > NO_SPREAD
        root = axes[:, kept] * np.sqrt(spread[kept])
        if kept.all():
            root = root @ axes.T  # the symmetric root is the same on every computer
        return np.sqrt(np.diag(self.omega))[:, None] * root

    @cached_property
    def equations(self) -> Structure:
        """The `structure` as a `Structure`, also if it was given as a formula."""
        return as_structure(self.structure)

    @cached_property
    def unit_scale(self) -> float:
        """How many of the `concentration_unit` make 1 mg/L."""
        return per_mg_per_litre(self.concentration_unit, self.molar_mass)

    def rule_for(self, covariate: str) -> str | None:
        """Return the rule by which a covariate moves between its measurements, if it has one."""
        rule = self.covariate_rule
        return rule.get(covariate.upper()) if isinstance(rule, Mapping) else rule

    def with_omega(self, names: list[str], matrix: list[ArrayLike]) -> "PopulationModel":
        """Return a copy whose variances and covariances are a paper's Omega.

        Parameters
        ----------
        names : list of str
            The parameters, in the order of the matrix.
        matrix : list of lists
            The whole symmetric matrix, or the rows of its lower triangle.

        Returns
        -------
        PopulationModel

        Examples
        --------
        >>> model = pk.published.phenobarbital().with_omega(["CL", "V"], [[0.09], [0.01, 0.04]])
        >>> model.covariances
        {('CL', 'V'): 0.01}
        """
        rows = [np.atleast_1d(finite("matrix", row)) for row in np.array(matrix, object, ndmin=1)]
        count, lengths = len(names), [len(row) for row in rows]
        if len(set(names)) < count or lengths not in ([count] * count, [*range(1, count + 1)]):
            raise ValueError(
                f"matrix must be square or a lower triangle, for {count} distinct names"
            )
        pairs = list(combinations(range(count), 2))
        if lengths[:1] == [count] and not all(np.isclose(rows[i][j], rows[j][i]) for i, j in pairs):
            raise ValueError("matrix must be symmetric; or give only its lower triangle")
        return replace(
            self,
            variances={name: float(rows[i][i]) for i, name in enumerate(names)},
            covariances={(names[i], names[j]): float(rows[j][i]) for i, j in pairs if rows[j][i]},
        )

    def scaled(self, *, sd_factor: float) -> "PopulationModel":
        """Return a copy with the SD of every patient's random effect multiplied by `sd_factor`."""
        factor = positive("sd_factor", sd_factor) ** 2
        return replace(
            self,
            variances={name: factor * value for name, value in self.variances.items()},
            covariances={pair: factor * value for pair, value in self.covariances.items()},
        )

    def kinetics(self, patient: Patient) -> ChartedModel:
        """Apply the model to a chart, with typical values for each period of its covariates."""
        return ChartedModel(self, patient)

    def _correlations(self) -> Array:
        sd = np.sqrt(np.diag(self.omega))
        return self.omega / np.outer(sd, sd)


def _variances(argument: str, given: Any) -> dict[str, float]:
    variances = {}
    for name, value in dictionary(argument, given).items():
        variances[name] = non_negative(f"{argument}[{name!r}]", value)
        if variances[name] > MAX_VARIANCE:
            raise ValueError(
                f"{argument}[{name!r}] is {variances[name]:g}, above the limit of "
                f"{MAX_VARIANCE:g}; a CV of 30% is a variance of about 0.09"
            )
    return variances


def _rules(rule: Any) -> str | dict[str, str] | None:
    if not isinstance(rule, Mapping):
        return rule if rule is None else one_of("covariate_rule", rule, *RULES)
    rules = named("covariate_rule", rule).items()
    return {name.upper(): one_of(f"covariate_rule[{name!r}]", r, *RULES) for name, r in rules}
