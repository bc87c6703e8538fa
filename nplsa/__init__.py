"""The topic model: text to terms, terms to topics. It reads no clock and opens no connection."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nplsa.estimator import NPLSA

__all__ = ["NPLSA"]


def __getattr__(name: str) -> Any:
    """The estimator brings scikit-learn with it, so it is imported only when it is asked for."""
    if name != "NPLSA":
        raise AttributeError(f"module 'nplsa' has no attribute {name!r}")
    from nplsa.estimator import NPLSA

    return NPLSA
