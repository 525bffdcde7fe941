"""Adjust the theme: buttons for the repository that is being built, and no unused scripts."""

import os

from .api import STUBS


def link_repository(app, config):
    """Add source and Binder buttons if the environment names a repository, as Actions does."""
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        config.html_theme_options.update(
            repository_url=f"{os.environ.get('GITHUB_SERVER_URL', 'https://github.com')}/{repository}",
            repository_provider="github",
            repository_branch=os.environ.get("GITHUB_REF_NAME", "main"),
            use_repository_button=True,
            use_source_button=True,
            use_issues_button=True,
            launch_buttons={
                "binderhub_url": "https://mybinder.org",
                "notebook_interface": "jupyterlab",
            },
        )


def drop_thebe(app, pagename, templatename, context, doctree):
    """Remove the live-code scripts. The theme adds them twice, which throws on every page."""
    for key in ("script_files", "css_files"):
        context[key][:] = [
            asset
            for asset in context[key]
            if "thebe" not in f"{asset.filename} {asset.attributes.get('body')}".lower()
        ]


def drop_source_buttons(app, pagename, templatename, context, doctree):
    """A page that autosummary wrote has no source to download or to edit."""
    if pagename.startswith(STUBS):
        context["header_buttons"] = []
