import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from pkexamples.display import table
from pkexamples.display.numbers import format_number, significant


def cells(html):
    rows = BeautifulSoup(html, "html.parser").select("tr")
    return [[cell.text for cell in row.select("th, td")] for row in rows]


@pytest.mark.parametrize(
    ("value", "decimals", "text"),
    [
        (5.4, 2, "5.40"),
        (0.125, 2, "0.13"),
        (np.nextafter(0.125, 0), 2, "0.13"),
        (2.675, 2, "2.68"),
        (0.12499, 2, "0.12"),
        (-1e-17, 2, "0.00"),
        (-1.5, 0, "−2"),
        (np.inf, 2, "∞"),
        (np.nan, 2, "–"),
    ],
)
def test_numbers_are_rounded_as_by_hand(value, decimals, text):
    assert format_number(value, decimals) == text


def test_labelled_values_keep_their_kind():
    shown = table({"Mean": np.float64(5.4), "Draws": np.int64(8192), "Inside": np.True_})
    assert cells(shown.html) == [
        ["Quantity", "Value"],
        ["Mean", "5.40"],
        ["Draws", "8192"],
        ["Inside", "yes"],
    ]


def test_a_rows_decimals_win_over_a_columns():
    data = {"Summary": ["Mean", "Mode"], "A": [1.0, 2.0], "B": np.array([3.0, 4.0])}
    shown = table(data, decimals={"A": 1, "Mode": 3})
    assert cells(shown.html)[1:] == [["Mean", "1.0", "3.00"], ["Mode", "2.000", "4.000"]]


def test_row_numbers_are_left_out_but_a_meaningful_index_stays():
    data = pd.DataFrame({"ID": [7, 9], "Level": [1.5, None]})
    expected = [["ID", "Level"], ["7", "1.50"], ["9", "–"]]
    assert cells(table(data).html) == expected
    assert cells(table(data.set_index("ID")).html) == expected
    assert cells(table(data.set_index("ID")["Level"]).html) == expected
    assert cells(table(pd.Series({"Mean": 1.0})).html) == [["Quantity", "Value"], ["Mean", "1.00"]]


def test_text_stays_text_on_screen_and_in_print():
    text = r"<script>a</script> | *b* $c$ \d &amp; [e](f)"
    shown = table({text: 1.0}, headers=[text, "Value"])
    expected = [[text, "Value"], [text, "1.00"]]
    assert cells(shown.html) == expected
    assert cells(MarkdownIt().enable("table").render(shown.printed["text/markdown"])) == expected


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ({}, {}, "no columns"),
        ([1, 2], {}, "not list"),
        ({"A": [1, 2], "B": [1]}, {}, "one length"),
        ({"A": [1, 2], "B": 1}, {}, "one length"),
        ({"A": [1.0]}, {"decimals": {"a": 1}}, "no column or row"),
        ({"A": [1.0]}, {"decimals": -1}, "decimals"),
        ({"A": [1.0]}, {"headers": ["A", "B"]}, "headers"),
    ],
)
def test_bad_input_is_refused(data, options, cause):
    with pytest.raises(ValueError, match=cause):
        table(data, **options)


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (523.47, 0.004, "523.47"),
        (523.47, 0.3, "523"),
        (523.47, 4, "520"),
        (523.47, 4000, "500"),
        (0.0123, 0.0004, "0.012"),
        (0.0123, 0.2, "0.01"),
        (np.inf, 1, "∞"),
    ],
)
def test_a_sampled_number_keeps_the_digits_that_its_error_allows(value, error, text):
    assert significant(value, 5, error=error) == text
