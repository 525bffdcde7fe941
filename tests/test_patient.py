import math

import pytest

from pkexamples.patient import CovariateChange, Dose, Level, Patient, Reset, locate


def test_a_run_of_doses():
    assert Dose(2, 100, interval=12, count=3).times() == [2, 14, 26]
    assert Dose(2, 100).times() == [2]


def test_events_are_kept_in_time_order():
    patient = Patient([Dose(12, 1), Dose(0, 2)], [Level(9, 3), Level(1, 4)])
    assert [dose.amount for dose in patient.doses] == [2, 1]
    assert [level.value for level in patient.levels] == [4, 3]


def test_a_level_at_a_doses_time_is_a_trough_unless_its_row_is_later():
    assert Level(0.1 + 0.2, 5).moment < Dose(0.3, 100).moment
    assert Level(12, 5).moment < Dose(12, 100, row=2).moment
    assert Level(12, 5, row=9).moment < Dose(12, 100).moment
    assert Level(12, 5, row=3).moment > Dose(12, 100, row=2).moment


def test_a_reset_comes_before_the_dose_on_its_row():
    assert Reset(5, row=4).moment < Dose(5, 100, row=4).moment


def test_copies_leave_the_original_alone():
    patient = Patient([Dose(12, 1)], [Level(13, 3)], {"WT": 70})
    assert patient.with_doses([Dose(0, 2)]).doses == (Dose(0, 2), Dose(12, 1))
    assert patient.with_levels([]) == Patient([Dose(12, 1)], [], {"WT": 70})
    assert patient == Patient([Dose(12, 1)], [Level(13, 3)], {"WT": 70})


@pytest.mark.parametrize(("stop", "given"), [(0, []), (24, [0, 12]), (24.1, [0, 12, 24])])
def test_stopping_cuts_a_run_short(stop, given):
    patient = Patient([Dose(0, 100, interval=12, count=5), Dose(30, 50)]).stopped_at(stop)
    assert [time for dose in patient.doses for time in dose.times()] == given


def test_locate():
    assert locate(Level(2, 1), "DV") == "the level at 2 h"
    assert locate(Dose(2, 1, row=7), "CMT") == "row 7, column CMT: the dose at 2 h"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Dose(0, -1), "amount must not be negative"),
        (lambda: Dose(math.nan, 1), "time must be finite"),
        (lambda: Dose(0, 1, duration=-1), "duration"),
        (lambda: Dose(0, 1, count=2), "interval is needed"),
        (lambda: Dose(0, 1, steady_state=True), "interval is needed"),
        (lambda: Dose(0, 1, interval=0, count=2), "interval must be positive"),
        (lambda: Dose(0, 1, interval=1, count=1.5), "whole number"),
        (lambda: Dose(0, 1, interval=1, count=10**12), "100,000"),
        (lambda: Dose(0, 1, compartment="gut"), "compartment"),
        (lambda: Level(0, "BLQ"), "value must be a number"),
        (lambda: Level(0, 0, below_limit=True), "value must be positive"),
        (lambda: Reset(math.inf), "time must be finite"),
        (lambda: CovariateChange(None, {}), "time must be a number"),
        (lambda: Patient(doses=[Level(0, 1)]), "doses must hold Dose"),
        (lambda: Patient([Dose(0, 1, interval=1, count=60_000)] * 2), "100,000 at most"),
        (lambda: Patient(levels=[Level(0, 1)] * 100_001), "100,000 at most"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_an_interval_with_no_count_is_not_taken_for_one_dose():
    with pytest.raises(ValueError, match="count is missing"):
        Patient([Dose(0, 500, interval=12)])


def test_a_flag_given_as_text_is_refused():
    with pytest.raises(ValueError, match="steady_state"):
        Dose(0, 500, interval=12, steady_state="no")
    with pytest.raises(ValueError, match="below_limit"):
        Level(0, 5, below_limit="no")
