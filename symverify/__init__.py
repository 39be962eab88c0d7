"""Prove matrix formulas for all sizes, or refute them with a counterexample."""

import ast as _ast
from importlib import import_module as _import_module
from pathlib import Path as _Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._public import *  # noqa: F403
else:
    # Each name is loaded on first use, so that `--help` and unrelated pytest runs do not import
    # SymPy, and `verify` does not import NumPy.
    _homes = {
        alias.name: node.module
        for node in _ast.parse(_Path(__file__).with_name("_public.py").read_bytes()).body
        if isinstance(node, _ast.ImportFrom)
        for alias in node.names
    }
    __all__ = sorted(_homes)

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return _import_module("importlib.metadata").version(__name__)
        if name not in _homes:
            raise AttributeError(f"module 'symverify' has no attribute {name!r}")
        value = globals()[name] = getattr(_import_module(f".{_homes[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return __all__
