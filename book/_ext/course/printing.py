"""Lay the course out for LaTeX. The environments used here are in course.sty."""

from docutils import nodes
from sphinx import addnodes
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.texescape import escape


def latex(text):
    return nodes.raw("", text, format="latex")


def environment(name, children):
    return [latex(rf"\begin{{{name}}}"), *children, latex(rf"\end{{{name}}}")]


def _in_a_chapter(node):
    """Whether `node` is in a page that the contents list, as the API's own lists are."""
    while node is not None and not isinstance(node, addnodes.start_of_file):
        node = node.parent
    return node is not None


class LayOutForPrint(SphinxPostTransform):
    default_priority = 200
    formats = ("latex",)

    def run(self):
        self.add_parts()
        self.unwrap_cells()
        self.keep_figures_with_captions()
        self.label_solutions()
        for quote in list(self.document.findall(nodes.block_quote)):
            if quote["classes"]:
                quote.parent.replace(quote, environment(quote["classes"][0], quote.children))

    def add_parts(self):
        """Make the welcome page a chapter, and follow it with the parts of the contents."""
        contents = self.env.get_doctree(self.config.root_doc).findall(addnodes.toctree)
        parts = [
            node
            for node in self.document.findall(nodes.compound)
            if "toctree-wrapper" in node["classes"] and not _in_a_chapter(node)
        ]
        for toctree, part in zip(contents, parts, strict=True):
            part.parent.remove(part)
            self.document += [latex(rf"\part{{{escape(toctree['caption'])}}}"), part]
        # Sphinx takes the first heading for the book's title, and doesn't print it.
        self.document.insert(0, nodes.section("", nodes.title("", self.config.html_title)))

    def unwrap_cells(self):
        """Leave out folded code, and set the rest of each cell in the flow of the text."""
        for node in reversed(list(self.document.findall(nodes.container))):
            kind = node.get("nb_element")
            if kind == "cell_code_source" and node.parent.get("hide_mode") == "input":
                node.parent.remove(node)
            elif kind in ("cell_code", "cell_code_source", "cell_code_output"):
                node.parent.replace(node, node.children)

    def keep_figures_with_captions(self):
        for image in list(self.document.findall(nodes.image)):
            if isinstance(image.parent, nodes.section):
                image.attributes.pop("width", None)  # meant for screens
                after = image.next_node(descend=False, siblings=True)
                caption = [after] if after and "course-caption" in after["classes"] else []
                for paragraph in caption:
                    paragraph.parent.remove(paragraph)
                picture = environment("center", [image.deepcopy()])
                image.parent.replace(image, environment("course-figure", picture + caption))

    def label_solutions(self):
        """LaTeX drops raw HTML, which would leave a solution looking like more of the question."""
        for raw in list(self.document.findall(nodes.raw)):
            text = raw.astext() if raw["format"] == "html" else ""
            marks = [latex(r"\end{course-solution}")] if "</details>" in text else []
            if "<summary>" in text:
                label = text.partition("<summary>")[2].partition("</summary>")[0]
                marks.append(latex(rf"\begin{{course-solution}}{{{escape(label)}}}"))
            if marks:
                raw.parent.replace(raw, marks)
