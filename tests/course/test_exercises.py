import json

import numpy as np
import pytest
from bs4 import BeautifulSoup

from pkexamples import exercise


def replies(shown):
    return json.loads(BeautifulSoup(shown.html, "html.parser").script.string)["replies"]


@pytest.mark.parametrize(
    ("answer", "tolerance", "message"),
    [
        (4.3598, None, "Correct: 4.36 mg/L."),
        (0.010049, None, "Correct: 0.0100 mg/L."),
        (-1004.9, None, "Correct: −1005 mg/L."),
        (0.0, None, "Correct: 0 mg/L."),
        (92.29, 1, "Correct: 92 mg/L."),
        (92.29, 0.3, "Correct: 92.3 mg/L."),
    ],
)
def test_the_answer_is_shown_as_precisely_as_it_is_judged(answer, tolerance, message):
    (right,) = replies(exercise("Level", answer, unit="mg/L", tolerance=tolerance))
    assert right["message"] == message


@pytest.mark.parametrize(("mistake", "keyboard"), [(2, "decimal"), (-2, "text")])
def test_a_phone_gets_a_number_pad_unless_a_minus_may_be_needed(mistake, keyboard):
    page = BeautifulSoup(exercise("Level", 1, mistakes={"No.": mistake}).html, "html.parser")
    assert page.input["inputmode"] == keyboard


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
        ({"mistakes": {"Close": 4.007}}, "'Close'.*can't be told from 'the answer'"),
        ({"mistakes": {"One": 5, "Two": 5.5}, "tolerance": 0.3}, "'Two'.*can't be told from 'One'"),
        ({"mistakes": {"Lost": np.nan}}, "Lost must be a finite"),
        ({"answer": np.inf}, "answer must be a finite"),
        ({"tolerance": 0}, "tolerance"),
        ({"prompt": " "}, "prompt"),
    ],
)
def test_bad_input_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        exercise(**{"prompt": "Level", "answer": 4.0, **options})
