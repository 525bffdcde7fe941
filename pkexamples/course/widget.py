"""A piece of HTML that works in a page with no running kernel."""

import json
from importlib.resources import files

# JupyterLab runs no script in a notebook that it doesn't trust, and one cell can't run alone.
WAKE_UP = "choose Run All Cells from the Run menu"


def widget_html(name: str, body: str, data: object) -> str:
    """Wrap `body` with its style, its data and the script ``<name>.js`` that brings it to life."""
    assets = files("pkexamples.course")
    style = assets.joinpath("widgets.css").read_text(encoding="utf-8")
    script = assets.joinpath(f"{name}.js").read_text(encoding="utf-8")
    # An HTML parser looks inside a script for these two openings alone.
    payload = (
        json.dumps(data, separators=(",", ":")).replace("</", r"<\/").replace("<!", r"<\u0021")
    )
    return (
        f'<div class="pk-widget pk-{name} mathjax_ignore">\n'
        f"<style>{style}</style>\n{body}\n"
        f'<script type="application/json">{payload}</script>\n'
        f"<script>{script}</script>\n</div>"
    )
