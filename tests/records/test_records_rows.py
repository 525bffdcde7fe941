"""What each row of a table means."""

import pytest

from pkexamples.patient import CovariateMeasurement, Dose, Level, Patient, Reset


def test_every_nonmem_item(read):
    patients = read(
        "ID,TIME,EVID,AMT,RATE,II,ADDL,SS,CMT,MDV,DV"
        "|5,0,1,100,50,12,3,1,2,1,0"
        "|5,4,0,0,0,0,0,0,2,0,3.5"
        "|5,5,0,0,0,0,0,0,2,1,BLQ"
        "|5,6,2,0,0,0,0,0,0,1,0"
        "|5,50,3,0,0,0,0,0,0,1,0"
        "|5,60,4,200,0,0,0,0,1,1,0"
        "|5,99,0,0,0,0,0,0,0,0,< 0.5"
    )
    run = Dose(
        0,
        100,
        duration=2,
        interval=12,
        count=4,
        steady_state=True,
        compartment=2,
        keeps_rate=True,
        row=2,
    )
    assert patients == {
        "5": Patient(
            doses=[run, Dose(60, 200, compartment=1, row=7)],
            levels=[Level(4, 3.5, compartment=2, row=3), Level(99, 0.5, below_limit=True, row=8)],
            resets=[Reset(50, row=6), Reset(60, row=7)],
        )
    }


def test_zero_is_a_placeholder_on_a_dose_and_a_level_elsewhere(read):
    patient = read("TIME,AMT,DV|0,0,0|0,25,0|2,0,-0.1")["1"]
    assert patient.doses == (Dose(0, 25, row=3),)
    assert patient.levels == (Level(0, 0, row=2), Level(2, -0.1, row=4))


def test_time_order_then_file_order(read):
    patient = read("TIME,AMT,DV|12,,8|12,100,|12,,30|0,100,")["1"]
    events = sorted([*patient.doses, *patient.levels], key=lambda event: event.moment)
    assert [event.row for event in events] == [5, 2, 3, 4]


def test_rows_are_lines_of_the_file(read):
    patient = read('Ward 4||TIME,AMT,DV,NOTE|0,100,,"two|lines"|,,,|6,,2,')["1"]
    assert (patient.doses[0].row, patient.levels[0].row) == (4, 7)


def test_ids(read):
    ids = ["17", "007", "7", "17.0", "1.7000E+01", "1.10", "1.1", "12E3", "a"]
    patients = read("ID,TIME,AMT,DV|" + "|".join(f"{key},{n},1," for n, key in enumerate(ids)))
    assert list(patients) == ["17", "007", "7", "1.10", "1.1", "12E3", "a"]
    assert len(patients["17"].doses) == 3


def test_covariates_are_measurements_at_their_own_times(read):
    patients = read(
        "ID,TIME,AMT,DV,wt,Sex,CRCL,HD|1,0,,0,70,,,|1,0,100,,,F,,FALSE|2,3,100,,50,,,"
        "|1,6,,4,70,,,|1,12,,,72,,80,|1,18,,2,,F,,"
    )
    assert patients["1"].covariates == {"WT": 70, "SEX": "F", "HD": 0}
    assert patients["1"].changes == (
        CovariateMeasurement(0, {"WT": 70}, row=2),
        CovariateMeasurement(6, {"WT": 70}, row=5),
        CovariateMeasurement(12, {"WT": 72, "CRCL": 80}, row=6),
    )
    assert patients["2"].covariates == {"WT": 50}


def test_a_doubtful_covariate_stays_text(read):
    patient = read('TIME,AMT,DV,WT,CRCL|0,1,,"1,400",>90')["1"]
    assert patient.covariates == {"WT": "1,400", "CRCL": ">90"}


@pytest.mark.parametrize(
    "text",
    [
        "TIME,AMT,DV|2024-02-29 9:30,,4|2024-02-28T08:00:00,100,",
        "TIME,AMT,DV|2024-03-31 10:30+02:00,,4|2024-03-30 08:00+01:00,100,",
        "DATE,TIME,AMT,DV|2024-02-29,09:30,,4|2024-02-28,8:00,100,",
    ],
)
def test_clock_times_count_from_the_earliest_record(read, text):
    patient = read(text)["1"]
    assert (patient.doses[0].time, patient.levels[0].time) == (0, 25.5)


def test_each_patient_has_their_own_clock(read):
    patients = read("ID,TIME,AMT,DV|a,2025-01-01 08:00,1,|b,2025-06-01 09:00,1,")
    assert patients["b"].doses[0].time == 0


def test_columns_that_change_nothing_are_accepted(read):
    text = "C,PATIENT,TIME,AMT,DV,BLQ,LLOQ,DVID,ROUTE,INFUSION SITE|.,A,0,9,,0,1,0,IV,arm"
    assert read(text + "|.,A,1,,2,0,1,1,IV,")["1"].levels == (Level(1, 2, row=3),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("TIME,AMT,DV|0,100,5", "row 2, column DV: .*own row"),
        ("TIME,AMT,DV,EVID|0,100,<1,1", "row 2, column DV: .*own row"),
        ("TIME,AMT,DV,EVID|0,,5,2", "row 2, column DV: .*own row"),
        ("TIME,AMT,DV,EVID|0,100,,0", "row 2, column AMT: .*not a dose"),
        ("TIME,AMT,DV,EVID|0,,,1", "row 2, column AMT: .*no amount"),
        ("TIME,AMT,DV,DUR|0,,0,1", "row 2, column AMT: .*no amount"),
        ("TIME,AMT,DV,MDV|0,,,0", "row 2, column DV: .*MDV is 0"),
        ("TIME,AMT,VANC|0,100,|4,,12", "row 3, column DV: .*no column is named DV"),
        ("TIME,AMT,DV|0,-100,", "row 2, column AMT: .*negative"),
        ("TIME,AMT,DV,RATE|0,100,,-1", "row 2, column RATE: .*negative"),
        ("TIME,AMT,DV,RATE,EVID|0,0,,5,1", "row 2, column RATE: .*no end"),
        ("TIME,AMT,DV,RATE,DUR|0,100,,50,1", "row 2, column DUR: .*disagrees"),
        ("TIME,AMT,DV,SS,II|0,100,,2,12", "row 2, column SS: 2 is not supported"),
        ("TIME,AMT,DV,SS|0,,4,1", "row 2, column SS: .*row with a dose"),
        ("TIME,AMT,DV,ADDL|0,100,,2", "row 2, column II: .*interval"),
        ("TIME,AMT,DV,II|0,100,,12", "row 2, column II: .*ADDL or SS"),
        ("TIME,AMT,DV,II,ADDL|0,100,,12,1.5", "row 2, column ADDL: .*whole"),
        ("TIME,AMT,DV,II,ADDL|0,100,,12,1e12", "row 2, column ADDL: .*99,999"),
        ("TIME,AMT,DV,II,ADDL|0,1,,1,60000|1,1,,1,60000", "ID 1: .*100,000 at most"),
        ("TIME,AMT,DV,CMT|0,100,,3", "row 2, column CMT"),
        ("TIME,AMT,DV|0,,BLQ", "row 2, column DV: .*limit"),
        ("TIME,AMT,DV|0,,<LLOQ", "row 2, column DV: .*limit"),
        ("TIME,AMT,DV|0,,<0", "row 2, column DV: .*positive"),
        ("TIME,AMT,DV|0,,>50", "row 2, column DV: .*above a limit"),
        ("TIME,AMT,DV|0,,-99", "row 2, column DV: .*missing level"),
        ("TIME,AMT,DV|0,1 g,", "row 2, column AMT: .*not a plain number"),
        ("TIME,AMT,DV|0,1e999,", "row 2, column AMT: .*finite"),
        ('TIME,AMT,DV|0,"1,000",', "row 2, column AMT: .*ambiguous"),
        ("TIME;AMT;DV|0;1.000;|2;;4,5", "row 2, column AMT: .*ambiguous"),
        ("TIME;AMT;DV|0;1,000;|2;;4.5", "row 2, column AMT: .*ambiguous"),
        ("TIME;AMT;DV|0;1,500;", "row 2, column AMT: .*ambiguous"),
        ("TIME\tAMT\tDV|0\t1.500\t", "row 2, column AMT: .*ambiguous"),
        ("TIME,AMT,DV|,1,", "row 2, column TIME: .*missing"),
        ("TIME,AMT,DV|03/04/2025 08:00,1,", "row 2, column TIME: .*day/month"),
        ("TIME,AMT,DV|08:00,1,", "row 2, column TIME: .*no date"),
        ("TIME,AMT,DV|0830,1,", "row 2, column TIME: .*no date"),
        ("TIME,AMT,DV|2025-03-04,1,", "row 2, column TIME: .*time of day"),
        ("TIME,AMT,DV|2025-02-30 08:00,1,", "row 2, column TIME: .*no date and time"),
        ("TIME,AMT,DV|2025-03-04 00:00,1,|2025-03-05 00:00,,1", "column TIME: .*no time of day"),
        ("TIME,AMT,DV|45726.33,1,", "row 2, column TIME: .*day number"),
        ("TIME,AMT,DV|2025-03-04 08:00,1,|5,,1", "row 3, column TIME: .*hours"),
        ("TIME,AMT,DV|2025-03-04 08:00,1,|2025-03-04 09:00Z,,1", "row 3, column TIME: .*zone"),
        ("DATE,TIME,AMT,DV|2025-03-04,8,1,", "row 2, column DATE"),
        ("DATE,TIME,AMT,DV|03/04/2025,08:00,1,", "row 2, column TIME: .*dates="),
        ("TIME,AMT,DV,EVID|0,1,,4|9,,2,0|0,1,,4|8,,2,0", "row 4, column TIME: .*goes back"),
        ("TIME,AMT,DV,EVID|0,1,,1|24,,,3|0,1,,1", "row 4, column TIME: .*goes back"),
        ("TIME,AMT,DV,OCC|0,1,,1|9,,2,1|0,1,,2", "row 4, column OCC: .*overlap"),
        ("ID,TIME,AMT,DV|1,0,1,|,2,,3", "row 3, column ID: .*missing"),
        ("ID,TIME,AMT,DV|1.23457E+11,0,1,", "row 2, column ID: .*lost digits"),
        ("ID,TIME,AMT,DV|1,0,1,|Total,0,1,", "row 3, column ID: .*summary"),
        ("NOTE,TIME,AMT,DV|,0,1,|#2 late,2,1,", "row 3, column NOTE: .*comment"),
        ("TIME,AMT,DV|0,1,|#REF!,1,", "row 3, column TIME: .*spreadsheet's error"),
        ("C,TIME,AMT,DV|.,0,1,|C,2,,3", "row 3, column C: .*delete"),
        ("TIME,AMT,DV,CENS|0,1,,0|2,,3,-1", "row 3, column CENS: .*not supported"),
        ("TIME,AMT,DV,BLQ|0,1,,0|2,,0,1", "row 3, column DV: .*limit"),
        ("TIME,AMT,DV,LLOQ|0,1,,0.5|2,,0.25,", "row 3, column DV: .*write <0.5"),
        ("TIME,AMT,DV,DVID|1,,3,1|2,,90,2", "row 3, column DVID: .*one kind"),
        ("TIME,AMT,DV,TINF|0,1,,2", "column TINF: .*name it DUR"),
        ("TIME,AMT,DV,DUR (min)|0,1,,60", "column DUR is in min"),
        ("TIME,DOSE,DV|0,100,0", "column DOSE: .*name it AMT"),
        ("SUBJECT,TIME,AMT,DV|1,0,1,|2,0,1,", "column SUBJECT: .*name it ID"),
        ("STUDY_ID,TIME,AMT,DV|1,0,1,|2,0,1,", "column STUDY_ID: .*name it ID"),
        ("TIME,AMT,DV,ROUTE|0,1,,IV|9,1,,PO", "column ROUTE: .*name it CMT"),
        ("TIME,AMT,DV,dv|0,1,,", "column DV: two columns"),
        ("TIME,AMT,DV,DV.1|0,1,,", "column DV: two columns"),
        ("TIME,AMT,DV|0,1,|2,,4,5", "row 3 has 4 cells"),
        ("TIME,AMT,DV|0,1,|2,4", "row 3 has 2 cells"),
        ("TIME,AMT,DV,|2,,4,5", "row 2, column 4: .*no column name"),
        ('TIME,AMT,DV,NOTE|0,1,,"open|2,,4,', "row 2: .*quotation"),
        ("0,100,|TIME,AMT,DV|2,,4", "row 1 .*above the header"),
        ("TIME,AMT,DV", "no rows"),
        ("", "no column is named TIME"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)
