import json

import numpy as np
import pytest
from bs4 import BeautifulSoup

from pkexamples import exercise


def replies(shown):
    return json.loads(BeautifulSoup(shown.html, "html.parser").script.string)


@pytest.mark.parametrize(
    ("answer", "rounded", "message"),
    [
        (4.3598, 4.36, "Correct: 4.36 mg/L."),
        (0.010049, 0.0100, "Correct: 0.0100 mg/L."),
        (-1004.9, -1000, "Correct: −1005 mg/L."),
        (0.0, 0, "Correct: 0 mg/L."),
    ],
)
def test_three_significant_figures_are_accepted(answer, rounded, message):
    (right,) = replies(exercise("Level", answer, unit="mg/L"))
    assert right["low"] <= rounded <= right["high"]
    assert right["high"] - right["low"] == pytest.approx(0.02 * abs(answer), rel=0.01)
    assert right["message"] == message


def test_a_tolerance_is_in_the_answers_unit():
    shown = exercise("Dose", 500, tolerance=25, mistakes={"That is a day's dose.": 1000})
    assert [(reply["low"], reply["high"]) for reply in replies(shown)] == [(475, 525), (975, 1025)]


@pytest.mark.parametrize("answer", [0.5, 1.0, 4.35, 10.0, 12.5, 4.3598])
def test_floating_point_noise_leaves_the_output_alone(answer):
    outputs = {exercise("Level", answer * (1 + noise)).html for noise in (-1e-15, 0, 1e-15)}
    assert len(outputs) == 1


def test_text_stays_text():
    text = "</script><!--<b>"
    shown = exercise(text, 1, unit=text, mistakes={text: 2})
    page = BeautifulSoup(shown.html, "html.parser")
    assert page.label.text.split() == [text, text]
    assert replies(shown)[1]["message"].endswith(text)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mistakes": {"Close": 4.07}}, "'Close'.*can't be told from 'the answer'"),
        ({"mistakes": {"One": 5, "Two": 5.05}}, "'Two'.*can't be told from 'One'"),
        ({"mistakes": {"Lost": np.nan}}, "Lost must be a finite"),
        ({"answer": np.inf}, "answer must be a finite"),
        ({"tolerance": 0}, "tolerance"),
        ({"prompt": " "}, "prompt"),
    ],
)
def test_bad_input_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        exercise(**{"prompt": "Level", "answer": 4.0, **options})
