from importlib.metadata import version as installed_version

project = "symverify"
author = project_copyright = "the symverify authors"
release = installed_version("symverify")

extensions = ["myst_parser", "sphinx.ext.autodoc", "symverify.sphinxext"]
symverify_path = ["../proofs", "figures"]
exclude_patterns = ["_build", "benchmarks/*"]  # benchmarks.md includes those

myst_enable_extensions = ["amsmath", "dollarmath"]
myst_dmath_allow_digits = False
myst_heading_anchors = 3

default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
toc_object_entries = False

html_theme = "furo"
html_title = "symverify"
html_copy_source = False
latex_engine = "xelatex"
