"""Finding one's way, wherever the site is put."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.built import PAGES, PHONE, SITE, pages_with, parsed

UNWRAPPED = "pre, code, .math, .pk-widget"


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


def test_the_contents_drawer_closes_after_a_tap(visit):
    page = visit(pages_with("pk-widget pk-slider")[0], viewport=PHONE)
    page.locator(".secondary-toggle:visible").click()
    page.locator("dialog[open] a", has_text="What to remember").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("article h2", has_text="What to remember")).to_be_in_viewport()


@pytest.mark.parametrize("where", ["folder", "prefix"])
def test_the_download_button_saves_the_notebook(visit, where):
    name = pages_with("pk-widget pk-slider")[0]
    page = visit(name, where)
    page.locator(".dropdown-download-buttons > button").hover()
    with page.expect_download() as download:
        page.locator(".btn-download-source-button").click()
    expected = (SITE / "_sources" / name).with_suffix(".ipynb")
    assert download.value.suggested_filename == expected.name
    assert download.value.path().read_bytes() == expected.read_bytes()


def test_number_bindings_reach_neither_the_pages_nor_the_search_index():
    notebooks = [path.read_text(encoding="utf-8") for path in SITE.glob("_sources/**/*.ipynb")]
    assert any("<!-- numbers:" in text for text in notebooks)
    # The index is made from the same trees as the pages.
    assert [name for name in PAGES if re.search("<!--", str(parsed(name).article))] == []


def test_a_dark_page_prints_in_dark_text(visit):
    page = visit("book/welcome.html")
    page.emulate_media(color_scheme="dark")
    page.wait_for_selector("html[data-theme=dark]")
    page.evaluate("""addEventListener("beforeprint", () => {
        window.ink = getComputedStyle(document.querySelector("article p")).color;
    })""")
    page.pdf()
    assert max(map(int, re.findall(r"\d+", page.evaluate("ink")))) < 80
    page.wait_for_selector("html[data-theme=dark]")


@pytest.mark.parametrize("name", PAGES)
def test_a_number_stays_on_the_line_of_its_unit(name):
    texts = parsed(name).article.find_all(string=re.compile(r"\d (mg|L/h|h\b)"))
    assert [text for text in texts if not text.parent.css.closest(UNWRAPPED)] == []


def test_the_glossary_links_to_passages():
    links = parsed("book/back-matter/glossary.html").select("article :is(dd, td) a.internal")
    assert len(links) > 50
    assert [link.parent.text for link in links if "#" not in link["href"]] == []


def test_every_doi_is_a_link():
    dois = parsed("book/back-matter/references.html").article.find_all(string=re.compile("doi:"))
    assert dois
    for doi in dois:
        assert doi.parent.get("href") == doi.replace("doi:", "https://doi.org/")
