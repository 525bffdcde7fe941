"""Check the numbers of a whole notebook, or of a Markdown file."""

import ast
import inspect
import json
import re
import textwrap

from tests.prose import evaluate as evaluation
from tests.prose.bindings import COMMENT, check
from tests.prose.conventions import markdown_problems
from tests.prose.program import Program
from tests.prose.reading import read_numbers

CODE = re.compile(r"^```python\n(?P<shown>.*?)^```|<!--\s*setup:(?P<hidden>.*?)-->", re.S | re.M)
UNCHECKED = re.compile(r"<!--\s*unchecked: \w.*?(?=^#+ |\Z)", re.S | re.M)


def check_notebook(notebook, client):
    """Check a notebook against the kernel that has just run it."""

    def evaluate(expressions):
        function = f"__import__('runpy').run_path({inspect.getfile(evaluation)!r})['evaluate']"
        call = f"__import__('json').dumps({function}({expressions!r}, dict(globals())))"
        reply = client.execute_interactive(
            "", user_expressions={"values": call}, output_hook=lambda message: None, timeout=300
        )
        result = reply["content"]["user_expressions"]["values"]
        return json.loads(ast.literal_eval(result["data"]["text/plain"]))

    program = Program([cell.source for cell in notebook.cells if cell.cell_type == "code"])
    texts = {
        f"cell {number}": cell.source
        for number, cell in enumerate(notebook.cells, start=1)
        if cell.cell_type == "markdown"
    }
    report = check(texts, program, evaluate)
    report.problems += program.typed_numbers()
    return report


def check_markdown(text, may_leave_out=False):
    """Run a Markdown file's Python blocks and `setup:` comments, then check its numbers."""
    kinds = ("numbers", "check", "setup", *["unchecked"] * may_leave_out)
    problems = list(markdown_problems(text, kinds))
    blocks = [textwrap.dedent(m["shown"] or m["hidden"] or "") for m in CODE.finditer(text)]
    namespace = {}
    for block in blocks:
        exec(block, namespace)
    # Code that ran needs no binding, but a result quoted in one of its comments does.
    text = CODE.sub(lambda m: "\n".join(re.findall(r"(?m)(?:^| )# (.*)", m["shown"] or "")), text)
    left_out = "".join(UNCHECKED.findall(text))
    report = check(
        {"text": UNCHECKED.sub("", text)},
        Program(blocks),
        lambda expressions: evaluation.evaluate(expressions, namespace),
    )
    report.exempt += len(read_numbers(COMMENT.sub("", left_out)))
    report.problems += problems
    return report
