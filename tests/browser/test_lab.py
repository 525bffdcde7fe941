"""A fresh JupyterLab, opened as `make lab` opens it, with nothing run."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.built import answer

ROOT = Path(__file__).parents[2]
CHAPTER = "book/point-estimates/01-why-it-matters.ipynb"
STRANGER = "book/point-estimates/from-elsewhere.ipynb"
PATIENCE = 90  # seconds
OFFLINE = [
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LabApp.news_url=None",
]


def wait_until_listening(server, port):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    pytest.fail("JupyterLab did not start")


@pytest.fixture(scope="module")
def open_in_lab(browser, tmp_path_factory):
    home = tmp_path_factory.mktemp("lab")
    clone = home / "course"
    shutil.copytree(ROOT / "book", clone / "book")
    shutil.copy(ROOT / "_toc.yml", clone)
    chapter = (clone / CHAPTER).read_text(encoding="utf-8")
    (clone / STRANGER).write_text(chapter.replace("Exercise", "Question"), encoding="utf-8")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    folders = {f"JUPYTER_{name}_DIR": str(home / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}", *OFFLINE]
    server = subprocess.Popen(
        [sys.executable, clone / "book/tools/lab.py", "--port-retries=0", *options],
        env={**os.environ, **folders, "JUPYTER_TOKEN": token},
    )

    def open_file(path):
        # JupyterLab draws only the cells in view.
        page = browser.new_page(viewport={"width": 1200, "height": 14_000})
        page.set_default_timeout(1000 * PATIENCE)
        workspace = f"lab/workspaces/{secrets.token_hex(4)}"
        page.goto(f"http://127.0.0.1:{port}/{workspace}/tree/{path}?token={token}")
        return page

    try:
        wait_until_listening(server, port)
        yield open_file
    finally:
        server.terminate()
        server.wait()


def test_a_chapters_slider_and_box_work_before_anything_is_run(open_in_lab):
    with open_in_lab(CHAPTER) as page:
        assert answer(page.locator(".pk-exercise").first, "3/5").startswith("Correct")
        slider = page.locator(".pk-slider").first
        before = slider.locator(".pk-value").first.text_content()
        slider.get_by_role("slider").press("ArrowRight")
        expect(slider.locator(".pk-value").first).not_to_have_text(before)


def test_another_notebook_is_not_trusted_and_its_hint_works(open_in_lab):
    with open_in_lab(STRANGER) as page:
        box = page.locator(".pk-exercise").first
        assert "choose Run All Cells from the Run menu" in box.text_content()
        expect(box.get_by_role("textbox")).to_be_disabled()
        page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        assert answer(box, "3/5").startswith("Correct")


def test_the_api_reference_opens_as_a_page_that_says_where_to_look(open_in_lab):
    with open_in_lab("book/back-matter/api.md") as page:
        page.locator(".jp-MarkdownViewer code", has_text="help(pk.fit)").wait_for()
