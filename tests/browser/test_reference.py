"""The pages that are made from the package: the API reference and the published models."""

import inspect
import re

import pytest

import pkexamples as pk
from tests.browser.built import API, API_PAGES, PAGES, anchors, parsed


def test_every_public_name_has_a_page():
    names = [
        f"{module.__name__}.{name}"
        for module in (pk, pk.plots, pk.published)
        for name in module.__all__
        if not inspect.ismodule(getattr(module, name))
    ]
    names += [
        f"{function.__module__}.{name}"
        for name, function in inspect.getmembers(pk.worked_examples, inspect.isfunction)
        if function.__module__ == pk.worked_examples.__name__ and not name.startswith("_")
    ]
    assert set(names) - set().union(*map(anchors, API_PAGES)) == set()


def test_the_pages_stay_apart_where_file_names_ignore_case():
    assert len({name.lower() for name in API_PAGES}) == len(API_PAGES)


def test_no_signature_shows_internals():
    signatures = [entry.text for name in API_PAGES for entry in parsed(name).select("dt.sig")]
    internal = re.compile(r"\b(sets|refit|conflict|proposed_from|forecaster)\b|<\w+|0x")
    assert [signature for signature in signatures if internal.search(signature)] == []


def test_types_link_to_their_pages():
    links = {link.text: link["href"] for link in parsed(f"{API}pkexamples.fit.html").select("dd a")}
    assert links["Patient"].startswith("pkexamples.Patient.html")
    assert links["FittedPosterior"].startswith("pkexamples.FittedPosterior.html")
    assert links["int"].startswith("https://docs.python.org/")


def test_a_chapters_calls_link_to_their_pages():
    (chapter,) = [name for name in PAGES if "/01-" in name]
    links = {link.text: link["href"] for link in parsed(chapter).select("pre a")}
    assert "api/pkexamples.table.html" in links["table"]
    assert "api/pkexamples.plots.figure.html" in links["figure"]


@pytest.mark.parametrize("name", pk.published.models().index)
def test_a_published_model_is_described(name):
    model = getattr(pk.published, name)()
    section = parsed("book/back-matter/models.html").find("section", id=name.replace("_", "-"))
    assert [item.code.text for item in section.select("li")] == list(model.covariates)
    rows = [row.select("td") for row in section.select("tbody tr")]
    shown = {cells[0].text: float(cells[1].text) for cells in rows if cells[1].text != "–"}
    assert shown == pytest.approx(dict(model.variances), rel=0.005)
    assert type(model.error).__name__ in section.text
