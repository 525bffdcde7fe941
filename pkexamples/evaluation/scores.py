"""Summarise a cohort's forecasts, with uncertainty from resampling its patients."""

import numpy as np
import pandas as pd

RESAMPLES = 2000
NEEDED = {"ID", "Method", "Level", "Below limit", "Forecast", "Low", "High", "Log score", "Failure"}
RULED_OUT = -1e300  # stands for a log score of -inf, which times a count of zero would be NaN


def score_forecasts(
    forecasts: pd.DataFrame, *, relative_to: str | None = None, seed: int = 0
) -> pd.DataFrame:
    """Score each method by bias and RMSE, absolute and relative, log score, coverage and width.

    A level below a limit has no value to compare, so it enters the log score alone.

    Parameters
    ----------
    forecasts : DataFrame
        The result of `sequential_forecasts`, or some of its rows. It is refused while it holds a
        patient who failed: correct that record, or drop the row knowingly.
    relative_to : str, optional
        A method, such as ``"MAP plug-in"``, to subtract from each. The same resampled patients
        serve both, which gives the right interval for a difference.
    seed : int
        The same seed gives the same result.

    Returns
    -------
    DataFrame
        Indexed by ``Measure`` and ``Method``, with the ``Estimate``, and the ``Low`` and ``High``
        ends of a 95% interval from 2,000 resamples of whole patients (NaN for a single patient).
        Bias is forecast less level. The relative measures divide each error by its level, and
        so leave out levels of zero or less.
    """
    if not isinstance(forecasts, pd.DataFrame) or NEEDED - set(forecasts.columns):
        raise ValueError("forecasts must be the table from sequential_forecasts, with its columns")
    if failed := forecasts.loc[forecasts["Failure"].notna(), "ID"].tolist():
        raise ValueError(
            f"forecasts: ID {', '.join(map(str, failed))} failed (see the Failure column); "
            "to score the rest, pass forecasts[forecasts['Failure'].isna()]"
        )
    methods = forecasts["Method"].unique().tolist()
    if not methods:
        raise ValueError("forecasts must hold at least one row")
    if relative_to is not None and (relative_to not in methods or len(methods) == 1):
        raise ValueError(f"relative_to must be one of two or more methods, which are {methods}")
    level = forecasts["Level"].mask(forecasts["Below limit"].astype(bool))
    error, low, high = forecasts["Forecast"] - level, forecasts["Low"], forecasts["High"]
    relative = error / level.where(level > 0)
    terms = {
        "Bias": error,
        "RMSE": error**2,
        "Relative bias": relative,
        "Relative RMSE": relative**2,
        "Log score": forecasts["Log score"].clip(lower=RULED_OUT),
        "Coverage": level.between(low, high).astype(float).where(level.notna()),
        "Width": (high - low).where(level.notna()),
    }
    # How often each patient is counted: once for the estimate, and then in each resample.
    patients = forecasts["ID"].nunique()
    resampled = np.random.default_rng(seed).multinomial(
        patients, [1 / patients] * patients, RESAMPLES
    )
    counted = pd.DataFrame(np.vstack([np.ones(patients), resampled]))

    tables = {}
    for measure, term in terms.items():
        groups = term.groupby([forecasts["ID"], forecasts["Method"]], sort=False)
        total, count = (
            part.unstack(fill_value=0)[methods] for part in (groups.sum(), groups.count())
        )
        scores = counted.dot(total.reset_index(drop=True)) / counted.dot(
            count.reset_index(drop=True)
        )
        scores = scores**0.5 if measure.endswith("RMSE") else scores
        if relative_to is not None:
            scores = scores.drop(columns=relative_to).sub(scores[relative_to], axis=0)
        ends = scores.iloc[1:].quantile([0.025, 0.975]) * (1 if patients > 1 else np.nan)
        columns = {"Estimate": scores.iloc[0], "Low": ends.iloc[0], "High": ends.iloc[1]}
        tables[measure] = pd.DataFrame(columns)
    table = pd.concat(tables, names=["Measure", "Method"])
    return table.mask(table.abs() > 1e250, table * np.inf)
