title: Bayesian forecasting of drug concentrations
author: The pkexamples authors
copyright: "2027"

# Both are needed to keep the build out of .venv.
only_build_toc_files: true
exclude_patterns: [.venv, .venv-benchmark, _build, .pytest_cache, "**.ipynb_checkpoints"]

execute:
  execute_notebooks: force # a cache would keep old outputs after the package changes
  allow_errors: false
  stderr_output: error # a NumPy warning must not end up in a page
  timeout: 300

parse:
  # Only what JupyterLab renders too, plus definition lists for the glossary.
  myst_enable_extensions: [dollarmath, linkify, deflist]

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents:
    targetname: pkexamples.tex

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
  config:
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    myst_heading_anchors: 3
    autodoc_member_order: bysource
    autodoc_typehints: none
    napoleon_google_docstring: false
    napoleon_use_rtype: false
    napoleon_use_ivar: true
