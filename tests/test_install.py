"""Install the package as a user would, in a new environment outside the checkout."""

import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.skipif(
    not os.environ.get("PKEXAMPLES_TEST_INSTALL"),
    reason="installing needs a package index; set PKEXAMPLES_TEST_INSTALL=1",
)


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """One environment for all the tests, so that the dependencies are installed once."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder)
    return Path(sysconfig.get_path("scripts", "venv", {"base": folder})) / Path(sys.executable).name


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_package_prints_the_worked_examples(source, python, tmp_path):
    pip = [sys.executable, "-m", "pip"]
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", ROOT, cwd=tmp_path)
        (target,) = tmp_path.glob("*.whl")
    else:
        target = f"git+{ROOT.as_uri()}"
    pip += ["--python", python]
    run(*pip, "uninstall", "--yes", "pkexamples", cwd=tmp_path)
    run(*pip, "install", "--no-compile", target, cwd=tmp_path)

    installed = run(*pip, "freeze", cwd=tmp_path).lower()
    assert not re.search(r"^(jupyter|sphinx|ipython|nbval|pytest)", installed, re.MULTILINE)
    printed = re.findall(r"\d+\.\d+", run(python, "-X", "utf8", "-m", "pkexamples", cwd=tmp_path))
    assert {"5.40", "4.3598", "3.115", "0.9763", "6.120"} <= set(printed)


def test_the_sdist_holds_the_package_and_none_of_the_books_data(python, tmp_path):
    run(sys.executable, "-m", "pip", "--python", python, "install", "hatchling", cwd=tmp_path)
    run(python, "-m", "hatchling", "build", "--target", "sdist", "--directory", tmp_path, cwd=ROOT)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert {"LICENSE", "pkexamples/course/exercise.js"} <= names
    assert [name for name in names if name.startswith("book/") or name.endswith(".csv")] == []
