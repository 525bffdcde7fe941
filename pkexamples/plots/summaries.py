"""Pictures of one uncertain quantity."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from pkexamples.display.numbers import percent
from pkexamples.distributions import Discrete, Distribution, Draws, Lognormal
from pkexamples.distributions.base import LARGEST
from pkexamples.plots.style import (
    BAND_OPACITY,
    COLORS,
    LINES,
    figure,
    legend,
    plain_text,
    show_concerns,
)
from pkexamples.posterior import Posterior, Predictive
from pkexamples.validation import Array, instance

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def distribution(quantity: Distribution, label: str) -> Figure:
    """Plot a quantity's probabilities or density, with its mean and median marked.

    Parameters
    ----------
    quantity : Distribution
        One quantity, such as ``posterior.concentration(24)``.
    label : str
        Its name and unit, for the horizontal axis.
    """
    instance("quantity", quantity, Distribution)
    fig, ax = figure(xlabel=plain_text(label))
    _draw(ax, quantity, "predictive" if isinstance(quantity, Predictive) else "posterior")
    if np.isfinite(mean := quantity.mean()):
        ax.axvline(mean, **LINES["mean"], label="Mean")
    ax.axvline(quantity.median(), **LINES["median"], label="Median")
    legend(fig)
    return fig


def prior_and_posterior(
    prior: Posterior, posterior: Posterior, parameters: Sequence[str] | None = None
) -> Figure:
    """Plot prior against posterior, with a panel for each parameter.

    Parameters
    ----------
    prior, posterior : Posterior
        For a fitted posterior, the prior is ``posterior.prior``.
    parameters : list of str, optional
        By default, all that are uncertain.
    """
    instance("prior", prior, Posterior)
    instance("posterior", posterior, Posterior)
    uncertain = [name for name in prior._names() if np.ptp(prior.parameter(name).values) > 0]
    names = [parameters] if isinstance(parameters, str) else list(parameters or uncertain)
    if not names:
        raise ValueError("prior has no uncertain parameter to plot")
    fig, _ = figure(len(names), height=1.3 + 1.5 * len(names))
    for ax, name in zip(fig.axes, names, strict=True):
        _draw(ax, prior.parameter(name), "prior", label="Prior")
        _draw(ax, posterior.parameter(name), "posterior", label="Posterior")
        ax.set_xlabel(plain_text(posterior.label(name)))
    legend(fig)
    show_concerns(fig, posterior.concerns)
    return fig


def _draw(ax: Any, quantity: Distribution, role: str, label: str | None = None) -> None:
    if np.ndim(quantity.median()):
        raise ValueError("quantity must be a single one; ask for one time")
    if (bounded := quantity.cdf(LARGEST)) < 0.01:
        raise ValueError("quantity is infinite for nearly all draws, so there is nothing to draw")
    low, high = quantity.quantile([0.0002, 0.9998 * bounded])
    if bounded < 1 - 1e-9:
        ax.set_title(f"Unbounded, and not drawn: {percent(1 - bounded)}", fontsize="medium")
    if isinstance(quantity, Draws) and (isinstance(quantity, Discrete) or low == high):
        values, which = np.unique(quantity.values, return_inverse=True)
        mass = np.bincount(which, quantity.probabilities)
        ax.vlines(values, 0, mass, **LINES[role])
        face = "white" if role == "prior" else COLORS[role]
        ax.plot(values, mass, "o", color=COLORS[role], markerfacecolor=face, label=label)
        ax.set(ylabel="Probability", ylim=(0, 1.05))
        ax.margins(x=0.15)
        return
    earlier = ax.get_xlim() if ax.lines else (np.inf, -np.inf)
    grid, density = _density(quantity, low, high)
    ax.plot(grid, density, **LINES[role], label=label)
    ax.fill_between(grid, density, color=COLORS[role], alpha=BAND_OPACITY / 2, linewidth=0)
    # The axis ends before a long thin tail does, but never before an earlier curve's bulk.
    shoulder, tail = quantity.quantile(bounded * np.array([0.9, 0.99]))
    right = min(high, 2 * tail - shoulder)
    ax.set(ylabel="Density", xlim=(min(low, earlier[0]), max(right, earlier[1])))


def _density(quantity: Distribution, low: float, high: float) -> tuple[Array, Array]:
    """Return a density curve: exact where there is a formula, else a smoothed histogram."""
    if isinstance(quantity, Lognormal | Predictive):
        grid = np.linspace(low, high, 300)
        return grid, quantity.pdf(grid)
    assert isinstance(quantity, Draws)
    # A positive quantity is smoothed on the log scale, which suits its skew.
    positive = quantity.values.min() > 0
    scaled = quantity.map(np.log) if positive else quantity
    first, last = np.log([low, high]) if positive else (low, high)
    margin = (last - first) / 8  # so that smoothing doesn't bend the ends
    span = first - margin, last + margin
    mass, edges = np.histogram(scaled.values, 250, span, weights=scaled.probabilities)
    grid = ((edges[1:] + edges[:-1]) / 2)[25:-25]
    density = (scipy.ndimage.gaussian_filter1d(mass, 5.5) / np.diff(edges))[25:-25]
    return (np.exp(grid), density / np.exp(grid)) if positive else (grid, density)
