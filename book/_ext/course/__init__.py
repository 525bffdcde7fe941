"""The Sphinx extension that turns the course's plain notebooks into a site and a printed book."""

from . import api, conventions, downloads, glossary, models, pages, printing, search, website


def setup(app):
    app.connect("config-inited", website.link_repository)
    app.connect("config-inited", api.prepare_stubs, priority=950)  # once _toc.yml is read
    app.connect("source-read", models.append_models)
    app.connect("autodoc-process-docstring", api.keep_summary_whole, priority=100)
    app.connect("autodoc-process-docstring", api.describe_constant, priority=100)
    app.connect("autodoc-process-signature", api.hide_internal_signature)
    app.connect("missing-reference", api.link_type)
    app.add_transform(conventions.MarkConventions)
    app.add_post_transform(printing.LayOutForPrint)
    app.connect("doctree-resolved", glossary.aim_links)
    app.connect("html-page-context", pages.finish_page)
    app.connect("html-page-context", website.drop_thebe, priority=900)
    app.connect("html-page-context", website.drop_source_buttons, priority=900)
    app.connect("builder-inited", search.start_index)
    app.connect("build-finished", search.write_index)
    app.connect("build-finished", downloads.write_downloads)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
