"""Recognise the course's plain-Markdown conventions, and give each a class to be styled by."""

import re

from docutils import nodes
from sphinx.transforms import SphinxTransform

COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)

# The kind of node, how its text begins, and the class that it gets.
CONVENTIONS = [
    (nodes.block_quote, r"Definition\b", "course-definition"),
    (nodes.block_quote, r"Caution\b", "course-caution"),
    (nodes.block_quote, r"You will be able to", "course-goals"),
    (nodes.section, r"Worked example\b", "course-example"),
    (nodes.section, r"What to remember", "course-summary"),
    (nodes.section, r"Exercise \d", "course-exercise"),
    (nodes.paragraph, r"Figure( \d+(\.\d+)?)?\.(?!\d)", "course-caption"),
]


class MarkConventions(SphinxTransform):
    default_priority = 500

    def apply(self):
        # Number bindings would otherwise leak into the search index.
        for raw in list(self.document.findall(nodes.raw)):
            raw[:] = [nodes.Text(COMMENT.sub("", raw.astext()))]
            if not raw.astext().strip():
                raw.parent.remove(raw)
        for kind, opening, name in CONVENTIONS:
            for node in self.document.findall(kind):
                if re.match(opening, node.astext()):
                    node["classes"].append(name)
        for box in self.document.findall(nodes.block_quote):
            if "course-definition" in box["classes"] and (head := box.next_node(nodes.strong)):
                box["ids"].append(nodes.make_id(head.astext()))
