"""Find the reference files, and print each comparison's worst error after the run."""

import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("PKEXAMPLES_REFERENCE")
    if not folder:
        pytest.skip("set PKEXAMPLES_REFERENCE to the folder of other projects' reference results")
    assert Path(folder).is_dir(), f"PKEXAMPLES_REFERENCE is not a folder: {folder}"
    return Path(folder)


@pytest.fixture
def within(record_property):
    """Assert that no error, in a dict by case, exceeds a tolerance; and record the worst."""

    def check(name, errors, tolerance, *, cases):
        assert len(errors) == cases
        worst = {case: float(np.max(error)) for case, error in errors.items()}
        result = f"{cases} compared, worst {max(worst.values()):.3g}, allowed {tolerance:g}"
        record_property("worst error", f"{name}: {result}")
        assert not {case: error for case, error in worst.items() if not error <= tolerance}

    return check


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.getreports("passed") + terminalreporter.getreports("failed")
    lines = [text for r in reports for name, text in r.user_properties if name == "worst error"]
    if lines:
        terminalreporter.section("worst errors against reference results")
        terminalreporter.line("\n".join(sorted(lines)))
