import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from book.tools.refresh import tidy
from tests.prose.conventions import markdown_problems, notebook_problems

PICTURE = new_output("display_data", {"image/png": "", "text/plain": "<Figure>"})
CAPTION = "**Figure 3.1.** Levels.\n<!-- alt: A falling\ncurve. -->"


def chapter(code="import pkexamples", text=CAPTION, title="# 3. Title\n<!-- check: x -->", **cell):
    cell = {"execution_count": 1, "outputs": [PICTURE]} | cell
    cells = [new_markdown_cell(title), new_code_cell(code, **cell), new_markdown_cell(text)]
    return tidy(new_notebook(cells=cells))


def test_a_sound_chapter_passes_and_carries_its_alt_text():
    notebook = chapter(metadata={"tags": ["hide-input"]})
    assert list(notebook_problems(notebook, 3)) == []
    assert notebook.cells[1].metadata.mystnb.image.alt == "A falling curve."
    assert notebook.cells[1].metadata.jupyter.source_hidden
    notebook.cells[2].source = CAPTION.replace("falling", "rising")
    assert "out of date" in next(notebook_problems(notebook, 3))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"code": "import numpy"}, "imports pkexamples"),
        ({"code": "import pkexamples\n# NBVAL_IGNORE_OUTPUT"}, "switch a check off"),
        ({"metadata": {"tags": ["nbval-skip"]}}, "switch a check off"),
        ({"metadata": {"tags": ["raises-exception"]}}, "switch a check off"),
        ({"execution_count": None}, "never executed"),
        ({"outputs": [new_output("stream", name="stderr", text="overflow")]}, "a warning"),
        ({"outputs": [new_output("execute_result", {"text/plain": "5.4"})]}, "raw repr"),
        ({"outputs": [new_output("stream", text="[np.float64(5.4)]")]}, "raw repr"),
        ({"outputs": [PICTURE, PICTURE]}, "several figures"),
        ({"text": "No caption."}, "must be its caption"),
        ({"text": "**Figure 3.1.** Levels."}, "needs an alt"),
        ({"text": CAPTION.replace("3.1", "3.2")}, "must run from 3.1"),
        ({"text": CAPTION + "\n\n```{note}\nText\n```"}, "MyST"),
        ({"text": CAPTION + "\n\nSee {ref}`there`."}, "MyST"),
        ({"title": "# 4. Title\n<!-- check: x -->"}, "must start with"),
        ({"title": "# 3. Title"}, "no conclusion"),
    ],
)
def test_a_faulty_chapter_fails(change, message):
    assert message in "\n".join(notebook_problems(chapter(**change), 3))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r"$\frac{a}{b$", "invalid TeX"),
        ("$$\n\\alpah\n$$", "invalid TeX"),
        (r"An open $\alpha", "outside a formula"),
        ("Text\n$$x$$\nmore", "blank line"),
        ("<details>\n<summary>Solution</summary>\n$x$\n</details>", "blank line"),
        ("One\n<!-- numbers: a -->\nparagraph", "changes the layout"),
        ("- one\n<!-- numbers: a -->\n- list", "changes the layout"),
        ("> one\n<!-- numbers: a -->\n>\n> quote", "changes the layout"),
        ("| a |\n|---|\n| b |\n<!-- numbers: a -->\n| c |", "changes the layout"),
        ("## Heading <!-- numbers: a -->", "changes the layout"),
        ("Text <!-- numbers: a--b -->", "cannot hold"),
        ("About ½ of it", "plain digits"),
    ],
)
def test_markdown_that_would_render_wrongly_fails(text, message):
    assert message in "\n".join(markdown_problems(text))


@pytest.mark.parametrize(
    "text",
    [
        "- one <!-- numbers: a -->\n- list\n<!-- check: a > b -->",
        "- one\n  <!-- numbers: a -->\n- list",
        "> one\n> <!-- numbers: a,\n> b -->\n>\n> quote",
        "| a |\n|---|\n| b |\n<!-- numbers: *a, *b -->\n\nText",
        "$$\n\\begin{aligned} a &= b \\\\ &= c \\end{aligned}\n$$\n<!-- numbers: a -->",
    ],
)
def test_comments_in_their_documented_places_pass(text):
    assert list(markdown_problems(text)) == []
