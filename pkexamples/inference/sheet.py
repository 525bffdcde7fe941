r"""Flatten a posterior that lies along a thin curved sheet, as very precise levels make it.

The axes of the curvature at the peak are split into those along the sheet, :math:`u`, and those
across it. For any :math:`u`, a few Gauss-Newton steps across find the sheet's middle :math:`m(u)`
and its thickness :math:`L(u)`. The point :math:`(u, v)` then stands for the scores

.. math:: u + m(u) + L(u)\, v,

so that :math:`v` is nearly standard normal everywhere. The density gains the factor
:math:`\det L(u)`, and is exact however well the steps converge.
"""

import numpy as np
from numpy.typing import NDArray

from pkexamples.inference.search import NUDGE, Terrain, differences
from pkexamples.inference.weights import Density
from pkexamples.validation import Array

STIFF = 20.0  # times the prior's curvature, from which an axis is across the sheet
STEPS, LONGEST_STEP = 5, 1.0  # in prior SDs
POINTS_AT_ONCE = 1024
OFF_THE_SHEET = 6.0  # thicknesses


class Sheet:
    """A `Density` over points whose first coordinates are along the sheet, and the rest across."""

    def __init__(self, target: Density, found: Terrain) -> None:
        self.target, self.dimension, self.levels = target, target.dimension, target.levels
        best = found.log_density().argmax()
        curvature, axes = np.linalg.eigh(found.precision[best])
        stiff = curvature >= min(STIFF, curvature.max())
        self.along, self.across = axes[:, ~stiff], axes[:, stiff]
        self.start = self.across @ (found.points[best] @ self.across)

    def scores(self, points: Array) -> tuple[Array, Array, Array]:
        """Return the scores that `points` stand for, log det L, and the residuals at the middle."""
        u, v = np.split(points, [self.along.shape[1]])
        middle, root, residuals = self._middle(u)
        offset = np.linalg.solve(root.mT, v.T[..., None])[..., 0].T
        log_thickness = -np.log(root.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return middle + self.across @ offset, log_thickness, residuals

    def points(self, scores: Array) -> Array:
        """Return the points that stand for `scores`."""
        middle, root, _ = self._middle(u := self.along.T @ scores)
        return np.vstack([u, (root.mT @ ((scores - middle).T @ self.across)[..., None])[..., 0].T])

    def holds(self, points: Array) -> NDArray[np.bool_]:
        """Mark the points that are on this sheet, and not on another fold or mode."""
        return np.abs(points[self.along.shape[1] :]).max(axis=0) < OFF_THE_SHEET

    def log_density(self, scores: Array) -> Array:
        """Return the log density at points."""
        found, log_thickness, _ = self.scores(scores)
        return self.target.log_density(found) + log_thickness

    def misfit(self, scores: Array) -> tuple[Array, Array]:
        """Return the cost and the residuals, beside those of a standard normal prior on points."""
        found, log_thickness, residuals = self.scores(scores)
        shift = ((found**2).sum(axis=0) - (scores**2).sum(axis=0)) / 2
        return self.target.misfit(found)[0] + shift - log_thickness, residuals

    def _middle(self, u: Array) -> tuple[Array, Array, Array]:
        """Return the middle, the root of the precision across it, and the residuals there."""
        if u.shape[1] > POINTS_AT_ONCE:
            parts = map(self._middle, np.array_split(u, 1 + u.shape[1] // POINTS_AT_ONCE, axis=1))
            middles, roots, misses = zip(*parts, strict=True)
            return np.hstack(middles), np.concatenate(roots), np.hstack(misses)
        x, nudges = self.along @ u + self.start[:, None], np.insert(NUDGE * self.across, 0, 0, 1)
        for _ in range(STEPS):
            nudged = x[..., None] + nudges[:, None]
            found = self.target.misfit(nudged.reshape(self.dimension, -1))[1]
            found = found.reshape(-1, *nudged.shape[1:]).swapaxes(0, 1)
            jacobian, here = differences(found), found[..., :1]
            precision = jacobian.mT @ jacobian + np.eye(self.across.shape[1])
            slope = jacobian.mT @ here + (x.T @ self.across)[..., None]
            move = np.linalg.solve(precision, slope)[..., 0].T
            x = x - self.across @ (
                move / np.maximum(np.linalg.norm(move, axis=0) / LONGEST_STEP, 1)
            )
        residuals = np.vstack([(here - jacobian @ move.T[..., None])[..., 0].T, self.across.T @ x])
        return x, np.linalg.cholesky(precision), residuals
