"""A downloaded chapter needs only the package. nbval runs the ones whose code is unchanged."""

import nbformat
import pytest
from nbclient import NotebookClient

from tests.browser.built import PAGES, SITE, SOURCES

NOTEBOOKS = [
    path for name in PAGES if (SOURCES / (path := name.replace(".html", ".ipynb"))).exists()
]


def code(path):
    cells = nbformat.read(path, as_version=4).cells
    return [cell.source for cell in cells if cell.cell_type == "code"]


WITH_DATA = [name for name in NOTEBOOKS if "../data/" in "".join(code(SOURCES / name))]


def test_other_downloads_have_the_chapters_own_code():
    assert WITH_DATA
    for name in set(NOTEBOOKS) - set(WITH_DATA):
        assert code(SITE / "_sources" / name) == code(SOURCES / name)


@pytest.mark.parametrize("name", WITH_DATA)
def test_a_download_unpacks_its_data_with_the_credits(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code(SITE / "_sources" / name)[0], {})
    written = {path.name: path.read_bytes() for path in (tmp_path / "pkexamples-data").iterdir()}
    assert "README.md" in written and len(written) > 1
    for table in {"theophylline", "phenobarbital"} & {file.split(".")[0] for file in written}:
        assert f"{table}-LICENSE.txt" in written
    assert written == {file: (SOURCES / "book/data" / file).read_bytes() for file in written}


def test_a_download_with_data_runs_in_an_empty_folder(tmp_path):
    notebook = nbformat.read(SITE / "_sources" / WITH_DATA[0], as_version=4)
    nbformat.validate(notebook)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert (tmp_path / "pkexamples-data").is_dir()
