"""Bayes' rule for a list of candidates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

from pkexamples.validation import Array, sum_to_one


def bayes_rule(prior: ArrayLike, log_likelihood: ArrayLike) -> Array:
    """Return each candidate's posterior probability: prior times likelihood, rescaled.

    The work is done on logarithms, so likelihoods too small for a float do no harm.

    Parameters
    ----------
    prior : array
        Probabilities that sum to one.
    log_likelihood : array
        One for each candidate, up to a shared constant; ``-inf`` rules a candidate out.
    """
    prior, log_likelihood = sum_to_one("prior", prior), np.asarray(log_likelihood, dtype=float)
    if log_likelihood.shape != prior.shape:
        raise ValueError(f"log_likelihood must have {prior.size} values, like prior")
    if not (log_likelihood < np.inf).all():
        raise ValueError("log_likelihood must not hold NaN or +inf")
    with np.errstate(divide="ignore"):
        log_product = np.log(prior) + log_likelihood
    if log_product.max() == -np.inf:
        raise ValueError("log_likelihood rules out every candidate that prior allows")
    return softmax(log_product)


def bayes_table(
    prior: ArrayLike, log_likelihood: ArrayLike, labels: Sequence[str] | None = None
) -> pd.DataFrame:
    """Lay out the steps of `bayes_rule`, with a row for each candidate, named by `labels`."""
    posterior = bayes_rule(prior, log_likelihood)
    if labels is not None and len(labels) != len(posterior):
        raise ValueError(f"labels must have {len(posterior)} names, like prior")
    prior, likelihood = np.asarray(prior, float), np.exp(np.asarray(log_likelihood, float))
    steps = {
        "Prior": prior,
        "Likelihood": likelihood,
        "Prior × likelihood": prior * likelihood,
        "Posterior": posterior,
    }
    return pd.DataFrame(steps, index=None if labels is None else pd.Index(labels, name="Candidate"))
