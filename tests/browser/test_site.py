"""Finding one's way, wherever the site is put."""

import re

import pytest

import pkexamples as pk
from tests.browser.built import PAGES, PHONE, SITE, pages_with, parsed


@pytest.mark.parametrize("where", ["folder", "server", "prefix"])
def test_a_reader_can_search_from_the_front_page_and_use_a_chapter(visit, where):
    page = visit("index.html", where)
    page.wait_for_url("**/book/welcome.html")
    page.locator(".search-button__button:visible").first.click()
    page.keyboard.type("parameterization")
    page.keyboard.press("Enter")
    page.locator("#search-results a[href*='04-']").first.click()
    page.locator("article h1", has_text="parameterization").wait_for()
    page.locator("article mjx-container").first.wait_for()
    assert page.locator(".pk-slider input").first.is_enabled()


def test_the_menu_opens_on_a_phone(visit):
    page = visit("book/welcome.html", viewport=PHONE)
    page.locator(".primary-toggle:visible").click()
    page.locator(".bd-sidebar-primary a[href*='04-']:visible").click()
    page.locator("article h1", has_text="parameterization").wait_for()


def test_the_download_button_saves_the_notebook(visit):
    name = pages_with("pk-widget pk-slider")[0]
    page = visit(name)
    page.locator(".dropdown-download-buttons > button").hover()
    with page.expect_download() as download:
        page.locator(".btn-download-source-button").click()
    expected = (SITE / "_sources" / name).with_suffix(".ipynb")
    assert download.value.path().read_bytes() == expected.read_bytes()


def test_number_bindings_reach_neither_the_pages_nor_the_search_index():
    notebooks = [path.read_text(encoding="utf-8") for path in SITE.glob("_sources/**/*.ipynb")]
    assert any("<!-- numbers:" in text for text in notebooks)
    # The index is made from the same trees as the pages.
    assert [name for name in PAGES if re.search("<!--", str(parsed(name).article))] == []


def test_the_api_reference_has_every_public_name():
    page = parsed("book/back-matter/api.html")
    names = [f"{module.__name__}.{name}" for module in (pk, pk.plots) for name in module.__all__]
    documented = " ".join(f"{entry['id']}." for entry in page.select("dt.sig[id]"))
    assert [name for name in names if f"{name}." not in documented] == []
