r"""A mixture of normal distributions: the proposal that importance sampling draws from.

A component with the centre :math:`c` and the covariance :math:`S` has a density proportional to
:math:`e^{-r^2 / 2}`, where :math:`r^2 = (x - c)^\top S^{-1} (x - c)`. The mixture is refitted to
weighted draws by expectation-maximisation, in the manner of Cappé et al. (2008), "Adaptive
importance sampling in general mixture classes", Statistics and Computing 18:447-459.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pkexamples.validation import Array

CACHED_NUMBERS = 2**16  # points are taken in blocks, so that the arrays fit the processor's cache
LOWEST = -600.0  # a log density, above which exp() doesn't underflow
TINY = 1e-100  # keeps a component that no point claims from dividing by zero


@dataclass(frozen=True, eq=False)
class Mixture:
    """Components with a share, a centre and a covariance each. Points are (dimension, point)."""

    shares: Array
    centres: Array
    scales: Array

    @classmethod
    def around(cls, centres: Array, precisions: Array) -> "Mixture":
        """Put an equal component on each centre, shaped by the curvature there."""
        roots = np.linalg.inv(np.linalg.cholesky(precisions))  # keeps thin shapes positive
        return cls(np.ones(len(centres)), centres, roots.mT @ roots)

    def __len__(self) -> int:
        return len(self.shares)

    def __getitem__(self, which: NDArray) -> "Mixture":
        return Mixture(self.shares[which], self.centres[which], self.scales[which])

    @cached_property
    def roots(self) -> Array:
        """The matrices that stretch a round cloud of points into each component's shape."""
        return np.linalg.cholesky(self.scales)

    def widened(self, factor: float) -> "Mixture":
        """Return the mixture with every covariance multiplied by `factor`."""
        return replace(self, scales=factor * self.scales)

    def place(self, normal: Array, counts: NDArray[np.intp]) -> Array:
        """Turn standard normal points into draws, so many from each component in turn."""
        parts = zip(self.centres, self.roots, np.hsplit(normal, counts.cumsum()), strict=False)
        return np.hstack([root @ part + centre[:, None] for centre, root, part in parts])

    def log_density(self, points: Array) -> Array:
        """Return the log density at each point, if the shares sum to one."""
        total = [densities.sum(axis=0) for densities in self._densities(points)]
        return np.log(np.concatenate(total)) + self._log_heights.max()

    def adapted(self, points: Array, weights: Array, widening: float) -> "Mixture":
        """Move each component to the weighted points that it claims: one step of EM."""
        claims = np.hstack(list(self._densities(points)))
        claims *= weights / claims.sum(axis=0)
        dimension, mass = len(points), claims.sum(axis=1) + TINY
        squared, means = np.einsum("ij,ij->i", claims, claims), claims @ points.T / mass[:, None]
        if len(self) > dimension:  # the same sums, by way of the smaller array
            sums = claims @ (points[:, None] * points).reshape(-1, len(weights)).T
        else:
            sums = (claims[:, None] * points).reshape(-1, len(weights)) @ points.T
        squares = sums.reshape(self.scales.shape) / mass[:, None, None]
        spread = squares - means[:, :, None] * means[:, None, :] + 1e-12 * np.eye(dimension)
        # A component keeps its old shape until more points speak for it than it has unknowns.
        support = mass**2 / (squared + TINY)
        moved = (support / (support + 2 * dimension))[:, None]
        reshaped = (support / (support + max(2 * dimension, dimension**2 / 2)))[:, None, None]
        centres = moved * means + (1 - moved) * self.centres
        scales = reshaped * spread * widening + (1 - reshaped) * self.scales
        return Mixture(mass / mass.sum() + 1e-9, centres, scales)

    def joined(self, other: "Mixture", share: float) -> "Mixture":
        """Return a mixture in which the other's components have `share` between them."""
        mine, theirs = self.shares / self.shares.sum(), other.shares / other.shares.sum()
        return Mixture(
            np.concatenate([(1 - share) * mine, share * theirs]),
            np.concatenate([self.centres, other.centres]),
            np.concatenate([self.scales, other.scales]),
        )

    def leaders(self, tolerance: float) -> NDArray[np.intp]:
        """Name, for each component, the largest one within a Kullback-Leibler `tolerance`."""
        count, dimension = self.centres.shape
        precisions = (self._inverse_roots.mT @ self._inverse_roots).reshape(count, -1)
        # Each component's mean squared distance from each other, less that from itself.
        spread = precisions @ self.scales.reshape(count, -1).T
        twice_one_way = self._squared_distances(self.centres.T) + spread - dimension
        alike = twice_one_way + twice_one_way.T < 2 * tolerance
        leaders = np.full(count, -1)
        for component in np.argsort(-self.shares, kind="stable"):
            if leaders[component] < 0:
                leaders[alike[component] & (leaders < 0)] = leaders[component] = component
        return leaders

    def merged(self, tolerance: float) -> "Mixture":
        """Pool components that are alike. Fewer of them are quicker, and sampled more evenly."""
        return self.pooled(self.leaders(tolerance))

    def pooled(self, groups: NDArray[np.intp] | None = None) -> "Mixture":
        """Replace each group of components, or all, by one with the same mean and spread."""
        groups = np.zeros(len(self), dtype=int) if groups is None else groups
        members = (np.unique(groups)[:, None] == groups) * self.shares
        shares = members.sum(axis=1)
        members /= shares[:, None]
        centres = members @ self.centres
        apart = self.centres - centres[members.argmax(axis=0)]
        scales = np.tensordot(members, self.scales + apart[:, :, None] * apart[:, None], axes=1)
        return Mixture(shares, centres, scales)

    @cached_property
    def _inverse_roots(self) -> Array:
        return np.linalg.inv(self.roots)

    @cached_property
    def _standardising(self) -> Array:
        """The rows that take a point, with a one below it, to its place in each component's SDs."""
        roots = self._inverse_roots
        moves = np.concatenate([roots, -roots @ self.centres[..., None]], axis=2)
        return moves.reshape(-1, moves.shape[2])

    @cached_property
    def _log_heights(self) -> Array:
        widths = np.sqrt(2 * np.pi) * self.roots.diagonal(axis1=1, axis2=2)
        return np.log(self.shares) - np.log(widths).sum(axis=1)

    def _squared_distances(self, points: Array) -> Array:
        """Return each point's distance from each component, in its SDs, and squared."""
        standard = self._standardising @ np.vstack([points, np.ones(len(points.T))])
        standard = standard.reshape(len(self), *points.shape)
        return np.einsum("kdn,kdn->kn", standard, standard)

    def _densities(self, points: Array) -> Iterator[Array]:
        """Yield each component's share times its density, over the highest of their peaks."""
        heights = (self._log_heights - self._log_heights.max())[:, None]
        size = max(CACHED_NUMBERS // self.centres.size, 64)
        for start in range(0, points.shape[1], size):
            distances = self._squared_distances(points[:, start : start + size])
            yield np.exp(np.maximum(heights - distances / 2, LOWEST))
