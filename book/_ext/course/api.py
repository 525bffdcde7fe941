"""Fit autosummary to the package. It writes a page for each name in book/back-matter/api.md."""

import inspect
import shutil
import sys
from pathlib import Path

from docutils import nodes
from sphinx.pycode import ModuleAnalyzer
from sphinx.util.nodes import make_refnode

import pkexamples

STUBS = "book/back-matter/api/"
# The fields of classes that only the package constructs.
INTERNAL = {"sets", "forecaster"}
# Listed here, and not found by intersphinx, so that the build needs no network.
OTHER_TYPES = {
    "DataFrame": "https://pandas.pydata.org/docs/reference/api/pandas.DataFrame.html",
    "Series": "https://pandas.pydata.org/docs/reference/api/pandas.Series.html",
    "ndarray": "https://numpy.org/doc/stable/reference/generated/numpy.ndarray.html",
    "array_like": "https://numpy.org/doc/stable/glossary.html#term-array_like",
    "Axes": "https://matplotlib.org/stable/api/_as_gen/matplotlib.axes.Axes.html",
    "Figure": "https://matplotlib.org/stable/api/_as_gen/matplotlib.figure.Figure.html",
}
for _name in ["bool", "float", "int"]:
    OTHER_TYPES[_name] = f"https://docs.python.org/3/library/functions.html#{_name}"
for _name in ["dict", "list", "str", "tuple"]:
    OTHER_TYPES[_name] = f"https://docs.python.org/3/library/stdtypes.html#{_name}"


def prepare_stubs(app, config):
    """Clear old pages, and keep `Average` from `average` where file names ignore case."""
    shutil.rmtree(Path(app.srcdir, STUBS), ignore_errors=True)
    # Build these pages and those of the contents, and nothing else that lies in the checkout.
    listed = [f"{name}.*" for name in config.external_site_map]
    config.include_patterns = [*listed, f"{STUBS}*"]
    config.autosummary_filename_map = {
        f"pkexamples.{name}": f"pkexamples.{name}-class"
        for name in pkexamples.__all__
        if name != name.lower() and name.lower() in pkexamples.__all__
    }


def keep_summary_whole(app, what, name, value, options, lines):
    """Napoleon would take whatever precedes a colon in a property's first line for its type."""
    if what in ("property", "attribute") and lines:
        lines[:0] = ["..", ""]


def describe_constant(app, what, name, value, options, lines):
    """Autodoc looks for a constant's `#:` comment where it is exported, not where it is set."""
    if what == "data":
        key = "", name.rpartition(".")[2]
        modules = [module for module in list(sys.modules) if module.startswith("pkexamples.")]
        comments = (ModuleAnalyzer.for_module(m).find_attr_docs().get(key) for m in modules)
        lines[:] = next(filter(None, comments), lines)


def hide_internal_signature(app, what, name, value, options, signature, returns):
    """Show no arguments for a class that is a result, which the reader never constructs."""
    if what != "class" or not signature:
        return None
    text = inspect.getdoc(value) or ""
    is_result = "Attributes\n---" in text and "Parameters\n---" not in text
    if is_result or INTERNAL & set(inspect.signature(value).parameters):
        return "", None
    return signature.replace("<factory>", "{}"), None  # a dataclass's empty dict


def link_type(app, env, node, text):
    """Link a name in a docstring to its page. One with no page, such as an argument, stays text."""
    if node["refdomain"] != "py":
        return None
    name = node["reftarget"].removeprefix("pk.")
    if entry := env.domains["py"].objects.get(f"pkexamples.{name}"):
        return make_refnode(app.builder, node["refdoc"], entry.docname, entry.node_id, text)
    if address := OTHER_TYPES.get(name.rpartition(".")[2]):
        return nodes.reference("", "", text, refuri=address, internal=False)
    return text
