"""A mixture of Student-t distributions: the proposal that importance sampling draws from."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, fdtri, gammaln

from pkexamples.validation import Array

WIDEN = 1.15  # a proposal a little too wide is safe; one a little too narrow is not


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

    def density(self, points: Array) -> Array:
        """Return the density at each point, if the shares sum to one."""
        blocks = (_quadratic_terms(points[:, i : i + 1024]) for i in range(0, len(points.T), 1024))
        return np.concatenate([self._heights @ self._kernels(terms) for terms in blocks])

    def adapted(self, points: Array, weights: Array, steps: int) -> "Mixture":
        """Fit the components to weighted points, by expectation-maximisation."""
        dimension, terms, mixture = len(points), _quadratic_terms(points), self
        for _ in range(steps):
            claims = mixture._kernels(terms) * mixture._heights[:, None]
            claims *= weights / claims.sum(axis=0)
            sums = claims @ terms.T
            mass = sums[:, -1] + 1e-100
            means = sums[:, -1 - dimension : -1] / mass[:, None]
            squares = (
                sums[:, : dimension**2].reshape(-1, dimension, dimension) / mass[:, None, None]
            )
            # A component that few points speak for keeps most of its old shape.
            support = mass**2 / (np.einsum("ij,ij->i", claims, claims) + 1e-100)
            trust = (support / (support + 2 * dimension))[:, None]
            centres = trust * means + (1 - trust) * self.centres
            spread = squares - means[:, :, None] * means[:, None, :] + 1e-12 * np.eye(dimension)
            scales = trust[..., None] * spread * WIDEN + (1 - trust[..., None]) * self.scales
            mixture = Mixture(mass / mass.sum() + 1e-9, centres, scales)
        return mixture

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
        moments = _quadratic_terms(self.centres.T)
        moments[: dimension**2] += self.scales.reshape(count, -1).T
        # Each component's mean squared distance from each other, less that from itself.
        one_way = (self._coefficients @ moments - 1) * _degrees_of_freedom(dimension) - dimension
        alike = one_way + one_way.T < 2 * tolerance
        leaders = np.full(count, -1)
        for component in np.argsort(-self.shares, kind="stable"):
            if leaders[component] < 0:
                leaders[alike[component] & (leaders < 0)] = leaders[component] = component
        return leaders

    def merged(self, tolerance: float) -> "Mixture":
        """Pool components that are alike. Fewer of them are quicker, and sampled more evenly."""
        return self.pooled(self.leaders(tolerance))

    def pooled(self, groups: NDArray[np.intp]) -> "Mixture":
        """Replace each group of components by one with the same mean and spread."""
        members = (np.unique(groups)[:, None] == groups) * self.shares
        shares = members.sum(axis=1)
        members /= shares[:, None]
        centres = members @ self.centres
        apart = self.centres - centres[members.argmax(axis=0)]
        scales = np.tensordot(members, self.scales + apart[:, :, None] * apart[:, None], axes=1)
        return Mixture(shares, centres, scales)

    @cached_property
    def _heights(self) -> Array:
        dimension = self.centres.shape[1]
        freedom = _degrees_of_freedom(dimension)
        peak = np.exp(gammaln((freedom + dimension) / 2) - gammaln(freedom / 2))
        volumes = (np.sqrt(freedom * np.pi) * self.roots.diagonal(axis1=1, axis2=2)).prod(axis=1)
        return self.shares * peak / volumes

    @cached_property
    def _coefficients(self) -> Array:
        """Write 1 + (squared distance) / (degrees of freedom) in the `_quadratic_terms`."""
        precision = np.linalg.inv(self.scales) / _degrees_of_freedom(self.centres.shape[1])
        pull = (precision @ self.centres[..., None])[..., 0]
        constant = 1 + (pull * self.centres).sum(axis=1, keepdims=True)
        return np.hstack([precision.reshape(len(pull), -1), -2 * pull, constant])

    def _kernels(self, terms: Array) -> Array:
        kernels = np.reciprocal(self._coefficients @ terms)
        dimension = self.centres.shape[1]
        for _ in range(int(np.log2(_degrees_of_freedom(dimension) + dimension)) - 1):
            kernels *= kernels
        return kernels


def _degrees_of_freedom(dimension: int) -> int:
    """Choose four or more, such that the density's exponent is a power of two: quick to take."""
    return 2 ** (dimension + 3).bit_length() - dimension


def _quadratic_terms(points: Array) -> Array:
    """Return all products of two coordinates, the coordinates, and one."""
    products = (points[:, None] * points).reshape(-1, points.shape[1])
    return np.vstack([products, points, np.ones(points.shape[1])])


@cache
def _normal_to_student(dimension: int) -> tuple[Array, Array]:
    """Tabulate the stretch that moves a normal point to the same quantile of a Student-t radius."""
    radii, freedom = (
        np.linspace(0.002, 8 + np.sqrt(dimension), 2000),
        _degrees_of_freedom(dimension),
    )
    tail = np.minimum(chdtrc(dimension, radii**2), 1 - 1e-15)
    return radii, np.sqrt(dimension / fdtri(freedom, dimension, tail)) / radii
