"""The Sphinx extension: `extensions = ["symverify.sphinxext"]`."""

from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.ext.mathjax import MATHJAX_URL

from . import directives, overview

_MATHJAX = "tex-svg-full.js"  # this one file renders everything, with no fonts and no network


def _add_assets(app: Sphinx, config: Config) -> None:
    assets: list[object] = [Path(__file__).with_name("static")]
    if config.mathjax_path == MATHJAX_URL:
        config.mathjax_path = _MATHJAX
        package = "sphinx-mathjax-offline"
        assets.append(distribution(package).locate_file(f"{package}/static/mathjax/{_MATHJAX}"))
    # First, so that a project's own file of the same name wins.
    config.html_static_path = [*map(str, assets), *config.html_static_path]
    style = Path(__file__).with_name("symverify.sty")
    config.latex_additional_files = [str(style), *config.latex_additional_files]


def setup(app: Sphinx) -> dict[str, Any]:
    app.setup_extension("sphinx.ext.mathjax")
    app.add_config_value("symverify_path", [], "env", types=(list, tuple))
    app.connect("config-inited", _add_assets)
    app.add_css_file("symverify.css")
    app.add_latex_package("symverify")
    directives.setup(app)
    overview.setup(app)
    return {
        "version": version("symverify"),
        "env_version": 1,
        "parallel_read_safe": True,
        "parallel_write_safe": True,
    }
