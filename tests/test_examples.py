"""The examples in the package's docstrings run, and print what they say."""

import doctest
import importlib
import pkgutil

import pytest

import pkexamples as pk

MODULES = [module.name for module in pkgutil.walk_packages(pk.__path__, "pkexamples.")]
FINDER = doctest.DocTestFinder()
EXAMPLES = [
    test
    for name in MODULES
    for test in FINDER.find(importlib.import_module(name), globs={"pk": pk})
    if test.examples
]


def test_the_main_calls_have_examples():
    shown = {test.name.rpartition(".")[2] for test in EXAMPLES}
    assert {"fit", "find_map", "read_patients", "average", "choose_regimen", "report"} <= shown


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda test: test.name)
def test_example(example):
    assert doctest.DocTestRunner().run(example).failed == 0
