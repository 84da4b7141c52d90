"""Sphinx configuration for the slides."""

project = "mnistkit"
extensions = ["myst_parser", "sphinx_revealjs"]
root_doc = "00_start_here"
myst_enable_extensions = ["dollarmath"]
suppress_warnings = ["toc.not_included"]
exclude_patterns = ["revealjs/css", "revealjs/plugin", "revealjs/dist/theme", "**/*.map", "**/*.esm.js"]
html_copy_source = False
html_favicon = "../static/icon.svg"

revealjs_html_theme = "revealjs-simple"
revealjs_static_path = ["static"]
revealjs_style_theme = "slides.css"
revealjs_script_conf = {
    "width": 1280,
    "height": 720,
    "margin": 0.02,
    "center": False,
    "controls": False,  # They would cover the text. The keys and swiping still work.
    "hash": True,
    "slideNumber": "c/t",
    "transition": "none",
}

mathjax_path = "../../_static/mathjax/tex-svg-full.js"  # the site's copy
mathjax3_config = {"options": {"enableMenu": False}}
