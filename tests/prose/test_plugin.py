"""Refresh and test a little book, the way an author does."""

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from book.tools.refresh import refresh

CODE = """import pkexamples
with open("runs.txt", "a") as log:
    log.write("x")
dose, volume = 100, 8
print(f"{dose / volume} mg/L")"""
TEXT = "# 1. Title\n\nIt is 12.5 mg/L.\n<!-- numbers: dose / volume -->\n<!-- check: dose > 0 -->"


def test_outputs_and_text_are_checked_in_one_execution(pytester, pytestconfig, monkeypatch):
    book = pytester.mkdir("book")
    right = book / "01-right.ipynb"
    nbformat.write(new_notebook(cells=[new_markdown_cell(TEXT), new_code_cell(CODE)]), right)
    assert refresh(right)
    stored = right.read_text()
    assert not refresh(right)
    assert right.read_text() == stored

    (book / "01-wrong.ipynb").write_text(stored.replace("12.5", "12.6"))
    (book / "glossary.md").write_text("A dose of 100 mg.")
    (book / "runs.txt").write_text("")
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    options = [*pytestconfig.getini("addopts"), "-p", "tests.prose.plugin", "-n", "2"]
    result = pytester.runpytest_subprocess(*options)

    result.assert_outcomes(passed=4, failed=3)
    output = result.stdout.str()
    assert "Cell outputs differ" in output
    assert '01-wrong.ipynb, cell 1: wrote 12.6, but `dose / volume` is 12.5, in "It is' in output
    assert "glossary.md, text: 100 is unbound" in output
    assert "1 checked, 1 exempt; 1 conditions hold; all 6 changed digits" in result.outlines[-1]
    assert (book / "runs.txt").read_text() == "xx"  # once for each notebook
