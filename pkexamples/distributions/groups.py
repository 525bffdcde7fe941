"""Judge a Monte Carlo average by how much independent groups of its draws disagree.

Each draw carries the number of its group. A sampler deals them so that every group is a small
sample of the whole distribution. The error comes out on the high side, because quasi-random
points fill space more evenly all together than they do group by group.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pkexamples.validation import Array

Groups = NDArray[np.intp]
GROUPS = 16  # numbered from 1
NOT_SAMPLED = 0  # the group of a listed candidate, or of a grid's cell


def deal(counts: Iterable[int]) -> Groups:
    """Return the groups for runs of so many draws, cutting each run into equal parts."""
    return np.concatenate([1 + np.arange(count) * GROUPS // count for count in counts])


def standard_error(terms: Array, groups: Groups) -> float:
    """Return the standard error of the sum of `terms`, each a weight times a deviation."""
    runs = np.append(0, 1 + np.flatnonzero(groups[1:] != groups[:-1]))
    sums = np.bincount(groups[runs], np.add.reduceat(terms, runs))[NOT_SAMPLED + 1 :]
    if (count := len(sums)) < 2:
        return 0.0
    spread = sums - sums.sum() / count
    return float(spread @ spread * count / (count - 1)) ** 0.5
