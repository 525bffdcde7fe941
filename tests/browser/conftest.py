import os
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.built import DESKTOP, PAGES, SITE

PREFIX = "/some/prefix"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    # Abort every request to another host before it leaves the browser.
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=30_000)  # as long as an action waits, for a busy machine


def unavailable(reason):
    if os.environ.get("PKEXAMPLES_REQUIRE_BROWSER") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session", autouse=True)
def built_site():
    if not PAGES:
        unavailable("site tests need a built site: run `make book`")


# Playwright runs an event loop while it is open, so it must close before any notebook runs.
@pytest.fixture(scope="module")
def browser():
    names = ["chromium", "chromium-browser", "google-chrome"]
    program = os.environ.get("PKEXAMPLES_BROWSER") or next(filter(shutil.which, names), None)
    if not program:
        unavailable("browser tests need Chromium, on PATH or named in PKEXAMPLES_BROWSER")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which(program), args=FLAGS)


class Handler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        # A browser may ask the host for an icon while it is on the page that only redirects.
        path = "/_static/favicon.svg" if path == "/favicon.ico" else path
        return super().translate_path(path.removeprefix(PREFIX))

    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def addresses():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=SITE)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}"
        yield {"folder": f"{SITE.as_uri()}/", "server": f"{root}/", "prefix": f"{root}{PREFIX}/"}
        server.shutdown()


@pytest.fixture(scope="module")
def context(browser):
    """One profile for a module's tests, so that the theme's scripts are compiled once."""
    return browser.new_context(reduced_motion="reduce")


@pytest.fixture
def visit(context, addresses):
    """Open a page. Any console error, failed request or request outside the site fails the test."""
    problems = []
    page = context.new_page()
    page.on("pageerror", lambda error: problems.append(f"script error: {error}"))
    page.on("console", lambda m: m.type == "error" and problems.append((m.text, m.location)))

    def open_page(name, where="prefix", viewport=DESKTOP):
        base = addresses[where]
        page.on("request", lambda r: r.url.startswith(base) or problems.append(f"outside: {r.url}"))
        page.set_viewport_size(viewport)
        page.goto(base + name)
        if name != "index.html":  # which is about to redirect
            page.evaluate("async () => { await window.MathJax?.startup?.promise }")
        return page

    yield open_page
    page.close()
    assert not problems
