"""Open the course in JupyterLab: python book/tools/lab.py [JUPYTERLAB OPTION ...].

JupyterLab runs a stored slider or answer box only in a notebook that it trusts. So this first
trusts the notebooks in the course's table of contents, as they now stand, and no others.
"""

import re
import sys
from pathlib import Path

import nbformat
from jupyterlab.labapp import main
from nbformat.sign import NotebookNotary

TOOLS = Path(__file__).resolve().parent
ROOT = TOOLS.parents[1]


def trust_course() -> None:
    """Sign each notebook that _toc.yml lists, as `jupyter trust` would."""
    notary = NotebookNotary()
    for page in re.findall(r"book/[\w/-]+", (ROOT / "_toc.yml").read_text(encoding="utf-8")):
        if (path := ROOT / f"{page}.ipynb").exists():
            try:
                notary.sign(nbformat.read(path, as_version=nbformat.NO_CONVERT))
            except ValueError as error:
                print(f"{path.name} can't be read, so it is not trusted: {error}", file=sys.stderr)
    notary.store.close()


if __name__ == "__main__":
    trust_course()
    main(
        [
            str(ROOT / "book/welcome.ipynb"),
            f"--ServerApp.root_dir={ROOT}",
            f"--LabApp.app_settings_dir={TOOLS / 'lab-settings'}",  # show .md pages as pages
            *sys.argv[1:],
        ]
    )
