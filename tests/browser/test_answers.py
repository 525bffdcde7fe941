"""Answer boxes judge fairly whatever people type."""

import re

import nbformat
import pytest

import pkexamples as pk
from book.tools.refresh import notebooks
from tests.browser.built import answer

MEAN = pk.exercise("Mean", 5.25, unit="L/h", mistakes={"The <i>median</i>.": 5, "Plain.": 6.05})
SHARE = pk.exercise("Share", 0.39285, mistakes={"Unweighted.": 0.40117})
FRACTION = pk.exercise("Probability", 0.6)
PERCENT = pk.exercise("Chance", 10.86, unit="%", tolerance=0.3, mistakes={"No error.": 0})
RISK = pk.exercise("Risk", 12.2, unit="L²/h²", mistakes={"The median's.": 12.4})
BEST = pk.exercise("Best", 10, unit="L/h")
DOSE = pk.exercise("Dose", 1250, unit="mg")
RESIDUAL = pk.exercise("Residual", -3.4657)
ELSEWHERE = "That is not the answer. Try again, or open the solution."


@pytest.fixture(scope="module")
def page(browser):
    return browser.new_page()


@pytest.mark.parametrize(
    ("exercise", "typed", "reply"),
    [
        (MEAN, "5.25", "Correct: 5.25 L/h."),
        (MEAN, " 5,25 ", "Correct"),
        (MEAN, "5.3", "Correct"),
        (MEAN, "5.2512", "Correct"),
        (MEAN, "5.25 L/h", "Correct"),
        (MEAN, "5.25l / hr", "Correct"),
        (MEAN, "87.5 mL/min", "Give the answer in L/h, not in mL/min."),
        (MEAN, "5.25%", "Give the answer in L/h, not in %."),
        (MEAN, "5.22", "Close"),
        (MEAN, "5", "Not quite. The <i>median</i>."),
        (MEAN, "6.05", "Not quite. Plain."),
        (MEAN, "6", ELSEWHERE),
        (MEAN, "9", ELSEWHERE),
        (MEAN, "−5.25", ELSEWHERE),
        (SHARE, "0.39", "Correct"),
        (SHARE, "39%", "Correct"),
        (SHARE, "0.4", "That is too rounded"),
        (SHARE, "39.3", "Not quite. That is 100 times too large."),
        (SHARE, "0.39 mg", "Give the answer with no unit, not in mg."),
        (FRACTION, ".6", "Correct"),
        (FRACTION, "3/5", "Correct"),
        (FRACTION, "60%", "Correct"),
        (FRACTION, "6e-1", "Correct"),
        (FRACTION, "3/0", "Type one number"),
        (PERCENT, "11 %", "Correct"),
        (PERCENT, "10.6", "Correct"),
        (PERCENT, "0.109", "Not quite. That is 100 times too small. Give it as a percentage."),
        (PERCENT, "0", "Not quite. No error."),
        (RISK, "12.2 L^2/h^2", "Correct"),
        (RISK, "12", "That is too rounded"),
        (BEST, "10", "Correct"),
        (BEST, "9.91", "Close"),
        (DOSE, "1,250 mg", "Correct"),
        (DOSE, "1.25 g", "Give the answer in mg, not in g."),
        (RESIDUAL, "−3.5", "Correct: −3.47."),
        (MEAN, "", "Type one number"),
        (MEAN, "4 5", "Type one number"),
        (MEAN, "five", "Type one number"),
    ],
    ids=lambda value: value if isinstance(value, str) else value.text.partition(":")[0],
)
def test_a_box_reads_what_people_type(page, exercise, typed, reply):
    page.set_content(exercise.html)
    assert answer(page, typed).startswith(reply)


def test_a_right_answer_turns_green_when_the_script_runs_under_a_wrapper_as_in_vs_code(page):
    page.set_content("<main></main>")
    page.locator("main").evaluate(
        """(wrapper, html) => {
            wrapper.innerHTML = html;
            const script = document.createElement("script");
            script.text = wrapper.querySelector("script:not([type])").text;
            wrapper.append(script);
        }""",
        MEAN.html,
    )
    page.get_by_label("Mean").fill("5.25")
    page.get_by_role("button", name="Check").click()
    colour = page.get_by_role("status").evaluate("e => getComputedStyle(e).borderLeftColor")
    assert colour == "rgb(0, 158, 115)"


def boxes_and_solutions(path):
    """Yield each stored box, with the numbers that its solution prints."""
    waiting = []
    for cell in nbformat.read(path, as_version=4).cells:
        shown = [output.get("data", {}).get("text/html", "") for output in cell.get("outputs", [])]
        waiting += [html for html in shown if "pk-widget pk-exercise" in html]
        if solution := re.search(r"<summary>Solution.*?</details>", cell.source, re.DOTALL):
            text = re.sub(r"<!--.*?-->", "", solution[0], flags=re.DOTALL).replace("{,}", ",")
            numbers = re.findall(r"[-−]?\d+(?:,\d{3})*(?:\.\d+)?%?", text.replace(r"\%", "%"))
            yield from ((html, numbers) for html in waiting)
            waiting = []
    assert not waiting, "a box has no solution after it"


@pytest.mark.parametrize("path", notebooks(), ids=lambda path: path.stem)
def test_the_value_that_a_solution_prints_passes_its_box(page, path):
    for html, numbers in boxes_and_solutions(path):
        page.set_content(html)
        replies = (answer(page, number) for number in reversed(numbers))
        assert any(reply.startswith("Correct") for reply in replies), page.inner_text("label")
