"""Charts as wards, spreadsheets and other programs write them."""

import io
import re
import tracemalloc
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook
from openpyxl.styles import Font
from pytest import approx

import pkexamples as pk


def chart(text, **options):
    return pk.read_patients(io.StringIO(text.replace("|", "\n")), **options)["1"]


def events(patient):
    return [(x.time, x.amount) for x in patient.doses], [(x.time, x.value) for x in patient.levels]


@pytest.mark.parametrize(
    ("dose", "level"),
    [
        ("14/03/2025 08:00", "15/03/2025 20:30"),
        ("14.03.2025 08:00", "15.03.2025 20:30:00"),
        ("14/03/25 08:00", "15/03/25 20:30"),
        ("14 Mar 2025 08:00", "15-Mar-25 20:30"),
        ("3/14/2025 8:00 AM", "3/15/2025 8:30 pm"),
        ("March 14 2025 8:00", "2025/3/15 20:30"),
    ],
)
def test_dates(dose, level):
    patient = chart(f"TIME,AMT,DV|{dose},100,|{level},,4")
    assert events(patient) == ([(0, 100)], [(36.5, 4)])
    assert patient.clock == datetime(2025, 3, 14, 8)


def test_one_date_settles_the_order_for_the_whole_file():
    assert chart("DATE,TIME,AMT,DV|12/03/2025,08:00,100,|13/03/2025,08:00,,4").levels[0].time == 24


@pytest.mark.parametrize(("dates", "days"), [("day first", 1), ("month first", 31)])
def test_a_stated_order(dates, days):
    text = "TIME,AMT,DV|03/04/2025 08:00,100,|04/04/2025 08:00,,4"
    assert chart(text, dates=dates).levels[0].time == 24 * days


@pytest.mark.parametrize(
    "text",
    [
        "TIME AMT DV|0 100 .|4.5  .  2",
        "# ID TIME AMT DV|  1 0 100 .|  1 4.5 . 2",
        "TIME,AMT,DV|0,100,|2,.,.|4.5,,2",
        "TIME,AMT,DV|h,mg,mg/L|0,100,|4.5,,2",
        "TIME (h),AMT [mg],DV (mg/L)|0,100,|4.5,,2",
        "# time, in hours|# 1,2,3|TIME,AMT,DV|0,100,|# a nurse's note, a, b, c|#3,100,|4.5,,2",
    ],
)
def test_what_is_passed_over(text):
    assert events(chart(text)) == ([(0, 100)], [(4.5, 2)])


def test_other_names():
    names = {"subject": "ID", "HOUR": "TIME", "Dose": "AMT", "OUT": "DV", "TINF": "DUR", "Y": None}
    patient = chart("SUBJECT,HOUR,DOSE,TINF,OUT,Y|1,0,100,2,,7|1,4.5,,,2,", columns=names)
    assert (events(patient), patient.doses[0].duration) == (([(0, 100)], [(4.5, 2)]), 2)
    assert not patient.covariates


@pytest.mark.parametrize(
    "rows",
    [
        "CENS|0,9,,0|4,,0.5,1",
        "BLQ,LLOQ|0,9,,,0.5|4,,,1,",
        "BLQ,LLOQ|0,9,,N,|4,,BLQ,Y,0.5",
        "CENS,LLOQ|0,9,,0,0.5|4,,0.25,1,0.5",
    ],
)
def test_a_flagged_level_is_below_its_limit(rows):
    assert chart(f"TIME,AMT,DV,{rows}").levels == (pk.Level(4, 0.5, below_limit=True, row=3),)


def test_a_dv_on_a_doses_row():
    text = "TIME,EVID,AMT,DV|0,1,100,0|8,1,100,3"
    with pytest.raises(ValueError, match="row 3, column DV: .*dv_on_dose_rows="):
        chart(text)
    assert not chart(text, dv_on_dose_rows="ignore").levels
    frame = chart(text, dv_on_dose_rows="trough").to_frame()
    assert frame.loc[1, ["DV", "(Hours since dose)"]].tolist() == [3, 8]


def test_compartments_by_name():
    patient = chart("TIME,AMT,DV,CMT|0,100,,Depot|1,50,,central|2,,3,central")
    assert [dose.compartment for dose in patient.doses] == ["depot", "central"]


def test_a_constant_infusion_at_steady_state():
    patient = chart("TIME,AMT,RATE,SS,II,DV|0,0,60,1,0,|0,,,,,20")
    assert pk.one_compartment({"CL": 3, "V": 30}, patient.doses, [-5, 0, 10]) == approx(
        [20, 20, 20 / 2.718281828]
    )


@pytest.mark.parametrize(
    ("units", "cause"),
    [
        ("min,mg,mg/L,kg", "column TIME is in min"),
        ("h,g,mg/L,kg", "column AMT is in g"),
        ("h,mg,µmol/L,kg", "column DV is in µmol/L, but the model needs it in mg/L"),
        ("hours,mg,ug/mL,lb", "column WT is in lb, but the model needs it in kg"),
    ],
)
def test_other_units_are_refused_by_name(units, cause):
    with pytest.raises(ValueError, match=cause):
        pk.fit(pk.published.vancomycin(), chart(f"TIME,AMT,DV,WT,CRCL|{units},mL/min|0,100,,70,80"))


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("TIME,AMT|03/04/2025 08:00,1|04/04/2025 08:00,1", {}, "row 2.*dates='day first'"),
        ("TIME,AMT|14/03/2025 08:00,1|03/15/2025 08:00,1", {}, "row 3.*row 2"),
        ("TIME,AMT|14/03/2025 08:00,1", {"dates": "month first"}, "row 2.*no date"),
        ("TIME,AMT|25/03/14 08:00,1|25/03/15 08:00,1", {}, "year may come first"),
        ("TIME,AMT|0,1", {"dates": "dmy"}, "dates must be"),
        ("TIME,AMT|0,1", {"columns": {"CONC": "DV"}}, "columns names CONC"),
        ("TIME,AMT,DV,CONC|0,1,,", {"columns": {"CONC": "DV"}}, "two columns"),
        ("TIME,AMT,OUT|0,1,|1,,2", {}, "columns={'OUT': 'DV'}"),
    ],
)
def test_refusals(text, options, cause):
    with pytest.raises(ValueError, match=cause):
        chart(text, **options)


def workbook(edit=lambda sheet: None, xml=lambda text: text):
    book, saved, packed = Workbook(), io.BytesIO(), io.BytesIO()
    for row in [["TIME", "AMT", "DV"], [0, 100], [4.5, None, 2]]:
        book.active.append(row)
    edit(book.active)
    book.save(saved)
    with ZipFile(saved) as old, ZipFile(packed, "w", ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, xml(old.read(name)) if "sheet1" in name else old.read(name))
    return io.BytesIO(packed.getvalue())


def test_stray_cells_far_from_the_table_cost_little_memory():
    def litter(sheet):
        sheet["XFD1048576"] = "x"
        for row in range(4, 3000):
            sheet.cell(row, 16384).font = Font(bold=True)

    source = workbook(litter)
    tracemalloc.start()
    try:
        assert events(pk.read_patients(source)["1"]) == ([(0, 100)], [(4.5, 2)])
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("padding", [b" " * 100, b"<row><c><v>1</v></c></row>"])
def test_a_workbook_that_unpacks_to_far_too_much_is_refused(padding):
    source = workbook(xml=lambda text: re.sub(b"(?=</sheetData>)", padding * 300_000, text))
    with pytest.raises(ValueError, match="the file unpacks to"):
        pk.read_patients(source)


def test_a_row_of_dashes_under_the_header_states_no_units():
    assert events(chart("ID,TIME,AMT,DV|,,-,-|1,0,100,|1,4.5,,2")) == ([(0, 100)], [(4.5, 2)])
