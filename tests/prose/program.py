"""Read the code behind a page, to tell whether a binding can be trusted."""

import ast
import re
from collections import defaultdict

from IPython.core.inputtransformer2 import TransformerManager

from tests.prose.reading import read_numbers

SCOPES = (ast.FunctionDef, ast.ClassDef, ast.Lambda, ast.comprehension)
CHANGES_IN_PLACE = {"append", "extend", "insert", "pop", "sort", "fill", "clear"}
TEXT = (ast.Constant, ast.JoinedStr, ast.Dict, ast.List, ast.Tuple, ast.BinOp, ast.Lambda)


class Program:
    """The names that a list of code cells sets and reads."""

    def __init__(self, cells):
        self.trees = [ast.parse(TransformerManager().transform_cell(cell)) for cell in cells]
        self.set_in = defaultdict(set)  # name: the cells that set or change it
        self.definitions = defaultdict(list)  # name: its functions and assigned expressions
        for index, tree in enumerate(self.trees):
            for node in _top_level(tree):
                if name := _changed_name(node):
                    self.set_in[name].add(index)
                if isinstance(node, ast.FunctionDef):
                    self.definitions[node.name].append(node)
                elif isinstance(node, ast.Assign):
                    for name in filter(None, map(_changed_name, ast.walk(node))):
                        self.definitions[name].append(node.value)
        # Setting `plt.rcParams[...]` does not make `plt` one of the page's own values.
        for node in self._nodes(ast.alias):
            self.set_in.pop(node.asname or node.name, None)

    def objections(self, expressions):
        """Map each expression that proves nothing to the reason."""
        trees = {e: ast.parse(e.removeprefix("*"), mode="eval").body for e in expressions}
        used = {node.id for node in self._nodes(ast.Name) if isinstance(node.ctx, ast.Load)}
        for tree in trees.values():
            if any(isinstance(n, ast.BinOp | ast.Call | ast.Compare) for n in ast.walk(tree)):
                used |= _free_names(tree)
        found = {}
        for expression, tree in trees.items():
            parts = tree.elts if isinstance(tree, ast.List | ast.Tuple) else [tree]
            if not all(_free_names(part) & self.set_in.keys() for part in parts):
                found[expression] = "it is made of literals alone; name a value that the code sets"
            for name in self._reached(tree):
                if len(self.set_in[name]) > 1:
                    found[expression] = f"`{name}` is set in more than one cell; use a new name"
                elif name not in used and self._is_typed(name):
                    found[expression] = f"`{name}` is typed in, and nothing is computed from it"
        return found

    def typed_numbers(self):
        """Numbers typed into the text of an exercise or a slider, or given as an answer."""
        for call in self._nodes(ast.Call):
            function = ast.unparse(call.func).rpartition(".")[2]
            if function not in ("exercise", "slider"):
                continue
            answers = call.args[1:2] + [k.value for k in call.keywords if k.arg == "answer"]
            if function == "exercise" and any(not _free_names(answer) for answer in answers):
                yield "the answer of an exercise is typed in; compute it"
            named = [node for name in _free_names(call) for node in self.definitions.get(name, [])]
            for node in [call, *filter(_may_hold_text, named)]:
                for text in _strings(node):
                    if typed := [number.text for number in read_numbers(text) if not number.exempt]:
                        yield f"{', '.join(typed)} is typed into {text!r}; use an f-string field"

    def _nodes(self, kind):
        return [node for tree in self.trees for node in ast.walk(tree) if isinstance(node, kind)]

    def _is_typed(self, name):
        values = self.definitions[name]
        return bool(values) and all(
            isinstance(value, ast.expr) and _free_names(value) <= {"np", "math"} for value in values
        )

    def _reached(self, tree):
        """The page's names that an expression reads, also through the functions that it calls."""
        reached, pending = set(), [tree]
        while pending:
            for name in (_free_names(pending.pop()) & self.set_in.keys()) - reached:
                reached.add(name)
                pending += [node for node in self.definitions[name] if isinstance(node, SCOPES)]
        return reached


def _top_level(node):
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, SCOPES):
            yield from _top_level(child)


def _changed_name(node):
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return node.name
    if isinstance(node, ast.Expr) and isinstance(getattr(node.value, "func", None), ast.Attribute):
        # A dict's `update` stands alone; a posterior's returns a new one, which is then used.
        node = node.value.func if node.value.func.attr == "update" else None
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        in_place = node.func.attr in CHANGES_IN_PLACE or "inplace" in [k.arg for k in node.keywords]
        node = node.func if in_place else None
    elif not isinstance(getattr(node, "ctx", None), ast.Store):
        return None
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def _free_names(tree):
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    local = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    local |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    return {node.id for node in names} - local


def _may_hold_text(node):
    is_panel = isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Panel")
    return is_panel or isinstance(node, (*TEXT, ast.FunctionDef))


def _strings(node):
    """The literal text under a node, with x for each computed field or format."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(
            ("x" if _free_names(part.value) else ast.unparse(part.value))
            if isinstance(part, ast.FormattedValue)
            else part.value
            for part in node.values
        )
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield re.sub(r"\{\w*:[^{}]*\}|^%?[+,]*\.\d[efg%]$|^#[0-9a-fA-F]{6}$", "x", node.value)
    elif not isinstance(node, ast.Subscript):
        for child in ast.iter_child_nodes(node):
            yield from _strings(child)
