"""Execute notebooks and store their outputs: python book/tools/refresh.py [NOTEBOOK ...]."""

import os
import re
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

BOOK = Path(__file__).resolve().parents[1]
ALT_TEXT = re.compile(r"<!--\s*alt:(.*?)-->", re.DOTALL)
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"},
}


def notebooks() -> list[Path]:
    """List the book's notebooks."""
    return sorted(path for path in BOOK.rglob("*.ipynb") if ".ipynb_checkpoints" not in path.parts)


def tidy(notebook: NotebookNode) -> NotebookNode:
    """Derive all ids and metadata from the cells' order, tags and text."""
    notebook.metadata = nbformat.from_dict(METADATA)
    notebook.nbformat_minor = 5
    for number, cell in enumerate(notebook.cells, start=1):
        cell.id = f"cell-{number}"
        tags = cell.metadata.get("tags", [])
        cell.metadata = {"tags": tags} if tags else {}
        if {"hide-input", "remove-input", "hide-cell", "remove-cell"} & set(tags):
            cell.metadata["jupyter"] = {"source_hidden": True}
    for cell, caption in zip(notebook.cells, notebook.cells[1:], strict=False):
        if cell.cell_type == "code" and (alt := ALT_TEXT.search(caption.source)):
            cell.metadata["mystnb"] = {"image": {"alt": " ".join(alt[1].split())}}
    return notebook


def refresh(path: Path) -> bool:
    """Execute a notebook in its own folder, and say whether the file changed."""
    stored = path.read_text(encoding="utf-8")
    notebook = nbformat.reads(stored, as_version=4)
    NotebookClient(
        notebook,
        kernel_name="python3",
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": path.parent}},
    ).execute()
    fresh = nbformat.writes(tidy(notebook)) + "\n"
    if fresh != stored:
        path.write_text(fresh, encoding="utf-8", newline="\n")
    return fresh != stored


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for path in [Path(name) for name in sys.argv[1:]] or notebooks():
        print(path.name, end=": ", flush=True)
        print("updated" if refresh(path) else "unchanged")
