import io

import pytest

from pkexamples.records import read_patients


@pytest.fixture
def read():
    """Read a CSV file's text, written with | between its lines."""
    return lambda text: read_patients(io.StringIO(text.replace("|", "\n")))
