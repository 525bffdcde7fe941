"""Pair each number in a Markdown text with the value that its comment names."""

import ast
import re
from dataclasses import dataclass, field

from tests.prose.reading import read_numbers

COMMENT = re.compile(r"<!--\s*(?:(?P<kind>\w+):)?(?P<body>.*?)-->", re.DOTALL)
CONSTANT = "constant"


@dataclass
class Passage:
    """The text since the previous `numbers:` comment, and the expressions that follow it."""

    text: str
    expressions: list

    def sentence(self, number):
        before = re.split(r"(?<=[.?!])\s|\n\n|\n(?=\|)", self.text[: number.start])[-1]
        after = re.split(r"(?<=[.?!])\s|\n\n|(?<=\|)\n", self.text[number.start :])[0]
        return " ".join((before + after).split())


@dataclass
class Report:
    problems: list = field(default_factory=list)
    checked: int = 0
    exempt: int = 0
    conditions: int = 0
    mutations: int = 0


def comments(text, kind):
    """The bodies of the comments of one kind."""
    return [_body(match) for match in COMMENT.finditer(text) if match["kind"] == kind]


def conditions(text):
    return [part for body in comments(text, "check") for part in _expressions(body)]


def passages(text):
    """Cut the text at each `numbers:` comment. Alt text counts as text, where it stands."""
    found, pending, position = [], "", 0
    for comment in COMMENT.finditer(text):
        pending += text[position : comment.start()]
        position = comment.end()
        if comment["kind"] == "alt":
            pending += f"\n\n{_body(comment)}\n\n"
        elif comment["kind"] == "numbers":
            found.append(Passage(pending, _expressions(_body(comment))))
            pending = ""
    return [*found, Passage(pending + text[position:], [])]


def compare(passage, values):
    """What is wrong with a passage, given the result of evaluating each expression."""
    slots = []
    for expression in passage.expressions:
        result = [None] if expression == CONSTANT else values[expression]
        if isinstance(result, str):
            return [f"`{expression}` cannot be evaluated: {result}"]
        slots += [(expression, value) for value in result]
    numbers = [number for number in read_numbers(passage.text) if not number.exempt]
    problems = []
    for number, (expression, value) in zip(numbers, slots, strict=False):
        if expression == CONSTANT:
            fault = None if number.may_be_constant else "which cannot be marked `constant`"
        elif isinstance(value, bool):
            fault = f"but `{expression}` is a condition, not a number"
        elif _holds_literal(expression, number):
            fault = f"and `{expression}` holds that very literal"
        else:
            fault = None if number.matches(value) else f"but `{expression}` is {value:.12g}"
        if fault:
            problems.append(f'wrote {number.text}, {fault}, in "{passage.sentence(number)}"')
    if len(numbers) != len(slots):
        problems = problems[:1]  # the rest only echo the slip
        for number in numbers[len(slots) :]:
            problems.append(f'{number.text} is unbound, in "{passage.sentence(number)}"')
        if stale := [expression for expression, _ in slots[len(numbers) :]]:
            problems.append(f"stale binding, with no number left for it: {', '.join(stale)}")
        written = "  ".join(number.text for number in numbers)
        problems[-1] += f"\n    ({len(slots)} values for these {len(numbers)} numbers: {written})"
    return problems


def mutants(passage):
    """The passage with one digit of one bound number moved up or down, for every such digit."""
    for number in read_numbers(passage.text):
        for index in range(number.start, number.end):
            if not number.exempt and passage.text[index].isdecimal():
                for step in (1, -1):
                    digit = str((int(passage.text[index]) + step) % 10)
                    text = passage.text[:index] + digit + passage.text[index + 1 :]
                    yield number, Passage(text, passage.expressions)


def check(texts, program, evaluate):
    """Check Markdown texts, keyed by where they stand, against the program that has just run."""
    report, parsed = Report(), {}
    for place, text in texts.items():
        try:
            parsed[place] = passages(text), conditions(text)
        except SyntaxError as error:
            report.problems.append(f"{place}: a comment is not Python: {error.text}")
    expressions = {e for parts, _ in parsed.values() for part in parts for e in part.expressions}
    expressions |= {condition for _, claims in parsed.values() for condition in claims}
    expressions -= {CONSTANT}
    values = evaluate(sorted(expressions)) | program.objections(expressions)
    for place, (parts, claims) in parsed.items():
        problems = []
        for passage in parts:
            problems += compare(passage, values) or _tally(passage, values, report)
        for claim in claims:
            report.conditions += 1
            if values[claim] != [True] or values[claim][0] is not True:
                problems.append(f"the condition `{claim}` should be True, but gave {values[claim]}")
        report.problems += [f"{place}: {problem}" for problem in problems]
    return report


def _tally(passage, values, report):
    """Count the numbers of a correct passage, and return the mutations that go unnoticed."""
    numbers = read_numbers(passage.text)
    slots = [e for e in passage.expressions for _ in ([None] if e == CONSTANT else values[e])]
    claims = (number for number in numbers if not number.exempt)
    bound = {number for number, slot in zip(claims, slots, strict=True) if slot != CONSTANT}
    report.checked += len(bound)
    report.exempt += len(numbers) - len(bound)
    missed = []
    for number, mutant in mutants(passage):
        if number in bound:
            report.mutations += 1
            if not compare(mutant, values):
                missed.append(f'a changed digit goes unnoticed in "{mutant.sentence(number)}"')
    return missed


def _body(comment):
    """A comment's text, without the marks of a blockquote around it."""
    return re.sub(r"\n *>+ ?", "\n", comment["body"]).strip()


def _expressions(body):
    """Split at top-level commas."""
    parts = ast.parse(f"[{body}\n]", mode="eval").body.elts
    return [ast.unparse(part) for part in parts]


def _holds_literal(expression, number):
    """Whether a decimal is excused by something like `5.4 + 0 * x`."""
    typed = re.findall(r"(?<![\w.])\d+\.\d+", expression)
    shown = abs(float(number.shown))
    return not shown.is_integer() and shown in map(float, typed)
