"""Every way of spelling one history gives one posterior."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pkexamples as pk

EMPTY = dict.fromkeys(["AMT", "DUR", "II", "ADDL", "SS", "DV", "WT", "CRCL"], np.nan)
EARLIER = 150  # doses that stand for a steady state


def typical(covariates):
    return {"CL": 0.06 * covariates["CRCL"], "V": 0.6 * covariates["WT"], "Q": 6, "V2": 20}


def history(rng):
    """Return a random model, and a chart's rows with ADDL and hours, none of whose times tie."""
    model = pk.PopulationModel(
        structure=pk.two_compartment,
        typical=typical,
        variances={"CL": 0.09, "V": 0.04},
        error=pk.NormalError(additive_sd=2, proportional_sd=0.3),
        covariate_rule=rng.choice(["linear", "forward", "backward"]),
    )
    interval, more = int(rng.choice([8, 12, 24])), int(rng.integers(1, 6))
    change = interval * (more + 1) + 0.25
    steady = rng.random() < 0.5
    shared = {"DUR": rng.choice([np.nan, 1, 2]), "II": interval}
    rows = [
        {"TIME": 0, "AMT": 500, "ADDL": more, "SS": int(steady), "WT": 70, "CRCL": 80} | shared,
        {"TIME": change, "AMT": 750, "ADDL": rng.integers(4)} | shared,
        *([{"TIME": -0.5, "DV": 8}] if steady else []),
    ]
    times = rng.choice(np.arange(3, change + interval, dtype=int), 5, replace=False) + 0.5
    rows += [{"TIME": time, "DV": rng.choice([9, 12, "<8"])} for time in times[:3]]
    rows += [{"TIME": times[3], "CRCL": rng.uniform(40, 110)}, {"TIME": times[4], "WT": 72}]
    return model, sorted((EMPTY | row for row in rows), key=lambda row: row["TIME"])


def written_out(rows, rng):
    for row in rows:
        yield row | {"ADDL": np.nan}
        for repeat in range(1, int(np.nan_to_num(row["ADDL"])) + 1):
            yield EMPTY | {
                "TIME": row["TIME"] + repeat * row["II"],
                "AMT": row["AMT"],
                "DUR": row["DUR"],
            }


def long_run(rows, rng):
    for row in rows:
        if row["SS"] == 1:
            yield row | {"TIME": -EARLIER * row["II"], "ADDL": EARLIER + row["ADDL"], "SS": 0}
            row = EMPTY | {"TIME": 0, "WT": row["WT"], "CRCL": row["CRCL"]}
        yield row


def with_idle_rows(rows, rng):
    return [*rows, *(EMPTY | {"TIME": time} for time in rng.uniform(-30, 200, 4))]


def shuffled(rows, rng):
    return [rows[index] for index in rng.permutation(len(rows))]


def on_the_clock(rows, rng):
    zero = pd.Timestamp("2025-02-26 08:00")
    form = rng.choice(["%d/%m/%Y %H:%M", "%Y-%m-%d %H:%M", "%m/%d/%Y %I:%M %p"])
    return [row | {"TIME": f"{zero + pd.Timedelta(hours=row['TIME']):{form}}"} for row in rows]


def read(frame):
    return pk.read_patients(io.StringIO(frame.to_csv(index=False)))["1"]


def results(model, patient):
    # A grid has no sampling error that could differ between spellings.
    posterior, last = pk.grid_posterior(model, patient, points=32), patient.levels[-1].time
    forecasts = posterior.concentration(last + 30), posterior.auc(last, last + 24)
    return [
        posterior.parameter("V").mean(),
        posterior.parameter("CL").mean(),
        posterior.parameter("CL").std(),
        *(x.mean() for x in forecasts),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_spellings_agree(seed):
    rng = np.random.default_rng(seed)
    model, rows = history(rng)
    patient = read(pd.DataFrame(rows))
    expected = results(model, patient)
    for spelling in (written_out, long_run, with_idle_rows, shuffled, on_the_clock):
        other = read(pd.DataFrame(list(spelling(rows, rng))))
        assert results(model, other) == pytest.approx(expected, rel=1e-4), spelling.__name__
        for frame in (other.to_frame(), patient.to_frame()) if spelling is on_the_clock else ():
            for again in (read(frame), pk.read_patients(frame)["1"]):
                assert results(model, again) == pytest.approx(expected, rel=1e-4)
    assert read(other.to_frame()).clock == other.clock


@pytest.mark.parametrize("rule", [None, "linear", "forward", "backward"])
def test_a_chart_made_in_python_survives_the_round_trip(rule):
    doses = [
        pk.Dose(0, 100, duration=2, keeps_rate=True, interval=8, count=5, steady_state=True),
        pk.Dose(3, 50, compartment="central"),
        pk.Dose(30, 80, modelled_duration=True, interval=6, count=2),
        pk.Dose(33, 0),
    ]
    changes = [pk.CovariateChange(8, {"CRCL": 40}), pk.CovariateChange(31, {"wt": 60, "CRCL": 90})]
    levels = [pk.Level(-1, 3), pk.Level(8, 3), pk.Level(36, 0.5, below_limit=True)]
    patient = pk.Patient(doses, levels, {"WT": 70, "CRCL": 80}, changes, [pk.Reset(24)])
    model = replace(
        history(np.random.default_rng(0))[0],
        typical=lambda c: typical(c) | {"ka": 1, "F": 0.5, "D": 3},
        covariate_rule=rule,
    )
    assert results(model, read(patient.to_frame())) == pytest.approx(results(model, patient), 1e-6)


def test_the_table_shows_what_was_understood():
    text = (
        "TIME,AMT,RATE,II,ADDL,DV,NOTE\n14/03/2025 08:00,100,50,12,1,,<b>\n14/03/2025 21:30,,,,,<2,"
    )
    patient = pk.read_patients(io.StringIO(text))["1"]
    frame = patient.to_frame()
    assert frame["DUR"].tolist()[:2] == [2, 2]
    assert frame.loc[2, ["TIME", "DV", "(Hours since dose)"]].tolist() == [13.5, "<2", 1.5]
    assert frame["(Clock)"][1] == pd.Timestamp("2025-03-14 20:00")
    html = patient._repr_mimebundle_()["text/html"]
    assert "2025-03-14 20:00" in html and "&lt;b&gt;" in html and "<b>" not in html
    with pytest.raises(ValueError, match=r"\(Clock\) disagrees with TIME"):
        pk.read_patients(frame.assign(TIME=[0, 12, 15]))
