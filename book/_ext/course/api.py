"""Write the API reference from the docstrings of the package's public names."""

import inspect
import sys
from collections import defaultdict

from sphinx.pycode import ModuleAnalyzer

import pkexamples

PAGE = "book/back-matter/api"
# The order in which a reader meets the parts. One that is missing here fails the build.
ORDER = ["patient", "records", "population", "residual", "published", "kinetics", "inference"]
ORDER += ["posterior", "distributions", "decisions", "evaluation", "worked_examples"]
ORDER += ["plots", "display"]


def append_reference(app, docname, source):
    if docname == PAGE:
        source[0] += "".join(_sections(pkexamples))


def keep_summary_whole(app, what, name, value, options, lines):
    """Napoleon would take whatever precedes a colon in a property's first line for its type."""
    if what in ("property", "attribute") and lines:
        lines[:0] = ["..", ""]


def _sections(package):
    """Yield a section for each part of the package, in Markdown."""
    parts = defaultdict(list)
    for owner, name in _public_names(package):
        home = _home(owner, name)
        parts[home.split(".")[1]].append(_entry(owner, name, home))
    for part in sorted(parts, key=ORDER.index):
        title = part.replace("_", " ").capitalize()
        summary = inspect.getdoc(getattr(package, part)).split("\n\n")[0]
        text = "\n\n".join([summary, *parts[part]])
        yield f"\n## {title}\n\n```{{eval-rst}}\n{text}\n```\n"


def _public_names(module):
    """Yield (module, name) for everything public, looking inside any exported module."""
    defined_here = (
        name
        for name in vars(module)
        if not name.startswith("_") and _home(module, name) == module.__name__
    )
    for name in getattr(module, "__all__", None) or list(defined_here):
        if inspect.ismodule(value := getattr(module, name)):
            yield from _public_names(value)
        elif not name.startswith("_"):
            yield module, name


def _home(owner, name):
    """Return the name of the module that defines a function or class, or documents a constant."""
    value = getattr(owner, name)
    if inspect.isclass(value) or inspect.isroutine(value):
        return value.__module__
    for candidate, module in list(sys.modules.items()):
        ours = candidate.startswith("pkexamples.") and getattr(module, name, None) is value
        if ours and _comment(candidate, name):
            return candidate
    return type(value).__module__ if name not in getattr(owner, "__all__", ()) else owner.__name__


def _comment(module, name):
    return ModuleAnalyzer.for_module(module).find_attr_docs().get(("", name), [])


def _entry(owner, name, home):
    value = getattr(owner, name)
    lines = [f".. currentmodule:: {owner.__name__}", ""]
    if inspect.isclass(value):
        lines += [f".. autoclass:: {name}", "   :members:"]
        # What comes from a public class is listed there, once.
        if (base := value.__base__.__name__) in getattr(owner, "__all__", ()):
            lines += ["", f"   It also has everything that :class:`{base}` has."]
        else:
            lines += ["   :inherited-members: object, tuple, dict, BaseException"]
    elif inspect.isroutine(value):
        lines += [f".. autofunction:: {name}"]
    else:
        lines += [f".. data:: {name}", "", *(f"   {line}" for line in _comment(home, name))]
    return "\n".join(lines)
