"""The model as a scikit-learn estimator."""

from nplsa.estimator.transformer import NPLSA  # pickles name the class by this package

__all__ = ["NPLSA"]
