"""Settings without which the book would break silently. tests/prose checks the pages."""

import re
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from book.tools.refresh import notebooks

ROOT = Path(__file__).parents[1]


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


def test_the_build_executes_everything_and_stops_at_any_fault():
    config = yaml.safe_load(read("_config.yml"))
    assert config["execute"]["execute_notebooks"] == "force"
    assert config["execute"]["stderr_output"] == "error"
    assert not config["execute"].get("allow_errors")
    assert not config["execute"].get("exclude_patterns")
    assert config["sphinx"]["config"]["nb_execution_raise_on_error"] is True
    assert config["only_build_toc_files"] is True
    assert ".venv" in config["exclude_patterns"]


@pytest.mark.parametrize("flag", ["-W", "-n", "--keep-going", "--all"])
def test_the_build_command_is_strict(flag):
    assert flag in re.search(r"jupyter-book build .*", read("Makefile"))[0].split()


def test_nbval_is_strict(pytestconfig):
    option = pytestconfig.option
    assert option.nbval and option.nbval_current_env
    assert not option.nbval_lax and not option.nbval_sanitize_with
    assert {"book", "README.md"} <= set(pytestconfig.getini("testpaths"))


def test_the_pins_satisfy_the_declared_ranges():
    project = tomllib.loads(read("pyproject.toml"))["project"]
    extras = project["optional-dependencies"]
    pins = re.findall(r"^([\w-]+)==(\S+)", read("requirements.txt"), re.MULTILINE)
    for wanted in map(Requirement, project["dependencies"] + extras["book"] + extras["test"]):
        versions = [version for name, version in pins if name == canonicalize_name(wanted.name)]
        assert versions and all(version in wanted.specifier for version in versions), wanted
