"""Sliders and exercises, worked as a reader works them."""

import json
import re

import pytest
from bs4 import BeautifulSoup

import pkexamples as pk
from tests.browser.built import answer, pages_with, parsed, stored_widgets

WITH_SLIDERS = pages_with("pk-widget pk-slider")
WITH_EXERCISES = pages_with("pk-widget pk-exercise")
SHOWN = """slider => ({
    labels: [...slider.querySelectorAll(".pk-readout > span")].map(e => e.textContent),
    values: [...slider.querySelectorAll(".pk-value")].map(e => e.textContent),
    picture: slider.querySelector(".pk-picture > svg").innerHTML,
})"""


def walk(slider):
    """Yield what the slider shows at each stop, moving it by keyboard."""
    control = slider.get_by_role("slider")
    control.press("Home")
    for _ in range(int(control.get_attribute("max")) + 1):
        yield slider.evaluate(SHOWN)
        slider.page.keyboard.press("ArrowRight")


def test_at_least_eight_chapters_have_a_slider():
    assert len([name for name in WITH_SLIDERS if re.search(r"/\d+-", name)]) >= 8


@pytest.mark.parametrize("name", WITH_SLIDERS)
def test_each_slider_is_small(name):
    assert all(len(slider.encode()) < 150_000 for slider in parsed(name).select(".pk-slider"))


@pytest.mark.parametrize("name", sorted({*WITH_SLIDERS, *WITH_EXERCISES}))
def test_sliders_and_exercises_agree_with_the_notebook(visit, name):
    page = visit(name, "folder")

    sliders = page.locator(".pk-slider").all()
    for slider, stored in zip(sliders, stored_widgets(name, "slider"), strict=True):
        labels, *rows = (re.split(r" {2,}", line) for line in stored["text/plain"].splitlines())
        stops = list(walk(slider))
        assert stops[0]["labels"] == labels
        assert [stop["values"] for stop in stops] == rows
        assert len({stop["picture"] for stop in stops}) > 1
        assert slider.locator("[role=img]").get_attribute("aria-label")

    exercises = page.locator(".pk-exercise").all()
    for exercise, stored in zip(exercises, stored_widgets(name, "exercise"), strict=True):
        data = json.loads(BeautifulSoup(stored["text/html"], "html.parser").script.string)
        for reply in data["replies"]:
            said = answer(exercise, str(reply["value"]))
            assert said == reply["message"]
            assert said.startswith("Correct") == (reply is data["replies"][0])


def test_the_log_sd_slider_agrees_with_the_package_and_draws_what_it_says(visit):
    (name,) = [name for name in WITH_SLIDERS if "/04-" in name]
    sliders = visit(name).locator(".pk-slider").filter(has_text=re.compile("Mode:.*Mean:"))
    for stop in walk(sliders.first):
        shown = dict(zip(stop["labels"], stop["values"], strict=True))
        clearance = pk.Lognormal(median=4, log_sd=float(stop["values"][0]))
        expected = {"Mode": clearance.mode(scale="natural"), "Median": 4, "Mean": clearance.mean()}
        for label, value in expected.items():
            number = shown[label].split()[0]
            half_a_digit = 0.5001 * 10 ** -len(number.partition(".")[2])
            assert float(number) == pytest.approx(value, abs=half_a_digit)

    # At the last stop, the three lines stand as far apart as their values.
    picture = BeautifulSoup(stop["picture"], "html.parser")
    mode, median, mean = (
        int(picture.select_one(f"svg > path[stroke='{pk.plots.COLORS[role]}']")["d"][1:].split()[0])
        for role in ("map", "median", "mean")
    )
    ratio = (expected["Mean"] - 4) / (4 - expected["Mode"])
    assert (mean - median) / (median - mode) == pytest.approx(ratio, rel=0.02)
