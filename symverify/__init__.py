"""Prove matrix formulas for all sizes, or refute them with a counterexample."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._public import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `--help` and unrelated pytest runs do not import SymPy.
    if name.startswith("_") and name != "__all__":
        raise AttributeError(name)
    public = import_module("._public", __name__)
    globals().update({key: getattr(public, key) for key in ["__all__", *public.__all__]})
    if name not in globals():
        raise AttributeError(f"module 'symverify' has no attribute {name!r}")
    return globals()[name]


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
