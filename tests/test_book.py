"""The book's contents and its pins. tests/prose checks the pages."""

import re
import tomllib
from pathlib import Path

import nbformat
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from book.tools.refresh import notebooks

ROOT = Path(__file__).parents[1]
CHAPTERS = [path for path in notebooks() if path.name[0].isdigit()]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def listed_pages():
    toc = yaml.safe_load(read("_toc.yml"))
    return [toc["root"], *(page["file"] for part in toc["parts"] for page in part["chapters"])]


def test_the_table_of_contents_lists_exactly_the_pages_on_disk():
    markdown = [path for path in (ROOT / "book").rglob("*.md") if path.name != "README.md"]
    pages = [path.relative_to(ROOT).with_suffix("").as_posix() for path in notebooks() + markdown]
    assert sorted(listed_pages()) == sorted(page for page in pages if "/." not in page)


def test_chapters_are_numbered_continuously():
    numbers = [int(n) for page in listed_pages() for n in re.findall(r"/(\d+)-", page)]
    assert numbers
    assert numbers == list(range(1, len(numbers) + 1))


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_has_two_exercises_that_need_no_python(path):
    text = "\n".join(cell.source for cell in nbformat.read(path, as_version=4).cells)
    questions = re.findall(r"^### Exercise .*\n\s*(.*)", text, re.MULTILINE)
    assert sum(not question.startswith("(needs Python)") for question in questions) >= 2


def test_the_pins_satisfy_the_declared_ranges():
    project = tomllib.loads(read("pyproject.toml"))["project"]
    extras = project["optional-dependencies"]
    pins = re.findall(r"^([\w-]+)==(\S+)", read("requirements.txt"), re.MULTILINE)
    for wanted in map(Requirement, project["dependencies"] + extras["book"] + extras["test"]):
        versions = [version for name, version in pins if name == canonicalize_name(wanted.name)]
        assert versions and all(version in wanted.specifier for version in versions), wanted
