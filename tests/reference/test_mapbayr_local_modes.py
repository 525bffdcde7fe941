"""Where NONMEM can stop in a local mode, our MAP must be at least as good."""

import pytest

from tests.reference.mapbayr import objective_excess


@pytest.mark.parametrize(
    ("run", "subjects"), [("003", 200), ("003hard", 25), ("513", 200), ("513hard", 16)]
)
def test_objective_is_no_worse_than_nonmems(reference, within, run, subjects):
    excess = objective_excess(reference, run)
    within(f"mapbayr {run}, objective above NONMEM's", excess, 1e-6, cases=subjects)
