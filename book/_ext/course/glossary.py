"""Aim the glossary's links at the passage in each chapter, so that no anchor is kept by hand."""

import posixpath
import re
from functools import cache

from docutils import nodes

PAGE = "book/back-matter/glossary"


def aim_links(app, doctree, docname):
    if docname != PAGE or app.builder.format != "html":
        return
    chapter = cache(app.env.get_doctree)
    for entry in doctree.findall(lambda n: isinstance(n, nodes.definition_list_item | nodes.row)):
        for link in entry.findall(nodes.reference):
            if link.get("internal") and link.get("refuri", "").endswith(".html"):
                path = posixpath.join(posixpath.dirname(PAGE), link["refuri"].removesuffix(".html"))
                if anchor := _anchor(chapter(posixpath.normpath(path)), entry[0]):
                    link["refuri"] += f"#{anchor}"


def _anchor(chapter, term):
    """Return the id of the term's definition, or else of the section that first uses it."""
    if symbol := term.next_node(nodes.math):
        name = symbol.astext().split(r"\,")[0]
        pattern = re.compile(rf"(?<![a-zA-Z\\]){re.escape(name)}(?![a-zA-Z])")
        places = chapter.findall(lambda node: isinstance(node, nodes.math | nodes.math_block))
    else:
        name = re.split(r",| \(", term.astext())[0]
        pattern = re.compile(rf"\b{re.escape(name)}", re.IGNORECASE)
        boxes = [box for box in chapter.findall(nodes.block_quote) if box["ids"]]
        heads = [box.next_node(nodes.strong) for box in boxes]
        # "Posterior" is in several heads, of which its own is the shortest.
        places = sorted(filter(None, heads), key=lambda head: len(head.astext()))
        places += [
            paragraph
            for paragraph in chapter.findall(nodes.paragraph)
            if _holder(paragraph).parent is not chapter  # not the opener, which names many terms
        ]
    found = next((place for place in places if pattern.search(place.astext())), None)
    return _holder(found)["ids"][0] if found else None


def _holder(node):
    """Return the definition or the section that `node` is in."""
    while not (node["ids"] and isinstance(node, nodes.block_quote | nodes.section)):
        node = node.parent
    return node
