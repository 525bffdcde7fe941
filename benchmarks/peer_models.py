"""The exact-posterior problems, written by hand for emcee and for PyMC.

Each peer gets closed-form kinetics specialised to the problem and standardised random effects,
which is as quick and as well conditioned as a careful user could make it.
"""

import emcee
import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt
from scipy.special import log_ndtr

import pkexamples as pk

# Each peer's usual settings: those of emcee's tutorial, and nutpie's defaults with four chains.
WALKERS, STEPS, BURN_IN = 32, 5000, 500
CHAINS = 4


def concentrations(xp, values, doses, times):
    """Add up the doses, in NumPy or PyTensor (`xp`). Parameters broadcast against the times."""
    # One column for each pair of a time and a dose before it.
    pairs = [(i, dose) for i, time in enumerate(times) for dose in doses if dose.time < time]
    since = np.array([times[i] - dose.time for i, dose in pairs])
    duration = np.array([dose.duration for _, dose in pairs])
    amounts = np.array([dose.amount * (np.arange(len(times)) == i) for i, dose in pairs])

    k = values["CL"] / values["V"]
    phases = [(k, 1.0)]
    if "Q" in values:
        k12, k21 = values["Q"] / values["V"], values["Q"] / values["V2"]
        gap = xp.sqrt((k + k12 + k21) ** 2 - 4 * k * k21)
        fast, slow = (k + k12 + k21 + gap) / 2, (k + k12 + k21 - gap) / 2
        phases = [(fast, (fast - k21) / gap), (slow, (k21 - slow) / gap)]
    if "lag" in values:
        since = xp.maximum(since - values["lag"], 0)
    total = 0.0
    for rate, share in phases:
        if "ka" in values:
            ka = values["ka"]
            curve = ka / (ka - rate) * (xp.exp(-rate * since) - xp.exp(-ka * since))
        elif duration.all():
            run = np.minimum(since, duration)
            curve = (xp.exp(-rate * (since - run)) - xp.exp(-rate * since)) / (rate * duration)
        else:
            curve = xp.exp(-rate * since)
        total = total + share * curve
    return total @ amounts / values["V"]


class Problem:
    """A model and a patient, as a log likelihood of standard normal scores."""

    def __init__(self, model, patient):
        self.model, self.doses = model, patient.doses
        self.root = np.linalg.cholesky(model.omega)
        self.times = np.array([level.time for level in patient.levels])
        self.measured = np.array([level.value for level in patient.levels])
        self.censored = np.flatnonzero([level.below_limit for level in patient.levels])
        self.observed = np.flatnonzero([not level.below_limit for level in patient.levels])

    def parameters(self, xp, scores):
        factors = xp.exp(scores @ self.root.T)
        values = dict(self.model.typical)
        for index, name in enumerate(self.model.random_effects):
            values[name] = values[name] * factors[..., index : index + 1]
        return values

    def log_likelihood(self, xp, log_normal_cdf, scores):
        predicted = concentrations(xp, self.parameters(xp, scores), self.doses, self.times)
        error = self.model.error
        if isinstance(error, pk.LognormalError):
            residual = (np.log(self.measured) - xp.log(predicted)) / error.log_sd
            return -0.5 * (residual**2).sum(axis=-1)
        sd = xp.sqrt(error.additive_sd**2 + (error.proportional_sd * predicted) ** 2)
        residual = (self.measured - predicted) / sd
        total = (-0.5 * residual**2 - xp.log(sd))[..., self.observed].sum(axis=-1)
        if self.censored.size:
            total = total + log_normal_cdf(residual[..., self.censored]).sum(axis=-1)
        return total

    def means(self, scores, time):
        """Return the means of CL, V and the concentration at `time`."""
        values = self.parameters(np, scores)
        forecast = concentrations(np, values, self.doses, np.array([float(time)]))
        return [values["CL"].mean(), values["V"].mean(), forecast.mean()]


def prepare_emcee(problem):
    """Return a function from a seed to draws of the scores."""

    def log_density(scores):
        total = problem.log_likelihood(np, log_ndtr, scores) - 0.5 * (scores**2).sum(axis=1)
        return np.where(np.isnan(total), -np.inf, total)

    def sample(seed):
        random, dimension = np.random.RandomState(seed), len(problem.root)
        sampler = emcee.EnsembleSampler(WALKERS, dimension, log_density, vectorize=True)
        sampler.random_state = random.get_state()
        with np.errstate(all="ignore"):
            sampler.run_mcmc(random.standard_normal((WALKERS, dimension)), STEPS)
        return sampler.get_chain(discard=BURN_IN, flat=True)

    return sample


def prepare_nutpie(problem):
    """Compile the model, and return a function from a seed to draws of the scores."""

    def log_normal_cdf(value):
        return pm.logcdf(pm.Normal.dist(), value)

    with pm.Model() as model:
        scores = pm.Normal("scores", shape=len(problem.root))
        pm.Potential("levels", problem.log_likelihood(pt, log_normal_cdf, scores))
    compiled = nutpie.compile_pymc_model(model)

    def sample(seed):
        trace = nutpie.sample(
            compiled, chains=CHAINS, cores=1, seed=seed, progress_bar=False, save_warmup=False
        )
        return trace.posterior["scores"].to_numpy().reshape(-1, len(problem.root))

    return sample
