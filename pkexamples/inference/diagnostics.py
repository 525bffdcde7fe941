"""The checks to make before trusting a forecast."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from pkexamples.display import Output, Shown, table
from pkexamples.display.errors import estimates_frame, stacked
from pkexamples.display.numbers import Estimate
from pkexamples.distributions.estimates import mean_of, quantile_of
from pkexamples.distributions.weighted import resample
from pkexamples.inference.averaging import Average
from pkexamples.inference.checks import Check, quick_checks, residuals
from pkexamples.inference.fitting import FittedPosterior, fit
from pkexamples.inference.peaks import climb
from pkexamples.inference.search import descend
from pkexamples.inference.target import Target
from pkexamples.validation import Array

FITS = ["Time", "Hours since dose", "Level", "Below limit", "Fitted", "Residual (SDs)"]
# So many draws climb, for at most so many steps, to within this of a peak's log density.
SCOUTS, SCOUT_STEPS, NEAR_PEAK = 256, 60, 0.005
LEAST_REGION = 0.01
WIDTH_FACTOR = 1.5  # how much the prior's SDs are narrowed and widened


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Shown):
    """A report on a fitted posterior. It shows as tables in a notebook.

    Attributes
    ----------
    checks : DataFrame
        For each check its value, the limit at which to look closer, and the verdict.
    levels : DataFrame
        Each level, its posterior mean prediction, its residual in residual SDs, and the hours
        since the last dose. For a level below a limit, only a higher prediction is a residual.
    regions : DataFrame
        Each peak that holds 1% of the posterior or more, and the probability around it.
    sensitivity : DataFrame
        Each parameter's median when the prior's SDs are divided and multiplied by 1.5, and its
        largest shift in posterior SDs, on the log scale.
    concerns : tuple of str
        Advice for each check that deserves a closer look.
    unused_columns : tuple of str
        The chart's columns that the model made no use of.
    """

    checks: pd.DataFrame
    levels: pd.DataFrame
    regions: pd.DataFrame
    sensitivity: pd.DataFrame
    concerns: tuple[str, ...]
    unused_columns: tuple[str, ...] = ()

    def _parts(self) -> list[str | Output]:
        parts: list[str | Output] = [*(self.concerns or ["No check calls for a closer look."])]
        if self.unused_columns:
            parts.append(f"Columns that the model didn't use: {', '.join(self.unused_columns)}.")
        titles = "Checks", "Fit of each level", "Regions", "Medians under other priors"
        frames = self.checks, self.levels, self.regions, self.sensitivity
        for title, frame in zip(titles, frames, strict=True):
            if len(frame):
                parts += [f"{title}:", table(frame, digits=2 if frame is self.checks else 3)]
        return parts


def diagnose(posterior: FittedPosterior | Average) -> Diagnosis:
    """Check a posterior's numerical accuracy, its shape, its fit and its reliance on the prior.

    The checks can reveal a wrong model or record, but passing them doesn't prove either right.

    Parameters
    ----------
    posterior : FittedPosterior or Average
        The result of `fit`. For an average, the tables cover each rival that has any weight, and
        the concerns are those of rivals with 5% or more.

    Returns
    -------
    Diagnosis

    Examples
    --------
    >>> patient = pk.Patient([pk.Dose(0, 320)], [pk.Level(6, 7.0)])
    >>> pk.diagnose(pk.fit(pk.published.theophylline(), patient)).concerns
    ()
    """
    if isinstance(posterior, Average):
        return _of_rivals(posterior)
    if not isinstance(posterior, FittedPosterior) or posterior.sets.count == 1:
        raise ValueError("posterior must come from fit, on a model with random effects")
    regions, sensitivity = _regions(posterior), _sensitivity(posterior)
    split = "The posterior has separate regions, so no single estimate describes this patient."
    leaning = "The answer leans on the prior's width: another level would help."
    shift = np.max(sensitivity["Shift (SDs)"].to_numpy(), initial=0)
    checks = [
        *quick_checks(posterior),
        Check("Separate regions", len(regions), "above", 1, split),
        Check("Shift with the prior's width (posterior SDs)", shift, "above", 0.5, leaning),
    ]
    rows = [
        (x.name, float(x.value), f"if {x.side} {x.limit:g}", "fine" if x.fine else "look closer")
        for x in checks
    ]
    frame = pd.DataFrame(rows, columns=["Check", "Value", "Flagged", "Verdict"]).set_index("Check")
    concerns, unused = [x.advice for x in checks if not x.fine], posterior.unused_columns
    return Diagnosis(frame, _level_fits(posterior), regions, sensitivity, (*concerns,), (*unused,))


def _of_rivals(average: Average) -> Diagnosis:
    each = {name: diagnose(rival) for name, rival in average.rivals.items()}
    checks, levels, regions, sensitivity = (
        stacked({name: getattr(report, part) for name, report in each.items()}, "Rival")
        for part in ("checks", "levels", "regions", "sensitivity")
    )
    concerns = [f"{name}: {text}" for name in average.contenders for text in each[name].concerns]
    unused = (*average.unused_columns,)
    return Diagnosis(
        checks, levels.droplevel(-1), regions.droplevel(-1), sensitivity, (*concerns,), unused
    )


def _level_fits(posterior: FittedPosterior) -> pd.DataFrame:
    patient, rows = posterior.patient, []
    fits = zip(patient.levels, posterior.fitted().values, residuals(posterior).values, strict=True)
    for level, fitted, residual in fits:
        since = (patient.dosing.latest(level.moment) or [np.nan])[0]
        means = (mean_of(posterior._result(values)) for values in (fitted, residual))
        cells = level.time, since, level.value, level.below_limit, *means
        rows.append(dict(zip(FITS, cells, strict=True)))
    frame = estimates_frame(rows).reindex(columns=FITS)
    return frame if frame["Below limit"].any() else frame.drop(columns="Below limit")


def _regions(posterior: FittedPosterior) -> pd.DataFrame:
    """Let a few hundred draws climb to their peaks, and count each draw with its nearest."""
    target, scores = Target(posterior.model, posterior.patient), posterior.sets.scores
    region = np.zeros(len(posterior.weights), dtype=int)
    tops: Array = np.zeros((target.dimension, 1))
    if target.dimension and target.seen:
        scouts, centre = scores[:, resample(posterior.weights, SCOUTS)[0]].T, tops[:, 0]
        rough = np.zeros(len(scouts), dtype=bool)
        peaks = climb(
            target, descend(target, scouts, centre, rough, NEAR_PEAK, SCOUT_STEPS), centre
        )
        tops = peaks.shapes.centres.T
        if len(peaks.heights) > 1:
            spread = scouts.std(axis=0)
            nearest = scipy.spatial.KDTree(scouts / spread).query(scores.T / spread)[1]
            region = peaks.reached[nearest]
    values = target.sets(tops, None).at()
    frame = estimates_frame(
        {"Probability": mean_of(posterior._result(region == peak))}
        | {posterior.label(name): values[name][peak] for name in posterior.model.random_effects}
        for peak in range(tops.shape[1])
    )
    frame = frame[frame["Probability"] >= LEAST_REGION]
    return frame.sort_values("Probability", ascending=False, ignore_index=True)


def _sensitivity(posterior: FittedPosterior) -> pd.DataFrame:
    names = posterior.model.random_effects

    def medians(sd_factor: float) -> list[Estimate]:
        try:
            model = posterior.model.scaled(sd_factor=sd_factor)
            refit = fit(model, posterior.patient, allow_conflict=True)
        except ValueError:  # shows as a gap in the table, and fails the check
            return [Estimate(np.nan, 0)] * len(names)
        return [quantile_of(refit.parameter(name), 0.5) for name in names]

    rows = []
    for name, narrower, wider in zip(
        names, medians(1 / WIDTH_FACTOR), medians(WIDTH_FACTOR), strict=True
    ):
        stated, sd = quantile_of(posterior.parameter(name), 0.5), posterior.eta(name).std()
        moved = np.abs(np.log(np.divide([narrower.value, wider.value], stated.value))).max()
        shift = Estimate(moved / sd, np.hypot(stated.error, wider.error) / stated.value / sd)
        rows.append(
            {"Narrower": narrower, "As stated": stated, "Wider": wider, "Shift (SDs)": shift}
        )
    frame = estimates_frame(rows, pd.Index(map(posterior.label, names), name="Parameter"))
    return frame.reindex(columns=["Narrower", "As stated", "Wider", "Shift (SDs)"])
