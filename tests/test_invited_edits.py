"""Where a notebook invites the reader to change an input, the rest of it runs and follows."""

import json
from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(__file__).parents[1] / "book" / "real-patients"
OWN_MODEL = """pk.PopulationModel(
    structure=pk.one_compartment, typical={"CL": 4, "V": 40}, variances={"CL": 1e-6},
    error=pk.LognormalError(0.2),
)"""


@pytest.fixture
def run(monkeypatch):
    """Run a notebook's code with some text replaced, and return its variables."""
    monkeypatch.chdir(FOLDER)

    def edited(start, edits):
        (path,) = FOLDER.glob(f"{start}*.ipynb")
        cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
        code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
        for old, new in edits.items():
            assert code.count(old) == 1
            code = code.replace(old, new)
        exec(code, variables := {})
        return variables

    return edited


def test_another_subject(run):
    found = run("15", {'.csv"), "6"': '.csv"), "9"'})
    assert found["subject"] is found["subjects"]["9"]


def test_other_costs(run):
    found = run("17", {"cost_above = 1, 3": "cost_above = 20, 0.5"})
    table = found["comparison"]
    np.testing.assert_allclose(found["risks"], 20 * table["P(below)"] + 0.5 * table["P(above)"])


@pytest.mark.parametrize(
    ("rows", "model", "said"),
    [
        ("ID,TIME,AMT,DUR,II,ADDL,WT,CRCL|2,0,750,1,8,5,60,120", None, "750 mg over 1 h every 8 h"),
        ("TIME,AMT,DUR,DV,WT,CRCL|0,2500,2.5,,90,50|20,,,15,,", None, "The best regimen"),
        ("TIME,AMT,DUR,DV,WT,CRCL|0,2000,24,,80,70|24,2000,24,,,|30,,,18,,", None, "continuous"),
        ("TIME,AMT,DUR,II,SS,DV,WT,CRCL|0,,,,,7,78,85|.5,1000,2,12,1,,,", None, "every 12 h"),
        ("TIME,AMT,II,ADDL,DV|0,200,8,8,|71,,,,9", "pk.published.theophylline()", "200 mg every 8"),
        ("TIME,AMT,II,ADDL|0,300,8,19", OWN_MODEL, "will be about 6.1 mg/L"),  # 7.5 / (e^0.8 - 1)
    ],
)
def test_the_workbench_on_other_patients(run, tmp_path, rows, model, said):
    chart = tmp_path / "mine.csv"
    chart.write_text(rows.replace("|", "\n"))
    edits = {'"../data/template.csv"': repr(str(chart))}
    if model:
        edits["pk.published.vancomycin()"] = model
    assert said in " ".join(run("workbench", edits)["report"].summary)
