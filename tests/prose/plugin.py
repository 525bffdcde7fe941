"""Make pytest check each notebook's text after its cells, and each published Markdown file."""

import contextlib
import re
from collections import Counter

import pytest
from nbval.plugin import IPyNbFile

from tests.prose.conventions import notebook_problems
from tests.prose.pages import check_markdown, check_notebook

COUNTS = ("checked", "exempt", "conditions", "mutations")


class PageTest(pytest.Item):
    def fail_on(self, problems):
        if lines := [f"{self.path.name}, {problem}" for problem in problems]:
            pytest.fail("\n".join(lines), pytrace=False)

    def record(self, report):
        self.user_properties += [(name, getattr(report, name)) for name in COUNTS]
        self.fail_on(report.problems)

    def reportinfo(self):
        return self.path, None, f"{self.path.name}: {self.name}"


class NotebookNumbers(PageTest):
    def runtest(self):
        self.record(check_notebook(self.parent.nb, self.parent.kernel.kc))


class NotebookConventions(PageTest):
    def runtest(self):
        chapter = re.match(r"\d+", self.path.name)
        self.fail_on(notebook_problems(self.parent.nb, chapter and int(chapter[0])))


class MarkdownNumbers(PageTest):
    def runtest(self):
        text = self.path.read_text(encoding="utf-8")
        with contextlib.chdir(self.path.parent):
            self.record(check_markdown(text, self.path == self.config.rootpath / "README.md"))


class MarkdownFile(pytest.File):
    def collect(self):
        yield MarkdownNumbers.from_parent(self, name="numbers")


def pytest_collect_file(file_path, parent):
    root = parent.config.rootpath
    # A README inside the book's folder credits data, and is not one of its pages.
    is_page = file_path.is_relative_to(root / "book") and file_path.name != "README.md"
    if file_path == root / "README.md" or (is_page and file_path.suffix == ".md"):
        return MarkdownFile.from_parent(parent, path=file_path)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """Add two tests after nbval's, while its kernel is still alive."""
    report = yield
    if isinstance(collector, IPyNbFile) and report.passed:
        report.result.append(NotebookNumbers.from_parent(collector, name="numbers"))
        report.result.append(NotebookConventions.from_parent(collector, name="conventions"))
    return report


def pytest_unconfigure(config):
    """End the output with the totals. They travel in the reports, so xdist keeps them."""
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    if terminal is None:
        return
    totals = Counter()
    for report in terminal.stats.get("passed", []):
        totals.update({name: count for name, count in report.user_properties if name in COUNTS})
    if totals:
        terminal.write_line(
            f"Numbers on the pages that passed: {totals['checked']} checked, "
            f"{totals['exempt']} exempt; {totals['conditions']} conditions hold; "
            f"all {totals['mutations']} changed digits were caught."
        )
