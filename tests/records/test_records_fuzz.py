"""Any table gives patients or a ValueError that says where and why, and never a warning."""

import io
import os
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pkexamples.records import read_patients

pytestmark = pytest.mark.filterwarnings("error")
fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)),
    derandomize=True,
    database=None,
    deadline=None,
)
NAMES_A_PLACE = re.compile(r"row \d+|column |ID .*: |no column is named|the (file|table) ", re.S)

HEADER = ["ID", "TIME", "AMT", "DV", "EVID", "MDV", "RATE", "DUR", "II", "ADDL", "SS", "CMT", "WT"]
ROWS = [
    "1,0,100,,1,1,50,,12,3,1,1,70",
    "1,5,,4.5,0,0,,,,,,2,71",
    "1,9,,<0.5,,,,,,,,,",
    "1,9,50,,4,,,1,,,,,",
    "2,0,10,0,,,,,,,,,50",
]
ODD = ["", ".", "0", "1", "2", "3", "4", "-1", "1e308", "5e-324", "1e999", "1,000", "1.000", "<"]
ODD += ["<0", "08:00", "2025-03-04", "2025-03-04 08:00", "0001-01-01 00:01+23:59", '"', "#", "²"]
OTHER_NAMES = ["", "DATE", "OCC", "LLOQ", "DVID", "C", "TINF", "DV.1", "ROUTE", "_", *HEADER]
texts = st.sampled_from(ODD) | st.text(max_size=5)
objects = st.one_of(
    texts,
    st.floats(),
    st.integers(),
    st.datetimes(),
    st.timedeltas(),
    st.times(),
    st.sampled_from([None, True, pd.NA, pd.NaT, [1], b"1", 1j, 10**400]),
)


@st.composite
def damaged_tables(draw, cells):
    """Start from a valid table, so that the damage reaches the later checks too."""
    table = [list(HEADER), *(row.split(",") for row in draw(st.permutations(ROWS) | st.just(ROWS)))]
    columns = st.integers(0, len(HEADER) - 1)
    for _ in range(draw(st.integers(0, 3))):
        table[draw(st.integers(1, len(ROWS)))][draw(columns)] = draw(cells)
    if draw(st.booleans()):
        table[0][draw(columns)] = draw(st.sampled_from(OTHER_NAMES))
    return table


def check(source):
    try:
        patients = read_patients(source)
    except ValueError as error:
        assert NAMES_A_PLACE.match(str(error)), error
    else:
        assert patients and all(isinstance(key, str) and key for key in patients)


@fuzz
@given(damaged_tables(texts), st.sampled_from(",;\t"))
def test_damaged_text(table, separator):
    check(io.StringIO("\n".join(map(separator.join, table))))


@fuzz
@given(damaged_tables(objects))
def test_damaged_frames(table):
    check(pd.DataFrame(table[1:], columns=table[0], dtype=object))


@fuzz
@given(st.sampled_from([b"", b"TIME,AMT,DV\n", b"TIME\n", b"PK\x03\x04"]), st.binary(max_size=40))
def test_any_bytes(start, rest):
    check(io.BytesIO(start + rest))


@fuzz
@given(
    st.lists(
        st.tuples(st.floats(0, 1e4), st.floats(1e-9, 1e9), st.booleans()),
        min_size=1,
        unique_by=lambda row: round(row[0], 6),
    )
)
def test_every_valid_row_comes_back(rows):
    lines = [f"{time},{size}," if dose else f"{time},,{size}" for time, size, dose in rows]
    patient = read_patients(io.StringIO("\n".join(["TIME,AMT,DV", *lines])))["1"]
    found = {dose.row: (dose.time, dose.amount, True) for dose in patient.doses}
    found |= {level.row: (level.time, level.value, False) for level in patient.levels}
    assert found == dict(enumerate(rows, start=2))
