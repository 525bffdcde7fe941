import numpy as np
import pytest

from tests.prose.pages import check_markdown
from tests.prose.program import Program
from tests.prose.reading import Number, read_numbers

SETUP = """<!-- setup:
import numpy as np
low, high = 4, 6
weights = np.array([0.3, 0.7])
mean = weights @ [low, high]
-->

"""


def report(text, **options):
    return check_markdown(SETUP + text, **options)


def problems(text, **options):
    return "\n".join(report(text, **options).problems)


def claims(text):
    return [float(number.shown) for number in read_numbers(text) if not number.exempt]


def test_correct_text_passes_and_is_counted():
    result = report(
        "Chapter 2 weighs 4 and 6 L/h by 30% and 70%.\n<!-- numbers: low, high, *weights -->\n\n"
        "So $\\sum p_i = 1$ and the mean is 5.40. <!-- numbers: constant, mean -->\n"
        "<!-- check: mean > low, mean < high -->"
    )
    assert result.problems == []
    assert (result.checked, result.exempt, result.conditions) == (5, 2, 2)
    assert result.mutations == 2 * len("4" + "6" + "30" + "70" + "540")


def test_wrong_last_digit_names_the_sentence_and_both_numbers():
    found = problems("First this. The mean is 5.41 L/h. Then that. <!-- numbers: mean -->")
    assert 'wrote 5.41, but `mean` is 5.4, in "The mean is 5.41 L/h."' in found


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("From 6 to 4. <!-- numbers: low, high -->", "wrote 6, but `low` is 4"),
        ("It is 4, or 7. <!-- numbers: low -->", "7 is unbound"),
        ("It is 4. <!-- numbers: low -->\n\nOr 4.", "4 is unbound"),
        ("It is 4. <!-- numbers: low, high -->", "stale binding"),
        ("It is 4. <!-- numbers: renamed + low -->", "NameError"),
        ("It is −4. <!-- numbers: low -->", "wrote -4"),
        ("It is 4. <!-- numbers: -low -->", "is -4"),
        ("It is 0.3%. <!-- numbers: weights[0] -->", "wrote 0.3%"),
        ("It is 0.3. <!-- numbers: weights -->", "several values"),
        ("It is 1. <!-- numbers: mean > low -->", "not a number"),
        ("It is 0. <!-- numbers: mean * np.nan -->", "is nan"),
        ("It is 5.40. <!-- numbers: 5.40 -->", "literals alone"),
        ("It is 5.40. <!-- numbers: 0.3 * 4 + 0.7 * 6 -->", "literals alone"),
        ("It is 1.65. <!-- numbers: np.exp(0.5) -->", "literals alone"),
        ("It is 7 or 4. <!-- numbers: *[7, low] -->", "literals alone"),
        ("It is 5.40. <!-- numbers: 5.4 + 0 * mean -->", "that very literal"),
        ("<!-- setup: claim = 5.4 -->\nIt is 5.40. <!-- numbers: claim -->", "typed in"),
        ("It is 2. <!-- numbers: constant -->", "cannot be marked"),
        ("So $0.5 x$. <!-- numbers: constant -->", "cannot be marked"),
        ("So $V = 4$. <!-- numbers: constant -->", "cannot be marked"),
        ("It is lower. <!-- check: mean < low -->", "should be True"),
        ("It is lower. <!-- check: mean / mean -->", "should be True"),
        ("It is lower. <!-- check: 1 < 2 -->", "literals alone"),
        ("It is 4. <!-- numbers: low high -->", "not Python"),
        ("It is so. <!-- chek: mean > low -->", "must start with"),
        ("<!-- unchecked: timings -->\n\nIt takes 20 ms.", "must start with"),
    ],
)
def test_faulty_text_fails(text, message):
    assert message in problems(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-0.5, −0.5, (–2), **-3**, +4 and 5 - 3", [-0.5, -0.5, -2, -3, 4, 5, 3]),
        (r"$-3$, $e^{-0.5 t}$, $a -3$, $a \approx - 3$, $\mu-3$", [-3, -0.5, 3, -3, 3]),
        (r"$x$-3 and $$-0.5 x$$", [3, -0.5]),
        (r"25%, 25 %, $25\,\%$, 25 percent, the 95th percentile", [0.25] * 4 + [95]),
        ("4–6, 4-6, 4 to 6, 5–95% and a 12-hour gap", [4, 6, 4, 6, 4, 6, 0.05, 0.95, 12]),
        (r"8,192, $8{,}192$, 1,234,567.8, $[400,600]$", [8192, 8192, 1234567.8, 400, 600]),
        (r"1.2e-5, $1.2 \times 10^{-5}$, 1.2 × 10⁻⁵, $10^3$", [1.2e-5] * 3 + [1000]),
        (r"$3\times4$, $\approx5$, $q_{0.95}$, $e^2 + 3$, .5", [3, 4, 5, 0.95, 2, 3, 0.5]),
        (r"$t = 2$, $C(2)$, $x = 0$, $2 \times 1$, $V = 1\,\mathrm{L}$", [2, 2, 0, 2, 1, 1]),
        (r"$0.5^2/2$", [0.5, 2]),
        ("`dose=100`, `5.4` and\n```\nx = 7\n```", [100, 5.4, 7]),
        ("Give 2000 mg q12h. Figure 3.1 and 5.4 mg, the figure 6.1", [2000, 12, 5.4, 6.1]),
        ("# 3. After 6 h\n\n> 4 mg\n\n| 5 |\n\n<summary>7 h</summary>", [6, 4, 5, 7]),
        ("The dose is\n12. Then ![a peak at 4](fig-2.png)", [12, 4]),
        ("- Lee A (2020). A 24-h study. *J* 7(1):8–9. It has 59 patients.", [59]),
    ],
)
def test_numbers_are_read_as_a_person_reads_them(text, expected):
    assert claims(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "AUC24, V2, CYP3A4, h⁻¹ and `np.log10(x[0])`",
        "Chapter 3, Chapters 7 to 13, Figures 3.1 and 3.2, Exercise 3.2",
        "1. first\n2. second",
        "[9. Averages](../part/09-average.ipynb), https://doi.org/10.1000/182",
        "Sheiner et al. (1979) and others (Rybak 2020; Lee, 2021), on Python 3.11",
        r"$C_0$, $t_{1/2}$, $\sum_{i=1}^n$, $\mathrm{AUC}_{0-24}$, h$^{-1}$",
        r"$e^{\mu + \sigma^2/2}$, $\frac{1}{\sqrt{2\pi}}$, $1 - p$, $x > 0$, $\ln(2)/k$",
    ],
)
def test_documented_exemptions(text):
    assert read_numbers(text)
    assert claims(text) == []


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        (0.125, "0.13", "0.12"),
        (-0.125, "-0.13", "-0.12"),
        (2.675, "2.68", "2.67"),  # stored just below the tie
        (np.nextafter(2.5, 0), "3", "2"),
        (0.12499, "0.12", "0.13"),
        (0.125, "13%", "12%"),
        (6.0894, "6.089", "6.090"),
        (8192, "8,192", "8,190"),
        (1.25e-5, "1.3e-5", "1.3e-4"),
    ],
)
def test_exactly_one_rounding_is_accepted(value, right, wrong):
    assert read_numbers(right)[0].matches(value)
    assert not read_numbers(wrong)[0].matches(value)


def test_mutation_run_exposes_a_lax_comparison(monkeypatch):
    monkeypatch.setattr(Number, "matches", lambda self, x: abs(float(self.shown) - x) < 0.05)
    assert "goes unnoticed" in problems("It is 5.40. <!-- numbers: mean -->")


def test_readme_runs_its_example_and_checks_quoted_results():
    assert problems("```python\nprint(low * 25)  # 100\n```\n<!-- numbers: low * 25 -->") == ""
    assert "101 is unbound" in problems("```python\nprint(low * 25)  # 101\n```")
    with pytest.raises(ZeroDivisionError):
        report("```python\nlow / 0\n```")


def test_readme_leaves_out_one_section_only():
    text = "## Speed\n<!-- unchecked: timings -->\n\n20 ms\n\n## Next\n\n30 mg"
    found = problems(text, may_leave_out=True)
    assert "30 is unbound" in found
    assert "20" not in found


@pytest.mark.parametrize("change", ["v = 12", "v *= 2", "v[0] = 1", "v.sort()", "for v in w: pass"])
@pytest.mark.parametrize("binding", ["v", "level()"])
def test_a_name_set_in_two_cells_cannot_be_bound(change, binding):
    first = "v = load()\ndef level(): return 100 / v"
    assert Program([first, "[v for v in w]\ndef f(v): v = 1"]).objections([binding]) == {}
    assert "more than one cell" in Program([first, change]).objections([binding])[binding]


@pytest.mark.parametrize(
    ("code", "is_typed"),
    [
        ('pk.exercise("Give 100 mg", x)', True),
        ('pk.exercise(f"Give {dose} mg for 6 h", x)', True),
        ('pk.exercise(f"Give {100} mg", x)', True),
        ('prompt = "Give 100 mg"\npk.exercise(prompt, x)', True),
        ('pk.exercise("Mean?", x, mistakes={"That is at 4 L/h": y})', True),
        ('pk.exercise("Mean?", 5.4)', True),
        ('top = Panel(Axis("Level at 6 h"), y)\nslider(draw, panels=top)', True),
        ('pk.plots.slider(draw, values, alt="A peak at 4.7")', True),
        ('pk.exercise(f"Exercise 3.1: AUC24 after {dose:.1f} mg?", patients["17"].auc)', False),
        ('pk.plots.slider(draw, [1, 2], alt=f"A peak at {peak:.2f}", format=".2f")', False),
    ],
)
def test_numbers_cannot_hide_in_an_exercise_or_a_slider(code, is_typed):
    assert bool(list(Program([code]).typed_numbers())) == is_typed
