"""One chart, as people and programs save it."""

import io
import re
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from openpyxl import Workbook

from pkexamples.patient import Dose, Level, Patient
from pkexamples.records import read_patients, sources, table

DATA = Path(__file__).parents[2] / "book" / "data"
CLEAN = "ID,TIME,AMT,DV,WT\n17,0,1500,,70.5\n17,1.5,,1.779,70.5\n17,60,,<0.5,70.5\n"
EXPECTED = {
    "17": Patient(
        [Dose(0, 1500, row=2)],
        [Level(1.5, 1.779, row=3), Level(60, 0.5, below_limit=True, row=4)],
        {"WT": 70.5},
    )
}
VARIANTS = {
    "clean": CLEAN,
    "lower case": CLEAN.lower(),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "padding": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "dots": CLEAN.replace(",,", ",.,"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "spare separators": CLEAN.replace("\n", ",\n"),
    "spare separators below the header": CLEAN.replace("5\n", "5,\n"),
    "empty rows": CLEAN + ",,,,\n\n",
    "#ID": "#" + CLEAN,
    "row labels": "," + CLEAN.replace("\n17", "\n9,17"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_text_variants(name, tmp_path):
    path = tmp_path / "chart.csv"
    path.write_bytes(VARIANTS[name].encode())
    assert read_patients(path) == EXPECTED
    assert read_patients(io.StringIO(VARIANTS[name])) == EXPECTED


def test_a_lone_decimal_comma_among_semicolons(read):
    assert read("TIME;AMT;DV|0;100;|1;;1,779")["1"].levels[0].value == 1.779


def test_data_frames():
    frame = pd.read_csv(io.StringIO(CLEAN))
    before = frame.copy()
    for form in (frame, frame.convert_dtypes(), frame.astype({"ID": float}), frame.set_index("ID")):
        assert read_patients(form) == EXPECTED
    assert read_patients(pd.read_csv(io.StringIO(CLEAN), dtype=str)) == EXPECTED
    pd.testing.assert_frame_equal(frame, before)


def test_data_frame_times():
    spans = pd.to_timedelta([0, 24], unit="h")
    across_clock_change = pd.Timestamp("2025-03-29 08:00", tz="Europe/Paris") + spans
    for times in (spans, across_clock_change):
        frame = pd.DataFrame({"TIME": times, "AMT": [100, None], "DV": [None, 4]})
        assert read_patients(frame)["1"].levels[0].time == 24


def workbook(*sheets):
    book, buffer = Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    buffer.seek(0)
    return buffer


def test_workbook_path(tmp_path):
    pd.read_csv(io.StringIO(CLEAN)).to_excel(tmp_path / "chart.xlsx", index=False)
    assert read_patients(str(tmp_path / "chart.xlsx")) == EXPECTED


def test_workbook_with_notes_a_title_and_clock_times():
    chart = [["Ward 4"], [], ["TIME", "AMT", "DV"], [datetime(2025, 3, 1, 8), 100], []]
    chart.append([datetime(2025, 3, 2), None, 4.5])
    expected = Patient([Dose(0, 100, row=4)], [Level(16, 4.5, row=6)])
    assert read_patients(workbook([["Read me"]], chart)) == {"1": expected}


HEADER = ["TIME", "AMT", "DV"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (workbook([HEADER, [0, 1]], [HEADER, [0, 2]]), "each have a TIME column"),
        (workbook([HEADER, [0, "=15*70"]]), "row 2, column B: .*formula"),
        (workbook([HEADER, [0, None, "#DIV/0!"]]), "row 2, column DV"),
        (io.BytesIO(b"PK\x03\x04broken"), "xlsx workbook"),
        (io.BytesIO(CLEAN.encode("utf-16")), "CSV UTF-8"),
        (pd.DataFrame({"TIME": [0, 1], "AMT": [1, -1]}, index=[7, 7]), "row 3, column AMT"),
        ([1, 2], "source must be"),
    ],
)
def test_refused_sources(source, message):
    with pytest.raises(ValueError, match=message):
        read_patients(source)


@pytest.mark.parametrize(("module", "limit"), [(table, "MAX_ROWS"), (sources, "MAX_BYTES")])
def test_limits(module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(ValueError, match="over the limit"):
        read_patients(io.StringIO(CLEAN))


@pytest.mark.parametrize(
    ("name", "counts"),
    [("theophylline", (12, 12, 132)), ("phenobarbital", (59, 589, 155)), ("template", (1, 5, 2))],
)
def test_the_courses_data(name, counts):
    patients = read_patients(DATA / f"{name}.csv").values()
    doses, levels = sum(len(p.doses) for p in patients), sum(len(p.levels) for p in patients)
    assert (len(patients), doses, levels) == counts


def test_a_formula_gives_its_stored_result():
    saved, buffer = ZipFile(workbook([HEADER, [0, "=15*70"]])), io.BytesIO()
    with ZipFile(buffer, "w") as computed:
        for name in saved.namelist():
            computed.writestr(
                name, re.sub(rb"</f><v( ?/|></v)>", b"</f><v>1050</v>", saved.read(name))
            )
    buffer.seek(0)
    assert read_patients(buffer)["1"].doses[0].amount == 1050
