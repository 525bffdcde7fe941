"""List the site's passages for book/_static/search.js, as a script that a folder can load too."""

import copy
import json
import re
import unicodedata
from pathlib import Path

from .api import STUBS

PASSAGES = "h1, h2, h3, dt, p, tr, div.math, .output.stream"
UNSEARCHED = ".cell_input, .pk-widget, .toctree-wrapper, .autosummary, .field-list > dt, .rubric"
SYMBOLS = {"times": "×", "cdot": "·", "mid": "|", "approx": "≈", "propto": "∝", "sim": "~"}
SYMBOLS |= {"le": "≤", "ge": "≥", "ne": "≠", "sum": "Σ", "int": "∫", "sqrt": "√", "infty": "∞"}
SYMBOLS |= {"pm": "±", "to": "→", "varepsilon": "ε", "lambda": "λ", "log": "log ", "exp": "exp"}


def start_index(app):
    app.builder.searched_pages = []


def add_page(app, pagename, body):
    """Index a page's passages, and give each an id for a result to land on."""
    passages, section, is_api = [], "", pagename.startswith(STUBS)
    for number, tag in enumerate(body.select(PASSAGES)):
        if tag.css.closest(UNSEARCHED) or tag.find_parent("tr") or _follows_its_name(tag):
            continue
        kind, name, text = _describe(tag)
        if kind in ("heading", "call"):
            section = name
        # On a page of the API, the heading only repeats the call that follows it.
        if text or (kind == "heading" and not is_api):
            anchor = tag.parent if kind == "heading" and tag.parent.get("id") else tag
            anchor["id"] = anchor.get("id", f"passage-{number}")
            passages.append(dict(id=anchor["id"], section=section, kind=kind, name=name, text=text))
    page = app.builder.get_target_uri(pagename)
    app.builder.searched_pages.append(
        dict(page=page, title=_text(body.h1), isApi=is_api, passages=passages)
    )


def write_index(app, exception):
    if not exception and app.builder.format == "html":
        pages = json.dumps(app.builder.searched_pages, separators=(",", ":"))
        Path(app.outdir, "passages.js").write_text(f"const PAGES = {pages};", encoding="utf-8")


def _follows_its_name(tag):
    """Whether this paragraph opens a term's or a call's description, and is indexed with it."""
    return tag.name == "p" and tag.parent.name == "dd" and tag.parent.p is tag


def _describe(tag):
    """Return a passage's kind, its name and its text."""
    text = _text(tag)
    if tag.name in ("h1", "h2", "h3"):
        return "heading", text, _text(tag.find_next_sibling("p"))
    if tag.name == "dt":
        description = _text(tag.find_next_sibling("dd").p)
        if "sig" in tag.get("class", []):
            return "call", tag.get("id", "").replace("pkexamples", "pk"), description
        kind = "text" if tag.css.closest(".py") else "term"
        return kind, text if kind == "term" else "", f"{text}: {description}"
    if tag.css.closest(".course-definition") and tag.strong and text.startswith("Definition"):
        return "definition", _text(tag.strong).removeprefix("Definition:"), text
    return "text", "", text


def _text(tag):
    """Return what a reader sees in `tag`, with its maths as plain text."""
    if tag is None:
        return ""
    tag = copy.copy(tag)
    for link in tag.select(".headerlink"):
        link.decompose()
    for formula in [tag] if "math" in tag.get("class", []) else tag.select(".math"):
        formula.string = plain_maths(formula.text)
    return " ".join(tag.get_text(" " if tag.name == "tr" else "").split())


def plain_maths(tex):
    """Write a formula as one would type it in an email."""
    tex = re.sub(r"\\(begin|end)\{\w+\}|\\[()\[\]!]|\{\}|&", "", tex).replace("{,}", ",")
    tex = re.sub(r"\\[\\,; ]|\\q?quad", " ", tex).replace(r"\%", "%")
    tex = re.sub(r"\\(?![dt]?frac)([a-zA-Z]+)", lambda match: _symbol(match[1]), tex)
    # Braces go from the inside out, and become brackets where they hold a part together.
    innermost = r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}|([_^√]?)(?<!frac)(?<!\})\{([^{}]*)\}"
    while (simpler := re.sub(innermost, _unbrace, tex)) != tex:
        tex = simpler
    return re.sub(r"\\[dt]?frac|[\\{}]", "", tex).replace("^2", "²")


def _symbol(command):
    case = "CAPITAL" if command[0].isupper() else "SMALL"
    try:
        return SYMBOLS.get(command) or unicodedata.lookup(f"GREEK {case} LETTER {command}")
    except KeyError:
        return ""  # a command that only sets a font or a size


def _unbrace(match):
    def grouped(part):
        return part if re.fullmatch(r"[\w.]+", part) else f"({part})"

    top, bottom, operator, inside = match.groups()
    if top is not None:
        return f"{grouped(top)}/{grouped(bottom)}"
    return operator + grouped(inside) if operator else inside
