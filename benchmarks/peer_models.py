"""The problems with known posteriors, written by hand for emcee and for PyMC.

Each peer gets kinetics specialised to the problem, standardised random effects, and only the
occasions that a level can see. That is as quick and as well conditioned as a careful user could
make it. `xp` is NumPy or PyTensor, and parameters have a last axis of one, or of the occasions.
"""

from functools import partial

import emcee
import numpy as np
import nutpie
import pymc as pm
import pytensor
import pytensor.tensor as pt
from scipy.special import log_ndtr

import pkexamples as pk

# Each peer's usual settings: those of emcee's tutorial, and nutpie's defaults with four chains.
WALKERS, STEPS, BURN_IN = 32, 5000, 500
CHAINS = 4
RUNGE_KUTTA_STEP, FIRST_STEPS = 3, [0.1, 0.3, 0.7, 1.5]  # h; finer while the level passes Km


def pair_up(doses, times):
    """Return the start, duration and sampling time of each pair of a level and an earlier dose.

    The last result adds up the pairs by level, each times its dose's amount.
    """
    pairs = [(i, dose) for i, time in enumerate(times) for dose in doses if dose.time < time]
    start, duration, time = np.transpose([(x.time, x.duration, times[i]) for i, x in pairs])
    amounts = np.array([dose.amount * (np.arange(len(times)) == i) for i, dose in pairs])
    return start, duration, time, amounts


def phases(xp, values):
    """Return the rate and the share of each exponential phase."""
    k = values["CL"] / values["V"]
    if "Q" not in values:
        return [(k, 1.0)]
    k12, k21 = values["Q"] / values["V"], values["Q"] / values["V2"]
    if "Q2" not in values:
        gap = xp.sqrt((k + k12 + k21) ** 2 - 4 * k * k21)
        fast, slow = (k + k12 + k21 + gap) / 2, (k + k12 + k21 - gap) / 2
        return [(fast, (fast - k21) / gap), (slow, (k21 - slow) / gap)]
    k13, k31 = values["Q2"] / values["V"], values["Q2"] / values["V3"]
    third = (k + k12 + k13 + k21 + k31) / 3
    pairs = k * (k21 + k31) + k21 * k31 + k12 * k31 + k13 * k21
    radius = xp.sqrt(third**2 - pairs / 3)
    angle = xp.arccos((third * (third**2 - pairs / 2) + k * k21 * k31 / 2) / radius**3) / 3
    rates = [third + 2 * radius * xp.cos(angle + 2 * np.pi * n / 3) for n in range(3)]
    return [
        (a, (k21 - a) * (k31 - a) / ((rates[n - 1] - a) * (rates[n - 2] - a)))
        for n, a in enumerate(rates)
    ]


def linear(doses, times):
    """Return a function that adds up the doses, in closed form."""
    start, duration, time, amounts = pair_up(doses, times)

    def concentrations(xp, values):
        since = xp.maximum(time - start - values["lag"], 0) if "lag" in values else time - start
        total = 0.0
        for rate, share in phases(xp, values):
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

    return concentrations


def daily(doses, times, volume_varies):
    """Return the same for infusions into one compartment, whose parameters change each day."""
    start, duration, time, amounts = pair_up(doses, times)
    opens = 24 * np.arange(times.max() // 24 + 1)[:, None]
    hours = (np.minimum(time, opens + 24) - np.maximum(start + duration, opens)).clip(0)
    infusing = duration * (start // 24 == opens / 24)
    sampled = 1.0 * (times // 24 == opens / 24)

    def concentrations(xp, values):
        k, volume = values["CL"] / values["V"], values["V"]
        infused = k @ infusing
        curve = (1 - xp.exp(-infused)) / infused * xp.exp(-(k @ hours))
        return curve @ amounts / (volume @ sampled if volume_varies else volume)

    return concentrations


def saturable(doses, times):
    """Return the same for tablets with saturable elimination, by Runge-Kutta steps.

    The depot has a closed form, so only the drug eliminated is integrated, which is smooth.
    """
    grid = np.union1d(np.arange(0, times.max(), RUNGE_KUTTA_STEP), [*FIRST_STEPS, *times])
    lengths, nodes = np.diff(grid), np.sort(np.r_[grid, grid[:-1] + np.diff(grid) / 2])
    start, _, time, amounts = pair_up(doses, nodes)

    def concentrations(xp, values):
        absorbed = (-xp.expm1(-values["ka"] * (time - start)) @ amounts).T
        vmax, half = values["Vmax"][..., 0], (values["Km"] * values["V"])[..., 0]

        def step(h, first, middle, last, gone, vmax, half):
            def rate(amount):
                return vmax * amount / (half + amount)

            k1 = rate(first - gone)
            k2 = rate(middle - gone - h / 2 * k1)
            k3 = rate(middle - gone - h / 2 * k2)
            return gone + h / 6 * (k1 + 2 * (k2 + k3) + rate(last - gone - h * k3))

        rows = [lengths, absorbed[:-1:2], absorbed[1::2], absorbed[2::2]]
        if xp is np:
            gone = [0.0]
            for row in zip(*rows, strict=True):
                gone.append(step(*row, gone[-1], vmax, half))
            gone = np.array(gone[1:])
        else:
            rows = list(map(pt.as_tensor, rows))
            gone = pytensor.scan(step, rows, pt.zeros(()), [vmax, half], return_updates=False)
        return (absorbed[2::2].T - gone.T)[..., np.searchsorted(grid, times) - 1] / values["V"]

    return concentrations


class Problem:
    """A model and a patient, as a log likelihood of standard normal scores."""

    def __init__(self, model, patient):
        self.model, self.patient = model, patient
        times = np.array([level.time for level in patient.levels])
        self.measured = np.array([level.value for level in patient.levels])
        self.censored = np.flatnonzero([level.below_limit for level in patient.levels])
        self.observed = np.flatnonzero([not level.below_limit for level in patient.levels])
        kinetics = saturable if "Vmax" in model.typical else linear
        if model.occasions:
            kinetics = partial(daily, volume_varies="V" in model.occasion_effects)
        self.concentrations = kinetics(patient.doses, times)
        self.days = int(times.max() // 24) + 1
        self.own = len(model.omega_root)
        self.dimension = self.own + self.days * len(model.occasion_effects)

    def parameters(self, xp, scores):
        own, effects = (
            scores[..., : self.own] @ self.model.omega_root.T,
            self.model.occasion_effects,
        )
        etas = {name: own[..., n : n + 1] for n, name in enumerate(self.model.random_effects)}
        for index, name in enumerate(effects):
            by_day = scores[..., self.own + index :: len(effects)]
            etas[name] = etas[name] + self.model.occasion_variances[name] ** 0.5 * by_day
        typical = self.model.typical
        return typical | {name: xp.exp(np.log(typical[name]) + eta) for name, eta in etas.items()}

    def log_likelihood(self, xp, log_normal_cdf, scores):
        predicted, error = self.concentrations(xp, self.parameters(xp, scores)), self.model.error
        if isinstance(error, pk.LognormalError):
            residual = (np.log(self.measured) - xp.log(predicted)) / error.log_sd
            return -0.5 * (residual**2).sum(axis=-1)
        if isinstance(error, pk.StudentError):
            squared = error.additive_scale**2 + (error.proportional_scale * predicted) ** 2
            freedom = error.degrees_of_freedom
            tails = xp.log1p((self.measured - predicted) ** 2 / (squared * freedom))
            return -0.5 * ((freedom + 1) * tails + xp.log(squared)).sum(axis=-1)
        sd = xp.sqrt(error.additive_sd**2 + (error.proportional_sd * predicted) ** 2)
        residual = (self.measured - predicted) / sd
        total = (-0.5 * residual**2 - xp.log(sd))[..., self.observed].sum(axis=-1)
        if self.censored.size:
            total = total + log_normal_cdf(residual[..., self.censored]).sum(axis=-1)
        return total

    def posterior(self, scores, seed):
        """Wrap a peer's draws, so that its forecasts are made as ours are, and off the clock."""
        sets = self.model.kinetics(self.patient).sets(scores.T, range(self.days), seed)
        return pk.Posterior(sets, np.full(len(scores), 1 / len(scores)), self.model.error)


def prepare_emcee(problem):
    """Return a function from a seed to draws of the scores."""
    walkers = max(WALKERS, 2 * problem.dimension)  # the fewest that emcee accepts

    def log_density(scores):
        total = problem.log_likelihood(np, log_ndtr, scores) - 0.5 * (scores**2).sum(axis=1)
        return np.where(np.isnan(total), -np.inf, total)

    def sample(seed):
        random = np.random.RandomState(seed)
        sampler = emcee.EnsembleSampler(walkers, problem.dimension, log_density, vectorize=True)
        sampler.random_state = random.get_state()
        with np.errstate(all="ignore"):
            sampler.run_mcmc(random.standard_normal((walkers, problem.dimension)), STEPS)
        return sampler.get_chain(discard=BURN_IN, flat=True)

    return sample


def prepare_nutpie(problem):
    """Compile the model, and return a function from a seed to draws of the scores."""

    def log_normal_cdf(value):
        return pm.logcdf(pm.Normal.dist(), value)

    with pm.Model() as model:
        scores = pm.Normal("scores", shape=problem.dimension)
        pm.Potential("levels", problem.log_likelihood(pt, log_normal_cdf, scores))
    compiled = nutpie.compile_pymc_model(model)

    def sample(seed):
        trace = nutpie.sample(
            compiled, chains=CHAINS, cores=1, seed=seed, progress_bar=False, save_warmup=False
        )
        return trace.posterior["scores"].to_numpy().reshape(-1, problem.dimension)

    return sample
