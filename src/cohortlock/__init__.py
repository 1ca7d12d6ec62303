"""Does omics predict the outcome better than the clinical data? An honest answer for a small cohort."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cohortlock.estimator import OmicsClassifier, cross_val_predict, permutation_test

__all__ = ["OmicsClassifier", "cross_val_predict", "permutation_test"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    """Import scikit-learn only for those who use the estimator: the command line and its workers do not."""
    if name not in __all__:
        raise AttributeError(f"module 'cohortlock' has no attribute {name!r}")
    from cohortlock import estimator

    return getattr(estimator, name)
