"""Find the few features that matter."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from featsieve.methods.sieve import Sieve

__all__ = ["Sieve"]

# Imported on first use, so that `featsieve --help` does not wait for scikit-learn.
_HOMES = {"Sieve": "methods.sieve"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'featsieve' has no attribute {name!r}")
    return getattr(import_module(f"featsieve.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
