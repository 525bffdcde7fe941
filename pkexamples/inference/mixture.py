r"""A mixture of Student-t distributions: the proposal that importance sampling draws from.

In :math:`d` dimensions, a component with the centre :math:`c` and the scale matrix :math:`S` has
a density proportional to :math:`(1 + r^2 / \nu)^{-(\nu + d) / 2}`, where
:math:`r^2 = (x - c)^\top S^{-1} (x - c)`. It is refitted to weighted draws by
expectation-maximisation, in the manner of Cappé et al. (2008), "Adaptive importance sampling in
general mixture classes", Statistics and Computing 18:447-459.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, chdtrc, gammaln

from pkexamples.validation import Array

WIDEN = 1.2  # a proposal a little too wide is safe; one a little too narrow is not
POINTS_AT_ONCE = 1024  # so that the arrays fit the processor's cache
RADIUS_STEP = 0.005  # of the table that turns normal points into Student-t ones
TINY = 1e-100  # keeps a component that no point claims from dividing by zero


def degrees_of_freedom(dimension: int) -> float:
    """Return tails heavy enough to be safe. In many dimensions, heavy ones waste most draws."""
    return 3 + dimension / 2


@dataclass(frozen=True, eq=False)
class Mixture:
    """Components with a share, a centre and a scale matrix each. Points are (dimension, point)."""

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

    def place(self, normal: Array, components: NDArray[np.intp]) -> Array:
        """Turn standard normal points into draws, in equal batches from the listed components."""
        radius = np.sqrt(np.einsum("ij,ij->j", normal, normal))
        student = normal * _normal_to_student(radius, len(normal))
        batches = student.reshape(len(normal), len(components), -1).swapaxes(0, 1)
        points = self.roots[components] @ batches + self.centres[components, :, None]
        return points.swapaxes(0, 1).reshape(normal.shape)

    def log_density(self, points: Array) -> Array:
        """Return the log density at each point, if the shares sum to one."""
        total = [self._densities(terms).sum(axis=0) for _, terms in _quadratic_terms(points)]
        return np.log(np.concatenate(total) + 1e-300) + self._log_heights.max()

    def adapted(self, points: Array, weights: Array) -> "Mixture":
        """Move each component to the weighted points that it claims: one step of EM."""
        dimension, sums, squared = len(points), np.zeros(()), np.zeros(())
        for part, terms in _quadratic_terms(points):
            claims = self._densities(terms)
            claims *= weights[part] / (claims.sum(axis=0) + 1e-300)
            sums, squared = sums + claims @ terms.T, squared + np.einsum("ij,ij->i", claims, claims)
        mass = sums[:, -1] + TINY
        means, squares = np.split(sums[:, :-1] / mass[:, None], [dimension], axis=1)
        spread = squares.reshape(self.scales.shape) - means[:, :, None] * means[:, None, :]
        spread += 1e-12 * np.eye(dimension)
        # A component keeps its old shape until more points speak for it than it has unknowns.
        support = mass**2 / (squared + TINY)
        moved = (support / (support + 2 * dimension))[:, None]
        reshaped = (support / (support + max(2 * dimension, dimension**2 / 2)))[:, None, None]
        centres = moved * means + (1 - moved) * self.centres
        scales = reshaped * spread * WIDEN + (1 - reshaped) * self.scales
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
        squares = self.scales + self.centres[:, :, None] * self.centres[:, None, :]
        moments = np.hstack([self.centres, squares.reshape(count, -1), np.ones((count, 1))])
        # Each component's mean squared distance from each other, less that from itself.
        twice_one_way = self._coefficients @ moments.T - dimension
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
    def _coefficients(self) -> Array:
        """Write each component's squared distance as a sum of the `_quadratic_terms`."""
        precision = np.linalg.inv(self.scales)
        pull = (precision @ self.centres[..., None])[..., 0]
        constant = (pull * self.centres).sum(axis=1, keepdims=True)
        return np.hstack([-2 * pull, precision.reshape(len(pull), -1), constant])

    @cached_property
    def _log_heights(self) -> Array:
        dimension = self.centres.shape[1]
        freedom = degrees_of_freedom(dimension)
        peak = gammaln((freedom + dimension) / 2) - gammaln(freedom / 2)
        widths = np.sqrt(freedom * np.pi) * self.roots.diagonal(axis1=1, axis2=2)
        return np.log(self.shares) + peak - np.log(widths).sum(axis=1)

    def _densities(self, terms: Array) -> Array:
        """Return each component's share times its density, over the highest of their peaks."""
        dimension = self.centres.shape[1]
        freedom, result = degrees_of_freedom(dimension), self._coefficients @ terms
        np.log(np.add(result, freedom, out=result), out=result)
        result *= (power := -(freedom + dimension) / 2)
        result += (self._log_heights - self._log_heights.max() - power * np.log(freedom))[:, None]
        return np.exp(result, out=result)


def _quadratic_terms(points: Array) -> Iterator[tuple[slice, Array]]:
    """Yield, for each block of points: their coordinates, all products of two, and one."""
    for start in range(0, points.shape[1], POINTS_AT_ONCE):
        block = points[:, start : start + POINTS_AT_ONCE]
        products = (block[:, None] * block).reshape(-1, block.shape[1])
        yield (
            slice(start, start + POINTS_AT_ONCE),
            np.vstack([block, products, np.ones(len(block.T))]),
        )


def _normal_to_student(radius: Array, dimension: int) -> Array:
    """Return the stretch that moves a normal point to the same quantile of a Student-t radius."""
    table = _stretches(dimension)
    place = np.minimum(radius / RADIUS_STEP, len(table) - 2)
    below = place.astype(int)
    return table[below] + (place - below) * np.diff(table)[below]


@cache
def _stretches(dimension: int) -> Array:
    radii = np.maximum(np.arange(0, 8 + np.sqrt(dimension), RADIUS_STEP), RADIUS_STEP / 2)
    tail, freedom = (
        np.minimum(chdtrc(dimension, radii**2), 1 - 1e-15),
        degrees_of_freedom(dimension),
    )
    return np.sqrt(freedom / betaincinv(freedom / 2, dimension / 2, tail) - freedom) / radii
