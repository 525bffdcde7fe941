"""A search finds the passage, and lands on it."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.browser.built import PHONE


def search(visit, query, *place):
    return visit(f"search.html?q={quote(query)}", *place).locator("#search-results li")


@pytest.mark.parametrize("where", ["folder", "prefix"])
@pytest.mark.parametrize("query", ["MAP", "Jensen", "credible interval"])
def test_the_definition_comes_first_and_the_link_lands_on_it(visit, query, where):
    first = search(visit, query, where).first
    first.get_by_role("link").click()
    passage = first.page.locator(".course-definition .course-found")
    expect(passage).to_be_in_viewport()
    expect(passage.locator("strong mark").first).to_have_text(query.split()[0])


@pytest.mark.parametrize(
    ("query", "address"),
    [
        ("4.3598", "/03-"),
        ("parameterisation", "/04-"),
        ("standardized residuals", "/12-"),
        ("choose_regimen", "pkexamples.choose_regimen.html"),
    ],
)
def test_numbers_either_spelling_and_calls_are_found(visit, query, address):
    assert address in search(visit, query).first.get_by_role("link").get_attribute("href")


def test_a_result_in_a_solution_opens_it(visit):
    first = search(visit, "tug of war pulls no harder").first
    first.get_by_role("link").click()
    expect(first.page.locator("details .course-found")).to_be_in_viewport()


def test_excerpts_hold_no_tex_and_fit_a_phone(visit):
    page = search(visit, "posterior", "prefix", PHONE).page
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    texts = page.evaluate("PAGES.filter(p => !p.isApi).flatMap(p => p.passages.map(x => x.text))")
    assert len(texts) > 1000
    assert [text for text in texts if re.search(r"\\[a-zA-Z(\[]|[_^]\{|<!--", text)] == []


@pytest.mark.parametrize("query", ["zzyzx", "<b>zzyzx</b>", "(*"])
def test_a_fruitless_search_says_so(visit, query):
    status = search(visit, query).page.locator("#search-results > p")
    expect(status).to_have_text(f"Nothing found for “{query}”.")
