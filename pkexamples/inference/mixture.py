r"""A mixture of Student-t distributions: the proposal that importance sampling draws from.

In :math:`d` dimensions, a component with the centre :math:`c` and the scale matrix :math:`S` has
a density proportional to :math:`(1 + r^2 / \nu)^{-(\nu + d) / 2}`, where
:math:`r^2 = (x - c)^\top S^{-1} (x - c)`. It is refitted to weighted draws by
expectation-maximisation, in the manner of Cappé et al. (2008), "Adaptive importance sampling in
general mixture classes", Statistics and Computing 18:447-459.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, chdtrc, gammaln

from pkexamples.kinetics.steps import blocks
from pkexamples.validation import Array

WIDEN = 1.15  # a proposal a little too wide is safe; one a little too narrow is not
CACHED_NUMBERS = 2**16  # distances are found for blocks of points that fit the processor's cache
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
        student = normal * np.interp(radius, *_normal_to_student(len(normal)))
        batches = student.reshape(len(normal), len(components), -1).swapaxes(0, 1)
        points = self.roots[components] @ batches + self.centres[components, :, None]
        return points.swapaxes(0, 1).reshape(normal.shape)

    def log_density(self, points: Array) -> Array:
        """Return the log density at each point, if the shares sum to one."""
        return np.log(self._densities(points).sum(axis=0) + 1e-300) + self._log_heights.max()

    def adapted(self, points: Array, weights: Array) -> "Mixture":
        """Move each component to the weighted points that it claims: one step of EM."""
        dimension, claims = len(points), self._densities(points) + 1e-300
        claims *= weights / claims.sum(axis=0)
        mass = claims.sum(axis=1) + TINY
        claims /= mass[:, None]
        means = claims @ points.T
        squares = np.array([(points * claim) @ points.T for claim in claims])
        spread = squares - means[:, :, None] * means[:, None, :] + 1e-12 * np.eye(dimension)
        # A component keeps its old shape until more points speak for it than it has unknowns.
        support = np.where(mass > 2 * TINY, 1 / (np.einsum("ij,ij->i", claims, claims) + TINY), 0)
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
        precisions = (self._unstretch.mT @ self._unstretch).reshape(count, -1)
        shapes = precisions @ self.scales.reshape(count, -1).T - dimension
        twice_one_way = self._squared_distances(self.centres.T) + shapes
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
    def _unstretch(self) -> Array:
        return np.linalg.inv(self.roots)

    @cached_property
    def _log_heights(self) -> Array:
        dimension = self.centres.shape[1]
        freedom = degrees_of_freedom(dimension)
        peak = gammaln((freedom + dimension) / 2) - gammaln(freedom / 2)
        widths = np.sqrt(freedom * np.pi) * self.roots.diagonal(axis1=1, axis2=2)
        return np.log(self.shares) + peak - np.log(widths).sum(axis=1)

    def _squared_distances(self, points: Array) -> Array:
        """Return each point's distance from each centre, on that component's own scale."""
        count, dimension = self.centres.shape
        shifts = -self._unstretch @ self.centres[..., None]
        maps = np.concatenate([self._unstretch, shifts], axis=2).reshape(-1, dimension + 1)
        points = np.vstack([points, np.ones(points.shape[1])])
        distances = np.empty((count, points.shape[1]))
        for part in blocks(points.shape[1], max(CACHED_NUMBERS // len(maps), 256)):
            round_cloud = (maps @ points[:, part]).reshape(count, dimension, -1)
            np.einsum("kdn,kdn->kn", round_cloud, round_cloud, out=distances[:, part])
        return distances

    def _densities(self, points: Array) -> Array:
        """Return each component's share times its density, over the highest of their peaks."""
        freedom, terms = degrees_of_freedom(len(points)), self._squared_distances(points)
        terms *= 1 / freedom
        terms += 1
        np.log(terms, out=terms)
        terms *= -(freedom + len(points)) / 2
        terms += (self._log_heights - self._log_heights.max())[:, None]
        return np.exp(terms, out=terms)


@cache
def _normal_to_student(dimension: int) -> tuple[Array, Array]:
    """Tabulate the stretch that moves a normal point to the same quantile of a Student-t radius."""
    radii, freedom = np.linspace(0.002, 8 + np.sqrt(dimension), 2000), degrees_of_freedom(dimension)
    tail = np.minimum(chdtrc(dimension, radii**2), 1 - 1e-15)
    return radii, np.sqrt(freedom / betaincinv(freedom / 2, dimension / 2, tail) - freedom) / radii
