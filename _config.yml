title: Bayesian forecasting of drug concentrations
author: The pkexamples authors
copyright: "2027"

exclude_patterns: [".*", _build, book/_templates, "**/README.md", "**.ipynb_checkpoints"]

execute:
  execute_notebooks: force # a cache would keep old outputs after the package changes
  allow_errors: false
  stderr_output: error # a NumPy warning must not end up in a page
  timeout: 300

parse:
  # Only what JupyterLab renders too, plus definition lists for the glossary.
  myst_enable_extensions: [dollarmath, linkify, deflist]

# book/_ext/course/website.py takes the address from the environment.
repository:
  url: ""

html:
  favicon: book/_static/favicon.svg
  extra_footer: For teaching and research only. Not a medical device.

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents:
    targetname: pkexamples.tex

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.autosummary
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
  local_extensions:
    course: book/_ext
  recursive_update: true
  config:
    language: en
    templates_path: [book/_templates]
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    nb_render_markdown_format: myst # tables reach the PDF as Markdown
    myst_heading_anchors: 3

    html_static_path: [book/_static]
    html_css_files: [course.css]
    html_js_files: [course.js]
    html_scaled_image_link: false
    html_use_index: false
    html_context:
      default_mode: auto
    html_theme_options:
      navbar_persistent: [] # the sidebar already has a search box
      use_fullscreen_button: false
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: a11y-high-contrast-dark
    mathjax3_config:
      tex:
        packages: { "[-]": [noundefined] } # an unknown command is an error, not red text

    # The API's pages are not in _toc.yml: autosummary writes them, and lists them itself.
    suppress_warnings: [etoc.toctree]
    autosummary_generate: [book/back-matter/api.md]
    autodoc_member_order: groupwise
    autodoc_typehints: none # the docstrings give the types, in plainer words
    default_role: py:obj
    toc_object_entries_show_parents: hide
    napoleon_google_docstring: false
    napoleon_preprocess_types: true
    napoleon_use_param: false
    napoleon_use_rtype: false
    napoleon_custom_sections: [[Attributes, params_style]]

    latex_additional_files: [book/_ext/course/course.sty]
    latex_table_style: [booktabs]
    latex_elements:
      papersize: a4paper
      pointsize: 11pt
      extraclassoptions: oneside
      fncychap: ""
      fvset: \fvset{fontsize=\footnotesize}
      printindex: ""
      makeindex: ""
      tableofcontents: \renewcommand{\contentsname}{Contents}\sphinxtableofcontents
      preamble: \usepackage{course}
