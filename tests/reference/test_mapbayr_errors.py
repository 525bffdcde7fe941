"""MAP estimates against NONMEM's, under three error models."""

import pkexamples as pk
from tests.reference.mapbayr import eta_errors


def test_proportional_error(reference, within):
    within("mapbayr 001, eta", eta_errors(reference, "001"), 1e-3, cases=200)


def test_combined_error(reference, within):
    error = pk.NormalError(additive_sd=5000**0.5, proportional_sd=0.05**0.5)
    within("mapbayr 405, eta", eta_errors(reference, "405", error), 1e-3, cases=200)


def test_lognormal_error(reference, within):
    def unlogged(records):
        return records.assign(DV=records["NDV"])

    errors = eta_errors(reference, "407", pk.LognormalError(log_sd=0.05**0.5), unlogged)
    within("mapbayr 407, eta", errors, 1e-3, cases=200)
