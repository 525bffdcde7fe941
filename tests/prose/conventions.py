"""What a page must look like, so that it renders everywhere and nothing escapes a check."""

import copy
import re

from markdown_it import MarkdownIt
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin

from book.tools.refresh import tidy
from tests.prose.bindings import COMMENT, comments

MARKDOWN = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin, double_inline=True)
MYST_ONLY = re.compile(
    r"^[ >]*(?:```+|~~~+|:::+) *\{|^:::|\{[\w:-]+\}`|^\([\w:-]+\)=$|\$\$ *\([\w:-]+\)"
    r"|^% |^\+\+\+|^: |\[\^\w+\]|\\(?:label|eqref)\{",
    re.MULTILINE,
)
ESCAPE = re.compile(r"nbval|pytest.validate|raises-exception|skip-execution", re.IGNORECASE)
RAW_REPR = re.compile(r"\barray\(|\bnp\.\w+\(|\bdtype[:=]| at 0x")


def markdown_problems(text, kinds=("numbers", "check", "alt")):
    """Faults of any Markdown text: its comments, its TeX and numbers that cannot be read."""
    for comment in COMMENT.finditer(text):
        if comment["kind"] not in kinds:
            yield f"a comment must start with one of {', '.join(kinds)} and a colon: {comment[0]}"
        if re.search(r"--|[$`]", comment["body"]):
            yield f"a comment cannot hold --, $ or a backtick: {comment[0]}"
    visible = COMMENT.sub(
        "", re.sub(r"(?m)^[ >]*(?=<!--)" + r"(?s:<!--(?:(?!-->).)*-->) *$\n?", "", text)
    )
    if _rendered(text) != _rendered(visible) or re.search(r"(?m)^#+ .*<!--", text):
        yield "a comment changes the layout; end a line of text with it, or put it after the block"
    if unreadable := re.search(r"(?<![A-Za-z])[¼-¾⅐-⅞]|\d(?<!\b10)[⁻⁰¹²³⁴-⁹]", visible):
        yield f"write {unreadable[0]} in plain digits or in TeX, so that it can be checked"
    for block in MARKDOWN.parse(visible):
        for token in block.children or [block]:
            if token.type == "math_inline_double":
                yield f"put a blank line before and after the displayed formula {token.content}"
            elif token.type == "html_block" and "$" in token.content:
                yield f"maths needs a blank line between it and HTML: {token.content}"
            elif token.type.startswith("math"):
                try:
                    LatexToMathML().convert_with_local_state(token.content, displaystyle=True)
                except LatexError as error:
                    yield f"invalid TeX in {token.content.strip()}: {error}"
            elif token.type == "text" and re.search(r"\$|\\[A-Za-z]{2}", token.content):
                yield f"TeX outside a formula: {token.content}"


def notebook_problems(notebook, chapter=None):
    """Faults of a stored notebook. `chapter` is its number; the welcome page has none."""
    cells = notebook.cells
    if notebook != tidy(copy.deepcopy(notebook)):
        yield "its metadata is out of date; run make refresh"
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    if not re.search(r"^(import|from) pkexamples\b", code, re.MULTILINE):
        yield "no cell imports pkexamples"
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    if chapter and not cells[0].source.startswith(f"# {chapter}. "):
        yield f'the first cell must start with "# {chapter}. " and the title'
    if chapter and not comments(prose, "check"):
        yield "no conclusion is bound to a condition; add a check: comment"
    for label, opening in (("Figure", r"\*\*"), ("Exercise", "#+ ")):
        found = re.findall(rf"^{opening}{label} (\d+\.\d+)", prose, re.MULTILINE)
        if chapter and found != [f"{chapter}.{n}" for n in range(1, len(found) + 1)]:
            yield f"{label} numbers must run from {chapter}.1 in order, but are {found}"
    for index, cell in enumerate(cells):
        following = cells[index + 1].source if index + 1 < len(cells) else ""
        if cell.cell_type == "code":
            problems = _code_problems(cell, following)
        elif cell.cell_type == "markdown":
            problems = list(markdown_problems(cell.source))
            if myst := MYST_ONLY.search(cell.source):
                problems.append(f"JupyterLab shows MyST syntax as raw text: {myst[0]}")
        else:
            problems = ["a raw cell is not checked; use Markdown or code"]
        yield from (f"cell {index + 1}: {problem}" for problem in problems)


def _code_problems(cell, following):
    if cell.execution_count is None:
        yield "it was never executed; run make refresh"
    if escape := ESCAPE.search(" ".join([cell.source, *cell.metadata.get("tags", [])])):
        yield f"{escape[0]} would switch a check off"
    for output in cell.outputs:
        if output.output_type == "error" or output.get("name") == "stderr":
            yield "it stores an error or a warning"
        elif set(output.get("data", ())) == {"text/plain"} or RAW_REPR.search(
            output.get("text", "")
        ):
            yield "it shows a raw repr; use pk.table, print a sentence, or end with the figure"
    figures = [o.data for o in cell.outputs if any("image/" in kind for kind in o.get("data", ()))]
    if len(figures) > 1:
        yield "it draws several figures; give each its own cell"
    if figures and not re.match(r"\*\*Figure( \d+\.\d+)?\.\*\* \S", following):
        yield 'the next cell must be its caption, starting like "**Figure 3.1.** "'
    # A slider is HTML, and brings its own alt text.
    if figures and "text/html" not in figures[0] and not any(comments(following, "alt")):
        yield "its caption needs an alt: comment"


def _rendered(text):
    return "".join(COMMENT.sub("", MARKDOWN.render(text)).split())
