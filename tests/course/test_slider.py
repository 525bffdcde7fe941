import json
import re
import subprocess
import sys
from base64 import b64decode
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from bs4 import BeautifulSoup
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from pkexamples import plots
from pkexamples.plots import Axis, Band, Curve, Panel, Points, Readout, VLine

TIMES = np.linspace(0, 10, 401)
PANEL = Panel(Axis("Time (h)", 0, 10), Axis("Level (mg/L)", 0, 4))


def decay(dose):
    return [Curve(TIMES, dose * np.exp(-TIMES / 2), label="Level"), Readout("Half", dose / 2, "mg")]


def make(frame=decay, **options):
    settings = {"label": "Dose", "values": [1, 2, 3], "start": 2, "panels": PANEL, "alt": "Decay"}
    return plots.slider(frame, **settings | options)


def stored(shown):
    return json.loads(BeautifulSoup(shown.html, "html.parser").script.string)


def drawn_fractions(shown, stop):
    """The corners of a frame's first shape, as fractions of its panel's width and height."""
    data = stored(shown)
    window = ElementTree.fromstring(data["shapes"][data["frames"][stop]["shapes"][0]])
    steps = np.array(re.findall(r"-?\d+", window[0].get("d")), dtype=float).reshape(-1, 2)
    x, y = steps.cumsum(axis=0).T
    return x / float(window.get("width")), 1 - y / float(window.get("height"))


def test_every_frame_has_its_read_outs():
    values = [frame["values"] for frame in stored(make(unit="mg"))["frames"]]
    assert values == [["1 mg", "0.50 mg"], ["2 mg", "1.00 mg"], ["3 mg", "1.50 mg"]]


@pytest.mark.parametrize("stop", range(3))
def test_the_drawn_curve_follows_the_data_with_few_points(stop):
    x, y = drawn_fractions(make(), stop)
    assert len(x) < 60
    expected = (stop + 1) * np.exp(-TIMES / 2) / 4
    assert np.interp(TIMES / 10, x, y) == pytest.approx(expected, abs=0.004)


def test_a_log_axis_spaces_decades_evenly():
    panel = Panel(Axis("Clearance", 1, 1000, log=True), PANEL.y)
    shown = make(lambda power: [VLine(10**power)], panels=panel)
    places = [drawn_fractions(shown, stop)[0][0] for stop in range(3)]
    assert places == pytest.approx([1 / 3, 2 / 3, 1], abs=0.001)
    assert list(panel.x.tick_labels().values()) == ["1", "10", "100", "1000"]


def test_floating_point_noise_leaves_the_page_alone():
    def noisy(noise):
        return make(lambda dose: [Curve(TIMES * noise, dose * TIMES**2 / 80 * noise)]).html

    assert noisy(1 - 1e-12) == noisy(1) == noisy(1 + 1e-12)


def test_the_still_picture_and_the_print_show_the_starting_frame():
    roles = {1: "prior", 2: "mean", 3: "median"}
    shown = make(lambda dose: [Points([5], [2], role=roles[dose])])
    still = b64decode(BeautifulSoup(shown.html, "html.parser").img["src"].split(",")[1])
    assert ElementTree.fromstring(still)[-1].get("stroke") == plots.COLORS["mean"]
    pixels = imread(BytesIO(b64decode(shown.printed["image/png"])))[..., :3]
    for role, present in [("mean", True), ("median", False)]:
        assert (abs(pixels - to_rgb(plots.COLORS[role])) < 0.01).all(axis=-1).any() == present


def test_text_stays_text():
    text = "</script><b>$\\oops$"
    shown = make(
        lambda dose: [Band([0, 1], 0, dose, label=text), Readout(text + "!", text)],
        label=text,
        alt=text + '"',
        panels=Panel(Axis(text, 0, 1), PANEL.y),
    )
    page = BeautifulSoup(shown.html, "html.parser")
    assert page.img["alt"] == text + '"'
    assert [node.text for node in page.select(".pk-readout")] == [f"{text}: 2", f"{text}!: {text}"]
    assert (
        list(ElementTree.fromstring(stored(shown)["axes"] + "</svg>").itertext()).count(text) == 2
    )


def scatter(seed):
    return [Points(*np.random.default_rng(seed).uniform(0, 4, (2, 6000)))]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"values": [2, 1]}, "increasing"),
        ({"start": 2.5}, "start"),
        ({"alt": ""}, "alt"),
        ({"panels": [PANEL] * 3}, "one or two"),
        ({"values": [2, 2.0001]}, "look the same"),
        ({"frame": lambda dose: [VLine(np.nan)]}, "finite"),
        ({"frame": lambda dose: [VLine(1, panel=1)]}, "panel 1"),
        ({"frame": lambda dose: [VLine(1, role="blue")]}, "role"),
        ({"frame": lambda dose: [Readout(str(dose), 1)]}, "same read-outs"),
        ({"frame": lambda dose: [Readout("Dose", 1)]}, "twice"),
        ({"frame": lambda dose: [Readout("Mean", np.nan)]}, "NaN"),
        ({"frame": lambda dose: [dose]}, "not int"),
        ({"frame": scatter}, "limit is 150,000"),
    ],
)
def test_bad_input_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        make(**options)


def test_a_log_axis_needs_positive_ends():
    with pytest.raises(ValueError, match="positive"):
        Axis("Level", 0, 10, log=True)


def test_matplotlib_is_imported_on_use_and_its_settings_are_left_alone():
    script = """
import sys
from pkexamples import plots
assert "matplotlib" not in sys.modules
import matplotlib
before = dict.copy(matplotlib.rcParams)
assert plots.figure()[0].png().startswith(b"\\x89PNG")
assert dict.copy(matplotlib.rcParams) == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)
