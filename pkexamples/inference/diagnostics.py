"""The checks to make before trusting a forecast."""

from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd
import scipy
from scipy.special import chdtrc

from pkexamples.inference.fitting import GOAL_WEIGHT, FittedPosterior, fit
from pkexamples.inference.modes import climb
from pkexamples.inference.search import descend
from pkexamples.inference.target import Target
from pkexamples.inference.weights import resample
from pkexamples.posterior.posterior import as_html, as_text
from pkexamples.validation import Array

WIDTH_FACTOR = 1.5  # how much the prior's SDs are narrowed and widened


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """A report on a fitted posterior. It shows as tables in a notebook.

    Attributes
    ----------
    checks : DataFrame
        For each check its value, the limit at which to look closer, and the verdict.
    levels : DataFrame
        Each level, its posterior mean prediction, and its residual in residual SDs. For a level
        below a limit, only a prediction above the limit counts as a residual.
    regions : DataFrame
        Each peak that holds 1% of the posterior or more, and the probability around it.
    sensitivity : DataFrame
        Each parameter's median when the prior's SDs are divided and multiplied by 1.5, and its
        largest shift in posterior SDs, on the log scale.
    concerns : tuple of str
        Advice for each check that deserves a closer look.
    """

    checks: pd.DataFrame
    levels: pd.DataFrame
    regions: pd.DataFrame
    sensitivity: pd.DataFrame
    concerns: tuple[str, ...]

    def _sections(self) -> dict[str, pd.DataFrame]:
        titles = "Checks", "Fit of each level", "Regions", "Medians under other priors"
        tables = self.checks, self.levels, self.regions, self.sensitivity
        return {title: table for title, table in zip(titles, tables, strict=True) if len(table)}

    def _verdict(self) -> tuple[str, ...]:
        return self.concerns or ("No check calls for a closer look.",)

    def __repr__(self) -> str:
        tables = [f"{title}\n{as_text(table)}" for title, table in self._sections().items()]
        return "\n\n".join(["\n".join(self._verdict()), *tables])

    def _repr_html_(self) -> str:
        lines = [f"<p>{escape(line)}</p>" for line in self._verdict()]
        sections = self._sections().items()
        return "".join([*lines, *(f"<p><b>{title}</b></p>{as_html(t)}" for title, t in sections)])


def diagnose(posterior: FittedPosterior) -> Diagnosis:
    """Check a posterior's numerical accuracy, its shape, its fit and its reliance on the prior.

    The checks can reveal a wrong model or record, but passing them doesn't prove either right.

    Parameters
    ----------
    posterior : FittedPosterior
        The result of `fit`.
    """
    if not isinstance(posterior, FittedPosterior) or not posterior.factors:
        raise ValueError("posterior must come from fit, on a model with random effects")
    target, sampling = Target(posterior.model, posterior.patient), posterior.sampling
    scores = np.linalg.pinv(posterior.model.omega_root) @ np.log(list(posterior.factors.values()))
    levels, regions = _level_fits(posterior), _regions(posterior, target, scores)
    sensitivity = _sensitivity(posterior)
    further_out = chdtrc(target.dimension, (scores**2).sum(axis=0)) @ posterior.weights

    # Each check: its value, the side and limit at which to look closer, and what to do then.
    checks = {
        "Monte Carlo error (posterior SDs)": (
            (sampling.monte_carlo_error, "above", 0.01),
            "Means are less precise than usual: report fewer digits, or fit with more draws.",
        ),
        "Heaviest draw (% of the weight)": (
            (100 * sampling.largest_weight, "above", 100 * GOAL_WEIGHT),
            "The weights are skewed: don't rely on small tail probabilities.",
        ),
        "Separate regions": (
            (len(regions), "above", 1),
            "The posterior has separate regions, so no single estimate describes this patient.",
        ),
        "Worst level (residual SDs)": (
            (np.abs(levels["Residual (SDs)"].to_numpy()).max(initial=0), "above", 2.5),
            "A level fits badly: check its time and value, the doses before it, and the units.",
        ),
        "Patients further from typical (%)": (
            (100 * further_out, "below", 2.5),
            "The levels conflict with the prior: check the chart, and that the model suits "
            "this patient.",
        ),
        "Shift with the prior's width (posterior SDs)": (
            (sensitivity["Shift (SDs)"].max(skipna=False), "above", 0.5),
            "The answer leans on the prior's width: another level would help.",
        ),
    }
    rows, concerns = {}, []
    for name, ((value, side, limit), advice) in checks.items():
        fine = value <= limit if side == "above" else value >= limit
        rows[name] = float(value), f"{side} {limit:g}", "fine" if fine else "look closer"
        concerns += [] if fine else [advice]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["Value", "Flagged", "Verdict"])
    return Diagnosis(table.rename_axis("Check"), levels, regions, sensitivity, tuple(concerns))


def _level_fits(posterior: FittedPosterior) -> pd.DataFrame:
    levels, fitted = posterior.patient.levels, posterior.fitted()
    measured = np.array([level.value for level in levels])
    below = np.array([level.below_limit for level in levels], dtype=bool)
    residuals = posterior.model.error.residual(measured[:, None], fitted.values)
    residuals[below] = np.minimum(residuals[below], 0)
    columns = {
        "Time": [level.time for level in levels],
        "Level": measured,
        "Below limit": below,
        "Fitted": fitted.mean(),
        "Residual (SDs)": residuals @ posterior.weights,
    }
    return pd.DataFrame(columns).drop(columns=[] if below.any() else "Below limit")


def _regions(posterior: FittedPosterior, target: Target, scores: Array) -> pd.DataFrame:
    """Let a few hundred draws climb to their peaks, and count each draw with its nearest."""
    scouts, centre = scores[:, resample(posterior.weights, 256)[0]].T, np.zeros(target.dimension)
    rough = np.zeros(len(scouts), dtype=bool)
    peaks = climb(target, descend(target, scouts, centre, rough, 0.005, steps=60), centre)
    spread = np.linalg.cholesky(np.atleast_2d(np.cov(scouts.T)))
    tree = scipy.spatial.KDTree(np.linalg.solve(spread, scouts.T).T)
    nearest = tree.query(np.linalg.solve(spread, scores).T)[1]
    mass = np.bincount(peaks.reached[nearest], posterior.weights, minlength=len(peaks.heights))
    columns = {
        posterior.label(name): posterior.kinetics.typical[name][-1] * factor
        for name, factor in target.factors(peaks.shapes.centres.T).items()
    }
    table = pd.DataFrame({"Probability": mass, **columns})[mass >= 0.01]
    return table.sort_values("Probability", ascending=False, ignore_index=True)


def _sensitivity(posterior: FittedPosterior) -> pd.DataFrame:
    names = posterior.model.random_effects

    def medians(sd_factor: float) -> Array:
        try:
            refit = fit(posterior.model.scaled(sd_factor=sd_factor), posterior.patient)
        except ValueError:  # shows as a gap in the table, and fails the check
            return np.full(len(names), np.nan)
        return np.array([refit.parameter(name).median() for name in names])

    stated = np.array([posterior.parameter(name).median() for name in names])
    narrower, wider = medians(1 / WIDTH_FACTOR), medians(WIDTH_FACTOR)
    sd = [posterior.eta(name).std() for name in names]
    shift = np.abs(np.log([narrower / stated, wider / stated])).max(axis=0) / sd
    columns = {"Narrower": narrower, "As stated": stated, "Wider": wider, "Shift (SDs)": shift}
    return pd.DataFrame(columns, pd.Index(map(posterior.label, names), name="Parameter"))
