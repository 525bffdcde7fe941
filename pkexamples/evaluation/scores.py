"""Summarise a cohort's forecasts, with uncertainty from resampling its patients."""

import numpy as np
import pandas as pd

RESAMPLES = 2000


def score_forecasts(
    forecasts: pd.DataFrame, *, relative_to: str | None = None, seed: int = 0
) -> pd.DataFrame:
    """Score each method by bias, RMSE, log score, and its intervals' coverage and width.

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
        ends of a 95% interval from 2,000 resamples of whole patients. Bias is forecast less level.
    """
    if failed := forecasts.loc[forecasts["Failure"].notna(), "ID"].tolist():
        raise ValueError(
            f"forecasts: ID {', '.join(map(str, failed))} failed (see the Failure column); "
            "to score the rest, pass forecasts[forecasts['Failure'].isna()]"
        )
    methods = forecasts["Method"].unique().tolist()
    if not methods or relative_to not in (None, *methods):
        raise ValueError(f"forecasts must hold rows, and relative_to be among {methods}")
    level = forecasts["Level"].mask(forecasts["Below limit"].astype(bool))
    error, low, high = forecasts["Forecast"] - level, forecasts["Low"], forecasts["High"]
    terms = {
        "Bias": error,
        "RMSE": error**2,
        "Log score": forecasts["Log score"],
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
        scores = scores**0.5 if measure == "RMSE" else scores
        if relative_to is not None:
            scores = scores.drop(columns=relative_to).sub(scores[relative_to], axis=0)
        ends = scores.iloc[1:].quantile([0.025, 0.975])
        columns = {"Estimate": scores.iloc[0], "Low": ends.iloc[0], "High": ends.iloc[1]}
        tables[measure] = pd.DataFrame(columns)
    return pd.concat(tables, names=["Measure", "Method"])
