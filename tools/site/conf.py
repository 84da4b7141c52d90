"""Sphinx configuration."""

project = "mnistkit"
html_title = project
extensions = ["myst_nb"]
html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_js_files = ["site.js"]
templates_path = ["theme_templates"]
html_use_index = False
html_favicon = "static/icon.svg"
html_copy_source = False
html_show_copyright = False

nb_execution_mode = "off"
nb_merge_streams = True
nb_code_prompt_show = "Show the code"
nb_code_prompt_hide = "Hide the code"
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 4
suppress_warnings = ["myst.header", "misc.highlighting_failure", "toc.not_included"]

mathjax_path = "mathjax/tex-svg-full.js"  # one file that needs no fonts, copied from an installed package
mathjax3_config = {"options": {"enableMenu": False}}  # the menu's entries would load further files
