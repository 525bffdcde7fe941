"""MAP estimates against NONMEM's, with a second compartment and with changing covariates."""

from tests.reference.mapbayr import eta_errors


def test_two_compartments(reference, within):
    within("mapbayr 101, eta", eta_errors(reference, "101"), 1e-3, cases=200)


def test_covariates_that_change(reference, within):
    within("mapbayr 301, eta", eta_errors(reference, "301"), 1e-3, cases=200)
