"""The Sphinx extension that turns the course's plain notebooks into a site and a printed book."""

from . import api, conventions, downloads, printing, website


def setup(app):
    app.connect("config-inited", website.link_repository)
    app.connect("source-read", api.append_reference)
    app.connect("autodoc-process-docstring", api.keep_summary_whole, priority=100)
    app.add_transform(conventions.MarkConventions)
    app.add_post_transform(printing.LayOutForPrint)
    app.connect("html-page-context", website.drop_thebe, priority=900)
    app.connect("build-finished", downloads.write_downloads)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
