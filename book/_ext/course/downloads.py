"""Make each chapter's download stand alone, with the data files that it reads."""

import json
import re
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell
from sphinx.errors import ExtensionError

FOLDER = "pkexamples-data"
CREDITS = "README.md"
DATA_FILE = re.compile(r"\.\./data/([\w-]+\.\w+)")
LINK_TO_PAGE = re.compile(r"\[([^\[\]]+)\]\((?!\w+:)[^()\s]+\.(?:ipynb|md)(?:#[^()\s]*)?\)")

NOTE = f"""\
*This copy of the chapter carries its data. The next cell writes it to the folder `{FOLDER}`, \
along with `{CREDITS}`, which says where it comes from and whom to credit, and any licence.*"""

UNPACK = """\
# Write the chapter's data. A file that is already there is left as it is.
import pathlib

pathlib.Path({folder!r}).mkdir(exist_ok=True)
for _name, _contents in [
{files}]:
    if not (_file := pathlib.Path({folder!r}, _name)).exists():
        _file.write_bytes(_contents)"""


def write_downloads(app, exception):
    if exception or app.builder.format != "html":
        return
    for docname in app.config.external_site_map:
        source = Path(app.env.doc2path(docname))
        download = Path(app.outdir, "_sources", docname + source.suffix)
        if source.suffix == ".ipynb":
            nbformat.write(standalone(source), download)
        # A page opened from a folder may load a script, but no other file. See course.js.
        script = f"saveDownload({json.dumps(download.read_text(encoding='utf-8'))});"
        Path(f"{download}.js").write_text(script, encoding="utf-8")


def standalone(source):
    """Return the notebook at `source`, changed so that it needs no other file."""
    notebook = nbformat.read(source, as_version=4)
    names = set()
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = LINK_TO_PAGE.sub(r"\1", cell.source)
        names.update(DATA_FILE.findall(cell.source))
        cell.source = DATA_FILE.sub(rf"{FOLDER}/\1", cell.source)
        if cell.cell_type == "code" and "../" in cell.source:
            raise ExtensionError(
                f"{source.name} uses a path that its download can't carry. "
                'Name each file in full, as in "../data/theophylline.csv".'
            )
    if names:
        data = source.parents[1] / "data"
        licences = {f"{Path(name).stem}-LICENSE.txt" for name in names}
        names |= {CREDITS} | {name for name in licences if (data / name).exists()}
        files = "".join(
            f"    ({name!r}, {(data / name).read_bytes()!r}),\n" for name in sorted(names)
        )
        unpack = new_code_cell(UNPACK.format(folder=FOLDER, files=files), id="data-files")
        unpack.metadata.jupyter = {"source_hidden": True}
        notebook.cells[:0] = [new_markdown_cell(NOTE, id="data-note"), unpack]
    return notebook
