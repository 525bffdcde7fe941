"""What must hold on every page. The `visit` fixture watches the console and the requests."""

import re
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.browser.built import API, BUILT, PAGES, PHONE, SITE, SOURCES, anchors, parsed

OPEN_SOLUTIONS = """document.querySelectorAll("article details:not(.hide)")
    .forEach(details => details.open = true)"""
PROSE = """() => {
    const article = document.querySelector("article").cloneNode(true);
    article.querySelectorAll("pre, code, .math, .cell, .sig").forEach(e => e.remove());
    return article.textContent;
}"""
BAD_MATHS = """() => [...document.querySelectorAll("article .math")]
    .filter(e => !e.querySelector("mjx-container") || e.querySelector("mjx-merror"))
    .map(e => e.textContent)"""
# The theme clips what overflows the article, so the page's own width doesn't tell all.
TOO_WIDE = """() => [document.documentElement, document.querySelector("article")]
    .filter(e => e.scrollWidth > e.clientWidth + 1).map(e => `${e.tagName}: ${e.scrollWidth}`)"""
# Inline maths can't wrap, so a long formula must be written in parts.
LONG_MATHS = """() => [...document.querySelectorAll("article span.math mjx-math")]
    .filter(e => e.getBoundingClientRect().right
        > e.closest("p, li, dd, td, th, h2, h3").getBoundingClientRect().right + 1)
    .map(e => e.parentElement.textContent)"""
CLIPPED_NEIGHBOURS = """() => [...document.querySelectorAll(".prev-next-title")].filter(e => {
    const {left, right} = e.getBoundingClientRect();
    return left < 0 || right > innerWidth || e.scrollWidth > e.clientWidth + 1;
}).map(e => e.textContent)"""
# Contrast is by far axe's slowest rule, so it gets one piece of text for each nesting of styles.
SERIOUS_FINDINGS = """async () => {
    const nesting = e => e ? `${nesting(e.parentElement)} ${e.tagName}.${e.classList}` : "";
    const hasText = e => [...e.childNodes].some(n => n.nodeType === 3 && /\\w/.test(n.data));
    const texts = [...document.querySelectorAll("article :not(mjx-container *)")]
        .filter(e => hasText(e) && e.checkVisibility());
    const samples = new Map(texts.map(e => [nesting(e) + getComputedStyle(e).color, e]));
    const settings = {preload: false, resultTypes: ["violations"]};
    const run = async (part, rules) => (await axe.run(part, {...settings, ...rules})).violations;
    return [
        ...await run("article", {rules: {"color-contrast": {enabled: false}}}),
        ...await run([...samples.values()], {runOnly: ["color-contrast"]}),
    ].filter(v => ["serious", "critical"].includes(v.impact))
        .flatMap(v => v.nodes.map(node => [v.id, node.html.slice(0, 150), node.failureSummary]));
}"""


def test_every_page_of_the_contents_was_built():
    listed = re.findall(r"book/[\w/-]+", (SOURCES / "_toc.yml").read_text(encoding="utf-8"))
    assert sorted(f"{name}.html" for name in listed) == PAGES


# The API's pages come from two templates, so a few of them stand for the rest.
API_SAMPLE = ["fit", "PopulationModel", "Posterior", "Choice", "one_compartment"]


@pytest.mark.parametrize("name", [*PAGES, *(f"{API}pkexamples.{n}.html" for n in API_SAMPLE)])
def test_page_in_a_browser(visit, name):
    page = visit(name)
    page.evaluate(OPEN_SOLUTIONS)
    assert page.evaluate(BAD_MATHS) == []
    assert (
        re.findall(r".{0,30}(?:\$|\\[a-zA-Z(\[]|\*\*.+\*\*|<!--).{0,30}", page.evaluate(PROSE))
        == []
    )
    assert page.evaluate("[...document.images].filter(i => !i.naturalWidth).map(i => i.src)") == []
    assert page.evaluate(TOO_WIDE) == []
    page.evaluate(Axe().axe_script)
    assert page.evaluate(SERIOUS_FINDINGS) == []

    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    page.wait_for_selector("html[data-theme=dark]")
    page.evaluate("document.getAnimations().forEach(a => a.transitionProperty && a.finish())")
    assert page.evaluate(TOO_WIDE) == []
    assert page.evaluate(LONG_MATHS) == []
    assert page.evaluate(CLIPPED_NEIGHBOURS) == []
    assert page.evaluate(SERIOUS_FINDINGS) == []


@pytest.mark.parametrize("name", BUILT)
def test_links_lead_somewhere_and_are_relative(name):
    broken = []
    for tag in parsed(name).select("[href], [src]"):
        address = tag.get("href") or tag.get("src") or ""
        if urlsplit(address).scheme:
            continue
        target = urlsplit(urljoin(f"/site/{name}", address))
        path, anchor = unquote(target.path).removeprefix("/site/"), unquote(target.fragment)
        exists = target.path.startswith("/site/") and (SITE / path).is_file()
        if not exists or (anchor and anchor not in anchors(path)):
            broken.append(address)
    assert broken == []


@pytest.mark.parametrize("name", PAGES)
def test_figures_have_alt_text(name):
    for image in parsed(name).select("article img"):
        # Without one, Sphinx puts the file's name there.
        assert " " in image.get("alt", "").strip(), image.get("alt")
