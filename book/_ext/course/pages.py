"""The last touches to each page's HTML: links to the API, whole quantities and the search index."""

import re

from bs4 import BeautifulSoup

from . import search
from .api import STUBS

UNIT = r"(?:[mµn]?(?:g|mol)|kg|[md]?L|h|min|SDs?|hours?|days?)²?(?![\w-])"
BEFORE_UNIT = re.compile(rf"(?<=\d) (?={UNIT})")
AFTER_FORMULA = re.compile(rf"^ (?={UNIT})")
# A browser may also break a line after the stroke in mg/L.
QUANTITY = re.compile(rf"(\d[\d.,]*\xa0{UNIT}(?:[·/]\w+)+)")
CALL = re.compile(r"pk((?:\.\w+)+)(?:\(.*\))?")


def finish_page(app, pagename, templatename, context, doctree):
    if doctree is None:
        return
    body = BeautifulSoup(context["body"], "html.parser")
    if not pagename.startswith(STUBS):
        _link_calls(app, pagename, body)
    search.add_page(app, pagename, body)
    _keep_units_with_numbers(body)
    context["body"] = str(body)


def _link_calls(app, pagename, body):
    """Link each `pk.name`, in the text or in a cell, to its page of the API reference."""

    def link(tag, path):
        entry = app.env.domains["py"].objects.get(f"pkexamples{path}")
        if entry and not tag.find_parent("a"):
            address = f"{app.builder.get_relative_uri(pagename, entry.docname)}#{entry.node_id}"
            tag.wrap(body.new_tag("a", attrs={"href": address, "class": "course-call"}))

    for code in body.select("code.literal"):
        if call := CALL.fullmatch(code.text):
            link(code, call[1])
    for token in body.select("pre > span.n"):
        path = "" if token.text == "pk" else None
        while path is not None and token.next_sibling and token.next_sibling.text == ".":
            token = token.next_sibling.next_sibling
            path += f".{token.text}"
            link(token, path)


def _keep_units_with_numbers(body):
    for text in body.find_all(string=re.compile(UNIT)):
        if text.parent.css.closest("pre, code, script, style, .math, .pk-widget, .sig"):
            continue
        joined = BEFORE_UNIT.sub("\xa0", text)
        if "math" in getattr(text.previous_sibling, "attrs", {}).get("class", []):
            joined = AFTER_FORMULA.sub("\xa0", joined)
        parts = QUANTITY.split(joined)
        for i in range(1, len(parts), 2):
            parts[i] = body.new_tag("span", attrs={"class": "text-nowrap"}, string=parts[i])
        text.replace_with(*parts)
