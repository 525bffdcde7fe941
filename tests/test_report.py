"""The report and its command, used as a pharmacist would, on patients unlike the template."""

import subprocess
import sys
from datetime import datetime

import numpy as np
import pytest
from bs4 import BeautifulSoup
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook
from pytest import approx

import pkexamples as pk
from pkexamples.reporting.command import main

pytestmark = pytest.mark.filterwarnings("error")
OWN_MODEL = """
import pkexamples as pk
model = pk.PopulationModel(
    structure=pk.one_compartment, typical={"CL": 4, "V": 40}, variances={"CL": 1e-6},
    error=pk.LognormalError(0.2), description="<i>Mine</i>",
)
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Write a chart, with | between its rows, and run the command on it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(OWN_MODEL)

    def command(rows, model="vancomycin", options="", output="out.html"):
        (tmp_path / "chart.csv").write_text(rows.replace("|", "\n"))
        status = main(
            ["report", "chart.csv", "--model", model, "--output", output, *options.split()]
        )
        printed = capsys.readouterr()
        written = sorted({path.name for path in tmp_path.iterdir()} - {"mine.py", "chart.csv"})
        assert written == ([] if status else [output])
        if status:
            assert (
                not printed.out
                and printed.err.startswith("error: ")
                and printed.err.count("\n") == 1
            )
            return printed.err
        return BeautifulSoup((tmp_path / output).read_text(encoding="utf-8"), "html.parser")

    return command


def test_an_own_model_gives_the_closed_form(run):
    page = run(
        "TIME,AMT,II,ADDL,NOTE|0,300,8,19,<script>alert(1)</script>",
        "mine.py",
        "--target trough=11.5:13",
    )
    trough = 7.5 / np.expm1(0.8)
    assert (
        f"If 300 mg every 8 h goes on, the trough at 208 h will be about {trough:.1f} mg/L"
        in page.text
    )
    assert "The best regimen is 600 mg every 8 h" in page.text  # twice that trough
    assert "<script>alert(1)</script>" in page.text and "<i>Mine</i>" in page.text
    assert not page.select("script, link, i, [href]")
    assert [image["src"][:11] for image in page.select("img")] == ["data:image/"] * 3
    assert "not for clinical decisions" in page.text and "pkexamples 0." in page.text


@pytest.mark.parametrize(
    ("rows", "model", "said"),
    [
        (
            "TIME,AMT,DUR,II,ADDL,DV,WT,CRCL|0,750,1,8,5,,60,120|39.5,,,,,11,,",
            "vancomycin",
            ["750 mg over 1 h every 8 h goes on"],
        ),
        (
            "TIME,AMT,DUR,WT,CRCL|0,2500,2.5,90,50",
            "vancomycin",
            ["no levels", "no interval", "The best regimen"],
        ),
        (
            "TIME,AMT,DUR,DV,WT,CRCL|0,1500,2,,80,70|2,3000,24,,,|26,3000,24,,,|30,,,38,,",
            "vancomycin",
            ["3000 mg a day by continuous", "Hold"],
        ),
        (
            "TIME,AMT,DUR,II,SS,DV,WT,CRCL|14/03/2025 07:30,,,,,7,78,85"
            "|14/03/2025 08:00,1000,2,12,1,,,",
            "vancomycin",
            ["start at 20:00 on 14 Mar 2025"],
        ),
        (
            "TIME,AMT,II,ADDL,DV|0,200,8,8,|71,,,,9",
            "theophylline",
            ["200 mg every 8 h goes on", "trough at least 10"],
        ),
        (
            "TIME,AMT,DUR,DV,WT,AGE,SEX,SCR|0,480,.5,,70,50,M,0.9|9,,,3,,,,",
            "gentamicin",
            ["peak 16 to 25", "97.2 mL/min"],
        ),
        (
            "TIME,AMT,DUR,DV,WT,HT,AGE,SEX|0,70,3,,16,102,4,M|6,,,1200,,,,",
            "busulfan",
            ["ng·h/mL", "each occasion varies"],
        ),
        ("TIME,AMT,DV|0,100,|3,,2", "mine.py", ["No target was given"]),
    ],
)
def test_patients_of_every_kind(run, rows, model, said):
    text = run(rows, model).text
    assert [words for words in said if words not in text] == []


def test_a_load_is_followed_by_a_sensible_dose():
    patient = pk.Patient([pk.Dose(0, 2500, duration=2.5)], covariates={"WT": 90, "CRCL": 50})
    dose = pk.report(pk.published.vancomycin(), patient).choice.regimen[-1]
    assert dose.amount * 24 / dose.interval / (2.99 * (1 - 0.0154 * 16)) == approx(500, abs=100)
    assert dose.time >= dose.interval


def test_concerns_stand_first_and_an_impossible_target_is_owned_up_to(run):
    page = run(
        "TIME,AMT,II,ADDL,DV,WT,CRCL|0,1000,12,3,,190,85|35.5,,,,9,,",
        options="--target auc=500:501",
    )
    assert page.h2.text == "Look closer first" and "WT of 190" in page.li.parent.text
    assert "No regimen is acceptable" in page.text and "The best regimen" not in page.text


def test_the_options_for_a_wards_file(run):
    rows = "ID,TIME,DOSE,DV|a,03/04/2025 08:00,1,|b,03/04/2025 08:00,400,|b,04/04/2025 08:00,400,1"
    options = (
        "--id b --dates day-first --column DOSE=AMT --dv-on-dose-rows trough --target 140:160 "
    )
    text = run(rows, "mine.py", options + "--step 100 --limits 100 900 --intervals 12").text
    assert "ID b in chart.csv" in text and "2025-04-04 08:00" in text
    assert "The best regimen is 300 mg every 12 h" in text


@pytest.mark.parametrize(
    ("rows", "arguments", "cause"),
    [
        ("ID,TIME,AMT|2,0,1|7,0,1", {}, "several patients. Choose one with --id: 2, 7"),
        ("ID,TIME,AMT|2,0,1", {"options": "--id 1"}, "no ID 1. Choose one with --id: 2"),
        ("TIME,AMT|03/04/2025 08:00,1", {}, "--dates day-first"),
        ("TIME,DOSE|0,1", {}, '--column "DOSE=AMT"'),
        ("TIME,AMT|0,1", {}, "covariate WT is missing"),
        ("TIME,AMT,DV,WT,CRCL|0,1,,70,80|8,,14,,", {}, "row 3, column DV"),
        ("TIME,AMT|0,1", {"model": "vanco"}, "no model 'vanco'. Choose from vancomycin,"),
        ("TIME,AMT|0,1", {"model": "absent.py"}, "absent.py: No such file"),
        ("TIME,AMT|0,1", {"model": "mine.py", "options": "--target high"}, "--target must be like"),
        ("TIME,AMT|0,1", {"model": "mine.py", "output": "chart.csv"}, "must end in .html"),
        ("TIME,AMT|0,1", {"model": "mine.py", "output": "no/out.html"}, "there is no folder"),
        ("TIME,AMT,MDV|0,,1", {"model": "mine.py"}, "no dose"),
    ],
)
def test_an_error_is_one_message_and_leaves_no_file(run, rows, arguments, cause):
    assert cause in run(rows, **arguments)


@pytest.mark.parametrize("code", ["model = (", "raise SystemExit(0)", "other = 1"])
def test_a_broken_model_file(run, tmp_path, code):
    (tmp_path / "mine.py").write_text(code)
    assert "mine.py" in run("TIME,AMT|0,1", "mine.py")


@settings(
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    st.sampled_from(["--step=", "--intervals=", "--target=auc=1:", "--target=above@", "--column="]),
    st.sampled_from(["0", "-1", "nan", "inf", "1e308", "1e-320", "0=0:1", "=", "TIME="]),
)
def test_odd_options_are_refused_in_words(run, tmp_path, option, value):
    (tmp_path / "out.html").unlink(missing_ok=True)
    result = (
        run("TIME,AMT,II,ADDL|0,100,8,2", "mine.py", f"--target 50:90 {option}{value}")
        if "=" not in value or option[2] in "tc"
        else ""
    )
    assert not isinstance(result, str) or "Error" not in result


def test_a_blank_chart_is_filled_in_and_reported_from_a_new_process(tmp_path):
    def command(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "pkexamples", *arguments],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )

    assert command("blank", "chart.xlsx", "--model", "vancomycin").returncode == 0
    book = load_workbook(tmp_path / "chart.xlsx")
    names = [cell.value for cell in book["Chart"][1]]
    assert book["Chart"]["A100"].number_format == "yyyy-mm-dd hh:mm"
    rows = [
        {"TIME": datetime(2025, 3, 4, 8), "AMT": 1000, "DUR": 2, "WT": 70, "CRCL": 80},
        {"TIME": datetime(2025, 3, 4, 19), "DV": 8},
    ]
    for number, row in enumerate(rows, start=2):
        for name, value in row.items():
            book["Chart"].cell(number, names.index(name) + 1, value)
    book.save(tmp_path / "chart.xlsx")
    again = command("blank", "chart.xlsx")
    assert (again.returncode, "Traceback" in again.stderr) == (1, False)
    result = command("report", "chart.xlsx", "--model", "vancomycin", "--output", "out.html")
    assert (result.returncode, result.stderr) == (0, "")
    assert "1 dose and 1 level" in result.stdout and "2025-03-04 19:00" in (
        tmp_path / "out.html"
    ).read_text("utf-8")
